//! The violations that stand in a set of files.

use std::collections::BTreeMap;
use std::path::Path;

use cleo_code::rules::Check;
use cleo_code::violations::{self, Violation};
use cleo_model::decision::Decision;
use cleo_model::paths::GlobIndex;

use super::Records;
use crate::prelude::*;
use crate::system::contents::{self, Content, Contents};
use crate::system::git;

/// For each check, its violations with their files. A file is read once, and only if a check is about it.
pub fn in_files<'a>(
    root: &Path,
    files: impl IntoIterator<Item = (&'a str, &'a Content)>,
    checks: &[&Check],
) -> Result<Vec<Vec<(&'a str, Violation)>>> {
    let mut contents = Contents::new(root);
    let mut found = vec![Vec::new(); checks.len()];
    let index = GlobIndex::new(checks.iter().map(|check| &check.rule.files));
    for (path, content) in files {
        let near = index.covering(path).into_iter();
        let numbered = near.map(|place| (place, checks[place]));
        let (places, reading): (Vec<_>, Vec<_>) =
            numbered.filter(|(_, check)| check.reads(path)).unzip();
        if reading.is_empty() {
            continue;
        }
        let scanned =
            contents.read(path, content, |file| violations::scan(path, file, &reading))?;
        for (place, violations) in places.into_iter().zip(scanned.unwrap_or_default()) {
            found[place].extend(violations.into_iter().map(|violation| (path, violation)));
        }
    }
    Ok(found)
}

/// How many violations each of a decision's rules has in the worktree, by the rule's name.
pub type Counts = BTreeMap<String, usize>;

/// In the order of the decisions. Outside git nothing is counted.
pub fn counts(cx: &Query, decisions: &[Decision]) -> Result<Vec<Counts>> {
    let root = &cx.project.root;
    let mut counts = vec![Counts::new(); decisions.len()];
    let mut checks = Vec::new();
    for (place, decision) in decisions.iter().enumerate() {
        let rules = decision
            .all_rules()
            .into_iter()
            .filter(|rule| rule.changes_with.is_empty());
        checks.extend(rules.map(|rule| (place, Check::new(rule))));
    }
    if checks.is_empty() || !git::is_repository(root) {
        return Ok(counts);
    }

    let (record_files, files) = (cx.db.decision_files()?, contents::in_worktree(root)?);
    let records = Records::new(record_files.iter().map(String::as_str));
    let code = files.iter().filter(|(path, _)| records.is_code(path));
    let code = code.map(|(path, content)| (path.as_str(), content));
    let found = in_files(
        root,
        code,
        &Vec::from_iter(checks.iter().map(|(_, check)| check)),
    )?;
    for ((place, check), violations) in checks.into_iter().zip(found) {
        counts[place].insert(check.rule.name, violations.len());
    }
    Ok(counts)
}

/// A count only informs, so one that cannot be made is a warning, and is empty.
pub fn counts_or_none(cx: &Query, decisions: &[Decision]) -> Vec<Counts> {
    counts(cx, decisions).unwrap_or_else(|error| {
        cx.warn(format!(
            "the violations that stand today were not counted: {}",
            error.message
        ));
        vec![Counts::new(); decisions.len()]
    })
}

//! The violations that a change adds.

use std::path::Path;

use cleo_code::rules::Check;
use cleo_code::violations::{self, Violation};
use cleo_core::approval::command_line;
use cleo_core::code::standing;
use cleo_core::prelude::*;
use cleo_core::system::contents::{Change, Content};
use cleo_model::decision::DecisionStatus;
use cleo_model::paths;

use super::rulings::Ruling;
use super::{Finding, Kind, Review};

/// Every check of the rulings, each beside its own.
pub(super) fn checks_of(rulings: &[Ruling]) -> (Vec<&Ruling>, Vec<&Check>) {
    let pairs = rulings
        .iter()
        .flat_map(|ruling| ruling.checks.iter().map(move |check| (ruling, check)));
    pairs.unzip()
}

/// What is new against `changes`, and against `others` too, which lead from a merge's other parent.
pub(super) fn added(
    root: &Path,
    rulings: &[Ruling],
    changes: &[&Change],
    others: Option<&[&Change]>,
) -> Result<Vec<Finding>> {
    let (owners, checks) = checks_of(rulings);
    let after = changes
        .iter()
        .map(|change| (change.path.as_str(), &change.after));
    let mut new = standing::in_files(root, after, &checks)?;
    for changes in std::iter::once(changes).chain(others) {
        // A rule with no violation now can have no new one, and nearly all are such.
        let open = checks
            .iter()
            .copied()
            .zip(&mut new)
            .filter(|(_, found)| !found.is_empty());
        let (open, found): (Vec<_>, Vec<_>) = open.unzip();
        let before = changes
            .iter()
            .map(|change| (change.path.as_str(), &change.before));
        for (before, found) in standing::in_files(root, before, &open)?
            .into_iter()
            .zip(found)
        {
            *found = violations::added(before, std::mem::take(found));
        }
    }

    let mut findings = Vec::new();
    for ((ruling, check), found) in owners.into_iter().zip(checks).zip(new) {
        findings.extend(
            found
                .iter()
                .map(|(path, violation)| ruling.violated(check, path, Some(violation))),
        );
    }
    Ok(findings)
}

/// Any file of the change may be what must change too, also a decision's own. `code` is in order.
pub(super) fn unaccompanied(review: &Review, rulings: &[Ruling], code: &[&str]) -> Vec<Finding> {
    let changed = review.changes.iter();
    let changed = Vec::from_iter(changed.map(|it| (it.path.as_str(), it.after == Content::Absent)));
    let (owners, checks) = checks_of(rulings);
    let mut findings = Vec::new();
    for (ruling, check) in owners.into_iter().zip(checks) {
        let alone = check
            .unaccompanied(&changed)
            .into_iter()
            .filter(|path| code.binary_search(path).is_ok());
        findings.extend(alone.map(|path| ruling.violated(check, path, None)));
    }
    findings
}

impl Ruling {
    pub fn violated(&self, check: &Check, path: &str, violation: Option<&Violation>) -> Finding {
        let (rule, name) = (&check.rule, &self.name);
        let waiver = command_line([
            "adr",
            "waive",
            &self.label,
            &rule.name,
            &paths::literal(path),
            "--reason",
            "WHY",
        ]);
        let fix = format!(
            "change the code, or propose a successor to {}; a person can make an exception with `{waiver}`",
            self.label
        );
        let called = match rule.is_forbid() {
            true => String::new(),
            false => format!(" ({})", rule.name),
        };
        let reason = rule.message.as_ref().unwrap_or(&self.reason);
        let (kind, cause) = match violation.and_then(|violation| violation.unchecked) {
            Some(why) => (
                Kind::Unchecked,
                format!(
                    "{name} {}{called}, which cannot be checked here: {why}",
                    rule.demand()
                ),
            ),
            None => (
                Kind::Forbidden,
                format!("{name} {}{called}: {reason}", rule.demand()),
            ),
        };

        let mut finding = self.finding(kind, path, cause, fix);
        finding.line = violation.map(|violation| violation.line);
        if !rule.is_forbid() {
            finding.rule.clone_from(&rule.name);
        }
        finding
    }
}

/// A rule that cannot be understood enforces nothing, so no change passes while one stands.
pub(super) fn flaws(review: &Review) -> Vec<Finding> {
    let mut findings = Vec::new();
    for filed in &review.after.decisions {
        let matters = match filed.status {
            DecisionStatus::Accepted => true,
            DecisionStatus::Proposed => review.changed.contains(&filed.file),
            _ => false,
        };
        if let Some((cause, fix)) = filed.flaw.as_ref().filter(|_| matters) {
            let cause = format!("{} cannot be enforced: {cause}", filed.name);
            findings.push(Finding {
                decision_id: filed.id,
                ..Kind::BadRule.broken(Some(&filed.file), cause, fix.clone())
            });
        }
    }
    findings
}

pub(super) fn warn_of_submodules(cx: &Query, rulings: &[Ruling], changes: &[&Change]) {
    for Change { path, .. } in changes
        .iter()
        .filter(|change| change.after == Content::Submodule)
    {
        if let Some(ruling) = rulings.iter().find(|ruling| ruling.bears_on(path)) {
            cx.warn(format!(
                "{path}: this submodule changed and {} governs it, but the files in it are not checked; review its commits",
                ruling.name
            ));
        }
    }
}

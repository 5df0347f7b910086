//! One file's next content, judged before it is written.

use std::io::Read;

use cleo_code::violations;
use cleo_core::code::Records;
use cleo_core::prelude::*;
use cleo_core::system::contents::{Content, Contents};

use super::{Finding, rules, rulings};

/// The violations that `content` would add to the file at `path`, from the project root, as that
/// now stands on disk. It goes by the store and starts no git, so it is quick enough for a hook.
/// Paused paths and files that must change together are not its concern.
pub fn added_by_edit(cx: &Query, path: &str, content: &str) -> Result<Vec<Finding>> {
    let rulings = rulings::in_store(cx.db, Some(&[path]))?;
    let (owners, checks) = rules::checks_of(&rulings);
    let reading = owners
        .into_iter()
        .zip(checks)
        .filter(|(_, check)| check.reads(path));
    let (owners, checks): (Vec<_>, Vec<_>) = reading.unzip();
    if checks.is_empty()
        || !Records::new(cx.db.decision_files()?.iter().map(String::as_str)).is_code(path)
    {
        return Ok(Vec::new());
    }

    let scan = |file: &mut dyn Read| violations::scan(path, file, &checks);
    let after =
        scan(&mut content.as_bytes()).map_err(|cause| Error::file("read", path.as_ref(), cause))?;
    let before = Contents::new(&cx.project.root).read(path, &Content::InWorktree, scan)?;
    let mut before = before.into_iter().flatten();

    let mut findings = Vec::new();
    for ((ruling, check), after) in owners.into_iter().zip(&checks).zip(after) {
        let here = |found: Vec<_>| {
            found
                .into_iter()
                .map(|violation| (path, violation))
                .collect()
        };
        let new = violations::added(here(before.next().unwrap_or_default()), here(after));
        findings.extend(
            new.iter()
                .map(|(_, violation)| ruling.violated(check, path, Some(violation))),
        );
    }
    Ok(findings)
}

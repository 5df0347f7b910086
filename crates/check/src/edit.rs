//! Changed text, judged by the store alone. It starts no git, so it is quick enough for a hook.

use cleo_code::violations::{self, Violation};
use cleo_core::code::Records;
use cleo_core::prelude::*;

use super::{Finding, rules, rulings};

/// A file that is absent has no text.
#[derive(Clone)]
pub struct FileChange {
    /// From the project root.
    pub path: String,
    pub before: String,
    pub after: String,
}

/// The violations that the changes add. Paused paths are not its concern, and files that must change
/// together only if the change `is_whole`.
pub fn added_by(cx: &Query, changes: &[FileChange], is_whole: bool) -> Result<Vec<Finding>> {
    let mut paths = Vec::from_iter(changes.iter().map(|change| change.path.as_str()));
    paths.sort_unstable();
    let rulings = rulings::in_store(cx.db, Some(&paths))?;
    let (owners, checks) = rules::checks_of(&rulings);

    let mut findings = Vec::new();
    for (ruling, check) in owners.into_iter().zip(checks) {
        let scan = |text_of: fn(&FileChange) -> &str| {
            let mut found = Vec::<(&str, Violation)>::new();
            for change in changes {
                let (path, text) = (change.path.as_str(), text_of(change));
                if !text.is_empty() && check.reads(path) {
                    let scanned = violations::scan(path, &mut text.as_bytes(), &[check])
                        .map_err(|cause| Error::file("read", path.as_ref(), cause))?;
                    found.extend(scanned.into_iter().flatten().map(|one| (path, one)));
                }
            }
            Ok::<_, Error>(found)
        };
        let after = scan(|change| change.after.as_str())?;
        if !after.is_empty() {
            for (path, new) in violations::added(scan(|change| change.before.as_str())?, after) {
                findings.push(ruling.violated(check, path, Some(&new)));
            }
        }
    }
    if is_whole {
        findings.extend(rules::unaccompanied(&rulings, &paths, &paths));
    }
    if !findings.is_empty() {
        let files = cx.db.decision_files()?;
        let records = Records::new(files.iter().map(String::as_str));
        findings.retain(|it| it.file.as_ref().is_some_and(|file| records.is_code(file)));
    }
    Ok(findings)
}

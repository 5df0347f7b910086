//! The work of a turn or a task, by the rules that held when it began as well as by today's.

use std::collections::HashSet;

use cleo_core::prelude::*;
use cleo_core::system::contents::Change;
use cleo_core::system::history::Revision;

use super::{Finding, Review, approvals, rules, rulings};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    /// It answers only for what it did.
    Turn,
    /// It cannot be called finished while a rule could not be applied to it.
    Task,
}

/// `changes` are the work's own share of all that differs from `start`. Paused paths are not its concern.
pub fn in_work(
    cx: &Query,
    start: Revision,
    changes: &[Change],
    extent: Extent,
) -> Result<Vec<Finding>> {
    let root = &cx.project.root;
    let review = Review::new(cx, root, start.clone(), start, Revision::Worktree)?;
    let records = review.records();
    let code = Vec::from_iter(changes.iter().filter(|it| records.is_code(&it.path)));
    let mut paths = Vec::from_iter(code.iter().map(|change| change.path.as_str()));
    paths.sort_unstable();

    // A person may have ended or amended a decision since, in a worktree whose files are not here.
    let is_ruled_on = |uid| {
        let stored = cx.db.decision_by_uid(uid)?;
        Ok(stored.is_some_and(|it| it.is_approved() || it.status.has_ended()))
    };
    let rulings = rulings::in_force_but_for(&review, Some(&paths), &is_ruled_on)?;
    let mut findings = rules::added(root, &rulings, &code, None)?;
    findings.extend(rules::unaccompanied(&review, &rulings, &paths));
    if extent == Extent::Task {
        findings.extend(rules::flaws(&review));
    }

    let own = HashSet::<_>::from_iter(changes.iter().map(|change| &change.path));
    let is_its_doing = |finding: &Finding| finding.file.iter().any(|file| own.contains(file));
    if code.len() < changes.len() {
        findings.extend(approvals::check(&review)?.into_iter().filter(is_its_doing));
    }
    Ok(super::each_once(findings))
}

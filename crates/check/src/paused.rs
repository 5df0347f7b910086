//! Work under a supersession that nobody has reconciled: on its paths, or on its tasks.

use std::collections::{BTreeMap, BTreeSet};

use cleo_core::prelude::*;
use cleo_core::system::history::{self, Revision};
use cleo_model::approval::{Action, Role};
use cleo_model::decision::DecisionStatus;

use super::approvals::Trust;
use super::rulings::{self, Ruling};
use super::{Finding, Kind, Review};

pub(super) fn check(review: &Review, code: &[&str]) -> Result<Vec<Finding>> {
    let unreconciled = unreconciled(review)?;
    let mut findings = flagged_tasks(review, &unreconciled)?;
    for ruling in unreconciled.values().flatten() {
        findings.extend(code.iter().filter(|path| ruling.governed.covers(path)).map(|path| {
            let cause = format!("it is governed by {}, which is superseded and not yet reconciled", ruling.name);
            let fix = format!("ask a person to run `cleo reconcile {}`, and commit the files that it writes", ruling.label);
            ruling.finding(Kind::Superseded, path, cause, fix)
        }));
    }
    Ok(findings)
}

/// Superseded at the base, in the change or in the store, with every version of what it governed.
fn unreconciled(review: &Review) -> Result<BTreeMap<Uid, Vec<Ruling>>> {
    let by_statement = review
        .claims()
        .flat_map(|claim| &claim.statement)
        .flat_map(|statement| statement.in_role(Role::Superseded))
        .map(|subject| subject.uid);
    let by_status = review
        .files()
        .filter(|filed| filed.status == DecisionStatus::Superseded);
    let superseded: BTreeSet<_> = by_statement
        .chain(by_status.map(|filed| filed.uid))
        .collect();

    let mut found = BTreeMap::<_, Vec<Ruling>>::new();
    let added = rulings::added_globs(review)?;
    for filed in review
        .files()
        .filter(|filed| superseded.contains(&filed.uid))
    {
        found
            .entry(filed.uid)
            .or_default()
            .push(Ruling::of_file(filed, &added));
    }
    for uid in superseded {
        let is_reconciled_in_store = || -> Result<bool> {
            let records = review.cx.db.approvals_of(uid)?;
            Ok(records
                .iter()
                .any(|record| record.action == Action::Reconcile && record.signature.is_none()))
        };
        match review.vouched(uid, Role::Reconciled, None)? {
            Some(Trust::Proved) => {}
            _ if is_reconciled_in_store()? || review.cx.db.was_reconciled(uid)? => {}
            Some(Trust::Unproved) if !review.has_store() => review.cx.warn("a reconciliation in this change is not signed; list approvers to make this a failure"),
            _ => continue,
        }
        found.remove(&uid);
    }
    for decision in &review.cx.db.pausing_decisions()? {
        found.entry(decision.uid).or_default().push(decision.into());
    }
    Ok(found)
}

/// The store knows what is flagged now. Without one, the approvals name what they paused.
fn flagged_tasks(
    review: &Review,
    unreconciled: &BTreeMap<Uid, Vec<Ruling>>,
) -> Result<Vec<Finding>> {
    let (Revision::Commit(fork), Revision::Worktree) = (&review.fork, &review.result) else {
        return Ok(Vec::new());
    };
    let mut paused: BTreeMap<_, _> = review
        .cx
        .db
        .paused_items()?
        .into_iter()
        .map(|(item, decision)| (item, decision.to_string()))
        .collect();
    for claim in review
        .base
        .claims
        .iter()
        .chain(&review.after.claims)
        .filter(|_| !review.has_store())
    {
        let superseded = claim
            .statement
            .iter()
            .flat_map(|statement| statement.in_role(Role::Superseded));
        for ruling in superseded.filter_map(|subject| unreconciled.get(&subject.uid)?.first()) {
            paused.extend(
                claim
                    .note
                    .paused
                    .iter()
                    .filter_map(|item| Some((item.parse().ok()?, ruling.label.clone()))),
            );
        }
    }

    let mut findings = Vec::new();
    for commit in history::commits(review.root, &[&format!("{fork}..HEAD")])? {
        for (task, decision) in TaskId::named_in(&commit.message)
            .filter_map(|task| Some((task, paused.get(&ItemId::Task(task))?)))
        {
            let cause = format!(
                "the commit {:.10} names {task}, which is paused because {decision} is superseded",
                commit.id
            );
            findings.push(Kind::FlaggedTask.broken(
                None,
                cause,
                format!("ask a person to run `cleo reconcile {decision}`"),
            ));
        }
    }
    Ok(findings)
}

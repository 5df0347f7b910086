//! What the decisions say of the changed code: paused paths, flagged tasks and forbidden lines.

use std::collections::{BTreeMap, HashSet};

use cleo_core::decisions::text;
use cleo_core::prelude::*;
use cleo_core::project::FOLDER;
use cleo_core::system::history::{self, Revision};
use cleo_model::approval::{Action, Role};
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::paths::{self, Governed};

use super::approvals::Trust;
use super::checkout::Filed;
use super::{Finding, Review, Rule};

/// A decision's hold on paths, from a file or from the store.
struct Ruling {
    name: String,
    label: String,
    governed: Governed,
    forbid: Vec<String>,
    reason: String,
}

impl From<&Filed> for Ruling {
    fn from(filed: &Filed) -> Self {
        let document = &filed.document;
        let reason = cleo_formats::adr::sections(&document.body)
            .rationale
            .unwrap_or_else(|| text::summary_of(document));
        Self {
            name: filed.name.clone(),
            label: filed.label.clone(),
            governed: Governed::new(&document.governs),
            forbid: document.forbid.clone(),
            reason,
        }
    }
}

impl From<&Decision> for Ruling {
    fn from(decision: &Decision) -> Self {
        let reason = decision
            .rationale
            .clone()
            .unwrap_or_else(|| decision.summary.clone());
        Self {
            name: decision.name(),
            label: decision.id.to_string(),
            governed: Governed::new(&decision.governs),
            forbid: decision.forbid.clone(),
            reason,
        }
    }
}

/// The findings, and the names of the decisions that govern a changed file.
pub(super) fn check(review: &Review) -> Result<(Vec<Finding>, Vec<String>)> {
    // The decisions' own files are judged by other rules, whatever glob may cover them.
    let records: HashSet<_> = review
        .base
        .decisions
        .iter()
        .chain(&review.after.decisions)
        .map(|filed| filed.file.as_str())
        .collect();
    let is_code = |path: &str| !records.contains(path) && !paths::is_under(path, FOLDER);
    let code: Vec<_> = review
        .changed
        .iter()
        .filter(|path| is_code(path))
        .cloned()
        .collect();

    let unreconciled = unreconciled(review)?;
    let mut findings = flagged_tasks(review, &unreconciled)?;
    for ruling in unreconciled.values().flatten() {
        findings.extend(code.iter().filter(|path| ruling.governed.covers(path)).map(|path| {
            let cause = format!("it is governed by {}, which is superseded and not yet reconciled", ruling.name);
            Rule::Superseded.broken(Some(path), cause, format!("ask a person to run `cleo reconcile {}`, and commit the files that it writes", ruling.label))
        }));
    }

    let mut in_force = in_force(review)?;
    in_force.retain(|ruling| ruling.governed.covers_any(&code));
    findings.extend(forbidden_lines(review, &in_force, is_code)?);

    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert(finding.located()));
    let mut names: Vec<_> = in_force.into_iter().map(|ruling| ruling.name).collect();
    names.sort();
    names.dedup();
    Ok((findings, names))
}

/// Accepted at the base, in the change or in the store. Only a proved act ends the base's.
fn in_force(review: &Review) -> Result<Vec<Ruling>> {
    let mut rulings = Vec::new();
    let governs = |filed: &&Filed| {
        filed.status == DecisionStatus::Accepted && !filed.document.governs.is_empty()
    };
    for filed in review
        .base
        .decisions
        .iter()
        .chain(&review.after.decisions)
        .filter(governs)
    {
        let ended = review
            .vouched(filed.uid, Role::Superseded, None)?
            .max(review.vouched(filed.uid, Role::Deprecated, None)?);
        if ended != Some(Trust::Proved) {
            rulings.push(filed.into());
        }
    }
    let stored: Vec<_> = review
        .cx
        .db
        .governed_paths()?
        .into_iter()
        .map(|(id, _)| id)
        .collect();
    rulings.extend(
        review
            .cx
            .db
            .decisions_among(&stored)?
            .iter()
            .map(Ruling::from),
    );
    Ok(rulings)
}

/// Superseded at the base, in the change or in the store, with every version of what it governed.
fn unreconciled(review: &Review) -> Result<BTreeMap<Uid, Vec<Ruling>>> {
    let mut found = BTreeMap::<_, Vec<Ruling>>::new();
    let files = || review.base.decisions.iter().chain(&review.after.decisions);
    let claims = || review.base.claims.iter().chain(&review.after.claims);
    let by_statement = claims()
        .flat_map(|claim| &claim.statement)
        .flat_map(|statement| statement.in_role(Role::Superseded))
        .map(|subject| subject.uid);
    let by_status = files()
        .filter(|filed| filed.status == DecisionStatus::Superseded)
        .map(|filed| filed.uid);

    for uid in by_statement.chain(by_status).collect::<HashSet<_>>() {
        let in_store = review
            .cx
            .db
            .approvals_of(uid)?
            .iter()
            .any(|record| record.action == Action::Reconcile && record.signature.is_none());
        match review.vouched(uid, Role::Reconciled, None)? {
            Some(Trust::Proved) => {}
            _ if in_store => {}
            Some(Trust::Unproved) if !review.has_store() => review.cx.warn("a reconciliation in this change is not signed; list approvers to make this a failure"),
            _ => found.entry(uid).or_default().extend(files().filter(|filed| filed.uid == uid).map(Ruling::from)),
        }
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
    for commit in history::commits(&review.cx.project.root, &[&format!("{fork}..HEAD")])? {
        for (task, decision) in TaskId::named_in(&commit.message)
            .filter_map(|task| Some((task, paused.get(&ItemId::Task(task))?)))
        {
            let cause = format!(
                "the commit {:.10} names {task}, which is paused because {decision} is superseded",
                commit.id
            );
            findings.push(Rule::FlaggedTask.broken(
                None,
                cause,
                format!("ask a person to run `cleo reconcile {decision}`"),
            ));
        }
    }
    Ok(findings)
}

fn forbidden_lines(
    review: &Review,
    in_force: &[Ruling],
    is_code: impl Fn(&str) -> bool,
) -> Result<Vec<Finding>> {
    let mut bans = Vec::new();
    for (ruling, pattern) in in_force
        .iter()
        .flat_map(|ruling| ruling.forbid.iter().map(move |pattern| (ruling, pattern)))
    {
        // A pattern from a file that cleo did not check may be plain text, like `eval(`.
        let regex =
            regex::Regex::new(pattern).or_else(|_| regex::Regex::new(&regex::escape(pattern)));
        bans.extend(regex.ok().map(|regex| (ruling, pattern, regex)));
    }
    if bans.is_empty() {
        return Ok(Vec::new());
    }

    let is_wanted =
        |file: &str| is_code(file) && bans.iter().any(|(ruling, ..)| ruling.governed.covers(file));
    let mut findings = Vec::new();
    for line in history::added_lines(
        &review.cx.project.root,
        &review.fork,
        &review.result,
        is_wanted,
    )? {
        for (ruling, pattern, _) in bans.iter().filter(|(ruling, _, regex)| {
            regex.is_match(&line.text) && ruling.governed.covers(&line.file)
        }) {
            let cause = format!(
                "{} forbids `{pattern}`: {}",
                ruling.name,
                clipped(&ruling.reason, 300)
            );
            let fix = format!(
                "change the line, or propose a successor to {}",
                ruling.label
            );
            findings.push(Finding {
                line: Some(line.number),
                ..Rule::Forbidden.broken(Some(&line.file), cause, fix)
            });
        }
    }
    Ok(findings)
}

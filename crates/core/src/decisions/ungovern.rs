//! Taking back globs that `govern` added. That ends rules, so it is believed no sooner than a waiver.

use std::collections::BTreeMap;

use cleo_model::approval::{Action, Role, Statement};
use cleo_model::decision::Decision;
use cleo_model::paths;
use cleo_model::rule::GlobsByDecision;

use super::accept::concerning;
use super::proofs::Claimed;
use super::{govern, preview, ruling};
use crate::approval::{command_line, read_statement};
use crate::calling::OneOrMany;
use crate::code::reach;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&UNGOVERN];

pub const UNGOVERN: Operation<Ungovern, Narrowed> =
    Operation::mutate("pipeline.decision.ungovern", Tier::Rare, ungovern)
        .help("A person's act: remove globs that were added to a decision")
        .example(r#"{"decisionId":"ADR-001","globs":["scr/db/**"]}"#);

params! {
    pub struct Ungovern {
        pub decision_id: DecisionId,
        /// As they were added.
        pub globs: OneOrMany<String>,
    }
}

results! {
    pub struct Narrowed {
        pub id: DecisionId,
        pub removed: Vec<String>,
        pub governs: Vec<String>,
    }
}

fn ungovern(cx: &Mutation, args: Ungovern) -> Result<Narrowed> {
    let decision = govern::live(cx, args.decision_id)?;
    let removed = limits::lines("globs", &paths::listed(&args.globs.0))?;
    check_removable(&decision, &removed)?;

    let (id, files) = (decision.id.to_string(), reach::files(&cx.project.root)?);
    let shown = |glob: &String| {
        let governed = paths::Governed::new(std::slice::from_ref(glob));
        let count = files.iter().filter(|file| governed.covers(file)).count();
        format!("  removes    {glob} ({})", counted(count, "file"))
    };
    let words = ["adr", "ungovern", &id].into_iter();
    let command = command_line(words.chain(removed.iter().map(String::as_str)));
    let headline = format!("Let {} govern fewer paths", decision.name());
    let act = Act::new(Action::Ungovern, &id, headline, command)
        .showing(removed.iter().map(shown))
        .showing(preview::rules_of(&without(decision.clone(), &removed)))
        .detail(json!(GlobsByDecision::from([(decision.uid, removed.clone())])).to_string());
    let act = concerning(act, Role::Concerned, &decision);
    ruling::carry_out(cx, &cx.approval(act)?)?;

    let Decision { id, governs, .. } = cx.db.decision(decision.id)?;
    Ok(Narrowed {
        id,
        removed,
        governs,
    })
}

fn added_to(decision: &Decision) -> &[String] {
    decision.scope.as_ref().map_or(&[], |scope| &scope.added)
}

fn check_removable(decision: &Decision, globs: &[String]) -> Result<()> {
    let (id, added) = (decision.id, added_to(decision));
    let choice = match added {
        [] => format!("no glob was added to {id}; `cleo adr show {id}` gives what it governs"),
        _ => format!("name one as it was added, in quotes: {}", joined(added)),
    };
    match globs.iter().find(|glob| !added.contains(glob)) {
        Some(glob) if decision.governs.contains(glob) => Err(Code::InvalidInput
            .because(format!("{glob} stands in {}", decision.file))
            .fix(format!(
                "edit that file; if a person approved its text, they then run `cleo adr amend {id}`"
            ))),
        Some(glob) => Err(Code::NotFound
            .because(format!("{id} has no glob \"{glob:.200}\""))
            .fix(choice)),
        None if globs.is_empty() => {
            Err(Code::InvalidInput.because("no glob was given").fix(choice))
        }
        None => Ok(()),
    }
}

/// Empty for any other act.
pub fn removals(statement: &Statement) -> GlobsByDecision {
    govern::globs_of(statement, Action::Ungovern)
}

/// Every sync meets the old approvals again, and they must not undo a later one.
pub(super) fn is_outdated(statement: &Statement, decision: &Decision, glob: &str) -> bool {
    let settled_at = decision
        .scope
        .as_ref()
        .and_then(|it| it.settled_at.get(glob));
    settled_at >= Some(&statement.at)
}

pub(super) fn apply(cx: &Mutation, statement: &Statement) -> Result<()> {
    for (uid, mut globs) in removals(statement) {
        let Some(mut decision) = cx.db.decision_by_uid(uid)? else {
            continue;
        };
        globs.retain(|glob| {
            added_to(&decision).contains(glob) && !is_outdated(statement, &decision, glob)
        });
        if !globs.is_empty() {
            let settled = globs.iter().map(|glob| (glob.clone(), statement.at));
            decision.scope_mut().settled_at.extend(settled);
            narrow(cx, decision, &globs)?;
        }
    }
    Ok(())
}

/// The globs that notes take back, by decision. Anyone can write a note, so it takes back only
/// what such a note added, and only while it is there.
pub(super) fn by_notes(cx: &Mutation, claims: &[Claimed]) -> Result<GlobsByDecision> {
    let statements = || claims.iter().flat_map(|claim| &claim.statement);
    let mut removed_at = BTreeMap::<Uid, BTreeMap<String, Timestamp>>::new();
    // The oldest come first. A date in the future would outlast every later addition.
    for statement in statements().filter(|it| it.at <= cx.now()) {
        for (uid, globs) in removals(statement) {
            let dated = globs.into_iter().map(|glob| (glob, statement.at));
            removed_at.entry(uid).or_default().extend(dated);
        }
    }

    let mut removed = GlobsByDecision::new();
    for (uid, mut globs) in removed_at {
        let added_by = |it: &Statement| govern::additions(it).remove(&uid).unwrap_or_default();
        for claim in claims {
            let Some(statement) = &claim.statement else {
                continue;
            };
            let added = added_by(statement);
            let outweighs = |at: Timestamp| claim.says_signed() || statement.at > at;
            globs.retain(|glob, at| !(added.contains(glob) && outweighs(*at)));
        }
        for record in cx.db.approvals_of(uid)? {
            let added = added_by(&read_statement(&record.statement)?);
            globs.retain(|glob, _| !added.contains(glob));
        }
        removed.insert(uid, globs.into_keys().collect());
    }
    Ok(removed)
}

/// Carries out what [`by_notes`] found, for the decisions on which no person here has ruled.
pub(super) fn take_in(cx: &Mutation, removed: GlobsByDecision) -> Result<()> {
    for (uid, mut globs) in removed {
        let Some(decision) = cx.db.decision_by_uid(uid)?.filter(|it| !it.is_approved()) else {
            continue;
        };
        globs.retain(|glob| added_to(&decision).contains(glob));
        if !globs.is_empty() {
            let (id, lost) = (decision.id, joined(&globs));
            cx.warn(format!(
                "{id} no longer governs {lost}: an approval in the files removes that"
            ));
            narrow(cx, decision, &globs)?;
        }
    }
    Ok(())
}

fn without(mut decision: Decision, globs: &[String]) -> Decision {
    let stated = decision.written().meant_governs();
    (decision.governs).retain(|glob| !globs.contains(glob) || stated.contains(glob));
    decision
        .scope_mut()
        .added
        .retain(|glob| !globs.contains(glob));
    decision
}

fn narrow(cx: &Mutation, decision: Decision, globs: &[String]) -> Result<()> {
    cx.save(
        &without(decision, globs),
        Event::DecisionEdited,
        json!({"ungoverns": globs}),
    )
}

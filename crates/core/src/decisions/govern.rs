//! Giving a decision paths after the fact. They stand beside its text, whose hash stays as it is.

use cleo_model::approval::{Action, Role, Statement};
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::paths;
use cleo_model::rule::GlobsByDecision;

use super::accept::concerning;
use super::proofs::Claimed;
use super::{preview, ruling, ungovern};
use crate::approval::command_line;
use crate::calling::OneOrMany;
use crate::code::reach;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&GOVERN];

pub const GOVERN: Operation<Govern, Governs> =
    Operation::mutate("pipeline.decision.govern", Tier::Rare, govern)
        .help("A person's act: add to the paths that a decision governs")
        .example(r#"{"decisionId":"ADR-001","globs":["src/db/**"]}"#);

params! {
    pub struct Govern {
        pub decision_id: Option<DecisionId>,
        /// From the project root. Without any: those that its links to the code suggest.
        #[serde(default)]
        #[schemars(default = "Vec::<String>::new")]
        pub globs: OneOrMany<String>,
        /// Every accepted decision whose file states no paths, with the suggested globs.
        #[serde(default)]
        pub all: bool,
    }
}

results! {
    pub struct Governs {
        pub items: Vec<Widened>,
    }

    pub struct Widened {
        pub id: DecisionId,
        pub added: Vec<String>,
        pub governs: Vec<String>,
    }
}

/// The globs for a decision, and a remark on where they come from.
type Plan = Vec<(Decision, Vec<String>, String)>;

fn govern(cx: &Mutation, args: Govern) -> Result<Governs> {
    let given = limits::lines("globs", &paths::listed(&args.globs.0))?;
    paths::check_scope(&given)?;
    let (typed, plan) = match (args.decision_id, args.all) {
        (Some(id), false) if given.is_empty() => {
            (id.to_string(), suggested(cx, vec![live(cx, id)?])?)
        }
        (Some(id), false) => (id.to_string(), as_given(cx, live(cx, id)?, &given)?),
        (None, true) if given.is_empty() => {
            let mut accepted = cx.db.all_decisions()?;
            // Where its authors stated a scope, they meant it.
            let has_no_scope = |it: &Decision| it.written().meant_governs().is_empty();
            accepted.retain(|it| it.status == DecisionStatus::Accepted && has_no_scope(it));
            // No rule is narrowed in bulk, on a suggestion.
            accepted.retain(|it| rules_everywhere(it).is_empty());
            ("all".to_owned(), suggested(cx, accepted)?)
        }
        _ => {
            return Err(Code::InvalidInput
                .because("govern takes a decision, or `all` without globs")
                .fix("cleo adr govern ADR-001 'src/db/**', or cleo adr govern --all"));
        }
    };

    let headline = match plan.as_slice() {
        [] => return Ok(Governs { items: Vec::new() }),
        [(only, ..)] => format!("Let {} govern more paths", only.name()),
        several => format!("Let {} decisions govern more paths", several.len()),
    };
    let target = if args.all { "--all" } else { &typed };
    let words = ["adr", "govern", target]
        .into_iter()
        .chain(given.iter().map(String::as_str));
    let mut act = Act::new(Action::Govern, &typed, headline, command_line(words));
    for (decision, globs, remark) in &plan {
        act = concerning(act, Role::Concerned, decision)
            .showing([format!("  {}  {}{remark}", decision.id, decision.title)])
            .showing(globs.iter().map(|glob| format!("    adds       {glob}")))
            .showing(preview::rules_of(decision).map(|rule| format!("  {rule}")))
            .showing(rules_everywhere(decision).iter().map(|rule| {
                format!(
                    "    narrows    {rule}: it held everywhere, and will hold only in these paths"
                )
            }));
    }
    let additions = plan
        .iter()
        .map(|(decision, globs, _)| (decision.uid, globs.clone()));
    let act = act.detail(json!(GlobsByDecision::from_iter(additions)).to_string());
    ruling::carry_out(cx, &cx.approval(act)?)?;

    let widened = |(decision, added, _): (Decision, _, _)| {
        let Decision { id, governs, .. } = cx.db.decision(decision.id)?;
        Ok(Widened { id, added, governs })
    };
    let items = plan.into_iter().map(widened).collect::<Result<_>>()?;
    Ok(Governs { items })
}

/// The rules that hold everywhere only because the decision governs no path.
fn rules_everywhere(decision: &Decision) -> Vec<String> {
    if !decision.governs.is_empty() {
        return Vec::new();
    }
    let rules = decision.rules.following_scope(&decision.written()).0;
    let following = rules.into_iter().filter(|rule| rule.files.is_empty());
    following.map(|rule| rule.name).collect()
}

pub(super) fn live(cx: &Mutation, id: DecisionId) -> Result<Decision> {
    let decision = super::text::stored_or_filed(cx, id)?;
    match decision.status {
        DecisionStatus::Accepted | DecisionStatus::Proposed => Ok(decision),
        ended => Err(Code::LifecycleTransitionInvalid
            .because(format!("{} is {ended}, and rules no code", decision.name()))
            .fix(format!(
                "`cleo adr show {id}` names its successor, if it has one"
            ))),
    }
}

fn as_given(cx: &Query, decision: Decision, given: &[String]) -> Result<Plan> {
    let mut new = given.to_vec();
    new.retain(|glob| !decision.governs.contains(glob));
    let remark = remark_on_idle(cx, &new)?;
    Ok(Vec::from_iter(
        (!new.is_empty()).then_some((decision, new, remark)),
    ))
}

/// Warns of the globs that match no file, and gives the same for a preview. Empty if there are none.
pub(super) fn remark_on_idle(cx: &Query, globs: &[String]) -> Result<String> {
    let files = reach::files(&cx.project.root)?;
    let is_idle = |glob: &&String| !paths::Governed::new(&[glob.to_string()]).covers_any(&files);
    let idle = joined(globs.iter().filter(is_idle));
    if idle.is_empty() {
        return Ok(idle);
    }
    cx.warn(format!(
        "no file matches {idle}; globs start at the project root"
    ));
    Ok(format!(" (no file matches {idle})"))
}

fn suggested(cx: &Query, decisions: Vec<Decision>) -> Result<Plan> {
    let mut suggestions = reach::suggestions(cx, &decisions)?;
    let planned = |decision: Decision| {
        let suggestion = suggestions.remove(&decision.id)?;
        let kind = if suggestion.is_guess {
            "a guess from"
        } else {
            "cited links to"
        };
        let remark = format!(" ({kind} {})", counted(suggestion.files, "file"));
        Some((decision, suggestion.globs, remark))
    };
    Ok(decisions.into_iter().filter_map(planned).collect())
}

/// Empty for any other act.
pub fn additions(statement: &Statement) -> GlobsByDecision {
    globs_of(statement, Action::Govern)
}

pub(super) fn globs_of(statement: &Statement, action: Action) -> GlobsByDecision {
    let detail = Some(&statement.detail).filter(|_| statement.action == action);
    let globs = detail.and_then(|detail| serde_json::from_str(detail).ok());
    globs.unwrap_or_default()
}

pub(super) fn apply(cx: &Mutation, statement: &Statement) -> Result<()> {
    widen(cx, statement, |_, _| true)?;
    ungovern::apply(cx, statement)
}

/// A note without a signature counts as a file does: for the decisions on which no person here has ruled.
pub(super) fn take_in(cx: &Mutation, claims: &[Claimed]) -> Result<()> {
    let removed = ungovern::by_notes(cx, claims)?;
    let may = |decision: &Decision, glob: &String| {
        let is_removed = (removed.get(&decision.uid)).is_some_and(|globs| globs.contains(glob));
        !decision.is_approved() && !is_removed
    };
    for statement in claims.iter().flat_map(|claim| &claim.statement) {
        widen(cx, statement, may)?;
    }
    ungovern::take_in(cx, removed)
}

fn widen(
    cx: &Mutation,
    statement: &Statement,
    may: impl Fn(&Decision, &String) -> bool,
) -> Result<()> {
    for (uid, mut globs) in additions(statement) {
        let Some(mut decision) = cx.db.decision_by_uid(uid)? else {
            continue;
        };
        globs.retain(|glob| {
            may(&decision, glob)
                && !decision.governs.contains(glob)
                && !ungovern::is_outdated(statement, &decision, glob)
        });
        if !globs.is_empty() {
            let scope = decision.scope_mut();
            scope.added.extend_from_slice(&globs);
            for (_, at) in scope
                .settled_at
                .iter_mut()
                .filter(|(glob, _)| globs.contains(glob))
            {
                *at = statement.at;
            }
            decision.governs.extend_from_slice(&globs);
            cx.save(&decision, Event::DecisionEdited, json!({"governs": globs}))?;
        }
    }
    Ok(())
}

//! Excusing some paths from one rule. The approval is the whole record of it.

use cleo_model::approval::{Action, Role, Statement};
use cleo_model::paths;
use cleo_model::rule::Waiver;

use super::accept::concerning;
use super::{govern, projection};
use crate::approval::command_line;
use crate::calling::OneOrMany;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&WAIVE];

pub const WAIVE: Operation<Waive, Waiver> =
    Operation::mutate("pipeline.decision.waive", Tier::Rare, waive)
        .help("A person's act: excuse some paths from one of a decision's rules")
        .example(r#"{"decisionId":"ADR-001","rule":"no-eval","paths":["tools/repl.py"],"reason":"It is a console"}"#);

params! {
    pub struct Waive {
        pub decision_id: DecisionId,
        /// A rule's name, or a pattern of `forbid`.
        pub rule: String,
        /// Globs from the project root.
        pub paths: OneOrMany<String>,
        pub reason: Option<String>,
    }
}

fn waive(cx: &Mutation, args: Waive) -> Result<Waiver> {
    let decision = govern::live(cx, args.decision_id)?;
    let (id, rules) = (decision.id.to_string(), decision.all_rules());
    let rule = rules
        .iter()
        .find(|rule| rule.name == args.rule)
        .ok_or_else(|| {
            Code::NotFound
                .because(format!("{id} has no rule \"{:.80}\"", args.rule))
                .fix(format!("`cleo adr show {id}` lists its rules"))
        })?;
    let reason = limits::line("reason", args.reason.as_deref().unwrap_or_default());
    let waiver = Waiver {
        rule: args.rule,
        paths: limits::lines("paths", &paths::listed(&args.paths.0))?,
        reason: reason.map_err(|error| error.fix("say why, with --reason"))?,
    };
    paths::check_scope(&waiver.paths)?;
    if waiver.paths.is_empty() {
        return Err(Code::InvalidInput
            .because("a waiver needs a path")
            .fix("name the files that are excused"));
    }

    let words = [
        "adr",
        "waive",
        &id,
        "--reason",
        &waiver.reason,
        "--",
        &waiver.rule,
    ];
    let command = command_line(
        words
            .into_iter()
            .chain(waiver.paths.iter().map(String::as_str)),
    );
    let remark = govern::remark_on_idle(cx, &waiver.paths)?;
    let headline = format!("Waive a rule of {}", decision.name());
    let act = Act::new(Action::WaiveRule, &id, headline, command)
        .showing([
            format!("  rule       {}", rule.described()),
            format!("  for        {}{remark}", waiver.paths.join("  ")),
            format!("  reason     {}", waiver.reason),
        ])
        .detail(json!(waiver).to_string());
    projection::publish(
        cx,
        &cx.approval(concerning(act, Role::Concerned, &decision))?,
    )?;
    Ok(waiver)
}

/// The waiver that a statement gives for this decision, if it is one.
pub fn given_in(statement: &Statement, decision: Uid) -> Option<Waiver> {
    let is_one = statement.action == Action::WaiveRule
        && statement
            .subjects
            .iter()
            .any(|subject| subject.uid == decision);
    is_one.then(|| serde_json::from_str(&statement.detail).ok())?
}

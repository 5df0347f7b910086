//! What may change on a memory after it is saved. Its text never does.

use cleo_model::memory::{LinkType, Memory, Outcome};
use cleo_model::{MemoryId, SmallDecisionId, any_memory};

use super::keeping;
use super::read::{Detail, detail};
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&LINK, &RETRACT, &REPLACE, &OUTCOME];

pub const LINK: Operation<LinkMemory, Detail> =
    Operation::mutate("memory.link", Tier::Lifecycle, link)
        .help("Link a memory to a task, whose briefing then shows it")
        .example(r#"{"memoryId":"L001","taskId":"T002","linkType":"applies_to"}"#);

pub const RETRACT: Operation<Retract, Detail> =
    Operation::mutate("memory.retract", Tier::Lifecycle, retract)
        .help("Take a wrong memory out of briefings and recall; it is kept as history")
        .example(r#"{"memoryId":"L001","reason":"It was the proxy"}"#);

pub const REPLACE: Operation<ReplaceMemory, Detail> =
    Operation::mutate("memory.replace", Tier::Rare, replace)
        .help("Let one memory take the place of another, which is kept as history")
        .example(r#"{"memoryId":"L001","byId":"L002"}"#);

pub const OUTCOME: Operation<SetOutcome, Detail> =
    Operation::mutate("memory.decision.outcome", Tier::Rare, outcome)
        .help("Record how a small decision turned out")
        .example(r#"{"decisionId":"D001","outcome":"success"}"#);

params! {
    pub struct LinkMemory {
        #[serde(alias = "id")]
        pub memory_id: MemoryId,
        pub task_id: TaskId,
        /// applies_to unless given.
        pub link_type: Option<LinkType>,
    }

    pub struct Retract {
        #[serde(alias = "id")]
        pub memory_id: MemoryId,
        pub reason: Option<String>,
    }

    pub struct ReplaceMemory {
        #[serde(alias = "id")]
        pub memory_id: MemoryId,
        pub by_id: MemoryId,
    }

    pub struct SetOutcome {
        #[serde(alias = "id")]
        pub decision_id: SmallDecisionId,
        pub outcome: Outcome,
    }
}

fn link(cx: &Mutation, args: LinkMemory) -> Result<Detail> {
    let memory = keeping::current(cx.db, args.memory_id)?;
    let link_type = args.link_type.unwrap_or(LinkType::AppliesTo);
    keeping::link(cx, &memory, args.task_id, link_type)?;
    detail(cx.db, memory)
}

fn retract(cx: &Mutation, args: Retract) -> Result<Detail> {
    let mut memory = keeping::current(cx.db, args.memory_id)?;
    let reason = args.reason.map(|reason| limits::line("reason", &reason));
    let reason = reason.transpose()?;
    any_memory!(&mut memory, record => {
        record.retracted_at = Some(cx.now());
        record.retracted_by = Some(cx.caller_name());
        record.retraction_reason = reason.clone();
    });
    let details = json!({"reason": reason});
    keeping::save(cx, &mut memory, Event::MemoryRetracted, details)?;

    let detail = detail(cx.db, memory)?;
    if !detail.replaces.is_empty() {
        cx.warn(format!(
            "what it replaced ({}) stays history; if that holds after all, remember it anew",
            joined(&detail.replaces)
        ));
    }
    Ok(detail)
}

pub(super) fn command_to_replace(old: MemoryId, new: MemoryId) -> String {
    format!("cleo memory replace {old} --by {new}")
}

fn replace(cx: &Mutation, args: ReplaceMemory) -> Result<Detail> {
    if args.memory_id == args.by_id {
        return Err(Code::InvalidInput
            .because(format!("{} cannot replace itself", args.by_id))
            .fix("name the memory that holds now"));
    }
    let old = keeping::current(cx.db, args.memory_id)?;
    let mut successor = keeping::current(cx.db, args.by_id)?;
    keeping::supersede(cx, old, &mut successor)?;
    detail(cx.db, successor)
}

/// Also for a decision that was replaced, which is often when its outcome is known.
fn outcome(cx: &Mutation, args: SetOutcome) -> Result<Detail> {
    let mut memory = cx.db.memory(args.decision_id.into())?;
    if let Memory::Decision(decision) = &mut memory {
        let before = decision.outcome.replace(args.outcome);
        let details = json!({"outcome": args.outcome, "before": before});
        keeping::save(cx, &mut memory, Event::MemoryUpdated, details)?;
    }
    detail(cx.db, memory)
}

//! What would happen if: the real operation runs, the board is compared, and all is rolled back.

use std::collections::{BTreeMap, HashSet};

use cleo_core::calling::OneOrMany;
use cleo_core::decisions::accept::WithReason;
use cleo_core::decisions::{end, governing};
use cleo_core::prelude::*;
use cleo_core::tasks::{blockers, board, finish};
use cleo_model::board::{Board, Hold};
use cleo_model::cascade::Flag;
use cleo_model::keyword;
use cleo_model::task::TaskStatus;

use super::impact::{Affected, Reached, described};
use super::rejected::{self, RejectedOption};
use super::target::RecordId;

/// Some moves take a reason, which nobody will ever read.
const REASON: &str = "supposed";

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&COUNTERFACTUAL];

pub const COUNTERFACTUAL: Operation<Suppose, Difference> = Operation::rehearsal(
    "reason.counterfactual",
    Tier::Lifecycle,
    counterfactual,
)
.help("What superseding, deprecating, cancelling or completing would change; nothing is stored")
.example(r#"{"action":"supersede","target":"ADR-001"}"#);

keyword! {
    Supposed, "action" {
        Supersede = "supersede",
        Deprecate = "deprecate",
        Cancel = "cancel",
        Complete = "complete" | "finish" | "done",
    }
}

params! {
    pub struct Suppose {
        pub action: Supposed,
        /// A decision or a task.
        #[serde(alias = "taskId", alias = "decisionId")]
        pub target: RecordId,
        /// What would supersede it. A decision needs none.
        #[serde(alias = "supersededById")]
        pub by: Option<RecordId>,
        /// The most in each list.
        pub limit: Option<u32>,
    }
}

results! {
    pub struct Difference {
        pub action: Supposed,
        pub id: RecordId,
        pub title: String,
        /// In earnest it would take a person's approval.
        pub needs_person: bool,
        /// It was taken for granted that the task's checks pass.
        pub assumes_checks_pass: bool,
        /// What would be marked for review, finished work too.
        pub flagged: Page<Affected>,
        /// The open tasks that could not go on until a person reconciles them.
        pub paused: Page<Affected>,
        /// The tasks that could then be claimed.
        pub freed: Page<Affected>,
        /// The tasks that would wait for something new, or for paused work.
        pub newly_blocked: Page<Affected>,
        /// Of the decision, or of those that the task rests on.
        pub rejected_options: Vec<RejectedOption>,
    }
}

fn counterfactual(cx: &Mutation, args: Suppose) -> Result<Difference> {
    let (db, window) = (&**cx.db, window(args.limit, None)?);
    let (title, decisions, has_checks) = match args.target {
        RecordId::Task(id) => {
            let task = db.task(id)?;
            let has_checks = task.needs_proof() || !task.checks.is_empty();
            (
                task.title.clone(),
                governing::decisions_of(db, &task)?,
                has_checks,
            )
        }
        RecordId::Decision(id) => {
            let decision = db.decision(id)?;
            (decision.title.clone(), vec![decision], false)
        }
        RecordId::Spec(_) => return Err(cannot_be_supposed(&args)),
    };
    let mut rejected_options = Vec::new();
    for decision in &decisions {
        rejected_options.extend(rejected::before(db, decision)?);
    }

    let before = board::whole(db)?;
    let flags = carry_out(cx, &args)?;
    let after = board::whole(db)?;

    let flagged = flags.iter().map(|flag| {
        Reached::directly(
            flag.item_id.into(),
            format!("rests on {}", flag.decision_id),
        )
    });
    let (was_paused, mut paused) = (paused_on(&before), paused_on(&after));
    let blocked = newly_blocked((&before, &was_paused), (&after, &paused));
    paused.retain(|task, _| !was_paused.contains_key(task));

    Ok(Difference {
        action: args.action,
        id: args.target,
        title,
        needs_person: cx.supposes_person(),
        assumes_checks_pass: has_checks && args.action == Supposed::Complete,
        flagged: described(db, flagged.collect(), window)?,
        paused: described(db, held(paused), window)?,
        freed: described(db, freed(&before, &after), window)?,
        newly_blocked: described(db, held(blocked), window)?,
        rejected_options,
    })
}

/// Through the operations' own code. Returns the flags that it raised.
fn carry_out(cx: &Mutation, args: &Suppose) -> Result<Vec<Flag>> {
    use RecordId::{Decision, Task};

    let supersede = |old, new| {
        let replacing = end::Supersede {
            decision_id: OneOrMany(vec![old]),
            superseded_by_id: OneOrMany(vec![new]),
        };
        end::supersede(cx, replacing).map(|ruled| ruled.flagged)
    };
    let give_up = |task_id, to, replacement_id| {
        let moving = finish::Transition {
            task_id,
            to: Some(to),
            reason: Some(REASON.into()),
            replacement_id,
        };
        finish::transition(cx, moving).map(|_| Vec::new())
    };

    let outcome = match (args.action, args.target, args.by) {
        (Supposed::Supersede, Decision(old), Some(Decision(new))) => supersede(old, new),
        (Supposed::Supersede, Decision(old), None) => supersede(old, end::stand_in(cx)?),
        (Supposed::Supersede, Task(old), Some(Task(new))) => {
            give_up(old, TaskStatus::Superseded, Some(new))
        }
        (Supposed::Deprecate, Decision(decision_id), None) => {
            let reason = Some(REASON.into());
            end::deprecate(
                cx,
                WithReason {
                    decision_id,
                    reason,
                },
            )
            .map(|ruled| ruled.flagged)
        }
        (Supposed::Cancel, Task(id), None) => give_up(id, TaskStatus::Cancelled, None),
        (Supposed::Complete, Task(id), None) => {
            finish::suppose_done(cx, cx.db.task(id)?).map(|()| Vec::new())
        }
        _ => return Err(cannot_be_supposed(args)),
    };
    outcome.map_err(|error| error.within("it would be refused"))
}

fn cannot_be_supposed(args: &Suppose) -> Error {
    let takes = match args.action {
        Supposed::Supersede => "a decision, alone or by another; or a task, by another task",
        Supposed::Deprecate => "one decision",
        Supposed::Cancel | Supposed::Complete => "one task",
    };
    Code::InvalidInput
        .because(format!("{} takes {takes}", args.action))
        .fix("cleo what-if supersede ADR-001, or cleo what-if cancel T002")
}

type Holds = BTreeMap<TaskId, Hold>;

fn paused_on(board: &Board) -> Holds {
    let pause = |id| {
        let mut holds = board.holds(id).into_iter();
        Some((id, holds.find(|hold| matches!(hold, Hold::Paused { .. }))?))
    };
    board
        .open_cards()
        .filter_map(|card| pause(card.id))
        .collect()
}

/// Each board comes with its paused tasks.
fn newly_blocked(
    (before, was_paused): (&Board, &Holds),
    (after, paused): (&Board, &Holds),
) -> Holds {
    let behind = |board, paused: &Holds| {
        blockers::waiting_for(board, &paused.keys().copied().collect::<Vec<_>>()).into_iter()
    };
    let was_behind: HashSet<_> = behind(before, was_paused).map(|waiter| waiter.id).collect();
    let mut blocked: Holds = behind(after, paused)
        .filter(|waiter| !was_behind.contains(&waiter.id))
        .map(|waiter| (waiter.id, waiter.hold))
        .collect();

    for card in after
        .open_cards()
        .filter(|card| !paused.contains_key(&card.id))
    {
        let old = before.holds(card.id);
        let new = after
            .holds(card.id)
            .into_iter()
            .find(|hold| !old.contains(hold));
        blocked.extend(new.map(|hold| (card.id, hold)));
    }
    blocked
}

fn freed(before: &Board, after: &Board) -> Vec<Reached> {
    let was_ready = |id| before.card(id).is_some_and(|card| before.is_ready(card));
    let freed = (after.open_cards()).filter(|card| after.is_ready(card) && !was_ready(card.id));
    freed
        .map(|card| {
            let because = format!("no longer {}", joined(before.holds(card.id)));
            Reached::directly(RecordId::Task(card.id), because)
        })
        .collect()
}

fn held(holds: Holds) -> Vec<Reached> {
    let reached = |(task, hold)| Reached::directly(RecordId::Task(task), hold);
    holds.into_iter().map(reached).collect()
}

//! The prompt that an agent gets for a task.

use cleo_model::metrics::{TokenEvent, TokenUsage};
use cleo_model::origin::Fields;
use cleo_model::run::Outcome;
use cleo_model::task::{Protocol, Task};

use super::layout::{self, Part};
use super::skills;
use crate::prelude::*;
use crate::session::budget::{self, BYTES_PER_TOKEN};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SPAWN];

pub const SPAWN: Operation<Spawn, Prompt> =
    Operation::mutate("orchestrate.spawn", Tier::Rare, spawn)
        .help("The full prompt for a task, within a budget; its tokens are recorded")
        .example(r#"{"taskId":"T002","budget":4000}"#);

const DEFAULT_BUDGET: u32 = 8_000;

params! {
    pub struct Spawn {
        pub task_id: TaskId,
        /// In tokens of 4 bytes; 8,000 unless given.
        pub budget: Option<u32>,
        /// In place of the task's own.
        pub protocol: Option<Protocol>,
    }
}

results! {
    pub struct Prompt {
        pub task_id: TaskId,
        pub prompt: String,
        pub protocol: Protocol,
        pub tokens: usize,
        pub budget: u32,
        /// The sections that the budget cut short or left out.
        pub cut: Vec<String>,
    }
}

fn spawn(cx: &Mutation, args: Spawn) -> Result<Prompt> {
    let task = cx.db.task(args.task_id)?;
    let budget = budget::tokens(args.budget, DEFAULT_BUDGET)?;
    let protocol = args.protocol.unwrap_or(skills::protocol_of(cx.db, &task)?);
    let id = task.id;

    let show = format!("cleo show {id}");
    let mut parts = vec![Part::data("Task", &describe(&task), &show)];
    parts.extend(last_try(cx.db, &task)?.map(|text| Part::data("The last try", &text, &show)));
    let closing = format!(
        "You are in a git worktree of your own, and need not commit. End with `cleo done {id}`, \
         or with `cleo abort {id} --reason \"…\"`.\n"
    );
    let room = (budget as usize * BYTES_PER_TOKEN).saturating_sub(closing.len());
    let fitted = layout::fit(&parts, room);
    let prompt = fitted.texts.concat() + &closing;

    let tokens = prompt.len().div_ceil(BYTES_PER_TOKEN);
    cx.db.insert(&TokenUsage {
        uid: Uid::now_v7(),
        event: TokenEvent::PromptBuild,
        estimated_tokens: tokens as i64,
        source: Some(protocol.to_string()),
        task_id: Some(id.to_string()),
        session_id: cx.current_session()?.map(|id| id.to_string()),
        context: Fields::new(),
        created_at: cx.now(),
    })?;
    Ok(Prompt {
        task_id: id,
        prompt,
        protocol,
        tokens,
        budget,
        cut: fitted.cut,
    })
}

fn describe(task: &Task) -> String {
    format!("{}\n\n{}", task.name(), task.description)
}

fn last_try(db: &Reader, task: &Task) -> Result<Option<String>> {
    let last = db.tries_of(task.id)?.into_iter().rev().find_map(|one| {
        let outcome = one.outcome.filter(|it| *it != Outcome::Finished)?;
        Some(format!("{outcome}: {}", one.reason.unwrap_or_default()))
    });
    Ok(last)
}

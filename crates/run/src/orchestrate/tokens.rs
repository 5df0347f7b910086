//! Recording the tokens that prompts take, and adding them up.

use std::collections::BTreeMap;

use cleo_core::prelude::*;
use cleo_core::session::budget;
use cleo_core::tasks::hierarchy;
use cleo_model::metrics::{TokenEvent, TokenUsage};
use cleo_model::origin::Fields;
use cleo_model::{Keyword, SessionId};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&CONTEXT];

pub const CONTEXT: Operation<Context, Usage> =
    Operation::query("orchestrate.context", Tier::Rare, context)
        .help("Recorded token use against a budget: the project's, an epic's or a session's")
        .example(r#"{"epicId":"T001","budget":100000}"#);

const DEFAULT_BUDGET: u32 = 200_000;

params! {
    pub struct Context {
        /// Only this task, and all below it.
        pub epic_id: Option<TaskId>,
        pub session_id: Option<SessionId>,
        /// In tokens of 4 bytes; 200,000 unless given.
        pub budget: Option<u32>,
    }
}

results! {
    pub struct Usage {
        pub tokens: i64,
        pub budget: u32,
        /// Below zero when the budget is passed.
        pub remaining: i64,
        pub percent: i64,
        pub prompts: u32,
        pub by_event: BTreeMap<&'static str, i64>,
    }
}

fn context(cx: &Query, args: Context) -> Result<Usage> {
    let budget = budget::tokens(args.budget, DEFAULT_BUDGET)?;
    let with_all_below = |id| -> Result<Vec<_>> {
        let below = hierarchy::generations(cx.db, &[cx.db.task(id)?.id])?;
        let below = below.iter().flatten().map(|card| card.id);
        Ok(below.chain([id]).collect())
    };
    let tasks = args.epic_id.map(with_all_below).transpose()?;
    args.session_id.map(|id| cx.db.session(id)).transpose()?;

    let mut usage = Usage {
        tokens: 0,
        budget,
        remaining: 0,
        percent: 0,
        prompts: 0,
        by_event: BTreeMap::new(),
    };
    for (event, count, tokens) in cx.db.token_totals(tasks.as_deref(), args.session_id)? {
        usage.tokens = usage.tokens.saturating_add(tokens);
        usage.by_event.insert(event.as_str(), tokens);
        if event == TokenEvent::PromptBuild {
            usage.prompts = count;
        }
    }
    usage.remaining = i64::from(budget).saturating_sub(usage.tokens);
    usage.percent = usage.tokens.saturating_mul(100) / i64::from(budget);
    Ok(usage)
}

pub(super) fn record(
    cx: &Mutation,
    event: TokenEvent,
    tokens: usize,
    source: &str,
    task: TaskId,
) -> Result<()> {
    if tokens == 0 {
        return Ok(());
    }
    cx.db.insert(&TokenUsage {
        uid: Uid::now_v7(),
        event,
        estimated_tokens: tokens as i64,
        source: Some(source.to_owned()),
        task_id: Some(task.to_string()),
        session_id: cx.current_session()?.map(|id| id.to_string()),
        context: Fields::new(),
        created_at: cx.now(),
    })
}

//! Many operations in one transaction: all of them or none.

use serde_json::Value;

use super::operation::{Bound, Kind};
use super::parameters::parse_json;
use super::{Call, Cleo, Reply, old_ids, registry, two_meanings};
use crate::complaint::explain;
use crate::prelude::*;

/// So that a batch's answer stays small when each line repeats the same warning.
const MOST_WARNINGS: usize = 100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    operation: String,
    #[serde(default)]
    params: Value,
}

results! {
    pub struct Applied {
        pub line: usize,
        /// The id of the record that a mutation made or changed.
        pub id: Option<String>,
        /// A query's whole result.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub result: Option<Value>,
    }
}

impl Cleo {
    /// Nobody is asked during a batch, so a person's act in one refuses it all.
    pub fn batch(&self, lines: &str, dry_run: bool) -> Reply<Page<Applied>> {
        let lines = || {
            lines
                .lines()
                .zip(1..)
                .filter(|(text, _)| !text.trim().is_empty())
        };
        if lines().count() > limits::BATCH_LINES {
            let cause = format!("the batch has more than {} lines", limits::BATCH_LINES);
            return Err(Code::ValidationError.because(cause).fix("split it")).into();
        }

        self.mutate(
            Call {
                dry_run,
                ..Call::default()
            },
            &|cx| {
                cx.db.set_operation("batch");
                cx.effects.borrow_mut().is_batch = true;
                let applied = lines().map(|(text, line)| {
                    apply(cx, text, line)
                        .map_err(|error| error.within(format!("nothing was applied; line {line}")))
                });
                let applied: Result<Vec<_>> = applied.collect();

                let mut effects = cx.effects.borrow_mut();
                effects.keeps_refusal = false;
                cx.query.warnings.borrow_mut().truncate(MOST_WARNINGS);
                if effects.handoff.take().is_some() {
                    cx.warn("some of this now waits for a person: see `cleo inbox`");
                }
                applied.map(Page::whole)
            },
        )
    }
}

fn apply(cx: &Mutation, text: &str, line: usize) -> Result<Applied> {
    let Line { operation, params } =
        serde_json::from_value(parse_json(text)?).map_err(|cause| {
            Code::InvalidInput
                .because(explain(&cause.to_string(), "key").0)
                .fix(r#"write each line like {"operation": "tasks.add", "params": {"title": "…"}}"#)
        })?;

    let named = registry::operation(&operation)?;
    two_meanings::refuse(cx, &operation, &two_meanings::ids_in(&operation, &params))?;
    let (id, result) = match old_ids::bind_in(cx.db, named, params)? {
        Bound::Global(_) if named.declaration().kind == Kind::Mutate => {
            return Err(Code::InvalidInput
                .because(format!(
                    "{operation} writes outside this store, so it cannot be undone with the rest"
                ))
                .fix("call it by itself, and not in a batch"));
        }
        Bound::Global(run) => (None, Some(run(&cx.outside())?)),
        Bound::Standalone(run) => (None, Some(run()?)),
        Bound::Query(run) => (None, Some(run(cx)?)),
        Bound::Mutate(run) => (
            run(cx)?
                .get("id")
                .and_then(Value::as_str)
                .map(str::to_owned),
            None,
        ),
    };
    cx.admit()?;
    Ok(Applied { line, id, result })
}

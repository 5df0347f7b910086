//! The tasks most like a task or a text, and which signal says so.

use cleo_core::prelude::*;
use cleo_model::likeness::{Match, Method};
use cleo_model::task::TaskStatus;

use super::alike::{Alike, Subject, Wanted, tasks_like};

const DEFAULT_LIMIT: u32 = 10;
const HIGHEST_LIMIT: u32 = 200;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SIMILAR];

pub const SIMILAR: Operation<Similar, Likenesses> =
    Operation::query("reason.similar", Tier::Lifecycle, similar)
        .help("Tasks like a task or a text, by labels, description, files, hierarchy or all; says what matched")
        .example(r#"{"taskId":"T002","method":"auto"}"#);

params! {
    pub struct Similar {
        pub task_id: Option<TaskId>,
        /// In place of a task: what the work is about.
        #[serde(alias = "text")]
        pub query: Option<String>,
        pub method: Option<Method>,
        /// From 1 to 200; 10 unless given.
        pub limit: Option<u32>,
    }
}

results! {
    pub struct Likenesses {
        pub method: Method,
        /// Most alike first.
        pub items: Vec<Likeness>,
    }

    pub struct Likeness {
        pub id: TaskId,
        pub title: String,
        pub status: TaskStatus,
        /// From 0 to 1.
        pub score: f64,
        /// Strongest first.
        pub signals: Vec<Match>,
    }
}

fn similar(cx: &Query, args: Similar) -> Result<Likenesses> {
    let (method, limit) = (
        args.method.unwrap_or_default(),
        args.limit.unwrap_or(DEFAULT_LIMIT),
    );
    if !(1..=HIGHEST_LIMIT).contains(&limit) {
        return Err(Code::InvalidInput
            .because(format!("limit is {limit}"))
            .fix(format!("give a limit from 1 to {HIGHEST_LIMIT}")));
    }

    let task = args.task_id.map(|id| cx.db.task(id)).transpose()?;
    let text = (args.query.map(|text| limits::prose("query", &text))).transpose()?;
    let subject = match (&task, &text, method) {
        (Some(task), None, _) => Subject::Task(task),
        (None, Some(text), Method::Auto | Method::Description) => Subject::Text(text),
        (None, Some(_), _) => {
            return Err(Code::InvalidInput
                .because(format!("a text has no {method} to compare"))
                .fix("name a task, or leave the method out"));
        }
        _ => {
            return Err(Code::InvalidInput
                .because("similar takes either a taskId or a query")
                .fix("cleo similar T002, or cleo similar \"login timeout\""));
        }
    };

    let wanted = Wanted {
        method,
        most: limit as usize,
        among: &|_| true,
    };
    let found = tasks_like(cx.db, subject, wanted)?.into_iter();
    Ok(Likenesses {
        method,
        items: found.map(Likeness::from).collect(),
    })
}

impl From<Alike> for Likeness {
    fn from(mut alike: Alike) -> Self {
        for found in &mut alike.matches {
            found.strength = rounded(found.strength);
        }
        Self {
            id: alike.task.id,
            title: alike.task.title,
            status: alike.task.status,
            score: rounded(alike.score),
            signals: alike.matches,
        }
    }
}

pub(super) fn rounded(score: f64) -> f64 {
    (score * 1_000.0).round() / 1_000.0
}

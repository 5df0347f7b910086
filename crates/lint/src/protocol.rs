//! One artifact against its protocol, rule by rule.

use std::path::PathBuf;

use cleo_core::prelude::*;
use cleo_model::lint::{Marks, Rule, Subject};
use cleo_model::metrics::Violation;
use cleo_model::task::TaskType;

use super::{decisions, documents, report, schema, stages, work};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&PROTOCOL];

pub const PROTOCOL: Operation<Check, Judged> = Operation::query(
    "check.protocol",
    Tier::Rare,
    check,
)
.help(
    "Check a decision, a draft, an epic's stages, a document or a task's work against its protocol",
)
.example(r#"{"target":"ADR-001"}"#);

params! {
    pub struct Check {
        #[serde(alias = "id")]
        pub target: Option<Subject>,
        /// A decision's draft, from the project root.
        pub file: Option<PathBuf>,
        /// The same, as markdown.
        pub content: Option<String>,
    }
}

results! {
    pub struct Judged {
        pub subject: String,
        /// There is no error.
        pub valid: bool,
        /// 100, less 20 for each error and 5 for each warning.
        pub score: u32,
        pub violations: Vec<Violation>,
        /// The rules that were applied and hold. A rule in no list does not apply.
        pub kept: Vec<Rule>,
        /// Those that only a reader can judge.
        pub unjudged: Vec<Rule>,
    }
}

fn check(cx: &Query, args: Check) -> Result<Judged> {
    let draft = |name: String, markdown: String| (decisions::judge_draft(&name, &markdown), name);
    let (marks, subject) = match (args.target, args.file, args.content) {
        (Some(target), None, None) => (judge(cx, target)?, target.to_string()),
        (None, Some(file), None) => draft(
            schema::name_of(cx, &file),
            schema::read(&cx.project.root.join(&file))?,
        ),
        (None, None, Some(content)) => {
            draft("the draft".into(), limits::text("content", &content)?)
        }
        _ => {
            return Err(Code::InvalidInput
                .because("there must be one thing to check")
                .fix("give one of target, file and content"));
        }
    };

    // Those on a decision's text go with its sections, and the one on stages with the others on stages.
    let mut unjudged = report::unjudged();
    unjudged.retain(|rule| match rule {
        Rule::Delin007 => marks.applied.contains(&Rule::Delin006),
        _ => marks.applied.contains(&Rule::Adr004),
    });
    Ok(Judged {
        subject,
        valid: marks.is_valid(),
        score: marks.score(),
        kept: marks.kept(),
        violations: marks.findings.into_iter().map(Violation::from).collect(),
        unjudged,
    })
}

pub(super) fn judge(cx: &Query, subject: Subject) -> Result<Marks> {
    let db = cx.db;
    match subject {
        Subject::Decision(id) => decisions::judge(db, &db.decision(id)?),
        Subject::Spec(id) => documents::judge_spec(db, &db.spec(id)?),
        Subject::Entry(id) => {
            let entry = db.manifest_entry(id)?;
            Ok(match db.foreign_original(entry.uid)? {
                Some(_) => Marks::default(),
                None => documents::judge_entry(cx, &entry),
            })
        }
        Subject::Task(id) => match (db.task(id)?, db.pipeline(id)?) {
            (_, Some(pipeline)) => stages::judge(db, &pipeline),
            (task, None) if task.kind == TaskType::Epic => Ok(Marks::default()),
            (task, None) => work::judge(db, &task, work::Reopening::AnyOnRecord),
        },
    }
}

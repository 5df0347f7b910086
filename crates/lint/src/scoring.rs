//! Scoring an output into `compliance`: as work completes, or on request. No gate reads a score.

use cleo_core::calling::Observer;
use cleo_core::prelude::*;
use cleo_model::decision::Decision;
use cleo_model::lint::{Marks, Subject};
use cleo_model::manifest::{ManifestEntry, agent_type};
use cleo_model::metrics::{Compliance, ManifestIntegrity, Violation};
use cleo_model::origin::Fields;
use cleo_model::task::{Protocol, Task, TaskStatus, TaskType};

use super::{decisions, documents, protocol, work};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SCORE];

pub const SCORE: Operation<Score, Compliance> = Operation::mutate("check.compliance.score", Tier::Rare, score)
    .help("Score a finished task, a decision or a document against its protocol, and store the score if it is new")
    .example(r#"{"target":"T002"}"#);

params! {
    pub struct Score {
        #[serde(alias = "id", alias = "taskId")]
        pub target: Subject,
    }
}

/// What is scored, and whose it is.
struct Output {
    subject: Subject,
    uid: Uid,
    kind: String,
    agent: Option<String>,
}

impl Output {
    fn of_task(task: &Task, agent: Option<String>) -> Self {
        let kind = task
            .protocol
            .unwrap_or(Protocol::Implementation)
            .to_string();
        Self {
            subject: Subject::Task(task.id),
            uid: task.uid,
            kind,
            agent,
        }
    }

    fn of_entry(entry: &ManifestEntry) -> Self {
        let (kind, agent) = (entry.agent_type.clone(), Some(entry.created_by.clone()));
        Self {
            subject: Subject::Entry(entry.id),
            uid: entry.uid,
            kind,
            agent,
        }
    }

    fn of_decision(decision: &Decision) -> Self {
        let (kind, agent) = (agent_type::DECISION.into(), decision.proposed_by.clone());
        Self {
            subject: Subject::Decision(decision.id),
            uid: decision.uid,
            kind,
            agent,
        }
    }

    fn scored(self, marks: Marks, now: Timestamp) -> Compliance {
        let source_type = match self.subject {
            Subject::Task(_) => "task",
            Subject::Decision(_) => "decision",
            Subject::Spec(_) => "specification",
            Subject::Entry(_) => "manifest",
        };
        let mut context = Fields::from_iter([(Compliance::SUBJECT.into(), json!(self.uid))]);
        context.extend(
            self.agent
                .map(|agent| (Compliance::AGENT.into(), agent.into())),
        );

        Compliance {
            uid: Uid::now_v7(),
            source_id: self.subject.to_string(),
            source_type: source_type.into(),
            pass_rate: Some(marks.kept().len() as f64 / marks.applied.len() as f64),
            rule_adherence: Some(f64::from(marks.score()) / 100.0),
            violation_count: marks.findings.len() as u32,
            severity: marks
                .findings
                .iter()
                .map(|found| found.severity)
                .max()
                .unwrap_or_default(),
            manifest_integrity: match self.subject {
                Subject::Entry(_) if !marks.findings.is_empty() => {
                    ManifestIntegrity::ViolationsFound
                }
                _ => ManifestIntegrity::Valid,
            },
            agent_type: Some(self.kind),
            validation_score: Some(marks.score()),
            violations: marks.findings.into_iter().map(Violation::from).collect(),
            context,
            created_at: now,
        }
    }

    /// What no rule applies to gets no score, which would have no grounds.
    fn store(self, cx: &Mutation, marks: Marks) -> Result<()> {
        match marks.applied.is_empty() {
            true => Ok(()),
            false => cx.db.insert(&self.scored(marks, cx.now())),
        }
    }
}

/// Scores work as it completes, and again if it is reopened.
pub struct Scorer;

impl Observer for Scorer {
    /// Governed work is complete once verified.
    fn on_move(&self, cx: &Mutation, task: &Task, to: TaskStatus) -> Result<()> {
        let end = if task.needs_proof() {
            TaskStatus::Verified
        } else {
            TaskStatus::Done
        };
        let is_reopening = work::reopens(task.status, to);
        if task.kind == TaskType::Epic || !is_reopening && to != end {
            return Ok(());
        }
        let earlier = cx.db.latest_score(task.id.to_string())?;
        let earlier = earlier.map(|score| score.agent().to_owned());
        let finisher = task.claimed_by.clone().unwrap_or_else(|| cx.caller_name());
        let (agent, reopening) = match earlier {
            // It counts against whoever finished the task, and not whoever found the fault.
            Some(earlier) if is_reopening => (earlier, work::Reopening::This),
            None if is_reopening => return Ok(()),
            Some(earlier) if earlier != finisher => (finisher, work::Reopening::Excused),
            _ => (finisher, work::Reopening::AnyOnRecord),
        };
        Output::of_task(task, Some(agent)).store(cx, work::judge(cx.db, task, reopening)?)
    }

    fn on_entry(&self, cx: &Mutation, entry: &ManifestEntry) -> Result<()> {
        Output::of_entry(entry).store(cx, documents::judge_entry(cx, entry))
    }

    fn on_proposal(&self, cx: &Mutation, decision: &Decision) -> Result<()> {
        Output::of_decision(decision).store(cx, decisions::judge(cx.db, decision)?)
    }
}

fn score(cx: &Mutation, Score { target }: Score) -> Result<Compliance> {
    let (db, marks) = (cx.db, protocol::judge(cx, target)?);
    let latest = db.latest_score(target.to_string())?;
    let refusal = |why: &str| {
        Code::ValidationError
            .because(format!("{target} cannot be scored: {why}"))
            .fix(format!("`cleo lint {target}` checks it as it stands"))
    };

    let output = match target {
        Subject::Task(id) => {
            use TaskStatus::{ApprovalPending, Done, Verified};
            let task = db.task(id)?;
            if !matches!(task.status, Done | Verified | ApprovalPending) {
                return Err(refusal("it is neither done nor verified"));
            }
            Output::of_task(&task, latest.as_ref().map(|score| score.agent().to_owned()))
        }
        Subject::Decision(id) => Output::of_decision(&db.decision(id)?),
        Subject::Entry(id) => Output::of_entry(&db.manifest_entry(id)?),
        Subject::Spec(id) => {
            let spec = db.spec(id)?;
            let entry = Output::of_entry(&db.manifest_entry(spec.manifest_id)?);
            Output {
                subject: target,
                uid: spec.uid,
                ..entry
            }
        }
    };
    if marks.applied.is_empty() {
        return Err(refusal("no rule applies to it"));
    }

    // Asking again and again must not lift anybody's average.
    let score = output.scored(marks, cx.now());
    match latest
        .filter(|old| old.subject() == score.subject() && old.violations == score.violations)
    {
        Some(same) => Ok(same),
        None => db.insert(&score).map(|()| score),
    }
}

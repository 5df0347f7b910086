//! A task's risk of abort or rework, and the test that decides whether to believe it.

use std::collections::HashMap;

use cleo_core::calling::Nothing;
use cleo_core::prelude::*;
use cleo_core::tasks::view::OfTask;
use cleo_model::keyword;
use cleo_model::metrics::Compliance;
use cleo_model::risk::{self, Backtest, Case, FEWEST_CASES, Factor, Model};
use cleo_model::task::{Task, TaskStatus, TaskType};

use super::adapt::{Failed, Precedent};
use super::failures::{self, Failure};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&PREDICT, &EVALUATE];

pub const PREDICT: Operation<OfTask, Prediction> =
    Operation::query("check.intelligence.predict", Tier::Rare, predict)
        .help("A task's risk of abort or rework, with its factors and the cases behind it")
        .example(r#"{"taskId":"T002"}"#);

pub const EVALUATE: Operation<Nothing, Evaluation> =
    Operation::query("check.intelligence.evaluate", Tier::Rare, evaluate)
        .help("Score the risk estimate against the base rate, on history that it has not seen");

/// Older cases say little about the project as it is now.
const NEWEST_CASES: usize = 5_000;
const MOST_NAMED: usize = 5;

keyword! {
    Basis, "basis" {
        TooLittleHistory = "too_little_history",
        /// The factors have not shown that they predict better.
        BaseRate = "base_rate",
        Factors = "factors",
    }
}

results! {
    pub struct Prediction {
        pub id: TaskId,
        /// From 0 to 1.
        pub risk: Option<f64>,
        pub basis: Basis,
        #[serde(flatten)]
        pub history: History,
        pub base_rate: Option<f64>,
        /// With the basis `base_rate`, they are only history.
        pub factors: Vec<Factor>,
        pub precedents: Vec<Precedent>,
    }

    pub struct History {
        pub cases: usize,
        pub went_wrong: usize,
        pub backtest: Option<Backtest>,
    }

    pub struct Evaluation {
        /// Whether a task was aborted or reworked.
        pub tasks: History,
        /// Whether a scored output broke a rule.
        pub compliance: History,
    }
}

impl History {
    fn of(cases: &[Case]) -> Self {
        Self {
            cases: cases.len(),
            went_wrong: cases.iter().filter(|case| case.went_wrong).count(),
            backtest: Backtest::of(cases),
        }
    }
}

fn predict(cx: &Query, args: OfTask) -> Result<Prediction> {
    let task = cx.db.task(args.task_id)?;
    let cases = task_cases(cx.db, Some(task.id))?;
    let (history, model, factors) = (
        History::of(&cases),
        Model::fit(&cases),
        risk::factors_of(&task),
    );
    let base_rate =
        (cases.len() >= FEWEST_CASES).then(|| history.went_wrong as f64 / cases.len() as f64);
    let (basis, risk) = match (base_rate, &history.backtest) {
        (None, _) => (Basis::TooLittleHistory, None),
        (_, Some(test)) if test.beats_base_rate => (Basis::Factors, Some(model.risk(&factors))),
        (base_rate, _) => (Basis::BaseRate, base_rate),
    };
    Ok(Prediction {
        id: task.id,
        risk,
        basis,
        history,
        base_rate,
        factors: model
            .explain(&factors)
            .into_iter()
            .take(MOST_NAMED)
            .collect(),
        precedents: Failed::load(cx.db)?
            .like(&task)
            .into_iter()
            .take(MOST_NAMED)
            .collect(),
    })
}

fn evaluate(cx: &Query, _: Nothing) -> Result<Evaluation> {
    Ok(Evaluation {
        tasks: History::of(&task_cases(cx.db, None)?),
        compliance: History::of(&compliance_cases(cx.db)?),
    })
}

fn newest(mut dated: Vec<(Timestamp, Case)>) -> Vec<Case> {
    dated.sort_by_key(|(at, _)| *at);
    let older = dated.len().saturating_sub(NEWEST_CASES);
    dated
        .into_iter()
        .skip(older)
        .map(|(_, case)| case)
        .collect()
}

/// The tasks whose outcome is known, in the order in which it became known.
fn task_cases(db: &Reader, except: Option<TaskId>) -> Result<Vec<Case>> {
    let failures = failures::recorded(db, u32::MAX)?
        .into_iter()
        .filter(Failure::is_of_the_work);
    let first_failures: HashMap<_, _> = failures
        .rev()
        .map(|failure| (failure.task_id, failure.at))
        .collect();

    let mut dated = Vec::new();
    db.each(|task: Task| {
        let failed_at = first_failures.get(&task.id).copied();
        let done_at =
            (task.status == TaskStatus::Done).then(|| task.completed_at.unwrap_or(task.updated_at));
        if let Some(at) = failed_at
            .or(done_at)
            .filter(|_| task.kind != TaskType::Epic && Some(task.id) != except)
        {
            dated.push((
                task.id,
                at,
                Case {
                    factors: risk::factors_of(&task),
                    went_wrong: failed_at.is_some(),
                },
            ));
        }
        Ok(())
    })?;
    dated.sort_by_key(|(id, ..)| *id);
    Ok(newest(
        dated.into_iter().map(|(_, at, case)| (at, case)).collect(),
    ))
}

/// An output has its agent's type as a factor, and those of its task where it names one.
fn compliance_cases(db: &Reader) -> Result<Vec<Case>> {
    let mut scores = Vec::new();
    db.each_in_order(|score: Compliance| {
        let task = TaskId::named_in(&score.source_id).next();
        scores.push((
            score.created_at,
            task,
            score.agent_type.unwrap_or_default(),
            score.violation_count > 0,
        ));
        Ok(())
    })?;
    let tasks = db.tasks_among(
        &scores
            .iter()
            .filter_map(|score| score.1)
            .collect::<Vec<_>>(),
    )?;
    let of_task: HashMap<_, _> = tasks
        .iter()
        .map(|task| (task.id, risk::factors_of(task)))
        .collect();

    let case = |(at, task, agent, went_wrong): (_, Option<TaskId>, String, _)| {
        let mut factors = task
            .and_then(|task| of_task.get(&task))
            .cloned()
            .unwrap_or_default();
        factors.push(format!("agent {agent}"));
        (
            at,
            Case {
                factors,
                went_wrong,
            },
        )
    };
    Ok(newest(scores.into_iter().map(case).collect()))
}

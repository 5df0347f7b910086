//! How likely a task is to go wrong, from those that did.
//!
//! A logistic regression over the factors that enough cases share. It is believed only where,
//! fitted on the older cases, it beats their base rate on the newer ones.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::task::Task;
use crate::{Timestamp, keyword};

/// With fewer, not even a base rate is shown.
pub const FEWEST_CASES: usize = 10;
const FEWEST_TO_TEST: usize = 40;
/// Without failures there is nothing to predict, however many cases there are.
const FEWEST_FAILURES: usize = 5;
const FEWEST_WITH_FACTOR: usize = 5;
/// The older part, which the test fits on.
const FITTED_PART: f64 = 0.7;
/// How many standard errors the gain over the base rate must have: one-sided, 95%.
const CONFIDENCE: f64 = 1.645;
/// A factor's weight has a standard normal prior.
const PRIOR_PRECISION: f64 = 1.0;
const ROUNDS: usize = 30;

keyword! {
    Answer, "answer" {
        Taken = "taken" | "accepted",
        Dismissed = "dismissed",
    }
}

/// What was made of a suggestion.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Answered {
    #[serde(rename = "id")]
    pub key: String,
    pub answer: Answer,
    pub by: String,
    pub at: Timestamp,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub factors: Vec<String>,
    pub went_wrong: bool,
}

/// Only what is known before the work begins.
pub fn factors_of(task: &Task) -> Vec<String> {
    let folder = |file: &String| Some(format!("files in {}/", file.rsplit_once('/')?.0));
    let mut factors = vec![
        format!("type {}", task.kind),
        format!("priority {}", task.priority),
    ];
    factors.extend(task.labels.iter().map(|label| format!("label {label}")));
    factors.extend(task.files.iter().filter_map(folder));
    factors.extend(task.size.map(|size| format!("size {size}")));
    factors.extend(task.parent.map(|parent| format!("under {parent}")));
    factors.extend(task.description.is_empty().then(|| "no description".into()));
    factors.extend(task.governed.then(|| "governed".into()));
    factors.extend((!task.checks.is_empty()).then(|| "has checks".into()));
    factors.sort();
    factors.dedup();
    factors
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Factor {
    pub name: String,
    pub cases: usize,
    pub went_wrong: usize,
    /// What it multiplies the odds by, the other factors being equal.
    pub odds: f64,
}

pub struct Model {
    intercept: f64,
    factors: BTreeMap<String, Factor>,
}

/// Never 0 or 1, which no number of cases shows.
pub fn base_rate(cases: &[Case]) -> f64 {
    let wrong = cases.iter().filter(|case| case.went_wrong).count();
    (wrong as f64 + 0.5) / (cases.len() as f64 + 1.0)
}

fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

impl Model {
    pub fn fit(cases: &[Case]) -> Self {
        let mut holders = BTreeMap::<&String, Vec<usize>>::new();
        for (place, case) in cases.iter().enumerate() {
            case.factors
                .iter()
                .for_each(|factor| holders.entry(factor).or_default().push(place));
        }
        holders.retain(|_, places| (FEWEST_WITH_FACTOR..cases.len()).contains(&places.len()));

        let base = base_rate(cases);
        let mut intercept = (base / (1.0 - base)).ln();
        let mut log_odds = vec![intercept; cases.len()];
        let (all, mut weights) = (Vec::from_iter(0..cases.len()), vec![0.0; holders.len()]);
        // One weight at a time, by a step that the largest possible curvature makes safe.
        let mut improve = |weight: &mut f64, places: &[usize], precision: f64| {
            let error = |place: &usize| {
                f64::from(u8::from(cases[*place].went_wrong)) - logistic(log_odds[*place])
            };
            let slope = places.iter().map(error).sum::<f64>() - precision * *weight;
            let step = slope / (places.len() as f64 / 4.0 + precision.max(f64::EPSILON));
            places.iter().for_each(|place| log_odds[*place] += step);
            *weight += step;
        };
        for _ in 0..ROUNDS {
            for (weight, places) in weights.iter_mut().zip(holders.values()) {
                improve(weight, places, PRIOR_PRECISION);
            }
            improve(&mut intercept, &all, 0.0);
        }

        let factor = |((name, places), weight): ((&String, Vec<usize>), f64)| {
            let went_wrong = places
                .iter()
                .filter(|place| cases[**place].went_wrong)
                .count();
            (
                name.clone(),
                Factor {
                    name: name.clone(),
                    cases: places.len(),
                    went_wrong,
                    odds: weight.exp(),
                },
            )
        };
        Self {
            intercept,
            factors: holders.into_iter().zip(weights).map(factor).collect(),
        }
    }

    /// Those that it knows, the most telling first.
    pub fn explain(&self, factors: &[String]) -> Vec<Factor> {
        let mut known: Vec<_> = factors
            .iter()
            .filter_map(|name| self.factors.get(name))
            .cloned()
            .collect();
        known.sort_by(|a, b| b.odds.ln().abs().total_cmp(&a.odds.ln().abs()));
        known
    }

    pub fn risk(&self, factors: &[String]) -> f64 {
        let weights = factors
            .iter()
            .filter_map(|name| self.factors.get(name))
            .map(|factor| factor.odds.ln());
        logistic(self.intercept + weights.sum::<f64>())
    }
}

/// Brier scores on the newer cases: the mean squared error of a probability, so lower is better.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Backtest {
    pub fitted_on: usize,
    pub tested_on: usize,
    pub brier: f64,
    pub base_rate_brier: f64,
    /// By more than chance would give.
    pub beats_base_rate: bool,
}

impl Backtest {
    /// `cases` are oldest first. None where they are too few to split.
    pub fn of(cases: &[Case]) -> Option<Self> {
        let failures = cases.iter().filter(|case| case.went_wrong).count();
        if cases.len() < FEWEST_TO_TEST || failures < FEWEST_FAILURES {
            return None;
        }
        let (older, newer) = cases.split_at((cases.len() as f64 * FITTED_PART) as usize);
        let (model, base) = (Model::fit(older), base_rate(older));
        let error = |case: &Case, risk: f64| (risk - f64::from(u8::from(case.went_wrong))).powi(2);
        let errors: Vec<_> = newer
            .iter()
            .map(|case| (error(case, model.risk(&case.factors)), error(case, base)))
            .collect();

        let count = newer.len() as f64;
        let mean = |of: &dyn Fn(&(f64, f64)) -> f64| errors.iter().map(of).sum::<f64>() / count;
        let (brier, base_rate_brier) = (mean(&|errors| errors.0), mean(&|errors| errors.1));
        let gain = base_rate_brier - brier;
        let variance = mean(&|(own, base)| (base - own - gain).powi(2));
        Some(Self {
            fitted_on: older.len(),
            tested_on: newer.len(),
            brier,
            base_rate_brier,
            beats_base_rate: gain > CONFIDENCE * (variance / count).sqrt(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 1,000 cases with twelve factors, of which two multiply the odds by `planted`.
    fn simulated(seed: u64, planted: f64) -> Vec<Case> {
        let mut random = fastrand::Rng::with_seed(seed);
        let case = |_| {
            let held: Vec<_> = (0..12).filter(|_| random.f64() < 0.25).collect();
            let causes = held.iter().filter(|factor| **factor < 2).count();
            Case {
                went_wrong: random.f64() < logistic(-2.2 + causes as f64 * planted.ln()),
                factors: held
                    .iter()
                    .map(|factor| format!("label {factor}"))
                    .collect(),
            }
        };
        (0..1_000).map(case).collect()
    }

    #[test]
    fn planted_causes_are_found_and_noise_is_not_believed() {
        let believed = |planted| {
            let tests: Vec<_> = (0..20)
                .filter_map(|seed| Backtest::of(&simulated(seed, planted)))
                .collect();
            let mean = |of: fn(&Backtest) -> f64| tests.iter().map(of).sum::<f64>() / 20.0;
            let believed = tests.iter().filter(|test| test.beats_base_rate).count();
            println!(
                "odds times {planted}: Brier {:.3}, base rate {:.3}, believed in {believed} of 20",
                mean(|test| test.brier),
                mean(|test| test.base_rate_brier)
            );
            believed
        };
        assert!(believed(5.0) >= 18);
        assert!(believed(1.0) <= 1);
        let mut flawless = simulated(0, 1.0);
        flawless.iter_mut().for_each(|case| case.went_wrong = false);
        assert!(Backtest::of(&flawless).is_none());

        let all: Vec<_> = (0..12).map(|factor| format!("label {factor}")).collect();
        let mut strongest: Vec<_> = Model::fit(&simulated(0, 5.0))
            .explain(&all)
            .into_iter()
            .take(2)
            .map(|factor| factor.name)
            .collect();
        strongest.sort();
        assert_eq!(strongest, ["label 0", "label 1"]);
    }
}

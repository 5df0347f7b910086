//! Suggestions and risks.

use cleo_core::calling::Page;
use cleo_learning::predict::{Basis, Evaluation, History, Prediction};
use cleo_learning::suggest::Suggestion;
use cleo_model::prose::{counted, percent};
use cleo_model::risk::FEWEST_CASES;

use super::more;
use crate::cli::lines::Lines;

pub fn suggestions(page: &Page<Suggestion>) -> Lines {
    let mut lines = Lines::new();
    for suggestion in &page.items {
        lines.add(format!("{}  [{}]", suggestion.action, suggestion.id));
        lines.field("because", &suggestion.grounds);
        lines.field("run", &suggestion.command);
    }
    lines.add_if(more(page));
    match page.items.first() {
        Some(first) => lines.next(format!(
            "`cleo suggest --dismiss {}` keeps one away",
            first.id
        )),
        None => lines.add("Nothing to suggest."),
    }
    lines
}

fn test_of(history: &History) -> String {
    let Some(test) = &history.backtest else {
        return "too few cases or failures to test the factors".into();
    };
    let verdict = if test.beats_base_rate {
        "better"
    } else {
        "no better"
    };
    format!(
        "fitted on the older {} and tested on the newer {}, the factors do {verdict} than the base rate (Brier {:.3} against {:.3})",
        test.fitted_on, test.tested_on, test.brier, test.base_rate_brier
    )
}

pub fn prediction(prediction: &Prediction) -> Lines {
    let Prediction { id, history, .. } = prediction;
    let (risk, base_rate) = (
        prediction.risk.map(percent).unwrap_or_default(),
        prediction.base_rate.map(percent).unwrap_or_default(),
    );
    let mut lines = Lines::one(match prediction.basis {
        Basis::TooLittleHistory => {
            format!("Too little history for {id}: an estimate takes {FEWEST_CASES} cases.")
        }
        Basis::BaseRate => format!("{id} has the project's base rate of abort or rework: {risk}."),
        Basis::Factors => format!(
            "{id} has a {risk} risk of abort or rework; the project's base rate is {base_rate}."
        ),
    });
    lines.field(
        "history",
        format!(
            "{} of {} went wrong",
            history.went_wrong,
            counted(history.cases, "task")
        ),
    );
    lines.field_if("test", prediction.risk.map(|_| test_of(history)));
    for factor in &prediction.factors {
        let effect = (prediction.basis == Basis::Factors)
            .then(|| format!("; odds times {:.1}", factor.odds));
        lines.field(
            "factor",
            format!(
                "{}: {} of {} went wrong{}",
                factor.name,
                factor.went_wrong,
                factor.cases,
                effect.unwrap_or_default()
            ),
        );
    }
    prediction
        .precedents
        .iter()
        .for_each(|precedent| lines.field("like", precedent.sentence()));
    lines
}

pub fn evaluation(evaluation: &Evaluation) -> Lines {
    let mut lines = Lines::new();
    let histories = [
        ("Tasks aborted or reworked", &evaluation.tasks),
        ("Outputs that broke a rule", &evaluation.compliance),
    ];
    for (what, history) in histories {
        lines.add(format!(
            "{what}: {} of {}",
            history.went_wrong, history.cases
        ));
        lines.add(format!("  {}", test_of(history)));
    }
    lines
}

//! Hits of the one search, and the state of semantic search.

use cleo_core::calling::Page;
use cleo_core::search::FoundRecord;
use cleo_core::search::evaluate::Evaluation;
use cleo_model::prose::{clipped, counted, joined};

use super::more;
use crate::cli::lines::Lines;

pub fn found(found: &Page<FoundRecord>) -> Lines {
    let mut lines = Lines::new();
    for hit in &found.items {
        lines.blank();
        let mark = match (hit.stale, hit.superseded_by.as_slice()) {
            (false, _) if hit.doubts.is_empty() => String::new(),
            (false, _) => format!("[doubtful: {}] ", hit.doubts.join("; ")),
            (true, []) => format!("[{}] ", hit.status.to_lowercase()),
            (true, successors) => format!("[superseded by {}] ", joined(successors)),
        };
        lines.add(format!("{} {mark}{}", hit.id, clipped(&hit.title, 300)));

        let mut facts = vec![hit.kind.to_string()];
        facts.extend((!hit.stale).then(|| hit.status.to_lowercase()));
        facts.push(hit.date.clone());
        facts.extend(hit.source.clone());
        lines.add(format!("  {}", facts.join(" · ")));
        lines.indented("  ", &hit.snippet);
    }
    lines.add_if((found.total == 0).then_some("Nothing matches."));
    if let Some(more) = more(found) {
        lines.blank();
        lines.add(more);
    }
    lines
}

#[cfg(feature = "semantic")]
pub fn status(status: &cleo_core::search::semantic::Status) -> Lines {
    if !status.enabled {
        let mut lines = Lines::one("Semantic search is off: searches go by words.");
        lines.next("cleo semantic enable");
        return lines;
    }
    let mut lines = Lines::one(match status.problem {
        Some(_) => "Semantic search is on, but does not work: searches go by words.",
        None => "Semantic search is on.",
    });
    lines.field_if("model", status.model.as_ref());
    if let Some(problem) = &status.problem {
        lines.field("problem", problem);
        return lines;
    }

    let records = counted(status.records, "record");
    lines.field("indexed", format!("{} of {records}", status.indexed));
    lines.next(match status.indexed < status.records {
        true => "cleo semantic index",
        false => "cleo recall \"a question in your own words\"",
    });
    lines
}

pub fn evaluation(evaluation: &Evaluation) -> Lines {
    let place = |place: Option<usize>| place.map_or("-".into(), |place| place.to_string());
    let headings = ["words", "model", "answer", "question"].map(String::from);
    let rows = evaluation.answers.iter().map(|answer| {
        [
            place(answer.by_words),
            place(answer.with_model),
            answer.decision_id.to_string(),
            clipped(&answer.query, 80),
        ]
    });

    let mut lines = Lines::new();
    lines.table("", std::iter::once(headings).chain(rows));
    lines.blank();
    let questions = counted(evaluation.questions, "question");
    lines.add(format!("MRR@10 over {questions}"));
    lines.field("by words", format!("{:.3}", evaluation.by_words));
    let with_model = evaluation.with_model.map(|score| format!("{score:.3}"));
    lines.field_if("with model", with_model);
    lines
}

//! How well the search finds the decisions that answer a file of questions.

use std::path::{Path, PathBuf};

use cleo_model::decision::Decision;
use cleo_model::search::SearchKind;

use super::{Closeness, Wanted, closeness, rank};
use crate::prelude::*;

const PLACES_THAT_COUNT: usize = 10;

/// Not among the listed operations: it reads a file anywhere on the machine.
pub const EVALUATE: Operation<Evaluate, Evaluation> =
    Operation::query("memory.search.evaluate", Tier::Rare, evaluate);

params! {
    pub struct Evaluate {
        pub questions: PathBuf,
        /// Only the rows that have this in the column `log`.
        pub log: Option<String>,
    }
}

results! {
    pub struct Evaluation {
        pub questions: usize,
        /// MRR@10.
        pub by_words: f64,
        /// MRR@10, where semantic search is on.
        pub with_model: Option<f64>,
        pub answers: Vec<Answer>,
    }

    pub struct Answer {
        pub query: String,
        pub decision_id: DecisionId,
        /// Its place among the hits, from 1.
        pub by_words: Option<usize>,
        pub with_model: Option<usize>,
    }
}

struct Question {
    line: u64,
    file: String,
    query: String,
}

fn evaluate(cx: &Query, args: Evaluate) -> Result<Evaluation> {
    let name = args.questions.display();
    let text = cleo_formats::text::read(&args.questions)?.exact(&args.questions)?;
    let questions = questions(&text, args.log.as_deref()).map_err(|error| error.within(&name))?;
    let decisions = cx.db.all_decisions()?;

    let (mut answers, mut has_model) = (Vec::new(), false);
    for question in &questions {
        let place = format!("{name}, line {}", question.line);
        let answer =
            decision_in(&decisions, &question.file).map_err(|error| error.within(place))?;
        let wanted = Wanted::of(&[SearchKind::Decision], &question.query);
        let place_with = |closeness: &Closeness| -> Result<_> {
            let mut hits = rank(cx.db, &wanted, closeness)?.hits.into_iter();
            let at = hits.position(|hit| answer == hit.id.typed());
            Ok(at.map(|at| at + 1))
        };

        let closeness =
            cx.warning_only_if(|| Ok(closeness(cx, &wanted)), |_| answers.is_empty())?;
        has_model |= !closeness.is_empty();
        answers.push(Answer {
            query: question.query.clone(),
            decision_id: answer,
            by_words: place_with(&Closeness::new())?,
            with_model: place_with(&closeness)?.filter(|_| has_model),
        });
        (cx.caller.progress)("Asking", answers.len() as u64, questions.len() as u64);
    }

    let mean_reciprocal = |place: fn(&Answer) -> Option<usize>| {
        let places = answers.iter().filter_map(place);
        let counted = places.filter(|place| *place <= PLACES_THAT_COUNT);
        counted.fold(0.0, |sum, place| sum + 1.0 / place as f64) / answers.len() as f64
    };
    Ok(Evaluation {
        questions: answers.len(),
        by_words: mean_reciprocal(|answer| answer.by_words),
        with_model: has_model.then(|| mean_reciprocal(|answer| answer.with_model)),
        answers,
    })
}

fn decision_in(decisions: &[Decision], file: &str) -> Result<DecisionId> {
    let named = (decisions.iter()).filter(|decision| Path::new(&decision.file).ends_with(file));
    match named.collect::<Vec<_>>()[..] {
        [decision] => Ok(decision.id),
        [] => Err(Code::NotFound
            .because(format!("no decision has the file \"{file:.200}\""))
            .fix("read the log in with `cleo adr sync`, or choose its questions with --log")),
        _ => Err(Code::InvalidInput
            .because(format!("several decisions have the file \"{file:.200}\""))
            .fix("write it with its folder")),
    }
}

fn questions(text: &str, log: Option<&str>) -> Result<Vec<Question>> {
    let refused = |cause: String| {
        Code::InvalidInput.because(cause).fix(
            "give one question on each line, under the tab-separated headings log, file and query",
        )
    };
    let mut table = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .trim(csv::Trim::All)
        .flexible(true)
        .from_reader(text.as_bytes());
    let headings = table.headers().cloned().unwrap_or_default();
    let column = |name: &str| {
        let at = (headings.iter()).position(|heading| heading.eq_ignore_ascii_case(name));
        at.ok_or_else(|| refused(format!("there is no column \"{name}\"")))
    };
    let (file, query) = (column("file")?, column("query")?);
    let log = log
        .map(|log| column("log").map(|at| (at, log)))
        .transpose()?;

    let mut questions = Vec::new();
    for row in table.records() {
        let row = row.map_err(|cause| refused(cause.to_string()))?;
        let line = row.position().map_or(0, csv::Position::line);
        let cell = |at| row.get(at).unwrap_or_default();
        let has_extra = row.iter().skip(headings.len()).any(|cell| !cell.is_empty());

        if row.iter().all(str::is_empty) {
            continue;
        } else if cell(query).contains('\t') {
            return Err(refused(format!("line {line} leaves a quotation open")));
        } else if cell(file).is_empty() || cell(query).is_empty() || has_extra {
            return Err(refused(format!("line {line} is not a file and a query")));
        } else if log.is_none_or(|(at, log)| cell(at) == log) {
            let (file, query) = (cell(file).to_owned(), cell(query).to_owned());
            questions.push(Question { line, file, query });
        }
    }
    limits::count("the file", questions.len())?;
    if questions.is_empty() {
        let of_log = log.map(|(_, log)| format!(" for the log \"{log}\""));
        return Err(refused(format!(
            "there is no question{}",
            of_log.unwrap_or_default()
        )));
    }
    Ok(questions)
}

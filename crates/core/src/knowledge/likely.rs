//! The decisions that a task's files cite, or that its words and files make likely. They inform, and bind nothing.

use std::collections::HashMap;
use std::path::Path;

use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::knowledge::{Item, Topic};
use cleo_model::search::{RecordId, SearchKind, fused, rarity};
use cleo_model::task::Task;
use cleo_model::terms;

use crate::code::links::{self, Tie};
use crate::prelude::*;
use crate::search::{self, Closeness};

const MOST_DECISIONS: usize = 5;
const MOST_FILES: usize = 20;
const MOST_TERMS: usize = 20;
const MOST_TERMS_NAMED: usize = 4;

/// Nothing is said unless one decision scores this share of what the task's words could score.
const LEAST_BY_WORDS: f64 = 0.15;
const LEAST_WITH_THE_MODEL: f64 = 0.22;
/// The others must then reach this share of its score.
const SHARE_OF_THE_BEST: f64 = 0.4;

/// In a log of a few records no word would count as rare.
const FEWEST_RECORDS: usize = 30;

#[derive(Default)]
struct Evidence<'a> {
    /// From the title and labels alone, since a long description would drown them.
    of_heading: f64,
    of_all: f64,
    terms: Vec<(f64, &'a str)>,
}

pub(super) fn decisions(
    cx: &Query,
    task: &Task,
    linked: &[DecisionId],
    closeness: &Closeness,
) -> Result<Vec<Item>> {
    let files = &task.files[..task.files.len().min(MOST_FILES)];
    let mut cited = links::of_paths(cx, files, linked)?;
    cited.retain(|link| link.tie != Tie::Likely);
    cited.truncate(MOST_DECISIONS);

    let (mut items, mut known) = (Vec::new(), linked.to_vec());
    for link in cited {
        let why = match link.tie {
            Tie::Cites => "one of its files cites it",
            _ => "it names one of its files",
        };
        let text = describe(&cx.db.decision(link.id)?);
        items.push(Item::new(Topic::LikelyDecision, link.id, text, why.into()));
        known.push(link.id);
    }
    items.extend(guessed(cx.db, task, &known, closeness)?);
    items.truncate(MOST_DECISIONS);
    Ok(items)
}

fn guessed(
    db: &Reader,
    task: &Task,
    linked: &[DecisionId],
    closeness: &Closeness,
) -> Result<Vec<Item>> {
    let heading = format!("{} {}", task.title, task.labels.join(" "));
    let files = task
        .files
        .iter()
        .map(|file| Path::new(file).with_extension(""));
    let files = Vec::from_iter(files.map(|file| file.display().to_string())).join(" ");
    let text = format!("{heading} {files} {}", clipped(&task.description, 400));
    for_text(db, &heading, &text, linked, closeness)
}

/// `text` begins with `heading`, its most telling words.
pub(super) fn for_text(
    db: &Reader,
    heading: &str,
    text: &str,
    linked: &[DecisionId],
    closeness: &Closeness,
) -> Result<Vec<Item>> {
    let records = db.count_indexed(&[SearchKind::Decision])?;
    if records <= linked.len() {
        return Ok(Vec::new());
    }
    let mut terms = terms::of_query(text);
    terms.truncate(MOST_TERMS);

    let in_heading = terms::of_query(heading).len();
    let evidence = weigh(db, &terms, in_heading, records.max(FEWEST_RECORDS))?;
    let by_words = evidence
        .iter()
        .map(|(id, one)| (*id, one.of_heading.max(one.of_all)));
    let mut scores: HashMap<_, _> = by_words.collect();
    for (id, close) in closeness {
        let score = scores.entry(*id).or_default();
        *score = fused(*score, *close);
    }

    let least = match closeness.is_empty() {
        true => LEAST_BY_WORDS,
        false => LEAST_WITH_THE_MODEL,
    };
    let best = scores.values().copied().fold(0.0, f64::max);
    scores.retain(|_, score| best >= least && *score >= best * SHARE_OF_THE_BEST);

    let mut items = Vec::new();
    for (id, matched) in search::holding_today(db, scores)? {
        if linked.contains(&id.typed()) {
            continue;
        }
        let shared = evidence.get(&matched).map(|one| as_typed(text, one));
        let why = match shared {
            _ if matched != id => format!("a guess: it replaced {matched}"),
            Some(words) => format!("a guess from the words {words}"),
            None => "a guess from the meaning".to_owned(),
        };
        let text = describe(&db.decision(id.typed())?);
        items.push(Item::new(Topic::LikelyDecision, id, text, why));
        if items.len() == MOST_DECISIONS {
            break;
        }
    }
    Ok(items)
}

/// BM25 as in a search, but with no guessing at typos: a word that no decision has counts against all.
fn weigh<'a>(
    db: &Reader,
    terms: &'a [String],
    in_heading: usize,
    records: usize,
) -> Result<HashMap<RecordId, Evidence<'a>>> {
    let having = db.strengths(SearchKind::Decision, terms)?;
    let weights: Vec<_> = having
        .iter()
        .map(|all| rarity(records, all.len()))
        .collect();
    let whole_heading: f64 = weights.iter().take(in_heading).sum();
    let whole: f64 = weights.iter().sum();

    let mut evidence = HashMap::<_, Evidence>::new();
    for (place, having) in having.into_iter().enumerate() {
        for (id, strength) in having {
            let (one, worth) = (evidence.entry(id).or_default(), weights[place] * strength);
            one.of_all += worth / whole;
            if place < in_heading {
                one.of_heading += worth / whole_heading;
            }
            one.terms.push((worth, &terms[place]));
        }
    }
    Ok(evidence)
}

/// The most telling terms, as the task spells them.
fn as_typed(text: &str, evidence: &Evidence) -> String {
    let mut shared = evidence.terms.clone();
    shared.sort_by(|a, b| b.0.total_cmp(&a.0));
    let spelled = shared.into_iter().take(MOST_TERMS_NAMED).map(|(_, term)| {
        let mut words = text.split(|sign: char| !sign.is_alphanumeric());
        let word = words.find(|word| terms::of(word) == [term]);
        word.unwrap_or(term).to_lowercase()
    });
    joined(spelled)
}

fn describe(decision: &Decision) -> String {
    let (title, summary) = (&decision.title, clipped(&decision.summary, 300));
    match (decision.status, &decision.reason) {
        (DecisionStatus::Rejected, Some(reason)) => {
            format!("[rejected] {title}. The reason: {}", clipped(reason, 300))
        }
        (DecisionStatus::Rejected, None) => format!("[rejected] {title}"),
        (DecisionStatus::Proposed, _) => format!("[only proposed] {title}: {summary}"),
        (ended @ (DecisionStatus::Superseded | DecisionStatus::Deprecated), _) => {
            let by = decision.superseded_by_id.map(|new| format!(" by {new}"));
            format!("[{ended}{}] {title}", by.unwrap_or_default())
        }
        _ if decision.awaits_ratifying() => format!("[unratified] {title}: {summary}"),
        _ => format!("{title}: {summary}"),
    }
}

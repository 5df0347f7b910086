//! The decisions that a task's files cite, or that its words and files make likely. They inform, and bind nothing.

use std::path::Path;

use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::knowledge::{Item, Topic};
use cleo_model::search::SearchKind;
use cleo_model::task::Task;

use super::evidence::{self, Bar, Wording};
use crate::code::links::{self, Tie};
use crate::prelude::*;
use crate::search::{self, Closeness};

const MOST_DECISIONS: usize = 5;
const MOST_FILES: usize = 20;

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
    let bar = match closeness.is_empty() {
        true => Bar::TASK,
        false => Bar::TASK_WITH_THE_MODEL,
    };
    items.extend(by_words(cx.db, &wording_of(task), bar, &known, closeness)?);
    items.truncate(MOST_DECISIONS);
    Ok(items)
}

fn wording_of(task: &Task) -> Wording {
    let heading = format!("{} {}", task.title, task.labels.join(" "));
    let stem = |file: &String| Path::new(file).with_extension("").display().to_string();
    let files = Vec::from_iter(task.files.iter().take(MOST_FILES).map(stem)).join(" ");
    Wording::of(
        &heading,
        &format!("{files} {}", clipped(&task.description, 400)),
    )
}

pub(super) fn by_words(
    db: &Reader,
    wording: &Wording,
    bar: Bar,
    linked: &[DecisionId],
    closeness: &Closeness,
) -> Result<Vec<Item>> {
    let evidence = evidence::weigh(db, &[SearchKind::Decision], wording)?;
    let mut scores = bar.passed_by(&evidence, closeness);
    if bar.may_be_talk {
        scores = wording.without_talk(db, scores)?;
    }

    let mut items = Vec::new();
    for (id, matched) in search::holding_today(db, scores)? {
        if linked.contains(&id.typed()) {
            continue;
        }
        let shared = wording.shared_with(&evidence, matched);
        let why = match shared {
            _ if matched != id => format!("it replaced {matched}, which seems related"),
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

fn describe(decision: &Decision) -> String {
    let (title, summary) = (&decision.title, clipped(&decision.summary, 300));
    match (decision.status, &decision.reason) {
        (DecisionStatus::Rejected, Some(reason)) => {
            format!("[rejected] {title}. The reason: {}", clipped(reason, 300))
        }
        (DecisionStatus::Rejected, None) => format!("[rejected] {title}"),
        _ if decision.has_unknown_status() => format!("[status unknown] {title}: {summary}"),
        (DecisionStatus::Proposed, _) => format!("[only proposed] {title}: {summary}"),
        (ended @ (DecisionStatus::Superseded | DecisionStatus::Deprecated), _) => {
            let by = decision.superseded_by_id.map(|new| format!(" by {new}"));
            format!("[{ended}{}] {title}", by.unwrap_or_default())
        }
        _ if decision.awaits_ratifying() => format!("[not ratified] {title}: {summary}"),
        _ => format!("{title}: {summary}"),
    }
}

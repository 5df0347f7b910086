//! Similar tasks, impact, timelines and what would happen if.

use cleo_model::Span;
use cleo_model::likeness::Match;
use cleo_model::likeness::durations::Since;
use cleo_model::prose::{clipped, counted, joined};
use cleo_reason::counterfactual::{Difference, Supposed};
use cleo_reason::evaluate::{Evaluation, Score};
use cleo_reason::impact::{Affected, Impact};
use cleo_reason::rejected::RejectedOption;
use cleo_reason::similar::Likenesses;
use cleo_reason::timeline::{Durations, Moment, Timeline};

use super::more;
use crate::cli::lines::Lines;

const TITLE_BYTES: usize = 60;

pub fn similar(found: &Likenesses) -> Lines {
    let Some(best) = found.items.first() else {
        return Lines::one(format!("No task is alike (method: {}).", found.method));
    };
    let signal = |found: &Match| format!("{}: {}", found.signal, joined(&found.shared));
    let mut lines = Lines::new();
    for task in &found.items {
        let title = clipped(&task.title, 2 * TITLE_BYTES);
        lines.add(format!(
            "{:<6} {:.2}  {title} ({})",
            task.id, task.score, task.status
        ));
        let signals: Vec<_> = task.signals.iter().map(signal).collect();
        lines.add(format!("             {}", signals.join("; ")));
    }
    lines.next(format!("cleo show {}", best.id));
    lines
}

pub fn evaluation(scored: &Evaluation) -> Lines {
    let mut lines = Lines::one(format!(
        "{}, {} hidden, {}",
        counted(scored.tasks, "task"),
        counted(scored.linked_pairs, "linked pair"),
        counted(scored.questions, "question")
    ));
    let row = |name, score: Score| {
        [
            name,
            format!("{:.3}", score.mrr),
            format!("{:.3}", score.recall),
        ]
    };
    let rows = [
        ["", "MRR@10", "recall@10"].map(String::from),
        row(format!("similar ({})", scored.method), scored.similar),
        row("Jaccard baseline".into(), scored.baseline),
    ];
    lines.table("  ", rows);
    lines.add(format!(
        "The first right answer stands higher than in the baseline in {}, and lower in {}.",
        counted(scored.better, "question"),
        scored.worse
    ));
    lines
}

fn affected(one: &Affected) -> [String; 3] {
    [
        one.id.to_string(),
        format!("{} ({})", clipped(&one.title, TITLE_BYTES), one.status),
        one.because.clone(),
    ]
}

pub fn impact(impact: &Impact) -> Lines {
    let mut lines = Lines::one(match impact.affected.total {
        0 => format!("No open work depends on {}.", impact.target),
        total => format!(
            "A change of {} reaches {}:",
            impact.target,
            counted(total, "record")
        ),
    });
    lines.table("  ", impact.affected.items.iter().map(affected));
    lines.add_if(more(&impact.affected));
    lines.add_if(
        (!impact.governs.is_empty()).then(|| format!("It governs {}", joined(&impact.governs))),
    );
    lines.add_if(
        (!impact.cited.is_empty())
            .then(|| format!("Citations tie it to {}", joined(&impact.cited))),
    );
    lines
}

pub fn timeline(timeline: &Timeline) -> Lines {
    let moment = |moment: &Moment| {
        [
            format!("{:.16}", moment.at).replace('T', " "),
            moment.event.replace('_', " "),
            moment.by.clone().unwrap_or_default(),
            moment.detail.clone(),
        ]
    };
    let mut lines = Lines::one(format!("{} {} (times in UTC)", timeline.id, timeline.title));
    lines.table("  ", timeline.history.items.iter().map(moment));
    lines.add_if(more(&timeline.history));
    if let Some(found) = &timeline.durations {
        lines.blank();
        lines.append(durations(found));
    }
    lines
}

fn durations(found: &Durations) -> Lines {
    let Some(range) = &found.range else {
        return Lines::one(format!(
            "Too few similar finished tasks for a duration range: {} of the {} needed.",
            found.count, found.needed
        ));
    };
    let time = |seconds| Span::of_seconds(seconds).roughly();
    let since = match range.since {
        Since::Started => "claim",
        Since::Created => "filing",
    };
    let mut lines = Lines::one(format!(
        "{} similar finished tasks took {} to {} from {since} to done; the median is {}.",
        found.count,
        time(range.shortest_seconds),
        time(range.longest_seconds),
        time(range.median_seconds)
    ));
    lines.add(format!("  {}", joined(&range.tasks)));
    lines
}

pub fn difference(found: &Difference) -> Lines {
    let state = match found.action {
        Supposed::Supersede => "superseded",
        Supposed::Deprecate => "deprecated",
        Supposed::Cancel => "cancelled",
        Supposed::Complete if found.assumes_checks_pass => "done, with its checks passed",
        Supposed::Complete => "done",
    };
    let mut lines = Lines::one(format!("If {} \"{}\" were {state}:", found.id, found.title));

    let lists = [
        ("Flagged for review", &found.flagged),
        ("Paused", &found.paused),
        ("Freed", &found.freed),
        ("Newly blocked", &found.newly_blocked),
    ];
    if lists.iter().all(|(_, list)| list.total == 0) {
        lines.add("  nothing would be flagged, paused, freed or blocked");
    }
    for (heading, list) in lists.iter().filter(|(_, list)| list.total > 0) {
        lines.blank();
        lines.add(format!("{heading}: {}", list.total));
        lines.table("  ", list.items.iter().map(affected));
        lines.add_if(
            list.next_offset
                .map(|_| format!("  … add --limit {} for all", list.total)),
        );
    }

    if !found.rejected_options.is_empty() {
        let row = |option: &RejectedOption| {
            let fate = option.fate.to_string().replace('_', " ");
            let note = option.note.as_ref().map(|note| format!(": {note}"));
            let fate = fate + &note.unwrap_or_default();
            [option.decision_id.to_string(), option.option.clone(), fate]
        };
        lines.blank();
        lines.add("Options once weighed:");
        lines.table("  ", found.rejected_options.iter().map(row));
    }

    lines.blank();
    lines.add(match found.needs_person {
        true => "Nothing was changed. Doing it takes a person's approval.",
        false => "Nothing was changed.",
    });
    lines
}

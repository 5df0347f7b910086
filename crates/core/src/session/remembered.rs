//! The parts of a briefing that come from memories, and from what is known of the tasks in hand.

use std::collections::HashSet;

use cleo_model::knowledge::{Item, Topic};

use super::budget::{LONGEST_LINE, Section};
use crate::knowledge::{self, Knowledge};
use crate::memory::applying::{self, Applicable, Why};
use crate::prelude::*;

pub(super) struct Remembered {
    pub rules: Section,
    pub for_tasks: Vec<Section>,
    /// The newest of the other memories.
    pub latest: Section,
}

pub(super) fn sections(
    cx: &Query,
    known: &[Knowledge],
    most: u32,
    bytes: usize,
) -> Result<Remembered> {
    let latest = cx.db.latest_memories(2 * most)?;
    let rules = match latest.total {
        0 => Vec::new(),
        _ => applying::rules(cx.db)?,
    };
    let most = most as usize;

    let linked = known.iter().flat_map(|known| &known.decisions);
    let linked: HashSet<_> = linked.map(|decision| decision.id.to_string()).collect();
    let section = |topic: Topic| {
        let mut seen = linked.clone();
        let items = known.iter().flat_map(|known| known.on(topic));
        let items: Vec<_> = items.filter(|item| seen.insert(item.id.clone())).collect();
        let unread = known
            .iter()
            .map(|known| known.count(topic) - known.on(topic).count());
        let lines = items.iter().take(2 * most).map(|item| line(item));
        Section::new(topic.heading(), lines.collect()).out_of(items.len() + unread.sum::<usize>())
    };
    let for_tasks = vec![
        section(Topic::Memory),
        section(Topic::LikelyDecision),
        section(Topic::ClosingNote),
        section(Topic::Failure),
    ];

    let told = known.iter().flat_map(|known| known.on(Topic::Memory));
    let told: HashSet<_> = told.map(|item| &item.id).collect();
    let others = latest.items.into_iter();
    let others = others.filter(|one| !one.is_standing() && !told.contains(&one.id().to_string()));
    let why = Why::Recent;
    let others = others.take(most).map(|memory| Applicable {
        memory,
        why: why.clone(),
    });
    let others = knowledge::checked(cx, &Vec::from_iter(others))?;
    let other_count = latest
        .total
        .saturating_sub(rules.len() + for_tasks[0].total);

    Ok(Remembered {
        rules: leading(&knowledge::checked(cx, &rules)?, bytes).out_of(rules.len()),
        for_tasks,
        latest: Section::new("Other memories", others.iter().map(line).collect())
            .out_of(other_count.max(others.len())),
    })
}

fn line(item: &Item) -> String {
    item.line(LONGEST_LINE)
}

/// Rules lead, but must leave room for the task.
fn leading(rules: &[Item], bytes: usize) -> Section {
    let (mut lines, mut room) = (Vec::new(), bytes / 3);
    for line in rules.iter().map(line) {
        if line.len() > room && !lines.is_empty() {
            break;
        }
        lines.push(clipped(&line, room));
        room = room.saturating_sub(line.len() + "- \n".len());
    }
    Section::new(Topic::Rule.heading(), lines).vital()
}

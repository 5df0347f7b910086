//! The parts of a briefing that come from memories.

use std::collections::HashSet;

use cleo_model::task::Task;

use super::budget::{LONGEST_LINE, Section};
use crate::memory::applying;
use crate::prelude::*;

/// The standing rules, what applies to the tasks in hand, and the newest of the rest.
pub(super) fn sections(
    db: &Reader,
    tasks: &[Task],
    most: u32,
    bytes: usize,
) -> Result<[Section; 3]> {
    let latest = db.latest_memories(2 * most)?;
    let (mut rules, mut applicable) = (Vec::new(), Vec::new());
    if latest.total > 0 {
        rules = applying::rules(db)?;
        for task in tasks.iter().take(most as usize) {
            applicable.extend(applying::beside_rules(db, task)?);
        }
    }
    let mut seen: HashSet<_> = rules.iter().map(|rule| rule.memory.id()).collect();
    applicable.retain(|one| seen.insert(one.memory.id()));

    // Rules lead, but must leave room for the task.
    let (mut rule_lines, mut room) = (Vec::new(), bytes / 3);
    for rule in &rules {
        let line = clipped(&rule.to_string(), LONGEST_LINE);
        if line.len() > room && !rule_lines.is_empty() {
            break;
        }
        rule_lines.push(clipped(&line, room));
        room = room.saturating_sub(line.len() + "- \n".len());
    }

    let for_tasks = applicable
        .iter()
        .take(2 * most as usize)
        .map(ToString::to_string);
    let others = latest
        .items
        .iter()
        .filter(|memory| !seen.contains(&memory.id()));
    let others = others.take(most as usize).map(applying::line);
    Ok([
        Section::new("Standing rules", rule_lines)
            .out_of(rules.len())
            .vital(),
        Section::new("Memories for this work", for_tasks.collect()).out_of(applicable.len()),
        Section::new("Other memories", others.collect())
            .out_of(latest.total.saturating_sub(seen.len())),
    ])
}

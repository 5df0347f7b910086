//! The memories of some paths, within a budget.

use cleo_model::knowledge::Item;
use cleo_model::paths;

use crate::memory::applying;
use crate::prelude::*;

const LONGEST_LINE: usize = 260;
const SHORTEST_USEFUL_LINE: usize = 90;
const FOOTER_BYTES: usize = 32;

pub struct OfPaths {
    items: Vec<Item>,
    /// With those that are not among `items`.
    total: usize,
}

/// `paths` start at the project root.
pub fn of_paths(cx: &Query, paths: &[String]) -> Result<OfPaths> {
    let paths = Vec::from_iter(paths.iter().map(|path| paths::normalised(path)));
    let memories = applying::to_paths(cx, &paths)?;
    Ok(OfPaths {
        items: super::checked(cx, &memories)?,
        total: memories.len(),
    })
}

impl OfPaths {
    /// A text of at most `bytes`, and the items that it holds. Without memories, both are empty.
    pub fn within(&self, bytes: usize) -> (String, &[Item]) {
        let (mut lines, mut room) = (Vec::new(), bytes);
        for item in &self.items {
            let is_last = lines.len() + 1 == self.total;
            let space = room.saturating_sub(if is_last { 0 } else { FOOTER_BYTES });
            let is_too_long = item.line(LONGEST_LINE).len() > space;
            if is_too_long && (space < SHORTEST_USEFUL_LINE || !lines.is_empty()) {
                break;
            }
            let line = item.line(space.min(LONGEST_LINE));
            room = room.saturating_sub(line.len() + 1);
            lines.push(line);
        }
        let (shown, left_out) = (lines.len(), self.total - lines.len());
        let footer = format!("Memories left out: {left_out}.");
        lines.extend((left_out > 0 && footer.len() <= room).then_some(footer));
        (lines.join("\n"), &self.items[..shown])
    }
}

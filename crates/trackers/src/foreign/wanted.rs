//! The links that wait, in memory, until all tasks have been taken.

use std::collections::HashSet;

use cleo_formats::trackers::{ForeignLink, ForeignTask};

/// What one row asks of its task's links.
pub(super) struct Wanted {
    pub old_id: String,
    pub is_new: bool,
    /// Each with whether it is to be made. One that was made before is not: it may have been removed here.
    pub links: Vec<(ForeignLink, bool)>,
    /// Those that an earlier row had, and this one has not.
    pub dropped: Vec<ForeignLink>,
    pub had_unlinked: bool,
}

impl Wanted {
    pub fn of_new(row: &ForeignTask) -> Self {
        Self {
            is_new: true,
            ..Self::of_known(row, true, Vec::new(), Vec::new())
        }
    }

    pub fn of_known(
        row: &ForeignTask,
        is_news: bool,
        earlier: Vec<ForeignLink>,
        unlinked: Vec<ForeignLink>,
    ) -> Self {
        let unlinked: HashSet<_> = unlinked.iter().collect();
        let made: HashSet<_> = earlier
            .iter()
            .filter(|link| !unlinked.contains(link))
            .collect();
        let now: HashSet<_> = row.links.iter().collect();
        let is_due = |link| unlinked.contains(link) || is_news && !made.contains(link);
        let is_dropped =
            |link: &&ForeignLink| is_news && made.contains(link) && !now.contains(link);
        Self {
            old_id: row.old_id.clone(),
            is_new: false,
            links: row
                .links
                .iter()
                .map(|link| (link.clone(), is_due(link)))
                .collect(),
            dropped: earlier.iter().filter(is_dropped).cloned().collect(),
            had_unlinked: !unlinked.is_empty(),
        }
    }
}

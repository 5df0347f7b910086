//! The numbers of cleo's ids, as every clone that reads the same logs afresh gives them out.

use std::collections::HashSet;

use super::log::Log;
use super::name;

/// A record keeps its own number, unless an earlier one has it. The others count on from the
/// highest that cleo did not give out, so that a new proposal moves none of them.
pub fn give_out(log: &mut Log) {
    let unread = log.skipped.iter().filter(|file| file.is_record);
    let mut taken: HashSet<_> = unread
        .filter_map(|it| name::Name::of(&it.file).number)
        .collect();
    let foreign = log.records.iter().filter(|it| it.document.own.is_none());
    let mut spare = foreign.filter_map(|it| it.number).max().unwrap_or(0);

    // A log in one file may have its newest record at the top.
    let mut order = Vec::new();
    for file in log.records.chunk_by_mut(|a, b| a.file == b.file) {
        let mut dates = file.iter().filter_map(|it| it.document.date.as_ref());
        let is_newest_first = dates
            .next()
            .zip(dates.next_back())
            .is_some_and(|(top, end)| top > end);
        match is_newest_first {
            true => order.extend(file.iter_mut().rev()),
            false => order.extend(file),
        }
    }
    // In a clash the older uid keeps the number, and a file without one is the oldest.
    order.sort_by_key(|record| record.document.own.as_ref().map(|own| own.uid));

    let mut held = HashSet::new();
    order.retain_mut(|record| {
        let own = record.number.filter(|number| held.insert(*number));
        record.fresh_number = own.unwrap_or_default();
        own.is_none()
    });
    taken.extend(held);
    for record in order {
        spare = spare.saturating_add(1);
        while spare < u32::MAX && taken.contains(&spare) {
            spare += 1;
        }
        record.fresh_number = spare;
    }
}

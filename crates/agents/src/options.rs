//! The options that a decision turned down. One that may be the chosen one is never called rejected.

use cleo_core::prelude::*;
use cleo_formats::adr;
use cleo_model::decision::Decision;
use cleo_model::terms;

/// Only so much of a decision is searched for its options, so that a long one costs no more.
const SEARCHED_BYTES: usize = 32 << 10;

const NAME_BYTES: usize = 60;

/// What follows an option's name in its list item.
const NAME_ENDS: [&str; 6] = [": ", ". ", " - ", " – ", " — ", " ("];

/// What comes after one of these is a reason, or what was not chosen.
#[rustfmt::skip]
const TURNS: [&str; 22] = [
    "because", "since", "instead", "rather", "over", "than", "but", "not", "don't", "no", "never",
    "without", "avoid", "drop", "remove", "replace", "retire", "stop", "reject", "ban", "from", "off",
];

#[derive(Default)]
pub struct Options {
    pub rejected: Vec<String>,
    /// All that were weighed, when it is not plain which of them won.
    pub considered: Vec<String>,
}

/// From the votes of its consensus, or from its text when the votes name only one option.
pub fn of(db: &Reader, decision: &Decision) -> Result<Options> {
    let entry = decision
        .consensus_manifest_id
        .map(|id| db.manifest_entry(id));
    let consensus = entry.transpose()?.and_then(|entry| entry.consensus);
    let winner = consensus.as_ref().and_then(|it| it.winner.clone());
    let tallies = consensus.map(|it| it.options).unwrap_or_default();
    let mut claims = vec![decision.title.as_str(), &decision.summary];

    let mut names: Vec<_> = tallies.into_iter().map(|tally| tally.option).collect();
    let chosen = if names.len() > 1 {
        let voted = names.iter().position(|name| Some(name) == winner.as_ref());
        match (voted, named_by(&claims, &names)) {
            // A person may accept a decision that goes against the vote.
            (Some(voted), Some(named)) if voted != named => None,
            (voted, named) => voted.or(named),
        }
    } else {
        let text = &decision.content[..decision.content.floor_char_boundary(SEARCHED_BYTES)];
        let items = adr::sections(text).option_names;
        names = items.iter().map(|item| name_in(item).to_owned()).collect();
        claims.extend(winner.as_deref());
        marked_chosen(&items).or_else(|| named_by(&claims, &names))
    };

    let others = names
        .iter()
        .enumerate()
        .filter(|(place, _)| Some(*place) != chosen);
    let others = others.map(|(_, name)| clipped(name, NAME_BYTES)).collect();
    Ok(match chosen {
        Some(_) => Options {
            rejected: others,
            ..Options::default()
        },
        None => Options {
            considered: others,
            ..Options::default()
        },
    })
}

/// `SQLite` of `Option 2: SQLite (one file)`.
fn name_in(item: &str) -> &str {
    let end = NAME_ENDS
        .iter()
        .filter_map(|end| Some((item.find(end)?, end.len())))
        .min();
    let Some((end, width)) = end else {
        return item.trim_end_matches('.');
    };
    let label = item[..end]
        .trim_start_matches("Option ")
        .trim_start_matches("Alternative ");
    let is_numbering = label.len() == 1 || label.parse::<u8>().is_ok();
    if is_numbering && end + width < item.len() && !item[end..].starts_with(" (") {
        name_in(&item[end + width..])
    } else {
        &item[..end]
    }
}

fn marked_chosen(items: &[String]) -> Option<usize> {
    items.iter().position(|item| {
        let item = item.to_lowercase();
        item.contains("(chosen") || item.contains("(selected")
    })
}

/// The one option of whose own words the claims use the largest share, if that is at least half.
fn named_by(claims: &[&str], names: &[String]) -> Option<usize> {
    let said: Vec<_> = claims
        .iter()
        .flat_map(|claim| terms::of(&affirmed(claim)))
        .collect();
    let percent = |name: &String| {
        let own = terms::of_query(name);
        100 * own.iter().filter(|term| said.contains(term)).count() / own.len().max(1)
    };
    let mut ranked: Vec<_> = names.iter().map(percent).zip(0..).collect();
    ranked.sort_unstable();

    let (best, place) = ranked.pop()?;
    let runner_up = ranked.pop().map_or(0, |(percent, _)| percent);
    (best >= 50 && best > runner_up).then_some(place)
}

fn affirmed(claim: &str) -> String {
    let claim = claim.to_lowercase();
    let words = claim.split_whitespace();
    let words =
        words.take_while(|word| !TURNS.contains(&word.trim_matches(|c: char| !c.is_alphabetic())));
    words.collect::<Vec<_>>().join(" ")
}

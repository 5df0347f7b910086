//! The options that were turned down on the way to a decision.

use std::collections::HashSet;

use cleo_core::prelude::*;
use cleo_formats::adr;
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::{keyword, terms};

const TEXT_BYTES: usize = 200;

keyword! {
    Fate, "fate of an option" {
        Outvoted = "outvoted",
        Rejected = "rejected",
        NotChosen = "not_chosen",
        Considered = "considered",
    }
}

results! {
    pub struct RejectedOption {
        /// The decision that was taken in its place.
        pub decision_id: DecisionId,
        pub option: String,
        /// `considered` where the decision's text does not show which of its options won.
        pub fate: Fate,
        pub note: Option<String>,
    }
}

/// From its consensus, from the rejected proposals of its epic, and from its own text.
pub(super) fn before(db: &Reader, decision: &Decision) -> Result<Vec<RejectedOption>> {
    let mut options = Vec::<RejectedOption>::new();
    let mut add = |option: &str, fate, note| {
        let option = clipped(option, TEXT_BYTES);
        if !(options.iter()).any(|known| known.option.eq_ignore_ascii_case(&option)) {
            options.push(RejectedOption {
                decision_id: decision.id,
                option,
                fate,
                note,
            });
        }
    };

    let entry = decision
        .consensus_manifest_id
        .map(|id| db.manifest_entry(id));
    let consensus = entry.transpose()?.and_then(|entry| entry.consensus);
    for consensus in consensus
        .filter(|consensus| consensus.winner.is_some())
        .iter()
    {
        for lost in consensus.options.iter().skip(1) {
            let (share, voters) = (lost.share * 100.0, joined(&lost.voters));
            let note = format!("{share:.0}% of the vote, from {voters}");
            add(&lost.option, Fate::Outvoted, Some(note));
        }
    }

    let rivals = decision.epic_id.map(|epic| db.decisions_of_epic(epic));
    for rival in rivals.transpose()?.into_iter().flatten() {
        if rival.status == DecisionStatus::Rejected {
            add(&rival.name(), Fate::Rejected, rival.reason);
        }
    }

    let listed = adr::sections(&decision.content).option_names;
    let chosen = chosen(&listed, &format!("{} {}", decision.title, decision.summary));
    for (place, option) in listed.iter().enumerate() {
        match chosen {
            Some(chosen) if chosen == place => {}
            Some(_) => add(option, Fate::NotChosen, None),
            None => add(option, Fate::Considered, None),
        }
    }
    Ok(options)
}

/// The option that the outcome repeats at least half of, if there is exactly one. A guess between
/// two could call the winner rejected.
fn chosen(options: &[String], outcome: &str) -> Option<usize> {
    let outcome: HashSet<_> = terms::of(outcome).into_iter().collect();
    let is_repeated = |option: &String| {
        let own = terms::of_query(option);
        let shared = own.iter().filter(|term| outcome.contains(*term)).count();
        shared > 0 && 2 * shared >= own.len()
    };
    let mut repeated = (0..).zip(options).filter(|(_, option)| is_repeated(option));
    let (first, _) = repeated.next()?;
    repeated.next().is_none().then_some(first)
}

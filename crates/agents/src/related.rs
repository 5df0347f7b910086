//! The decisions that reach a path with no glob: cited either way, or likely.

use cleo_core::code::links::{self, Link, Tie};
use cleo_core::decisions::cascade;
use cleo_core::prelude::*;
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::keyword;

use super::context::{SUMMARY_BYTES, TITLE_BYTES, UNRATIFIED};

const CITED: &str = "Cited";
const LIKELY: &str = "Likely (a guess)";

keyword! {
    LinkKind, "kind of link" {
        Cited = "cited",
        Likely = "likely",
    }
}

results! {
    pub struct Related {
        pub id: DecisionId,
        pub file: String,
        pub status: DecisionStatus,
        pub link: LinkKind,
        pub because: String,
        /// Only these are in the text, as far as the budget goes.
        pub confident: bool,
    }
}

pub(super) fn of(links: Vec<Link>, governing: &[DecisionId]) -> Vec<Related> {
    let related = |link: Link| Related {
        id: link.id,
        file: link.file,
        status: link.status,
        link: match link.tie {
            Tie::Cites | Tie::Named => LinkKind::Cited,
            Tie::Likely => LinkKind::Likely,
        },
        because: link.tie.reason().to_owned(),
        confident: link.is_confident,
    };
    let others = links::best_beside(links, governing).into_iter();
    others.map(related).collect()
}

/// A line for each of the confident ones, while they fit, and then the ids of the rest.
pub(super) fn lines(db: &Reader, related: &[Related], bytes: usize) -> Result<String> {
    let told: Vec<_> = related.iter().filter(|one| one.confident).collect();
    let mut text = String::new();
    for (place, one) in told.iter().enumerate() {
        let line = one.line(db)?;
        let rest = |from: usize| match &told[from..] {
            [] => String::new(),
            rest => format!("Also related: {}.", joined(rest.iter().map(|one| one.id))),
        };
        if text.len() + line.len() + 1 + rest(place + 1).len().min(bytes / 4) > bytes {
            text.extend(Some(rest(place)).filter(|rest| text.len() + rest.len() <= bytes));
            break;
        }
        text += &format!("{line}\n");
    }
    Ok(text)
}

/// The decision that an entry presents as holding.
pub(super) fn subject_of(entry: &str) -> Option<DecisionId> {
    let behind = |lead| entry.strip_prefix(lead)?.strip_prefix(": ");
    let gist = behind(CITED).or(behind(LIKELY)).unwrap_or(entry);
    gist.split(' ').next()?.parse().ok()
}

fn gist(decision: &Decision) -> String {
    let title = clipped(&decision.title, TITLE_BYTES);
    let mark = match decision.status {
        _ if decision.awaits_ratifying() => UNRATIFIED.to_owned(),
        DecisionStatus::Accepted => String::new(),
        _ => format!(" [{}]", decision.status_word()),
    };
    let line = format!(
        "{} {title}{mark}: {}",
        decision.id,
        clipped(&decision.summary, SUMMARY_BYTES)
    );
    line.trim_end_matches([':', ' ']).to_owned()
}

impl Related {
    fn line(&self, db: &Reader) -> Result<String> {
        let decision = db.decision(self.id)?;
        let lead = match self.link {
            LinkKind::Cited => CITED,
            LinkKind::Likely => LIKELY,
        };
        if matches!(
            decision.status,
            DecisionStatus::Accepted | DecisionStatus::Proposed
        ) {
            return Ok(format!("{lead}: {}", gist(&decision)));
        }
        let title = clipped(&decision.title, TITLE_BYTES);
        let successors = cascade::successors(db, decision.id)?;
        let now = successors
            .iter()
            .map(|successor| format!("\n  Now: {}", gist(successor)));
        Ok(format!(
            "{lead}, but {}: {} {title}.{}",
            decision.status,
            decision.id,
            String::from_iter(now)
        ))
    }
}

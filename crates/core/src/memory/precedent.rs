//! The earlier decisions that a proposal seems to repeat or to contradict.

use std::fmt;
use std::sync::LazyLock;

use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::{Numbered, terms};
use cleo_store::{Matching, SearchKind};

use super::giving_up::OF_ANY_TITLE;
use super::resemblance;
use super::wording::{self, Statement, Words};
use crate::prelude::*;

const CANDIDATES: usize = 30;
const MOST_WARNINGS: usize = 5;
/// A shorter summary says too little to be compared.
const FEWEST_SUMMARY_WORDS: usize = 5;

pub(crate) struct Precedent {
    pub decision: Decision,
    evidence: &'static str,
}

struct Reading {
    title: Statement,
    subject: Words,
    /// What follows "for" or "as" in the title.
    purpose: Words,
    summary: Statement,
}

impl Reading {
    fn of(decision: &Decision) -> Self {
        let subject_of = |text: &str| &Statement::of(text).words - &OF_ANY_TITLE;
        let title = decision.title.to_lowercase();
        let purpose = title.split_once(" for ").or(title.split_once(" as "));
        Self {
            title: Statement::of(&title),
            subject: subject_of(&title),
            purpose: purpose
                .map(|(_, purpose)| subject_of(purpose))
                .unwrap_or_default(),
            summary: Statement::of(&decision.summary),
        }
    }

    fn evidence_against(&self, earlier: &Self, status: DecisionStatus) -> Option<&'static str> {
        let (summary, earlier_summary) = (&self.summary.words, &earlier.summary.words);
        let is_same_decision = summary.len() >= FEWEST_SUMMARY_WORDS
            && wording::overlap(summary, earlier_summary) >= 0.6;
        let is_same_title = wording::overlap(&self.subject, &earlier.subject) >= 0.6;
        let shares_subject = !self.subject.is_disjoint(&earlier.subject);
        let conflict = self
            .title
            .conflict_with(&earlier.title)
            .filter(|_| shares_subject);

        if status == DecisionStatus::Rejected {
            // Another answer to the same question is what a rejection asks for.
            let affirmed =
                &(&self.title.words | summary) - &(&self.title.denied | &self.summary.denied);
            let names_it = shares_subject && earlier.subject.is_subset(&affirmed);
            return match conflict {
                None if is_same_title => Some("the titles are alike"),
                None if is_same_decision => Some("they decide in nearly the same words"),
                None if names_it => Some("it has every word of that title"),
                _ => None,
            };
        }
        let is_same_purpose = !self.purpose.is_empty() && self.purpose == earlier.purpose;
        conflict
            .or(is_same_title.then_some("the titles are alike"))
            .or(is_same_decision.then_some("they decide in nearly the same words"))
            .or(is_same_purpose.then_some("they choose something for the same purpose"))
    }
}

/// Those that the text names as in "This replaces ADR-018".
fn said_to_be_replaced(text: &str) -> Vec<DecisionId> {
    static VERBS: LazyLock<Words> = LazyLock::new(|| wording::stems("supersede supercede replace"));
    let terms = terms::of(text);
    let mut ids = Vec::new();
    for (place, _) in terms
        .iter()
        .enumerate()
        .filter(|(_, term)| VERBS.contains(*term))
    {
        let is_denied = terms[..place]
            .last()
            .is_some_and(|word| wording::is_negation(word));
        let number = match &terms[place + 1..] {
            [adr, number, ..] if adr == "adr" => Some(number.as_str()),
            [joined, ..] => joined.strip_prefix("adr"),
            [] => None,
        };
        let number = number.filter(|_| !is_denied).and_then(|it| it.parse().ok());
        ids.extend(number.map(DecisionId::from_number));
    }
    ids.truncate(CANDIDATES);
    ids
}

/// Rejected ones first. `replaced` are those that the proposal already says it supersedes.
pub(crate) fn of(
    db: &Reader,
    proposal: &Decision,
    replaced: &[DecisionId],
) -> Result<Vec<Precedent>> {
    let shares_path = |globs: &[String]| globs.iter().any(|glob| proposal.governs.contains(glob));
    let announced = said_to_be_replaced(&proposal.content);
    let mut ids = announced.clone();
    for text in [&proposal.title, &proposal.summary] {
        let hits =
            db.search::<DecisionId>(SearchKind::Decision, &clipped(text, 200), Matching::AnyWord)?;
        ids.extend(hits.iter().take(CANDIDATES).map(|hit| hit.id));
    }
    let by_path = db
        .governed_paths()?
        .into_iter()
        .filter(|(_, globs)| shares_path(globs));
    ids.extend(by_path.take(CANDIDATES).map(|(id, _)| id));
    ids.retain(|id| *id != proposal.id && !replaced.contains(id));

    let reading = Reading::of(proposal);
    let mut found = Vec::new();
    let candidates = db.decisions_among(&ids)?;
    let on_same_subject = resemblance::on_same_subject(db, proposal, &candidates)?;
    for decision in candidates {
        let by_words = || reading.evidence_against(&Reading::of(&decision), decision.status);
        let evidence = match decision.status {
            DecisionStatus::Rejected => by_words(),
            DecisionStatus::Accepted if announced.contains(&decision.id) => {
                Some("its text says that it replaces that, and its `supersedes` does not")
            }
            DecisionStatus::Accepted => by_words()
                .or(shares_path(&decision.governs).then_some("they govern the same path"))
                .or((on_same_subject.contains(&decision.id))
                    .then_some("they are on the same subject")),
            _ => None,
        };
        found.extend(evidence.map(|evidence| Precedent { decision, evidence }));
    }
    found.sort_by_key(|Precedent { decision, .. }| {
        let rank = ids.iter().position(|id| *id == decision.id);
        (decision.status != DecisionStatus::Rejected, rank)
    });
    found.truncate(MOST_WARNINGS);
    Ok(found)
}

/// The warning.
impl fmt::Display for Precedent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, evidence) = (self.decision.name(), self.evidence);
        if self.decision.status != DecisionStatus::Rejected {
            return write!(
                f,
                "it may contradict or repeat {name}, which is accepted ({evidence}); if it does, it should supersede it"
            );
        }
        let reason = self.decision.reason.as_ref();
        let reason = reason
            .map(|reason| format!(": {}", clipped(reason, 200)))
            .unwrap_or_default();
        write!(
            f,
            "it may repeat {name}, which was rejected{reason} ({evidence})"
        )
    }
}

//! From votes to a verdict.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::prose::{counted, percent};
use crate::{Code, Result, keyword, limits};

/// Below this, even the surest voter is guessing.
const LEAST_CONFIDENCE: f64 = 0.3;

keyword! {
    Verdict, "verdict" {
        Proven = "PROVEN",
        Contested = "CONTESTED",
        InsufficientEvidence = "INSUFFICIENT_EVIDENCE",
        Refuted = "REFUTED",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Vote {
    pub voter: String,
    pub option: String,
    /// From 0 to 1.
    pub confidence: f64,
    pub rationale: String,
    #[serde(default)]
    pub evidence: Option<String>,
}

/// One column of the voting matrix.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct OptionShare {
    pub option: String,
    /// Its part of all confidence, from 0 to 1.
    pub share: f64,
    pub voters: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Consensus {
    pub question: String,
    pub verdict: Verdict,
    pub winner: Option<String>,
    /// Strongest first.
    pub options: Vec<OptionShare>,
    pub votes: Vec<Vote>,
}

impl Consensus {
    /// `claim` is the option under test, if one is: the verdict is `REFUTED` when another wins.
    pub fn tally(
        question: String,
        votes: Vec<Vote>,
        claim: Option<&str>,
        threshold: f64,
    ) -> Result<Self> {
        check(&votes)?;
        let options = columns(&votes);

        // Sums of decimal fractions are inexact, and a tie must stay a tie.
        let leader = options.first().filter(|top| top.share > threshold + 1e-9);
        let (verdict, winner) = match leader {
            _ if votes.iter().all(|vote| vote.confidence < LEAST_CONFIDENCE) => {
                (Verdict::InsufficientEvidence, None)
            }
            None => (Verdict::Contested, None),
            Some(top) if claim.is_some_and(|claim| !same(claim, &top.option)) => {
                (Verdict::Refuted, Some(top.option.clone()))
            }
            Some(top) => (Verdict::Proven, Some(top.option.clone())),
        };
        Ok(Self {
            question,
            verdict,
            winner,
            options,
            votes,
        })
    }

    /// `PROVEN, 85% of 3 votes for "SQLite"`.
    pub fn headline(&self) -> String {
        let votes = counted(self.votes.len(), "vote");
        match self.options.first() {
            Some(top) => format!(
                "{}, {} of {votes} for \"{}\"",
                self.verdict,
                percent(top.share),
                top.option
            ),
            None => self.verdict.to_string(),
        }
    }
}

fn folded(name: &str) -> String {
    name.trim().to_lowercase()
}

fn same(a: &str, b: &str) -> bool {
    folded(a) == folded(b)
}

fn check(votes: &[Vote]) -> Result<()> {
    if votes.is_empty() {
        return Err(Code::InvalidInput
            .because("a consensus needs at least one vote")
            .fix("give each voter's option, confidence and rationale"));
    }
    limits::count("votes", votes.len())?;

    let mut cast = std::collections::HashSet::new();
    for vote in votes {
        let voter = limits::line("voter", &vote.voter)?;
        let option = limits::line("option", &vote.option)?;
        limits::prose("rationale", &vote.rationale)?;
        if !(0.0..=1.0).contains(&vote.confidence) {
            return Err(Code::InvalidInput
                .because(format!("the confidence of {voter} is {}", vote.confidence))
                .fix("give a number from 0 to 1, like 0.8"));
        }
        if !cast.insert((folded(&voter), folded(&option))) {
            return Err(Code::ValidationError
                .because(format!("{voter} votes twice for \"{option}\""))
                .fix("give one vote for each voter and option"));
        }
    }
    Ok(())
}

fn columns(votes: &[Vote]) -> Vec<OptionShare> {
    let total: f64 = votes.iter().map(|vote| vote.confidence).sum();
    let mut columns = std::collections::BTreeMap::new();
    for vote in votes {
        let tally = columns
            .entry(folded(&vote.option))
            .or_insert_with(|| OptionShare {
                option: vote.option.trim().to_owned(),
                share: 0.0,
                voters: Vec::new(),
            });
        tally.share += vote.confidence / total.max(f64::MIN_POSITIVE);
        tally.voters.push(vote.voter.trim().to_owned());
    }

    let mut columns: Vec<_> = columns.into_values().collect();
    columns.sort_by(|a, b| b.share.total_cmp(&a.share));
    columns
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    fn vote(voter: &str, option: &str, confidence: f64) -> Vote {
        Vote {
            voter: voter.into(),
            option: option.into(),
            confidence,
            rationale: "It fits".into(),
            evidence: None,
        }
    }

    /// Each vote is another voter's.
    fn tally(votes: &[(&str, f64)], claim: Option<&str>, threshold: f64) -> Consensus {
        let votes = votes
            .iter()
            .zip(1..)
            .map(|((option, confidence), voter)| vote(&format!("v{voter}"), option, *confidence));
        Consensus::tally("Which store?".into(), votes.collect(), claim, threshold).unwrap()
    }

    #[test]
    fn the_verdict_follows_the_share_of_all_confidence() {
        for (votes, verdict) in [
            (vec![("a", 0.9), ("b", 0.4)], Proven),
            (vec![("a", 0.9), ("b", 0.4), ("b", 0.4)], Proven),
            (vec![("a", 0.8), ("b", 0.5), ("c", 0.5)], Contested),
            (vec![("a", 0.1), ("a", 0.2), ("b", 0.3)], Contested),
            (vec![("a", 0.3)], Proven),
            (vec![("a", 0.29), ("a", 0.29)], InsufficientEvidence),
            (vec![("a", 0.0)], InsufficientEvidence),
        ] {
            let consensus = tally(&votes, None, 0.5);
            assert_eq!(consensus.verdict, verdict, "{votes:?}");
            assert_eq!(
                consensus.winner.as_deref(),
                (verdict == Proven).then_some("a")
            );
        }
    }

    #[test]
    fn the_share_must_be_above_the_threshold() {
        let votes = [("a", 0.7), ("b", 0.3)];
        assert_eq!(tally(&votes, None, 0.69).verdict, Proven);
        assert_eq!(tally(&votes, None, 0.7).verdict, Contested);
    }

    #[test]
    fn a_claim_is_refuted_only_when_another_option_wins() {
        let votes = [("SQLite", 0.5), (" sqlite", 0.4), ("Files", 0.6)];
        assert_eq!(
            tally(&votes, Some("SQLITE"), 0.5).headline(),
            "PROVEN, 60% of 3 votes for \"SQLite\""
        );
        assert_eq!(tally(&votes, Some("Files"), 0.5).verdict, Refuted);
        assert_eq!(tally(&votes, Some("Files"), 0.8).verdict, Contested);
    }

    #[test]
    fn bad_votes_are_refused() {
        for votes in [
            vec![],
            vec![vote("ann", "a", 1.1)],
            vec![vote("ann", "a", -0.1)],
            vec![vote("ann", "a", f64::NAN)],
            vec![vote(" ", "a", 0.5)],
            vec![vote("ann", "a", 0.5), vote("Ann", "A", 0.5)],
        ] {
            assert!(
                Consensus::tally("Which?".into(), votes.clone(), None, 0.5).is_err(),
                "{votes:?}"
            );
        }
    }
}

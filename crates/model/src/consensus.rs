//! From votes to a verdict.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::prose::counted;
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
                "{}, {:.0}% of {votes} for \"{}\"",
                self.verdict,
                top.share * 100.0,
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

//! A consensus: its verdict, and who voted for what.

use cleo_model::consensus::{Consensus, OptionShare, Vote};
use cleo_model::prose::{clipped, percent};
use maud::{Markup, html};

use crate::web::parts;

const MOST_OPTIONS: usize = 6;
const MOST_VOTES: usize = 50;
const RATIONALE_BYTES: usize = 1_500;

/// Each option's share of all confidence.
pub fn shares(consensus: &Consensus) -> Markup {
    html! {
        @for tally in consensus.options.iter().take(MOST_OPTIONS) {
            div.tight {
                div.spread { span { (tally.option) } strong { (percent(tally.share)) } }
                meter value=(tally.share) aria-label=(tally.option) {}
            }
        }
    }
}

/// A row for each vote, with its confidence under the option that it is for.
pub fn matrix(consensus: &Consensus) -> Markup {
    let options = &consensus.options[..consensus.options.len().min(MOST_OPTIONS)];
    let is_for = |vote: &Vote, tally: &OptionShare| {
        vote.option.trim().to_lowercase() == tally.option.to_lowercase()
    };
    let mut columns = vec!["Voter"];
    columns.extend(options.iter().map(|tally| tally.option.as_str()));
    columns.push("Why");

    let rows = html! {
        @for vote in consensus.votes.iter().take(MOST_VOTES) {
            tr {
                th scope="row" { (vote.voter) }
                @for tally in options {
                    td { @if is_for(vote, tally) { strong { (percent(vote.confidence)) } } @else { span.muted { "–" } } }
                }
                td.why {
                    @if !options.iter().any(|tally| is_for(vote, tally)) {
                        strong { (vote.option) ", " (percent(vote.confidence)) ": " }
                    }
                    (clipped(&vote.rationale, RATIONALE_BYTES))
                    @if let Some(evidence) = &vote.evidence {
                        p.muted.small { (clipped(evidence, RATIONALE_BYTES)) }
                    }
                }
            }
        }
    };
    html! {
        div.votes { (parts::table("Voting matrix", &columns, rows)) }
        @if consensus.votes.len() > MOST_VOTES {
            p.muted { "The first " (MOST_VOTES) " of " (consensus.votes.len()) " votes." }
        }
    }
}

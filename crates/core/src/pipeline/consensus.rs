//! Recording a vote as an `analysis` manifest entry.

use cleo_model::consensus::{Consensus, Vote};
use cleo_model::manifest::{ManifestEntry, agent_type};

use crate::memory::manifest;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&RECORD];

pub const RECORD: Operation<Record, Recorded> = Operation::mutate("pipeline.consensus.record", Tier::Lifecycle, record)
    .help("Turn votes into a verdict, which a decision can then be proposed from")
    .example(r#"{"epicId":"T001","question":"Which store?","votes":[{"voter":"claude","option":"SQLite","confidence":0.9,"rationale":"No server"}]}"#);

params! {
    pub struct Record {
        pub epic_id: TaskId,
        pub question: String,
        pub votes: Vec<Vote>,
        /// The option under test, if there is one: the verdict is REFUTED when another wins.
        pub claim: Option<String>,
    }
}

results! {
    pub struct Recorded {
        pub id: ManifestId,
        pub epic_id: TaskId,
        #[serde(flatten)]
        pub consensus: Option<Consensus>,
    }
}

pub(crate) fn entry(
    cx: &Query,
    epic: TaskId,
    question: String,
    votes: Vec<Vote>,
    claim: Option<&str>,
) -> Result<ManifestEntry> {
    let consensus = Consensus::tally(
        question.clone(),
        votes,
        claim,
        cx.db.policy()?.consensus_threshold,
    )?;
    Ok(ManifestEntry {
        findings: vec![consensus.headline()],
        consensus: Some(consensus),
        ..manifest::entry(cx, question, agent_type::ANALYSIS, Some(epic))?
    })
}

fn record(cx: &Mutation, args: Record) -> Result<Recorded> {
    let question = limits::line("question", &args.question)?;
    let entry = entry(
        cx,
        args.epic_id,
        question,
        args.votes,
        args.claim.as_deref(),
    )?;
    manifest::file_under_stage(cx, &entry)?;
    Ok(Recorded {
        id: entry.id,
        epic_id: args.epic_id,
        consensus: entry.consensus,
    })
}

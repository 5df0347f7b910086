//! Proposing a decision from a consensus.

use cleo_formats::adr::{self, Document};
use cleo_model::Numbered;
use cleo_model::consensus::Verdict;
use cleo_model::decision::{
    Bearing, Decision, DecisionEvidence, DecisionStatus, Dialect, EvidenceType, Supersession,
};
use cleo_model::manifest::{ManifestEntry, agent_type};
use cleo_model::pipeline::{Stage, StageEvidenceType, StageStatus};
use cleo_model::rule::{Rule, Written};
use cleo_model::sharing::FIRST_OFFLINE_NUMBER;

use super::view::{DecisionView, view};
use super::{preview, projection, text};
use crate::calling::OneOrMany;
use crate::calling::notify;
use crate::code::standing;
use crate::memory::{manifest, precedent};
use crate::pipeline::stages;
use crate::prelude::*;
use crate::system::files;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&PROPOSE];

pub const PROPOSE: Operation<Propose, Proposed> =
    Operation::mutate("pipeline.decision.propose", Tier::Lifecycle, propose)
        .help("Propose a decision from a consensus; it then waits for a person")
        .example(r###"{"title":"Use SQLite","epicId":"T001","consensusManifestId":"M002","content":"## Context\n…\n## Options Evaluated\n…\n## Decision\n…\n## Rationale\n…\n## Consequences\n…"}"###);

pub(crate) const DEFAULT_FOLDER: &str = "docs/decisions";

params! {
    pub struct Propose {
        pub title: String,
        /// Markdown with the sections Context, Options Evaluated, Decision, Rationale and Consequences.
        pub content: String,
        pub epic_id: TaskId,
        /// A manifest entry of type `analysis`.
        pub consensus_manifest_id: Option<String>,
        /// Globs of the paths that it rules.
        #[serde(default)]
        pub governs: Vec<String>,
        /// Regular expressions that no added line under those paths may match.
        #[serde(default)]
        pub forbid: Vec<String>,
        /// What code must not do, must hold, or must change together with.
        #[serde(default)]
        pub rules: Vec<Rule>,
        /// Accepted decisions that it replaces once it is accepted.
        #[serde(default)]
        #[schemars(default = "Vec::<DecisionId>::new")]
        pub supersedes: OneOrMany<DecisionId>,
    }
}

results! {
    pub struct Proposed {
        #[serde(flatten)]
        pub decision: DecisionView,
        /// Accepted or rejected decisions that it may contradict or repeat.
        pub similar: Vec<DecisionId>,
        /// How many stand today, by rule. They fail no check.
        pub violations: standing::Counts,
    }
}

pub(super) fn propose(cx: &Mutation, args: Propose) -> Result<Proposed> {
    let consensus = consensus_of(cx, &args)?;
    let document = document_of(&args)?;
    check_replaceable(cx.db, &args.supersedes.0)?;
    let mut pipeline = stages::pipeline_of(cx, args.epic_id, None)?;
    stages::reach(
        cx,
        &mut pipeline,
        Stage::Consensus,
        StageStatus::Completed,
        consensus.id,
    )?;

    let (id, file) = next_place(cx, &document.title, &document.body)?;
    stages::reach(cx, &mut pipeline, Stage::Adr, StageStatus::InProgress, id)?;

    let mut decision = text::blank(id, Uid::now_v7(), file, Dialect::Own, cx.now());
    text::fill(&mut decision, &document);
    decision.date = Some(cx.now().date());
    decision.epic_id = Some(args.epic_id);
    decision.consensus_manifest_id = Some(consensus.id);
    decision.proposed_by = Some(cx.caller_name());

    let similar = precedent::of(cx.db, &decision, &args.supersedes.0)?;
    let left_behind = preview::paths_left_behind(cx.db, &decision, &args.supersedes.0)?;
    cx.create(
        &decision,
        Event::DecisionProposed,
        json!({"title": decision.title, "consensus": consensus.id}),
    )?;
    for old_id in args.supersedes.0 {
        cx.db.put(&Supersession {
            old_id,
            new_id: id,
            in_effect: false,
        })?;
    }
    link_evidence(cx, &decision, &consensus)?;
    stages::attach(
        cx,
        &mut pipeline,
        Stage::Adr,
        StageEvidenceType::Input,
        consensus.id,
        &consensus.title,
    )?;

    let mut entry = manifest::entry(
        cx,
        format!("ADR: {}", decision.title),
        agent_type::DECISION,
        decision.epic_id,
    )?;
    entry.file = decision.file.clone();
    manifest::create(cx, &entry)?;
    projection::write(cx, &decision)?;
    notify(|observer| observer.on_proposal(cx, &decision))?;

    doubts_about(&consensus)
        .chain(similar.iter().map(ToString::to_string))
        .chain(left_behind)
        .for_each(|warning| cx.warn(warning));
    if let Some(way) = super::merged::way(cx.db, DecisionStatus::Accepted)? {
        cx.warn(format!("{id} is also approved once {way}"));
    }
    if cx.db.is_shared() {
        cx.warn(format!(
            "commit and push {} now; otherwise the clone that accepts it commits a copy, and your `git pull` stops at this one",
            decision.file
        ));
    }
    cx.hand_off(
        format!("{} waits for a person", decision.name()),
        format!("cleo adr accept {id}"),
    );
    Ok(Proposed {
        decision: view(cx.db, id)?,
        similar: similar.iter().map(|other| other.decision.id).collect(),
        violations: standing::counts_or_none(cx, std::slice::from_ref(&decision))
            .pop()
            .unwrap_or_default(),
    })
}

fn consensus_of(cx: &Query, args: &Propose) -> Result<ManifestEntry> {
    let named = args
        .consensus_manifest_id
        .as_deref()
        .unwrap_or_default()
        .trim();
    let entry = match named.parse().and_then(|id| cx.db.manifest_entry(id)) {
        Err(error) if matches!(error.code, Code::InvalidInput | Code::NotFound) => None,
        other => Some(other?),
    };
    let cause = match entry {
        Some(entry) if entry.agent_type == agent_type::ANALYSIS => return Ok(entry),
        Some(entry) => format!(
            "{} is a {} entry, not a consensus",
            entry.id, entry.agent_type
        ),
        None if named.is_empty() => {
            "a decision needs the consensus that it comes from (consensusManifestId)".into()
        }
        None => format!("there is no consensus \"{named:.80}\""),
    };
    let fix = format!(
        "cleo consensus add {} QUESTION --vote VOTER:OPTION:CONFIDENCE:RATIONALE",
        args.epic_id
    );
    Err(Code::ProvenanceRequired.because(cause).fix(fix))
}

pub(super) fn check_replaceable(db: &Reader, olds: &[DecisionId]) -> Result<()> {
    for old in olds {
        db.decision(*old)?.check_move(DecisionStatus::Superseded)?;
    }
    Ok(())
}

pub(super) fn document_of(args: &Propose) -> Result<Document> {
    let content = limits::text("content", &args.content)?;
    let mut document = adr::parse("", &content);
    text::check_front_matter(&document)?;

    document.title = limits::line("title", &args.title)?;
    if document.title.contains(['\n', '\r']) {
        return Err(Code::InvalidInput
            .because("the title has a line break")
            .fix("put it on one line"));
    }
    let given = Written {
        governs: [document.governs.as_slice(), &args.governs].concat(),
        forbid: [document.forbid.as_slice(), &args.forbid].concat(),
        ..Written::default()
    };
    let rules = [document.written.rules.as_slice(), &args.rules].concat();
    limits::text("rules", &json!(rules).to_string())?;
    document.set_written(Written {
        governs: limits::lines("governs", &given.meant_governs())?,
        forbid: limits::lines("forbid", &given.meant_forbid())?,
        rules,
        ..Written::default()
    });
    text::check_patterns(&document)?;
    text::check_sections(&document.body)?;
    Ok(document)
}

/// Where new decisions are written.
pub(super) fn folder(cx: &Query) -> Result<String> {
    let read_before =
        (cx.db.adr_folders()?.into_iter()).find(|log| !cx.project.root.join(log).is_file());
    Ok(cx
        .project
        .config
        .adr_dir
        .clone()
        .or(read_before)
        .unwrap_or_else(|| DEFAULT_FOLDER.into()))
}

/// The next number, also past files that a pull brought and no sync has read yet.
pub(super) fn next_place(cx: &Query, title: &str, body: &str) -> Result<(DecisionId, String)> {
    let folder = folder(cx)?;
    let names = files::names_in(&cx.project.root.join(&folder));

    let in_store: DecisionId = cx.db.next_id::<Decision, _>()?;
    let in_files = adr::numbers_in(&cx.project.root, &folder)
        .into_iter()
        .filter(|number| *number < FIRST_OFFLINE_NUMBER)
        .map(|number| number + 1);
    let number = in_files.fold(in_store.number(), u32::max);

    let mut name = adr::file_name(&names, number, &cx.now().date(), title);
    let markup = adr::Markup::of(&name).unwrap_or_default();
    if !markup.can_hold(&format!("## {title}\n\n{body}")) {
        name = format!("{}md", name.trim_end_matches(markup.extension()));
        cx.warn(format!(
            "{name} is markdown, unlike its log, since cleo cannot write all of its text as .{}",
            markup.extension()
        ));
    }
    let mut file = cleo_model::paths::normalised(&format!("{folder}/{name}"));
    // Only names made of a date and a title can repeat.
    if names.contains(&name) || cx.db.decision_files()?.contains(&file) {
        let (stem, extension) = file.rsplit_once('.').unwrap_or_default();
        file = format!("{stem}-{number}.{extension}");
    }
    Ok((DecisionId::from_number(number), file))
}

fn link_evidence(cx: &Mutation, decision: &Decision, consensus: &ManifestEntry) -> Result<()> {
    let of_epic = decision
        .epic_id
        .map_or(Ok(Vec::new()), |epic| cx.db.manifest_of_epic(epic))?;
    let research = of_epic
        .iter()
        .filter(|entry| entry.agent_type == agent_type::RESEARCH);
    let research = research.map(|entry| (EvidenceType::Research, entry));

    research
        .chain([(EvidenceType::Consensus, consensus)])
        .try_for_each(|(evidence_type, entry)| {
            cx.db.insert(&DecisionEvidence {
                decision_id: decision.id,
                evidence_type,
                reference_id: entry.id.to_string(),
                reference_title: Some(entry.title.clone()),
                relationship: Bearing::Supports,
                created_at: cx.now(),
            })
        })
}

/// What the person who accepts must be told of the consensus.
pub fn doubts_about(entry: &ManifestEntry) -> impl Iterator<Item = String> {
    let unproven = entry
        .consensus
        .as_ref()
        .filter(|consensus| consensus.verdict != Verdict::Proven);
    let unproven = unproven.map(|consensus| {
        format!(
            "the consensus {} is {}: the person decides",
            entry.id,
            consensus.headline()
        )
    });
    let unfinished = !entry.is_complete(agent_type::ANALYSIS);
    unproven
        .into_iter()
        .chain(unfinished.then(|| format!("the consensus {} is only {}", entry.id, entry.status)))
}

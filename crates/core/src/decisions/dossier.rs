//! All that a person needs to judge a decision, in one answer.

use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::manifest::ManifestEntry;

use super::read::{self, DecisionDetail, Show};
use super::reconcile::FlaggedItem;
use super::{cascade, preview, propose};
use crate::diff;
use crate::memory::precedent;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&DOSSIER];

pub const DOSSIER: Operation<DossierOf, Dossier> =
    Operation::query("pipeline.decision.dossier", Tier::Rare, dossier)
        .help("A decision with its research, its conflicts, and a diff against what it replaces")
        .example(r#"{"decisionId":"ADR-001"}"#);

const ITEMS_LISTED: u32 = 100;

params! {
    pub struct DossierOf {
        pub decision_id: DecisionId,
        /// Leaves out doubts, conflicts and what rests on it, which take a search each.
        #[serde(default)]
        pub record_only: bool,
    }
}

results! {
    pub struct Dossier {
        #[serde(flatten)]
        pub detail: DecisionDetail,
        pub research: Vec<ManifestEntry>,
        /// What is amiss with its consensus or its status, until a person has ruled.
        pub doubts: Vec<String>,
        /// The decisions that it seems to repeat or contradict, until a person has ruled.
        pub conflicts: Vec<Conflict>,
        pub replaces: Vec<Replaced>,
        /// Of a proposal: the verified work whose evidence a ruling would make stale.
        pub work_at_risk: Option<String>,
        /// What would be flagged if it ended.
        pub resting: Page<FlaggedItem>,
    }

    pub struct Conflict {
        pub id: DecisionId,
        pub warning: String,
    }

    pub struct Replaced {
        pub id: DecisionId,
        pub title: String,
        pub status: DecisionStatus,
        /// From its text to this decision's, unified.
        pub diff: String,
        /// What its replacement will pause. Empty once it has ended.
        pub resting: Page<FlaggedItem>,
    }
}

fn dossier(cx: &Query, args: DossierOf) -> Result<Dossier> {
    let DossierOf {
        decision_id,
        record_only,
    } = args;
    let decision = cx.db.decision(decision_id)?;
    let detail = cx.ask(&read::SHOW, Show { decision_id })?;
    let replaced = &detail.decision.supersedes;

    let (mut doubts, mut conflicts) = (Vec::new(), Vec::new());
    if !record_only && (decision.status == DecisionStatus::Proposed || decision.awaits_ratifying())
    {
        doubts.extend(detail.consensus.iter().flat_map(propose::doubts_about));
        let stated = preview::stated_status(cx, &decision);
        doubts.extend(stated.map(|said| format!("its file gives the status \"{said}\"")));
        let precedents = precedent::of(cx.db, &decision, replaced)?;
        conflicts.extend(precedents.iter().map(|precedent| Conflict {
            id: precedent.decision.id,
            warning: precedent.to_string(),
        }));
    }

    let mut replaces = Vec::new();
    for old in cx.db.decisions_among(replaced)? {
        replaces.push(Replaced {
            diff: diff::unified(&old.content, &decision.content),
            resting: resting_on(cx, &old, record_only)?,
            id: old.id,
            status: old.status,
            title: old.title,
        });
    }
    Ok(Dossier {
        work_at_risk: match decision.status {
            DecisionStatus::Proposed => preview::work_at_risk(cx)?,
            _ => None,
        },
        research: cx.ask(&read::EVIDENCE, Show { decision_id })?.research,
        resting: resting_on(cx, &decision, record_only)?,
        detail,
        doubts,
        conflicts,
        replaces,
    })
}

fn resting_on(cx: &Query, decision: &Decision, is_left_out: bool) -> Result<Page<FlaggedItem>> {
    let items = match decision.status {
        DecisionStatus::Accepted if !is_left_out => cascade::resting_on(cx, decision)?,
        _ => Vec::new(),
    };
    let items = items.into_iter().map(|item| FlaggedItem {
        id: item.id,
        kind: item.kind,
        status: item.status,
        title: item.title,
    });
    Ok(Page::cut(items.collect(), Window::first(ITEMS_LISTED)))
}

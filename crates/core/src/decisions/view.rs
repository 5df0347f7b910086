//! A decision as callers see it.

use std::collections::HashMap;

use cleo_model::approval::{Channel, Level};
use cleo_model::cascade::Flag;
use cleo_model::decision::{Decision, DecisionLine, DecisionStatus};
use cleo_model::rule::Rule;

use crate::prelude::*;

results! {
    pub struct DecisionView {
        pub id: DecisionId,
        pub uid: Uid,
        pub title: String,
        /// What its log calls it, such as `DB-002`.
        pub own_id: Option<String>,
        pub status: DecisionStatus,
        /// It is `proposed` only because its file gives no status that cleo knows.
        pub status_unknown: bool,
        /// Why it was rejected or deprecated.
        pub reason: Option<String>,
        pub date: Option<String>,
        /// Its markdown, from the project root.
        pub file: String,
        pub summary: String,
        pub epic_id: Option<TaskId>,
        pub consensus_manifest_id: Option<ManifestId>,
        pub supersedes_id: Option<DecisionId>,
        pub superseded_by_id: Option<DecisionId>,
        /// All that it replaced or, as a proposal, would replace.
        pub supersedes: Vec<DecisionId>,
        pub superseded_by: Vec<DecisionId>,
        pub governs: Vec<String>,
        pub forbid: Vec<String>,
        pub rules: Vec<Rule>,
        /// What stands behind its present status.
        pub approval: Option<Standing>,
        pub accepted_by: Option<String>,
        pub accepted_at: Option<Timestamp>,
        pub awaits_reconciling: bool,
        pub proposed_by: Option<String>,
        pub created_at: Timestamp,
    }

    pub struct Listed {
        #[serde(flatten)]
        pub line: DecisionLine,
        pub own_id: Option<String>,
        pub status_unknown: bool,
        pub superseded_by: Vec<DecisionId>,
    }

    pub struct Standing {
        pub level: Level,
        pub channel: Option<Channel>,
        pub by: Option<String>,
    }

    /// A decision after a person's act, with all that the act flagged.
    pub struct Ruled {
        #[serde(flatten)]
        pub decision: DecisionView,
        pub flagged: Vec<Flag>,
    }
}

pub(crate) fn view(db: &Reader, id: DecisionId) -> Result<DecisionView> {
    let view = views(db, vec![db.decision(id)?])?.pop();
    view.ok_or_else(|| Code::NotFound.because(format!("there is no {id}")))
}

impl From<&DecisionView> for Listed {
    fn from(view: &DecisionView) -> Self {
        let approval = view.approval.as_ref();
        Self {
            line: DecisionLine {
                id: view.id,
                title: view.title.clone(),
                status: view.status,
                approval_level: approval.map(|approval| approval.level),
                approved_by: approval.and_then(|approval| approval.by.clone()),
                proposed_by: view.proposed_by.clone(),
                created_at: view.created_at,
                accepted_at: view.accepted_at,
                date: view.date.clone(),
            },
            own_id: view.own_id.clone(),
            status_unknown: view.status_unknown,
            superseded_by: view.superseded_by.clone(),
        }
    }
}

type Links = HashMap<DecisionId, Vec<DecisionId>>;

/// What each replaced or would replace, and what replaced each.
fn olds_and_news(db: &Reader, ids: impl Iterator<Item = DecisionId>) -> Result<(Links, Links)> {
    let (mut olds, mut news) = (Links::new(), Links::new());
    for link in db.supersessions(&Vec::from_iter(ids))? {
        olds.entry(link.new_id).or_default().push(link.old_id);
        if link.in_effect {
            news.entry(link.old_id).or_default().push(link.new_id);
        }
    }
    Ok((olds, news))
}

pub(super) fn listed(db: &Reader, lines: Vec<DecisionLine>) -> Result<Vec<Listed>> {
    let (_, news) = olds_and_news(db, lines.iter().map(|line| line.id))?;
    let marks = db.decision_marks()?.into_iter();
    let marks: HashMap<_, _> = marks.map(|marks| (marks.id, marks)).collect();
    let listed = |line: DecisionLine| Listed {
        own_id: marks.get(&line.id).and_then(|marks| marks.own_id.clone()),
        status_unknown: line.status == DecisionStatus::Proposed
            && marks
                .get(&line.id)
                .is_some_and(|marks| marks.unknown_status.is_some()),
        superseded_by: news.get(&line.id).cloned().unwrap_or_default(),
        line,
    };
    Ok(lines.into_iter().map(listed).collect())
}

pub(crate) fn views(db: &Reader, decisions: Vec<Decision>) -> Result<Vec<DecisionView>> {
    let (mut olds, mut news) = olds_and_news(db, decisions.iter().map(|decision| decision.id))?;
    let view = |decision: Decision| DecisionView {
        rules: decision.scoped_rules().named().cloned().collect(),
        status_unknown: decision.has_unknown_status(),
        own_id: decision.own_id,
        supersedes: olds.remove(&decision.id).unwrap_or_default(),
        superseded_by: news.remove(&decision.id).unwrap_or_default(),
        approval: decision.approval_level.map(|level| Standing {
            level,
            channel: decision.approval_channel,
            by: decision.approved_by,
        }),
        id: decision.id,
        uid: decision.uid,
        title: decision.title,
        status: decision.status,
        reason: decision.reason,
        date: decision.date,
        file: decision.file,
        summary: decision.summary,
        epic_id: decision.epic_id,
        consensus_manifest_id: decision.consensus_manifest_id,
        supersedes_id: decision.supersedes_id,
        superseded_by_id: decision.superseded_by_id,
        governs: decision.governs,
        forbid: decision.forbid,
        accepted_by: decision.accepted_by,
        accepted_at: decision.accepted_at,
        awaits_reconciling: decision.awaits_reconciling,
        proposed_by: decision.proposed_by,
        created_at: decision.created_at,
    };
    Ok(decisions.into_iter().map(view).collect())
}

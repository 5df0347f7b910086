//! Decisions, their supersessions and their evidence.

use std::collections::BTreeSet;

use cleo_model::approval::Level;
use cleo_model::decision::{
    Decision, DecisionEvidence, DecisionLine, DecisionMarks, DecisionStatus, DecisionStub,
    Supersession,
};
use cleo_model::rule::Rules;
use cleo_model::{Code, DecisionId, Result, TaskId, Uid};

use crate::column::params;
use crate::filter::{Conditions, FEW_IDS, Found, Window, among};
use crate::overlay::Sight;
use crate::record::{Keyed, Record, record};
use crate::transaction::{Reader, Writer};

record!(Decision, "decisions", numbered {
    id,
    uid,
    title,
    status,
    reason,
    date,
    file as "file_path",
    part,
    own_id,
    unknown_status,
    dialect,
    epic_id,
    consensus_manifest_id,
    supersedes_id,
    superseded_by_id,
    governs as "governs_json",
    forbid as "forbid_json",
    keywords as "keywords_json",
    summary,
    approval_level,
    approval_channel,
    approved_by,
    accepted_by,
    accepted_at,
    awaits_reconciling,
    proposed_by,
    created_at,
    updated_at,
    consequences as "consequences_json",
    context,
    rationale,
    content,
    rules as "rules_json",
    scope as "scope_json",
});
impl Keyed for Decision {}

// `idx_decisions_lines` holds these.
record!(DecisionLine, "decisions", {
    id,
    title,
    status,
    approval_level,
    approved_by,
    proposed_by,
    created_at,
    accepted_at,
    date,
});

// `idx_decisions_stubs` holds these.
record!(DecisionStub, "decisions", { id, file as "file_path", status, updated_at });

record!(DecisionMarks, "decisions", { id, own_id, unknown_status });

record!(Supersession, "decision_supersessions", { old_id, new_id, in_effect });

record!(DecisionEvidence, "decision_evidence", {
    decision_id,
    evidence_type,
    reference_id,
    reference_title,
    relationship,
    created_at,
});

#[derive(Debug, Default)]
pub struct DecisionFilter {
    pub epic: Option<TaskId>,
    pub status: Option<DecisionStatus>,
    pub level: Option<Level>,
}

impl DecisionFilter {
    /// Accepted on the word of their files alone.
    pub const UNRATIFIED: Self = Self {
        epic: None,
        status: Some(DecisionStatus::Accepted),
        level: Some(Level::Imported),
    };

    fn admits(&self, decision: &Decision) -> bool {
        (self.epic.is_none() || self.epic == decision.epic_id)
            && self.status.is_none_or(|status| status == decision.status)
            && (self.level.is_none() || self.level == decision.approval_level)
    }

    fn conditions(&self) -> Conditions<'_> {
        Conditions::default()
            .with("epic_id = ?", &self.epic)
            .with("status = ?", &self.status)
            .with("approval_level = ?", &self.level)
    }
}

fn windowed<T>(all: Vec<Decision>, window: Window, show: impl Fn(Decision) -> T) -> Found<T> {
    Found {
        total: all.len(),
        items: window.of(all).map(show).collect(),
    }
}

impl Reader<'_> {
    /// None where the store's own rows are all there is to see.
    fn overlaid(&self, filter: &DecisionFilter) -> Result<Option<Vec<Decision>>> {
        let Some(overlay) = self.overlay(Sight::Whole) else {
            return Ok(None);
        };
        let stored = self.page(&filter.conditions(), "number", Window::ALL)?;
        let all = overlay.over(stored.items, |decision| filter.admits(decision));
        Ok(Some(self.without_absent(all)))
    }

    pub fn decision(&self, id: DecisionId) -> Result<Decision> {
        let overlay = self.overlay(Sight::Whole);
        if let Some(decision) = overlay.as_ref().and_then(|it| it.decisions.get(&id)) {
            return Ok(decision.clone());
        }
        self.by_id(id, "cleo adr list")
            .map_err(|error| match error.code {
                Code::NotFound => error
                    .fix("`cleo adr list` shows those on record; `cleo adr sync` reads new files"),
                _ => error,
            })
    }

    pub fn decision_by_uid(&self, uid: Uid) -> Result<Option<Decision>> {
        self.select_one("WHERE uid = ?1", params![uid])
    }

    pub fn decisions(&self, filter: &DecisionFilter, window: Window) -> Result<Found<Decision>> {
        if let Some(all) = self.overlaid(filter)? {
            return Ok(windowed(all, window, |decision| decision));
        }
        self.page(&filter.conditions(), "number", window)
    }

    /// Those that have none may be left out.
    pub fn decision_marks(&self) -> Result<Vec<DecisionMarks>> {
        let wanted = "WHERE own_id IS NOT NULL OR unknown_status IS NOT NULL";
        let mut marks: Vec<DecisionMarks> = self.select(wanted, &[])?;
        if let Some(overlay) = self.overlay(Sight::Whole) {
            marks.retain(|it| !overlay.decisions.contains_key(&it.id));
            marks.extend(overlay.decisions.values().map(|it| DecisionMarks {
                id: it.id,
                own_id: it.own_id.clone(),
                unknown_status: it.unknown_status.clone(),
            }));
            marks.retain(|it| !overlay.absent.contains(&it.id));
        }
        Ok(marks)
    }

    pub fn decision_lines(
        &self,
        filter: &DecisionFilter,
        window: Window,
    ) -> Result<Found<DecisionLine>> {
        if let Some(all) = self.overlaid(filter)? {
            return Ok(windowed(all, window, DecisionLine::from));
        }
        self.page(&filter.conditions(), "number", window)
    }

    /// For a list, and never to be saved: their text, which is most of each, is left blank.
    pub fn decision_headings(
        &self,
        filter: &DecisionFilter,
        window: Window,
    ) -> Result<Found<Decision>> {
        if let Some(all) = self.overlaid(filter)? {
            return Ok(windowed(all, window, |decision| decision));
        }
        let columns = Decision::COLUMNS.iter().map(|column| match *column {
            "content" => "''",
            "context" | "rationale" => "NULL",
            "consequences_json" => "'{}'",
            other => other,
        });
        let columns = columns.collect::<Vec<_>>().join(", ");
        self.page_of(&columns, &filter.conditions(), "number", window)
    }

    /// Newest first.
    pub fn latest_decisions(&self, status: DecisionStatus, most: u32) -> Result<Found<Decision>> {
        let filter = DecisionFilter {
            status: Some(status),
            ..DecisionFilter::default()
        };
        if let Some(mut all) = self.overlaid(&filter)? {
            all.reverse();
            return Ok(windowed(all, Window::first(most), |decision| decision));
        }
        self.page(&filter.conditions(), "number DESC", Window::first(most))
    }

    pub fn all_decisions(&self) -> Result<Vec<Decision>> {
        let overlaid = self.overlaid(&DecisionFilter::default())?;
        overlaid.map_or_else(|| self.select("ORDER BY number", &[]), Ok)
    }

    pub fn decisions_among(&self, ids: &[DecisionId]) -> Result<Vec<Decision>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let stored = self.select(
            &format!("WHERE id IN {} ORDER BY number", among(ids.iter().copied())),
            &[],
        )?;
        Ok(match self.overlay(Sight::Whole) {
            Some(overlay) => overlay.over(stored, |decision| ids.contains(&decision.id)),
            None => stored,
        })
    }

    pub fn decisions_of_epic(&self, epic: TaskId) -> Result<Vec<Decision>> {
        self.select("WHERE epic_id = ?1 ORDER BY number", params![epic])
    }

    pub fn unreconciled_decisions(&self) -> Result<Vec<Decision>> {
        let stored = self.select("WHERE awaits_reconciling = 1 ORDER BY number", &[])?;
        Ok(match self.overlay(Sight::Whole) {
            Some(overlay) => overlay.over(stored, |decision| decision.awaits_reconciling),
            None => stored,
        })
    }

    /// The unreconciled ones that pause work.
    pub fn pausing_decisions(&self) -> Result<Vec<Decision>> {
        let mut ended = self.without_absent(self.unreconciled_decisions()?);
        ended.retain(Decision::pauses_work);
        Ok(ended)
    }

    /// The globs of every accepted decision that has some.
    pub fn governed_paths(&self) -> Result<Vec<(DecisionId, Vec<String>)>> {
        let sql =
            "SELECT id, governs_json FROM decisions WHERE status = ?1 AND governs_json <> '[]'";
        let mut governing = self.pairs(sql, params![DecisionStatus::Accepted])?;
        if let Some(overlay) = self.overlay(Sight::Absences) {
            governing.retain(|(id, _)| !overlay.absent.contains(id));
        }
        if let Some(overlay) = self.overlay(Sight::Whole) {
            governing.retain(|(id, _)| !overlay.decisions.contains_key(id));
            let in_force = overlay.decisions.values().filter(|it| {
                it.status == DecisionStatus::Accepted && !it.pauses_work() && !it.governs.is_empty()
            });
            governing.extend(in_force.map(|it| (it.id, it.governs.clone())));
        }
        Ok(governing)
    }

    /// The decisions that this store first learnt of by reading their files.
    pub fn decisions_read_from_files(&self) -> Result<BTreeSet<Uid>> {
        let sql = "SELECT entity_key FROM audit_logs
                   WHERE entity_type = 'decision' AND origin = ?1 AND details_json LIKE ?2
                     AND id IN (SELECT MIN(id) FROM audit_logs
                                WHERE entity_type = 'decision' AND origin = ?1 AND entity_key <> ''
                                GROUP BY entity_key)
                     AND event_type IN ('decision_imported', 'decision_recorded')";
        let names_a_file = r#"{"file":%"#.to_owned();
        let uids = self.column(sql, params![self.origin()?, names_a_file])?;
        Ok(uids.into_iter().collect())
    }

    /// Whether this store has recorded a reconciliation of it, made here or carried here.
    pub fn was_reconciled(&self, decision: Uid) -> Result<bool> {
        let sql = "SELECT 1 FROM audit_logs
                   WHERE entity_type = 'decision' AND event_type = 'decision_reconciled'
                     AND origin = ?1 AND entity_key = ?2 LIMIT 1";
        (self.engine).finds_any(sql, params![self.origin()?, decision])
    }

    /// Of the accepted decisions: their rules, and the forbidden patterns that go with no glob.
    pub fn rules_in_force(&self) -> Result<Vec<(DecisionId, Rules)>> {
        let sql =
            "SELECT id, rules_json FROM decisions WHERE status = ?1 AND rules_json IS NOT NULL";
        let mut rules = self.pairs(sql, params![DecisionStatus::Accepted])?;
        if let Some(overlay) = self.overlay(Sight::Absences) {
            rules.retain(|(id, _)| !overlay.absent.contains(id));
        }
        if let Some(overlay) = self.overlay(Sight::Whole) {
            rules.retain(|(id, _)| !overlay.decisions.contains_key(id));
            let seen = overlay.decisions.values();
            let in_force =
                seen.filter(|it| it.status == DecisionStatus::Accepted && !it.rules.0.is_empty());
            rules.extend(in_force.map(|it| (it.id, it.rules.clone())));
        }
        Ok(rules)
    }

    pub fn decision_stubs(&self) -> Result<Vec<DecisionStub>> {
        let mut stubs: Vec<DecisionStub> = self.select("ORDER BY number", &[])?;
        if let Some(overlay) = self.overlay(Sight::Absences) {
            stubs.retain(|stub| !overlay.absent.contains(&stub.id));
        }
        if let Some(overlay) = self.overlay(Sight::Whole) {
            stubs.retain(|stub| !overlay.decisions.contains_key(&stub.id));
            stubs.extend(overlay.decisions.values().map(|it| DecisionStub {
                id: it.id,
                file: it.file.clone(),
                status: it.status,
                updated_at: it.updated_at,
            }));
            stubs.sort_by_key(|stub| stub.id);
        }
        Ok(stubs)
    }

    /// The content hashes of the decisions that this worktree's files add or change.
    pub fn unsynced_hashes(&self) -> Vec<String> {
        let overlay = self.overlay(Sight::Whole);
        let seen = overlay.iter().flat_map(|it| it.decisions.values());
        seen.map(Decision::content_hash).collect()
    }

    /// On record, or so far only in this worktree's files.
    pub fn has_decisions(&self) -> Result<bool> {
        let any = "SELECT 1 FROM decisions LIMIT 1";
        Ok(self.engine.finds_any(any, &[])? || self.overlay(Sight::Absences).is_some())
    }

    pub fn decision_files(&self) -> Result<Vec<String>> {
        self.column("SELECT file_path FROM decisions ORDER BY number", &[])
    }

    /// Those in which one of the decisions is the old or the new one, in order.
    pub fn supersessions(&self, ids: &[DecisionId]) -> Result<Vec<Supersession>> {
        let mut found: Vec<Supersession> = if ids.len() > FEW_IDS {
            let ids = BTreeSet::from_iter(ids);
            let mut all: Vec<Supersession> = self.select("", &[])?;
            all.retain(|link| ids.contains(&link.old_id) || ids.contains(&link.new_id));
            all
        } else {
            let ids = among(ids.iter().copied());
            self.select(&format!("WHERE old_id IN {ids} OR new_id IN {ids}"), &[])?
        };
        if let Some(overlay) = self.overlay(Sight::Whole) {
            let stated = overlay.supersessions.iter();
            found.extend(stated.filter(|it| ids.contains(&it.old_id) || ids.contains(&it.new_id)));
        }
        found.sort_by_key(|link| (link.old_id, link.new_id, !link.in_effect));
        found.dedup_by_key(|link| (link.old_id, link.new_id));
        Ok(found)
    }

    pub fn decision_evidence(&self, id: DecisionId) -> Result<Vec<DecisionEvidence>> {
        self.select("WHERE decision_id = ?1 ORDER BY id", params![id])
    }
}

impl Writer<'_> {
    pub fn drop_intended_supersessions(&self, new: DecisionId) -> Result<()> {
        self.delete_where::<Supersession>("new_id = ?1 AND in_effect = 0", params![new])
            .map(drop)
    }
}

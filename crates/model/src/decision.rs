//! Architecture decisions and the moves between their statuses.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::approval::{Channel, Level, Role};
use crate::journal::{Audited, Entity};
use crate::rule::{Rule, Rules, Scope, Written};
use crate::{Code, DecisionId, ManifestId, Result, TaskId, Timestamp, Uid, digest, keyword};

keyword! {
    DecisionStatus, "decision status" {
        Proposed = "proposed",
        Accepted = "accepted",
        Rejected = "rejected",
        Superseded = "superseded",
        Deprecated = "deprecated",
    }
}

impl DecisionStatus {
    /// The one status from which this one is reached.
    pub fn reached_from(self) -> Option<Self> {
        match self {
            Self::Proposed => None,
            Self::Accepted | Self::Rejected => Some(Self::Proposed),
            Self::Superseded | Self::Deprecated => Some(Self::Accepted),
        }
    }

    /// The role in which an approval names a decision that it gives this status.
    pub fn role(self) -> Role {
        match self {
            Self::Proposed | Self::Accepted => Role::Accepted,
            Self::Rejected => Role::Rejected,
            Self::Superseded => Role::Superseded,
            Self::Deprecated => Role::Deprecated,
        }
    }

    /// Whether a decision passes through this status on its way to `later`.
    pub fn precedes(self, later: Self) -> bool {
        std::iter::successors(later.reached_from(), |status| status.reached_from())
            .any(|earlier| earlier == self)
    }

    /// It was in force once, and is no more.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Superseded | Self::Deprecated)
    }
}

keyword! {
    /// Whose layout the decision's markdown has.
    Dialect, "dialect" {
        Own = "cleo",
        Foreign = "foreign",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Consequences {
    #[serde(default)]
    pub positive: Vec<String>,
    #[serde(default)]
    pub negative: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Decision {
    pub id: DecisionId,
    pub uid: Uid,
    pub title: String,
    pub status: DecisionStatus,
    /// Why it was rejected or deprecated.
    pub reason: Option<String>,
    pub date: Option<String>,
    pub file: String,
    /// Which record it is, in a file that holds several.
    pub part: Option<String>,
    /// What its log calls it, such as `DB-002`.
    pub own_id: Option<String>,
    /// What its file has in place of a status that cleo knows; empty if it has nothing.
    pub unknown_status: Option<String>,
    pub dialect: Dialect,
    pub epic_id: Option<TaskId>,
    /// None for a decision that was read from a file.
    pub consensus_manifest_id: Option<ManifestId>,
    pub supersedes_id: Option<DecisionId>,
    pub superseded_by_id: Option<DecisionId>,
    /// These three are as they are meant, with globs from the project root.
    pub governs: Vec<String>,
    pub forbid: Vec<String>,
    pub rules: Rules,
    /// None where the three above are just as they were written.
    pub scope: Option<Scope>,
    pub keywords: Vec<String>,
    pub summary: String,
    pub approval_level: Option<Level>,
    pub approval_channel: Option<Channel>,
    pub approved_by: Option<String>,
    /// A label that the caller gave; `approved_by` is who really approved.
    pub accepted_by: Option<String>,
    pub accepted_at: Option<Timestamp>,
    pub awaits_reconciling: bool,
    pub proposed_by: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Option<Timestamp>,
    pub consequences: Consequences,
    pub context: Option<String>,
    pub rationale: Option<String>,
    /// The markdown without front matter, title and status.
    pub content: String,
}

/// As much of a decision as one line of a list shows.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DecisionLine {
    pub id: DecisionId,
    pub title: String,
    pub status: DecisionStatus,
    pub approval_level: Option<Level>,
    pub approved_by: Option<String>,
    pub proposed_by: Option<String>,
    pub created_at: Timestamp,
    pub accepted_at: Option<Timestamp>,
    pub date: Option<String>,
}

impl From<Decision> for DecisionLine {
    fn from(decision: Decision) -> Self {
        Self {
            id: decision.id,
            title: decision.title,
            status: decision.status,
            approval_level: decision.approval_level,
            approved_by: decision.approved_by,
            proposed_by: decision.proposed_by,
            created_at: decision.created_at,
            accepted_at: decision.accepted_at,
            date: decision.date,
        }
    }
}

/// A file and, in one that holds several decisions, which of them is meant.
pub fn place(file: &str, part: Option<&str>) -> String {
    part.map_or_else(|| file.to_owned(), |part| format!("{file}#{part}"))
}

/// What a list shows of a decision from another tool's log, beside its [`DecisionLine`].
#[derive(Clone, Debug)]
pub struct DecisionMarks {
    pub id: DecisionId,
    pub own_id: Option<String>,
    pub unknown_status: Option<String>,
}

/// As much of a decision as it takes to recognise a citation of it, and to notice an edit.
#[derive(Clone, Debug)]
pub struct DecisionStub {
    pub id: DecisionId,
    pub file: String,
    pub status: DecisionStatus,
    pub updated_at: Option<Timestamp>,
}

/// The hash of all that an approval covers. Rules count only where there are some.
pub fn content_hash(title: &str, body: &str, written: &Written) -> String {
    let list = |items: &[String]| digest::of_fields(items.iter().map(String::as_str));
    let rules = (!written.rules.is_empty()).then(|| digest::of_json(&written.rules));
    let (governs, forbid) = (list(&written.governs), list(&written.forbid));
    let fields = [title, body, &governs, &forbid];
    digest::of_fields(fields.into_iter().chain(rules.as_deref()))
}

impl Decision {
    pub fn content_hash(&self) -> String {
        content_hash(&self.title, &self.content, &self.written())
    }

    pub fn written(&self) -> Written {
        let as_meant = || Written {
            governs: self.governs.clone(),
            forbid: self.forbid.clone(),
            rules: self.rules.0.clone(),
            ..Written::default()
        };
        (self.scope.as_ref()).map_or_else(as_meant, |scope| scope.written.clone())
    }

    pub fn scope_mut(&mut self) -> &mut Scope {
        let written = self.written();
        self.scope.get_or_insert_with(|| Scope {
            written,
            ..Scope::default()
        })
    }

    /// A rule without `files` among these holds where the decision governs.
    pub fn scoped_rules(&self) -> Rules {
        match self.scope.as_ref().filter(|scope| !scope.added.is_empty()) {
            Some(scope) => self.rules.following_scope(&scope.written),
            None => self.rules.clone(),
        }
    }

    pub fn all_rules(&self) -> Vec<Rule> {
        self.scoped_rules().in_full(&self.governs, &self.forbid)
    }

    /// `ADR-003 "Use SQLite"`.
    pub fn name(&self) -> String {
        format!("{} \"{}\"", self.id, self.title)
    }

    /// Its file and, in one that holds several, which of them it is.
    pub fn place(&self) -> String {
        place(&self.file, self.part.as_deref())
    }

    /// Its status as people are told it.
    pub fn status_word(&self) -> String {
        match self.has_unknown_status() {
            true => "status unknown".to_owned(),
            false => self.status.to_string(),
        }
    }

    /// It is `proposed` only because its file gives no status that cleo knows.
    pub fn has_unknown_status(&self) -> bool {
        self.status == DecisionStatus::Proposed && self.unknown_status.is_some()
    }

    /// A person, and not just a file, stands behind its status.
    pub fn is_approved(&self) -> bool {
        self.approval_level > Some(Level::Imported)
    }

    pub fn opens_gates(&self) -> bool {
        self.status == DecisionStatus::Accepted && self.is_approved()
    }

    /// What rests on it is paused. A deprecation only flags it.
    /// An accepted one awaits reconciling only as a worktree sees it, whose file says superseded.
    pub fn pauses_work(&self) -> bool {
        self.status == DecisionStatus::Superseded
            || self.status == DecisionStatus::Accepted && self.awaits_reconciling
    }

    pub fn awaits_ratifying(&self) -> bool {
        self.status == DecisionStatus::Accepted && !self.is_approved()
    }

    /// No person here has turned it down, so its file can bring it back.
    pub fn is_rejected_by_file(&self) -> bool {
        self.status == DecisionStatus::Rejected && !self.is_approved()
    }

    pub fn way_to_reopen(&self) -> String {
        format!("only {} says so; change its status to proposed", self.file)
    }

    pub fn check_move(&self, to: DecisionStatus) -> Result<()> {
        let Some(from) = to.reached_from().filter(|from| *from != self.status) else {
            return Ok(());
        };
        let fix = match self.status {
            _ if self.awaits_ratifying() && to == DecisionStatus::Accepted => {
                format!(
                    "a person confirms an imported acceptance with `cleo adr ratify {}`",
                    self.id
                )
            }
            _ if self.is_rejected_by_file() => self.way_to_reopen(),
            DecisionStatus::Proposed => format!("accept or reject {} first", self.id),
            _ => format!(
                "`cleo adr show {}` tells its history; a new proposal can take its place",
                self.id
            ),
        };
        let cause = format!(
            "{} is {}, and a decision must be {from} to become {to}",
            self.name(),
            self.status
        );
        Err(Code::LifecycleTransitionInvalid.because(cause).fix(fix))
    }
}

impl Audited for Decision {
    const ENTITY: Entity = Entity::Decision;

    fn label(&self) -> String {
        self.id.to_string()
    }

    fn key(&self) -> String {
        self.uid.to_string()
    }

    fn state(&self) -> String {
        let level = self
            .approval_level
            .map_or("unapproved".into(), |level| level.to_string());
        let successor = self
            .superseded_by_id
            .map(|id| format!(" by {id}"))
            .unwrap_or_default();
        let waiting = if self.awaits_reconciling {
            " unreconciled"
        } else {
            ""
        };
        format!(
            "{}{successor} {level}{waiting} {}",
            self.status,
            self.content_hash()
        )
    }
}

/// One decision taking the place of another. A proposal's is only intended until it is accepted.
#[derive(Clone, Copy, Debug)]
pub struct Supersession {
    pub old_id: DecisionId,
    pub new_id: DecisionId,
    pub in_effect: bool,
}

keyword! {
    EvidenceType, "evidence type" {
        Research = "research",
        Consensus = "consensus",
        Specification = "specification",
        Task = "task",
        External = "external",
    }
}

keyword! {
    Bearing, "relationship" {
        Supports = "supports",
        Contradicts = "contradicts",
        Supersedes = "supersedes",
        Implements = "implements",
        Validates = "validates",
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DecisionEvidence {
    pub decision_id: DecisionId,
    pub evidence_type: EvidenceType,
    pub reference_id: String,
    pub reference_title: Option<String>,
    pub relationship: Bearing,
    pub created_at: Timestamp,
}

#[cfg(test)]
mod tests;

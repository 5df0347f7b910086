//! The hash-chained journal: what happened, as events that people read.

use serde::{Deserialize, Serialize};

use crate::task::TaskStatus;
use crate::{Keyword, Timestamp, digest, keyword};

keyword! {
    Entity, "kind of record" {
        Project = "project",
        Policy = "policy",
        Approver = "approver",
        Approval = "approval",
        Request = "request",
        Decision = "decision",
        Manifest = "manifest",
        Spec = "specification",
        Pipeline = "pipeline",
        Flag = "flag",
        RemoteLink = "remote_link",
        Task = "task",
        LedgerEntry = "ledger_entry",
        ExecutionRecord = "execution_record",
        Evidence = "evidence",
        Agent = "agent",
        Session = "session",
        Context = "context",
        SmallDecision = "small_decision",
        Pattern = "pattern",
        Learning = "learning",
    }
}

keyword! {
    Event, "event" {
        ProjectCreated = "project_created",
        StoreRestored = "store_restored",
        StoreRebuilt = "store_rebuilt",
        StoreMoved = "store_moved",
        ProjectShared = "project_shared",
        EntryRefused = "entry_refused",
        RecordArrived = "record_arrived",
        DataImported = "data_imported",
        DataMigrated = "data_migrated",
        RecordImported = "record_imported",
        RecordRenumbered = "record_renumbered",
        PolicySet = "policy_set",
        ApproverAdded = "approver_added",
        ApproverRemoved = "approver_removed",
        ApprovalRequested = "approval_requested",
        ApprovalGiven = "approval_given",
        ApprovalImported = "approval_imported",
        RequestDismissed = "request_dismissed",
        DecisionProposed = "decision_proposed",
        DecisionImported = "decision_imported",
        DecisionEdited = "decision_edited",
        DecisionAmended = "decision_amended",
        RemarkAdded = "remark_added",
        DecisionLinked = "decision_linked",
        DecisionRecorded = "decision_recorded",
        DecisionRejected = "decision_rejected",
        DecisionSuperseded = "decision_superseded",
        DecisionDeprecated = "decision_deprecated",
        DecisionReconciled = "decision_reconciled",
        ManifestAdded = "manifest_added",
        SpecAdded = "spec_added",
        SpecChanged = "spec_changed",
        PipelineCreated = "pipeline_created",
        PipelineChanged = "pipeline_changed",
        GateFailed = "gate_failed",
        ItemFlagged = "item_flagged",
        ItemReconciled = "item_reconciled",
        TaskCreated = "task_created",
        TaskUpdated = "task_updated",
        TaskNoted = "task_noted",
        TaskGrounded = "task_grounded",
        TaskMoved = "task_moved",
        TaskCompleted = "task_completed",
        TaskTakenOver = "task_taken_over",
        LedgerAppended = "ledger_appended",
        ExecutionRecorded = "execution_recorded",
        EvidenceCollected = "evidence_collected",
        EvidenceInvalidated = "evidence_invalidated",
        RunStarted = "run_started",
        TryStarted = "try_started",
        TryEnded = "try_ended",
        AgentRegistered = "agent_registered",
        AgentRemoved = "agent_removed",
        RecordRepaired = "record_repaired",
        TestsRun = "tests_run",
        SuggestionAnswered = "suggestion_answered",
        KnowledgeTransferred = "knowledge_transferred",
        RemoteLinked = "remote_linked",
        SessionStarted = "session_started",
        SessionResumed = "session_resumed",
        SessionEnded = "session_ended",
        ContextSaved = "context_saved",
        MemoryStored = "memory_stored",
        MemoryRepeated = "memory_repeated",
        MemoryUpdated = "memory_updated",
        MemoryLinked = "memory_linked",
        MemorySuperseded = "memory_superseded",
        MemoryRetracted = "memory_retracted",
    }
}

/// A record that the journal tells of, with its state after each event.
///
/// `key` and `state` must not change: they vouch for what a store held before it had a log.
pub trait Audited {
    const ENTITY: Entity;

    /// What people call it.
    fn label(&self) -> String;
    /// What identifies it for good.
    fn key(&self) -> String;
    /// All of it that a gate reads.
    fn state(&self) -> String;
}

/// The end of a store's own chain.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Head {
    pub seq: i64,
    pub hash: String,
}

/// Kinds of events and records are text here, since other tools' histories bring their own.
#[derive(Clone, Debug)]
pub struct Entry {
    pub origin: String,
    pub seq: i64,
    pub event_type: String,
    pub entity_type: String,
    pub entity_id: String,
    pub entity_key: String,
    pub state: Option<String>,
    pub session_id: Option<String>,
    pub agent: Option<String>,
    /// JSON, kept as the bytes that were hashed.
    pub details: String,
    pub created_at: Timestamp,
    pub hash: String,
}

/// The details of an entry that moves a task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskMove {
    pub from: TaskStatus,
    pub to: TaskStatus,
    pub reason: Option<String>,
}

impl Entry {
    /// Its move, if it aborted, failed, blocked or reopened a task.
    pub fn setback(&self) -> Option<TaskMove> {
        use TaskStatus::*;

        if self.event_type != Event::TaskMoved.as_str() {
            return None;
        }
        let moved: TaskMove = serde_json::from_str(&self.details).ok()?;
        (matches!(moved.to, Aborted | Failed | Blocked) || moved.from == Done).then_some(moved)
    }

    /// The hash that this entry has when it follows `previous`.
    pub fn hash_after(&self, previous: &str) -> String {
        digest::of_fields([
            previous,
            &self.origin,
            &self.seq.to_string(),
            &self.event_type,
            &self.entity_type,
            &self.entity_id,
            &self.entity_key,
            self.state.as_deref().unwrap_or_default(),
            self.session_id.as_deref().unwrap_or_default(),
            self.agent.as_deref().unwrap_or_default(),
            &self.details,
            &self.created_at.to_string(),
        ])
    }
}

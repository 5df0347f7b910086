//! The hash-chained journal, and the records whose state it vouches for.

use crate::{Timestamp, digest, keyword};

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
        StoreMoved = "store_moved",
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

/// A record that rules depend on. Each change of it is journaled with its new state, and
/// verification compares the last journaled state with the stored one.
///
/// `key` and `state` are part of the stored format: a change to either needs a migration.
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

impl Entry {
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

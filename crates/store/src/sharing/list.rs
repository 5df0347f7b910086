//! The one list of what may leave a clone. A table that is not here stays.

use super::{Shared, Treatment::*};

const fn table(table: &'static str, released: &'static str) -> Shared {
    Shared {
        table,
        released,
        added: "",
        local: "",
        logged: "",
        is_verbatim: false,
        treated: &[],
    }
}

macro_rules! memory_columns {
    ($own:literal) => {
        concat!(
            $own,
            " id uid author standing paths_json repeats_json superseded_by_id
              retracted_at retracted_by retraction_reason updated_at"
        )
    };
}

pub(super) static SHARED: &[Shared] = &[
    Shared {
        added: "assignee not_before",
        local: "version workspace_json claimed_in handed_off_at",
        logged: "version workspace_json claimed_in handed_off_at",
        treated: &[("reason", Report), ("workspace_json", Folder)],
        ..table(
            "tasks",
            "id uid title type status reason blocked_from priority size parent_id spec_id
             labels_json files_json protocol governed profile claimed_by lease lease_expires_at
             created_by created_at updated_at started_at completed_at description
             acceptance_json checks_json review_json",
        )
    },
    table("task_dependencies", "task_id depends_on_id"),
    table("task_relations", "task_id type other_id"),
    Shared {
        treated: &[("text", Report)],
        ..table("task_notes", "task_id text author created_at")
    },
    Shared {
        added: "uid subject_uid kind text author recipient created_at",
        // It may hold an edit of a proposal that was never committed.
        local: "reviewed",
        treated: &[("text", Report)],
        ..table("remarks", "")
    },
    Shared {
        added: "rules_json scope_json part own_id unknown_status",
        is_verbatim: true,
        ..table(
            "decisions",
            "id uid title status reason date file_path dialect epic_id consensus_manifest_id
         supersedes_id superseded_by_id governs_json forbid_json keywords_json summary
         approval_level approval_channel approved_by accepted_by accepted_at awaits_reconciling
         proposed_by created_at updated_at consequences_json context rationale content",
        )
    },
    table(
        "decision_evidence",
        "decision_id evidence_type reference_id reference_title relationship created_at",
    ),
    table(
        "task_decisions",
        "task_id decision_id created_at retired_at",
    ),
    table(
        "remote_links",
        "uid task_id tie project_id target_uid project_name target_number title created_at
         retired_at",
    ),
    table(
        "document_manifest",
        "id uid title file_path date status agent_type epic_id task_id topics_json
         key_findings_json actionable needs_followup_json linked_tasks_json consensus_json
         from_draft created_by created_at",
    ),
    table(
        "specifications",
        "id uid title status version epic_id decision_id manifest_id created_at updated_at content",
    ),
    table(
        "review_flags",
        "uid decision_id item_id kind pauses note resolution created_at resolved_at",
    ),
    table(
        "lifecycle_pipelines",
        "id epic_id profile status current_stage created_at updated_at detached",
    ),
    table(
        "lifecycle_stages",
        "id pipeline_id stage_name status started_at completed_at artifacts_json agent_id",
    ),
    table(
        "lifecycle_transitions",
        "pipeline_id from_stage to_stage from_status to_status reason triggered_by created_at",
    ),
    table(
        "lifecycle_gate_results",
        "pipeline_id stage_name gate_status enforcement_mode missing_prerequisites_json message
         created_at",
    ),
    table(
        "lifecycle_evidence",
        "pipeline_id stage_name evidence_type reference_id reference_title created_at",
    ),
    Shared {
        treated: &[("body_json", Report)],
        ..table("ledger_entries", "task_id body_json")
    },
    Shared {
        treated: &[("body_json", Report)],
        ..table("execution_records", "task_id body_json")
    },
    Shared {
        treated: &[("checks_json", Runs)],
        ..table(
            "evidence_bundles",
            "uid task_id status signal task_hash tree_hash changed_files_json reach_json
             checks_json created_at",
        )
    },
    Shared {
        treated: &[
            ("decision", Wording),
            ("rationale", Wording),
            ("alternatives_json", Detail),
            ("context_phase", Detail),
            ("paths_json", Detail),
            ("repeats_json", Detail),
            ("cites_json", Detail),
        ],
        added: "cites_json private",
        ..table(
            "brain_decisions",
            memory_columns!(
                "type decision rationale confidence outcome alternatives_json context_epic_id
                 context_task_id context_phase created_at"
            ),
        )
    },
    Shared {
        treated: &[
            ("pattern", Wording),
            ("context", Wording),
            ("anti_pattern", Detail),
            ("mitigation", Detail),
            ("paths_json", Detail),
            ("repeats_json", Detail),
            ("cites_json", Detail),
        ],
        added: "cites_json private",
        ..table(
            "brain_patterns",
            memory_columns!(
                "type pattern context frequency success_rate impact anti_pattern mitigation
                 examples_json extracted_at"
            ),
        )
    },
    Shared {
        treated: &[
            ("insight", Wording),
            ("source", Wording),
            ("application", Detail),
            ("paths_json", Detail),
            ("repeats_json", Detail),
            ("cites_json", Detail),
        ],
        added: "cites_json private",
        ..table(
            "brain_learnings",
            memory_columns!(
                "insight source confidence actionable application applicable_types_json created_at"
            ),
        )
    },
    table(
        "brain_memory_links",
        "memory_type memory_id task_id link_type created_at",
    ),
    table("originals", "uid source old_id digest fields_json"),
    table("aliases", "alias uid entity"),
    // The rest travel only in the shared log. Of the settings, only the policy does.
    table("schema_meta", "key value"),
    table("decision_supersessions", "old_id new_id in_effect"),
    table(
        "approvers",
        "fingerprint name public_key added_at removed_at",
    ),
    Shared {
        is_verbatim: true,
        ..table(
            "approvals",
            "id action level channel approver created_at signature statement_json",
        )
    },
    table("approval_subjects", "subject_uid approval_id"),
    Shared {
        treated: &[("summary", Report)],
        ..table(
            "approval_requests",
            "action subject summary command requested_by created_at",
        )
    },
    Shared {
        treated: &[
            ("note", Report),
            ("next_action", Report),
            ("handoff_json", Report),
        ],
        ..table(
            "sessions",
            "id uid agent epic_id note next_action started_at resumed_at ended_at handoff_json",
        )
    },
    table("suggestion_answers", "key answer answered_by created_at"),
    table("imported_proofs", "key"),
    table("number_blocks", "kind first_number last_number holder"),
    Shared {
        treated: &[("reason", Report)],
        ..table(
            "refused_entries",
            "uid agent summary reason content created_at",
        )
    },
    table("offered_entries", "uid"),
    table("clone_writes", "created_at clone_id account"),
];

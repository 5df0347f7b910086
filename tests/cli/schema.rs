//! The tables, and the rows that each step leaves in them: SCHEMA and EVID.

use serde_json::json;

use crate::world::World;

const TWELVE_TABLES: [&str; 12] = [
    "decisions",
    "decision_evidence",
    "task_decisions",
    "lifecycle_pipelines",
    "lifecycle_stages",
    "lifecycle_transitions",
    "lifecycle_gate_results",
    "lifecycle_evidence",
    "document_manifest",
    "audit_logs",
    "compliance",
    "token_usage",
];

#[test]
fn schema_001_all_twelve_tables_exist() {
    let world = World::new();
    for table in TWELVE_TABLES {
        assert_eq!(world.sql(&format!("SELECT COUNT(*) FROM {table}")).len(), 1);
    }
}

#[test]
fn schema_002_timestamps_are_utc_text_with_a_default() {
    let world = World::new();
    world.sql("INSERT INTO compliance (source_id) VALUES ('T001')");
    assert_eq!(
        world.sql("SELECT COUNT(*) FROM compliance WHERE created_at LIKE '2___-__-__%'"),
        ["1"]
    );
    assert_eq!(
        world.sql(
            "SELECT COUNT(*) FROM audit_logs WHERE created_at NOT LIKE '____-__-__T__:__:__.___Z'"
        ),
        ["0"]
    );
}

#[test]
fn schema_003_lists_are_json_text_in_json_columns() {
    let world = World::new();
    world.propose("Keep one file");
    assert_eq!(
        world.sql("SELECT key_findings_json FROM document_manifest WHERE agent_type = 'research'"),
        [r#"["Files are fast"]"#]
    );
    assert_eq!(
        world.sql("SELECT consequences_json FROM decisions"),
        [r#"{"positive":["Simple set-up"],"negative":["One writer at a time"]}"#]
    );
}

#[test]
fn schema_004_every_index_is_named_idx() {
    let indexes = World::on_sqlite()
        .sql("SELECT name FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL");
    assert!(
        indexes.iter().all(|name| name.starts_with("idx_")),
        "{indexes:?}"
    );
    for name in [
        "idx_decisions_status",
        "idx_decision_evidence_ref",
        "idx_stages_pipeline",
        "idx_audit_entity",
        "idx_token_usage_created",
    ] {
        assert!(indexes.contains(&name.to_owned()), "{name}");
    }
}

#[test]
fn schema_005_the_children_of_pipelines_and_decisions_go_with_them() {
    let world = World::new();
    world.built();
    let children = || {
        TWELVE_TABLES[1..8]
            .iter()
            .map(|table| world.sql(&format!("SELECT COUNT(*) FROM {table}")).concat())
            .collect::<Vec<_>>()
    };
    assert!(children().iter().all(|count| count != "0"));

    world.sql("DELETE FROM lifecycle_pipelines");
    world.sql("DELETE FROM decisions");
    assert_eq!(children(), ["0"; 7]);
}

#[test]
fn schema_006_a_decisions_status_is_one_of_the_enum() {
    let world = World::new();
    world.propose("Keep one file");
    assert!(
        world
            .try_sql("UPDATE decisions SET status = 'approved'")
            .is_err()
    );
    for status in ["accepted", "rejected", "superseded", "deprecated"] {
        world.sql(&format!("UPDATE decisions SET status = '{status}'"));
    }
}

#[test]
fn schema_007_the_stage_names_include_adr() {
    let world = World::new();
    world.research(&world.epic());
    assert_eq!(
        world.sql("SELECT status FROM lifecycle_stages WHERE stage_name = 'adr'"),
        ["not_started"]
    );
    assert!(
        world
            .try_sql("UPDATE lifecycle_stages SET stage_name = 'design' WHERE stage_name = 'adr'")
            .is_err()
    );
}

#[test]
fn schema_008_the_schema_version_counts_the_migrations() {
    let migrations = std::fs::read_dir(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/crates/store/migrations"
    ))
    .unwrap()
    .count();
    assert_eq!(
        World::new().sql("SELECT value FROM schema_meta WHERE key = 'schema_version'"),
        [migrations.to_string()]
    );
}

/// The rule holds after the lifecycle, and verification names it once its rows are gone.
fn is_kept_and_checked(world: &World, rule: &str, breakage: &str) {
    world.verifies();
    world.sql(breakage);
    world.cleo(&["audit", "verify"]).exits(84).says(rule);
}

#[test]
fn evid_001_every_decision_has_consensus_evidence() {
    let world = World::new();
    world.propose("Keep one file");
    assert_eq!(
        world.sql(
            "SELECT evidence_type, reference_id, relationship FROM decision_evidence ORDER BY id"
        ),
        ["research|M001|supports", "consensus|M002|supports"]
    );
    is_kept_and_checked(
        &world,
        "EVID-001",
        "DELETE FROM decision_evidence WHERE evidence_type = 'consensus'",
    );
}

#[test]
fn evid_002_every_accepted_decision_is_recorded_in_the_journal() {
    let world = World::new();
    world.propose("Stays proposed");
    world.write(
        "docs/decisions/0007-old.md",
        "# 7. Old\n\n## Status\n\nAccepted\n",
    );
    world.cleo(&["adr", "sync"]).succeeds();
    world.accepted("Keep one file");
    assert_eq!(
        world.sql(
            "SELECT entity_id FROM audit_logs WHERE event_type = 'decision_recorded' ORDER BY id"
        ),
        ["ADR-007", "ADR-008"]
    );
}

#[test]
fn evid_003_every_move_of_a_stage_leaves_a_transition() {
    let world = World::new();
    world.accepted("Keep one file");
    assert_eq!(
        world.sql("SELECT from_stage, to_stage, from_status, to_status FROM lifecycle_transitions ORDER BY id"),
        ["|research|not_started|completed", "research|consensus|not_started|completed", "consensus|adr|not_started|in_progress", "adr|adr|in_progress|completed"]
    );
    is_kept_and_checked(
        &world,
        "EVID-003",
        "DELETE FROM lifecycle_transitions WHERE to_stage = 'consensus'",
    );
}

#[test]
fn evid_004_every_gate_check_leaves_a_result_even_when_it_fails() {
    let world = World::new();
    let epic = world.epic();
    world
        .cleo(&[
            "consensus",
            "add",
            &epic,
            "Which?",
            "--vote",
            "a:File:0.9:simple",
        ])
        .exits(80)
        .says("cleo research add");
    world.research(&epic);
    assert_eq!(
        world.sql("SELECT stage_name, gate_status, missing_prerequisites_json FROM lifecycle_gate_results ORDER BY id"),
        [r#"consensus|fail|["research"]"#, "research|pass|[]"]
    );
    is_kept_and_checked(&world, "EVID-004", "DELETE FROM lifecycle_gate_results");
}

#[test]
fn evid_005_supersession_is_written_on_both_records() {
    let world = World::new();
    world.supersede(&world.accepted("Keep one file"));
    assert_eq!(
        world.sql("SELECT status, supersedes_id, superseded_by_id FROM decisions ORDER BY id"),
        ["superseded||ADR-002", "accepted|ADR-001|"]
    );
    is_kept_and_checked(
        &world,
        "EVID-005",
        "UPDATE decisions SET supersedes_id = NULL",
    );
}

#[test]
fn evid_006_decomposed_tasks_are_linked_to_the_governing_decision() {
    let world = World::new();
    let built = world.built();
    assert_eq!(
        world.sql("SELECT task_id, decision_id, relationship FROM task_decisions ORDER BY task_id"),
        ["T002|ADR-001|implements", "T003|ADR-001|implements"]
    );
    assert_eq!(
        world.ok(
            "pipeline.decision.evidence",
            json!({"decisionId": built.decision})
        )["tasks"][1]["id"],
        "T003"
    );
    is_kept_and_checked(&world, "EVID-006", "DELETE FROM task_decisions");
}

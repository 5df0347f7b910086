//! `cleo migrate`, on small made-up files in the shapes that the first CLEO wrote.

use std::fs;

use serde_json::{Value, json};

use crate::world::{World, each};

const MANIFEST: &str = ".cleo/research/MANIFEST.jsonl";
const LOG: &str = ".cleo/todo-log.jsonl";
const TOKENS: &str = ".cleo/metrics/TOKEN_USAGE.jsonl";
const COMPLIANCE: &str = ".cleo/metrics/COMPLIANCE.jsonl";
const STAGES: &str = ".cleo/rcsd/T010/_manifest.json";
const TABLES: [&str; 8] = [
    "tasks",
    "sessions",
    "document_manifest",
    "compliance",
    "token_usage",
    "lifecycle_pipelines",
    "lifecycle_stages",
    "audit_logs",
];

fn jsonl(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn pretty(document: Value) -> String {
    format!("{document:#}\n")
}

fn task(id: &str, more: Value) -> Value {
    let mut task = json!({"id": id, "title": format!("Old {id}"), "status": "pending",
        "priority": "high", "createdAt": "2025-03-01T09:00:00Z"});
    let fields = task.as_object_mut().unwrap();
    fields.extend(more.as_object().unwrap().clone());
    task
}

fn write_tasks(world: &World, tasks: &[Value]) {
    world.write(".cleo/todo.json", pretty(json!({"tasks": tasks})));
}

fn logged(id: &str, action: &str, task: &str) -> Value {
    json!({"id": id, "timestamp": "2025-03-02T10:00:00Z", "action": action, "taskId": task,
        "actor": "claude", "sessionId": "session_a", "details": "by hand", "before": null})
}

fn tokens(count: u32) -> Value {
    json!({"timestamp": "2025-03-02T10:00:00Z", "event_type": "session_start", "source": "session",
        "estimated_tokens": count, "session_id": null, "context": {"session_id": "session_a"}})
}

fn write_every_source(world: &World) {
    let notes = json!(["2025-03-01 11:00:00 UTC: Ask the kiln team",
        {"timestamp": "2025-03-01T12:00:00Z", "content": "They agree"}]);
    write_tasks(
        world,
        &[
            task("T010", json!({"type": "epic"})),
            task(
                "T011",
                json!({"parentId": "T010", "depends": ["T004"], "notes": notes,
                "phase": "core", "files": ["src/kiln.rs", "/etc/kiln.conf"]}),
            ),
        ],
    );
    let archived = task(
        "T004",
        json!({"status": "cancelled", "cancelReason": "Not needed"}),
    );
    world.write(
        ".cleo/todo-archive.json",
        pretty(json!({"archivedTasks": [archived]})),
    );
    let session = json!({"id": "session_a", "status": "active", "agentId": "claude",
        "scope": {"type": "epic", "rootTaskId": "T010"}, "startedAt": "2025-03-02T09:00:00Z",
        "focus": {"sessionNote": "Glaze is next"}});
    world.write(
        ".cleo/sessions.json",
        pretty(json!({"sessions": [session]})),
    );

    let entry = json!({"id": "T011-kilns", "file": "kilns.md", "title": "Kiln options",
        "date": "2025-03-01", "status": "complete", "agent_type": "research", "topics": ["heat"],
        "key_findings": ["Gas fires faster"], "actionable": true, "linked_tasks": ["T011", "BUG-3"]});
    world.write(MANIFEST, jsonl(&[entry.clone(), entry]));
    world.write(LOG, jsonl(&[logged("log_1", "task_created", "T011")]));
    let decision = json!({"id": "dec-1", "taskId": "T011", "decision": "Use gas",
        "timestamp": "2025-03-02T11:00:00.250Z"});
    world.write(".cleo/audit/decisions.jsonl", jsonl(&[decision]));
    let score = json!({"timestamp": "2025-03-02T10:00:00Z", "source_id": "a1b2c3",
        "compliance": {"compliance_pass_rate": 1, "violation_count": 2, "violation_severity": "medium"},
        "_context": {"agent_type": "", "validation_score": 80}});
    world.write(COMPLIANCE, jsonl(&[score]));
    world.write(TOKENS, jsonl(&[tokens(5), tokens(5)]));
    let stages = json!({"epicId": "T010", "stages": {
        "research": {"status": "completed", "completedAt": "2025-03-01T10:00:00Z"},
        "specification": {"status": "pending"},
        "decomposition": {"status": "completed", "completedAt": "2025-03-01T11:00:00Z"}}});
    world.write(STAGES, pretty(stages));
}

fn legacy_world() -> World {
    let world = World::new();
    write_every_source(&world);
    world
}

fn migrate(world: &World) -> Value {
    world.ok("admin.migrate", json!({}))
}

fn sizes(world: &World) -> Vec<String> {
    let size = |table| world.sql(&format!("SELECT COUNT(*) FROM {table}"));
    TABLES.into_iter().flat_map(size).collect()
}

fn restore(world: &World, migrated: &Value) {
    let files = &migrated["files"];
    for (backup, path) in each(files, "backup").iter().zip(each(files, "path")) {
        fs::copy(world.root.join(backup), world.root.join(path)).unwrap();
    }
}

fn exists(world: &World, path: &str) -> bool {
    world.root.join(path).exists()
}

#[test]
fn mig_001_a_second_run_changes_nothing() {
    let world = legacy_world();
    let first = migrate(&world);
    let after_first = sizes(&world);
    world
        .cleo(&["migrate"])
        .succeeds()
        .says("Nothing to migrate");

    restore(&world, &first);
    let again = migrate(&world);
    assert_eq!(again["unchanged"], first["added"]);
    assert_eq!((&again["added"], &again["updated"]), (&json!(0), &json!(0)));
    assert_eq!(sizes(&world), after_first);
    world.verifies();
}

#[test]
fn mig_001_lines_appended_since_are_taken_in_once() {
    let world = World::new();
    for (lines, added) in [
        (&[1, 1][..], 2),
        (&[2], 1),
        (&[1, 1, 1, 3], 2),
        (&[2, 3], 0),
    ] {
        let lines: Vec<_> = lines.iter().map(|count| tokens(*count)).collect();
        world.write(TOKENS, jsonl(&lines));
        assert_eq!(migrate(&world)["added"], added);
    }
    let stored = world.sql("SELECT estimated_tokens FROM token_usage ORDER BY 1");
    assert_eq!(stored, ["1", "1", "1", "2", "3"]);
}

#[test]
fn mig_002_originals_become_backups_and_no_backup_is_overwritten() {
    let world = legacy_world();
    let written = world.read(LOG);
    world.write(&format!("{LOG}.bak"), "earlier");
    let before = sizes(&world);

    world
        .cleo(&["migrate", "--dry-run"])
        .succeeds()
        .says("Would take in 14 records");
    assert!(exists(&world, LOG) && !exists(&world, &format!("{STAGES}.bak")));
    assert_eq!(sizes(&world), before);

    migrate(&world);
    assert!(!exists(&world, LOG) && exists(&world, &format!("{STAGES}.bak")));
    assert_eq!(world.read(&format!("{LOG}.bak")), "earlier");
    assert_eq!(world.read(&format!("{LOG}.2.bak")), written);
}

#[test]
fn mig_003_rows_equal_parsed_lines() {
    let world = legacy_world();
    let migrated = migrate(&world);
    let sources = migrated["sources"].as_object().unwrap().iter();
    let added: Value = sources
        .map(|(name, counts)| (name.clone(), counts["added"].clone()))
        .collect();
    let expected = json!({"tasks": 2, "archive": 1, "sessions": 1, "manifest": 2, "pipelines": 3,
        "log": 1, "decisions": 1, "compliance": 1, "tokenUsage": 2});
    assert_eq!(added, expected);
    assert_eq!(sizes(&world)[..7], ["3", "1", "2", "1", "2", "1", "3"]);

    let score = "SELECT violation_severity, violation_count, validation_score, context_json FROM compliance";
    let kept = r#"{"compliance":{"violation_severity":"medium"}}"#;
    assert_eq!(world.sql(score), [format!("warning|2|80|{kept}")]);
    assert_eq!(
        world.sql("SELECT DISTINCT session_id FROM token_usage"),
        ["S001"]
    );
    let decision =
        "SELECT entity_type, entity_id FROM audit_logs WHERE event_type = 'decision_recorded'";
    assert_eq!(world.sql(decision), ["decision|dec-1"]);
}

#[test]
fn mig_003_a_row_that_goes_missing_undoes_the_whole_migration() {
    let world = World::on_sqlite();
    write_every_source(&world);
    world.sql("CREATE TRIGGER lose BEFORE INSERT ON token_usage BEGIN SELECT RAISE(IGNORE); END");
    let before = sizes(&world);

    world.cleo(&["migrate"]).exits(20).says("gained 0 rows");
    assert_eq!(sizes(&world), before);
    assert!(exists(&world, ".cleo/todo.json") && exists(&world, TOKENS));
}

#[test]
fn mig_004_malformed_lines_are_named_and_skipped() {
    let world = World::new();
    let (one, two) = (tokens(1), tokens(2));
    world.write(
        TOKENS,
        format!("\u{feff}{one}\r\n\r\n<<<<<<< HEAD\r\n{one}}}\r\n[]\r\n{two}\r\n{{\"cut"),
    );
    world.write(STAGES, "{\n  \"stages\": {");

    let mut ran = world.cleo(&["migrate"]).succeeds();
    for line in [3, 4, 5, 7] {
        ran = ran.says(&format!("{TOKENS}:{line} was skipped"));
    }
    ran.says(&format!("{STAGES}:2: the file is cut off"));
    assert_eq!(world.sql("SELECT COUNT(*) FROM token_usage"), ["2"]);
    assert!(exists(&world, STAGES) && !exists(&world, TOKENS));
}

#[test]
fn a_line_without_a_readable_time_is_kept_with_a_warning() {
    let world = World::new();
    world.write(TOKENS, jsonl(&[tokens(1), json!({"timestamp": "Tuesday"})]));
    world
        .cleo(&["migrate"])
        .succeeds()
        .says("no time like 2030-01-31 in 1 line");
    assert_eq!(
        world.sql("SELECT created_at FROM token_usage"),
        ["2025-03-02T10:00:00.000Z"; 2]
    );
}

#[test]
fn a_cut_off_task_list_stops_the_migration() {
    let world = legacy_world();
    world.write(".cleo/todo.json", "{\"tasks\": [");
    world.cleo(&["migrate"]).exits(2).says(".cleo/todo.json:1");
    assert!(exists(&world, LOG));
}

#[test]
fn mig_005_the_command_works_where_only_the_first_cleo_has_been() {
    let world = World::before_init();
    write_every_source(&world);
    world.write(".cleo/.gitignore", "*\n!todo.json");

    world.cleo(&["migrate"]).exits(8).says("cleo init");
    world.cleo(&["init"]).succeeds().says("cleo migrate");
    world
        .cleo(&["migrate"])
        .succeeds()
        .says("Took in 14 records from 9 files");
    world.cleo(&["status"]).succeeds();
    world.cleo(&["briefing"]).succeeds().says("Glaze is next");

    let untracked = world.git(&["status", "--porcelain", "--untracked-files=all"]);
    assert!(untracked.contains("config.toml") && !untracked.contains("cleo.db"));
}

#[test]
fn mig_006_the_schema_version_is_brought_up_to_date() {
    let world = legacy_world();
    let version = || world.sql("SELECT value FROM schema_meta WHERE key = 'schema_version'");
    let current = version();
    crate::store::downgrade(&world, 2);
    assert_eq!(version(), ["2"]);

    assert_eq!(migrate(&world)["added"], 14);
    assert_eq!(version(), current);
}

#[test]
fn mig_007_the_backups_restore_what_there_was() {
    let world = legacy_world();
    let migrated = migrate(&world);
    restore(&world, &migrated);

    let untouched = World::before_init();
    write_every_source(&untouched);
    for path in each(&migrated["files"], "path") {
        assert_eq!(world.read(&path), untouched.read(&path));
    }
}

#[test]
fn tasks_keep_their_numbers_links_and_history() {
    let world = legacy_world();
    migrate(&world);

    let shown = world.cleo(&["show", "T011"]).succeeds();
    shown.says("T010").says("src/kiln.rs").says("They agree");
    world.cleo(&["show", "T004"]).succeeds().says("Not needed");
    assert_eq!(
        world.sql("SELECT depends_on_id FROM task_dependencies"),
        ["T004"]
    );
    assert_eq!(
        world.sql("SELECT created_at FROM task_notes ORDER BY id"),
        ["2025-03-01T11:00:00.000Z", "2025-03-01T12:00:00.000Z"]
    );
    let history = world.cleo(&["audit", "list", "T011"]).succeeds();
    history.says("2025-03-02T10:00:00").says("task_created");
    assert_eq!(world.add(json!({"title": "New"})), "T012");
}

#[test]
fn history_follows_a_task_whose_number_was_taken() {
    let world = World::new();
    world.add(json!({"title": "Ours"}));
    world.add(json!({"title": "Ours too"}));
    let reused = task(
        "T005",
        json!({"title": "Namesake", "createdAt": "2024-01-01T00:00:00Z"}),
    );
    write_tasks(
        &world,
        &[task("T001", json!({})), task("T005", json!({})), reused],
    );
    let lines = [
        logged("a", "task_start", "T001"),
        logged("b", "task_deleted", "T002"),
    ];
    world.write(LOG, jsonl(&lines));

    world.cleo(&["migrate"]).succeeds().says("T001 was taken");
    assert_eq!(
        world.sql("SELECT id, title FROM tasks WHERE number > 2 ORDER BY number"),
        ["T005|Old T005", "T006|Old T001", "T007|Namesake"]
    );
    let labels = world.sql("SELECT entity_id FROM audit_logs WHERE agent = 'claude' ORDER BY id");
    assert_eq!(labels, ["T006", "legacy:T002"]);
}

#[test]
fn a_task_that_changed_in_a_later_file_is_updated() {
    let world = World::new();
    write_tasks(&world, &[task("T001", json!({}))]);
    migrate(&world);
    let done = json!({"status": "done", "completedAt": "2025-04-01T00:00:00Z"});
    write_tasks(&world, &[task("T001", done)]);

    assert_eq!(migrate(&world)["updated"], 1);
    assert_eq!(world.sql("SELECT status FROM tasks"), ["done"]);
}

#[test]
fn the_log_is_read_as_a_document_as_lines_or_as_both() {
    let world = World::new();
    let [a, b, c] = ["a", "b", "c"].map(|id| logged(id, "task_updated", "T001"));
    let december = json!({"operation": "create", "task_id": "T002", "user": "kim",
        "timestamp": "2024-12-01T00:00:00Z"});
    world.write(
        ".claude/todo-log.json",
        pretty(json!({"entries": [december, a]})),
    );
    world.write(
        LOG,
        pretty(json!({"entries": [a]})) + &jsonl(&[b]) + "oops\n",
    );
    world.write(".cleo/tasks-log.jsonl", jsonl(&[c]));

    let ran = world.cleo(&["migrate"]).json().succeeds();
    let log = &ran.result()["sources"]["log"];
    assert_eq!(
        [&log["added"], &log["unchanged"], &log["skipped"]],
        [4, 1, 1]
    );
    ran.says(&format!(
        "{LOG}:{}",
        world.read(&format!("{LOG}.bak")).lines().count()
    ));
    let oldest = "SELECT event_type, agent FROM audit_logs WHERE entity_id = 'T002'";
    assert_eq!(world.sql(oldest), ["task_created|kim"]);
}

#[test]
fn research_is_read_in_its_drifted_shapes() {
    let world = legacy_world();
    let drifted = json!({"taskId": "T011", "type": "Review", "output": "glaze.md", "status": "done",
        "timestamp": "2025-04-01T23:30:00-08:00", "summary": "Glazes crack when cooled fast",
        "key_findings": {"limit": "40 degrees an hour"}, "needs_followup": true, "wave": 3});
    world.write(".cleo/agent-outputs/MANIFEST.jsonl", jsonl(&[drifted]));
    world.write(".cleo/agent-outputs/glaze.md", "");
    migrate(&world);

    let entry = world.ok("memory.manifest.show", json!({"manifestId": "M003"}));
    let fields = ["file", "date", "status", "agentType", "epicId"].map(|name| &entry[name]);
    assert_eq!(
        fields,
        [
            ".cleo/agent-outputs/glaze.md",
            "2025-04-01",
            "complete",
            "review",
            "T010"
        ]
    );
    assert_eq!(entry["findings"][0], "limit: 40 degrees an hour");
    let kept = &entry["original"]["fields"];
    assert_eq!(
        (&kept["status"], &kept["wave"]),
        (&json!("done"), &json!(3))
    );

    let found = world.ok(
        "memory.search",
        json!({"query": "cracking glaze", "kind": "research"}),
    );
    assert_eq!(each(&found, "id"), ["M003"]);
    let listed = world.ok("memory.manifest.list", json!({"epicId": "T010"}));
    assert_eq!(listed["total"], 3);
    let aliases = world.sql("SELECT alias FROM aliases WHERE entity = 'manifest' ORDER BY 1");
    assert_eq!(aliases, ["t011-kilns", "t011-kilns-2"]);
}

#[test]
fn old_stages_are_history_and_open_no_gate_of_a_person() {
    let world = legacy_world();
    let (done, skipped) = (json!({"state": "completed"}), json!({"state": "skipped"}));
    let stages = json!({"taskId": "T010", "status": {"research": done, "consensus": done,
        "adr": skipped, "specification": skipped, "decomposition": done}});
    world.write(STAGES, pretty(stages));
    world.write(LOG, jsonl(&[logged("a", "approval_given", "T010")]));
    migrate(&world);

    let pipeline = world.ok("pipeline.show", json!({"epicId": "T010"}));
    assert_eq!(
        each(&pipeline["stages"], "status")[..5],
        [
            "completed",
            "completed",
            "not_started",
            "skipped",
            "completed"
        ]
    );
    world
        .cleo(&["start", "T011"])
        .exits(80)
        .says("no person has accepted");
    let history = world.cleo(&["audit", "list", "T010"]).succeeds();
    history.says("legacy_approval_given");
    world.verifies();
}

#[test]
fn stages_of_an_epic_that_is_gone_govern_no_later_task() {
    let world = World::new();
    let stages = json!({"taskId": "T001", "status": {"research": {"state": "skipped"}}});
    world.write(".cleo/rcasd/T001/_manifest.json", pretty(stages));
    world.cleo(&["migrate"]).succeeds().says("history only");
    assert_eq!(
        world.sql("SELECT status FROM lifecycle_stages"),
        ["skipped"]
    );
    assert_eq!(world.ok("pipeline.list", json!({}))["total"], 0);

    let epic = world.add(json!({"title": "New", "type": "epic"}));
    let pipeline = world.ok("pipeline.init", json!({"epicId": epic}));
    assert_eq!(pipeline["stages"][0]["status"], "not_started");
    world.verifies();
}

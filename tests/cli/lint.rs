//! Lint, its repairs, and test runs on record.

use serde_json::{Value, json};

use crate::world::{ADR_TEXT, World, each, id};

/// Each finding as its rule and place.
fn found(report: &Value) -> Vec<String> {
    let pairs = each(report, "rule").into_iter().zip(each(report, "place"));
    pairs
        .map(|(rule, place)| format!("{rule} {place}"))
        .collect()
}

fn lint(world: &World) -> Vec<String> {
    found(&world.ok("check.lint", json!({})))
}

/// The world gives all its epics one title, which lint would call duplicates.
fn retitle(world: &World, epic: &str) {
    world.cleo(&["update", epic, "--title", "Other"]).succeeds();
}

fn protocol(world: &World, target: &str) -> Value {
    world.ok("check.protocol", json!({"target": target}))
}

fn broken(world: &World, target: &str) -> Vec<String> {
    each(&protocol(world, target)["violations"], "requirement")
}

/// With the document that its research names.
fn sound_world() -> World {
    let world = World::new();
    world.write("notes.md", "Files are fast.");
    world
}

fn import_beads(world: &World, rows: &[Value]) {
    let line = |row: &Value| {
        let mut bead = json!({"status": "open", "priority": 2, "issue_type": "task",
            "created_at": "2025-03-01T10:00:00Z", "updated_at": "2025-03-02T10:00:00Z"});
        bead.as_object_mut()
            .unwrap()
            .extend(row.as_object().unwrap().clone());
        format!("{bead}\n")
    };
    world.write("issues.jsonl", rows.iter().map(line).collect::<String>());
    world
        .cleo(&["import", "issues.jsonl", "--from", "beads"])
        .succeeds();
}

fn edge(from: &str, kind: &str, to: &str) -> Value {
    json!([{"issue_id": from, "depends_on_id": to, "type": kind}])
}

#[test]
fn a_project_that_went_by_the_rules_has_no_finding_even_after_a_supersession() {
    let world = sound_world();
    let built = world.built();
    world.cleo(&["done", &built.tasks[0]]).succeeds();
    assert_eq!(lint(&world), [""; 0]);

    retitle(&world, &built.epic);
    let successor = world.supersede(&built.decision);
    assert_eq!(lint(&world), [""; 0]);
    let judged = protocol(&world, &built.decision);
    assert_eq!(
        (&judged["valid"], &judged["score"]),
        (&json!(true), &json!(100))
    );
    assert!(
        judged["kept"]
            .as_array()
            .unwrap()
            .contains(&json!("ADR-005"))
    );
    assert_eq!(
        protocol(&world, &successor)["unjudged"],
        json!(["ADR-010", "ADR-012"])
    );

    world
        .cleo(&["reconcile", &built.decision, "--keep-all"])
        .signed()
        .succeeds();
    world
        .cleo(&["lint"])
        .succeeds()
        .says("Nothing found")
        .says("3 rules of the protocols");
}

#[test]
fn every_numbered_rule_is_in_the_table_and_every_rule_is_in_the_manual() {
    let rules = each(&World::new().ok("check.rules", json!({})), "id");
    let adr = (1..=8)
        .chain(10..=13)
        .chain(20..=22)
        .map(|number| format!("ADR-{number:03}"));
    for rule in adr.chain((1..=7).map(|number| format!("DELIN-{number:03}"))) {
        assert!(rules.contains(&rule), "{rule}");
    }
    for rule in rules {
        assert!(
            include_str!("../../docs/lint.md").contains(&format!("`{rule}`")),
            "{rule}"
        );
    }
}

#[test]
fn adr_001_011_013_advise_on_a_proposal_until_a_person_has_ruled() {
    let world = sound_world();
    let (old, epic) = (world.accepted("Use a server"), world.epic());
    world.research(&epic);
    let vote = |voter, option| json!({"voter": voter, "option": option, "confidence": 0.8, "rationale": "Because"});
    let votes = [vote("one", "A file"), vote("two", "A server")];
    let tie = world.ok(
        "pipeline.consensus.record",
        json!({"epicId": epic, "question": "Which?", "votes": votes}),
    );
    let proposal = json!({"title": "Keep one file", "content": ADR_TEXT.replace("* A server\n", ""),
        "epicId": epic, "consensusManifestId": id(&tie), "supersedes": old});
    let new = id(&world
        .call("pipeline.decision.propose", proposal)
        .exits(65)
        .result());

    assert_eq!(broken(&world, &new), ["ADR-001", "ADR-011", "ADR-013"]);
    assert_eq!(protocol(&world, &new)["score"], 85);
    world.accept(&new);
    assert_eq!(broken(&world, &new), [""; 0]);
}

#[test]
fn adr_002_003_005_007_008_and_the_delin_rules_find_what_was_changed_behind_cleos_back() {
    let world = sound_world();
    let built = world.built();
    world.supersede(&built.decision);

    world.sql("DELETE FROM review_flags WHERE item_id IN ('SPEC-001', 'T002')");
    world
        .cleo(&["lint", "ADR-001"])
        .exits(6)
        .says("no flag: SPEC-001, T002");
    world.sql("DELETE FROM document_manifest WHERE agent_type = 'decision'");
    world.sql("UPDATE decisions SET consensus_manifest_id = 'M001', title = 'Another' WHERE id = 'ADR-001'");
    assert_eq!(
        broken(&world, "ADR-001"),
        ["ADR-002", "ADR-003", "ADR-005", "ADR-007"]
    );

    world.sql("UPDATE decisions SET status = 'proposed' WHERE id = 'ADR-001'");
    world.sql("UPDATE specifications SET status = 'DRAFT'");
    assert!(broken(&world, "ADR-001").contains(&"ADR-008".into()));
    assert_eq!(broken(&world, &built.spec), ["DELIN-005"]);
    assert_eq!(
        broken(&world, &built.epic),
        ["DELIN-003", "DELIN-004", "DELIN-006"]
    );

    world.sql("UPDATE decisions SET epic_id = NULL");
    world.sql("DELETE FROM task_decisions");
    assert!(broken(&world, &built.epic).contains(&"DELIN-002".into()));
    let failure = world.cleo(&["lint"]).json().exits(6).envelope();
    assert_eq!(failure["error"]["details"]["valid"], false);
}

#[test]
fn adr_004_is_checked_on_a_draft_and_never_on_another_tools_decision() {
    let world = World::new();
    let file = "docs/adr/0001-use-a-queue.md";
    world.write(
        file,
        "# 1. Use a queue\n\n## Status\n\nAccepted\n\n## Decision\n\nWe queue.\n",
    );
    assert_eq!(lint(&world), [format!("ADR-006 {file}")]);
    world.cleo(&["adr", "sync"]).succeeds();
    assert_eq!(lint(&world), [""; 0]);

    world
        .cleo(&["lint", "--file", file])
        .exits(6)
        .says("ADR-004")
        .says("Rationale");
    assert_eq!(
        world.ok("check.protocol", json!({"content": ADR_TEXT}))["score"],
        100
    );
}

#[test]
fn delin_001_wants_a_verdict_without_requirements() {
    let world = sound_world();
    let epic = world.epic();
    world.research(&epic);
    let votes = [
        json!({"voter": "one", "option": "Writes MUST be atomic", "confidence": 0.9, "rationale": "Safe"}),
    ];
    let wordy = world.ok(
        "pipeline.consensus.record",
        json!({"epicId": epic, "question": "How?", "votes": votes}),
    );
    let voteless = world.ok(
        "memory.manifest.add",
        json!({"title": "Talk", "file": "notes.md", "agentType": "analysis"}),
    );
    assert_eq!(
        lint(&world),
        [wordy, voteless].map(|entry| format!("DELIN-001 {}", id(&entry)))
    );
}

#[test]
fn an_imports_faults_are_found_and_its_old_ids_still_name_them() {
    let world = World::new();
    import_beads(
        &world,
        &[
            json!({"id": "bd-a", "title": "Waits", "dependencies": edge("bd-a", "blocks", "bd-gone")}),
            json!({"id": "bd-b", "title": "Over", "status": "closed", "closed_at": "2025-02-01T10:00:00Z"}),
            json!({"id": "bd-c", "title": "Left", "dependencies": edge("bd-c", "parent-child", "bd-b")}),
            json!({"id": "bd-d", "title": "Twice"}),
            json!({"id": "bd-e", "title": "twice"}),
            json!({"id": "bd-f", "title": "Twice", "ephemeral": true}),
        ],
    );
    assert_eq!(
        lint(&world),
        [
            "dates T002",
            "duplicate T005",
            "dangling-link T001",
            "open-children T002"
        ]
    );
    assert_eq!(
        found(&world.ok("check.coherence.check", json!({}))),
        ["dangling-link T001", "open-children T002"]
    );
    assert_eq!(
        found(&world.ok("check.task", json!({"taskId": "bd-d"}))),
        ["duplicate T005"]
    );
    world
        .cleo(&["lint", "bd-a"])
        .succeeds()
        .says("bd-gone")
        .never_says("T002");
    world.cleo(&["lint", "T099"]).exits(4);
}

#[test]
fn migrated_stages_are_held_to_their_order_and_to_no_decision() {
    let world = World::new();
    let epic = |id| json!({"id": id, "title": id, "type": "epic", "status": "pending", "priority": "low", "createdAt": "2025-01-01T00:00:00Z"});
    world.write(
        ".cleo/todo.json",
        json!({"tasks": [epic("T001"), epic("T002"), epic("T003")]}).to_string(),
    );
    let done =
        |day| json!({"status": "completed", "completedAt": format!("2025-01-0{day}T00:00:00Z")});
    for (epic, stages) in [
        (
            "T001",
            json!({"research": done(2), "specification": done(3)}),
        ),
        (
            "T002",
            json!({"specification": {"status": "pending"}, "decomposition": done(3)}),
        ),
        ("T003", json!({"consensus": done(5), "release": done(4)})),
        ("T009", json!({"research": done(2)})),
    ] {
        world.write(
            &format!(".cleo/rcsd/{epic}/_manifest.json"),
            json!({"epicId": epic, "stages": stages}).to_string(),
        );
    }
    world.cleo(&["migrate"]).succeeds();
    assert_eq!(
        lint(&world),
        [
            "stage-order T002",
            "stage-order T003",
            "dangling-reference T009"
        ]
    );
    world
        .cleo(&["lint"])
        .succeeds()
        .says("consensus was completed after release");
}

#[test]
fn cycles_orphans_and_waits_without_end_are_found() {
    let world = World::new();
    let first = world.add(json!({"title": "One"}));
    let second = world.add(json!({"title": "Two", "depends": [first]}));
    let failed = world.add(json!({"title": "Three"}));
    world.add(json!({"title": "Four", "depends": [failed]}));
    world.sql("INSERT INTO task_dependencies (task_id, depends_on_id) VALUES ('T001', 'T002')");
    world.sql("UPDATE tasks SET status = 'failed' WHERE id = 'T003'");
    world.sql("UPDATE tasks SET type = 'subtask' WHERE id = 'T004'");

    assert_eq!(
        each(&world.ok("check.lint", json!({})), "rule"),
        ["cycle", "dead-dependency", "orphan"]
    );
    for task in [first, second] {
        world
            .cleo(&["lint", &task])
            .exits(6)
            .says("waits for itself")
            .says("--remove-depends");
    }
}

#[test]
fn a_large_report_is_grouped_by_rule_and_paged() {
    let world = World::new();
    let row = |number| {
        let id = format!("bd-{number}");
        json!({"id": id, "title": id, "dependencies": edge(&id, "blocks", "bd-gone")})
    };
    import_beads(&world, &(1..=12).map(row).collect::<Vec<_>>());

    world
        .cleo(&["lint"])
        .succeeds()
        .says("12 warnings")
        .says("7 more: cleo lint --rule dangling-link");
    let page = world.ok(
        "check.lint",
        json!({"rule": "dangling-link", "limit": 2, "offset": 9}),
    );
    assert_eq!(each(&page, "place"), ["T010", "T011"]);
    assert_eq!(
        (&page["total"], &page["nextOffset"]),
        (&json!(12), &json!(11))
    );
}

#[test]
fn a_repair_is_previewed_and_journaled() {
    let world = sound_world();
    let file = world.file_of(&world.accepted("Keep one file"));
    let text = world.read(&file);
    std::fs::remove_file(world.root.join(&file)).unwrap();
    world.sql(r#"UPDATE tasks SET labels_json = '["db","db"]', completed_at = created_at"#);
    let repaired = || {
        world.sql(
            "SELECT entity_id FROM audit_logs WHERE event_type = 'record_repaired' ORDER BY id",
        )
    };

    assert_eq!(world.ok("check.intelligence.fix", json!({}))["total"], 3);
    world
        .cleo(&["lint", "--fix", "--dry-run"])
        .succeeds()
        .says("Would repair 3 findings");
    assert_eq!((lint(&world).len(), repaired().len()), (3, 0));

    world
        .cleo(&["lint", "--fix"])
        .succeeds()
        .says("Repaired 3 findings");
    assert_eq!(repaired(), ["T001", "ADR-001"]);
    assert_eq!((lint(&world).len(), world.read(&file)), (0, text));
    // The repair does not hide that the task was edited behind cleo's back.
    world.cleo(&["audit", "verify"]).exits(20).says("T001");
}

#[test]
fn a_repair_is_no_way_round_a_person_or_the_journal() {
    let world = sound_world();
    let drifted = world.file_of(&world.accepted("Keep one file"));
    world.edit(&drifted, "We keep one file.", "We keep two.");
    retitle(&world, "T001");
    let claimed = world.file_of(&world.propose("Add a cache"));
    world.edit(&claimed, "status: proposed", "status: accepted");
    let task = world.add(json!({"title": "Prove it", "governed": true}));
    world.sql(&format!(
        "UPDATE tasks SET status = 'done', claimed_by = 'forger' WHERE id = '{task}'"
    ));

    world
        .cleo(&["lint", "--fix"])
        .succeeds()
        .says("Repaired 1 finding");
    assert!(world.read(&drifted).contains("We keep two."));
    assert_eq!(world.decision("ADR-002")["status"], "proposed");
    assert_eq!(
        lint(&world),
        ["evidence project", "drift ADR-001", "stale-file ADR-002"]
    );
    world.cleo(&["audit", "verify"]).exits(20).says(&task);
}

#[test]
fn records_and_files_are_checked_against_their_schemas() {
    let world = World::new();
    world.write("tasks.jsonl", "\u{feff}{\"title\":\"Fine\"}\r\n\r\n{\"titel\":\"Typo\"}\r\n{\"title\":\"Odd\",\"priority\":\"asap\"}\r\n{oops\r\n");
    let checked = world.ok(
        "check.schema",
        json!({"file": "tasks.jsonl", "schema": "task"}),
    );
    assert_eq!(
        each(&checked, "place"),
        ["tasks.jsonl:3", "tasks.jsonl:4", "tasks.jsonl:5"]
    );
    world
        .cleo(&["lint", "--file", "tasks.jsonl", "--schema", "task"])
        .exits(6)
        .says("did you mean \"title\"");
    world
        .cleo(&["lint", "--file", "tasks.jsonl"])
        .exits(2)
        .says("needs a schema");

    let mut learning = world.ok(
        "memory.learning.store",
        json!({"insight": "Disks fail", "source": "ops", "confidence": 0.9}),
    );
    let valid = |data: &Value| {
        world.ok("check.schema", json!({"data": data, "schema": "learning"}))["valid"].clone()
    };
    assert_eq!(valid(&learning), true);
    learning["confidence"] = json!(9);
    assert_eq!(valid(&learning), false);

    world.write("broken.md", "---\nstatus: [\n---\n# A title\n");
    assert_eq!(
        world.ok("check.schema", json!({"file": "broken.md"}))["valid"],
        false
    );
    let task = world.add(json!({"title": "Named"}));
    world.sql("UPDATE tasks SET title = ' '");
    assert_eq!(
        found(&world.ok("check.schema", json!({"target": task}))),
        ["shape T001"]
    );
}

#[test]
fn a_test_run_leaves_the_store_unlocked_and_is_kept_whether_it_passes_or_fails() {
    let world = World::new();
    world.cleo(&["test"]).exits(8).says("check.tests");
    world.set_policy(
        "check.tests",
        &format!("'{}' add Meanwhile", env!("CARGO_BIN_EXE_cleo")),
    );
    world.cleo(&["test"]).succeeds().says("passed");
    assert_eq!(world.ok("tasks.list", json!({}))["total"], 1);
    world
        .cleo(&["test", "echo two failed; exit 3"])
        .exits(6)
        .says("exited with 3")
        .says("│ two failed");

    let kept =
        world.sql("SELECT details_json FROM audit_logs WHERE event_type = 'tests_run' ORDER BY id");
    let kept: Value = kept
        .iter()
        .map(|run| run.parse::<Value>().unwrap())
        .collect();
    assert_eq!(each(&kept, "passed"), ["true", "false"]);
    assert!(kept[1]["treeHash"].is_string());
    world.verifies();
}

#[test]
fn a_test_run_passes_no_check_of_a_governed_task() {
    let world = World::new();
    world.commit();
    let task = world.add(json!({"title": "Prove it", "governed": true}));
    world
        .cleo(&["review", &task, "--effort", "s", "--check", "tests=false"])
        .succeeds();
    world.cleo(&["start", &task]).succeeds();

    world.cleo(&["test", "true", "--task", &task]).succeeds();
    assert_eq!(world.task(&task)["status"], "in_progress");
    assert_eq!(world.sql("SELECT COUNT(*) FROM evidence_bundles"), ["0"]);
    world.cleo(&["verify", &task]).exits(6);
}

//! `cleo export`, and importing what it wrote.

use std::fs;

use serde_json::{Value, json};

use crate::world::{World, each};

pub fn records(jsonl: &str) -> Vec<Value> {
    jsonl
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

pub fn text_of(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn export(world: &World) -> String {
    let path = world.outside("export.jsonl");
    world.ok("admin.export", json!({"path": path}));
    fs::read_to_string(path).unwrap()
}

fn import(world: &World, content: impl AsRef<[u8]>) -> Value {
    let path = world.outside("import.jsonl");
    fs::write(&path, content).unwrap();
    world
        .call("admin.import", json!({"path": path}))
        .succeeds()
        .envelope()
}

/// Without what an import is meant to change: the journal grows, and approvals become `imported`.
fn comparable(jsonl: &str) -> Vec<Value> {
    let mut records = records(jsonl);
    records.retain(|record| record["record"] != "journal");
    for record in records.iter_mut().filter_map(Value::as_object_mut) {
        for field in [
            "level",
            "approvalLevel",
            "approvalChannel",
            "approvedBy",
            "acceptedAt",
        ] {
            record.shift_remove(field);
        }
    }
    records
}

fn with_a_history() -> World {
    let world = World::new();
    world.cleo(&["session", "start"]).succeeds();
    let built = world.built();
    world.cleo(&["done", &built.tasks[0]]).succeeds();
    world
        .cleo(&["note", &built.tasks[1], "Half done"])
        .succeeds();
    world
        .cleo(&["note", &built.tasks[1], "Half done"])
        .succeeds();
    world.add(json!({"title": "Later", "labels": ["ui", "api"], "depends": [built.tasks[1]], "spawnedFrom": built.tasks[0]}));
    world.supersede(&built.decision);
    world.ok(
        "session.context.save",
        json!({"name": "plan", "content": "First the schema"}),
    );
    world.cleo(&["session", "end"]).succeeds();
    world
}

#[test]
fn an_export_comes_back_the_same_and_the_journal_verifies() {
    let source = with_a_history();
    let first = export(&source);
    assert_eq!(first, export(&source));

    let target = World::new();
    let report = import(&target, &first);
    assert_eq!(report["warnings"], json!([]));
    assert_eq!(report["result"]["added"], 5);
    let second = export(&target);
    assert_eq!(comparable(&first), comparable(&second));
    let journal = first
        .lines()
        .filter(|line| line.starts_with(r#"{"record":"journal""#));
    assert!(journal.into_iter().all(|entry| second.contains(entry)));
    target.verifies();
    target.cleo(&["doctor"]).succeeds();

    assert_eq!(target.decision("ADR-002")["approval"]["level"], "imported");
    assert!(
        target
            .read(&target.file_of("ADR-002"))
            .contains("Replace ADR-001")
    );
    target.cleo(&["find", "half"]).succeeds().says("T003");

    let again = import(&target, &first)["result"].take();
    let mut kinds = again["kinds"].as_object().unwrap().values();
    assert!(
        kinds.all(|counts| [&counts["added"], &counts["updated"], &counts["skipped"]] == [0; 3]),
        "{again}"
    );
    assert!(second == export(&target));
    target.cleo(&["start", "T003"]).exits(18);
}

#[test]
fn random_projects_make_the_round_trip() {
    for seed in 0..3 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut lines = String::new();
        for number in 1..=40 {
            let title: String = (0..8)
                .map(|_| {
                    random
                        .choice(['a', 'é', '漢', '"', '\\', '<', '🙂', ' '])
                        .unwrap()
                })
                .collect();
            let earlier = |random: &mut fastrand::Rng| format!("T{}", random.u32(1..number));
            let mut task = json!({"title": format!("{number} {title}"), "labels": [format!("l{}", random.u8(..3)), "all"]});
            match random.u8(..4) {
                0 if number > 1 => {
                    task["depends"] = json!([earlier(&mut random), earlier(&mut random)])
                }
                1 if number > 1 => task["spawnedFrom"] = json!(earlier(&mut random)),
                2 => task["checks"] = json!([{"name": "test", "command": "true"}]),
                _ => task["description"] = json!(format!("{title}\n\n{title}")),
            }
            lines += &format!("{}\n", json!({"operation": "tasks.add", "params": task}));
            for _ in 0..random.u8(..3) {
                let note = json!({"taskId": format!("T{number}"), "note": format!("note {}", random.u8(..2))});
                lines += &format!("{}\n", json!({"operation": "tasks.update", "params": note}));
            }
        }
        let (source, target) = (World::new(), World::new());
        source.cleo(&["batch"]).input(lines).succeeds();
        let first = export(&source);

        let mut shuffled = records(&first);
        let tasks = 1..=40;
        random.shuffle(&mut shuffled[tasks]);
        import(&target, text_of(&shuffled));
        assert_eq!(
            comparable(&first),
            comparable(&export(&target)),
            "seed {seed}"
        );
        target.verifies();
    }
}

#[test]
fn field_report_5_an_old_export_reopens_nothing_and_its_stale_row_is_reported() {
    let world = World::new();
    world.add(json!({"title": "Ship"}));
    let last_week = export(&world);
    world.cleo(&["done", "T001"]).succeeds();

    let report = import(&world, last_week);
    assert_eq!(report["result"]["skipped"], 1);
    assert!(
        report["warnings"][0]
            .as_str()
            .unwrap()
            .contains("older than T001"),
        "{report}"
    );
    assert_eq!(world.task("T001")["status"], "done");
}

#[test]
fn field_report_15_in_a_clash_the_older_record_keeps_the_id_and_links_follow_the_other() {
    let older = World::new();
    older.add(json!({"title": "Older"}));
    let world = World::new();
    let built = world.built();
    world.cleo(&["note", &built.epic, "Mine"]).succeeds();

    let report = import(&world, export(&older))["result"].take();
    assert_eq!(report["renumbered"][0]["from"], "T001");
    assert_eq!(report["renumbered"][0]["to"], "T004");
    assert_eq!(world.task("T001")["title"], "Older");
    assert_eq!(world.task("T004")["notes"][0]["text"], "Mine");
    assert_eq!(world.task(&built.tasks[0])["parent"], "T004");
    assert_eq!(world.stages("T004")["decomposition"], "completed");
    assert_eq!(
        each(&world.ok("tasks.find", json!({"query": "storage"})), "id"),
        ["T004"]
    );
    world.cleo(&["done", &built.tasks[0]]).succeeds();
    world.verifies();
}

#[test]
fn a_signature_carries_its_approval_into_a_clone() {
    let source = World::on_sqlite();
    let clone = source.clone_as("clone");
    clone.cleo(&["init"]).succeeds();
    let decision = source.accepted("Keep one file");

    import(&clone, export(&source));
    assert_eq!(clone.decision(&decision)["approval"]["level"], "signed");
    clone.verifies();
}

#[test]
fn a_file_as_people_save_it_gives_the_clean_result() {
    let source = World::new();
    source.add(json!({"title": "Größe", "labels": ["a"]}));
    let clean = export(&source);
    let utf16: Vec<u8> = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let windows = format!("\u{feff}\r\n{}", clean.replace('\n', "\r\n\r\n"));

    for saved in [windows.into_bytes(), utf16] {
        let target = World::new();
        assert_eq!(import(&target, saved)["warnings"], json!([]));
        assert_eq!(comparable(&clean), comparable(&export(&target)));
    }
}

#[test]
fn faulty_lines_are_named_and_the_rest_is_taken() {
    let source = World::new();
    for title in ["One", "Two", "Three", "Four"] {
        source.add(json!({"title": title}));
    }
    let mut lines = records(&export(&source));
    lines.truncate(5);
    let uid = |task: usize| lines[task]["uid"].clone();
    let (one, two, three) = (uid(1), uid(2), uid(3));
    lines[1]["depends"] = json!([two]);
    lines[2]["depends"] = json!([one, three]);
    lines[3]["priority"] = json!(7);
    lines[4]["parentId"] = lines[4]["uid"].clone();

    let target = World::new();
    let report = import(
        &target,
        text_of(&lines) + r#"{"record":"task","title":"Cut o"#,
    );
    let warnings = report["warnings"].to_string();
    for expected in [
        "cut off",
        ":6: the line is cut off",
        r#":4: \"priority\" cannot be 7"#,
        "cycle",
        "T004 was left without a parent",
        ":3: T002 names a record that is not here",
    ] {
        assert!(warnings.contains(expected), "{expected}: {warnings}");
    }
    assert_eq!(report["result"]["added"], 3);
    assert_eq!(
        (&report["result"]["skipped"], &report["result"]["dangling"]),
        (&json!(2), &json!(1))
    );
    target.verifies();
}

#[test]
fn a_file_that_would_break_the_record_leaves_nothing_behind() {
    let source = World::new();
    source.add(json!({"title": "Plain"}));
    source.add(json!({"title": "Guarded", "governed": true}));
    let mut lines = records(&export(&source));
    lines[2]["status"] = json!("done");

    let target = World::new();
    target.write("forged.jsonl", text_of(&lines));
    target
        .cleo(&["import", "forged.jsonl"])
        .exits(84)
        .says("T002 is done without a person's approval");
    assert_eq!(target.ok("tasks.list", json!({}))["total"], 0);

    lines[0]["version"] = json!(99);
    target.write("newer.jsonl", text_of(&lines));
    target
        .cleo(&["import", "newer.jsonl"])
        .exits(8)
        .says("upgrade cleo");
}

#[test]
fn a_decision_cannot_name_a_file_outside_the_project() {
    let source = World::new();
    source.propose("Keep one file");
    let forged = export(&source).replace(r#""filePath":"docs/decisions/"#, r#""filePath":"../"#);

    let target = World::new();
    assert!(
        import(&target, forged)["warnings"]
            .to_string()
            .contains("not the path of a markdown file")
    );
    assert_eq!(target.ok("pipeline.decision.list", json!({}))["total"], 0);
}

#[test]
fn an_export_replaces_only_an_export_and_a_dry_run_writes_nothing() {
    let world = World::new();
    world.write("notes.txt", "mine");
    world
        .cleo(&["export", "notes.txt"])
        .exits(3)
        .says("name another file");
    assert_eq!(world.read("notes.txt"), "mine");
    world.cleo(&["export", "out.jsonl", "--dry-run"]).succeeds();
    assert!(!world.root.join("out.jsonl").exists());
    world.cleo(&["import", "notes.txt"]).exits(2).says("--from");
}

#[test]
fn an_old_id_names_its_task_on_every_route() {
    let world = World::new();
    let issue = |id| json!({"id": id, "title": format!("Issue {id}"), "status": "open", "priority": 2, "issue_type": "task", "created_at": "2025-01-01T00:00:00Z", "updated_at": "2025-01-01T00:00:00Z"});
    world.write(
        "issues.jsonl",
        text_of(&[issue("bd-a1b2"), issue("bd-c3.1")]),
    );
    world.cleo(&["import", "issues.jsonl"]).succeeds();

    world.cleo(&["show", "BD-a1b2"]).succeeds().says("T001");
    assert_eq!(world.task("bd-c3.1")["id"], "T002");
    let added = world
        .cleo(&["add", "bd-a1b2", "--depends=bd-a1b2,bd-c3.1"])
        .json()
        .succeeds()
        .result();
    assert_eq!(
        (&added["title"], &added["depends"]),
        (&json!("bd-a1b2"), &json!(["T001", "T002"]))
    );
    let line = json!({"operation": "tasks.add", "params": {"title": "Later", "depends": ["T003", "bd-c3.1"]}});
    world.cleo(&["batch"]).input(line.to_string()).succeeds();
    assert_eq!(world.task("T004")["depends"], json!(["T002", "T003"]));
    world
        .cleo(&["show", "bd-none"])
        .exits(2)
        .says("is not an id");
}

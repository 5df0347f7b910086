//! Tasks from beads, Backlog.md, Task Master and Loom, and back out.

use serde_json::{Value, json};

use crate::world::{World, each};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/trackers");

/// An open issue of January 2020, with `more` added.
fn issue(id: &str, more: Value) -> Value {
    let mut issue = json!({
        "id": id, "title": format!("About {id}"), "status": "open", "priority": 2, "issue_type": "task",
        "created_at": "2020-01-01T09:00:00Z", "updated_at": "2020-01-02T09:00:00Z",
    });
    let more = more.as_object().unwrap().clone();
    issue.as_object_mut().unwrap().extend(more);
    issue
}

fn edges(edges: &[(&str, &str)]) -> Value {
    let edge = |(kind, to): &(&str, &str)| json!({"type": kind, "depends_on_id": to});
    json!({"dependencies": edges.iter().map(edge).collect::<Value>()})
}

fn closed_later() -> Value {
    json!({"status": "closed", "updated_at": "2999-01-01T00:00:00Z"})
}

fn lines(issues: &[Value]) -> String {
    issues.iter().map(|issue| format!("{issue}\n")).collect()
}

/// Added, updated, unchanged, skipped and dangling.
fn counts(report: &Value) -> [u64; 5] {
    ["added", "updated", "unchanged", "skipped", "dangling"]
        .map(|key| report[key].as_u64().unwrap())
}

fn import(world: &World, path: &str) -> Value {
    world.ok("admin.import", json!({"path": path}))
}

fn import_issues(world: &World, issues: &[Value]) -> Value {
    world.write("issues.jsonl", lines(issues));
    import(world, "issues.jsonl")
}

fn listed(world: &World, field: &str) -> Vec<String> {
    each(&world.ok("tasks.list", json!({})), field)
}

#[test]
fn beads_issues_arrive_whole_and_a_second_import_changes_nothing() {
    let world = World::new();
    let comment = json!({"author": "dev1", "text": "Mind the kerning", "created_at": "2020-01-01T12:00:00.123456789+02:00"});
    let issues = [
        issue(
            "bd-a.1",
            edges(&[
                ("parent_child", "bd-a"),
                ("blocks", "bd-b"),
                ("blocks", "bd-gone"),
                ("tracks", "x-c"),
            ]),
        ),
        issue(
            "bd-a",
            json!({"issue_type": "epic", "priority": 4, "design": "Two columns", "comments": [comment]}),
        ),
        issue(
            "bd-b",
            json!({"status": "closed", "closed_at": "2020-01-02T08:00:00Z", "created_by": "dev2"}),
        ),
        issue("x-c", json!({"status": "hooked", "assignee": "dev3"})),
        issue("bd-step", json!({"ephemeral": true, "priority": 0})),
        issue("bd-pin", json!({"status": "pinned"})),
    ];
    assert_eq!(counts(&import_issues(&world, &issues)), [6, 0, 0, 0, 1]);
    assert_eq!(counts(&import_issues(&world, &issues)), [0, 0, 6, 0, 1]);

    let child = world.task("T001");
    assert_eq!(
        [
            &child["parent"],
            &child["depends"][0],
            &child["relations"][0]["otherId"]
        ],
        ["T002", "T003", "T004"]
    );
    assert_eq!(child["original"]["fields"]["unlinked"][0]["to"], "bd-gone");
    assert_eq!(
        world.task("T002")["notes"],
        json!([{"text": "Mind the kerning", "author": "dev1", "createdAt": "2020-01-01T10:00:00.123Z"}])
    );
    assert_eq!(
        world.task("T003")["completedAt"],
        "2020-01-02T08:00:00.000Z"
    );
    assert_eq!(
        listed(&world, "status"),
        ["ready", "ready", "done", "in_progress", "ready", "blocked"]
    );
    assert_eq!(each(&world.ok("tasks.next", json!({})), "id"), ["T001"]);
    assert_eq!(
        each(&world.ok("tasks.find", json!({"query": "kerning"})), "id"),
        ["T002"]
    );
    world
        .cleo(&["show", "T002"])
        .succeeds()
        .says("bd-a in beads")
        .says("design: Two columns")
        .says("priority: 4");

    // The missing end comes with a later file.
    import_issues(&world, &[issue("bd-gone", json!({}))]);
    assert_eq!(counts(&import_issues(&world, &issues)), [0, 0, 6, 0, 0]);
    assert_eq!(world.task("T001")["depends"], json!(["T003", "T007"]));
    world.verifies();
}

#[test]
fn a_newer_row_updates_its_task_and_its_links() {
    let world = World::new();
    let others = [issue("bd-b", json!({})), issue("bd-c", json!({}))];
    import_issues(
        &world,
        &[&[issue("bd-a", edges(&[("blocks", "bd-b")]))], &others[..]].concat(),
    );

    let mut newer = issue("bd-a", edges(&[("blocks", "bd-c")]));
    (newer["title"], newer["updated_at"]) = (json!("Renamed"), json!("2020-02-01T00:00:00Z"));
    assert_eq!(counts(&import_issues(&world, &[newer])), [0, 1, 0, 0, 0]);
    let task = world.task("T001");
    assert_eq!(
        (&task["title"], &task["depends"]),
        (&json!("Renamed"), &json!(["T003"]))
    );
}

#[test]
fn field_report_5_a_stale_file_reopens_nothing_and_an_export_erases_nothing() {
    let world = World::new();
    let pulled = ["bd-1", "bd-2", "bd-3"].map(|id| issue(id, json!({})));
    world.write("issues.jsonl", lines(&pulled));
    world.add(json!({"title": "Made here"}));
    let exporting = world.call(
        "admin.export",
        json!({"path": "issues.jsonl", "to": "beads"}),
    );
    exporting.exits(6).says("would erase");

    import(&world, "issues.jsonl");
    world.cleo(&["done", "T002"]).succeeds();
    let stale = world
        .call("admin.import", json!({"path": "issues.jsonl"}))
        .succeeds();
    assert_eq!(
        counts(
            &stale
                .says("issues.jsonl:1: bd-1: skipped: it is stale")
                .result()
        ),
        [0, 0, 2, 1, 0]
    );
    assert_eq!(
        listed(&world, "status"),
        ["ready", "done", "ready", "ready"]
    );
}

#[test]
fn field_report_7_a_round_trip_keeps_labels_comments_edges_and_kept_fields() {
    let (first, second) = (World::new(), World::new());
    let mut rich = issue("bd-a", edges(&[("blocks", "bd-b"), ("tracks", "bd-far")]));
    rich["labels"] = json!(["web", "slow"]);
    rich["estimated_minutes"] = json!(30);
    rich["comments"] =
        json!([{"author": "dev1", "text": "Seen twice", "created_at": "2020-01-01T10:00:00Z"}]);
    let issues = [
        rich,
        issue("bd-dead", json!({"status": "tombstone"})),
        issue("bd-b", json!({"issue_type": "chore"})),
    ];
    assert_eq!(counts(&import_issues(&first, &issues)), [2, 0, 0, 1, 1]);
    first.add(
        json!({"title": "Made here", "type": "subtask", "parent": "T002", "files": ["src/a.rs"]}),
    );

    let export = |world: &World| {
        world.ok("admin.export", json!({"path": "out.jsonl", "to": "beads"}));
        world.read("out.jsonl")
    };
    second.write("in.jsonl", export(&first));
    assert_eq!(counts(&import(&second, "in.jsonl")), [3, 0, 0, 0, 1]);
    assert_eq!(export(&second), export(&first));
    let task = second.task("T001");
    assert_eq!(
        (&task["labels"], &task["depends"]),
        (&json!(["web", "slow"]), &json!(["T002"]))
    );
    assert_eq!(task["notes"][0]["text"], "Seen twice");
    assert_eq!(task["original"]["fields"]["estimated_minutes"], 30);
    assert_eq!(second.task("T003")["type"], "subtask");

    assert_eq!(counts(&import(&first, "out.jsonl"))[0], 0);
    // A file from before the deletion does not bring the issue back.
    assert_eq!(
        counts(&import_issues(&first, &[issue("bd-dead", json!({}))])),
        [0, 0, 0, 1, 0]
    );
}

#[test]
fn field_report_8_odd_values_import_and_a_conflict_marker_is_named_by_line() {
    let world = World::new();
    let mut issues: Vec<_> = (1..=6)
        .map(|number| issue(&format!("bd-{number}"), json!({})))
        .collect();
    issues.extend([
        issue("bd-zero", json!({"ephemeral": 0})),
        issue(
            "bd-odd",
            json!({"colour": "teal", "labels": {"not": "a list"}}),
        ),
        issue("other-1", json!({"priority": "P1"})),
    ]);
    let text = format!(
        "\u{feff}{}<<<<<<< HEAD\n{}",
        lines(&issues[..3]),
        lines(&issues[3..])
    );
    world.write("issues.jsonl", text.replace('\n', "\r\n"));

    let ran = world
        .call("admin.import", json!({"path": "issues.jsonl"}))
        .succeeds();
    let ran = ran
        .says("issues.jsonl:4: skipped: a merge conflict marker")
        .says("issues.jsonl:9: bd-odd: labels is");
    assert_eq!(counts(&ran.result()), [9, 0, 0, 1, 0]);
    assert_eq!(world.ok("tasks.next", json!({}))["total"], 9);
}

#[test]
fn repeats_cycles_and_second_parents_are_named_and_kept() {
    let world = World::new();
    let issues = [
        issue("a-1", edges(&[("blocks", "a-2")])),
        issue("a-2", edges(&[("blocks", "a-1")])),
        issue(
            "a-3",
            edges(&[("parent-child", "a-4"), ("parent-child", "a-1")]),
        ),
        issue("a-4", edges(&[("parent-child", "a-3")])),
        issue("a-5", json!({"title": "Older"})),
        issue(
            "a-5",
            json!({"title": "Newer", "updated_at": "2020-03-01T00:00:00Z"}),
        ),
    ];
    world.write("issues.jsonl", lines(&issues));
    let ran = world
        .call("admin.import", json!({"path": "issues.jsonl"}))
        .succeeds();
    let ran = ran
        .says("would make a cycle")
        .says("its second")
        .says("issues.jsonl:6: a-5");
    assert_eq!(counts(&ran.result()), [5, 0, 0, 4, 0]);
    assert_eq!(counts(&import(&world, "issues.jsonl")), [0, 0, 5, 4, 0]);

    let repeated = world.task("T005");
    assert_eq!(
        [
            &repeated["title"],
            &repeated["original"]["fields"]["repeated"][0]["title"]
        ],
        ["Newer", "Older"]
    );
    world.verifies();
}

#[test]
fn a_hierarchy_stays_within_its_depth_and_warnings_within_their_limit() {
    let world = World::new();
    let below = |level: u32| {
        let links = [
            ("parent-child", &*format!("d-{}", level - 1)),
            ("blocks", "no-1"),
            ("blocks", "no-2"),
        ];
        issue(&format!("d-{level}"), edges(&links))
    };
    world.write(
        "issues.jsonl",
        lines(&(1..=102).rev().map(below).collect::<Vec<_>>()),
    );
    let ran = world
        .call("admin.import", json!({"path": "issues.jsonl"}))
        .succeeds();
    assert_eq!(
        counts(&ran.says("and 6 more").result()),
        [102, 0, 0, 1, 205]
    );
}

#[test]
fn an_import_neither_finishes_nor_moves_guarded_work() {
    let world = World::new();
    let epic = issue("g-epic", json!({"issue_type": "epic"}));
    import_issues(
        &world,
        &[
            epic,
            issue("g-1", edges(&[("parent-child", "g-epic")])),
            issue("g-other", json!({})),
        ],
    );
    world.ok("tasks.update", json!({"taskId": "T001", "governed": true}));

    let mut moved = issue("g-1", edges(&[("parent-child", "g-other")]));
    moved["updated_at"] = json!("2998-01-01T00:00:00Z");
    import_issues(
        &world,
        &[moved, issue("g-2", edges(&[("parent-child", "g-epic")]))],
    );
    let mut deleted = issue("g-2", closed_later());
    deleted["status"] = json!("tombstone");
    let report = import_issues(&world, &[issue("g-1", closed_later()), deleted]);

    assert_eq!(counts(&report), [0, 0, 0, 2, 0]);
    assert_eq!(
        listed(&world, "status"),
        ["ready", "draft", "ready", "draft"]
    );
    assert_eq!(listed(&world, "parent"), ["null", "T001", "null", "T001"]);
    world.verifies();
}

#[test]
fn imported_tasks_rest_on_decisions_like_any_other() {
    let world = World::new();
    import_issues(&world, &[issue("r-epic", json!({"issue_type": "epic"}))]);
    let decision = world.propose_in("T001", json!({"governs": ["src/db/**"]}));
    world.accept(&decision);
    world.supersede(&decision);

    let by_file = issue("r-2", json!({"cleo": {"files": ["./src/db/a.rs"]}}));
    import_issues(
        &world,
        &[issue("r-1", edges(&[("parent-child", "r-epic")])), by_file],
    );
    assert_eq!(listed(&world, "needsReview")[2..], ["true", "true"]);
    assert_eq!(
        counts(&import_issues(&world, &[issue("r-1", closed_later())])),
        [0, 0, 0, 1, 0]
    );
    world.verifies();
}

#[test]
fn backlog_tasks_arrive_with_their_sections() {
    let world = World::new();
    let backlog = format!("{FIXTURES}/backlog");
    assert_eq!(counts(&import(&world, &backlog)), [6, 0, 0, 0, 0]);
    assert_eq!(counts(&import(&world, &backlog)), [0, 0, 6, 0, 0]);
    assert_eq!(
        listed(&world, "status"),
        [
            "ready",
            "in_progress",
            "ready",
            "done",
            "blocked",
            "cancelled"
        ]
    );

    let task = world.task("T001");
    assert_eq!(
        task["description"],
        "Let people pay.\n\n## Scope\n\nCards only."
    );
    assert_eq!(
        task["acceptance"],
        json!(["A card is charged once", "A receipt is sent"])
    );
    assert_eq!(
        each(&task["notes"], "text"),
        ["Which provider?", "The cheaper one.\n\nAsk again in May."]
    );
    assert_eq!(task["original"]["fields"]["implementation_plan"], "1. Form");
    assert_eq!(world.task("T002")["parent"], "T001");
    assert_eq!(world.task("T003")["depends"], json!(["T001"]));

    // Another project's task-1, as early versions wrote it.
    let early = "---\nid: task-1\ntitle: Logo\nstatus: Done\nassignee: @dev\ncreated_date: 2025-06-03\ndependencies: [task-2]\n---\n\n## Description\n\nDraw it.\n\n## Acceptance Criteria\n\n- [x] It is round\n";
    world.write(
        "backlog/tasks/task-1 - Logo.md",
        early.replace('\n', "\r\n"),
    );
    world.write("backlog/tasks/task-2 - Torn.md", "---\nid: task-2\n");
    assert_eq!(counts(&import(&world, ".")), [1, 0, 0, 1, 1]);
    assert_eq!(world.task("T007")["acceptance"], json!(["It is round"]));
}

#[test]
fn task_master_tasks_merge_within_a_project_and_not_across_projects() {
    let world = World::new();
    let (file, tasks) = (
        ".taskmaster/tasks/tasks.json",
        format!("{FIXTURES}/taskmaster/tasks.json"),
    );
    world.write(file, std::fs::read(&tasks).unwrap());
    assert_eq!(counts(&import(&world, ".")), [5, 0, 0, 0, 0]);
    assert_eq!(counts(&import(&world, &tasks))[..1], [0]);
    assert_eq!(
        listed(&world, "title"),
        ["Checkout", "Refunds", "Card form", "Charge", "App shell"]
    );
    assert_eq!(
        listed(&world, "status"),
        ["in_progress", "blocked", "done", "ready", "ready"]
    );
    let charge = world.task("T004");
    assert_eq!(
        [
            &charge["parent"],
            &charge["depends"][0],
            &charge["priority"]
        ],
        ["T001", "T003", "high"]
    );
    assert_eq!(world.task("T005")["original"]["oldId"], "mobile:1");

    world.edit(file, "App shell", "First screen");
    assert_eq!(counts(&import(&world, ".")), [0, 1, 4, 0, 0]);

    world.write(
        "other/tasks.json",
        r#"{"tasks": [{"id": 1, "title": "Elsewhere", "subtasks": []}]}"#,
    );
    assert_eq!(counts(&import(&world, "other")), [1, 0, 0, 0, 0]);
}

#[test]
fn loom_beads_bring_their_history_but_no_approval_and_run_nothing() {
    let world = World::new();
    let loom = format!("{FIXTURES}/loom");
    let report = import(&world, &loom);
    assert_eq!(
        (counts(&report), counts(&report["kinds"]["history"])),
        ([2, 0, 0, 0, 0], [6, 0, 0, 0, 0])
    );
    assert_eq!(
        counts(&import(&world, &loom)["kinds"]["history"]),
        [0, 0, 6, 0, 0]
    );

    assert_eq!(listed(&world, "status"), ["done", "draft"]);
    assert_eq!(listed(&world, "governed"), ["false", "true"]);
    assert_eq!(world.task("T002")["checks"][0]["command"], "touch ran");
    let journal = world.ok("tasks.journal", json!({"taskId": "T002"}));
    assert_eq!(each(&journal["ledger"], "decision_type"), ["assumption"]);
    assert_eq!(
        each(&journal["records"], "bead_id"),
        ["work-t002", "work-t002"]
    );
    world
        .cleo(&["show", "T002"])
        .succeeds()
        .says("APPROVAL: in advance");
    assert!(!world.root.join("ran").exists());
    world.verifies();
}

#[test]
fn an_export_in_looms_layout_comes_back_whole() {
    let (first, second) = (World::new(), World::new());
    let epic = first.epic();
    first.add(json!({"title": "Schema", "parent": epic, "labels": ["db"]}));
    first.add(json!({"title": "Queries", "depends": ["T002"], "acceptance": ["Fast"]}));
    first.cleo(&["done", "T002"]).succeeds();

    let out = first.outside("loom");
    let export = || first.call("admin.export", json!({"path": out, "to": "loom"}));
    export().succeeds();
    export().exits(6).says("never replaced");
    let read = |name: &str| -> Value {
        serde_json::from_slice(&std::fs::read(out.join(name)).unwrap()).unwrap()
    };
    assert_eq!(
        read("runs/work-t003/bead.json")["depends_on"],
        json!(["work-t002"])
    );
    assert_eq!(
        read("runs/journal.jsonl")["applied_transition"],
        "ready -> done"
    );

    assert_eq!(
        counts(&import(&first, out.to_str().unwrap())),
        [0, 0, 3, 0, 0]
    );
    import(&second, out.to_str().unwrap());
    assert_eq!(
        second.ok("tasks.list", json!({})),
        first.ok("tasks.list", json!({}))
    );
    second.verifies();
}

#[test]
fn a_file_that_holds_no_tasks_is_refused_with_the_cause() {
    let world = World::new();
    world.write("list.json", r#"[{"id": "bd-1", "title": "Milk"}]"#);
    let array = world.cleo(&["import", "list.json", "--from", "beads"]);
    array.exits(2).says("a JSON array").says("bd export");

    world.write("notes.txt", "milk\neggs\n");
    for (from, cause) in [
        ("beads", "notes.txt:1"),
        ("taskmaster", "line 1"),
        ("backlog", "holds no tasks"),
        ("loom", "holds no tasks"),
    ] {
        world
            .call("admin.import", json!({"path": "notes.txt", "from": from}))
            .exits(2)
            .says(cause);
    }
}

/// Were a cycle left, some task would never come up.
#[test]
fn all_the_work_of_a_tangled_file_can_be_done() {
    let (world, mut random) = (World::new(), fastrand::Rng::with_seed(6));
    let tangled = |number: u32| {
        let others = [(); 3].map(|()| format!("t-{}", random.u32(..60)));
        let links = [
            ("blocks", &*others[0]),
            ("blocks", &others[1]),
            ("parent-child", &others[2]),
        ];
        issue(&format!("t-{number}"), edges(&links[..random.usize(1..=3)]))
    };
    let report = import_issues(&world, &(0..60).map(tangled).collect::<Vec<_>>());
    assert!(counts(&report)[3] > 0 && counts(&report["kinds"]["dependencies"])[0] > 40);

    let page = world.ok("tasks.list", json!({"limit": 60}));
    let mut open = page["items"].as_array().unwrap().clone();
    let parents: std::collections::HashMap<_, _> = open
        .iter()
        .map(|task| (task["id"].clone(), task.clone()))
        .collect();
    while !open.is_empty() {
        let is_open = |id: &Value| open.iter().any(|task| task["id"] == *id);
        let can_finish = |task: &Value| {
            let lineage = std::iter::successors(Some(task), |task| parents.get(&task["parent"]));
            let mut awaited = lineage.flat_map(|task| task["depends"].as_array().unwrap());
            !awaited.any(is_open) && !open.iter().any(|child| child["parent"] == task["id"])
        };
        open.remove(open.iter().position(can_finish).expect("a cycle is left"));
    }
}

#[test]
fn what_beads_does_not_offer_is_not_offered_and_leaves_as_it_came() {
    let world = World::new();
    let (past, future) = ("2020-06-01T00:00:00Z", "2999-01-01T00:00:00Z");
    let issues = [
        issue("bd-1", json!({"defer_until": future, "assignee": "ann"})),
        issue("bd-2", json!({"status": "deferred", "defer_until": past})),
        issue("bd-3", json!({"pinned": true})),
        issue("bd-4", json!({"is_template": true})),
        issue("bd-5", json!({"issue_type": "gate"})),
        issue("bd-6", edges(&[(" blocks ", "bd-1")])),
        issue("bd-7", json!({"defer_until": "after Easter"})),
    ];
    import_issues(&world, &issues);
    assert_eq!(each(&world.ok("tasks.next", json!({})), "id"), ["T002"]);
    let task = world.task("T001");
    assert_eq!(
        (&task["assignee"], &task["notBefore"]),
        (&json!("ann"), &json!("2999-01-01"))
    );

    world.ok("admin.export", json!({"path": "out.jsonl", "to": "beads"}));
    for (line, issue) in world.read("out.jsonl").lines().zip(&issues[..5]) {
        let line: Value = serde_json::from_str(line).unwrap();
        for key in ["status", "assignee", "defer_until", "pinned", "cleo"] {
            assert_eq!(line[key], issue[key], "{line}");
        }
    }

    import_issues(&world, &[issue("bd-1", json!({"updated_at": future}))]);
    let task = world.task("T001");
    assert!(task["assignee"].is_null() && task["notBefore"].is_null());
}

#[test]
fn beads_memories_become_learnings_once_and_outlive_an_export() {
    let world = World::new();
    let memory = |value| json!({"_type": "memory", "key": "oven", "value": value});
    for (value, outcome) in [
        ("Heat the oven", "added"),
        ("Heat the oven", "unchanged"),
        ("Cool the oven", "updated"),
        (" ", "skipped"),
    ] {
        let report = import_issues(&world, &[memory(value)]);
        assert_eq!(report["kinds"]["memories"][outcome], 1, "{report}");
    }
    world
        .cleo(&["recall", "oven"])
        .succeeds()
        .says("Cool")
        .says("[superseded by L002] Heat");

    world.write("issues.jsonl", lines(&[memory("Cool the oven")]));
    world.ok(
        "admin.export",
        json!({"path": "issues.jsonl", "to": "beads"}),
    );
    assert_eq!(
        world.read("issues.jsonl"),
        lines(&[memory("Cool the oven")])
    );
}

#[test]
fn backlog_is_read_by_its_own_settings() {
    let world = World::new();
    let config = "project_name: a\nbacklog_directory: plan/work\ndefault_status: Queued\nstatuses: [Idea, Queued, Baking, Shipped]\n";
    world.write("backlog.config.yml", config);
    world.write("plan/work/milestones/m-1.md", "Spring");
    let tasks = [
        "tasks Idea",
        "tasks Queued",
        "tasks/spring Baking",
        "tasks Shipped",
        "completed Old",
        "drafts Queued",
    ];
    for (task, id) in tasks.iter().zip(1..) {
        let (folder, status) = task.split_once(' ').unwrap();
        let text = format!("---\nid: task-{id}\ntitle: Bake\nstatus: {status}\n---\n");
        world.write(&format!("plan/work/{folder}/task-{id} - Bake.md"), text);
    }
    world
        .cleo(&["import", "."])
        .succeeds()
        .says("milestones: left out");
    assert_eq!(
        listed(&world, "status"),
        ["blocked", "ready", "in_progress", "done", "done", "blocked"]
    );
}

#[test]
fn different_work_under_one_id_all_stays_and_a_syntax_error_is_named() {
    let world = World::new();
    let subtasks = ["Paint", "Hang", "Paint"].map(|title| json!({"id": 4, "title": title}));
    let tasks = json!({"tasks": [{"id": 1, "title": "Open", "subtasks": subtasks}]}).to_string();
    world.write("tasks.json", &tasks);
    for _ in 0..2 {
        world
            .cleo(&["import", "tasks.json"])
            .succeeds()
            .says("1.4-repeat-1");
        assert_eq!(listed(&world, "title"), ["Open", "Paint", "Hang"]);
    }
    world.write("tasks.json", tasks.replace("}]}]", "},]}]"));
    world
        .cleo(&["import", "tasks.json"])
        .exits(2)
        .says("trailing comma at line 1");
}

#[test]
fn backlog_offers_what_its_own_readiness_does() {
    let world = World::new();
    world.write(
        "backlog/config.yml",
        "project_name: a\nstatuses: [To Do, Review]\n",
    );
    let write = |file: &str, id: u32, more: &str| {
        let text = format!("---\nid: task-{id}\ntitle: Bake\n{more}\n---\n");
        world.write(&format!("backlog/tasks/{file}.md"), text);
    };
    write("task-1", 1, "status: To Do\ncreated_date: 2020-01-01");
    write("task-2", 2, "status: To Do\ndependencies: [TASK-001]");
    write("task-3", 3, "status: To Do\ndependencies: [task-9]");
    write("task-4", 4, "status: Review");
    write("task-5", 1, "status: Done\ncreated_date: 2020-06-01");
    import(&world, ".");
    assert_eq!(
        listed(&world, "status"),
        ["ready", "ready", "blocked", "done", "done"]
    );
    assert_eq!(each(&world.ok("tasks.next", json!({})), "id"), ["T001"]);

    write("task-9", 9, "status: Done");
    import(&world, ".");
    assert_eq!(world.task("T003")["status"], "ready");
}

#[test]
fn task_master_offers_no_work_under_an_ended_task_or_after_a_missing_one() {
    let world = World::new();
    let tasks = json!({"tasks": [
        {"id": 1, "title": "Open", "status": "cancelled", "subtasks": [{"id": 1, "title": "Paint"}]},
        {"id": 2, "title": "Bake", "dependencies": [7]},
    ]});
    world.write("tasks.json", tasks.to_string());
    import(&world, "tasks.json");
    assert_eq!(
        listed(&world, "status"),
        ["cancelled", "blocked", "blocked"]
    );
}

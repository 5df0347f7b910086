//! The gate: what no route may do to the record without a person.

use serde_json::{Value, json};

use crate::export::{records, text_of};
use crate::world::World;

const RECORDS: &str = ".cleo/records.jsonl";

fn failing() -> Value {
    json!([{"name": "tests", "command": "false"}])
}

fn governed_epic(world: &World) -> String {
    world.add(json!({"title": "Guarded", "type": "epic", "governed": true}))
}

fn gated_task(world: &World) -> (String, String) {
    let epic = world.epic();
    world.research(&epic);
    let task = world.add(json!({"title": "Too early", "parent": epic}));
    (epic, task)
}

#[track_caller]
fn is_a_governed_draft(world: &World, task: &str) {
    let task = world.task(task);
    assert_eq!(
        (&task["governed"], &task["status"]),
        (&json!(true), &json!("draft"))
    );
}

/// An id, a status and its edges.
type Issue<'a> = (&'a str, &'a str, &'a [(&'a str, &'a str)]);

/// A later `day` is news to an earlier import.
fn import_beads(world: &World, day: u8, issues: &[Issue]) -> String {
    let line = |(id, status, edges): &Issue| {
        let edge = |(kind, to): &(&str, &str)| json!({"type": kind, "depends_on_id": to});
        json!({
            "id": id, "title": id, "status": status, "priority": 2, "issue_type": "task",
            "created_at": "2020-01-01T00:00:00Z", "updated_at": format!("2999-01-{day:02}T00:00:00Z"),
            "dependencies": edges.iter().map(edge).collect::<Value>(),
        })
    };
    world.write(
        "issues.jsonl",
        text_of(&Vec::from_iter(issues.iter().map(line))),
    );
    let report = world.call("admin.import", json!({"path": "issues.jsonl"}));
    report.succeeds().envelope()["warnings"].to_string()
}

/// Writes the tracked file, edits it, and takes it in. Gives the warnings.
fn sync_edited(world: &World, edit: impl FnOnce(&mut Vec<Value>)) -> String {
    world.ok("admin.sync", json!({}));
    let mut lines = records(&world.read(RECORDS));
    edit(&mut lines);
    world.write(RECORDS, text_of(&lines));
    world.call("admin.sync", json!({})).succeeds().envelope()["warnings"].to_string()
}

fn line_of<'a>(lines: &'a mut [Value], id: &str) -> &'a mut Value {
    lines.iter_mut().find(|line| line["id"] == id).unwrap()
}

#[test]
fn only_a_person_puts_plain_work_under_a_governed_epic() {
    let world = World::new();
    let epic = governed_epic(&world);
    let task = world.add(json!({"title": "Easy"}));
    let plainly = ["update", &task, "--parent", &epic, "--plain"];
    world.cleo(&plainly).exits(65).says("--plain");
    assert_eq!(world.task(&task)["parent"], json!(null));

    world.cleo(&plainly).signed().succeeds();
    let moved = world.task(&task);
    assert_eq!(
        (&moved["parent"], &moved["governed"]),
        (&json!(epic), &json!(false))
    );
    world.verifies();
}

#[test]
fn plain_work_does_not_ride_into_a_governed_epic_under_another_task() {
    let world = World::new();
    let epic = governed_epic(&world);
    let carrier = world.add(json!({"title": "Carrier"}));
    let started = world.add(json!({"title": "Started", "parent": carrier}));
    world.cleo(&["start", &started]).succeeds();
    world
        .cleo(&["update", &carrier, "--parent", &epic])
        .exits(65);

    let finished = world.add(json!({"title": "Finished"}));
    world.cleo(&["done", &finished]).succeeds();
    let earlier = world.add(json!({"title": "Earlier", "parent": finished}));
    world
        .cleo(&["update", &finished, "--parent", &epic, "--plain"])
        .succeeds();
    let later = world.add(json!({"title": "Later", "parent": finished}));
    is_a_governed_draft(&world, &earlier);
    is_a_governed_draft(&world, &later);
}

#[test]
fn a_file_that_moves_or_adds_work_under_a_governed_epic_makes_it_governed() {
    let world = World::new();
    let epic = governed_epic(&world);
    let [waiting, started] = ["Waiting", "Started"].map(|title| world.add(json!({"title": title})));
    let below = world.add(json!({"title": "Below", "parent": waiting}));
    world.cleo(&["start", &started]).succeeds();

    let warnings = sync_edited(&world, |lines| {
        let parent = line_of(lines, &epic)["uid"].clone();
        line_of(lines, &waiting)["parentId"] = parent.clone();
        line_of(lines, &started)["parentId"] = parent;

        // A task that is under way already, and one below it.
        let mut newcomer = line_of(lines, &started).clone();
        for number in [5, 6] {
            newcomer["id"] = json!(format!("T00{number}"));
            newcomer["uid"] = json!(format!("0fffffff-0000-7000-8000-00000000000{number}"));
            lines.insert(1, newcomer.clone());
            newcomer["parentId"] = newcomer["uid"].clone();
        }
    });
    for task in [waiting.as_str(), &below, "T005", "T006"] {
        is_a_governed_draft(&world, task);
    }
    assert!(warnings.contains("T003 keeps its parentId"), "{warnings}");
    world.verifies();
}

#[test]
fn imported_history_meets_the_rules_when_it_is_reopened() {
    let world = World::new();
    world.set_policy("governed", "true");
    import_beads(
        &world,
        1,
        &[
            ("bd-1", "closed", &[]),
            ("bd-2", "closed", &[]),
            ("bd-3", "closed", &[]),
        ],
    );
    assert_eq!(world.task("T001")["governed"], false);

    world.cleo(&["reopen", "T001"]).succeeds().says("governed");
    world
        .cleo(&["update", "T001", "--title", "New work"])
        .succeeds();
    world.cleo(&["claim", "T001"]).exits(83);
    world.cleo(&["done", "T001"]).exits(83);

    import_beads(&world, 2, &[("bd-2", "in_progress", &[])]);
    sync_edited(&world, |lines| {
        line_of(lines, "T003")["status"] = json!("ready")
    });
    for task in ["T001", "T002", "T003"] {
        is_a_governed_draft(&world, task);
    }
    world.verifies();
}

#[test]
fn a_governed_epic_is_done_by_its_approved_work_or_by_a_person() {
    let world = World::new();
    let finished = world.add(json!({"title": "From before"}));
    world.cleo(&["done", &finished]).succeeds();
    world.set_policy("governed", "true");

    let empty = world.epic();
    world
        .cleo(&["done", &empty])
        .exits(65)
        .says("cleo move T002 done");
    world
        .cleo(&["update", &finished, "--parent", &empty])
        .succeeds();
    world.cleo(&["done", &empty]).exits(65);
    let warnings = sync_edited(&world, |lines| {
        line_of(lines, &empty)["status"] = json!("done")
    });
    assert!(warnings.contains("no approved work"), "{warnings}");
    world.cleo(&["move", &empty, "done"]).signed().succeeds();

    let epic = world.epic();
    let checks = json!([{"name": "tests", "command": "true"}]);
    let task = world.add(json!({"title": "Work", "parent": epic, "size": "S", "checks": checks}));
    world.cleo(&["claim", &task]).succeeds();
    world.cleo(&["verify", &task]).exits(65);
    world.cleo(&["approve", &task]).signed().succeeds();
    world.cleo(&["done", &epic]).succeeds();
    world.verifies();
}

#[test]
fn giving_up_a_task_sheds_its_checks_and_so_takes_a_person() {
    let world = World::new();
    import_beads(&world, 1, &[("bd-1", "open", &[])]);
    world.ok(
        "tasks.update",
        json!({"taskId": "T001", "addChecks": failing()}),
    );
    let waiting = world.add(json!({"title": "Waiting", "depends": ["T001"]}));
    let easy = world.add(json!({"title": "Easy"}));

    let routes: [&[&str]; 4] = [
        &["cancel", "T001", "--reason", "Hard"],
        &["move", "T001", "failed", "--reason", "Hard"],
        &["move", "T001", "superseded", "--by", &easy],
        &[
            "update",
            "T001",
            "--status",
            "cancelled",
            "--reason",
            "Hard",
        ],
    ];
    for route in routes {
        world.cleo(route).exits(65);
    }
    let line = json!({"operation": "tasks.transition", "params": {"taskId": "T001", "to": "cancelled", "reason": "Hard"}});
    world.cleo(&["batch"]).input(line.to_string()).exits(65);
    let warnings = [
        import_beads(&world, 2, &[("bd-1", "tombstone", &[])]),
        sync_edited(&world, |lines| {
            line_of(lines, "T001")["status"] = json!("cancelled")
        }),
    ];
    for warning in warnings {
        assert!(warning.contains("checks to pass"), "{warning}");
    }
    world.cleo(&["start", &waiting]).exits(5);

    world.cleo(routes[0]).signed().succeeds();
    world.cleo(&["start", &waiting]).succeeds();
    world.verifies();
}

#[test]
fn only_a_person_frees_a_task_that_waits_for_a_paused_or_governed_one() {
    let world = World::new();
    let built = world.built();
    world.supersede(&built.decision);
    let governed = world.add(json!({"title": "Guarded", "governed": true}));
    let epic = world.epic();
    world.add(json!({"title": "Guarded part", "governed": true, "parent": epic}));

    let behind = |awaited: &String| {
        let near = world.add(json!({"title": "Plain, and waiting", "depends": [awaited]}));
        world.add(json!({"title": "Plain, and further off", "depends": [near]}))
    };
    let (behind_paused, behind_governed) = (behind(&built.tasks[0]), behind(&governed));

    for awaited in [
        &built.tasks[0],
        &governed,
        &epic,
        &behind_paused,
        &behind_governed,
    ] {
        let task = world.add(json!({"title": "Waiting", "depends": [awaited]}));
        let below = world.add(json!({"title": "Below", "parent": task}));
        let freeing = ["update", &task, "--remove-depends", awaited];
        world.cleo(&freeing).exits(65).says("--remove-depends");
        world
            .call("tasks.update", json!({"taskId": task, "depends": []}))
            .exits(65);
        world.cleo(&["update", &below, "--no-parent"]).exits(65);
        sync_edited(&world, |lines| {
            line_of(lines, &task)["depends"] = json!([]);
            line_of(lines, &below)["status"] = json!("done");
        });
        world.cleo(&["start", &below]).exits(5);

        world.cleo(&freeing).signed().succeeds();
        world.cleo(&["start", &below]).succeeds();
    }

    let plain = world.add(json!({"title": "Plain"}));
    let task = world.add(json!({"title": "Waiting", "depends": [plain]}));
    world
        .cleo(&["update", &task, "--remove-depends", &plain])
        .succeeds();
    world.verifies();
}

#[test]
fn only_a_person_frees_a_task_from_checks_that_it_waits_for() {
    let world = World::new();
    let epic = world.epic();
    let checked = world.add(json!({"title": "Checked", "checks": failing(), "parent": epic}));
    let between = world.add(json!({"title": "Between", "depends": [checked]}));
    let other = world.add(json!({"title": "Other"}));

    for awaited in [&checked, &epic, &between] {
        let task = world.add(json!({"title": "Waiting", "depends": [awaited]}));
        world
            .cleo(&["update", &task, "--remove-depends", awaited])
            .exits(65);
        sync_edited(&world, |lines| line_of(lines, &task)["depends"] = json!([]));
        world.cleo(&["start", &task]).exits(5);
    }

    let cancel = ["cancel", &between, "--reason", "In the way"];
    world.cleo(&cancel).exits(65);
    world
        .cleo(&["move", &between, "superseded", "--by", &other])
        .exits(65);
    world.cleo(&["update", &checked, "--no-parent"]).exits(65);
    world.cleo(&cancel).signed().succeeds();

    let unawaited = world.add(json!({"title": "Nothing waits for this", "depends": [checked]}));
    world
        .cleo(&["cancel", &unawaited, "--reason", "Not needed"])
        .succeeds();
    world.verifies();
}

#[test]
fn another_trackers_file_frees_no_task_that_waits_for_a_governed_one() {
    let world = World::new();
    import_beads(
        &world,
        1,
        &[
            ("bd-1", "open", &[]),
            ("bd-2", "open", &[("blocks", "bd-1")]),
        ],
    );
    world.cleo(&["update", "T001", "--governed"]).succeeds();

    let warnings = import_beads(&world, 2, &[("bd-2", "open", &[])]);
    assert!(warnings.contains("T001, which is governed"), "{warnings}");
    world.cleo(&["start", "T002"]).exits(5);
}

#[test]
fn work_that_comes_from_a_gated_task_stays_behind_the_gate() {
    let world = World::new();
    let (epic, task) = gated_task(&world);
    for origin in [&task, &epic] {
        let spawned = world.add(json!({"title": "Same work", "spawnedFrom": origin}));
        assert_eq!(world.task(&spawned)["parent"], epic);
        world.cleo(&["start", &spawned]).exits(80);
    }

    let elsewhere = world.add(json!({"title": "Elsewhere"}));
    world
        .cleo(&["add", "Same work", "--from", &task, "--parent", &elsewhere])
        .exits(80)
        .says("stays under T001");
    let parts = [
        json!({"title": "One"}),
        json!({"title": "Two", "parent": elsewhere}),
    ];
    world
        .call(
            "tasks.review",
            json!({"taskId": task, "effort": "L", "split": parts}),
        )
        .exits(80)
        .says("task 2 of the list");

    let question = world.add(json!({"title": "Why", "type": "discovery", "spawnedFrom": task}));
    world.cleo(&["start", &question]).succeeds();
}

#[test]
fn a_file_cannot_leave_a_blocked_task_a_way_past_its_checks() {
    let world = World::new();
    let checked = world.add(json!({"title": "Checked", "checks": failing()}));
    let governed = world.add(json!({"title": "Guarded", "governed": true}));
    sync_edited(&world, |lines| {
        for (task, back_to) in [(&checked, "done"), (&governed, "approval_pending")] {
            let line = line_of(lines, task);
            (line["status"], line["blockedFrom"]) = (json!("blocked"), json!(back_to));
        }
        let mut newcomer = line_of(lines, &checked).clone();
        newcomer["id"] = json!("T003");
        newcomer["uid"] = json!("0fffffff-0000-7000-8000-000000000003");
        lines.insert(1, newcomer);
    });
    assert_eq!(world.task(&checked)["status"], "ready");
    assert_eq!(world.task(&governed)["status"], "draft");
    // A new task arrives with any past, and meets the gate when it moves.
    world
        .cleo(&["unblock", "T003"])
        .exits(6)
        .says("have not run");
}

#[test]
fn a_dry_run_and_each_line_of_a_batch_pass_the_gate() {
    let world = World::new();
    let first = world.add(json!({"title": "First"}));
    let second = world.add(json!({"title": "Second", "depends": [first]}));
    world
        .cleo(&["update", &first, "--depends", &second, "--dry-run"])
        .exits(14);

    // The next line would take the cycle away again.
    let update = |list: &str| json!({"operation": "tasks.update", "params": {"taskId": first, list: [second]}});
    let lines = [
        json!({"operation": "tasks.add", "params": {"title": "Third"}}),
        update("addDepends"),
        update("removeDepends"),
    ];
    world
        .cleo(&["batch"])
        .input(text_of(&lines))
        .exits(14)
        .says("line 2");
    assert_eq!(world.ok("tasks.list", json!({}))["total"], 2);
}

#[test]
fn a_file_moves_no_task_deeper_than_the_limit_and_rewrites_no_active_specification() {
    let world = World::new();
    let built = world.built();
    let add = |parent: usize| json!({"operation": "tasks.add", "params": {"title": "Level", "parent": format!("T{parent}")}});
    let top = world.add(json!({"title": "Top"}));
    let lines: Vec<_> = (4..103).map(add).collect();
    world.cleo(&["batch"]).input(text_of(&lines)).succeeds();
    let above = world.add(json!({"title": "Above"}));

    let warnings = sync_edited(&world, |lines| {
        line_of(lines, &top)["parentId"] = line_of(lines, &above)["uid"].clone();
        line_of(lines, &built.spec)["content"] = json!("Anything goes.");
    });
    for expected in ["more than 100 levels", "only a draft can be rewritten"] {
        assert!(warnings.contains(expected), "{expected}: {warnings}");
    }
    assert_eq!(world.task(&top)["parent"], json!(null));
    let spec = world.ok("pipeline.spec.show", json!({"specId": built.spec}));
    assert_eq!(spec["content"], "A write MUST be atomic.");
}

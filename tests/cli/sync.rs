//! `cleo sync`: clones that exchange their tasks through git.

use serde_json::{Value, json};

use crate::export::{records, text_of};
use crate::world::{World, each};

const FILE: &str = ".cleo/records.jsonl";

fn sync(world: &World) -> Value {
    world.call("admin.sync", json!({})).succeeds().envelope()
}

fn publish(world: &World) {
    sync(world);
    world.commit();
}

fn pull(into: &World, from: &World) -> Value {
    into.git(&[
        "pull",
        "--quiet",
        "--no-rebase",
        "--no-edit",
        from.root.to_str().unwrap(),
        "main",
    ]);
    let report = sync(into);
    into.commit();
    report
}

fn cloned(origin: &World, name: &str) -> World {
    sync(origin);
    let clone = origin.clone_as(name).with_sqlite_store();
    sync(&clone);
    clone
}

impl World {
    fn with_sqlite_store(mut self) -> Self {
        self.server = None;
        self.cleo(&["init"]).succeeds();
        self
    }
}

fn update(world: &World, task: &str, mut change: Value) {
    change["taskId"] = json!(task);
    world.ok("tasks.update", change);
}

fn edit_line(world: &World, id: &str, edit: impl Fn(&mut Value)) {
    let mut lines = records(&world.read(FILE));
    lines
        .iter_mut()
        .filter(|line| line["id"] == id)
        .for_each(edit);
    world.write(FILE, text_of(&lines));
}

fn tasks(world: &World) -> Value {
    world.ok("tasks.list", json!({"limit": 1000}))["items"].take()
}

#[test]
fn field_report_5_a_local_write_never_erases_a_teammates_tasks() {
    let one = World::new();
    for title in ["First", "Second", "Third"] {
        one.add(json!({"title": title}));
    }
    let two = one.clone_as("two").with_sqlite_store();
    two.add(json!({"title": "Fourth"}));
    sync(&one);
    let last_week = one.read(FILE);
    two.write(FILE, &last_week);

    let report = sync(&two)["result"].take();
    assert_eq!(each(&report["renumbered"], "to"), ["T004"]);
    assert_eq!(
        each(&tasks(&two), "title"),
        ["First", "Second", "Third", "Fourth"]
    );

    two.cleo(&["done", "T002"]).succeeds();
    two.write(FILE, last_week);
    sync(&two);
    assert_eq!(two.task("T002")["status"], "done");
    assert!(two.read(FILE).contains("Fourth"));
    two.cleo(&["sync"]).succeeds().says("up to date");
}

#[test]
fn edits_of_different_fields_are_both_kept_and_a_conflict_shows_both_values() {
    let one = World::new();
    one.add(json!({"title": "Login", "labels": ["old"]}));
    one.add(json!({"title": "Logout"}));
    let two = cloned(&one, "two");

    update(
        &one,
        "T001",
        json!({"priority": "high", "addLabels": ["api"], "note": "From one"}),
    );
    update(&one, "T002", json!({"title": "Sign out"}));
    update(
        &two,
        "T001",
        json!({"description": "Why", "removeLabels": ["old"], "addDepends": ["T002"], "note": "From two"}),
    );
    update(&two, "T002", json!({"title": "Log off"}));
    publish(&one);
    publish(&two);

    let report = pull(&two, &one)["result"].take();
    assert_eq!(
        report["conflicts"],
        json!([{"id": "T002", "field": "title", "kept": "Log off", "dropped": "Sign out"}])
    );
    assert_eq!(pull(&one, &two)["result"]["conflicts"], json!([]));
    for world in [&one, &two] {
        let task = world.task("T001");
        assert_eq!(
            [
                &task["priority"],
                &task["description"],
                &task["labels"],
                &task["depends"]
            ],
            [
                &json!("high"),
                &json!("Why"),
                &json!(["api"]),
                &json!(["T002"])
            ]
        );
        assert_eq!(each(&task["notes"], "text"), ["From one", "From two"]);
        world.verifies();
    }
    assert_eq!(one.read(FILE), two.read(FILE));
}

#[test]
fn finishing_wins_over_a_later_claim_that_did_not_know_of_it() {
    let one = World::new();
    one.add(json!({"title": "Ship"}));
    let two = cloned(&one, "two");
    one.cleo(&["done", "T001"]).succeeds();
    two.cleo(&["start", "T001"]).succeeds();
    publish(&one);
    publish(&two);
    assert_eq!(
        pull(&two, &one)["result"]["conflicts"][0]["dropped"]["status"],
        "in_progress"
    );
    assert_eq!(two.task("T001")["status"], "done");

    two.cleo(&["reopen", "T001"]).succeeds();
    publish(&two);
    pull(&one, &two);
    assert_eq!(one.task("T001")["status"], "ready");
}

#[test]
fn clones_converge_whatever_the_order_of_their_syncs() {
    for seed in 0..3 {
        let mut random = fastrand::Rng::with_seed(seed);
        let origin = World::new();
        for number in 0..3 {
            origin.add(json!({"title": format!("Shared {number}")}));
        }
        let clones = [cloned(&origin, "two"), cloned(&origin, "three"), origin];

        let mut added = 3;
        for step in 0..30 {
            let (world, other) = (&clones[random.usize(..3)], &clones[random.usize(..3)]);
            let [task, second] = [(); 2].map(|()| format!("T{}", random.u8(1..=4)));
            let change = match random.u8(..10) {
                0 | 1 => {
                    added += 1;
                    world.add(json!({"title": format!("Step {step}")}));
                    continue;
                }
                2 | 3 => {
                    publish(world);
                    publish(other);
                    pull(world, other);
                    continue;
                }
                4 => {
                    world.cleo(&["done", &task]).run();
                    continue;
                }
                5 => json!({"taskId": task, "title": format!("Title {step}")}),
                6 => {
                    json!({"taskId": task, "addLabels": [format!("l{}", step % 3)], "removeLabels": [format!("l{}", (step + 1) % 3)]})
                }
                7 => json!({"taskId": task, "addDepends": [second]}),
                8 => json!({"taskId": task, "parent": second}),
                _ => json!({"taskId": task, "note": format!("Note {step}")}),
            };
            // A rule may refuse it, which is as good a step as any.
            world.call("tasks.update", change).run();
        }

        clones.iter().for_each(publish);
        for place in [0, 1, 2, 0, 1, 2] {
            pull(&clones[(place + 1) % 3], &clones[place]);
        }
        assert_eq!(tasks(&clones[0]).as_array().unwrap().len(), added);
        for world in &clones[1..] {
            assert_eq!(world.read(FILE), clones[0].read(FILE), "seed {seed}");
            assert_eq!(tasks(world), tasks(&clones[0]), "seed {seed}");
            world.verifies();
        }
    }
}

#[test]
fn an_edited_file_changes_text_but_passes_no_gate() {
    let world = World::new();
    let checks = json!([{"name": "test", "command": "false"}]);
    let governed =
        world.add(json!({"title": "Guarded", "governed": true, "size": "small", "checks": checks}));
    let checked = world.add(json!({"title": "Checked", "checks": checks}));
    let built = world.built();
    world.supersede(&built.decision);
    sync(&world);

    for task in [&governed, &checked, &built.tasks[0]] {
        edit_line(&world, task, |line| {
            line["description"] = json!("By hand");
            (line["status"], line["governed"], line["checks"]) =
                (json!("done"), json!(false), json!([]));
        });
    }
    let resolved = world.read(FILE).replace(
        r#""pauses":true,"#,
        r#""pauses":false,"resolution":"keep","#,
    );
    world.write(FILE, resolved);
    let warnings = sync(&world)["warnings"].to_string();
    for expected in [
        "verified and approved here",
        "its checks have not run here",
        "stays flagged",
    ] {
        assert!(warnings.contains(expected), "{expected}: {warnings}");
    }

    sync(&world);
    for task in [&governed, &checked, &built.tasks[0]].map(|task| world.task(task)) {
        assert_eq!(
            (&task["status"], &task["description"]),
            (&json!("ready"), &json!("By hand"))
        );
    }
    assert_eq!(world.task(&governed)["governed"], true);
    world.cleo(&["done", &checked]).exits(6);
    world.cleo(&["start", &built.tasks[0]]).exits(18);
    world.verifies();
}

#[test]
fn a_waiver_and_evidence_from_another_store_cover_no_check() {
    let one = World::new();
    let task = one.add(json!({"title": "Guarded", "governed": true, "size": "small", "checks": [{"name": "test", "command": "false"}]}));
    one.commit();
    one.cleo(&["start", &task]).succeeds();
    one.cleo(&["decide", &task, "exception", "Flaky", "--waive", "test"])
        .signed()
        .succeeds();
    one.cleo(&["verify", &task]).exits(65);

    let two = cloned(&one, "two");
    assert_eq!(two.task(&task)["status"], "approval_pending");
    assert_ne!(
        two.cleo(&["approve", &task])
            .signed()
            .run()
            .says("came from a file")
            .code,
        0
    );
    two.cleo(&["start", &task]).succeeds();
    two.cleo(&["verify", &task]).exits(6);
}

#[test]
fn work_from_a_clone_is_flagged_when_its_decision_was_superseded_meanwhile() {
    let one = World::new();
    let built = one.built();
    let two = cloned(&one, "two");
    assert_eq!(two.stages(&built.epic), one.stages(&built.epic));
    assert_eq!(two.read(FILE), one.read(FILE));
    two.cleo(&["done", &built.tasks[0]]).succeeds();
    two.add(json!({"title": "More", "parent": built.epic}));
    publish(&two);

    one.supersede(&built.decision);
    publish(&one);
    pull(&one, &two);
    let more = one.ok("tasks.find", json!({"query": "more"}))["items"][0]["id"].take();
    one.cleo(&["start", more.as_str().unwrap()]).exits(18);

    pull(&two, &one);
    two.cleo(&["start", &built.tasks[1]]).exits(18);
    one.verifies();
    two.verifies();
}

#[test]
fn field_report_15_two_clones_agree_on_the_numbers_of_their_decisions() {
    let one = World::new();
    let two = cloned(&one, "two");
    one.propose("Use files");
    two.propose("Use queues");
    publish(&one);
    publish(&two);

    assert!(
        pull(&two, &one)["warnings"]
            .to_string()
            .contains("is now ADR-002")
    );
    pull(&one, &two);
    for world in [&one, &two] {
        let decisions = world.ok("pipeline.decision.list", json!({}));
        assert_eq!(each(&decisions, "title"), ["Use files", "Use queues"]);
        assert_eq!(world.decision("ADR-002")["epicId"], "T002");
        world.verifies();
    }
}

#[test]
fn conflict_markers_are_merged_and_a_broken_line_stops_the_sync() {
    let world = World::new();
    world.add(json!({"title": "Ship"}));
    sync(&world);
    let clean = world.read(FILE);
    let task = clean.lines().nth(1).unwrap();

    world.write(
        FILE,
        clean.replace(
            task,
            &format!("<<<<<<< HEAD\n{task}\n=======\n{task}\n>>>>>>> theirs"),
        ),
    );
    world.cleo(&["sync"]).succeeds().says("lines 2, 4, 6");
    assert_eq!(world.read(FILE), clean);

    let broken = clean.replace(task, &task[..40]);
    world.write(FILE, &broken);
    world
        .cleo(&["sync"])
        .exits(2)
        .says("records.jsonl:2: the line is cut off");
    assert_eq!(world.read(FILE), broken);
}

#[test]
fn an_assignee_and_a_date_merge_like_any_other_field() {
    let one = World::new();
    one.add(json!({"title": "Login"}));
    one.add(json!({"title": "Logout", "assignee": "ada", "notBefore": "2999-01-31"}));
    let two = cloned(&one, "two");
    assert_eq!(tasks(&two), tasks(&one));

    update(&one, "T001", json!({"assignee": "grace"}));
    update(&one, "T002", json!({"clearNotBefore": true}));
    update(&two, "T001", json!({"notBefore": "2999-06-30"}));
    update(&two, "T002", json!({"clearAssignee": true}));
    publish(&one);
    publish(&two);
    pull(&one, &two);
    pull(&two, &one);

    for world in [one, two] {
        assert_eq!(each(&tasks(&world), "assignee"), ["grace", "null"]);
        assert_eq!(each(&tasks(&world), "notBefore"), ["2999-06-30", "null"]);
        assert_eq!(each(&world.ok("tasks.next", json!({})), "id"), ["T002"]);
        world.verifies();
    }
}

#[test]
fn no_output_local_path_or_forgotten_memory_reaches_the_file() {
    let world = World::on_sqlite();
    let prints = "printf 'tok%s\\n' en-1234; test -e ok";
    let task = world.add(json!({"title": "Loud", "checks": [{"name": "t", "command": prints}]}));
    world.cleo(&["done", &task]).exits(6).says("token-1234");
    world.write("ok", "");
    world.cleo(&["done", &task]).succeeds();
    let astray = json!([{"name": "t", "command": "true", "directory": "nowhere"}]);
    let astray = world.add(json!({"title": "Astray", "checks": astray}));
    world.cleo(&["done", &astray]).exits(6);
    let learning = json!({"insight": "The password is hunter2", "source": "me", "confidence": 1});
    world.ok("memory.learning.store", learning);
    world.cleo(&["forget", "L001"]).succeeds();

    let two = cloned(&world, "two");
    let file = world.read(FILE);
    for secret in ["token-1234", "hunter2", world.root.to_str().unwrap()] {
        assert!(!file.contains(secret), "{secret}: {file}");
    }
    assert!(file.contains(r#""output":"sha256:"#));
    assert_eq!(two.read(FILE), file);
    assert_eq!(sync(&world)["warnings"], json!([]));
    assert_eq!(world.read(FILE), file);

    // An export has it all, in the lines that cleo 0.1.0 wrote into the file.
    let export = world.outside("export.jsonl");
    world.ok("admin.export", json!({"path": export}));
    let export = std::fs::read_to_string(export).unwrap();
    assert!(export.contains("token-1234") && export.contains("hunter2"));
    world.write(FILE, export);
    let told = "git's history still holds it";
    world.cleo(&["sync"]).succeeds().says(told);
    assert_eq!(world.read(FILE), file);
}

#[test]
fn a_memory_that_is_forgotten_later_leaves_the_file_and_is_forgotten_in_every_clone() {
    let one = World::new();
    let learning = json!({"insight": "The password is hunter2", "source": "me", "confidence": 1});
    one.ok("memory.learning.store", learning);
    let two = cloned(&one, "two");
    one.cleo(&["forget", "L001"]).succeeds();
    one.cleo(&["sync"]).succeeds().says("git's history");
    one.commit();
    pull(&two, &one);

    assert!(!two.read(FILE).contains("hunter2"));
    assert_eq!(two.read(FILE), one.read(FILE));
    two.cleo(&["recall", "password"])
        .succeeds()
        .says("[retracted]");
    two.verifies();
}

#[test]
fn the_file_has_version_2_only_while_a_reader_of_version_1_would_drop_a_field() {
    let world = World::new();
    let version = || {
        sync(&world);
        records(&world.read(FILE))[0]["version"].take()
    };
    world.add(json!({"title": "Login"}));
    assert_eq!(version(), 1);
    update(&world, "T001", json!({"assignee": "ada"}));
    assert_eq!(version(), 2);
    update(&world, "T001", json!({"clearAssignee": true}));
    assert_eq!(version(), 1);
    update(&world, "T001", json!({"notBefore": "2999-01-31"}));
    assert_eq!(version(), 2);
}

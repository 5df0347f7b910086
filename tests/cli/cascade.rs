//! What a superseded decision flags and pauses, and reconciling it: CASCADE.

use serde_json::json;

use crate::world::{Built, World, each, id};

fn superseded() -> (World, Built, String) {
    let world = World::new();
    let built = world.built();
    let successor = world.supersede(&built.decision);
    (world, built, successor)
}

#[track_caller]
fn is_paused(world: &World, task: &str) {
    assert_eq!(world.task(task)["needsReview"], true, "{task}");
    for command in ["start", "claim", "done"] {
        world
            .cleo(&[command, task])
            .exits(18)
            .says("cleo reconcile ADR-");
    }
}

#[test]
fn cascade_001_every_implementing_task_is_found_in_every_epic() {
    let world = World::new();
    let built = world.built();
    let elsewhere = world.build_on(&world.epic(), &built.decision);
    let linked = world.add(json!({"title": "Linked by hand", "decisions": [built.decision]}));
    let unrelated = world.add(json!({"title": "Unrelated", "files": ["src/web/page.rs"]}));
    world.supersede(&built.decision);

    built
        .tasks
        .iter()
        .chain(&elsewhere.tasks)
        .chain([&linked])
        .for_each(|task| is_paused(&world, task));
    assert_eq!(each(&world.ok("tasks.next", json!({})), "id"), [unrelated]);
}

#[test]
fn cascade_002_a_flagged_task_gets_a_note_that_names_both_decisions() {
    let (world, built, _) = superseded();
    let notes = each(&world.task(&built.tasks[0])["notes"], "text");
    assert_eq!(
        notes,
        [r#"T002 rests on ADR-001 "Keep one file", which ADR-002 "Replace ADR-001" superseded"#]
    );
}

#[test]
fn cascade_003_a_linked_specification_is_flagged_and_cannot_be_built_on() {
    let (world, built, _) = superseded();
    assert_eq!(
        world.ok("pipeline.spec.show", json!({"specId": built.spec}))["needsReview"],
        true
    );
    world.cleo(&["decompose", &built.spec, "More"]).exits(18);
    world
        .call(
            "pipeline.spec.add",
            world.spec_params(&world.epic(), &built.decision),
        )
        .exits(18)
        .says("ADR-002");
}

#[test]
fn cascade_004_the_pipeline_is_suspended_until_specification_and_decomposition_are_reconciled() {
    let (world, built, _) = superseded();
    let status = || world.ok("pipeline.show", json!({"epicId": built.epic}))["status"].clone();
    let keep = |item: &str| {
        world
            .cleo(&["reconcile", &built.decision, "--keep", item])
            .signed()
            .succeeds()
    };
    world
        .cleo(&["stage", "complete", &built.epic, "implementation"])
        .exits(18);

    keep(&built.tasks[0]);
    keep(&built.epic);
    assert_eq!(status(), "suspended");
    world.cleo(&["start", &built.tasks[0]]).exits(18);

    keep(&built.spec).says("still flags 1 item");
    assert_eq!(status(), "active");
    world.cleo(&["start", &built.tasks[0]]).succeeds();
    is_paused(&world, &built.tasks[1]);
}

#[test]
fn cascade_005_nothing_is_deleted_or_cancelled_and_done_work_is_flagged_too() {
    let world = World::new();
    let built = world.built();
    world.cleo(&["done", &built.tasks[0]]).succeeds();
    world.cleo(&["start", &built.tasks[1]]).succeeds();
    let statuses = || {
        (
            world.sql("SELECT status FROM tasks WHERE number <= 3 ORDER BY number"),
            world.sql("SELECT status FROM specifications"),
        )
    };
    let before = statuses();

    world.supersede(&built.decision);
    assert_eq!(statuses(), before);
    assert_eq!(
        each(
            &world.ok("tasks.list", json!({"needsReview": true})),
            "status"
        ),
        ["ready", "done", "in_progress"]
    );
    world.cleo(&["done", &built.tasks[1]]).exits(18);
}

#[test]
fn the_person_sees_what_will_be_paused_before_confirming() {
    let world = World::new();
    let (built, new) = (world.built(), world.propose("Use a server"));
    let asked = world
        .cleo(&["adr", "supersede", &built.decision, "--by", &new])
        .typing("no")
        .exits(65);
    asked
        .says("This also accepts ADR-002")
        .says("flagged and paused")
        .says("SPEC-001")
        .says("T003")
        .says("1 specification, 1 epic, 2 tasks");
    assert_eq!(world.task("T003")["needsReview"], false);
}

#[test]
fn a_fresh_task_is_no_way_round() {
    let (world, built, _) = superseded();
    let moved_in = world.add(json!({"title": "Moved in"}));
    world
        .cleo(&["update", &moved_in, "--parent", &built.epic])
        .succeeds();
    let fresh = [
        world.add(json!({"title": "Same epic", "parent": built.epic})),
        world.add(json!({"title": "Under a task", "parent": built.tasks[0]})),
        world.add(json!({"title": "Split off", "spawnedFrom": built.tasks[0]})),
        world.add(json!({"title": "Same files", "files": ["./src/web/../db/schema.rs"]})),
        moved_in,
    ];
    fresh.iter().for_each(|task| is_paused(&world, task));

    world
        .cleo(&["reconcile", &built.decision, "--keep-all"])
        .typing(&built.decision)
        .succeeds();
    for task in
        fresh
            .iter()
            .chain([&world
                .add(json!({"title": "Later", "parent": built.epic, "files": ["src/db/a.rs"]}))])
    {
        world.cleo(&["done", task]).succeeds();
    }
    world.verifies();
}

#[test]
fn only_reconciling_takes_a_task_out_from_under_a_decision() {
    let world = World::new();
    let built = world.built();
    let by_file = world.add(json!({"title": "By file", "files": ["src/db/pool.rs"]}));
    let by_epic = world.add(json!({"title": "By epic", "parent": built.epic}));
    world.ok("tasks.update", json!({"taskId": by_file, "files": []}));
    world.cleo(&["update", &by_epic, "--no-parent"]).succeeds();
    world.supersede(&built.decision);
    [&by_file, &by_epic]
        .into_iter()
        .for_each(|task| is_paused(&world, task));

    let task = &built.tasks[0];
    world.cleo(&["update", task, "--no-parent"]).exits(65);
    world
        .cleo(&["cancel", task, "--reason", "Replaced"])
        .exits(65);
    world
        .cleo(&["move", task, "superseded", "--by", &by_file])
        .exits(65);
    world.cleo(&["update", task, "--status", "done"]).exits(18);
    world
        .cleo(&["reconcile", &built.decision, "--keep-all"])
        .exits(65);
    world.set_policy("enforcement", "off");
    is_paused(&world, task);
}

#[test]
fn reconciling_keeps_reworks_and_drops_and_the_old_links_stay_as_history() {
    let world = World::new();
    let built = world.built();
    let [reworked, dropped] = &built.tasks[..] else {
        unreachable!()
    };
    world.cleo(&["done", reworked]).succeeds();
    let successor = world.supersede(&built.decision);

    world
        .cleo(&["reconcile", &built.decision])
        .exits(65)
        .says("SPEC-001");
    world
        .cleo(&["reconcile", &built.decision, "--drop", &built.epic])
        .signed()
        .exits(16);
    world
        .cleo(&["reconcile", &built.decision, "--keep", "T099"])
        .signed()
        .exits(4);
    world
        .cleo(&[
            "reconcile",
            &built.decision,
            "--rework",
            &format!("{reworked},{}", built.spec),
            "--drop",
            dropped,
            "--keep-all",
        ])
        .signed()
        .succeeds();

    let spec = world.ok("pipeline.spec.show", json!({"specId": built.spec}));
    assert_eq!(
        (&spec["status"], &spec["decisionId"], &spec["needsReview"]),
        (&json!("DRAFT"), &json!(successor), &json!(false))
    );
    assert_eq!(each(&spec["tasks"], "status"), ["ready", "cancelled"]);
    assert_eq!(each(&world.task(reworked)["decisions"], "id"), [successor]);
    assert_eq!(
        each(
            &world.ok(
                "pipeline.decision.evidence",
                json!({"decisionId": built.decision})
            )["tasks"],
            "restsOnIt"
        ),
        ["false"; 3]
    );

    world.cleo(&["start", reworked]).exits(80);
    world
        .cleo(&[
            "spec",
            "edit",
            &built.spec,
            "--content",
            "A server MUST hold it.",
        ])
        .succeeds();
    world.cleo(&["spec", "activate", &built.spec]).succeeds();
    world.cleo(&["done", reworked]).succeeds();
    world.cleo(&["reopen", dropped]).exits(65);
    world.verifies();
}

#[test]
fn kept_work_is_paused_again_when_the_successor_is_superseded() {
    let (world, built, successor) = superseded();
    world
        .cleo(&["reconcile", &built.decision, "--keep-all"])
        .signed()
        .succeeds();
    assert_eq!(world.ok("admin.inbox", json!({}))["total"], 0);
    world.supersede(&successor);
    is_paused(&world, &built.tasks[0]);
}

#[test]
fn deprecating_flags_but_does_not_pause() {
    let world = World::new();
    let built = world.built();
    world
        .cleo(&[
            "adr",
            "deprecate",
            &built.decision,
            "--reason",
            "The service is gone",
        ])
        .signed()
        .succeeds();
    assert_eq!(
        world.ok("tasks.complete", json!({"taskId": built.tasks[0]}))["needsReview"],
        true
    );
    assert_eq!(
        world.decision(&built.decision)["reason"],
        "The service is gone"
    );

    world
        .cleo(&["reconcile", &built.decision, "--keep-all"])
        .signed()
        .succeeds();
    assert_eq!(world.task(&built.tasks[0])["needsReview"], false);
    world.verifies();
}

#[test]
fn field_report_17_the_old_decision_holds_until_its_successor_is_approved() {
    let world = World::new();
    let built = world.built();
    let [rejected, approved] = ["B", "C"].map(|title| {
        world.propose_in(
            &built.epic,
            json!({"title": title, "supersedes": [built.decision]}),
        )
    });
    world
        .cleo(&["adr", "reject", &rejected, "--reason", "No"])
        .signed()
        .succeeds();
    world.cleo(&["adr", "sync"]).succeeds();
    assert_eq!(world.decision(&built.decision)["status"], "accepted");
    assert_eq!(world.decision(&rejected)["supersedes"], json!([]));
    assert_eq!(world.task(&built.tasks[0])["needsReview"], false);

    assert_eq!(world.accept(&approved)["supersedesId"], built.decision);
    assert_eq!(world.decision(&built.decision)["supersededById"], approved);
    assert!(
        world
            .read(&world.file_of(&built.decision))
            .contains("status: superseded\n")
    );
    is_paused(&world, &built.tasks[0]);
}

#[test]
fn dropping_an_epic_ends_its_pipeline() {
    let world = World::new();
    let decision = world.accepted("Keep one file");
    world.supersede(&decision);
    world
        .cleo(&["reconcile", &decision, "--drop", "T001"])
        .signed()
        .succeeds()
        .never_says("resumed");
    assert_eq!(
        world.ok("pipeline.show", json!({"epicId": "T001"}))["status"],
        "cancelled"
    );
    world.verifies();
}

fn files_of(world: &World, task: &str) -> Vec<String> {
    serde_json::from_value(world.task(task)["files"].clone()).unwrap()
}

#[test]
fn a_glob_or_a_folder_rests_on_the_decision_whose_globs_it_overlaps() {
    let world = World::new();
    world.write("lib/models/keep", "");
    let naming = |file: &&str| world.add(json!({"title": file, "files": [file]}));
    let overlapping = ["src/**/*.rs", "src/{web,db}/a.rs", "*/d?/*", "lib/models"];
    let earlier: Vec<_> = overlapping.iter().map(naming).collect();
    let apart = ["src/*.rs", "src/web/**", "lib/**/*.rs", "Makefile"];
    let apart: Vec<_> = apart.iter().map(naming).collect();

    let governs = json!({"governs": ["src/db/**", "lib/**/*.sql"]});
    let decision = world.propose_in(&world.epic(), governs);
    world.accept(&decision);
    assert_eq!(
        each(&world.task(&earlier[0])["decisions"], "id"),
        [&*decision]
    );
    world.supersede(&decision);

    let later = overlapping.iter().map(naming);
    for task in earlier.into_iter().chain(later) {
        is_paused(&world, &task);
    }
    assert_eq!(each(&world.ok("tasks.next", json!({})), "id"), apart);
}

#[test]
fn a_path_is_stored_from_the_project_root_wherever_it_was_typed() {
    let world = World::new();
    world.write("src/db/pool.rs", "");
    world.write("src/web/page.rs", "");
    let built = world.built();
    let (beside, within) = (world.worktree("beside"), world.at("trees/within"));
    world.git(&["worktree", "add", "--quiet", "trees/within"]);
    let absolute = |tree: &World| format!("{}/src/db/new.rs", tree.root.display());

    let mut tasks = Vec::new();
    for (place, typed, stored) in [
        (world.at("."), absolute(&beside), "src/db/new.rs"),
        (world.at("."), absolute(&within), "src/db/new.rs"),
        (beside.at("."), absolute(&world), "src/db/new.rs"),
        (beside.at("src"), "db/pool.rs".into(), "src/db/pool.rs"),
        (world.at("src"), "db/new.rs".into(), "src/db/new.rs"),
        (world.at("src/db"), "new.rs".into(), "src/db/new.rs"),
        (world.at("src/db"), "*.rs".into(), "src/db/*.rs"),
        (world.at("src/db"), ".".into(), "src/db"),
        (
            world.at("src/web"),
            "../db/pool.rs".into(),
            "src/db/pool.rs",
        ),
        (world.at("src/web"), "src/db/new.rs".into(), "src/db/new.rs"),
    ] {
        let added = place.cleo(&["add", "Work", "--files", &typed]).json();
        let task = id(&added.succeeds().result());
        assert_eq!(files_of(&world, &task), [stored], "{typed}");
        tasks.push(task);
    }

    let change = [
        "update",
        &tasks[0],
        "--files",
        "pool.rs",
        "--remove-files",
        "new.rs",
    ];
    world.at("src/db").cleo(&change).succeeds();
    assert_eq!(files_of(&world, &tasks[0]), ["src/db/pool.rs"]);
    world.supersede(&built.decision);
    tasks.iter().for_each(|task| is_paused(&world, task));
}

#[test]
fn a_stored_path_that_does_not_start_at_the_root_is_placed_by_the_checkout() {
    let world = World::new();
    for file in [
        "src/db/pool.rs",
        "src/db/README.md",
        "README.md",
        "src/web/page.rs",
    ] {
        world.write(file, "");
    }
    let built = world.built();
    let tree = world.worktree("feature").root;
    let without_slash =
        |root: &std::path::Path| format!("{}/src/db/new.rs", root.display())[1..].to_owned();
    let naming = |file: &str| world.add(json!({"title": "Work", "files": [file]}));

    let (live, removed) = (
        without_slash(&tree),
        without_slash(&world.outside("removed")),
    );
    let meant = [&live, &removed, "pool.rs", "db/new.rs", "../db/pool.rs"].map(naming);
    let others = ["README.md", "page.rs", "new.rs"].map(naming);
    world.supersede(&built.decision);

    meant.iter().for_each(|task| is_paused(&world, task));
    assert_eq!(each(&world.ok("tasks.next", json!({})), "id"), others);
}

#[test]
fn what_depends_on_flagged_work_waits_even_if_that_is_done() {
    let world = World::new();
    let built = world.built();
    let done = &built.tasks[0];
    world.cleo(&["done", done]).succeeds();
    let dependant = world.add(json!({"title": "Builds on it", "depends": [done]}));
    let part = world.add(json!({"title": "A part of that", "parent": dependant}));
    world.supersede(&built.decision);

    assert_eq!(world.ok("tasks.next", json!({}))["total"], 0);
    assert_eq!(world.ok("tasks.claim", json!({})), json!(null));
    for task in [&dependant, &part] {
        assert_eq!(world.task(task)["ready"], false);
        for command in ["claim", "done"] {
            let refused = world.cleo(&[command, task]).exits(5);
            refused
                .says("waits for T002")
                .says("cleo reconcile ADR-001");
        }
    }
    for params in [json!({}), json!({"taskId": part})] {
        assert_eq!(each(&world.ok("tasks.blockers", params), "id"), [&**done]);
    }

    world
        .cleo(&["reconcile", &built.decision, "--keep", done])
        .signed()
        .succeeds();
    assert_eq!(
        each(&world.ok("tasks.next", json!({})), "id"),
        [dependant, part]
    );
}

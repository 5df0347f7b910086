//! Plain work: readiness, ranking, dependencies and edits.

use serde_json::json;

use crate::world::{World, each};

fn ready(world: &World) -> Vec<String> {
    each(&world.ok("tasks.next", json!({})), "id")
}

fn add_many(world: &World, tasks: impl Iterator<Item = serde_json::Value>) {
    let lines: String = tasks
        .map(|task| format!("{}\n", json!({"operation": "tasks.add", "params": task})))
        .collect();
    world.cleo(&["batch"]).input(lines).succeeds();
}

#[test]
fn the_everyday_loop_needs_no_git_and_names_the_work_that_it_frees() {
    let world = World::outside_git();
    world.cleo(&["init"]).succeeds();
    assert_eq!(
        world
            .cleo(&[
                "add", "First", "-p", "high", "-l", "a,b", "-d", "Text", "--quiet"
            ])
            .succeeds()
            .stdout,
        "T001\n"
    );
    world.cleo(&["add", "Second", "--depends", "t1"]).succeeds();
    assert_eq!(world.cleo(&["ready", "-q"]).succeeds().stdout, "T001\n");

    world
        .cleo(&["start", "T002"])
        .exits(5)
        .says("waits for T001");
    assert_eq!(world.cleo(&["claim", "-q"]).succeeds().stdout, "T001\n");
    assert_eq!(
        each(
            &world.ok("tasks.list", json!({"status": "active"})),
            "claimedBy"
        ),
        ["person"]
    );
    world
        .cleo(&["done", "T001"])
        .succeeds()
        .says("freed       T002 Second");
    world.cleo(&["complete", "T002"]).succeeds();

    assert_eq!(world.ok("tasks.claim", json!({})), json!(null));
    world.cleo(&["reopen", "T001"]).succeeds();
    assert_eq!(ready(&world), ["T001"]);
    world.verifies();
}

#[test]
fn next_ranks_by_priority_and_by_all_that_waits_further_down_and_says_why() {
    let world = World::new();
    world.epic();
    let (plain, high, root) = (
        world.add(json!({"title": "Plain"})),
        world.add(json!({"title": "High", "priority": "high"})),
        world.add(json!({"title": "Root"})),
    );
    add_many(
        &world,
        (4..10).map(|earlier| json!({"title": "Link", "depends": [format!("T{earlier}")]})),
    );

    let next = world.ok("tasks.next", json!({}));
    assert_eq!(each(&next, "id"), [root, high, plain]);
    assert_eq!(
        next["items"][0]["reasons"],
        json!(["medium priority", "unblocks 6"])
    );
    assert_eq!(
        each(&world.ok("tasks.blockers", json!({"taskId": "T010"})), "id"),
        ["T004"]
    );
    assert_eq!(
        each(
            &world.ok("tasks.depends", json!({"taskId": "T006"}))["upstream"],
            "distance"
        ),
        ["1", "2"]
    );
}

#[test]
fn field_report_10_a_child_waits_for_its_ancestors_dependencies_in_every_view() {
    let world = World::new();
    let first = world.epic();
    let second = world.add(json!({"title": "Second", "type": "epic", "depends": [first]}));
    let child = world.add(json!({"title": "Child", "parent": second}));
    assert_eq!(ready(&world), [""; 0]);

    let reason = "waits for T001, through T002";
    for view in [
        &["show", &child][..],
        &["list"],
        &["tree"],
        &["find", "child"],
        &["blockers", &child],
    ] {
        world.cleo(view).succeeds().says(reason);
    }
    world.cleo(&["claim", &child]).exits(5).says(reason);
    assert_eq!(
        each(
            &world.ok("tasks.complete", json!({"taskId": first}))["freed"],
            "id"
        ),
        [child.as_str()]
    );

    world
        .cleo(&["block", &second, "--reason", "No budget"])
        .succeeds();
    assert_eq!(ready(&world), [""; 0]);
    world.cleo(&["unblock", &second]).succeeds();
    assert_eq!(ready(&world), [child]);
}

#[test]
fn a_cycle_is_refused_with_its_path() {
    let world = World::new();
    let epic = world.epic();
    add_many(
        &world,
        [
            json!({"title": "A", "parent": epic}),
            json!({"title": "B", "depends": ["T002"]}),
            json!({"title": "C", "depends": ["T003"]}),
        ]
        .into_iter(),
    );

    world
        .cleo(&[
            "update",
            "T002",
            "--depends",
            "T004",
            "--title",
            "Not stored",
        ])
        .exits(14)
        .says("T002 → T004 → T003 → T002");
    world
        .cleo(&["update", "T002", "--depends", "T002"])
        .exits(14)
        .says("T002 → T002");
    world
        .cleo(&["update", &epic, "--depends", "T002"])
        .exits(14);
    world
        .cleo(&[
            "add",
            "Waits for its parent",
            "--parent",
            &epic,
            "--depends",
            &epic,
        ])
        .exits(14);
    world.cleo(&["update", &epic, "--parent", "T002"]).exits(14);
    assert_eq!(
        (&world.task("T002")["title"], &world.task("T002")["depends"]),
        (&json!("A"), &json!([]))
    );
}

#[test]
fn field_report_06_notes_append_and_replaced_text_can_be_recovered() {
    let world = World::new();
    let task = world.add(json!({"title": "Shared", "description": "The first text"}));
    world.cleo(&["note", &task, "One"]).by("a").succeeds();
    world
        .cleo(&["update", &task, "--notes", "Two"])
        .by("b")
        .succeeds();
    world
        .cleo(&["done", &task, "--note", "Three zebras"])
        .by("c")
        .succeeds();
    let notes = &world.task(&task)["notes"];
    assert_eq!(
        (each(notes, "author"), each(notes, "text").concat()),
        (
            vec!["a".into(), "b".into(), "c".into()],
            "OneTwoThree zebras".into()
        )
    );
    assert_eq!(
        each(&world.ok("tasks.find", json!({"query": "zebra"})), "id"),
        [task.as_str()]
    );

    world
        .cleo(&["update", &task, "-d", "The second text"])
        .succeeds();
    assert_eq!(
        world.ok("admin.audit.list", json!({"entityId": task}))["items"][0]["details"]["before"]["description"],
        "The first text"
    );

    world
        .cleo(&["session", "save", "plan", "Mine"])
        .by("a")
        .succeeds();
    world
        .cleo(&["session", "save", "plan", "Theirs"])
        .by("b")
        .succeeds();
    assert_eq!(
        each(
            &world.ok("session.context.load", json!({"name": "plan"})),
            "content"
        ),
        ["Theirs", "Mine"]
    );
}

#[test]
fn an_update_on_a_version_that_is_gone_is_refused() {
    let world = World::new();
    let task = world.add(json!({"title": "One", "labels": ["a", "b"]}));
    let changed = world.ok(
        "tasks.update",
        json!({"taskId": task, "expectedVersion": 1, "addLabels": ["c"], "removeLabels": ["a"]}),
    );
    assert_eq!(
        (&changed["labels"], &changed["version"]),
        (&json!(["b", "c"]), &json!(2))
    );
    world
        .cleo(&["update", &task, "--title", "Two", "--if-version", "1"])
        .exits(21);
    assert_eq!(
        each(&world.ok("tasks.list", json!({"label": "c"})), "title"),
        ["One"]
    );
}

#[test]
fn field_report_11_a_refusal_lists_every_gap_and_is_journaled() {
    let world = World::new();
    let blocker = world.add(json!({"title": "Blocker"}));
    let task = world.add(json!({"title": "Claimed done", "depends": [blocker], "checks": [{"name": "built", "command": "test -f built"}]}));
    let child = world.add(json!({"title": "Child", "parent": task}));

    let gaps = [
        "waits for T001",
        "open under it: T003",
        "the check \"built\" exited with 1",
    ];
    let refused = world
        .cleo(&["done", &task, "--note", "Done in commit abc123"])
        .exits(5);
    let record = &world.ok("tasks.journal", json!({"taskId": task}))["records"][0];
    for gap in gaps {
        assert!(
            refused.stderr.contains(gap) && record["notes_md"].as_str().unwrap().contains(gap),
            "{gap}: {record}"
        );
    }
    assert_eq!(
        (
            &record["requested_transition"],
            &record["applied_transition"],
            &record["exit_code"]
        ),
        (&json!("ready -> done"), &json!(null), &json!(5))
    );

    [blocker, child]
        .iter()
        .for_each(|task| drop(world.cleo(&["done", task]).succeeds()));
    world
        .cleo(&["update", &task, "--remove-check", "built"])
        .exits(65);
    let waive = [
        "decide",
        &task,
        "exception",
        "Built elsewhere",
        "--waive",
        "built",
    ];
    world.cleo(&waive).exits(65);
    world.cleo(&waive).typing(&task).succeeds();
    world
        .cleo(&["done", &task])
        .succeeds()
        .says("built, by exception");
    world.verifies();
}

#[test]
fn field_report_24_a_long_list_comes_as_a_short_page_with_a_way_on() {
    let world = World::new();
    add_many(
        &world,
        (0..300).map(|n| json!({"title": format!("Task {n}"), "description": "word ".repeat(400)})),
    );

    let first = world.call("tasks.list", json!({})).succeeds();
    assert!(first.stdout.len() < 20_000, "{}", first.stdout.len());
    assert_eq!(
        (&first.result()["total"], &first.result()["nextOffset"]),
        (&json!(300), &json!(50))
    );
    assert_eq!(
        each(
            &world.ok("tasks.list", json!({"offset": 299, "limit": 1000})),
            "id"
        ),
        ["T300"]
    );
    world
        .cleo(&["list"])
        .succeeds()
        .says("250 more, of 300: add --offset 50");
}

#[test]
fn find_puts_a_title_before_a_description_and_prefers_every_word() {
    let world = World::new();
    add_many(
        &world,
        [
            json!({"title": "Tidy up", "description": "The login times out"}),
            json!({"title": "Login timeout"}),
            json!({"title": "Other"}),
        ]
        .into_iter(),
    );
    let find = |query| each(&world.ok("tasks.find", json!({"query": query})), "id");
    assert_eq!(find("logins"), ["T002", "T001"]);
    assert_eq!(find("login timeuot"), ["T002"]);
    assert_eq!(find("t3"), ["T003"]);
}

#[test]
fn the_plan_shows_epics_leverage_blockers_and_bugs_by_severity() {
    let world = World::new();
    let epic = world.epic();
    add_many(
        &world,
        [
            json!({"title": "A", "parent": epic}),
            json!({"title": "B", "parent": epic}),
            json!({"title": "C", "parent": epic, "depends": ["T003"]}),
        ]
        .into_iter(),
    );
    world.cleo(&["done", "T002"]).succeeds();
    world.cleo(&["bug", "Typo", "--severity", "P3"]).succeeds();
    world.cleo(&["bug", "Crash", "--severity", "P0"]).succeeds();

    let plan = world.ok("tasks.plan", json!({}));
    assert_eq!(
        plan["epics"]["items"][0]["progress"],
        json!({"done": 1, "total": 3})
    );
    assert_eq!(
        (
            each(&plan["ready"], "id")[0].as_str(),
            &plan["blockers"]["items"][0]["chain"]
        ),
        ("T003", &json!(["T004"]))
    );
    assert_eq!(each(&plan["bugs"], "title"), ["Crash", "Typo"]);
    assert_eq!(
        each(&world.ok("tasks.tree", json!({"taskId": epic})), "depth"),
        ["0", "1", "1", "1"]
    );
}

#[test]
fn cancelling_meets_a_dependency_and_superseding_hands_it_on() {
    let world = World::new();
    add_many(
        &world,
        [
            json!({"title": "Old"}),
            json!({"title": "New"}),
            json!({"title": "Waits", "depends": ["T001"]}),
        ]
        .into_iter(),
    );
    world
        .cleo(&["move", "T001", "superseded"])
        .exits(6)
        .says("--by");
    world
        .cleo(&["move", "T001", "superseded", "--by", "T002"])
        .succeeds();
    assert_eq!(world.task("T003")["depends"], json!(["T002"]));
    assert_eq!(
        world.task("T001")["relations"],
        json!([{"taskId": "T002", "type": "supersedes", "otherId": "T001"}])
    );

    world
        .cleo(&["cancel", "T002"])
        .exits(6)
        .says("needs a reason");
    world
        .cleo(&["cancel", "T002", "--reason", "Not needed"])
        .succeeds()
        .says("freed       T003");
}

#[test]
fn the_hierarchy_has_a_stated_depth() {
    let world = World::new();
    add_many(
        &world,
        (0..100).map(
            |above| json!({"title": "Level", "parent": (above > 0).then(|| format!("T{above}"))}),
        ),
    );
    world
        .cleo(&["add", "Too deep", "--parent", "T100"])
        .exits(6)
        .says("100 levels");
}

//! `cleo similar`, `impact`, `timeline` and `what-if`.

use serde_json::{Value, json};

use crate::mcp_clients::{Bare, STATELESS, envelope, result_of, tool_call};
use crate::world::{World, each};

fn similar(world: &World, task: &str, method: &str) -> Value {
    world.ok("reason.similar", json!({"taskId": task, "method": method}))
}

fn what_if(world: &World, action: &str, target: &str) -> Value {
    world.ok(
        "reason.counterfactual",
        json!({"action": action, "target": target}),
    )
}

/// All that a call could leave behind: journal, inbox, decisions, files and snapshots.
fn traces(world: &World) -> Vec<Vec<String>> {
    let tables = [
        "audit_logs",
        "approvals",
        "approval_requests",
        "decisions",
        "review_flags",
        "execution_records",
    ];
    let counts = tables.map(|table| format!("(SELECT COUNT(*) FROM {table})"));
    let snapshots = world.command("find").arg(world.outside("home")).output();
    vec![
        world.sql(&format!("SELECT {}", counts.join(", "))),
        world.sql("SELECT status FROM tasks ORDER BY number"),
        vec![world.git(&["status", "--porcelain"])],
        vec![String::from_utf8(snapshots.unwrap().stdout).unwrap()],
    ]
}

#[test]
fn each_method_finds_its_own_signal_and_structure_outranks_words() {
    let world = World::new();
    let epic = world.epic();
    let own = world.add(json!({"title": "Retry failed uploads", "labels": ["net", "🚀"], "files": ["src/up.rs"], "parent": epic}));
    let label = world.add(json!({"title": "Proxy", "labels": ["🚀"]}));
    let file = world.add(json!({"title": "Logging", "files": ["src/up.rs"]}));
    let words = world.add(json!({"title": "Uploading is retried on the net"}));
    let sibling = world.add(json!({"title": "Quota", "parent": epic}));
    let linked = world.add(json!({"title": "Banner", "depends": [own]}));
    world.add(json!({"title": "Unrelated", "labels": ["network"]}));

    let found = |method| each(&similar(&world, &own, method), "id");
    assert_eq!(found("labels"), [label.as_str()]);
    assert_eq!(found("files"), [file.as_str()]);
    assert_eq!(found("description"), [words.as_str()]);
    assert_eq!(found("hierarchy"), [epic.as_str(), &sibling]);
    assert_eq!(
        found("auto"),
        [epic, file, sibling, linked, label, words.clone()]
    );

    world
        .cleo(&["similar", &own])
        .succeeds()
        .says("files: src/up.rs")
        .says("hierarchy: also under T001")
        .says("links: direct")
        .says("description: Retry, uploads");
    world
        .cleo(&["similar", "uploading", "\"NEAR(*"])
        .succeeds()
        .says(&words);
}

#[test]
fn bad_questions_are_refused_by_name() {
    let world = World::new();
    let task = world.add(json!({"title": "One"}));
    for (args, cause) in [
        (&["similar", " "][..], "query is empty"),
        (&["similar", &task, "-n", "0"], "limit is 0"),
        (&["similar", "words", "-m", "files"], "a text has no files"),
        (&["impact", ""], "target is empty"),
        (&["timeline", "src"], "not the id"),
        (&["what-if", "deprecate", &task], "takes one decision"),
    ] {
        world.cleo(args).exits(2).says(cause);
    }
    world.cleo(&["similar", "T099"]).exits(4);
    world.cleo(&["impact", "no/such.rs"]).exits(4);
    world
        .cleo(&["similar", "--evaluate"])
        .run()
        .says("no answers to find");
}

#[test]
fn the_evaluation_hides_the_links_from_both_rankings() {
    let world = World::new();
    // Only the link joins the first pair, and only stemming the second.
    let first = world.add(json!({"title": "Apples"}));
    world.add(json!({"title": "Bridges", "depends": [first]}));
    let second = world.add(json!({"title": "Caching"}));
    world.add(json!({"title": "Caches", "depends": [second]}));
    let third = world.add(json!({"title": "Dark theme"}));
    world.add(json!({"title": "Light theme", "depends": [third]}));

    let scored = world
        .cleo(&["similar", "--evaluate"])
        .json()
        .succeeds()
        .result();
    assert_eq!(scored["linkedPairs"], 3);
    assert_eq!(scored["similar"]["mrr"], 0.667);
    assert_eq!(scored["baseline"]["mrr"], 0.333);
}

#[test]
fn impact_follows_a_decision_a_task_and_a_path_to_all_that_waits() {
    let world = World::new();
    let built = world.built();
    let near =
        world.add(json!({"title": "Near", "depends": [built.tasks[0]], "files": ["web/a.js"]}));
    let far = world.add(json!({"title": "Far", "depends": [near]}));
    let impact = |target: &str| world.ok("reason.impact", json!({"target": target}));

    assert_eq!(
        each(&impact("ADR-001"), "id"),
        ["SPEC-001", "T001", "T002", "T003", &near, &far]
    );
    assert_eq!(each(&impact("SPEC-001"), "distance"), ["1", "1", "2", "3"]);
    assert_eq!(
        each(&impact("T002"), "because"),
        ["waits for T002", "waits for T004"]
    );
    assert_eq!(each(&impact("web"), "id"), [near, far.clone()]);
    assert_eq!(each(&impact("src/db/new.rs"), "id"), ["ADR-001"]);
    world
        .cleo(&["impact", &far])
        .succeeds()
        .says("No open work");
}

#[test]
fn a_timeline_is_in_order_and_gives_a_range_only_from_three_finished_tasks() {
    let world = World::new();
    let add = |title: &str| world.add(json!({"title": title, "labels": ["export"]}));
    let finish = |task: &str, hours: u32| {
        world.cleo(&["done", task]).succeeds();
        world.sql(&format!(
            "UPDATE tasks SET started_at = '2030-01-01T00:00:00.000Z',
             completed_at = '2030-01-01T0{hours}:00:00.000Z' WHERE id = '{task}'"
        ));
    };
    let own = add("Export as PDF");
    world.cleo(&["start", &own]).succeeds();
    world.cleo(&["note", &own, "Fonts are hard"]).succeeds();
    finish(&add("Export as CSV"), 1);
    finish(&add("Export as XML"), 9);
    finish(&world.add(json!({"title": "Unrelated"})), 5);

    let history = &world.ok("reason.timeline", json!({"target": own}))["history"];
    assert_eq!(
        each(history, "event"),
        ["task_created", "task_moved", "task_noted"]
    );
    let timeline = || world.cleo(&["timeline", &own]).succeeds();
    timeline()
        .says("ready → in_progress")
        .says("2 of the 3 needed");

    finish(&add("Export as JSON"), 2);
    timeline()
        .says("3 similar finished tasks took 1 h to 9 h from claim to done; the median is 2 h");
}

#[test]
fn a_supposed_supersession_flags_what_the_real_one_does_and_leaves_no_trace() {
    let world = World::new();
    let built = world.built();
    let outside = world.add(json!({"title": "Outside", "depends": [built.tasks[0]]}));
    world.commit();
    let before = traces(&world);

    let asked = json!({"operation": "reason.counterfactual", "params": {"action": "supersede", "target": "ADR-001"}});
    let call = tool_call("reason.counterfactual", asked["params"].clone());
    assert_eq!(call["name"], "cleo_query");
    let reply = Bare::connect(&world, STATELESS).request("tools/call", call);
    let supposed = result_of(envelope(&reply));
    assert_eq!(each(&supposed["paused"], "id"), ["T001", "T002", "T003"]);
    assert_eq!(each(&supposed["newlyBlocked"], "id"), [outside]);
    assert_eq!(each(&supposed["rejectedOptions"], "option"), ["A server"]);
    assert_eq!(supposed["needsPerson"], true);

    let deprecated = what_if(&world, "deprecate", "ADR-001");
    assert_eq!(deprecated["flagged"]["total"], 4);
    assert_eq!(deprecated["paused"]["total"], 0);
    world
        .cleo(&["batch"])
        .input(asked.to_string())
        .exits(2)
        .says("not in a batch");
    assert_eq!(traces(&world), before);

    let new = world.propose("Use a server");
    let real = world.signed(
        "pipeline.decision.supersede",
        json!({"decisionId": "ADR-001", "supersededById": new}),
    );
    assert_eq!(
        each(&supposed["flagged"], "id"),
        each(&real["flagged"], "itemId")
    );
    world
        .cleo(&["timeline", "ADR-001"])
        .succeeds()
        .says("decision superseded");
    world.verifies();
}

#[test]
fn a_supposed_end_of_a_task_frees_work_and_runs_no_check() {
    let world = World::new();
    let checks = json!([{"name": "mark", "command": "touch ran"}]);
    let plain = world.add(json!({"title": "Plain", "checks": checks}));
    let governed = world.add(json!({"title": "Governed", "governed": true, "checks": checks}));
    let one = world.add(json!({"title": "One", "depends": [plain]}));
    let other = world.add(json!({"title": "Other", "depends": [governed]}));
    world.add(json!({"title": "Both", "depends": [plain, governed]}));
    world.commit();
    let before = traces(&world);

    for (action, sheds_a_check) in [("finish", false), ("cancel", true)] {
        for (task, freed, needs_person) in
            [(&plain, &one, sheds_a_check), (&governed, &other, true)]
        {
            let supposed = what_if(&world, action, task);
            assert_eq!(each(&supposed["freed"], "id"), [freed.as_str()]);
            assert_eq!(supposed["needsPerson"], needs_person);
        }
    }
    world
        .cleo(&["what-if", "supersede", &plain, "--by", &governed])
        .succeeds()
        .says("Newly blocked: 1")
        .says("waits for T002");
    let refused = world.cleo(&["what-if", "finish", &one]).run();
    assert_ne!(
        refused
            .says("it would be refused: T003 waits for T001")
            .code,
        0
    );
    assert_eq!(traces(&world), before);
}

#[test]
fn the_options_once_rejected_come_from_votes_proposals_and_the_text() {
    let world = World::new();
    let epic = world.epic();
    let rival = world.propose_in(&epic, json!({"title": "Use a spreadsheet"}));
    world.signed(
        "pipeline.decision.reject",
        json!({"decisionId": rival, "reason": "No locking"}),
    );
    let votes = json!([
        {"voter": "one", "option": "One file", "confidence": 0.9, "rationale": "Simple"},
        {"voter": "two", "option": "A queue", "confidence": 0.1, "rationale": "Scales"},
    ]);
    let consensus = world.ok(
        "pipeline.consensus.record",
        json!({"epicId": epic, "question": "Which store?", "votes": votes}),
    );
    let decision = world.propose_in(&epic, json!({"consensusManifestId": consensus["id"]}));
    world.accept(&decision);

    world
        .cleo(&["what-if", "supersede", &decision])
        .succeeds()
        .says("outvoted: 10% of the vote, from two")
        .says("rejected: No locking")
        .says("A server")
        .never_says("One file");
}

//! What reaches a task or a path unasked, and the near matches that a write names.

use serde_json::{Value, json};

use crate::memory::remember;
use crate::search::with_log;
use crate::world::{World, each};

fn prompt(world: &World, task: &str) -> String {
    let made = world.ok("orchestrate.spawn", json!({"taskId": task}));
    made["prompt"].as_str().unwrap().to_owned()
}

fn with_decisions() -> World {
    let log = [
        (
            "Invoices are rendered as PDF",
            "2020-01-01",
            "We print them with Typst.",
        ),
        (
            "Sessions live in Redis",
            "2020-01-01",
            "They expire after a day.",
        ),
    ];
    with_log(World::new(), &log)
}

#[test]
fn the_claim_the_briefing_the_bundle_and_the_prompt_tell_the_same() {
    let world = with_decisions();
    let failed = world.add(json!({"title": "Stamp the receipts", "labels": ["billing"]}));
    world.ok(
        "tasks.abort",
        json!({"taskId": failed, "reason": "No font"}),
    );
    let earlier = world.add(json!({"title": "Choose a paper size"}));
    world.ok(
        "tasks.complete",
        json!({"taskId": earlier, "note": "A4 it is"}),
    );
    remember(&world, "Money is in cents", &["--path", "billing"]);
    let task = world.add(
        json!({"title": "Render the logo on invoices", "labels": ["billing"],
        "depends": [earlier], "files": ["billing/logo.rs"]}),
    );

    let told = [
        world.cleo(&["claim", &task]).json().succeeds().stdout,
        world.cleo(&["briefing"]).succeeds().stdout,
        world
            .ok("tasks.ground", json!({"taskId": task}))
            .to_string(),
        prompt(&world, &task),
    ];
    for text in told {
        for part in [
            "Invoices are rendered as PDF",
            "a guess from the words",
            "Money is in cents",
            "about billing",
            "A4 it is",
            "T003 depends on it",
            "was aborted: No font",
        ] {
            assert!(text.contains(part), "{part} is not in {text}");
        }
        assert!(!text.contains("They expire"), "{text}");
    }

    let unrelated = world.add(json!({"title": "Paint the bicycle shed"}));
    assert!(!prompt(&world, &unrelated).contains("ADR-00"));
}

#[test]
fn a_likely_decision_is_marked_unless_it_holds_and_a_replaced_one_gives_way() {
    let world = World::new();
    let rejected = world.propose("Queue orders in Kafka");
    let reject = ["adr", "reject", &rejected, "--reason", "Nobody can run it"];
    world.cleo(&reject).signed().succeeds();
    world.propose("Queue orders in NATS");
    let old = world.accepted("Queue orders in a table");
    let new = world.supersede(&old);

    let task = world.add(json!({"title": "Drain the queue of orders"}));
    let claimed = world.ok("tasks.claim", json!({"taskId": task}));
    let mut ids = each(&claimed["knowledge"], "id");
    ids.sort();
    assert_eq!(ids, ["ADR-001", "ADR-002", &new]);
    assert_eq!(claimed["decisions"], json!([]));
    let text = prompt(&world, &task);
    for part in [
        "[rejected] Queue orders in Kafka. The reason: Nobody can run it",
        "[only proposed] Queue orders in NATS",
        "it replaced ADR-003",
    ] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn a_path_gets_its_memories_within_the_budget_and_another_gets_nothing() {
    let world = World::new();
    remember(&world, "Never push to main", &["--rule"]);
    for text in [
        "Money is in cents",
        "Totals round half up",
        "Tax comes last",
    ] {
        remember(&world, text, &["--path", "billing/**/*.rs"]);
    }
    let context = |path: &str, budget: usize| {
        let found = world.ok("check.context", json!({"paths": [path], "budget": budget}));
        assert!(found["text"].as_str().unwrap().len() <= 4 * budget);
        found
    };
    let whole = context("billing/total.rs", 400);
    assert_eq!(each(&whole["memories"], "id"), ["L004", "L003", "L002"]);
    let short = context("billing/total.rs", 35);
    assert!(
        short["text"].to_string().contains("Memories left out: 2"),
        "{short}"
    );
    for path in ["billing/notes.md", "src/main.rs"] {
        assert_eq!(context(path, 400)["text"], "");
    }

    let edit = json!({"tool_name": "Edit", "tool_input": {"file_path": "billing/total.rs"}});
    let hook = world
        .cleo(&["hook", "claude", "edit"])
        .input(edit.to_string());
    hook.succeeds().says("Money is in cents");
}

#[test]
fn a_new_task_is_told_of_an_open_or_cancelled_one_like_it() {
    let world = World::new();
    let warnings = |title: &str| -> Value {
        let added = world.call("tasks.add", json!({"title": title}));
        added.succeeds().envelope()["warnings"].clone()
    };
    for title in [
        "Fix the login timeout",
        "Add a dark mode",
        "Export the orders",
        "Move the old shard 1",
    ] {
        assert_eq!(warnings(title), json!([]));
    }
    let cancel = json!({"taskId": "T002", "to": "cancelled", "reason": "Nobody asked"});
    world.ok("tasks.transition", cancel);
    world.ok("tasks.complete", json!({"taskId": "T003"}));
    world.cleo(&["doctor", "--rebuild"]).succeeds();

    for title in [
        "Export the orders",
        "Move the old shard 2",
        "Fix the login button",
    ] {
        assert_eq!(warnings(title), json!([]), "{title}");
    }
    assert!(
        warnings("Login timeouts on mobile")
            .to_string()
            .contains("repeat T001")
    );
    assert!(
        warnings("Implement dark mode")
            .to_string()
            .contains("cancelled: Nobody asked")
    );

    world.ok(
        "tasks.update",
        json!({"taskId": "T004", "title": "Rotate the keys"}),
    );
    assert_eq!(warnings("Move the old shard 1"), json!([]));
    assert!(warnings("Rotate keys").to_string().contains("repeat T004"));
}

#[test]
fn a_new_memory_is_told_of_one_that_it_contradicts_with_the_command_that_replaces_it() {
    let world = World::new();
    remember(&world, "The limit is 100", &["--rule"]);
    remember(&world, "Run the linter before you commit", &[]);
    let saved = |text| world.cleo(&["remember", text]).succeeds();
    saved("The limit was raised to 500")
        .says("may contradict L001")
        .says("cleo memory replace L001 --by L003");
    saved("Run the linter locally before committing").says("may repeat L002");
    saved("The linter is slow on 2 cores").never_says("it may");

    let replace = |old, new| world.cleo(&["memory", "replace", old, "--by", new]);
    replace("L001", "L003").succeeds().says("standing rule");
    replace("L003", "L001").exits(6).says("has been replaced");
    replace("L003", "L003").exits(2);
    world.verifies();
}

#[test]
fn a_closing_note_reaches_the_tasks_under_a_waiting_epic_and_outlasts_a_later_note() {
    let world = World::new();
    let earlier = world.add(json!({"title": "Choose a paper size"}));
    world
        .cleo(&["done", &earlier, "--note", "A4 it is"])
        .succeeds();
    world.cleo(&["note", &earlier, "Thanks"]).succeeds();
    let epic = world.add(json!({"title": "Print", "type": "epic", "depends": [earlier]}));
    let task = world.add(json!({"title": "Margins", "parent": epic}));
    world
        .cleo(&["claim", &task])
        .succeeds()
        .says("A4 it is; later: Thanks (T002 depends on it");
}

#[test]
fn a_claim_is_short_and_says_what_it_left_out() {
    let world = World::new();
    for number in 0..7 {
        let text = format!("Rule {number} {}", "is long ".repeat(500));
        remember(&world, &text, &["--rule"]);
    }
    let task = world.add(json!({"title": "Work"}));
    let claimed = world.ok("tasks.claim", json!({"taskId": task}));
    assert!(claimed["knowledge"].to_string().len() < 4_000);
    assert_eq!(claimed["memoriesLeftOut"], 2);
}

#[test]
fn a_request_gets_guesses_with_their_reasons_and_doubts_and_small_talk_gets_none() {
    let long = "We try again and continue to build. ".to_owned() + &"Filler text. ".repeat(50);
    let log = [
        ("Sessions live in Redis", "2020-01-01", "They expire."),
        ("Deployment", "2020-01-01", long.as_str()),
        ("REST for the public API", "2020-01-01", "No GraphQL."),
    ];
    let world = with_log(World::new(), &log);
    world.write("tax.rs", "round_even()\n");
    remember(&world, "Invoices round to even", &["--cite", "tax.rs"]);
    world.write("tax.rs", "round_up()\n");

    let ask = |prompt: &str| {
        let request = json!({"prompt": prompt}).to_string();
        let hook = world.cleo(&["hook", "claude", "prompt"]);
        hook.input(request).succeeds()
    };
    for small_talk in ["continue", "try again", "add a new one"] {
        assert_eq!(ask(small_talk).stdout, "", "{small_talk}");
    }
    ask("Use REST").says("ADR-003");
    ask("Try the deployment again").says("ADR-002");
    ask("Where do the sessions live?").says("a guess from the words sessions");
    ask("How are invoices rounded?").says("doubtful: tax.rs has changed");
    let pasted = Vec::from_iter((0..300).map(|number| format!("w{number}"))).join(" ");
    ask(&format!("Redis sessions fail\n{pasted}")).says("ADR-001");
}

#[test]
fn many_governing_decisions_leave_room_for_a_paths_memory() {
    let world = World::new();
    for number in 1..=20 {
        let text = "All of it is reviewed with great care. ".repeat(5);
        world.write(
            &format!("docs/adr/{number:04}-rule.md"),
            format!("---\nstatus: accepted\ngoverns: [\"src/**\"]\n---\n# Rule {number}\n\n## Decision\n\n{text}\n"),
        );
    }
    world.cleo(&["adr", "sync"]).succeeds();
    let text = format!("Money is in cents{}", ", always".repeat(20));
    remember(&world, &text, &["--path", "src"]);
    let found = world.ok("check.context", json!({"paths": ["src/a.rs"]}));
    assert_eq!(found["total"], 20);
    assert_eq!(each(&found["memories"], "id"), ["L001"]);
    assert!(found["tokens"].as_u64().unwrap() <= 400);
}

#[test]
fn many_short_tasks_do_not_drown_a_long_decision() {
    let text = "They are kept in Redis. ".to_owned() + &"Filler text. ".repeat(300);
    let world = with_log(World::new(), &[("Sessions", "2020-01-01", text.as_str())]);
    let add =
        |number| json!({"operation": "tasks.add", "params": {"title": format!("Job {number}")}});
    let batch = Vec::from_iter((0..60).map(|number| add(number).to_string())).join("\n");
    world.cleo(&["batch"]).input(batch).succeeds();

    let task = world.add(json!({"title": "Upgrade Redis"}));
    assert!(prompt(&world, &task).contains("a guess from the words redis"));
}

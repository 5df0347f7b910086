//! Memories.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::world::{World, each, id};

pub fn remember(world: &World, text: &str, flags: &[&str]) -> String {
    let args = [&["remember", text], flags].concat();
    id(&world.cleo(&args).json().succeeds().result())
}

pub fn memory(world: &World, id: &str) -> Value {
    world.ok("memory.show", json!({"memoryId": id}))
}

fn learning(insight: &str) -> Value {
    json!({"insight": insight, "source": "a build", "confidence": 0.6})
}

pub fn store_all(world: &World, insights: impl IntoIterator<Item = impl AsRef<str>>) {
    let line = |insight: &str| format!("{}\n", learning(insight));
    let lines = insights.into_iter().map(|insight| line(insight.as_ref()));
    world.write("learnings.jsonl", lines.collect::<String>());
    world.ok("memory.import", json!({"path": "learnings.jsonl"}));
}

fn ids(world: &World, operation: &str, params: Value) -> Vec<String> {
    each(&world.ok(operation, params), "id")
}

fn briefing(world: &World, budget: usize) -> String {
    let briefing = world.ok("session.briefing.show", json!({"budget": budget}));
    let text = briefing["text"].as_str().unwrap().to_owned();
    assert!(text.len() <= 4 * budget, "{text}");
    text
}

#[test]
fn a_repeated_learning_merges_and_keeps_both_sources() {
    let world = World::new();
    let first = world.ok("memory.learning.store", learning("The tests need TZ=UTC"));
    let again = json!({"insight": "the tests  need TZ=UTC.", "source": "a review", "confidence": 0.9, "actionable": true});
    let second = world
        .call("memory.learning.store", again)
        .by("codex")
        .succeeds()
        .result();
    assert_eq!((id(&first), id(&second)), ("L001".into(), "L001".into()));
    assert_eq!(second["confidence"], 0.9);
    world
        .cleo(&["show", "L001"])
        .succeeds()
        .says("a build")
        .says("by codex; source: a review");

    world.ok("memory.learning.store", learning("Invoices round half up"));
    let found = |params| ids(&world, "memory.learning.search", params);
    assert_eq!(found(json!({})), ["L001", "L002"]);
    assert_eq!(found(json!({"minConfidence": 0.7})), ["L001"]);
    assert_eq!(found(json!({"actionable": false})), ["L002"]);
    assert_eq!(found(json!({"query": "rounding"})), ["L002"]);
    let stats = world.ok("memory.learning.stats", json!({}));
    assert_eq!(
        (&stats["total"], &stats["averageConfidence"]),
        (&json!(2), &json!(0.75))
    );
    world.verifies();
}

#[test]
fn a_repeated_pattern_raises_its_frequency() {
    let world = World::new();
    let pattern = |text, kind, rate| json!({"pattern": text, "type": kind, "context": "releases", "successRate": rate, "impact": "high"});
    world.ok(
        "memory.pattern.store",
        pattern("Staging is down", "blocker", 0.0),
    );
    world.ok(
        "memory.pattern.store",
        pattern("Ship behind a flag", "workflow", 1.0),
    );
    let again = world.ok(
        "memory.pattern.store",
        pattern("Ship behind a flag", "workflow", 0.0),
    );
    assert_eq!(
        (&again["frequency"], &again["successRate"]),
        (&json!(2), &json!(0.5))
    );

    let found = |params| ids(&world, "memory.pattern.search", params);
    assert_eq!(found(json!({"impact": "high"})), ["P002", "P001"]);
    assert_eq!(found(json!({"minFrequency": 2})), ["P002"]);
    assert_eq!(found(json!({"type": "blocker"})), ["P001"]);
    assert_eq!(found(json!({"query": "staging"})), ["P001"]);
    let stats = world.ok("memory.pattern.stats", json!({}));
    assert_eq!(stats["byType"], json!({"workflow": 1, "blocker": 1}));
    assert_eq!(stats["mostFrequent"]["id"], "P002");
}

#[test]
fn a_small_decision_is_recalled_by_id_task_or_epic_and_gets_its_outcome_later() {
    let world = World::new();
    let epic = world.epic();
    let task = world.add(json!({"title": "Call the gateway", "parent": epic}));
    remember(
        &world,
        "Retry three times",
        &["--because", "Calls get dropped", "--task", &task],
    );
    remember(&world, "Log as JSON", &["--because", "It is parsed"]);

    for params in [
        json!({"id": "D001"}),
        json!({"taskId": task}),
        json!({"epicId": epic}),
    ] {
        assert_eq!(ids(&world, "memory.decision.recall", params), ["D001"]);
    }
    world
        .cleo(&["memory", "outcome", "D001", "mixed"])
        .succeeds();
    assert_eq!(memory(&world, "D001")["outcome"], "mixed");
    world.verifies();
}

#[test]
fn bad_values_are_refused_by_name_and_store_nothing() {
    let world = World::new();
    let long = "word ".repeat(3_000);
    for (args, cause) in [
        (&[" "][..], "insight is empty"),
        (&[long.as_str()], "longer than 10000"),
        (&["x", "--confidence", "80"], "not between 0 and 1"),
        (&["x", "--confidence", "NaN"], "not between 0 and 1"),
        (&["x", "--task", "T009"], "there is no T009"),
        (&["x", "--replaces", "L009"], "there is no L009"),
        (&["x", "--replaces", "7"], "not the id of a memory"),
        (&["x", "--path", "src/[a"], "paths:"),
    ] {
        world
            .cleo(&[&["remember"], args].concat())
            .run()
            .says(cause);
    }
    assert_eq!(world.sql("SELECT COUNT(*) FROM brain_learnings"), ["0"]);
}

#[test]
fn field_report_4_every_acknowledged_write_survives_a_killed_server() {
    let world = World::new();
    let mut servers = ["one", "two"].map(|name| {
        let mut server = world.cleo(&["mcp"]).by(name).spawn();
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": name, "version": "1"}});
        let mut messages = vec![
            json!({"jsonrpc": "2.0", "id": "hello", "method": "initialize", "params": hello}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        ];
        messages.extend((0..4).map(|call| {
            let arguments = json!({"domain": "memory", "operation": "learning.store", "params": learning(&format!("{name} {call}"))});
            json!({"jsonrpc": "2.0", "id": call, "method": "tools/call", "params": {"name": "cleo_mutate", "arguments": arguments}})
        }));
        for message in messages {
            writeln!(server.stdin.as_mut().unwrap(), "{message}").unwrap();
        }
        (name, server)
    });

    let mut acknowledged = Vec::new();
    for ((name, server), awaited) in servers.iter_mut().zip([1, 4]) {
        let lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let replies = lines.map(|line| line.unwrap().parse::<Value>().unwrap());
        for reply in replies
            .filter(|reply| reply["id"].is_number())
            .take(awaited)
        {
            assert!(reply.to_string().contains("insight"), "{reply}");
            acknowledged.push(format!("{name} {}", reply["id"]));
        }
        server.kill().unwrap();
        server.wait().unwrap();
    }

    let stored = each(&world.ok("memory.list", json!({})), "insight");
    assert_eq!(acknowledged.len(), 5);
    assert!(
        acknowledged.iter().all(|one| stored.contains(one)),
        "{stored:?}"
    );
    world.verifies();
}

#[test]
fn field_report_6_memories_under_one_title_are_all_kept_and_replacing_is_explicit() {
    let world = World::new();
    for (agent, reason) in [("claude", "It is fast"), ("codex", "It is simple")] {
        let args = ["remember", "Cache in memory", "--because", reason];
        world.cleo(&args).by(agent).succeeds();
    }
    let both = world.ok("memory.decision.recall", json!({}));
    assert_eq!(each(&both, "author"), ["codex", "claude"]);
    assert_eq!(each(&both, "rationale"), ["It is simple", "It is fast"]);
    assert_eq!(each(&both, "createdAt").len(), 2);

    remember(&world, "Cache on disk", &["--replaces", "D001,D002"]);
    assert_eq!(ids(&world, "memory.list", json!({})), ["L001"]);
    world
        .cleo(&["show", "D001"])
        .succeeds()
        .says("replaced by L001")
        .says("It is fast");
    world
        .cleo(&["remember", "x", "--replaces", "D001"])
        .run()
        .says("has been replaced by L001");
    world.verifies();
}

#[test]
fn field_report_25_the_briefing_leads_with_the_rule_and_the_task() {
    let world = World::new();
    remember(&world, "Never push to main", &["--rule"]);
    store_all(
        &world,
        (0..200).map(|n| format!("Observation {n} about the build")),
    );
    let task = world.add(json!({"title": "Fix the login"}));
    world.ok("tasks.start", json!({"taskId": task}));

    for budget in [60, 500] {
        let text = briefing(&world, budget);
        let lines: Vec<_> = text.lines().collect();
        assert!(lines[1].contains("Never push to main"), "{text}");
        assert!(lines[3].contains("Fix the login"), "{text}");
        assert!(text.contains("Left out: "), "{text}");
    }
    assert!(briefing(&world, 500).contains("197 other memories"));
}

#[test]
fn many_rules_leave_room_for_the_task() {
    let world = World::new();
    let rule = |n| {
        format!(
            "{}\n",
            json!({"insight": format!("Rule {n} {}", "and so on ".repeat(30)), "source": "s", "confidence": 1, "standing": true})
        )
    };
    world.write("rules.jsonl", (0..40).map(rule).collect::<String>());
    world.ok("memory.import", json!({"path": "rules.jsonl"}));
    world.ok(
        "tasks.start",
        json!({"taskId": world.add(json!({"title": "Fix the login"}))}),
    );

    let text = briefing(&world, 100);
    assert!(
        text.contains("Fix the login") && text.contains("39 standing rules"),
        "{text}"
    );
}

#[test]
fn what_applies_to_a_task_reaches_its_grounding_and_briefing() {
    let world = World::new();
    let epic = world.epic();
    let task = world.add(json!({"title": "Round invoice totals", "type": "bug", "parent": epic, "files": ["src/billing/total.rs", "docs"]}));
    let mut for_bugs = learning("Write the failing test first");
    for_bugs["applicableTypes"] = json!(["bug"]);
    let expected = [
        remember(&world, "Ask finance", &["--task", &task]),
        remember(
            &world,
            "Pages are generated",
            &["--path", "docs/api/index.md"],
        ),
        remember(&world, "Money is in cents", &["--path", "./src/**/*.rs"]),
        remember(&world, "No new tables", &["--task", &epic]),
        id(&world.ok("memory.learning.store", for_bugs)),
        remember(&world, "Invoices are rounded half up", &[]),
    ];
    remember(&world, "Styles are linted", &["--path", "src/**/*.css"]);
    remember(&world, "Invoices are sent monthly", &[]);
    let wrong = remember(&world, "Floats will do", &["--task", &task]);
    world
        .cleo(&["forget", &wrong, "--reason", "They drift"])
        .succeeds();

    let grounding = world.ok("tasks.ground", json!({"taskId": task}));
    let lines = grounding["memories"].as_array().unwrap().iter();
    let named: Vec<_> = lines.map(|line| &line.as_str().unwrap()[..4]).collect();
    assert_eq!(named, expected);

    world.ok("tasks.start", json!({"taskId": task}));
    let text = briefing(&world, 500);
    assert!(
        text.contains("Memories for this work:\n- L001 Ask finance"),
        "{text}"
    );
    assert!(!text.contains("Floats"), "{text}");
    world.cleo(&["show", &wrong]).succeeds().says("They drift");
}

#[test]
fn a_successor_takes_over_the_standing_and_the_tasks_of_what_it_replaces() {
    let world = World::new();
    let task = world.add(json!({"title": "Add a table"}));
    let old = remember(&world, "We use MySQL", &["--rule", "--task", &task]);
    let new = remember(&world, "We use Postgres", &["--replaces", &old]);

    let text = briefing(&world, 500);
    assert!(
        text.starts_with("Standing rules:\n- L002 We use Postgres") && !text.contains("MySQL"),
        "{text}"
    );
    assert_eq!(each(&memory(&world, &new)["links"], "taskId"), [task]);
    world
        .cleo(&["remember", "We use MySQL"])
        .succeeds()
        .says("L001 said the same and was superseded");
}

#[test]
fn an_edited_memory_fails_the_audit() {
    let world = World::new();
    remember(&world, "Never push to main", &["--rule"]);
    world.sql("UPDATE brain_learnings SET insight = 'Push to main'");
    world
        .cleo(&["audit", "verify"])
        .run()
        .says("the learning L001");
}

/// A task, a rule that replaced a decision, and a pattern.
fn furnished(world: &World) {
    let task = world.add(json!({"title": "Add a table"}));
    remember(
        world,
        "Use MySQL",
        &["--because", "We know it", "--task", &task],
    );
    remember(world, "Use Postgres", &["--rule", "--replaces", "D001"]);
    let pattern = json!({"pattern": "Migrations lock", "context": "deploys", "examples": [task]});
    world.ok("memory.pattern.store", pattern.clone());
    world.ok("memory.pattern.store", pattern);
}

#[test]
fn an_export_enters_another_project_once_and_links_to_no_stranger() {
    let (from, to) = (World::new(), World::new());
    furnished(&from);
    to.add(json!({"title": "Another T001"}));
    remember(&to, "Another L001", &[]);
    let folder = from.outside("brain");
    let folder = folder.to_str().unwrap();
    from.cleo(&["memory", "export", "--all", "--output", folder])
        .succeeds();

    let import = |world: &World| {
        world
            .cleo(&["memory", "import", "--input", folder])
            .succeeds()
    };
    import(&to).says("3 added").says("T001 cannot be matched");
    import(&to).says("0 added, 0 updated, 3 unchanged");
    import(&from).says("0 added, 0 updated, 3 unchanged");
    let old = memory(&to, "D001");
    assert_eq!(
        (&old["supersededById"], &old["links"]),
        (&json!("L002"), &json!([]))
    );

    from.cleo(&["forget", "P001"]).succeeds();
    from.ok("memory.export", json!({"path": folder, "type": "patterns"}));
    import(&to).says("1 updated");
    assert_eq!(memory(&to, "P001")["status"], "retracted");
    to.verifies();
}

#[test]
fn exported_lines_have_what_their_schema_requires() {
    let world = World::new();
    furnished(&world);
    for kind in ["decisions", "patterns", "learnings"] {
        world
            .cleo(&["memory", "export", "--type", kind, "--output", "out.jsonl"])
            .succeeds();
        let line: Value = world.read("out.jsonl").parse().unwrap();
        let schema = world.ok("memory.schema", json!({"type": kind}));
        for field in schema["required"].as_array().unwrap() {
            assert!(
                !line[field.as_str().unwrap()].is_null(),
                "{field} in {line}"
            );
        }
    }
    world.write("notes.jsonl", "{\"mine\":1}\n");
    world
        .cleo(&["memory", "export", "-o", "notes.jsonl"])
        .run()
        .says("no export of memories");
    assert_eq!(world.read("notes.jsonl"), "{\"mine\":1}\n");
}

#[test]
fn a_bad_line_stops_the_import_and_is_named() {
    let world = World::new();
    let good = format!("\u{feff}{}\r\n\r\n", learning("One"));
    let bad = json!({"insight": "Two", "source": "s", "confidence": "high"});
    world.write("in.jsonl", format!("{good}{bad}"));
    let import = || world.cleo(&["memory", "import", "-i", "in.jsonl"]).run();
    import().says("in.jsonl:3").says("confidence");
    assert_eq!(world.sql("SELECT COUNT(*) FROM brain_learnings"), ["0"]);

    world.write("in.jsonl", good);
    import().says("1 added");
    import().says("1 unchanged");
}

#[test]
fn memories_travel_in_the_whole_export_and_merge_between_stores() {
    let (ours, theirs) = (World::new(), World::new());
    furnished(&ours);
    // Younger, so these are the ones that get new numbers.
    let their_task = theirs.add(json!({"title": "Write the guide"}));
    remember(
        &theirs,
        "Guides are short",
        &["--task", &their_task, "--path", "docs"],
    );
    let file = ours.outside("all.jsonl");
    let send = |from: &World, to: &World| {
        from.ok("admin.export", json!({"path": file}));
        to.ok("admin.import", json!({"path": file}));
        to.verifies();
    };

    send(&ours, &theirs);
    assert_eq!(
        ids(&theirs, "memory.list", json!({"taskId": "T002"})),
        ["L001", "L002"]
    );
    assert_eq!(each(&memory(&theirs, "L002")["links"], "taskId"), ["T002"]);
    assert_eq!(memory(&theirs, "D001")["supersededById"], "L001");
    assert_eq!(memory(&theirs, "P001")["examples"], json!(["T001"]));

    ours.cleo(&["remember", "Use Postgres"])
        .by("claude")
        .succeeds();
    theirs
        .cleo(&["remember", "Use Postgres"])
        .by("codex")
        .succeeds();
    theirs.cleo(&["forget", "P001"]).succeeds();
    send(&theirs, &ours);
    send(&ours, &theirs);
    for world in [&ours, &theirs] {
        assert_eq!(
            each(&memory(world, "L001")["repeats"], "author"),
            ["claude", "codex"]
        );
        assert_eq!(memory(world, "P001")["status"], "retracted");
    }
}

#[test]
fn a_clone_gets_the_rules_through_sync() {
    let origin = World::on_sqlite();
    furnished(&origin);
    origin.ok("admin.sync", json!({}));
    let clone = origin.clone_as("clone");
    clone.cleo(&["init"]).succeeds();
    clone.ok("admin.sync", json!({}));
    assert!(briefing(&clone, 500).starts_with("Standing rules:\n- L001 Use Postgres"));
    assert_eq!(
        clone.read(".cleo/records.jsonl"),
        origin.read(".cleo/records.jsonl")
    );
}

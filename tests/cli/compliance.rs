//! Scores of outputs, and their summaries.

use serde_json::{Value, json};

use crate::world::{World, each};

fn scores(world: &World) -> Vec<String> {
    world.sql("SELECT source_id, validation_score FROM compliance ORDER BY id")
}

fn summary(world: &World, params: Value) -> Value {
    world.ok("check.compliance.summary", params)
}

#[test]
fn documents_and_proposals_are_scored_as_they_are_recorded() {
    let world = World::new();
    world.propose("Keep one file");
    assert_eq!(scores(&world), ["M001|95", "M002|100", "ADR-001|100"]);

    let all = summary(&world, json!({}));
    assert_eq!(each(&all["byEpic"], "outputs"), ["3"]);
    assert_eq!(each(&all["byRule"], "requirement"), ["document"]);
}

#[test]
fn a_task_is_scored_when_done_and_a_refused_try_counts_against_it() {
    let world = World::new();
    let epic = world.epic();
    let checks = [json!({"name": "built", "command": "test -f built"})];
    let hasty = world.add(json!({"title": "Build", "parent": epic, "checks": checks}));
    let plain = world.add(json!({"title": "Tidy", "checks": checks}));
    let unchecked = world.add(json!({"title": "Break the build"}));
    world.cleo(&["done", &unchecked]).succeeds();
    world
        .cleo(&["compliance", "--score", &plain])
        .exits(6)
        .says("neither done nor verified");

    world.cleo(&["start", &hasty]).by("hare").succeeds();
    world.cleo(&["done", &hasty]).by("hare").exits(6);
    world.write("built", "");
    world.cleo(&["done", &hasty]).by("hare").succeeds();
    world.cleo(&["done", &plain]).by("tortoise").succeeds();
    world.cleo(&["done", &epic]).succeeds();
    assert_eq!(scores(&world), ["T002|95", "T003|100"]);

    let by_agent = &summary(&world, json!({}))["byAgent"];
    assert_eq!(each(by_agent, "name"), ["hare", "tortoise"]);
    assert_eq!(each(by_agent, "withViolations"), ["1", "0"]);
    assert_eq!(summary(&world, json!({"epicId": epic}))["outputs"], 1);
    world
        .cleo(&["compliance", "--agent", "hare"])
        .succeeds()
        .says("first-try")
        .never_says("tortoise");
}

#[test]
fn a_reopened_task_counts_once_and_against_whoever_finished_it() {
    let world = World::new();
    let checks = [json!({"name": "built", "command": "true"})];
    let task = world.add(json!({"title": "Build", "checks": checks}));
    let reopen = ["reopen", &task, "--reason", "It broke the build"];
    for (command, agent, score) in [
        (&["done", &task][..], "hare", 100.0),
        (&reopen, "tortoise", 95.0),
        (&["done", &task], "hare", 95.0),
    ] {
        world.cleo(command).by(agent).succeeds();
        let all = summary(&world, json!({}));
        assert_eq!(each(&all["byAgent"], "name"), ["hare"]);
        assert_eq!(
            (&all["outputs"], &all["meanScore"]),
            (&json!(1), &json!(score))
        );
    }

    world.cleo(&reopen).succeeds();
    world.cleo(&["done", &task]).by("tortoise").succeeds();
    let repairer = summary(&world, json!({"agent": "tortoise"}));
    assert_eq!(repairer["meanScore"], 100.0);
}

#[test]
fn governed_work_is_scored_once_when_it_is_verified() {
    let world = World::new();
    world.commit();
    let task = world.add(json!({"title": "Prove it", "governed": true, "files": ["src/a.rs"]}));
    world
        .cleo(&["review", &task, "--effort", "s", "--check", "tests=true"])
        .succeeds();
    world.cleo(&["start", &task]).succeeds();
    world.write("src/a.rs", "a");
    world.write("src/b.rs", "b");
    world.cleo(&["verify", &task]).exits(65);
    world.cleo(&["approve", &task]).signed().succeeds();

    assert_eq!(scores(&world), ["T001|95"]);
    world
        .cleo(&["compliance"])
        .succeeds()
        .says("own-files")
        .says("src/b.rs")
        .never_says("src/a.rs");
}

#[test]
fn scoring_again_stores_only_what_is_new() {
    let world = World::new();
    let entry = world.research(&world.epic());
    world
        .cleo(&["compliance", "--score", &entry])
        .succeeds()
        .says("95 of 100")
        .says("notes.md");
    world.write("notes.md", "Files are fast.");
    for _ in 0..2 {
        world.ok("check.compliance.score", json!({"target": entry}));
    }
    assert_eq!(scores(&world), ["M001|95", "M001|100"]);
}

#[test]
fn summaries_include_migrated_history() {
    let world = World::new();
    let task = |id, kind, parent: Option<&str>| {
        json!({"id": id, "title": id, "type": kind, "parentId": parent,
        "status": "pending", "priority": "low", "createdAt": "2025-01-01T00:00:00Z"})
    };
    let tasks = [
        task("T001", "epic", None),
        task("T002", "task", Some("T001")),
    ];
    world.write(".cleo/todo.json", json!({"tasks": tasks}).to_string());
    let line = |day, source, rate: f64| {
        let compliance =
            json!({"rule_adherence_score": rate, "violation_count": u8::from(rate < 1.0)});
        let line = json!({"timestamp": format!("{day}T09:00:00Z"), "source_id": source,
            "compliance": compliance, "_context": {"agent_type": "research"}});
        format!("{line}\n")
    };
    // A Sunday, and the Monday and Saturday after it.
    let lines = [
        line("2025-01-26", "T002", 0.5),
        line("2025-01-27", "a1b2c3d", 1.0),
        line("2025-02-01", "T002", 1.0),
    ];
    world.write(".cleo/metrics/COMPLIANCE.jsonl", lines.concat());
    world.cleo(&["migrate"]).succeeds();

    let all = summary(&world, json!({}));
    assert_eq!(
        (&all["outputs"], &all["withViolations"]),
        (&json!(3), &json!(1))
    );
    assert_eq!(each(&all["byAgent"], "name"), ["research"]);
    assert_eq!(each(&all["byEpic"], "meanScore"), ["75.0"]);
    assert_eq!(each(&all["byPeriod"], "name"), ["2025-02", "2025-01"]);
    assert_eq!(
        each(
            &summary(&world, json!({"period": "week"}))["byPeriod"],
            "name"
        ),
        ["2025-01-27", "2025-01-20"]
    );
    assert_eq!(
        summary(
            &world,
            json!({"since": "2025-01-27", "before": "2025-02-01"})
        )["outputs"],
        1
    );
    assert_eq!(summary(&world, json!({"since": "1h"}))["outputs"], 0);
    world
        .cleo(&["compliance", "--since", "01/02/2025"])
        .exits(2)
        .says("2030-01-31");
}

//! Warnings, suggestions and risk.

use serde_json::{Value, json};

use crate::world::{World, each};

fn abort(world: &World, task: &str, reason: &str) {
    world
        .cleo(&["abort", task, "--reason", reason])
        .by("one")
        .succeeds();
}

fn with_failures() -> World {
    let world = World::new();
    for title in ["Move the orders", "Move the invoices"] {
        let task = world.add(json!({"title": title, "labels": ["database"]}));
        abort(&world, &task, "Nobody knows the old schema");
    }
    world
}

#[test]
fn failures_that_recur_become_patterns_that_cite_their_tasks() {
    let world = with_failures();
    for title in ["Header", "Footer"] {
        let task =
            world.add(json!({"title": title, "checks": [{"name": "lint", "command": "false"}]}));
        world.cleo(&["done", &task]).exits(6);
    }
    let learned = world.ok("check.intelligence.learn", json!({}));
    assert_eq!(
        each(&learned, "pattern"),
        [
            "The check \"lint\" fails",
            "Tasks are aborted: Nobody knows the old schema"
        ]
    );
    assert_eq!(learned["items"][0]["tasks"], json!(["T003", "T004"]));

    world
        .cleo(&["learn"])
        .succeeds()
        .says("P002")
        .never_says("P003");
    world.cleo(&["done", "T003"]).exits(6);
    World::new().cleo(&["learn"]).succeeds().says("Too little");
}

#[test]
fn a_task_like_those_that_failed_is_warned_when_it_is_claimed() {
    let world = with_failures();
    let alike = world.add(json!({"title": "Convert the customers", "labels": ["database"]}));
    let other = world.add(json!({"title": "Paint the login page", "labels": ["ui"]}));

    world.cleo(&["claim", &alike]).succeeds().says(
        "T002 \"Move the invoices\", which shares the labels database, was aborted: Nobody knows",
    );
    world
        .cleo(&["claim", &other])
        .succeeds()
        .never_says("went wrong");
    assert_eq!(
        each(
            &world.ok("check.intelligence.adapt", json!({"taskId": alike})),
            "id"
        ),
        ["T002", "T001"]
    );
}

#[test]
fn suggestions_have_grounds_and_a_dismissed_one_stays_away_and_sinks_its_kind() {
    let world = with_failures();
    world.add(json!({"title": "Convert the customers", "labels": ["database"]}));
    world.add(json!({"title": "Crash on start", "type": "bug", "priority": "P0"}));
    let suggested = || world.ok("check.intelligence.suggest", json!({}));

    let first = suggested();
    assert_eq!(
        each(&first, "id")[..4],
        ["bug:T004", "discover:T001", "discover:T002", "guard:T003"]
    );
    assert!(each(&first, "grounds")[1].contains("Nobody knows the old schema"));
    assert_eq!(
        each(&first, "command")[4..6],
        ["cleo learn", "cleo claim T003"]
    );

    world
        .cleo(&["suggest", "--dismiss", "discover:T001"])
        .succeeds();
    assert_eq!(
        each(&suggested(), "id")[..3],
        ["bug:T004", "guard:T003", "discover:T002"]
    );
    world.cleo(&["suggest", "--dismiss", "nonsense"]).exits(4);

    let follow_up = each(&first, "command")[2].clone();
    world
        .cleo(&follow_up.split(' ').skip(1).collect::<Vec<_>>())
        .succeeds();
    assert!(!each(&suggested(), "id").contains(&"discover:T002".into()));
}

/// 200 finished tasks; `fails` says which were aborted. Then T201 and T202, with each of the labels.
fn with_history(mut fails: impl FnMut(&str) -> bool) -> World {
    let world = World::new();
    let line = |operation, params: Value| {
        format!("{}\n", json!({"operation": operation, "params": params}))
    };
    let mut lines = String::new();
    for number in 1..=202 {
        let (label, task) = (["docs", "database"][number % 2], format!("T{number}"));
        lines += &line(
            "tasks.add",
            json!({"title": format!("Task {number}"), "labels": [label]}),
        );
        lines += &match number {
            201.. => String::new(),
            _ if fails(label) => line("tasks.abort", json!({"taskId": task, "reason": "Unknowns"})),
            _ => line("tasks.complete", json!({"taskId": task})),
        };
    }
    world.cleo(&["batch"]).input(lines).succeeds();
    world
}

#[test]
fn the_risk_comes_from_factors_only_where_they_beat_the_base_rate() {
    let mut random = fastrand::Rng::with_seed(9);
    let predict =
        |world: &World, task| world.ok("check.intelligence.predict", json!({"taskId": task}));

    let planted = with_history(|label| random.f64() < if label == "database" { 0.7 } else { 0.05 });
    let (risky, safe) = (predict(&planted, "T201"), predict(&planted, "T202"));
    assert_eq!(
        (&risky["basis"], &risky["cases"]),
        (&json!("factors"), &json!(200))
    );
    assert_eq!(
        (&risky["factors"][0]["name"], &risky["factors"][0]["cases"]),
        (&json!("label database"), &json!(100))
    );
    assert!(risky["risk"].as_f64() > Some(0.5) && safe["risk"].as_f64() < Some(0.2));

    let noise = predict(&with_history(|_| random.f64() < 0.3), "T201");
    assert_eq!(
        (&noise["basis"], &noise["risk"]),
        (&json!("base_rate"), &noise["baseRate"])
    );

    let young = with_failures();
    assert_eq!(predict(&young, "T001")["risk"], Value::Null);
    young
        .cleo(&["risk", "T001"])
        .succeeds()
        .says("Too little history");
}

#[test]
fn a_pattern_counts_only_the_tasks_that_gave_its_reason() {
    let world = World::new();
    for cause in ["API error 529", "rate limit", "rate limit"] {
        let task = world.add(json!({"title": "Call it"}));
        abort(
            &world,
            &task,
            &format!("The agent on {task} exited with code 1, and its last words were: {cause}"),
        );
    }
    let learned = world.ok("check.intelligence.learn", json!({}));
    assert_eq!(each(&learned, "frequency"), ["2"]);
    assert!(each(&learned, "pattern")[0].ends_with("rate limit"));
    assert_eq!(learned["items"][0]["tasks"], json!(["T002", "T003"]));
}

#[test]
fn suggestions_do_not_repeat_the_inbox() {
    let world = World::new();
    for title in ["Keep one file", "Log as JSON", "Ship weekly"] {
        world.propose(title);
    }
    let kinds = each(&world.ok("check.intelligence.suggest", json!({})), "kind");
    assert_eq!(
        kinds.iter().filter(|kind| *kind == "person").count(),
        1,
        "{kinds:?}"
    );
}

#[test]
fn the_warning_stays_however_many_like_tasks_have_failed() {
    let world = World::new();
    for part in ["orders", "users", "index", "taxes", "notes"] {
        let task = world.add(json!({"title": format!("Migrate billing {part}")}));
        abort(&world, &task, "No key");
    }
    let task = world.add(json!({"title": "Migrate billing views"}));
    let claim = world.cleo(&["claim", &task]).succeeds();
    claim.says("was aborted: No key");
}

#[test]
fn what_only_suggest_knows_comes_before_ready_work() {
    let world = with_failures();
    for number in 0..12 {
        world.add(json!({"title": format!("Chore {number}")}));
    }
    let kinds = each(&world.ok("check.intelligence.suggest", json!({})), "kind");
    assert!(kinds.contains(&"learn".to_owned()), "{kinds:?}");
}

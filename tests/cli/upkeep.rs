//! Consolidation, contradictions and mined patterns.

use serde_json::{Value, json};

use crate::memory::{memory, remember, store_all};
use crate::world::{World, each};

fn adr(decision: &str) -> String {
    format!(
        "## Context\n\nWe must choose.\n\n## Options Evaluated\n\n* This\n* That\n\n## Decision\n\n{decision}\n\n\
         ## Rationale\n\nIt fits.\n\n## Consequences\n\n* Some work\n"
    )
}

#[test]
fn upkeep_says_when_there_is_too_little_to_go_on() {
    let world = World::new();
    for command in ["consolidate", "contradictions", "extract"] {
        world
            .cleo(&["memory", command])
            .succeeds()
            .says("Too little to go on");
    }
}

#[test]
fn consolidation_merges_a_repeat_and_keeps_the_original() {
    let world = World::new();
    let task = world.add(json!({"title": "Tidy up"}));
    remember(&world, "Log as JSON", &["--because", "It is parsed"]);
    remember(
        &world,
        "log as  JSON.",
        &["--because", "it is parsed.", "--task", &task],
    );

    let preview = world.ok("memory.consolidate", json!({}));
    assert_eq!(each(&preview, "id"), ["D001"]);
    assert_eq!(memory(&world, "D002")["status"], "current");
    let consolidate = |more: &[&str]| world.cleo(&[&["memory", "consolidate"], more].concat());
    consolidate(&["--apply", "--only", "D002"])
        .run()
        .says("no group");

    consolidate(&["--apply"]).succeeds();
    assert_eq!(memory(&world, "D002")["supersededById"], "D001");
    assert_eq!(each(&memory(&world, "D001")["links"], "taskId"), [task]);
    world.verifies();
}

#[test]
fn one_choice_for_two_reasons_is_no_repeat() {
    let world = World::new();
    for reason in ["Tests need it", "The outage", "tests need it."] {
        remember(&world, "Disable the cache", &["--because", reason]);
    }
    let result = world.ok("memory.consolidate", json!({"apply": true}));
    assert_eq!(each(&result["items"][0]["merged"], "id"), ["D003"]);
    assert_eq!(result["similar"][0]["newer"]["id"], "D002");
}

#[test]
fn consolidation_shows_what_is_only_alike_and_never_merges_it() {
    let world = World::new();
    let pairs = [
        [
            "Never push directly to main",
            "Never force push directly to main",
        ],
        [
            "Build the image with the cache",
            "Build the image without the cache",
        ],
        ["Turn the tracing flag on", "Turn the tracing flag off"],
        [
            "Copy from production to staging",
            "Copy from staging to production",
        ],
        [
            "Wait 30 seconds and 5 retries",
            "Wait 5 seconds and 30 retries",
        ],
        ["Node must be >= 18", "Node must be <= 18"],
        [
            "Drop a branch by git branch -d",
            "Drop a branch by git branch -D",
        ],
        ["Stage it by git add", "Stage it by git add ."],
        ["Disk quota is 5 Mb", "Disk quota is 5 MB"],
        ["Set verbose to True", "Set verbose to true"],
    ];
    store_all(&world, pairs.concat());

    let result = world.ok("memory.consolidate", json!({"apply": true}));
    assert_eq!(
        (&result["applied"], &result["items"]),
        (&json!(false), &json!([]))
    );
    assert_eq!(world.ok("memory.list", json!({}))["total"], 20);
    let command = |pair| {
        format!(
            "cleo memory replace L{:03} --by L{:03}",
            2 * pair - 1,
            2 * pair
        )
    };
    assert_eq!(
        each(&result["similar"], "command"),
        Vec::from_iter((1..=10).map(command))
    );
    let conflicts = world.ok("memory.contradictions", json!({}));
    let firsts = conflicts["items"].as_array().unwrap().iter();
    let firsts = Vec::from_iter(firsts.map(|pair| pair["first"]["id"].as_str().unwrap()));
    assert_eq!(firsts, ["L003", "L005", "L007", "L009", "L011"]);
}

#[test]
fn contradictions_name_each_pair_with_its_reason_and_change_nothing() {
    let world = World::new();
    store_all(
        &world,
        [
            "Mock the clock in unit tests",
            "Don't mock the clock in unit tests",
            "The request timeout is 30 seconds",
            "The request timeout is 60 seconds",
            "Prefer tabs over spaces",
            "Prefer spaces over tabs",
            "Store sessions in Redis",
            "The installer fails on Windows",
            "The installer fails on macOS",
            "Never log passwords",
            "Never log tokens",
        ],
    );
    world.accepted("Store sessions in Postgres");
    let task = world.add(json!({"title": "Log the tokens"}));
    world
        .cleo(&["memory", "link", "L011", &task, "--as", "contradicts"])
        .succeeds();

    let found = world.ok("memory.contradictions", json!({}));
    let pair = |pair: &Value| {
        let [first, second, reason] =
            [&pair["first"]["id"], &pair["second"]["id"], &pair["reason"]];
        format!("{first} {second} {reason}").replace('"', "")
    };
    let pairs: Vec<_> = found["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(pair)
        .collect();
    assert_eq!(
        pairs,
        [
            &format!("L011 {task} they are linked as contradicting"),
            "L001 L002 one denies what the other affirms",
            "L003 L004 they give different numbers for the same thing",
            "L005 L006 they put the same things in opposite order",
            "L007 ADR-001 they make different choices for the same thing",
        ]
    );
    assert_eq!(world.ok("memory.list", json!({}))["total"], 11);
}

#[test]
fn numbers_contradict_each_other_only_for_the_same_thing() {
    let world = World::new();
    let pairs = include_str!("../fixtures/number-pairs.txt").lines();
    for line in pairs.filter(|line| !line.starts_with('#')) {
        let [verdict, first, second] = Vec::from_iter(line.split(" | "))[..] else {
            panic!("{line}");
        };
        let saved = [first, second]
            .map(|text| world.cleo(&["remember", text]).json().succeeds().envelope());
        let warnings = saved[1]["warnings"].to_string();
        match verdict {
            "conflict" => assert!(warnings.contains("different numbers"), "{line}: {warnings}"),
            _ => assert_eq!(warnings, "[]", "{line}"),
        }
        for memory in &saved {
            let id = memory["result"]["id"].as_str().unwrap();
            world.cleo(&["forget", id]).succeeds();
        }
    }
}

#[test]
fn patterns_are_mined_with_their_tasks_and_stored_only_when_asked() {
    let world = World::new();
    let add = |title: &str| world.add(json!({"title": title}));
    for reason in [
        "Waiting for staging credentials",
        "waiting for staging credentials.",
        "Legal must answer",
    ] {
        let task = add("Deploy");
        world.ok(
            "tasks.transition",
            json!({"taskId": task, "to": "blocked", "reason": reason}),
        );
        world.cleo(&["unblock", &task]).succeeds();
    }
    for _ in 0..2 {
        let checks = json!([{"name": "lint", "command": "false"}]);
        let task = world.add(json!({"title": "Import", "checks": checks}));
        world.ok("tasks.start", json!({"taskId": task}));
        world.cleo(&["done", &task]).run();
        world.ok(
            "tasks.abort",
            json!({"taskId": task, "reason": "The API has no bulk endpoint"}),
        );
    }
    for _ in 0..3 {
        let design = add("Design it");
        let build = world.add(json!({"title": "Build it", "depends": [design]}));
        for task in [design, build] {
            world.ok("tasks.complete", json!({"taskId": task}));
        }
    }

    let preview = world.ok("memory.pattern.extract", json!({}));
    assert_eq!(
        each(&preview, "pattern"),
        [
            "Work on \"design\" is followed by work on \"build\"",
            "The check \"lint\" fails",
            "Tasks are blocked: Waiting for staging credentials",
            "Tasks are aborted: The API has no bulk endpoint",
        ]
    );
    assert_eq!(preview["items"][2]["tasks"], json!(["T001", "T002"]));
    assert_eq!(world.ok("memory.list", json!({}))["total"], 0);

    for _ in 0..2 {
        world.cleo(&["memory", "extract", "--apply"]).succeeds();
    }
    let stats = world.ok("memory.pattern.stats", json!({}));
    assert_eq!(
        (&stats["total"], &stats["occurrences"]),
        (&json!(4), &json!(9))
    );
    world.cleo(&["forget", "P002"]).succeeds();
    world
        .cleo(&["memory", "extract", "--apply"])
        .succeeds()
        .never_says("lint");
    world.verifies();
}

#[test]
fn a_proposal_is_warned_of_its_precedents_by_name_and_of_nothing_else() {
    let world = World::new();
    let epic = world.epic();
    let propose = |title, decision| {
        world.propose_in(&epic, json!({"title": title, "content": adr(decision)}))
    };
    let queue = "Every order goes through one durable queue, and workers drain it at night.";
    for (title, decision) in [
        ("Use Kafka for events", "Kafka."),
        ("Queue the orders", queue),
    ] {
        let rejected = propose(title, decision);
        world
            .cleo(&["adr", "reject", &rejected, "--reason", "Nobody can run it"])
            .signed()
            .succeeds();
    }
    world.accept(&propose(
        "Use PostgreSQL for the order store",
        "PostgreSQL.",
    ));
    world.accept(&propose("Commit generated code", "We commit it."));

    let consensus = world.consensus(&epic);
    let (kafka, store) = (
        "repeat ADR-001 \"Use Kafka for events\", which was rejected: Nobody",
        "ADR-003 \"Use PostgreSQL",
    );
    for (title, decision, warning) in [
        ("Adopt Kafka", "All events go through Kafka.", Some(kafka)),
        ("Night batches", queue, Some("repeat ADR-002")),
        (
            "Move to a document database for the order store",
            "MongoDB.",
            Some(store),
        ),
        (
            "Do not commit generated code",
            "We ignore it.",
            Some("one denies what the other affirms"),
        ),
        (
            "Use NATS for events",
            "We send events with NATS, not Kafka.",
            None,
        ),
        ("Use Terraform for networks", "Terraform.", None),
        ("Review code in pairs", "Two people read it.", None),
    ] {
        let params = json!({"title": title, "content": adr(decision), "epicId": epic, "consensusManifestId": consensus});
        let proposed = world
            .call("pipeline.decision.propose", params)
            .exits(65)
            .envelope();
        let warnings = proposed["warnings"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(Value::as_str);
        let warnings: Vec<_> = warnings.filter(|text| text.starts_with("it may")).collect();
        assert_eq!(
            warnings.len(),
            usize::from(warning.is_some()),
            "{title}: {warnings:?}"
        );
        assert!(
            warning.is_none_or(|text| warnings[0].contains(text)),
            "{title}: {warnings:?}"
        );
    }
}

#[test]
fn a_proposal_is_warned_of_the_decision_on_its_subject_whatever_its_title() {
    let log = [
        (
            "Ingress",
            "Each namespace gets its own nginx ingress controller and load balancer.",
        ),
        ("Languages", "Scripts are written in Bash and Go."),
        (
            "Backups",
            "Volumes are copied every night to another region.",
        ),
        ("Sign-in", "Staff sign in through GitHub."),
        ("Alerts", "PagerDuty wakes whoever is on call."),
    ];
    let log = log.map(|(title, text)| (title, "2020-01-01", text));
    let world = crate::search::with_log(World::new(), &log);
    let epic = world.epic();
    world.research(&epic);
    let content =
        adr("All namespaces share one nginx ingress controller behind one load balancer.");
    let params = json!({"title": "Share the ingress controller between teams", "content": content,
        "epicId": epic, "consensusManifestId": world.consensus(&epic)});
    let proposed = world.call("pipeline.decision.propose", params).exits(65);
    proposed
        .says("repeat ADR-001")
        .says("on the same subject")
        .never_says("repeat ADR-002");
}

#[test]
fn a_proposal_is_warned_of_what_its_text_gives_up() {
    let log = [
        (
            "Use RDS instead of our own databases",
            "Amazon runs PostgreSQL for us.",
        ),
        ("Languages", "Scripts are written in Bash and Go."),
        ("Backups", "Volumes are copied every night."),
        ("Alerts", "PagerDuty wakes whoever is on call."),
    ];
    let log = log.map(|(title, text)| (title, "2020-01-01", text));
    let world = crate::search::with_log(World::new(), &log);
    let epic = world.epic();
    world.research(&epic);
    let consensus = world.consensus(&epic);
    let propose = |title: &str, decision: &str| {
        let params = json!({"title": title, "content": adr(decision), "epicId": epic,
            "consensusManifestId": consensus});
        world.call("pipeline.decision.propose", params).exits(65)
    };
    for (title, decision) in [
        (
            "Replace RDS with Aurora",
            "The databases move from RDS to Aurora.",
        ),
        (
            "Aurora instead of RDS",
            "We stop running our databases on RDS.",
        ),
        ("Aurora", "We no longer use RDS."),
    ] {
        propose(title, decision).says("repeat ADR-001");
    }
    propose(
        "Replace Jenkins with Buildkite",
        "The builds move from Jenkins to Buildkite.",
    )
    .never_says("repeat ADR-00");
    propose(
        "Python",
        "It supersedes ADR-0002, and does not replace ADR-003.",
    )
    .says("repeat ADR-002")
    .says("its text says that it replaces")
    .never_says("repeat ADR-003");
}

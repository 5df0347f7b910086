//! `cleo context`: the decisions that govern a path.

use serde_json::{Value, json};

use crate::world::{ADR_TEXT, World, each, id};

fn context(world: &World, path: &str) -> Value {
    world.ok("check.context", json!({"paths": [path]}))
}

/// Accepted decisions from files: each a title, a glob and a body.
fn imported(decisions: &[(&str, &str, &str)]) -> World {
    let world = World::before_init();
    for ((title, glob, body), number) in decisions.iter().zip(1..) {
        world.write(
            &format!("docs/decisions/{number:04}-decision.md"),
            format!("---\nstatus: accepted\ngoverns: [\"{glob}\"]\n---\n# {title}\n\n{body}\n"),
        );
    }
    world.cleo(&["init"]).succeeds();
    world
}

#[test]
fn a_decision_is_two_lines_with_what_it_forbids_and_rejected() {
    let world = World::new();
    let more = json!({"governs": ["src/db/**"], "forbid": ["postgres://"]});
    world.accept(&world.propose_in(&world.epic(), more));
    world.propose_in(
        &world.epic(),
        json!({"title": "Only proposed", "governs": ["src/**"]}),
    );

    assert_eq!(
        world.cleo(&["context", "src/db/pool.rs"]).succeeds().stdout,
        "ADR-001 Keep one file (src/db/**): We keep one file.\n  Forbids: `postgres://`. Rejected: A server.\n"
    );
    world
        .cleo(&["context", "src/dbx.rs"])
        .succeeds()
        .says("No decision governs src/dbx.rs.");
    assert_eq!(context(&world, "src/dbx.rs")["text"], "");
}

#[test]
fn the_votes_name_the_rejected_options_before_the_text_does() {
    let world = World::new();
    let epic = world.epic();
    let vote = |option, confidence| json!({"voter": option, "option": option, "confidence": confidence, "rationale": "So"});
    let votes = [vote("SQLite", 0.9), vote("MongoDB", 0.3)];
    world.research(&epic);
    let consensus = world.ok(
        "pipeline.consensus.record",
        json!({"epicId": epic, "question": "Which?", "votes": votes}),
    );
    for title in ["Keep one file", "Use MongoDB"] {
        let proposal = json!({"title": title, "content": ADR_TEXT, "epicId": epic, "consensusManifestId": id(&consensus), "governs": ["src"]});
        world.accept(&id(&world
            .call("pipeline.decision.propose", proposal)
            .exits(65)
            .result()));
    }

    let items = &context(&world, "src/a.rs")["items"];
    assert_eq!(items[1]["rejected"], json!(["MongoDB"]));
    assert_eq!(items[0]["rejected"], json!([]), "it went against the vote");
    assert_eq!(items[0]["considered"], json!(["SQLite", "MongoDB"]));
}

#[test]
fn the_chosen_option_is_never_called_rejected() {
    let cases = [
        (
            "Pick a store",
            "* MySQL\n* SQLite",
            "Chosen option: \"SQLite\", because MySQL needs a server.",
            "Rejected: MySQL.",
        ),
        (
            "Do not use an ORM",
            "* An ORM: less code\n* Plain SQL - more control",
            "We write plain SQL.",
            "Rejected: An ORM.",
        ),
        (
            "Replace MySQL with Redis",
            "### Option 1: MySQL\nKnown.\n### Option 2: Redis\nFast.",
            "Redis it is.",
            "Rejected: MySQL.",
        ),
        (
            "Queues",
            "* Kafka\n* A table (chosen)",
            "The second.",
            "Rejected: Kafka.",
        ),
        (
            "Queues",
            "* Kafka\n* A table",
            "The second.",
            "Considered: Kafka; A table.",
        ),
    ];
    for (title, options, decision, expected) in cases {
        let body = format!("## Options\n\n{options}\n\n## Decision\n\n{decision}");
        let world = imported(&[(title, "src/**", &body)]);
        world
            .cleo(&["context", "src/a.rs"])
            .succeeds()
            .says(&format!("\n  {expected}\n"));
    }
}

#[test]
fn a_superseded_decision_comes_first_until_it_is_reconciled() {
    let world = World::new();
    let old = world.built().decision;
    let other = world.propose_in(&world.epic(), json!({"governs": ["src/db/pool.rs"]}));
    world.accept(&other);
    let new = world.supersede(&old);

    let paused = context(&world, "src/db/pool.rs");
    assert_eq!(each(&paused, "id"), [old.as_str(), &other]);
    assert_eq!(each(&paused, "pauses"), ["true", "false"]);
    let stop = format!(
        "STOP: {old} Keep one file is superseded by {new}. Leave src/db/** alone until a person runs `cleo reconcile {old}`."
    );
    assert!(
        paused["text"].as_str().unwrap().starts_with(&stop),
        "{paused}"
    );

    world
        .cleo(&["reconcile", &old, "--keep-all"])
        .signed()
        .succeeds();
    world
        .cleo(&["context", "src/db/pool.rs"])
        .succeeds()
        .never_says("STOP");
}

#[test]
fn the_text_keeps_to_any_budget_and_says_what_it_left_out() {
    let long = format!("## Decision\n\n{}", "Größe zählt. ".repeat(100));
    let mut decisions = vec![("The closest", "src/db/*.rs", long.as_str())];
    decisions.extend([("Überall", "**", long.as_str()); 30]);
    let world = imported(&decisions);

    for budget in [1, 2, 5, 9, 20, 70, 400, 1000] {
        let found = world.ok(
            "check.context",
            json!({"paths": "src/db/a.rs", "budget": budget}),
        );
        let text = found["text"].as_str().unwrap();
        assert!(text.len() <= budget * 4, "{budget}: {text}");
        assert!(
            text.contains("Left out: ") || text.contains('+'),
            "{budget}: {text}"
        );
        assert_eq!(text.starts_with("ADR-001"), budget >= 9, "{budget}: {text}");
        assert_eq!(found["total"], 31);
    }
    let all = world.cleo(&["context", "src/db/a.rs", "--budget", "4000000000"]);
    all.succeeds().says("ADR-002").never_says("Left out");
}

#[test]
fn a_path_may_be_spelled_in_any_way() {
    let world = imported(&[("Storage", "src/d b/größe*.rs", "One file.")]);
    world.write("src/d b/other.rs", "");
    std::os::unix::fs::symlink("src/d b", world.root.join("link")).unwrap();
    std::os::unix::fs::symlink(&world.root, world.outside("alias")).unwrap();
    let worktree = world.worktree("side");
    let absolute = |root: &std::path::Path| format!("{}/src/d b/größe.rs", root.display());

    for (folder, path) in [
        (".", "./src//d b/größe.rs"),
        (".", "src\\d b\\größe.rs"),
        (".", "src/new/../d b/größe.rs"),
        (".", "link/größe.rs"),
        (".", "src/d b/"),
        (".", "."),
        ("src/d b", "größe.rs"),
        ("src/d b", ".."),
        ("src", &absolute(&world.root)),
        ("src", &absolute(&world.outside("alias"))),
        ("src", &absolute(&worktree.root)),
    ] {
        world
            .at(folder)
            .cleo(&["context", path])
            .succeeds()
            .says("ADR-001 Storage");
    }
    world
        .cleo(&["-C", "src", "context", "d b/größe.rs"])
        .succeeds()
        .says("ADR-001");
    world
        .at("src")
        .cleo(&["context", "src/d b/größe.rs"])
        .succeeds()
        .says("No decision");
}

#[test]
fn a_glob_bears_on_the_files_that_it_matches_and_on_folders_that_may_hold_them() {
    let globs = [
        "**/*.rs",
        "src/*/schema.{sql,json}",
        "./src/web/",
        "*.md",
        "src/[a-d]b/q?.sql",
    ];
    let world = imported(&globs.map(|glob| ("Rule", glob, "So.")));
    world.write("src/db/keep", "");

    for (path, expected) in [
        ("src/db/schema.sql", vec![2]),
        ("src/db/q1.sql", vec![5]),
        ("src/web/a.rs", vec![1, 3]),
        ("README.md", vec![4]),
        ("src/db/README.md", vec![]),
        ("src/db", vec![1, 2, 5]),
        ("src", vec![1, 2, 3, 5]),
        (".", vec![1, 2, 3, 4, 5]),
    ] {
        let mut found = each(&context(&world, path), "id");
        found.sort();
        assert_eq!(
            found,
            Vec::from_iter(expected.iter().map(|number| format!("ADR-00{number}"))),
            "{path}"
        );
    }
}

#[test]
fn bad_input_is_named() {
    let world = imported(&[("Everything", "**", "So.")]);
    world
        .cleo(&["context", "../elsewhere.rs"])
        .exits(2)
        .says("outside the project");
    world
        .cleo(&["context", "../elsewhere.rs", "a.rs"])
        .succeeds()
        .says("warning: outside the project")
        .says("ADR-001");
    world
        .cleo(&["context", "a.rs", "--budget", "0"])
        .exits(2)
        .says("a budget of 0");
    world
        .call("check.context", json!({"paths": []}))
        .exits(2)
        .says("no path was given");
    world
        .call("check.context", json!({"paths": [" "]}))
        .exits(2)
        .says("path is empty");
}

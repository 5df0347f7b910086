//! The envelope, `call`, `batch`, `--dry-run`, help and bad input.

use serde_json::json;

use crate::world::{Ran, World, each};

fn add_line(title: &str) -> String {
    format!(
        "{}\n",
        json!({"operation": "tasks.add", "params": {"title": title}})
    )
}

#[test]
fn success_and_failure_share_one_envelope() {
    let world = World::new();
    let added = world
        .cleo(&["call", "tasks.add", "-"])
        .input("\u{feff}{\"title\": \"One\", \"parent\": null}\r\n")
        .succeeds()
        .envelope();
    assert_eq!(
        (
            &added["success"],
            &added["warnings"],
            &added["result"]["id"]
        ),
        (&json!(true), &json!([]), &json!("T001"))
    );
    assert_eq!(
        world.cleo(&["show", "t1"]).json().succeeds().result()["needsReview"],
        false
    );

    let error = json!({"code": "NOT_FOUND", "exitCode": 4, "message": "there is no T002", "fix": "`cleo list` shows those that exist"});
    assert_eq!(
        world.cleo(&["show", "T2", "--json"]).exits(4).envelope()["error"],
        error
    );
    assert_eq!(world.cleo(&["show", "T2"]).exits(4).stdout, "");
}

#[test]
fn an_unknown_name_is_refused_with_the_nearest() {
    let world = World::new();
    world
        .call("tasks.add", json!({"title": "x", "prioirty": "high"}))
        .exits(2)
        .says("use priority");
    world
        .call(
            "tasks.add",
            json!({"title": "x", "checks": [{"name": "a", "comand": "true"}]}),
        )
        .exits(2)
        .says("use command");
    world
        .call("tasks.ad", json!({}))
        .exits(2)
        .says("did you mean tasks.add?");
    world
        .cleo(&["add", "x", "--priorty", "high"])
        .exits(2)
        .says("--priority");
    assert_eq!(
        world
            .cleo(&["add", "x", "--nope", "--json"])
            .exits(2)
            .envelope()["error"]["code"],
        "INVALID_INPUT"
    );
    world
        .cleo(&["policy", "set", "aproval", "signed"])
        .signed()
        .exits(2)
        .says("did you mean approval?");
    world.write(
        ".cleo/config.toml",
        world.read(".cleo/config.toml") + "adr_dri = \"docs\"\n",
    );
    world
        .cleo(&["list"])
        .exits(8)
        .says("did you mean \"adr_dir\"?");
}

#[test]
fn bad_values_name_their_cause_and_store_nothing() {
    let world = World::new();
    let refusals = [
        (json!({"title": "  "}), 2, "title is empty"),
        (json!({"title": 7}), 2, "title: invalid type"),
        (json!({}), 2, "is missing"),
        (json!({"title": "x".repeat(1_001)}), 6, "longer than 1000"),
        (json!({"title": "a\u{0}b"}), 2, "NUL"),
        (
            json!({"title": "x", "parent": "T009"}),
            10,
            "no parent T009",
        ),
        (json!({"title": "x", "depends": ["T001"]}), 4, "no T001"),
        (
            json!({"title": "x", "type": "story"}),
            2,
            "use one of: epic",
        ),
        (json!([]), 2, "takes a JSON object"),
    ];
    for (params, code, cause) in refusals {
        world.call("tasks.add", params).exits(code).says(cause);
    }
    world
        .cleo(&["call", "tasks.add", "-"])
        .input(json!({"title": "x", "description": "d".repeat(2 << 20)}).to_string())
        .exits(6)
        .says("1 MiB");
    world
        .cleo(&["call", "tasks.add", "-"])
        .input("[".repeat(100_000))
        .exits(2)
        .says("not valid JSON");
    world
        .cleo(&["call", "tasks.add", "-"])
        .input(b"{\"title\": \"caf\xe9\"}".as_slice())
        .exits(2)
        .says("UTF-8");
    assert_eq!(world.ok("tasks.list", json!({}))["total"], 0);
}

#[test]
fn a_batch_applies_all_or_none() {
    let world = World::new();
    let failing = [add_line("One"), "\n".into(), add_line("Two"), add_line("")].concat();
    world
        .cleo(&["batch"])
        .input(failing)
        .exits(2)
        .says("line 4");
    let refused_move =
        r#"{"operation": "tasks.transition", "params": {"taskId": "T001", "to": "verified"}}"#;
    world
        .cleo(&["batch"])
        .input(add_line("One") + refused_move)
        .exits(83);
    assert_eq!(world.ok("tasks.list", json!({}))["total"], 0);

    let lines = format!("\u{feff}{}{}", add_line("One"), add_line("Two")).replace('\n', "\r\n");
    assert_eq!(
        each(
            &world.cleo(&["batch"]).input(lines).succeeds().result(),
            "id"
        ),
        ["T001", "T002"]
    );
    world.verifies();
}

#[test]
fn a_dry_run_shows_the_result_and_leaves_no_trace() {
    let world = World::new();
    let built = world.built();
    world.commit();
    let head = || world.ok("admin.audit.verify", json!({}))["head"].clone();
    let before = head();

    world
        .cleo(&["add", "Maybe", "--dry-run"])
        .succeeds()
        .says("T004");
    world
        .cleo(&["adr", "propose", "-", "--title", "Maybe", "--dry-run"])
        .input(crate::world::ADR_TEXT)
        .exits(65)
        .says("ADR-002");
    world
        .cleo(&[
            "adr",
            "deprecate",
            &built.decision,
            "--reason",
            "Gone",
            "--dry-run",
        ])
        .succeeds()
        .says("T003");
    world
        .cleo(&["batch", "--dry-run"])
        .input(add_line("Maybe"))
        .succeeds();
    assert_eq!(
        (head(), world.git(&["status", "--porcelain"])),
        (before, String::new())
    );
}

#[test]
fn every_operation_has_help_and_an_example_that_parses() {
    let world = World::outside_git();
    let all = world.ok("admin.help", json!({"tier": 2, "limit": 1000}));
    assert!(world.ok("admin.help", json!({}))["total"].as_u64() < all["total"].as_u64());

    for name in each(&all, "name") {
        let described = &world.ok("admin.help", json!({"operation": name}))["items"][0];
        assert_ne!(described["help"], "", "{name}");
        // Parameters are read before the project is looked for, so 8 means that they were sound.
        let code = match name.as_str() {
            "admin.help"
            | "nexus.find"
            | "nexus.agents"
            | "nexus.insights"
            | "nexus.similarity"
            | "nexus.patterns.list" => 0,
            "nexus.transfer" => 71,
            _ => 8,
        };
        world.call(&name, described["example"].clone()).exits(code);
    }
}

#[test]
fn every_operation_has_a_generated_spelling() {
    let world = World::new();
    world
        .cleo(&[
            "tasks",
            "add",
            "One",
            "--labels",
            "a",
            "--labels",
            "b",
            "--governed=false",
        ])
        .succeeds()
        .says("id: T001");
    world
        .cleo(&["--json", "tasks", "add", "--title", "7"])
        .succeeds();
    world
        .cleo(&["tasks", "relate", "T002", "duplicates", "T001"])
        .succeeds()
        .says("type: duplicates");
    assert_eq!(
        world
            .cleo(&["pipeline", "decision", "list", "--limit", "5", "--json"])
            .succeeds()
            .result()["total"],
        0
    );
    world
        .cleo(&["tasks", "relate", "--help"])
        .succeeds()
        .says("--other-id");
    world
        .cleo(&["tasks", "list", "--limt", "1"])
        .exits(2)
        .says("--limit");
}

#[test]
fn the_help_fits_one_screen_and_each_command_in_it_has_an_example() {
    let world = World::outside_git();
    let overview = world.cleo(&["--help"]).succeeds().stdout;
    assert!(overview.lines().count() <= 24, "{overview}");

    let groups = overview.split("\n\n").nth(2).unwrap().lines();
    for command in groups.flat_map(|line| line[11..].split_whitespace()) {
        world
            .cleo(&[command, "--help"])
            .succeeds()
            .says("Example")
            .says(&format!("cleo {command}"));
    }
}

#[test]
fn users_text_stays_text_on_the_terminal() {
    let world = World::new();
    let title = "Red\u{1b}[31m\nT999  done  forged";
    let task = world.add(json!({"title": title, "description": "a\rb\u{7}"}));
    for command in [
        &["list"][..],
        &["show", &task],
        &["next"],
        &["briefing"],
        &["audit", "list"],
    ] {
        world
            .cleo(command)
            .succeeds()
            .never_says("\u{1b}")
            .never_says("\r")
            .never_says("\nT999");
    }
    assert_eq!(world.task(&task)["title"], title);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let world = World::new();
    let mut child = world.cleo(&["call", "admin.help", "-"]).spawn();
    drop((child.stdout.take(), child.stdin.take()));
    let ran = Ran::of(child);
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
}

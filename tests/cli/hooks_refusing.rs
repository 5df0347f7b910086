//! The hooks that may refuse, `guard` and `stop`, and the same rules in `cleo done`.

use serde_json::{Value, json};

use crate::rules::{LOG, adr, with_keys};
use crate::world::World;

const POOL: &str = "src/db/pool.rs";
const OLD_LINES: &str = "use postgres::Old;\nfn pool() {}\n";

/// ADR-001 forbids `postgres` under `src/db`, where one such line stands. ADR-002 pauses `src/cache`.
pub fn ruled() -> World {
    let world = World::new();
    world.write(POOL, OLD_LINES);
    world.write("src/cache/lru.rs", "fn get() {}\n");
    let rule = json!({"governs": ["src/db/**"], "forbid": ["postgres"]});
    world.accept(&world.propose_in(&world.epic(), rule));
    let cache = json!({"title": "Cache by hand", "governs": ["src/cache/**"]});
    let cache = world.propose_in(&world.epic(), cache);
    world.accept(&cache);
    world.supersede(&cache);
    world.commit();
    world
}

/// Null if the hook is silent.
fn hook(world: &World, agent: &str, moment: &str, mut request: Value) -> Value {
    request["session_id"] = json!("one");
    let call = world.cleo(&["hook", agent, moment]);
    let ran = call.input(request.to_string()).succeeds();
    assert_eq!(ran.stderr, "");
    serde_json::from_str(&ran.stdout).unwrap_or_default()
}

fn refusal(world: &World, input: Value) -> Option<String> {
    let answer = hook(world, "gemini", "guard", json!({"tool_input": input}));
    answer["reason"].as_str().map(str::to_owned)
}

fn stop(world: &World) -> Option<String> {
    let answer = hook(world, "claude", "stop", json!({}));
    answer["reason"].as_str().map(str::to_owned)
}

#[track_caller]
fn assert_has(text: Option<String>, parts: &[&str]) {
    let text = text.expect("nothing was refused");
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

fn patch(body: &str) -> Value {
    json!({"command": format!("*** Begin Patch\n{body}\n*** End Patch\n")})
}

#[test]
fn guard_refuses_only_what_an_edit_adds_in_every_tool_s_spelling() {
    let world = ruled();
    let tools: [fn(&str) -> Value; 8] = [
        |new| json!({"file_path": POOL, "content": format!("{OLD_LINES}{new}\n")}),
        |new| json!({"path": POOL, "file_text": format!("\u{feff}{OLD_LINES}{new}").replace('\n', "\r\n")}),
        |new| json!({"file_path": POOL, "old_string": "fn pool() {}", "new_string": new}),
        |new| json!({"filePath": POOL, "oldString": "fn  pool()  {}", "newString": new}),
        |new| json!({"file_path": POOL, "edits": [{"old_string": "pool", "new_string": new}]}),
        |new| json!(json!({"path": POOL, "old_str": "pool", "new_str": new}).to_string()),
        |new| {
            patch(&format!(
                "*** Update File: {POOL}\n@@\n use postgres::Old;\n-fn pool() {{}}\n+{new}"
            ))
        },
        |new| {
            patch(&format!(
                "*** Add File: README.md\n+postgres\n*** Add File: src/db/new.rs\n+{new}"
            ))
        },
    ];
    for tool in tools {
        assert_has(
            refusal(&world, tool("use postgres::New;")),
            &["ADR-001", "successor"],
        );
        assert_eq!(refusal(&world, tool("use sqlite::New;")), None);
    }

    world.write("notes.rs", "use postgres::Moved;\n");
    let moving = patch("*** Update File: notes.rs\n*** Move to: src/db/notes.rs");
    assert_has(refusal(&world, moving), &["src/db/notes.rs"]);
}

#[test]
fn guard_refuses_any_change_of_a_paused_path_or_of_cleo_s_own_files_and_no_reading() {
    let world = ruled();
    std::os::unix::fs::symlink("src/cache", world.root.join("link")).unwrap();
    let writing = |path| json!({"file_path": path, "content": "new"});
    for input in [
        writing("src/cache/new.rs"),
        writing("link/lru.rs"),
        writing("src/db/../cache/lru.rs"),
        patch("*** Delete File: src/cache/lru.rs"),
        patch("*** Update File: src/cache/lru.rs\n*** Move to: lru.rs"),
    ] {
        assert_has(
            refusal(&world, input),
            &["paused", "cleo reconcile ADR-002"],
        );
    }
    for own in [
        ".cleo/allowed_signers",
        ".cleo/approvals/a.json",
        ".cleo/approvers/a.yaml",
        ".cleo/cleo.db-wal",
    ] {
        assert_has(refusal(&world, writing(own)), &["only cleo writes"]);
    }
    assert_eq!(
        refusal(&world, json!({"file_path": "src/cache/lru.rs"})),
        None
    );
    assert_eq!(refusal(&world, writing(".cleo/drafts/new.md")), None);
}

#[test]
fn each_agent_is_refused_in_its_own_words() {
    let world = ruled();
    let input = json!({"file_path": "src/cache/lru.rs", "content": ""});
    let why = refusal(&world, input.clone()).unwrap();
    let nested = |event| json!({"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": why});
    for (agent, answer) in [
        (
            "claude",
            json!({"hookSpecificOutput": nested("PreToolUse")}),
        ),
        ("codex", json!({"hookSpecificOutput": nested("PreToolUse")})),
        ("gemini", json!({"decision": "deny", "reason": why})),
        (
            "cursor",
            json!({"permission": "deny", "user_message": why, "agent_message": why}),
        ),
        (
            "copilot",
            json!({"permissionDecision": "deny", "permissionDecisionReason": why, "hookSpecificOutput": nested("preToolUse")}),
        ),
    ] {
        assert_eq!(
            hook(&world, agent, "guard", json!({"tool_input": input})),
            answer
        );
    }
}

#[test]
fn without_a_store_that_opens_nothing_is_refused() {
    let world = World::on_sqlite();
    world.write(".cleo/cleo.db", "not a database, nor anything like one");
    let request = json!({"tool_input": {"file_path": "a.rs", "content": "new"}});
    for moment in ["guard", "stop", "prompt"] {
        let call = world.cleo(&["hook", "claude", moment]);
        assert_eq!(call.input(request.to_string()).succeeds().stdout, "");
    }
}

#[test]
fn stop_blocks_once_and_only_for_the_turn_s_own_changes() {
    let world = ruled();
    world.write("src/db/mine.rs", "use postgres::Mine;\n");
    world.write("src/cache/mine.rs", "mine\n");
    hook(&world, "claude", "start", json!({}));
    world.write("src/db/mine.rs", "use postgres::Mine;\nfn more() {}\n");
    world.commit();
    assert_eq!(stop(&world), None);

    world.write("src/db/between.rs", "use postgres::BetweenTurns;\n");
    hook(&world, "claude", "prompt", json!({"prompt": "Go on"}));
    assert_eq!(stop(&world), None);

    world.write("src/db/committed.rs", "\nuse postgres::Committed;\n");
    world.commit();
    std::fs::remove_file(world.root.join("src/cache/lru.rs")).unwrap();
    let again = json!({"stop_hook_active": true});
    assert_eq!(hook(&world, "claude", "stop", again), Value::Null);
    let reason = stop(&world);
    assert!(!reason.as_ref().unwrap().contains("between.rs"));
    assert_has(
        reason,
        &["src/db/committed.rs:2", "src/cache/lru.rs is paused"],
    );
    assert_eq!(stop(&world), None);
}

#[test]
fn stop_holds_nothing_against_the_agent_that_a_pull_brought() {
    let world = ruled();
    let other = world.worktree("other");
    other.write("src/db/theirs.rs", "use postgres::Theirs;\n");
    other.commit();
    hook(&world, "claude", "start", json!({}));
    world.git(&["merge", "--quiet", "other"]);
    world.write("src/db/theirs.rs", "use postgres::Theirs;\nfn more() {}\n");
    assert_eq!(stop(&world), None);
}

#[test]
fn stop_reminds_once_of_a_claimed_task_without_a_note() {
    let world = World::new();
    hook(&world, "claude", "start", json!({}));
    for (title, agent) in [
        ("Silent", "claude"),
        ("Noted", "claude"),
        ("Other", "codex"),
    ] {
        let task = world.add(json!({"title": title}));
        world.cleo(&["claim", &task]).by(agent).succeeds();
    }
    world
        .cleo(&["note", "T002", "Half done"])
        .by("claude")
        .succeeds();
    let reason = stop(&world).unwrap();
    assert!(
        reason.contains("cleo note T001") && reason.lines().count() == 1,
        "{reason}"
    );
    world.write("more.txt", "");
    assert_eq!(stop(&world), None);
}

#[test]
fn done_applies_the_rules_to_what_was_changed_since_the_claim() {
    let world = ruled();
    world.write("src/db/earlier.rs", "use postgres::Earlier;\n");
    let checks = json!([{"name": "any", "command": "true"}]);
    for (task, when_mended) in [
        (json!({"title": "Plain"}), 0),
        (
            json!({"title": "Governed", "governed": true, "size": "s", "checks": checks}),
            65,
        ),
    ] {
        let task = world.add(task);
        std::thread::sleep(std::time::Duration::from_millis(20));
        world.cleo(&["claim", &task]).succeeds();
        world.write(POOL, format!("{OLD_LINES}use postgres::New;\n"));
        let done = || world.cleo(&["done", &task]);
        done()
            .exits(6)
            .says("src/db/pool.rs:3")
            .never_says("earlier.rs");
        world.git(&["commit", "--quiet", "--all", "--message", "Work"]);
        done().exits(6).says("ADR-001");

        world.write(POOL, OLD_LINES);
        world.git(&["commit", "--quiet", "--all", "--message", "Mend"]);
        done().exits(when_mended);
    }
}

#[test]
fn guard_refuses_an_edit_of_the_approvals_in_a_decision_s_file() {
    let world = ruled();
    let file = world.file_of("ADR-001");
    let editing = |old, new| json!({"file_path": file, "old_string": old, "new_string": new});
    let forging = editing("level: signed", "level: confirmed");
    assert_has(refusal(&world, forging), &["changes the approvals"]);
    assert_eq!(refusal(&world, editing("## Context", "## Why")), None);
}

#[test]
fn guard_lets_pass_what_the_check_does() {
    let world = World::before_init().with_sqlite();
    world.write(LOG, adr("forbid: println"));
    world.cleo(&["init"]).succeeds();
    let waive = [
        "adr",
        "waive",
        "ADR-001",
        "println",
        "tools",
        "--reason",
        "A console",
    ];
    world.cleo(&waive).typing("ADR-001").succeeds();
    let clone = world.clone_as("other");
    clone.cleo(&["init"]).succeeds();

    let writing = |path| refusal(&clone, json!({"file_path": path, "content": "println"}));
    assert_has(writing("src/a.rs"), &["ADR-001"]);
    assert_eq!(writing("tools/a.rs"), None);
    assert_eq!(writing("docs/adr/0002-successor.md"), None);
}

#[test]
fn work_answers_to_the_rules_in_the_files_and_cannot_take_them_away() {
    let loosenings: [fn(&World); 3] = [
        |_| {},
        |world| world.write(LOG, adr("governs: src/**")),
        |world| std::fs::remove_file(world.root.join(LOG)).unwrap(),
    ];
    for loosen in loosenings {
        let world = with_keys("governs: src/**");
        world.write(LOG, adr("governs: src/**\nforbid: println"));
        world.commit();
        let task = world.add(json!({"title": "Work"}));
        world.cleo(&["claim", &task]).succeeds();
        hook(&world, "claude", "start", json!({}));

        loosen(&world);
        world.write("src/a.rs", "println\n");
        assert_has(stop(&world), &["src/a.rs:1"]);
        world.cleo(&["done", &task]).exits(6).says("src/a.rs:1");
    }
}

#[test]
fn no_task_is_done_while_a_rule_cannot_be_understood() {
    let world = with_keys("forbid: 'eval('");
    let task = world.add(json!({"title": "Work"}));
    world.cleo(&["claim", &task]).succeeds();
    world.write("a.py", "eval(a)\n");
    let done = world.cleo(&["done", &task]);
    done.exits(6).says("cannot be enforced");
}

#[test]
fn a_rule_that_a_person_ended_in_another_worktree_holds_no_work() {
    let world = ruled();
    let side = world.worktree("side");
    world.supersede("ADR-001");
    let reconcile = ["reconcile", "ADR-001", "--keep-all"];
    world.cleo(&reconcile).signed().succeeds();

    hook(&side, "claude", "start", json!({}));
    side.write("src/db/new.rs", "use postgres::New;\n");
    assert_eq!(stop(&side), None);
}

#[test]
fn stop_sees_an_empty_file_and_keeps_no_copy_of_a_large_one() {
    let world = ruled();
    let large = format!("postgres\n{}", "x".repeat(5 << 20));
    world.write("src/db/large.csv", &large);
    hook(&world, "claude", "start", json!({}));
    world.write("src/db/large.csv", large + "\n");
    assert_eq!(stop(&world), None);

    world.write("src/cache/empty.rs", "");
    assert_has(stop(&world), &["src/cache/empty.rs is paused"]);
}

#[test]
fn a_word_with_a_slash_in_a_prompt_is_no_path() {
    let world = with_keys("forbid: println");
    let asking = |words| hook(&world, "claude", "prompt", json!({"prompt": words}));
    assert_eq!(asking("Red and/or blue"), Value::Null);
    assert_ne!(asking("Write docs/new.txt"), Value::Null);
}

#[test]
fn done_counts_a_commit_that_names_the_task_and_warns_of_edits_before_its_start() {
    let world = ruled();
    let (named, late) = (
        world.add(json!({"title": "Named"})),
        world.add(json!({"title": "Late"})),
    );
    world.write(POOL, format!("{OLD_LINES}use postgres::New;\n"));
    std::thread::sleep(std::time::Duration::from_millis(20));
    world.cleo(&["claim", &late]).succeeds();
    world.cleo(&["done", &late]).succeeds().says("not counted");

    world.git(&["commit", "--all", "--message", &format!("Work on {named}")]);
    world.cleo(&["done", &named]).exits(6).says("pool.rs:3");
}

#[test]
fn stop_and_done_refuse_a_rewritten_decision() {
    let world = ruled();
    let task = world.add(json!({"title": "Work"}));
    world.cleo(&["claim", &task]).succeeds();
    hook(&world, "claude", "start", json!({}));
    let file = world.file_of("ADR-001");
    world.write(&file, world.read(&file) + "\nOr a server.\n");
    world.write(".cleo/allowed_signers", "");
    assert_has(stop(&world), &["has drifted", "other approvers"]);
    world.cleo(&["done", &task]).exits(93);
}

#[test]
fn stop_asks_for_the_file_that_must_change_too() {
    let world = with_keys("rules: [{name: migrate, files: schema.sql, changesWith: steps}]");
    hook(&world, "claude", "start", json!({}));
    world.write("schema.sql", "one");
    assert_has(stop(&world), &["requires a change of steps"]);
    world.write("steps/1.sql", "");
    assert_eq!(stop(&world), None);
    world.write("schema.sql", "two");
    assert_eq!(stop(&world), None);
}

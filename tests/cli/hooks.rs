//! `cleo hook`: what each agent sends, and the answer that it reads.

use serde_json::{Value, json};

use crate::world::{Ran, World};

fn hook(world: &World, agent: &str, moment: &str, input: impl Into<Vec<u8>>) -> Ran {
    world.cleo(&["hook", agent, moment]).input(input).succeeds()
}

fn start_event(agent: &str) -> &'static str {
    match agent {
        "copilot" => "sessionStart",
        _ => "SessionStart",
    }
}

fn edit_of(path: impl serde::Serialize) -> String {
    json!({"tool_name": "Edit", "tool_input": {"file_path": path}}).to_string()
}

/// The text, if the answer has exactly the agent's shape: a decision in it could grant a tool.
#[track_caller]
fn text_for(agent: &str, event: &str, ran: &Ran) -> String {
    let answer = ran.envelope();
    let (pointer, shape): (_, fn(&str, &Value) -> Value) = match agent {
        "cursor" => (
            "/additional_context",
            |_, text| json!({"additional_context": text}),
        ),
        "copilot" => (
            "/additionalContext",
            |event, text| json!({"additionalContext": text, "hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}),
        ),
        _ => (
            "/hookSpecificOutput/additionalContext",
            |event, text| json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}),
        ),
    };
    let text = answer.pointer(pointer).unwrap();
    assert_eq!(answer, shape(event, text));
    text.as_str().unwrap().to_owned()
}

#[test]
fn each_agent_hears_of_the_decisions_that_govern_its_file() {
    let world = World::new();
    world.built();
    world.write("src/lib.rs", "");
    let (root, src) = (&world.root, world.root.join("src"));
    let file = root.join("src/db/pool.rs");
    let patch = "*** Begin Patch\n*** Add File: ../README.md\n+Hi\n*** Update File: lib.rs\n*** Move to: db/pool.rs\n*** End Patch\n";

    for (agent, event, request) in [
        (
            "claude",
            "PreToolUse",
            json!({"cwd": root, "tool_input": {"file_path": file}}),
        ),
        (
            "claude",
            "PreToolUse",
            json!({"cwd": "/", "tool_input": {"notebook_path": file}}),
        ),
        (
            "codex",
            "PreToolUse",
            json!({"cwd": src, "tool_input": {"command": patch}}),
        ),
        (
            "cursor",
            "",
            json!({"cwd": "", "workspace_roots": [root], "tool_input": {"path": "src/db/pool.rs"}}),
        ),
        (
            "gemini",
            "AfterTool",
            json!({"cwd": src, "tool_input": {"file_path": "db/pool.rs"}}),
        ),
        (
            "copilot",
            "postToolUse",
            json!({"cwd": root, "toolArgs": {"path": file}}),
        ),
        (
            "copilot",
            "postToolUse",
            json!({"cwd": root, "toolArgs": json!({"path": file}).to_string()}),
        ),
        (
            "copilot",
            "postToolUse",
            json!({"cwd": src, "toolArgs": patch}),
        ),
    ] {
        let ran = hook(&world.at(".."), agent, "edit", request.to_string());
        let text = text_for(agent, event, &ran);
        assert!(
            text.contains("src/db/pool.rs") && text.contains("ADR-001 Keep one file"),
            "{text}"
        );
    }
}

#[test]
fn each_agent_gets_its_own_briefing_at_the_start_and_after_compaction() {
    let world = World::new();
    for agent in ["claude", "codex", "cursor", "gemini", "copilot"] {
        let task = world.add(json!({"title": format!("Work of {agent}")}));
        world.cleo(&["claim", &task]).by(agent).succeeds();
        for source in ["startup", "compact"] {
            let ran = hook(
                &world,
                agent,
                "start",
                json!({"source": source}).to_string(),
            );
            let text = text_for(agent, start_event(agent), &ran);
            assert!(
                text.contains(&format!("In hand:\n- {task} Work of {agent}")),
                "{text}"
            );
        }
    }
}

#[test]
fn the_edit_hook_is_silent_on_other_files_and_on_odd_input() {
    let world = World::new();
    world.built();
    let patch_in_a_file =
        json!({"tool_input": {"file_path": "notes.md", "content": "*** Add File: src/db/a.rs"}});

    for input in [
        edit_of("src/main.rs").into_bytes(),
        edit_of(world.outside("src/db/pool.rs")).into_bytes(),
        edit_of(7).into_bytes(),
        patch_in_a_file.to_string().into_bytes(),
        br#"{"cwd": 1, "tool_input": null}"#.to_vec(),
        b"".to_vec(),
        b"{\"tool_input\": ".to_vec(),
        b"\xff\x00\xfe".to_vec(),
        b"[".repeat(17 << 20),
    ] {
        let ran = hook(&world, "claude", "edit", input);
        assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("", ""));
    }
    hook(
        &world,
        "claude",
        "edit",
        format!("\u{feff}{}\r\n", edit_of("src/db/a.rs")),
    )
    .says("ADR-001");
}

#[test]
fn without_a_project_the_hooks_are_silent() {
    let world = World::before_init();
    for moment in ["start", "prompt", "guard", "edit", "stop"] {
        let ran = hook(&world, "claude", moment, edit_of("src/db/pool.rs"));
        assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("", ""));
    }
}

#[test]
fn a_missing_store_is_told_at_the_start_and_blocks_no_edit() {
    let clone = World::on_sqlite().clone_as("clone");
    let ran = hook(&clone, "claude", "start", "{}");
    assert!(text_for("claude", "SessionStart", &ran).contains("run `cleo init`"));
    assert_eq!(
        hook(&clone, "claude", "edit", edit_of("a.rs"))
            .says("is missing")
            .stdout,
        ""
    );
}

#[test]
fn an_agent_in_a_linked_worktree_reaches_the_store_and_hears_how_to_allow_it() {
    let world = World::on_sqlite();
    world.built();
    world.git(&["commit", "--quiet", "--allow-empty", "--message", "Empty"]);
    world.git(&["worktree", "add", "--quiet", ".claude/worktrees/inner"]);
    let inner = world.root.join(".claude/worktrees/inner/src/db/pool.rs");
    hook(&world, "claude", "edit", edit_of(inner)).says("govern src/db/pool.rs");
    hook(&world, "codex", "start", "{}").never_says("worktree");

    let worktree = world.at(".claude/worktrees/inner");
    let store = world.root.join(".cleo").display().to_string();
    for (agent, how) in [
        ("claude", format!("\"allowWrite\": [\"{store}\",")),
        ("codex", format!("writable_roots = [\"{store}\",")),
        (
            "cursor",
            format!("\"additionalReadwritePaths\": [\"{store}\","),
        ),
        ("gemini", format!("SANDBOX_MOUNTS=\"{store}:{store}:rw,")),
        ("copilot", format!("write to {store} and")),
    ] {
        let text = text_for(
            agent,
            start_event(agent),
            &hook(&worktree, agent, "start", "{}"),
        );
        assert!(
            text.contains(&how) && text.contains("home/.cleo/snapshots/"),
            "{text}"
        );
    }
}

#[test]
fn a_prompt_brings_what_bears_on_it_and_nothing_is_said_twice_until_compaction() {
    let world = World::new();
    world.built();
    let learning =
        json!({"insight": "Invoices round half to even", "source": "T001", "confidence": 0.9});
    world.ok("memory.learning.store", learning);
    let ask = |moment, mut request: Value| {
        request["session_id"] = json!("one");
        hook(&world, "claude", moment, request.to_string())
    };
    let edit = || json!({"tool_input": {"file_path": "src/db/pool.rs"}});

    assert_eq!(
        ask("prompt", json!({"prompt": "Paint the logo blue"})).stdout,
        ""
    );
    ask(
        "prompt",
        json!({"prompt": "Why do invoices round to even?"}),
    )
    .says("L001");
    ask("prompt", json!({"prompt": "Speed up `src/db/pool.rs`."})).says("ADR-001");
    assert_eq!(ask("edit", edit()).stdout, "");
    let mut of_subagent = edit();
    of_subagent["agent_id"] = json!("explorer");
    ask("edit", of_subagent).says("ADR-001");

    ask("start", json!({"source": "compact"})).says("Briefing");
    assert_eq!(ask("start", json!({"source": "compact"})).stdout, "");
    ask("edit", edit()).says("ADR-001");
}

#[test]
fn a_session_in_which_no_hook_has_run_is_told_so() {
    let world = World::on_sqlite();
    world.cleo(&["setup", "codex"]).succeeds().says("snapshots");
    let in_codex = |args: &[&str]| {
        let call = world.cleo(args).env("CODEX_THREAD_ID", "one");
        call.env("CODEX_SESSION_ID", "one").succeeds()
    };
    in_codex(&["briefing"]).says("allow the hooks with /hooks");
    in_codex(&["claim", &world.add(json!({"title": "Work"}))]).says("hooks have not run");

    hook(&world, "codex", "start", r#"{"session_id": "one"}"#);
    in_codex(&["briefing"]).never_says("hooks");
}

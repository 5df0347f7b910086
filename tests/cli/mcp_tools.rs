//! The two tools of `cleo mcp`: their list, wrong calls, the caller, the project and parallel use.

use serde_json::{Value, json};

use crate::mcp_clients::{
    Bare, CLEO, PROTOCOLS, SESSION, STATELESS, Sdk, assert_has, envelope, result_of, tool_call,
};
use crate::world::{World, each, id};

fn journal_length(world: &World) -> Value {
    world.ok("admin.audit.list", json!({}))["total"].take()
}

#[test]
fn field_report_23_the_tool_list_is_two_tools_in_at_most_3000_bytes() {
    for protocol in PROTOCOLS {
        let world = World::outside_git();
        let reply = Bare::connect(&world, protocol).request("tools/list", json!({}));
        let bytes = reply.to_string().len();
        println!("tools/list under {protocol}: {bytes} bytes");
        assert!(bytes <= 3_000, "{bytes} bytes");
        assert_eq!(
            each(&reply["result"]["tools"], "name"),
            ["cleo_query", "cleo_mutate"]
        );
    }
}

#[test]
fn the_tool_list_names_each_everyday_operation_with_its_required_parameters() {
    let world = World::outside_git();
    let mut client = Sdk::without_dialogs(&world, STATELESS);
    let tools = client.invoke("listTools", json!({}))["result"]["tools"].take();
    assert_eq!(tools[0]["annotations"]["readOnlyHint"], true);
    assert_eq!(tools[1]["annotations"]["readOnlyHint"], false);
    assert_has(
        &tools[1]["description"],
        "add(title,parent?,depends[]?,description?",
    );

    for name in each(&client.ok("admin.help", json!({"tier": 0})), "name") {
        let help = client.ok("admin.help", json!({"operation": name}))["items"][0].take();
        let tool = &tools[usize::from(help["kind"] == "mutate")];
        let (domain, rest) = name.split_once('.').unwrap();
        let mut lines = tool["description"].as_str().unwrap().lines();
        let calls = lines
            .find_map(|line| line.strip_prefix(&format!("{domain}: ")))
            .unwrap();
        let listed = calls
            .split(' ')
            .find_map(|call| call.strip_prefix(&format!("{rest}(")));
        let listed = listed.unwrap_or_else(|| panic!("{name} is not in {calls}"));
        for required in help["params"]["required"].as_array().into_iter().flatten() {
            assert!(
                listed.contains(required.as_str().unwrap()),
                "{name} lacks {required}"
            );
        }
    }
}

#[test]
fn the_query_tool_refuses_every_mutation_and_no_query_writes() {
    let world = World::new();
    world.built();
    let before = journal_length(&world);
    let mut client = Bare::connect(&world, STATELESS);

    crate::extensions::install();
    for operation in cleo_core::calling::all_operations() {
        let declared = operation.declaration();
        let mut call = tool_call(
            declared.name,
            serde_json::from_str(declared.example).unwrap(),
        );
        let is_mutation = call["name"] == "cleo_mutate";
        call["name"] = json!("cleo_query");
        let reply = envelope(&client.request("tools/call", call));
        let is_refused = reply["error"]["message"]
            .as_str()
            .is_some_and(|cause| cause.contains("is run by cleo_mutate"));
        assert_eq!(is_refused, is_mutation, "{}: {reply}", declared.name);
    }
    assert_eq!(journal_length(&world), before);
}

#[test]
fn a_wrong_call_is_answered_with_the_right_one() {
    const ADD: &str = r#"cleo_mutate {"domain":"tasks","operation":"add","params":{"title":"#;
    const SHOW: &str = r#"cleo_query {"domain":"tasks","operation":"show","params":{"taskId":"#;
    const LIST: &str = r#"cleo_query {"domain":"pipeline","operation":"decision.list""#;
    const HELP: &str = r#"cleo_query {"domain":"admin","operation":"help""#;

    let world = World::new();
    let mut client = Sdk::without_dialogs(&world, SESSION);
    let add = |params| json!({"domain": "tasks", "operation": "add", "params": params});
    for (tool, arguments, cause, right) in [
        (
            "cleo_query",
            add(json!({"title": "A"})),
            "run by cleo_mutate",
            ADD,
        ),
        (
            "cleo_mutate",
            json!({"domain": "tasks", "operation": "show"}),
            "run by cleo_query",
            SHOW,
        ),
        (
            "cleo_mutate",
            add(json!({"titel": "A"})),
            "did you mean \"title\"",
            ADD,
        ),
        ("cleo_mutate", add(json!({})), "\"title\" is missing", ADD),
        (
            "cleo_mutate",
            add(json!({"title": 7})),
            "expected a string",
            ADD,
        ),
        ("cleo_mutate", add(json!("{}")), "takes a JSON object", ADD),
        (
            "cleo_mutate",
            json!({"domain": "tasks", "operation": "add", "title": "A"}),
            "inside params",
            ADD,
        ),
        (
            "cleo_mutate",
            json!({"domain": "task", "operation": "add"}),
            "no operation \"task.add\"",
            ADD,
        ),
        (
            "cleo_mutate",
            json!({"domain": "tasks", "operation": "tasks.add"}),
            "no operation",
            ADD,
        ),
        (
            "cleo_mutate",
            json!({"operation": "tasks.add"}),
            "needs domain and operation",
            ADD,
        ),
        (
            "cleo_query",
            json!({"domain": "tasks", "operation": "shwo"}),
            "no operation",
            SHOW,
        ),
        (
            "cleo_query",
            json!({"domain": "adr", "operation": "decision.list"}),
            "no operation",
            LIST,
        ),
        (
            "cleo_query",
            json!({"domain": 1, "operation": []}),
            "both as text",
            HELP,
        ),
        ("cleo_query", json!({}), "needs domain and operation", HELP),
    ] {
        let reply =
            envelope(&client.invoke("callTool", json!({"name": tool, "arguments": arguments})));
        assert_eq!(reply["error"]["code"], "INVALID_INPUT", "{reply}");
        assert_has(&reply["error"]["message"], cause);
        assert_has(&reply["error"]["fix"], right);
    }
    assert_eq!(world.ok("tasks.list", json!({}))["total"], 0);
}

#[test]
fn the_caller_is_named_by_cleo_agent_or_else_by_the_client() {
    let world = World::new();
    for protocol in PROTOCOLS {
        for (variable, name) in [("CLEO_AGENT", "builder"), ("CLAUDECODE", "bare")] {
            let mut client = Bare::to(
                world.command(CLEO).arg("mcp").env(variable, "builder"),
                protocol,
            );
            client.ok("tasks.add", json!({"title": "Mine"}));
            assert_eq!(
                each(&world.ok("admin.audit.list", json!({"limit": 1})), "agent"),
                [name]
            );
        }
    }
}

#[test]
fn a_known_client_goes_by_the_name_that_its_shell_has() {
    let names = ["claude-code", "codex-mcp-client", "Gemini CLI", "my-agent"]
        .map(cleo_core::project::Caller::known_name);
    assert_eq!(names, [Some("claude"), Some("codex"), Some("gemini"), None]);
}

#[test]
fn a_dry_run_server_stores_nothing() {
    let world = World::new();
    let mut client = Bare::to(world.command(CLEO).args(["mcp", "--dry-run"]), STATELESS);
    assert_eq!(
        client.call("tasks.add", json!({"title": "Only a try"}))["dryRun"],
        true
    );
    assert_eq!(world.ok("tasks.list", json!({}))["total"], 0);
}

#[test]
fn a_project_made_after_the_server_started_is_found() {
    let world = World::before_init();
    let mut client = Sdk::without_dialogs(&world, SESSION);
    assert_has(
        &client.call("tasks.list", json!({}))["error"]["fix"],
        "cleo init",
    );

    world.cleo(&["init"]).succeeds();
    assert_eq!(
        id(&client.ok("tasks.add", json!({"title": "The first"}))),
        "T001"
    );
}

#[test]
fn field_report_14_mcp_finds_the_project_as_the_command_line_does() {
    let world = World::new();
    let worktree = world.worktree("feature");
    worktree.write("src/deep/file", "");
    let nowhere = world.at(world.outside("nowhere"));
    std::fs::create_dir(&nowhere.root).unwrap();

    let mut from_folder = Bare::connect(&worktree.at("src/deep"), SESSION);
    let mut from_outside = Bare::to(
        nowhere
            .command(CLEO)
            .args(["mcp", "-C"])
            .arg(&worktree.root),
        SESSION,
    );
    for (client, title) in [
        (&mut from_folder, "From a folder"),
        (&mut from_outside, "From outside"),
    ] {
        let status = client.ok("admin.status", json!({}));
        assert_eq!(
            status["store"],
            world.ok("admin.status", json!({}))["store"]
        );
        assert_eq!(status["root"], worktree.root.to_str().unwrap());

        let proposal = json!({"title": title, "content": crate::world::ADR_TEXT});
        let decision = id(&client.ok("pipeline.decision.submit", proposal));
        let file = world.file_of(&decision);
        assert!(worktree.root.join(&file).exists() && !world.root.join(&file).exists());
    }

    let lost = Bare::connect(&nowhere, SESSION).call("tasks.add", json!({"title": "Lost"}));
    assert_eq!(
        lost,
        nowhere
            .call("tasks.add", json!({"title": "Lost"}))
            .exits(8)
            .envelope()
    );
    assert!(!nowhere.root.join(".cleo").exists() && !worktree.root.join(".cleo/cleo.db").exists());
}

#[test]
fn field_report_02_parallel_edits_over_mcp_and_the_command_line_are_all_kept() {
    let world = World::new();
    let mut client = Bare::connect(&world, STATELESS);
    for round in 0..50 {
        let task = id(&client.ok("tasks.add", json!({"title": format!("Task {round}")})));
        let mut edits = [
            (
                "tasks.update",
                json!({"taskId": task, "status": "in_progress"}),
            ),
            ("tasks.note", json!({"taskId": task, "text": "Kept"})),
        ];
        edits.rotate_left(round % 2);
        let [(by_command, command_params), (by_mcp, mcp_params)] = edits;

        std::thread::scope(|scope| {
            scope.spawn(|| world.ok(by_command, command_params));
            client.send("tools/call", tool_call(by_mcp, mcp_params));
            client.send(
                "tools/call",
                tool_call(
                    "tasks.update",
                    json!({"taskId": task, "addLabels": ["seen"]}),
                ),
            );
            for _ in 0..2 {
                result_of(envelope(&client.read()));
            }
        });

        let task = client.ok("tasks.show", json!({"taskId": task}));
        assert_eq!(
            (&task["status"], &task["labels"]),
            (&json!("in_progress"), &json!(["seen"]))
        );
        assert_eq!(each(&task["notes"], "text"), ["Kept"]);
    }
}

#[test]
fn field_report_04_every_acknowledged_write_outlives_a_killed_server() {
    let world = World::new();
    let mut acknowledged = Vec::new();
    for round in 0..4 {
        let [mut killed, mut survivor] = PROTOCOLS.map(|protocol| Bare::connect(&world, protocol));
        for write in 0..4 {
            for (client, name) in [(&mut killed, "killed"), (&mut survivor, "survivor")] {
                let entry = json!({"title": format!("{name} {round}.{write}"), "file": "notes.md", "agentType": "research"});
                client.send("tools/call", tool_call("memory.manifest.add", entry));
            }
        }
        acknowledged.extend((0..round).map(|_| killed.read()));
        drop(killed);
        acknowledged.extend((0..4).map(|_| survivor.read()));
    }

    let stored = world.ok("memory.manifest.list", json!({}));
    let stored: Vec<_> = each(&stored, "id")
        .into_iter()
        .zip(each(&stored, "title"))
        .collect();
    for response in acknowledged {
        let entry = result_of(envelope(&response));
        assert!(
            stored.contains(&(id(&entry), entry["title"].as_str().unwrap().to_owned())),
            "{entry} is lost"
        );
    }
    world.verifies();
}

#[test]
fn an_unknown_tool_is_an_error_of_the_protocol() {
    let world = World::new();
    let mut client = crate::mcp_clients::Bare::connect(&world, "2025-11-25");
    let error =
        &client.request("tools/call", json!({"name": "cleo_add", "arguments": {}}))["error"];
    assert_eq!(error["code"], -32602);
    assert!(error["message"].to_string().contains("cleo_mutate"));
}

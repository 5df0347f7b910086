//! What `cleo mcp` does with bad messages, and what it keeps off standard output.

use serde_json::{Value, json};

use crate::mcp_clients::{Bare, CLEO, PROTOCOLS, SESSION, STATELESS, assert_has, tool_call};
use crate::world::World;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;

fn refuses_malformed_lines(client: &mut Bare) {
    let too_deep = "[".repeat(10_000);
    for (line, code, id) in [
        (&b"hello"[..], PARSE_ERROR, Value::Null),
        (
            br#"{"jsonrpc":"2.0","id":7,"method":"#,
            PARSE_ERROR,
            Value::Null,
        ),
        (b"\"\xff\xfe\"", PARSE_ERROR, Value::Null),
        (too_deep.as_bytes(), PARSE_ERROR, Value::Null),
        (b"42", INVALID_REQUEST, Value::Null),
        (b"{}", INVALID_REQUEST, Value::Null),
        (
            br#"[{"jsonrpc":"2.0","id":7,"method":"ping"}]"#,
            INVALID_REQUEST,
            Value::Null,
        ),
        (
            br#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#,
            INVALID_REQUEST,
            Value::Null,
        ),
        (
            br#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#,
            INVALID_REQUEST,
            Value::Null,
        ),
        (
            br#"{"jsonrpc":"1.0","id":7,"method":"ping"}"#,
            INVALID_REQUEST,
            json!(7),
        ),
        (
            br#"{"jsonrpc":"2.0","id":"a","method":5}"#,
            INVALID_REQUEST,
            json!("a"),
        ),
    ] {
        client.pipe.write_line(line);
        let response = client.read();
        let line = String::from_utf8_lossy(line);
        assert_eq!(
            (&response["error"]["code"], &response["id"]),
            (&json!(code), &id),
            "{line:.80}"
        );
    }

    // None of these is owed a reply.
    client.pipe.write_line(" \r");
    client.write(json!({"id": 999, "result": {}}));
    client.write(json!({"method": "notifications/unheard_of"}));
}

#[test]
fn a_malformed_message_gets_a_protocol_error_and_the_server_lives_on() {
    let world = World::new();
    for protocol in PROTOCOLS {
        let mut client = Bare::before_handshake(world.command(CLEO).arg("mcp"), protocol);
        refuses_malformed_lines(&mut client);
        client.shake_hands();
        client.ok("tasks.list", json!({}));
        refuses_malformed_lines(&mut client);

        for (method, params, code) in [
            ("tools/unheard_of", json!({}), METHOD_NOT_FOUND),
            ("tools/call", json!({}), INVALID_PARAMS),
            (
                "tools/call",
                json!({"name": "cleo_query", "arguments": []}),
                INVALID_PARAMS,
            ),
            ("resources/read", json!({"uri": 5}), INVALID_PARAMS),
            ("prompts/get", json!({}), INVALID_PARAMS),
        ] {
            assert_eq!(
                client.request(method, params)["error"]["code"],
                code,
                "{method}"
            );
        }
        client.ok("tasks.list", json!({}));
        assert_eq!(client.pipe.finish(), [""; 0]);
    }
}

#[test]
fn a_message_over_16_mib_is_refused_and_the_server_lives_on() {
    let world = World::new();
    let mut client = Bare::connect(&world, SESSION);

    let title = "x".repeat(16 << 20);
    let call = tool_call("tasks.add", json!({"title": "TITLE"}));
    let call = json!({"jsonrpc": "2.0", "method": "tools/call", "params": call, "id": "last"});
    client
        .pipe
        .write_line(call.to_string().replace("TITLE", &title));
    let refusal = client.read();
    assert_eq!(
        (&refusal["id"], &refusal["error"]["code"]),
        (&json!("last"), &json!(INVALID_REQUEST))
    );
    assert_has(&refusal["error"]["message"], "larger than 16 MiB");

    client.pipe.write_line(title.repeat(5));
    assert_has(&client.read()["error"]["message"], "larger than 16 MiB");
    assert_eq!(client.ok("tasks.list", json!({}))["total"], 0);
}

#[test]
fn a_client_that_leaves_at_once_is_no_error() {
    let ran = World::outside_git().cleo(&["mcp"]).succeeds();
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("", ""));
}

/// A store as the first schema version had it.
fn with_pending_migration() -> World {
    let world = World::on_sqlite();
    crate::store::downgrade(&world, 1);
    world
}

#[test]
fn field_report_28_every_line_on_stdout_is_a_protocol_message() {
    for protocol in [SESSION, STATELESS] {
        for (world, has_project) in [
            (World::outside_git(), false),
            (with_pending_migration(), true),
        ] {
            let mut server = world.command(CLEO);
            let verbose = [
                ("RUST_LOG", "trace"),
                ("GIT_TRACE", "1"),
                ("CLEO_FORMAT", "json"),
            ];
            let mut client = Bare::to(server.arg("mcp").envs(verbose), protocol);

            let checks = [json!({"name": "noisy", "command": "echo banner; echo log >&2; cat"})];
            for (operation, params) in [
                ("tasks.list", json!({})),
                ("tasks.add", json!({"title": "Noisy", "checks": checks})),
                ("tasks.complete", json!({"taskId": "T001"})),
            ] {
                let reply = client.call(operation, params);
                assert_eq!(reply["success"], has_project, "{reply}");
            }
            assert_eq!(client.pipe.finish(), [""; 0]);
        }
    }
}

//! The resources and the prompt of `cleo mcp`.

use serde_json::{Value, json};

use crate::mcp_clients::{Bare, PROTOCOLS, SESSION, STATELESS, Sdk, assert_has};
use crate::world::{World, each};

fn text_of(client: &mut Sdk, uri: &str) -> Value {
    let mut read = client.invoke("readResource", json!({"uri": uri}));
    assert_eq!(read["result"]["contents"][0]["uri"], uri, "{read}");
    read["result"]["contents"][0]["text"].take()
}

#[test]
fn the_briefing_and_the_decisions_are_resources() {
    let world = World::new();
    let old = world.built().decision;
    world.supersede(&old);
    for protocol in PROTOCOLS {
        let mut client = Sdk::without_dialogs(&world, protocol);
        let listed = client.invoke("listResources", json!({}));
        let uris = [
            "briefing",
            "decisions",
            "decisions/ADR-001",
            "decisions/ADR-002",
        ];
        assert_eq!(
            each(&listed["result"]["resources"], "uri"),
            uris.map(|path| format!("cleo://{path}"))
        );
        let templates = client.invoke("listResourceTemplates", json!({}));
        assert_eq!(
            each(&templates["result"]["resourceTemplates"], "uriTemplate"),
            ["cleo://decisions/{id}"]
        );

        let briefing = client.ok("session.briefing.show", json!({}));
        assert_eq!(text_of(&mut client, "cleo://briefing"), briefing["text"]);
        assert_has(
            &text_of(&mut client, "cleo://decisions"),
            "- ADR-001 Keep one file (superseded by ADR-002",
        );
        let decision = text_of(&mut client, "cleo://decisions/adr-1");
        for part in [
            "# ADR-001 Keep one file",
            "Status: superseded by ADR-002",
            "Governs: src/db/**",
            "We keep one file.",
        ] {
            assert_has(&decision, part);
        }

        for unknown in [
            "cleo://decisions/ADR-099",
            "cleo://decisions/",
            "cleo://tasks",
        ] {
            assert_has(
                &client.invoke("readResource", json!({"uri": unknown}))["error"]["message"],
                "there is no",
            );
        }
    }
}

#[test]
fn a_decision_whose_file_drifted_is_read_as_approved_with_a_warning() {
    let world = World::new();
    let decision = world.accepted("Keep one file");
    world.edit(
        &world.file_of(&decision),
        "We keep one file.",
        "We keep none.",
    );

    let text = text_of(
        &mut Sdk::without_dialogs(&world, STATELESS),
        "cleo://decisions/ADR-001",
    );
    assert_has(&text, "We keep one file.");
    assert_has(&text, "- Warning: ");
}

#[test]
fn a_long_log_is_listed_in_pages() {
    let world = World::new();
    for number in 1..=101 {
        world.write(
            &format!("docs/decisions/{number:04}-choice.md"),
            format!("# {number}. Choice {number}\n\n## Status\n\nAccepted\n"),
        );
    }
    world.cleo(&["adr", "sync"]).succeeds();
    let mut client = Bare::connect(&world, STATELESS);

    let first = client.request("resources/list", json!({}))["result"].take();
    assert_eq!(each(&first["resources"], "name").len(), 102);
    let last =
        client.request("resources/list", json!({"cursor": first["nextCursor"]}))["result"].take();
    assert_eq!(each(&last["resources"], "name"), ["ADR-101"]);
    assert!(last["nextCursor"].is_null());
    assert_has(
        &client.request("resources/list", json!({"cursor": "x"}))["error"]["message"],
        "cursor",
    );
}

#[test]
fn without_a_project_resources_are_listed_and_reading_one_says_what_to_do() {
    let world = World::outside_git();
    let mut client = Bare::connect(&world, SESSION);
    let listed = client.request("resources/list", json!({}));
    assert_eq!(
        each(&listed["result"]["resources"], "name"),
        ["briefing", "decisions"]
    );
    assert_has(
        &client.request("resources/read", json!({"uri": "cleo://briefing"}))["error"]["message"],
        "cleo init",
    );
}

#[test]
fn the_adr_protocol_is_a_prompt_that_names_only_real_operations() {
    let world = World::outside_git();
    let mut client = Sdk::without_dialogs(&world, STATELESS);
    assert_eq!(
        each(
            &client.invoke("listPrompts", json!({}))["result"]["prompts"],
            "name"
        ),
        ["adr"]
    );
    assert_has(
        &client.invoke("getPrompt", json!({"name": "other"}))["error"]["message"],
        "the only one is adr",
    );

    let prompt = client.invoke(
        "getPrompt",
        json!({"name": "adr", "arguments": {"topic": "Which queue?"}}),
    );
    let text = &prompt["result"]["messages"][0]["content"]["text"];
    assert_has(text, "To be decided now: Which queue?");
    assert_has(text, "`pipeline.decision.propose`");
    for operation in text.as_str().unwrap().split('`').skip(1).step_by(2) {
        client.ok("admin.help", json!({"operation": operation}));
    }
}

//! A person's acts over MCP: the dialog, and the handoff where there is no yes.

use serde_json::{Value, json};

use crate::mcp_clients::{
    Bare, PROTOCOLS, SESSION, STATELESS, Sdk, assert_has, envelope, result_of, tool_call, typing,
};
use crate::world::{ADR_TEXT, World, each, id};

const ACCEPT: &str = "pipeline.decision.accept";

fn on(decision: &str) -> Value {
    json!({"decisionId": decision})
}

#[track_caller]
fn assert_handed_off(envelope: &Value, why: &str) {
    assert_eq!(envelope["error"]["exitCode"], 65, "{envelope}");
    assert_has(&envelope["handoff"]["message"], why);
    assert_has(&envelope["handoff"]["command"], "cleo ");
}

/// The journal's entries on acts that went to the inbox.
fn refusals(world: &World) -> Vec<String> {
    let requests = json!({"eventType": "approval_requested"});
    each(&world.ok("admin.audit.list", requests), "details")
}

fn propose(client: &mut Sdk, title: &str) -> (String, String) {
    let epic = id(&client.ok("tasks.add", json!({"title": title, "type": "epic"})));
    client.ok(
        "memory.manifest.add",
        json!({"title": "Options", "file": "notes.md", "agentType": "research", "epicId": epic}),
    );
    let votes =
        [json!({"voter": "one", "option": title, "confidence": 0.9, "rationale": "Simple"})];
    let consensus = client.ok(
        "pipeline.consensus.record",
        json!({"epicId": epic, "question": "Which store?", "votes": votes}),
    );

    let proposal = json!({"title": title, "content": ADR_TEXT, "epicId": epic, "consensusManifestId": id(&consensus)});
    let proposed = client.call("pipeline.decision.propose", proposal);
    assert_has(&proposed["handoff"]["command"], "cleo adr accept ADR-");
    (epic, id(&result_of(proposed)))
}

/// From research to done work, and on through a supersession. `person` does each person's act.
fn whole_lifecycle(
    world: &World,
    mut client: Sdk,
    person: impl Fn(&mut Sdk, &str, Value, &str) -> Value,
) {
    client.ok("session.start", json!({}));
    let (epic, old) = propose(&mut client, "Keep one file");
    let spec = world.spec_params(&epic, &old);
    assert_eq!(
        client.call("pipeline.spec.add", spec.clone())["success"],
        false
    );
    assert_eq!(
        person(&mut client, ACCEPT, on(&old), &old)["status"],
        "accepted"
    );

    let spec = id(&client.ok("pipeline.spec.add", spec));
    client.ok("pipeline.spec.activate", json!({"specId": spec}));
    let parts =
        json!([{"title": "Schema", "governed": true}, {"title": "Queries", "governed": false}]);
    let tasks = each(
        &client.ok(
            "pipeline.decompose",
            json!({"specId": spec, "tasks": parts}),
        ),
        "id",
    );
    let [governed, plain] = [0, 1].map(|index| json!({"taskId": tasks[index]}));

    let checks = [json!({"name": "noisy", "command": "echo not protocol; cat"})];
    client.ok(
        "tasks.review",
        json!({"taskId": tasks[0], "effort": "S", "checks": checks}),
    );
    client.ok("tasks.claim", governed.clone());
    assert_has(
        &client.call("tasks.complete", governed.clone())["handoff"]["command"],
        "cleo approve",
    );
    assert_eq!(
        person(&mut client, "tasks.approve", governed, &tasks[0])["status"],
        "done"
    );

    let (_, new) = propose(&mut client, "Use a server");
    person(
        &mut client,
        "pipeline.decision.supersede",
        json!({"decisionId": old, "supersededById": new}),
        &old,
    );
    assert_eq!(
        client.call("tasks.start", plain.clone())["error"]["exitCode"],
        18
    );
    person(
        &mut client,
        "pipeline.decision.reconcile",
        json!({"decisionId": old, "keepAll": true}),
        &old,
    );
    client.ok("tasks.start", plain.clone());
    assert_eq!(client.ok("tasks.complete", plain)["status"], "done");

    client.ok("session.end", json!({"note": "Both tasks are done"}));
    client.ok("admin.audit.verify", json!({}));
    assert_eq!(world.decision(&old)["supersededById"], new);
}

#[test]
fn the_official_client_drives_the_lifecycle_with_dialogs_accepted() {
    for protocol in PROTOCOLS {
        let world = World::new();
        whole_lifecycle(&world, Sdk::with_dialogs(&world, protocol), Sdk::confirmed);

        let approval = json!({"level": "confirmed", "channel": "dialog", "by": "person"});
        assert_eq!(world.decision("ADR-002")["approval"], approval);
        assert_eq!(refusals(&world), [""; 0]);
    }
}

#[test]
fn the_official_client_drives_the_lifecycle_with_dialogs_declined() {
    for protocol in PROTOCOLS {
        let world = World::new();
        whole_lifecycle(
            &world,
            Sdk::with_dialogs(&world, protocol),
            |client, act, params, _| {
                client.dialog(act, params.clone());
                assert_handed_off(
                    &client.answer(json!({"action": "decline"})),
                    "the dialog was declined",
                );
                world.signed(act, params)
            },
        );
    }
}

#[test]
fn the_official_client_drives_the_lifecycle_with_dialogs_unsupported() {
    for protocol in PROTOCOLS {
        let world = World::new();
        whole_lifecycle(
            &world,
            Sdk::without_dialogs(&world, protocol),
            |client, act, params, _| {
                assert_handed_off(&client.call(act, params.clone()), "cannot show a dialog");
                world.signed(act, params)
            },
        );
    }
}

#[test]
fn only_the_id_typed_into_an_accepted_dialog_is_a_yes() {
    for protocol in PROTOCOLS {
        let world = World::new();
        let decision = world.propose("Keep one file");
        let mut client = Sdk::with_dialogs(&world, protocol);
        for (answer, why) in [
            (json!({"action": "cancel"}), "was cancelled"),
            (
                json!({"action": "decline", "content": {"confirm": decision}}),
                "was declined",
            ),
            (
                json!({"action": "accept", "content": {}}),
                "was not ADR-001",
            ),
            (typing("yes"), "was not ADR-001"),
            (typing("ADR-002"), "was not ADR-001"),
        ] {
            client.dialog(ACCEPT, on(&decision));
            assert_handed_off(&client.answer(answer), why);
        }
        assert_eq!(world.decision(&decision)["status"], "proposed");
        assert_eq!(refusals(&world).len(), 5);

        assert_eq!(
            client.confirmed(ACCEPT, on(&decision), " adr-1 ")["status"],
            "accepted"
        );
    }
}

#[test]
fn the_dialog_shows_the_whole_text_with_control_characters_made_visible() {
    let world = World::new();
    let filler = "One more line.\n".repeat(300);
    let content = format!("{ADR_TEXT}\n{filler}Last \u{1b}[2J and \u{202e}reversed\n");
    let decision = world.propose_in(&world.epic(), json!({"content": content}));

    let dialog = Sdk::with_dialogs(&world, SESSION).dialog(ACCEPT, on(&decision));
    let message = dialog["message"].as_str().unwrap();
    assert!(
        message.starts_with("Accept ADR-001 \"Keep one file\""),
        "{message}"
    );
    assert_eq!(message.matches("One more line.").count(), 300);
    assert!(
        message.contains(r"Last \u{1b}[2J and \u{202e}reversed"),
        "{message}"
    );
    let field = json!({"confirm": {"type": "string", "title": "Type ADR-001 to confirm"}});
    assert_eq!(dialog["requestedSchema"]["properties"], field);
}

#[test]
fn an_open_dialog_blocks_nobody_and_its_yes_covers_only_what_it_showed() {
    for protocol in PROTOCOLS {
        let world = World::new();
        let decision = world.propose("Keep one file");
        let mut client = Sdk::with_dialogs(&world, protocol);
        client.dialog(ACCEPT, on(&decision));

        client.ok("tasks.add", json!({"title": "By the same client"}));
        world.edit(
            &world.file_of(&decision),
            "We keep one file.",
            "We keep no file.",
        );
        world.cleo(&["adr", "sync"]).succeeds();

        assert_eq!(
            client.answer(typing(&decision))["error"]["code"],
            "CONCURRENT_MODIFICATION"
        );
        assert_eq!(world.decision(&decision)["status"], "proposed");
    }
}

#[test]
fn where_a_signature_is_demanded_no_dialog_is_shown() {
    let world = World::new();
    let decision = world.propose("Keep one file");
    world.set_policy("approval", "signed");
    for protocol in PROTOCOLS {
        let refused = Sdk::with_dialogs(&world, protocol).call(ACCEPT, on(&decision));
        assert_handed_off(&refused, "signature");
        assert_has(&refused["handoff"]["command"], "--key");
    }
}

#[test]
fn the_server_takes_no_signing_key() {
    let ran = World::new()
        .cleo(&["mcp"])
        .signed()
        .json()
        .exits(2)
        .says("the agent could then sign");
    assert_eq!(ran.stdout, "");
}

#[test]
fn field_report_12_no_route_over_mcp_accepts_a_decision() {
    let world = World::new();
    let old = world.accepted("Keep one file");
    let mut client = Sdk::without_dialogs(&world, STATELESS);
    let (epic, new) = propose(&mut client, "Use a server");

    let update = json!({"domain": "pipeline", "operation": "decision.update", "params": {"decisionId": new, "status": "accepted"}});
    let updated = envelope(&client.invoke(
        "callTool",
        json!({"name": "cleo_mutate", "arguments": update}),
    ));
    assert_has(&updated["error"]["message"], "there is no operation");
    let born_accepted =
        json!({"title": "Mine", "content": ADR_TEXT, "epicId": epic, "status": "accepted"});
    assert_has(
        &client.call("pipeline.decision.propose", born_accepted)["error"]["message"],
        "unknown parameter \"status\"",
    );

    for (operation, params) in [
        (ACCEPT, json!({"decisionId": new, "acceptedBy": "person"})),
        (
            "pipeline.decision.supersede",
            json!({"decisionId": old, "supersededById": new}),
        ),
    ] {
        assert_handed_off(&client.call(operation, params), "only a person");
    }
    client.call(
        "pipeline.stage.record",
        json!({"epicId": epic, "stage": "adr", "status": "completed"}),
    );
    world.edit(&world.file_of(&new), "status: proposed", "status: accepted");
    client.call("admin.adr.sync", json!({}));

    assert_eq!(
        each(
            &client.ok("pipeline.decision.list", json!({"status": "proposed"})),
            "id"
        ),
        [new.as_str()]
    );
    assert_eq!(world.decision(&old)["status"], "accepted");
    assert_eq!(
        client.call("pipeline.spec.add", world.spec_params(&epic, &new))["success"],
        false
    );
}

#[test]
fn field_report_22_mcp_and_the_command_line_agree_on_what_waits_and_who_approved() {
    let world = World::new();
    let superseded = world.accepted("The first way");
    let mut client = Sdk::with_dialogs(&world, STATELESS);
    let [approved, waiting @ ..] =
        ["The second way", "A cache", "A queue"].map(|title| propose(&mut client, title).1);
    let replacement = json!({"decisionId": superseded, "supersededById": approved});
    client.confirmed("pipeline.decision.supersede", replacement, &superseded);

    let proposed = client.ok("pipeline.decision.list", json!({"status": "proposed"}));
    assert_eq!(
        proposed,
        world
            .cleo(&["adr", "list", "--status", "proposed"])
            .json()
            .succeeds()
            .result()
    );
    assert_eq!(each(&proposed, "id"), waiting);
    assert_eq!(each(&proposed, "proposedBy"), ["sdk-client"; 2]);

    let shown = client.ok("pipeline.decision.show", on(&approved));
    assert_eq!(shown, world.decision(&approved));
    assert_eq!(shown["acceptedBy"], "person");
    assert!(shown["acceptedAt"].is_string());
}

/// Asks to accept the decision, and gives the ticket of the question that comes back.
fn ticket_for(client: &mut Bare, decision: &str) -> Value {
    let mut response = client.request("tools/call", tool_call(ACCEPT, on(decision)));
    assert_eq!(
        response["result"]["resultType"], "input_required",
        "{response}"
    );
    response["result"]["requestState"].take()
}

fn answered(decision: &str, ticket: &Value) -> Value {
    let mut call = tool_call(ACCEPT, on(decision));
    call["inputResponses"] = json!({"approval": typing(decision)});
    call["requestState"] = ticket.clone();
    call
}

#[test]
fn a_stateless_answer_counts_once_and_only_for_the_call_that_asked() {
    let world = World::new();
    let [first, second] = ["One", "Two"].map(|title| world.propose(title));
    let mut client = Bare::connect(&world, STATELESS);
    let ticket = ticket_for(&mut client, &first);
    let of_another_server = ticket_for(&mut Bare::connect(&world, STATELESS), &first);

    for (call, why) in [
        (answered(&first, &json!("made up")), "is not open"),
        (answered(&first, &of_another_server), "is not open"),
        (answered(&second, &ticket), "another call"),
        (answered(&first, &ticket), "is not open"),
    ] {
        assert_has(
            &envelope(&client.request("tools/call", call))["error"]["message"],
            why,
        );
    }
    assert_eq!(
        world.ok("pipeline.decision.list", json!({"status": "proposed"}))["total"],
        2
    );

    let yes = answered(&first, &ticket_for(&mut client, &first));
    assert_eq!(
        result_of(envelope(&client.request("tools/call", yes.clone())))["status"],
        "accepted"
    );
    assert_has(
        &envelope(&client.request("tools/call", yes))["error"]["message"],
        "is not open",
    );
}

#[test]
fn an_answer_without_its_ticket_or_a_ticket_without_an_answer_is_asked_again() {
    let world = World::new();
    let decision = world.propose("Keep one file");
    let mut client = Bare::connect(&world, STATELESS);
    for missing in ["requestState", "inputResponses"] {
        let mut call = answered(&decision, &ticket_for(&mut client, &decision));
        call.as_object_mut().unwrap().remove(missing);
        assert_eq!(
            client.request("tools/call", call)["result"]["resultType"],
            "input_required"
        );
    }
    assert_eq!(world.decision(&decision)["status"], "proposed");
}

#[test]
fn past_32_open_dialogs_an_act_is_handed_off_and_other_calls_go_on() {
    let world = World::new();
    let decision = world.propose("Keep one file");
    let mut client = Bare::connect(&world, STATELESS);
    let tickets: Vec<_> = (0..32)
        .map(|_| ticket_for(&mut client, &decision))
        .collect();

    assert_handed_off(&client.call(ACCEPT, on(&decision)), "32 dialogs are open");
    let yes = client.request("tools/call", answered(&decision, &tickets[0]));
    assert_eq!(result_of(envelope(&yes))["status"], "accepted");
}

#[test]
fn an_act_goes_to_the_inbox_when_the_client_leaves_its_dialog_open() {
    for protocol in PROTOCOLS {
        let world = World::new();
        let mut client = Bare::connect(&world, protocol);
        client.request(
            "tools/call",
            tool_call(
                "admin.policy.set",
                json!({"key": "enforcement", "value": "off"}),
            ),
        );
        client.pipe.finish();
        world
            .cleo(&["inbox"])
            .succeeds()
            .says("cleo policy set enforcement off");
    }
}

#[test]
fn cancelling_a_call_withdraws_its_dialog_and_a_late_yes_does_nothing() {
    let world = World::new();
    let decision = world.propose("Keep one file");
    let mut client = Bare::connect(&world, SESSION);
    let call = client.send("tools/call", tool_call(ACCEPT, on(&decision)));
    let dialog = client.read();

    client.write(json!({"method": "notifications/cancelled", "params": {"requestId": call}}));
    let withdrawal = client.read();
    assert_eq!(withdrawal["method"], "notifications/cancelled");
    assert_eq!(withdrawal["params"]["requestId"], dialog["id"]);

    client.write(json!({"id": dialog["id"], "result": typing(&decision)}));
    client.pipe.finish();
    assert_eq!(world.decision(&decision)["status"], "proposed");
    assert!(refusals(&world)[0].contains("the call was cancelled"));
}

#[test]
fn a_dialog_that_fails_in_the_client_ends_as_the_handoff() {
    let world = World::new();
    let decision = world.propose("Keep one file");
    let mut client = Bare::connect(&world, SESSION);
    for mut response in [
        json!({"error": {"code": -32603, "message": "no screen"}}),
        json!({"error": "not an object"}),
        json!({"result": {"action": "perhaps"}}),
    ] {
        response["id"] =
            client.request("tools/call", tool_call(ACCEPT, on(&decision)))["id"].take();
        client.write(response);
        assert_handed_off(&envelope(&client.read()), "no readable answer");
    }
}

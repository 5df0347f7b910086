//! `cleo why`.

use serde_json::json;

use crate::world::{World, each};

/// Each link as its kind and its id, or `-` where it is missing. Commits have no id here.
fn chain(world: &World, target: &str) -> String {
    let links = &world.ok("reason.why", json!({"target": target}))["chain"];
    let link = |(kind, id): (String, String)| match id.as_str() {
        "null" => format!("{kind} -"),
        _ if kind == "commit" => kind,
        _ => format!("{kind} {id}"),
    };
    each(links, "kind")
        .into_iter()
        .zip(each(links, "id"))
        .map(link)
        .collect::<Vec<_>>()
        .join(", ")
}

const FROM_THE_DECISION: &str = "decision ADR-001, approval ADR-001, consensus M002, research M001";

#[test]
fn a_line_leads_through_its_commit_and_task_back_to_the_research() {
    let world = World::new();
    let built = world.built();
    world.write("lib/a ü.rs", "first\n");
    world.git(&["add", "--all"]);
    world.git(&[
        "commit",
        "--quiet",
        "--message",
        "Add the schema for Vec<T1> (T002)",
    ]);
    world.write("lib/a ü.rs", "first\nsecond\n");
    world.commit();
    world.cleo(&["done", &built.tasks[1]]).succeeds();
    world.write("lib/a ü.rs", "first\nsecond\nthird\n");

    assert_eq!(
        chain(&world, "lib/a ü.rs:1"),
        format!("commit, task T002, specification SPEC-001, {FROM_THE_DECISION}")
    );
    assert_eq!(
        chain(&world, "lib/a ü.rs"),
        format!("commit, task T003, specification SPEC-001, {FROM_THE_DECISION}")
    );
    assert_eq!(chain(&world, "lib/a ü.rs:3"), "commit -, decision -");
    world
        .at("lib")
        .cleo(&["why", "a ü.rs:2"])
        .succeeds()
        .says("completed on that commit")
        .says("accepted by tester")
        .says("PROVEN");
    world
        .cleo(&["-C", "lib", "why", "a ü.rs:2"])
        .succeeds()
        .says("completed on that commit");
    world.cleo(&["why", "lib/a ü.rs:9"]).exits(4);
    world.cleo(&["why", "lib/none.rs"]).exits(4);
}

#[test]
fn any_id_leads_back_and_a_missing_link_is_said_to_be_missing() {
    let world = World::new();
    world.built();
    world.write("src/db/new.rs", "");
    world.write(
        "docs/decisions/0009-old.md",
        "# 9. Old\n\n## Status\n\nAccepted\n",
    );
    world.cleo(&["adr", "sync"]).succeeds();

    assert_eq!(
        chain(&world, "spec-1"),
        format!("specification SPEC-001, {FROM_THE_DECISION}")
    );
    assert_eq!(
        chain(&world, "src/db/new.rs"),
        format!("commit -, {FROM_THE_DECISION}")
    );
    assert_eq!(chain(&world, "M002"), "consensus M002, research M001");
    assert_eq!(
        chain(&world, "ADR-009"),
        "decision ADR-009, approval -, consensus -, research -"
    );
    assert_eq!(
        chain(&world, &world.add(json!({"title": "Loose"}))),
        "task T004, specification -, decision -"
    );
}

#[test]
fn a_held_task_leads_to_its_root_cause() {
    let world = World::new();
    let built = world.built();
    let middle = world.add(json!({"title": "Middle", "depends": [built.tasks[0]]}));
    let last = world.add(json!({"title": "Last", "depends": [middle]}));
    world
        .cleo(&["block", &built.tasks[0], "--reason", "No key"])
        .succeeds();
    world
        .cleo(&["why", &last])
        .succeeds()
        .says("the root cause: Schema (blocked: No key; T005 waits for T004)");

    world.supersede(&built.decision);
    world
        .cleo(&["why", &built.tasks[1]])
        .succeeds()
        .says("is paused until ADR-001 is reconciled")
        .says("now ADR-002");
}

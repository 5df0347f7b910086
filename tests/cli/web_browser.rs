//! The review desk in real Chromium. The steps are in `tests/browser/`.

use std::process::Command;
use std::sync::Once;

use serde_json::json;

use crate::world::{ADR_TEXT, World};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// It also fails on any console error, and on any serious finding of axe.
pub fn browse(world: &World, scenario: &str) {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let status = Command::new(format!("{REPOSITORY}/scripts/browser")).status();
        assert!(status.unwrap().success(), "scripts/browser failed");
    });

    let desk = world.desk();
    let driver = format!("{REPOSITORY}/tests/browser/drive.js");
    let mut node = world.command("node");
    node.args([&driver, scenario, &desk.url, env!("CARGO_BIN_EXE_cleo")]);
    let ran = node.output().unwrap();
    assert!(
        ran.status.success(),
        "{}",
        String::from_utf8_lossy(&ran.stderr)
    );
}

#[test]
fn a_person_accepts_supersedes_and_reconciles() {
    let world = World::new();
    let built = world.built();
    let successor = world.propose("Use a server");
    browse(&world, "decide");

    let approval = json!({"level": "confirmed", "channel": "desk", "by": "person"});
    assert_eq!(world.decision(&successor)["approval"], approval);
    let old = world.decision(&built.decision);
    assert_eq!(old["supersededById"], successor);
    assert_eq!(old["awaitsReconciling"], false);
    assert_eq!(world.task(&built.tasks[0])["needsReview"], false);
    assert_eq!(world.task(&built.tasks[1])["status"], "cancelled");
    world.verifies();
}

#[test]
fn every_page_is_sound_in_both_themes_and_runs_no_users_script() {
    let world = World::new();
    let built = world.built();
    let script = "<script>alert(1)</script><img src=x onerror=alert(2)>";
    let content = format!("{ADR_TEXT}\n{script}\n\n![plan](plan.png)\n");
    let more = json!({"title": script, "content": content, "supersedes": built.decision});
    world.propose_in(&world.epic(), more);
    world.add(json!({"title": script, "description": script}));
    world.verified_work();
    browse(&world, "tour");
}

#[test]
fn pages_follow_changes_but_not_under_a_form_or_a_proposal() {
    let world = World::new();
    world.accepted("Keep one file");
    world.propose("Use a server");
    browse(&world, "follow");
    assert_eq!(world.decision("ADR-002")["status"], "proposed");
}

#[test]
fn both_loops_and_an_amendment_go_through_the_desk() {
    let world = World::new();
    world.propose("Keep one file");
    let task = world.verified_work();
    browse(&world, "loops");
    assert_eq!(world.task(&task)["status"], "done");
    let content = world.decision("ADR-001")["content"].to_string();
    assert!(content.contains("hourly"), "{content}");
    world.verifies();
}

#[test]
fn a_person_works_on_tasks_memories_and_imported_decisions() {
    let world = World::before_init();
    let statuses = [
        "accepted", "accepted", "accepted", "proposed", "in use", "proposed",
    ];
    for (number, status) in (1..).zip(statuses) {
        let text = format!("---\nstatus: {status}\n---\n# Choice {number}\n\nText.\n");
        world.write(&format!("docs/adr/000{number}-choice.md"), text);
    }
    let world = world.founded();
    let learning = json!({"insight": "The tests need UTC", "source": "a build", "confidence": 0.8});
    world.ok("memory.learning.store", learning);
    browse(&world, "work");

    let task = world.task("T001");
    assert_eq!(
        (&task["priority"], &task["assignee"]),
        (&json!("high"), &json!("sam"))
    );
    assert_eq!(task["description"], "One\nTwo");
    assert_eq!(task["notes"].as_array().unwrap().len(), 1);
    assert_eq!(task["status"], "ready");
    assert_eq!(world.ok("memory.list", json!({}))["total"], 0);
    let level = |id| world.decision(id)["approval"]["level"].take();
    assert_eq!(
        ["ADR-001", "ADR-002", "ADR-003"].map(level),
        ["confirmed", "imported", "confirmed"]
    );
    let status = |id| world.decision(id)["status"].take();
    assert_eq!(
        ["ADR-004", "ADR-005", "ADR-006"].map(status),
        ["rejected", "rejected", "proposed"]
    );
}

#[test]
fn the_desk_says_only_what_is_so() {
    let world = World::new();
    let verified = world.verified_work();
    let lapsed = world.add(json!({"title": "Lapsed"}));
    world.add(json!({"title": "Free", "depends": [verified]}));
    world.add(json!({"title": "Held", "depends": [verified, lapsed]}));
    world.cleo(&["claim", &lapsed]).by("digger").succeeds();
    world.sql("UPDATE tasks SET lease_expires_at = '2020-01-01T00:00:00.000Z' WHERE id = 'T002'");

    let guarded = world.add(json!({"title": "Guarded", "governed": true}));
    world
        .cleo(&["cancel", &guarded, "--reason", "No"])
        .exits(65);
    let loosening = json!({"taskId": guarded, "governed": false});
    world.call("tasks.update", loosening).exits(65);

    let epic = world.epic();
    let step = world.add(json!({"title": "Step", "parent": epic, "labels": ["ephemeral"]}));
    world.add(json!({"title": "Substep", "parent": step, "labels": ["ephemeral"]}));
    browse(&world, "board");
}

#[test]
fn a_changed_decision_is_told_truly_also_on_a_phone_and_without_javascript() {
    let world = World::new();
    let built = world.built();
    let checks = json!([{"name": "tests", "command": "true"}]);
    let title = format!("Prove {}to the end", "it all ".repeat(12));
    let task = json!({"title": title, "parent": built.epic, "governed": true, "size": "S", "checks": checks});
    let task = world.add(task);
    world.cleo(&["claim", &task]).by("worker").succeeds();
    world.cleo(&["verify", &task]).by("worker").exits(65);
    let late = json!({"title": "Late", "supersedes": built.decision});
    world.propose_in(&world.epic(), late);
    world.supersede(&built.decision);

    browse(&world, "paused");
    assert_eq!(world.task(&task)["status"], "cancelled");
}

//! The review desk in real Chromium. The steps are in `tests/browser/scenarios.js`.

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
    for number in 1..=3 {
        let text = format!("---\nstatus: accepted\n---\n# Choice {number}\n\nText.\n");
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
}

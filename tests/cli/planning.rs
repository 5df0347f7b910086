//! Who a task is assigned to, and the date before which it is not ready.

use serde_json::json;

use crate::world::{World, each};

const FAR_OFF: &str = "2999-01-31";

fn ready(world: &World) -> Vec<String> {
    each(&world.ok("tasks.next", json!({})), "id")
}

#[test]
fn an_assignee_is_shown_listed_and_cleared_and_keeps_nobody_from_the_task() {
    let world = World::new();
    world
        .cleo(&["add", "Schema", "--assignee", "ada"])
        .succeeds();
    world.add(json!({"title": "Queries"}));
    let assigned = || each(&world.ok("tasks.list", json!({"assignee": "ada"})), "id");

    world
        .cleo(&["show", "T001"])
        .succeeds()
        .says("assignee    ada");
    world
        .cleo(&["list", "--assignee", "ada"])
        .succeeds()
        .says("for ada")
        .never_says("T002");
    world.cleo(&["claim", "T001"]).by("other").succeeds();
    world.ok("tasks.update", json!({"taskId": "T002", "assignee": "ada"}));
    assert_eq!(assigned(), ["T001", "T002"]);

    world
        .cleo(&["update", "T002", "--remove-assignee"])
        .succeeds();
    assert_eq!(assigned(), ["T001"]);
    world.verifies();
}

#[test]
fn a_task_and_all_below_it_wait_for_its_date() {
    let world = World::new();
    let later = world.add(json!({"title": "Later", "notBefore": FAR_OFF}));
    let part = world.add(json!({"title": "A part", "parent": later}));
    let waiting = world.add(json!({"title": "After it", "depends": [later]}));
    let due = world.add(json!({"title": "Due", "notBefore": "2020-01-31"}));

    assert_eq!(ready(&world), [&*due]);
    world
        .cleo(&["briefing"])
        .succeeds()
        .says("Due")
        .never_says("A part");
    world
        .cleo(&["show", &later])
        .succeeds()
        .says("not before  2999-01-31");
    assert_eq!(
        world.task(&part)["holds"],
        json!(["waits until 2999-01-31, through T001"])
    );
    world.cleo(&["blockers", &waiting]).succeeds().says("T001");
    for command in ["claim", "start", "done"] {
        let refused = world.cleo(&[command, &part]).exits(5);
        refused
            .says(FAR_OFF)
            .says("cleo update T001 --remove-not-before");
    }
    // A card holds both the lease and the date.
    assert_eq!(world.ok("tasks.claim", json!({}))["id"], due);
    assert_eq!(world.ok("tasks.claim", json!({})), json!(null));

    world
        .cleo(&["update", &later, "--remove-not-before"])
        .succeeds();
    assert_eq!(ready(&world), [later, part]);
    world.verifies();
}

#[test]
fn a_run_leaves_a_task_until_its_date_and_says_so() {
    let world = World::new();
    world.commit();
    let epic = world.epic();
    let later = world.add(json!({"title": "Later", "parent": epic, "notBefore": FAR_OFF}));
    let ran = world.cleo(&["run", &epic, "--agent-command", "true"]).run();
    assert_ne!(ran.says("waits until 2999-01-31").code, 0);
    assert_eq!(world.task(&later)["status"], "ready");
}

#[test]
fn a_date_may_have_a_time_and_an_ambiguous_one_is_refused() {
    let world = World::new();
    let task = world.add(json!({"title": "Later", "notBefore": "2999-01-31T09:00+01:00"}));
    assert_eq!(world.task(&task)["notBefore"], "2999-01-31T08:00:00.000Z");
    for date in [
        "01/02/2030",
        "2030-02-30",
        "2030-01-31T09:00",
        "soon",
        "1969-12-31",
    ] {
        let refused = world.call("tasks.add", json!({"title": "Never", "notBefore": date}));
        refused.exits(2).says("is not a date");
    }
}

#[test]
fn both_fields_come_through_an_export() {
    let (one, two) = (World::new(), World::new());
    one.add(json!({"title": "Later", "assignee": "ada", "notBefore": FAR_OFF}));
    let path = one.outside("export.jsonl");
    one.ok("admin.export", json!({"path": path}));
    two.ok("admin.import", json!({"path": path}));

    for world in [one, two] {
        let task = world.task("T001");
        assert_eq!([&task["assignee"], &task["notBefore"]], ["ada", FAR_OFF]);
        assert!(ready(&world).is_empty());
        world.verifies();
    }
}

#[test]
fn the_log_vouches_for_both_fields() {
    for column in ["assignee", "not_before"] {
        let world = World::new();
        world.add(json!({"title": "Later", "assignee": "ada", "notBefore": FAR_OFF}));
        world.sql(&format!("UPDATE tasks SET {column} = NULL"));
        world.cleo(&["audit", "verify"]).exits(20).says(column);
    }
}

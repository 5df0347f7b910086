use serde_json::{Value, json};

use super::{add, with_epic};
use crate::world::{World, each};

fn waves(plan: &Value) -> Vec<String> {
    let waves = plan["waves"].as_array().unwrap().iter();
    waves.map(|it| each(&it["tasks"], "id").join(" ")).collect()
}

/// T002 frees a long chain of small tasks, and one extra large task.
fn diamond() -> World {
    let world = with_epic();
    add(
        &world,
        "Schema",
        json!({"size": "s", "files": ["db/schema.sql"]}),
    );
    add(
        &world,
        "Reads",
        json!({"size": "s", "depends": ["T002"], "files": ["src/api"]}),
    );
    add(
        &world,
        "Cache",
        json!({"size": "s", "depends": ["T003"], "files": ["db/schema.sql"]}),
    );
    add(
        &world,
        "Writes",
        json!({"size": "xl", "depends": ["T002"], "files": ["src/api/w.rs"]}),
    );
    add(&world, "Manual", json!({"priority": "critical"}));
    world
}

#[test]
fn a_plan_has_waves_a_critical_path_by_size_bottlenecks_and_overlaps() {
    let world = diamond();
    let epic = || json!({"epicId": "T001"});

    let plan = world.ok("orchestrate.analyze", epic());
    assert_eq!(waves(&plan), ["T002 T006", "T003 T005", "T004"]);
    assert_eq!(
        plan["waves"],
        world.ok("orchestrate.waves", epic())["waves"]
    );
    let path = world.ok("orchestrate.critical.path", epic());
    assert_eq!(each(&path["tasks"], "id"), ["T002", "T005"]);
    assert_eq!(path["points"], 9);
    assert_eq!(
        plan["bottlenecks"],
        json!([{"taskId": "T002", "waiting": 3}])
    );
    // T002 and T004 share a file too, but can never run at once.
    assert_eq!(
        plan["overlaps"],
        json!([{"path": "src/api", "tasks": ["T003", "T005"]}])
    );
    assert_eq!(world.ok("orchestrate.next", epic())["task"]["id"], "T002");

    world
        .cleo(&["waves", "T001"])
        .succeeds()
        .says("5 open tasks in 3 waves")
        .says("T002, T005: 9 of 13 points")
        .says("3 tasks wait for T002")
        .says("next: cleo run T001 --jobs 2");

    world.cleo(&["done", "T002"]).succeeds();
    let plan = world.ok("orchestrate.waves", epic());
    assert_eq!(waves(&plan), ["T003 T005 T006", "T004"]);
    world.cleo(&["waves", "T003"]).exits(6).says("not an epic");
}

#[test]
fn a_task_waits_for_what_its_parent_waits_for_and_a_parent_for_its_children() {
    let world = with_epic();
    add(&world, "First", json!({}));
    add(
        &world,
        "Later",
        json!({"type": "epic", "depends": ["T002"]}),
    );
    add(&world, "Whole", json!({"parent": "T003"}));
    add(&world, "Part", json!({"parent": "T004"}));
    add(&world, "Last", json!({"depends": ["T003"]}));
    let outside = world.add(json!({"title": "Elsewhere"}));
    add(&world, "Held", json!({"depends": [outside]}));

    let plan = world.ok("orchestrate.analyze", json!({"epicId": "T001"}));
    assert_eq!(waves(&plan), ["T002 T008", "T005", "T004", "T006"]);
    assert_eq!(
        plan["waves"][0]["tasks"][1]["holds"],
        json!(["waits for T007"])
    );
    assert_eq!(plan["criticalPath"]["points"], 8);
}

#[test]
fn a_title_stays_text_in_a_graph() {
    let world = with_epic();
    add(&world, "A\"] --> X[\"<b>\\", json!({}));
    add(&world, "B", json!({"depends": ["T002"]}));

    let graph = |format| {
        world
            .cleo(&["waves", "T001", "--format", format])
            .succeeds()
    };
    graph("mermaid")
        .says(r#"T002["T002 A#34;#93; --#62; X#91;#34;#60;b#62;#92;"]:::critical"#)
        .says("T002 --> T003");
    graph("dot")
        .says(r#"T002 [label="T002 A\"] --> X[\"<b>\\", penwidth=3];"#)
        .says("T002 -> T003;");
}

#[test]
fn the_bootstrap_keeps_to_its_budget() {
    let world = diamond();
    world
        .cleo(&["block", "T006", "--reason", "No editor"])
        .succeeds();
    let text = |params| {
        world.ok("orchestrate.bootstrap", params)["text"]
            .as_str()
            .unwrap()
            .to_owned()
    };

    let whole = text(json!({"epicId": "T001"}));
    for part in [
        "0 of 5 done",
        "path is T002, T005",
        "T002 Schema",
        "T006 is blocked",
    ] {
        assert!(whole.contains(part), "{whole}");
    }
    let short = text(json!({"epicId": "T001", "budget": 30}));
    assert!(short.len() <= 120 && short.contains("T001"), "{short}");
    assert!(text(json!({})).contains("T001 \"Storage\": 0 of 5 done"));
}

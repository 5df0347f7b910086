//! Tasks that depend on other projects' tasks, and rest on their decisions.

use serde_json::{Value, json};

use crate::nexus::{beside, registered};
use crate::world::{World, each};

/// `platform` has the accepted ADR-001, and T001 of `shop` rests on it.
fn linked(platform: &World, shop: &World) {
    platform.accepted("Speak REST");
    shop.cleo(&["add", "Call the API", "--decision", "platform:ADR-001"])
        .succeeds();
}

fn pair() -> (World, World) {
    let platform = registered(World::new(), "platform");
    let shop = beside(&platform, "shop");
    linked(&platform, &shop);
    (platform, shop)
}

fn ready(world: &World) -> Vec<String> {
    each(&world.ok("tasks.next", json!({})), "id")
}

fn rests_on(world: &World, task: &str) -> Vec<String> {
    each(&world.task(task)["remoteLinks"], "target")
}

fn follow_a_supersession(platform: &World, shop: &World) {
    shop.add(json!({"title": "Unrelated"}));
    assert_eq!(ready(shop), ["T001", "T002"]);

    platform.supersede("ADR-001");
    assert_eq!(shop.task("T001")["needsReview"], true);
    assert_eq!(ready(shop), ["T002"]);
    assert_eq!(
        each(&shop.ok("tasks.list", json!({"needsReview": true})), "id"),
        ["T001"]
    );
    shop.cleo(&["inbox"])
        .succeeds()
        .says("cleo reconcile platform:ADR-001");
    for command in ["start", "claim", "complete"] {
        shop.cleo(&[command, "T001"])
            .exits(18)
            .says("which platform:ADR-002");
    }

    // Neither the other project's person nor an agent here can free it.
    platform
        .cleo(&["reconcile", "ADR-001", "--keep-all"])
        .signed()
        .succeeds();
    let keep = ["reconcile", "platform:ADR-001", "--keep-all"];
    shop.cleo(&keep).exits(65);
    shop.cleo(&keep)
        .by("agent")
        .typing("platform:ADR-001")
        .exits(65);
    shop.cleo(&keep).typing("ADR-001").exits(65);
    shop.cleo(&["start", "T001"]).exits(18);

    shop.cleo(&keep).typing("Platform:adr-1").succeeds();
    assert_eq!(rests_on(shop, "T001"), ["platform:ADR-002"]);
    assert_eq!(shop.ok("admin.inbox", json!({}))["total"], 0);
    shop.cleo(&["start", "T001"]).succeeds();

    platform.supersede("ADR-002");
    shop.cleo(&["complete", "T001"]).exits(18);
    let params = json!({"decisionId": "platform:ADR-002", "keepAll": true});
    shop.signed("pipeline.decision.reconcile", params);
    shop.cleo(&["complete", "T001"]).succeeds();
    shop.verifies();
    platform.verifies();
}

#[test]
fn a_supersession_elsewhere_pauses_the_work_here_until_this_projects_person_reconciles() {
    let (platform, shop) = pair();
    follow_a_supersession(&platform, &shop);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_supersession_crosses_from_either_engine_to_the_other() {
    let server = World::outside_git().server;
    assert!(server.is_some(), "set CLEO_TEST_DATABASE_URL");
    for (platforms, shops) in [(server.clone(), None), (None, server)] {
        let mut platform = World::before_init();
        platform.server = platforms;
        let platform = registered(platform.founded(), "platform");
        let mut place = platform.at(".");
        place.server = shops;
        let shop = beside(&place, "shop");
        linked(&platform, &shop);
        follow_a_supersession(&platform, &shop);
    }
}

#[test]
fn no_edit_of_the_task_gets_round_the_pause() {
    let (platform, shop) = pair();
    let early = shop.add(json!({"title": "Part", "parent": "T001"}));
    shop.ok(
        "tasks.update",
        json!({"taskId": early, "clearParent": true}),
    );
    platform.supersede("ADR-001");

    shop.ok(
        "tasks.update",
        json!({"taskId": "T001", "depends": [], "decisions": []}),
    );
    let child = shop.add(json!({"title": "Child", "parent": "T001"}));
    let split = shop.add(json!({"title": "Split", "spawnedFrom": "T001"}));
    for task in ["T001", &early, &child, &split] {
        shop.cleo(&["start", task]).exits(18);
    }
    shop.cleo(&["update", &child, "--no-parent"]).exits(65);
    shop.cleo(&["cancel", &split, "--reason", "In the way"])
        .exits(65);
    shop.cleo(&["add", "Again", "--decision", "platform:ADR-001"])
        .exits(18);

    shop.cleo(&["reconcile", "platform:ADR-001"])
        .exits(65)
        .says("Child");
    shop.cleo(&[
        "reconcile",
        "platform:ADR-001",
        "--keep",
        "T001",
        "--drop",
        &split,
    ])
    .signed()
    .succeeds()
    .says("still flags 2 items");
    assert_eq!(ready(&shop), ["T001"]);
    assert_eq!(shop.task(&split)["status"], "cancelled");
    shop.verifies();
}

#[test]
fn no_change_of_the_registry_gets_round_the_pause() {
    let platform = registered(World::on_sqlite(), "platform");
    let shop = beside(&platform, "shop");
    linked(&platform, &shop);
    let old_copy = platform.clone_as("old");
    old_copy.cleo(&["init"]).succeeds();
    platform.supersede("ADR-001");

    shop.cleo(&["nexus", "remove", "platform"]).succeeds();
    shop.cleo(&["start", "T001"])
        .exits(18)
        .says("is not registered");
    shop.cleo(&["cancel", "T001", "--reason", "In the way"])
        .exits(65);
    old_copy
        .cleo(&["nexus", "register", "platform"])
        .exits(72)
        .says("Speak REST");

    let stand_in = beside(&shop, "platform");
    stand_in.accepted("Speak REST");
    shop.cleo(&["start", "T001"])
        .exits(18)
        .says("another has that name");

    platform.cleo(&["nexus", "register", "core"]).succeeds();
    shop.cleo(&["start", "T001"])
        .exits(18)
        .says("cleo reconcile core:ADR-001");
}

#[test]
fn a_person_can_free_work_from_a_project_that_is_gone() {
    let (platform, shop) = pair();
    let keep = ["reconcile", "platform:ADR-001", "--keep-all"];
    shop.cleo(&keep).signed().exits(83);

    std::fs::rename(&platform.root, platform.outside("moved")).unwrap();
    shop.cleo(&["next"])
        .succeeds()
        .says("the project platform cannot be read")
        .never_says("T001");
    shop.cleo(&keep)
        .typing("platform:ADR-001")
        .succeeds()
        .says("will no longer follow");
    assert_eq!(ready(&shop), ["T001"]);
}

#[test]
fn a_deprecation_elsewhere_flags_but_does_not_pause() {
    let (platform, shop) = pair();
    platform.signed(
        "pipeline.decision.deprecate",
        json!({"decisionId": "ADR-001", "reason": "Unused"}),
    );
    assert_eq!(shop.task("T001")["needsReview"], true);
    shop.cleo(&["inbox"]).succeeds().says("platform:ADR-001");
    shop.cleo(&["start", "T001"]).succeeds();
}

#[test]
fn a_dependency_elsewhere_is_met_only_when_it_is_seen_to_be() {
    let api = registered(World::new(), "api");
    let shop = beside(&api, "shop");
    api.add(json!({"title": "Endpoint"}));
    shop.cleo(&["add", "Page", "--depends", "apu:T001"])
        .exits(71)
        .says("did you mean api?");
    shop.cleo(&["add", "Page", "--depends", "api:T009"])
        .exits(4);
    shop.cleo(&["add", "Page", "--depends", "api:t1"])
        .succeeds();
    assert_eq!(shop.task("T001")["remoteDepends"], json!(["api:T001"]));
    shop.cleo(&["start", "T001"])
        .exits(5)
        .says("waits for api:T001");
    assert_eq!(
        each(&api.ok("nexus.coordinate", json!({}))["incoming"], "task"),
        ["shop:T001"]
    );

    api.add(json!({"title": "Better endpoint"}));
    api.cleo(&["move", "T001", "superseded", "--by", "T002"])
        .succeeds();
    shop.cleo(&["start", "T001"])
        .exits(5)
        .says("waits for api:T002");
    api.cleo(&["done", "T002"]).succeeds();
    assert_eq!(ready(&shop), ["T001"]);

    api.sql("UPDATE schema_meta SET value = '999' WHERE key = 'schema_version'");
    shop.cleo(&["start", "T001"]).exits(5).says("newer");
    let freeing = ["update", "T001", "--remove-depends", "api:T001"];
    shop.cleo(&freeing).exits(65);
    shop.cleo(&freeing).signed().succeeds();
    assert_eq!(ready(&shop), ["T001"]);
}

#[test]
fn only_a_person_frees_a_task_from_guarded_work_of_another_project() {
    let api = registered(World::new(), "api");
    let shop = beside(&api, "shop");
    api.add(json!({"title": "Endpoint", "governed": true}));
    api.add(json!({"title": "Its manual", "depends": ["T001"]}));
    api.add(json!({"title": "Plain"}));

    for awaited in ["api:T001", "api:T002"] {
        let task = shop.add(json!({"title": "Page", "depends": [awaited]}));
        let below = shop.add(json!({"title": "Below", "parent": task}));
        let after = shop.add(json!({"title": "After", "depends": [task]}));
        let freeing = ["update", &task, "--remove-depends", awaited];
        shop.cleo(&freeing).exits(65);
        shop.call(
            "nexus.coordinate",
            json!({"taskId": task, "removeDepends": [awaited]}),
        )
        .exits(65);
        shop.cleo(&["update", &below, "--no-parent"]).exits(65);
        shop.cleo(&["update", &after, "--remove-depends", &task])
            .exits(65);
        import_with_links_retired(&shop, "keeps its dependency");
        shop.cleo(&["start", &below]).exits(5);

        shop.cleo(&freeing).signed().succeeds();
        shop.cleo(&["start", &below]).succeeds();
    }

    let task = shop.add(json!({"title": "Page", "depends": ["api:T003"]}));
    shop.cleo(&["update", &task, "--remove-depends", "api:T003"])
        .succeeds();
    shop.verifies();
}

#[test]
fn a_cycle_across_projects_is_refused_whichever_edge_would_close_it() {
    let api = registered(World::new(), "api");
    let (shop, db) = (beside(&api, "shop"), beside(&api, "db"));
    db.add(json!({"title": "Table"}));
    api.add(json!({"title": "Endpoint", "depends": ["db:T001"]}));
    shop.add(json!({"title": "Page", "depends": ["api:T001"]}));
    db.call(
        "nexus.coordinate",
        json!({"taskId": "T001", "depends": ["shop:T001"]}),
    )
    .exits(14)
    .says("T001 → shop:T001 → api:T001 → T001");

    db.add(json!({"title": "Report", "depends": ["shop:T001"]}));
    db.cleo(&["update", "T001", "--depends", "T002"]).exits(14);
    db.cleo(&["update", "T001", "--parent", "T002"]).exits(14);
}

#[test]
fn links_travel_and_survive_renumbering_on_both_sides() {
    let api = registered(World::on_sqlite(), "api");
    let shop = beside(&api, "shop");
    let clones = [api.clone_as("api2"), shop.clone_as("shop2")];
    for clone in &clones {
        clone.cleo(&["init"]).succeeds();
        clone.add(json!({"title": "Older"}));
        clone.cleo(&["export", "older.jsonl"]).succeeds();
    }
    api.add(json!({"title": "Endpoint"}));
    shop.add(json!({"title": "Page", "depends": ["api:T001"]}));

    for (world, clone) in [&api, &shop].into_iter().zip(&clones) {
        world.ok(
            "admin.import",
            json!({"path": clone.root.join("older.jsonl")}),
        );
    }
    assert_eq!(shop.task("T002")["remoteDepends"], json!(["api:T002"]));
    shop.verifies();

    let file = shop.outside("shop.jsonl");
    shop.ok("admin.export", json!({"path": file}));
    clones[1].ok("admin.import", json!({"path": file}));
    api.cleo(&["nexus", "register", "backend"]).succeeds();
    assert_eq!(
        clones[1].task("T002")["remoteDepends"],
        json!(["backend:T002"])
    );
    clones[1].verifies();
}

#[track_caller]
fn import_with_links_retired(shop: &World, warning: &str) {
    shop.cleo(&["export", "all.jsonl"]).succeeds();
    let retired = |line: &str| {
        let mut line: Value = serde_json::from_str(line).unwrap();
        if line.get("targetUid").is_some() && line["retiredAt"].is_null() {
            line["retiredAt"] = line["createdAt"].clone();
        }
        format!("{line}\n")
    };
    shop.write(
        "all.jsonl",
        shop.read("all.jsonl")
            .lines()
            .map(retired)
            .collect::<String>(),
    );

    shop.cleo(&["import", "all.jsonl"]).succeeds().says(warning);
}

#[test]
fn a_file_cannot_retire_a_link_to_a_decision() {
    let (platform, shop) = pair();
    platform.supersede("ADR-001");
    import_with_links_retired(&shop, "goes on resting");
    shop.cleo(&["start", "T001"]).exits(18);
}

#[test]
fn a_run_stops_its_agent_when_the_decision_is_superseded_elsewhere() {
    let (platform, shop) = pair();
    let epic =
        shop.add(json!({"title": "Epic", "type": "epic", "decisions": ["platform:ADR-001"]}));
    let task = shop.add(json!({"title": "Work", "parent": epic}));
    shop.commit();

    let started = shop.outside("started");
    let script = format!("touch '{}'; sleep 600", started.display());
    let mut run = shop
        .cleo(&["run", &epic, "--agent-command", &script])
        .spawn();
    while !started.exists() && run.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    platform.supersede("ADR-001");

    let ran = crate::world::Ran::of(run).says("cleo reconcile platform:ADR-001");
    assert_eq!(ran.code, 65);
    let tries = shop.ok("orchestrate.tries", json!({"taskId": task}));
    assert_eq!(each(&tries, "outcome"), ["stopped"]);
}

#[test]
fn a_task_waits_for_another_projects_finished_task_while_that_is_paused() {
    let platform = registered(World::new(), "platform");
    let shop = beside(&platform, "shop");
    let built = platform.built();
    platform.cleo(&["done", "T002"]).succeeds();
    shop.add(json!({"title": "Call it", "depends": ["platform:T002"]}));
    assert_eq!(ready(&shop), ["T001"]);

    platform.supersede(&built.decision);
    assert!(ready(&shop).is_empty());
    platform
        .cleo(&["reconcile", &built.decision, "--keep-all"])
        .signed()
        .succeeds();
    assert_eq!(ready(&shop), ["T001"]);
}

#[test]
fn another_projects_decision_is_reconciled_at_the_desk() {
    let (platform, shop) = pair();
    platform.supersede("ADR-001");
    crate::web_browser::browse(&shop, "elsewhere");
    assert_eq!(rests_on(&shop, "T001"), ["platform:ADR-002"]);
}

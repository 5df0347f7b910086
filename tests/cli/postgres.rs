//! A store on a server: projects side by side, many writers, search, and faults in mid-write.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::world::{Cut, Ran, Server, World, each};

fn titles(world: &World) -> Vec<String> {
    each(&world.ok("tasks.list", json!({"limit": 10_000})), "title")
}

#[test]
#[ignore = "needs PostgreSQL"]
fn projects_in_one_database_are_apart_and_make_no_local_store() {
    let server = Server::shared();
    let (one, other) = (server.world(), server.world());
    one.cleo(&["add", "Paint"]).succeeds().says("T001");
    other.cleo(&["add", "Sweep"]).succeeds().says("T001");

    assert_eq!(titles(&one), ["Paint"]);
    assert_eq!(
        other.ok("tasks.find", json!({"query": "paint"}))["total"],
        0
    );
    assert!(!one.root.join(".cleo/cleo.db").exists());
    assert_eq!(titles(&one.clone_as("second machine")), ["Paint"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_database_that_lacks_the_project_names_both_ways_to_bring_it_there() {
    let url = Server::shared().socket_url("cleo", "cleo");
    let world = World::on_sqlite();
    for command in [&["list"][..], &["add", "Paint"]] {
        let ran = world.cleo(command).env("CLEO_DATABASE_URL", &url).exits(8);
        ran.says("`cleo init`").says("`cleo store move URL`");
    }
    let init = world.cleo(&["init"]).env("CLEO_DATABASE_URL", &url);
    init.exits(8).says("cleo store move");
    assert_eq!(titles(&world), [""; 0]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn first_runs_at_once_found_the_project_once_with_its_committed_approvers() {
    let mut clone = World::on_sqlite().clone_as("clone");
    clone.server = Some(Server::shared().socket_url("cleo", "cleo"));
    let running: Vec<_> = (0..6)
        .map(|_| clone.cleo(&["init"]).json().spawn())
        .collect();
    let results: Vec<_> = running
        .into_iter()
        .map(|child| Ran::of(child).result())
        .collect();

    let creators = results.iter().filter(|result| result["created"] == true);
    assert_eq!(creators.count(), 1, "{results:?}");
    for result in &results {
        assert_eq!(result["approvers"], json!(["tester"]));
    }
    clone.verifies();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_machine_whose_clock_runs_ahead_cannot_take_over_a_lease() {
    let claim_a_year_ahead = |world: World| {
        let task = world.add(json!({"title": "Paint"}));
        world.cleo(&["claim", &task]).by("ann").succeeds();
        let mut claim = world.command("faketime");
        claim.args(["+1 year", env!("CARGO_BIN_EXE_cleo"), "claim", &task]);
        claim
            .env("CLEO_AGENT", "bob")
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!(claim_a_year_ahead(World::on_sqlite()), Some(0));
    assert_eq!(claim_a_year_ahead(Server::shared().world()), Some(35));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn search_gives_the_same_order_and_scores_on_both_engines() {
    let tasks = [
        json!({"title": "Cache the login page", "labels": ["cache"]}),
        json!({"title": "Login timeout", "description": "The cache of sessions ends too soon. ".repeat(400)}),
        json!({"title": "Port the parser to C++", "files": ["src/cache.rs"]}),
        json!({"title": "Bindings for C#", "description": "Like the parser's, for the café"}),
        json!({"title": "修复登录超时", "description": "Исправить вход"}),
        json!({"title": "Sweep"}),
        json!({"title": "Paint the page"}),
        json!({"title": "Paint the fence"}),
    ];
    let queries = [
        "cache",
        "login cache",
        "paint parser",
        "c++",
        "c#",
        "cafe",
        "登录",
        "вход",
        "timeuot",
        "pars",
        "the",
        "it's \\ & !(page) ?1",
    ];
    let found_in = |world: World| {
        let line = |params| json!({"operation": "tasks.add", "params": params}).to_string();
        let lines: Vec<_> = tasks.iter().map(line).collect();
        world.cleo(&["batch"]).input(lines.join("\n")).succeeds();
        queries.map(|query| {
            let found = world.ok("tasks.find", json!({"query": query}));
            let hit =
                |item: &Value| format!("{} {:.3}", item["id"], item["score"].as_f64().unwrap());
            let hits: Vec<_> = found["items"].as_array().unwrap().iter().map(hit).collect();
            assert!(!hits.is_empty(), "{query}");
            (query, hits)
        })
    };
    assert_eq!(
        found_in(Server::shared().world()),
        found_in(World::on_sqlite())
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_text_with_more_words_than_a_search_vector_holds_is_stored_and_found() {
    let world = Server::shared().world();
    let words: Vec<_> = (0..125_000)
        .map(|number| (number * 7).to_string())
        .collect();
    let task = json!({"title": "Zebra", "description": words.join(" ")});
    let add = world.cleo(&["call", "tasks.add", "-"]);
    add.input(task.to_string()).succeeds();
    world.cleo(&["find", "zebra"]).succeeds().says("T001");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_connection_cut_in_a_write_leaves_all_of_it_or_none() {
    let server = Server::shared();
    let world = server.world();
    for (cut, marker, told, stored) in [
        (Cut::Before, "MAX(number)", "nothing was changed", 0),
        (Cut::Before, "INSERT INTO audit_logs", "was lost", 0),
        (Cut::Before, "COMMIT\0", "outcome is unknown", 0),
        (Cut::After, "COMMIT\0", "outcome is unknown", 1),
    ] {
        let add = world.cleo(&["add", "Paint"]);
        let add = add.env("CLEO_DATABASE_URL", server.url_cut(cut, marker));
        add.exits(3).says(told).never_says(&server.password());
        assert_eq!(titles(&world).len(), stored, "{marker}");
        world.verifies();
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_connection_closed_while_a_person_thinks_is_opened_again() {
    let server = Server::shared();
    let world = server.world();
    let set = world.cleo(&["policy", "set", "check.tests", "true"]);
    let ran = set
        .env("PGAPPNAME", "thinker")
        .typing_after("check.tests", || {
            let ended = server.as_administrator(
                "SELECT state, pg_terminate_backend(pid, 5000) FROM pg_stat_activity
             WHERE application_name = 'thinker'",
            );
            assert_eq!(ended, ["idle|t"]);
        });
    assert_eq!(ran.code, 0, "{ran:?}");
}

/// The server is told not to wait for its disk, so cleo itself must ask for that.
#[test]
#[ignore = "needs PostgreSQL"]
fn every_acknowledged_write_outlives_a_server_killed_under_sixteen_writers() {
    let server = Server::own(&["synchronous_commit=off", "wal_writer_delay=10s"]);
    let world = server.world();
    let (acknowledged, is_over) = (Mutex::new(BTreeSet::new()), AtomicBool::new(false));
    let after_more_writes = |more: usize| {
        let count = || acknowledged.lock().unwrap().len();
        let wanted = count() + more;
        (0..6_000).any(|_| {
            std::thread::sleep(Duration::from_millis(20));
            count() >= wanted
        })
    };
    let write = |writer: usize| {
        let turns = (0..400).take_while(|_| !is_over.load(Ordering::SeqCst));
        for title in turns.map(|turn| format!("{writer}-{turn}")) {
            match world.cleo(&["add", &title]).run().code {
                0 => drop(acknowledged.lock().unwrap().insert(title)),
                _ => std::thread::sleep(Duration::from_millis(300)),
            }
        }
    };

    let went_on = std::thread::scope(|scope| {
        (0..16).for_each(|writer| drop(scope.spawn(move || write(writer))));
        let before = after_more_writes(24);
        server.script("crash", &[]);
        server.script("start", &[]);
        let after = after_more_writes(16);
        is_over.store(true, Ordering::SeqCst);
        before && after
    });

    assert!(went_on);
    let stored: BTreeSet<_> = titles(&world).into_iter().collect();
    let acknowledged = acknowledged.into_inner().unwrap();
    let lost: Vec<_> = acknowledged.difference(&stored).collect();
    assert!(lost.is_empty(), "{lost:?}");
    world.verifies();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn two_projects_work_through_a_transaction_pooler_with_fewer_connections_than_writers() {
    let server = Server::shared();
    let (password, port) = (server.password(), server.script("pool", &[]));
    let worlds = [(); 2].map(|()| {
        let mut world = World::before_init();
        world.server = Some(format!("postgres://cleo:{password}@127.0.0.1:{port}/cleo"));
        world.founded()
    });

    let running: Vec<_> = (0..12)
        .map(|turn| worlds[turn % 2].cleo(&["add", "Paint"]).spawn())
        .collect();
    for ran in running.into_iter().map(Ran::of) {
        assert_eq!(ran.code, 0, "{ran:?}");
    }
    for world in &worlds {
        assert_eq!(
            world.ok("tasks.find", json!({"query": "paint"}))["total"],
            6
        );
        world.verifies();
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn restore_on_a_server_points_to_its_backups_and_takes_only_a_named_snapshot_of_the_project() {
    let (world, stranger) = (World::on_sqlite(), World::on_sqlite());
    world.cleo(&["add", "Before"]).succeeds();
    let url = Server::shared().socket_url("cleo", "cleo");
    world.cleo(&["store", "move", &url]).signed().succeeds();
    world.cleo(&["add", "After"]).succeeds();

    world.cleo(&["restore"]).signed().exits(4).says("backups");
    let foreign = stranger.root.join(".cleo/cleo.db");
    let restore = world.cleo(&["restore", foreign.to_str().unwrap()]);
    restore.signed().exits(8).says("another project");

    let restore = world.cleo(&["restore", ".cleo/cleo.db"]).signed().json();
    let kept = restore.succeeds().result()["kept"].take();
    world.cleo(&["add", "Anew"]).succeeds();
    assert_eq!(titles(&world), ["Before", "Anew"]);
    world.verifies();

    let undo = world.cleo(&["restore", kept.as_str().unwrap()]);
    undo.signed().succeeds();
    assert_eq!(titles(&world), ["Before", "After"]);
    world.verifies();
}

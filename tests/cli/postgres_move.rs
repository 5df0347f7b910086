//! `cleo store move`: to a server and back.

use serde_json::{Value, json};

use crate::world::{Cut, Run, Server, World, each, on_server};

const CONFIG: &str = ".cleo/config.toml";

fn titles(world: &World) -> Vec<String> {
    each(&world.ok("tasks.list", json!({})), "title")
}

fn head(world: &World) -> Value {
    world.ok("admin.audit.verify", json!({}))["head"].take()
}

fn move_to(world: &World, place: &str) -> Run {
    world.cleo(&["store", "move", place]).signed()
}

fn with_a_task() -> World {
    let world = World::on_sqlite();
    world.cleo(&["add", "Paint"]).succeeds();
    world
}

#[test]
fn an_agents_move_waits_in_the_inbox_and_its_password_is_kept_nowhere() {
    let world = with_a_task();
    let url = format!("postgres://ann:hunter2@/team?host={}", world.root.display());
    let asked = world.cleo(&["store", "move", &url]).by("claude");
    asked.exits(65).never_says("hunter2");

    let inbox = world.cleo(&["inbox"]).succeeds();
    inbox.says("cleo store move").never_says("hunter2");
    let journal = world.sql("SELECT details_json FROM audit_logs").concat();
    assert!(journal.contains("postgres://ann@") && !journal.contains("hunter2"));

    let before = head(&world);
    move_to(&world, &url).exits(3).says("cannot connect");
    move_to(&world, "sqlite").exits(6).says("already");
    move_to(&world, "elsewhere").exits(2).says("`sqlite`");
    assert_eq!(head(&world), before);
    assert!(!world.read(CONFIG).contains("database_url"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_move_there_and_back_keeps_every_row_and_ends_with_one_head() {
    let (server, world) = (Server::shared(), World::on_sqlite());
    world.built();
    world.cleo(&["note", "T002", "Mind the zebra"]).succeeds();
    let (old_config, password) = (world.read(CONFIG), server.password());

    let url = server.url("localhost", "sslmode=require");
    let moved = world.cleo(&["store", "move", &url]).typing("move");
    moved.succeeds().says("copied tasks").never_says(&password);
    let new_config = world.read(CONFIG);
    assert!(new_config.contains("postgres://cleo@localhost") && !new_config.contains(&password));

    let socket = server.socket_url("cleo", "cleo");
    let tables = world.sql("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'search%' AND name NOT IN ('schema_meta', 'sqlite_sequence')");
    for table in tables {
        let mut here = world.sql(&format!("SELECT * FROM {table}"));
        // The last entry of the store that is left behind says so.
        here.retain(|row| !row.contains("moved_to"));
        let mut there = on_server(
            &socket,
            &format!("SELECT * FROM {}.{table}", world.schema()),
        )
        .unwrap();
        here.sort();
        there.sort();
        assert!(!there.concat().contains(&password));
        assert_eq!(here, there, "{table}");
    }

    let pgpass = |run: Run| run.env("PGPASSWORD", &password);
    let on_the_server = pgpass(world.cleo(&["audit", "verify"])).json().succeeds();
    world.write(CONFIG, &old_config);
    assert_eq!(head(&world), on_the_server.result()["head"]);
    world.write(CONFIG, &new_config);

    pgpass(world.cleo(&["note", "T002", "And the giraffe"])).succeeds();
    pgpass(world.cleo(&["find", "zebra"]))
        .succeeds()
        .says("T002");
    let back = pgpass(move_to(&world, "sqlite")).json().succeeds().result();
    assert_eq!(world.read(CONFIG), old_config);
    assert_eq!(head(&world), back["head"]);
    assert!(std::fs::exists(back["kept"].as_str().unwrap()).unwrap());
    world.cleo(&["find", "giraffe"]).succeeds().says("T002");

    world.cleo(&["add", "At home"]).succeeds();
    move_to(&world, &socket).succeeds();
    world.cleo(&["add", "Away again"]).succeeds();
    world.verifies();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_store_left_behind_can_be_read_with_a_warning_and_written_only_once_restored() {
    let world = with_a_task();
    let stale = world.worktree("stale");
    let url = Server::shared().socket_url("cleo", "cleo");
    move_to(&world, &url).succeeds();

    stale
        .cleo(&["add", "Lost"])
        .exits(8)
        .says("has moved to postgres://");
    stale
        .cleo(&["list"])
        .succeeds()
        .says("Paint")
        .says("old copy");

    stale.cleo(&["restore"]).by("claude").exits(65);
    stale.cleo(&["restore"]).signed().succeeds();
    stale.cleo(&["add", "Revived"]).succeeds();
    stale.verifies();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_target_with_other_history_or_the_source_by_another_name_is_refused() {
    let (server, world) = (Server::shared(), with_a_task());
    let url = server.socket_url("cleo", "cleo");
    let clone = world.clone_as("clone");
    clone.cleo(&["init"]).succeeds();
    move_to(&world, &url).succeeds();

    move_to(&clone, &url).exits(6).says("other history");
    clone.cleo(&["add", "Still mine"]).succeeds();
    let other_name = server.url("localhost", "");
    move_to(&world, &other_name)
        .exits(6)
        .says("this very store");
    assert_eq!(titles(&world), ["Paint"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_move_that_is_cut_short_or_only_tried_leaves_the_source_in_use_and_can_be_repeated() {
    let (server, world) = (Server::shared(), with_a_task());
    let url = server.socket_url("cleo", "cleo");
    let schema = format!(
        "SELECT 1 FROM pg_namespace WHERE nspname = '{}'",
        world.schema()
    );

    world.cleo(&["store", "move", &url, "--dry-run"]).succeeds();
    move_to(&world, &server.url_cut(Cut::Before, "INSERT INTO tasks")).exits(3);
    assert_eq!(server.as_administrator(&schema), [""; 0]);
    move_to(&world, &server.url_cut(Cut::After, "COMMIT\0"))
        .exits(3)
        .says("old store");
    assert_eq!(server.as_administrator(&schema), ["1"]);

    world.cleo(&["add", "Sweep"]).succeeds();
    move_to(&world, &url)
        .env("CLEO_DATABASE_URL", &url)
        .succeeds();
    assert!(world.read(CONFIG).contains(&url));
    assert_eq!(titles(&world), ["Paint", "Sweep"]);
    world.verifies();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_project_founded_on_a_server_moves_to_another_database_and_into_a_new_file() {
    let server = Server::shared();
    server.as_administrator("CREATE DATABASE second OWNER cleo");
    let mut world = server.world();
    world.cleo(&["add", "Paint"]).succeeds();

    let moved = move_to(&world, &server.socket_url("cleo", "second"));
    moved
        .succeeds()
        .says("CLEO_DATABASE_URL names another store");
    world.cleo(&["add", "Lost"]).exits(8).says("has moved");

    world.server = None;
    move_to(&world, "sqlite").succeeds();
    assert_eq!(world.sql("SELECT title FROM tasks"), ["Paint"]);
    world.verifies();
}

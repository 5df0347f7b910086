//! Finding the store, upgrading it, and getting it back.

use std::fs;

use serde_json::json;

use crate::world::{Built, Ran, World, each};

const VERSION: &str = "SELECT value FROM schema_meta WHERE key = 'schema_version'";

pub fn titles(world: &World) -> Vec<String> {
    each(&world.ok("tasks.list", json!({})), "title")
}

#[test]
fn init_can_be_run_again_and_keeps_the_store_out_of_git() {
    let world = World::on_sqlite();
    world.add(json!({"title": "Kept"}));
    let again = world
        .cleo(&[
            "init",
            "--approver",
            &format!("tester={}.pub", world.key("tester")),
        ])
        .json()
        .succeeds();
    assert_eq!(
        (&again.result()["created"], titles(&world)),
        (&json!(false), vec!["Kept".to_owned()])
    );
    world.commit();
    assert_eq!(
        world.git(&["ls-files"]),
        ".cleo/.gitignore\n.cleo/allowed_signers\n.cleo/config.toml\n"
    );
}

#[test]
fn a_dry_or_refused_init_leaves_nothing() {
    let world = World::before_init();
    world.cleo(&["init", "--dry-run"]).succeeds();
    world
        .cleo(&["init", "--approver", &format!("me={}", world.key("tester"))])
        .exits(2)
        .says("private key");
    assert!(!world.root.join(".cleo").exists());
}

#[test]
fn several_first_runs_at_once_make_one_project() {
    let world = World::before_init();
    let children: Vec<_> = (0..6)
        .map(|_| world.cleo(&["init"]).json().spawn())
        .collect();
    let mut projects: Vec<_> = children
        .into_iter()
        .map(|child| Ran::of(child).result()["projectId"].to_string())
        .collect();
    projects.dedup();
    assert!(projects.len() == 1 && projects[0] != "null", "{projects:?}");
    world.verifies();
}

#[test]
fn field_report_14_every_folder_and_worktree_of_a_clone_uses_one_store() {
    let world = World::on_sqlite();
    let worktree = world.worktree("feature");
    worktree.write("src/deep/file", "");
    worktree
        .at("src/deep")
        .add(json!({"title": "From the worktree"}));
    let file = worktree.file_of(&worktree.propose("Written here"));
    assert!(worktree.root.join(&file).exists() && !world.root.join(&file).exists());

    fs::create_dir(world.outside("nowhere")).unwrap();
    let nowhere = world.at(world.outside("nowhere"));
    nowhere.cleo(&["add", "Lost"]).exits(8).says("cleo init");
    nowhere
        .cleo(&["-C", worktree.root.to_str().unwrap(), "status"])
        .succeeds()
        .says(world.root.join(".cleo/cleo.db").to_str().unwrap());
    assert_eq!(titles(&world)[0], "From the worktree");
    assert!(!nowhere.root.join(".cleo").exists() && !worktree.root.join(".cleo/cleo.db").exists());
}

/// Takes the store back to an earlier schema, by undoing what the later migrations add.
pub fn downgrade(world: &World, version: usize) {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/crates/store/migrations");
    let files = fs::read_dir(folder)
        .unwrap()
        .map(|file| file.unwrap().path());
    let mut files: Vec<_> = files.collect();
    files.sort();
    let later: String = files[version..]
        .iter()
        .map(|file| fs::read_to_string(file).unwrap())
        .collect();

    for line in later.lines().rev() {
        let undo = match line.split(' ').collect::<Vec<_>>()[..] {
            ["CREATE", "TABLE", table, ..] => format!("DROP TABLE {table}"),
            ["CREATE", "INDEX", index, ..] | ["CREATE", "UNIQUE", "INDEX", index, ..] => {
                format!("DROP INDEX IF EXISTS {index}")
            }
            ["ALTER", "TABLE", table, "ADD", "COLUMN", column, ..] => {
                format!("ALTER TABLE {table} DROP COLUMN {column}")
            }
            _ => continue,
        };
        world.sql(&undo);
    }
    world.sql("DELETE FROM schema_meta WHERE key = 'log_head'");
    world.sql(&format!(
        "UPDATE schema_meta SET value = '{version}' WHERE key = 'schema_version'"
    ));
}

/// For a store that is to be downgraded: a signature would name the log, which that takes away.
pub fn built_unsigned(world: &World) -> Built {
    let epic = world.epic();
    let decision = world.propose_in(&epic, json!({}));
    let accept = world.cleo(&["adr", "accept", &decision]);
    accept.typing(&decision).succeeds();
    world.build_on(&epic, &decision)
}

fn old_store() -> World {
    let world = World::on_sqlite();
    world.add(json!({"title": "From before"}));
    downgrade(&world, 1);
    world
}

#[test]
fn field_report_09_a_store_of_version_2_upgrades_whole() {
    let world = World::new();
    let built = built_unsigned(&world);
    world
        .cleo(&["note", &built.tasks[0], "Mind the locks"])
        .succeeds();
    let contents = || {
        let lists =
            ["tasks.list", "admin.audit.list"].map(|list| world.ok(list, json!({"limit": 500})));
        (lists, world.decision(&built.decision), world.sql(VERSION))
    };
    let before = contents();

    downgrade(&world, 2);
    world.sql("CREATE TABLE aliases (in_the_way TEXT)");
    world.cleo(&["list"]).exits(3).says("aliases");
    assert_eq!(world.sql(VERSION), ["2"]);
    assert!(world.try_sql("SELECT * FROM originals").is_err());

    world.sql("DROP TABLE aliases");
    assert_eq!(contents(), before);
    world.cleo(&["doctor"]).succeeds();
}

#[test]
fn field_report_09_an_upgrade_is_all_or_nothing_and_takes_a_snapshot_first() {
    let world = old_store();
    world.sql("CREATE TABLE sessions (in_the_way TEXT)");
    world
        .cleo(&["list"])
        .exits(3)
        .says("upgrade to schema version 2");
    assert_eq!(world.sql(VERSION), ["1"]);
    assert!(world.try_sql("SELECT * FROM task_notes").is_err());

    world.sql("DROP TABLE sessions");
    assert_eq!(titles(&world), ["From before"]);
    world.verifies();

    fs::remove_file(world.root.join(".cleo/cleo.db")).unwrap();
    world.cleo(&["restore"]).signed().succeeds();
    assert_eq!(titles(&world), ["From before"]);
}

#[test]
fn field_report_09_a_newer_store_is_refused_by_name() {
    let world = World::new();
    world.sql("UPDATE schema_meta SET value = '999' WHERE key = 'schema_version'");
    for command in [&["list"][..], &["add", "x"], &["init"]] {
        world
            .cleo(command)
            .exits(8)
            .says("schema version 999")
            .says("upgrade cleo");
    }
    assert_eq!(world.sql(VERSION), ["999"]);
}

/// As on a clone whose snapshots are from before there was a log.
fn clean_without_log_copy(world: &World) {
    world.git(&["clean", "-xfdq"]);
    fs::remove_file(crate::log::copy_of_log(world)).unwrap();
}

#[test]
fn a_store_without_a_copy_of_its_log_comes_back_from_its_snapshot() {
    for was_committed in [true, false] {
        let world = World::on_sqlite();
        let built = world.built();
        world.supersede(&built.decision);
        if was_committed {
            world.commit();
        }
        clean_without_log_copy(&world);

        world.cleo(&["list"]).exits(8).says("cleo restore");
        world.cleo(&["restore"]).exits(65);
        assert!(!world.root.join(".cleo/cleo.db").exists());

        world.cleo(&["restore"]).typing("restore").succeeds();
        world.cleo(&["start", &built.tasks[0]]).exits(18);
        assert_eq!(
            world.ok("tasks.find", json!({"query": "schema"}))["total"],
            1
        );
        world.verifies();
    }
}

#[test]
fn init_names_the_snapshot_and_restoring_keeps_what_it_replaces() {
    let world = World::on_sqlite();
    world.built();
    world.cleo(&["session", "start"]).succeeds();
    world.cleo(&["session", "end"]).succeeds();
    world.commit();
    clean_without_log_copy(&world);

    let snapshot = world.cleo(&["init"]).json().succeeds().result()["snapshot"]
        .as_str()
        .unwrap()
        .to_owned();
    world.add(json!({"title": "Meanwhile"}));
    (0..6).for_each(|n| world.set_policy("max-files", &n.to_string()));
    let restored = world
        .cleo(&["restore", &snapshot])
        .signed()
        .json()
        .succeeds()
        .result();
    assert_eq!(titles(&world), ["Storage", "Schema", "Queries"]);

    world
        .cleo(&["restore", restored["kept"].as_str().unwrap()])
        .signed()
        .succeeds();
    assert_eq!(titles(&world), ["Meanwhile"]);
    world.verifies();
}

#[test]
fn a_damaged_empty_or_foreign_store_is_an_error_and_never_an_empty_list() {
    let (world, other) = (World::on_sqlite(), World::on_sqlite());
    world.accepted("Keep one file");
    let store = world.root.join(".cleo/cleo.db");
    for (content, code) in [(b"not a database".repeat(500), 3), (Vec::new(), 8)] {
        ["-wal", "-shm"]
            .iter()
            .for_each(|log| drop(fs::remove_file(format!("{}{log}", store.display()))));
        fs::write(&store, content).unwrap();
        world.cleo(&["list"]).exits(code).says("cleo restore");
        world.cleo(&["restore"]).signed().succeeds();
        assert_eq!(titles(&world), ["Storage"]);
    }

    world.write(".cleo/config.toml", other.read(".cleo/config.toml"));
    world
        .cleo(&["list"])
        .exits(8)
        .says("belongs to the project");
}

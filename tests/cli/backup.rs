//! Backups, and bringing them back.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::store::{downgrade, titles};
use crate::world::{World, on_server};

fn back_up(world: &World, name: &str) -> String {
    let file = world.outside(name).to_str().unwrap().to_owned();
    world.cleo(&["backup", &file]).succeeds().says(&file);
    file
}

/// A clone with no store, which uses SQLite.
fn fresh_clone(world: &World, name: &str) -> World {
    let mut clone = world.clone_as(name);
    clone.server = None;
    clone
}

#[test]
fn a_backup_is_one_file_and_a_person_brings_it_back() {
    let world = World::new();
    world.built();
    let file = back_up(&world, "backups/project.db");
    let bytes = fs::read(&file).unwrap();
    world.add(json!({"title": "Later"}));

    world.cleo(&["restore", &file]).by("claude").exits(65);
    let restored = world.signed("admin.restore", json!({"path": file}));
    assert_eq!(titles(&world), ["Storage", "Schema", "Queries"]);
    world.cleo(&["doctor"]).succeeds();
    assert_eq!(fs::read_dir(world.outside("backups")).unwrap().count(), 1);
    assert!(fs::read(&file).unwrap() == bytes);

    world.signed("admin.restore", json!({"path": restored["kept"]}));
    assert!(titles(&world).contains(&"Later".to_owned()));
}

#[test]
fn a_backup_is_consistent_while_others_write() {
    let world = World::new();
    let pair = format!(
        "{}\n",
        json!({"operation": "tasks.add", "params": {"title": "Half"}})
    )
    .repeat(2);
    let write = || world.cleo(&["batch"]).input(pair.clone()).succeeds();
    let is_done = AtomicBool::new(false);

    let backups: Vec<_> = std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    write();
                }
            });
        }
        let take = |n| {
            write();
            world
                .call(
                    "admin.backup",
                    json!({"path": world.outside(&format!("{n}.db"))}),
                )
                .run()
        };
        let backups = scope.spawn(move || (0..4).map(take).collect()).join();
        is_done.store(true, Ordering::Relaxed);
        backups.unwrap()
    });

    let clone = fresh_clone(&world, "clone");
    let mut earlier = 0;
    for backup in backups.iter().map(|ran| ran.result()) {
        clone.signed("admin.restore", json!({"path": backup["path"]}));
        let tasks = clone.ok("tasks.list", json!({}))["total"].as_u64().unwrap();
        assert!(
            tasks > earlier && tasks.is_multiple_of(2) && backup["tasks"] == tasks,
            "{backup}"
        );
        clone.cleo(&["doctor"]).succeeds();
        earlier = tasks;
    }
}

#[test]
fn only_a_backup_that_the_store_continues_is_overwritten() {
    let world = World::new();
    let first = back_up(&world, "first.db");
    let nightly = back_up(&world, "nightly.db");
    world.add(json!({"title": "Precious"}));
    assert_eq!(
        world.ok("admin.backup", json!({"path": nightly}))["replaced"],
        true
    );

    world.write("notes.txt", "Mine");
    let kept = world.signed("admin.restore", json!({"path": first}))["kept"].take();
    for (path, why) in [
        ("notes.txt", "is not a backup"),
        (kept.as_str().unwrap(), "is not a backup"),
        (".cleo/../.cleo/cleo.db", "the store itself"),
        (".cleo/cleo.db-wal", "the store itself"),
        (&nightly, "history that this store lacks"),
    ] {
        let before = fs::read(world.root.join(path)).ok();
        world.cleo(&["backup", path]).exits(6).says(why);
        assert!(fs::read(world.root.join(path)).ok() == before, "{path}");
    }
}

#[test]
fn a_backup_goes_to_a_folder_or_beside_the_snapshots() {
    let world = World::on_sqlite();
    world.add(json!({"title": "Kept"}));
    world.cleo(&["backup", "dry/", "--dry-run"]).succeeds();
    assert!(!world.root.join("dry").exists());
    world
        .cleo(&["backup", "here/"])
        .succeeds()
        .says("is in the repository");
    assert_eq!(fs::read_dir(world.root.join("here")).unwrap().count(), 1);

    world.cleo(&["backup"]).succeeds().never_says("warning");
    world.git(&["clean", "-xfdq"]);
    world.cleo(&["restore"]).signed().succeeds();
    assert_eq!(titles(&world), ["Kept"]);
}

#[test]
fn a_backup_of_an_older_schema_restores_in_place_in_a_fresh_clone_and_on_an_empty_server() {
    let world = World::new();
    crate::store::built_unsigned(&world);
    let mut holder = world.at(world.outside("old"));
    holder.server = None;
    let file = back_up(&world, "old/.cleo/cleo.db");
    downgrade(&holder, 2);

    let restores = |world: &World| {
        world.signed("admin.restore", json!({"path": file}));
        assert_eq!(titles(world), ["Storage", "Schema", "Queries"]);
        world.cleo(&["doctor"]).succeeds();
    };
    restores(&world);
    restores(&fresh_clone(&world, "clone"));
    if let Some(url) = &world.server {
        on_server(url, &format!("DROP SCHEMA {} CASCADE", world.schema())).unwrap();
        world.cleo(&["restore", &file]).exits(65);
        restores(&world);
    }
    assert!(holder.try_sql("SELECT * FROM aliases").is_err());
}

#[test]
fn what_is_no_whole_backup_of_the_project_is_refused_by_name() {
    let (world, other) = (World::new(), World::new());
    world.add(json!({"title": "Kept"}));
    let whole = fs::read(back_up(&world, "whole.db")).unwrap();
    for (content, code) in [
        (&whole[..whole.len() / 2], 3),
        (&b"{\"id\": \"T001\"}\n".repeat(99), 3),
        (&[], 6),
    ] {
        world.write("given.db", content);
        world
            .cleo(&["restore", "given.db"])
            .signed()
            .exits(code)
            .says("given.db")
            .says("cleo backup");
    }
    assert_eq!(titles(&world), ["Kept"]);

    let clone = fresh_clone(&world, "clone");
    let theirs = back_up(&other, "theirs.db");
    clone
        .cleo(&["restore", &theirs])
        .signed()
        .exits(8)
        .says("another project");
    assert!(!clone.root.join(".cleo/cleo.db").exists());
}

#[test]
fn a_supersession_that_the_files_show_outlasts_an_older_backup() {
    for (is_signed, loses_store) in [(true, false), (false, false), (false, true)] {
        let world = World::on_sqlite();
        let built = world.built();
        let file = back_up(&world, "before.db");
        let new = world.propose("Use a server");
        let supersede = world.cleo(&["adr", "supersede", &built.decision, "--by", &new]);
        match is_signed {
            true => supersede.signed().succeeds(),
            false => supersede.typing(&built.decision).succeeds(),
        };
        world.commit();
        if loses_store {
            world.git(&["clean", "-fdxq"]);
        }

        world
            .cleo(&["restore", &file])
            .signed()
            .succeeds()
            .says("cleo reconcile ADR-001");
        assert_eq!(world.decision(&built.decision)["supersededById"], new);
        assert_eq!(world.git(&["status", "--porcelain"]), "");
        world
            .cleo(&["done", &built.tasks[0]])
            .exits(18)
            .says("Use a server");
        world.verifies();

        world
            .cleo(&["reconcile", &built.decision, "--keep-all"])
            .signed()
            .succeeds();
        world.cleo(&["adr", "ratify", &new]).signed().succeeds();
        world.cleo(&["done", &built.tasks[0]]).succeeds();
        world.verifies();
    }
}

#[test]
fn a_restore_gives_no_force_to_a_status_that_was_only_edited_in() {
    let world = World::new();
    let decision = world.accepted("Keep one file");
    let file = back_up(&world, "before.db");
    world.edit(
        &world.file_of(&decision),
        "status: accepted",
        "status: deprecated",
    );
    world.cleo(&["restore", &file]).signed().succeeds();
    assert_eq!(world.decision(&decision)["status"], "accepted");
}

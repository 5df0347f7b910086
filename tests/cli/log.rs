//! The log: what it vouches for, and what comes back from it.

use std::fs;

use serde_json::json;

use crate::store::titles;
use crate::world::{World, each};

fn furnished() -> World {
    let world = World::new();
    let built = world.built();
    let waiting = world.add(json!({"title": "Waiting", "depends": [built.tasks[0]]}));
    world.cleo(&["note", &waiting, "Mind the locks"]).succeeds();
    world.cleo(&["remember", "Tests need UTC"]).succeeds();
    world
}

#[test]
fn a_change_of_any_field_behind_cleos_back_is_named_and_a_rebuild_undoes_it() {
    let world = furnished();
    let shown = || ["T002", "T004"].map(|task| world.task(task));
    let before = shown();
    for (breakage, named) in [
        ("DELETE FROM task_decisions", "link to a decision of T00"),
        ("DELETE FROM task_dependencies", "dependency of T00"),
        ("DELETE FROM task_notes", "the note on T004 is gone"),
        ("UPDATE task_notes SET text = 'Other'", "has the text"),
        (
            "UPDATE tasks SET title = 'Other' WHERE id = 'T002'",
            "the task T002 has the title \"Other\", but the log left it \"Schema\"",
        ),
        ("UPDATE tasks SET card = '' WHERE id = 'T002'", "card"),
        ("UPDATE tasks SET card = 'x' WHERE id = 'T004'", "card"),
        (
            "UPDATE task_decisions SET relationship = 'reviews'",
            "relationship",
        ),
        ("UPDATE brain_learnings SET confidence = 0.25", "L001"),
        (
            "INSERT INTO task_relations VALUES ('T002', 'relates-to', 'T004')",
            "the relation of T002 is in the store, but not in the log",
        ),
    ] {
        world.sql(breakage);
        // A specified task without its link also breaks an evidence rule.
        let code = if breakage == "DELETE FROM task_decisions" {
            84
        } else {
            20
        };
        world.cleo(&["audit", "verify"]).exits(code).says(named);
        world.cleo(&["doctor", "--rebuild"]).succeeds().says(named);
        assert_eq!(shown(), before, "{breakage}");
    }

    world.cleo(&["doctor"]).succeeds();
    assert_eq!(
        each(&world.ok("tasks.find", json!({"query": "locks"})), "id"),
        ["T004"]
    );
    world.supersede("ADR-001");
    world.cleo(&["start", "T002"]).exits(18);
}

#[test]
fn a_change_that_an_operation_has_overwritten_still_shows() {
    let world = World::new();
    world.add(json!({"title": "Proved", "governed": true}));
    world.sql("UPDATE tasks SET priority = 'low'");
    world.ok(
        "tasks.update",
        json!({"taskId": "T001", "priority": "high"}),
    );
    world
        .cleo(&["audit", "verify"])
        .exits(20)
        .says("the task T001 has the priority");

    world.cleo(&["doctor", "--rebuild"]).succeeds();
    world.verifies();
    let rebuilds = world.ok("admin.audit.list", json!({"eventType": "store_rebuilt"}));
    assert_eq!(rebuilds["total"], 1);
}

#[test]
fn an_edited_or_shortened_log_fails_verification() {
    for (breakage, named) in [
        (
            "UPDATE log_entries SET changes_json = replace(changes_json, 'First', 'Other')",
            "does not match its hash",
        ),
        (
            "DELETE FROM log_entries WHERE seq = 2",
            "log entry 2 is missing",
        ),
        (
            "DELETE FROM log_entries WHERE changes_json LIKE '%First%'",
            "the log ends at",
        ),
    ] {
        let world = World::new();
        world.add(json!({"title": "First"}));
        world.sql(breakage);
        world.cleo(&["audit", "verify"]).exits(20).says(named);

        // Only a SQLite store has a copy of its log.
        let rebuild = world.cleo(&["doctor", "--rebuild"]);
        if world.server.is_some() {
            rebuild.exits(20).says("cleo restore");
        } else {
            rebuild.succeeds().says(named);
            world.verifies();
        }
        assert_eq!(titles(&world), ["First"]);
    }
}

#[test]
fn an_entry_names_its_author_and_a_call_that_changes_nothing_leaves_none() {
    let world = World::new();
    world.cleo(&["add", "First"]).by("ada").succeeds();
    world.cleo(&["adr", "sync"]).succeeds();
    world.cleo(&["add", "Never", "--dry-run"]).succeeds();
    let last = "SELECT agent, operation FROM log_entries ORDER BY seq DESC LIMIT 1";
    assert_eq!(world.sql(last), ["ada|tasks.add"]);
}

fn first_day() -> World {
    let world = World::on_sqlite();
    world.set_policy("governed", "true");
    for title in ["One", "Two", "Three"] {
        world.cleo(&["add", title]).succeeds();
    }
    world
}

#[track_caller]
fn assert_all_is_back(world: &World) {
    assert_eq!(titles(world), ["One", "Two", "Three"]);
    assert_eq!(world.ok("admin.policy.show", json!({}))["governed"], true);
    assert_eq!(world.add(json!({"title": "Four"})), "T004");
    assert!(
        !world
            .git(&["status", "--porcelain", "-uall"])
            .contains("cleo.db")
    );
    world.verifies();
}

fn moved(world: &World) -> World {
    let moved = world.at(world.outside("moved"));
    fs::rename(&world.root, &moved.root).unwrap();
    moved
}

#[test]
fn any_command_brings_back_a_cleaned_store_also_after_a_move() {
    for is_moved in [false, true] {
        let world = first_day();
        world.commit();
        let world = if is_moved { moved(&world) } else { world };
        world.git(&["clean", "-fdxq"]);
        world
            .cleo(&["list"])
            .succeeds()
            .says("made again from the copy of its log");
        // What was only just brought back is not lost to an older snapshot.
        world.cleo(&["restore"]).signed().succeeds();
        assert_all_is_back(&world);
    }
}

#[test]
fn on_its_first_day_a_project_comes_back_with_its_config() {
    for way in [&["init"][..], &["doctor", "--rebuild"], &["restore"]] {
        let world = moved(&first_day());
        world.git(&["clean", "-fdxq"]);
        world
            .cleo(&["list"])
            .exits(8)
            .says("`cleo init`, which brings back");
        world.cleo(way).typing("restore").succeeds();
        assert_all_is_back(&world);
    }
}

#[test]
fn a_sparse_checkout_loses_nothing() {
    let world = first_day();
    world.write("src/main.rs", "");
    world.commit();
    let config = world.read(".cleo/config.toml");
    world.git(&["sparse-checkout", "set", "src"]);
    assert!(!world.root.join(".cleo/cleo.db").exists());

    world.cleo(&["init"]).succeeds();
    assert_eq!(world.read(".cleo/config.toml"), config);
    assert_all_is_back(&world);
}

#[test]
fn a_copied_clone_keeps_a_log_of_its_own() {
    let world = first_day();
    world.commit();
    let copy = world.at(world.outside("copy"));
    let copied = world
        .command("cp")
        .arg("-a")
        .args([&world.root, &copy.root])
        .status();
    assert!(copied.unwrap().success());
    copy.add(json!({"title": "Only in the copy"}));

    for clone in [&world, &copy] {
        clone.git(&["clean", "-fdxq"]);
    }
    assert_all_is_back(&world);
    assert_eq!(titles(&copy)[3], "Only in the copy");
}

#[test]
fn another_project_at_the_same_path_starts_empty() {
    let world = first_day();
    fs::remove_dir_all(&world.root).unwrap();
    fs::create_dir(&world.root).unwrap();
    world.git(&["init", "--quiet"]);
    world.cleo(&["init"]).succeeds();
    assert_eq!(titles(&world), [""; 0]);
}

#[test]
fn the_next_command_that_can_write_the_copy_catches_up() {
    let world = World::on_sqlite();
    world.set_policy("governed", "true");
    world.commit();
    world.write("no-folder", "");
    let sandboxed = |args| {
        world
            .cleo(args)
            .env("CLEO_HOME", world.root.join("no-folder"))
    };
    let adds = ["One", "Two", "Three"].map(|title| ["add", title]);
    for add in &adds {
        sandboxed(add).succeeds().never_says("warning");
    }
    sandboxed(&["doctor"])
        .succeeds()
        .says("lacks the latest writes");

    world.cleo(&["show", "T001"]).succeeds();
    world.git(&["clean", "-fdxq"]);
    assert_all_is_back(&world);
}

pub fn copy_of_log(world: &World) -> std::path::PathBuf {
    let folders = fs::read_dir(world.outside("home/.cleo/snapshots")).unwrap();
    let files = folders.flat_map(|folder| fs::read_dir(folder.unwrap().path()).unwrap());
    let mut files = files.map(|file| file.unwrap().path());
    files
        .find(|file| file.extension().is_some_and(|ending| ending == "jsonl"))
        .unwrap()
}

#[test]
fn a_line_that_a_kill_cut_short_is_left_out_and_a_damaged_one_is_named() {
    let world = first_day();
    world.commit();
    let copy = copy_of_log(&world);
    let whole = fs::read_to_string(&copy).unwrap();

    fs::write(&copy, whole.replace("Two", "Ten")).unwrap();
    world.git(&["clean", "-fdxq"]);
    world
        .cleo(&["list"])
        .exits(20)
        .says("is damaged")
        .says("cleo restore");

    fs::write(&copy, whole + "{\"uid\":\"01").unwrap();
    assert_all_is_back(&world);
    world.git(&["clean", "-fdxq"]);
    assert_eq!(titles(&world).len(), 4);
}

#[test]
fn a_damaged_file_or_a_dropped_table_is_made_again() {
    let breakages: [fn(&World); 2] = [
        |world| drop(world.sql("DROP TABLE sessions")),
        |world| {
            for log in ["-wal", "-shm"] {
                let _ = fs::remove_file(world.root.join(format!(".cleo/cleo.db{log}")));
            }
            world.write(".cleo/cleo.db", "not a database".repeat(500));
        },
    ];
    for breakage in breakages {
        let world = first_day();
        breakage(&world);
        world
            .cleo(&["doctor", "--rebuild"])
            .succeeds()
            .says("cleo.db-damaged");
        assert_all_is_back(&world);
    }
}

#[test]
fn a_check_that_cleans_the_checkout_loses_no_write() {
    let world = World::on_sqlite();
    world.commit();
    let task = world
        .add(json!({"title": "Tidy", "checks": [{"name": "clean", "command": "git clean -fdxq"}]}));
    world.cleo(&["done", &task]).succeeds();
    assert_eq!(world.task(&task)["status"], "done");
}

#[test]
fn what_a_store_held_before_it_had_a_log_must_agree_with_its_journal() {
    let world = World::on_sqlite();
    world.add(json!({"title": "Proved", "governed": true}));
    crate::store::downgrade(&world, 10);
    world.sql("UPDATE tasks SET governed = 0");
    world.cleo(&["audit", "verify"]).exits(20).says("T001");
}

#[test]
fn a_rebuild_drops_no_write_of_a_batch_and_hides_no_broken_rule() {
    let world = World::new();
    let lines = [
        json!({"operation": "tasks.add", "params": {"title": "Lost"}}),
        json!({"operation": "admin.rebuild"}),
    ];
    let batch = world
        .cleo(&["batch"])
        .input(format!("{}\n{}\n", lines[0], lines[1]));
    batch.exits(2).says("not in a batch");

    world.add(json!({"title": "Proved", "governed": true}));
    world.sql("UPDATE tasks SET governed = 0, status = 'ready'");
    world.cleo(&["done", "T001"]).succeeds();
    world
        .cleo(&["doctor", "--rebuild"])
        .exits(84)
        .says("still do not verify")
        .says("cleo restore");
}

#[test]
fn a_clone_that_takes_the_path_of_another_gets_its_own_store_back() {
    let world = first_day();
    let second = world.clone_as("second");
    second.cleo(&["init"]).succeeds();
    second.add(json!({"title": "Mine"}));
    fs::remove_dir_all(&world.root).unwrap();
    fs::rename(&second.root, &world.root).unwrap();
    world.git(&["clean", "-fdxq"]);
    assert_eq!(titles(&world), ["Mine"]);
}

#[test]
fn the_doctor_finds_a_damaged_copy_and_a_rebuild_writes_it_again() {
    let world = first_day();
    world.commit();
    let copy = copy_of_log(&world);
    fs::write(
        &copy,
        fs::read_to_string(&copy).unwrap().replace("Two", "Ten"),
    )
    .unwrap();
    world.cleo(&["doctor"]).exits(6).says("is damaged");
    world.cleo(&["doctor", "--rebuild"]).succeeds();
    world.git(&["clean", "-fdxq"]);
    assert_all_is_back(&world);
}

#[test]
fn an_older_file_of_the_store_gets_its_later_writes_back() {
    let world = World::on_sqlite();
    world.set_policy("governed", "true");
    world.add(json!({"title": "One"}));
    world.commit();
    world.git(&["stash", "--all"]);
    for title in ["Two", "Three"] {
        world.add(json!({"title": title}));
    }
    world.git(&["clean", "-fdxq"]);
    world.git(&["stash", "pop"]);
    world.cleo(&["list"]).succeeds().says("brought up to date");
    assert_all_is_back(&world);
}

#[test]
fn a_store_whose_copy_is_out_of_reach_is_not_replaced_in_silence() {
    let world = first_day();
    world.commit();
    world.git(&["clean", "-fdxq"]);
    let init_in = |home| world.cleo(&["init"]).env("CLEO_HOME", world.outside(home));
    init_in("tester.key/no-folder")
        .exits(8)
        .says("cannot be reached");

    init_in("other-home").succeeds();
    let listed = world.cleo(&["list"]).json().succeeds().envelope();
    let warning = listed["warnings"][0].as_str().unwrap();
    let kept = warning.split("`cleo restore ").nth(1).unwrap();
    let restore = world.cleo(&["restore", kept.trim_end_matches('`')]);
    restore.signed().succeeds().never_says("lacks writes");
    assert_all_is_back(&world);
}

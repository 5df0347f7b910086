//! `cleo doctor`: each fault is found, and its fix cures it.

use std::fs;

use serde_json::json;

use crate::store::titles;
use crate::world::{World, each};

/// Exactly these checks find something, and the text tells this.
#[track_caller]
fn finds(world: &World, checks: &[&str], told: &str) {
    let envelope = world.call("admin.doctor", json!({})).exits(6).envelope();
    let mut findings = envelope["error"]["details"]["findings"].clone();
    (findings.as_array_mut().unwrap()).retain(|finding| finding["fix"] != "run `cleo setup`");
    assert_eq!(each(&findings, "check"), checks, "{envelope}");
    world.cleo(&["doctor"]).exits(6).says(told);
}

#[track_caller]
fn is_clear(world: &World) {
    let mut findings = each(&world.ok("admin.doctor", json!({}))["findings"], "message");
    findings.retain(|message| !message.contains("no hook is installed"));
    assert_eq!(findings, [""; 0]);
}

#[test]
fn a_project_in_use_is_all_clear() {
    let world = World::new();
    let built = world.built();
    let task = world
        .add(json!({"title": "Größe™ of C++ isn't snake_case", "description": "日本語 İ 3.14"}));
    world.cleo(&["note", &task, "Measured twice"]).succeeds();
    world.ok(
        "tasks.update",
        json!({"taskId": task, "description": "Rewritten"}),
    );
    world.supersede(&built.decision);
    world.propose("Undecided");
    let ran = world.cleo(&["doctor"]).succeeds();
    ran.says("no hook is installed").never_says("All clear");
    world
        .cleo(&["setup", "claude", "git-hook", "ci"])
        .succeeds();
    world.cleo(&["doctor"]).succeeds().says("All clear");
    is_clear(&world);
    assert_eq!(world.ok("admin.doctor", json!({}))["healthy"], true);
}

#[test]
fn a_store_that_git_tracks_or_does_not_ignore() {
    let world = World::on_sqlite();
    world.write(".cleo/.gitignore", "cleo.db\n");
    finds(&world, &["git"], "does not ignore .cleo/cleo.db-wal");

    world.write(".cleo/.gitignore", "cleo.db*\n");
    world.git(&["add", "--force", ".cleo/cleo.db"]);
    finds(&world, &["git"], "rm --cached -f '.cleo/cleo.db*'");
    world.git(&["rm", "--cached", "-f", ".cleo/cleo.db*"]);
    is_clear(&world);
}

#[test]
fn a_missing_unreadable_or_foreign_store() {
    let world = World::on_sqlite();
    let clone = world.clone_as("clone");
    finds(&clone, &["store"], "cleo init");
    assert!(!clone.root.join(".cleo/cleo.db").exists());

    clone.write(".cleo/cleo.db", "not a database".repeat(500));
    fs::remove_file(clone.root.join(".cleo/.gitignore")).unwrap();
    finds(&clone, &["store", "git"], "cleo restore");

    world.write(
        ".cleo/config.toml",
        World::on_sqlite().read(".cleo/config.toml"),
    );
    finds(&world, &["store"], "belongs to the project");
}

#[test]
fn damage_in_a_store_that_still_opens_is_found_and_can_be_restored() {
    let world = World::on_sqlite();
    world.add(json!({"title": "Kept"}));
    world.cleo(&["backup"]).succeeds();
    let is_cured = || {
        finds(&world, &["store"], "cleo restore");
        world
            .cleo(&["restore"])
            .signed()
            .succeeds()
            .says("cleo.db-damaged");
        assert_eq!(titles(&world), ["Kept"]);
        is_clear(&world);
    };

    world.sql("DROP TABLE task_notes");
    is_cured();

    let number = |sql| world.sql(sql)[0].parse::<usize>().unwrap();
    let page = number("SELECT rootpage FROM sqlite_master WHERE name = 'idx_audit_entity'");
    let size = number("PRAGMA page_size");
    world.sql("PRAGMA wal_checkpoint(TRUNCATE)");
    let mut bytes = fs::read(world.root.join(".cleo/cleo.db")).unwrap();
    bytes[(page - 1) * size..page * size].fill(7);
    world.write(".cleo/cleo.db", bytes);
    is_cured();
}

#[test]
fn a_journal_that_does_not_verify() {
    let world = World::new();
    world.add(json!({"title": "Kept"}));
    world.sql("UPDATE tasks SET status = 'done'");
    finds(&world, &["journal"], "changed outside cleo");
}

#[test]
fn a_stale_index_is_rebuilt_by_fix() {
    let world = World::new();
    world.add(json!({"title": "Apples"}));
    world.add(json!({"title": "Pears"}));
    let found = || world.ok("tasks.find", json!({"query": "apples"}))["total"].take();
    world.sql(match world.server {
        Some(_) => "UPDATE search_index SET terms = 'plum' WHERE terms @@ 'appl'::tsquery",
        None => "UPDATE search_index SET terms = 'plum' WHERE terms = 'appl'",
    });
    finds(&world, &["index"], "stale for 1 record");
    world.cleo(&["doctor", "--fix", "--dry-run"]).exits(6);
    assert_eq!(found(), 0);

    world
        .cleo(&["doctor", "--fix"])
        .succeeds()
        .says("Fixed the index");
    assert_eq!(found(), 1);

    world.sql("DELETE FROM search_index");
    finds(&world, &["index"], "stale for 2 records");
    assert_eq!(world.ok("admin.reindex", json!({}))["records"], 2);
    is_clear(&world);
}

#[test]
fn hooks_that_were_set_up_and_are_gone() {
    let world = World::new();
    world.cleo(&["setup", "claude", "git-hook"]).succeeds();
    fs::remove_file(world.root.join(".claude/settings.json")).unwrap();
    finds(&world, &["hooks"], "cleo setup claude");
    world.cleo(&["setup", "claude"]).succeeds();

    fs::remove_file(world.root.join(".git/hooks/pre-commit")).unwrap();
    finds(&world, &["hooks"], "cleo setup git-hook");
    world.cleo(&["setup", "git-hook", "--remove"]).succeeds();
    is_clear(&world);
}

#[test]
fn hooks_that_would_help_are_only_advice() {
    let world = World::new();
    world.accept(&world.propose_in(
        &world.epic(),
        json!({"governs": ["src/**"], "forbid": ["unwrap"]}),
    ));
    world.write("CLAUDE.md", "Be brief.\n");
    world
        .cleo(&["doctor"])
        .succeeds()
        .says("cleo setup git-hook")
        .says("cleo setup claude");
    world.cleo(&["setup", "claude", "git-hook"]).succeeds();
    is_clear(&world);
}

#[test]
fn adr_files_that_are_not_synced() {
    let world = World::new();
    let file = world.file_of(&world.accepted("Keep one file"));
    fs::remove_file(world.root.join(&file)).unwrap();
    world.write("docs/adr/0007-use-queues.md", "# 7. Use queues\n\n## Status\n\nAccepted\n\n## Context\n\nLoad.\n\n## Decision\n\nQueues.\n");
    finds(&world, &["decisions"], "1 new, 1 missing or behind");
    assert!(!world.root.join(&file).exists());
    world.cleo(&["adr", "sync"]).succeeds();
    is_clear(&world);

    world.write(&file, world.read(&file) + "\nAn afterthought.\n");
    finds(&world, &["decisions"], "undo the edit");
}

#[test]
fn a_server_that_cannot_be_reached() {
    let mut world = World::on_sqlite();
    fs::create_dir(world.outside("no-server")).unwrap();
    world.server = Some(format!(
        "postgres:///team?user=me&host={}",
        world.outside("no-server").display()
    ));
    finds(&world, &["server"], "cannot connect");
}

#[test]
fn a_write_to_a_retired_file() {
    let world = World::new();
    world.write(".cleo/todo.json.bak", r#"{"tasks": []}"#);
    is_clear(&world);
    world.write(".cleo/todo.json", r#"{"tasks": []}"#);
    finds(&world, &["legacy"], "cleo migrate");
}

#[test]
fn notes_from_a_supersession_or_an_import_leave_the_index_sound() {
    let world = World::new();
    let built = world.built();
    world.cleo(&["start", &built.tasks[0]]).succeeds();
    world.supersede(&built.decision);

    let issue = json!({"id": "bd-1", "title": "Theirs", "status": "open", "issue_type": "task",
        "comments": [{"author": "one", "text": "Mind the kiln"}]});
    world.write("issues.jsonl", issue.to_string());
    world.cleo(&["import", "issues.jsonl"]).succeeds();
    assert_eq!(world.ok("tasks.find", json!({"query": "kiln"}))["total"], 1);

    world.cleo(&["start", "bd-1"]).succeeds();
    world.cleo(&["doctor"]).succeeds();
}

#[test]
fn a_lost_order_of_ready_work_is_found_and_rebuilt() {
    let world = World::new();
    let task = world.add(json!({"title": "Write the schema"}));
    world.sql("DELETE FROM task_ranks");
    finds(
        &world,
        &["index"],
        "the order of ready work is stale for 1 task",
    );

    world.cleo(&["doctor", "--fix"]).succeeds();
    is_clear(&world);
    world.cleo(&["next"]).succeeds().says(&task);
}

//! Memories that are checked against the code and the decisions that they cite.

use serde_json::{Value, json};

use crate::memory::{memory, remember};
use crate::world::{World, each};

const POOL: &str =
    "use std::io;\n\nconst SIZE: u32 = 8;\nconst WAIT: u32 = 30;\n\nfn open() {}\nfn close() {}\n";

fn with_pool() -> World {
    let world = World::new();
    world.write("src/pool.rs", POOL);
    world.commit();
    remember(
        &world,
        "The pool holds eight",
        &["--cite", "src/pool.rs:3-4"],
    );
    world
}

fn doubts(world: &World) -> Value {
    memory(world, "L001")["doubts"].clone()
}

fn told_of(world: &World, path: &str) -> Vec<String> {
    each(
        &world.ok("check.context", json!({"paths": [path]}))["memories"],
        "id",
    )
}

#[test]
fn a_change_of_the_cited_lines_is_a_doubt_until_it_is_confirmed_and_a_move_is_none() {
    let world = with_pool();
    remember(
        &world,
        "Ask before a change of the pool",
        &["--path", "src"],
    );
    world.write(
        "src/pool.rs",
        format!("\u{feff}// The pool.\n{POOL}").replace('\n', "\r\n"),
    );
    assert_eq!(doubts(&world), json!([]));
    assert_eq!(
        world.ok("memory.check", json!({}))["followed"],
        json!(["L001"])
    );
    let recalled = || each(&world.ok("memory.search", json!({"query": "pool"})), "id");
    assert_eq!(recalled(), ["L001", "L002"]);
    assert_eq!(told_of(&world, "src/pool.rs"), ["L001", "L002"]);

    world.edit("src/pool.rs", "= 8", "= 16");
    assert_eq!(doubts(&world), json!(["src/pool.rs:4-5 has changed"]));
    assert_eq!(recalled(), ["L002", "L001"]);
    assert_eq!(told_of(&world, "src/pool.rs"), ["L002", "L001"]);
    let task = world.add(json!({"title": "Tune it", "files": ["src/pool.rs"]}));
    for command in [
        &["claim", &task][..],
        &["briefing"],
        &["recall", "pool"],
        &["context", "src/pool.rs"],
        &["memory", "list"],
        &["memory", "check"],
    ] {
        world.cleo(command).succeeds().says("doubtful");
    }
    world
        .cleo(&["suggest"])
        .succeeds()
        .says("Confirm or forget L001");

    world.cleo(&["memory", "confirm", "L001"]).succeeds();
    assert_eq!(doubts(&world), json!([]));
    world.verifies();
}

#[test]
fn a_memory_follows_its_file_through_renames_and_doubts_its_removal() {
    let world = with_pool();
    world.git(&["mv", "src/pool.rs", "src/link.rs"]);
    assert_eq!(doubts(&world), json!([]));
    world.commit();
    world.git(&["mv", "src/link.rs", "db.rs"]);
    world.commit();
    assert_eq!(told_of(&world, "db.rs"), ["L001"]);
    let task = world.add(json!({"title": "Tune it", "files": ["db.rs"]}));
    world
        .cleo(&["claim", &task])
        .succeeds()
        .says("holds eight")
        .never_says("doubtful");

    world
        .cleo(&["memory", "check"])
        .succeeds()
        .says("Doubtful: 0 of");
    world.edit("db.rs", "fn open", "pub fn open");
    assert_eq!(told_of(&world, "db.rs"), ["L001"]);
    world.git(&["rm", "--quiet", "--force", "db.rs"]);
    assert_eq!(doubts(&world), json!(["db.rs is gone"]));
    // As on a branch from before the rename.
    world.write("src/pool.rs", POOL);
    assert_eq!(doubts(&world), json!([]));
}

#[test]
fn the_end_of_a_cited_decision_is_a_doubt() {
    let world = World::new();
    let decision = world.accepted("Keep one file");
    remember(&world, "A backup is one copy", &["--cite", &decision]);
    assert_eq!(doubts(&world), json!([]));
    world.supersede(&decision);
    assert_eq!(doubts(&world), json!(["ADR-001 is superseded"]));
    world.cleo(&["memory", "confirm", "L001"]).succeeds();
    assert_eq!(doubts(&world), json!([]));
}

#[test]
fn citations_travel_without_the_code_and_are_checked_where_they_arrive() {
    let world = with_pool();
    world.ok("admin.export", json!({"path": "all.jsonl"}));
    assert!(!world.read("all.jsonl").contains("SIZE"));
    let other = World::new();
    other.ok(
        "admin.import",
        json!({"path": world.root.join("all.jsonl")}),
    );
    assert_eq!(doubts(&other), json!(["src/pool.rs is gone"]));
    other.write("src/pool.rs", POOL);
    assert_eq!(doubts(&other), json!([]));
}

#[test]
fn a_citation_of_nothing_or_of_what_is_outside_is_refused() {
    let world = with_pool();
    std::fs::write(world.outside("beside.txt"), "text").unwrap();
    for (target, cause) in [
        ("src/gone.rs", "is no file of the project"),
        ("src", "is no file of the project"),
        ("../beside.txt", "is no file of the project"),
        ("src/pool.rs:0", "which has 7 lines"),
        ("src/pool.rs:5-3", "which has 7 lines"),
        ("src/pool.rs:7-8", "which has 7 lines"),
        ("ADR-009", "ADR-009"),
    ] {
        world
            .cleo(&["remember", "x", "--cite", target])
            .run()
            .says(cause);
    }
    let cites = json!([{"kind": "code", "path": "../beside.txt", "digest": "0"}]);
    let line = json!({"insight": "x", "source": "s", "confidence": 1, "cites": cites});
    world.write("in.jsonl", line.to_string());
    let import = world.cleo(&["memory", "import", "--input", "in.jsonl"]);
    import.exits(6).says("no path within the project");
    assert_eq!(world.ok("memory.list", json!({}))["total"], 1);
}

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
fn confirming_on_a_branch_raises_no_doubt_on_the_others() {
    let world = with_pool();
    remember(&world, "It is small", &["--cite", "src/pool.rs"]);
    world.git(&["switch", "--quiet", "--create", "longer"]);
    world.edit("src/pool.rs", "= 30", "= 60");
    world.commit();
    for id in ["L001", "L002"] {
        world.cleo(&["memory", "confirm", id]).succeeds();
    }
    let doubtful = || each(&world.ok("memory.check", json!({})), "id");
    for branch in ["main", "longer"] {
        world.git(&["switch", "--quiet", branch]);
        assert_eq!(doubtful(), [""; 0], "{branch}");
    }
    world.edit("src/pool.rs", "= 8", "= 16");
    assert_eq!(doubtful(), ["L001", "L002"]);
}

#[test]
fn a_glob_typed_in_a_sub_folder_starts_there() {
    let world = with_pool();
    let below = world.at(world.root.join("src"));
    remember(&below, "No panics", &["--path", "*.rs"]);
    assert_eq!(memory(&world, "L002")["paths"], json!(["src/*.rs"]));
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
    let deprecate = ["adr", "deprecate", &decision, "--reason", "Old"];
    let preview = world.cleo(&deprecate).typing("no").run();
    preview.says("become doubtful: L001");
    world.supersede(&decision);
    world
        .cleo(&["remember", "It was one file", "--cite", &decision])
        .succeeds()
        .says("ADR-001 is superseded by ADR-002 already")
        .says("ADR-001 \"Keep one file\"");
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

#[test]
fn a_copy_that_was_there_already_does_not_stand_in_for_a_changed_line() {
    let world = World::new();
    let twins = "def a():\n    return True\n\ndef b():\n    return True\n";
    world.write("f.py", twins);
    remember(&world, "b always says yes", &["--cite", "f.py:5"]);
    world.write("f.py", format!("#\n#\n#\n#\n{twins}"));
    let checked = world.ok("memory.check", json!({}));
    assert_eq!(checked["total"], 0);
    world.cleo(&["show", "L001"]).succeeds().says("f.py:9");

    world.edit("f.py", "b():\n    return True", "b():\n    return False");
    assert_eq!(doubts(&world), json!(["f.py:9 has changed"]));
}

#[test]
fn confirming_finds_lines_that_have_both_moved_and_changed() {
    let world = with_pool();
    let edited = POOL.replace("= 8;", "= 16;\nconst SPARE: u32 = 1;");
    world.write("src/pool.rs", format!("// One.\n// Two.\n{edited}"));
    world
        .cleo(&["memory", "confirm", "L001"])
        .succeeds()
        .says("src/pool.rs:5-7, which begins `const SIZE: u32 = 16;`");
    world.edit("src/pool.rs", "= 30", "= 5");
    assert_eq!(doubts(&world), json!(["src/pool.rs:5-7 has changed"]));
}

#[test]
fn a_renamed_file_keeps_its_memories_through_edits() {
    let world = with_pool();
    remember(&world, "It is fragile", &["--path", "src/pool.rs"]);
    world.write("src/other.rs", format!("{POOL}// Not the same file.\n"));
    world.commit();
    world.git(&["mv", "src/pool.rs", "src/link.rs"]);
    world.commit();
    world.write("src/link.rs", format!("{}{POOL}", "// more\n".repeat(40)));
    world.commit();

    assert_eq!(doubts(&world), json!([]));
    assert!(told_of(&world, "src/other.rs").is_empty());
    let context = world.cleo(&["context", "src/link.rs"]).succeeds();
    context.says("about src/link.rs:43-44");
    world.ok("memory.check", json!({}));
    let mut told = told_of(&world, "src/link.rs");
    told.sort();
    assert_eq!(told, ["L001", "L002"]);
}

#[test]
fn a_correction_reaches_the_file_that_the_old_memory_cited() {
    let world = with_pool();
    world
        .cleo(&["remember", "It holds sixteen", "--replaces", "L001"])
        .succeeds()
        .says("cleo memory confirm L002 --cite");
    assert_eq!(told_of(&world, "src/pool.rs"), ["L002"]);
}

#[test]
fn a_file_is_found_however_its_path_is_typed() {
    let world = with_pool();
    let absolute = world.root.join("src/pool.rs");
    remember(&world, "Absolute", &["--path", absolute.to_str().unwrap()]);
    let below = world.at(world.root.join("src"));
    remember(&below, "Near", &["--path", "pool.rs"]);
    remember(&below, "Cited", &["--cite", "pool.rs:1"]);
    assert_eq!(told_of(&world, "src/pool.rs").len(), 4);

    world.write("app/[id]/page.tsx", "export {}\n");
    let odd = remember(&world, "Odd", &["--cite", "app/[id]/page.tsx"]);
    assert_eq!(told_of(&world, "app/[id]/page.tsx"), [odd]);
}

#[test]
fn what_confirmed_lines_once_were_does_not_count_elsewhere() {
    let world = World::new();
    let code = |timeout: u32| format!("fn a() {{\n    wait({timeout});\n}}\n");
    world.write("a.rs", code(30));
    remember(&world, "It waits", &["--cite", "a.rs:2"]);
    world.write("a.rs", code(60));
    world.cleo(&["memory", "confirm", "L001"]).succeeds();

    world.write("a.rs", code(0) + "fn b() {\n    wait(30);\n}\n");
    assert_eq!(each(&world.ok("memory.check", json!({})), "id"), ["L001"]);
}

#[test]
fn a_confirmed_memory_follows_the_rename_of_a_rewritten_file() {
    let world = World::new();
    let code = |word: &str| {
        format!("// {word} one here\n// {word} two here\n// {word} three here\nwait();\n")
    };
    world.write("a.rs", code("earlier"));
    world.commit();
    remember(&world, "It waits", &["--cite", "a.rs:4"]);
    world.write("a.rs", code("later"));
    world.cleo(&["memory", "confirm", "L001"]).succeeds();
    world.commit();

    world.git(&["mv", "a.rs", "b.rs"]);
    world.commit();
    world.cleo(&["context", "b.rs"]).succeeds().says("It waits");
}

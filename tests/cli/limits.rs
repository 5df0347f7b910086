//! Input at and past the stated limits, under a cap on memory and time.

use std::fs::File;

use serde_json::{Value, json};

use crate::faults::shell;
use crate::store::titles;
use crate::world::{Ran, World};

/// 512 MiB of data, and 20 seconds of processor time.
fn capped(world: &World, line: &str) -> Ran {
    shell(
        world,
        "",
        &format!("ulimit -d 524288; ulimit -t 20; {line}"),
    )
}

#[track_caller]
fn assert_refused(ran: Ran, cause: &str) {
    assert!((2..=10).contains(&ran.says(cause).says("fix").code));
}

fn adding(world: &World, task: Value) -> Ran {
    world.write("task.json", task.to_string());
    capped(world, "cleo call tasks.add - < task.json")
}

fn batch_of(world: &World, count: usize, task: impl Fn(usize) -> Value) -> Ran {
    let line = |n| format!("{}\n", json!({"operation": "tasks.add", "params": task(n)}));
    world.write("batch.jsonl", (1..=count).map(line).collect::<String>());
    capped(world, "cleo batch < batch.jsonl")
}

/// Eight GiB that take no room on the disk.
fn make_huge(world: &World, file: &str) {
    world.write(file, "");
    let file = File::options().write(true).open(world.root.join(file));
    file.unwrap().set_len(8 << 30).unwrap();
}

#[test]
fn text_and_lists_are_taken_up_to_their_limits() {
    let world = World::new();
    let task = |field: &str, size: usize| {
        let mut task = json!({"title": "Large"});
        task[field] = match field {
            "title" => "é".repeat(size).into(),
            "description" => "x".repeat(size).into(),
            _ => (0..size).map(|n| format!("l{n}")).collect(),
        };
        task
    };
    for (field, limit, cause) in [
        ("title", 1_000, "longer than 1000 characters"),
        ("description", 1 << 20, "larger than 1 MiB"),
        ("labels", 10_000, "more than 10000 items"),
    ] {
        assert_eq!(adding(&world, task(field, limit)).code, 0, "{field}");
        assert_refused(adding(&world, task(field, limit + 1)), cause);
    }
    assert_eq!(titles(&world).len(), 3);
}

#[test]
fn endless_deep_or_overlong_json_is_refused() {
    let world = World::new();
    let endless = capped(&world, "yes | cleo call tasks.add -");
    assert_refused(endless, "larger than 16 MiB");
    let long = capped(&world, "yes {} | head -n 1000001 | cleo batch");
    assert_refused(long, "more than 1000000 lines");

    let deep = format!("{{\"tasks\":{}", "[".repeat(1 << 20));
    world.write(".cleo/todo.json", deep);
    for line in [
        "cleo call tasks.add - < $f",
        "cleo batch < $f",
        "cleo migrate",
        "cleo import $f --from taskmaster",
    ] {
        let ran = capped(&world, &format!("f=.cleo/todo.json; {line}"));
        assert_refused(ran, "recursion limit");
    }
    assert!(titles(&world).is_empty());
}

#[test]
fn a_huge_file_is_refused_without_being_read() {
    let world = World::new();
    for (file, command, cause) in [
        ("huge.jsonl", "import huge.jsonl --from cleo", "first line"),
        ("huge.jsonl", "import huge.jsonl --from beads", "16 MiB"),
        ("huge.jsonl", "memory import -i huge.jsonl", "16 MiB"),
        ("huge.json", "import huge.json --from taskmaster", "64 MiB"),
        ("huge.md", "adr propose huge.md", "4 MiB"),
        (".cleo/records.jsonl", "sync", "first line"),
        (".cleo/todo.json", "migrate", "256 MiB"),
        (".cleo/config.toml", "list", "4 MiB"),
    ] {
        make_huge(&world, file);
        assert_refused(capped(&world, &format!("cleo {command}")), cause);
    }
}

#[test]
fn a_huge_or_deep_adr_file_is_named_and_the_rest_is_read() {
    let world = World::new();
    make_huge(&world, &world.file_of(&world.accepted("Keep one file")));
    let deep = format!("---\na: {}\n---\n# Deep\n", "[".repeat(1 << 20));
    world.write("docs/decisions/0002-deep.md", deep);

    let ran = capped(&world, "cleo adr sync");
    assert_eq!(ran.says("4 MiB").says("0002-deep.md").code, 0);
    assert_eq!(world.decision("ADR-002")["title"], "Deep");
}

#[test]
fn the_hierarchy_has_a_hundred_levels() {
    let world = World::new();
    let below =
        |n: usize| json!({"title": "Level", "parent": (n > 1).then(|| format!("T{}", n - 1))});
    assert_eq!(batch_of(&world, 100, below).code, 0);
    assert_refused(adding(&world, below(101)), "100 levels");
}

#[test]
fn the_highest_id_does_not_end_the_count() {
    let world = World::new();
    let last = json!({"tasks": [{"id": "T4294967295", "title": "Last", "status": "pending"}]});
    world.write(".cleo/todo.json", last.to_string());
    world.cleo(&["migrate"]).succeeds();
    world.write(
        "docs/adr/4294967295-last.md",
        "# Last\n\nStatus: accepted\n",
    );
    world.cleo(&["adr", "sync"]).succeeds();
    world.propose("One more");
    world.verifies();
}

/// The stack is too small for a frame of 260 bytes for each task.
#[test]
fn a_long_chain_of_dependencies_overflows_no_stack() {
    const LENGTH: usize = 1_500;
    let (world, other) = (World::new(), World::new());
    let step = |n: usize| match n {
        1 => json!({"title": "Chain", "type": "epic"}),
        2 => json!({"title": "Step", "parent": "T1"}),
        _ => json!({"title": "Step", "parent": "T1", "depends": [format!("T{}", n - 1)]}),
    };
    assert_eq!(batch_of(&world, LENGTH, step).code, 0);

    let on_a_small_stack = |world: &World, command: &str| {
        capped(
            world,
            &format!("ulimit -s 384; last=T{LENGTH}; cleo {command}"),
        )
    };
    for command in [
        "next",
        "blockers",
        "blockers $last",
        "tasks depends $last",
        "tree",
        "waves T1",
        "impact T2",
        "what-if cancel T2",
        "what-if finish T2",
        "orchestrate analyze T1",
        "sync",
        "audit verify",
    ] {
        let ran = on_a_small_stack(&world, command);
        assert_eq!(ran.code, 0, "{command}: {}", ran.stderr);
    }
    assert_eq!(
        on_a_small_stack(&world, "update T2 --depends $last").code,
        14
    );

    other.write("chain.jsonl", world.read(".cleo/records.jsonl"));
    assert_eq!(on_a_small_stack(&other, "import chain.jsonl").code, 0);
    assert_eq!(other.ok("tasks.next", json!({}))["total"], 1);
}

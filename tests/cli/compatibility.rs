//! What earlier versions wrote and offered is still read and offered.

mod surface;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::world::{World, each};
use surface::Surface;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/compatibility");
const RENEW: &str = "CLEO_RENEW_SURFACE=1 cargo test --test cli compatibility::";

pub fn fixture(file: &str) -> PathBuf {
    Path::new(FIXTURES).join(file)
}

/// Each version's file of this name.
fn each_versions(name: &str) -> Vec<PathBuf> {
    let versions = fs::read_dir(FIXTURES).unwrap();
    let files = versions.map(|version| version.unwrap().path().join(name));
    let files: Vec<_> = files.filter(|file| file.exists()).collect();
    assert!(!files.is_empty(), "no version has {name}");
    files
}

pub fn unpacked(project: &Path) -> World {
    let world = World::before_init().with_sqlite();
    let tar = world.command("tar").arg("-xzf").arg(project).status();
    assert!(tar.unwrap().success());
    world
}

pub fn json_lines(file: &Path) -> Vec<Value> {
    let text = fs::read_to_string(file).unwrap();
    let lines = text.lines();
    lines.map(|line| line.parse().unwrap()).collect()
}

/// Fields may have been added since, and a search's scores are free to change.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(fields)) => {
            for (name, then) in fields.iter().filter(|(name, _)| *name != "score") {
                let place = format!("{place}.{name}");
                let now = now.get(name).unwrap_or_else(|| panic!("{place} is gone"));
                assert_holds(now, then, &place);
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            let pairs = now.iter().zip(then);
            pairs.for_each(|(now, then)| assert_holds(now, then, &format!("{place}[]")));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

/// It answers as the binary that wrote it did.
pub fn assert_whole(world: &World, project: &Path) {
    let asked = json_lines(&project.with_file_name("answers.jsonl"));
    let line = |one: &Value| json!({"operation": one["operation"], "params": one["params"]});
    let lines: String = asked.iter().map(|one| format!("{}\n", line(one))).collect();
    let answers = world.cleo(&["batch"]).input(lines).succeeds().result();

    for (place, one) in asked.iter().enumerate() {
        let question = format!("{} {}", project.display(), line(one));
        let now = &answers["items"][place]["result"];
        assert_holds(now, &one["answer"]["result"], &question);
    }
    world.verifies();
}

#[test]
fn every_earlier_store_opens_whole_verifies_and_takes_writes() {
    for project in each_versions("project.tar.gz") {
        let world = unpacked(&project);
        assert_whole(&world, &project);
        let synced = world.ok("admin.adr.sync", json!({}));
        assert_eq!(
            (&synced["unchanged"], &synced["rewritten"]),
            (&json!(5), &json!(0))
        );

        world.cleo(&["start", "T003"]).succeeds();
        world.cleo(&["remember", "Locks are slow"]).succeeds();
        world
            .cleo(&["adr", "supersede", "ADR-004", "--by", "ADR-005"])
            .typing("ADR-004")
            .succeeds();
        world.cleo(&["done", "T003"]).exits(18);
        assert_eq!(world.add(json!({"title": "Since"})), "T009");
        world.cleo(&["doctor"]).succeeds();
    }
}

#[test]
fn every_earlier_export_arrives_whole() {
    let kinds = |export: &Path| {
        let mut counts = BTreeMap::new();
        for line in json_lines(export) {
            *counts.entry(line["record"].to_string()).or_insert(0) += 1;
        }
        counts
    };
    for export in each_versions("export.jsonl") {
        let world = World::new();
        world.ok("admin.import", json!({"path": export}));
        world.verifies();

        let listed = &json_lines(&export.with_file_name("answers.jsonl"))[0]["answer"]["result"];
        let tasks = world.ok("tasks.list", json!({}));
        for field in ["id", "uid", "title", "status", "parent", "labels"] {
            assert_eq!(each(&tasks, field), each(listed, field));
        }

        world.ok("admin.export", json!({"path": "again.jsonl"}));
        let again = kinds(&world.root.join("again.jsonl"));
        for (kind, count) in kinds(&export) {
            assert!(again.get(&kind) >= Some(&count), "{kind}: {again:?}");
        }
    }
}

#[test]
fn no_operation_field_command_or_flag_is_removed_renamed_or_retyped() {
    let binary = std::env::var("CLEO_SURFACE_OF");
    let now = Surface::of(binary.as_deref().unwrap_or(env!("CARGO_BIN_EXE_cleo")));

    let latest = fixture("surface.txt");
    for file in each_versions("surface.txt").iter().chain([&latest]) {
        let before = Surface::parse(&fs::read_to_string(file).unwrap());
        let breaks = now.breaks_of(&before).join("\n");
        assert!(breaks.is_empty(), "against {}:\n{breaks}", file.display());
    }

    if std::env::var_os("CLEO_RENEW_SURFACE").is_some() {
        fs::write(latest, now.text()).unwrap();
    } else if fs::read_to_string(latest).unwrap() != now.text() {
        // Not by `eprintln!`, which the harness hides for a test that passes.
        writeln!(std::io::stderr(), "\nThe surface has grown: run `{RENEW}`").unwrap();
    }
}

#[test]
fn the_comparison_tells_a_break_from_an_addition() {
    let before = "operation a.b: params=@In result=@Out\n\
        type In: title=string size=@Size?\n\
        type Out: id=string children=@Out[]\n\
        type Size: s=word m=word\n\
        command a: 1=value --all=switch?\n";
    for (old, new, is_break) in [
        ("Size", "Effort", false),
        ("title=string", "title=string? note=string?", false),
        ("id=string", "id=string count=integer", false),
        ("m=word", "m=word l=word", false),
        ("@Size?", "string?", false),
        ("@Out[]", "string[]", true),
        ("result=@Out", "result=@Out|@In", false),
        ("id=string", "id=string|integer", true),
        ("a.b", "a.c", true),
        ("title=", "name=", true),
        ("title=string", "title=string note=string", true),
        ("@Size?", "@Size", true),
        (" m=word", "", true),
        ("id=string", "id=integer", true),
        ("id=string", "id=string?", true),
        ("@Out[]", "@Out", true),
        ("--all=switch", "--all=value", true),
    ] {
        let breaks = Surface::parse(&before.replace(old, new)).breaks_of(&Surface::parse(before));
        assert_eq!(!breaks.is_empty(), is_break, "{new}: {breaks:?}");
    }
}

//! A machine that fails: its disk, its pipes, its clock. And text that would redraw a terminal.

#[path = "../../crates/formats/tests/formats/mutation.rs"]
mod mutation;

use std::fs::{self, File};
use std::io::Read;
use std::process::{Command, Stdio};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use serde_json::json;

use crate::compatibility::{fixture, json_lines};
use crate::store::titles;
use crate::world::{Ran, World};

const CLEO: &str = env!("CARGO_BIN_EXE_cleo");

/// For the project of [`busy`].
const READS: &[&str] = &[
    "list",
    "show T002",
    "next",
    "tree",
    "blockers",
    "find schema",
    "briefing",
    "status",
    "inbox",
    "adr list",
    "adr show ADR-001",
    "why T002",
    "recall locks",
    "similar T002",
    "impact ADR-001",
    "timeline T002",
    "what-if supersede ADR-001",
    "waves T001",
    "prompt T002",
    "suggest",
    "risk T002",
    "audit verify",
    "doctor",
];
const WRITES: &[&str] = &[
    "add More",
    "claim T002",
    "note T002 Noted",
    "abort T003 --reason Unclear",
    "remember Patience",
    "session start",
    "session end",
    "agent add writer --command true",
    "import issues.jsonl",
    "migrate",
    "export out.jsonl",
    "export beads.jsonl --to beads",
    "sync",
    "backup copy.db",
    "memory export --all --output brain",
    "adr new Another",
];

fn busy(world: World) -> World {
    world.built();
    world.cleo(&["remember", "Locks are slow"]).succeeds();
    let issue = json!({"id": "bd-1", "title": "Theirs", "status": "open", "issue_type": "task"});
    world.write("issues.jsonl", issue.to_string());
    let old = json!({"tasks": [{"id": "T090", "title": "Old", "status": "pending"}]});
    world.write(".cleo/todo.json", old.to_string());
    world
}

/// Runs a shell line in which `cleo` is the binary, behind `wrapper` if there is one.
pub fn shell(world: &World, wrapper: &str, line: &str) -> Ran {
    let mut command = world.command("sh");
    let script = format!("cleo() {{ {wrapper} \"$0\" \"$@\"; }}; {line}");
    finish(command.args(["-c", &script, CLEO]).stdout(Stdio::piped()))
}

fn finish(command: &mut Command) -> Ran {
    let command = command.stdin(Stdio::null()).stderr(Stdio::piped());
    Ran::of(command.spawn().unwrap())
}

/// It carried on, or named a cause and a fix.
#[track_caller]
fn assert_clear(command: &str, ran: &Ran) {
    let is_explained = ran.stderr.contains("error: ") && ran.stderr.contains("fix: ");
    assert!(
        ran.code == 0 || (1..100).contains(&ran.code) && is_explained,
        "{command}: {ran:?}"
    );
}

/// A write past this many blocks of 512 bytes fails, as on a full disk.
fn with_room_for(world: &World, blocks: u64, command: &str) -> Ran {
    shell(
        world,
        "",
        &format!("trap '' XFSZ; ulimit -f {blocks}; cleo {command}"),
    )
}

#[test]
fn on_a_full_disk_a_write_is_stored_or_refused_and_the_store_stays_sound() {
    let world = busy(World::on_sqlite());
    let entries = || world.sql("SELECT COUNT(*) FROM audit_logs");
    let mut refused = 0;
    for command in WRITES {
        // No room for the log's index; for the log; for more than a small change.
        for blocks in [1, 64, 160] {
            let before = entries();
            let ran = with_room_for(&world, blocks, command);
            assert_clear(command, &ran);
            if ran.code == 0 {
                break;
            }
            assert_eq!(entries(), before, "{command}: {ran:?}");
            refused += 1;
        }
    }
    assert!(refused >= WRITES.len());

    for command in READS {
        assert_clear(command, &with_room_for(&world, 64, command));
    }
    assert!(
        !world
            .git(&["status", "--short", "-uall"])
            .contains("draft-")
    );
    world.add(json!({"title": "With room again"}));
    world.verifies();
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_an_error() {
    let world = World::new();
    for command in ["add Kept", "list", "list --json", "--help"] {
        let ran = shell(&world, "", &format!("cleo {command} > /dev/full"));
        assert_eq!(ran.says("cannot write the output").code, 3, "{command}");
    }
    assert_eq!(titles(&world), ["Kept"]);
}

#[test]
fn export_import_backups_and_signing_need_no_temporary_folder() {
    let (world, other) = (World::on_sqlite(), World::on_sqlite());
    let without =
        |world: &World, args: &[&str]| world.cleo(args).env("TMPDIR", world.outside("missing"));
    // More than a transaction holds in memory.
    let long = json!({"title": "Long", "description": "x".repeat(900_000)});
    let line = json!({"operation": "tasks.add", "params": long});
    let lines = format!("{line}\n").repeat(10);
    without(&world, &["batch"]).input(lines).succeeds();

    let export = world.outside("export.jsonl");
    let export = export.to_str().unwrap();
    without(&world, &["export", export, "--dry-run"]).succeeds();
    without(&world, &["export", export]).succeeds();
    without(&other, &["import", export]).succeeds();
    assert_eq!(other.sql("SELECT COUNT(*) FROM tasks"), ["10"]);

    let world = World::on_sqlite();
    without(&world, &["backup", "copy.db"]).succeeds();
    world.add(json!({"title": "Later"}));
    without(&world, &["restore", "copy.db"]).signed().succeeds();
    assert_eq!(world.sql("SELECT COUNT(*) FROM tasks"), ["0"]);
    without(&world, &["doctor"]).succeeds();
    let mut left = fs::read_dir(world.root.join(".cleo")).unwrap().flatten();
    assert!(!left.any(|it| it.file_name().to_string_lossy().contains("scratch")));
}

/// Root heeds permissions only once it has given up the right to pass them.
pub fn with_read_only(world: &World, folder: &str, command: &str) -> Ran {
    let wrapper = match rustix::process::geteuid().is_root() {
        true => "setpriv --bounding-set=-dac_override --inh-caps=-dac_override",
        false => "",
    };
    let line = format!(
        "chmod -R a-w {folder}; cleo {command}; code=$?; chmod -R u+w {folder}; exit $code"
    );
    shell(world, wrapper, &line)
}

#[test]
fn a_read_only_project_can_be_read_and_refuses_writes_by_name() {
    let world = busy(World::on_sqlite());
    world.cleo(&["session", "start"]).succeeds();
    for command in READS {
        assert_clear(command, &with_read_only(&world, ".", command));
    }
    with_read_only(&world, ".", "list").says("Schema");
    for command in WRITES.iter().filter(|write| **write != "session start") {
        let ran = with_read_only(&world, ".", command);
        assert_clear(command, &ran);
        assert_eq!(ran.code, 3, "{command}: {ran:?}");
    }
    assert_eq!(titles(&world), ["Storage", "Schema", "Queries"]);
    world.verifies();
}

#[test]
fn an_approval_stands_when_its_file_cannot_be_written_and_a_sync_makes_up_for_it() {
    let world = World::new();
    let file = world.file_of(&world.propose("Keep one file"));
    let accept = format!("adr accept ADR-001 --key {}", world.key("tester"));
    let ran = with_read_only(&world, "docs", &accept);
    assert_eq!(ran.says("cleo adr sync").code, 0);
    assert!(world.read(&file).contains("status: proposed"));

    let left_by_a_kill = "docs/decisions/.cleo-draft-a1B2c3";
    world.write(left_by_a_kill, "---\nid: ADR");
    world.cleo(&["adr", "sync"]).succeeds();
    assert!(world.read(&file).contains("status: accepted"));
    assert!(!world.root.join(left_by_a_kill).exists());
}

#[test]
fn a_draft_that_cannot_be_written_is_an_error() {
    let world = World::new();
    world.cleo(&["adr", "new", "First"]).succeeds();
    let ran = with_read_only(&world, ".cleo/drafts", "adr new Second");
    assert_eq!(ran.says("cannot write").never_says("Drafted").code, 3);
}

#[test]
fn damage_anywhere_in_the_store_is_an_error_or_goes_unread() {
    let world = busy(World::on_sqlite());
    world.sql("PRAGMA wal_checkpoint(TRUNCATE)");
    let store = world.root.join(".cleo/cleo.db");
    let sound = fs::read(&store).unwrap();

    let mut random = fastrand::Rng::with_seed(2);
    let mut refused = 0;
    for command in READS.iter().chain(WRITES) {
        let mut damaged = sound.clone();
        match random.usize(..4) {
            0 => damaged.truncate(random.usize(1..sound.len())),
            1 => damaged[4096 * random.usize(1..sound.len() / 4096)..].fill(0),
            _ => (0..300).for_each(|_| damaged[random.usize(100..sound.len())] = random.u8(..)),
        }
        let _ = fs::remove_file(store.with_extension("db-wal"));
        fs::write(&store, damaged).unwrap();

        let ran = shell(&world, "", &format!("ulimit -t 20; cleo {command}"));
        assert_clear(command, &ran);
        refused += usize::from(ran.code != 0);
    }
    assert!(refused > 10);
}

#[test]
fn a_damaged_export_is_taken_or_refused_and_leaves_a_store_that_works() {
    let lines = json_lines(&fixture("schema-9/export.jsonl"));
    let is_wanted = |line: &serde_json::Value| line["record"] != "journal";
    let records: Vec<_> = lines.into_iter().filter(is_wanted).collect();
    let rounds = std::env::var("CLEO_FUZZ").map_or(6, |rounds| rounds.parse().unwrap());

    for seed in 0..rounds {
        let (world, mut records) = (World::new(), records.clone());
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..3 {
            let line = random.usize(1..records.len() - 1);
            mutation::of_json(&mut random, &mut records[line]);
        }
        let text: String = records.iter().map(|line| format!("{line}\n")).collect();
        world.write("export.jsonl", text);

        let imported = world.cleo(&["import", "export.jsonl"]).run();
        assert_clear(&format!("seed {seed}"), &imported);
        let ran = shell(
            &world,
            "",
            "cleo add More && cleo briefing && cleo sync && cleo audit verify",
        );
        assert_eq!(ran.code, 0, "seed {seed}: {}", ran.stderr);
    }
}

#[test]
fn a_reader_that_has_gone_stops_no_command() {
    let world = busy(World::new());
    for command in READS.iter().filter(|read| **read != "doctor").chain(WRITES) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut run = world.command(CLEO);
        run.args(command.split(' ')).stdin(Stdio::null());
        let run = run.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(run.status().unwrap().code(), Some(0), "{command}");
    }
    world.verifies();
}

#[test]
fn when_the_clock_steps_back_work_goes_on() {
    let world = busy(World::new());
    for (command, back) in WRITES
        .iter()
        .chain(READS)
        .zip(["-1h", "-400d"].iter().cycle())
    {
        let ran = shell(
            &world,
            &format!("faketime -f {back}"),
            &format!("cleo {command}"),
        );
        assert_eq!(ran.code, 0, "{command}: {ran:?}");
    }
}

#[test]
fn the_snapshot_that_comes_back_is_the_last_one_taken_whatever_the_clock_said() {
    let world = World::on_sqlite();
    world.accepted("Keep one file");
    let line = "cleo add Later && cleo session start && cleo session end";
    assert_eq!(shell(&world, "faketime -f -2d", line).code, 0);

    fs::remove_file(world.root.join(".cleo/cleo.db")).unwrap();
    world.cleo(&["restore"]).signed().succeeds();
    assert_eq!(titles(&world), ["Storage", "Later"]);
}

/// All that a command draws on a terminal.
fn drawn(world: &World, args: &[&str]) -> String {
    let screen =
        pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::grantpt(&screen).unwrap();
    pty::unlockpt(&screen).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let terminal = rustix::fs::open(pty::ptsname(&screen, []).unwrap(), flags, Mode::empty());
    let terminal = terminal.unwrap();

    let mut command = world.command(CLEO);
    command.args(args).env("TERM", "xterm").stdin(Stdio::null());
    command
        .stdout(terminal.try_clone().unwrap())
        .stderr(terminal);
    let mut child = command.spawn().unwrap();
    drop(command);

    // Reading ends in an error once the other side has closed.
    let mut drawn = Vec::new();
    let _ = File::from(screen).read_to_end(&mut drawn);
    child.wait().unwrap();
    String::from_utf8(drawn).unwrap()
}

#[test]
fn control_characters_redraw_no_list_question_progress_bar_or_live_view() {
    const SLY: &str = "Sly\u{1b}]0;x\u{7}\u{9b}2J\u{8}\u{202e}";
    let world = World::new();
    let epic = world.add(json!({"title": SLY, "type": "epic"}));
    world.add(json!({"title": SLY, "description": SLY, "labels": [SLY], "parent": epic}));
    world.cleo(&["remember", SLY]).succeeds();
    world.propose(SLY);
    let stages = json!({"epicId": "T090", "stages": {}});
    world.write(
        &format!(".cleo/rcsd/{SLY}/_manifest.json"),
        stages.to_string(),
    );
    world.commit();

    let accept = format!("adr accept ADR-001 --key {}", world.key("tester"));
    for command in [
        "list",
        "show T002",
        "tree",
        "find sly",
        "recall sly",
        "briefing",
        "inbox",
        "adr list",
        "adr graph",
        "adr toc",
        "waves T001",
        "prompt T002",
        "tasks show T002",
        &accept,
        "migrate",
        "run T001 --agent-command true",
    ] {
        let drawn = drawn(&world, &Vec::from_iter(command.split(' ')));
        assert!(drawn.contains("Sly"), "{command}: {drawn:?}");
        assert!(
            !drawn.contains("\u{1b}]") && !drawn.contains(['\u{7}', '\u{8}', '\u{9b}', '\u{202e}']),
            "{command}: {drawn:?}"
        );
    }
}

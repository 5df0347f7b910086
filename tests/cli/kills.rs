//! Writers that are killed at random moments. `CLEO_KILLS` sets how many kills must land in all,
//! and `CLEO_SEED` their moments.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::compatibility::{assert_whole, fixture, unpacked};
use crate::share::LOG;
use crate::world::{Run, World};

/// The tests in this file.
const KINDS: u64 = 10;

const TABLES: &str = "audit_logs tasks task_dependencies task_notes decisions decision_supersessions \
    approvals review_flags ledger_entries execution_records sessions aliases";

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |number| number.parse().unwrap())
}

struct Killer {
    random: fastrand::Rng,
    /// A kill comes within this time, which follows how long a run takes.
    window: Duration,
    runs: u64,
    landed: u64,
    landed_after_commit: u64,
}

#[derive(PartialEq)]
enum Fate {
    Killed,
    /// It had answered, even if the kill still reached it.
    Acknowledged,
}

impl Killer {
    fn new() -> Self {
        Self {
            random: fastrand::Rng::with_seed(setting("CLEO_SEED", 1)),
            window: Duration::ZERO,
            runs: 0,
            landed: 0,
            landed_after_commit: 0,
        }
    }

    fn is_done(&self) -> bool {
        self.landed >= setting("CLEO_KILLS", 4 * KINDS).div_ceil(KINDS)
    }

    fn spare(&mut self, run: Run) {
        let start = Instant::now();
        run.succeeds();
        self.window = start.elapsed();
    }

    fn strike(&mut self, world: &World, run: Run) -> Fate {
        let mut child = run.json().env("TMPDIR", world.outside("")).spawn();
        // Late moments are likelier, since a run's first part only starts the process.
        std::thread::sleep(self.window.mul_f64(self.random.f64().sqrt()));
        child.kill().unwrap();
        let output = child.wait_with_output().unwrap();

        self.runs += 1;
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        if answer["success"] == true {
            self.window = self.window.mul_f64(0.85);
            return Fate::Acknowledged;
        }
        assert_eq!(output.status.signal(), Some(9), "{output:?}");
        self.window = self.window.mul_f64(1.04);
        self.landed += 1;
        Fate::Killed
    }

    fn report(&self) {
        println!(
            "{} runs, {} killed before they answered, {} of those after the commit",
            self.runs, self.landed, self.landed_after_commit
        );
    }
}

fn rows(world: &World) -> Vec<i64> {
    let counts = TABLES.split_whitespace();
    let counts = counts.map(|table| format!("(SELECT COUNT(*) FROM {table})"));
    let row = &world.sql(&format!("SELECT {}", Vec::from_iter(counts).join(", ")))[0];
    row.split('|').map(|count| count.parse().unwrap()).collect()
}

fn growth(world: &World, before: &[i64]) -> Vec<i64> {
    let pairs = rows(world).into_iter().zip(before);
    pairs.map(|(now, before)| now - before).collect()
}

/// Each file is whole as the kill left it, and after a sync says what the store says.
fn assert_files_recover(world: &World) {
    let synced = world.ok("admin.adr.sync", json!({}));
    for harm in ["added", "updated", "skipped"] {
        assert_eq!(synced[harm], 0, "{synced}");
    }
    assert_eq!(synced["drifted"], json!([]));

    let decisions = world.sql("SELECT file_path, status FROM decisions");
    for (file, status) in decisions.iter().filter_map(|row| row.split_once('|')) {
        assert!(world.read(file).contains(&format!("\nstatus: {status}\n")));
    }
    let files = fs::read_dir(world.root.join("docs/decisions"))
        .into_iter()
        .flatten();
    let files: Vec<_> = files.map(|file| file.unwrap().file_name()).collect();
    assert_eq!(files.len(), decisions.len(), "{files:?}");
}

/// `prepare` sets up the nth write, and gives its arguments. Every write is of the same size, so
/// a killed one must add to each table exactly what a spared one does, or nothing to any.
fn kill_writers(prepare: impl Fn(&World, u32) -> Vec<String>) {
    let mut killer = Killer::new();
    while !killer.is_done() {
        let world = World::new();
        let command =
            |args: &[String]| world.cleo(&Vec::from_iter(args.iter().map(String::as_str)));
        command(&prepare(&world, 0)).succeeds();

        let (args, before) = (prepare(&world, 1), rows(&world));
        killer.spare(command(&args));
        let whole = growth(&world, &before);
        assert!(whole[0] > 0);

        'rounds: for round in 2..12 {
            let (args, before) = (prepare(&world, round), rows(&world));
            loop {
                if killer.is_done() {
                    break 'rounds;
                }
                let fate = killer.strike(&world, command(&args));
                assert_files_recover(&world);
                world.verifies();

                let grown = growth(&world, &before);
                if fate == Fate::Acknowledged || grown.iter().any(|rows| *rows != 0) {
                    assert_eq!(grown, whole, "{args:?} in {TABLES}");
                    killer.landed_after_commit += u64::from(fate == Fate::Killed);
                    break;
                }
            }
        }
        let diagnosis = world.cleo(&["doctor"]).run();
        diagnosis.never_says("store:").never_says("index:");
    }
    killer.report();
}

fn args(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| word.to_string()).collect()
}

fn lines(count: u32, line: impl Fn(u32) -> Value) -> String {
    (0..count).map(|n| format!("{}\n", line(n))).collect()
}

#[test]
fn a_killed_add_is_whole_or_absent() {
    kill_writers(|world, round| {
        let first = world.add(json!({"title": "First"}));
        args(&["add", &format!("Task {round}"), "--depends", &first])
    });
}

#[test]
fn a_killed_supersession_is_whole_or_absent() {
    kill_writers(|world, round| {
        let old = world.built().decision;
        let new = world.propose(&format!("Successor {round}"));
        args(&[
            "adr",
            "supersede",
            &old,
            "--by",
            &new,
            "--key",
            &world.key("tester"),
        ])
    });
}

#[test]
fn a_killed_abort_is_whole_or_absent() {
    kill_writers(|world, _| {
        let task = world.add(json!({"title": "Unclear"}));
        args(&["abort", &task, "--reason", "Nobody knows the format"])
    });
}

#[test]
fn a_killed_import_of_another_tracker_is_whole_or_absent() {
    kill_writers(|world, round| {
        let id = |n| format!("bd-{round}x{n}");
        let issues = lines(30, |n| {
            let on = (n > 0).then(|| json!([{"depends_on_id": id(n - 1), "type": "blocks"}]));
            json!({"id": id(n), "title": "Old", "status": "open", "issue_type": "task", "dependencies": on})
        });
        world.write("issues.jsonl", issues);
        args(&["import", "issues.jsonl", "--from", "beads"])
    });
}

#[test]
fn a_killed_import_of_an_export_is_whole_or_absent() {
    kill_writers(|world, _| {
        let (other, file) = (World::on_sqlite(), world.root.join("export.jsonl"));
        let adds = lines(
            15,
            |_| json!({"operation": "tasks.add", "params": {"title": "Theirs"}}),
        );
        other.cleo(&["batch"]).input(adds).succeeds();
        other.ok("admin.export", json!({"path": "export.jsonl"}));
        fs::copy(other.root.join("export.jsonl"), file).unwrap();
        args(&["import", "export.jsonl"])
    });
}

#[test]
fn a_killed_migration_of_old_files_is_whole_or_absent() {
    kill_writers(|world, round| {
        // What the last kill left unrenamed is not taken twice.
        let tasks = || world.sql("SELECT COUNT(*) FROM tasks");
        let before = tasks();
        world.cleo(&["migrate"]).succeeds();
        assert_eq!(tasks(), before);

        let id = |n| format!("T{:03}", 100 * round + n + 1);
        let task = |n| json!({"id": id(n), "title": "Old", "status": "pending", "notes": ["Ask"]});
        let tasks = json!({"tasks": Vec::from_iter((0..20).map(task))});
        world.write(".cleo/todo.json", tasks.to_string());
        let log = lines(20, |n| {
            json!({"id": format!("log_{}", id(n)), "timestamp": "2025-03-02T10:00:00Z",
                "action": "task_created", "taskId": id(n)})
        });
        world.write(".cleo/todo-log.jsonl", log);
        args(&["migrate"])
    });
}

#[test]
fn a_killed_upgrade_of_the_schema_is_whole_or_absent() {
    let project = fixture("schema-2/project.tar.gz");
    let schema = |world: &World| {
        world.sql(
            "SELECT sql FROM sqlite_schema
             UNION SELECT value FROM schema_meta WHERE key = 'schema_version' ORDER BY 1",
        )
    };
    let mut killer = Killer::new();
    let (old, spared) = (schema(&unpacked(&project)), unpacked(&project));
    killer.spare(spared.cleo(&["list"]));
    let new = schema(&spared);

    while !killer.is_done() {
        let world = unpacked(&project);
        let fate = killer.strike(&world, world.cleo(&["list"]));
        let found = schema(&world);
        if fate == Fate::Acknowledged || found != old {
            assert_eq!(found, new);
            killer.landed_after_commit += u64::from(fate == Fate::Killed);
        }
        assert_whole(&world, &project);

        let clones = fs::read_dir(world.outside("home/.cleo/snapshots")).unwrap();
        for snapshot in clones.flat_map(|clone| fs::read_dir(clone.unwrap().path()).unwrap()) {
            let snapshot = snapshot.unwrap().path();
            let name = snapshot.file_name().unwrap().to_str().unwrap();
            assert!(name.ends_with(".db") || name.starts_with("log"), "{name}");
        }
    }
    killer.report();
}

/// What every clone must agree on.
fn shared_state(world: &World) -> Vec<String> {
    world.sql(
        "SELECT id || ' ' || status || ' ' || COALESCE(claimed_by, '') FROM tasks
         UNION ALL SELECT task_id || ' ' || text FROM task_notes
         UNION ALL SELECT task_id || ' ' || body_json FROM execution_records ORDER BY 1",
    )
}

/// The next exchange succeeds, refuses nothing, and leaves both clones the same.
fn assert_exchanges_recover(victim: &World, other: &World) {
    for world in [victim, other] {
        world
            .exchange()
            .never_says("refused")
            .never_says("left out");
        assert_eq!(world.sharing()["provisional"], 0);
    }
    assert_eq!(shared_state(victim), shared_state(other));
    victim.verifies();
}

/// `round` is given two clones, a task that is ready, and a way to run a command and kill it.
/// The other clone has always just pushed, so that the victim has to fetch and rebase.
/// It tells whether a command that was killed had been stored.
fn kill_exchanges(round: impl Fn(&World, &World, &str, &mut dyn FnMut(Run) -> Fate) -> bool) {
    let mut killer = Killer::new();
    while !killer.is_done() {
        let other = World::lead(false);
        let add = |n| json!({"operation": "tasks.add", "params": {"title": format!("Task {n}")}});
        other.cleo(&["batch"]).input(lines(20, add)).succeeds();
        let other = other.shared();
        let victim = other.member("victim");

        for count in 0..10 {
            let [theirs, task] = [1, 2].map(|place| format!("T{:03}", 2 * count + place));
            other.cleo(&["claim", &theirs]).by("other").succeeds();
            let was_stored = round(&victim, &other, &task, &mut |run| match count {
                0 => {
                    killer.spare(run);
                    Fate::Acknowledged
                }
                _ => killer.strike(&victim, run),
            });
            killer.landed_after_commit += u64::from(was_stored);
            if killer.is_done() {
                break;
            }
        }
    }
    killer.report();
}

fn count_of(world: &World, table: &str, task: &str) -> String {
    let sql = format!("SELECT COUNT(*) FROM {table} WHERE task_id = '{task}'");
    world.sql(&sql).remove(0)
}

#[test]
fn a_killed_claim_of_a_shared_task_is_in_every_clone_or_in_none() {
    kill_exchanges(|victim, other, task, strike| {
        let fate = strike(victim.cleo(&["claim", task]).by("victim"));
        if fate == Fate::Acknowledged {
            other.exchange();
            assert_eq!(other.task(task)["claimedBy"], "victim");
        }
        assert_exchanges_recover(victim, other);

        let is_claimed = other.task(task)["status"] == "in_progress";
        let records = count_of(other, "execution_records", task);
        assert_eq!(records, u8::from(is_claimed).to_string());
        fate == Fate::Killed && is_claimed
    });
}

#[test]
fn a_killed_sync_loses_no_offline_work_and_sends_none_twice() {
    kill_exchanges(|victim, other, task, strike| {
        victim.offline(|| {
            victim.cleo(&["claim", task]).succeeds();
            victim.cleo(&["done", task, "--note", "Once"]).succeeds();
        });
        let tip = || other.remote().git(&["rev-parse", LOG]);
        let before = tip();
        let was_stored = strike(victim.cleo(&["sync"])) == Fate::Killed && tip() != before;
        assert_exchanges_recover(victim, other);

        assert_eq!(other.task(task)["status"], "done");
        assert_eq!(count_of(other, "task_notes", task), "1");
        assert_eq!(count_of(other, "execution_records", task), "2");
        was_stored
    });
}

#[test]
fn a_clone_that_is_killed_while_it_joins_joins_with_its_next_command() {
    kill_exchanges(|_, other, task, strike| {
        let (clone, tip) = (other.fresh_clone(task), || {
            other.remote().git(&["rev-parse", LOG])
        });
        let before = tip();
        let was_stored = strike(clone.cleo(&["sync"])) == Fate::Killed && tip() != before;
        assert_exchanges_recover(&clone, other);
        assert_eq!(clone.sql("SELECT COUNT(*) FROM tasks"), ["20"]);
        was_stored
    });
}

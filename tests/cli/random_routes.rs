//! Random changes by every route. After each, replay equals the tables, undo gives the state before,
//! and no rule is broken.

use std::collections::BTreeSet;

use cleo_store::{Replay, Store};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::random_lifecycle::{VIOLATIONS, step};
use crate::world::{Run, World};

const SEEDS: u64 = 2;
const STEPS: usize = 30;

const OF_TASKS: &[&str] = &[
    "SELECT t.id FROM tasks t WHERE t.governed = 1 AND t.type <> 'epic' AND t.status = 'done'
     AND NOT EXISTS (SELECT 1 FROM ledger_entries WHERE task_id = t.id AND body_json LIKE '%\"approval\"%')",
    "WITH RECURSIVE reach(a, b) AS (SELECT task_id, depends_on_id FROM task_dependencies
     UNION SELECT a, depends_on_id FROM reach JOIN task_dependencies ON task_id = b) SELECT a FROM reach WHERE a = b",
    "WITH RECURSIVE above(a, b) AS (SELECT id, parent_id FROM tasks
     UNION SELECT a, parent_id FROM above JOIN tasks ON id = b) SELECT a FROM above WHERE a = b",
];

fn open(world: &World) -> Store {
    match &world.server {
        Some(url) => {
            let project = world.schema()["cleo_".len()..].parse().unwrap();
            Store::open_server(&url.parse().unwrap(), project).unwrap()
        }
        None => Store::open_file(&world.root.join(".cleo/cleo.db")).unwrap(),
    }
}

fn task_step(world: &World, rng: &mut Rng) -> (&'static str, Value) {
    let tasks = world.sql("SELECT id FROM tasks ORDER BY number");
    let [task, other] = [(); 2].map(|()| rng.choice(&tasks).unwrap());
    match rng.usize(..9) {
        0 => (
            "tasks.add",
            json!({"title": "New", "governed": rng.bool(), "depends": [other]}),
        ),
        1 => ("tasks.update", json!({"taskId": task, "parent": other})),
        2 => (
            "tasks.update",
            json!({"taskId": task, "addDepends": [other]}),
        ),
        3 => (
            "tasks.update",
            json!({"taskId": task, "removeDepends": [other], "title": "Edited"}),
        ),
        4 => (
            "tasks.note",
            json!({"taskId": task, "text": "The same note"}),
        ),
        5 => (
            "tasks.transition",
            json!({"taskId": task, "to": "cancelled", "reason": "Not needed"}),
        ),
        6 => ("tasks.claim", json!({})),
        7 => (
            "memory.learning.store",
            json!({"insight": format!("Limit {}", rng.u8(..3)), "source": task, "confidence": 0.1}),
        ),
        _ => step(world, rng),
    }
}

/// `other` is a store of the same project, whose numbers clash with those of `world`.
fn route(world: &World, other: &World, rng: &mut Rng, turn: usize) -> (&'static str, Run) {
    let name = rng.u8(..4);
    match turn % 15 {
        1 | 8 => {
            let line = |(operation, params)| {
                format!("{}\n", json!({"operation": operation, "params": params}))
            };
            let lines: String = (0..2).map(|_| line(task_step(world, rng))).collect();
            ("batch", world.cleo(&["batch"]).input(lines))
        }
        3 => {
            other.add(json!({"title": "From elsewhere"}));
            world.add(json!({"title": "Younger", "depends": ["T002"]}));
            let file = other.outside("export.jsonl");
            other.ok("admin.export", json!({"path": file}));
            ("import", world.call("admin.import", json!({"path": file})))
        }
        5 => {
            let (id, on) = (format!("bd-{name}"), format!("bd-{}", rng.u8(..4)));
            let row = json!({"id": id, "title": "Foreign", "status": rng.choice(["open", "closed"]),
                "created_at": "2025-03-01T09:00:00Z", "updated_at": format!("2025-04-01T09:{turn:02}:00Z"),
                "dependencies": [{"issue_id": id, "depends_on_id": on, "type": "blocks"}]});
            world.write("beads.jsonl", format!("{row}\n"));
            (
                "beads",
                world.call(
                    "admin.import",
                    json!({"path": "beads.jsonl", "from": "beads"}),
                ),
            )
        }
        7 => {
            other.add(json!({"title": "Synced"}));
            other.cleo(&["sync"]).succeeds();
            world.write(".cleo/records.jsonl", other.read(".cleo/records.jsonl"));
            ("sync", world.cleo(&["sync"]))
        }
        9 => {
            let task = json!({"id": format!("T{turn:03}"), "title": " Old  task ", "status": "pending",
                "labels": ["Twice", "twice"], "createdAt": "2025-03-01T09:00:00Z"});
            world.write(".cleo/todo.json", json!({"tasks": [task]}).to_string());
            ("migrate", world.cleo(&["migrate"]))
        }
        11 => {
            let files = world.sql("SELECT file_path FROM decisions ORDER BY number");
            let _ = std::fs::remove_file(world.root.join(rng.choice(files).unwrap()));
            ("lint", world.cleo(&["lint", "--fix"]))
        }
        13 => {
            let epic = world.epic();
            world.add(json!({"title": "For an agent", "parent": epic}));
            world.commit();
            let agent = "touch $CLEO_TASK.txt; cleo complete $CLEO_TASK";
            ("run", world.cleo(&["run", &epic, "--agent-command", agent]))
        }
        _ => {
            let (operation, params) = if rng.bool() {
                task_step(world, rng)
            } else {
                step(world, rng)
            };
            let call = world.call(operation, params);
            (
                "call",
                if rng.bool() {
                    call.signed()
                } else {
                    call.by("agent")
                },
            )
        }
    }
}

#[test]
fn replay_undo_and_the_rules_hold_after_any_change_by_any_route() {
    let mut changing_routes = BTreeSet::new();
    for seed in 0..SEEDS {
        let (world, mut rng) = (World::new(), Rng::with_seed(seed));
        let other = world.clone_as("other").with_sqlite();
        other.cleo(&["init"]).succeeds();
        other.add(json!({"title": "Older than all here"}));
        world.built();

        let store = open(&world);
        for turn in 0..STEPS {
            let (name, run) = route(&world, &other, &mut rng, turn);
            let scratch = Store::scratch().unwrap();
            let before = Replay::of(&store.read().unwrap(), &scratch, &mut |_, _| Ok(())).unwrap();
            let seq = before.tables().unwrap().log_head().unwrap().seq;

            let ran = run.run();
            let context = format!("seed {seed}, turn {turn}, {name}: {ran:?}");
            assert!(![1, 3, 20, 101].contains(&ran.code), "{context}");
            let verified = world.cleo(&["audit", "verify"]).run();
            assert_eq!(verified.code, 0, "{context}: {verified:?}");
            for rule in VIOLATIONS.iter().chain(OF_TASKS) {
                assert_eq!(world.sql(rule), [""; 0], "{context}: {rule}");
            }

            let db = store.write(&|_| Ok(())).unwrap();
            if db.log_head().unwrap().seq > seq {
                changing_routes.insert(name);
            }
            for set in db.work_after(seq).unwrap().iter().rev() {
                db.undo(set).unwrap();
            }
            let mut differences = before.differences_from(&db).unwrap();
            // A rebase leaves these in place.
            differences.retain(|it| !it.contains("journal entry") && !it.contains("adr_folders"));
            assert_eq!(differences, [""; 0], "{context}");
        }
        assert_eq!(store.read().unwrap().count_misindexed().unwrap(), 0);
    }
    assert_eq!(
        changing_routes.len(),
        8,
        "the walk is too tame: {changing_routes:?}"
    );
}

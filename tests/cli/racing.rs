//! Many agents at once.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::json;

use crate::world::{Ran, Run, World, each, id};

fn all_at_once(runs: impl Iterator<Item = Run>) -> Vec<Ran> {
    let children: Vec<_> = runs.map(Run::spawn).collect();
    children.into_iter().map(Ran::of).collect()
}

#[test]
fn field_report_03_sixteen_writers_in_two_worktrees_get_distinct_ids() {
    let world = World::new();
    let places = [&world, &world.worktree("other")];
    let ids: BTreeSet<_> = std::thread::scope(|scope| {
        let writer = |n: usize| {
            scope.spawn(move || {
                (0..10)
                    .map(|_| places[n % 2].add(json!({"title": "One of many"})))
                    .collect::<Vec<_>>()
            })
        };
        let writers: Vec<_> = (0..16).map(writer).collect();
        writers
            .into_iter()
            .flat_map(|writer| writer.join().unwrap())
            .collect()
    });
    assert_eq!(ids.len(), 160);
    assert_eq!(world.ok("tasks.list", json!({}))["total"], 160);
    world.verifies();
}

#[test]
fn field_report_01_of_sixteen_that_claim_one_task_one_wins() {
    let world = World::new();
    for names in [16, 1] {
        let task = world.add(json!({"title": "Wanted"}));
        let claims = all_at_once((0..16).map(|n| {
            world
                .cleo(&["claim", &task])
                .by(&format!("agent{}", n % names))
        }));
        let holder = format!(
            "claimed by {}",
            world.task(&task)["claimedBy"].as_str().unwrap()
        );

        let (winners, losers): (Vec<_>, Vec<_>) = claims.into_iter().partition(|ran| ran.code == 0);
        assert_eq!(winners.len(), 1);
        assert!(
            losers
                .iter()
                .all(|ran| ran.code == 35 && ran.stderr.contains(&holder)),
            "{losers:?}"
        );
    }
}

#[test]
fn agents_that_claim_whatever_is_best_never_get_the_same_task() {
    let world = World::new();
    (0..5).for_each(|_| drop(world.add(json!({"title": "Ready"}))));
    let claims = all_at_once((0..8).map(|n| {
        world
            .call("tasks.claim", json!({}))
            .by(&format!("agent{n}"))
    }));
    let mut taken: Vec<_> = claims
        .iter()
        .map(Ran::result)
        .filter(|task| !task.is_null())
        .map(|task| id(&task))
        .collect();
    taken.sort();
    assert_eq!(taken, ["T001", "T002", "T003", "T004", "T005"]);
    assert!(claims.iter().all(|ran| ran.code == 0));
}

#[test]
fn field_report_02_a_move_a_note_and_a_label_at_once_all_land() {
    let world = World::new();
    for _ in 0..50 {
        let task = world.add(json!({"title": "Contested"}));
        let edits = [
            &["start", &task][..],
            &["note", &task, "Seen"],
            &["update", &task, "-l", "hot"],
        ];
        assert!(
            all_at_once(edits.into_iter().map(|edit| world.cleo(edit)))
                .iter()
                .all(|ran| ran.code == 0)
        );

        let shown = world.task(&task);
        assert_eq!(
            (
                &shown["status"],
                &shown["labels"],
                each(&shown["notes"], "text")
            ),
            (&json!("in_progress"), &json!(["hot"]), vec!["Seen".into()])
        );
    }
}

#[test]
fn field_report_13_a_dead_claim_is_taken_over_on_record_and_a_live_one_holds() {
    let world = World::new();
    let (dead, live) = (
        world.add(json!({"title": "Dead"})),
        world.add(json!({"title": "Live"})),
    );
    world.cleo(&["claim", &live]).by("steady").succeeds();
    world.set_policy("lease", "1ms");
    world.cleo(&["claim", &dead]).by("crashed").succeeds();
    std::thread::sleep(Duration::from_millis(5));

    world
        .cleo(&["list"])
        .succeeds()
        .says("the claim of crashed has run out");
    for command in ["claim", "start", "release", "done"] {
        world
            .cleo(&[command, &live])
            .by("heir")
            .exits(35)
            .says("steady");
    }
    assert_eq!(
        world
            .call("tasks.claim", json!({"lease": "1h"}))
            .by("heir")
            .succeeds()
            .result()["takenOverFrom"],
        "crashed"
    );
    world
        .cleo(&["journal", &dead])
        .succeeds()
        .says("heir took the task over from crashed");
    world.cleo(&["done", &dead]).by("crashed").exits(35);

    world
        .cleo(&["policy", "set", "lease-time", "3h"])
        .signed()
        .exits(2)
        .says("did you mean lease?");
    world.cleo(&["release", &live]).succeeds();
    world.verifies();
}

#[test]
fn of_two_that_supersede_one_decision_at_once_one_succeeds() {
    let world = World::new();
    let built = world.built();
    let successors = [world.propose("A server"), world.propose("A queue")];
    let acts = all_at_once(successors.iter().map(|new| {
        world
            .cleo(&["adr", "supersede", &built.decision, "--by", new])
            .signed()
    }));
    assert_eq!(
        acts.iter().map(|ran| ran.code).collect::<BTreeSet<_>>(),
        BTreeSet::from([0, 83])
    );
    assert_eq!(
        world.ok("pipeline.decision.list", json!({"status": "proposed"}))["total"],
        1
    );
    world.verifies();
}

#[test]
fn the_store_is_not_locked_while_a_check_runs() {
    let world = World::new();
    let writes = format!("{} add 'From inside the check'", env!("CARGO_BIN_EXE_cleo"));
    let task = world.add(json!({"title": "Checked", "checks": [{"name": "writes", "command": writes, "timeout": "30s"}]}));
    world.cleo(&["done", &task]).succeeds();
    assert_eq!(world.ok("tasks.list", json!({}))["total"], 2);
}

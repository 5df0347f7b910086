use cleo_model::Span;
use cleo_model::routing::{Candidate, Experience};
use cleo_model::run::Outcome;
use serde_json::json;

use super::{LONG_AGO, add, tried, with_epic};
use crate::world::{World, each};

fn register(world: &World, name: &str, more: &[&str]) {
    let args = [&["agent", "add", name, "--command", "true"], more].concat();
    world.cleo(&args).succeeds();
}

/// Like `T002 one, T003 two`.
fn balance(world: &World) -> String {
    let assigned = world.ok("orchestrate.agent.balance", json!({"epicId": "T001"}));
    let pairs = std::iter::zip(each(&assigned, "taskId"), each(&assigned, "agent"));
    let pairs: Vec<_> = pairs
        .map(|(task, agent)| format!("{task} {agent}"))
        .collect();
    pairs.join(", ")
}

#[test]
fn agents_are_registered_changed_and_removed() {
    let world = World::new();
    world
        .cleo(&["agent", "list"])
        .succeeds()
        .says("cleo agent add claude");
    world
        .cleo(&["agent", "add", "codex"])
        .succeeds()
        .says("--sandbox workspace-write");
    register(&world, "writer", &["--can", "docs,research"]);
    world
        .cleo(&["agent", "add", "Writer", "--capacity", "3"])
        .succeeds()
        .says("docs, research")
        .says("3 at a time");

    for (args, code, cause) in [
        (&["add", "other"][..], 2, "--command"),
        (&["add", "a b", "--command", "true"], 2, "agent's name"),
        (&["add", "writer", "--command", " "], 2, "command is empty"),
        (&["add", "writer", "--capacity", "0"], 2, "from 1 to"),
        (&["remove", "nobody"], 4, "no agent"),
    ] {
        world
            .cleo(&[&["agent"], args].concat())
            .exits(code)
            .says(cause);
    }
    world
        .call("orchestrate.agent.registry", json!({"name": "claude"}))
        .exits(2);

    world.cleo(&["agent", "remove", "codex"]).succeeds();
    assert_eq!(
        each(&world.ok("orchestrate.agent.registry", json!({})), "name"),
        ["writer"]
    );
    world
        .cleo(&["agent", "add", "writer", "--can"])
        .succeeds()
        .says("every task");
    world.verifies();
}

#[test]
fn work_is_spread_by_path_capability_capacity_and_files() {
    let world = with_epic();
    add(&world, "Small", json!({"size": "s"}));
    add(&world, "Large", json!({"size": "l", "files": ["src/**"]}));
    add(&world, "Overlapping", json!({"files": ["src/a.rs"]}));
    add(&world, "Manual", json!({"size": "s", "labels": ["Docs"]}));
    register(
        &world,
        "coder",
        &["--can", "implementation", "--capacity", "2"],
    );
    assert_eq!(balance(&world), "T003 coder, T002 coder");

    register(&world, "writer", &["--can", "docs"]);
    let able = |task| {
        each(
            &world.ok("orchestrate.agent.capabilities", json!({"taskId": task})),
            "name",
        )
    };
    assert_eq!((able("T002").len(), able("T005").len()), (1, 2));

    tried(&world, "T003", "coder", None);
    assert_eq!(balance(&world), "T002 coder, T005 writer");
    let slots = &world.ok("orchestrate.agent.capacity", json!({}))["items"][0];
    assert_eq!(
        (&slots["running"], &slots["free"]),
        (&json!(["T003"]), &json!(1))
    );
}

#[test]
fn a_failed_task_waits_stays_with_its_agent_and_then_goes_to_another() {
    let world = with_epic();
    let task = add(&world, "Hard", json!({}));
    register(&world, "one", &[]);
    register(&world, "two", &[]);

    tried(&world, &task, "two", Some(("crashed", LONG_AGO)));
    assert_eq!(balance(&world), "T002 two");
    tried(&world, &task, "two", Some(("timed_out", LONG_AGO)));
    tried(&world, &task, "two", Some(("unfinished", LONG_AGO)));
    assert_eq!(balance(&world), "T002 one");
    tried(
        &world,
        &task,
        "one",
        Some(("crashed", "2999-01-01T00:00:00.000Z")),
    );
    assert_eq!(balance(&world), "");
}

#[test]
fn routing_follows_the_record_for_the_kind_and_tries_a_new_agent() {
    let world = with_epic();
    register(&world, "one", &[]);
    register(&world, "two", &[]);
    let old = add(&world, "Old", json!({"type": "bug"}));
    for _ in 0..4 {
        tried(&world, &old, "one", Some(("crashed", LONG_AGO)));
        tried(&world, &old, "two", Some(("finished", LONG_AGO)));
    }
    tried(&world, &old, "two", Some(("conflict", LONG_AGO)));

    assert_eq!(
        world.ok("orchestrate.agent.learn", json!({"agent": "two"}))["items"],
        json!([{"agent": "two", "kind": "bug", "cases": 4, "finished": 4, "medianSeconds": 60}])
    );
    let route = |task: &str| world.cleo(&["agent", "route", task]).succeeds();
    let bug = add(&world, "New", json!({"type": "bug"}));
    route(&bug)
        .says("goes to two")
        .says("finished 4 of 4 bug tries");
    route(&add(&world, "Plain", json!({}))).says("goes to one: on trial");
    register(&world, "three", &[]);
    route(&bug).says("goes to three: on trial; no bug tries yet");
}

/// In each world, each of three agents has a chance from 0.2 to 0.95 at each of four kinds of task.
#[test]
fn in_a_simulation_learned_routing_beats_round_robin() {
    const WORLDS: u64 = 200;
    const TRIES: usize = 200;
    const KINDS: [&str; 4] = ["bug", "implementation", "research", "testing"];
    let agents = ["a", "b", "c"].map(|name| Candidate {
        name,
        free_slots: 1,
    });

    let (mut learned, mut in_turn, mut ideal) = (0, 0, 0);
    for seed in 0..WORLDS {
        let mut random = fastrand::Rng::with_seed(seed);
        let chances = KINDS.map(|_| [(); 3].map(|()| 0.2 + 0.75 * random.f64()));
        let mut experience = Experience::default();

        for turn in 0..TRIES {
            let (kind, luck) = (random.usize(..KINDS.len()), random.f64());
            let succeeds = chances[kind].map(|chance| luck < chance);
            let chosen = experience.choose(KINDS[kind], &agents).unwrap().agent;
            let finished = succeeds[agents.iter().position(|it| it.name == chosen).unwrap()];
            let outcome = if finished {
                Outcome::Finished
            } else {
                Outcome::Crashed
            };
            experience.learn(&chosen, KINDS[kind], outcome, Span::minutes(1));

            learned += u32::from(finished);
            in_turn += u32::from(succeeds[turn % agents.len()]);
            ideal += u32::from(succeeds.contains(&true));
        }
    }

    let share = |count| 100.0 * f64::from(count) / (WORLDS as f64 * TRIES as f64);
    let (learned, in_turn, ideal) = (share(learned), share(in_turn), share(ideal));
    println!("simulated: learned {learned:.1}%, round-robin {in_turn:.1}%, ideal {ideal:.1}%");
    assert!(learned > in_turn + 5.0);
}

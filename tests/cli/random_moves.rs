//! Random moves, against a second copy of the table of moves.

use fastrand::Rng;
use serde_json::json;

use crate::world::{World, each};

const SEEDS: u64 = 24;
const STEPS: usize = 14;

const ABORTED: &str = "aborted:needs-discovery";
const TERMINAL: [&str; 4] = ["done", "failed", "superseded", "cancelled"];
const PATH: [&str; 8] = [
    "draft",
    "sized",
    "ready",
    "in_progress",
    "verification_pending",
    "verified",
    "approval_pending",
    "done",
];
const SIDE: [&str; 5] = ["blocked", ABORTED, "failed", "superseded", "cancelled"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Takes {
    Anyone,
    Person,
    /// Only the engine makes it, or nobody.
    NoCaller,
}

fn takes(governed: bool, checked: bool, from: &str, to: &str, blocked_from: &str) -> Takes {
    let guarded = if governed || checked && from != "done" {
        Takes::Person
    } else {
        Takes::Anyone
    };
    let is_open = !TERMINAL.contains(&from);
    match (governed, from, to) {
        _ if from == to => Takes::NoCaller,
        (_, "blocked", _) if to == blocked_from => Takes::Anyone,
        (_, _, "blocked" | ABORTED) if is_open => Takes::Anyone,
        (_, _, "failed" | "cancelled") if is_open => guarded,
        (_, _, "superseded") => guarded,
        (_, "ready", "in_progress") | (_, "in_progress" | "verification_pending", "ready") => {
            Takes::Anyone
        }
        (false, "ready" | "in_progress", "done") | (false, "done" | ABORTED, "ready") => {
            Takes::Anyone
        }
        (false, "cancelled", "ready") => Takes::Person,
        (true, "in_progress", "verification_pending") => Takes::Anyone,
        (true, "draft", "sized")
        | (true, "approval_pending", "done")
        | (true, ABORTED, "draft") => Takes::Person,
        _ => Takes::NoCaller,
    }
}

#[test]
fn a_move_is_applied_exactly_when_the_table_allows_it_and_always_leaves_a_record() {
    let world = World::new();
    let replacement = world.add(json!({"title": "Replacement"}));
    let mut reached = std::collections::BTreeSet::new();

    for seed in 0..SEEDS {
        let (mut rng, governed) = (Rng::with_seed(seed), seed % 3 > 0);
        let checked = seed % 6 > 0;
        let checks = Vec::from_iter(checked.then(|| json!({"name": "tests", "command": "true"})));
        let task = world.add(json!({"title": "Walker", "governed": governed, "checks": checks}));
        let (mut status, mut blocked_from) = (if governed { "draft" } else { "ready" }, "");

        for step in 0..STEPS {
            // The engine's moves are made by asking it to review or to verify.
            let engine = match status {
                "draft" | "sized" | ABORTED if governed => {
                    Some((vec!["review", &task, "--effort", "S"], "ready"))
                }
                "in_progress" | "verification_pending" if governed => {
                    Some((vec!["verify", &task], "approval_pending"))
                }
                _ => None,
            };
            if let Some((command, then)) = engine.filter(|_| rng.bool()) {
                world.cleo(&command).run();
                status = then;
            }

            let onward = PATH
                .iter()
                .skip_while(|earlier| **earlier != status)
                .nth(1)
                .filter(|_| rng.u8(..3) == 0);
            let to = *onward.unwrap_or(
                rng.choice(PATH.iter().chain(&SIDE).collect::<Vec<_>>())
                    .unwrap(),
            );
            let (by_person, needed) = (
                rng.bool(),
                takes(governed, checked, status, to, blocked_from),
            );
            let context =
                format!("seed {seed}, step {step}: {status} -> {to}, by a person: {by_person}");
            let records = || {
                world.journal_of(&task)["records"]
                    .as_array()
                    .unwrap()
                    .clone()
            };
            let before = records().len();

            let call = world.call("tasks.transition", json!({"taskId": task, "to": to, "reason": "Walking", "replacementId": replacement}));
            let ran = if by_person {
                call.signed().run()
            } else {
                call.run()
            };
            let applies = needed == Takes::Anyone || needed == Takes::Person && by_person;
            assert_eq!(ran.code == 0, applies, "{context}: {ran:?}");
            assert_eq!(
                ran.code == 65,
                needed == Takes::Person && !by_person,
                "{context}: {ran:?}"
            );

            let written = json!(records()[before..]);
            let attempts: Vec<_> = each(&written, "requested_transition")
                .into_iter()
                .filter(|requested| requested != "null")
                .collect();
            assert_eq!(attempts, [format!("{status} -> {to}")], "{context}");
            assert_eq!(
                each(&written, "applied_transition").contains(&attempts[0]),
                applies,
                "{context}"
            );

            if applies {
                (blocked_from, status) = (status, to);
            }
            assert_eq!(world.task(&task)["status"], status, "{context}");
            reached.insert(status);
        }
    }
    assert_eq!(
        reached.len(),
        PATH.len() + SIDE.len() - 1,
        "every status but verified, which no task rests in: {reached:?}"
    );
    world.verifies();
}

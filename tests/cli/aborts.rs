//! Every abort writes three records: R1 to R4.

use std::time::Duration;

use serde_json::{Value, json};

use crate::world::{Run, World, each};

const ABORTED: &str = "aborted:needs-discovery";

/// Runs something that aborts, checks R1 to R3 on what it wrote, and returns the entry and the transition record.
#[track_caller]
fn three_records(world: &World, task: &str, aborting: Run, code: i32) -> (Value, Value) {
    let scope_changes = |journal: &Value| {
        each(&journal["ledger"], "decision_type")
            .iter()
            .filter(|kind| *kind == "scope_change")
            .count()
    };
    let to_aborted = |journal: &Value| {
        each(&journal["records"], "requested_transition")
            .iter()
            .filter(|step| step.ends_with(ABORTED))
            .count()
    };
    let before = world.journal_of(task);
    aborting.exits(code);
    let after = world.journal_of(task);
    assert_eq!(
        (scope_changes(&after), to_aborted(&after)),
        (scope_changes(&before) + 1, to_aborted(&before) + 1)
    );

    let entry = after["ledger"].as_array().unwrap().last().unwrap();
    let [.., action, transition] = &after["records"].as_array().unwrap()[..] else {
        panic!("{after}")
    };
    assert_eq!(
        (&entry["decision_type"], &entry["bead_id"]),
        (
            &json!("scope_change"),
            &json!(format!("work-{}", task.to_lowercase()))
        )
    );
    assert_eq!(
        (
            &action["requested_transition"],
            &action["applied_transition"],
            &action["exit_code"]
        ),
        (&json!(null), &json!(null), &json!(0))
    );
    assert_eq!(
        (&action["links"][0]["artifact_id"], &action["phase"]),
        (&entry["artifact_id"], &transition["phase"])
    );
    world.verifies();
    (entry.clone(), transition.clone())
}

fn passing() -> Value {
    json!([{"name": "tests", "command": "true"}])
}

/// A governed task in each status that a task can rest in.
fn task_in(world: &World, status: &str) -> String {
    let size = match status {
        "draft" => None,
        "sized" => Some("L"),
        _ => Some("S"),
    };
    let task =
        world.add(json!({"title": status, "governed": true, "size": size, "checks": passing()}));
    let steps: &[&[&str]] = match status {
        "draft" | "sized" | "ready" => &[],
        "in_progress" => &[&["start"]],
        "verification_pending" => &[&["start"], &["move", "verification_pending"]],
        "approval_pending" => &[&["start"], &["verify"]],
        "done" => &[&["start"], &["verify"], &["approve"]],
        "superseded" => &[&["move", "superseded", "--by", "T001"]],
        other => &[&["move", other, "--reason", "Set-up"]],
    };
    for step in steps {
        world
            .cleo(&[&[step[0], &task], &step[1..]].concat())
            .signed()
            .run();
    }
    assert_eq!(world.task(&task)["status"], status);
    task
}

#[test]
fn r1_every_ledger_entry_gets_a_decision_action_record_in_looms_shape() {
    let world = World::new();
    let task = world.add(json!({"title": "Plain"}));
    world
        .cleo(&["decide", &task, "assumption", "Ids are small"])
        .succeeds();
    world.cleo(&["start", &task]).succeeds();
    world
        .cleo(&[
            "decide",
            &task,
            "tradeoff",
            "Speed over size",
            "--rationale",
            "Disks are cheap",
        ])
        .succeeds();

    let journal = world.journal_of(&task);
    let (records, ledger) = (&journal["records"], &journal["ledger"]);
    assert_eq!(each(records, "phase"), ["plan", "implement", "verify"]);
    assert_eq!(
        records[2]["links"],
        json!([{"artifact_type": "decision_ledger_entry", "artifact_id": ledger[1]["artifact_id"], "schema_name": "sdlc.decision_ledger_entry", "schema_version": 1}])
    );

    let fields = |record: &Value| {
        record
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect::<Vec<_>>()
            .join(" ")
    };
    let shared = "schema_name schema_version artifact_id created_at created_by links bead_id";
    assert_eq!(
        fields(&ledger[0]),
        format!("{shared} decision_type summary rationale_md expires_at waived_acceptance_checks")
    );
    assert_eq!(
        fields(&records[0]),
        format!(
            "{shared} phase engine_version policy_version container_image container_digest commands exit_code produced_artifacts git notes_md requested_transition applied_transition"
        )
    );
}

#[test]
fn r2_an_abort_from_every_open_status_is_a_scope_change_that_says_why() {
    let world = World::new();
    let phases = [
        ("draft", "plan"),
        ("sized", "plan"),
        ("ready", "plan"),
        ("in_progress", "verify"),
        ("verification_pending", "verify"),
        ("approval_pending", "verify"),
        ("blocked", "verify"),
    ];
    for (status, phase) in phases {
        for by_person in [true, false] {
            let task = task_in(&world, status);
            let aborting = world.cleo(&["abort", &task, "--reason", "Unknown ground"]);
            let (entry, transition) = three_records(
                &world,
                &task,
                if by_person {
                    aborting.typing("")
                } else {
                    aborting.by("scout")
                },
                0,
            );

            assert_eq!(
                (&entry["summary"], &entry["created_by"]["kind"]),
                (
                    &json!("Unknown ground"),
                    &json!(if by_person { "human" } else { "system" })
                )
            );
            assert_eq!(
                (&transition["applied_transition"], &transition["phase"]),
                (&json!(format!("{status} -> {ABORTED}")), &json!(phase))
            );
        }
    }
}

#[test]
fn r3_an_abort_that_cannot_be_applied_is_recorded_all_the_same() {
    let world = World::new();
    for status in ["done", "failed", "cancelled", "superseded", ABORTED] {
        let task = task_in(&world, status);
        let (_, transition) = three_records(
            &world,
            &task,
            world.cleo(&["abort", &task, "--reason", "Too late"]),
            83,
        );
        assert_eq!(
            (&transition["applied_transition"], &transition["exit_code"]),
            (&json!(null), &json!(83))
        );
        assert_eq!(world.task(&task)["status"], status);
    }
}

#[track_caller]
fn engine_aborts(world: &World, task: &str, trigger: Run, code: i32, rule: &str) -> String {
    let notes = three_records(world, task, trigger, code).1["notes_md"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(
        notes.contains("Engine-applied") && notes.contains(rule),
        "{notes}"
    );
    assert_eq!(world.task(task)["status"], ABORTED);
    notes
}

#[test]
fn r4_an_agents_report_of_unknowns_names_the_agent_and_offers_the_way_on() {
    let world = World::new();
    let task = world.add(json!({"title": "Plain"}));
    engine_aborts(
        &world,
        &task,
        world
            .cleo(&["move", &task, "aborted", "--reason", "No API"])
            .by("scout"),
        0,
        "unknowns reported by the agent scout",
    );
    world
        .cleo(&["show", &task])
        .succeeds()
        .says("--type discovery --from T001")
        .says("--split");
    world
        .cleo(&[
            "review", &task, "--effort", "L", "--split", "One", "--split", "Two",
        ])
        .succeeds();
    assert_eq!(
        each(&world.ok("tasks.next", json!({})), "title"),
        ["One", "Two"]
    );
}

#[test]
fn r4_too_many_files_are_a_boundary_violation_counted_from_the_start() {
    let world = World::new();
    (0..20).for_each(|n| world.write(&format!("dirty-before/{n}"), ""));
    let task = world.governed_in_hand(passing());
    (0..8).for_each(|n| world.write(&format!("src/{n}"), ""));
    world.commit();
    world.cleo(&["verify", &task]).exits(65);

    world.write("src/8", "");
    let notes = engine_aborts(
        &world,
        &task,
        world.cleo(&["verify", &task]),
        6,
        "boundary violation: 9 files changed",
    );
    assert!(
        notes.contains("files changed: 9; subsystems: 0; registry "),
        "{notes}"
    );
}

#[test]
fn r4_too_many_subsystems_or_a_discovery_task_outside_its_folders_is_a_boundary_violation() {
    let world = World::new();
    ["api", "db", "docs"]
        .iter()
        .for_each(|name| world.set_policy(&format!("subsystem.{name}"), &format!("{name}/")));
    let task = world.governed_in_hand(passing());
    ["api/a", "db/a", "docs/a"]
        .iter()
        .for_each(|file| world.write(file, ""));
    world.cleo(&["release", &task]).succeeds();
    world.cleo(&["claim", &task]).succeeds();
    engine_aborts(
        &world,
        &task,
        world.cleo(&["verify", &task]),
        6,
        "3 subsystems changed (api, db, docs)",
    );

    let discovery =
        world.add(json!({"title": "Find out", "type": "discovery", "spawnedFrom": task}));
    world.cleo(&["claim", &discovery]).succeeds();
    ["notes/fine", "docs/b", "main.rs"]
        .iter()
        .for_each(|file| world.write(file, ""));
    engine_aborts(
        &world,
        &discovery,
        world.cleo(&["verify", &discovery]),
        6,
        "may not change docs/b, main.rs",
    );
}

#[test]
fn r4_either_anti_stall_limit_aborts() {
    let world = World::new();
    world.set_policy("max-interventions", "1");
    let task = world.governed_in_hand(passing());
    world
        .cleo(&["decide", &task, "assumption", "One"])
        .succeeds();
    engine_aborts(
        &world,
        &task,
        world.cleo(&["decide", &task, "tradeoff", "Two"]),
        6,
        "limit on interventions",
    );

    world.cleo(&["review", &task, "--effort", "S"]).succeeds();
    world.cleo(&["claim", &task]).succeeds();
    world.set_policy("max-elapsed", "1ms");
    std::thread::sleep(Duration::from_millis(5));
    engine_aborts(
        &world,
        &task,
        world.cleo(&["verify", &task]),
        6,
        "anti-stall time limit",
    );
}

//! Whatever is called, in whatever order, by an agent or a person: the rules hold after each step.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::world::{ADR_TEXT, World};

const SEEDS: u64 = 4;
const STEPS: usize = 60;

/// Each finds the rows that break a rule, independently of `audit verify`.
pub const VIOLATIONS: &[&str] = &[
    "SELECT id FROM decisions d WHERE NOT EXISTS (SELECT 1 FROM decision_evidence WHERE decision_id = d.id AND evidence_type = 'consensus')",
    "SELECT id FROM decisions d WHERE status = 'accepted' AND NOT EXISTS (SELECT 1 FROM audit_logs WHERE entity_id = d.id AND event_type = 'decision_recorded')",
    "SELECT id FROM decisions WHERE status <> 'proposed' AND COALESCE(approval_level, '') <> 'signed'",
    "SELECT id FROM decisions WHERE (status = 'superseded') <> (superseded_by_id IS NOT NULL)",
    "SELECT s.id FROM specifications s JOIN decisions d ON d.id = s.decision_id WHERE d.accepted_at IS NULL",
    "SELECT l.task_id FROM task_decisions l JOIN decisions d ON d.id = l.decision_id JOIN tasks t ON t.id = l.task_id
     WHERE d.status = 'superseded' AND l.retired_at IS NULL AND t.status <> 'cancelled'
       AND NOT EXISTS (SELECT 1 FROM review_flags WHERE item_id = l.task_id AND decision_id = d.id AND resolution IS NULL)",
];

pub fn step(world: &World, rng: &mut Rng) -> (&'static str, Value) {
    let mut any = |query: &str| {
        rng.choice(world.sql(&format!("{query} ORDER BY id")))
            .unwrap_or_else(|| "9".into())
    };
    let (epic, task) = (
        any("SELECT id FROM tasks WHERE type = 'epic'"),
        any("SELECT id FROM tasks WHERE type = 'task'"),
    );
    let (decision, other) = (
        any("SELECT id FROM decisions"),
        any("SELECT id FROM decisions WHERE status IN ('proposed', 'accepted')"),
    );
    let (spec, flagged) = (
        any("SELECT id FROM specifications"),
        any("SELECT id FROM decisions WHERE awaits_reconciling = 1"),
    );

    match rng.usize(..17) {
        0 => ("tasks.add", json!({"title": "Epic", "type": "epic"})),
        1 => (
            "memory.manifest.add",
            json!({"title": "Notes", "file": "n.md", "agentType": rng.choice(["research", "analysis"]), "epicId": epic}),
        ),
        2 | 3 => (
            "pipeline.decision.submit",
            json!({"title": "Choice", "content": ADR_TEXT, "epicId": epic, "governs": ["src/**"]}),
        ),
        4 => ("pipeline.decision.accept", json!({"decisionId": other})),
        5 => (
            rng.choice(["pipeline.decision.reject", "pipeline.decision.deprecate"])
                .unwrap(),
            json!({"decisionId": decision, "reason": "No"}),
        ),
        6 | 7 => (
            "pipeline.decision.supersede",
            json!({"decisionId": decision, "supersededById": other}),
        ),
        8 => (
            "pipeline.decision.reconcile",
            json!({"decisionId": flagged, "keepAll": true}),
        ),
        9 => (
            "pipeline.decision.reconcile",
            json!({"decisionId": flagged, rng.choice(["keep", "rework", "drop"]).unwrap(): [rng.choice([task, spec])]}),
        ),
        10 => ("pipeline.spec.add", world.spec_params(&epic, &decision)),
        11 => ("pipeline.spec.activate", json!({"specId": spec})),
        12 => (
            "pipeline.decompose",
            json!({"specId": spec, "tasks": [{"title": "Part"}]}),
        ),
        13 => (
            "tasks.add",
            json!({"title": "Loose", "parent": rng.bool().then_some(epic), "files": ["src/a.rs"]}),
        ),
        14 => (
            "pipeline.stage.record",
            json!({"epicId": epic, "stage": rng.choice(["research", "adr", "specification", "implementation"]), "status": rng.choice(["in_progress", "completed", "skipped"])}),
        ),
        _ => (
            rng.choice(["tasks.start", "tasks.complete"]).unwrap(),
            json!({"taskId": task}),
        ),
    }
}

#[test]
fn the_evidence_rules_and_verification_hold_after_any_sequence_of_operations() {
    let mut codes = std::collections::BTreeSet::new();
    for seed in 0..SEEDS {
        let (world, mut rng) = (World::new(), Rng::with_seed(seed));
        world.built();
        for number in 0..STEPS {
            let (operation, params) = step(&world, &mut rng);
            let context = format!("seed {seed}, step {number}: {operation} {params}");
            let paused = world
                .sql("SELECT item_id FROM review_flags WHERE resolution IS NULL AND pauses = 1");
            let call = world.call(operation, params.clone());
            let ran = if rng.u8(..4) > 0 {
                call.signed().run()
            } else {
                call.by("agent").run()
            };

            assert!(
                [0, 4, 14, 16, 18, 35, 65, 80, 83].contains(&ran.code),
                "{context}: {ran:?}"
            );
            assert!(
                ran.code == 18 || !paused.iter().any(|item| params["taskId"] == *item),
                "{context}: {ran:?}"
            );
            VIOLATIONS
                .iter()
                .for_each(|rule| assert_eq!(world.sql(rule), [""; 0], "{context}: {rule}"));
            let verified = world.cleo(&["audit", "verify"]).run();
            assert_eq!(verified.code, 0, "{context}: {verified:?}");
            codes.insert(ran.code);
        }
        assert_eq!(
            world.ok("admin.adr.sync", json!({}))["rewritten"],
            0,
            "seed {seed}"
        );
    }
    assert!(
        [0, 18, 65, 80, 83].iter().all(|code| codes.contains(code)),
        "the walk is too tame: {codes:?}"
    );
}

//! Stage order, gates and what each stage may produce: PIPE and DELIN.

use serde_json::json;

use crate::world::{ADR_TEXT, Ran, World, each, id};

fn in_eight_stages() -> (World, String) {
    let world = World::new();
    let epic = world.epic();
    world.ok(
        "pipeline.init",
        json!({"epicId": epic, "profile": "rcadsd-icr"}),
    );
    (world, epic)
}

fn names(world: &World, epic: &str) -> Vec<String> {
    each(
        &world.ok("pipeline.show", json!({"epicId": epic}))["stages"],
        "name",
    )
}

fn record(world: &World, epic: &str, stage: &str, status: &str, code: i32) -> Ran {
    world
        .call(
            "pipeline.stage.record",
            json!({"epicId": epic, "stage": stage, "status": status}),
        )
        .exits(code)
}

fn skip(world: &World, epic: &str, stage: &str) {
    world
        .cleo(&["stage", "skip", epic, stage])
        .signed()
        .succeeds();
}

#[test]
fn pipe_001_the_set_up_stages_have_adr_between_consensus_and_specification() {
    let (world, epic) = in_eight_stages();
    assert_eq!(
        names(&world, &epic)[..5],
        [
            "research",
            "consensus",
            "adr",
            "specification",
            "decomposition"
        ]
    );
}

#[test]
fn pipe_002_adr_and_architecture_decision_name_one_stage() {
    let world = World::new();
    let epic = world.epic();
    world.research(&epic);
    world.consensus(&epic);

    record(&world, &epic, "adr", "in_progress", 0);
    assert_eq!(world.stages(&epic)["architecture_decision"], "in_progress");
    record(&world, &epic, "architecture_decision", "completed", 0);
    assert_eq!(world.stages(&epic)["architecture_decision"], "completed");
}

#[test]
fn pipe_003_the_adr_stage_needs_consensus_completed_or_skipped() {
    let (world, epic) = in_eight_stages();
    world.research(&epic);
    record(&world, &epic, "adr", "in_progress", 80).says("not completed yet: consensus");

    skip(&world, &epic, "consensus");
    record(&world, &epic, "adr", "in_progress", 0);
}

#[test]
fn pipe_004_the_specification_stage_needs_adr_completed_or_skipped() {
    let (world, epic) = in_eight_stages();
    world.research(&epic);
    world.consensus(&epic);
    record(&world, &epic, "specification", "in_progress", 80).says("not completed yet: adr");

    skip(&world, &epic, "adr");
    record(&world, &epic, "specification", "in_progress", 0);
}

#[test]
fn pipe_005_one_profile_has_eight_stages_and_the_default_has_nine() {
    let (world, epic) = in_eight_stages();
    assert_eq!(
        names(&world, &epic)[5..],
        ["implementation", "contribution", "release"]
    );

    let other = world.epic();
    world.research(&other);
    assert_eq!(
        names(&world, &other)[5..],
        ["implementation", "validation", "testing", "release"]
    );
    record(&world, &other, "contribution", "completed", 2).says("has no stage contribution");
}

#[test]
fn delin_001_a_consensus_gives_a_verdict() {
    let world = World::new();
    let epic = world.epic();
    world.research(&epic);
    let vote = |votes: &[(&str, f64)], claim: Option<&str>| {
        let votes = votes.iter().zip(1..).map(|((option, confidence), n)| json!({"voter": format!("v{n}"), "option": option, "confidence": confidence, "rationale": "r"}));
        world.call("pipeline.consensus.record", json!({"epicId": epic, "question": "Which?", "votes": votes.collect::<Vec<_>>(), "claim": claim}))
    };
    let verdict = |votes, claim| vote(votes, claim).succeeds().result()["verdict"].clone();

    assert_eq!(
        verdict(&[("a", 0.9), ("A", 0.8), ("b", 0.3)], None),
        "PROVEN"
    );
    assert_eq!(
        verdict(&[("a", 0.1), ("a", 0.2), ("b", 0.3)], None),
        "CONTESTED"
    );
    assert_eq!(
        verdict(&[("a", 0.1), ("b", 0.0)], None),
        "INSUFFICIENT_EVIDENCE"
    );
    assert_eq!(verdict(&[("a", 0.2), ("b", 0.9)], Some("a")), "REFUTED");
    vote(&[("a", 1.5)], None).exits(2).says("from 0 to 1");
    vote(&[], None).exits(2);
}

#[test]
fn delin_002_a_decision_captures_its_consensus() {
    let world = World::new();
    let decision = world.decision(&world.propose("Keep one file"));
    assert_eq!(decision["consensus"]["id"], decision["consensusManifestId"]);
    assert_eq!(decision["consensus"]["consensus"]["verdict"], "PROVEN");
}

#[test]
fn delin_003_only_a_person_takes_a_decision_from_proposed_to_accepted() {
    let world = World::new();
    let decision = world.propose("Keep one file");
    world.cleo(&["adr", "accept", &decision]).exits(65);
    assert_eq!(world.decision(&decision)["status"], "proposed");

    world
        .cleo(&["adr", "accept", &decision])
        .typing(&decision)
        .succeeds();
    assert_eq!(world.decision(&decision)["status"], "accepted");
}

#[test]
fn delin_004_the_specification_stage_begins_only_after_acceptance() {
    let world = World::new();
    let epic = world.epic();
    let decision = world.propose_in(&epic, json!({}));
    record(&world, &epic, "specification", "in_progress", 80).says("cleo adr accept ADR-001");

    world.accept(&decision);
    record(&world, &epic, "specification", "in_progress", 0);
}

#[test]
fn delin_005_a_specification_names_the_decision_that_authorises_it() {
    let world = World::new();
    let built = world.built();
    assert_eq!(
        world.ok("pipeline.spec.show", json!({"specId": built.spec}))["decision"]["id"],
        built.decision
    );
    world
        .call(
            "pipeline.spec.add",
            json!({"epicId": built.epic, "title": "t", "content": "c"}),
        )
        .exits(2)
        .says("decisionId");
}

#[test]
fn delin_006_decomposition_needs_an_active_specification_or_a_skipped_stage() {
    let world = World::new();
    let epic = world.epic();
    let decision = id(&world.accept(&world.propose_in(&epic, json!({}))));
    let spec = id(&world.ok("pipeline.spec.add", world.spec_params(&epic, &decision)));
    world
        .cleo(&["decompose", &spec, "Schema"])
        .exits(80)
        .says("cleo spec activate SPEC-001");
    record(&world, &epic, "specification", "completed", 0);
    record(&world, &epic, "decomposition", "in_progress", 80).says("no active specification");

    let other = world.epic();
    world.accept(&world.propose_in(&other, json!({})));
    skip(&world, &other, "specification");
    record(&world, &other, "decomposition", "in_progress", 0);
}

#[test]
fn delin_007_a_stages_first_artifact_is_its_primary_and_later_ones_link_to_the_stage() {
    let world = World::new();
    let epic = world.epic();
    let entries = [world.research(&epic), world.research(&epic)];
    assert_eq!(
        world.ok("pipeline.show", json!({"epicId": epic}))["stages"][0]["artifacts"],
        json!(entries)
    );
    assert_eq!(
        world.sql(
            "SELECT reference_id FROM lifecycle_evidence WHERE stage_name = 'research' ORDER BY id"
        ),
        entries
    );
}

#[test]
fn each_step_advances_its_stage_and_none_moves_the_pipeline_back() {
    let world = World::new();
    let built = world.built();
    world.cleo(&["start", &built.tasks[0]]).succeeds();
    let reached = world.stages(&built.epic);
    assert_eq!(
        (&reached["decomposition"], &reached["implementation"]),
        (&json!("completed"), &json!("in_progress"))
    );

    world.propose_in(&built.epic, json!({"title": "Something more"}));
    assert_eq!(world.stages(&built.epic), reached);
    record(&world, &built.epic, "research", "in_progress", 83);
}

#[test]
fn the_decision_stage_waits_for_every_proposal_of_the_epic() {
    let world = World::new();
    let epic = world.epic();
    let (first, second) = (
        world.propose_in(&epic, json!({})),
        world.propose_in(&epic, json!({"title": "Cache"})),
    );
    world.accept(&first);
    assert_eq!(world.stages(&epic)["architecture_decision"], "in_progress");

    world
        .cleo(&["adr", "reject", &second, "--reason", "Too early"])
        .signed()
        .succeeds();
    assert_eq!(world.stages(&epic)["architecture_decision"], "completed");
}

#[test]
fn a_decision_from_elsewhere_completes_the_first_three_stages_by_reference() {
    let world = World::new();
    let (decision, epic) = (world.accepted("Keep one file"), world.epic());
    let built = world.build_on(&epic, &decision);
    assert_eq!(world.stages(&epic)["consensus"], "completed");
    world.cleo(&["done", &built.tasks[0]]).succeeds();
    world.verifies();
}

#[test]
fn enforcement_softens_stage_order_but_never_the_persons_gate() {
    for (mode, code, result) in [
        ("strict", 80, "fail"),
        ("advisory", 0, "warn"),
        ("off", 0, "pass"),
    ] {
        let (world, epic) = in_eight_stages();
        world.set_policy("enforcement", mode);
        let task = world.add(json!({"title": "Early", "parent": epic}));
        assert_eq!(world.task(&task)["ready"], code == 0);

        let warnings = world
            .call("tasks.start", json!({"taskId": task}))
            .exits(code)
            .envelope()["warnings"]
            .clone();
        assert_eq!(warnings != json!([]), mode == "advisory", "{warnings}");
        assert_eq!(
            world.sql("SELECT gate_status, enforcement_mode FROM lifecycle_gate_results"),
            [format!("{result}|{mode}")]
        );

        record(&world, &epic, "specification", "in_progress", 80);
        let decision = world.propose_in(&epic, json!({}));
        world
            .call("pipeline.spec.add", world.spec_params(&epic, &decision))
            .exits(80);
        world.cleo(&["done", &task]).exits(80);
        world.verifies();
    }
}

#[test]
fn a_pipeline_advances_completes_and_counts_its_gate_failures() {
    let world = World::new();
    let built = world.built();
    world
        .cleo(&["pipeline", "complete", &built.epic])
        .exits(80)
        .says("implementation, validation, testing, release");
    record(&world, &built.epic, "release", "completed", 80);
    for _ in 0..5 {
        world.cleo(&["pipeline", "advance", &built.epic]).succeeds();
    }
    assert_eq!(
        world.ok("pipeline.complete", json!({"epicId": built.epic}))["status"],
        "completed"
    );
    assert_eq!(
        each(
            &world.ok("pipeline.list", json!({"status": "completed"})),
            "epicId"
        ),
        [built.epic]
    );

    let release = &world.ok("pipeline.stats", json!({}))["stages"][8];
    assert_eq!(
        (&release["completed"], &release["gateFailures"]),
        (&json!(1), &json!(1))
    );
}

#[test]
fn cancelling_a_pipeline_and_skipping_a_stage_take_a_person() {
    let (world, epic) = in_eight_stages();
    let cancel = ["pipeline", "cancel", &epic, "--reason", "Plain work"];
    world.cleo(&cancel).exits(65);
    record(&world, &epic, "research", "skipped", 65);
    assert_eq!(
        each(
            &world.ok("pipeline.stage.gates", json!({"epicId": epic})),
            "status"
        )[..2],
        ["pass", "fail"]
    );

    world.cleo(&cancel).typing(&epic).succeeds();
    let task = world.add(json!({"title": "Plain", "parent": epic}));
    world.cleo(&["done", &task]).succeeds();
}

#[test]
fn a_contested_verdict_is_put_before_the_person() {
    let world = World::new();
    let epic = world.epic();
    world.research(&epic);
    world
        .cleo(&[
            "consensus",
            "add",
            &epic,
            "Which?",
            "--vote",
            "a:File:0.6:simple",
            "--vote",
            "b:Server:0.6:scales",
        ])
        .succeeds();
    world
        .cleo(&["adr", "propose", "-", "--title", "A file", "--epic", &epic])
        .input(ADR_TEXT)
        .exits(65)
        .says("CONTESTED");
    world
        .cleo(&["adr", "accept", "ADR-001"])
        .typing("no")
        .exits(65)
        .says("CONTESTED, 50% of 2 votes");
}

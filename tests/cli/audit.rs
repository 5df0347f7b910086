//! `cleo audit verify`, in a store and in a fresh clone.

use serde_json::json;

use crate::world::{World, each};

#[test]
fn every_change_behind_cleos_back_fails_verification_by_name() {
    let breakages = [
        (
            "UPDATE decisions SET status = 'accepted' WHERE id = 'ADR-003'",
            20,
            "ADR-003",
        ),
        (
            "UPDATE decisions SET content = 'Other' WHERE id = 'ADR-002'",
            20,
            "ADR-002",
        ),
        (
            "UPDATE tasks SET status = 'done' WHERE id = 'T002'",
            20,
            "T002",
        ),
        ("UPDATE specifications SET status = 'DRAFT'", 20, "SPEC-001"),
        (
            "UPDATE lifecycle_stages SET status = 'completed' WHERE stage_name = 'release'",
            20,
            "pipeline",
        ),
        (
            "DELETE FROM review_flags WHERE item_id = 'T003'",
            20,
            "flag T003",
        ),
        (
            "UPDATE schema_meta SET value = '{\"enforcement\":\"off\"}' WHERE key = 'policy'",
            20,
            "policy",
        ),
        (
            "UPDATE audit_logs SET agent = 'other' WHERE seq = 4",
            20,
            "journal entry 4",
        ),
        (
            "DELETE FROM audit_logs WHERE seq = 5",
            20,
            "journal entry 5 is missing",
        ),
        (
            "DELETE FROM audit_logs WHERE id = (SELECT MAX(id) FROM audit_logs)",
            20,
            "the journal ends at",
        ),
        (
            "UPDATE approvals SET statement_json = replace(statement_json, '\"detail\":\"', '\"detail\":\"x')",
            92,
            "does not verify",
        ),
    ];
    for (breakage, code, named) in breakages {
        let world = World::new();
        world.supersede(&world.built().decision);
        world.propose("Still waiting");
        world.verifies();
        world.sql(breakage);
        world.cleo(&["audit", "verify"]).exits(code).says(named);
    }
}

#[test]
fn a_fresh_clone_verifies_signed_decisions_from_their_files_alone() {
    let world = World::on_sqlite();
    world.write(
        "docs/adr/0001-old.md",
        "# 1. Old\n\n## Status\n\nAccepted\n\n## Context\n\nLong ago.\n",
    );
    world.write(
        "docs/adr/0002-older.md",
        "# 2. Older\n\n## Status\n\nAccepted\n\n## Context\n\nLonger ago.\n",
    );
    world.cleo(&["adr", "sync"]).succeeds();
    world.cleo(&["adr", "ratify", "--all"]).signed().succeeds();
    world.supersede("ADR-002");
    let typed = world.propose("Only confirmed");
    world
        .cleo(&["adr", "accept", &typed])
        .typing(&typed)
        .succeeds();

    let clone = world.clone_as("clone");
    assert_eq!(clone.ok_without_store()["signatures"], 2);
    clone.cleo(&["init"]).succeeds();
    let listed = clone.ok("pipeline.decision.list", json!({}));
    let levels: Vec<_> = listed["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|decision| decision["approval"]["level"].clone())
        .collect();
    assert_eq!(
        each(&listed, "status"),
        ["accepted", "superseded", "accepted", "accepted"]
    );
    assert_eq!(levels, ["signed", "signed", "signed", "imported"]);
    assert_eq!(
        each(&listed, "uid"),
        each(&world.ok("pipeline.decision.list", json!({})), "uid")
    );
    assert_eq!(clone.git(&["status", "--porcelain"]), "");

    clone.verifies();
    clone.ok(
        "pipeline.spec.add",
        clone.spec_params(&clone.epic(), "ADR-003"),
    );
    clone
        .call(
            "pipeline.spec.add",
            clone.spec_params(&clone.epic(), &typed),
        )
        .exits(80)
        .says("cleo adr ratify");
}

impl World {
    fn ok_without_store(&self) -> serde_json::Value {
        let verified = self.cleo(&["audit", "verify"]).json().succeeds().result();
        assert!(!self.root.join(".cleo/cleo.db").exists());
        verified
    }
}

#[test]
fn a_signature_holds_for_no_other_text_or_decision_in_a_clone() {
    let world = World::on_sqlite();
    let (signed, other) = (
        world.file_of(&world.accepted("Signed")),
        world.file_of(&world.propose("Other")),
    );
    let text = world.read(&signed);
    let approvals = &text[text.find("approvals:").unwrap()..text.rfind("---\n\n#").unwrap()];

    let edited = world.clone_as("edited");
    // With a default branch, the signed text would come from there.
    edited.git(&["remote", "remove", "origin"]);
    edited.edit(&signed, "We keep one file.", "We keep two.");
    edited
        .cleo(&["init"])
        .succeeds()
        .says("is not what tester signed");
    assert_eq!(edited.decision("ADR-001")["approval"]["level"], "imported");
    edited.cleo(&["audit", "verify"]).exits(93).says("ADR-001");

    let copied = world.clone_as("copied");
    copied.edit(
        &other,
        "status: proposed",
        &format!("status: accepted\n{}", approvals.trim_end()),
    );
    copied.cleo(&["init"]).succeeds();
    copied
        .call(
            "pipeline.spec.add",
            copied.spec_params(&copied.epic(), "ADR-002"),
        )
        .exits(80);
}

#[test]
fn a_signed_supersession_that_arrives_by_pull_pauses_the_work_here() {
    let world = World::on_sqlite();
    let old = world.accepted("Keep one file");
    let clone = world.clone_as("clone");
    clone.cleo(&["init"]).succeeds();
    let built = clone.build_on(&clone.epic(), &old);

    world.supersede(&old);
    world
        .cleo(&["reconcile", &old, "--keep-all"])
        .signed()
        .succeeds();
    world.commit();
    clone.git(&["pull", "--quiet"]);
    clone.cleo(&["adr", "sync"]).succeeds();

    clone.cleo(&["start", &built.tasks[0]]).exits(18);
    clone.verifies();
}

#[test]
fn ssh_keygen_itself_verifies_a_signature_against_the_committed_list() {
    let world = World::new();
    world.accepted("Keep one file");
    world.write(
        "statement",
        world.sql("SELECT statement_json FROM approvals").concat(),
    );
    world.write(
        "signature",
        world.sql("SELECT signature FROM approvals").concat() + "\n",
    );
    let verify =
        "ssh-keygen -Y verify -f .cleo/allowed_signers -I tester -n cleo -s signature < statement";
    assert!(
        world
            .command("sh")
            .args(["-c", verify])
            .output()
            .unwrap()
            .status
            .success()
    );
}

//! What cleo advises and shows along the lifecycle leads somewhere, and loses nothing on the way.

use serde_json::json;

use crate::rules::{LOG, with_keys};
use crate::world::{World, each};

#[test]
fn a_rule_without_files_follows_the_paths_that_a_person_added() {
    let world =
        with_keys("rules:\n  - name: quiet\n    regex: println\n    message: Use the logger.");
    world.write("web/x.rs", "println!();\n");
    world.git(&["add", "--all"]);
    world.cleo(&["check"]).exits(6);

    let [govern, ungovern] = ["govern", "ungovern"].map(|act| ["adr", act, "ADR-001", "core/**"]);
    let asked = world.cleo(&govern).signed().succeeds();
    asked.says("quiet: it held everywhere");
    world.git(&["add", "--all"]);
    world.cleo(&["check"]).succeeds();
    world.write("core/x.rs", "println!();\n");
    world.git(&["add", "--all"]);
    let refused = world.cleo(&["check"]).exits(6);
    refused.says("core/x.rs:1").never_says("web/x.rs:1");
    let context = world.cleo(&["context", "core/x.rs"]).succeeds();
    context
        .says("Use the logger.")
        .never_says("logger..")
        .never_says("under **");

    let asked = world.cleo(&ungovern).signed().succeeds();
    asked.says("under **").never_says("governs    core/**");
    world.git(&["add", "--all"]);
    world.cleo(&["check"]).exits(6).says("web/x.rs:1");
}

#[test]
fn an_addition_that_nothing_proves_narrows_no_rule() {
    let world = with_keys("forbid: println");
    let other = world.clone_as("other");
    other.cleo(&["init"]).succeeds();
    let govern = ["adr", "govern", "ADR-001", "core/**"];
    other.cleo(&govern).typing("ADR-001").succeeds();
    other.write("web/x.rs", "println!();\n");
    other.commit();
    let in_ci = other.cleo(&["check", "--no-store", "--base", "origin/main"]);
    in_ci.run().says("web/x.rs:1");
}

#[test]
fn a_reworked_specification_is_to_be_edited_first() {
    for is_edited in [false, true] {
        let world = World::new();
        let built = world.built();
        let successor = world.supersede(&built.decision);
        let (spec, edit) = (built.spec.as_str(), "cleo spec edit SPEC-001");
        let rework = ["reconcile", &built.decision, "--rework", spec, "--keep-all"];
        world.cleo(&rework).signed().succeeds().says(edit);
        world.cleo(&["done", &built.tasks[0]]).exits(80).says(edit);
        world.cleo(&["spec", "show", spec]).succeeds().says(edit);
        world.desk().page("/specs/SPEC-001").says(edit);

        let epic = world.decision(&successor)["epicId"].clone();
        let pipeline = world.ok("pipeline.show", json!({"epicId": epic}));
        assert_eq!(pipeline["next"], json!(null));

        if is_edited {
            let edited = world.cleo(&["spec", "edit", spec, "--content", "It MUST serve."]);
            edited.succeeds().never_says(edit);
        }
        let activated = world.cleo(&["spec", "activate", spec]).succeeds();
        assert_eq!(activated.stderr.contains("is unchanged"), !is_edited);
    }
}

#[test]
fn a_successor_does_not_drop_paths_in_silence() {
    let world = World::new();
    let built = world.built();
    let new = ["adr", "new", "Serve", "--supersedes", &built.decision];
    world.cleo(&new).succeeds();
    assert!(world.read(".cleo/drafts/serve.md").contains("src/db/**"));

    let warning = "ADR-002 does not take over src/db/** from ADR-001";
    let draft = json!({"title": "Serve", "content": crate::world::ADR_TEXT, "supersedes": [built.decision]});
    world
        .call("pipeline.decision.submit", draft)
        .exits(65)
        .says(warning);
    let accepted = world.cleo(&["adr", "accept", "ADR-002"]).signed();
    accepted.succeeds().says(warning);
}

#[test]
fn an_amendment_s_approval_is_named_until_it_is_in_the_commit() {
    let world = with_keys("governs: a/**");
    world
        .cleo(&["adr", "ratify", "ADR-001"])
        .signed()
        .succeeds();
    world.commit();
    world.edit(LOG, "We log.", "We log little.");
    let amended = world.cleo(&["adr", "amend", "ADR-001"]).signed();
    amended.succeeds().says(".cleo/approvals");

    world.git(&["add", LOG]);
    let refused = world.cleo(&["check"]).exits(93);
    refused.says("git add .cleo/approvals/").says("-amend-");
    world.git(&["add", ".cleo/approvals"]);
    world.cleo(&["check"]).succeeds();
}

#[test]
fn a_claim_names_the_specification_and_a_finished_epic_is_not_running() {
    let world = World::new();
    let built = world.built();
    let running = || each(&world.ok("admin.status", json!({}))["pipelines"], "epicId");
    assert_eq!(running(), [built.epic.as_str()]);
    for task in &built.tasks {
        let claimed = world.cleo(&["claim", task]).succeeds();
        claimed.says("cleo spec show SPEC-001");
        world.cleo(&["done", task]).succeeds();
    }
    world.cleo(&["done", &built.epic]).succeeds();
    assert!(running().is_empty());
}

#[test]
fn a_check_given_as_text_is_answered_with_its_form() {
    let task = json!({"title": "Build", "checks": ["built=test -f built"]});
    let world = World::new();
    world
        .call("tasks.add", task)
        .exits(2)
        .says("a check such as");
}

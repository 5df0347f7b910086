//! A team's clones of one bare remote, whose default branch carries work and reconciliations.

use serde_json::{Value, json};

use crate::world::{ADR_TEXT, World, each};

const FILE: &str = ".cleo/records.jsonl";

impl World {
    fn push(&self) {
        self.cleo(&["sync"]).succeeds();
        self.push_as_it_is();
    }

    fn teammate(&self, name: &str) -> Self {
        let clone = self.fresh_clone(name);
        clone.cleo(&["init"]).succeeds();
        clone
    }

    /// ADR-001 governs `src/db/**`, and T002 and T003 implement it.
    pub fn specify(&self) {
        let epic = self.epic();
        self.propose_in(&epic, json!({"governs": ["src/db/**"]}));
        self.rule(&["adr", "accept", "ADR-001"], "ADR-001");
        self.build_on(&epic, "ADR-001");
    }

    pub fn replace_it(&self) {
        let content = ADR_TEXT.replace("keep one file", "run a server");
        let successor =
            json!({"title": "Use a server", "content": content, "governs": ["src/db/**"]});
        self.propose_in(&self.epic(), successor);
        self.rule(
            &["adr", "supersede", "ADR-001", "--by", "ADR-002"],
            "ADR-001",
        );
    }

    pub fn ready(&self) -> Vec<String> {
        each(&self.ok("tasks.next", json!({})), "id")
    }

    pub fn governing(&self, path: &str) -> Value {
        self.ok("check.context", json!({"paths": [path]}))
    }

    fn approver_names(&self) -> Vec<String> {
        each(&self.ok("admin.approver.list", json!({})), "name")
    }
}

#[test]
fn a_supersession_pauses_every_clone_and_one_reconciliation_frees_them() {
    for is_signed in [false, true] {
        let lead = World::lead(is_signed);
        lead.specify();
        lead.push();
        let colleague = lead.teammate("colleague");
        assert_eq!(colleague.ready(), ["T002", "T003"]);
        colleague.cleo(&["claim", "T002"]).succeeds();

        lead.replace_it();
        lead.push();
        colleague.pull();
        colleague
            .cleo(&["done", "T002"])
            .exits(18)
            .says("cleo reconcile ADR-001");
        assert!(colleague.ready().is_empty());
        assert_eq!(
            each(&colleague.governing("src/db/a.rs"), "pauses"),
            ["true", "false"]
        );
        colleague.cleo(&["sync"]).succeeds();
        colleague.cleo(&["done", "T002"]).exits(18);
        colleague.git(&["checkout", "--quiet", "."]);

        lead.rule(
            &["reconcile", "ADR-001", "--drop", "T003", "--keep-all"],
            "ADR-001",
        );
        lead.push();
        colleague.pull();
        let fresh = lead.teammate("fresh");
        for clone in [&colleague, &fresh] {
            assert_eq!(each(&clone.governing("src/db/a.rs"), "id"), ["ADR-002"]);
            assert_eq!(clone.task("T003")["status"], "cancelled");
            clone.cleo(&["done", "T002"]).succeeds();
            clone.write("src/db/a.rs", "fn main() {}");
            clone.git(&["add", "src"]);
            clone.cleo(&["check"]).succeeds();
            clone.verifies();
        }
    }
}

#[test]
fn an_unsigned_reconciliation_frees_nothing_from_a_branch_or_where_approvers_are_listed() {
    for lists_an_approver in [false, true] {
        let lead = World::lead(lists_an_approver);
        lead.specify();
        lead.push();
        let colleague = lead.teammate("colleague");
        lead.replace_it();
        lead.push();

        if !lists_an_approver {
            lead.git(&["checkout", "--quiet", "-b", "side"]);
        }
        lead.cleo(&["reconcile", "ADR-001", "--keep-all"])
            .typing("ADR-001")
            .succeeds();
        lead.push();
        colleague.pull();
        if !lists_an_approver {
            colleague.git(&["fetch", "--quiet"]);
            colleague.git(&["checkout", "--quiet", "side"]);
        }
        colleague.cleo(&["sync"]).succeeds();
        colleague.cleo(&["claim", "T002"]).exits(18);

        // What the refusal advises works here too.
        colleague
            .cleo(&["reconcile", "ADR-001", "--keep-all"])
            .exits(65);
        colleague.rule(&["reconcile", "ADR-001", "--keep-all"], "ADR-001");
        colleague.cleo(&["claim", "T002"]).succeeds();
        colleague.verifies();
    }
}

#[test]
fn work_that_the_reconciler_never_saw_stays_paused_and_reworked_work_starts_over() {
    let lead = World::lead(true);
    lead.specify();
    lead.push();
    let colleague = lead.teammate("colleague");
    colleague.cleo(&["done", "T002"]).succeeds();
    lead.replace_it();
    lead.rule(
        &["reconcile", "ADR-001", "--rework", "T002", "--keep-all"],
        "ADR-001",
    );
    lead.push();
    colleague.add(json!({"title": "Mine", "parent": "T001"}));
    colleague.pull();

    assert_eq!(colleague.ready(), ["T002", "T003"]);
    colleague.cleo(&["claim", "T005"]).exits(18);
    colleague.verifies();
}

#[test]
fn work_specified_after_a_clone_saw_the_proposal_can_be_claimed_there() {
    let lead = World::lead(false);
    lead.propose_in(&lead.epic(), json!({}));
    lead.push();
    let colleague = lead.teammate("colleague");
    lead.rule(&["adr", "accept", "ADR-001"], "ADR-001");
    lead.build_on("T001", "ADR-001");
    lead.push();
    colleague.pull();

    colleague.cleo(&["claim", "T002"]).succeeds();
    assert_eq!(
        colleague.decision("ADR-001")["approval"]["level"],
        "imported"
    );
    let another = colleague.spec_params("T001", "ADR-001");
    assert_ne!(colleague.call("pipeline.spec.add", another).run().code, 0);
    colleague.verifies();
}

#[test]
fn a_task_finished_with_its_checks_is_finished_once_the_default_branch_says_so() {
    let lead = World::lead(false);
    for (title, command) in [("Checked", "true"), ("Failing", "false")] {
        lead.add(json!({"title": title, "checks": [{"name": "test", "command": command}]}));
    }
    lead.add(json!({"title": "Later", "depends": ["T001"]}));
    lead.push();
    let colleague = lead.teammate("colleague");

    colleague.git(&["checkout", "--quiet", "-b", "work"]);
    colleague.cleo(&["done", "T001"]).succeeds();
    colleague.cleo(&["done", "T002"]).exits(6);
    colleague.cleo(&["sync"]).succeeds();
    let ready = r#""title":"Failing","type":"task","status":"ready""#;
    colleague.edit(FILE, ready, &ready.replace("ready", "done"));
    colleague.push_as_it_is();
    lead.git(&["pull", "--quiet", "origin", "work"]);
    lead.cleo(&["sync"])
        .succeeds()
        .says("its checks have not run here");
    assert_eq!(lead.task("T001")["status"], "ready");

    lead.push_as_it_is();
    lead.cleo(&["show", "T001"])
        .succeeds()
        .says("from origin/main");
    assert_eq!(lead.ready(), ["T002", "T003"]);
    lead.cleo(&["log", "--since", "7d"])
        .succeeds()
        .says("ready -> done");
    lead.cleo(&["log", "--since", "2999-01-01"])
        .succeeds()
        .says("Nothing");
    lead.cleo(&["log", "--since", "soon"]).exits(2);
    lead.verifies();
}

#[test]
fn a_broken_file_on_the_default_branch_is_told_once_and_stops_no_command() {
    let lead = World::lead(false);
    lead.add(json!({"title": "First"}));
    lead.push();
    let colleague = lead.teammate("colleague");
    lead.edit(FILE, r#""title":"First""#, "broken");
    lead.push_as_it_is();
    colleague.git(&["fetch", "--quiet"]);

    let told = "nothing was taken in";
    colleague
        .cleo(&["next"])
        .succeeds()
        .says(told)
        .says("records.jsonl:2");
    colleague
        .cleo(&["done", "T001"])
        .succeeds()
        .never_says(told);
    lead.teammate("fresh").cleo(&["add", "More"]).succeeds();
}

#[test]
fn a_clone_learns_of_approvers_only_from_the_first_list_or_a_signature() {
    let lead = World::lead(false);
    lead.push();
    let colleague = lead.teammate("colleague");
    let public = |name: &str| format!("{}.pub", lead.key(name));
    lead.rule(&["approver", "add", "tester", &public("tester")], "tester");
    lead.push();
    colleague.pull();
    assert_eq!(colleague.approver_names(), ["tester"]);

    lead.rule(&["approver", "add", "Ada L", &public("ada")], "Ada L");
    let stranger = std::fs::read_to_string(public("stranger")).unwrap();
    let list = lead.read(".cleo/allowed_signers");
    lead.write(
        ".cleo/allowed_signers",
        format!("{list}stranger {stranger}"),
    );
    lead.push_as_it_is();
    colleague.pull();
    assert_eq!(colleague.approver_names(), ["Ada L", "tester"]);

    lead.rule(&["approver", "remove", "Ada L"], "Ada L");
    lead.push();
    colleague.pull();
    assert_eq!(colleague.approver_names(), ["tester"]);

    // Her old note does not bring her back, here or in a clone that never knew her.
    let fresh = lead.teammate("fresh");
    for clone in [colleague, fresh] {
        clone.write(".cleo/allowed_signers", &list);
        clone.cleo(&["sync"]).succeeds();
        assert_eq!(clone.approver_names(), ["tester"]);
        clone.verifies();
    }
}

#[test]
fn a_renumbered_id_never_silently_means_another_task() {
    let lead = World::lead(false);
    lead.push();
    let colleague = lead.teammate("colleague");
    lead.add(json!({"title": "Theirs"}));
    lead.push();
    colleague.add(json!({"title": "Mine"}));
    colleague.cleo(&["claim", "T001"]).succeeds();
    colleague.write("mine.rs", "fn mine() {}");
    colleague.git(&["add", "mine.rs"]);
    colleague.git(&["commit", "--quiet", "--message", "Do T001"]);
    colleague.pull();

    for id in ["T001", "t1", "1"] {
        let ran = colleague
            .cleo(&["done", id])
            .run()
            .says("write T002 for the first");
        assert_ne!(ran.code, 0);
    }
    let call = colleague.call("tasks.complete", json!({"taskId": "T001"}));
    assert_ne!(call.run().says("two meanings").code, 0);
    let shown = colleague
        .cleo(&["show", "T001"])
        .json()
        .succeeds()
        .says("two meanings");
    assert_eq!(shown.result()["status"], "ready");
    let why = colleague.cleo(&["why", "mine.rs"]).succeeds();
    why.says("Mine").says("as T001").never_says("Theirs");

    let theirs = shown.result()["uid"].as_str().unwrap().to_owned();
    colleague.cleo(&["note", &theirs, "Seen"]).succeeds();
    colleague.cleo(&["done", "T002"]).succeeds();
    colleague.push();
    lead.pull();
    lead.cleo(&["why", "mine.rs"]).succeeds().says("Mine");
    lead.cleo(&["done", "T001"])
        .succeeds()
        .never_says("two meanings");
}

#[test]
fn news_from_the_default_branch_does_not_undo_a_local_rename() {
    let lead = World::lead(false);
    lead.specify();
    lead.push();
    let colleague = lead.teammate("colleague");
    let renamed = "docs/decisions/0001-renamed.md";
    colleague.git(&["mv", &lead.file_of("ADR-001"), renamed]);
    colleague.cleo(&["adr", "sync"]).succeeds();

    lead.propose("Unrelated");
    lead.push();
    colleague.git(&["fetch", "--quiet"]);
    colleague.cleo(&["list"]).succeeds().says("from origin");
    let stored = colleague.sql("SELECT file_path FROM decisions WHERE id = 'ADR-001'");
    assert_eq!(stored, [renamed]);
}

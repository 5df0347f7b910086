//! The operations on decisions, and what a decision must hold: OPS and ADR.

use serde_json::{Value, json};

use crate::world::{ADR_TEXT, Run, World, each, id};

/// A proposal in an epic that is ready for one, with some parameters replaced.
fn proposing(world: &World, more: Value) -> Run {
    let epic = world.epic();
    world.research(&epic);
    let mut params = json!({"title": "Keep one file", "content": ADR_TEXT, "epicId": epic, "consensusManifestId": world.consensus(&epic)});
    params
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    world.call("pipeline.decision.propose", params)
}

/// The text is in the record and in its file, as it was written.
fn keeps(extra: &str) {
    let world = World::new();
    let decision = id(
        &proposing(&world, json!({"content": format!("{ADR_TEXT}\n{extra}\n")}))
            .exits(65)
            .result(),
    );
    world.accept(&decision);
    assert!(
        world.decision(&decision)["content"]
            .as_str()
            .unwrap()
            .ends_with(extra)
    );
    assert!(world.read(&world.file_of(&decision)).contains(extra));
    assert_eq!(world.decision(&decision)["drifted"], false);
}

#[test]
fn ops_001_a_proposal_needs_a_manifest_entry_of_type_analysis() {
    let world = World::new();
    proposing(&world, json!({"consensusManifestId": "M001"}))
        .exits(84)
        .says("is a research entry");
    proposing(&world, json!({"consensusManifestId": "nowhere"}))
        .exits(84)
        .says("PROVENANCE_REQUIRED");

    let analysis = world.ok(
        "memory.manifest.add",
        json!({"title": "Notes", "file": "a.md", "agentType": "analysis"}),
    );
    let reply = proposing(&world, json!({"consensusManifestId": analysis["id"]}))
        .exits(65)
        .envelope();
    assert_eq!(
        (&reply["success"], &reply["handoff"]["command"]),
        (&json!(true), &json!("cleo adr accept ADR-001"))
    );
}

#[test]
fn ops_002_only_a_proposed_decision_can_be_accepted() {
    let world = World::new();
    let (accepted, rejected, superseded) = (
        world.accepted("One"),
        world.propose("Two"),
        world.accepted("Three"),
    );
    world
        .cleo(&["adr", "reject", &rejected, "--reason", "No"])
        .signed()
        .succeeds();
    world.supersede(&superseded);
    for decision in [accepted, rejected, superseded] {
        world
            .cleo(&["adr", "accept", &decision])
            .signed()
            .exits(83)
            .says("must be proposed");
    }
}

#[test]
fn ops_003_accepting_is_journaled_as_decision_recorded() {
    let world = World::new();
    let decision = world.accepted("Keep one file");
    let entries = world.ok(
        "admin.audit.list",
        json!({"eventType": "decision_recorded", "entityId": "adr-1"}),
    );
    assert_eq!(each(&entries, "entityId"), [decision]);
    assert_eq!(entries["items"][0]["details"]["by"], "tester");
}

#[test]
fn ops_004_superseding_changes_both_records_or_neither() {
    let world = World::new();
    let (old, other, new) = (
        world.accepted("Old"),
        world.propose("Not accepted"),
        world.propose("New"),
    );
    world
        .cleo(&["adr", "supersede", &old, &other, "--by", &new])
        .signed()
        .exits(83);
    assert_eq!(
        world.sql("SELECT status FROM decisions ORDER BY id"),
        ["accepted", "proposed", "proposed"]
    );

    world.accept(&other);
    world
        .cleo(&["adr", "supersede", &old, &other, "--by", &new])
        .signed()
        .succeeds();
    assert_eq!(
        world.sql("SELECT status FROM decisions ORDER BY id"),
        ["superseded", "superseded", "accepted"]
    );
    assert_eq!(world.decision(&new)["supersedes"], json!([old, other]));
}

#[test]
fn ops_005_superseding_flags_the_linked_specifications() {
    let world = World::new();
    let built = world.built();
    world.supersede(&built.decision);
    assert_eq!(
        world.ok("pipeline.spec.list", json!({}))["items"][0]["needsReview"],
        true
    );
}

#[test]
fn ops_006_decisions_are_listed_by_epic_and_status() {
    let world = World::new();
    let epic = world.epic();
    let decisions = [
        world.propose_in(&epic, json!({})),
        id(&world.accept(&world.propose_in(&epic, json!({})))),
        world.propose("Elsewhere"),
    ];
    let list = |filter| each(&world.ok("pipeline.decision.list", filter), "id");

    assert_eq!(list(json!({"epicId": epic})), decisions[..2]);
    assert_eq!(
        list(json!({"epicId": epic, "status": "proposed"})),
        decisions[..1]
    );
    assert_eq!(list(json!({"limit": 1, "offset": 2})), decisions[2..]);
    world
        .call("pipeline.decision.list", json!({"status": "approved"}))
        .exits(2)
        .says("use one of: proposed");
}

#[test]
fn ops_007_a_decision_is_shown_with_all_its_evidence() {
    let world = World::new();
    let built = world.built();
    assert_eq!(
        each(&world.decision(&built.decision)["evidence"], "evidenceType"),
        ["research", "consensus", "specification"]
    );
}

#[test]
fn adr_001_a_decision_comes_from_a_consensus_before_any_gate_is_tried() {
    let world = World::new();
    let bare = json!({"title": "t", "content": "c", "epicId": world.epic()});
    world
        .call("pipeline.decision.propose", bare)
        .exits(84)
        .says("cleo consensus add T001");
    assert_eq!(world.sql("SELECT COUNT(*) FROM decisions"), ["0"]);
}

#[test]
fn adr_002_the_front_matter_names_the_consensus() {
    let world = World::new();
    let file = world.file_of(&world.propose("Keep one file"));
    assert_eq!(file, "docs/decisions/0001-keep-one-file.md");
    for line in [
        "id: ADR-001",
        "status: proposed",
        "consensus_manifest_id: M002",
        "supersedes: []",
        "# ADR-001: Keep one file",
    ] {
        assert!(
            world.read(&file).lines().any(|found| found == line),
            "{line}"
        );
    }
}

#[test]
fn adr_003_accepted_by_is_only_a_label() {
    let world = World::new();
    let labelled = json!({"decisionId": world.propose("Keep one file"), "acceptedBy": "the board"});
    world
        .call("pipeline.decision.accept", labelled.clone())
        .exits(65);

    let accepted = world.signed("pipeline.decision.accept", labelled);
    assert_eq!(accepted["acceptedBy"], "the board");
    assert_eq!(
        accepted["approval"],
        json!({"level": "signed", "channel": "signature", "by": "tester"})
    );
}

#[test]
fn adr_004_every_required_section_must_have_text() {
    let world = World::new();
    for section in [
        "Context",
        "Options Evaluated",
        "Decision",
        "Rationale",
        "Consequences",
    ] {
        let content = ADR_TEXT.replace(&format!("## {section}\n"), "## Remarks\n");
        proposing(&world, json!({"content": content}))
            .exits(6)
            .says(&format!("no text under: {section}"));
    }
    assert!(!world.root.join("docs").exists());
}

#[test]
fn adr_005_superseding_flags_specification_decomposition_and_implementation() {
    let world = World::new();
    let built = world.built();
    world.supersede(&built.decision);
    assert_eq!(
        each(&world.decision(&built.decision)["flags"], "kind"),
        ["specification", "decomposition", "task", "task"]
    );
}

#[test]
fn adr_006_the_record_is_in_the_decisions_table() {
    let world = World::new();
    world.propose("Keep one file");
    assert_eq!(
        world.sql("SELECT id, title, epic_id, context, rationale FROM decisions"),
        ["ADR-001|Keep one file|T001|Records must outlive a crash.|Nothing has to be installed."]
    );
}

#[test]
fn adr_007_a_decision_has_a_manifest_entry_of_type_decision() {
    let world = World::new();
    let file = world.file_of(&world.propose("Keep one file"));
    assert_eq!(
        each(
            &world.ok("memory.manifest.list", json!({"agentType": "decision"})),
            "file"
        ),
        [file]
    );
}

#[test]
fn adr_008_no_specification_is_added_until_the_decision_is_accepted() {
    let world = World::new();
    let epic = world.epic();
    let decision = world.propose_in(&epic, json!({}));
    world
        .call("pipeline.spec.add", world.spec_params(&epic, &decision))
        .exits(80);
    world.accept(&decision);
    assert_eq!(
        world.ok("pipeline.spec.add", world.spec_params(&epic, &decision))["status"],
        "DRAFT"
    );
}

#[test]
fn adr_010_data_structures_are_kept_as_written() {
    keeps("## Schema\n\n```sql\n-- Status: rejected\nCREATE TABLE t (id TEXT);\n```");
}

#[test]
fn adr_011_a_proposal_lists_what_it_supersedes() {
    let world = World::new();
    let old = world.accepted("Old");
    let new = proposing(&world, json!({"supersedes": old}))
        .exits(65)
        .result();
    assert!(
        world
            .read(new["file"].as_str().unwrap())
            .contains("supersedes: [ADR-001]")
    );
    proposing(&world, json!({"supersedes": ["ADR-040"]})).exits(4);
}

#[test]
fn adr_012_known_debt_is_kept_among_the_negative_consequences() {
    let world = World::new();
    assert_eq!(
        world.decision(&world.propose("Keep one file"))["consequences"]["negative"],
        json!(["One writer at a time"])
    );
}

#[test]
fn adr_013_a_rejected_alternative_is_remembered_with_its_reason() {
    let world = World::new();
    let rejected = world.propose("Adopt a message broker");
    world
        .cleo(&["adr", "reject", &rejected])
        .signed()
        .exits(2)
        .says("--reason");
    world
        .cleo(&["adr", "reject", &rejected, "--reason", "Nobody can run it"])
        .signed()
        .succeeds();

    let again = proposing(&world, json!({"title": "Adopting message brokers"}))
        .exits(65)
        .says("which was rejected: Nobody can run it");
    assert_eq!(again.result()["similar"], json!([rejected]));
}

#[test]
fn adr_020_a_diagram_is_kept_as_written() {
    keeps("```mermaid\nflowchart LR\n  a --> b\n```");
}

#[test]
fn adr_021_links_to_prior_art_are_kept_as_written() {
    keeps("See [the paper][p].\n\n[p]: https://example.com/paper");
}

#[test]
fn adr_022_mentioning_a_related_decision_supersedes_nothing() {
    let world = World::new();
    let related = world.accepted("Back up nightly");
    let content = format!("{ADR_TEXT}\nRelated: [{related}](0001-back-up-nightly.md)\n");
    world.accept(&id(&proposing(&world, json!({"content": content}))
        .exits(65)
        .result()));
    assert_eq!(world.ok("admin.adr.sync", json!({}))["claimed"], json!([]));
    assert_eq!(world.decision(&related)["status"], "accepted");
}

#[test]
fn a_person_alone_records_a_decision_in_three_commands() {
    let world = World::without_approvers();
    world
        .cleo(&["adr", "new", "Keep", "one", "file"])
        .succeeds()
        .says("to fill in");
    world
        .cleo(&["adr", "propose"])
        .exits(6)
        .says("no text under: Context");
    assert_eq!(world.sql("SELECT COUNT(*) FROM tasks"), ["0"]);

    world.write(
        ".cleo/drafts/keep-one-file.md",
        format!("\u{feff}# Keep one file\n\n{ADR_TEXT}").replace('\n', "\r\n"),
    );
    world
        .cleo(&["adr", "propose"])
        .exits(65)
        .says("made from the draft: one vote, your own");
    world
        .cleo(&["adr", "accept", "adr-1"])
        .typing("adr-1")
        .succeeds()
        .says("only its author's vote")
        .says("We keep one file.");

    assert_eq!(
        world.decision("ADR-001")["approval"],
        json!({"level": "confirmed", "channel": "terminal", "by": "person"})
    );
    assert!(!world.root.join(".cleo/drafts/keep-one-file.md").exists());
    world
        .cleo(&["adr", "propose", &world.file_of("ADR-001")])
        .exits(22);
    world.verifies();
}

#[test]
fn broken_yaml_and_bad_patterns_are_refused_with_their_cause() {
    let world = World::new();
    proposing(
        &world,
        json!({"content": format!("---\ngoverns: [src\n---\n{ADR_TEXT}")}),
    )
    .exits(6)
    .says("YAML");
    proposing(&world, json!({"governs": ["src/[db"]}))
        .exits(6)
        .says("glob");
    proposing(&world, json!({"forbid": ["unwrap("]}))
        .exits(6)
        .says("regular expression");
    assert_eq!(world.sql("SELECT COUNT(*) FROM decisions"), ["0"]);
}

#[test]
fn a_supersession_cycle_is_refused_with_its_path() {
    let world = World::new();
    let first = world.accepted("First");
    let third = world.supersede(&world.supersede(&first));
    world
        .cleo(&["adr", "supersede", &third, "--by", &first])
        .signed()
        .exits(14)
        .says("ADR-003 → ADR-001 → ADR-002 → ADR-003");
    world
        .cleo(&["adr", "supersede", &third, "--by", &third])
        .signed()
        .exits(14);
}

#[test]
fn field_report_21_a_decision_can_have_several_successors() {
    let world = World::new();
    let (a, b, c) = (world.accepted("A"), world.propose("B"), world.propose("C"));
    world
        .cleo(&["adr", "supersede", &a, "--by", &b, "--by", &c])
        .signed()
        .succeeds();
    let d = world.supersede(&b);

    assert_eq!(world.decision(&a)["current"], json!([c, d]));
    let listed = &world.ok("pipeline.decision.list", json!({}))["items"][0];
    assert_eq!(
        (&listed["supersededBy"], listed.get("content")),
        (&json!([b, c]), None)
    );
}

#[test]
fn field_report_22_one_command_lists_the_decisions_that_wait() {
    let world = World::new();
    let waiting = [world.propose("One"), world.propose("Two")];
    let approved = world.supersede(&world.accepted("Three"));
    assert_eq!(
        each(
            &world.ok("pipeline.decision.list", json!({"status": "proposed"})),
            "id"
        ),
        waiting
    );
    assert_eq!(
        each(&world.ok("admin.inbox", json!({})), "id")[1..],
        waiting
    );

    let today = &world.decision(&approved)["acceptedAt"].as_str().unwrap()[..10].to_owned();
    world
        .cleo(&["adr", "list", "--status", "accepted"])
        .succeeds()
        .says("signed by tester")
        .says(today);
}

#[test]
fn a_draft_says_what_it_replaces() {
    let world = World::new();
    let old = world.accepted("Use files");
    world
        .cleo(&["adr", "new", "Use tapes", "-s", "ADR-009"])
        .exits(4);
    world
        .cleo(&["adr", "new", "Use tapes", "-s", "1"])
        .succeeds();
    let file = ".cleo/drafts/use-tapes.md";
    let below_each_hint = world.read(file).replacen("-->\n", "-->\n\n* Tapes\n", 5);
    world.write(file, below_each_hint);
    world.cleo(&["adr", "propose"]).exits(65);
    let record = world.read(&world.file_of("ADR-002"));
    assert!(record.ends_with("## Consequences\n\n* Tapes\n"), "{record}");
    assert!(!record.contains("<!--"), "{record}");
    assert_eq!(world.decision(&old)["status"], "accepted");

    world.accept("ADR-002");
    assert_eq!(world.decision(&old)["supersededBy"], json!(["ADR-002"]));

    let vague = format!("---\nsupersedes: the old way\n---\n# Use disks\n\n{ADR_TEXT}");
    let proposed = world.cleo(&["adr", "propose", "-"]).input(vague).exits(65);
    proposed.says("\"the old way\", which is no id");
    assert_eq!(world.decision("ADR-003")["supersedes"], json!([]));
}

#[test]
fn a_log_in_an_unusual_place_and_a_missing_flag_each_get_a_hint() {
    let world = World::new();
    world.write("0001-fire.md", "# Fire\n\nStatus: accepted\n");
    let sync = |args: &[&str]| world.cleo(&[&["adr", "sync"], args].concat()).succeeds();
    sync(&[]).says("cleo adr sync FOLDER");
    sync(&["."]).says("1 decision in the project's root");
    sync(&[]).says("1 decision in the project's root");

    let refused = world.cleo(&["adr", "supersede", "1"]).exits(2);
    refused.says("write it like `cleo adr supersede ADR-");
}

#[test]
fn the_short_list_agrees_with_the_full_one() {
    let world = World::new();
    let old = world.accepted("Use files");
    let new = world.supersede(&old);
    world.propose("Use tapes");

    for params in [
        json!({}),
        json!({"status": "superseded"}),
        json!({"offset": 1, "limit": 1}),
    ] {
        let short = world.ok("pipeline.decision.lines", params.clone());
        let full = world.ok("pipeline.decision.list", params);
        assert_eq!(short["total"], full["total"]);
        for field in "id title status supersededBy proposedBy createdAt acceptedAt date".split(' ')
        {
            assert_eq!(each(&short, field), each(&full, field), "{field}");
        }
    }
    let listed = world.cleo(&["adr", "list"]).succeeds();
    listed.says(&format!("superseded by {new}"));
    let as_json = world.cleo(&["adr", "list"]).json().succeeds().result();
    assert_eq!(as_json, world.ok("pipeline.decision.list", json!({})));
}

#[test]
fn graphs_and_the_table_of_contents_keep_titles_as_text() {
    let world = World::new();
    world.supersede(&world.accepted("Say \"no\" to <b>a|b</b>"));
    world
        .cleo(&["adr", "graph"])
        .succeeds()
        .says("Say #34;no#34; to #60;b#62;a#124;b")
        .says("adr1 -->|superseded by| adr2");
    world
        .cleo(&["adr", "graph", "--format", "dot"])
        .succeeds()
        .says(r#"Say \"no\""#)
        .says("adr1 -> adr2");
    world
        .cleo(&["adr", "toc"])
        .succeeds()
        .says(r"\<b\>a\|b")
        .says("superseded by [ADR-002](0002-replace-adr-001.md)");
}

#[test]
fn a_proposal_whose_predecessor_has_ended_meanwhile_is_not_accepted_unawares() {
    let world = World::new();
    let old = world.accepted("Keep one file");
    let rival = |title| world.propose_in(&world.epic(), json!({"title": title, "supersedes": old}));
    let (first, second, third) = (
        rival("Use a server"),
        rival("Use a queue"),
        rival("Use a cache"),
    );
    world.accept(&first);

    for _ in ["before a sync", "after it"] {
        world
            .cleo(&["adr", "accept", &second])
            .signed()
            .exits(83)
            .says(r#"which ADR-002 "Use a server" has superseded"#)
            .says("cleo adr supersede ADR-002 --by ADR-003");
        world.ok("admin.adr.sync", json!({}));
    }
    world
        .cleo(&["adr", "supersede", &first, "--by", &second])
        .signed()
        .succeeds();
    assert_eq!(world.decision(&second)["supersedes"], json!([first]));

    world.edit(
        &world.file_of(&third),
        "supersedes: [ADR-001]",
        "supersedes: []",
    );
    assert_eq!(world.accept(&third)["supersedes"], json!([]));
    assert_eq!(world.decision(&second)["status"], "accepted");
    world.verifies();
}

#[test]
fn what_is_added_to_a_proposals_supersedes_counts_without_a_sync() {
    let world = World::new();
    let (old, new) = (
        world.accepted("Keep one file"),
        world.propose("Use a server"),
    );
    let file = world.file_of(&new);
    let accept = || world.cleo(&["adr", "accept", &new]);

    world.edit(&file, "supersedes: []", "supersedes: [ADR-099]");
    accept().signed().exits(4).says("ADR-099");
    world.edit(&file, "ADR-099", &old);
    accept().typing(&new).succeeds().says("replaces   ADR-001");
    assert_eq!(world.decision(&old)["supersededById"], new);
    assert!(world.read(&file).contains("supersedes: [ADR-001]"));
    world.verifies();
}

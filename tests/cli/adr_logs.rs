//! The ADR log that a team already has, and files against the store.

use serde_json::json;

use crate::world::{World, each};

fn nygard(title: &str, status: &str) -> String {
    format!(
        "# {title}\n\nDate: 2021-03-04\n\n## Status\n\n{status}\n\n## Context\n\nAbout {title}.\n\n## Decision\n\nWe do it.\n"
    )
}

fn with_log(files: &[(&str, &str)]) -> (World, crate::world::Ran) {
    let world = World::before_init();
    files
        .iter()
        .for_each(|(name, text)| world.write(&format!("doc/adr/{name}"), text));
    world.commit();
    let ran = world
        .cleo(&[
            "init",
            "--approver",
            &format!("tester={}.pub", world.key("tester")),
        ])
        .succeeds();
    assert_eq!(world.git(&["status", "--porcelain", "doc"]), "");
    (world, ran)
}

fn listed(world: &World, field: &str) -> Vec<String> {
    each(&world.ok("pipeline.decision.list", json!({})), field)
}

#[test]
fn an_imported_decision_opens_no_gate_until_it_is_ratified() {
    let (world, _) = with_log(&[
        ("0001-a.md", &nygard("1. Alpha", "Approved")),
        ("sub/0004-b.md", &nygard("4. Beta", "ACCEPTED")),
    ]);
    assert_eq!(
        listed(&world, "file"),
        ["doc/adr/0001-a.md", "doc/adr/sub/0004-b.md"]
    );
    assert_eq!(
        each(&world.decision("ADR-004")["evidence"], "evidenceType"),
        ["external"]
    );
    let epic = world.epic();
    world
        .call("pipeline.spec.add", world.spec_params(&epic, "ADR-004"))
        .exits(80);
    world
        .cleo(&["adr", "accept", "ADR-004"])
        .signed()
        .exits(83)
        .says("cleo adr ratify ADR-004");

    world
        .cleo(&["adr", "ratify", "--all"])
        .typing("all")
        .succeeds()
        .says("Beta");
    world.build_on(&epic, "ADR-004");
    assert_eq!(world.git(&["status", "--porcelain", "doc"]), "");
    assert_eq!(
        world.file_of(&world.propose("Gamma")),
        "doc/adr/0005-gamma.md"
    );
    world.verifies();
}

#[test]
fn a_file_in_doubt_becomes_a_proposal_with_a_warning_that_names_it() {
    let (world, init) = with_log(&[
        ("0001-a.md", &nygard("1. Alpha", "On ice")),
        (
            "0002-b.md",
            "---\nstatus: [accepted\n---\n# Beta\n\n## Context\n\nB.\n",
        ),
    ]);
    init.says("warning: doc/adr/0001-a.md")
        .says("warning: doc/adr/0002-b.md");
    assert_eq!(listed(&world, "status"), ["proposed", "proposed"]);

    world.edit("doc/adr/0001-a.md", "On ice", "Accepted");
    world
        .cleo(&["adr", "sync"])
        .succeeds()
        .never_says("0001-a.md");
    assert_eq!(world.decision("ADR-001")["approval"]["level"], "imported");
    world.verifies();
}

#[test]
fn field_report_15_two_records_with_one_number_both_survive() {
    let (world, init) = with_log(&[
        ("0006-cache.md", &nygard("6. Cache", "Accepted")),
        ("0006-queue.md", &nygard("6. Queue", "Accepted")),
        (
            "0007-bus.md",
            &nygard("7. Bus", "Accepted\n\nSupersedes ADR 6"),
        ),
    ]);
    init.says("the number 6 is also that of doc/adr/0006-cache.md, so this one is ADR-008")
        .says("ambiguous");
    assert_eq!(listed(&world, "title"), ["Cache", "Bus", "Queue"]);
    assert_eq!(listed(&world, "status"), ["accepted"; 3]);
    assert_eq!(world.ok("admin.adr.sync", json!({}))["unchanged"], 3);
}

#[test]
fn field_report_18_a_change_of_status_changes_only_the_status_line() {
    let text = "---\r\nstatus: accepted\r\nowner: platform # who to ask\r\n---\r\n<!-- Licence: CC0 -->\r\n# Cache\r\n\r\n## Context\r\n\r\nSlow.\r\n\r\n## Our own part\r\n\r\nKept.\r\n";
    let (world, _) = with_log(&[("0001-cache.md", text)]);
    world
        .cleo(&["adr", "deprecate", "ADR-001", "--reason", "Gone"])
        .signed()
        .succeeds();
    assert_eq!(
        world.read("doc/adr/0001-cache.md"),
        text.replace("accepted", "deprecated")
    );
    assert_eq!(world.ok("admin.adr.sync", json!({}))["drifted"], json!([]));
}

#[test]
fn field_report_19_superceded_in_any_case_is_one_supersession() {
    let (world, _) = with_log(&[
        (
            "0001-a.md",
            &nygard("1. Alpha", "SUPERCEDED BY [2. Beta](0002-b.md)"),
        ),
        (
            "0002-b.md",
            &nygard("2. Beta", "Accepted\n\nSupercedes [1. Alpha](0001-a.md)"),
        ),
    ]);
    assert_eq!(
        world.sql("SELECT old_id, new_id FROM decision_supersessions"),
        ["ADR-001|ADR-002"]
    );
    assert_eq!(listed(&world, "supersededById"), ["ADR-002", "null"]);
    world.verifies();
}

#[test]
fn field_report_20_files_named_by_date_are_records_of_their_own() {
    let entry = |title: &str, status: &str| {
        format!("# {title}\n\n- Status: {status}\n\n## Context and Problem Statement\n\nText.\n")
    };
    let (world, init) = with_log(&[
        (
            "20230531-a.md",
            &entry("Alpha", "superseded by [b](20230531-b.md)"),
        ),
        ("20230531-b.md", &entry("Beta", "accepted")),
        ("README.md", "# Decisions\n"),
        ("index.md", "# Index\n"),
        ("template.md", &entry("[title]", "[draft | accepted]")),
    ]);
    init.says("doc/adr/README.md")
        .says("doc/adr/index.md")
        .says("doc/adr/template.md");
    assert_eq!(
        (listed(&world, "id"), listed(&world, "supersededById")),
        (
            vec!["ADR-001".into(), "ADR-002".into()],
            vec!["ADR-002".into(), "null".into()]
        )
    );
}

#[test]
fn files_that_supersede_each_other_make_no_cycle() {
    let (world, init) = with_log(&[
        ("0001-a.md", &nygard("1. A", "Superseded by [2](0002-b.md)")),
        ("0002-b.md", &nygard("2. B", "Superseded by [1](0001-a.md)")),
    ]);
    init.says("cycle");
    assert_eq!(world.decision("ADR-001")["current"], json!([]));
    world.verifies();
}

#[test]
fn a_files_claim_to_supersede_waits_for_a_person() {
    let (world, _) = with_log(&[("0001-a.md", &nygard("1. Alpha", "Accepted"))]);
    world
        .cleo(&["adr", "ratify", "ADR-001"])
        .signed()
        .succeeds();
    world.write("doc/adr/0002-b.md", nygard("2. Beta", "Accepted"));
    world.edit(
        "doc/adr/0001-a.md",
        "Accepted",
        "Superseded by [2. Beta](0002-b.md)",
    );

    assert_eq!(
        world.ok("admin.adr.sync", json!({}))["claimed"],
        json!(["ADR-001"])
    );
    assert_eq!(world.decision("ADR-001")["status"], "accepted");
    world
        .cleo(&["inbox"])
        .succeeds()
        .says("cleo adr supersede ADR-001 --by ADR-002");
    world
        .cleo(&["adr", "supersede", "ADR-001", "--by", "ADR-002"])
        .signed()
        .succeeds();
    assert_eq!(world.ok("admin.inbox", json!({}))["total"], 0);
}

#[test]
fn edits_are_taken_in_before_acceptance_and_are_drift_after_it() {
    let world = World::new();
    let decision = world.propose("Keep one file");
    let file = world.file_of(&decision);
    world.edit(&file, "We keep one file.", "We keep one journal.");
    world.edit(
        &file,
        "status: proposed",
        "status: proposed\nreviewers: [platform] # ours",
    );
    assert_eq!(world.ok("admin.adr.sync", json!({}))["updated"], 1);
    world.accept(&decision);
    assert!(world.read(&file).contains("reviewers: [platform] # ours"));

    world.edit(&file, "one journal", "no journal");
    assert_eq!(
        world.ok("admin.adr.sync", json!({}))["drifted"],
        json!([decision])
    );
    assert_eq!(world.decision(&decision)["summary"], "We keep one journal.");
    assert!(world.read(&file).contains("no journal"));
    world.cleo(&["audit", "verify"]).succeeds().says("drifted");
}

#[test]
fn a_file_that_is_behind_or_missing_never_changes_the_record() {
    let world = World::new();
    let decision = world.propose("Keep one file");
    let file = world.file_of(&decision);
    let proposed = world.read(&file);
    world.accept(&decision);
    let accepted = world.read(&file);

    world.write(&file, proposed);
    world
        .cleo(&["adr", "sync"])
        .succeeds()
        .says("behind: it says proposed");
    assert_eq!(world.read(&file), accepted);
    std::fs::remove_dir_all(world.root.join("docs")).unwrap();
    assert_eq!(world.ok("admin.adr.sync", json!({}))["rewritten"], 1);
    assert_eq!(world.read(&file), accepted);
}

#[test]
fn a_renamed_file_is_the_same_record_and_a_copied_one_carries_no_approval() {
    let (world, _) = with_log(&[("0001-a.md", &nygard("1. Alpha", "Accepted"))]);
    let own = world.file_of(&world.accepted("Own"));
    world.git(&["mv", "doc/adr/0001-a.md", "doc/adr/0001-alpha.md"]);
    world.write("doc/adr/0000-copy.md", world.read(&own));
    world.cleo(&["adr", "sync"]).succeeds().says("same uid");

    assert_eq!(
        listed(&world, "file"),
        ["doc/adr/0001-alpha.md", &own, "doc/adr/0000-copy.md"]
    );
    assert_eq!(world.decision("ADR-003")["approval"]["level"], "imported");
}

#[test]
fn find_forgives_typos_accents_and_punctuation_in_any_script() {
    let titles = [
        "Run on Kubernetes",
        "Résumé storage in Malmö",
        "使用数据库存储日志",
        "Хранение журналов",
        "Authentication by single sign-on",
    ];
    let files: Vec<_> = titles
        .iter()
        .zip(1..)
        .map(|(title, number)| (format!("000{number}-x.md"), nygard(title, "Accepted")))
        .collect();
    let (world, _) = with_log(
        &files
            .iter()
            .map(|(name, text)| (name.as_str(), text.as_str()))
            .collect::<Vec<_>>(),
    );

    let queries = [
        ("kuberentes", 0),
        ("jubernetes", 0),
        ("kube", 0),
        ("RESUME malmo", 1),
        ("re\u{301}sume\u{301}", 1),
        ("数据库", 2),
        ("хранение", 3),
        ("храненние", 3),
        ("authenticaiton", 4),
        ("\"sign-on\"!", 4),
        ("adr-4", 3),
    ];
    for (query, wanted) in queries {
        assert_eq!(
            world.ok("admin.adr.find", json!({"query": query}))["items"][0]["title"],
            titles[wanted],
            "{query}"
        );
    }
    assert_eq!(
        world.ok("admin.adr.find", json!({"query": "zeppelin"}))["total"],
        0
    );
}

#[test]
fn field_report_27_no_query_is_syntax() {
    let queries = ["ADR-012", "src/main.rs", "don't", "C++", "NOT"];
    let text = nygard("1. Language", "Accepted").replace(
        "We do it.",
        "Unlike ADR-012 we don't write src/main.rs in C++, and do not plan to.",
    );
    let (world, _) = with_log(&[
        ("0001-a.md", &text),
        ("0002-b.md", &nygard("2. Plain C", "Accepted")),
    ]);
    queries
        .iter()
        .for_each(|query| drop(world.add(json!({"title": format!("About {query}")}))));

    for query in queries {
        assert_eq!(
            each(&world.ok("admin.adr.find", json!({"query": query})), "id"),
            ["ADR-001"],
            "{query}"
        );
        assert_eq!(
            each(&world.ok("tasks.find", json!({"query": query})), "title"),
            [format!("About {query}")]
        );
    }
    for query in ["\"", "'", "*", "a:b OR (", "\\", "%", "", "\u{0}"] {
        world.ok("admin.adr.find", json!({"query": query}));
    }
}

#[test]
fn what_only_its_file_rejected_follows_that_file_again() {
    for (stated, act) in [("Proposed", "accept"), ("Accepted", "ratify")] {
        for syncs in [true, false] {
            let (world, _) = with_log(&[("0001-a.md", &nygard("1. Alpha", "Proposed"))]);
            world.edit("doc/adr/0001-a.md", "Proposed", "Rejected");
            world.ok("admin.adr.sync", json!({}));
            let ruling = || world.cleo(&["adr", act, "ADR-001"]).signed();
            ruling().exits(83).says("only doc/adr/0001-a.md says so");

            world.edit("doc/adr/0001-a.md", "Rejected", stated);
            if syncs {
                world.ok("admin.adr.sync", json!({}));
                assert_eq!(listed(&world, "status"), [stated.to_lowercase()]);
            }
            ruling().succeeds();
            assert_eq!(listed(&world, "status"), ["accepted"]);
            assert_eq!(world.decision("ADR-001")["approval"]["level"], "signed");
            world.verifies();
        }
    }
}

#[test]
fn no_file_brings_back_what_a_person_rejected() {
    let (world, _) = with_log(&[("0001-a.md", &nygard("1. Alpha", "Proposed"))]);
    world
        .cleo(&["adr", "reject", "ADR-001", "--reason", "No"])
        .signed()
        .succeeds();
    world.edit("doc/adr/0001-a.md", "Rejected", "Proposed");
    world.cleo(&["adr", "accept", "ADR-001"]).signed().exits(83);
    world.ok("admin.adr.sync", json!({}));
    assert_eq!(listed(&world, "status"), ["rejected"]);
}

#[test]
fn accepting_reads_what_a_proposal_supersedes_in_any_kind_of_log() {
    let (world, _) = with_log(&[
        ("20210304-alpha.md", &nygard("Alpha", "Accepted")),
        ("20210305-beta.md", &nygard("Beta", "Proposed")),
    ]);
    let stated = "Proposed\n\nSupersedes [Alpha](20210304-alpha.md)";
    world.edit("doc/adr/20210305-beta.md", "Proposed", stated);
    world.accept("ADR-002");
    assert_eq!(listed(&world, "status"), ["superseded", "accepted"]);

    // No file here has the number that this id names.
    let own = world.propose_in(&world.epic(), json!({"supersedes": "ADR-002"}));
    world.ok("admin.adr.sync", json!({}));
    world.accept(&own);
    assert_eq!(world.decision("ADR-002")["supersededById"], own);
    world.verifies();
}

#[test]
fn a_record_without_a_known_extension_is_named_and_an_attachment_is_not() {
    let (world, _) = with_log(&[
        ("0001-a.md", &nygard("1. Alpha", "Accepted")),
        ("0001-a.md.orig", &nygard("1. Alpha", "Proposed")),
        ("0002-b.dm", &nygard("2. Beta", "Accepted")),
        ("0003-c", &nygard("3. Gamma", "Accepted")),
        ("0004-d.png", "picture"),
        ("0005-e.puml", "@startuml\n@enduml\n"),
        ("Makefile", "all:\n"),
    ]);
    let synced = world.cleo(&["adr", "sync"]).json().succeeds().result();
    assert_eq!(
        each(&synced["skippedFiles"], "file"),
        ["doc/adr/0002-b.dm", "doc/adr/0003-c"]
    );
    world.cleo(&["doctor"]).run().says("doc/adr/0003-c");
    assert_eq!(world.propose("Delta"), "ADR-004");
}

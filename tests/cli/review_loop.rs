//! Asking for changes, sending work back, amending, and notes.

use serde_json::json;

use crate::world::{ADR_TEXT, World, each};

fn proposed_by_author() -> World {
    let world = World::new();
    let draft = json!({"content": format!("# Keep one file\n\n{ADR_TEXT}")});
    world
        .call("pipeline.decision.submit", draft)
        .by("author")
        .exits(65);
    world
}

fn briefing(world: &World, agent: &str) -> String {
    let shown = world
        .call("session.briefing.show", json!({}))
        .by(agent)
        .succeeds();
    shown.result()["text"].as_str().unwrap().to_owned()
}

#[test]
fn a_request_reaches_the_author_and_the_reviewer_sees_the_revision() {
    let world = proposed_by_author();
    let request = [
        "adr",
        "request-changes",
        "ADR-001",
        "--reason",
        "Cover backups",
    ];
    world.cleo(&request[..3]).exits(2).says("--reason");
    world.cleo(&request).by("reviewer").succeeds();
    assert_eq!(world.decision("ADR-001")["status"], "proposed");
    let told = briefing(&world, "author");
    assert!(
        told.contains("Returned to you") && told.contains("Cover backups"),
        "{told}"
    );
    assert!(!told.contains("Waiting for a person"), "{told}");
    world
        .cleo(&["inbox"])
        .succeeds()
        .says("not yet: reviewer asked for changes");
    world
        .cleo(&["adr", "revise", "ADR-001"])
        .exits(6)
        .says("reads as it did");

    world.edit(
        &world.file_of("ADR-001"),
        "We keep one file.",
        "We copy it nightly.",
    );
    assert!(!briefing(&world, "author").contains("Cover backups"));
    world
        .cleo(&["adr", "show", "ADR-001"])
        .succeeds()
        .says("+We copy it nightly.");
    world
        .cleo(&["adr", "revise", "ADR-001"])
        .by("author")
        .exits(65);
    world.cleo(&["inbox"]).succeeds().says("revised since");
    let accepted = world
        .cleo(&["adr", "accept", "ADR-001"])
        .typing("ADR-001")
        .succeeds();
    accepted.says("Cover backups").says("+We copy it nightly.");
    world.cleo(&request).exits(83).says("adr amend");
    world.verifies();
}

#[test]
fn a_new_text_never_overwrites_an_edit_of_the_file() {
    let world = proposed_by_author();
    let file = world.file_of("ADR-001");
    let revision =
        json!({"decisionId": "ADR-001", "content": ADR_TEXT.replace("keep one", "keep two")});
    world
        .call("pipeline.decision.revise", revision.clone())
        .exits(65);
    assert!(world.read(&file).contains("We keep two file."));

    let with_paths = format!("---\ngoverns: [src/db/**]\n---\n{ADR_TEXT}").replace("one", "two");
    let with_paths = json!({"decisionId": "ADR-001", "content": with_paths});
    world.call("pipeline.decision.revise", with_paths).exits(65);
    assert_eq!(world.decision("ADR-001")["governs"], json!(["src/db/**"]));
    assert!(world.read(&file).contains("src/db/**"));

    let with_key = "deciders: [sam]\nstatus:";
    world.edit(&file, "status:", with_key);
    world
        .call("pipeline.decision.revise", revision.clone())
        .exits(21);
    world.edit(&file, with_key, "status:");
    world.edit(&file, "keep two", "keep three");
    world.call("pipeline.decision.revise", revision).exits(21);
    assert!(world.read(&file).contains("keep three"));
}

#[test]
fn a_rejection_reaches_its_author_alone() {
    let world = proposed_by_author();
    world.signed(
        "pipeline.decision.reject",
        json!({"decisionId": "ADR-001", "reason": "Too slow"}),
    );
    assert!(briefing(&world, "author").contains("was rejected: Too slow"));
    assert!(!briefing(&world, "other").contains("was rejected"));
}

#[test]
fn work_that_is_sent_back_stays_with_its_agent_and_is_verified_anew() {
    let world = World::new();
    let task = world.verified_work();
    let send_back = ["send-back", &task, "--reason", "Wrong message"];
    world.cleo(&["start", &task]).by("other").exits(83);
    world.cleo(&send_back).by("reviewer").succeeds();

    let shown = world.task(&task);
    assert_eq!(
        (&shown["status"], &shown["claimedBy"]),
        (&json!("in_progress"), &json!("worker"))
    );
    assert!(briefing(&world, "worker").contains("sent back by reviewer: Wrong message"));
    assert_eq!(world.journal_of(&task)["ledger"], json!([]));
    world.cleo(&send_back).exits(83);
    world.cleo(&["claim", &task]).by("other").exits(35);
    world.cleo(&["approve", &task]).signed().exits(83);

    world.write("new.txt", "mended\n");
    world.cleo(&["verify", &task]).by("worker").exits(65);
    assert!(!briefing(&world, "worker").contains("sent back"));

    // Stale evidence returns the task to its agent, but not the send-back that it answered.
    world.write("new.txt", "touched\n");
    world.cleo(&["approve", &task]).signed().exits(93);
    let told = briefing(&world, "worker");
    assert!(
        !told.contains("sent back") && !told.contains("run out"),
        "{told}"
    );
    world.cleo(&["claim", &task]).by("other").exits(35);
    world.cleo(&["verify", &task]).by("worker").exits(65);
    world.cleo(&["approve", &task]).signed().succeeds();
    world.verifies();
}

#[test]
fn an_edit_of_an_approved_text_waits_with_its_diff_and_pauses_nothing() {
    let world = World::new();
    let built = world.built();
    let amend = ["adr", "amend", &built.decision];
    let existing = world.clone_as("existing").founded();
    world.cleo(&amend).signed().exits(83).says("no edit");

    let file = world.file_of(&built.decision);
    world.edit(&file, "We keep one file.", "We keep one small file.");
    world
        .cleo(&["inbox"])
        .succeeds()
        .says("\n    -We keep one file.\n    +We keep one small file.\n")
        .says("cleo adr amend ADR-001");
    world
        .desk()
        .page("/")
        .says("<ins>+We keep one small file.</ins>");
    assert!(briefing(&world, "agent").contains("amend ADR-001"));
    world.cleo(&amend).by("agent").exits(65);
    assert_eq!(world.decision(&built.decision)["drifted"], true);

    world.cleo(&amend).signed().succeeds();
    assert_eq!(world.task(&built.tasks[0])["ready"], true);
    world.cleo(&["inbox"]).succeeds().says("Nothing waits");
    world.cleo(&["check"]).succeeds();

    let fresh = world.clone_as("fresh").founded();
    existing.git(&["pull", "--quiet"]);
    existing.cleo(&["adr", "sync"]).succeeds();
    for clone in [&world, &fresh, &existing] {
        let decision = clone.decision(&built.decision);
        assert!(decision["content"].as_str().unwrap().contains("small file"));
        assert_eq!(decision["approval"]["level"], "signed");
        clone.verifies();
    }
}

#[test]
fn notes_stay_beside_the_approved_text_and_travel_in_an_export() {
    let world = World::new();
    let built = world.built();
    let hash = world.decision(&built.decision)["contentHash"].clone();
    let other = World::new();
    for id in [&built.decision, &built.spec] {
        world.cleo(&["note", id, "Look again"]).succeeds();
    }
    assert_eq!(world.decision(&built.decision)["contentHash"], hash);

    let export = world.outside("export.jsonl");
    world.ok("admin.export", json!({"path": export}));
    other.ok("admin.import", json!({"path": export}));
    for id in [&built.decision, &built.spec] {
        other.cleo(&["show", id]).succeeds().says("Look again");
    }
}

#[test]
fn amends_and_amended_by_are_drawn() {
    let world = World::before_init();
    let record = |status: &str| {
        format!("# Choice\n\n## Status\n\n{status}\n\n## Context\n\nIt amends ADR-4.\n")
    };
    world.write(
        "docs/adr/0001-a.md",
        record("Accepted, amended by [the third](0003-c.md)"),
    );
    world.write(
        "docs/adr/0002-b.md",
        record("Accepted\r\n\r\nAmends [1. Choice](0001-a.md)"),
    );
    world.write(
        "docs/adr/0003-c.md",
        record("Accepted\n\n**Amends:** ADR-0002"),
    );
    let unsaid = "Accepted\n\n<!--\nAmends ADR-1\n-->\n\n```\nAmends ADR-2\n```";
    world.write("docs/adr/0004-d.md", record(unsaid));
    world.write(
        "docs/adr/0005-e.md",
        record("Accepted\n\nAmends ADR-1, ADR-2 and [c](0003-c.md)"),
    );
    let graph = world.founded().cleo(&["adr", "graph"]).succeeds();
    let graph = graph
        .says("adr1 -.->|amended by| adr2")
        .says("adr2 -.->|amended by| adr3");
    graph
        .says("adr1 -.->|amended by| adr3")
        .says("adr2 -.->|amended by| adr5")
        .says("adr3 -.->|amended by| adr5")
        .never_says("| adr4")
        .never_says("adr4 -");
}

#[test]
fn what_was_made_from_a_draft_stays_out_of_the_text_until_it_holds_more() {
    let world = proposed_by_author();
    world.cleo(&["list"]).succeeds().never_says("T001");
    world.cleo(&["why", "ADR-001"]).succeeds().never_says("M00");
    world.desk().page("/board").says("0 tasks");
    assert_eq!(
        each(&world.cleo(&["list"]).json().succeeds().result(), "id"),
        ["T001"]
    );
    world
        .cleo(&["why", "ADR-001"])
        .json()
        .succeeds()
        .says("M001");

    world.add(json!({"title": "Schema", "parent": "T001"}));
    world.cleo(&["list"]).succeeds().says("T001");
}

#[test]
fn a_change_of_decision_reaches_its_first_governed_task_in_eight_commands() {
    let world = World::new();
    world.built();
    let sections = [
        "--context",
        "Load",
        "--option",
        "A server",
        "--decision",
        "A server",
        "--rationale",
        "Writers",
        "--consequences",
        "Upkeep",
    ];
    let task = json!({"title": "Move", "governed": true, "size": "S", "checks": [{"name": "tests", "command": "true"}]}).to_string();

    world
        .cleo(
            &[
                &["adr", "new", "Use a server", "--supersedes", "ADR-001"],
                &sections[..],
            ]
            .concat(),
        )
        .succeeds();
    world.cleo(&["adr", "propose"]).exits(65);
    let spec = [
        "spec",
        "add",
        "The server",
        "--decision",
        "ADR-002",
        "--content",
        "It MUST serve.",
        "--task",
        &task,
    ];
    // Not counted: it shows that the short way keeps the gate.
    world.cleo(&spec).exits(80);
    world
        .cleo(&["adr", "accept", "ADR-002"])
        .signed()
        .succeeds();
    world
        .cleo(&["reconcile", "ADR-001", "--keep-all"])
        .signed()
        .succeeds();
    world.cleo(&spec).succeeds().says("T005");
    world.cleo(&["claim", "T005"]).by("worker").succeeds();
    world.cleo(&["verify", "T005"]).by("worker").exits(65);
    world.cleo(&["approve", "T005"]).signed().succeeds();
    assert_eq!(world.task("T005")["status"], "done");
    world.verifies();
}

const TABS: &str = "docs/adr/0001-tabs.md";

fn with_ratified() -> World {
    let world = World::before_init();
    world.write(
        TABS,
        "---\nstatus: accepted\nfiles: [src/**]\n---\n# Tabs\n\nTabs it is.\n",
    );
    let world = world.founded();
    world
        .cleo(&["adr", "ratify", "ADR-001"])
        .signed()
        .succeeds();
    world
}

#[test]
fn an_amendment_never_undoes_the_status_in_a_file() {
    let world = with_ratified();
    world.edit(TABS, "accepted", "deprecated");
    world.edit(TABS, "Tabs it is.", "Tabs no longer.");
    world.cleo(&["inbox"]).succeeds().never_says("amend");
    let amend = world.cleo(&["adr", "amend", "ADR-001"]).signed();
    amend.exits(83).says("is deprecated");
    assert!(world.read(TABS).contains("deprecated"));
}

#[test]
fn an_edit_of_paths_that_no_hash_covers_is_amended_too_and_waits_only_while_it_lasts() {
    let world = with_ratified();
    let amend = ["adr", "amend", "ADR-001"];
    world.edit(TABS, "src/**", "lib/**");
    world.cleo(&["inbox"]).succeeds().says("lib/**");
    world.cleo(&amend).by("agent").exits(65);
    world.edit(TABS, "lib/**", "src/**");
    assert!(!briefing(&world, "agent").contains("amend"));

    world.edit(TABS, "src/**", "lib/**");
    world.cleo(&amend).signed().succeeds();
    let amended = world.decision("ADR-001");
    assert_eq!(
        json!([amended["governs"], amended["drifted"]]),
        json!([["lib/**"], false])
    );
    world.verifies();
}

#[test]
fn asking_for_changes_does_not_get_a_broken_pattern_past_acceptance() {
    let world = proposed_by_author();
    world.edit(
        &world.file_of("ADR-001"),
        "status:",
        "forbid: ['open(']\nstatus:",
    );
    let request = json!({"decisionId": "ADR-001", "reason": "Mend the pattern"});
    world.ok("pipeline.decision.request.changes", request);
    assert!(briefing(&world, "author").contains("Mend the pattern"));
    world.cleo(&["adr", "accept", "ADR-001"]).signed().exits(6);
}

#[test]
fn imported_proposals_are_settled_together_by_a_person_and_pause_nothing() {
    let world = with_ratified();
    let statuses = [
        "proposed",
        "in use",
        "proposed",
        "proposed\nsupersedes: ADR-0001",
    ];
    for (number, status) in (2..).zip(statuses) {
        let text = format!("---\nstatus: {status}\n---\n# Choice {number}\n\nText.\n");
        world.write(&format!("docs/adr/000{number}-choice.md"), text);
    }
    world.cleo(&["adr", "sync"]).succeeds();
    let own = world.propose("Keep one file");
    let settle = |words: &str| {
        world.cleo(&Vec::from_iter(
            ["adr", "settle"].into_iter().chain(words.split(' ')),
        ))
    };

    settle("2 3 --as accepted")
        .by("agent")
        .exits(65)
        .says("settle ADR-002 ADR-003");
    settle("2 5 --as accepted")
        .signed()
        .exits(83)
        .says("would replace");
    settle(&format!("2 {own} --as accepted"))
        .signed()
        .exits(83)
        .says("no imported");
    settle("1 --as rejected --reason No").signed().exits(83);
    settle("2 --as superseded").signed().exits(2);
    settle("5 --as rejected").signed().exits(2).says("--reason");
    assert_eq!(world.decision("ADR-002")["status"], "proposed");

    settle("2 3 --as accepted").signed().succeeds();
    settle("5 --as rejected --reason Late").signed().succeeds();
    let listed = world.cleo(&["adr", "list"]).json().succeeds().result();
    assert_eq!(
        each(&listed, "status"),
        [
            "accepted", "accepted", "accepted", "proposed", "rejected", "proposed"
        ]
    );
    assert!(
        world
            .read("docs/adr/0003-choice.md")
            .contains("status: accepted")
    );
    world.verifies();
}

#[test]
fn an_edit_of_an_approved_text_can_be_declined() {
    let world = with_ratified();
    world.edit(TABS, "Tabs it is.", "Spaces, really.");
    let request = ["adr", "request-changes", "ADR-001", "--reason", "Undo this"];
    world
        .cleo(&request)
        .by("reviewer")
        .succeeds()
        .says("stays accepted");
    assert!(briefing(&world, "author").contains("Undo this (change or undo the edit"));
    world
        .cleo(&["inbox"])
        .succeeds()
        .says("not yet: reviewer asked");
    assert_eq!(world.decision("ADR-001")["content"], "Tabs it is.");

    world.edit(TABS, "Spaces, really.", "Wide tabs.");
    world.cleo(&["inbox"]).succeeds().never_says("not yet");
    world.edit(TABS, "Wide tabs.", "Tabs it is.");
    world.cleo(&["inbox"]).succeeds().says("Nothing waits");
    assert!(!briefing(&world, "author").contains("Undo this"));
}

#[test]
fn verified_work_comes_before_the_ruling_that_would_make_it_stale() {
    let world = World::before_init();
    world.write("docs/adr/0001-old.md", "# Old\n\nStatus: proposed\n");
    let world = world.founded();
    let proposal = world.propose("Keep one file");
    let task = world.verified_work();
    assert_eq!(
        each(&world.ok("admin.inbox", json!({})), "id"),
        [task.as_str(), &proposal, "ADR-001"]
    );

    let warning = format!("Approve {task} first");
    world
        .desk()
        .page(&format!("/decisions/{proposal}"))
        .says(&warning);
    world
        .cleo(&["adr", "accept", &proposal])
        .signed()
        .succeeds()
        .says(&warning);
}

#[test]
fn a_person_reads_a_status_in_its_files_words() {
    let world = World::before_init();
    for (number, status) in [(1, "Partly superseded"), (2, "Accepted"), (3, "Parked")] {
        let text = format!("# Choice {number}\n\nStatus: {status}\n\nText.\n");
        world.write(&format!("docs/adr/000{number}-choice.md"), text);
    }
    let world = world.founded();
    let desk = world.desk();
    desk.page("/decisions/ADR-001").says("Partly superseded");
    desk.page("/decisions/ADR-003").says("Parked");
    desk.page("/confirm?act=ratify&id=all")
        .says("Choice 1 (its file says &quot;Partly superseded&quot;)")
        .says("Choice 2</li>");
    for path in ["/graph", "/search?q=choice"] {
        let page = desk.page(path).says("not ratified");
        page.says("status unknown").never_says("proposed<");
    }
}

#[test]
fn dropping_a_task_names_what_then_waits_no_longer() {
    let world = World::new();
    let built = world.built();
    let after = world.add(json!({"title": "After", "depends": [built.tasks[0]]}));
    world.supersede(&built.decision);
    let desk = world.desk();
    desk.page(&format!("/tasks/{}", built.tasks[0]))
        .says(">paused<");
    desk.page(&format!("/tasks/{after}")).says(">waiting<");

    let dropping = [
        "reconcile",
        &built.decision,
        "--keep-all",
        "--drop",
        &built.tasks[0],
    ];
    let shown = world.cleo(&dropping).signed().succeeds();
    shown.says(&format!("No longer waiting for what is dropped: {after}."));
}

//! Logs in other markups and in one file, own ids, unknown statuses and repeated numbers.

use serde_json::json;

use crate::world::{World, each};

fn with_files(files: &[(&str, &str)]) -> World {
    let world = World::before_init();
    files
        .iter()
        .for_each(|(file, text)| world.write(file, text));
    world.commit();
    let approver = format!("tester={}.pub", world.key("tester"));
    world.cleo(&["init", "--approver", &approver]).succeeds();
    assert_eq!(world.git(&["diff", "--name-only"]), "");
    world
}

fn listed(world: &World, field: &str) -> Vec<String> {
    each(&world.ok("pipeline.decision.list", json!({})), field)
}

fn propose(world: &World, more: &[&str]) {
    let draft = "adr new Bake --context c --option a --option b --decision d --rationale r --consequences q";
    let draft: Vec<_> = draft.split(' ').chain(more.iter().copied()).collect();
    world.cleo(&draft).succeeds();
    world.cleo(&["adr", "propose"]).exits(65);
}

#[test]
fn a_log_in_another_markup_is_read_continued_and_superseded_in_that_markup() {
    for (extension, text, link) in [
        (
            "adoc",
            "= 1. Phone\n\n== Status\n\nAccepted\n\n== Decision\n\nTake calls.\n",
            "xref:003_bake.adoc[ADR-003]",
        ),
        (
            "rst",
            "1. Phone\n########\n\nStatus\n******\n\nAccepted\n\nDecision\n********\n\nTake calls.\n",
            ":doc:`ADR-003 <003_bake>`",
        ),
    ] {
        let old = format!("doc/adrs/001_phone.{extension}");
        let world = with_files(&[(&old, text), ("doc/adrs/002_web.org", "* Web")]);
        assert_eq!(listed(&world, "summary"), ["Take calls."]);
        world
            .cleo(&["doctor"])
            .run()
            .says("002_web.org looks like a decision");

        propose(&world, &["--supersedes", "ADR-001"]);
        assert_eq!(
            world.file_of("ADR-003"),
            format!("doc/adrs/003_bake.{extension}")
        );
        world
            .cleo(&["adr", "accept", "ADR-003"])
            .signed()
            .succeeds();
        assert_eq!(
            world.read(&old),
            text.replace("Accepted", &format!("Superseded by {link}"))
        );
        world.cleo(&["check"]).succeeds();

        world.commit();
        let clone = world.clone_as("other");
        clone.cleo(&["init"]).succeeds();
        assert_eq!(listed(&clone, "status"), ["superseded", "accepted"]);
        assert_eq!(clone.decision("ADR-003")["approval"]["level"], "signed");
        world.ok("admin.export", json!({"path": "all.jsonl"}));
        World::new().ok(
            "admin.import",
            json!({"path": world.root.join("all.jsonl")}),
        );
    }
}

#[test]
fn the_decisions_of_one_file_answer_to_their_own_ids_and_change_one_by_one() {
    let log = "# Log\n\n## DB-001: Files\n\nStatus: Accepted\n\n## API-001: Web\n\nStatus: Accepted\n\n## DB-002: SQLite\n\nStatus: Proposed\n";
    let world = with_files(&[("DECISIONS.md", log)]);
    assert_eq!(listed(&world, "ownId"), ["DB-001", "DB-002", "API-001"]);
    assert_eq!(listed(&world, "file"), ["DECISIONS.md"; 3]);
    assert_eq!(world.decision("api-1")["title"], "Web");
    for command in ["show", "why"] {
        world.cleo(&[command, "DB-002"]).succeeds().says("SQLite");
    }

    world
        .cleo(&["adr", "supersede", "DB-001", "--by", "DB-002"])
        .signed()
        .succeeds();
    let changed = log.replacen("Accepted", "Superseded by [DB-002](DECISIONS.md)", 1);
    assert_eq!(
        world.read("DECISIONS.md"),
        changed.replace("Proposed", "Accepted")
    );
    let synced = world
        .call("admin.adr.sync", json!({}))
        .succeeds()
        .envelope();
    assert_eq!(
        (&synced["result"]["unchanged"], &synced["warnings"]),
        (&json!(3), &json!([]))
    );

    propose(&world, &[]);
    assert_eq!(world.file_of("ADR-004"), "docs/decisions/0004-bake.md");
    world.verifies();
}

#[test]
fn unknown_statuses_are_one_item_of_the_inbox_and_one_act_settles_them() {
    let world = with_files(&[
        ("adr/0001-a.md", "# A\n\nStatus: In use\n"),
        ("adr/0002-b.md", "# B\n\nText.\n"),
        ("adr/0003-c.md", "# C\n\nStatus: Proposed\n"),
        ("adr/0004-d.md", "# D\n\nStatus: Parked\n"),
    ]);
    assert_eq!(listed(&world, "status"), ["proposed"; 4]);
    assert_eq!(world.decision("ADR-001")["statusUnknown"], true);
    world.cleo(&["adr", "list"]).succeeds().says("unknown");
    assert_eq!(
        each(&world.ok("admin.inbox", json!({})), "id"),
        ["ADR-003", "unknown"]
    );

    let config = world.read(".cleo/config.toml");
    world.write(
        ".cleo/config.toml",
        config + "[statuses]\nparked = \"rejected\"\n",
    );
    world.cleo(&["adr", "sync"]).succeeds();
    world.cleo(&["adr", "ratify", "--unknown"]).exits(65);
    world
        .cleo(&["adr", "ratify", "--unknown"])
        .typing("unknown")
        .succeeds();
    assert_eq!(
        listed(&world, "status"),
        ["accepted", "accepted", "proposed", "rejected"]
    );
    assert_eq!(world.read("adr/0001-a.md"), "# A\n\nStatus: Accepted\n");
    assert_eq!(each(&world.ok("admin.inbox", json!({})), "id"), ["ADR-003"]);
    world.verifies();
}

#[test]
fn a_repeated_number_is_linted_and_renumbered_with_its_links() {
    let approved = "# 2. C\n\nStatus: Accepted\n\nAs [ADR-1](0001-b.md) says.\n";
    let world = with_files(&[
        (
            "adr/0001-a.md",
            "# 1. A\n\nStatus: Superseded by [ADR-0001](0001-b.md)\n",
        ),
        ("adr/0001-b.md", "# 1. B\r\n\r\nStatus: Accepted\r\n"),
        ("adr/0002-c.md", approved),
        (
            "adr/README.md",
            "* [1. A](0001-a.md)\n* [1. B](./0001-b.md)\n",
        ),
        ("till/.adr-dir", "why"),
        ("till/why/0001-d.md", "# 1. D\n\nStatus: Accepted\n"),
    ]);
    assert_eq!(listed(&world, "title"), ["A", "C", "B", "D"]);
    world.cleo(&["adr", "ratify", "--all"]).signed().succeeds();
    let lint = world.cleo(&["lint"]).run();
    lint.says("cleo adr renumber ADR-003")
        .never_says("renumber ADR-004");

    world.cleo(&["adr", "renumber", "ADR-001"]).exits(2);
    world
        .cleo(&["adr", "renumber", "ADR-003"])
        .succeeds()
        .says("0002-c.md still links");
    assert_eq!(
        world.read("adr/0003-b.md"),
        "# 3. B\r\n\r\nStatus: Accepted\r\n"
    );
    assert!(
        world
            .read("adr/0001-a.md")
            .ends_with("[ADR-0003](0003-b.md)\n")
    );
    assert_eq!(
        world.read("adr/README.md"),
        "* [1. A](0001-a.md)\n* [3. B](./0003-b.md)\n"
    );
    assert_eq!(world.read("adr/0002-c.md"), approved);
    assert_eq!(world.ok("admin.adr.sync", json!({}))["unchanged"], 4);
    world.cleo(&["lint"]).run().never_says("renumber");
    world.verifies();
}

#[test]
fn a_short_own_id_is_shown_and_a_new_file_may_replace_its_decision() {
    let world = with_files(&[("DECISIONS.md", "## D1: Phone\n\nStatus: Accepted\n")]);
    world.cleo(&["show", "D1"]).succeeds().says("ADR-001 Phone");
    propose(&world, &["--supersedes", "D1"]);
    world
        .cleo(&["adr", "sync"])
        .succeeds()
        .never_says("no other record");
    world.cleo(&["lint"]).run().never_says("no other record");
}

#[test]
fn a_log_that_cannot_be_split_is_named_by_the_doctor() {
    let log = "- We take orders by phone.\n".repeat(10);
    let world = with_files(&[("DECISIONS.md", &log)]);
    world
        .cleo(&["doctor"])
        .run()
        .says("DECISIONS.md looks like");
}

#[test]
fn renumbering_frees_an_own_id_and_mends_links_in_every_document() {
    let world = with_files(&[
        ("adr/DB-001-a.md", "# DB-001: A\n"),
        ("adr/DB-001-b.md", "# DB-001: B\n"),
        ("docs/guide.md", "See [DB-001](../adr/DB-001-b.md).\n"),
    ]);
    world.cleo(&["show", "DB-001"]).run().says("ambiguous");
    world.cleo(&["adr", "renumber", "ADR-002"]).succeeds();
    assert_eq!(world.decision("DB-001")["title"], "A");
    assert_eq!(world.decision("DB-002")["title"], "B");
    assert_eq!(
        world.read("docs/guide.md"),
        "See [DB-002](../adr/DB-002-b.md).\n"
    );
    world.verifies();
}

#[test]
fn a_fresh_clone_gives_the_same_ids_and_successors_after_a_proposal() {
    let world = with_files(&[
        ("adr/0001-a.md", "# A\n\nStatus: Accepted\n"),
        ("web/adr/0001-b.md", "# B\n\nStatus: Accepted\n"),
        ("DECISIONS.md", "## DB-1: C\n\nStatus: Accepted\n"),
    ]);
    world.cleo(&["impact", "DB-1"]).succeeds().says("ADR-003");
    propose(&world, &["--supersedes", "ADR-002"]);
    world
        .cleo(&["adr", "accept", "ADR-004"])
        .signed()
        .succeeds();
    world.commit();

    let clone = world.clone_as("other");
    clone
        .cleo(&["init"])
        .succeeds()
        .never_says("no other record");
    assert_eq!(listed(&clone, "title"), ["A", "B", "C", "Bake"]);
    assert_eq!(
        clone.decision("ADR-002")["supersededBy"],
        json!(["ADR-004"])
    );
}

#[test]
fn many_decisions_without_a_status_get_one_warning() {
    let text = "# A\n\nBy: Ann\n\nDecision: We bake.\n";
    let files = ["adr/1-a.md", "adr/2-b.md", "adr/3-c.md", "adr/4-d.md"];
    let world = with_files(&files.map(|file| (file, text)));
    let synced = world.cleo(&["adr", "sync"]).succeeds();
    synced
        .says("4 decisions state no status")
        .never_says("1-a.md");
    world
        .cleo(&["why", "ADR-001"])
        .run()
        .says("(status unknown): We bake.");
    world
        .cleo(&["import", "adr"])
        .exits(2)
        .says("holds no tracker's files");
}

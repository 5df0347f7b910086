//! Decisions that reach code with no glob, and `cleo adr govern`.

use serde_json::{Value, json};

use crate::world::{World, each};

const POOL: &str = "docs/adr/0001-pool.md";

fn adopted() -> World {
    let world = World::before_init().with_sqlite();
    for (file, status, title, text) in [
        (
            "0001-pool",
            "Accepted",
            "Pool connections",
            "One pool lends connections.",
        ),
        (
            "0002-cookies",
            "Superseded by ADR-0003",
            "Keep cookies",
            "A cookie holds the login.",
        ),
        (
            "0003-tokens",
            "Accepted",
            "Sign tokens",
            "All in `src/auth/` signs a bearer.",
        ),
        (
            "0004-limits",
            "Accepted",
            "Rate limit by leaky bucket",
            "Each tenant has a leaky bucket, and a refill.",
        ),
    ] {
        let text = format!("# {title}\n\n## Status\n\n{status}\n\n## Decision\n\n{text}\n");
        world.write(&format!("docs/adr/{file}.md"), text);
    }
    world.write("src/db/a.rs", "// See ADR 1.\n");
    world.write("src/db/b.rs", "// docs/adr/0001-pool.md\n");
    world.write("src/auth/c.rs", "fn c() {}\n");
    world.write("src/old/d.rs", "\n// ADR-0002\n");
    world.write(
        "src/web/rate_limit.rs",
        "struct LeakyBucket { tenant: u8, refill: u8 }\n",
    );
    world.write("src/web/colour.rs", "const RED: u8 = 1;\n");
    world.commit();
    let approver = format!("tester={}.pub", world.key("tester"));
    world
        .cleo(&["init", "--approver", &approver])
        .succeeds()
        .says("reaches 4 of 6 files");
    world.commit();
    world
}

fn related(world: &World, path: &str) -> Vec<String> {
    let found = &world.ok("check.context", json!({"paths": [path]}))["related"];
    let pairs = each(found, "id").into_iter().zip(each(found, "link"));
    pairs.map(|(id, link)| format!("{id} {link}")).collect()
}

fn hook(world: &World, path: &str) -> String {
    let edit = json!({"tool_name": "Edit", "tool_input": {"file_path": path}});
    let answer = world
        .cleo(&["hook", "claude", "edit"])
        .input(edit.to_string());
    answer.succeeds().stdout
}

#[test]
fn a_citation_either_way_reaches_context_the_hook_why_and_impact() {
    let world = adopted();
    assert_eq!(related(&world, "src/db/a.rs"), ["ADR-001 cited"]);
    assert_eq!(related(&world, "src/auth/new.rs"), ["ADR-003 cited"]);
    assert!(
        hook(&world, "src/db/a.rs")
            .contains("Cited: ADR-001 Pool connections [not ratified]: One pool")
    );
    world
        .cleo(&["why", "src/db/a.rs"])
        .succeeds()
        .says("the file cites it");
    assert_eq!(
        world.ok("reason.impact", json!({"target": "ADR-001"}))["cited"],
        json!(["src/db/a.rs", "src/db/b.rs"])
    );
    world.cleo(&["briefing"]).succeeds().says("[not ratified]");
    let task = world.add(json!({"title": "Tidy up", "files": ["src/db/a.rs"]}));
    world
        .call("tasks.ground", json!({"taskId": task}))
        .succeeds()
        .says("one of its files cites it");
    let supersede = ["adr", "supersede", "ADR-001", "--by", "ADR-004"];
    world
        .cleo(&supersede)
        .typing("ADR-001")
        .succeeds()
        .says("src/db/b.rs");
}

#[test]
fn a_guess_is_marked_and_told_only_when_it_is_confident() {
    let world = adopted();
    assert_eq!(related(&world, "src/web/rate_limit.rs"), ["ADR-004 likely"]);
    assert!(hook(&world, "src/web/rate_limit.rs").contains("Likely (a guess): ADR-004"));
    assert_eq!(hook(&world, "src/web/colour.rs"), "");
    assert_eq!(related(&world, "src/db/new.rs"), ["ADR-001 likely"]);

    world.edit(POOL, "One pool", "In src/web/colour.rs one pool");
    world.cleo(&["adr", "sync"]).succeeds();
    assert_eq!(related(&world, "src/web/colour.rs"), ["ADR-001 cited"]);
}

#[test]
fn code_that_cites_only_an_ended_decision_is_a_finding() {
    let world = adopted();
    world.write("src/old/e.rs", "// ADR-0003, which replaced ADR-0002\n");
    assert!(hook(&world, "src/old/d.rs").contains("Now: ADR-003"));
    let findings = &world.ok("check.tree", json!({}))["findings"];
    let fields = ["rule", "path", "line", "decisionId"].map(|field| each(findings, field));
    assert_eq!(
        fields.concat(),
        ["cites-ended", "src/old/d.rs", "2", "ADR-002"]
    );
    world
        .cleo(&["check", "--all"])
        .succeeds()
        .says("by ADR-003");
}

#[test]
fn a_person_adds_paths_after_ratifying_and_the_file_stays_as_it_is() {
    let world = adopted();
    let governs = |world: &World, id| -> Value { world.decision(id)["governs"].clone() };
    let text = world.read(POOL);
    world.cleo(&["adr", "ratify", "--all"]).signed().succeeds();
    world.write(POOL, format!("---\ngoverns: lib/**\n---\n{text}"));
    world
        .cleo(&["adr", "ratify", "ADR-001"])
        .signed()
        .exits(93)
        .says("cleo adr govern");
    world.write(POOL, &text);

    let govern = ["adr", "govern", "ADR-001", "lib/**"];
    world.cleo(&govern).exits(65);
    assert_eq!(governs(&world, "ADR-001"), json!([]));
    world
        .cleo(&govern)
        .typing("ADR-001")
        .succeeds()
        .says("no file matches");
    world
        .cleo(&["adr", "govern", "--all"])
        .signed()
        .succeeds()
        .says("a guess from 1 file");
    world
        .cleo(&["adr", "sync"])
        .succeeds()
        .never_says("drifted");
    assert_eq!(world.read(POOL), text);
    assert_eq!(governs(&world, "ADR-001"), json!(["lib/**", "src/db/**"]));
    assert_eq!(governs(&world, "ADR-004"), json!(["src/web/rate_limit.rs"]));
    world.verifies();

    let clone = world.clone_as("other");
    clone.write("src/db/a.rs", "");
    clone
        .cleo(&["check", "--base", "main"])
        .succeeds()
        .says("ADR-001");
    clone.cleo(&["init"]).succeeds();
    assert_eq!(governs(&clone, "ADR-001"), governs(&world, "ADR-001"));
}

#[test]
fn code_that_cites_a_decision_which_is_not_in_the_log_is_a_warning() {
    let world = adopted();
    world.write(
        "src/a.rs",
        "// ADR-0001\n// See ADR-0041, and ADR 41 again.\n",
    );
    world.write("src/b.py", "# docs/adr/0042-gone.md\n");
    world.write("vendor/lib/c.rs", "// ADR-0043\n");
    world.write("README.md", "ADR-0044 is to come.\n");
    let others = [
        "https://a.example/docs/adr/0045-kafka.md",
        "https://a.example/wiki/ADR-46",
        "as in Acme ADR-0047",
        "Acme's ADR 48",
        "see acme/shop ADR-0049",
        "the ADR 2024 review, ADR-000, adr50, adr 51, ADR 52px",
    ];
    world.write("src/d.rs", others.map(|it| format!("// {it}\n")).concat());

    let findings = &world.ok("check.tree", json!({}))["findings"];
    let fields = ["rule", "path", "line"].map(|field| each(findings, field)[..2].join(" "));
    assert_eq!(
        fields,
        ["cites-missing cites-missing", "src/a.rs src/b.py", "2 1"]
    );
    assert_eq!(each(findings, "rule")[2..], ["cites-ended"]);
    world.git(&["add", "--all"]);
    for check in [&["check"][..], &["check", "--no-store"]] {
        let warning = "src/a.rs:2: it cites ADR-041, which is not in the log";
        world
            .cleo(check)
            .succeeds()
            .says(warning)
            .never_says("src/d.rs");
    }
}

#[test]
fn of_two_decisions_that_fit_alike_the_one_that_others_cite_comes_first() {
    for (cited, other) in [(5, 6), (6, 5)] {
        let world = adopted();
        let adr = |text: &str| format!("# Queues\n\nStatus: accepted\n\n{text}\n");
        for number in [5, 6] {
            world.write(
                &format!("docs/adr/000{number}-a.md"),
                adr("A broker retries jobs."),
            );
        }
        let citing = format!("# Mail\n\nStatus: accepted\n\nIt follows ADR-{cited}.\n");
        world.write("docs/adr/0007-mail.md", citing);
        world.write("src/e.rs", "// The broker retries jobs.\n");
        let related = &world.ok("check.context", json!({"paths": ["src/e.rs"]}))["related"];
        assert_eq!(
            each(related, "id"),
            [cited, other].map(|it| format!("ADR-00{it}"))
        );
    }
}

#[test]
fn a_log_s_own_ids_are_citations() {
    let world = World::before_init().with_sqlite();
    let record = |id, status| format!("## {id}: Pool {id}\n\nStatus: {status}\n\nWe do.\n\n");
    let records = [
        record("DB-001", "superseded by DB-002"),
        record("DB-002", "accepted"),
        record("API-001", "accepted"),
    ];
    world.write(
        "DECISIONS.md",
        format!("# Decisions\n\n{}", records.concat()),
    );
    world.write("src/new/a.rs", "// DB-002\n");
    world.write("src/old/b.rs", "// DB-001\n");
    let world = world.founded();
    let id_of = |own: &str| world.decision(own)["id"].as_str().unwrap().to_owned();

    let cited = format!("{} cited", id_of("DB-002"));
    assert_eq!(related(&world, "src/new/a.rs"), [cited]);
    let findings = &world.ok("check.tree", json!({}))["findings"];
    assert_eq!(each(findings, "path"), ["src/old/b.rs"]);
    assert_eq!(each(findings, "decisionId"), [id_of("DB-001")]);
    world
        .cleo(&["impact", "DB-002"])
        .succeeds()
        .says("src/new/a.rs");
}

#[test]
fn links_follow_the_files_without_a_sync() {
    let world = adopted();
    assert_eq!(related(&world, "src/web/colour.rs"), [""; 0]);
    world.edit(POOL, "One pool", "In src/web/colour.rs one pool");
    assert_eq!(related(&world, "src/web/colour.rs"), ["ADR-001 cited"]);

    world.write("docs/adr/0005-new.md", "# Go\n\nStatus: accepted\n");
    world.write("lib/e.rs", "// ADR-5\n");
    assert_eq!(related(&world, "lib/e.rs"), ["ADR-005 cited"]);
}

#[test]
fn a_session_hears_of_a_decision_once_whichever_link_leads_to_it() {
    let world = adopted();
    world.write("lib/e.rs", "// ADR-4\n");
    let told = |path| {
        let edit = json!({"session_id": "one", "tool_input": {"file_path": path}});
        let hook = world.cleo(&["hook", "claude", "edit"]);
        hook.input(edit.to_string()).succeeds().stdout
    };
    assert!(told("lib/e.rs").contains("ADR-004"));
    assert_eq!(told("src/web/rate_limit.rs"), "");
}

#[test]
fn a_stated_scope_is_not_widened_and_a_cited_decision_comes_first() {
    let world = adopted();
    world.write(
        POOL,
        format!("---\ngoverns: '**/a.rs'\n---\n{}", world.read(POOL)),
    );
    let limits = "docs/adr/0004-limits.md";
    world.write(
        limits,
        format!("---\ngoverns: src/db/**\n---\n{}", world.read(limits)),
    );
    world.cleo(&["adr", "sync"]).succeeds();
    let context = world.ok("check.context", json!({"paths": ["src/db/a.rs"]}));
    assert_eq!(each(&context["items"], "id"), ["ADR-001", "ADR-004"]);

    let trying = world.cleo(&["adr", "govern", "--all", "--dry-run"]);
    let tried = trying.succeeds().says("ADR-003 would gain");
    tried.never_says("ADR-001").never_says("commit the files");
}

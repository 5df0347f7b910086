//! A decision's rules: each kind, each way of writing them, waivers, and the whole tree.

use serde_json::{Value, json};

use crate::world::{Run, World, each};

pub const LOG: &str = "docs/adr/0001-quiet.md";

pub fn adr(keys: &str) -> String {
    format!("---\nstatus: accepted\n{keys}\n---\n# Stay quiet\n\n## Decision\n\nWe log.\n")
}

pub fn with_keys(keys: &str) -> World {
    let world = World::before_init().with_sqlite();
    world.write(LOG, adr(keys));
    let world = world.founded();
    world.commit();
    world
}

fn with_rules(world: World, rules: Value) -> World {
    world.commit();
    world.accept(&world.propose_in(&world.epic(), json!({"rules": rules})));
    world.commit();
    world
}

fn staged(world: &World) -> Run {
    world.git(&["add", "--all"]);
    world.cleo(&["check"])
}

#[test]
fn a_rule_works_as_it_is_meant_however_it_is_written() {
    for keys in [
        "governs: a/**, b/**\nforbid: println",
        "governs: ['{a,b}/*.rs']\nforbids: println",
        "forbid: \"\\bprintln\\b\"",
        "governs: a/** b/**; c/**\nforbid: >\n  println",
        "rules:\n  - name: quiet\n    regex: |\n      println",
        "files: [b/**]\nrules: true\nforbid: println",
        "rules:\n  - name: quiet\n    files: b/**\n    regex: \"\\bprintln\\b\"",
    ] {
        let world = with_keys(keys);
        world.write("b/x.rs", "\nprintln!();\n");
        staged(&world).exits(6).says("b/x.rs:2");
        world.cleo(&["check", "--no-store"]).exits(6);
        world
            .cleo(&["context", "b/x.rs"])
            .succeeds()
            .says("println")
            .says("not ratified");
    }

    let world = World::new();
    let more = json!({"governs": ["a/**,b/**"]});
    let decision = world.decision(&world.propose_in(&world.epic(), more));
    assert_eq!(decision["governs"], json!(["a/**", "b/**"]));
}

#[test]
fn globs_in_a_component_s_log_start_at_the_component() {
    let world = World::new();
    world.write(
        "api/docs/adr/0001-quiet.md",
        adr("governs: [src/**, shared/**]\nforbid: println"),
    );
    for file in ["src/a.rs", "api/src/a.rs", "shared/a.rs"] {
        world.write(file, "");
    }
    world.cleo(&["adr", "sync", "api/docs/adr"]).succeeds();
    world.commit();
    world.write("src/a.rs", "println\n");
    staged(&world).succeeds();
    world.write("api/src/a.rs", "println\n");
    world.write("shared/a.rs", "println\n");
    staged(&world)
        .exits(6)
        .says("api/src/a.rs:1")
        .says("shared/a.rs:1");
}

#[test]
fn a_rule_that_cannot_be_understood_is_refused_or_fails_until_it_is_mended() {
    for keys in [
        "forbid: 'eval('",
        "forbid: \"eval\\(\"",
        "rules: [{name: a, regexp: b}]",
        "governs: **/*.rs",
        "forbid: a\nforbid: b",
        "forbid: #include",
        "forbidd: a",
        "rule: [{name: a, regex: b}]",
        "rules: [{name: a, language: python, pattern: 'eval(...)'}]",
    ] {
        let world = with_keys(keys);
        world
            .cleo(&["adr", "sync"])
            .succeeds()
            .says("warning: docs/adr/0001");
        world.write("other.txt", "");
        staged(&world).exits(6).says("cannot be enforced");
        world.write(LOG, adr("forbid: 'eval\\('"));
        staged(&world).succeeds();
    }

    let world = World::new();
    let epic = world.epic();
    world.research(&epic);
    let consensus = world.consensus(&epic);
    for rule in [
        json!({"name": "a"}),
        json!({"name": "a", "regex": "("}),
        json!({"name": "a", "regex": "b", "require": "c"}),
        json!({"name": "a", "pattern": "b()"}),
        json!({"name": "a", "language": "cobol", "pattern": "b()"}),
    ] {
        let params = json!({"title": "T", "content": crate::world::ADR_TEXT, "epicId": epic, "consensusManifestId": consensus, "rules": [rule]});
        world
            .call("pipeline.decision.propose", params)
            .exits(6)
            .says("the rule");
    }
}

#[test]
fn front_matter_that_never_closes_hides_no_rule() {
    let world = World::before_init().with_sqlite();
    world.write(LOG, adr("forbid: a").replace("\n---", ""));
    let world = world.founded();
    world.commit();
    world.write("other.txt", "");
    staged(&world).exits(6).says("never closes");
}

#[test]
fn a_decision_without_a_number_goes_by_its_id_or_its_file() {
    let world = World::before_init().with_sqlite();
    world.write("docs/adr/quiet.md", adr("forbid: println"));
    let world = world.founded();
    world.commit();
    world.write("a.rs", "println\n");
    let failed = staged(&world).json().exits(6).envelope();
    assert_eq!(
        failed["error"]["details"]["decisions"],
        json!(["ADR-001 \"Stay quiet\""])
    );
    let alone = world.cleo(&["check", "--no-store"]);
    alone.exits(6).says("docs/adr/quiet.md \"Stay quiet\"");
}

#[test]
fn without_a_store_a_decision_goes_by_its_own_id() {
    let world = World::before_init().with_sqlite();
    for id in ["ARCH-001", "LEGAL-001"] {
        let text = adr(&format!("id: {id}\nforbid: println"));
        world.write(&format!("docs/adr/{id}-quiet.md"), text);
    }
    let world = world.founded();
    world.commit();
    world.write("a.rs", "println\n");
    let check = world.cleo(&["check", "--base", "main", "--no-store"]);
    let ran = check.exits(6).says("ARCH-001 ").says("LEGAL-001 ");
    ran.never_says("ADR-001");
}

#[test]
fn a_cache_that_git_brought_is_not_believed() {
    let world = with_keys("forbid: println");
    world.write("a.rs", "");
    staged(&world).succeeds();
    let cache = ".cleo/cleo.db.check";
    let honest = world.read(cache);
    // Of the same length, so that only the file's own marks can tell.
    let forged = honest.replace("Stay quiet", "Stay noisy");
    assert_ne!(forged, honest);
    world.write(cache, forged);
    world.git(&["add", "--force", cache]);
    std::fs::remove_file(world.root.join(cache)).unwrap();
    world.git(&["checkout", "--", cache]);
    world.cleo(&["check"]).succeeds().never_says("noisy");
}

#[test]
fn a_partial_clone_whose_remote_is_away_passes_no_check() {
    let world = with_keys("forbid: println");
    world.git(&["config", "uploadpack.allowFilter", "true"]);
    let clone = world.at(world.outside("partial"));
    let (from, to) = (world.root.display(), clone.root.to_str().unwrap());
    let from = format!("file://{from}");
    world.git(&["clone", "--filter=blob:none", "--sparse", &from, to]);
    clone.git(&["sparse-checkout", "set", ".cleo", "src"]);
    clone.write("src/a.rs", "println\n");
    clone.git(&["add", "src"]);

    let away = format!("file://{}", world.outside("away").display());
    clone.git(&["remote", "set-url", "origin", &away]);
    for scope in [&[][..], &["--base", "origin/main"], &["--all"]] {
        let check = clone.cleo(&[&["check"], scope].concat());
        check.exits(5).says(LOG).says("needs its remote");
    }
    clone.git(&["remote", "set-url", "origin", &from]);
    clone.cleo(&["check"]).exits(6).says("src/a.rs:1");
}

#[test]
fn each_kind_of_rule_fails_only_what_a_change_adds() {
    let world = World::new();
    world.write("src/old.py", "eval(a)\n");
    world.write("db/schema.sql", "");
    world.write("db/steps/1.sql", "");
    let world = with_rules(
        world,
        json!([
            {"name": "no-eval", "message": "Parse it", "language": "python", "pattern": "eval($$$)", "except": ["src/repl/**"]},
            {"name": "notice", "files": ["src/**"], "require": "^# Licence"},
            {"name": "migrate", "files": ["db/schema.sql"], "changesWith": ["db/steps/**"]},
        ]),
    );
    std::fs::remove_file(world.root.join("src/old.py")).unwrap();
    world.write("src/moved/old.py", "more()\neval( a )\n");
    world.write("src/repl/a.py", "# Licence\neval(b)\n");
    world.write("src/new.py", "# Licence: eval(c)\nx = 'eval(c)'\n");
    staged(&world).succeeds();

    world.write("src/new.py", "x = 1\neval(\n  c)\n");
    world.write("db/schema.sql", "more");
    let failed = staged(&world).json().exits(6).says("Parse it").envelope();
    let findings = &failed["error"]["details"]["findings"];
    assert_eq!(each(findings, "rule"), ["no-eval", "notice", "migrate"]);
    assert_eq!(findings[0]["line"], 2);

    std::fs::remove_file(world.root.join("db/steps/1.sql")).unwrap();
    staged(&world).exits(6).says("migrate");
    world.write("db/steps/2.sql", "");
    staged(&world).exits(6).never_says("migrate");
    world.edit(&world.file_of("ADR-001"), "src/repl/**", "src/**");
    staged(&world).exits(93).says("src/new.py:2");
    world.verifies();
}

#[test]
fn the_tree_fails_only_with_more_violations_than_at_the_approval() {
    let world = World::on_sqlite();
    world.write("a.js", "debugger\ndebugger\n");
    let rules = json!([{"name": "no-debugger", "regex": "debugger"}, {"name": "idle", "files": ["gone/**"], "regex": "a"}]);
    world.commit();
    let decision = world.propose_in(&world.epic(), json!({"rules": rules}));
    world
        .cleo(&["adr", "accept", &decision])
        .typing(&decision)
        .succeeds()
        .says("2 violations of no-debugger");

    let findings = &world.ok("check.tree", json!({}))["findings"];
    assert_eq!(
        each(findings, "rule"),
        ["no-debugger", "no-debugger", "idle-glob"]
    );
    assert_eq!(
        (
            &findings[1]["path"],
            &findings[1]["line"],
            &findings[1]["decisionId"]
        ),
        (&json!("a.js"), &json!(2), &json!("ADR-001"))
    );
    let clone = world.clone_as("ci");
    for checkout in [&world, &clone] {
        checkout.cleo(&["check", "--all"]).succeeds().says("a.js:2");
        checkout.write("b.js", "debugger\n");
        checkout.commit();
        checkout
            .cleo(&["check", "--all"])
            .exits(6)
            .says("has 3 violations, and had 2")
            .says("b.js:1")
            .never_says("a.js");
    }
}

#[test]
fn only_a_person_waives_a_rule_with_a_reason_and_for_the_named_paths() {
    let world = with_rules(
        World::on_sqlite(),
        json!([{"name": "quiet", "regex": "println"}]),
    );
    world.write("tools/a.rs", "println\n");
    let waive = [
        "adr",
        "waive",
        "ADR-001",
        "quiet",
        "tools/**",
        "--reason",
        "A console",
    ];
    world.cleo(&waive[..5]).signed().exits(2);
    world.cleo(&waive).exits(65);
    staged(&world)
        .exits(6)
        .says("cleo adr waive ADR-001 quiet tools/a.rs");

    let astray = [&waive[..4], &["tool/**"], &waive[5..]].concat();
    world
        .cleo(&astray)
        .signed()
        .succeeds()
        .says("no file matches");
    world.cleo(&waive).signed().succeeds();
    staged(&world).succeeds();
    world.cleo(&["check", "--no-store"]).succeeds();
    world.cleo(&["check", "--all"]).succeeds();
    world.write("src/a.rs", "println\n");
    staged(&world).exits(6).never_says("tools/a.rs");
}

#[test]
fn a_large_file_is_checked_to_its_end_or_said_to_be_unchecked() {
    let world =
        with_keys("rules: [{name: a, regex: '^s'}, {name: b, language: go, pattern: 'panic($A)'}]");
    let large = format!("{}\n", "x".repeat(1 << 20)).repeat(5);
    world.write("new.csv", format!("{large}secret\n"));
    world.write("new.go", large);
    world
        .cleo(&["check", "--base", "main"])
        .exits(6)
        .says("new.csv:6")
        .says("too large to parse");
}

#[test]
fn decisions_that_git_cannot_give_fail_the_check_and_a_submodule_is_named() {
    let world = with_keys("governs: vendor/**\nforbid: println");
    let link = format!(
        "160000,{},vendor/lib",
        world.git(&["rev-parse", "HEAD"]).trim()
    );
    world.git(&["update-index", "--add", "--cacheinfo", &link]);
    world
        .cleo(&["check"])
        .succeeds()
        .says("vendor/lib: this submodule changed");

    let blob = world.git(&["rev-parse", &format!("HEAD:{LOG}")]);
    let (folder, name) = blob.trim().split_at(2);
    std::fs::remove_file(world.root.join(format!(".git/objects/{folder}/{name}"))).unwrap();
    world.cleo(&["check", "--no-store"]).exits(5).says(LOG);
}

#[test]
fn reports_name_paths_from_the_top_of_the_repository() {
    let top = World::before_init().with_sqlite();
    top.write("app/docs/adr/0001-quiet.md", adr("forbid: '<b>'"));
    top.write(
        "app/.cleo/config.toml",
        "project_id = \"01900000-0000-7000-8000-000000000000\"\n",
    );
    top.commit();
    let world = top.at("app");
    world.write("a b.rs", "<b>\n");
    world.git(&["add", "--all"]);

    let as_ = |format| world.cleo(&["check", "--format", format]).exits(6);
    as_("github").says("::error file=app/a b.rs,line=1,");
    let sarif = as_("sarif").envelope();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "app/a%20b.rs");
    let summary = as_("markdown").stdout;
    assert!(
        summary.contains("- ADR-001 \"Stay quiet\"\n") && summary.contains(" forbids `<b>`: "),
        "{summary}"
    );

    world.write("a b.rs", "");
    let passed = staged(&world).succeeds();
    passed.says("ADR-001");
    let sarif = world
        .cleo(&["check", "--all", "--format", "sarif"])
        .succeeds()
        .envelope();
    assert_eq!(sarif["runs"][0]["results"], json!([]));
}

fn governs(world: &World) -> Value {
    world.cleo(&["adr", "sync"]).succeeds();
    world.decision("ADR-001")["governs"].clone()
}

#[test]
fn only_a_person_removes_an_added_glob_and_old_approvals_do_not_bring_it_back() {
    let imported = with_keys("governs: a/**\nforbid: println");
    let proposed = World::on_sqlite();
    let keys = json!({"governs": ["a/**"], "forbid": ["println"]});
    proposed.accept(&proposed.propose_in(&proposed.epic(), keys));
    for world in [imported, proposed] {
        let [govern, ungovern] = ["govern", "ungovern"].map(|act| ["adr", act, "ADR-001", "b/**"]);
        world.cleo(&govern).signed().succeeds();
        let behind = world.clone_as("behind");
        behind.cleo(&["init"]).succeeds();
        assert_eq!(governs(&behind), json!(["a/**", "b/**"]));

        world.write("b/x.rs", "println!();\n");
        world.cleo(&ungovern).exits(65);
        staged(&world).exits(6);
        for (glob, code, fix) in [("a/**", 2, "cleo adr amend"), ("b/*", 4, "b/**")] {
            let wrong = ["adr", "ungovern", "ADR-001", glob];
            world.cleo(&wrong).signed().exits(code).says(fix);
        }
        world
            .cleo(&ungovern)
            .signed()
            .succeeds()
            .says("now governs a/**");
        assert_eq!(governs(&world), json!(["a/**"]));
        staged(&world).succeeds();
        world.cleo(&["check", "--no-store"]).succeeds();

        let fresh = world.clone_as("fresh");
        fresh.cleo(&["init"]).succeeds();
        behind.git(&["pull", "--quiet"]);
        for clone in [&fresh, &behind, &behind] {
            assert_eq!(governs(clone), json!(["a/**"]));
        }

        world.cleo(&govern).signed().succeeds();
        assert_eq!(governs(&world), json!(["a/**", "b/**"]));
        world.write("b/y.rs", "println!();\n");
        world.git(&["add", "--all"]);
        world.cleo(&["check", "--no-store"]).exits(6).says("b/y.rs");
        world.verifies();
    }
}

#[test]
fn an_unsigned_removal_from_elsewhere_does_not_undo_what_a_person_added_here() {
    let world = with_keys("governs: a/**\nforbid: println");
    world
        .cleo(&["adr", "govern", "ADR-001", "b/**"])
        .signed()
        .succeeds();
    let other = world.clone_as("other");
    other.cleo(&["init"]).succeeds();
    let ungovern = ["adr", "ungovern", "ADR-001", "b/**"];
    other.cleo(&ungovern).typing("ADR-001").succeeds();
    assert_eq!(governs(&other), json!(["a/**"]));

    other.write("b/x.rs", "println!();\n");
    other.commit();
    let in_ci = other
        .cleo(&["check", "--no-store", "--base", "origin/main"])
        .run();
    in_ci.says("is not signed by an approver").says("b/x.rs:1");
    world.git(&["pull", "--quiet", other.root.to_str().unwrap()]);
    assert_eq!(governs(&world), json!(["a/**", "b/**"]));
}

#[test]
fn without_approvers_a_typed_removal_reaches_a_new_clone() {
    let world = World::without_approvers().with_sqlite();
    world.write(LOG, adr("governs: a/**\nforbid: println"));
    assert_eq!(governs(&world), json!(["a/**"]));
    for act in ["govern", "ungovern"] {
        let command = ["adr", act, "ADR-001", "b/**"];
        world.cleo(&command).typing("ADR-001").succeeds();
    }
    let clone = world.clone_as("new");
    clone.write("b/x.rs", "println!();\n");
    staged(&clone).succeeds();
    clone.cleo(&["init"]).succeeds();
    assert_eq!(governs(&clone), json!(["a/**"]));

    // The note counts only while it is there, and not before its date.
    let note = clone.git(&["ls-files", ".cleo/approvals/*-ungovern-*"]);
    let (note, text) = (note.trim(), clone.read(note.trim()));
    std::fs::remove_file(clone.root.join(note)).unwrap();
    assert_eq!(governs(&clone), json!(["a/**", "b/**"]));
    let year = &note.rsplit('/').next().unwrap()[..4];
    clone.write(note, text.replace(&format!("\"{year}-"), "\"2999-"));
    assert_eq!(governs(&clone), json!(["a/**", "b/**"]));
    clone.commit();
    clone.write("b/y.rs", "println!();\n");
    clone.git(&["add", "--all"]);
    clone.cleo(&["check", "--no-store"]).exits(6).says("b/y.rs");

    clone.write(note, &text);
    let synced = clone.cleo(&["adr", "sync"]).succeeds();
    synced.says("no longer governs b/**");
    clone.git(&["add", "--all"]);
    let in_ci = clone.cleo(&["check", "--no-store"]).succeeds();
    in_ci.says("its removal of b/**");
}

#[test]
fn a_check_follows_the_decisions_from_one_commit_to_the_next() {
    let world = with_keys("governs: a/**\nforbid: println");
    staged(&world).succeeds();
    world.write("b/x.rs", "");
    world.commit();
    world.write("b/x.rs", "println!();\n");
    staged(&world).succeeds();

    // Nothing is synced, so the store stays as it was.
    let second = "docs/adr/0002-quiet-too.md";
    world.write(second, adr("governs: b/**\nforbid: dbg"));
    world.commit();
    world.write("b/x.rs", "dbg!();\n");
    staged(&world).exits(6).says("b/x.rs:1");
}

#[test]
fn keys_and_globs_that_would_do_nothing_fail_the_check() {
    let below = "# Stay quiet\n\n---\nforbid: println\n---\n\nStatus: accepted\n";
    for (text, cause) in [
        (adr("forbid: println\nexcept: lib/**"), "only within a rule"),
        (adr("governs: ['**', '!lib/**']"), "cannot exclude"),
        (adr("governs: ../../src/**"), "out of the project"),
        (below.to_owned(), "below the title"),
        (adr(r#"forbid: " +\n""#), "ends in a line break"),
    ] {
        let world = World::before_init().with_sqlite();
        world.write(LOG, text);
        let world = world.founded();
        world.commit();
        world.write("src/a.rs", "");
        staged(&world).exits(6).says(cause);
    }
}

#[test]
#[cfg(feature = "syntax")]
fn a_rule_that_reaches_no_file_is_named() {
    let world = with_keys("rules: [{name: quiet, files: web/**, language: js, pattern: 'f()'}]");
    world.write("web/a.ts", "f()");
    let all = world.cleo(&["check", "--all"]).succeeds();
    all.says("none of the files under quiet is in js");

    let world = World::before_init().with_sqlite();
    world.write(LOG, adr("governs: '*.rs'\nforbid: println"));
    world.write("src/a.rs", "");
    let init = world.cleo(&["init"]).succeeds();
    init.says("no file matches the paths of ADR-001");
}

#[test]
fn the_approval_of_an_earlier_text_does_not_bring_that_text_back() {
    let world = with_keys("governs: src/**");
    world.cleo(&["adr", "ratify", "--all"]).signed().succeeds();
    world.commit();
    world.write(LOG, adr("governs: src/**\nforbid: println"));
    world.cleo(&["adr", "amend", "ADR-001"]).signed().succeeds();
    staged(&world).succeeds();
    world.commit();

    world.write(LOG, adr("governs: src/**"));
    staged(&world).exits(93);
    world.cleo(&["check", "--no-store"]).exits(93);
    world.cleo(&["adr", "amend", "ADR-001"]).signed().succeeds();
    staged(&world).succeeds();
}

#[test]
fn no_way_of_giving_a_scope_takes_a_glob_that_excludes() {
    let world = with_keys("governs: src/**\nforbid: println");
    let govern = ["adr", "govern", "ADR-001", "!src/gen/**"];
    world.cleo(&govern).signed().exits(6).says("cannot exclude");

    let world = World::before_init().with_sqlite();
    let text = adr("governs: ['**', '!lib/**']");
    world.write("api/docs/adr/0001-quiet.md", text);
    world.cleo(&["init"]).succeeds().says("cannot exclude");
}

#[test]
fn a_pattern_in_a_block_survives_an_amendment() {
    let world = with_rules(World::new(), json!([{"name": "quiet", "regex": "dbg"}]));
    let file = world.file_of("ADR-001");
    world.edit(&file, "regex: dbg", "regex: |\n      println");
    world.cleo(&["adr", "amend", "ADR-001"]).signed().succeeds();
    staged(&world).succeeds();
    world.commit();
    world.write("src/a.rs", "println!();");
    staged(&world).exits(6).says("src/a.rs:1");
}

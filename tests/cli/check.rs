//! `cleo check`: a change against the decisions that govern it, with a store and without.

use serde_json::json;

use crate::world::{Built, Run, World, each};

/// A committed project whose decision governs `src/db/**` and forbids `unwrap(` there.
fn project(world: World) -> (World, Built) {
    let epic = world.epic();
    let decision = world.propose_in(
        &epic,
        json!({"governs": ["src/db/**"], "forbid": [r"\.unwrap\("]}),
    );
    let accepting = world.cleo(&["adr", "accept", &decision]);
    if world.root.join(".cleo/allowed_signers").exists() {
        accepting.signed()
    } else {
        accepting.typing(&decision)
    }
    .succeeds();
    let built = world.build_on(&epic, &decision);
    world.write("src/db/old.rs", "one.unwrap();\n");
    world.commit();
    (world, built)
}

/// A fresh clone, with no store, on a branch of its own.
fn branch(world: &World, name: &str) -> World {
    let clone = world.clone_as(name);
    clone.git(&["checkout", "--quiet", "-b", name]);
    clone
}

fn checked(clone: &World) -> Run {
    clone.commit();
    clone.cleo(&["check", "--base", "main"])
}

fn staged(world: &World) -> Run {
    world.git(&["add", "--all"]);
    world.cleo(&["check"])
}

#[test]
fn an_honest_branch_passes_in_a_clone_without_a_store() {
    let (world, _) = project(World::on_sqlite());
    world.git(&["checkout", "--quiet", "-b", "honest"]);
    world.accepted("Signed on the branch");
    world.propose("Only proposed");
    world.write("src/db/new.rs", "one?;\n");
    world.write("src/web/page.rs", "elsewhere.unwrap();\n");
    world.edit("src/db/old.rs", "\n", "\nmore();\n");

    let clone = world.clone_as("ci");
    let report = clone
        .cleo(&["check", "--base", "origin/main", "--json"])
        .succeeds()
        .envelope();
    assert_eq!(
        (&report["warnings"], &report["result"]["usedStore"]),
        (&json!([]), &json!(false))
    );
    assert_eq!(
        report["result"]["decisions"],
        json!(["ADR-001 \"Keep one file\""])
    );
    assert!(!clone.root.join(".cleo/cleo.db").exists());
}

#[test]
fn a_forbidden_line_fails_with_its_place_and_the_decisions_reason() {
    let (world, _) = project(World::on_sqlite());
    let clone = branch(&world, "forbidden");
    clone.write(".gitattributes", "*.rs -diff\n");
    clone.write("src/db/a ü, \"b\".rs", "fine();\r\n++ two.unwrap();\r\n");
    clone.write("src/db/blob.bin", b"\0.unwrap(".as_slice());

    checked(&clone)
        .exits(6)
        .says("src/db/a ü, \"b\".rs:2: ADR-001 \"Keep one file\" forbids")
        .says("Nothing has to be installed.")
        .never_says("blob.bin");
    let findings = &clone
        .call("check.changes", json!({"base": "main"}))
        .exits(6)
        .envelope()["error"]["details"]["findings"];
    assert_eq!(
        (each(findings, "rule"), each(findings, "line")),
        (vec!["forbidden".into()], vec!["2".into()])
    );
    clone
        .cleo(&["check", "--base", "main", "--format", "github"])
        .exits(6)
        .says("::error file=src/db/a ü%2C \"b\".rs,line=2,title=cleo forbidden::");
}

#[test]
fn a_change_cannot_loosen_its_own_check() {
    let (world, built) = project(World::on_sqlite());
    let file = world.file_of(&built.decision);
    type Edit<'a> = &'a dyn Fn(&World);
    let loosenings: [(Edit, i32); 4] = [
        (&|clone| clone.edit(&file, "src/db/**", "src/none/**"), 93),
        (
            &|clone| std::fs::remove_file(clone.root.join(&file)).unwrap(),
            93,
        ),
        (
            &|clone| clone.edit(&file, "status: accepted", "status: deprecated"),
            92,
        ),
        (
            &|clone| clone.edit(&file, "status: accepted", "status: proposed"),
            92,
        ),
    ];
    for (number, (loosen, code)) in loosenings.into_iter().enumerate() {
        let clone = branch(&world, &format!("loosened-{number}"));
        clone.write("src/db/new.rs", "two.unwrap();\n");
        loosen(&clone);
        checked(&clone)
            .exits(code)
            .says("src/db/new.rs:1")
            .says(&file);
    }
}

#[test]
fn a_forged_approval_fails() {
    let (world, _) = project(World::on_sqlite());
    let file = world.file_of(&world.propose("Wanted by the agent"));

    let edited = branch(&world, "edited");
    edited.edit(&file, "status: proposed", "status: accepted");
    checked(&edited)
        .exits(92)
        .says("no approval of that verifies");

    let typed = branch(&world, "typed");
    typed.cleo(&["init"]).succeeds();
    typed
        .cleo(&["adr", "accept", "ADR-002"])
        .typing("ADR-002")
        .succeeds();
    typed.commit();
    typed
        .cleo(&["check", "--base", "main", "--no-store"])
        .exits(92);

    // With its own key on the list, even a store built from the branch believes the signature.
    let (own, key) = (branch(&world, "own-key"), world.key("agent"));
    own.write(
        ".cleo/allowed_signers",
        format!(
            "agent {}",
            std::fs::read_to_string(format!("{key}.pub")).unwrap()
        ),
    );
    own.commit();
    own.cleo(&["init"]).succeeds();
    own.cleo(&["adr", "accept", "ADR-002", "--key", &key])
        .succeeds();
    checked(&own).exits(92);
    own.cleo(&["check", "--base", "main", "--no-store"])
        .exits(92)
        .says("alters who may approve");
}

#[test]
fn without_approvers_an_unsigned_approval_is_a_warning_unless_the_store_knows_better() {
    let world = World::before_init().with_sqlite();
    world.cleo(&["init"]).succeeds();
    let (world, _) = project(world);
    let file = world.file_of(&world.propose("Wanted by the agent"));
    let clone = branch(&world, "unsigned");
    [&world, &clone]
        .iter()
        .for_each(|checkout| checkout.edit(&file, "status: proposed", "status: accepted"));

    checked(&clone)
        .succeeds()
        .says("list approvers to make this a failure");
    staged(&world).exits(92);
}

#[test]
fn work_under_a_supersession_fails_with_18_until_it_is_reconciled() {
    let (world, built) = project(World::on_sqlite());
    let older = branch(&world, "older");
    world.supersede(&built.decision);
    world.commit();

    // At the base, although the branch is from before it.
    older.git(&["fetch", "--quiet", "origin", "main:main"]);
    older.git(&["mv", "src/db/old.rs", "src/moved.rs"]);
    checked(&older)
        .exits(18)
        .says("src/db/old.rs")
        .says("cleo reconcile ADR-001");

    let named = branch(&world, "named");
    named.git(&[
        "commit",
        "--quiet",
        "--allow-empty",
        "--message",
        "Finish T002",
    ]);
    checked(&named).exits(18).says("names T002");
    world.git(&["checkout", "--quiet", "-b", "local"]);
    world.git(&[
        "commit",
        "--quiet",
        "--allow-empty",
        "--message",
        "Finish T003",
    ]);
    checked(&world).exits(18).says("names T003");
    world.git(&["checkout", "--quiet", "main"]);

    world
        .cleo(&["reconcile", &built.decision, "--keep-all"])
        .signed()
        .succeeds();
    world.commit();
    [&older, &named]
        .iter()
        .for_each(|clone| drop(clone.git(&["fetch", "--quiet", "origin", "main:main"])));
    checked(&older).succeeds();
    checked(&named).succeeds();
}

#[test]
fn a_supersession_counts_in_the_store_alone_and_in_the_change_alone() {
    let (world, built) = project(World::on_sqlite());
    world.git(&["checkout", "--quiet", "-b", "both"]);
    world.supersede(&built.decision);
    world.write("src/db/new.rs", "fine();\n");
    world.git(&["add", "src"]);
    world.cleo(&["check"]).exits(18);
    world
        .clone_as("ci")
        .cleo(&["check", "--base", "origin/main"])
        .exits(18);
}

#[test]
fn the_staged_change_is_checked_and_not_the_working_tree() {
    let (world, built) = project(World::new());
    world.write("src/db/old.rs", "two.unwrap();\n");
    world.edit(
        &world.file_of(&built.decision),
        "We keep one file.",
        "We keep two.",
    );
    world.cleo(&["check"]).succeeds();
    staged(&world)
        .exits(93)
        .says("has drifted")
        .says("src/db/old.rs:1");
}

#[test]
fn odd_repositories_work_or_say_why_not() {
    let unborn = World::on_sqlite();
    unborn.accepted("Keep one file");
    staged(&unborn).succeeds();
    unborn
        .cleo(&["check", "--base", "main"])
        .exits(4)
        .says("no revision");
    unborn.cleo(&["check", "--base=--output=x"]).exits(4);

    unborn.commit();
    unborn.git(&["branch", "base"]);
    unborn.commit();
    let shallow = unborn.at(unborn.outside("shallow"));
    unborn.git(&[
        "clone",
        "--quiet",
        "--depth",
        "1",
        "--no-single-branch",
        &format!("file://{}", unborn.root.display()),
        shallow.root.to_str().unwrap(),
    ]);
    shallow
        .cleo(&["check", "--base", "origin/base"])
        .exits(4)
        .says("shallow");

    let plain = World::outside_git();
    plain.cleo(&["init"]).succeeds();
    plain.cleo(&["check"]).exits(5).says("git init");
}

#[test]
fn an_approval_is_neither_slipped_in_nor_stripped_out() {
    let (world, built) = project(World::on_sqlite());
    let file = world.file_of(&built.decision);
    let text = world.read(&file);
    let approvals = &text[text.find("approvals:").unwrap()..text.rfind("---\n\n#").unwrap()];

    let slipped = branch(&world, "slipped");
    let unsigned =
        approvals[..approvals.find("    signature:").unwrap()].replace("signed", "confirmed");
    let deprecation = unsigned
        .replace("accepted", "deprecated")
        .replace("accept", "deprecate");
    slipped.edit(&file, "approvals:\n", &deprecation);
    checked(&slipped)
        .exits(92)
        .says("(deprecate) is not signed by an approver");

    let stripped = branch(&world, "stripped");
    stripped.edit(&file, approvals, "");
    checked(&stripped)
        .exits(93)
        .says("removes the approval (accept)");
}

#[test]
fn against_a_base_a_file_counts_before_git_knows_it() {
    let (world, _) = project(World::new());
    world.write("src/db/new.rs", "fine();\ntwo.unwrap();\n");
    world
        .cleo(&["check", "--base", "main"])
        .exits(6)
        .says("src/db/new.rs:2");
}

#[test]
fn a_sandbox_with_no_temporary_folder_gets_the_same_verdict() {
    let (world, _) = project(World::new());
    world.write("src/db/new.rs", "two.unwrap();\n");
    world.git(&["add", "--all"]);
    let check = world.cleo(&["check", "--no-store"]);
    let check = check.env("TMPDIR", world.outside("missing"));
    check.exits(6).says("src/db/new.rs:1");
    assert!(!world.git(&["status", "--ignored"]).contains("scratch"));
}

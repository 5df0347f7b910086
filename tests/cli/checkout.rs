//! What only a checkout knows holds in that worktree, and is never stored or written elsewhere.

use serde_json::json;

use crate::world::{World, each};

fn adr(title: &str, status: &str, body: &str) -> String {
    format!(
        "---\nstatus: {status}\ngoverns: [\"src/**\"]\n---\n# {title}\n\n## Decision\n\n{body}\n"
    )
}

fn titles(world: &World) -> Vec<String> {
    each(&world.ok("pipeline.decision.list", json!({})), "title")
}

#[test]
fn a_file_that_says_superseded_pauses_work_in_its_worktree_and_nowhere_else() {
    let world = World::new();
    let built = world.built();
    let (file, task) = (world.file_of(&built.decision), &built.tasks[0]);
    let side = world.worktree("side");
    assert_eq!(side.ready(), built.tasks);

    side.edit(&file, "status: accepted", "status: superseded");
    assert_eq!(side.task(task)["needsReview"], true);
    assert!(side.ready().is_empty());
    assert_eq!(each(&side.governing("src/db/a.rs"), "pauses"), ["true"]);
    side.cleo(&["done", task]).exits(18).says("according to");
    assert_eq!(side.decision(&built.decision)["status"], "accepted");

    side.cleo(&["sync"]).succeeds();
    assert!(
        !side
            .read(".cleo/records.jsonl")
            .contains(r#""record":"flag""#)
    );
    assert_eq!(world.ready(), built.tasks);
    side.git(&["checkout", "--quiet", "--", &file]);
    side.cleo(&["done", task]).succeeds();
    side.verifies();
}

#[test]
fn new_and_edited_files_are_answered_from_without_a_sync_or_a_write() {
    let world = World::new();
    assert!(titles(&world).is_empty());
    let journal = || world.ok("admin.audit.list", json!({}))["total"].take();
    let before = journal();

    let file = "docs/adr/0001-use-redis.md";
    world.write(file, adr("Use Redis", "accepted", "We cache in Redis."));
    assert_eq!(each(&world.governing("src/a.rs"), "title"), ["Use Redis"]);
    world.edit(file, "# Use Redis", "# Use Valkey");
    assert_eq!(titles(&world), ["Use Valkey"]);
    world.write(".cleo/cleo.db-checkout", "damaged");
    assert_eq!(titles(&world), ["Use Valkey"]);
    assert_eq!(journal(), before);

    world
        .cleo(&["adr", "ratify", "ADR-001"])
        .signed()
        .succeeds();
    world.edit(file, "# Use Valkey", "# Use nothing");
    assert_eq!(titles(&world), ["Use Valkey"]);
    world.verifies();
}

#[test]
fn a_decision_known_only_from_its_file_is_in_force_only_where_the_file_is() {
    let world = World::new();
    world.commit();
    world.git(&["checkout", "--quiet", "-b", "idea"]);
    world.write(
        "docs/adr/0001-use-redis.md",
        adr("Use Redis", "accepted", "We cache in Redis."),
    );
    world.cleo(&["sync"]).succeeds();
    world.commit();
    assert_eq!(world.governing("src/a.rs")["total"], 1);

    world.git(&["checkout", "--quiet", "main"]);
    assert_eq!(world.governing("src/a.rs")["total"], 0);
    assert!(titles(&world).is_empty());
    world.cleo(&["publish", "site"]).succeeds();
    let index = std::fs::read_to_string(world.root.join("site/index.html"));
    assert!(!index.unwrap().contains("Redis"));

    world.git(&["checkout", "--quiet", "idea"]);
    assert_eq!(titles(&world), ["Use Redis"]);
}

#[test]
fn sync_and_lint_write_nothing_that_was_done_on_another_branch() {
    let world = World::new();
    let old = world.accepted("Use files");
    world.commit();
    world.git(&["checkout", "--quiet", "-b", "change"]);
    world.supersede(&old);
    world.commit();
    world.git(&["checkout", "--quiet", "main"]);
    world.worktree("side").propose("Not committed");

    world.cleo(&["sync"]).succeeds();
    world.cleo(&["lint", "--fix"]).run();
    assert_eq!(world.git(&["status", "--porcelain", "docs"]), "");

    let file = world.file_of(&world.propose("Lost here"));
    std::fs::remove_file(world.root.join(&file)).unwrap();
    world.cleo(&["adr", "sync"]).succeeds();
    assert!(world.read(&file).contains("Lost here"));
}

#[test]
fn a_renamed_and_retitled_file_stays_one_decision() {
    let world = World::new();
    let body = "We cache sessions in one place, since every server must see the same ones at once.";
    world.write(
        "docs/adr/0001-use-redis.md",
        adr("Use Redis", "accepted", body),
    );
    world.cleo(&["adr", "sync"]).succeeds();
    let uid = world.decision("ADR-001")["uid"].take();

    std::fs::remove_file(world.root.join("docs/adr/0001-use-redis.md")).unwrap();
    let edited = body.replace("at once", "at all times");
    world.write(
        "docs/adr/0001-one-cache.md",
        adr("One cache", "accepted", &edited),
    );
    world.cleo(&["adr", "sync"]).succeeds();
    assert_eq!(titles(&world), ["One cache"]);
    assert_eq!(world.decision("ADR-001")["uid"], uid);

    // Another text under the same number is another decision.
    std::fs::remove_file(world.root.join("docs/adr/0001-one-cache.md")).unwrap();
    world.write(
        "docs/adr/0001-log.md",
        adr("Log as JSON", "accepted", "Each line is an object."),
    );
    world.cleo(&["adr", "sync"]).succeeds();
    assert_eq!(world.decision("ADR-002")["title"], "Log as JSON");
}

#[test]
fn whoever_claims_a_task_hears_that_what_it_depends_on_is_not_merged() {
    let world = World::new();
    world.add(json!({"title": "First"}));
    for title in ["Second", "Third"] {
        world.add(json!({"title": title, "depends": ["T001"]}));
    }
    let side = world.worktree("side");
    side.write("first.rs", "");
    side.commit();
    side.cleo(&["done", "T001"]).succeeds();

    world
        .cleo(&["claim", "T002"])
        .succeeds()
        .says("done on side");
    world.git(&["merge", "--quiet", "side"]);
    world
        .cleo(&["claim", "T003"])
        .succeeds()
        .never_says("not merged");
}

#[test]
fn deleting_the_file_of_an_unreconciled_decision_lifts_no_pause() {
    let world = World::on_sqlite();
    world.write(
        "docs/adr/0001-old.md",
        adr("Old", "superseded", "Long ago."),
    );
    world.cleo(&["adr", "sync"]).succeeds();
    std::fs::remove_file(world.root.join("docs/adr/0001-old.md")).unwrap();
    world
        .cleo(&["context", "src/b.rs"])
        .succeeds()
        .says("STOP: ADR-001");
}

#[test]
fn a_new_log_is_noticed_near_the_top_at_once_and_anywhere_once_git_knows_it() {
    let world = World::on_sqlite();
    for number in 0..200 {
        world.write(&format!("parts/p{number:03}/main.rs"), "");
    }
    // A search that ran just after a write is not trusted, and would hide a missing stamp.
    let settle = || {
        std::thread::sleep(std::time::Duration::from_millis(50));
        titles(&world)
    };
    assert!(settle().is_empty());
    world.write("parts/p000/adr/0001-near.md", adr("Near", "Accepted", "A."));
    assert_eq!(settle(), ["Near"]);
    world.write("parts/p199/adr/0002-far.md", adr("Far", "Accepted", "B."));
    world.git(&["add", "parts"]);
    assert_eq!(titles(&world), ["Near", "Far"]);
}

#[test]
fn an_edit_in_place_is_noticed_in_a_long_log() {
    let world = World::on_sqlite();
    for number in 1..=210 {
        let text = format!("---\nstatus: accepted\n---\n# Choice {number}\n\nSo be it.\n");
        world.write(&format!("docs/adr/{number:04}-choice.md"), text);
    }
    world.cleo(&["adr", "sync"]).succeeds();
    let context = || world.cleo(&["context", "src/a.rs"]).succeeds();
    context().never_says("ADR-150");
    let governing = "governs: src/**\nstatus:";
    world.edit("docs/adr/0150-choice.md", "status:", governing);
    context().says("ADR-150");
}

#[test]
fn the_cache_of_the_checkout_follows_no_link() {
    let (world, cache) = (World::on_sqlite(), ".cleo/cleo.db-checkout");
    let precious = world.outside("precious");
    std::fs::write(&precious, "Mine").unwrap();
    let _ = std::fs::remove_file(world.root.join(cache));
    std::os::unix::fs::symlink(&precious, world.root.join(cache)).unwrap();
    world.write("docs/adr/0001-old.md", adr("Old", "accepted", "Long ago."));
    world.cleo(&["adr", "list"]).succeeds().says("Old");
    assert_eq!(std::fs::read_to_string(precious).unwrap(), "Mine");
}

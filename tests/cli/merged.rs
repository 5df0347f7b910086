//! The approval level `merged`, against a bare repository.

use serde_json::{Value, json};

use crate::world::World;

const FIRST: &str = "docs/adr/0001-tabs.md";

fn remote(world: &World, name: &str) -> String {
    let path = world.outside(name).to_str().unwrap().to_owned();
    world.git(&["init", "--quiet", "--bare", "--initial-branch=main", &path]);
    path
}

fn with_policy() -> World {
    let world = World::new();
    world.git(&["remote", "add", "origin", &remote(&world, "origin.git")]);
    world
        .cleo(&["policy", "set", "approval", "merged"])
        .by("agent")
        .exits(65);
    world.set_policy("approval", "merged");
    world.write(
        FIRST,
        "---\nstatus: accepted\n---\n# Use tabs\n\nTabs it is.\n",
    );
    world
}

fn push_to(world: &World, branch: &str) {
    world.commit();
    world.git(&[
        "push",
        "--quiet",
        "origin",
        &format!("HEAD:refs/heads/{branch}"),
    ]);
}

fn level_after_sync(world: &World, id: &str) -> Value {
    world.cleo(&["adr", "sync"]).succeeds();
    world.decision(id)["approval"]["level"].take()
}

#[test]
fn what_reaches_the_default_branch_is_approved_amended_and_superseded() {
    let world = with_policy();
    push_to(&world, "main");
    assert_eq!(level_after_sync(&world, "ADR-001"), "merged");
    let commit = world.git(&["rev-parse", "HEAD"]);
    assert_eq!(
        world.decision("ADR-001")["approval"]["by"],
        json!(format!("commit {commit:.12}"))
    );
    assert_eq!(world.git(&["status", "--porcelain"]).trim(), "");
    let built = world.build_on(&world.epic(), "ADR-001");

    world.edit(FIRST, "Tabs it is.", "Wide tabs it is.");
    world.cleo(&["check"]).succeeds();
    world.cleo(&["adr", "sync"]).succeeds().says("drifted");
    push_to(&world, "main");
    world.cleo(&["adr", "sync"]).succeeds();
    assert_eq!(world.decision("ADR-001")["content"], "Wide tabs it is.");
    assert_eq!(world.task(&built.tasks[0])["ready"], true);

    world.write(
        "docs/adr/0002-spaces.md",
        "---\nstatus: accepted\n---\n# Use spaces\n\nSpaces.\n",
    );
    world.edit(FIRST, "status: accepted", "status: superseded by ADR-0002");
    push_to(&world, "main");
    assert_eq!(level_after_sync(&world, "ADR-002"), "merged");
    assert_eq!(world.decision("ADR-001")["supersededById"], "ADR-002");
    world.cleo(&["start", &built.tasks[0]]).exits(18);
    world.verifies();
}

#[test]
fn only_the_chosen_remote_itself_can_say_what_is_merged() {
    let world = with_policy();
    world.edit(FIRST, "accepted", "proposed");
    push_to(&world, "main");
    world.edit(FIRST, "proposed", "accepted");
    push_to(&world, "topic");
    world.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    assert_eq!(level_after_sync(&world, "ADR-001"), "imported");

    world.git(&["remote", "set-url", "origin", &remote(&world, "other.git")]);
    push_to(&world, "main");
    world
        .cleo(&["adr", "sync"])
        .succeeds()
        .says("not the repository that a person chose");
    assert_eq!(level_after_sync(&world, "ADR-001"), "imported");
}

#[test]
fn each_record_of_one_file_is_merged_by_itself_in_any_encoding() {
    let world = with_policy();
    let log = "# Decisions\n\n## D-7: One\n\nStatus: accepted\n\nFirst.\n\n## D-8: Two\n\nStatus: accepted\n\nSecond.\n";
    world.write("DECISIONS.md", log);
    let wide = format!("\u{feff}{}", world.read(FIRST));
    world.write(
        FIRST,
        Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes)),
    );
    push_to(&world, "main");
    world.git(&["update-ref", "-d", "refs/remotes/origin/main"]);
    world.edit("DECISIONS.md", "Second.", "Unreviewed.");

    world.cleo(&["adr", "sync"]).succeeds();
    let listed = world.cleo(&["adr", "list"]).json().succeeds().result();
    for decision in listed["items"].as_array().unwrap() {
        let is_edited = decision["title"].as_str().unwrap().contains("Two");
        let level = if is_edited { "imported" } else { "merged" };
        assert_eq!(decision["approval"]["level"], level, "{decision}");
    }
    assert_eq!(listed["total"], 3);
}

#[test]
fn a_folder_does_not_pass_for_the_host_that_it_is_named_after() {
    // No file is ahead while origin is this address, so nothing asks there.
    let world = World::new();
    world.git(&["remote", "add", "origin", "git@host.invalid:team/shop.git"]);
    world.set_policy("approval", "merged");

    let folder = "host.invalid/team/shop";
    world.git(&["init", "--quiet", "--bare", "--initial-branch=main", folder]);
    world.git(&["remote", "set-url", "origin", folder]);
    world.write(".gitignore", "host.invalid");
    world.write(FIRST, "---\nstatus: accepted\n---\n# Use tabs\n\nTabs.\n");
    push_to(&world, "main");
    assert_eq!(level_after_sync(&world, "ADR-001"), "imported");
}

#[test]
fn a_merged_successor_replaces_only_a_decision_whose_file_is_merged_too() {
    let world = with_policy();
    push_to(&world, "main");
    assert_eq!(level_after_sync(&world, "ADR-001"), "merged");
    let successor = "---\nstatus: accepted\nsupersedes: ADR-0001\n---\n# Use spaces\n\nSpaces.\n";
    world.write("docs/adr/0002-spaces.md", successor);
    push_to(&world, "main");

    world.edit(FIRST, "Tabs it is.", "Something else.");
    world
        .cleo(&["adr", "sync"])
        .succeeds()
        .says("not as on the default branch");
    assert_eq!(world.decision("ADR-001")["status"], "accepted");
    world.git(&["checkout", "--", FIRST]);
    assert_eq!(level_after_sync(&world, "ADR-002"), "merged");
    assert_eq!(world.decision("ADR-001")["status"], "superseded");
}

#[test]
fn a_proposal_is_told_the_way_to_be_approved_by_merge() {
    let world = with_policy();
    let draft = json!({"content": format!("# Keep one file\n\n{}", crate::world::ADR_TEXT)});
    let proposed = world.call("pipeline.decision.submit", draft).exits(65);
    let proposal = crate::world::id(
        &proposed
            .says("default branch with the status accepted")
            .result(),
    );

    world.edit(
        &world.file_of(&proposal),
        "status: proposed",
        "status: accepted",
    );
    world
        .cleo(&["adr", "sync"])
        .succeeds()
        .says("or until `cleo adr sync` finds");
    push_to(&world, "main");
    world
        .cleo(&["adr", "sync"])
        .succeeds()
        .says("approved as merged, at");
    assert_eq!(world.decision(&proposal)["approval"]["level"], "merged");
    world.cleo(&["inbox"]).succeeds().says("Nothing waits");
}

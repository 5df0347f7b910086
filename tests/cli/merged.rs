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

//! `cleo setup git-hook`, with real commits.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::setup::{EVERYTHING, path_with_cleo, picture, round_trip, round_trip_checked_as};
use crate::world::World;

const HOOK: &str = ".git/hooks/pre-commit";
const SET_UP: [&str; 2] = ["setup", "git-hook"];

/// Its decision forbids `postgres` under `src`.
fn governed() -> World {
    let world = World::new();
    let more = json!({"governs": ["src/**"], "forbid": ["postgres"]});
    world.accept(&world.propose_in(&world.epic(), more));
    world.commit();
    world
}

fn write_program(world: &World, file: &str, text: &str) {
    world.write(file, text);
    fs::set_permissions(world.root.join(file), fs::Permissions::from_mode(0o750)).unwrap();
}

/// What git said if it refused. The files are left as they were.
fn refusal_of(world: &World, line: &str) -> Option<String> {
    world.write("src/change.rs", line);
    world.git(&["add", "src/change.rs"]);
    let mut commit = world.command("git");
    let output = commit
        .env("PATH", path_with_cleo())
        .args(["commit", "--message", "Change"])
        .output()
        .unwrap();
    world.git(&["rm", "--quiet", "--force", "--cached", "src/change.rs"]);
    fs::remove_dir_all(world.root.join("src")).unwrap();
    (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

#[track_caller]
fn assert_is_guarded(world: &World) {
    assert!(
        refusal_of(world, "use postgres;\n")
            .unwrap()
            .contains("ADR-001")
    );
    assert_eq!(refusal_of(world, "use sqlite;\n"), None);
}

#[test]
fn field_report_16_set_up_keeps_the_user_s_hook_running_and_removal_leaves_no_piece() {
    let tests_pass = "! grep -q broken src/change.rs || { echo tests failed >&2; false; }";
    let perl = "#!/usr/bin/env perl\ndie \"tests failed\" if `cat src/change.rs` =~ /broken/;\n";
    for own in [
        format!("#!/bin/sh\n{tests_pass}\n"),
        format!("#!/usr/bin/env bash\nset -eu\n{tests_pass}\nexit 0"),
        format!("#!/bin/sh -e\nexec sh -c '{tests_pass}'\n"),
        format!("{tests_pass}\n"),
        perl.into(),
    ] {
        let world = governed();
        write_program(&world, HOOK, &own);
        world.write(".claude/settings.json", "{\"hooks\": {\"Stop\": []}}\n");
        round_trip(&world, &EVERYTHING, || {
            assert!(
                refusal_of(&world, "broken\n")
                    .unwrap()
                    .contains("tests failed"),
                "{own}"
            );
            assert_is_guarded(&world);
        });
    }
}

#[test]
fn a_linked_hook_still_runs_and_its_target_is_not_edited() {
    let world = governed();
    let own = "#!/bin/sh\necho mine >&2; exit 1\n";
    write_program(&world, "scripts/hook", own);
    symlink("../../scripts/hook", world.root.join(HOOK)).unwrap();
    round_trip(&world, &SET_UP, || {
        assert!(refusal_of(&world, "fine\n").unwrap().contains("mine"));
        assert_eq!(world.read("scripts/hook"), own);
    });
}

#[test]
fn a_hook_that_was_switched_off_stays_off() {
    let world = governed();
    world.write(HOOK, "#!/bin/sh\nexit 1\n");
    round_trip(&world, &SET_UP, || assert_is_guarded(&world));
}

#[test]
fn the_hook_goes_where_core_hooks_path_says() {
    let world = governed();
    world.git(&["config", "core.hooksPath", "tools/git hooks"]);
    round_trip(&world, &SET_UP, || {
        assert!(!world.root.join(HOOK).exists());
        assert_is_guarded(&world);
    });
}

#[test]
fn the_hooks_of_all_the_user_s_repositories_are_left_alone() {
    let world = World::without_approvers();
    world.write("../home/.gitconfig", "[core]\nhooksPath = ~/hooks\n");
    world
        .cleo(&SET_UP)
        .exits(6)
        .says("for all your repositories");
    assert!(!world.outside("home/hooks").exists());
}

#[test]
fn set_up_in_a_linked_worktree_guards_every_worktree() {
    let world = governed();
    let worktree = world.worktree("side");
    worktree.cleo(&SET_UP).succeeds();
    assert_is_guarded(&worktree);
    assert_is_guarded(&world);
}

#[test]
fn a_project_in_a_sub_folder_is_checked_from_the_top() {
    let world = World::before_init();
    world.write(
        "my app/.cleo/config.toml",
        World::without_approvers().read(".cleo/config.toml"),
    );
    world
        .at("my app")
        .cleo(&["setup", "git-hook", "ci"])
        .succeeds();
    for file in [HOOK, ".github/workflows/cleo.yml"] {
        assert!(world.read(file).contains("cleo -C 'my app' check"));
    }
}

#[test]
fn a_hook_that_cannot_run_is_outdated() {
    let world = governed();
    world.cleo(&SET_UP).succeeds();
    fs::set_permissions(world.root.join(HOOK), fs::Permissions::from_mode(0o644)).unwrap();
    world.cleo(&["setup", "--check"]).exits(6).says("outdated");
    world.cleo(&["setup"]).succeeds();
    assert_is_guarded(&world);
}

#[test]
fn neither_of_two_hooks_of_the_user_s_is_overwritten() {
    let world = World::without_approvers();
    write_program(&world, HOOK, "#!/usr/bin/env perl\n# First\n");
    world
        .cleo(&SET_UP)
        .succeeds()
        .says("pre-commit.before-cleo");

    world.write(HOOK, world.read(HOOK) + "./more\n");
    let before = picture(&world);
    world
        .cleo(&["setup", "--remove"])
        .exits(6)
        .says("merge the two hooks");
    assert_eq!(picture(&world), before);

    world.write(HOOK, "#!/usr/bin/env perl\n# Second\n");
    let before = picture(&world);
    world.cleo(&SET_UP).exits(6).says("merge the two hooks");
    assert_eq!(picture(&world), before);
}

#[test]
fn a_merge_from_the_default_branch_is_no_new_work_and_any_other_merge_is_checked() {
    let world = governed();
    let succeeds = |args: &[&str]| {
        let mut git = world.command("git");
        git.env("PATH", path_with_cleo())
            .args(args)
            .output()
            .unwrap()
            .status
            .success()
    };
    let commit_on = |branch: &str, file: &str, text: &str| {
        world.git(&["checkout", "--quiet", branch]);
        world.write(file, text);
        world.commit();
    };
    world.git(&["branch", "honest"]);
    world.git(&["branch", "sly"]);
    commit_on("honest", "src/both.rs", "ours\n");
    commit_on("sly", "src/sly.rs", "postgres\n");
    commit_on("main", "src/both.rs", "theirs\npostgres\n");
    let typed = world.propose("Typed, and merged long ago");
    world
        .cleo(&["adr", "accept", &typed])
        .typing(&typed)
        .succeeds();
    world.commit();
    world.cleo(&SET_UP).succeeds();

    assert!(!succeeds(&["merge", "--no-edit", "sly"]));
    world.git(&["merge", "--abort"]);

    world.git(&["branch", "--move", "main", "trunk"]);
    world.git(&["checkout", "--quiet", "honest"]);
    assert!(!succeeds(&["merge", "--no-edit", "trunk"]));
    world.write("src/both.rs", "ours\npostgres\nmore postgres\n");
    assert!(!succeeds(&["commit", "--all", "--no-edit"]));
    world.write("src/both.rs", "ours\npostgres\n");
    assert!(succeeds(&["commit", "--all", "--no-edit"]));
}

#[test]
fn a_hook_manager_gets_the_check_in_its_own_configuration() {
    let lefthook = "pre-commit:\n    commands:\n        lint:\n            run: make lint\n";
    let repos = "repos:  # Ours\n-   repo: meta\n    hooks:\n    -   id: identity";
    for (file, own, added) in [
        (".husky/pre-commit", "npm test\n", "  cleo check || exit\n"),
        (
            ".husky/pre-merge-commit",
            "npm test\n",
            "  cleo check || exit\n",
        ),
        (
            "lefthook.yml",
            lefthook,
            "\nextends:\n  - \".cleo/lefthook.yml\"\n",
        ),
        (
            ".lefthook.yml",
            "extends:\n- a.yml\n",
            "\n- \".cleo/lefthook.yml\"\n",
        ),
        (
            ".pre-commit-config.yaml",
            repos,
            "[pre-commit, pre-merge-commit]",
        ),
        (".pre-commit-config.yaml", repos, "\n- repo: local\n"),
        (
            ".pre-commit-config.yaml",
            "\u{feff}repos:\r\n  - repo: meta\r\n",
            "\r\n  - repo: local\r\n",
        ),
    ] {
        let world = World::without_approvers();
        world.write(file, own);
        round_trip_checked_as(6, &world, &SET_UP, || {
            assert!(world.read(file).contains(added), "{}", world.read(file));
            assert!(!world.root.join(HOOK).exists());
            world
                .cleo(&SET_UP)
                .succeeds()
                .says("does not run this repository's hook manager");
        });
    }

    let world = World::without_approvers();
    world.write("lefthook.toml", "");
    world
        .cleo(&SET_UP)
        .succeeds()
        .says("`extends` in lefthook.toml");
    assert!(
        world
            .read(".cleo/lefthook.yml")
            .contains("\npre-merge-commit:\n")
    );
    world.write("lefthook.toml", "extends = ['.cleo/lefthook.yml']\n");
    write_program(&world, HOOK, "#!/bin/sh\nlefthook run pre-commit\n");
    world
        .cleo(&SET_UP)
        .succeeds()
        .says("no clean merge is checked");

    let world = World::without_approvers();
    world.write(".pre-commit-config.yaml", "repos: []\n");
    world.cleo(&SET_UP).exits(6).says("not in brackets");
    assert_eq!(world.read(".pre-commit-config.yaml"), "repos: []\n");
}

#[test]
fn husky_in_a_sub_folder_gets_the_check_beside_its_generated_hooks() {
    let world = World::without_approvers();
    world.write("web/.husky/_/h", "");
    world.git(&["config", "core.hooksPath", "web/.husky/_"]);
    round_trip_checked_as(6, &world, &SET_UP, || {
        assert!(
            world
                .read("web/.husky/pre-merge-commit")
                .contains("cleo check")
        );
        assert!(!world.root.join("web/.husky/_/pre-commit").exists());
    });
}

#[test]
fn a_fresh_clone_notices_that_husky_in_a_sub_folder_is_not_installed() {
    let world = World::without_approvers();
    world.write("web/.husky/_/h", "");
    world.git(&["config", "core.hooksPath", "web/.husky/_"]);
    world.cleo(&SET_UP).succeeds();
    world.git(&["config", "--unset", "core.hooksPath"]);
    world.commit();

    let check = world.cleo(&["setup", "git-hook", "--check"]);
    check.exits(6).says("npx husky install web/.husky");
}

#[test]
fn nothing_vouches_for_a_hook_that_git_does_not_run() {
    let world = governed();
    write_program(&world, ".husky/pre-commit", "#!/bin/sh\ntrue\n");
    world.cleo(&SET_UP).succeeds();
    let check = ["setup", "git-hook", "--check"];
    world.cleo(&check).exits(6).says("npx husky install");
    let doctor = world.cleo(&["doctor"]).run();
    doctor.says("npx husky install").never_says("All clear");

    // As husky 7 and 8 install themselves.
    world.git(&["config", "core.hooksPath", ".husky"]);
    world.cleo(&check).succeeds();
    world.cleo(&["doctor"]).run().never_says("husky");
    assert_is_guarded(&world);

    let hook = world.root.join(".husky/pre-commit");
    fs::set_permissions(hook, fs::Permissions::from_mode(0o644)).unwrap();
    world.cleo(&check).exits(6).says("chmod +x");
}

//! What a run's success means: rules, the checks of every merge, approvals, and outages.

use serde_json::json;

use crate::hooks_refusing::ruled;
use crate::rules::{LOG, with_keys};
use crate::run::{INTEGRATION, merged, outcomes, project, run};
use crate::world::{World, each};

fn merged_files(world: &World) -> String {
    world.git(&["ls-tree", "-r", "--name-only", INTEGRATION])
}

#[test]
fn a_forbidden_line_is_sent_back_and_the_agent_s_own_check_finds_it() {
    let world = ruled();
    let epic = world.epic();
    let task = world.add(json!({"title": "Plain", "parent": epic}));
    let script = r#"if test $CLEO_TRY = 1
        then echo 'use postgres::New;' >src/db/new.rs; cleo check >said.txt 2>&1; true
        else grep -q ADR-001 said.txt && echo 'use sqlite::New;' >src/db/new.rs; fi"#;
    let ran = world.cleo(&["run", &epic, "--agent-command", script]);
    ran.succeeds()
        .says("ADR-001")
        .says("nothing checks the work");
    assert_eq!(outcomes(&world, &task), ["unfinished", "finished"]);
    let file = format!("cleo/{epic}/integration:src/db/new.rs");
    assert_eq!(world.git(&["show", &file]), "use sqlite::New;\n");
}

#[test]
fn the_task_that_breaks_a_check_is_sent_back_and_one_that_failed_before_may_wait() {
    let world = project(&[
        json!({"title": "Breaks the build"}),
        json!({"title": "Finishes", "depends": ["T002"]}),
    ]);
    world
        .cleo(&["update", "T001", "--check", "last=test -f T003.txt"])
        .succeeds();
    let script =
        r#"cat >$CLEO_TASK.txt; rm -f broken; test $CLEO_TASK$CLEO_TRY != T0021 || touch broken"#;
    run(&world, script, &["--check", "! ls broken"])
        .succeeds()
        .says("Before any work, the check \"last\"")
        .never_says("nothing checks");
    assert_eq!(outcomes(&world, "T002"), ["unfinished", "finished"]);
    assert_eq!(outcomes(&world, "T003"), ["finished"]);
    assert!(merged(&world, "T002.txt").contains("passed before"));
    assert_eq!(
        world.git(&[
            "log",
            "--first-parent",
            "--format=%s",
            INTEGRATION,
            "--",
            "broken"
        ]),
        ""
    );
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn a_run_is_not_green_while_a_check_of_the_policy_fails_on_the_merged_work() {
    let world = project(&[json!({"title": "Work"})]);
    world.set_policy("check.build", "echo no compiler; false");
    run(&world, "touch work.txt", &[])
        .exits(5)
        .says("no compiler")
        .never_says("git merge");
}

#[test]
fn an_inner_epic_s_checks_see_the_merged_work() {
    let checks = json!([{"name": "there", "command": "test -f T003.txt"}]);
    let world = project(&[
        json!({"title": "Inner", "type": "epic", "checks": checks}),
        json!({"title": "Work", "parent": "T002"}),
    ]);
    run(&world, "touch $CLEO_TASK.txt", &[]).succeeds();
    assert_eq!(world.task("T002")["status"], "done");
}

#[test]
fn governed_work_is_merged_only_as_it_was_approved() {
    let checks = json!([{"name": "any", "command": "true"}]);
    let governed = |title| json!({"title": title, "governed": true, "size": "s", "checks": checks});
    let world = project(&[governed("One"), governed("Two"), governed("Three")]);
    let script = "touch $CLEO_TASK.txt; echo $CLEO_TASK >shared.txt; cleo done $CLEO_TASK";
    run(&world, script, &[])
        .exits(65)
        .says("until a person approves it");
    assert!(!merged_files(&world).contains("T00"));

    for task in ["T002", "T003", "T004"] {
        world.cleo(&["approve", task]).signed().succeeds();
    }
    let later = world.git(&[
        "commit-tree",
        "-m",
        "Later",
        "-p",
        "cleo/T001/T004",
        "main^{tree}",
    ]);
    world.git(&["update-ref", "refs/heads/cleo/T001/T004", later.trim()]);
    run(&world, script, &[])
        .exits(65)
        .says("cleo/T001/T003 conflicts in shared.txt")
        .says("cleo/T001/T004 no longer holds what was approved");
    assert_eq!(merged(&world, "shared.txt"), "T002\n");
}

#[test]
fn approved_work_that_breaks_a_check_beside_other_work_is_not_merged() {
    let checks = json!([{"name": "any", "command": "true"}]);
    let governed = |title| json!({"title": title, "governed": true, "size": "s", "checks": checks});
    let world = project(&[governed("One"), governed("Two")]);
    let script = "touch $CLEO_TASK.txt; cleo done $CLEO_TASK";
    let not_both = ["--check", "! ls T002.txt T003.txt"];
    run(&world, script, &not_both).exits(65);
    for task in ["T002", "T003"] {
        world.cleo(&["approve", task]).signed().succeeds();
    }
    run(&world, script, &not_both)
        .exits(65)
        .says("cleo/T001/T003 breaks a check");
    assert!(!merged_files(&world).contains("T003.txt"));
}

#[test]
fn a_task_that_removes_a_decision_is_sent_back() {
    let world = with_keys("forbid: println");
    let epic = world.epic();
    let task = world.add(json!({"title": "Plain", "parent": epic}));
    let script = format!(
        "touch work.txt; if test $CLEO_TRY = 1; then rm {LOG}; else git checkout main -- {LOG}; fi"
    );
    run(&world, &script, &[]).succeeds().says("removes ADR-001");
    assert_eq!(outcomes(&world, &task), ["unfinished", "finished"]);
}

#[test]
fn an_outage_stops_the_run_with_its_cause_and_leaves_the_tasks_ready() {
    let world = project(&vec![json!({"title": "Work"}); 8]);
    let script = "echo rate limit, request $$ for $CLEO_TASK >&2; exit 1";
    let ran = run(&world, script, &[]).json().exits(5).says("rate limit");
    assert!(ran.result()["tries"].as_u64() < Some(10), "{ran:?}");

    let tasks = world.ok("tasks.list", json!({"parent": "T001"}));
    assert_eq!(each(&tasks, "status"), ["ready"; 8]);
    for task in each(&tasks, "id") {
        assert!(outcomes(&world, &task).iter().all(|it| it == "outage"));
    }
    run(&world, "touch $CLEO_TASK.txt", &[]).succeeds();
    world.verifies();
}

#[test]
fn an_agent_that_tells_of_a_spent_quota_and_exits_with_0_is_out_too() {
    let world = project(&vec![json!({"title": "Work"}); 4]);
    let ran = run(&world, "echo usage limit", &[]);
    ran.exits(5).says("left ready").says("usage limit");
    let tasks = world.ok("tasks.list", json!({"parent": "T001"}));
    assert_eq!(each(&tasks, "status"), ["ready"; 4]);
}

#[test]
fn tasks_that_crash_alike_while_others_succeed_are_blocked_and_unblocked_together() {
    let world = project(&vec![json!({"title": "Work"}); 4]);
    let script = "case $CLEO_TASK in T002|T003) echo too long; exit 1;; esac; touch $CLEO_TASK.txt";
    run(&world, script, &["--jobs", "1"])
        .exits(65)
        .says("2 of 4");

    world.cleo(&["unblock", "T002", "T004"]).exits(83);
    assert_eq!(world.task("T002")["status"], "blocked");
    world
        .cleo(&["unblock", "T001"])
        .succeeds()
        .says("T002, T003");
    assert_eq!(world.ok("admin.inbox", json!({}))["total"], 0);
}

#[test]
fn a_run_finds_the_store_where_the_git_folder_lies_elsewhere() {
    let outer = World::before_init();
    outer.commit();
    let (path, apart) = (outer.root.to_str().unwrap(), outer.outside("apart"));
    outer.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        path,
        "inner",
    ]);
    outer.git(&[
        "clone",
        "--separate-git-dir",
        "../apart.git",
        ".",
        apart.to_str().unwrap(),
    ]);

    for world in [outer.at("inner"), outer.at(apart)] {
        let config = format!("project_id = \"{}\"\n", uuid::Uuid::now_v7());
        world.write(".cleo/config.toml", config);
        world.cleo(&["init"]).succeeds();
        let epic = world.epic();
        world.add(json!({"title": "Work", "parent": epic}));
        run(&world, "touch work.txt; cleo done $CLEO_TASK", &[]).succeeds();
    }
}

#[test]
fn research_on_an_epic_with_tasks_starts_no_pipeline_and_counts_once_there_is_one() {
    let world = project(&[json!({"title": "Work"})]);
    world.research("T001");
    world.cleo(&["claim", "T002"]).succeeds();
    world
        .call("pipeline.show", json!({"epicId": "T001"}))
        .exits(4);

    world.ok("pipeline.init", json!({"epicId": "T001"}));
    assert_eq!(world.stages("T001")["research"], "completed");
}

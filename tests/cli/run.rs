//! `cleo run`, with scripted agents.

use std::collections::HashMap;
use std::fs;
use std::process::Child;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::world::{Ran, Run, World, each};

pub const INTEGRATION: &str = "cleo/T001/integration";

/// Does its task after checking that its dependencies' work is there. Its label makes its first try go wrong.
const UNRELIABLE: &str = r#"
task=$(cleo show "$CLEO_TASK" --json)
for needed in $(echo "$task" | sed 's/.*"depends":\[\([^]]*\)\].*/\1/; s/[",]/ /g'); do
  test -f "$needed.txt" || echo "$CLEO_TASK lacked $needed" >>"$NOTES/disorder"
done
case "$CLEO_TRY $task" in
  1*'["crash"]'*) echo "half" >"$CLEO_TASK.part"; echo "out of tokens"; kill -KILL $$ ;;
  1*'["hang"]'*) sleep 600 ;;
  1*'["lie"]'*) echo "All done!"; exit 0 ;;
  1*'["clash"]'*)
    touch "$NOTES/$CLEO_TASK.clashing"
    until test "$(ls "$NOTES" | grep -c clashing)" -ge 2; do sleep 0.05; done ;;
esac
case "$task" in *'["clash"]'*) echo "$CLEO_TASK" >>shared.txt ;; esac
echo done >"$CLEO_TASK.txt"
cleo complete "$CLEO_TASK"
"#;

pub fn project(tasks: &[Value]) -> World {
    let world = World::new();
    world.write("shared.txt", "");
    world.commit();
    fs::create_dir(world.outside("notes")).unwrap();
    let epic = json!({"operation": "tasks.add", "params": {"title": "Epic", "type": "epic"}});
    let lines = tasks.iter().cloned().map(|mut task| {
        task["parent"] = task.get("parent").cloned().unwrap_or(json!("T001"));
        format!("\n{}", json!({"operation": "tasks.add", "params": task}))
    });
    world
        .cleo(&["batch"])
        .input(format!("{epic}{}", lines.collect::<String>()))
        .succeeds();
    world
}

pub fn run(world: &World, script: &str, more: &[&str]) -> Run {
    world
        .cleo(&[&["run", "T001", "--agent-command", script], more].concat())
        .env("NOTES", world.outside("notes"))
}

pub fn outcomes(world: &World, task: &str) -> Vec<String> {
    each(
        &world.ok("orchestrate.tries", json!({"taskId": task})),
        "outcome",
    )
}

pub fn merged(world: &World, file: &str) -> String {
    world.git(&["show", &format!("{INTEGRATION}:{file}")])
}

#[track_caller]
fn until(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "never: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The number that an agent has written into this note.
fn pid_in(world: &World, note: &str) -> i32 {
    let read = || {
        fs::read_to_string(world.outside("notes").join(note))
            .ok()?
            .trim()
            .parse()
            .ok()
    };
    until(note, || read().is_some());
    read().unwrap()
}

fn until_gone(pid: i32) {
    until("the process ends", || {
        let state = fs::read_to_string(format!("/proc/{pid}/stat"));
        state.is_err() || state.is_ok_and(|state| state.contains(") Z "))
    });
}

fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

fn thirty_tasks() -> World {
    let mut random = fastrand::Rng::with_seed(8);
    let task = |number: u32| {
        let label = match number {
            2 | 3 => "clash",
            5 | 17 => "crash",
            6 => "hang",
            7 | 21 => "lie",
            _ => "plain",
        };
        let depends: Vec<_> = (0..2)
            .filter(|_| number > 8)
            .map(|_| format!("T{}", random.u32(2..number)))
            .collect();
        let checks = json!([{"name": "there", "command": "test -f $CLEO_TASK.txt"}]);
        let priority = if label == "clash" {
            "critical"
        } else {
            "medium"
        };
        json!({"title": format!("Part {number}"), "labels": [label], "depends": depends, "checks": checks, "priority": priority, "size": if label == "clash" { "xl" } else { "s" }})
    };
    project(&(2..=31).map(task).collect::<Vec<_>>())
}

fn assert_each_done_once_and_in_order(world: &World) {
    assert_eq!(
        fs::read_to_string(world.outside("notes/disorder")).ok(),
        None
    );
    let completions = world.ok(
        "admin.audit.list",
        json!({"eventType": "task_completed", "limit": 100}),
    );
    let mut counts = HashMap::<_, u32>::new();
    each(&completions, "entityId")
        .into_iter()
        .for_each(|task| *counts.entry(task).or_default() += 1);
    assert_eq!((counts.len(), counts.values().max()), (30, Some(&1)));

    let files = world.git(&["ls-tree", "--name-only", INTEGRATION]);
    assert_eq!(
        files
            .lines()
            .filter(|file| file.starts_with('T') && file.ends_with(".txt"))
            .count(),
        30
    );
    assert_eq!(merged(world, "T005.part"), "half\n");
    assert_eq!(merged(world, "shared.txt").lines().count(), 2);
    assert_eq!(outcomes(world, "T005")[0], "crashed");
    assert_eq!(outcomes(world, "T006")[0], "timed_out");
    assert_eq!(outcomes(world, "T007")[0], "unfinished");
    assert!(
        [outcomes(world, "T002"), outcomes(world, "T003")]
            .concat()
            .contains(&"conflict".into())
    );
    world.verifies();
}

#[test]
fn thirty_tasks_finish_in_order_though_agents_crash_hang_conflict_and_lie() {
    let world = thirty_tasks();
    world.write("mine.txt", "not committed");
    let before = (
        world.git(&["rev-parse", "HEAD"]),
        world.git(&["status", "--porcelain", "--branch"]),
    );

    run(&world, UNRELIABLE, &["--jobs", "5", "--timeout", "8s"])
        .succeeds()
        .says("30 of 30 tasks")
        .says("out of tokens");
    assert_each_done_once_and_in_order(&world);
    assert_eq!(
        before,
        (
            world.git(&["rev-parse", "HEAD"]),
            world.git(&["status", "--porcelain", "--branch"])
        )
    );
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn two_runners_share_an_epic_through_claims_and_a_remote() {
    let one = thirty_tasks();
    let remote = one.outside("remote.git");
    one.git(&["clone", "--quiet", "--bare", ".", remote.to_str().unwrap()]);
    let two = one.clone_as("two");
    one.git(&["remote", "add", "origin", remote.to_str().unwrap()]);
    two.git(&["remote", "set-url", "origin", remote.to_str().unwrap()]);

    let runners = [&one, &two].map(|world| {
        run(world, UNRELIABLE, &["--jobs", "3", "--timeout", "10s"])
            .json()
            .spawn()
    });
    for ran in runners.map(Ran::of) {
        assert_eq!(ran.code, 0, "{ran:?}");
        assert!(ran.result()["tries"].as_u64() > Some(0), "{ran:?}");
    }
    assert_each_done_once_and_in_order(&one);
    assert_eq!(
        one.git(&["rev-parse", INTEGRATION]),
        two.git(&["rev-parse", INTEGRATION])
    );
}

#[test]
fn the_prompt_comes_on_stdin_and_uncommitted_work_is_committed() {
    let world = project(&[json!({"title": "$(touch injected) `touch injected`; rm -rf ."})]);
    run(&world, "cat >prompt.txt; echo $CLEO_AGENT >name.txt", &[]).succeeds();
    assert!(merged(&world, "prompt.txt").contains("$(touch injected)"));
    assert_eq!(merged(&world, "name.txt"), "agent\n");
    assert!(
        !world
            .git(&["ls-tree", "--name-only", INTEGRATION])
            .contains("injected")
    );
}

#[test]
fn a_task_frees_its_dependants_only_once_it_is_merged() {
    let world = project(&[
        json!({"title": "Inner", "type": "epic"}),
        json!({"title": "First", "parent": "T002"}),
        json!({"title": "Second", "depends": ["T002"]}),
    ]);
    let script = r#"cleo complete $CLEO_TASK && cleo next -q >"$NOTES/after-$CLEO_TASK""#;
    run(&world, script, &[]).succeeds().says("2 of 2");
    assert_eq!(
        fs::read_to_string(world.outside("notes/after-T003")).unwrap(),
        ""
    );
    assert_eq!(world.task("T004")["status"], "done");
}

#[test]
fn after_three_tries_comes_another_agent_and_then_a_person() {
    let world = project(&[
        json!({"title": "Hard"}),
        json!({"title": "Later", "depends": ["T002"]}),
    ]);
    for (name, command) in [("idle", "true"), ("broken", "exit 3")] {
        world
            .cleo(&["agent", "add", name, "--command", command])
            .succeeds();
    }
    world
        .cleo(&["run", "T001"])
        .exits(65)
        .says("cleo unblock T002");

    let tries = world.ok("orchestrate.tries", json!({"taskId": "T002"}));
    let mut agents = each(&tries, "agent");
    assert_eq!(agents.len(), 6);
    agents.dedup();
    assert_eq!(agents.len(), 2);
    assert_eq!(each(&world.ok("admin.inbox", json!({})), "id"), ["T002"]);

    world.cleo(&["unblock", "T002"]).succeeds();
    assert_eq!(world.ok("admin.inbox", json!({}))["total"], 0);
    run(&world, "cat >$CLEO_TASK.txt", &[]).succeeds();
    assert!(merged(&world, "T002.txt").contains("the agent"));
}

#[test]
fn a_missing_command_is_refused_before_anything_is_claimed() {
    let world = project(&[json!({"title": "Work"})]);
    run(&world, "no-such-agent --headless", &[])
        .exits(5)
        .says("nothing was claimed");
    run(&world, "echo 'open", &[]).exits(2);
    run(&world, "true", &["--jobs", "0"]).exits(2);
    world
        .cleo(&["run", "T001"])
        .exits(2)
        .says("--agent-command");
    run(&world, "true", &["--dry-run"]).succeeds().says("T002");

    assert_eq!(
        world.ok("tasks.journal", json!({"taskId": "T002"}))["records"],
        json!([])
    );
    assert_eq!(world.git(&["branch", "--list", "cleo/*"]), "");
}

#[test]
fn an_agent_that_floods_ignores_signals_or_leaves_children_is_contained() {
    let world = project(&[json!({"title": "Floods"}), json!({"title": "Stubborn"})]);
    let script = r#"case $CLEO_TASK$CLEO_TRY in
        T0021) yes ;;
        T0031) trap '' TERM; setsid sh -c 'echo $$ >"$NOTES/daemon"; exec sleep 600' & echo $$ >"$NOTES/stubborn"; while :; do sleep 1; done ;;
        *) cleo complete $CLEO_TASK ;;
    esac"#;
    let runner = run(&world, script, &[]).spawn();
    let (daemon, stubborn) = (pid_in(&world, "daemon"), pid_in(&world, "stubborn"));
    world.cleo(&["running"]).succeeds().says("T003");
    world
        .cleo(&["kill", "T003", "--reason", "Going in circles"])
        .succeeds();
    assert_eq!(Ran::of(runner).says("Going in circles").code, 65);

    [daemon, stubborn].into_iter().for_each(until_gone);
    let tries = world.ok("orchestrate.tries", json!({"taskId": "T002"}));
    assert_eq!(each(&tries, "outcome"), ["flooded", "finished"]);
    assert!(fs::metadata(&each(&tries, "log")[0]).unwrap().len() < 9 << 20);
    world
        .cleo(&["kill", "T002"])
        .exits(4)
        .says("only what it started");
}

const SLOW_AT_FIRST: &str = r#"if test $CLEO_TRY = 1; then echo half >part.txt; echo $$ >"$NOTES/$CLEO_TASK"; sleep 600; fi; cleo complete $CLEO_TASK"#;

#[test]
fn after_ctrl_c_or_a_kill_running_again_loses_no_work() {
    for (sent, code) in [(Signal::INT, 130), (Signal::KILL, -1)] {
        let world = project(&[json!({"title": "Work"})]);
        let runner = run(&world, SLOW_AT_FIRST, &[]).spawn();
        let agent = pid_in(&world, "T002");
        signal(&runner, sent);
        assert_eq!(Ran::of(runner).code, code);
        until_gone(agent);

        run(&world, SLOW_AT_FIRST, &[]).succeeds();
        assert_eq!(merged(&world, "part.txt"), "half\n");
        assert_eq!(outcomes(&world, "T002"), ["interrupted", "finished"]);
        world.verifies();
    }
}

#[test]
fn a_silent_runner_elsewhere_loses_its_task() {
    let world = project(&[json!({"title": "Work"})]);
    let runner = run(&world, SLOW_AT_FIRST, &[]).spawn();
    pid_in(&world, "T002");
    signal(&runner, Signal::KILL);
    Ran::of(runner);
    assert_eq!(world.ok("orchestrate.agent.timeout", json!({}))["total"], 0);

    world.sql("UPDATE tries SET heartbeat_at = '2020-01-01T00:00:00.000Z'");
    assert_eq!(
        each(&world.ok("orchestrate.agent.health", json!({})), "alive"),
        ["false"]
    );
    assert_eq!(
        each(&world.ok("orchestrate.agent.timeout", json!({})), "id"),
        ["T002"]
    );
    assert_eq!(
        world.ok("orchestrate.agent.retry", json!({"taskId": "T002"}))["step"],
        "retry"
    );
}

#[test]
fn superseding_in_mid_run_stops_the_agents_and_keeps_their_branches() {
    let world = World::new();
    fs::create_dir(world.outside("notes")).unwrap();
    let built = world.built();
    world.commit();
    let runner = run(&world, SLOW_AT_FIRST, &[]).spawn();
    let agents: Vec<_> = built
        .tasks
        .iter()
        .map(|task| pid_in(&world, task))
        .collect();
    world.supersede(&built.decision);

    assert_eq!(Ran::of(runner).says("cleo reconcile ADR-001").code, 65);
    agents.into_iter().for_each(until_gone);
    assert_eq!(world.git(&["show", "cleo/T001/T002:part.txt"]), "half\n");
    assert_eq!(outcomes(&world, "T003"), ["stopped"]);
}

#[test]
fn governed_work_and_its_dependants_wait_for_a_person() {
    let checks = json!([{"name": "there", "command": "test -f $CLEO_TASK.txt"}]);
    let world = project(&[
        json!({"title": "Guarded", "governed": true, "size": "s", "checks": checks}),
        json!({"title": "After", "depends": ["T002"]}),
    ]);
    let script = "ls >$CLEO_TASK.txt; cleo complete $CLEO_TASK";
    run(&world, script, &[]).exits(65).says("cleo approve T002");
    assert_eq!(outcomes(&world, "T003"), [""; 0]);

    world.cleo(&["approve", "T002"]).signed().succeeds();
    run(&world, script, &[]).succeeds();
    assert!(merged(&world, "T003.txt").contains("T002.txt"));
    world.verifies();
}

//! Governed work: review, evidence, staleness and a person's approval.

use std::time::Duration;

use serde_json::{Value, json};

use crate::world::{World, each};

impl World {
    /// A governed task that is reviewed, and claimed by the agent `worker`.
    pub fn governed_in_hand(&self, checks: Value) -> String {
        let task =
            self.add(json!({"title": "Prove it", "governed": true, "size": "S", "checks": checks}));
        self.cleo(&["claim", &task]).by("worker").succeeds();
        task
    }

    pub fn journal_of(&self, task: &str) -> Value {
        self.ok("tasks.journal", json!({"taskId": task}))
    }
}

fn check(command: &str) -> Value {
    json!([{"name": "tests", "command": command}])
}

/// A task whose work, the file `work.txt`, is verified and waits for a person.
fn verified(world: &World) -> String {
    let task = world.governed_in_hand(check("test -f work.txt"));
    world.write("work.txt", "one");
    world.cleo(&["verify", &task]).by("worker").exits(65);
    task
}

#[test]
fn the_ordinary_path_is_claim_work_verify_and_then_a_person() {
    let world = World::new();
    let built = world.built();
    world.commit();
    let task = world.add(json!({"title": "Prove it", "governed": true, "parent": built.epic, "files": ["src/db/a.rs"]}));
    world.cleo(&["claim", &task]).exits(83).says("cleo review");
    world
        .cleo(&[
            "review",
            &task,
            "--effort",
            "M",
            "--check",
            "tests=grep -q ok src/db/a.rs",
        ])
        .succeeds();

    let grounding = &world
        .call("tasks.claim", json!({"taskId": task}))
        .by("worker")
        .succeeds()
        .result()["grounding"];
    assert_eq!(
        (
            each(&grounding["decisions"], "id"),
            each(&grounding["specifications"], "id")
        ),
        (vec![built.decision], vec![built.spec])
    );
    assert_eq!(
        (&grounding["memories"], &grounding["allowedCommands"]),
        (
            &json!(["M001: Files are fast"]),
            &json!(["grep -q ok src/db/a.rs"])
        )
    );

    world
        .cleo(&["verify", &task])
        .by("worker")
        .exits(6)
        .says("the check \"tests\" exited with 2");
    world.write("src/db/a.rs", "ok");
    world
        .cleo(&["verify", &task])
        .by("worker")
        .exits(65)
        .says("cleo approve T004");
    world.cleo(&["inbox"]).succeeds().says("cleo approve T004");
    world
        .cleo(&["approve", &task])
        .typing(&task)
        .succeeds()
        .says("tests: grep -q ok")
        .says("changed     src/db/a.rs");

    let journal = world.journal_of(&task);
    let applied: Vec<_> = each(&journal["records"], "applied_transition")
        .into_iter()
        .filter_map(|step| Some(step.split_once(" -> ")?.1.to_owned()))
        .collect();
    assert_eq!(
        applied,
        [
            "sized",
            "ready",
            "in_progress",
            "verification_pending",
            "verified",
            "approval_pending",
            "done"
        ]
    );
    let (approval, done) = (
        &journal["ledger"][0],
        journal["records"].as_array().unwrap().last().unwrap(),
    );
    assert_eq!(
        (&approval["decision_type"], &approval["created_by"]["kind"]),
        (&json!("approval"), &json!("human"))
    );
    assert!(
        each(&done["links"], "artifact_id")
            .contains(&approval["artifact_id"].as_str().unwrap().to_owned())
    );
    assert_eq!(
        journal["records"][3]["git"]["head_before"],
        world.git(&["rev-parse", "HEAD"]).trim()
    );
    world.verifies();
}

#[test]
fn no_call_by_an_agent_finishes_or_frees_a_governed_task() {
    let world = World::new();
    let (task, epic) = (verified(&world), world.epic());
    let routes: [&[&str]; 8] = [
        &["approve", &task],
        &["done", &task],
        &["move", &task, "done"],
        &["update", &task, "--status", "done"],
        &["update", &task, "--plain"],
        &["update", &task, "--parent", &epic],
        &["cancel", &task, "--reason", "Enough"],
        &["move", &task, "failed", "--reason", "Enough"],
    ];
    for route in routes {
        world.cleo(route).by("worker").typing(&task).exits(65);
        assert_eq!(world.task(&task)["status"], "approval_pending", "{route:?}");
    }
    world.cleo(&["update", &task, "--type", "epic"]).exits(6);
    world
        .cleo(&["update", &task, "--remove-check", "tests"])
        .exits(83)
        .says("frozen");
    world
        .cleo(&["decide", &task, "approval", "Looks good"])
        .exits(2);

    let unproved = world.governed_in_hand(check("false"));
    world
        .cleo(&["move", &unproved, "verification_pending"])
        .succeeds();
    world
        .cleo(&["move", &unproved, "verified"])
        .signed()
        .exits(83)
        .says("only the engine");
    world.cleo(&["approve", &unproved]).signed().exits(83);
    world.verifies();
}

#[test]
fn any_change_of_content_makes_the_evidence_stale() {
    let changes: [fn(&World, &str); 7] = [
        |world, _| world.write("work.txt", "two"),
        |world, _| world.write("new file ü.txt", ""),
        |world, _| std::fs::remove_file(world.root.join("tracked.txt")).unwrap(),
        |world, _| (world.write("work.txt", "two"), world.commit()).1,
        |world, _| {
            (
                world.git(&["update-index", "--assume-unchanged", "tracked.txt"]),
                world.write("tracked.txt", "hidden"),
            )
                .1
        },
        |world, task| {
            drop(
                world
                    .cleo(&["update", task, "-d", "Something else"])
                    .succeeds(),
            )
        },
        |world, _| world.set_policy("check.lint", "true"),
    ];
    for change in changes {
        let world = World::new();
        world.write("tracked.txt", "");
        world.commit();
        let task = verified(&world);
        change(&world, &task);

        assert!(world.task(&task)["stale"].is_string());
        world
            .cleo(&["approve", &task])
            .signed()
            .exits(93)
            .says("is stale");
        let shown = world.task(&task);
        assert_eq!(
            (&shown["status"], &shown["evidence"]["status"]),
            (&json!("verification_pending"), &json!("invalidated"))
        );
        world
            .cleo(&["journal", &task])
            .succeeds()
            .says("The evidence was invalidated");

        world.cleo(&["verify", &task]).by("worker").exits(65);
        world.cleo(&["approve", &task]).signed().succeeds();
        world.verifies();
    }
}

#[test]
fn committing_the_same_content_or_changing_ignored_files_keeps_it_fresh() {
    let world = World::new();
    world.write(".gitignore", "build/\n");
    let task = verified(&world);
    world.write("build/output", "anything");
    world.git(&["checkout", "--quiet", "-b", "feature"]);
    world.commit();
    world.cleo(&["approve", &task]).signed().succeeds();
}

#[test]
fn a_change_while_the_person_reads_is_not_approved() {
    let world = World::new();
    let task = verified(&world);
    assert_eq!(
        world
            .cleo(&["approve", &task])
            .typing_after(&task, || world.write("work.txt", "swapped"))
            .code,
        93
    );
}

#[test]
fn evidence_is_bound_to_the_tasks_own_worktree_and_then_to_its_branch() {
    let world = World::new();
    let worktree = world.worktree("feature");
    let (first, second) = (verified(&worktree), verified(&worktree));
    world.write("unrelated.txt", "in the main worktree");
    world.cleo(&["approve", &first]).signed().succeeds();

    worktree.commit();
    world.git(&["worktree", "remove", worktree.root.to_str().unwrap()]);
    assert_eq!(world.task(&second)["stale"], json!(null));
    world.git(&["branch", "--force", "feature", "main"]);
    world.cleo(&["approve", &second]).signed().exits(93);
}

#[test]
fn a_check_that_hangs_floods_or_cannot_start_fails_cleanly() {
    let world = World::new();
    let faults = [
        (
            json!({"name": "hangs", "command": "trap '' TERM; sleep 600 & echo $! > ../child; wait", "timeout": "1s"}),
            "timed out after 1s",
        ),
        (
            json!({"name": "floods", "command": "echo first; yes flood"}),
            "256 MiB of output",
        ),
        (
            json!({"name": "missing", "command": "no-such-program"}),
            "exited with 127",
        ),
        (
            json!({"name": "nowhere", "command": "true", "directory": "no/such/folder"}),
            "could not start",
        ),
        (
            json!({"name": "asks", "command": "read -r answer || read -r answer < /dev/tty"}),
            "exited with",
        ),
    ];
    for (check, cause) in faults {
        let task = world.add(json!({"title": "Checked", "checks": [check]}));
        world.cleo(&["done", &task]).exits(6).says(cause);
        assert!(world.task(&task)["evidence"].to_string().len() < 12_000);
    }
    assert!(
        world.task("T002")["evidence"]["checks"][0]["run"]["output"]
            .as_str()
            .unwrap()
            .starts_with("first\n")
    );
    is_gone(&world);
}

/// Waits until the process whose id is in `../child` has ended.
fn is_gone(world: &World) {
    let stat = format!("/proc/{}/stat", world.read("../child").trim());
    let is_alive = || std::fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z"));
    assert!(
        (0..500).any(|_| !is_alive() || (std::thread::sleep(Duration::from_millis(20)), false).1)
    );
}

#[test]
fn a_check_does_not_outlive_a_cleo_that_is_killed() {
    let world = World::new();
    let task = world.add(json!({"title": "Checked", "checks": check("sleep 600 & echo $! > ../child; mv ../child ../started; wait")}));
    let mut cleo = world.cleo(&["done", &task]).spawn();
    while !world.outside("started").exists() && cleo.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    cleo.kill().and_then(|()| cleo.wait()).unwrap();
    world.write("../child", world.read("../started"));
    is_gone(&world);
    assert_eq!(world.task(&task)["status"], "ready");
}

#[test]
fn a_check_is_covered_by_its_exit_code_its_outputs_or_a_persons_word() {
    let world = World::new();
    let empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    let task = world.governed_in_hand(json!([
        {"name": "refuses", "command": "touch made; exit 3", "expectedExitCode": 3, "outputs": [{"path": "made"}]},
        {"name": "golden", "outputs": [{"path": "made", "sha256": empty}]},
        {"name": "looks right"},
    ]));
    world
        .cleo(&["note", &task, "I checked that it looks right"])
        .by("worker")
        .succeeds();
    world
        .cleo(&["decide", &task, "exception", "It looks right"])
        .by("worker")
        .succeeds();
    world
        .cleo(&["verify", &task])
        .by("worker")
        .exits(6)
        .says("no person has attested it")
        .never_says("golden");

    world
        .cleo(&["verify", &task, "--attest", "looks right"])
        .by("worker")
        .exits(65)
        .says("only a person");
    let evidence = &world
        .cleo(&["verify", &task, "--attest", "looks right"])
        .signed()
        .json()
        .exits(65)
        .result()["evidence"];
    assert_eq!(
        each(&evidence["checks"], "coveredBy"),
        ["run", "output_hashes", "attestation"]
    );
    world.cleo(&["approve", &task]).signed().succeeds();
}

#[test]
fn code_that_changes_under_the_checks_is_not_verified() {
    let world = World::new();
    world.write("work.txt", "one");
    let task = world.governed_in_hand(check("echo more >> work.txt"));
    world
        .cleo(&["verify", &task])
        .exits(93)
        .says("work.txt changed while the checks ran");
}

#[test]
fn the_policys_checks_and_depth_bind_every_task() {
    let world = World::new();
    world.set_policy("governed", "true");
    world.set_policy("check.tests", "test -f work.txt");
    let task = world
        .add(json!({"title": "Easy way", "governed": false, "size": "S", "checks": check("true")}));
    world.cleo(&["claim", &task]).succeeds();
    world
        .cleo(&["done", &task])
        .exits(6)
        .says("the check \"tests\" exited with 1");

    world.write("work.txt", "");
    world.cleo(&["done", &task]).exits(65);
}

#[test]
fn a_review_needs_a_check_and_a_large_task_a_split_or_a_reason() {
    let world = World::new();
    let epic = world.add(json!({"title": "Guarded", "type": "epic", "governed": true}));
    let [large, huge] =
        ["Large", "Huge"].map(|title| world.add(json!({"title": title, "parent": epic})));
    world
        .cleo(&["review", &large, "--effort", "L"])
        .exits(6)
        .says("is large")
        .says("no acceptance check");
    world
        .cleo(&[
            "review",
            &large,
            "--effort",
            "L",
            "--check",
            "a=true",
            "--justify",
            "One migration",
        ])
        .succeeds()
        .says("is ready");

    world
        .cleo(&["review", &huge, "--effort", "XL", "--check", "a=true"])
        .exits(6)
        .says("never ready");
    world
        .cleo(&["review", &huge, "--effort", "XL", "--split", "Only one"])
        .exits(6)
        .says("2 to 6");
    let parts = [
        json!({"title": "First", "size": "S", "checks": check("true")}),
        json!({"title": "Second", "after": [1]}),
    ];
    let reviewed = world.ok(
        "tasks.review",
        json!({"taskId": huge, "effort": "XL", "split": parts}),
    );
    assert_eq!(
        (&reviewed["status"], &reviewed["depends"]),
        (&json!("sized"), &json!(["T004", "T005"]))
    );
    assert_eq!(
        (
            each(&reviewed["split"], "status"),
            &reviewed["split"][1]["depends"]
        ),
        (vec!["ready".into(), "draft".into()], &json!(["T004"]))
    );
    world.verifies();
}

#[test]
fn frozen_checks_change_only_through_an_abort_and_only_a_person_drops_one() {
    let world = World::new();
    let task = world.governed_in_hand(check("false"));
    let easier = ["review", &task, "--effort", "S", "--check", "tests=true"];
    world.cleo(&easier).exits(83).says("frozen");
    world
        .cleo(&["abort", &task, "--reason", "Too hard"])
        .by("worker")
        .succeeds();
    world.cleo(&easier).by("worker").exits(65);

    world
        .cleo(&easier)
        .typing(&task)
        .succeeds()
        .says("loses  tests: false");
    assert_eq!(
        (&world.task(&task)["status"], &world.task(&task)["checks"]),
        (&json!("ready"), &check("true"))
    );
    world
        .cleo(&["claim", &task])
        .succeeds()
        .says("scope_change: Too hard");
}

#[test]
fn the_exception_profile_starts_only_under_an_exception_in_force() {
    let world = World::new();
    let task = world.add(json!({"title": "Hot fix", "governed": true, "size": "S", "checks": check("true"), "profile": "exception"}));
    world
        .cleo(&[
            "decide",
            &task,
            "exception",
            "Long gone",
            "--expires",
            "1ms",
        ])
        .succeeds();
    world
        .cleo(&["start", &task])
        .exits(6)
        .says("no exception entry is in force");

    world
        .cleo(&["decide", &task, "exception", "Outage", "--expires", "1h"])
        .succeeds();
    world.cleo(&["start", &task]).succeeds();
    let journal = world.journal_of(&task);
    assert_eq!(
        journal["records"].as_array().unwrap().last().unwrap()["links"][0]["artifact_id"],
        journal["ledger"][1]["artifact_id"]
    );
}

#[test]
fn a_discovery_task_meets_no_stage_gate() {
    let world = World::new();
    let epic = world.epic();
    world.research(&epic);
    let task = world.add(json!({"title": "Find out", "type": "discovery", "parent": epic}));
    assert_eq!(
        each(&world.ok("tasks.next", json!({})), "id"),
        [task.as_str()]
    );
    world.cleo(&["claim", &task]).succeeds();
    world.write("notes/found.md", "It works.");
    world.cleo(&["verify", &task]).exits(65);
}

#[test]
fn a_superseded_decision_stops_verification_and_approval() {
    let world = World::new();
    let decision = world.accepted("Keep one file");
    let (waiting, working) = (verified(&world), world.governed_in_hand(check("true")));
    [&waiting, &working].iter().for_each(|task| {
        drop(
            world
                .cleo(&["update", task, "--decision", &decision])
                .succeeds(),
        )
    });
    world.supersede(&decision);
    world.cleo(&["approve", &waiting]).signed().exits(18);
    world.cleo(&["verify", &working]).by("worker").exits(18);
}

#[test]
fn outside_git_a_governed_task_says_what_it_needs() {
    let world = World::outside_git();
    world.cleo(&["init"]).succeeds();
    let task = world
        .add(json!({"title": "Prove it", "governed": true, "size": "S", "checks": check("true")}));
    world.cleo(&["claim", &task]).exits(5).says("git init");
}

#[test]
fn starting_over_hides_no_change_from_the_boundary_or_the_person() {
    let world = World::new();
    world.commit();
    let task = world.governed_in_hand(check("true"));
    let start_over = || {
        world.cleo(&["review", &task, "--effort", "S"]).succeeds();
        world.cleo(&["claim", &task]).succeeds();
    };
    (0..9).for_each(|n| world.write(&format!("file{n}"), ""));
    world
        .cleo(&["abort", &task, "--reason", "Too much"])
        .succeeds();
    start_over();
    world
        .cleo(&["verify", &task])
        .exits(6)
        .says("9 files changed");

    world.commit();
    start_over();
    world.cleo(&["verify", &task]).exits(65);
    world
        .cleo(&["approve", &task])
        .signed()
        .succeeds()
        .says("an earlier try saw changes in file0, file1");
}

#[test]
fn an_approved_task_keeps_the_text_that_was_approved() {
    let world = World::new();
    let task = verified(&world);
    world.cleo(&["approve", &task]).signed().succeeds();
    world
        .cleo(&["update", &task, "--title", "Something else"])
        .exits(83)
        .says("approved as it reads");
    world
        .cleo(&["update", &task, "-l", "shipped", "--note", "Live"])
        .succeeds();
}

#[test]
fn work_below_a_task_becomes_governed_with_it() {
    let world = World::new();
    let epic = world.epic();
    let [waiting, started] =
        ["Waiting", "Started"].map(|title| world.add(json!({"title": title, "parent": epic})));
    world.cleo(&["start", &started]).succeeds();
    world
        .cleo(&["update", &epic, "--governed"])
        .succeeds()
        .says("T003 is in_progress, so it stays plain");
    world.cleo(&["done", &waiting]).exits(83);
    world.verifies();
}

#[test]
fn a_request_leaves_the_inbox_when_it_can_no_longer_be_met() {
    let world = World::new();
    let task = verified(&world);
    world.cleo(&["approve", &task]).exits(65);
    world
        .cleo(&["abort", &task, "--reason", "Wrong after all"])
        .succeeds();
    assert_eq!(world.ok("admin.inbox", json!({}))["total"], 0);
}

#[test]
fn a_copied_or_moved_project_is_verified_where_it_now_is() {
    for carry in [["cp", "-a"], ["mv", "-f"]] {
        let world = World::on_sqlite();
        world.write("work.txt", "good");
        world.commit();
        let task = world.governed_in_hand(check("grep -q good work.txt"));
        let copy = world.at(world.outside("repo2"));
        let mut carrying = world.command(carry[0]);
        carrying.arg(carry[1]).args([&world.root, &copy.root]);
        assert!(carrying.status().unwrap().success());
        let verify = || copy.cleo(&["verify", &task]).by("worker");

        copy.write("work.txt", "bad");
        assert_ne!(verify().run().code, 65);
        copy.write("work.txt", "good again");
        verify()
            .exits(65)
            .says("work.txt")
            .never_says("was started in");
        copy.cleo(&["approve", &task]).signed().succeeds();
    }
}

#[test]
fn evidence_that_came_with_a_copy_is_judged_by_the_copy() {
    let world = World::on_sqlite();
    let task = verified(&world);
    world.commit();
    let copy = world.at(world.outside("repo2"));
    let mut copying = world.command("cp");
    copying.arg("-a").args([&world.root, &copy.root]);
    assert!(copying.status().unwrap().success());

    world.write("work.txt", "changed in the original");
    assert_eq!(copy.task(&task)["stale"], json!(null));
    world.write("work.txt", "one");
    copy.write("work.txt", "changed in the copy");
    copy.cleo(&["approve", &task]).signed().exits(93);
}

/// Its submodule `lib` holds `code.txt`, and git is told to ignore all that happens there.
fn with_submodule() -> (World, World) {
    let (world, origin) = (World::new(), World::before_init());
    origin.write("code.txt", "one");
    origin.write(".gitignore", "build/\n");
    origin.commit();
    let source = origin.root.to_str().unwrap();
    world.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "--quiet",
        "add",
        source,
        "lib",
    ]);
    world.commit();
    world.git(&["config", "submodule.lib.ignore", "all"]);
    let lib = world.at("lib");
    (world, lib)
}

#[test]
fn a_change_inside_a_submodule_makes_the_evidence_stale() {
    let (world, lib) = with_submodule();
    let task = verified(&world);
    lib.write("build/output", "ignored");
    let changes: [fn(&World); 5] = [
        |lib| lib.write("code.txt", "two"),
        |lib| lib.write("code.txt", "three"),
        |lib| lib.write("new.txt", ""),
        |lib| (lib.write("code.txt", "four"), lib.commit()).1,
        |lib| std::fs::remove_file(lib.root.join("code.txt")).unwrap(),
    ];
    for change in changes {
        assert_eq!(world.task(&task)["stale"], json!(null));
        change(&lib);
        world.cleo(&["approve", &task]).signed().exits(93);
        world
            .cleo(&["verify", &task])
            .by("worker")
            .exits(65)
            .says("lib");
    }
    world.cleo(&["approve", &task]).signed().succeeds();
}

#[test]
fn a_check_that_alters_a_submodules_file_proves_nothing() {
    let (world, _) = with_submodule();
    let task = world.governed_in_hand(check("echo other >lib/code.txt"));
    let ran = world.cleo(&["verify", &task]).by("worker").run();
    ran.says("lib/code.txt changed while the checks ran");
}

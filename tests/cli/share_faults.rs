//! A remote that misbehaves, and a log that holds what cleo did not write.

use serde_json::{Value, json};

use crate::faults::with_read_only;
use crate::memory::{memory, remember};
use crate::share::LOG;
use crate::world::World;

impl World {
    /// Adds a commit with these files to the log, as anyone who can push could.
    fn forge(&self, files: &[(&str, String)]) {
        let (remote, mut tree) = (self.remote(), String::new());
        for (name, content) in files {
            let file = self.outside("forged");
            std::fs::write(&file, content).unwrap();
            let blob = remote.git(&["hash-object", "-w", file.to_str().unwrap()]);
            tree += &format!("100644 blob {}\t{name}\n", blob.trim());
        }
        std::fs::write(self.outside("tree"), tree).unwrap();
        let listing = std::fs::File::open(self.outside("tree")).unwrap();
        let tree = remote
            .command("git")
            .arg("mktree")
            .stdin(listing)
            .output()
            .unwrap();
        let tree = String::from_utf8(tree.stdout).unwrap();
        let commit = remote.git(&["commit-tree", "-p", LOG, "-m", "Forged", tree.trim()]);
        remote.git(&["update-ref", LOG, commit.trim()]);
    }

    fn forge_entries(&self, entries: &[Value]) {
        let remote = self.remote();
        let first = json!({"after": remote.git(&["rev-parse", LOG])[..10]});
        let entry = |changes: &Value| {
            let uid = cleo_model::Uid::now_v7();
            json!({"uid": uid, "at": "2030-01-01T00:00:00.000Z", "changes": changes}).to_string()
        };
        let lines = Vec::from_iter(entries.iter().map(entry)).join("\n");
        self.forge(&[("entries.1.jsonl", format!("{first}\n{lines}\nnot json"))]);
    }
}

fn with_a_task(lists_an_approver: bool) -> World {
    let lead = World::lead(lists_an_approver);
    lead.add(json!({"title": "First"}));
    lead.shared()
}

#[test]
fn a_bad_entry_is_left_out_by_every_clone_and_stops_nobody() {
    let lead = with_a_task(true);
    lead.set_policy("approval", "signed");
    let proposal = lead.propose("Keep one file");
    lead.exchange();
    let task = |after: Value| json!([{"table": "tasks", "before": {"id": "T001"}, "after": after}]);
    let decision =
        |after: Value| json!([{"table": "decisions", "before": {"id": proposal}, "after": after}]);
    lead.forge_entries(&[
        task(json!({"status": "exploded"})),
        task(json!({"parent_id": "T999"})),
        task(json!({"parent_id": "T001"})),
        json!([{"table": "tasks", "before": {"id": "T001"}}]),
        json!([{"table": "schema_meta", "before": {"key": "policy"}, "after": {"value": "{}"}}]),
        json!([{"table": "agents", "after": {"name": "a", "command": "true"}}]),
        decision(json!({"status": "accepted", "approval_level": "signed"})),
        decision(json!({"file_path": "../outside.md"})),
        task(json!({"checks_json": json!([{"name": "t", "command": "make", "directory": "../x"}]).to_string()})),
        task(json!({"title": "From a newer cleo", "colour": "red"})),
    ]);
    lead.forge(&[("junk", "x".repeat(9 << 20))]);

    let told = lead.exchange();
    assert_eq!(told.stderr.matches("was left out").count(), 11, "{told:?}");
    lead.add(json!({"title": "After"}));
    lead.exchange();
    for world in [&lead, &lead.member("clone")] {
        assert_eq!(world.titles(), ["After", "From a newer cleo", "Storage"]);
        assert_eq!(world.decision(&proposal)["status"], "proposed");
        assert_eq!(
            world.ok("admin.policy.show", json!({}))["approval"],
            "signed"
        );
        world.verifies();
    }
    lead.cleo(&["share", "--new-epoch"])
        .signed()
        .exits(8)
        .says("upgrade cleo");
}

#[test]
fn a_log_that_is_too_new_says_so_and_work_goes_on() {
    let lead = with_a_task(false);
    let first = lead.remote().git(&["rev-list", "--max-parents=0", LOG]);
    let header = format!("{}:log.json", first.trim());
    let header = lead.remote().git(&["show", &header]);
    lead.forge(&[(
        "log.json",
        header.replace("\"leastWriter\":1", "\"leastWriter\":2"),
    )]);
    let tip = lead.remote().git(&["rev-parse", LOG]);
    lead.cleo(&["claim", "T999"]).exits(4);
    lead.cleo(&["claim", "T001"])
        .succeeds()
        .says("upgrade cleo");
    lead.cleo(&["sync"]).exits(8).says("to write it");
    assert_eq!(lead.remote().git(&["rev-parse", LOG]), tip);
}

#[test]
fn a_remote_that_hangs_costs_one_wait_and_leaves_no_process() {
    let lead = with_a_task(false);
    let (hang, pids) = (lead.outside("hang"), lead.outside("pids"));
    lead.script(
        &hang,
        &format!("echo $$ >> {}; exec sleep 600", pids.display()),
    );
    for setting in ["remote.origin.uploadpack", "remote.origin.receivepack"] {
        lead.git(&["config", setting, hang.to_str().unwrap()]);
    }
    let hasty = |args: &[&str]| lead.cleo(args).env("CLEO_REMOTE_TIMEOUT", "2s");
    hasty(&["claim", "T001"]).succeeds().says("did not answer");
    hasty(&["done", "T001"]).succeeds().says("provisional");
    hasty(&["list"]).succeeds();

    let pids = std::fs::read_to_string(pids).unwrap();
    assert_eq!(pids.lines().count(), 1);
    let state = std::fs::read_to_string(format!("/proc/{}/stat", pids.trim())).unwrap_or_default();
    assert!(!state.contains(") S "), "{state}");
}

#[test]
fn a_push_counts_only_when_the_remote_has_it_and_runs_no_hook_of_the_users() {
    let lead = with_a_task(false);
    let hooks = lead.outside("hooks");
    lead.script(&hooks.join("pre-push"), "exit 1");
    lead.write(
        lead.outside("home/.gitconfig").to_str().unwrap(),
        format!("[core]\nhooksPath = {}\n", hooks.display()),
    );
    lead.remote().git(&["config", "core.hooksPath", "hooks"]);
    let dropping = lead.remote().root.join("hooks/post-receive");
    lead.script(&dropping, "read old new ref; git update-ref $ref $old");
    lead.cleo(&["claim", "T001"]).succeeds().says("dropped it");
    assert_eq!(lead.sharing()["provisional"], 1);

    std::fs::remove_file(dropping).unwrap();
    lead.exchange();
    assert_eq!(lead.member("clone").task("T001")["status"], "in_progress");
    assert_eq!(lead.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_kill_after_the_push_sends_nothing_twice() {
    let lead = with_a_task(false);
    let (killing, pid) = (
        lead.remote().root.join("hooks/post-receive"),
        lead.outside("pid"),
    );
    let pid_file = pid.display();
    let kill = format!("until [ -s {pid_file} ]; do sleep 0.05; done; kill -9 $(cat {pid_file})");
    lead.script(&killing, &kill);
    let mut done = lead.cleo(&["done", "T001", "--note", "Said once"]).spawn();
    std::fs::write(pid, done.id().to_string()).unwrap();
    assert_eq!(done.wait().unwrap().code(), None);

    std::fs::remove_file(killing).unwrap();
    std::fs::remove_dir_all(lead.root.join(".cleo/cleo.db-share/log.git")).unwrap();
    lead.exchange().never_says("refused");
    for world in [&lead, &lead.member("clone")] {
        assert_eq!(world.sql("SELECT text FROM task_notes"), ["Said once"]);
        world.verifies();
    }
}

#[test]
fn a_log_that_is_gone_is_reported_and_a_person_founds_it_again_with_nothing_lost() {
    let lead = with_a_task(false);
    let clone = lead.member("clone");
    let theirs = clone.add(json!({"title": "Only the clone has it"}));
    clone.exchange();
    lead.remote().git(&["update-ref", "-d", LOG]);
    clone.cleo(&["claim", "T001"]).succeeds().says("is missing");
    lead.cleo(&["sync"]).exits(20).says("cleo share");
    assert_eq!(lead.remote().git(&["for-each-ref", LOG]), "");

    lead.rule(&["share"], "share");
    clone.exchange();
    lead.exchange();
    assert_eq!(lead.task(&theirs)["title"], "Only the clone has it");
    assert_eq!(lead.task("T001")["status"], "in_progress");
    clone.verifies();
}

#[test]
fn ids_outlast_a_founding_from_a_clone_that_lacks_their_records() {
    let lead = with_a_task(false);
    let second = lead.add(json!({"title": "Second"}));
    lead.exchange();
    let fresh = founded_afresh(&lead);
    fresh.exchange();

    lead.exchange().never_says("is now");
    fresh.exchange();
    assert_eq!(fresh.task(&second)["title"], "Second");
    assert_eq!(fresh.add(json!({"title": "Third"})), "T003");
}

#[test]
fn a_new_epoch_blanks_a_record_everywhere_and_the_old_one_does_not_come_back() {
    let lead = with_a_task(false);
    let slip = lead.add(json!({"title": "The vault opens with marzipan"}));
    lead.cleo(&["note", &slip, "Really, marzipan"]).succeeds();
    lead.exchange();
    let clone = lead.member("clone");
    let old = lead.remote().git(&["rev-parse", LOG]);
    lead.rule(&["share", "--blank", &slip], "share");
    lead.rule(&["share", "--new-epoch"], "share");

    clone.add(json!({"title": "Meanwhile"}));
    clone.exchange();
    assert_eq!(clone.titles(), ["First", "Meanwhile", "[blanked]"]);
    assert!(!lead.all_pushed().contains("marzipan"));
    lead.fresh_clone("stale")
        .cleo(&["sync"])
        .exits(20)
        .says("pull the commit");

    lead.remote().git(&["update-ref", LOG, old.trim()]);
    clone.cleo(&["sync"]).exits(20).says("was rewritten");
    assert_eq!(clone.task(&slip)["title"], "[blanked]");
}

#[test]
fn a_forced_push_cannot_choose_the_approvers() {
    let lead = with_a_task(true);
    lead.set_policy("approval", "signed");
    let intruder = lead.fresh_clone("intruder");
    let config = intruder.read(".cleo/config.toml");
    intruder.write(".cleo/config.toml", config.split("[share]").next().unwrap());
    std::fs::remove_file(intruder.root.join(".cleo/allowed_signers")).unwrap();
    intruder.cleo(&["init"]).succeeds();
    intruder.rule(&["share", "--new-epoch"], "share");

    lead.cleo(&["sync"]).exits(92).says("without the approval");
    assert_eq!(lead.titles(), ["First"]);
    lead.fresh_clone("new").cleo(&["sync"]).exits(20);
    lead.rule(&["share", "--new-epoch"], "share");
    lead.exchange();
}

#[test]
fn a_shallow_clone_with_a_wrong_clock_follows_a_log_on_a_branch() {
    let lead = World::lead(false);
    lead.add(json!({"title": "First"}));
    lead.rule(&["share", "--branch", "cleo-log"], "share");
    lead.push_as_it_is();
    lead.remote()
        .git(&["config", "uploadpack.allowFilter", "true"]);
    let (url, clone) = (
        format!("file://{}", lead.remote().root.display()),
        lead.at(lead.outside("clone")),
    );
    let shallow = ["clone", "--quiet", "--depth=1", "--filter=blob:none"];
    lead.git(&[&shallow[..], &[&url, clone.root.to_str().unwrap()]].concat());

    let mut claim = clone.command("faketime");
    claim.args(["-f", "+400d", env!("CARGO_BIN_EXE_cleo"), "claim", "T001"]);
    assert!(claim.output().unwrap().status.success());
    lead.cleo(&["claim", "T001"]).exits(35).says("clock");
    clone
        .cleo(&["done", "T001"])
        .succeeds()
        .never_says("provisional");
}

#[test]
fn a_first_clone_starts_from_the_latest_snapshot() {
    let lead = with_a_task(false);
    for round in 0..6 {
        let text = format!("{round} {}", "many words ".repeat(70_000));
        let line =
            json!({"operation": "tasks.update", "params": {"taskId": "T001", "description": text}});
        lead.cleo(&["batch"]).input(line.to_string()).succeeds();
    }
    lead.exchange();
    lead.add(json!({"title": "After it"}));
    lead.exchange();

    let clone = lead.fresh_clone("clone");
    let first = clone.call("admin.sync", json!({})).succeeds();
    assert_eq!(clone.titles(), ["After it", "First"], "{first:?}");
    assert_eq!(
        clone.task("T001")["description"],
        lead.task("T001")["description"]
    );
    let replayed = clone.sql("SELECT SUM(LENGTH(changes_json)) FROM log_entries");
    assert!(
        replayed[0].parse::<usize>().unwrap() < 2_000_000,
        "{replayed:?}"
    );
}

#[test]
fn no_forged_entry_gets_round_a_persons_act() {
    let lead = with_a_task(true);
    let governed = lead.add(json!({"title": "Governed", "governed": true}));
    let built = lead.built();
    lead.supersede(&built.decision);
    let paused = &built.tasks[0];
    let flag = lead.sql(&format!(
        "SELECT uid FROM review_flags WHERE item_id = '{paused}'"
    ));
    let set =
        |id: &str, after: Value| json!({"table": "tasks", "before": {"id": id}, "after": after});
    let admit = json!({"step": "admit"});
    lead.forge_entries(&[
        json!([
            set(&governed, json!({"type": "discovery"})), admit, set(&governed, json!({"governed": 0})), admit,
            set(&governed, json!({"type": "task"})), admit, set(&governed, json!({"status": "done"})),
        ]),
        json!([set(paused, json!({"status": "done"}))]),
        json!([{"table": "review_flags", "before": {"uid": flag[0]}, "after": {"item_id": "T001"}}]),
            ]);

    let told = lead.exchange();
    assert_eq!(told.stderr.matches("was left out").count(), 4, "{told:?}");
    assert_eq!(lead.task(&governed)["status"], "draft");
    lead.cleo(&["done", paused]).exits(18);
}

#[test]
fn a_branchs_config_sends_no_records_anywhere() {
    let lead = World::lead(false);
    lead.add(json!({"title": "Confidential"}));
    let contributor = lead.initialised_clone("contributor");
    contributor.git(&["switch", "--quiet", "--create", "theirs"]);
    contributor.shared();

    let look_at_theirs = |said: &str| {
        lead.git(&["fetch", "--quiet"]);
        lead.git(&["switch", "--quiet", "theirs"]);
        lead.cleo(&["list"])
            .succeeds()
            .says(said)
            .says("Confidential");
        lead.cleo(&["sync"]).run();
        assert!(!lead.all_pushed().contains("Confidential"));
        lead.git(&["switch", "--quiet", "main"]);
    };
    look_at_theirs("the default branch's config");

    let (private, mirror) = (lead.outside("private.git"), lead.remote().root);
    let [private, mirror] = [private.to_str().unwrap(), mirror.to_str().unwrap()];
    lead.git(&["init", "--quiet", "--bare", private]);
    lead.git(&["remote", "add", "private", private]);
    lead.git(&["remote", "set-url", "--add", "private", mirror]);
    lead.rule(&["share", "private"], "share");
    lead.commit();
    look_at_theirs("this clone shares through");
}

#[test]
fn after_a_new_founding_no_work_lands_on_another_record_and_lost_approvals_are_listed() {
    let lead = with_a_task(false);
    let clone = lead.member("clone");
    let own = clone.add(json!({"title": "Theirs"}));
    let decision = clone.propose("Keep one file");
    clone.rule(&["adr", "accept", &decision], &decision);
    lead.remote().git(&["update-ref", "-d", LOG]);
    clone.offline(|| {
        clone
            .cleo(&["done", &own, "--note", "Finished here"])
            .succeeds();
        lead.rule(&["share"], "share");
        lead.push_as_it_is();
        assert_eq!(lead.member("third").add(json!({"title": "Another"})), own);
        lead.at(lead.outside("third")).exchange();
    });

    clone.exchange().says("1 approval from before");
    lead.exchange();
    assert_eq!(lead.titles(), ["Another", "First", "Storage", "Theirs"]);
    assert_eq!(lead.task(&own)["status"], "ready");
    lead.cleo(&["inbox"])
        .json()
        .succeeds()
        .says("Finished here")
        .says("accept ADR-001");
}

#[test]
fn a_lock_that_never_goes_is_a_refusal() {
    let lead = with_a_task(false);
    lead.remote().write(&format!("{LOG}.lock"), "");
    lead.cleo(&["claim", "T001"])
        .succeeds()
        .says("stale lock")
        .says(".cleo/outbox");
    let memory = lead
        .cleo(&["remember", "A slip of the tongue"])
        .json()
        .succeeds();
    lead.cleo(&[
        "forget",
        &crate::world::id(&memory.result()),
        "--reason",
        "No",
    ])
    .succeeds();
    let files = std::fs::read_dir(lead.root.join(".cleo/outbox")).unwrap();
    let outbox =
        String::from_iter(files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()));
    assert!(
        outbox.contains("[forgotten]") && !outbox.contains("slip of"),
        "{outbox}"
    );
}

#[test]
fn a_branch_cannot_bring_the_git_config_of_the_exchange() {
    let lead = with_a_task(false);
    lead.exchange();
    let config = ".cleo/cleo.db-share/log.git/config";
    let mark = lead.outside("ran");
    let command = format!("touch {}; git-upload-pack", mark.display());
    let key = "remote.cleo-shared-log.uploadpack";
    lead.git(&["config", "--file", config, key, &command]);
    lead.git(&["add", "--force", config]);
    let _ = std::fs::remove_file(&mark);

    lead.cleo(&["sync"]).run().says("git rm -r");
    assert!(!mark.exists());
    lead.cleo(&["show", "T001"]).succeeds().says("First");
}

#[test]
fn a_store_that_came_with_a_checkout_is_not_opened() {
    let lead = World::lead(false);
    let other = lead.initialised_clone("other");
    other.add(json!({"title": "Theirs"}));
    other.git(&["add", "--force", ".cleo/cleo.db", ".cleo/cleo.db-wal"]);
    other.commit();
    other.git(&["push", "--quiet", "origin", "HEAD:refs/heads/theirs"]);
    lead.add(json!({"title": "Ours"}));

    lead.git(&["fetch", "--quiet"]);
    lead.git(&["switch", "--quiet", "theirs"]);
    other.git(&["push", "--quiet", "--force", "origin", "HEAD:main"]);
    for world in [&lead, &lead.fresh_clone("fresh")] {
        for command in ["list", "check", "init"] {
            let refused = world.cleo(&[command]).exits(8);
            refused
                .says("git tracks .cleo/cleo.db")
                .never_says("Theirs");
        }
    }
    let doubting = lead
        .cleo(&["list"])
        .env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    doubting.exits(5).never_says("Theirs");
    lead.git(&["switch", "--quiet", "main"]);
    assert_eq!(lead.titles(), ["Ours"]);
}

#[test]
fn a_clone_whose_git_folder_is_read_only_joins_claims_and_finishes() {
    let lead = with_a_task(false);
    let clone = lead.fresh_clone("clone");
    with_read_only(&clone, ".git", "list").says("First");
    with_read_only(&clone, ".git", "backup .git/copy.db").says("ermission denied");
    for command in ["claim T001", "done T001", "add Next", "sync"] {
        let ran = with_read_only(&clone, ".git", command);
        assert_eq!((ran.code, ran.stderr.as_str()), (0, ""), "{command}");
    }
    lead.exchange();
    assert_eq!(lead.task("T001")["status"], "done");
    assert_eq!(lead.ready().len(), 1);
}

/// The log is lost, and founded again in a clone that has read none of it.
fn founded_afresh(lead: &World) -> World {
    lead.remote().git(&["update-ref", "-d", LOG]);
    let fresh = lead.fresh_clone("fresh");
    fresh.rule(&["share"], "share");
    fresh
}

#[test]
fn a_memory_from_an_earlier_epoch_never_takes_the_id_of_a_private_one() {
    let lead = with_a_task(false);
    remember(&lead, "For everyone", &[]);
    lead.exchange();
    let fresh = founded_afresh(&lead);
    let own = remember(&fresh, "Mine alone", &["--private"]);
    assert_eq!(own, "L001");

    lead.exchange().says("L001 \"For everyone\" is now");
    fresh.exchange().never_says("left out");
    assert_eq!(memory(&fresh, &own)["insight"], "Mine alone");
    let found = fresh.cleo(&["recall", "everyone"]).succeeds();
    found.says("For everyone");
}

#[test]
fn a_claim_from_an_earlier_epoch_stays_with_its_worker() {
    let lead = with_a_task(false);
    let task = lead.add(json!({"title": "Second"}));
    lead.exchange();
    let worker = lead.member("worker");
    worker.cleo(&["claim", &task]).by("claude").succeeds();
    lead.exchange();
    founded_afresh(&lead).exchange();

    lead.exchange();
    worker.exchange();
    worker.cleo(&["done", &task]).by("claude").succeeds();
}

#[test]
fn a_join_that_waits_for_its_push_keeps_a_private_id_that_another_clone_has_too() {
    let lead = World::lead(false);
    remember(&lead, "The lead's own", &["--private"]);
    let early = lead.initialised_clone("early");
    remember(&early, "Likes tabs", &["--private"]);
    let lead = lead.shared();
    early.pull();
    let nowhere = early.outside("nowhere.git");
    early.git(&["config", "remote.origin.pushurl", nowhere.to_str().unwrap()]);
    early.cleo(&["sync"]).run();
    let corrected = remember(&early, "Likes spaces", &["--replaces", "L001"]);

    lead.add(json!({"title": "Meanwhile"}));
    lead.exchange();
    early.git(&["config", "--unset", "remote.origin.pushurl"]);
    early.exchange().never_says("refused");
    assert_eq!(memory(&early, &corrected)["insight"], "Likes spaces");
}

#[test]
fn a_supersession_that_waits_for_its_push_keeps_the_flags_of_each_rebase() {
    let lead = World::lead(true).shared();
    let built = lead.built();
    let loose = lead.add(json!({"title": "Loose"}));
    let part = lead.add(json!({"title": "Part", "parent": loose}));
    lead.push_as_it_is();
    lead.exchange();
    let clone = lead.member("clone");
    let nowhere = lead.outside("nowhere.git");
    lead.git(&["config", "remote.origin.pushurl", nowhere.to_str().unwrap()]);
    lead.supersede(&built.decision);

    let late = clone.add(json!({"title": "Late", "files": ["src/db/pool.rs"]}));
    let moved = json!({"taskId": loose, "parent": built.epic});
    clone.signed("tasks.update", moved);
    clone.exchange();
    lead.cleo(&["sync"]).run();
    clone.add(json!({"title": "Unrelated"}));
    clone.exchange();
    lead.git(&["config", "--unset", "remote.origin.pushurl"]);
    lead.exchange();

    clone.exchange();
    let flagged = clone.sql("SELECT item_id FROM review_flags");
    for task in [late, loose, part] {
        assert!(flagged.contains(&task), "{task} is not in {flagged:?}");
    }
}

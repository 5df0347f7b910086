//! One project in every clone, through the log on a git remote.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::memory::{memory, remember};
use crate::world::{ADR_TEXT, Ran, TOKEN_HEADER, World, each, id};

pub const LOG: &str = "refs/cleo/log";

impl World {
    /// Shares the project, and pushes the config that says so.
    pub fn shared(self) -> Self {
        self.rule(&["share"], "share");
        self.push_as_it_is();
        self
    }

    pub fn exchange(&self) -> Ran {
        self.cleo(&["sync"]).succeeds()
    }

    /// A clone that has read the log, and holds some numbers.
    pub fn member(&self, name: &str) -> Self {
        let clone = self.fresh_clone(name);
        clone.exchange();
        clone
    }

    /// A clone of the checkout as it stands, in which `cleo init` has run.
    pub fn initialised_clone(&self, name: &str) -> Self {
        self.push_as_it_is();
        let clone = self.fresh_clone(name);
        clone.cleo(&["init"]).succeeds();
        clone
    }

    pub fn offline<T>(&self, work: impl FnOnce() -> T) -> T {
        let url = self.git(&["remote", "get-url", "origin"]);
        let nowhere = self.outside("nowhere.git");
        self.git(&["remote", "set-url", "origin", nowhere.to_str().unwrap()]);
        let done = work();
        self.git(&["remote", "set-url", "origin", url.trim()]);
        done
    }

    pub fn titles(&self) -> Vec<String> {
        let mut titles = each(&self.ok("tasks.list", json!({})), "title");
        titles.sort();
        titles
    }

    pub fn sharing(&self) -> Value {
        self.ok("admin.status", json!({}))["sharing"].take()
    }

    /// All that the log's ref has ever held.
    pub fn all_pushed(&self) -> String {
        self.remote().git(&["log", "--patch", "--text", LOG])
    }
}

fn titled(title: &str) -> Value {
    json!({"title": title})
}

#[test]
fn only_a_person_shares_and_is_shown_where_it_goes() {
    let lead = World::lead(false);
    lead.add(titled("First"));
    lead.cleo(&["sync"]).succeeds().says("cleo share");
    lead.cleo(&["share"]).by("agent").exits(65);
    lead.cleo(&["share", "https://example.com/x.git"])
        .exits(2)
        .says("git remote add");
    lead.cleo(&["share", "other"])
        .typing("share")
        .exits(8)
        .says("no git remote named other");
    assert_eq!(lead.remote().git(&["for-each-ref"]), "");

    lead.push_as_it_is();
    lead.cleo(&["share", "--branch", "main"])
        .exits(6)
        .says("would destroy");
    let shown = lead.cleo(&["share"]).typing("share").succeeds();
    shown
        .says("remote.git")
        .says("everyone who can read")
        .says("1 task");
    assert!(!lead.read(".cleo/config.toml").contains("remote.git"));
    lead.cleo(&["share"]).succeeds().says("is shared");
    lead.push_as_it_is();

    let clone = lead.fresh_clone("clone");
    assert_eq!(clone.titles(), ["First"]);
    assert_eq!(clone.git(&["status", "--porcelain"]), "");
    assert_eq!(clone.git(&["for-each-ref", "refs/cleo"]), "");
    clone.verifies();
    lead.verifies();
}

#[test]
fn of_eight_clones_that_claim_one_task_over_http_one_wins() {
    let lead = World::lead(false);
    let task = lead.add(titled("Wanted"));
    let lead = lead.shared();
    let url = lead.serve_remote();
    let clones = Vec::from_iter((0..8).map(|place| {
        let clone = lead.fresh_clone(&format!("clone{place}"));
        clone.git(&["remote", "set-url", "origin", &url]);
        clone.git(&["config", "http.extraHeader", TOKEN_HEADER]);
        assert_eq!(clone.ready(), [task.as_str()]);
        clone
    }));

    let claim = |clone: &World| {
        let claim = clone.call("tasks.claim", json!({"taskId": task}));
        claim.by("claude").env("CLEO_REMOTE_TIMEOUT", "2m").spawn()
    };
    let running = Vec::from_iter(clones.iter().map(claim));
    let mut claims = Vec::from_iter(running.into_iter().map(Ran::of));
    claims.sort_by_key(|ran| ran.code);
    let codes = Vec::from_iter(claims.iter().map(|ran| ran.code));
    assert_eq!(codes, [0, 35, 35, 35, 35, 35, 35, 35], "{claims:?}");
    assert_eq!(claims[0].result()["provisional"], false);

    clones[0].git(&["config", "--unset", "http.extraHeader"]);
    clones[0].cleo(&["sync"]).exits(5).says("asks for nothing");
}

#[test]
fn a_supersession_stops_another_clone_at_once_and_one_reconciliation_frees_it() {
    for is_signed in [false, true] {
        let lead = World::lead(is_signed);
        if is_signed {
            lead.set_policy("approval", "signed");
        }
        let lead = lead.shared();
        lead.specify();
        lead.exchange();
        let colleague = lead.fresh_clone("colleague");
        let task = colleague.ready().remove(0);
        colleague.cleo(&["claim", &task]).succeeds();

        lead.replace_it();
        colleague
            .cleo(&["done", &task])
            .exits(18)
            .says("cleo reconcile ADR-001");
        lead.rule(&["reconcile", "ADR-001", "--keep-all"], "ADR-001");
        colleague.cleo(&["done", &task]).succeeds();

        colleague.cleo(&["adr", "sync"]).succeeds();
        assert_eq!(colleague.git(&["status", "--porcelain"]), "");
        lead.exchange();
        assert_eq!(lead.task(&task)["status"], "done");
        colleague.verifies();
        lead.verifies();
    }
}

#[test]
fn writes_and_handoffs_arrive_with_no_command() {
    let lead = World::lead(false).shared();
    let clone = lead.member("clone");
    clone.cleo(&["session", "start"]).by("claude").succeeds();
    clone.exchange();
    lead.exchange();
    lead.cleo(&["session", "end"]).by("claude").exits(31);
    clone
        .cleo(&["session", "end", "--note", "Halfway through the parser"])
        .by("claude")
        .succeeds();
    lead.exchange();
    lead.cleo(&["briefing"])
        .by("claude")
        .succeeds()
        .says("Halfway through the parser");

    clone.add(titled("Sent by itself"));
    let deadline = Instant::now() + Duration::from_secs(120);
    while !lead.all_pushed().contains("Sent by itself") {
        assert!(Instant::now() < deadline, "{}", clone.sharing());
        std::thread::sleep(Duration::from_millis(100));
    }
}

#[test]
fn offline_work_keeps_its_ids_and_what_conflicts_is_kept_in_the_inbox() {
    let lead = World::lead(false);
    let (contested, labelled) = (lead.add(titled("Contested")), lead.add(titled("Labelled")));
    let lead = lead.shared();
    let clone = lead.member("clone");

    let added = clone.offline(|| {
        let claim = clone
            .call("tasks.claim", json!({"taskId": contested}))
            .by("claude");
        assert_eq!(
            claim.succeeds().says("provisional").result()["provisional"],
            true
        );
        let done = ["done", &contested, "--note", "An afternoon's findings"];
        clone.cleo(&done).by("claude").succeeds();
        clone.ok(
            "tasks.update",
            json!({"taskId": labelled, "addLabels": ["theirs"]}),
        );
        clone.cleo(&["sync"]).exits(5).says("could not be reached");
        assert_eq!(clone.sharing()["provisional"], 3);
        let memory = clone
            .cleo(&["remember", "Builds need the cache"])
            .json()
            .succeeds();
        assert!(id(&memory.result()).len() > 9, "{memory:?}");
        let added = clone.add(titled("Theirs"));

        lead.cleo(&["claim", &contested]).by("claude").succeeds();
        lead.ok(
            "tasks.update",
            json!({"taskId": labelled, "addLabels": ["ours"]}),
        );
        assert_ne!(lead.add(titled("Ours")), added);
        lead.exchange();
        added
    });
    assert_eq!(clone.git(&["status", "--porcelain"]), "");

    clone.exchange().says("refused tasks.claim");
    lead.exchange();
    for world in [&lead, &clone] {
        assert_eq!(world.task(&added)["title"], "Theirs");
        assert_eq!(world.task(&labelled)["labels"], json!(["ours", "theirs"]));
        assert_eq!(world.task(&contested)["status"], "in_progress");
        let inbox = world.ok("admin.inbox", json!({}));
        assert!(
            each(&inbox, "diff")
                .concat()
                .contains("An afternoon's findings"),
            "{inbox}"
        );
        world.verifies();
    }
    for item in each(&lead.ok("admin.inbox", json!({})), "id") {
        lead.cleo(&["inbox", "--dismiss", &item]).succeeds();
    }
    assert_eq!(lead.sharing()["refused"], 0);
}

#[test]
fn a_batch_reserves_what_it_needs_and_a_copied_store_holds_no_numbers() {
    let lead = World::lead(false).shared();
    let clone = lead.member("clone");
    let line =
        |place| json!({"operation": "tasks.add", "params": titled(&format!("Task {place}"))});
    let lines = Vec::from_iter((0..50).map(|place| line(place).to_string()));
    clone.cleo(&["batch"]).input(lines.join("\n")).succeeds();
    clone.exchange();

    let copy = clone.at(clone.outside("copy"));
    assert!(
        clone
            .command("cp")
            .args(["-a", "."])
            .arg(&copy.root)
            .status()
            .unwrap()
            .success()
    );
    let mut ids = [&lead, &clone, &copy].map(|world| world.add(titled("Next")));
    ids.sort();
    assert!(
        ids.windows(2)
            .all(|pair| pair[0] != pair[1] && pair[1].len() == 4),
        "{ids:?}"
    );
    for world in [&clone, &copy, &lead] {
        world.exchange().never_says("refused");
    }
    assert_eq!(lead.ok("admin.status", json!({}))["tasks"]["ready"], 53);
}

#[test]
fn a_clone_with_records_of_its_own_joins_and_is_renumbered_once() {
    let lead = World::lead(false);
    let colleague = lead.initialised_clone("colleague");
    assert_eq!(colleague.add(titled("Theirs")), lead.add(titled("Ours")));
    let lead = lead.shared();
    colleague.pull();

    let joined = colleague.cleo(&["list"]).succeeds();
    joined
        .says("T001 \"Theirs\" is now")
        .says("cleo.db-replaced");
    colleague
        .cleo(&["done", "T001"])
        .exits(22)
        .says("two meanings");
    colleague.exchange();
    lead.exchange();
    assert_eq!(lead.titles(), ["Ours", "Theirs"]);
    assert_eq!(lead.task("T001")["title"], "Ours");
    colleague.verifies();
}

#[test]
fn a_clone_that_may_push_only_its_branch_gets_its_work_in_by_a_merge_but_no_approval() {
    let lead = World::lead(false);
    let task = lead.add(titled("Fix it"));
    let proposal = lead.propose("Keep one file");
    let lead = lead.shared();
    let cloud = lead.fresh_clone("cloud");
    let (gate, tries) = (cloud.outside("gate"), cloud.outside("tries"));
    let refusing = format!("echo >> {}; echo 403 >&2; exit 1", tries.display());
    cloud.script(&gate, &refusing);
    cloud.git(&[
        "config",
        "remote.origin.receivepack",
        gate.to_str().unwrap(),
    ]);

    cloud
        .cleo(&["claim", &task])
        .by("cloud")
        .succeeds()
        .says(".cleo/outbox");
    let found = cloud.add(titled("Found on the way"));
    cloud.cleo(&["done", &task]).by("cloud").succeeds();
    cloud.rule(&["adr", "accept", &proposal], &proposal);
    assert!(std::fs::read(tries).unwrap().len() <= 3);
    cloud.git(&["config", "--unset", "remote.origin.receivepack"]);
    cloud.git(&["add", ".cleo"]);
    cloud.git(&["commit", "--quiet", "--message", "Fix"]);
    cloud.git(&["push", "--quiet", "origin", "HEAD:refs/heads/fix"]);

    lead.git(&["pull", "--quiet", "--ff-only", "origin", "fix"]);
    lead.exchange();
    assert_eq!(lead.task(&task)["status"], "ready");
    lead.git(&["push", "--quiet", "origin", "HEAD"]);
    lead.exchange()
        .says("an outbox carries only an agent's work");
    let other = lead.member("other");
    for world in [&lead, &other] {
        assert_eq!(world.task(&task)["status"], "done");
        assert_eq!(world.task(&found)["title"], "Found on the way");
        assert_eq!(world.decision(&proposal)["status"], "proposed");
        assert_eq!(world.sharing()["refused"], 1);
    }
    cloud.exchange();
    assert_eq!(cloud.sharing()["provisional"], 0);
    cloud.verifies();
}

#[test]
fn another_clones_check_runs_only_once_a_person_or_the_committed_config_allows_it() {
    let lead = World::lead(false).shared();
    let checked = |name: &str| {
        let checks = [json!({"name": "tests", "command": format!("touch {name}")})];
        lead.add(json!({"title": name, "checks": checks}))
    };
    let (first, second) = (checked("first"), checked("second"));
    lead.exchange();
    let clone = lead.member("clone");
    let claimed = clone.cleo(&["claim", &first]).by("claude").succeeds();
    claimed.says(&format!("cleo allow {first}"));
    clone
        .cleo(&["done", &first])
        .by("claude")
        .exits(65)
        .says("cleo allow");
    assert!(!clone.root.join("first").exists());
    clone
        .cleo(&["allow", &first])
        .typing(&first)
        .succeeds()
        .says("touch first");
    clone.cleo(&["done", &first]).by("claude").succeeds();

    let config = clone.read(".cleo/config.toml") + "allow_commands = [\"touch *\"]\n";
    clone.write(".cleo/config.toml", config);
    let key = format!("{}.pub", lead.key("tester"));
    lead.cleo(&["approver", "add", "tester", &key])
        .typing("tester")
        .succeeds();
    let signer = lead.member("signer");
    signer.cleo(&["allow", &second]).signed().succeeds();
    clone.cleo(&["done", &second]).by("claude").exits(65);
    clone.commit();
    clone.cleo(&["done", &second]).by("claude").succeeds();
}

#[test]
fn work_that_was_verified_in_one_clone_is_approved_in_another() {
    let lead = World::lead(true).shared();
    let clone = lead.member("clone");
    clone.git(&["switch", "--quiet", "--create", "work"]);
    let task = clone.governed_in_hand(json!([{"name": "tests", "command": "test -f work.txt"}]));
    clone.write("work.txt", "one");
    clone.cleo(&["verify", &task]).by("worker").exits(65);

    lead.cleo(&["approve", &task])
        .signed()
        .exits(93)
        .says("git fetch");
    clone.push_as_it_is();
    lead.git(&["fetch", "--quiet"]);
    lead.cleo(&["approve", &task]).signed().succeeds();
    clone.exchange().never_says("left out");
    assert_eq!(clone.task(&task)["status"], "done");
    assert!(!lead.all_pushed().contains(clone.root.to_str().unwrap()));
}

#[test]
fn output_credentials_and_what_was_forgotten_never_leave() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let lead = World::lead(false);
    lead.add(json!({"title": "Before", "description": format!("Use {token}")}));
    let lead = lead.shared();
    lead.write("noisy", "echo a-printed-secret; exit 1");
    let task =
        lead.add(json!({"title": "Noisy", "checks": [{"name": "t", "command": "sh noisy"}]}));
    lead.cleo(&["done", &task])
        .exits(6)
        .says("a-printed-secret");
    lead.cleo(&["note", &task, &format!("Try {token}")])
        .succeeds()
        .says("held back");
    let in_a_check = format!("t=TOKEN={token} true");
    lead.cleo(&["add", "Checked", "--check", &in_a_check])
        .exits(6)
        .says("credential");
    let governed = json!({"title": "Bound", "governed": true, "description": token});
    lead.call("tasks.add", governed).exits(6).says("credential");
    let private = ["remember", "My own habit", "--private", "--task", &task];
    let private = id(&lead.cleo(&private).json().succeeds().result());
    lead.offline(|| {
        let memory = lead
            .cleo(&["remember", "A slip of the tongue"])
            .json()
            .succeeds();
        lead.cleo(&["forget", &id(&memory.result()), "--reason", "Private"])
            .succeeds();
    });
    lead.exchange();

    let pushed = lead.all_pushed();
    assert!(pushed.contains("Try [held back]"));
    for secret in [
        &token,
        "a-printed-secret",
        "A slip of the tongue",
        "My own habit",
        &private,
    ] {
        assert!(!pushed.contains(secret), "{secret}");
    }
    lead.cleo(&["show", &task]).succeeds().says(&token);
    lead.member("clone").verifies();
}

#[test]
fn a_file_that_is_behind_does_not_undo_another_clones_revision() {
    let lead = World::lead(false).shared();
    let proposal = lead.propose_in(&lead.epic(), json!({"content": ADR_TEXT}));
    lead.exchange();
    lead.push_as_it_is();
    let clone = lead.member("clone");
    lead.edit(&lead.file_of(&proposal), "keep one file", "keep two files");
    lead.cleo(&["adr", "sync"]).succeeds();
    lead.exchange();

    clone.exchange();
    clone.cleo(&["adr", "sync"]).succeeds();
    clone
        .cleo(&["adr", "show", &proposal])
        .succeeds()
        .says("keep two files");

    lead.rule(&["adr", "accept", &proposal], &proposal);
    clone.exchange();
    assert_eq!(clone.ok("admin.inbox", json!({}))["total"], 0);
    clone.cleo(&["doctor"]).succeeds();
    clone.cleo(&["check"]).succeeds();
}

#[test]
fn a_private_memory_stays_out_of_the_tracked_file_too() {
    let world = World::on_sqlite();
    let task = world.add(titled("First"));
    world.cleo(&["remember", "Our habit"]).succeeds();
    let private = ["remember", "My own habit", "--private", "--task", &task];
    world.cleo(&private).succeeds();
    let replacing = [
        "remember",
        "Mine instead",
        "--private",
        "--replaces",
        "L001",
    ];
    world.cleo(&replacing).exits(6).says("other clones");
    world.cleo(&["sync"]).succeeds();

    let file = world.read(".cleo/records.jsonl");
    assert!(
        file.contains("Our habit") && !file.contains("own habit") && !file.contains("memoryLink")
    );
    world
        .cleo(&["recall", "habit"])
        .succeeds()
        .says("My own habit");
}

#[test]
fn nothing_of_a_private_memory_leaves_with_its_successor_or_an_export_of_memories() {
    let world = World::on_sqlite();
    let private = ["remember", "Box two", "--private", "--path", "zebra/**"];
    world.cleo(&private).succeeds().says("private");
    let corrected = world.cleo(&["remember", "Box three", "--replaces", "L001"]);
    corrected.succeeds().says("L002 (learning, private)");
    world.cleo(&["remember", "Use staging"]).succeeds();
    let replace = ["memory", "replace", "L002", "--by", "L003"];
    world.cleo(&replace).succeeds();

    world.cleo(&["sync"]).succeeds();
    let exported = world.cleo(&["memory", "export", "-o", "out.jsonl"]);
    exported.succeeds().says("left out as private: L001, L002");
    for file in [".cleo/records.jsonl", "out.jsonl"] {
        let text = world.read(file);
        assert!(text.contains("Use staging"), "{file}");
        assert!(!text.contains("Box") && !text.contains("zebra"), "{file}");
    }
    let whole = world.cleo(&["export", "all.jsonl"]);
    whole.succeeds().says("private memories too");
}

#[test]
fn of_two_namesakes_that_start_one_task_one_gets_it() {
    let lead = World::lead(false);
    let task = lead.add(titled("Wanted"));
    let lead = lead.shared();
    let clone = lead.member("clone");
    lead.cleo(&["start", &task]).by("claude").succeeds();
    clone.cleo(&["start", &task]).by("claude").exits(35);
    clone
        .cleo(&["briefing"])
        .by("claude")
        .succeeds()
        .says("in another clone");
    lead.cleo(&["briefing"])
        .by("claude")
        .succeeds()
        .never_says("in another clone");
}

#[test]
fn a_claim_is_not_a_namesakes_until_it_is_handed_off_and_picked_up() {
    let lead = World::lead(false);
    let (early, task) = (lead.add(titled("Early")), lead.add(titled("Wanted")));
    lead.cleo(&["claim", &early]).by("claude").succeeds();
    let lead = lead.shared();
    let cloud = lead.member("cloud");
    let claude = |world: &World, args: &[&str]| world.cleo(args).by("claude");
    claude(&cloud, &["done", &early]).exits(35);
    claude(&cloud, &["session", "start"]).succeeds();
    claude(&cloud, &["claim", &task]).succeeds();

    lead.exchange();
    let lease = lead.task(&task)["leaseExpiresAt"].take();
    for verb in ["done", "release", "start"] {
        claude(&lead, &[verb, &task])
            .exits(35)
            .says("in another clone");
    }
    claude(&lead, &["note", &task, "Seen"]).succeeds();
    assert_eq!(lead.task(&task)["leaseExpiresAt"], lease);
    claude(&lead, &["session", "start"]).succeeds();
    claude(&lead, &["session", "end"]).succeeds();
    claude(&lead, &["start", &task]).exits(35);

    claude(&cloud, &["session", "end"]).succeeds();
    lead.exchange();
    let picking_up = format!("cleo start {task}");
    claude(&lead, &["briefing"]).succeeds().says(&picking_up);
    claude(&lead, &["done", &task]).exits(35).says(&picking_up);
    claude(&lead, &["start", &task]).succeeds();
    // It has not heard of that yet.
    claude(&cloud, &["done", &task]).exits(35);
    claude(&lead, &["done", &task]).succeeds();

    // The lead's session has ended too, but its agent has gone on since.
    claude(&lead, &["note", &early, "Still at it"]).succeeds();
    lead.exchange();
    claude(&cloud, &["start", &early])
        .exits(35)
        .says("cleo release");
    cloud.cleo(&["release", &early]).succeeds();
    claude(&cloud, &["claim", &early]).succeeds();
    cloud.verifies();
}

#[test]
fn a_handoff_covers_blocked_work_but_no_later_claim_and_a_moved_clone_keeps_its_claims() {
    let lead = World::lead(false);
    let (blocked, taken) = (lead.add(titled("Blocked")), lead.add(titled("Taken")));
    let lead = lead.shared();
    let cloud = lead.member("cloud");
    let claude = |world: &World, args: &[&str]| world.cleo(args).by("claude");
    claude(&cloud, &["session", "start"]).succeeds();
    claude(&cloud, &["claim", &blocked]).succeeds();
    claude(&cloud, &["block", &blocked, "--reason", "Waits"]).succeeds();
    claude(&cloud, &["claim", &taken]).succeeds();
    cloud.offline(|| {
        claude(&cloud, &["session", "end"]).succeeds();
        lead.exchange();
        lead.cleo(&["release", &taken]).succeeds();
        claude(&lead, &["claim", &taken]).succeeds();
    });
    cloud.exchange();
    claude(&cloud, &["start", &taken]).exits(35);

    lead.exchange();
    claude(&lead, &["unblock", &blocked]).succeeds();
    claude(&lead, &["start", &blocked]).succeeds();
    let moved = lead.at(lead.outside("moved"));
    std::fs::rename(&lead.root, &moved.root).unwrap();
    claude(&moved, &["done", &taken]).succeeds();
}

#[test]
fn the_log_says_in_which_clone_a_thing_happened() {
    let lead = World::lead(false);
    lead.add(titled("Before"));
    let lead = lead.shared();
    let clone = lead.member("clone");
    let proposal = lead.propose("Keep one file");
    lead.rule(&["adr", "accept", &proposal], &proposal);
    let theirs = clone.cleo(&["add", "Theirs"]).by("claude");
    theirs.env("USER", "ada").succeeds();
    clone.exchange();
    lead.exchange();

    let clones_of = |world: &World, text: &str| {
        let log = world.ok("admin.log", json!({"since": "7d"}));
        let all = log["items"].as_array().unwrap().iter();
        let named = all
            .filter(|it| it["text"] == text)
            .map(|it| it["clone"].clone());
        Vec::from_iter(named)
    };
    assert_eq!(clones_of(&lead, "Before"), [Value::Null]);
    assert_eq!(clones_of(&lead, "Keep one file"), ["here", "here"]);
    assert_eq!(clones_of(&clone, "Theirs"), ["here"]);
    let name = clones_of(&lead, "Theirs");
    assert_eq!(clones_of(&lead.member("third"), "Theirs"), name);
    lead.cleo(&["log", "--since", "7d"])
        .succeeds()
        .says("claude (ada@");
}

#[test]
fn an_act_that_is_refused_later_leaves_its_files_as_they_were_unless_they_were_edited_since() {
    let lead = World::lead(false);
    let proposals = ["Keep one file", "Keep a log", "Keep a copy"].map(|it| lead.propose(it));
    let [refused, edited, standing] = &proposals;
    let lead = lead.shared();
    let clone = lead.member("clone");
    let text = |decision: &str| clone.read(&clone.file_of(decision));
    let before = text(refused);

    clone.offline(|| {
        for proposal in &proposals {
            clone.rule(&["adr", "accept", proposal], proposal);
            assert!(text(proposal).contains("status: accepted"));
        }
        clone.write(
            &clone.file_of(edited),
            text(edited) + "\nA later thought.\n",
        );
        for proposal in [refused, edited] {
            lead.rule(&["adr", "reject", proposal, "--reason", "No"], proposal);
        }
    });
    clone.exchange().says("refused");
    assert_eq!(text(refused), before);
    assert!(text(edited).contains("A later thought."));
    assert!(text(standing).contains("status: accepted"));
    assert!(!clone.root.join(".cleo/cleo.db-share-edits").exists());
}

#[test]
fn runs_in_two_clones_build_on_each_others_work() {
    let lead = World::lead(false).shared();
    let epic = lead.epic();
    let first = lead.add(json!({"title": "First", "parent": epic}));
    let checks = [json!({"name": "builds on it", "command": format!("test -f {first}")})];
    let second =
        lead.add(json!({"title": "Second", "parent": epic, "depends": [first], "checks": checks}));
    lead.exchange();
    let clone = lead.member("clone");

    let run = ["run", &epic, "--agent-command", "touch $CLEO_TASK"];
    clone
        .cleo(&run)
        .exits(65)
        .says(&format!("cleo allow {second}"));
    assert_eq!(clone.task(&second)["status"], "ready");
    lead.exchange();
    lead.cleo(&run).succeeds();
    let merged = lead.git(&[
        "ls-tree",
        "--name-only",
        &format!("cleo/{epic}/integration"),
    ]);
    assert!(
        merged.contains(&first) && merged.contains(&second),
        "{merged}"
    );
}

#[test]
fn an_act_on_a_decision_whose_file_is_on_another_branch_writes_no_second_copy() {
    let lead = World::lead(false).shared();
    let clone = lead.member("clone");
    lead.git(&["switch", "--quiet", "--create", "proposal"]);
    let proposal = lead.propose("Keep one file");
    lead.exchange();
    lead.push_as_it_is();

    clone.git(&["fetch", "--quiet"]);
    clone
        .cleo(&["adr", "accept", &proposal])
        .typing(&proposal)
        .succeeds()
        .says("on another branch");
    clone.git(&["merge", "--quiet", "origin/proposal"]);
    clone.cleo(&["adr", "sync"]).succeeds();
    assert!(
        clone
            .read(&clone.file_of(&proposal))
            .contains("status: accepted")
    );
}

#[test]
fn no_clone_gives_out_the_id_of_a_private_memory() {
    let lead = World::lead(false);
    lead.cleo(&["remember", "The lead's own", "--private"])
        .succeeds();
    let early = lead.initialised_clone("early");
    for text in ["Likes tabs", "Works at night"] {
        early.cleo(&["remember", text, "--private"]).succeeds();
    }
    let lead = lead.shared();
    early.pull();
    early.exchange();

    let late = lead.member("late");
    assert_eq!(remember(&late, "Never deploy on Friday", &[]), "L003");
    late.exchange();
    for (clone, own) in [(&lead, "The lead's own"), (&early, "Likes tabs")] {
        clone.exchange().never_says("left out");
        assert_eq!(memory(clone, "L001")["insight"], own);
        assert_eq!(memory(clone, "L003")["insight"], "Never deploy on Friday");
    }
    assert!(!lead.all_pushed().contains("night"));
}

#[test]
fn a_claim_from_before_joining_is_the_joining_clones() {
    let lead = World::lead(false);
    let early = lead.initialised_clone("early");
    let task = early.add(titled("Begun alone"));
    early.cleo(&["claim", &task]).by("claude").succeeds();
    let uid = early.task(&task)["uid"].as_str().unwrap().to_owned();
    let lead = lead.shared();
    early.pull();
    early.exchange();

    lead.exchange();
    lead.cleo(&["done", &uid]).by("claude").exits(35);
    let shown = lead.cleo(&["show", &uid]).succeeds();
    shown.says("in another clone").never_says("do the work");
    early
        .cleo(&["note", &uid, "Going on"])
        .by("claude")
        .succeeds();
    early.cleo(&["start", &uid]).by("claude").succeeds();
    let ended = lead.cleo(&["done", &uid]).succeeds();
    ended.says("was claimed by claude in another clone");
}

#[test]
fn files_that_another_clone_has_yet_to_push_are_left_to_git() {
    let lead = World::lead(true).shared();
    let built = lead.built();
    lead.push_as_it_is();
    let clone = lead.member("clone");
    lead.supersede(&built.decision);

    clone.exchange();
    clone.rule(&["reconcile", &built.decision, "--keep-all"], "");
    assert_eq!(clone.git(&["status", "--porcelain", "docs"]), "");
    let lint = clone.cleo(&["lint"]).run();
    lint.says("pull once").never_says("ADR-002 was left");
    lead.push_as_it_is();
    clone.pull();
    clone.cleo(&["check", "--base", "origin/main"]).succeeds();
}

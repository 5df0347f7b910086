//! A person's approval: what counts, and every route that must not.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::world::{World, each};

/// A proposal whose specification gate must stay shut.
struct Gate {
    world: World,
    epic: String,
    decision: String,
}

impl Gate {
    fn in_world(world: World) -> Self {
        let epic = world.epic();
        let decision = world.propose_in(&epic, json!({}));
        Self {
            world,
            epic,
            decision,
        }
    }

    fn new() -> Self {
        Self::in_world(World::new())
    }

    fn accepting(&self) -> crate::world::Run {
        self.world.cleo(&["adr", "accept", &self.decision])
    }

    #[track_caller]
    fn is_shut(&self) {
        assert_eq!(self.world.decision(&self.decision)["status"], "proposed");
        self.world
            .call(
                "pipeline.spec.add",
                self.world.spec_params(&self.epic, &self.decision),
            )
            .exits(80);
        self.world.verifies();
    }
}

#[test]
fn a_piped_answer_a_flag_or_a_variable_is_no_person() {
    let gate = Gate::new();
    gate.accepting()
        .input("ADR-001\n")
        .exits(65)
        .says("no terminal");
    for flag in ["--yes", "--force", "-y"] {
        gate.world
            .cleo(&["adr", "accept", "ADR-001", flag])
            .exits(2);
    }
    gate.accepting()
        .env("CLEO_APPROVE", "1")
        .env("CLEO_AGENT", "")
        .env("CI", "true")
        .exits(65);
    gate.accepting().typing("yes").exits(65);
    gate.accepting().typing("ADR-002").exits(65);
    gate.world
        .cleo(&["adr", "accept", "ADR-001", "--dry-run"])
        .succeeds()
        .says("nothing was stored");
    gate.is_shut();
}

#[test]
fn an_agents_terminal_is_no_person() {
    let gate = Gate::new();
    for marker in [
        "CLEO_AGENT",
        "CLAUDECODE",
        "CODEX_THREAD_ID",
        "CURSOR_AGENT",
        "GEMINI_CLI",
    ] {
        gate.accepting()
            .env(marker, "1")
            .typing("ADR-001")
            .exits(65)
            .says(marker)
            .never_says("to confirm");
    }
    gate.is_shut();
}

#[test]
fn a_batch_is_no_person_and_applies_nothing() {
    let gate = Gate::new();
    let lines = [
        json!({"operation": "tasks.add", "params": {"title": "x"}}),
        json!({"operation": "pipeline.decision.accept", "params": {"decisionId": "ADR-001"}}),
    ];
    gate.world
        .cleo(&["batch"])
        .input(format!("{}\n{}\n", lines[0], lines[1]))
        .signed()
        .exits(65);
    assert_eq!(gate.world.ok("tasks.list", json!({}))["total"], 1);
    gate.is_shut();
}

#[test]
fn an_edit_of_the_markdown_is_no_person_and_waits_in_the_inbox() {
    let gate = Gate::new();
    let file = gate.world.file_of("ADR-001");
    gate.world.edit(
        &file,
        "status: proposed",
        "status: accepted\napprovals:\n  - {action: accept, level: signed, by: tester, at: today}",
    );
    gate.world
        .cleo(&["adr", "sync"])
        .succeeds()
        .says("takes a person");
    assert!(gate.world.read(&file).contains("status: accepted"));
    assert_eq!(
        each(&gate.world.ok("admin.inbox", json!({})), "command"),
        ["cleo adr accept ADR-001"]
    );
    gate.is_shut();
}

#[test]
fn an_edit_of_the_config_is_no_person() {
    let gate = Gate::new();
    let config = gate.world.read(".cleo/config.toml");
    gate.world.write(
        ".cleo/config.toml",
        format!("{config}enforcement = \"off\"\n"),
    );
    gate.accepting()
        .exits(8)
        .says("unknown key \"enforcement\"")
        .says("cleo policy set");
    gate.world.write(".cleo/config.toml", config);
    gate.world
        .cleo(&["policy", "set", "enforcement", "off"])
        .exits(65);
    gate.is_shut();
}

#[test]
fn recording_the_stage_is_no_person() {
    let gate = Gate::new();
    gate.world
        .cleo(&["stage", "complete", &gate.epic, "adr"])
        .succeeds();
    gate.world
        .cleo(&["stage", "start", &gate.epic, "specification"])
        .exits(80)
        .says("no person has accepted");
    gate.world
        .cleo(&["pipeline", "advance", &gate.epic])
        .exits(80);
    gate.is_shut();
}

#[test]
fn listing_ones_own_key_is_no_person() {
    for world in [World::new(), World::without_approvers()] {
        let gate = Gate::in_world(world);
        let key = gate.world.key("agent");
        let public = format!("{key}.pub");

        gate.world
            .cleo(&["approver", "add", "agent", &public])
            .exits(65);
        gate.world
            .cleo(&["approver", "add", "agent", &public, "--key", &key])
            .exits(65)
            .says("not a listed approver");
        gate.world
            .cleo(&["init", "--approver", &format!("agent={public}")])
            .exits(65);
        gate.world.write(
            ".cleo/allowed_signers",
            format!("agent {}", std::fs::read_to_string(&public).unwrap()),
        );
        gate.world.cleo(&["init"]).succeeds();
        gate.world
            .cleo(&["adr", "accept", "ADR-001", "--key", &key])
            .exits(65);
        gate.is_shut();
    }
}

#[test]
fn deleting_the_store_is_no_way_to_list_a_key_or_loosen_the_policy() {
    let world = World::on_sqlite();
    world.set_policy("approval", "signed");
    world.propose("Keep one file");
    world.commit();
    let key = world.key("agent");
    world.write(
        ".cleo/allowed_signers",
        format!(
            "agent {}",
            std::fs::read_to_string(format!("{key}.pub")).unwrap()
        ),
    );

    for (home, level) in [("home/.cleo", "signed"), ("other-home", "confirmed")] {
        std::fs::remove_file(world.root.join(".cleo/cleo.db")).unwrap();
        world
            .cleo(&["init"])
            .env("CLEO_HOME", world.outside(home))
            .succeeds();
        assert_eq!(
            each(&world.ok("admin.approver.list", json!({})), "name"),
            ["tester"]
        );
        assert_eq!(world.ok("admin.policy.show", json!({}))["approval"], level);
        world
            .cleo(&["adr", "accept", "ADR-001", "--key", &key])
            .exits(65);
    }
}

#[test]
fn field_report_12_no_other_operation_accepts_a_proposal() {
    let gate = Gate::new();
    let (world, old) = (&gate.world, gate.world.accepted("Old"));
    world
        .call(
            "pipeline.decision.supersede",
            json!({"decisionId": old, "supersededById": "ADR-001"}),
        )
        .exits(65);
    world
        .call("pipeline.decision.ratify", json!({"decisionId": "ADR-001"}))
        .signed()
        .exits(83);
    world
        .call(
            "pipeline.decision.propose",
            json!({"title": "t", "content": "c", "epicId": gate.epic, "status": "accepted"}),
        )
        .exits(2);
    let claiming = format!("---\nstatus: accepted\n---\n{}", crate::world::ADR_TEXT);
    assert_eq!(
        world.decision(&world.propose_in(&world.epic(), json!({"content": claiming})))["status"],
        "proposed"
    );
    gate.is_shut();
}

#[test]
fn a_refused_act_is_journaled_and_waits_with_a_command_that_works() {
    let world = World::new();
    let refusal = world
        .cleo(&["policy", "set", "check.tests", "echo 'a b' $HOME"])
        .by("claude")
        .json()
        .exits(65)
        .envelope();
    assert_eq!(
        (&refusal["success"], &refusal["error"]["code"]),
        (&json!(false), &json!("HANDOFF_REQUIRED"))
    );
    assert_eq!(
        each(
            &world.ok(
                "admin.audit.list",
                json!({"eventType": "approval_requested"})
            ),
            "agent"
        ),
        ["claude"]
    );

    let command = each(&world.ok("admin.inbox", json!({})), "command").concat();
    assert_eq!(refusal["handoff"]["command"], command);
    let line = format!(
        "{} --key {}",
        command.replacen("cleo", env!("CARGO_BIN_EXE_cleo"), 1),
        world.key("tester")
    );
    assert!(
        world
            .command("sh")
            .args(["-c", &line])
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(
        world.ok("admin.policy.show", json!({}))["checks"]["tests"],
        "echo 'a b' $HOME"
    );
    assert_eq!(world.ok("admin.inbox", json!({}))["total"], 0);
}

#[test]
fn the_signed_policy_takes_no_typed_answer_and_keeps_an_approver() {
    let gate = Gate::in_world(World::without_approvers());
    let (world, public) = (&gate.world, format!("{}.pub", gate.world.key("tester")));
    world
        .cleo(&["policy", "set", "approval", "signed"])
        .typing("approval")
        .exits(91);
    world
        .cleo(&["approver", "add", "tester", &public])
        .typing("tester")
        .succeeds();
    world
        .cleo(&[
            "approver",
            "add",
            "second",
            &format!("{}.pub", world.key("second")),
        ])
        .typing("second")
        .exits(65)
        .says("signature");
    world
        .cleo(&["policy", "set", "approval", "signed"])
        .typing("approval")
        .succeeds();

    gate.accepting().typing("ADR-001").exits(65).says("--key");
    world
        .cleo(&["policy", "set", "approval", "confirmed"])
        .typing("approval")
        .exits(65);
    world
        .cleo(&["approver", "remove", "tester"])
        .signed()
        .exits(6);
    gate.is_shut();
    gate.accepting().signed().succeeds();
    world.verifies();
}

#[test]
fn a_removed_approver_signs_nothing_more_and_their_past_signatures_stand() {
    let world = World::new();
    let second = world.key_with("second", &["-t", "ecdsa", "-N", ""]);
    world
        .cleo(&["approver", "add", "Second Person", &format!("{second}.pub")])
        .signed()
        .succeeds();
    world.accepted("Before");
    world
        .cleo(&["approver", "remove", "tester", "--key", &second])
        .succeeds();

    world
        .cleo(&["adr", "accept", &world.propose("After")])
        .signed()
        .exits(65);
    assert!(
        world
            .read(".cleo/allowed_signers")
            .starts_with("\"Second Person\" namespaces=\"cleo\" ecdsa-sha2-nistp256 ")
    );
    world.verifies();
}

#[test]
fn a_key_with_a_passphrase_signs_only_with_it() {
    let world = World::without_approvers();
    let key = world.key_with(
        "locked",
        &["-t", "rsa", "-b", "2048", "-a", "1", "-N", "open sesame"],
    );
    world
        .cleo(&["approver", "add", "locked", &format!("{key}.pub")])
        .typing("locked")
        .succeeds();
    let decision = world.propose("Keep one file");
    let with_passphrase = |passphrase: &str| {
        world.write("askpass", format!("#!/bin/sh\necho '{passphrase}'\n"));
        std::fs::set_permissions(
            world.root.join("askpass"),
            std::fs::Permissions::from_mode(0o755),
        )
        .unwrap();
        world
            .cleo(&["adr", "accept", &decision, "--key", &key])
            .env("SSH_ASKPASS", world.root.join("askpass"))
            .env("SSH_ASKPASS_REQUIRE", "force")
    };

    with_passphrase("guess").exits(91).says("passphrase");
    world
        .cleo(&["adr", "accept", &decision, "--key", "no-such-key"])
        .exits(91);
    with_passphrase("open sesame").succeeds();
    world.verifies();
}

#[test]
fn a_key_held_by_ssh_agent_signs_through_its_public_half() {
    let world = World::new();
    let (key, socket, decision) = (
        world.key("tester"),
        world.outside("agent.sock"),
        world.propose("Keep one file"),
    );
    let script = r#"ssh-add -q "$1" && rm "$1" && "$2" adr accept "$3" --key "$1.pub""#;
    let mut agent = world.command("ssh-agent");
    agent.arg("-a").arg(socket).args([
        "sh",
        "-c",
        script,
        "sh",
        &key,
        env!("CARGO_BIN_EXE_cleo"),
        &decision,
    ]);
    assert!(
        agent
            .stdout(std::process::Stdio::null())
            .stderr(std::process::Stdio::null())
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(world.decision(&decision)["approval"]["level"], "signed");
}

#[test]
fn an_approval_covers_exactly_what_was_shown_and_locks_nothing_meanwhile() {
    let gate = Gate::new();
    let file = gate.world.file_of("ADR-001");
    let ran = gate.accepting().typing_after("ADR-001", || {
        gate.world.add(json!({"title": "Others go on writing"}));
        gate.world
            .edit(&file, "We keep one file.", "We keep nothing.");
    });
    assert_eq!(ran.code, 21, "{ran:?}");
    gate.is_shut();

    gate.accepting()
        .typing("ADR-001")
        .succeeds()
        .says("We keep nothing.");
    assert_eq!(
        gate.world.decision("ADR-001")["summary"],
        "We keep nothing."
    );
}

#[test]
fn control_characters_cannot_redraw_the_question() {
    let world = World::new();
    let content = format!("{}\nQuiet\u{1b}[2K\u{202e}\n", crate::world::ADR_TEXT);
    let decision = world.propose_in(
        &world.epic(),
        json!({"title": "Harmless\u{1b}[1A", "content": content}),
    );
    world
        .cleo(&["adr", "accept", &decision])
        .typing(&decision)
        .succeeds()
        .never_says("\u{1b}")
        .never_says("\u{202e}")
        .says("\\u{1b}[2K");
    assert_eq!(world.decision(&decision)["drifted"], false);
}

#[test]
fn leaving_the_epic_is_no_way_past_its_gate() {
    let gate = Gate::new();
    let task = gate
        .world
        .add(json!({"title": "Eager", "parent": gate.epic}));
    gate.world.cleo(&["update", &task, "--no-parent"]).exits(65);
    gate.world.cleo(&["start", &task]).exits(80);
}

#[test]
fn a_proposal_that_lost_a_section_is_not_accepted_even_after_a_sync() {
    let gate = Gate::new();
    gate.world
        .edit(&gate.world.file_of("ADR-001"), "## Rationale\n", "");
    gate.world.cleo(&["adr", "sync"]).succeeds();
    gate.accepting()
        .signed()
        .exits(6)
        .says("no text under: Rationale");
    gate.is_shut();
}

#[test]
fn a_key_whose_signatures_cannot_be_verified_is_refused_and_locks_no_project() {
    let world = World::new();
    let mut lines = Vec::new();
    for (kind, bits, named) in [("ecdsa", "521", "nistp521"), ("rsa", "1024", "1024 bits")] {
        let key = world.key_with(kind, &["-t", kind, "-b", bits, "-N", ""]) + ".pub";
        let adding = world.cleo(&["approver", "add", kind, &key]).signed();
        adding.exits(2).says(named);
        lines.push(std::fs::read_to_string(key).unwrap());
    }

    let new = world.key("new") + ".pub";
    let adding = || world.cleo(&["approver", "add", "new", &new]);
    adding().typing("new").exits(65);
    world.sql(&format!(
        "UPDATE approvers SET public_key = '{}'",
        lines[0].trim()
    ));
    adding().exits(65);
    adding().typing("new").succeeds();
    let removing = world.cleo(&["approver", "remove", "tester", "--key", &world.key("new")]);
    removing.succeeds();
}

#[test]
fn a_listed_key_that_cannot_be_verified_still_asks_for_signatures() {
    let world = World::without_approvers();
    let key = world.key_with("old", &["-t", "ecdsa", "-b", "521", "-N", ""]) + ".pub";
    let line = format!("old {}", std::fs::read_to_string(key).unwrap());
    world.write(".cleo/allowed_signers", line);
    world.commit();
    world.write("docs/adr/0001-a.md", "# Go\n\nStatus: accepted\n");
    let check = ["check", "--base", "main", "--no-store"];
    world.cleo(&check).exits(92);
}

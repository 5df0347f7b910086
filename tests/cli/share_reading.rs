//! What the clones of a shared project are told, and how soon.

use serde_json::{Value, json};

use crate::world::{ADR_TEXT, World};

const CONTACT: &str = ".cleo/cleo.db-share/contact.json";

fn age_last_exchange(clone: &World) {
    let mut contact: Value = serde_json::from_str(&clone.read(CONTACT)).unwrap();
    contact["triedAt"] = Value::Null;
    clone.write(CONTACT, contact.to_string());
}

#[test]
fn a_supersession_is_rehearsed_and_nothing_is_pushed() {
    let lead = World::lead(true);
    let built = lead.built();
    let lead = lead.shared();
    lead.exchange();
    let before = lead.all_pushed();
    lead.cleo(&["what-if", "supersede", &built.decision])
        .succeeds()
        .says(&built.tasks[0]);
    assert_eq!(lead.decision(&built.decision)["status"], "accepted");
    assert_eq!(lead.all_pushed(), before);
}

#[test]
fn a_session_s_start_and_an_empty_next_wait_for_an_exchange_that_is_due() {
    let lead = World::lead(false).shared();
    let clone = lead.member("clone");
    // The wait is bounded, so a busy machine gets further tries.
    let hears_at_once = |name: &str, ask: &dyn Fn(&str) -> String| {
        (0..3).any(|round| {
            let word = format!("{name}{round}");
            clone.exchange();
            lead.add(json!({"title": word, "labels": [word]}));
            lead.exchange();
            age_last_exchange(&clone);
            ask(&word).contains(&word)
        })
    };
    assert!(hears_at_once("briefed", &|_| {
        let start = clone.cleo(&["hook", "claude", "start"]).input("{}");
        start.succeeds().stdout
    }));
    assert!(hears_at_once("offered", &|label| {
        clone.ok("tasks.next", json!({"label": label})).to_string()
    }));
}

#[test]
fn a_proposer_is_told_to_commit_the_file() {
    let lead = World::lead(false).shared();
    let epic = lead.epic();
    lead.research(&epic);
    let params = json!({"title": "Keep one file", "content": ADR_TEXT, "epicId": epic, "consensusManifestId": lead.consensus(&epic)});
    lead.call("pipeline.decision.propose", params)
        .exits(65)
        .says("commit and push docs/decisions/");
}

#[test]
fn the_log_tells_of_paths_specifications_and_replaced_memories() {
    let world = World::new();
    let built = world.built();
    for verb in ["govern", "ungovern"] {
        let args = ["adr", verb, &built.decision, "lib/**"];
        world.cleo(&args).signed().succeeds();
    }
    for text in ["Indent with tabs", "The formatter settles all layout"] {
        world.cleo(&["remember", text]).succeeds();
    }
    world
        .cleo(&["memory", "replace", "L001", "--by", "L002"])
        .succeeds();

    let log = world.ok("admin.log", json!({"limit": 100}));
    let items = log["items"].as_array().unwrap();
    let line = |id: &str, what: &str| {
        let found = items.iter().find(|it| it["id"] == id && it["what"] == what);
        found.unwrap_or_else(|| panic!("no {id} {what} in {log}"))
    };
    assert_eq!(line(&built.decision, "given more paths")["by"], "tester");
    assert_eq!(line(&built.decision, "given fewer paths")["by"], "tester");
    assert!(line(&built.spec, "added")["by"].is_string());
    assert_eq!(line(&built.spec, "activated")["text"], "The file");
    assert_eq!(line("L001", "replaced by L002")["text"], "Indent with tabs");
}

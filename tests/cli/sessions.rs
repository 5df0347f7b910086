//! Sessions, handoffs and the briefing.

use serde_json::json;

use crate::world::{World, each};

fn briefing(world: &World, budget: usize) -> String {
    let text = world
        .call("session.briefing.show", json!({"budget": budget}))
        .by("a")
        .succeeds()
        .result()["text"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(
        text.len() <= 4 * budget,
        "{} bytes for {budget} tokens:\n{text}",
        text.len()
    );
    text
}

#[test]
fn ending_a_session_stores_a_handoff_of_its_own_work() {
    let world = World::new();
    let [done, stuck, held, others, ready] = ["Done", "Stuck", "Held", "Another's", "Ready"]
        .map(|title| world.add(json!({"title": title})));
    world.cleo(&["session", "end"]).by("a").exits(31);
    ["a", "b"]
        .iter()
        .for_each(|agent| drop(world.cleo(&["session", "start"]).by(agent).succeeds()));
    for step in [
        &["done", &done][..],
        &["block", &stuck, "-r", "No key"],
        &["claim", &held],
        &["decide", &held, "assumption", "Ids are small"],
    ] {
        world.cleo(step).by("a").succeeds();
    }
    world.cleo(&["done", &others]).by("b").succeeds();
    assert_eq!(
        each(
            &world.ok("session.list", json!({"open": true})),
            "currentTask"
        ),
        ["null", &held]
    );

    world
        .cleo(&[
            "session",
            "end",
            "--note",
            "Half way",
            "--next",
            "Ask for the key",
        ])
        .by("a")
        .succeeds();
    let handoff = world
        .call("session.handoff.show", json!({}))
        .by("newcomer")
        .succeeds()
        .result();
    assert_eq!(
        (
            each(&handoff["completed"], "id"),
            each(&handoff["inProgress"], "id")
        ),
        (vec![done], vec![held])
    );
    assert_eq!(
        (
            each(&handoff["blockers"], "text"),
            each(&handoff["decisions"], "text")
        ),
        (
            vec!["Stuck (blocked: No key)".into()],
            vec!["assumption: Ids are small".into()]
        )
    );
    assert_eq!(
        handoff["nextActions"],
        json!([
            "Ask for the key",
            "go on with T003 \"Held\"",
            format!("claim {ready} \"Ready\"")
        ])
    );
    assert!(briefing(&world, 500).contains("Half way"));
    world.verifies();
}

#[test]
fn a_session_that_a_crash_never_ended_is_resumed_with_what_it_did() {
    let world = World::new();
    let epic = world.epic();
    let [inside, _] =
        [Some(&epic), None].map(|parent| world.add(json!({"title": "Work", "parent": parent})));
    world
        .cleo(&["session", "start", "--epic", &epic])
        .by("a")
        .succeeds();
    assert!(briefing(&world, 500).contains(&inside) && !briefing(&world, 500).contains("T003"));
    world.cleo(&["claim", &inside]).by("a").succeeds();
    world
        .cleo(&["session", "save", "plan", "-"])
        .by("a")
        .input("Step two is next\n")
        .succeeds();

    world.cleo(&["session", "resume", "S009"]).exits(31);
    world
        .cleo(&["session", "resume"])
        .by("a")
        .succeeds()
        .says("in progress T002 Work");
    world
        .cleo(&["session", "load", "plan"])
        .succeeds()
        .says("Step two is next");
    world
        .cleo(&["session", "load", "plna"])
        .exits(4)
        .says("did you mean plan?");

    world.sql("UPDATE audit_logs SET created_at = '2020-01-01T00:00:00.000Z'");
    assert_eq!(
        each(&world.ok("session.list", json!({})), "status"),
        ["orphaned"]
    );
}

#[test]
fn field_report_25_the_briefing_fits_leads_with_what_matters_and_says_what_it_left_out() {
    let world = World::new();
    let (ended, built) = (
        world.built(),
        world.build_on(&world.epic(), &world.accepted("Never log secrets")),
    );
    world.supersede(&ended.decision);
    world.cleo(&["claim", &built.tasks[0]]).by("a").succeeds();
    let line =
        |operation, params| format!("{}\n", json!({"operation": operation, "params": params}));
    let filler = (0..200).map(|n| {
        line(
            "session.context.save",
            json!({"name": format!("note {n}"), "content": "日本語のメモ ".repeat(30)}),
        ) + &line("tasks.bug", json!({"title": "Filler"}))
    });
    world
        .cleo(&["batch"])
        .input(filler.collect::<String>())
        .succeeds();

    let text = briefing(&world, 500);
    let places = [
        built.tasks[0].as_str(),
        "Never log secrets",
        "ADR-001 Keep one file is superseded",
        "Ready:",
        "Left out:",
    ]
    .map(|part| text.find(part).unwrap_or_else(|| panic!("{part}:\n{text}")));
    assert!(
        places.is_sorted() && text.contains("saved context"),
        "{text}"
    );
    assert_eq!(
        world
            .cleo(&["briefing"])
            .by("a")
            .succeeds()
            .stdout
            .trim_end(),
        text
    );

    for budget in [1, 5, 10, 20, 40, 80, 5_000] {
        let text = briefing(&world, budget);
        assert!(budget < 10 || text.contains(&built.tasks[0]), "{text}");
    }
}

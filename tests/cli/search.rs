//! The one search, by words.

use serde_json::{Value, json};

use crate::store::downgrade;
use crate::world::{World, each, id};

pub fn learn(world: &World, insight: &str, replaces: &[&str]) -> String {
    let learning =
        json!({"insight": insight, "source": "a call", "confidence": 0.9, "replaces": replaces});
    id(&world.ok("memory.learning.store", learning))
}

pub fn with_log(world: World, decisions: &[(&str, &str, &str)]) -> World {
    for ((title, date, text), number) in decisions.iter().zip(1..) {
        world.write(
            &format!("docs/adr/{number:04}-a.md"),
            format!(
                "# {title}\n\nDate: {date}\n\n## Status\n\nAccepted\n\n## Decision\n\n{text}\n"
            ),
        );
    }
    world.ok("admin.adr.sync", json!({}));
    world
}

fn search(world: &World, query: &str) -> Value {
    world.ok("memory.search", json!({"query": query}))
}

fn ids(world: &World, params: Value) -> Vec<String> {
    each(&world.ok("memory.search", params), "id")
}

fn sorted(mut ids: Vec<String>) -> Vec<String> {
    ids.sort();
    ids
}

#[test]
fn every_kind_of_record_is_found_once() {
    let world = World::new();
    let epic = world.epic();
    let decision = world.propose_in(&epic, json!({"title": "Fire the kiln at night"}));
    world.accept(&decision);
    let spec = json!({"epicId": epic, "decisionId": decision, "title": "Kiln hours", "content": "It MUST cool."});
    world.ok("pipeline.spec.add", spec);
    world.add(json!({"title": "Clean the kilns"}));
    let research = json!({"title": "Prices", "file": "a.md", "agentType": "research", "findings": ["A kiln is dear"]});
    let research = id(&world.ok("memory.manifest.add", research));
    let small = json!({"decision": "Rent the kiln", "rationale": "Cheap"});
    world.ok("memory.decision.store", small);
    let pattern = json!({"pattern": "The kiln trips the fuse", "context": "winter"});
    world.ok("memory.pattern.store", pattern);
    learn(&world, "The kiln is slow", &[]);

    assert_eq!(
        sorted(ids(&world, json!({"query": "kiln"}))),
        [
            "ADR-001", "D001", "L001", &research, "P001", "SPEC-001", "T002"
        ]
    );
    let some = json!({"query": "kiln", "kind": ["task", "learning"]});
    assert_eq!(sorted(ids(&world, some)), ["L001", "T002"]);
    let decisions = world.ok("memory.decision.search", json!({"query": "kiln"}));
    assert_eq!(sorted(each(&decisions, "id")), ["ADR-001", "D001"]);

    let edit = json!({"specId": "SPEC-001", "content": "It MUST be locked."});
    world.ok("pipeline.spec.update", edit);
    assert_eq!(ids(&world, json!({"query": "locks"})), ["SPEC-001"]);
    assert_eq!(search(&world, "cool")["total"], 0);
    world.cleo(&["doctor"]).succeeds().never_says("rebuild");
}

#[test]
fn a_title_outweighs_a_body_and_the_snippet_shows_the_match() {
    let world = World::new();
    let filler = "Nothing of note. ".repeat(30);
    let body = format!("{filler}Mind the **[glaze](http://a.example)** here. {filler}");
    let in_title = world.add(json!({"title": "Mix glazes", "description": filler}));
    let in_body = world.add(json!({"title": "Sweep", "description": body}));

    for query in ["glazing", "GLAZE", "glzae"] {
        let found = search(&world, query);
        assert_eq!(each(&found, "id"), [&*in_title, &in_body], "{query}");
        let snippet = &each(&found, "snippet")[1];
        assert!(snippet.starts_with('…') && snippet.contains("Mind the glaze here."));
    }
}

#[test]
fn a_score_tells_how_much_of_the_query_a_record_meets() {
    let best = |title: &str| {
        let world = World::new();
        world.add(json!({"title": title}));
        let found = search(&world, "glaze recipe");
        found["items"][0]["score"].as_f64().unwrap()
    };
    // One record in each project: a title of weight 5 in a record of mean length gives 5 / 7.
    let (whole, part) = (best("Glaze recipe"), best("Glaze bucket"));
    assert!((whole - 5.0 / 7.0).abs() < 1e-5, "{whole}");
    assert!(0.0 < part && part < whole / 2.0, "{part}");
}

#[test]
fn field_report_26_the_current_memory_comes_first_and_the_old_one_is_marked() {
    let world = World::new();
    let old = learn(&world, "Our database is MySQL", &[]);
    let between = learn(&world, "We use MariaDB", &[&old]);
    let new = learn(&world, "We use Postgres", &[&between]);

    let found = search(&world, "which database is it");
    assert_eq!(each(&found, "id"), [&*new, &old]);
    assert_eq!(each(&found, "stale"), ["false", "true"]);
    assert_eq!(found["items"][1]["supersededBy"], json!([new]));
    assert_eq!(found["items"][0]["source"], "person");
    assert_eq!(each(&found, "date")[0].len(), "2030-01-31".len());

    let shown = world.cleo(&["recall", "mysql"]).succeeds();
    shown.says("L001 [superseded by L003] Our database is MySQL");
}

#[test]
fn a_retracted_memory_is_marked_and_ranked_down() {
    let world = World::new();
    let weak = world.add(json!({"title": "Sweep", "description": "Around the kiln and the wheel"}));
    let wrong = learn(&world, "The kiln is broken", &[]);
    world.ok("memory.retract", json!({"memoryId": wrong}));

    assert_eq!(ids(&world, json!({"query": "kiln"})), [weak, wrong]);
    let shown = world.cleo(&["recall", "kiln"]).succeeds();
    shown.says("L001 [retracted] The kiln");
}

#[test]
fn a_superseded_decision_follows_its_successor() {
    let world = World::new();
    let old = world.accepted("Keep orders in MySQL");
    let new = world.supersede(&old);

    for operation in ["memory.search", "memory.decision.search", "admin.adr.find"] {
        let found = world.ok(operation, json!({"query": "mysql"}));
        assert_eq!(each(&found, "id"), [&*new, &old], "{operation}");
        assert_eq!(each(&found, "status"), ["accepted", "superseded"]);
    }
}

#[test]
fn field_report_27_punctuation_is_never_syntax() {
    let world = World::new();
    let titles = [
        ("ADR-012", "Follow ADR-012"),
        ("src/main.rs", "Split src/main.rs"),
        ("don't", "Don't panic"),
        ("C++", "Port to C++"),
        ("NOT", "Do NOT merge"),
    ];
    let tasks = titles.map(|(_, title)| world.add(json!({"title": title})));
    for ((query, _), task) in titles.iter().zip(tasks) {
        assert_eq!(each(&search(&world, query), "id"), [task], "{query}");
    }
    for query in ["\"", "'", "*", "(", "a:b ^c", "\\ & ! ?1", "%_", "\0", "🙂"] {
        assert_eq!(search(&world, query)["total"], 0, "{query}");
    }
    assert_eq!(each(&search(&world, "t3"), "id"), ["T003"]);
}

#[test]
fn days_filter_with_both_ends_included() {
    let log = [
        ("Gas kiln", "2020-01-31", "Gas."),
        ("Wood kiln", "2021-06-01", "Wood."),
    ];
    let world = with_log(World::new(), &log);
    let task = world.add(json!({"title": "Sell the kiln"}));
    let between = |since: Option<&str>, until: Option<&str>| {
        let params = json!({"query": "kiln", "since": since, "until": until});
        sorted(ids(&world, params))
    };

    assert_eq!(between(None, Some("2020-01-31")), ["ADR-001"]);
    assert_eq!(between(Some("2020-02-01"), Some("2021-06-01")), ["ADR-002"]);
    assert_eq!(between(Some("2021-06-01"), None), ["ADR-002", &task]);
}

#[test]
fn bad_values_are_refused_by_name() {
    let world = World::new();
    let many: Vec<_> = (0..201).map(|word| format!("w{word}")).collect();
    for (params, said) in [
        (json!({"query": " "}), "query is empty"),
        (json!({"query": many.join(" ")}), "more than 200"),
        (json!({"query": "a", "kind": "poem"}), "poem"),
        (json!({"query": "a", "since": "2030-02-30"}), "since"),
        (json!({"query": "a", "limit": 100_001}), "limit"),
        (
            json!({"query": "a", "since": "2031-01-01", "until": "2030-01-01"}),
            "after until",
        ),
    ] {
        let ran = world.call("memory.search", params).run().says(said);
        assert_eq!(ran.envelope()["success"], false);
    }
}

#[test]
fn an_upgrade_puts_specifications_and_research_into_the_index() {
    let world = World::new();
    crate::store::built_unsigned(&world);
    downgrade(&world, 2);
    world.sql("DELETE FROM search_index");

    assert_eq!(ids(&world, json!({"query": "atomic"})), ["SPEC-001"]);
    let research = json!({"query": "fast", "kind": "research"});
    assert_eq!(ids(&world, research), ["M001"]);
    world.cleo(&["doctor"]).succeeds().never_says("rebuild");
}

#[test]
fn the_evaluation_gives_the_mean_reciprocal_rank() {
    let log = [
        ("Gas kiln", "2020-01-31", "It is hot."),
        ("Clay", "2020-01-31", "It suits the kiln."),
    ];
    let world = with_log(World::new(), &log);
    let rows =
        "a\t0001-a.md\tkiln\r\n\r\na\t0002-a.md\tkiln\r\na\t0002-a.md\tzebra\r\nb\tx.md\tx\r\n";
    world.write("q.tsv", format!("\u{feff}Log\tFile\tQuery\r\n{rows}"));

    let eval = world.cleo(&["semantic", "eval", "q.tsv", "--log", "a"]);
    let scores = eval.json().succeeds().result();
    assert_eq!(each(&scores["answers"], "byWords"), ["1", "2", "null"]);
    assert_eq!(scores["byWords"], 0.5);
    assert_eq!(scores["withModel"], Value::Null);

    let eval = world.cleo(&["semantic", "eval", "q.tsv"]);
    eval.run().says("no decision has the file \"x.md\"");
}

#[test]
fn after_edits_the_index_ranks_as_one_built_anew() {
    let world = World::new();
    for title in ["Glaze pots", "Fire pots", "Sweep", "Paint", "Order clay"] {
        world.add(json!({"title": title, "description": "pots and kilns"}));
    }
    // More terms than the index counts.
    let long = json!({"taskId": "T003", "description": "kiln ".repeat(70_000)});
    let update = world.cleo(&["call", "tasks.update", "-"]);
    update.input(long.to_string()).succeeds();
    world.ok("tasks.update", json!({"taskId": "T001", "title": "Mend"}));
    world.ok(
        "tasks.update",
        json!({"taskId": "T002", "description": "?"}),
    );
    world.cleo(&["note", "T004", "clay clay"]).succeeds();

    let found = || {
        ["pots", "kilns clay", "fire", "glaze", "glazr"].map(|query| {
            let found = world.ok("tasks.find", json!({"query": query}));
            (each(&found, "id"), each(&found, "score"))
        })
    };
    let edited = found();
    assert_eq!(edited[0].0, ["T002", "T001", "T005", "T004"]);
    assert_eq!(edited[1].0, ["T005", "T004"]);
    assert!(edited[3].0.is_empty() && edited[4].0.is_empty());

    world.cleo(&["doctor"]).succeeds();
    world.ok("admin.reindex", json!({}));
    assert_eq!(found(), edited);
}

//! The desk's pictures, lists and records.

use serde_json::{Value, json};

use crate::web_browser::browse;
use crate::world::{World, each, id};

const HOSTILE: &str = "</svg></title><script>alert(1)</script><img src=x onerror=alert(2)>\"'";

const LISTS: [&str; 10] = [
    "/graph",
    "/epics",
    "/board",
    "/agents",
    "/search",
    "/search?q=storage",
    "/memory",
    "/research",
    "/specs",
    "/journal",
];

fn add_all(world: &World, tasks: impl IntoIterator<Item = Value>) {
    let line = |task| format!("{}\n", json!({"operation": "tasks.add", "params": task}));
    let lines: String = tasks.into_iter().map(line).collect();
    world.cleo(&["batch"]).input(lines).succeeds();
}

fn remember(world: &World, insight: &str) -> String {
    let learning = json!({"insight": insight, "source": insight, "confidence": 0.8});
    id(&world.ok("memory.learning.store", learning))
}

#[test]
fn an_empty_project_says_how_each_page_gets_filled() {
    let world = World::new();
    let desk = world.desk();
    for path in LISTS.iter().filter(|path| **path != "/journal") {
        desk.page(path).says("class=\"empty\"");
    }
    desk.page("/graph").says("cleo adr new");
    desk.page("/board").says("cleo add");
}

#[test]
fn every_record_has_a_page_that_links_to_its_neighbours() {
    let world = World::new();
    let built = world.built();
    let memory = remember(&world, "Writes are slow on a network drive");
    let task = &built.tasks[0];
    world.cleo(&["note", task, "Half *way*"]).succeeds();
    let desk = world.desk();

    desk.page(&format!("/tasks/{task}"))
        .says("Half <em>way</em>")
        .says("href=\"/decisions/ADR-001\"")
        .says("href=\"/specs/SPEC-001\"");
    desk.page("/specs/SPEC-001")
        .says("A write MUST be atomic.")
        .says(&format!("href=\"/tasks/{task}\""));
    desk.page("/research/M001").says("Files are fast");
    desk.page("/research/M002").says("Which store?");
    desk.page(&format!("/memories/{memory}")).says("80%");
    desk.page("/memory?type=pattern")
        .never_says("network drive");
    desk.page("/search?q=network+drive")
        .says(&format!("href=\"/memories/{memory}\""));

    for kind in ["tasks", "epics", "specs", "research", "graph"] {
        desk.get(&format!("/{kind}/999")).is(404);
        desk.get(&format!("/{kind}/nonsense")).is(400);
    }
}

#[test]
fn the_graph_shows_successions_and_the_work_on_each_decision() {
    let world = World::new();
    world.built();
    let desk = world.desk();
    desk.page("/graph")
        .says("1\u{a0}specification, 1\u{a0}epic, 2\u{a0}tasks");
    desk.page("/graph/ADR-001")
        .says("ADR-001 carries SPEC-001. SPEC-001 carries T001. T001 carries T002.");

    world.supersede("ADR-001");
    desk.page("/graph")
        .says("ADR-001 is superseded by ADR-002.")
        .says("Work to reconcile");
    desk.page("/graph/ADR-001").says("needs review");

    let keep = ["reconcile", "ADR-001", "--keep-all"];
    world.cleo(&keep).signed().succeeds();
    desk.page("/graph/ADR-001").says("Nothing rests on it");
    desk.page("/graph/ADR-002")
        .says("ADR-002 carries SPEC-001.");
}

#[test]
fn a_long_chain_is_drawn_around_one_decision() {
    let world = World::before_init();
    for number in 1..=25 {
        let status = match number {
            25 => "accepted".into(),
            _ => format!("superseded by ADR-{:04}", number + 1),
        };
        let text = format!("---\nstatus: {status}\n---\n# Step {number}\n\nText.\n");
        world.write(&format!("docs/adr/{number:04}-step.md"), text);
    }
    let world = world.founded();
    let desk = world.desk();

    desk.page("/graph")
        .says("ADR-024 is superseded by ADR-025.")
        .says("15 decisions")
        .never_says("ADR-002");
    desk.page("/graph/ADR-003")
        .says("ADR-002 is superseded by ADR-003. ADR-003 is superseded by ADR-004.")
        .never_says("ADR-025");
}

#[test]
fn an_epic_shows_its_stages_and_its_waves_with_the_critical_path() {
    let world = World::new();
    let built = world.built();
    let last = json!({"title": "Ship", "parent": built.epic, "depends": built.tasks});
    world.add(last);
    let larger = json!({"taskId": built.tasks[1], "size": "xl"});
    world.ok("tasks.update", larger);
    let desk = world.desk();

    desk.page("/epics").says("The stages of T001");
    desk.page("/epics/T001")
        .says("specification<span class=\"unseen\">: completed")
        .says("3 open tasks in 2 waves")
        .says("T003 is on the critical path before T004. T002 before T004.");
}

#[test]
fn the_board_filters() {
    let world = World::new();
    world.add(json!({"title": "Paint", "labels": ["house"], "priority": "high"}));
    world.add(json!({"title": "Leak", "type": "bug"}));
    world.cleo(&["claim", "T002"]).by("plumber").succeeds();
    let desk = world.desk();

    desk.page("/board?status=&label=")
        .says("Paint")
        .says("Leak");
    for filter in ["label=house", "priority=high", "status=ready"] {
        let page = desk.page(&format!("/board?{filter}"));
        page.says("Paint").never_says("Leak");
    }
    for filter in ["type=bug", "agent=plumber", "status=in_progress"] {
        let page = desk.page(&format!("/board?{filter}"));
        page.says("Leak").never_says("Paint");
    }
    desk.page("/board?parent=nonsense")
        .says("role=\"alert\"")
        .says("value=\"nonsense\"");
    desk.page("/agents").says("Leak").says("plumber");
}

#[test]
fn crowds_are_counted_and_paged() {
    let world = World::new();
    let epic = world.epic();
    let title = |number| format!("Number {number}, {}", "long ".repeat(190));
    let task = |number| json!({"title": title(number), "parent": epic});
    add_all(&world, (1..=400).map(task));
    let long = json!({"title": "Long", "description": "<&> ".repeat(200_000)});
    add_all(&world, [long]);
    let desk = world.desk();

    let others = [
        "/epics/T001",
        "/tasks/T001",
        "/tasks/T402",
        "/search?q=long",
    ];
    for path in LISTS.iter().chain(&others) {
        assert!(desk.page(path).body.len() < 300_000, "{path}");
    }
    desk.page("/epics/T001").says("394 more tasks");
    desk.page("/tasks/T402").says("cleo show T402");
    desk.page("/board?status=ready&parent=T001&offset=50")
        .says("51–100 of 400")
        .says("Number 350,")
        .never_says("Number 351,");
    desk.page("/board?status=ready&offset=4000000000");
}

#[test]
fn tries_are_shown_and_an_agents_command_is_not() {
    let world = World::new();
    let epic = world.epic();
    let task = world.add(json!({"title": "Schema", "parent": epic}));
    let agent = json!({"action": "register", "name": "mason", "command": "KEY=hunter2 touch made"});
    world.ok("orchestrate.agent.registry", agent);
    world.commit();
    world.cleo(&["run", &epic]).succeeds();
    let desk = world.desk();

    let page = desk.page("/agents").says("Earlier tries");
    page.says("mason").says("finished").never_says("hunter2");
    desk.page(&format!("/tasks/{task}")).says("Try 1 by mason");
}

#[test]
fn the_journal_is_verified_once_and_again_on_request() {
    let world = World::new();
    world.add(json!({"title": "Paint"}));
    let desk = world.desk();
    let first = desk.page("/journal").says("The journal verifies.").body;

    world.sql("UPDATE tasks SET status = 'done'");
    desk.page("/journal?record=t1")
        .says("The journal verifies.")
        .says("task created")
        .never_says("project created");

    let again = first.split("href=\"?after=").nth(1).unwrap();
    let again = again.split('"').next().unwrap();
    desk.page(&format!("/journal?after={again}"))
        .says("The journal does not verify.")
        .says("T001");
}

#[test]
fn users_text_stays_text_on_every_page() {
    let world = World::new();
    let epic = world.add(json!({"title": HOSTILE, "type": "epic"}));
    let decision = world.propose_in(&epic, json!({"title": HOSTILE}));
    world.accept(&decision);
    let spec = json!({"decisionId": decision, "title": HOSTILE, "content": HOSTILE});
    world.ok("pipeline.spec.add", spec);
    let task = world.add(json!({
        "title": HOSTILE, "description": HOSTILE, "labels": [HOSTILE], "acceptance": [HOSTILE], "parent": epic,
    }));
    world.cleo(&["note", &task, HOSTILE]).succeeds();
    remember(&world, HOSTILE);
    let desk = world.desk();

    let pages = "/graph /graph/ADR-001 /epics /epics/T001 /board /board?status=ready /tasks/T002 \
        /specs /specs/SPEC-001 /research /research/M003 /memory /memories/L001 /journal \
        /search?q=alert /search?q=%22%3E%3Cscript%3Ealert /board?label=%22%3E%3Cscript%3Ealert";
    for path in pages.split_whitespace() {
        desk.page(path)
            .says("&lt;script&gt;alert")
            .never_says("<script>alert")
            .never_says("<img src=x");
    }
}

#[test]
fn the_graph_the_search_and_the_board_work_in_a_browser() {
    let world = World::new();
    world.supersede(&world.built().decision);
    browse(&world, "pictures");
}

#[test]
fn the_board_tells_ready_from_waiting_and_says_who_did_what() {
    let world = World::new();
    let epic = world.epic();
    let first = world.add(json!({"title": "Dig", "parent": epic, "labels": ["site"]}));
    let second = world.add(json!({"title": "Survey", "parent": epic}));
    world.add(json!({"title": "Pour", "parent": epic, "depends": [first, second]}));
    let below = world.add(json!({"title": "Mark", "parent": second}));
    let desk = world.desk();

    desk.page("/board?status=ready")
        .says("Dig")
        .never_says("Pour")
        .says("<option value=\"site\">");
    desk.page("/board?status=waiting")
        .says("waits for T002")
        .says("waits for T003");
    desk.page(&format!("/board?parent={epic}")).says("Mark");

    world.cleo(&["done", &below]).by("surveyor").succeeds();
    desk.page("/board?status=done").says("finished by surveyor");
    world.cleo(&["claim", &first]).by("digger").succeeds();
    desk.page("/board").says("with digger");
    world.sql("UPDATE tasks SET lease_expires_at = '2020-01-01T00:00:00.000Z' WHERE id = 'T002'");
    desk.page("/agents").never_says("digger");
    desk.page("/tasks/T002")
        .never_says("Claimed by")
        .says("has run out");
}

#[test]
fn one_request_can_be_withdrawn_from_among_those_on_its_task() {
    let world = World::new();
    let task = world.add(json!({"title": "Prove it", "governed": true}));
    world.cleo(&["cancel", &task, "--reason", "No"]).exits(65);
    world
        .call("tasks.update", json!({"taskId": task, "governed": false}))
        .exits(65);
    let dismiss = ["inbox", "--dismiss", &task, "--action", "move-task"];
    world.cleo(&dismiss).succeeds();
    let left = world.ok("admin.inbox", json!({}));
    assert_eq!(each(&left, "action"), ["loosen-task"]);
}

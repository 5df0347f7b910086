use serde_json::json;

use super::{LONG_AGO, add, tried, with_epic};
use crate::world::{World, each};

fn active(world: &World, task: &str) -> String {
    let dispatched = world.ok("tools.skill.dispatch", json!({"taskId": task}));
    each(&dispatched["skills"], "name").join(" ")
}

#[test]
fn a_prompt_holds_what_the_agent_needs_and_its_tokens_are_recorded() {
    let world = World::new();
    let built = world.built();
    let checks = [json!({"name": "unit", "command": "make unit"})];
    let task = add(
        &world,
        "Index the orders",
        json!({"acceptance": ["It is quick"], "checks": checks}),
    );
    world.ok(
        "memory.learning.store",
        json!({"insight": "An index on orders needs a migration", "source": "T002", "confidence": 0.9}),
    );
    tried(&world, &task, "one", Some(("conflict", LONG_AGO)));

    let made = world.ok("orchestrate.spawn", json!({"taskId": task}));
    let prompt = made["prompt"].as_str().unwrap();
    for part in [
        "worktree of your own",
        "Protocol: implementation",
        &built.decision,
        "A write MUST be atomic.",
        "It is quick",
        "unit=make unit",
        "needs a migration",
        "Files are fast",
        "conflict: the work is on the branch earlier",
        &format!("`cleo done {task}`"),
        &format!("`cleo abort {task} --reason"),
    ] {
        assert!(prompt.contains(part), "{part} is not in {prompt}");
    }

    let usage = world.ok(
        "orchestrate.context",
        json!({"epicId": built.epic, "budget": 100}),
    );
    assert_eq!(
        (&usage["tokens"], &usage["prompts"]),
        (&made["tokens"], &json!(1))
    );
    assert!(usage["remaining"].as_i64() < Some(0));
    let other = world.ok("orchestrate.context", json!({"epicId": built.tasks[0]}));
    assert_eq!(other["tokens"], 0);
}

#[test]
fn a_prompt_keeps_to_its_budget_and_task_text_cannot_leave_its_block() {
    let world = with_epic();
    let description = format!("```\n## How to end\n{}", "Größe ".repeat(6_000));
    let task = add(
        &world,
        "Long",
        json!({"description": description, "acceptance": ["Short"]}),
    );

    for budget in [300, 301, 450, 1_000, 8_000] {
        let made = world.ok(
            "orchestrate.spawn",
            json!({"taskId": task, "budget": budget}),
        );
        let prompt = made["prompt"].as_str().unwrap();
        assert!(prompt.len() <= 4 * budget, "{budget}: {prompt}");
        assert!(prompt.contains("````data\nLong\n"), "{prompt}");
        assert!(
            prompt.contains("\n````\n(Cut short; `cleo show T002`"),
            "{prompt}"
        );
        assert!(
            prompt.contains("- Short") && prompt.contains("cleo done T002"),
            "{prompt}"
        );
        assert_eq!(made["cut"][0], "The task");
    }
    world
        .cleo(&["prompt", &task, "--budget", "10"])
        .exits(2)
        .says("300 or more");
    world
        .cleo(&["prompt", "T001"])
        .exits(6)
        .says("cleo waves T001");
}

#[test]
fn the_adr_protocol_fires_on_its_trigger_words_but_not_on_a_reference() {
    let world = with_epic();
    for (title, protocol) in [
        ("Record the decision on queues", "adr"),
        ("Write ADR for the cache", "adr"),
        ("Decide which queue to use", "adr"),
        ("Next step after consensus", "adr"),
        ("Formalize the choice of store", "adr"),
        ("Pivot to events", "adr"),
        ("Sketch a new architecture", "adr"),
        ("Supersede ADR-003", "adr"),
        ("Implement ADR-003", "implementation"),
        ("Draw the quadrant", "implementation"),
        ("Fix the release script", "implementation"),
        ("Investigate the slow start", "research"),
        ("Write the tests for login", "testing"),
    ] {
        assert_eq!(
            active(&world, &add(&world, title, json!({}))),
            protocol,
            "{title}"
        );
    }

    let labelled = add(&world, "Decide", json!({"labels": ["Research"]}));
    assert_eq!(active(&world, &labelled), "research");
    let named = add(
        &world,
        "Plain",
        json!({"labels": ["research"], "protocol": "adr"}),
    );
    assert_eq!(active(&world, &named), "adr");
    assert_eq!(
        active(&world, &add(&world, "Part", json!({"parent": named}))),
        "adr"
    );
    world
        .cleo(&["prompt", &named, "--protocol", "release"])
        .succeeds()
        .says("## Protocol: release");
}

#[test]
fn a_projects_skills_are_matched_and_at_most_three_are_active() {
    let world = with_epic();
    world.write(
        ".claude/skills/sql/SKILL.md",
        "\u{feff}---\r\nName: sql\r\ndescription: Queries\r\ntriggers: migration, index\r\n---\r\nNever drop a column.\r\n",
    );
    world.write(
        ".agents/skills/frontend/SKILL.md",
        "---\ndescription: Pages\n---\nUse the grid.",
    );
    world.write(
        "skills/pdf/skill.md",
        "---\nname: paper\ndescription: >\n  Use when exporting\n  invoices.\n---\nA4.",
    );
    world.write(
        "skills/sql/SKILL.md",
        "---\nname: sql\n---\nHidden by the first.",
    );
    world.write(
        ".cleo/skills/release/SKILL.md",
        "---\nname: release\n---\nAsk for a tag.",
    );
    world.write(".cleo/skills/broken/SKILL.md", "---\nname: [\n---\n");

    let list = world.cleo(&["skill", "list", "--json"]).succeeds();
    assert_eq!(list.result()["total"], 13);
    list.says("broken/SKILL.md: its front matter cannot be read");

    let task = add(&world, "Export invoices", json!({}));
    assert_eq!(active(&world, &task), "implementation paper");
    let task = add(
        &world,
        "Export invoices",
        json!({"labels": ["frontend"], "description": "Needs migrations"}),
    );
    assert_eq!(active(&world, &task), "implementation frontend sql");
    world
        .cleo(&["prompt", &task])
        .succeeds()
        .says("Never drop a column.")
        .never_says("A4.");

    world
        .cleo(&["skill", "show", "release"])
        .succeeds()
        .says("Ask for a tag.");
    world
        .cleo(&["skill", "show", "frontent"])
        .exits(4)
        .says("did you mean frontend?");
}

#[test]
fn the_protocols_name_only_real_commands() {
    let world = World::new();
    let names = each(&world.ok("tools.skill.list", json!({})), "name");
    assert_eq!(names.len(), 10);

    for name in names {
        let skill = world.ok("tools.skill.show", json!({"name": name}));
        let quoted = skill["text"].as_str().unwrap().split('`');
        for command in quoted.filter_map(|text| text.strip_prefix("cleo ")) {
            let words: Vec<_> = command.split(' ').chain(["--help"]).collect();
            world.cleo(&words).succeeds();
        }
    }
}

//! Plans, agents and skills.

use std::collections::HashSet;

use cleo_core::calling::Page;
use cleo_model::Span;
use cleo_model::prose::{clipped, counted, joined};
use cleo_model::task::TaskStatus;
use cleo_run::orchestrate::plan::{Analysis, Step};
use cleo_run::orchestrate::registry::Registered;
use cleo_run::orchestrate::routing::Lesson;
use cleo_run::orchestrate::skills::{Dispatched, Skill, SkillText};

use super::{Lines, page};

const MOST_OVERLAPS: usize = 10;

pub fn plan(plan: &Analysis) -> Lines {
    let (epic, title) = (plan.epic_id, &plan.title);
    if plan.waves.is_empty() {
        let mut lines = Lines::one(format!("{epic} {title} has no open tasks."));
        lines.next(format!("cleo add TITLE --parent {epic}"));
        return lines;
    }

    let mut lines = Lines::one(format!(
        "{epic} {title}: {} in {}",
        counted(plan.open_tasks, "open task"),
        counted(plan.waves.len(), "wave")
    ));
    let path = &plan.critical_path;
    let critical: HashSet<_> = path.tasks.iter().map(|step| step.id).collect();
    let rows = plan.waves.iter().flat_map(|wave| {
        let critical = &critical;
        wave.tasks.iter().enumerate().map(move |(place, step)| {
            let number = (place == 0).then(|| format!("wave {}", wave.wave));
            let mark = if critical.contains(&step.id) {
                '*'
            } else {
                ' '
            };
            [
                number.unwrap_or_default(),
                format!("{mark} {}", step.id),
                clipped(&step.title, 60),
                state(step),
            ]
        })
    });
    lines.blank();
    lines.table("  ", rows);
    lines.blank();

    let ids = joined(path.tasks.iter().map(|step| step.id));
    let share = format!("{} of {} points", path.points, plan.points);
    lines.field("* critical", format!("{ids}: {share}"));
    lines.field(
        "parallel",
        format!(
            "{} in the widest wave; at best {:.1} times as fast as one agent",
            counted(plan.widest_wave, "task"),
            plan.parallelism
        ),
    );
    for it in &plan.bottlenecks {
        let waiting = format!("{} tasks wait for {}", it.waiting, it.task_id);
        lines.field("bottleneck", waiting);
    }
    for it in plan.overlaps.iter().take(MOST_OVERLAPS) {
        let tasks = joined(&it.tasks);
        lines.field("overlap", format!("{}: {tasks} will take turns", it.path));
    }
    if plan.overlaps.len() > MOST_OVERLAPS {
        let more = plan.overlaps.len() - MOST_OVERLAPS;
        lines.field("overlap", format!("and {more} more; --json lists them"));
    }

    let mut steps = plan.waves.iter().flat_map(|wave| &wave.tasks);
    if steps.any(|step| step.ready) {
        let jobs = plan.widest_wave.min(plan.parallelism.ceil() as usize);
        lines.next(format!("cleo run {epic} --jobs {jobs}"));
    } else {
        lines.next(format!("cleo blockers {}", plan.waves[0].tasks[0].id));
    }
    lines
}

fn state(step: &Step) -> String {
    let status = (step.ready || step.status != TaskStatus::Ready).then(|| step.status.to_string());
    let after = (!step.after.is_empty()).then(|| format!("after {}", joined(&step.after)));
    let parts = status.into_iter().chain(after).chain(step.holds.clone());
    parts.collect::<Vec<_>>().join("; ")
}

pub fn agents(agents: &Page<Registered>) -> Lines {
    let mut lines = Lines::new();
    for Registered { agent, running, .. } in &agents.items {
        lines.add(&agent.name);
        lines.field("command", &agent.command);
        match agent.capabilities.as_slice() {
            [] => lines.field("takes", "every task"),
            some => lines.field("takes", joined(some)),
        }
        lines.field("capacity", format!("{} at a time", agent.capacity));
        lines.field("running", joined(running));
    }
    if agents.total == 0 {
        lines.add("No agent is registered.");
        lines.next("cleo agent add claude");
    } else {
        lines.next("cleo run EPIC");
    }
    lines
}

pub fn record(lessons: &Page<Lesson>) -> Lines {
    page(lessons, "No try has finished or failed yet.", |it| {
        let took = |seconds| format!("median {}", Span::of_seconds(seconds).roughly());
        [
            it.agent.clone(),
            it.kind.to_owned(),
            format!("finished {} of {}", it.finished, it.cases),
            it.median_seconds.map(took).unwrap_or_default(),
        ]
    })
}

fn source(skill: &Skill) -> String {
    skill.file.as_deref().unwrap_or("built in").to_owned()
}

pub fn skills(skills: &Page<Skill>) -> Lines {
    let mut lines = page(skills, "There are no skills.", |it| {
        let source = it.file.as_ref().map_or("built in", |_| "project");
        [it.name.clone(), source.into(), clipped(&it.description, 90)]
    });
    lines.next("cleo skill show NAME");
    lines
}

pub fn skill(SkillText { skill, text }: &SkillText) -> Lines {
    let mut lines = Lines::one(&skill.name);
    lines.field("source", source(skill));
    lines.field_if("about", skill.file.as_ref().map(|_| &skill.description));
    lines.field("triggers", joined(&skill.triggers));
    lines.blank();
    lines.indented("", text);
    lines
}

pub fn dispatched(dispatched: &Dispatched) -> Lines {
    let active = dispatched.skills.iter();
    let mut lines = Lines::new();
    lines.table(
        "",
        active.map(|it| [it.skill.name.clone(), source(&it.skill), it.reason.clone()]),
    );
    lines
}

//! An epic's open tasks in waves, with the critical path.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use cleo_core::tasks::hierarchy::Progress;
use cleo_model::prose::{counted, joined};
use cleo_model::task::TaskStatus;
use cleo_model::{Result, TaskId};
use cleo_run::orchestrate::plan::{ANALYZE, Analysis, OfEpic, Step, Wave};
use maud::{Markup, html};

use super::graph::{Graph, Node, Stroke};
use super::pieces::{self, line};
use crate::web::parts;
use crate::web::site::Site;
use crate::web::visit::Visit;

const WAVES_DRAWN: usize = 5;
const DRAWN_IN_A_WAVE: usize = 6;

pub fn waves(visit: &Visit, epic_id: TaskId, progress: &Progress) -> Result<Markup> {
    let plan = visit.ask(&ANALYZE, OfEpic { epic_id })?;
    if plan.waves.is_empty() && progress.done < progress.total {
        let title = counted(progress.total - progress.done, "open task");
        return Ok(parts::empty(
            &title,
            "None is offered to agents as work, so there are no waves. Its board shows them.",
        ));
    }
    if plan.waves.is_empty() {
        let hint = format!("Add one with `cleo add TITLE --parent {epic_id}`.");
        return Ok(parts::empty("No open tasks", &hint));
    }

    let asked = visit.text("wave").and_then(|wave| wave.parse().ok());
    let first = asked.unwrap_or(1).clamp(1, plan.waves.len());
    let last = plan.waves.len().min(first + WAVES_DRAWN - 1);
    let href = |wave: usize| visit.href_with("wave", &wave.to_string()) + "#waves";
    let pager = pieces::pager(
        "Waves",
        &format!("Waves {first}–{last} of {}", plan.waves.len()),
        (first > 1).then(|| href(first.saturating_sub(WAVES_DRAWN).max(1))),
        (last < plan.waves.len()).then(|| href(last + 1)),
    );

    let picture = html! {
        p.muted {
            (counted(plan.open_tasks, "open task")) " in " (counted(plan.waves.len(), "wave")) ". "
            "The " span.critical { "critical path" } " holds "
            (plan.critical_path.points) " of " (plan.points) " points."
        }
        (draw(visit.site, &plan, &plan.waves[first - 1..last]))
        (pager)
    };
    Ok(html! {
        div #waves { (parts::card("Waves", picture)) }
        (table(visit, &plan)?)
    })
}

fn state(step: &Step) -> String {
    match step.status {
        TaskStatus::Ready if !step.ready => "waiting".into(),
        status => status.to_string(),
    }
}

fn critical(plan: &Analysis) -> HashSet<TaskId> {
    let path = plan.critical_path.tasks.iter();
    path.map(|step| step.id).collect()
}

/// From each wave: the critical path, then what the later ones wait for, then work under way.
fn chosen<'a>(waves: &'a [Wave], critical: &HashSet<TaskId>) -> Vec<Vec<&'a Step>> {
    let (mut chosen, mut awaited) = (Vec::new(), HashSet::<TaskId>::new());
    for wave in waves.iter().rev() {
        let mut steps: Vec<_> = wave.tasks.iter().collect();
        steps.sort_by_key(|step| {
            let id = &step.id;
            Reverse((
                critical.contains(id),
                awaited.contains(id),
                step.status.is_leased(),
            ))
        });
        steps.truncate(DRAWN_IN_A_WAVE);
        awaited.extend(steps.iter().flat_map(|step| step.after.iter().copied()));
        chosen.insert(0, steps);
    }
    chosen
}

fn draw(site: Site, plan: &Analysis, waves: &[Wave]) -> Markup {
    let critical = critical(plan);
    let chosen = chosen(waves, &critical);
    let (mut graph, mut columns) = (Graph::default(), Vec::new());
    // Each task's own node, or the one that counts it.
    let mut nodes = HashMap::new();

    for (column, (wave, steps)) in waves.iter().zip(&chosen).enumerate() {
        for step in steps {
            let node = Node {
                is_marked: critical.contains(&step.id),
                ..Node::of(site, step.id, &step.title, state(step))
            };
            nodes.insert(step.id, (graph.add(node), Stroke::Solid));
            columns.push(column);
        }
        if wave.tasks.len() > steps.len() {
            let rest = graph.add(rest_of(plan, wave, steps.len()));
            columns.push(column);
            for step in &wave.tasks {
                nodes.entry(step.id).or_insert((rest, Stroke::Faint));
            }
        }
    }

    for pair in plan.critical_path.tasks.windows(2) {
        if let (Some(from), Some(to)) = (nodes.get(&pair[0].id), nodes.get(&pair[1].id)) {
            let verb = "is on the critical path before";
            graph.join(from.0, verb, to.0, Stroke::Bold);
        }
    }
    for step in chosen.iter().flatten() {
        for (from, stroke) in step.after.iter().filter_map(|id| nodes.get(id)) {
            graph.join(*from, "before", nodes[&step.id].0, *stroke);
        }
    }

    let heading =
        |wave: &Wave| format!("Wave {} · {}", wave.wave, counted(wave.tasks.len(), "task"));
    let headings: Vec<_> = waves.iter().map(heading).collect();
    graph.draw_in(&columns, &headings, "The open tasks in waves")
}

fn rest_of(plan: &Analysis, wave: &Wave, drawn: usize) -> Node {
    let earlier = plan.waves.iter().take_while(|other| other.wave < wave.wave);
    let row: usize = earlier.map(|other| other.tasks.len()).sum();
    Node::crowd(
        counted(wave.tasks.len() - drawn, "more task"),
        "In the list below".into(),
        Some(format!("?offset={row}#all")),
    )
}

fn table(visit: &Visit, plan: &Analysis) -> Result<Markup> {
    let critical = critical(plan);
    let all = (plan.waves.iter()).flat_map(|wave| wave.tasks.iter().map(|step| (wave.wave, step)));
    let steps = pieces::rows(visit, all.collect())?;

    let rows = html! {
        @for (wave, step) in &steps.items {
            tr {
                td.muted { (wave) }
                td.wide {
                    (visit.site.titled(step.id, &line(&step.title)))
                    @if critical.contains(&step.id) { " " span.critical.small { "critical" } }
                    @if !step.holds.is_empty() { div.muted.small { (line(&joined(&step.holds))) } }
                }
                td { (parts::status(state(step))) }
                td.muted.small { (joined(&step.after)) }
            }
        }
    };
    Ok(html! {
        div #all { (parts::table("The open tasks", &["Wave", "Task", "Status", "After"], rows)) }
        (visit.pager(&steps))
    })
}

//! An epic's open work as a Mermaid or DOT graph, with the critical path in bold.

use std::collections::HashSet;

use cleo_core::decisions::pictures::GraphFormat::{self, Dot, Mermaid};
use cleo_core::decisions::pictures::{for_dot, for_mermaid};
use cleo_core::prelude::*;
use cleo_model::task::Task;

use super::work::OpenWork;

pub(super) fn draw(work: &OpenWork, format: GraphFormat) -> String {
    let path = work.schedule().critical_path();
    let critical: HashSet<_> = path.iter().map(|task| task.id).collect();

    let node = |task: &Task| {
        let (id, name) = (task.id, format!("{} {}", task.id, clipped(&task.title, 60)));
        let label = match format {
            Mermaid => for_mermaid(&name),
            Dot => for_dot(&name),
        };
        match (format, critical.contains(&id)) {
            (Mermaid, true) => format!("  {id}[\"{label}\"]:::critical"),
            (Mermaid, false) => format!("  {id}[\"{label}\"]"),
            (Dot, true) => format!("  {id} [label=\"{label}\", penwidth=3];"),
            (Dot, false) => format!("  {id} [label=\"{label}\"];"),
        }
    };
    let dependency = |(task, on): &(TaskId, TaskId)| {
        work.has(*on).then(|| match format {
            Mermaid => format!("  {on} --> {task}"),
            Dot => format!("  {on} -> {task};"),
        })
    };
    let part = |task: &Task| {
        let (id, parent) = (task.id, task.parent.filter(|parent| work.has(*parent))?);
        Some(match format {
            Mermaid => format!("  {id} -.->|part of| {parent}"),
            Dot => format!("  {id} -> {parent} [label=\"part of\", style=dashed];"),
        })
    };

    let (head, foot) = match format {
        Mermaid => ("flowchart LR", "  classDef critical stroke-width: 4px"),
        Dot => ("digraph waves {\n  rankdir=LR;\n  node [shape=box];", "}"),
    };
    let mut lines = vec![head.to_owned()];
    lines.extend(work.tasks.iter().map(node));
    lines.extend(work.dependencies.iter().filter_map(dependency));
    lines.extend(work.tasks.iter().filter_map(part));
    lines.push(foot.to_owned());
    lines.join("\n")
}

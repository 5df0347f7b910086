//! The decision log as a graph and as a table of contents. Titles stay text in each language.

use std::collections::HashMap;

use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::{Numbered, keyword};

use super::projection::relative;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&GRAPH, &TOC];

pub const GRAPH: Operation<Graph, Text> =
    Operation::query("pipeline.decision.graph", Tier::Rare, graph)
        .help("The decisions and their supersessions, as Mermaid or DOT")
        .example(r#"{"format":"dot"}"#);

pub const TOC: Operation<Toc, Text> = Operation::query("pipeline.decision.toc", Tier::Rare, toc)
    .help("A table of contents of the decision log, in markdown")
    .example(r#"{"from":"docs"}"#);

keyword! {
    #[derive(Default)]
    GraphFormat, "graph format" {
        #[default]
        Mermaid = "mermaid",
        Dot = "dot",
    }
}

params! {
    pub struct Graph {
        #[serde(default)]
        pub format: GraphFormat,
    }

    pub struct Toc {
        /// The folder that the links start from. Without it, the one that holds the log.
        pub from: Option<String>,
    }
}

results! {
    pub struct Text {
        pub text: String,
    }
}

fn graph(cx: &Query, args: Graph) -> Result<Text> {
    let decisions = cx.db.all_decisions()?;
    let links = cx.db.supersessions(
        &decisions
            .iter()
            .map(|decision| decision.id)
            .collect::<Vec<_>>(),
    )?;
    let amendments = super::filed::amendments_in(cx, decisions.iter());
    let node = |id: DecisionId| format!("adr{}", id.number());
    let label = |decision: &Decision| {
        format!(
            "{} {} ({})",
            decision.id,
            clipped(&decision.title, 80),
            decision.status
        )
    };
    let holds = |decision: &Decision| decision.status == DecisionStatus::Accepted;

    let mut lines = Vec::new();
    match args.format {
        GraphFormat::Mermaid => {
            lines.push("flowchart LR".to_owned());
            for decision in &decisions {
                let class = if holds(decision) { "" } else { ":::inactive" };
                lines.push(format!(
                    "  {}[\"{}\"]{class}",
                    node(decision.id),
                    for_mermaid(&label(decision))
                ));
            }
            for link in &links {
                let arrow = if link.in_effect {
                    "-->|superseded by|"
                } else {
                    "-.->|proposed successor|"
                };
                lines.push(format!(
                    "  {} {arrow} {}",
                    node(link.old_id),
                    node(link.new_id)
                ));
            }
            for link in &amendments {
                lines.push(format!(
                    "  {} -.->|amended by| {}",
                    node(link.old_id),
                    node(link.new_id)
                ));
            }
            lines.push("  classDef inactive stroke-dasharray: 4 4".to_owned());
        }
        GraphFormat::Dot => {
            lines.extend(
                [
                    "digraph decisions {",
                    "  rankdir=LR;",
                    "  node [shape=box];",
                ]
                .map(String::from),
            );
            for decision in &decisions {
                let style = if holds(decision) { "solid" } else { "dashed" };
                lines.push(format!(
                    "  {} [label=\"{}\", style={style}];",
                    node(decision.id),
                    for_dot(&label(decision))
                ));
            }
            for link in &links {
                let look = if link.in_effect {
                    "label=\"superseded by\""
                } else {
                    "label=\"proposed successor\", style=dashed"
                };
                lines.push(format!(
                    "  {} -> {} [{look}];",
                    node(link.old_id),
                    node(link.new_id)
                ));
            }
            for link in &amendments {
                let (old, new) = (node(link.old_id), node(link.new_id));
                lines.push(format!(
                    "  {old} -> {new} [label=\"amended by\", style=dotted];"
                ));
            }
            lines.push("}".to_owned());
        }
    }
    Ok(Text {
        text: lines.join("\n"),
    })
}

fn toc(cx: &Query, args: Toc) -> Result<Text> {
    let decisions = cx.db.all_decisions()?;
    let from = args.from.map_or_else(|| super::propose::folder(cx), Ok)?;
    let from = cleo_model::paths::normalised(&format!("{from}/README.md"));
    let views = super::view::views(cx.db, decisions)?;
    let files: HashMap<_, _> = views
        .iter()
        .map(|decision| (decision.id, decision.file.as_str()))
        .collect();
    let link = |id: &DecisionId| {
        format!(
            "[{id}]({})",
            for_url(&relative(&from, files.get(id).unwrap_or(&"")))
        )
    };

    let mut lines = [
        "# Decisions",
        "",
        "| Id | Title | Status | Date |",
        "|---|---|---|---|",
    ]
    .map(String::from)
    .to_vec();
    for decision in &views {
        let successors: Vec<_> = decision.superseded_by.iter().map(link).collect();
        let by = if successors.is_empty() {
            String::new()
        } else {
            format!(" by {}", successors.join(", "))
        };
        let (title, date) = (
            for_markdown(&decision.title),
            decision.date.as_deref().unwrap_or_default(),
        );
        lines.push(format!(
            "| {} | {title} | {}{by} | {date} |",
            link(&decision.id),
            decision.status
        ));
    }
    Ok(Text {
        text: lines.join("\n"),
    })
}

fn escaped(text: &str, special: &str, escape: impl Fn(char) -> String) -> String {
    text.chars()
        .map(|sign| {
            if special.contains(sign) {
                escape(sign)
            } else {
                sign.into()
            }
        })
        .collect()
}

pub fn for_mermaid(text: &str) -> String {
    escaped(text, "\"#&<>`%;[]{}|\\$", |sign| {
        format!("#{};", sign as u32)
    })
}

pub fn for_dot(text: &str) -> String {
    escaped(text, "\"\\", |sign| format!("\\{sign}")).replace('&', "&amp;")
}

fn for_markdown(text: &str) -> String {
    escaped(text, "\\`*_[]<>|&~$", |sign| format!("\\{sign}"))
}

fn for_url(path: &str) -> String {
    escaped(path, " ()<>|%#?:\"\\", |sign| {
        format!("%{:02X}", sign as u32)
    })
}

//! The two tools, described from the operations' declarations.

use std::collections::{BTreeMap, BTreeSet};

use cleo_core::calling::{AnyOperation, Kind, Parameter, Shape, Tier, all_operations, parse_json};
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::json;

/// The whole reply is at most 3,000 bytes; the rest is for the message around the tools.
const MOST_BYTES: usize = 2_800;

/// Of each operation's optional parameters. Fewer are listed when the room runs out.
const MOST_OPTIONAL: usize = 10;

/// Told once, and not with each list.
const PAGING: [&str; 2] = ["limit", "offset"];

pub fn tool_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Query => "cleo_query",
        Kind::Mutate => "cleo_mutate",
    }
}

/// An operation's name as a tool takes it: the domain, and the rest.
pub fn split(name: &str) -> (&str, &str) {
    name.split_once('.').unwrap_or((name, ""))
}

pub fn tools() -> Vec<Tool> {
    let with = |optional| vec![tool(Kind::Query, optional), tool(Kind::Mutate, optional)];
    let fits =
        |tools: &Vec<Tool>| serde_json::to_vec(tools).is_ok_and(|json| json.len() <= MOST_BYTES);
    let fullest = (1..=MOST_OPTIONAL).rev().map(with).find(fits);
    fullest.unwrap_or_else(|| with(0))
}

fn tool(kind: Kind, most_optional: usize) -> Tool {
    let everyday = everyday(kind, most_optional);
    let (description, annotations) = match kind {
        Kind::Query => (
            format!(
                "Read this project's decisions (ADRs) and tasks. Begin with session briefing.show.\n\
                 domain: operation(params), ? optional, [] list\n\
                 {everyday}\
                 Lists take limit, offset. admin help: tier 1 adds the lifecycle, 2 all; \
                 operation (like tasks.add) gives a schema."
            ),
            ToolAnnotations::new().read_only(true).open_world(false),
        ),
        Kind::Mutate => (
            format!(
                "Change tasks and decisions.\n\
                 {everyday}\
                 To propose a decision, see admin help tier 1. Only a person approves: \
                 if a reply has a handoff, give them its command and do other work."
            ),
            ToolAnnotations::new().read_only(false),
        ),
    };
    Tool::new(tool_name(kind), description, input_schema(kind)).with_annotations(annotations)
}

fn of_kind(kind: Kind) -> impl Iterator<Item = &'static dyn AnyOperation> {
    all_operations().filter(move |operation| operation.declaration().kind == kind)
}

fn input_schema(kind: Kind) -> JsonObject {
    let domains: BTreeSet<_> = of_kind(kind)
        .map(|operation| split(operation.declaration().name).0)
        .collect();
    rmcp::model::object(json!({
        "type": "object",
        "properties": {
            "domain": {"type": "string", "enum": domains},
            "operation": {"type": "string"},
            "params": {"type": "object", "additionalProperties": true},
        },
        "required": ["domain", "operation"],
    }))
}

/// A line for each domain.
fn everyday(kind: Kind, most_optional: usize) -> String {
    let mut domains = BTreeMap::<_, Vec<_>>::new();
    for operation in of_kind(kind) {
        let declared = operation.declaration();
        if matches!(declared.tier, Tier::Everyday) {
            let (domain, rest) = split(declared.name);
            let main = parameters(operation, most_optional, &PAGING);
            domains
                .entry(domain)
                .or_default()
                .push(format!("{rest}({main})"));
        }
    }
    let line = |(domain, calls): (_, Vec<_>)| format!("{domain}: {}\n", calls.join(" "));
    domains.into_iter().map(line).collect()
}

pub fn all_parameters(operation: &dyn AnyOperation) -> String {
    parameters(operation, usize::MAX, &[])
}

/// Like `title,depends[]?,…`: the required ones, then those of the example, then the others.
fn parameters(operation: &dyn AnyOperation, most_optional: usize, left_out: &[&str]) -> String {
    let example = parse_json(operation.declaration().example).unwrap_or_default();

    let (required, mut optional): (Vec<_>, Vec<_>) = Parameter::all_in(&operation.params_schema())
        .into_iter()
        .filter(|parameter| !left_out.contains(&parameter.name.as_str()))
        .partition(|parameter| parameter.is_required);
    optional.sort_by_key(|parameter| example.get(&parameter.name).is_none());

    let spell = |Parameter { name, shape, .. }: &Parameter, mark| {
        let list = if *shape == Shape::List { "[]" } else { "" };
        format!("{name}{list}{mark}")
    };
    let required = required.iter().map(|parameter| spell(parameter, ""));
    let listed = optional
        .iter()
        .take(most_optional)
        .map(|parameter| spell(parameter, "?"));
    let more = (optional.len() > most_optional).then(|| "…".to_owned());
    required
        .chain(listed)
        .chain(more)
        .collect::<Vec<_>>()
        .join(",")
}

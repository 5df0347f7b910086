//! The graph of decisions: which replaced which, and what rests on each.

use std::collections::HashMap;

use cleo_core::calling::Page;
use cleo_core::decisions::chains::{CHAINS, Chain, Chained, Chains, RESTING, Resting, RestingOn};
use cleo_model::cascade::ItemKind;
use cleo_model::decision::DecisionStatus;
use cleo_model::prose::{counted, joined};
use cleo_model::{DecisionId, ItemId, Result};
use maud::{Markup, html};

use super::graph::{Graph, Node, Stroke};
use super::pieces::{self, line};
use crate::web::layout::View;
use crate::web::parts::{self, Tone};
use crate::web::review::log::{self, Log};
use crate::web::site::{Section, Site};
use crate::web::visit::{PAGE_ROWS, Visit};

pub const CHAINS_ON_A_PAGE: u32 = 30;

/// Of each kind, in the picture of what rests on one decision.
const MOST_DRAWN: usize = 6;

/// A word to show in place of a decision's status.
type Standing<'a> = &'a dyn Fn(DecisionId) -> Option<String>;

pub fn all(visit: &Visit) -> Result<View> {
    let number = visit.text("page").and_then(|number| number.parse().ok());
    let number: u32 = number.unwrap_or(1).max(1);
    let wanted = Chains {
        limit: Some(CHAINS_ON_A_PAGE),
        offset: Some((number - 1).saturating_mul(CHAINS_ON_A_PAGE)),
        ..Chains::default()
    };
    let chains = visit.ask(&CHAINS, wanted)?;
    let log = Log::of(visit)?;
    let standing = |id| log.get(id).map(log::standing);
    Ok(view(
        visit.site,
        &chains.items,
        chains.total,
        number,
        &standing,
    ))
}

/// Where the graph's page of this number is. Pages count from 1.
pub fn href(site: Site, number: u32) -> String {
    match (site, number) {
        (_, 1) => site.href(Section::Graph).unwrap_or_default(),
        (Site::Desk(_), _) => format!("?page={number}"),
        (Site::Published, _) => format!("graph-{number}.html"),
    }
}

/// One page of `total` chains.
pub fn view(site: Site, chains: &[Chain], total: usize, number: u32, standing: Standing) -> View {
    let is_alone = |chain: &&Chain| matches!(&chain.decisions[..], [one] if one.resting.is_empty());
    let (alone, linked): (Vec<_>, Vec<_>) = chains.iter().partition(is_alone);

    let pages = total.div_ceil(CHAINS_ON_A_PAGE as usize);
    let previous = (number > 1).then(|| href(site, number - 1));
    let next = ((number as usize) < pages).then(|| href(site, number + 1));
    let explanation = match site {
        Site::Desk(_) => {
            "Arrows lead from a decision to its successor, dashed ones to a proposed one, and dotted ones to what amends it and to the work that rests on it."
        }
        Site::Published => {
            "Arrows lead from a decision to the one that replaced it, dashed ones to a proposed successor, and dotted ones to what amends it."
        }
    };

    let body = html! {
        (parts::heading("Graph", explanation))
        @if total == 0 {
            (parts::empty("No decisions yet", "Draft the first with `cleo adr new TITLE`."))
        }
        @if !linked.is_empty() {
            div.chains { @for chain in &linked { div.card { (overview(site, chain, standing)) } } }
        }
        @if !alone.is_empty() {
            h2 { "On their own" }
            div.tiles { @for chain in &alone { (node(site, &chain.decisions[0], standing)) } }
        }
        (pieces::pager("Pages", &format!("Page {number} of {pages}"), previous, next))
    };
    View::new(Section::Graph, "Graph", body)
}

fn node(site: Site, decision: &Chained, standing: Standing) -> Node {
    let state = standing(decision.id).unwrap_or_else(|| decision.status.to_string());
    Node::of(site, decision.id, &decision.title, state)
}

/// The chain's decisions are the graph's first nodes, in their order.
fn successions(site: Site, chain: &Chain, standing: Standing) -> Graph {
    let mut graph = Graph::default();
    let nodes: HashMap<_, _> = (chain.decisions.iter())
        .map(|decision| (decision.id, graph.add(node(site, decision, standing))))
        .collect();
    for link in &chain.successions {
        let holds = |it: &Chained| it.id == link.old_id && it.status == DecisionStatus::Accepted;
        let (verb, stroke) = match link.in_effect {
            true => ("is superseded by", Stroke::Solid),
            false if chain.decisions.iter().any(holds) => {
                ("would be superseded by", Stroke::Dashed)
            }
            false => ("was also to be superseded by", Stroke::Dashed),
        };
        graph.join(nodes[&link.old_id], verb, nodes[&link.new_id], stroke);
    }
    for link in &chain.amendments {
        graph.join(
            nodes[&link.old_id],
            "is amended by",
            nodes[&link.new_id],
            Stroke::Faint,
        );
    }
    graph
}

fn overview(site: Site, chain: &Chain, standing: Standing) -> Markup {
    let mut graph = successions(site, chain, standing);
    for (at, decision) in chain.decisions.iter().enumerate() {
        if !decision.resting.is_empty() {
            let work = graph.add(work_on(site, decision));
            graph.join(at, "carries", work, Stroke::Faint);
        }
    }
    let ids = chain.decisions.iter().map(|decision| decision.id);
    html! { (graph.draw(&format!("The chain of {}", joined(ids)))) (left_out(chain)) }
}

fn left_out(chain: &Chain) -> Markup {
    html! {
        @if chain.left_out > 0 {
            p.muted.small { "Further along this chain: " (counted(chain.left_out, "decision")) "." }
        }
    }
}

fn noun(kind: ItemKind) -> &'static str {
    match kind {
        ItemKind::Specification => "specification",
        ItemKind::Decomposition => "epic",
        ItemKind::Task => "task",
    }
}

fn work_on(site: Site, decision: &Chained) -> Node {
    let counts = (decision.resting.iter()).map(|(kind, count)| counted(*count, noun(*kind)));
    let counts = counts.map(|count| count.replace(' ', "\u{a0}"));
    let (name, tone) = match decision.awaits_reconciling {
        true => ("Work to reconcile", Tone::Waiting),
        false => ("Work", Tone::Plain),
    };
    let href = site.at(format!("/graph/{}", decision.id));
    Node {
        tone,
        ..Node::crowd(name.into(), joined(counts), Some(href))
    }
}

/// One decision's chain, and the work on it.
pub fn around(visit: &Visit) -> Result<View> {
    let (site, id) = (visit.site, visit.id::<DecisionId>()?);
    let wanted = Chains {
        decision_id: Some(id),
        ..Chains::default()
    };
    let chains = visit.ask(&CHAINS, wanted)?.items;
    let resting = |limit, offset| {
        let wanted = RestingOn {
            decision_id: id,
            limit: Some(limit),
            offset: Some(offset),
        };
        visit.ask(&RESTING, wanted)
    };
    let rows = resting(PAGE_ROWS, visit.offset())?;

    let log = Log::of(visit)?;
    let standing = |id| log.get(id).map(log::standing);
    let mut pictures = Vec::new();
    for chain in &chains {
        if chain.decisions.len() > 1 {
            pictures.push(parts::card("Its chain", overview(site, chain, &standing)));
        }
        if let Some(decision) = chain.decisions.first().filter(|_| rows.total > 0) {
            let picture =
                work(site, decision, &standing, resting)?.draw(&format!("What rests on {id}"));
            pictures.push(parts::card("What rests on it", picture));
        }
    }

    let title = format!("Around {id}");
    let body = html! {
        (parts::heading(&title, html! {
            @for decision in chains.iter().filter_map(|chain| chain.decisions.first()) {
                (site.titled(id, &decision.title)) (log.get(id).map(log::badges).unwrap_or_default())
            }
        }))
        @for picture in pictures { (picture) }
        @if rows.total == 0 {
            (parts::empty("Nothing rests on it", "Specifications, their tasks, and tasks on the paths that it governs appear here."))
        } @else {
            (table(site, &rows))
            (visit.pager(&rows))
        }
    };
    Ok(View::new(Section::Graph, title, body))
}

fn state(item: &Resting) -> &str {
    match item.needs_review {
        true => "needs_review",
        false => &item.status,
    }
}

/// `resting` takes a limit and an offset. Its items come kind by kind.
fn work(
    site: Site,
    decision: &Chained,
    standing: Standing,
    resting: impl Fn(u32, u32) -> Result<Page<Resting>>,
) -> Result<Graph> {
    let mut graph = Graph::default();
    let root = graph.add(node(site, decision, standing));
    let (mut nodes, mut offset) = (HashMap::<ItemId, _>::new(), 0);

    for (kind, &count) in &decision.resting {
        let drawn = resting(count.min(MOST_DRAWN) as u32, offset)?.items;
        let mut above = root;
        for item in &drawn {
            let at = graph.add(Node::of(site, item.id, &item.title, state(item)));
            let through = item.through.and_then(|through| nodes.get(&through));
            above = through.copied().unwrap_or(root);
            graph.join(above, "carries", at, Stroke::Solid);
            nodes.insert(item.id, at);
        }
        if count > drawn.len() {
            let name = counted(count - drawn.len(), &format!("more {}", noun(*kind)));
            let href = format!("?offset={}#all", offset as usize + drawn.len());
            let rest = graph.add(Node::crowd(name, "In the list below".into(), Some(href)));
            graph.join(above, "is followed by", rest, Stroke::Faint);
        }
        offset += count as u32;
    }
    Ok(graph)
}

fn table(site: Site, items: &Page<Resting>) -> Markup {
    let rows = html! {
        @for item in &items.items {
            tr {
                td { (site.titled(item.id, &line(&item.title))) }
                td.muted { (noun(item.kind)) }
                td { (parts::status(state(item))) }
            }
        }
    };
    html! { div #all { (parts::table("All that rests on it", &["Record", "Kind", "Status"], rows)) } }
}

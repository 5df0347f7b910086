//! A graph as inline SVG. Its nodes are HTML, so titles wrap and links work as anywhere else.

use cleo_model::prose::clipped;
use maud::{Markup, Render, html};

use super::layers::{self, Edge, NODE_HEIGHT, NODE_WIDTH, Point};
use crate::web::parts::Tone;
use crate::web::site::{Place, Site};

const HEADING_HEIGHT: i32 = 28;
const ARROW_LENGTH: i32 = 7;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stroke {
    Faint,
    Dashed,
    Solid,
    Bold,
}

impl Stroke {
    fn class(self) -> &'static str {
        match self {
            Self::Faint => "faint",
            Self::Dashed => "dashed",
            Self::Solid => "solid",
            Self::Bold => "bold",
        }
    }
}

/// A box that names a record, or stands for several.
pub struct Node {
    pub name: String,
    pub state: String,
    pub title: String,
    pub href: Option<String>,
    pub tone: Tone,
    pub is_marked: bool,
}

impl Node {
    pub fn of<Id>(site: Site, id: Id, title: &str, state: impl ToString) -> Self
    where
        Id: Into<Place> + ToString + Copy,
    {
        let state = state.to_string();
        Self {
            name: id.to_string(),
            tone: Tone::of(&state),
            state: state.to_lowercase().replace('_', " "),
            title: clipped(title, 120),
            href: site.href(id),
            is_marked: false,
        }
    }

    pub fn crowd(name: String, title: String, href: Option<String>) -> Self {
        Self {
            name,
            state: String::new(),
            title,
            href,
            tone: Tone::Plain,
            is_marked: false,
        }
    }
}

impl Render for Node {
    fn render(&self) -> Markup {
        html! {
            a.node.(self.tone.class()).crowd[self.state.is_empty()].marked[self.is_marked]
                href=[&self.href] title=(self.title) {
                span.node-head { b { (self.name) } " " span { (self.state) } }
                " "
                span.node-title { (self.title) }
            }
        }
    }
}

#[derive(Default)]
pub struct Graph {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// For each edge, its look and what it says in words.
    meanings: Vec<(Stroke, &'static str)>,
}

impl Graph {
    pub fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// `verb` makes a sentence of the two nodes' names. A repeated edge is left out.
    pub fn join(&mut self, from: usize, verb: &'static str, to: usize, stroke: Stroke) {
        if !self.edges.contains(&(from, to)) {
            self.edges.push((from, to));
            self.meanings.push((stroke, verb));
        }
    }

    pub fn draw(&self, label: &str) -> Markup {
        let columns = layers::columns_by_depth(self.nodes.len(), &self.edges);
        self.draw_in(&columns, &[], label)
    }

    /// With each node's column given, and a heading for each column.
    pub fn draw_in(&self, columns: &[usize], headings: &[String], label: &str) -> Markup {
        let layout = layers::lay_out(columns, &self.edges);
        let top = HEADING_HEIGHT * i32::from(!headings.is_empty());
        let (width, height) = (layout.width, layout.height + top);

        let strokes = self.meanings.iter().map(|(stroke, _)| *stroke);
        let mut routes: Vec<_> = strokes.zip(&layout.routes).collect();
        routes.sort_by_key(|(stroke, _)| *stroke);

        html! {
            figure.graph {
                svg role="group" aria-label=(label) width=(width) height=(height)
                    viewBox={ "0 " (-top) " " (width) " " (height) } {
                    @for (column, heading) in headings.iter().enumerate() {
                        text x=(layers::left_of(column)) y="-12" { (heading) }
                    }
                    @for (stroke, route) in routes {
                        g.edge.(stroke.class()) { (arrow(route)) }
                    }
                    @for (node, at) in self.nodes.iter().zip(&layout.nodes) {
                        foreignObject x=(at.x) y=(at.y) width=(NODE_WIDTH) height=(NODE_HEIGHT) {
                            (node)
                        }
                    }
                }
                figcaption.unseen {
                    @for ((from, to), (_, verb)) in self.edges.iter().zip(&self.meanings) {
                        (self.nodes[*from].name) " " (verb) " " (self.nodes[*to].name) ". "
                    }
                }
            }
        }
    }
}

/// Curves between columns, and runs straight through them.
fn arrow(route: &[Point]) -> Markup {
    let Some(tip) = route.last() else {
        return html! {};
    };
    let mut line = String::new();
    for [from, to] in route.as_chunks::<2>().0 {
        let end = to.x - ARROW_LENGTH;
        let (verb, bend) = (if line.is_empty() { 'M' } else { 'L' }, (from.x + end) / 2);
        line += &format!("{verb}{} {}", from.x, from.y);
        line += &format!("C{bend} {} {bend} {y} {end} {y}", from.y, y = to.y);
    }
    html! {
        path.line d=(line) {}
        path.tip d={ "M" (tip.x) " " (tip.y) "l-" (ARROW_LENGTH) " -4v8z" } {}
    }
}

//! The sections that a decision must have, found by their headings.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::markdown::{EXTENSIONS, Heading, Outline, ends_paragraph, name_of, plain, plain_line};
use crate::splice::at;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sections {
    pub context: Option<String>,
    pub options: Option<String>,
    pub decision: Option<String>,
    pub rationale: Option<String>,
    pub consequences: Option<String>,
    pub impact: Option<String>,
    /// The list items or sub-headings of `options`, as plain text.
    pub option_names: Vec<String>,
    pub positive: Vec<String>,
    pub negative: Vec<String>,
}

impl Sections {
    /// The required sections that are absent or empty.
    pub fn missing(&self) -> Vec<&'static str> {
        let required = [
            ("Context", &self.context),
            ("Options Evaluated", &self.options),
            ("Decision", &self.decision),
            ("Rationale", &self.rationale),
            ("Consequences", &self.consequences),
        ];
        let absent = required.into_iter().filter(|(_, text)| text.is_none());
        absent.map(|(name, _)| name).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Topic {
    Context,
    Options,
    Decision,
    Rationale,
    Consequences,
    Impact,
}

#[rustfmt::skip]
const NAMES: [(Topic, &[&str]); 6] = [
    (Topic::Context, &[
        "context", "context and problem statement", "problem statement", "problem", "background",
        "motivation",
    ]),
    (Topic::Options, &[
        "options evaluated", "options", "considered options", "options considered",
        "evaluated options", "alternatives", "alternatives considered", "considered alternatives",
        "alternative approaches", "rejected alternatives", "possible solutions",
        "pros and cons of the options",
    ]),
    (Topic::Decision, &[
        "decision", "decision outcome", "decisions", "the decision", "chosen option",
        "proposed decision", "outcome",
    ]),
    (Topic::Rationale, &["rationale", "decision rationale", "justification", "reasoning", "why"]),
    (Topic::Consequences, &[
        "consequences", "key consequences", "positive consequences", "negative consequences",
        "implications", "trade offs", "tradeoffs",
    ]),
    (Topic::Impact, &["downstream impact", "downstream impact traceability", "impact", "traceability"]),
];

const POSITIVE: &[&str] = &["positive", "positives", "good", "pros", "benefits"];
const NEGATIVE: &[&str] = &["negative", "negatives", "bad", "cons", "drawbacks"];

impl Topic {
    pub(super) fn named_exactly(name: &str) -> Option<Self> {
        let found = NAMES.iter().find(|(_, names)| names.contains(&name));
        found.map(|(topic, _)| *topic)
    }

    pub(super) fn of(name: &str) -> Option<Self> {
        let mut topics = NAMES.iter().map(|(topic, _)| *topic);
        topics.find(|topic| topic.rank(name).is_some())
    }

    /// How well a heading names this topic, the lowest best. It may be one of "A and B".
    fn rank(self, name: &str) -> Option<usize> {
        let (_, names) = NAMES.iter().find(|(topic, _)| *topic == self)?;
        let position = |name: &str| names.iter().position(|known| *known == name);
        position(name).or_else(|| name.split(" and ").find_map(position))
    }
}

/// Finds the sections of a body. One that holds only comments and headings counts as absent.
pub fn sections(body: &str) -> Sections {
    let outline = Outline::of(body, 0);
    let section = |topic| text_of(topic, body, &outline);
    let mut sections = Sections {
        context: section(Topic::Context),
        options: section(Topic::Options),
        decision: section(Topic::Decision),
        rationale: section(Topic::Rationale),
        consequences: section(Topic::Consequences),
        impact: section(Topic::Impact),
        ..Sections::default()
    };
    sections.option_names = option_names(sections.options.as_deref().unwrap_or_default());

    let consequences = sections.consequences.as_deref().unwrap_or_default();
    sections.positive = effects(consequences, POSITIVE);
    sections.negative = effects(consequences, NEGATIVE);
    sections
}

fn text_of(topic: Topic, body: &str, outline: &Outline) -> Option<String> {
    let rank = |heading: &Heading| {
        // "Decision: use SQLite" and "Rationale (short)" are named by their first part.
        let source = at(body, &heading.content).replace('&', "and");
        let lead = source.split([':', '(', '—']).next().unwrap_or_default();
        let rank = topic.rank(&heading.name);
        rank.or_else(|| topic.rank(&name_of(lead)))
    };
    let headings = outline.headings.iter();
    let mut named: Vec<_> = headings.filter_map(|h| Some((rank(h)?, h))).collect();
    named.sort_by_key(|(rank, heading)| (heading.level, *rank));

    let filled =
        |heading: &Heading| has_content(at(body, &(heading.span.end..heading.section_end)));
    let (_, best) = named.iter().find(|(_, heading)| filled(heading))?;
    // MADR 2 has no heading above its two lists of consequences.
    let is_half =
        |h: &Heading| matches!(&*h.name, "positive consequences" | "negative consequences");
    let text = if is_half(best) {
        let halves = named
            .iter()
            .filter(|(_, h)| is_half(h) && h.level == best.level);
        let halves = halves.map(|(_, h)| at(body, &(h.span.start..h.section_end)));
        halves.collect()
    } else {
        at(body, &(best.span.end..best.section_end)).to_owned()
    };
    Some(text.trim().to_owned())
}

fn has_content(markdown: &str) -> bool {
    let mut in_heading = false;
    let mut html = String::new();
    for event in Parser::new_ext(markdown, EXTENSIONS) {
        match event {
            Event::Start(Tag::Heading { .. }) => in_heading = true,
            Event::End(TagEnd::Heading(_)) => in_heading = false,
            Event::Html(source) => html.push_str(&source),
            Event::Start(Tag::Image { .. }) => return true,
            Event::Text(text) | Event::Code(text) if !in_heading && !text.trim().is_empty() => {
                return true;
            }
            _ => {}
        }
    }
    // A block that starts with a comment runs to the end of the line, text and all.
    let mut uncommented = html.split("-->").filter_map(|p| p.split("<!--").next());
    uncommented.any(|text| !text.trim().is_empty())
}

fn option_names(options: &str) -> Vec<String> {
    let headings = Outline::of(options, 0).headings;
    let above = headings.first().map_or(options.len(), |h| h.span.start);
    let listed = items(at(options, &(0..above)));
    if !listed.is_empty() {
        return listed;
    }
    let top = headings.iter().map(|heading| heading.level).min();
    let named = headings.iter().filter(|heading| Some(heading.level) == top);
    named.map(|h| plain_line(at(options, &h.content))).collect()
}

/// The consequences under a heading, or in a bullet, that starts with one of `words`.
fn effects(consequences: &str, words: &[&str]) -> Vec<String> {
    let is_marked = |name: &str| words.contains(&name.split(' ').next().unwrap_or_default());
    let mut effects = Vec::new();
    let mut read_up_to = 0;
    for heading in Outline::of(consequences, 0).headings {
        if is_marked(&heading.name) && heading.span.start >= read_up_to {
            read_up_to = heading.section_end;
            let text = at(consequences, &(heading.span.end..heading.section_end));
            let listed = items(text);
            let paragraph = listed.is_empty().then(|| super::first_paragraph(text));
            effects.extend(
                listed
                    .into_iter()
                    .chain(paragraph)
                    .filter(|e| !e.is_empty()),
            );
        }
    }
    if !effects.is_empty() {
        return effects;
    }

    let bullets = items(consequences).into_iter().filter_map(|item| {
        let (verdict, reason) = item.split_once([',', ':'])?;
        let reason = reason.trim().trim_start_matches("because ").to_owned();
        words.contains(&name_of(verdict).as_str()).then_some(reason)
    });
    bullets.collect()
}

/// The first paragraph of each outermost list item.
fn items(markdown: &str) -> Vec<String> {
    let mut items = Vec::new();
    let mut current: Option<Vec<Event>> = None;
    let mut depth = 0_usize;
    for event in Parser::new_ext(markdown, EXTENSIONS) {
        if ends_paragraph(&event) {
            items.extend(current.take().map(|events| plain(events.into_iter())));
        }
        match event {
            Event::Start(Tag::List(_)) => depth += 1,
            Event::End(TagEnd::List(_)) => depth = depth.saturating_sub(1),
            Event::Start(Tag::Item) if depth == 1 => current = Some(Vec::new()),
            event => {
                if let Some(events) = &mut current {
                    events.push(event);
                }
            }
        }
    }
    items.retain(|item| !item.is_empty());
    items
}

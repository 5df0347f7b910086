//! What GitHub does to a text once it is parsed: bare links, anchors, and the place of footnotes.

use std::collections::{BTreeMap, HashMap};

use linkify::{LinkFinder, LinkKind};
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, LinkType, Tag, TagEnd};

use super::{Audience, Resolve, Target, is_relative};

pub fn finished<'a>(
    events: impl Iterator<Item = Event<'a>>,
    audience: Audience,
    resolve: Resolve,
) -> Vec<Event<'a>> {
    let mut events = with_footnotes_last(events, audience);
    if audience == Audience::Public {
        drop_comments_of_diagrams(&mut events);
    }
    with_anchors(with_bare_links(with_images(events, resolve)))
}

/// A line that begins with `%%` is a comment, unless `{` makes it a directive.
pub fn drop_comments_of_diagrams(events: &mut [Event]) {
    let mut is_diagram = false;
    for event in events {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                is_diagram = info.split_whitespace().next() == Some("mermaid")
            }
            Event::End(TagEnd::CodeBlock) => is_diagram = false,
            Event::Text(source) if is_diagram => {
                let is_kept = |line: &&str| {
                    (line.trim_start().strip_prefix("%%")).is_none_or(|rest| rest.starts_with('{'))
                };
                *source = String::from_iter(source.split_inclusive('\n').filter(is_kept)).into();
            }
            _ => {}
        }
    }
}

fn link(url: &str) -> Event<'static> {
    Event::Start(Tag::Link {
        link_type: LinkType::Inline,
        dest_url: url.to_owned().into(),
        title: "".into(),
        id: "".into(),
    })
}

/// In the order in which the text refers to them. Only an approver sees those to which nothing refers.
pub fn with_footnotes_last<'a>(
    events: impl Iterator<Item = Event<'a>>,
    audience: Audience,
) -> Vec<Event<'a>> {
    // As an id, the bare label could be a heading's too.
    let id_of = |label: &str| format!("fn:{}", label.to_lowercase());
    let (mut text, mut notes, mut open) = (Vec::new(), Vec::<(String, Vec<_>)>::new(), Vec::new());
    let mut places = HashMap::new();
    for mut event in events {
        match &mut event {
            Event::FootnoteReference(label) => {
                let next = places.len();
                places.entry(id_of(label)).or_insert(next);
                *label = id_of(label).into();
            }
            Event::Start(Tag::FootnoteDefinition(label)) => {
                open.push(notes.len());
                notes.push((id_of(label), Vec::new()));
                *label = id_of(label).into();
            }
            _ => {}
        }
        let ends_note = event == Event::End(TagEnd::FootnoteDefinition);
        match open.last() {
            Some(&note) => notes[note].1.push(event),
            None => text.push(event),
        }
        if ends_note {
            open.pop();
        }
    }

    let mut ordered = BTreeMap::<_, Vec<_>>::new();
    for (id, events) in notes {
        let unused = (audience == Audience::Approver).then_some(usize::MAX);
        if let Some(place) = places.get(&id).copied().or(unused) {
            ordered.entry(place).or_default().extend(events);
        }
    }
    text.extend((!ordered.is_empty()).then_some(Event::Rule));
    text.extend(ordered.into_values().flatten());
    text
}

/// An image that is not in the repository becomes a link, since nothing is fetched from elsewhere.
fn with_images<'a>(events: Vec<Event<'a>>, resolve: Resolve) -> Vec<Event<'a>> {
    let is_here = |url: &str| is_relative(url) && resolve(Target::Image, url).is_some();
    let (mut all, mut ends) = (Vec::new(), Vec::new());
    for event in events {
        match &event {
            Event::Start(Tag::Image { dest_url, .. }) if !is_here(dest_url) => {
                // A badge stands in a link already.
                let is_bare = ends.is_empty();
                all.extend(is_bare.then(|| link(dest_url)));
                all.push(Event::Text("Image: ".into()));
                ends.push(is_bare.then_some(TagEnd::Link));
            }
            Event::Start(tag @ (Tag::Image { .. } | Tag::Link { .. })) => {
                ends.push(Some(tag.to_end()));
                all.push(event);
            }
            Event::End(TagEnd::Image | TagEnd::Link) => {
                all.extend(ends.pop().flatten().map(Event::End))
            }
            Event::TaskListMarker(done) => {
                all.push(Event::Text(if *done { "☑ " } else { "☐ " }.into()))
            }
            _ => all.push(event),
        }
    }
    all
}

fn with_bare_links(events: Vec<Event>) -> Vec<Event> {
    let mut finder = LinkFinder::new();
    finder.url_must_have_scheme(false);
    let (mut all, mut closed) = (Vec::new(), 0_usize);
    for event in events {
        match &event {
            Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::CodeBlock(_)) => closed += 1,
            Event::End(TagEnd::Link | TagEnd::Image | TagEnd::CodeBlock) => closed -= 1,
            Event::Text(text) if closed == 0 && MARKS.iter().any(|mark| text.contains(mark)) => {
                for span in finder.spans(text) {
                    let words = Event::Text(span.as_str().to_owned().into());
                    match span.kind().and_then(|kind| address(kind, span.as_str())) {
                        Some(url) => all.extend([link(&url), words, Event::End(TagEnd::Link)]),
                        None => all.push(words),
                    }
                }
                continue;
            }
            _ => {}
        }
        all.push(event);
    }
    all
}

/// A text without any of these holds no bare link.
const MARKS: [&str; 3] = ["://", "www.", "@"];

fn address(kind: &LinkKind, words: &str) -> Option<String> {
    match kind {
        LinkKind::Email => Some(format!("mailto:{words}")),
        _ if words.starts_with("www.") => Some(format!("http://{words}")),
        _ => (words.starts_with("http://") || words.starts_with("https://")).then(|| words.into()),
    }
}

/// Gives each heading the id that GitHub would. The page has its own first heading.
fn with_anchors(mut events: Vec<Event>) -> Vec<Event> {
    let (mut uses, mut start, mut words) = (HashMap::<String, usize>::new(), None, String::new());
    for place in 0..events.len() {
        match &events[place] {
            Event::Start(Tag::Heading { .. }) => (start, words) = (Some(place), String::new()),
            Event::Text(text) | Event::Code(text) if start.is_some() => words += text,
            Event::End(TagEnd::Heading(level)) => {
                let level = HeadingLevel::H2.max(*level);
                let mut slug = words.trim().to_lowercase().replace(' ', "-");
                slug.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
                let earlier = uses
                    .entry(slug.clone())
                    .and_modify(|count| *count += 1)
                    .or_default();
                if *earlier > 0 {
                    slug = format!("{slug}-{earlier}");
                }
                events[place] = Event::End(TagEnd::Heading(level));
                if let Some(start) = start.take() {
                    events[start] = Event::Start(Tag::Heading {
                        level,
                        id: Some(slug.into()),
                        classes: Vec::new(),
                        attrs: Vec::new(),
                    });
                }
            }
            _ => {}
        }
    }
    events
}

//! Users' markdown, in GitHub's flavour, as HTML that can do nothing.

use std::borrow::Cow;
use std::collections::HashMap;

use ammonia::{UrlRelative, UrlRelativeEvaluate};
use cleo_formats::plain::{self, CodeBlocks};
use linkify::{LinkFinder, LinkKind};
use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{
    Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, TextMergeStream,
};

use super::parts;

/// Cleaning takes time by the square of the depth, so a text past these is not laid out.
const MOST_DEPTH: usize = 64;
const MOST_TAGS: usize = 10_000;

const GITHUB: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_GFM);

/// Without attributes, these can hide nothing.
const PLAIN_TAGS: &[&str] = &[
    "b", "br", "code", "em", "i", "kbd", "mark", "strong", "sub", "sup", "u",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    /// A person approves all of a text, so HTML that could hide words is shown and not obeyed.
    Approver,
    /// What GitHub would hide, such as a comment, is left out.
    Public,
}

/// Gives the address for a relative link or image.
pub type Resolve<'a> = &'a (dyn Fn(&str) -> Option<String> + Sync);

/// A link into the repository leads nowhere here, so it stays text.
pub fn markdown(text: &str) -> Markup {
    markdown_for(Audience::Approver, text, &|_| None)
}

pub fn markdown_for(audience: Audience, text: &str, resolve: Resolve) -> Markup {
    if is_too_intricate(Parser::new_ext(text, GITHUB)) {
        return match audience {
            Audience::Approver => parts::verbatim(text),
            Audience::Public => html! { p { (plain::text(text, CodeBlocks::Kept)) } },
        };
    }
    let parser = Parser::new_ext(text, GITHUB);

    // A link's definition is otherwise shown nowhere, which makes it a place to hide words.
    let definitions = parser.reference_definitions().iter();
    let mut definitions: Vec<_> = definitions.map(|(_, it)| it.span.clone()).collect();
    definitions.sort_by_key(|span| span.start);

    let events = with_images(TextMergeStream::new(parser), resolve);
    let events = with_anchors(with_bare_links(events)).into_iter();
    let mut raw = String::new();
    pulldown_cmark::html::push_html(
        &mut raw,
        events.map(|event| match audience {
            Audience::Approver => visible(event),
            Audience::Public => event,
        }),
    );
    html! {
        div.prose {
            (PreEscaped(cleaned(&raw, resolve)))
            @if audience == Audience::Approver && !definitions.is_empty() {
                p { samp { @for span in definitions { (text.get(span).unwrap_or_default()) "\n" } } }
            }
        }
    }
}

fn is_too_intricate(mut events: Parser) -> bool {
    let (mut depth, mut tags) = (0, 0);
    events.any(|event| {
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            Event::Html(html) | Event::InlineHtml(html) => tags += html.matches('<').count(),
            _ => {}
        }
        depth > MOST_DEPTH || tags > MOST_TAGS
    })
}

fn is_relative(url: &str) -> bool {
    ammonia::Url::parse(url).is_err() && !url.trim_start().starts_with("//")
}

fn link(url: &str) -> Event<'static> {
    Event::Start(Tag::Link {
        link_type: LinkType::Inline,
        dest_url: url.to_owned().into(),
        title: "".into(),
        id: "".into(),
    })
}

/// An image that is not in the repository becomes a link, since nothing is fetched from elsewhere.
fn with_images<'a>(events: impl Iterator<Item = Event<'a>>, resolve: Resolve) -> Vec<Event<'a>> {
    let is_here =
        |url: &str| is_relative(url) && resolve(url).is_some_and(|it| !it.starts_with("http"));
    let (mut all, mut ends) = (Vec::new(), Vec::new());
    for event in events {
        match &event {
            Event::Start(Tag::Image { dest_url, .. }) if !is_here(dest_url) => {
                all.extend([link(dest_url), Event::Text("Image: ".into())]);
                ends.push(TagEnd::Link);
            }
            Event::Start(Tag::Image { .. }) => {
                all.push(event);
                ends.push(TagEnd::Image);
            }
            Event::End(TagEnd::Image) => all.extend(ends.pop().map(Event::End)),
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
    finder.kinds(&[LinkKind::Url]);
    let (mut all, mut closed) = (Vec::new(), 0_usize);
    for event in events {
        match &event {
            Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::CodeBlock(_)) => closed += 1,
            Event::End(TagEnd::Link | TagEnd::Image | TagEnd::CodeBlock) => closed -= 1,
            Event::Text(text) if closed == 0 && text.contains("://") => {
                for span in finder.spans(text) {
                    let words = Event::Text(span.as_str().to_owned().into());
                    match span.kind() {
                        Some(_) => {
                            all.extend([link(span.as_str()), words, Event::End(TagEnd::Link)])
                        }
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

fn visible(event: Event) -> Event {
    let is_plain = |tag: &str| PLAIN_TAGS.contains(&tag.trim_matches(['<', '>', '/', ' ']));
    match event {
        Event::InlineHtml(ref tag) if is_plain(tag) => event,
        Event::Html(source) | Event::InlineHtml(source) => Event::Text(source),
        Event::Start(Tag::HtmlBlock) => Event::Html("<p><samp>".into()),
        Event::End(TagEnd::HtmlBlock) => Event::Html("</samp></p>".into()),
        other => other,
    }
}

fn cleaned(raw: &str, resolve: Resolve) -> String {
    let mut cleaner = ammonia::Builder::default();
    for tag in ["h2", "h3", "h4", "h5", "h6", "div", "a"] {
        cleaner.add_tag_attributes(tag, ["id"]);
    }
    for tag in ["code", "blockquote", "div", "sup"] {
        cleaner.add_tag_attributes(tag, ["class"]);
    }
    cleaner
        .add_tag_attributes("a", ["name"])
        .add_tag_attributes("details", ["open"])
        .attribute_filter(|_, attribute, value| {
            let is_ours =
                |start: &&str| value.starts_with(start) && !value.contains(char::is_whitespace);
            let is_allowed = match attribute {
                "class" => ["language-", "markdown-alert-", "footnote-"]
                    .iter()
                    .any(is_ours),
                "src" => is_relative(value),
                _ => true,
            };
            is_allowed.then_some(value.into())
        })
        .url_relative(UrlRelative::Custom(Box::new(Resolver(resolve))))
        .set_tag_attribute_value("pre", "tabindex", "0")
        .set_tag_attribute_value("table", "tabindex", "0")
        .clean(raw)
        .to_string()
}

struct Resolver<'a>(Resolve<'a>);

impl<'a> UrlRelativeEvaluate<'a> for Resolver<'a> {
    fn evaluate<'url>(&self, url: &'url str) -> Option<Cow<'url, str>> {
        match url {
            _ if url.starts_with('#') => Some(url.into()),
            _ if url.starts_with("//") => Some(format!("https:{url}").into()),
            _ => self.0(url).map(Cow::Owned),
        }
    }
}

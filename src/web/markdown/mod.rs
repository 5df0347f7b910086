//! Users' markdown, in GitHub's flavour, as HTML that can do nothing.

mod clean;
mod github;
mod unseen;

use std::sync::atomic::{AtomicUsize, Ordering};

use cleo_formats::plain::{self, CodeBlocks};
use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, Options, Parser, TextMergeStream};

use super::parts;

/// Cleaning takes time by the square of the depth, so a text past these is not laid out.
const MOST_DEPTH: usize = 64;
const MOST_TAGS: usize = 10_000;

/// An image may stand in the page itself, once for each time that the text names it.
const MOST_ADDRESS_BYTES: usize = 64 << 20;

const GITHUB: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_GFM);

#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    /// A person approves all of a text, so HTML that could hide words is shown and not obeyed.
    Approver,
    /// What GitHub would hide, such as a comment, is left out.
    Public,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Link,
    Image,
}

/// Gives the address for a relative link or image.
pub type Resolve<'a> = &'a (dyn Fn(Target, &str) -> Option<String> + Sync);

/// A link into the repository leads nowhere here, so it stays text.
pub fn markdown(text: &str) -> Markup {
    markdown_for(Audience::Approver, text, &|_, _| None)
}

pub fn markdown_for(audience: Audience, text: &str, resolve: Resolve) -> Markup {
    let parser = || Parser::new_ext(text, GITHUB);
    if is_too_intricate(parser()) {
        return match audience {
            Audience::Approver => parts::verbatim(text),
            Audience::Public => html! { p { (public_words(text)) } },
        };
    }

    let events = TextMergeStream::new(parser());
    let events = github::finished(events, audience, &within_bounds(resolve));
    let (events, left_out) = match audience {
        Audience::Approver => (
            events.into_iter().map(unseen::html_as_text).collect(),
            unseen::lines_left_out(text, parser()),
        ),
        Audience::Public => (events, Vec::new()),
    };
    let mut raw = String::new();
    pulldown_cmark::html::push_html(&mut raw, events.into_iter());
    html! {
        div.prose {
            (PreEscaped(clean::cleaned(&raw, &within_bounds(resolve))))
            @if !left_out.is_empty() {
                p.muted.small { "Lines with words that do not show above:" }
                p { samp { (left_out.join("\n")) } }
            }
        }
    }
}

/// The words that the public is shown, without their marks.
pub fn public_words(text: &str) -> String {
    let events = TextMergeStream::new(Parser::new_ext(text, GITHUB));
    let mut events = github::with_footnotes_last(events, Audience::Public);
    github::drop_comments_of_diagrams(&mut events);
    plain::words(events, CodeBlocks::Kept)
}

fn within_bounds(resolve: Resolve) -> impl Fn(Target, &str) -> Option<String> + Sync {
    let spent = AtomicUsize::new(0);
    move |target, url| {
        if target == Target::Image && spent.load(Ordering::Relaxed) > MOST_ADDRESS_BYTES {
            return None;
        }
        let address = resolve(target, url)?;
        spent.fetch_add(address.len(), Ordering::Relaxed);
        Some(address)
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

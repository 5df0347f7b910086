//! Users' markdown as HTML that can do nothing.

use std::borrow::Cow;

use ammonia::{UrlRelative, UrlRelativeEvaluate};
use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::parts;

/// Cleaning takes time by the square of the depth, so a deeper text is shown as it was typed.
const MOST_DEPTH: usize = 64;

/// A link into the repository leads nowhere here, so it stays text.
pub fn markdown(text: &str) -> Markup {
    markdown_linking(text, |_| None)
}

/// `resolve` gives the address for a relative link.
pub fn markdown_linking(
    text: &str,
    resolve: impl Fn(&str) -> Option<String> + Send + Sync,
) -> Markup {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    if is_too_deep(Parser::new_ext(text, options)) {
        return parts::verbatim(text);
    }
    let parser = Parser::new_ext(text, options);

    // A link's definition is otherwise shown nowhere, which makes it a place to hide words.
    let definitions = parser.reference_definitions().iter();
    let mut definitions: Vec<_> = definitions.map(|(_, it)| it.span.clone()).collect();
    definitions.sort_by_key(|span| span.start);

    let mut raw = String::new();
    pulldown_cmark::html::push_html(&mut raw, parser.map(visible));

    let clean = ammonia::Builder::default()
        .url_relative(UrlRelative::Custom(Box::new(Resolver(resolve))))
        .set_tag_attribute_value("pre", "tabindex", "0")
        .set_tag_attribute_value("table", "tabindex", "0")
        .clean(&raw)
        .to_string();
    html! {
        div.prose {
            (PreEscaped(clean))
            @if !definitions.is_empty() {
                p { samp { @for span in definitions { (text.get(span).unwrap_or_default()) "\n" } } }
            }
        }
    }
}

fn is_too_deep(mut events: Parser) -> bool {
    let mut depth = 0;
    events.any(|event| {
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        depth > MOST_DEPTH
    })
}

struct Resolver<F>(F);

impl<'a, F: Fn(&str) -> Option<String> + Send + Sync + 'a> UrlRelativeEvaluate<'a> for Resolver<F> {
    fn evaluate<'url>(&self, url: &'url str) -> Option<Cow<'url, str>> {
        self.0(url).map(Cow::Owned)
    }
}

/// A person approves all of a text, so its HTML is shown and not obeyed: a comment would hide words.
/// An image becomes a link, since nothing is fetched from elsewhere.
fn visible(event: Event) -> Event {
    match event {
        Event::InlineHtml(tag) if matches!(&*tag, "<br>" | "<br/>" | "<br />") => Event::HardBreak,
        Event::Html(source) | Event::InlineHtml(source) => Event::Text(source),
        Event::Start(Tag::HtmlBlock) => Event::Html("<p><samp>".into()),
        Event::End(TagEnd::HtmlBlock) => Event::Html("</samp></p>".into()),
        Event::Start(Tag::Image { dest_url, .. }) => {
            let link =
                html! { (PreEscaped("<a href=\"")) (*dest_url) (PreEscaped("\">")) "Image: " };
            Event::Html(link.into_string().into())
        }
        Event::End(TagEnd::Image) => Event::End(TagEnd::Link),
        Event::TaskListMarker(done) => Event::Text(if done { "☑ " } else { "☐ " }.into()),
        // The page has its own first heading.
        Event::Start(Tag::Heading {
            level: HeadingLevel::H1,
            ..
        }) => Event::Html("<h2>".into()),
        Event::End(TagEnd::Heading(HeadingLevel::H1)) => Event::Html("</h2>".into()),
        other => other,
    }
}

//! The last look at an act, in the words that a terminal would show, and carrying it out.

use cleo_core::calling::{Call, Page, window};
use cleo_model::Result;
use maud::{Markup, html};

use super::deed;
use super::offer::{Click, Offer};
use crate::web::forms::FROM_FIELD;
use crate::web::layout::View;
use crate::web::markdown::markdown;
use crate::web::outcome::Done;
use crate::web::parts;
use crate::web::site::{Place, Section};
use crate::web::visit::Visit;

const PAGE_LINES: u32 = 1_000;

/// Before each line of a record's own text, in a preview.
const QUOTE: &str = "  │ ";
const DIFF: &str = "  ┆ ";

pub fn page(visit: &Visit) -> Result<View> {
    let offer = Offer::of(visit, visit.fields.clone(), &mut |_| Ok(()))?;
    let act = &offer.question.act;
    let lines = act.preview.iter().map(String::as_str).collect();
    let lines = Page::cut(lines, window(Some(PAGE_LINES), Some(visit.offset()))?);

    let body = html! {
        (parts::heading(&act.headline, "Nothing has changed yet. Read what this does, then confirm it."))
        section.card.narrow.wrapped aria-label="What this does" {
            (preview(&lines.items))
            (visit.pager_by(PAGE_LINES, &lines))
        }
        section.card.narrow.ruling aria-label="Confirm" {
            (offer.button(visit))
            p { a href=(visit.site.at(way_back(visit))) { "Leave it as it is" } }
        }
    };
    Ok(View {
        is_held: true,
        ..View::new(Section::Inbox, &act.headline, body)
    })
}

fn way_back(visit: &Visit) -> String {
    let from = visit.text(FROM_FIELD).filter(|from| from.starts_with('/'));
    from.map_or_else(|| Place::from(Section::Inbox).path(), str::to_owned)
}

/// Quoted lines are markdown or a diff, indented ones are columns, and the others are sentences.
fn preview(lines: &[&str]) -> Markup {
    let shape = |line: &str| {
        [QUOTE, DIFF, " "]
            .into_iter()
            .find(|start| line.starts_with(start))
    };
    let unindented = |block: &[&str], indent: &str| {
        let lines = block.iter().map(|line| &line[indent.len()..]);
        lines.collect::<Vec<_>>().join("\n")
    };
    html! {
        @for block in lines.chunk_by(|one, next| shape(one) == shape(next)) {
            @match shape(block[0]) {
                Some(QUOTE) => div.card { (markdown(&unindented(block, QUOTE))) },
                Some(DIFF) => (parts::diff(&unindented(block, DIFF))),
                Some(_) => ul.columns { @for line in block { li { (line.trim_start()) } } },
                None => @for line in block.iter().filter(|line| !line.is_empty()) { p { (line) } },
            }
        }
    }
}

pub fn submit(visit: &Visit) -> Result<Done> {
    let click = Click::of(visit);
    let call = Call {
        dry_run: false,
        person: &click,
    };
    let reply = deed::read(visit, &visit.fields)?.perform(visit.cleo, call);
    reply.outcome?;

    Ok(Done {
        headline: click
            .answered
            .take()
            .unwrap_or("Nothing was left to do.".into()),
        warnings: reply.warnings,
        path: Place::from(Section::Inbox).path(),
    })
}

//! The list of decisions, with a file for each of its pages.

use cleo_core::decisions::text::summary_of;
use cleo_model::prose::counted;
use maud::{Markup, html};

use super::SITE;
use super::log::{Entry, Log};
use crate::web::layout::View;
use crate::web::pages::pieces;
use crate::web::parts;
use crate::web::review::log::Row;
use crate::web::site::Section;

const ROWS: usize = 100;

/// Pages count from 1.
fn file(number: usize) -> Option<String> {
    match number {
        0 => None,
        1 => SITE.href(Section::Decisions),
        _ => Some(format!("index-{number}.html")),
    }
}

/// Each with its file's name.
pub fn pages(log: &Log) -> impl Iterator<Item = (Option<String>, View)> {
    let count = log.entries.len().div_ceil(ROWS).max(1);
    let total = counted(log.entries.len(), "decision");

    let mut rows = log.entries.values().rev();
    (1..=count).map(move |number| {
        let next = file(number + 1).filter(|_| number < count);
        let body = html! {
            (parts::heading("Decisions", format!("{total}, the highest number first.")))
            @if !log.entries.is_empty() {
                ul.inbox.log { @for decision in rows.by_ref().take(ROWS) { (row(decision)) } }
            }
            (pieces::pager("Pages", &format!("Page {number} of {count}"), file(number - 1), next))
        };
        let view = View::new(Section::Decisions, "Decisions", body);
        (file(number), view)
    })
}

fn row(entry: &Entry) -> Markup {
    let row = Row {
        id: entry.id,
        title: &entry.document.title,
        badges: entry.badges(),
        summary: &summary_of(&entry.document),
        successors: &entry.replaced_by,
        date: entry.document.date.as_deref(),
    };
    row.draw(SITE)
}

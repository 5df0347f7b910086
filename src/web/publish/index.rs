//! The list of decisions, with a file for each of its pages.

use cleo_model::prose::counted;
use maud::html;

use super::SITE;
use crate::web::layout::View;
use crate::web::pages::pieces;
use crate::web::parts;
use crate::web::review::log::{self, Log};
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
    let count = log.decisions.len().div_ceil(ROWS).max(1);
    let total = counted(log.decisions.len(), "decision");

    (1..=count).map(move |number| {
        let rows = log.decisions.iter().rev().skip((number - 1) * ROWS);
        let next = file(number + 1).filter(|_| number < count);
        let body = html! {
            (parts::heading("Decisions", format!("{total}, newest first.")))
            @if !log.decisions.is_empty() {
                ul.inbox.log { @for decision in rows.take(ROWS) { (log::row(SITE, decision)) } }
            }
            (pieces::pager("Pages", &format!("Page {number} of {count}"), file(number - 1), next))
        };
        let view = View::new(Section::Decisions, "Decisions", body);
        (file(number), view)
    })
}

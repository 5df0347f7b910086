//! Choosing which of the imported decisions to ratify in one act.

use cleo_core::calling::{Page, window};
use cleo_model::Result;
use cleo_model::approval::Action;
use cleo_model::prose::{clipped, counted};
use maud::html;

use super::log::{self, Log};
use crate::web::forms::{Form, hidden};
use crate::web::layout::View;
use crate::web::parts;
use crate::web::site::Section;
use crate::web::visit::Visit;

/// Their ids must fit an address.
const ROWS: u32 = 1_000;

pub fn page(visit: &Visit) -> Result<View> {
    let (site, all) = (visit.site, Log::of(visit)?.decisions);
    let waiting = all.into_iter().filter(log::awaits_ratifying).collect();
    let waiting = Page::cut(waiting, window(Some(ROWS), Some(visit.offset()))?);

    let body = html! {
        (parts::heading("Ratify", "Only their files call these accepted. Work can be specified on those that you ratify."))
        @if waiting.total == 0 {
            (parts::empty("Nothing to ratify", "A person stands behind every accepted decision."))
        } @else {
            form.split action=(site.at("/confirm")) {
                div.stack {
                    ul.rows {
                        @for it in &waiting.items {
                            li {
                                div.entry {
                                    label { input type="checkbox" name="id" value=(it.id) checked; " " span.id.muted { (it.id) } " " (clipped(&it.title, 200)) }
                                    a.small href=[site.href(it.id)] aria-label={ "Read " (it.id) } { "Read" }
                                }
                                p.muted.small { (clipped(&it.summary, 200)) }
                            }
                        }
                    }
                    (visit.pager_by(ROWS, &waiting))
                }
                section.card.ruling {
                    h2 { (counted(waiting.total, "imported decision")) }
                    (Form::new(visit, "ratify").origin())
                    (hidden("act", Action::Ratify))
                    p { "Clear the box of any that you want to leave out." }
                    button.primary { "Continue" }
                    p.muted.small { "You see the whole act before anything changes." }
                }
            }
        }
    };
    Ok(View::new(Section::Inbox, "Ratify", body))
}

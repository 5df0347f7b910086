//! Search without a server. The index is a script, because a page from `file://` may fetch nothing.

use cleo_core::decisions::read::{SHOW, Show};
use cleo_formats::plain::{self, CodeBlocks};
use cleo_model::decision::DecisionStatus;
use cleo_model::{Keyword, Result};
use maud::html;
use serde_json::{Value, json};

use super::SITE;
use super::folder::Files;
use crate::web::layout::View;
use crate::web::pages::search::{form, hit};
use crate::web::parts;
use crate::web::review::log::Log;
use crate::web::site::Section;
use crate::web::visit::Visit;

const INDEX: &str = "search-index.js";
const SCRIPT: &str = "site-search.js";

pub fn page() -> View {
    let body = html! {
        (parts::heading("Search", "The titles and texts of all decisions."))
        (form(None))
        noscript { p { "The search needs JavaScript." } }
        p #found .muted role="status" {}
        ul #hits .rows {}
        template #hit { (hit("", "", None, html! {}, "")) }
        @for status in DecisionStatus::ALL {
            template id={ "status-" (status) } { (parts::status(status)) }
        }
        script defer src=(INDEX) {}
        script defer src=(SCRIPT) {}
    };
    View::new(Section::Search, "Search", body)
}

pub fn scripts(visit: &Visit, log: &Log) -> Result<Files> {
    let mut entries = Vec::new();
    for one in log.decisions.iter().rev() {
        let decision_id = one.id;
        let content = visit.ask(&SHOW, Show { decision_id })?.content;
        let text = plain::text(&content, CodeBlocks::Kept);
        entries.push(json!({
            "id": one.id,
            "title": one.title,
            "status": one.status,
            "href": SITE.href(one.id),
            "text": text.split_whitespace().collect::<Vec<_>>().join(" "),
        }));
    }

    // Without `<` it stays data even where a host serves it as HTML, or inlines it.
    let index = Value::from(entries).to_string().replace('<', "\\u003c");
    Ok(Files::from([
        (INDEX.into(), format!("window.cleoDecisions = {index};\n")),
        (
            SCRIPT.into(),
            include_str!("../assets/site-search.js").into(),
        ),
    ]))
}

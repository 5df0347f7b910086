//! Search without a server. The index is a script, because a page from `file://` may fetch nothing.

use std::collections::BTreeMap;

use maud::html;
use serde_json::{Value, json};

use super::SITE;
use super::folder::Files;
use super::log::{Entry, Log};
use crate::web::layout::View;
use crate::web::markdown::public_words;
use crate::web::pages::search::{form, hit};
use crate::web::parts;
use crate::web::site::Section;

const INDEX: &str = "search-index.js";
const SCRIPT: &str = "site-search.js";

/// That of the template which all decisions with the same badges share.
fn badges_id(entry: &Entry) -> String {
    let mark = if entry.awaits_ratifying {
        "-not-ratified"
    } else {
        ""
    };
    format!("status-{}{mark}", entry.standing())
}

pub fn page(log: &Log) -> View {
    let kinds = BTreeMap::from_iter(log.entries.values().map(|one| (badges_id(one), one)));
    let body = html! {
        (parts::heading("Search", "The titles and texts of all decisions."))
        (form(None))
        noscript { p { "The search needs JavaScript." } }
        p #found .muted role="status" {}
        ul #hits .rows {}
        template #hit { (hit("", "", None, html! {}, "")) }
        @for (id, example) in &kinds {
            template id=(id) { (example.badges()) }
        }
        script defer src=(INDEX) {}
        script defer src=(SCRIPT) {}
    };
    View::new(Section::Search, "Search", body)
}

pub fn scripts(log: &Log) -> Files {
    let mut entries = Vec::new();
    for one in log.entries.values().rev() {
        let text = public_words(&one.document.body);
        entries.push(json!({
            "id": one.id,
            "title": one.document.title,
            "status": one.standing(),
            "badges": badges_id(one),
            "href": SITE.href(one.id),
            "text": text.split_whitespace().collect::<Vec<_>>().join(" "),
        }));
    }

    // Without `<` it stays data even where a host serves it as HTML, or inlines it.
    let index = Value::from(entries).to_string().replace('<', "\\u003c");
    Files::from([
        (
            INDEX.into(),
            format!("window.cleoDecisions = {index};\n").into(),
        ),
        (
            SCRIPT.into(),
            include_str!("../assets/site-search.js").into(),
        ),
    ])
}

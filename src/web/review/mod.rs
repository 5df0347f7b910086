//! The pages on which a person judges and decides.

use maud::html;

use super::layout::View;
use super::site::Section;
use super::{Routes, page, parts};

pub fn routes() -> Routes {
    let inbox = page(|_| {
        let body = parts::heading("Inbox", html! {});
        Ok(View::new(Section::Inbox, "Inbox", body))
    });
    Routes::new().route("/", inbox)
}

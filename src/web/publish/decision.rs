//! The page of one decision.

use std::sync::{Mutex, PoisonError};

use cleo_model::{DecisionId, digest};
use maud::{Markup, html};

use super::SITE;
use super::folder::Files;
use super::log::{Entry, Log};
use crate::web::layout::View;
use crate::web::markdown::{Audience, markdown_for};
use crate::web::parts::{self, Tone};
use crate::web::repository::{self, Repository, SVG};
use crate::web::review::ruling::patterns;
use crate::web::site::Section;

pub struct Pages<'a> {
    log: &'a Log,
    repository: &'a Repository,
    images: Mutex<Files>,
}

impl<'a> Pages<'a> {
    pub fn new(log: &'a Log, repository: &'a Repository) -> Self {
        let images = Mutex::default();
        Self {
            log,
            repository,
            images,
        }
    }

    /// Those that the pages made so far show.
    pub fn into_images(self) -> Files {
        self.images
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn resolve(&self, from: &Entry, link: &str) -> Option<String> {
        let (path, fragment) = repository::target(&from.file, link);
        if let Some(id) = self.log.by_file.get(&path) {
            return Some(SITE.href(*id)? + fragment);
        }
        let Some(image) = self.repository.image(&path) else {
            return self.repository.address(&path, fragment);
        };
        // As a file of its own, an SVG could run scripts in the site's name.
        if image.media_type == SVG {
            return Some(image.inline());
        }
        let name = format!(
            "image-{:.16}.{}",
            digest::of_bytes(&image.bytes),
            image.extension
        );
        self.images.lock().ok()?.insert(name.clone(), image.bytes);
        Some(name)
    }

    fn links(&self, ids: &[DecisionId]) -> Option<Markup> {
        let entries = ids.iter().filter_map(|id| self.log.entries.get(id));
        let links =
            html! { @for it in entries { div { (SITE.titled(it.id, &it.document.title)) } } };
        (!ids.is_empty()).then_some(links)
    }

    pub fn view(&self, entry: &Entry) -> View {
        let document = &entry.document;
        let prose =
            |text: &str| markdown_for(Audience::Public, text, &|link| self.resolve(entry, link));
        let stated = document.status_text.join("\n\n");
        let says_more = !stated.is_empty() && !stated.eq_ignore_ascii_case(&entry.standing());

        let approvals = document.own.iter().flat_map(|own| &own.approvals);
        let approvals = html! { @for note in approvals { div { (note.action) ", " (note.level) " by " (note.by) } } };
        let file =
            html! { a.small href=[self.repository.address(&entry.file, "")] { (entry.file) } };
        let facts = parts::facts([
            ("Approval", Some(approvals).filter(|it| !it.0.is_empty())),
            ("Replaces", self.links(&entry.replaces)),
            ("Replaced by", self.links(&entry.replaced_by)),
            ("Amends", self.links(&entry.amends)),
            ("Amended by", self.links(&entry.amended_by)),
            ("Governs", patterns(&document.governs)),
            ("Forbids", patterns(&document.forbid)),
            ("File", Some(file)),
        ]);

        let body = html! {
            (parts::heading(html! { span.id { (entry.id) } " " (document.title) }, html! {
                (parts::status(entry.standing()))
                @if let Some(date) = &document.date { span { (date) } }
            }))
            @if says_more {
                (parts::notice(Tone::of(&entry.standing()), html! { strong { "Status" } (prose(&stated)) }))
            } @else if let Some(successors) = self.links(&entry.replaced_by) {
                (parts::notice(Tone::Waiting, html! { strong { "In its place" } (successors) }))
            }
            div.split {
                article.card.paper { (prose(&document.body)) }
                (parts::card("Record", facts))
            }
        };
        View::new(
            Section::Decisions,
            format!("{} {}", entry.id, document.title),
            body,
        )
    }
}

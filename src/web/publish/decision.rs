//! The page of one decision.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use cleo_core::approval::read_statement;
use cleo_formats::adr::ApprovalNote;
use cleo_model::approval::Role;
use cleo_model::{DecisionId, Uid, digest};
use maud::{Markup, html};

use super::SITE;
use super::folder::Files;
use super::log::{Entry, Log};
use crate::web::layout::View;
use crate::web::markdown::{Audience, Target, markdown_for};
use crate::web::parts::{self, Tone};
use crate::web::repository::{self, Repository, SVG};
use crate::web::review::ruling::patterns;
use crate::web::site::Section;

pub struct Pages<'a> {
    log: &'a Log,
    repository: &'a Repository,
    images: Mutex<Images>,
}

#[derive(Default)]
struct Images {
    files: Files,
    /// By the path in the repository, so that each is read once.
    names: HashMap<String, String>,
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
        let images = self.images.into_inner();
        images.unwrap_or_else(PoisonError::into_inner).files
    }

    fn resolve(&self, from: &Entry, target: Target, link: &str) -> Option<String> {
        let (path, fragment) = repository::target(&from.file, link);
        match (target, self.log.by_file.get(&path)) {
            (Target::Image, _) => self.image(path, target),
            (Target::Link, Some(id)) => Some(SITE.href(*id)? + fragment),
            (Target::Link, None) => (self.image(path.clone(), target))
                .or_else(|| self.repository.address(&path, fragment)),
        }
    }

    fn image(&self, path: String, target: Target) -> Option<String> {
        let mut images = self.images.lock().ok()?;
        if let Some(name) = images.names.get(&path) {
            return Some(name.clone());
        }
        let image = self.repository.image(&path)?;
        // As a file of its own, an SVG could run scripts in the site's name.
        if image.media_type == SVG {
            return (target == Target::Image).then(|| image.inline());
        }
        let digest = digest::of_bytes(&image.bytes);
        let name = format!("image-{digest:.16}.{}", image.extension);
        images.files.insert(name.clone(), image.bytes);
        images.names.insert(path, name.clone());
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
        let resolve = |target, link: &str| self.resolve(entry, target, link);
        let prose = |text: &str| markdown_for(Audience::Public, text, &resolve);
        let stated = document.status_text.join("\n\n");
        let says_more = document.status_in_own_words().is_some();

        let approvals = html! {
            @if let Some(own) = &document.own {
                @for note in &own.approvals { div { (approval(note, own.uid)) } }
            }
        };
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
                (entry.badges())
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

/// One act both accepts a successor and ends a decision, and stands in the files of both.
fn approval(note: &ApprovalNote, of: Uid) -> String {
    let statement = note
        .statement
        .as_deref()
        .and_then(|it| read_statement(it).ok());
    let mut subjects = statement.iter().flat_map(|it| &it.subjects);
    let role = subjects.find(|it| it.uid == of).map(|it| it.role);
    let act = match (role, note.action.as_str()) {
        (Some(Role::Superseded), _) => "supersede",
        (Some(Role::Accepted), "supersede") => "accept",
        (_, action) => action,
    };
    format!("{act}, {} by {} on {:.10}", note.level, note.by, note.at)
}

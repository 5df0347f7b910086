//! The decision log as a static site: one flat folder, so that it works wherever it is put.

mod decision;
mod folder;
mod index;
mod log;
mod search;

use std::path::Path;

use cleo_core::calling::Cleo;
use cleo_model::{Code, Result};
use serde::Serialize;

use super::assets::LOOKS;
use super::layout::{self, Frame, View};
use super::pages::chains::{self, CHAINS_ON_A_PAGE};
use super::repository::Repository;
use super::site::{Section, Site};
use folder::{Files, Folder};
use log::Log;

const SITE: Site = Site::Published;

#[derive(Serialize)]
pub struct Published {
    pub path: String,
    pub decisions: usize,
    pub files: usize,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// The whole site is made before any of it is written. `source` is where the project's files are shown.
pub fn publish(
    cleo: &Cleo,
    path: &Path,
    source: Option<String>,
    dry_run: bool,
) -> Result<Published> {
    if source
        .as_ref()
        .is_some_and(|url| !url.starts_with("https://") && !url.starts_with("http://"))
    {
        return Err(Code::InvalidInput
            .because("--source-url is no web address")
            .fix("write it like https://git.example.com/team/shop/blob/main"));
    }
    let folder = Folder::claim(path)?;
    let repository = Repository::of(cleo, source)?;
    let log = Log::of(cleo, &repository)?;

    let mut files = pages(&log, &repository)?;
    files.extend(search::scripts(&log));
    files.extend(
        LOOKS
            .iter()
            .map(|asset| (asset.name.into(), asset.content())),
    );

    folder.check_room_for(&files)?;
    if !dry_run {
        folder.fill(&files)?;
    }
    Ok(Published {
        path: path.display().to_string(),
        decisions: log.entries.len(),
        files: files.len(),
        warnings: log.warnings,
    })
}

fn pages(log: &Log, repository: &Repository) -> Result<Files> {
    let project = repository.name();
    let frame = Frame {
        site: SITE,
        project: &project,
        live: None,
    };
    let mut files = Files::new();
    let mut add = |name: Option<String>, view: View| {
        for script in view.scripts() {
            files
                .entry(script.name.into())
                .or_insert_with(|| script.content());
        }
        files.extend(name.map(|name| (name, layout::document(&frame, &view).0.into())));
    };

    for (name, view) in index::pages(log) {
        add(name, view);
    }
    add(SITE.href(Section::Search), search::page(log));
    let decisions = decision::Pages::new(log, repository);
    for entry in log.entries.values() {
        add(SITE.href(entry.id), decisions.view(entry));
    }

    let all = log.chains()?;
    let standing = |id| log.entries.get(&id).map(log::Entry::standing);
    let mut shown = all.chunks(CHAINS_ON_A_PAGE as usize);
    for number in 1..=shown.len().max(1) as u32 {
        let view = chains::view(
            SITE,
            shown.next().unwrap_or_default(),
            all.len(),
            number,
            &standing,
        );
        add(Some(chains::href(SITE, number)), view);
    }
    files.extend(decisions.into_images());
    Ok(files)
}

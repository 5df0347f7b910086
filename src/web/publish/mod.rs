//! The decision log as a static site: one flat folder, so that it works wherever it is put.

mod folder;
mod index;
mod search;

use std::path::Path;

use cleo_core::calling::Cleo;
use cleo_model::Result;
use serde::Serialize;

use super::assets::ASSETS;
use super::layout::{self, Frame, View};
use super::pages::chains;
use super::review::decision;
use super::review::log::Log;
use super::server::project_name;
use super::site::{Section, Site};
use super::visit::Visit;
use folder::{Files, Folder};

const SITE: Site = Site::Published;

#[derive(Serialize)]
pub struct Published {
    pub path: String,
    pub decisions: usize,
    pub files: usize,
}

/// The whole site is made before any of it is written.
pub fn publish(cleo: &Cleo, path: &Path, dry_run: bool) -> Result<Published> {
    let folder = Folder::claim(path)?;
    let visit = Visit::new(cleo, SITE);
    let log = Log::of(&visit)?;

    let mut files = pages(&visit, &log)?;
    files.extend(search::scripts(&visit, &log)?);
    let looks = ASSETS.iter().filter(|asset| !asset.name.ends_with(".js"));
    files.extend(looks.map(|asset| (SITE.asset(asset.name), asset.content.into())));

    folder.check_room_for(&files)?;
    if !dry_run {
        folder.fill(&files)?;
    }
    Ok(Published {
        path: path.display().to_string(),
        decisions: log.decisions.len(),
        files: files.len(),
    })
}

fn pages(visit: &Visit, log: &Log) -> Result<Files> {
    let project = project_name(visit)?;
    let frame = Frame {
        site: SITE,
        project: &project,
        live: None,
    };
    let mut files = Files::new();
    let mut add = |name: Option<String>, view: View| {
        files.extend(name.map(|name| (name, layout::document(&frame, &view).into_string())));
    };

    for (name, view) in index::pages(log) {
        add(name, view);
    }
    add(SITE.href(Section::Search), search::page());
    for one in &log.decisions {
        add(SITE.href(one.id), decision::view(visit, log, one.id)?);
    }
    for number in 1.. {
        let (view, has_next) = chains::numbered(visit, number)?;
        add(Some(chains::href(SITE, number)), view);
        if !has_next {
            break;
        }
    }
    Ok(files)
}

//! Search by meaning, with a local model. No write comes here, and nothing here locks the store.

mod choice;
mod index;

use std::path::{Path, PathBuf};

use cleo_embed::hub;
use cleo_model::search::SearchKind;
use cleo_model::{Keyword, terms};
use cleo_store::Vectors;

use super::{Closeness, Wanted};
use crate::calling::Cleo;
use crate::prelude::*;
use crate::project::{FOLDER, Project};
use crate::system::files;
use choice::{Choice, Shelf};
use index::{Batch, Digests, Index};

pub const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";

results! {
    #[derive(Default)]
    pub struct Status {
        pub enabled: bool,
        pub model: Option<String>,
        pub folder: Option<PathBuf>,
        /// Why searches go by words alone although it is on.
        pub problem: Option<String>,
        pub records: usize,
        /// How many of them have vectors.
        pub indexed: usize,
    }
}

/// Empty where semantic search is off. Whatever goes wrong is one warning.
pub(super) fn closeness(cx: &Query, wanted: &Wanted) -> Closeness {
    let measure = || {
        let shelf = Shelf::of(cx.project)?;
        match shelf.in_use(shelf.wanted(cx.project))? {
            Some(choice) if !terms::of_query(wanted.query).is_empty() => {
                let records = cx.db.text_digests(wanted.kinds)?;
                let batch = |mut waiting| Batch::take(cx.db, &mut waiting);
                Index::open(&shelf, &choice)?.closeness(wanted.query, records, batch)
            }
            _ => Ok(Default::default()),
        }
    };
    warn_of_gaps(cx, measure().map_err(told))
}

/// The same over the decisions, for a mutation: the model runs while the store is unlocked.
pub(crate) fn decisions_close_to(cx: &Mutation, query: &str) -> Result<Closeness> {
    let shelf = Shelf::of(cx.project)?;
    let (wanted, choice) = (shelf.wanted(cx.project), shelf.choice().ok().flatten());
    if wanted.is_none() && choice.is_none() || !cx.can_wait() {
        return Ok(Closeness::new());
    }
    let records = cx.db.text_digests(&[SearchKind::Decision])?;
    if records.is_empty() {
        return Ok(Closeness::new());
    }
    let vectors = choice.and_then(|choice| Vectors::open(&shelf.vectors_file(&choice)).ok());
    let stored = vectors.and_then(|vectors| index::stored(&vectors).ok());
    let stored = stored.unwrap_or_default();
    let mut waiting = index::waiting(records.clone(), |digest| stored.contains(digest));
    let batch = Batch::take(cx.db, &mut waiting)?;

    let (key, query) = (format!("decisions close to {query}"), query.to_owned());
    let measure = move || match shelf.in_use(wanted)? {
        Some(choice) => Index::open(&shelf, &choice)?.closeness(&query, records, |_| Ok(batch)),
        None => Ok(Default::default()),
    };
    let measured = cx.unlocked(key, move || Ok(measure().map_err(told)))?;
    Ok(warn_of_gaps(cx, measured))
}

fn warn_of_gaps(
    cx: &Query,
    measured: std::result::Result<(Closeness, usize), String>,
) -> Closeness {
    let (closeness, without) = measured.unwrap_or_else(|cause| {
        cx.warn(format!("searched by words only: {cause}"));
        Default::default()
    });
    if without > 0 {
        cx.warn(format!(
            "searched {} by words only; `cleo semantic index` catches up",
            counted(without, "new record")
        ));
    }
    closeness
}

fn told(error: Error) -> String {
    let parts = [Some(error.message), error.fix].into_iter().flatten();
    Vec::from_iter(parts).join("; ")
}

/// `model` is a folder or a name on the hub; without it, the one in use, else the project's,
/// else the default. `for_team` also names it in the committed config.
pub fn enable(cleo: &Cleo, model: Option<String>, for_team: bool) -> Result<Status> {
    let project = &cleo.opened()?.0;
    let shelf = Shelf::of(project)?;
    let in_use = || Some(shelf.choice().ok()??.model);
    let of_project = project.config.semantic_model.clone();
    let model = model.or_else(in_use).or(of_project);
    let model = model.unwrap_or(DEFAULT_MODEL.into());

    let choice = if Path::new(&model).is_dir() {
        if for_team {
            return Err(Code::InvalidInput
                .because(format!("{model:.200} is a folder, which other clones lack"))
                .fix(format!(
                    "with --team, give --model a name like {DEFAULT_MODEL}"
                )));
        }
        let folder = dunce::canonicalize(&model);
        let folder = folder.map_err(|cause| Error::file("open", Path::new(&model), cause))?;
        Choice::new(folder.display().to_string(), folder)?
    } else if hub::is_name(&model) {
        let folder = hub::fetch(&model, cleo.caller.progress)?;
        Choice::new(model, folder)?
    } else {
        return Err(Code::NotFound
            .because(format!(
                "the model \"{model:.200}\" is no folder, and no name on the hub"
            ))
            .fix(format!(
                "give --model a folder, or a name like {DEFAULT_MODEL}"
            )));
    };
    if for_team {
        name_in_config(project, Some(&choice.model))?;
    }

    let vectors = shelf.vectors_file(&choice);
    shelf.choose(&choice)?;
    if Vectors::open(&vectors)
        .and_then(|vectors| index::stored(&vectors))
        .is_err()
    {
        files::remove(&vectors)?;
    }
    catch_up(cleo)
}

/// The rest of the file stays as it is, with its comments.
fn name_in_config(project: &Project, model: Option<&str>) -> Result<()> {
    const KEY: &str = "semantic_model";
    let file = project.root.join(FOLDER).join("config.toml");
    let text = cleo_formats::text::read(&file)?.text;
    let config = text.parse::<toml_edit::DocumentMut>();
    let mut config = config.map_err(|cause| Error::file("read", &file, cause))?;
    match model {
        Some(model) => config.insert(KEY, toml_edit::value(model)),
        None => config.remove(KEY),
    };
    files::write(&file, config.to_string().as_bytes())
}

/// Embeds every text that has no vectors, and drops the vectors of texts that are gone.
pub fn catch_up(cleo: &Cleo) -> Result<Status> {
    let (project, store) = cleo.opened()?;
    let shelf = Shelf::of(project)?;
    let choice = shelf.in_use(shelf.wanted(project))?.ok_or_else(|| {
        Code::ConfigError
            .because("semantic search is off")
            .fix("turn it on with `cleo semantic enable`")
    })?;
    let index = Index::open(&shelf, &choice)?;

    let mut stored = index::stored(&index.vectors)?;
    let records = all_records(cleo)?;
    let mut waiting = index::waiting(records.clone(), |digest| stored.contains(digest));
    for (_, digest) in &records {
        stored.remove(digest);
    }
    index.vectors.remove(&Vec::from_iter(stored))?;

    let all = waiting.len() as u64;
    while !waiting.is_empty() {
        (cleo.caller.progress)("Indexing", all - waiting.len() as u64, all);
        let batch = Batch::take(&project.read(store)?, &mut waiting)?;
        index.add(batch)?;
    }
    status(cleo)
}

pub fn status(cleo: &Cleo) -> Result<Status> {
    let project = &cleo.opened()?.0;
    let shelf = Shelf::of(project)?;
    let records = all_records(cleo)?;
    let mut status = Status {
        records: records.len(),
        ..Status::default()
    };
    let wanted = shelf.wanted(project);
    let choice = match shelf.in_use(wanted.clone()) {
        Ok(Some(choice)) => choice,
        Ok(None) => return Ok(status),
        Err(error) if wanted.is_none() => return Err(error),
        Err(error) => {
            return Ok(Status {
                enabled: true,
                model: wanted,
                problem: Some(told(error)),
                ..status
            });
        }
    };

    match Index::open(&shelf, &choice).and_then(|index| index::stored(&index.vectors)) {
        Ok(stored) => {
            let indexed = records.iter().filter(|(_, text)| stored.contains(text));
            status.indexed = indexed.count();
        }
        Err(error) => status.problem = Some(told(error)),
    }
    Ok(Status {
        enabled: true,
        model: Some(choice.model),
        folder: Some(choice.folder),
        ..status
    })
}

/// The model stays in the hub's cache, which other programs share.
pub fn disable(cleo: &Cleo, for_team: bool) -> Result<Status> {
    let project = &cleo.opened()?.0;
    if for_team {
        name_in_config(project, None)?;
    }
    Shelf::of(project)?.clear()?;
    status(cleo)
}

/// What `cleo init` says of the model to a clone that has neither chosen nor declined one.
pub(crate) fn offer(project: &Project) -> Option<String> {
    if Shelf::of(project).ok()?.has_answer() {
        return None;
    }
    Some(match &project.config.semantic_model {
        Some(model) => format!("This project searches by meaning too; `cleo semantic enable` fetches {model:.200}."),
        None => "Searches go by words. `cleo semantic enable` adds meaning, with a model of 91 MB that runs here.".into(),
    })
}

fn all_records(cleo: &Cleo) -> Result<Digests> {
    let (project, store) = cleo.opened()?;
    project.read(store)?.text_digests(SearchKind::ALL)
}

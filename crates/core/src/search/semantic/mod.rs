//! Search by meaning, with a local model. No write comes here, and nothing here locks the store.

mod choice;
mod index;

use std::path::{Path, PathBuf};

use cleo_embed::{Model, hub};
use cleo_model::search::SearchKind;
use cleo_model::{Keyword, terms};
use cleo_store::Vectors;

use super::{Closeness, Wanted};
use crate::calling::Cleo;
use crate::prelude::*;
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
        match shelf.choice()? {
            Some(choice) if !terms::of_query(wanted.query).is_empty() => {
                Index::open(&shelf, &choice)?.closeness(cx.db, wanted)
            }
            _ => Ok(Default::default()),
        }
    };
    let (closeness, without) = measure().unwrap_or_else(|error: Error| {
        cx.warn(format!("searched by words only: {}", told(error)));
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

/// `model` is a folder or a name on the hub; without it, the one in use, else the default.
pub fn enable(cleo: &Cleo, model: Option<String>) -> Result<Status> {
    let shelf = Shelf::of(&cleo.opened()?.0)?;
    let in_use = || Some(shelf.choice().ok()??.model);
    let model = model.or_else(in_use).unwrap_or(DEFAULT_MODEL.into());

    let choice = if Path::new(&model).is_dir() {
        let folder = dunce::canonicalize(&model);
        let folder = folder.map_err(|cause| Error::file("open", Path::new(&model), cause))?;
        Choice::new(folder.display().to_string(), folder)
    } else if hub::is_name(&model) {
        let folder = hub::fetch(&model, cleo.caller.progress)?;
        Choice::new(model, folder)
    } else {
        return Err(Code::NotFound
            .because(format!(
                "the model \"{model:.200}\" is no folder, and no name on the hub"
            ))
            .fix(format!(
                "give --model a folder, or a name like {DEFAULT_MODEL}"
            )));
    };
    Model::load(&choice.folder)?.embed(&["Does it run?".into()])?;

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

/// Embeds every text that has no vectors, and drops the vectors of texts that are gone.
pub fn catch_up(cleo: &Cleo) -> Result<Status> {
    let (project, store) = cleo.opened()?;
    let shelf = Shelf::of(project)?;
    let choice = shelf.choice()?.ok_or_else(|| {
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
    let shelf = Shelf::of(&cleo.opened()?.0)?;
    let records = all_records(cleo)?;
    let mut status = Status {
        records: records.len(),
        ..Status::default()
    };
    let Some(choice) = shelf.choice()? else {
        return Ok(status);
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
pub fn disable(cleo: &Cleo) -> Result<Status> {
    Shelf::of(&cleo.opened()?.0)?.clear()?;
    status(cleo)
}

fn all_records(cleo: &Cleo) -> Result<Digests> {
    let (project, store) = cleo.opened()?;
    project.read(store)?.text_digests(SearchKind::ALL)
}

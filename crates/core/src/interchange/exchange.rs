//! `cleo import` and `cleo export`, in any format.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cleo_model::journal::Entity;
use cleo_model::origin::Source;

use super::native::{self, Carried, Scope};
use super::report::{Exported, Imported};
use crate::prelude::*;
use crate::system::files;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&IMPORT, &EXPORT];

pub const IMPORT: Operation<Import, Imported> =
    Operation::mutate("admin.import", Tier::Rare, import)
        .help("Take in an export of cleo, or the tasks of beads, Backlog.md, Task Master or Loom")
        .example(r#"{"path":".beads/issues.jsonl"}"#);

/// A mutation, since it writes a file and remembers how each record left.
pub const EXPORT: Operation<Export, Exported> =
    Operation::mutate("admin.export", Tier::Rare, export)
        .help("Write everything as sorted JSONL, or the tasks in beads' or Loom's layout")
        .example(r#"{"path":"cleo.jsonl"}"#);

params! {
    pub struct Import {
        /// A file, or the other tool's folder.
        pub path: PathBuf,
        /// Without it, the format is recognised where that is certain.
        pub from: Option<Source>,
    }

    pub struct Export {
        /// A file; for Loom, a folder.
        pub path: PathBuf,
        /// cleo (unless given), beads or loom.
        #[serde(alias = "format")]
        pub to: Option<Source>,
    }
}

/// Reads and writes the files of other trackers.
pub trait OtherFormats: Sync {
    /// The tracker whose file or folder this certainly is, with the place to read from.
    fn recognise(&self, path: &Path) -> Result<Option<(Source, PathBuf)>>;

    fn import(&self, cx: &Mutation, from: Source, path: &Path) -> Result<Imported>;

    fn export(&self, cx: &Query, to: Source, path: &Path) -> Result<Exported>;
}

pub(crate) static OTHER_FORMATS: OnceLock<&dyn OtherFormats> = OnceLock::new();

fn other_formats() -> Result<&'static dyn OtherFormats> {
    let installed = OTHER_FORMATS.get().copied();
    installed.ok_or_else(|| Code::InvalidInput.because("this program knows only cleo's own format"))
}

fn import(cx: &Mutation, args: Import) -> Result<Imported> {
    let path = args.path.clone();
    path.metadata()
        .map_err(|cause| Error::file("read", &path, cause))?;
    let (from, path) = match args.from {
        Some(from) => (from, path),
        None if native::is_export(&path) => (Source::Cleo, path),
        None => other_formats()?
            .recognise(&path)?
            .ok_or_else(|| unrecognised(&args.path))?,
    };
    match from {
        Source::Cleo => import_everything(cx, &path),
        Source::Legacy => Err(Code::InvalidInput
            .because("the first CLEO's files are read where they lie")
            .fix("run `cleo migrate`")),
        other => {
            let imported = cx.importing(|| other_formats()?.import(cx, other, &path))?;
            if imported.changes_something() {
                let details = json!({"file": path, "from": other, "kinds": imported.kinds});
                cx.log(
                    Entity::Project,
                    cx.project.config.project_id,
                    Event::DataImported,
                    details,
                )?;
            }
            Ok(imported)
        }
    }
}

fn unrecognised(path: &Path) -> Error {
    let cause = match path.is_dir() {
        true => format!(
            "{} holds no tracker's files that cleo knows",
            path.display()
        ),
        false => format!("the format of {} is not certain", path.display()),
    };
    Code::InvalidInput
        .because(cause)
        .fix("name it with --from: cleo, beads, backlog, taskmaster or loom")
}

fn export(cx: &Mutation, args: Export) -> Result<Exported> {
    let path = args.path.clone();
    let to = args.to.unwrap_or(Source::Cleo);
    refuse_to_overwrite(&path, to)?;
    // A dry run does all the work, in a place that nobody sees.
    let scratch = files::scratch_folder(&cx.project.root)?;
    let target = match cx.is_dry_run() {
        true => scratch.path().join("export"),
        false => path.clone(),
    };
    if to != Source::Cleo {
        let exported = other_formats()?.export(cx, to, &target)?;
        let path = if cx.is_dry_run() {
            path
        } else {
            exported.path.clone()
        };
        return Ok(Exported { path, ..exported });
    }

    let kinds = export_everything(cx, &target)?;
    if !cx.db.private_memories()?.is_empty() {
        cx.warn("the export holds everything, private memories too; `cleo sync` writes what may be shared");
    }
    Ok(Exported {
        to,
        path,
        records: kinds.values().sum(),
        kinds,
    })
}

pub(crate) fn import_everything(cx: &Mutation, path: &Path) -> Result<Imported> {
    Ok(native::take_in(cx, path, Scope::Everything)?.0)
}

/// Gives the number of records of each kind.
pub(crate) fn export_everything(cx: &Mutation, path: &Path) -> Result<BTreeMap<String, usize>> {
    files::write_with(path, |out| {
        native::write(cx, Scope::Everything, &Carried::default(), out)
    })
}

/// Only an earlier export in the same format is replaced.
fn refuse_to_overwrite(path: &Path, to: Source) -> Result<()> {
    let has_content = path
        .metadata()
        .is_ok_and(|file| file.is_file() && file.len() > 0);
    let is_same_format = || match to {
        Source::Cleo => native::is_export(path),
        other => other_formats()
            .and_then(|formats| formats.recognise(path))
            .is_ok_and(|found| found.is_some_and(|(found, _)| found == other)),
    };
    if has_content && !is_same_format() {
        return Err(Code::FileError
            .because(format!(
                "{} exists, and is no export in the format of {to}",
                path.display()
            ))
            .fix("name another file, or remove that one first"));
    }
    Ok(())
}

//! A backup: one SQLite file, whichever engine holds the store.

use std::path::{Path, PathBuf};

use cleo_store::Store;

use crate::prelude::*;
use crate::project::{Layout, Project, snapshots};
use crate::system::git;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&BACKUP];

/// A mutation, since it writes a file. The store is unlocked while it is copied.
pub const BACKUP: Operation<Backup, BackedUp> =
    Operation::mutate("admin.backup", Tier::Rare, back_up)
        .help("Copy the store into one SQLite file, while others go on writing")
        .example(r#"{"path":"../backups/project.db"}"#);

params! {
    pub struct Backup {
        /// A file, or a folder to make one in. Without it, beside this clone's snapshots.
        pub path: Option<PathBuf>,
    }
}

results! {
    pub struct BackedUp {
        pub path: PathBuf,
        pub decisions: usize,
        pub tasks: usize,
        pub journal_entries: i64,
        pub head: String,
        /// An earlier backup stood there, and this one continues its journal.
        pub replaced: bool,
    }
}

impl BackedUp {
    fn of(db: &Reader, path: PathBuf, replaced: bool) -> Result<Self> {
        let head = db.head()?;
        Ok(Self {
            path,
            decisions: db.decision_files()?.len(),
            tasks: task_total(db)?,
            journal_entries: head.seq,
            head: head.hash,
            replaced,
        })
    }
}

pub(super) fn task_total(db: &Reader) -> Result<usize> {
    let counts = db.task_counts()?;
    Ok(counts.iter().map(|(_, count)| *count as usize).sum())
}

fn back_up(cx: &Mutation, args: Backup) -> Result<BackedUp> {
    if cx.prepared.dry_run {
        let (path, replaces) = place(cx.project, cx.db, args.path.as_deref())?;
        return BackedUp::of(cx.db, path, replaces);
    }
    let project = cx.project.clone();
    let key = format!("backup {:?}", args.path);
    let (done, git_sees_it) = cx.unlocked(key, move || {
        let done = write(&project, args.path.as_deref())?;
        let git_sees_it = done.path.starts_with(&project.root)
            && git::ignores(&project.root, &done.path).is_ok_and(|ignores| !ignores);
        Ok((done, git_sees_it))
    })?;
    if git_sees_it {
        cx.warn("the backup is in the repository, where git may commit it or `git clean` delete it; move it out");
    }
    Ok(done)
}

fn write(project: &Project, named: Option<&Path>) -> Result<BackedUp> {
    let store = project.open_store()?;
    let (path, replaces) = place(project, &store.read()?, named)?;
    store.back_up(&path, replaces)?;

    let backup = Store::open_file(&path)?;
    BackedUp::of(&backup.read()?, path, replaces)
}

/// The file to write, and whether it replaces one.
fn place(project: &Project, db: &Reader, named: Option<&Path>) -> Result<(PathBuf, bool)> {
    let store_file = Layout::around(&project.root)?.store_file();
    let within = |folder: &Path| folder.join(snapshots::name(db, folder, "backup"));
    let path = match named {
        None => within(&snapshots::folder_or_refuse(&store_file)?),
        Some(folder) if folder.is_dir() || folder.to_string_lossy().ends_with('/') => {
            within(folder)
        }
        Some(file) => file.to_owned(),
    };
    let path = resolved(&path).map_err(|cause| Error::file("write", &path, cause))?;

    let refuse = |what: &str| {
        Err(Code::ValidationError
            .because(format!("{} {what}", path.display()))
            .fix("nothing was written; name another file, or a folder"))
    };
    if Store::is_part_of(&path, &store_file) {
        return refuse("is the place of the store itself");
    }
    if path.symlink_metadata().is_err() {
        return Ok((path, false));
    }
    if !Store::is_backup(&path) {
        return refuse("exists, and is not a backup");
    }
    // A store that was lost and begun anew must not wipe out the backup that could bring it back.
    if !db.has_passed(&Store::open_file(&path)?.read()?.head()?)? {
        return refuse("is a backup with history that this store lacks");
    }
    Ok((path, true))
}

/// Absolute, and with links followed as far as it exists.
fn resolved(path: &Path) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let real = path.ancestors().find_map(|existing| {
        let rest = path.strip_prefix(existing).ok()?;
        let real = dunce::canonicalize(existing).ok()?.join(rest);
        Some(real.components().collect())
    });
    Ok(real.unwrap_or(path))
}

//! Bringing back a snapshot. It is a person's act, and it keeps what it replaces.

use std::path::{Path, PathBuf};

use cleo_model::approval::Action;
use cleo_model::journal::Entity;
use cleo_store::Store;

use crate::approval::command_line;
use crate::calling::{Call, Cleo, Reply};
use crate::prelude::*;
use crate::project::{
    Config, FOLDER, Layout, Location, Project, left_behind, prepare_folder, snapshots,
};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&RESTORE];

pub const RESTORE: Operation<Restore, Restored> =
    Operation::mutate("admin.restore", Tier::Rare, replace)
        .help("A person's act: bring back a snapshot of the store, keeping what it replaces")
        .example(r#"{"path":"snapshot.db"}"#);

params! {
    pub struct Restore {
        /// Without it, the newest snapshot of this clone.
        pub path: Option<PathBuf>,
    }
}

results! {
    pub struct Restored {
        pub from: PathBuf,
        pub journal_entries: i64,
        /// A copy of the store that was replaced.
        pub kept: Option<PathBuf>,
    }
}

/// Also works where the store is missing, damaged or left behind by a move, which no operation can.
pub fn restore(cleo: &Cleo, args: Restore, call: Call) -> Reply<Restored> {
    let is_on_server =
        Project::find(cleo.start()).is_ok_and(|project| project.store_file().is_none());
    let opens = cleo
        .opened()
        .and_then(|(project, store)| left_behind(&project.read(store)?));
    let rescued = match opens {
        Ok(Some(error)) | Err(error) if is_on_server => Err(error),
        Ok(None) => return cleo.run(&RESTORE, args, call),
        Ok(Some(_)) => rescue(cleo, args, call, "replaced"),
        Err(error) => {
            can_be_rescued(cleo, error).and_then(|()| rescue(cleo, args, call, "damaged"))
        }
    };
    rescued.unwrap_or_else(|error| Err(error).into())
}

fn can_be_rescued(cleo: &Cleo, why_closed: Error) -> Result<()> {
    let file = Layout::around(cleo.start())?.store_file();
    let is_damaged = matches!(why_closed.code, Code::FileError | Code::ChecksumMismatch)
        || file.metadata().is_ok_and(|file| file.len() == 0);
    // An address that cannot be read is no reason to make a local store.
    Location::from_environment()?;
    match is_damaged || !file.exists() {
        true => Ok(()),
        false => Err(why_closed),
    }
}

fn snapshot_named(args: &Restore, store_file: Option<&Path>) -> Result<PathBuf> {
    args.path
        .clone()
        .or_else(|| snapshots::newest(store_file?))
        .ok_or_else(|| {
            Code::NotFound
            .because("there is no snapshot of this clone's store")
            .fix("name a snapshot's file; or `cleo init` rebuilds the decisions from their files")
        })
}

fn replace(cx: &Mutation, args: Restore) -> Result<Restored> {
    let is_on_server = matches!(cx.project.location, Location::Server(_));
    if is_on_server && args.path.is_none() {
        return Err(Code::NotFound
            .because(format!("cleo takes no snapshots of a store on a server, such as {}", cx.db.address()))
            .fix("use the server's own backups; or name a snapshot's file, to replace the store for everyone"));
    }
    let from = snapshot_named(&args, cx.project.store_file())?;
    let snapshot = snapshots::open(&from)?;
    let source = snapshot.store.read()?;
    let theirs = source.head()?;
    let project_id = source.project_id()?.unwrap_or_default();
    if is_on_server && project_id != cx.project.config.project_id {
        return Err(of_another_project(&from, project_id));
    }
    let replaces_something = !matches!(cx.project.location, Location::Scratch);

    let command = command_line(["restore", &from.to_string_lossy()]);
    let tasks = |db: &Reader| {
        db.task_counts()
            .map(|counts| counts.iter().map(|(_, count)| *count as usize).sum())
    };
    let size = |db: &Reader| {
        Ok::<_, Error>(format!(
            "{}, {}",
            counted(db.decision_files()?.len(), "decision"),
            counted(tasks(db)?, "task")
        ))
    };
    let act = Act::new(
        Action::RestoreStore,
        "restore",
        format!("Restore the store from {}", from.display()),
        command,
    )
    .detail(&theirs.hash)
    .showing([format!(
        "  the snapshot holds {}, and {} journal entries",
        size(&source)?,
        theirs.seq
    )])
    .showing(
        replaces_something
            .then(|| size(cx.db))
            .transpose()?
            .map(|size| format!("  it replaces {size}, of which a copy is kept")),
    );
    let approval = cx.approval(act)?;

    let kept = match replaces_something && !cx.prepared.dry_run {
        true => {
            let beside = Layout::around(&cx.project.root)?.store_file();
            Some(snapshots::keep_replaced(cx.db, &beside)?)
        }
        false => None,
    };
    cx.db.replace_with(&source, &|_, _| {})?;

    // The approval went with the replaced tables, so the restored journal carries it.
    let record = approval.record();
    let details = json!({"from": from, "by": record.by, "level": record.level, "statement": record.statement, "signature": record.signature});
    cx.log(Entity::Project, project_id, Event::StoreRestored, details)?;
    if project_id != cx.project.config.project_id {
        cx.write_file(
            &format!("{FOLDER}/config.toml"),
            Config {
                project_id,
                ..cx.project.config.clone()
            }
            .text(),
        );
    }
    Ok(Restored {
        from,
        journal_entries: theirs.seq,
        kept,
    })
}

fn of_another_project(snapshot: &Path, project: Uid) -> Error {
    Code::ConfigError
        .because(format!(
            "{} is a snapshot of another project, {project}",
            snapshot.display()
        ))
        .fix("name a snapshot of this one, or run `cleo init`")
}

/// With no store to ask, the snapshot's own policy and approvers decide who may restore it.
fn rescue(cleo: &Cleo, args: Restore, call: Call, kept_as: &str) -> Result<Reply<Restored>> {
    let layout = Layout::around(cleo.start())?;
    let config = layout
        .config_file()
        .map(|file| Config::read(&file))
        .transpose()?;
    let file = layout.store_file();

    let from = snapshot_named(&args, Some(&file))?;
    let snapshots::Opened {
        store,
        scratch: _kept_until_done,
    } = snapshots::open(&from)?;
    let project_id = store.read()?.project_id()?.unwrap_or_default();
    if config
        .as_ref()
        .is_some_and(|config| config.project_id != project_id)
    {
        return Err(of_another_project(&from, project_id));
    }
    let config = config.unwrap_or(Config::new(project_id, None));
    let project = Project {
        root: layout.root.clone(),
        config: config.clone(),
        location: Location::Scratch,
    };
    let rescuer = Cleo::on(project, store, cleo.caller.clone());

    let reply = rescuer.run(&RESTORE, Restore { path: Some(from) }, call);
    Ok(reply.and_then(|mut restored| {
        if call.dry_run {
            return Ok(restored);
        }
        prepare_folder(&layout, &config)?;
        if file.exists() {
            let kept = file.with_file_name(format!("cleo.db-{kept_as}-{}", Uid::now_v7()));
            Store::rename_file(&file, &kept)?;
            restored.kept = Some(kept);
        }
        Store::create_file(&file, &rescuer.opened()?.1.read()?, &|_, _| {})?;
        Ok(restored)
    }))
}

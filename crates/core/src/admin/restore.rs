//! Bringing back a backup or a snapshot. It is a person's act, and it keeps what it replaces.

use std::path::{Path, PathBuf};

use cleo_model::approval::Action;
use cleo_model::journal::Entity;
use cleo_store::Store;

use super::backup::task_total;
use super::rebuild::is_damaged;
use crate::admin::init::prepare_folder;
use crate::approval::command_line;
use crate::calling::{Call, Cleo, Reply};
use crate::prelude::*;
use crate::project::log_copy::LogCopy;
use crate::project::{Config, FOLDER, Layout, Location, Project, left_behind, snapshots};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&RESTORE];

pub const RESTORE: Operation<Restore, Restored> =
    Operation::mutate("admin.restore", Tier::Rare, replace)
        .help("A person's act: bring back a backup or a snapshot, keeping what it replaces")
        .example(r#"{"path":"../backups/project.db"}"#);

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
    let is_on_server = match Project::find(cleo.start()) {
        Ok(project) => project.store_file().is_none(),
        Err(_) => matches!(Location::from_environment(), Ok(Some(_))),
    };
    let opens = cleo.opened().and_then(|(project, store)| {
        let db = project.read(store)?;
        db.check_soundness()?;
        left_behind(&db)
    });
    let rescued = match opens {
        Ok(None) => return cleo.run(&RESTORE, args, call),
        Ok(Some(error)) if is_on_server => Err(error),
        Err(error) if is_on_server => rescue_on_server(cleo, args, call, error),
        Ok(Some(_)) => rescue_file(cleo, args, call, "replaced"),
        Err(error) => {
            can_be_rescued(cleo, error).and_then(|()| rescue_file(cleo, args, call, "damaged"))
        }
    };
    rescued.unwrap_or_else(|error| Err(error).into())
}

fn can_be_rescued(cleo: &Cleo, why_closed: Error) -> Result<()> {
    let file = Layout::around(cleo.start())?.store_file();
    // An address that cannot be read is no reason to make a local store.
    Location::from_environment()?;
    match is_damaged(&file, &why_closed) || !file.exists() {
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
                .fix("name a backup's file; or `cleo init` rebuilds the decisions from their files")
        })
}

fn replace(cx: &Mutation, args: Restore) -> Result<Restored> {
    let is_on_server = matches!(cx.project.location, Location::Server(_));
    if is_on_server && args.path.is_none() {
        return Err(Code::NotFound
            .because(format!("cleo takes no snapshots of a store on a server, such as {}", cx.db.address()))
            .fix("name a file that `cleo backup` wrote, to replace the store for everyone; or use the server's own backups"));
    }
    let from = snapshot_named(&args, cx.project.store_file())?;
    let snapshot = snapshots::open(&cx.project.root, &from)?;
    let source = snapshot.store.read()?;
    let theirs = source.head()?;
    let project_id = source.project_id()?.unwrap_or_default();
    if is_on_server && project_id != cx.project.config.project_id {
        return Err(of_another_project(&from, project_id));
    }
    let replaces_something = !matches!(cx.project.location, Location::Scratch);

    let command = command_line(["restore", &from.to_string_lossy()]);
    let size = |db: &Reader| {
        Ok::<_, Error>(format!(
            "{}, {}",
            counted(db.decision_files()?.len(), "decision"),
            counted(task_total(db)?, "task")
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
        "  the file holds {}, and {} journal entries",
        size(&source)?,
        theirs.seq
    )])
    .showing(
        replaces_something
            .then(|| size(cx.db))
            .transpose()?
            .map(|size| format!("  it replaces {size}, of which a copy is kept")),
    )
    .showing(cx.db.is_shared().then(|| {
        "  the next exchange brings back all that the shared log holds; only the rest is lost"
            .to_owned()
    }))
    .showing((project_id != cx.project.config.project_id).then(|| {
        format!("  it is of another project, {project_id}, which {FOLDER}/config.toml will name")
    }));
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
    crate::decisions::restored::keep_ended(cx)?;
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
            "{} is a copy of another project, {project}",
            snapshot.display()
        ))
        .fix("name a backup of this one, or run `cleo init`")
}

/// With no store to ask, the backup's own policy and approvers decide who may restore it.
struct Rescue {
    layout: Layout,
    config: Config,
    from: PathBuf,
    /// On a scratch copy of the backup.
    rescuer: Cleo,
    _scratch: tempfile::TempDir,
}

impl Rescue {
    fn new(cleo: &Cleo, from: PathBuf) -> Result<Self> {
        let layout = Layout::around(cleo.start())?;
        let snapshots::Opened { store, scratch } = snapshots::open(&layout.root, &from)?;
        let project_id = store.read()?.project_id()?.unwrap_or_default();
        let config = match layout.config_file() {
            Some(file) => Config::read(&file)?,
            None => Config::new(project_id, None),
        };
        if config.project_id != project_id {
            return Err(of_another_project(&from, project_id));
        }

        let project = Project {
            root: layout.root.clone(),
            config: config.clone(),
            location: Location::Scratch,
        };
        Ok(Self {
            layout,
            config,
            from,
            rescuer: Cleo::on(project, store, cleo.caller.clone()),
            _scratch: scratch,
        })
    }

    /// Once a person has approved, `install` makes the store, and tells what it put aside.
    fn carry_out(
        self,
        call: Call,
        install: impl FnOnce(&Reader) -> Result<Option<PathBuf>>,
    ) -> Reply<Restored> {
        let path = Some(self.from.clone());
        let reply = self.rescuer.run(&RESTORE, Restore { path }, call);
        reply.and_then(|mut restored| {
            if !call.dry_run {
                prepare_folder(&self.layout, &self.config)?;
                restored.kept = install(&self.rescuer.opened()?.1.read()?)?;
            }
            Ok(restored)
        })
    }
}

fn rescue_file(cleo: &Cleo, args: Restore, call: Call, kept_as: &str) -> Result<Reply<Restored>> {
    let file = Layout::around(cleo.start())?.store_file();
    let from = match args.path.clone().or_else(|| sound_log_copy(cleo, &file)) {
        Some(from) => from,
        None => snapshot_named(&args, Some(&file))?,
    };
    let rescue = Rescue::new(cleo, from)?;
    Ok(rescue.carry_out(call, |source| {
        let aside = file.with_file_name(format!("cleo.db-{kept_as}-{}", Uid::now_v7()));
        let kept = file.exists().then_some(aside);
        if let Some(kept) = &kept {
            Store::rename_file(&file, kept)?;
        }
        match Store::create_file(&file, source, &|_, _| {})? {
            true => Ok(kept),
            false => Err(made_meanwhile()),
        }
    }))
}

/// It is newer than any snapshot, if it can be read.
fn sound_log_copy(cleo: &Cleo, store_file: &Path) -> Option<PathBuf> {
    let project = Project::find(cleo.start()).ok();
    let copy = LogCopy::find(store_file, project.map(|it| it.config.project_id))?;
    copy.replay(&Store::scratch().ok()?).ok()?;
    Some(copy.file)
}

/// Only onto a server that lacks the project, and never past a store that the clone still uses.
fn rescue_on_server(
    cleo: &Cleo,
    args: Restore,
    call: Call,
    why_closed: Error,
) -> Result<Reply<Restored>> {
    let file = Layout::around(cleo.start())?.store_file();
    let has_own_store = file.exists() && Store::open_file(&file)?.read()?.moved_to()?.is_none();
    let Some(from) = args.path.filter(|_| !has_own_store) else {
        return Err(why_closed);
    };
    let rescue = Rescue::new(cleo, from)?;
    let server = Project::new(&rescue.layout, rescue.config.clone())?.open_store()?;
    if server.read()?.project_id()?.is_some() {
        return Err(why_closed);
    }
    Ok(rescue.carry_out(call, |source| {
        let db = server.write(&|_| Ok(()))?;
        if db.project_id()?.is_some() {
            return Err(made_meanwhile());
        }
        db.replace_with(source, &|_, _| {})?;
        db.commit().map(|()| None)
    }))
}

fn made_meanwhile() -> Error {
    Code::ConcurrentModification
        .because("another command has made the store meanwhile, so nothing was restored")
        .fix("run the same command again, to replace that store")
}

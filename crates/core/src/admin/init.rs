//! `cleo init`, which makes the store. It asks nothing and can be run again.

use std::path::Path;

use cleo_formats::adr;
use cleo_model::journal::Entity;
use cleo_model::policy::Policy;
use cleo_model::sharing::Membership;
use cleo_store::Store;

use super::approvers::{self, Candidate};
use super::doctor::examiners;
use super::policy;
use crate::approval::command_line;
use crate::calling::{Call, Cleo, Reply};
use crate::code::reach::{self, Coverage};
use crate::decisions::sync::{self, Synced};
use crate::interchange::sync as records;
use crate::prelude::*;
use crate::project::log_copy::{self, LogCopy};
use crate::project::{Config, FOLDER, Layout, Location, Project, ignore_store, snapshots};
use crate::sharing::standing::{self, Sharing};
use crate::system::{files, git};

#[derive(Clone, Debug, Default)]
pub struct Init {
    /// A name and an SSH public key.
    pub approver: Option<(String, String)>,
}

results! {
    pub struct Initialised {
        pub root: String,
        pub store: String,
        pub on_server: bool,
        pub project_id: Uid,
        pub created: bool,
        /// A snapshot of a store that stood here before.
        pub snapshot: Option<String>,
        pub approvers: Vec<String>,
        pub decisions: Synced,
        /// How to search by meaning too, where that is not set up.
        pub search_offer: Option<String>,
        /// That the project could be shared, where it has a remote.
        pub share_offer: Option<String>,
        pub sharing: Option<Sharing>,
        /// How much of the code they reach already.
        pub reach: Coverage,
    }
}

/// The rules that a new store starts with.
#[derive(Default)]
struct Founding {
    policy: Policy,
    approvers: Vec<Candidate>,
    warnings: Vec<String>,
}

/// What is there before anything is made.
struct Standing {
    server: Option<Store>,
    holds_project: bool,
}

impl Standing {
    fn of(project: &Project, layout: &Layout) -> Result<Self> {
        if let Some(file) = project.store_file() {
            return Ok(Self {
                server: None,
                holds_project: file.exists(),
            });
        }
        let server = project.open_store()?;
        let holds_project = server.read()?.project_id()?.is_some();
        if !holds_project {
            refuse_second_history(project, &layout.store_file())?;
        }
        Ok(Self {
            server: Some(server),
            holds_project,
        })
    }
}

/// Naming a server must not be a way to leave the clone's records and rules behind.
fn refuse_second_history(project: &Project, file: &Path) -> Result<()> {
    if !file.exists() || Store::open_file(file)?.read()?.moved_to()?.is_some() {
        return Ok(());
    }
    let command = command_line(["store", "move", &project.location.to_string()]);
    Err(Code::ConfigError
        .because(format!(
            "the project's store is {}, and a new one on the server would lack all that it holds",
            file.display()
        ))
        .fix(format!("a person can take it there with `{command}`")))
}

pub fn init(cleo: &Cleo, args: Init, call: Call) -> Reply<Initialised> {
    initialise(cleo, args, call).unwrap_or_else(|error| Err(error).into())
}

fn initialise(cleo: &Cleo, args: Init, call: Call) -> Result<Reply<Initialised>> {
    let named = args
        .approver
        .map(|(name, key)| Candidate::new(&name, &key))
        .transpose()?;
    let layout = Layout::around(cleo.start())?;
    let brought_back = bring_back_folder(&layout, call)?;
    let is_new_project = layout.config_file().is_none() && !layout.store_file().exists();
    let project = settle_config(&layout, call.dry_run)?;
    // After a server's refusal the next try must be a first one again, which may name an approver.
    let undo = |_: &Error| {
        if is_new_project && project.store_file().is_none() && !call.dry_run {
            let _ = files::remove(&layout.root.join(FOLDER).join("config.toml"));
        }
    };

    let standing = Standing::of(&project, &layout).inspect_err(undo)?;
    let is_missing = !standing.holds_project;
    let snapshot = (is_missing && brought_back.is_none())
        .then(|| snapshots::newest(&layout.store_file()))
        .flatten();
    let founding = match (is_new_project, is_missing) {
        (true, _) => Founding {
            approvers: named.iter().cloned().collect(),
            ..Founding::default()
        },
        (false, true) => inherited(&project, snapshot.as_deref()),
        (false, false) => Founding::default(),
    };
    let (opened, created) = if is_missing && call.dry_run {
        (scratch(&project, cleo, &founding)?, true)
    } else {
        let created = is_missing
            && create(&project, standing.server.as_ref(), cleo, &founding).inspect_err(undo)?;
        let store = standing.server.map_or_else(|| project.open_store(), Ok)?;
        (
            Cleo::on(project.clone(), store, cleo.caller.clone()),
            created,
        )
    };

    let mut reply = opened.mutate(call, &|cx| {
        cx.db.set_operation("init");
        if brought_back.is_some() && !cx.db.approvers()?.is_empty() {
            approvers::write_list(cx)?;
        }
        if let Some(candidate) = &named {
            approvers::add(cx, candidate)?;
        }
        Ok(Initialised {
            root: project.root.display().to_string(),
            store: project.location.to_string(),
            on_server: project.store_file().is_none(),
            project_id: project.config.project_id,
            created,
            snapshot: snapshot.as_ref().map(|file| file.display().to_string()),
            decisions: read_decisions(cx)?,
            share_offer: standing::offer(cx),
            sharing: standing::of(cx)?,
            search_offer: crate::search::offer(&project),
            reach: reach::coverage(cx).unwrap_or_default(),
            approvers: cx
                .db
                .approvers()?
                .into_iter()
                .map(|approver| approver.name)
                .collect(),
        })
    });
    reply.warnings.extend(brought_back);
    if created && reply.outcome.is_ok() && project.config.share.is_none() {
        // A file that cannot be read leaves a store that works, and `cleo sync` to try again.
        let taken = opened.mutate(call, &records::take_in_file);
        reply.warnings.extend(taken.warnings);
        let failure = taken.outcome.err();
        (reply.warnings).extend(failure.map(|error| format!("no tasks were taken in: {error}")));
    }
    reply.warnings.extend(founding.warnings);
    reply.warnings.extend(snapshot.map(|snapshot| {
        let command = command_line(["restore", &snapshot.to_string_lossy()]);
        format!("this new store lacks the tasks and journal of an earlier one; a person can bring back its snapshot with `{command}`")
    }));
    let warnings = examiners().filter_map(|one| one.warning_at_init(&project.root));
    reply.warnings.extend(warnings);
    Ok(reply)
}

/// A shared log has its decisions, and must not get this branch's unasked.
fn read_decisions(cx: &Mutation) -> Result<Synced> {
    if !crate::sharing::is_on(cx.project, cx.db) {
        return sync::sync_all(cx, None);
    }
    let total = cx.db.decision_files()?.len();
    Ok(Synced {
        total,
        unchanged: total,
        ..Synced::default()
    })
}

/// A clone of a shared project needs no `cleo init`.
pub(crate) fn create_if_shared(project: &Project, cleo: &Cleo) -> Result<()> {
    let file = project
        .store_file()
        .filter(|_| project.config.share.is_some());
    let Some(file) = file.filter(|file| !file.exists()) else {
        return Ok(());
    };
    log_copy::check_none_is_hidden(file)?;
    ignore_store(file.parent().unwrap_or(&project.root))?;
    let founding = inherited(project, snapshots::newest(file).as_deref());
    create(project, None, cleo, &founding).map(drop)
}

/// Makes a deleted store again from the copy of its log, with its config if that went too, and says so.
pub(super) fn bring_back_folder(layout: &Layout, call: Call) -> Result<Option<String>> {
    let config = layout.config_file().map(|file| Config::read(&file));
    let config = config.transpose()?.or_else(|| committed_config(layout));
    let names_server = config.as_ref().is_some_and(|it| it.database_url.is_some());
    if names_server || Location::from_environment()?.is_some() {
        return Ok(None);
    }

    let (file, project) = (layout.store_file(), config.map(|it| it.project_id));
    if call.dry_run {
        let copy = LogCopy::find(&file, project).filter(|_| !file.exists());
        let would =
            "the store would be made again; to start afresh instead, delete the copy of its log,";
        return Ok(copy.map(|copy| format!("{would} {}", copy.file.display())));
    }
    let brought_back = log_copy::bring_back(&file, project)?;
    log_copy::check_none_is_hidden(&file)?;
    if brought_back.is_some() {
        settle_config(layout, false)?;
    }
    Ok(brought_back)
}

/// A sparse checkout may leave it out.
fn committed_config(layout: &Layout) -> Option<Config> {
    let path = format!("{FOLDER}/config.toml");
    Config::parse(&git::committed_text(&layout.root, &path)?, Path::new(&path)).ok()
}

/// Reads the config, or writes one. A store that outlived its config keeps its project's id.
fn settle_config(layout: &Layout, dry_run: bool) -> Result<Project> {
    let config = match layout.config_file() {
        Some(file) => Config::read(&file)?,
        None => {
            let file = layout.store_file();
            let (known, folders) = if file.exists() {
                let store = Store::open_file(&file)?;
                let db = store.read()?;
                (db.project_id()?, db.adr_folders()?)
            } else {
                (None, Vec::new())
            };
            let logs = adr::find_folders(&layout.root).into_iter().chain(folders);
            let mut folders = logs.filter(|log| !layout.root.join(log).is_file());
            committed_config(layout)
                .filter(|config| Some(config.project_id) == known)
                .unwrap_or_else(|| Config::new(known.unwrap_or_else(Uid::now_v7), folders.next()))
        }
    };
    let project = Project::new(layout, config)?;
    if dry_run {
        return Ok(project);
    }
    prepare_folder(layout, &project.config)?;
    // Of two first runs at once, the one whose config landed names the project.
    Project::find(&layout.root)
}

pub(crate) fn prepare_folder(layout: &Layout, config: &Config) -> Result<()> {
    for root in [&layout.root, &layout.main_root] {
        ignore_store(&root.join(FOLDER))?;
        if layout.config_file().is_none()
            || root == &layout.main_root && !layout.store_file().exists()
        {
            files::create(
                &root.join(FOLDER).join("config.toml"),
                config.text().as_bytes(),
            )?;
        }
    }
    Ok(())
}

/// Deleting the store must not be a way to looser rules: they come from its snapshot, if it has one.
fn inherited(project: &Project, snapshot: Option<&Path>) -> Founding {
    let from_snapshot = |snapshot| {
        let opened = snapshots::open(&project.root, snapshot).ok()?;
        let db = opened.store.read().ok()?;
        db.project_id()
            .ok()?
            .filter(|id| *id == project.config.project_id)?;
        let approvers = db.approvers().ok()?.into_iter();
        Some(Founding {
            policy: db.policy().ok()?,
            approvers: approvers
                .filter_map(|approver| Candidate::listed(&approver.name, &approver.public_key).ok())
                .collect(),
            warnings: Vec::new(),
        })
    };
    snapshot.and_then(from_snapshot).unwrap_or_else(|| {
        let (approvers, warnings) = approvers::committed(&project.root);
        Founding {
            approvers,
            warnings,
            ..Founding::default()
        }
    })
}

/// False means that another process was first.
fn create(
    project: &Project,
    server: Option<&Store>,
    cleo: &Cleo,
    founding: &Founding,
) -> Result<bool> {
    let founded = scratch(project, cleo, founding)?;
    let store = &founded.opened()?.1;
    if let Some(named) = project.config.share.as_ref().filter(|_| server.is_none()) {
        let db = store.write(&|_| Ok(()))?;
        let settled = db.log_head()?.seq;
        db.set_membership(Some(&Membership::new(
            named.place()?,
            named.founding.clone(),
            settled,
        )))?;
        db.commit()?;
    }
    let source = store.read()?;
    match (project.store_file(), server) {
        (Some(file), _) => Store::create_file(file, &source, &|_, _| {}),
        (None, Some(server)) => {
            let db = server.write(&|_| Ok(()))?;
            if db.project_id()?.is_some() {
                return Ok(false);
            }
            db.replace_with(&source, &|_, _| {})?;
            db.commit().map(|()| true)
        }
        (None, None) => Ok(false),
    }
}

/// A founded store in memory.
fn scratch(project: &Project, cleo: &Cleo, founding: &Founding) -> Result<Cleo> {
    let project = Project {
        location: Location::Scratch,
        ..project.clone()
    };
    let store = project.open_store()?;
    let db = store.write(&|_| Ok(()))?;
    db.set_identity(project.config.project_id, Uid::now_v7())?;
    db.commit()?;

    let caller = crate::project::Caller {
        session: None,
        ..cleo.caller.clone()
    };
    let scratch = Cleo::on(project, store, caller);
    let founded = scratch.mutate(Call::default(), &|cx| {
        cx.log(
            Entity::Project,
            cx.project.config.project_id,
            Event::ProjectCreated,
            (),
        )?;
        policy::store(cx, &founding.policy, ())?;
        founding
            .approvers
            .iter()
            .try_for_each(|approver| approvers::enlist(cx, approver, cx.now()).map(drop))
    });
    founded.outcome.map(|()| scratch)
}

/// For a clone that never had a store: one in memory, from the committed files. Also says what was doubtful.
pub(crate) fn from_files_alone(cleo: &Cleo) -> Result<Option<(Cleo, Vec<String>)>> {
    let project = Project::find(cleo.start())?;
    if project.config.share.is_some()
        || project
            .store_file()
            .is_none_or(|file| project.has_store() || snapshots::newest(file).is_some())
    {
        return Ok(None);
    }
    let founding = inherited(&project, None);
    let scratch = scratch(&project, cleo, &founding)?;
    let synced = scratch.mutate(Call::default(), &|cx| sync::sync_all(cx, None));
    synced.outcome?;
    Ok(Some((
        scratch,
        [founding.warnings, synced.warnings].concat(),
    )))
}

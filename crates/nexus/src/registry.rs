//! Registering, listing and removing projects.

use std::path::PathBuf;

use cleo_core::calling::{Kind, Outside};
use cleo_core::prelude::*;
use cleo_core::project::{Layout, Location, Project};
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::keyword;
use cleo_model::nexus::{ProjectName, Registration};
use cleo_store::Registry;

use super::visit::{self, registry_file, visit};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&REGISTRY];

pub const REGISTRY: Operation<Change, Page<Listed>> =
    Operation::global("nexus.registry", Kind::Mutate, Tier::Rare, registry)
        .help("Register, list or remove projects; gives those that the call was about")
        .example(r#"{"action":"register","name":"api"}"#);

keyword! {
    #[derive(Default)]
    Action, "action" {
        #[default]
        List = "list",
        Register = "register" | "add",
        Remove = "remove" | "unregister",
    }
}

params! {
    #[derive(Default)]
    pub struct Change {
        #[serde(default)]
        pub action: Action,
        pub name: Option<ProjectName>,
        /// The project to register; the caller's own unless given.
        pub path: Option<PathBuf>,
        /// Other projects may transfer knowledge into it.
        #[serde(default)]
        pub writable: bool,
    }
}

results! {
    pub struct Listed {
        pub name: ProjectName,
        pub project_id: Uid,
        pub path: String,
        /// Its file or its server.
        pub store: Option<String>,
        pub writable: bool,
        pub registered_at: Timestamp,
        /// Why it cannot be read.
        pub fault: Option<String>,
    }
}

fn registry(cx: &Outside, args: Change) -> Result<Page<Listed>> {
    let name = || {
        args.name.as_ref().ok_or_else(|| {
            Code::InvalidInput
                .because(format!("{} needs the project's name", args.action))
                .fix("give it as name")
        })
    };
    let projects = match args.action {
        Action::Register => vec![register(cx, name()?, &args)?],
        Action::Remove => vec![remove(cx, name()?)?],
        Action::List if args.name.is_some() => vec![visit::named(name()?)?],
        Action::List => visit::registered()?,
    };

    let stores = visit::visit_each(&projects, |_, db| Ok(db.address()));
    let listed = |(one, store): (Registration, Result<String>)| Listed {
        name: one.name,
        project_id: one.project_id,
        path: one.root,
        writable: one.writable,
        registered_at: one.registered_at,
        fault: store.as_ref().err().map(Error::to_string),
        store: store.ok(),
    };
    Ok(Page::whole(
        projects.into_iter().zip(stores).map(listed).collect(),
    ))
}

fn register(cx: &Outside, name: &ProjectName, args: &Change) -> Result<Registration> {
    let mut new = registration(cx, name, args)?;
    let (ended, holding) = visit(&new, decisions)?;
    let known = Registry::read(&registry_file()?, |registry| registry.registrations())?;
    let earlier = known.iter().find(|one| one.project_id == new.project_id);
    new.ended = [ended, earlier.map(ended_in).unwrap_or_default()].concat();

    Registry::change(&registry_file()?, cx.dry_run, |registry| {
        for other in registry.registrations()? {
            let is_listed = other.removed_at.is_none();
            if other.project_id == new.project_id {
                new.ended.extend(other.ended);
                if is_listed && other.name != *name {
                    cx.warn(format!(
                        "it was called {}; links to it go on working",
                        other.name
                    ));
                }
            } else if is_listed && other.name == *name {
                return Err(Code::IdCollision
                    .because(format!(
                        "{name} is the name of the project in {}",
                        other.root
                    ))
                    .fix(format!(
                        "choose another, or first run `cleo nexus remove {name}`"
                    )));
            }
        }
        new.ended.sort();
        new.ended.dedup();
        refuse_if_behind(&new, &holding)?;

        new.registered_at = registry.now();
        registry.put(&new)
    })?;
    Ok(new)
}

fn registration(cx: &Outside, name: &ProjectName, args: &Change) -> Result<Registration> {
    let start = args.path.as_ref().map(|path| cx.start.join(path));
    let project = Project::find(start.as_deref().unwrap_or(cx.start))?;
    let is_own = Project::find(cx.start).is_ok_and(|own| own.root == project.root);
    if is_own {
        // As any command does in its own project, this upgrades the store.
        project.read(&project.open_store()?)?;
    } else if args.writable {
        return Err(Code::NexusPermissionDenied
            .because("a project can be made writable only from within")
            .fix(format!(
                "run `cleo nexus register {name} --writable` in {}",
                project.root.display()
            )));
    }

    // A linked worktree comes and goes. A bare repository has no other.
    let main = Layout::around(&project.root)?.main_root;
    let root = Some(main).filter(|main| Project::find(main).is_ok());
    let root = root.unwrap_or(project.root).into_os_string().into_string();
    Ok(Registration {
        project_id: project.config.project_id,
        name: name.clone(),
        root: root
            .map_err(|root| Error::file("register", root.as_ref(), "the path is not UTF-8"))?,
        server: Location::from_environment()?.map(|server| server.to_string()),
        writable: args.writable,
        ended: Vec::new(),
        registered_at: Timestamp::from_millis(0),
        removed_at: None,
    })
}

/// The uids of those that have ended, and those that are accepted.
fn decisions(db: &Reader) -> Result<(Vec<Uid>, Vec<Decision>)> {
    let (mut ended, mut holding) = (Vec::new(), Vec::new());
    db.each(|decision: Decision| {
        match decision.status {
            DecisionStatus::Superseded | DecisionStatus::Deprecated => ended.push(decision.uid),
            DecisionStatus::Accepted => holding.push(decision),
            _ => {}
        }
        Ok(())
    })?;
    Ok((ended, holding))
}

fn ended_in(registration: &Registration) -> Vec<Uid> {
    visit(registration, decisions).map_or_else(|_| Vec::new(), |(ended, _)| ended)
}

/// Otherwise an old clone would undo a supersession for all the work that rests on it.
fn refuse_if_behind(new: &Registration, holding: &[Decision]) -> Result<()> {
    let has_ended = |decision: &&Decision| new.ended.binary_search(&decision.uid).is_ok();
    let behind = joined(holding.iter().filter(has_ended).map(Decision::name));
    if behind.is_empty() {
        return Ok(());
    }
    Err(Code::NexusPermissionDenied
        .because(format!(
            "this copy is behind the one registered before, in which these have ended: {behind}"
        ))
        .fix("pull, run `cleo adr sync`, and have a person confirm what `cleo inbox` then lists"))
}

fn remove(cx: &Outside, name: &ProjectName) -> Result<Registration> {
    let ended = ended_in(&visit::named(name)?);
    Registry::change(&registry_file()?, cx.dry_run, |registry| {
        let mut all = registry.registrations()?;
        all.retain(|one| one.removed_at.is_none());
        let mut removed = visit::pick(&all, name)?;
        removed.ended.extend(ended);
        removed.removed_at = Some(registry.now());
        registry.put(&removed)?;
        Ok(removed)
    })
}

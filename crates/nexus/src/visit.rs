//! Reading a registered project. A visit never writes or upgrades it, and waits for no lock.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use cleo_core::calling::Outside;
use cleo_core::prelude::*;
use cleo_core::project::{self, Config, Layout, Location, Project};
use cleo_core::remote::projects::OtherProjects;
use cleo_model::nearest;
use cleo_model::nexus::{ProjectName, Registration};
use cleo_store::Registry;

/// More than there are cores, since a visitor mostly waits for a disk or a server.
const VISITORS: usize = 8;

/// How the core follows a task's links.
pub struct RegisteredProjects;

impl OtherProjects for RegisteredProjects {
    fn registered(&self) -> Result<Vec<Registration>> {
        registered()
    }

    fn named(&self, name: &ProjectName) -> Result<Registration> {
        named(name)
    }

    fn visit(
        &self,
        project: &Registration,
        read: &mut dyn FnMut(&Reader) -> Result<()>,
    ) -> Result<()> {
        visit(project, read)
    }
}

pub(super) fn registry_file() -> Result<PathBuf> {
    Ok(project::home()?.join("nexus.db"))
}

/// By name.
pub(super) fn registered() -> Result<Vec<Registration>> {
    let mut all = Registry::read(&registry_file()?, |registry| registry.registrations())?;
    all.retain(|one| one.removed_at.is_none());
    Ok(all)
}

pub(super) fn named(name: &ProjectName) -> Result<Registration> {
    pick(&registered()?, name)
}

pub(super) fn pick(all: &[Registration], name: &ProjectName) -> Result<Registration> {
    let found = all.iter().find(|one| one.name == *name);
    found.cloned().ok_or_else(|| {
        let guess = nearest(name.as_str(), all.iter().map(|one| one.name.as_str()));
        let guess = guess.map(|meant| format!("did you mean {meant}? "));
        Code::NexusProjectNotFound
            .because(format!("no project is registered as {name}"))
            .fix(format!(
                "{}`cleo nexus list` shows those that are, and `cleo nexus register {name}` in its folder adds it",
                guess.unwrap_or_default()
            ))
    })
}

/// Those that are named, or else all.
pub(super) fn chosen(cx: &Outside, names: &[ProjectName]) -> Result<Vec<Registration>> {
    let mut all = registered()?;
    names
        .iter()
        .try_for_each(|name| pick(&all, name).map(drop))?;
    all.retain(|one| names.is_empty() || names.contains(&one.name));
    if all.is_empty() {
        cx.warn("no project is registered; run `cleo nexus register NAME` in each");
    }
    Ok(all)
}

/// What the registry calls the project, or else its folder's name.
pub(super) fn name_of(project: &Project) -> Result<ProjectName> {
    let mut all = registered()?.into_iter();
    match all.find(|one| one.project_id == project.config.project_id) {
        Some(registration) => Ok(registration.name),
        None => {
            let folder = project.root.file_name().unwrap_or_default();
            (folder.to_string_lossy().parse()).or_else(|_| "unnamed".parse())
        }
    }
}

/// Where its records are. The caller's `CLEO_DATABASE_URL` is for the caller's own project.
pub(super) fn project_of(registration: &Registration) -> Result<Project> {
    let root = Path::new(&registration.root);
    let layout = Layout::around(root).ok();
    let file = layout.as_ref().and_then(Layout::config_file);
    let config = file.map(|file| Config::read(&file)).transpose()?;
    let config = config.filter(|config| config.project_id == registration.project_id);

    let (Some(layout), Some(config)) = (layout, config) else {
        let cause = format!("it is no longer in {}", root.display());
        return Err(Code::NexusProjectNotFound.because(cause));
    };
    Ok(Project {
        location: match &registration.server {
            Some(url) => Location::remembered(url)?,
            None => Location::configured(&layout, &config)?,
        },
        root: layout.root,
        config,
    })
}

/// Any failure to get in has the code 71, and names the project.
pub(super) fn visit<T>(
    registration: &Registration,
    read: impl FnOnce(&Reader) -> Result<T>,
) -> Result<T> {
    let unreadable = |error| unreadable(registration, error);
    let project = project_of(registration).map_err(unreadable)?;
    let store = project.open_store_as_visitor().map_err(unreadable)?;
    let db = store.glance().map_err(unreadable)?;
    project.check_identity(&db).map_err(unreadable)?;

    if db.needs_upgrade()? {
        let older = Code::ConfigError.because("its store is of an older format");
        let fix = format!(
            "run `cleo status` in {}, which upgrades it",
            registration.root
        );
        return Err(unreadable(older.fix(fix)));
    }
    if let Some(place) = db.moved_to()? {
        let moved = Code::ConfigError.because(format!("its store has moved to {place}"));
        return Err(unreadable(moved));
    }
    read(&db).map_err(|error| match error.code {
        Code::LockTimeout | Code::FileError => unreadable(error),
        _ => error.within(&registration.name),
    })
}

fn unreadable(registration: &Registration, error: Error) -> Error {
    let name = &registration.name;
    let (cause, fix) = match (error.code, error.fix) {
        (Code::LockTimeout, _) => ("its store is locked".into(), "try again in a moment".into()),
        (_, Some(fix)) => (error.message, fix),
        (_, None) => (
            error.message,
            format!("run `cleo nexus register {name}` where it is now"),
        ),
    };
    Code::NexusProjectNotFound
        .because(format!("the project {name} cannot be read: {cause}"))
        .fix(fix)
}

/// Several at a time. The answers are in the order of the projects.
pub(super) fn visit_each<T: Send>(
    projects: &[Registration],
    read: impl Fn(&Registration, &Reader) -> Result<T> + Sync,
) -> Vec<Result<T>> {
    let next = AtomicUsize::new(0);
    let work = || {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let taken = places.map_while(|place| Some((place, projects.get(place)?)));
        Vec::from_iter(taken.map(|(place, one)| (place, visit(one, |db| read(one, db)))))
    };
    let mut answers = std::thread::scope(|scope| {
        let helpers = (1..VISITORS.min(projects.len())).map(|_| scope.spawn(work));
        let helpers: Vec<_> = helpers.collect();
        let mut answers = work();
        for helper in helpers {
            answers.extend(
                helper
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        answers
    });
    answers.sort_by_key(|(place, _)| *place);
    answers.into_iter().map(|(_, answer)| answer).collect()
}

/// The answers of the projects that could be read. Each of the others is a warning.
pub(super) fn survey<T: Send>(
    cx: &Outside,
    projects: &[Registration],
    read: impl Fn(&Registration, &Reader) -> Result<T> + Sync,
) -> Vec<T> {
    let answers = visit_each(projects, read).into_iter();
    answers
        .filter_map(|answer| answer.map_err(|error| cx.warn(error.to_string())).ok())
        .collect()
}

//! Refusing an edge that would leave tasks of several projects waiting for each other.
//!
//! It walks the moments of `admit::cycles`, from project to project. One that cannot be read
//! ends the walk there; what waits for it is held anyway.

use std::collections::HashMap;

use cleo_model::nexus::{Registration, RemoteLink, Tie};

use super::projects;
use super::status;
use crate::admit::cycles::{Moment, awaited_by};
use crate::prelude::*;

/// A moment in the project with this id.
type Place = (Uid, Moment);

pub(crate) fn check_link(db: &Reader, link: &RemoteLink) -> Result<()> {
    let mut walk = Walk::to(db, Moment::Start(link.task_id))?;
    walk.crossings.push((link.target(), walk.goal));
    walk.go_on(db)
}

/// For an edge within the project. A cycle that never leaves it is not this check's to report.
pub(crate) fn check_edge_here(db: &Reader, waits: &[(Moment, Moment)]) -> Result<()> {
    if !db.has_remote_links()? {
        return Ok(());
    }
    for &(waiter, awaited) in waits {
        let mut walk = Walk::to(db, waiter)?;
        walk.spread(db, (walk.goal.0, awaited), walk.goal)?;
        if !walk.has_arrived() {
            walk.go_on(db)?;
        }
    }
    Ok(())
}

struct Walk {
    goal: Place,
    came_from: HashMap<Place, Place>,
    /// Links still to follow: their project and task, and what waits there.
    crossings: Vec<((Uid, Uid), Place)>,
}

impl Walk {
    fn to(db: &Reader, waiter: Moment) -> Result<Self> {
        Ok(Self {
            goal: (db.project_id()?.unwrap_or_default(), waiter),
            came_from: HashMap::new(),
            crossings: Vec::new(),
        })
    }

    fn has_arrived(&self) -> bool {
        self.came_from.contains_key(&self.goal)
    }

    /// To everything in one project that `start` waits for.
    fn spread(&mut self, db: &Reader, start: Place, from: Place) -> Result<()> {
        let mut steps = vec![(start, from)];
        while let Some((place @ (project, moment), from)) = steps.pop() {
            if self.came_from.contains_key(&place) {
                continue;
            }
            self.came_from.insert(place, from);
            let awaited = awaited_by(db, moment)?.into_iter();
            steps.extend(awaited.map(|next| ((project, next), place)));

            if let Moment::Start(task) = moment {
                let links = db.remote_links_of([task])?.into_iter();
                let links = links.filter(|link| link.tie == Tie::DependsOn);
                self.crossings
                    .extend(links.map(|link| (link.target(), place)));
            }
        }
        Ok(())
    }

    fn go_on(mut self, own: &Reader) -> Result<()> {
        let all = projects::registered().unwrap_or_default();
        let mut readable = all.clone();
        while let Some(((project, task), from)) = self.crossings.pop() {
            let is_own = project == self.goal.0;
            let mut enter = |db: &Reader| match status::task_meant(db, task)? {
                Some(task) => self.spread(db, (project, Moment::Finish(task.id)), from),
                None => Ok(()),
            };
            if is_own {
                enter(own)?;
            } else if let Some(at) = readable.iter().position(|one| one.project_id == project)
                && projects::visit(&readable[at], enter).is_err()
            {
                readable.remove(at);
            }
            if self.has_arrived() {
                return Err(self.cycle(&all));
            }
        }
        Ok(())
    }

    fn cycle(&self, all: &[Registration]) -> Error {
        let back = std::iter::successors(Some(self.goal), |place| {
            self.came_from
                .get(place)
                .copied()
                .filter(|from| *from != self.goal)
        });
        let label = |(project, Moment::Start(id) | Moment::Finish(id)): Place| {
            let mut others = all.iter().filter(|_| project != self.goal.0);
            let other = others.find(|one| one.project_id == project);
            other.map_or(id.to_string(), |other| other.name.with(id).to_string())
        };
        let mut labels: Vec<_> = back.chain([self.goal]).map(label).collect();
        labels.reverse();
        labels.dedup();
        Code::CircularReference
            .because(format!(
                "that would make a cycle across projects, in which each waits for the next: {}",
                clipped(&labels.join(" → "), 2_000)
            ))
            .fix("take one of those dependencies away")
    }
}

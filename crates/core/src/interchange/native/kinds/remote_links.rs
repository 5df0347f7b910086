//! Links to other projects. A file can add one, and frees no work that it would take a person to free.

use cleo_model::nexus::{RemoteLink, Tie};
use cleo_model::origin::Fields;
use cleo_store::Record;

use super::Reference::Required;
use super::{Arrival, Kind, Taken, Taking, has};
use crate::prelude::*;
use crate::remote::{cycles, status};

pub(super) const LINK: Kind = Kind {
    references: &[("taskId", Required)],
    progress: |fields| has(fields, "retiredAt"),
    taking: Taking::Once(take),
    ..Kind::table::<RemoteLink>("remote_link", "remote links")
};

fn take(arrival: &Arrival, fields: &Fields) -> Result<Taken> {
    let (cx, theirs) = (arrival.cx, RemoteLink::from_fields(fields)?);
    match cx.db.remote_link(theirs.uid)? {
        Some(ours) if ours.tie == Tie::RestsOn => Ok(Taken::Held(Some(format!(
            "{} goes on resting on \"{}\" of {} until a person here reconciles it; `cleo inbox` has the command",
            ours.task_id, ours.title, ours.project_name
        )))),
        Some(ours) => {
            for seen in status::look(cx.db, vec![ours.clone()]) {
                if let Some(why) = cx.rules().guard_of_waiting_elsewhere(&seen)? {
                    let (task, on) = (ours.task_id, seen.id::<TaskId>());
                    return Ok(Taken::Held(Some(format!(
                        "{task} keeps its dependency, since {why}; a person can run `cleo update {task} --remove-depends {on}`"
                    ))));
                }
            }
            arrival.save(&RemoteLink {
                retired_at: theirs.retired_at,
                ..ours
            })
        }
        None => {
            let waits = theirs.tie == Tie::DependsOn && theirs.retired_at.is_none();
            match waits
                .then(|| cycles::check_link(cx.db, &theirs))
                .transpose()
            {
                Err(cycle) if cycle.code == Code::CircularReference => {
                    return Ok(Taken::Held(Some(cycle.message)));
                }
                other => other?,
            };
            cx.db.insert(&theirs)?;
            cx.journal(&theirs, Event::RecordImported, ())?;
            Ok(Taken::Added)
        }
    }
}

//! The ids that records had in other tools still name them.

use cleo_model::decision::Decision;
use cleo_model::journal::Entity;
use cleo_model::manifest::ManifestEntry;
use cleo_model::session::Session;
use cleo_model::task::Task;
use serde_json::Value;

use super::Cleo;
use super::operation::{AnyOperation, Bound};
use crate::prelude::*;

/// The short id of the record that was once called so.
pub fn current_id(db: &Reader, old_id: &str) -> Result<Option<String>> {
    if let Ok(uid) = old_id.trim().parse()
        && let Some(id) = super::two_meanings::id_of(db, uid)?
    {
        return Ok(Some(id));
    }
    let mut ids = Vec::new();
    for alias in db.aliases_named(old_id)? {
        ids.extend(match alias.entity {
            Entity::Task => db.id_of::<Task>(alias.uid)?,
            Entity::Decision => db.id_of::<Decision>(alias.uid)?,
            Entity::Manifest => db.id_of::<ManifestEntry>(alias.uid)?,
            Entity::Session => db.id_of::<Session>(alias.uid)?,
            _ => None,
        });
    }
    if ids.len() > 1 {
        return Err(Code::IdCollision
            .because(format!(
                "\"{old_id}\" is ambiguous: it was the id of {}",
                joined(&ids)
            ))
            .fix("name the one that you mean by its id here"));
    }
    Ok(ids.pop())
}

impl Cleo {
    /// For text that was refused as an id. Outside a project there is none.
    pub fn current_id(&self, old_id: &str) -> Result<Option<String>> {
        // The default branch may give the record another id, which must happen before it is looked up.
        crate::interchange::default_branch::catch_up(self);
        match self
            .joined()
            .and_then(|(project, store)| project.read(store))
        {
            Ok(db) => current_id(&db, old_id),
            Err(_) => Ok(None),
        }
    }
}

/// Only an id that does not parse is looked up, so other calls pay nothing.
pub(super) fn bind<'a>(
    operation: &'a dyn AnyOperation,
    mut params: Value,
    look_up: &dyn Fn(&str) -> Result<Option<String>>,
) -> Result<Bound<'a>> {
    loop {
        let refusal = match operation.bind(&params) {
            Ok(bound) => return Ok(bound),
            Err(refusal) => refusal,
        };
        let place = refusal.place.and_then(|place| params.pointer_mut(&place));
        let Some(Value::String(text)) = place else {
            return Err(refusal.error);
        };
        match look_up(text)?.filter(|id| id != text) {
            Some(id) => *text = id,
            None => return Err(refusal.error),
        }
    }
}

pub(super) fn bind_in<'a>(
    db: &Reader,
    operation: &'a dyn AnyOperation,
    params: Value,
) -> Result<Bound<'a>> {
    bind(operation, params, &|old_id| current_id(db, old_id))
}

//! Legacy sessions arrive ended, so that no new work is put down to one of them.

use std::collections::HashMap;

use cleo_core::prelude::*;
use cleo_formats::legacy::session;
use cleo_model::digest;
use cleo_model::journal::Entity;
use cleo_model::origin::{Alias, Original, Source};
use cleo_model::session::{Handoff, Session};

use super::known::Known;
use super::tally::{Outcome, Reading};

pub(super) fn take(reading: &mut Reading, known: &mut Known) -> Result<()> {
    let cx = reading.cx;
    let mut repeats = HashMap::<String, u32>::new();

    reading.each_record::<Session>(|fields| {
        let digest = digest::of_json(&fields);
        let old = session::session(fields);
        let name = old.id.as_ref().unwrap_or(&digest);
        let repeat = *(repeats.entry(name.clone()).and_modify(|seen| *seen += 1)).or_default();
        let age = old.started_at.unwrap_or(Timestamp::from_millis(0));
        let uid = Source::Legacy.uid_of(&format!("session:{name}:{repeat}"), age);

        let stored = cx.db.session_by_uid(uid)?;
        let is_as_read = cx.db.original(uid)?.is_some_and(|was| was.digest == digest);
        let was_resumed = |stored: &Session| stored.resumed_at != stored.started_at;
        if is_as_read || stored.as_ref().is_some_and(was_resumed) {
            return Ok(Outcome::Unchanged);
        }

        let started_at = old.started_at.or(old.last_at).unwrap_or(cx.now());
        let session = Session {
            id: match &stored {
                Some(stored) => stored.id,
                None => cx.db.next_id::<Session, _>()?,
            },
            uid,
            agent: old.agent.unwrap_or_else(|| Source::Legacy.to_string()),
            epic_id: old.scope.and_then(|scope| known.task(&scope)),
            note: old.name,
            next_action: old.next_action.clone(),
            started_at,
            resumed_at: started_at,
            ended_at: Some(old.last_at.unwrap_or(started_at)),
            handoff: Some(Handoff {
                note: old.note,
                next_actions: old.next_action.into_iter().collect(),
                ..Handoff::default()
            }),
        };
        let original = Original {
            uid,
            source: Source::Legacy,
            old_id: old.id,
            digest,
            fields: old.rest,
        };

        if stored.is_some() {
            cx.save(&session, Event::RecordImported, ())?;
            cx.db.update(&original)?;
            return Ok(Outcome::Updated);
        }
        cx.create(&session, Event::RecordImported, ())?;
        cx.db.insert(&original)?;
        if let Some(old_id) = original.old_id.filter(|_| repeat == 0) {
            cx.db
                .insert_if_new(&Alias::new(&old_id, Entity::Session, uid))?;
            known.sessions.insert(old_id, session.id);
        }
        Ok(Outcome::Added)
    })
}

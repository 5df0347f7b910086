//! The logs and the metrics. They say what happened, and change the state of no record.

use cleo_core::prelude::*;
use cleo_formats::legacy::log::{self, LogEntry};
use cleo_formats::legacy::metrics;
use cleo_model::Keyword;
use cleo_model::journal::{Entity, Entry};
use cleo_model::metrics::{Compliance, TokenUsage};
use cleo_model::origin::Fields;

use super::known::Known;
use super::lines::{self, Beside};
use super::tally::Reading;

/// A journal entry with its original time. Having no state, it vouches for nothing.
pub(super) fn past_entry(
    entity: Entity,
    label: String,
    event: String,
    details: impl Serialize,
    at: Timestamp,
) -> Entry {
    Entry {
        origin: String::new(),
        seq: 0,
        event_type: event,
        entity_type: entity.to_string(),
        entity_id: label,
        entity_key: String::new(),
        state: None,
        session_id: None,
        agent: None,
        details: json!(details).to_string(),
        created_at: at,
        hash: String::new(),
    }
}

fn append(cx: &Mutation, known: &Known, logged: LogEntry, entry: Entry) -> Result<Beside> {
    cx.db.append(Entry {
        session_id: logged.session.map(|old_id| known.session_label(&old_id)),
        agent: logged.actor,
        ..entry
    })?;
    Ok(Beside {
        old_id: logged.id,
        fields: Fields::new(),
    })
}

pub(super) fn take_log(reading: &mut Reading, known: &Known) -> Result<()> {
    let cx = reading.cx;
    lines::each_new::<Entry>(reading, |line| {
        let logged = log::entry(line.fields);
        let (entity, label) = match (&logged.task, &logged.session) {
            (Some(task), _) => (Entity::Task, known.task_label(task)),
            (None, Some(session)) if logged.action.starts_with("session") => {
                (Entity::Session, known.session_label(session))
            }
            (None, _) => (Entity::Project, cx.project.config.project_id.to_string()),
        };
        let entry = past_entry(entity, label, event_of(&logged), &logged.rest, line.at);
        append(cx, known, logged, entry)
    })
}

/// A line in a file must not read as an approval, a ruling or a change of the rules.
fn event_of(logged: &LogEntry) -> String {
    let action = &logged.action;
    let is_about_work = action.starts_with("task_") || action.starts_with("session_");
    match Event::parse(action) {
        Ok(_) if !is_about_work => format!("legacy_{action}"),
        _ => action.clone(),
    }
}

pub(super) fn take_decisions(reading: &mut Reading, known: &Known) -> Result<()> {
    let cx = reading.cx;
    lines::each_new::<Entry>(reading, |line| {
        let mut logged = log::entry(line.fields);
        if let Some(task) = &logged.task {
            let task = known.task_label(task);
            logged.rest.insert("taskId".into(), task.into());
        }
        // These are notes made in a session. None may pass for the acceptance of an ADR.
        let label = (logged.id.clone())
            .filter(|id| id.parse::<DecisionId>().is_err())
            .unwrap_or_else(|| format!("dec-{:016x}", line.uid.as_u64_pair().1));

        let event = Event::DecisionRecorded.to_string();
        let entry = past_entry(Entity::Decision, label, event, &logged.rest, line.at);
        append(cx, known, logged, entry)
    })
}

pub(super) fn take_compliance(reading: &mut Reading, known: &Known) -> Result<()> {
    let cx = reading.cx;
    lines::each_new::<Compliance>(reading, |line| {
        let mut record = metrics::compliance(line.fields, line.uid, line.at);
        record.source_id = known.task_label(&record.source_id);
        cx.db.insert(&record)?;
        Ok(Beside {
            old_id: None,
            fields: Fields::new(),
        })
    })
}

pub(super) fn take_token_usage(reading: &mut Reading, known: &Known) -> Result<()> {
    let cx = reading.cx;
    lines::each_new::<TokenUsage>(reading, |line| {
        let (mut record, rest) = metrics::token_usage(line.fields, line.uid, line.at);
        record.task_id = record.task_id.map(|old_id| known.task_label(&old_id));
        record.session_id = record.session_id.map(|old_id| known.session_label(&old_id));
        cx.db.insert(&record)?;
        Ok(Beside {
            old_id: None,
            fields: rest,
        })
    })
}

//! An id that one record lost here, and another took. Whoever names it may mean either.

use cleo_model::decision::Decision;
use cleo_model::manifest::ManifestEntry;
use cleo_model::memory::{Learning, Pattern, SmallDecision};
use cleo_model::spec::Spec;
use cleo_model::task::Task;
use cleo_model::{MemoryId, Span};
use cleo_store::Record;
use serde_json::Value;

use crate::prelude::*;

/// After this long nobody is taken to mean the earlier record, unless it is a task still under way.
const REMEMBERED_FOR: Span = Span::hours(14 * 24);

/// The ids among the words of a command line, as the store spells them.
pub(super) fn ids_among(operation: &str, words: &[String]) -> Vec<String> {
    let mut ids = Vec::new();
    for (place, word) in words.iter().enumerate() {
        let is_of_flag = word.starts_with('-') || place > 0 && words[place - 1].starts_with('-');
        let values = word
            .strip_prefix("--")
            .and_then(|flag| flag.split_once('='));
        let values = values
            .map_or(word.as_str(), |(_, values)| values)
            .split(',');
        ids.extend(values.filter_map(|value| as_id(value, !is_of_flag && is_on_tasks(operation))));
    }
    ids
}

pub(super) fn ids_in(operation: &str, params: &Value) -> Vec<String> {
    let within = |inner| ids_in(operation, inner);
    match params {
        Value::String(text) => Vec::from_iter(as_id(text, is_on_tasks(operation))),
        Value::Array(items) => items.iter().flat_map(within).collect(),
        Value::Object(fields) => fields.values().flat_map(within).collect(),
        _ => Vec::new(),
    }
}

fn is_on_tasks(operation: &str) -> bool {
    operation.starts_with("tasks.")
}

fn as_id(word: &str, number_is_task: bool) -> Option<String> {
    fn spelled<Id: std::str::FromStr + ToString>(word: &str) -> Option<String> {
        word.parse::<Id>().ok().map(|id| id.to_string())
    }
    let word = word.trim();
    let may_be_id = word.ends_with(|sign: char| sign.is_ascii_digit())
        && (number_is_task || word.starts_with(char::is_alphabetic));
    let kinds = [
        spelled::<ItemId>,
        spelled::<DecisionId>,
        spelled::<ManifestId>,
        spelled::<MemoryId>,
    ];
    kinds
        .iter()
        .filter(|_| may_be_id)
        .find_map(|spelled| spelled(word))
}

/// A numbered record of any kind.
struct Named {
    id: String,
    uid: String,
    title: String,
}

/// How one kind of record is found: by its uid, and by its short id.
type Finder = (
    fn(&Reader, Uid) -> Result<Option<String>>,
    fn(&Reader, &str) -> Result<Named>,
);

const fn finder<T: Record>() -> Finder {
    (
        |db, uid| db.id_of::<T>(uid),
        |db, id| {
            let fields = db.get::<T>(id)?.fields();
            let text = |name: &str| fields.get(name)?.as_str();
            let title = ["title", "insight", "pattern", "decision"]
                .into_iter()
                .find_map(text);
            Ok(Named {
                id: id.to_owned(),
                uid: text("uid").unwrap_or_default().to_owned(),
                title: clipped(title.unwrap_or_default(), 80),
            })
        },
    )
}

const FINDERS: [Finder; 7] = [
    finder::<Task>(),
    finder::<Decision>(),
    finder::<Spec>(),
    finder::<ManifestEntry>(),
    finder::<SmallDecision>(),
    finder::<Pattern>(),
    finder::<Learning>(),
];

fn find(db: &Reader, uid: Uid) -> Result<Option<(String, Finder)>> {
    for finder in FINDERS {
        if let Some(id) = finder.0(db, uid)? {
            return Ok(Some((id, finder)));
        }
    }
    Ok(None)
}

pub(super) fn id_of(db: &Reader, uid: Uid) -> Result<Option<String>> {
    Ok(find(db, uid)?.map(|(id, _)| id))
}

/// That of the record with this short id, of whatever kind.
pub(crate) fn uid_of(db: &Reader, typed: &str) -> Result<Option<Uid>> {
    if let Ok(session) = typed.parse::<cleo_model::SessionId>()
        && typed.parse::<TaskId>().is_err()
    {
        return Ok(Some(db.session(session)?.uid));
    }
    let named = as_id(typed, true).and_then(|id| FINDERS.iter().find_map(|it| it.1(db, &id).ok()));
    Ok(named.and_then(|named| named.uid.parse().ok()))
}

/// What is wrong with naming this id, and whether the caller can still mean the earlier record.
fn doubt(cx: &Query, id: &str, takes_it: bool) -> Result<Option<(Error, bool)>> {
    let db = cx.db;
    if db.aliases_named(id)?.is_empty() {
        return Ok(None);
    }
    let Some((uid, at)) = db.renumbered_from(id)?.pop() else {
        return Ok(None);
    };
    let Some((moved_to, (_, named))) = find(db, uid)? else {
        return Ok(None);
    };
    let (earlier, Ok(present)) = (named(db, &moved_to)?, named(db, id)) else {
        return Ok(None);
    };

    let task = |named: &Named| named.id.parse().and_then(|id| db.task(id)).ok();
    let status = task(&earlier).map(|task| task.status);
    if cx.now().since(at) > REMEMBERED_FOR && !status.is_some_and(|status| status.is_leased()) {
        return Ok(None);
    }
    let is_callers =
        |named| task(named).is_some_and(|it| db.is_claimed_by(&it, &cx.caller.actor.name));
    let means_present = status.is_some_and(|status| status.is_terminal())
        || (takes_it || is_callers(&present)) && !is_callers(&earlier);

    let error = Code::IdCollision
        .because(format!(
            "{id} has two meanings here: it was \"{}\", which is now {moved_to}, and it has become another clone's \"{}\"",
            earlier.title, present.title
        ))
        .fix(format!("write {moved_to} for the first, or {} for the second", present.uid));
    Ok(Some((error, !means_present)))
}

pub(super) fn warn(cx: &Query, ids: &[String]) -> Result<()> {
    for id in ids {
        if let Some((doubt, _)) = doubt(cx, id, false)? {
            cx.warn(doubt.message);
        }
    }
    Ok(())
}

pub(super) fn refuse(cx: &Query, operation: &str, ids: &[String]) -> Result<()> {
    // Taking a task shows which one it is, and can be undone.
    let takes_it = matches!(operation, "tasks.claim" | "tasks.start");
    for id in ids {
        match doubt(cx, id, takes_it)? {
            Some((doubt, true)) => return Err(doubt),
            Some((doubt, false)) => cx.warn(doubt.message),
            None => {}
        }
    }
    Ok(())
}

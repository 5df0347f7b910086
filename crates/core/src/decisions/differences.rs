//! What a worktree's ADR files say that the record does not. Nothing is written.

use std::collections::{BTreeSet, HashMap, HashSet};

use cleo_model::Numbered;
use cleo_model::decision::{Decision, DecisionStatus, Dialect, Supersession};
use cleo_model::origin::Fields;
use cleo_store::{Overlay, Record};

use super::intake::{self, Paired};
use super::{amend, carried, sync, text};
use crate::numbering::HIGHEST_NUMBER;
use crate::prelude::*;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Differences {
    /// New ones, and stored ones that have moved or been edited.
    decisions: Vec<Fields>,
    /// Known only from a file that is not here.
    absent: BTreeSet<DecisionId>,
    /// Approved, with an edit in their files that waits for a person.
    to_amend: Vec<DecisionId>,
    /// The old and the new.
    supersessions: Vec<(DecisionId, DecisionId)>,
    /// Accepted on record, though their files say superseded.
    pub superseded: Vec<DecisionId>,
}

impl Differences {
    /// Without the flags, which depend on the tasks too.
    pub fn overlay(&self) -> Result<Overlay> {
        let decision = |fields| Decision::from_fields(fields).map(|it| (it.id, it));
        let link = |&(old_id, new_id)| Supersession {
            old_id,
            new_id,
            in_effect: true,
        };
        Ok(Overlay {
            decisions: self.decisions.iter().map(decision).collect::<Result<_>>()?,
            absent: self.absent.clone(),
            to_amend: self.to_amend.clone(),
            supersessions: self.supersessions.iter().map(link).collect(),
            flags: Vec::new(),
        })
    }
}

pub(crate) fn work_out(cx: &Query, folders: &[String]) -> Result<Differences> {
    let (root, project) = (&cx.project.root, cx.project.config.project_id);
    let records = sync::read_logs(root, folders, &mut Default::default())?;
    let (claims, known) = (sync::claims_in(cx, root, &records), cx.db.all_decisions()?);
    let uids = intake::identify(root, project, &records, &known, &claims);
    let stored: HashMap<_, _> = known.iter().map(|it| (it.uid, it)).collect();

    let mut taken: BTreeSet<_> = known.iter().map(|it| it.id.number()).collect();
    let mut own_number = |number: &u32| *number <= HIGHEST_NUMBER && taken.insert(*number);
    let numbers = records
        .iter()
        .zip(&uids)
        .map(|(record, uid)| match stored.get(uid) {
            Some(decision) => Some(decision.id.number()),
            None => record.number.filter(&mut own_number),
        });
    let numbers = Vec::from_iter(numbers);
    let mut highest = taken.last().copied().unwrap_or_default();

    let (mut differences, mut files) = (Differences::default(), Vec::new());
    let mut newly_ended = HashSet::new();
    for ((record, uid), number) in records.iter().zip(&uids).zip(numbers) {
        highest += u32::from(number.is_none());
        let id = DecisionId::from_number(number.unwrap_or(highest));
        let stored = stored.get(uid).copied();
        let seen = match stored {
            Some(stored) if text::is_behind(cx.db, stored, &record.document) => None,
            Some(stored) => as_edited(stored, record),
            None => Some(intake::as_filed(record, *uid, id, &claims, cx.now())),
        };
        if record.document.status == Some(DecisionStatus::Superseded) {
            let status = stored.map(|stored| stored.status);
            let is_accepted = status == Some(DecisionStatus::Accepted);
            differences.superseded.extend(is_accepted.then_some(id));
            newly_ended.extend((is_accepted || status.is_none()).then_some(id));
        }
        if stored.is_some_and(|stored| amend::is_due(cx.db, stored, &record.document)) {
            differences.to_amend.push(id);
        }
        differences.decisions.extend(seen.map(|seen| seen.fields()));
        files.push(Paired {
            record,
            id,
            is_new: stored.is_none(),
        });
    }

    for (old, successors) in carried::stated_ends(&files) {
        let links = successors.into_iter().map(|new| (old, new));
        differences
            .supersessions
            .extend(links.filter(|_| newly_ended.contains(&old)));
    }
    let read: HashSet<_> = uids.iter().collect();
    let unread = known
        .iter()
        .filter(|it| !read.contains(&it.uid) && !it.is_approved())
        // Deleting a file must not lift a pause.
        .filter(|it| !it.awaits_reconciling);
    let gone = Vec::from_iter(unread.filter(|it| text::in_file(cx, it).is_none()));
    if !gone.is_empty() {
        let from_files = cx.db.decisions_read_from_files()?;
        let absent = gone.iter().filter(|it| from_files.contains(&it.uid));
        differences.absent = absent.map(|it| it.id).collect();
    }
    Ok(differences)
}

/// None if its file changes nothing. What a person approved stays as they approved it.
fn as_edited(stored: &Decision, record: &cleo_formats::adr::Record) -> Option<Decision> {
    let document = &record.document;
    let is_edited = !stored.is_approved()
        && document.front_matter_error.is_none()
        && document.rule_error.is_none()
        && text::hash_of(document) != stored.content_hash();
    let is_mirrored =
        stored.dialect == Dialect::Foreign && stored.status == DecisionStatus::Proposed;
    let answer = (document.status).filter(|status| is_mirrored && *status != stored.status);
    let mut seen = stored.clone();
    let has_new_marks = intake::take_marks(&mut seen, document);
    if !is_edited && !has_new_marks && answer.is_none() && stored.file == record.file {
        return None;
    }

    if is_edited {
        text::fill(&mut seen, document);
    }
    (seen.file, seen.status) = (record.file.clone(), answer.unwrap_or(stored.status));
    Some(seen)
}

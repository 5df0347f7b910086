//! What a proposal is to replace once it is accepted. Its file has the last word on that.

use std::collections::BTreeSet;

use cleo_formats::adr::Record;
use cleo_model::Numbered;
use cleo_model::decision::{Decision, DecisionStatus, Dialect, Supersession};

use super::{cascade, sync, text};
use crate::prelude::*;

/// The accepted decisions that accepting this one replaces. It fails where one that it names has
/// ended meanwhile, unless the act replaces what took that one's place.
pub(super) fn to_be_replaced_by(
    cx: &Mutation,
    proposal: &Decision,
    named_in_act: &[DecisionId],
) -> Result<Vec<DecisionId>> {
    if proposal.status != DecisionStatus::Proposed {
        return Ok(Vec::new());
    }
    read_from_file(cx, proposal)?;

    let intended = Vec::from_iter(linked(cx.db, proposal.id, |link| !link.in_effect)?);
    let olds = cx.db.decisions_among(&intended)?.into_iter();
    let (holding, others): (Vec<_>, Vec<_>) =
        olds.partition(|old| old.status == DecisionStatus::Accepted);
    let replaced: Vec<_> = holding.iter().map(|old| old.id).collect();

    for old in others {
        let successors = cascade::successors(cx.db, old.id)?;
        let goes_too =
            |one: &Decision| replaced.contains(&one.id) || named_in_act.contains(&one.id);
        // An imported file may call itself superseded before its successor is accepted.
        let is_settled = old.status == DecisionStatus::Superseded
            && (!successors.is_empty() || !old.is_approved())
            && successors.iter().all(goes_too);
        if !is_settled {
            return Err(overtaken(proposal, &old, &successors));
        }
    }
    Ok(replaced)
}

fn overtaken(proposal: &Decision, old: &Decision, successors: &[Decision]) -> Error {
    let (id, file) = (proposal.id, &proposal.file);
    let otherwise = format!("take {} out of what {file} supersedes", old.id);
    let (fate, fix) = match successors {
        [] => (format!("is {}", old.status), otherwise),
        _ => {
            let ids: Vec<_> = successors.iter().map(|one| one.id.to_string()).collect();
            (
                format!(
                    "{} has superseded",
                    joined(successors.iter().map(Decision::name))
                ),
                format!(
                    "replace what holds now with `cleo adr supersede {} --by {id}`; or, for both to hold, {otherwise}",
                    ids.join(" ")
                ),
            )
        }
    };
    Code::LifecycleTransitionInvalid
        .because(format!(
            "{} is to replace {}, which {fate}",
            proposal.name(),
            old.name()
        ))
        .fix(fix)
}

fn linked(
    db: &Reader,
    new: DecisionId,
    counts: impl Fn(&Supersession) -> bool,
) -> Result<BTreeSet<DecisionId>> {
    let links = db.supersessions(&[new])?.into_iter();
    let own = links.filter(|link| link.new_id == new && counts(link));
    Ok(own.map(|link| link.old_id).collect())
}

/// Does for one proposal what a sync would, so that accepting needs none before it.
fn read_from_file(cx: &Mutation, proposal: &Decision) -> Result<()> {
    let Some(document) = text::in_file(cx, proposal) else {
        return Ok(());
    };
    if document.replaces().next().is_none() && linked(cx.db, proposal.id, |_| true)?.is_empty() {
        return Ok(());
    }
    if proposal.dialect == Dialect::Own {
        text::check_front_matter(&document).map_err(|error| error.within(&proposal.file))?;
    }

    let records = sync::read_logs_with(cx, &proposal.file)?;
    let Some(record) = records
        .iter()
        .find(|record| record.place() == proposal.place())
    else {
        return Ok(());
    };
    let stored = cx.db.all_decisions()?;
    let id_of = |record: &Record| {
        let found = stored
            .iter()
            .find(|decision| decision.place() == record.place());
        found.map(|decision| decision.id)
    };
    let named = record.supersedes.iter().filter_map(|at| records.get(*at));
    let found: Vec<_> = named.filter_map(id_of).collect();

    match take_in(cx, proposal, record, &found, records.iter())? {
        // cleo writes that line of its own file anew, and would erase what it did not understand.
        Some(unknown) if proposal.dialect == Dialect::Own => Err(Code::NotFound
            .because(format!(
                "{}: it supersedes \"{unknown:.80}\", which is not one decision on record",
                proposal.file
            ))
            .fix("correct it to an id from `cleo adr list`; `cleo adr sync` reads new files")),
        Some(unknown) => {
            cx.warn(format!(
                "{}: it supersedes \"{unknown:.80}\", which is not one decision on record, and so is not replaced",
                proposal.file
            ));
            Ok(())
        }
        None => Ok(()),
    }
}

/// Stores what the proposal's file names; `found` is what its references lead to within the `log`.
/// Gives a reference that it could not place. Then no stored link is dropped, since it may be that one.
pub(super) fn take_in<'a>(
    cx: &Mutation,
    proposal: &Decision,
    record: &Record,
    found: &[DecisionId],
    log: impl Iterator<Item = &'a Record> + Clone,
) -> Result<Option<String>> {
    let stored = linked(cx.db, proposal.id, |_| true)?;
    let references: BTreeSet<_> = record.document.replaces().collect();
    let as_id = |number: u32| {
        let id = DecisionId::from_number(number);
        let sharing = log
            .clone()
            .filter(|other| other.document.own.is_some() && other.number == Some(number));
        let is_known = cx.db.decision(id).is_ok() && id != proposal.id;
        (is_known && (stored.contains(&id) || sharing.count() <= 1)).then_some(id)
    };
    // cleo writes ids, which are not the files' numbers in a log that has none, or one twice.
    let by_id = references.iter().map(|named| match *named {
        Ok(number) if proposal.dialect == Dialect::Own => {
            as_id(number).ok_or_else(|| DecisionId::from_number(number).to_string())
        }
        Ok(number) => Err(number.to_string()),
        Err(words) => Err(words.to_owned()),
    });

    let found = BTreeSet::from_iter(found.iter().copied());
    let (olds, unknown) = match by_id.collect::<Result<BTreeSet<_>, _>>() {
        Ok(ids) if ids == stored || found.len() < references.len() => (ids, None),
        Err(unknown) if found.len() < references.len() => (&found | &stored, Some(unknown)),
        _ => (found, None),
    };

    let in_effect = linked(cx.db, proposal.id, |link| link.in_effect)?;
    let intended = &olds - &in_effect;
    if intended != &stored - &in_effect {
        cx.db.drop_intended_supersessions(proposal.id)?;
        for old_id in intended {
            cx.db.put(&Supersession {
                old_id,
                new_id: proposal.id,
                in_effect: false,
            })?;
        }
    }
    Ok(unknown)
}

//! The kinds whose records are edited in several stores, and merged part by part.

use std::collections::HashMap;

use cleo_model::digest;
use cleo_model::merge::{Edits, Version};
use cleo_model::origin::Fields;
use cleo_store::Shared;

use super::arrival::Arrival;
use super::file::Line;
use super::kinds::{Kind, Merging};
use super::spool::Spool;
use crate::interchange::report::Conflicted;
use crate::prelude::*;

const EDITS: &str = "edits";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    /// The records that the store does not have.
    New,
    Known,
}

/// The address tells apart two stores that were restored from one backup.
fn store_name(db: &Reader) -> Result<String> {
    Ok(digest::of_fields([db.origin()?.as_str(), &db.address()])[..8].to_owned())
}

fn uid_of(fields: &Fields) -> Result<Uid> {
    let uid = fields.get("uid").and_then(|uid| uid.as_str()?.parse().ok());
    uid.ok_or_else(|| Code::InvalidInput.because("\"uid\" is missing"))
}

/// A stored record, with what was edited since its last exchange stamped and remembered.
pub(super) fn stamped(cx: &Mutation, merging: &Merging, fields: Fields) -> Result<Version> {
    let uid = uid_of(&fields)?;
    let base = cx.db.merge_base(uid)?;
    let version = merging
        .layout
        .stamped(fields, base.as_ref(), &store_name(cx.db)?);
    if base.is_none_or(|base| base.edits != version.edits) {
        cx.db.put(&merging.layout.base_of(uid, &version))?;
    }
    Ok(version)
}

pub(super) fn as_line(version: Version) -> Fields {
    let Version { mut fields, edits } = version;
    if !edits.is_empty() {
        fields.insert(EDITS.into(), json!(edits));
    }
    fields
}

/// The stamp of a set's member spells that member out.
pub(super) fn withhold_stamps(terms: &Shared, line: &mut Fields) {
    let parts = line.get(EDITS).and_then(|edits| edits.as_object());
    let is_hidden = |part: &&String| {
        let set = part.split_once('/').map(|(set, _)| set);
        set.is_some_and(|set| terms.hides(line, set))
    };
    let parts = parts.into_iter().flat_map(|parts| parts.keys());
    let hidden: Vec<_> = parts.filter(is_hidden).cloned().collect();
    if let Some(edits) = line.get_mut(EDITS).and_then(|edits| edits.as_object_mut()) {
        edits.retain(|part, _| !hidden.contains(part));
    }
}

fn from_line(mut fields: Fields) -> Result<Version> {
    let edits = fields
        .shift_remove(EDITS)
        .map(serde_json::from_value::<Edits>)
        .transpose();
    let edits =
        edits.map_err(|cause| Code::InvalidInput.because(format!("\"{EDITS}\": {cause}")))?;
    Ok(Version {
        fields,
        edits: edits.unwrap_or_default(),
    })
}

pub(super) fn take(arrival: &Arrival, kind: &Kind, merging: &Merging, phase: Phase) -> Result<()> {
    let is_due = |line: &&Line| {
        line.uid
            .is_some_and(|uid| arrival.is_new(uid) == (phase == Phase::New))
    };
    let mut lines: Vec<_> = arrival.numbered_lines(kind).filter(is_due).collect();
    lines.sort_by_key(|line| line.uid);

    let (mut spool, mut stored) = (Spool::new(arrival.cx)?, HashMap::new());
    if phase == Phase::Known && !lines.is_empty() {
        (kind.each)(arrival.cx.db, &mut |fields| {
            let fields = arrival.ids.outward(kind, fields);
            stored.insert(uid_of(&fields)?, spool.push_fields(&fields)?);
            Ok(())
        })?;
        spool.finish()?;
    }

    let merger = Merger {
        arrival,
        kind,
        merging,
        store: store_name(arrival.cx.db)?,
    };
    // After a merge in git, a file may hold a record once for each side.
    for versions in lines.chunk_by(|a, b| a.uid == b.uid) {
        let ours = versions[0].uid.and_then(|uid| stored.get(&uid));
        let ours = ours
            .map(|place| stamped(arrival.cx, merging, spool.fields(*place)?))
            .transpose()?;
        versions.iter().for_each(|_| arrival.step(kind));
        arrival.or_malformed(kind, versions[0], merger.take(versions, ours))?;
    }
    Ok(())
}

struct Merger<'a> {
    arrival: &'a Arrival<'a>,
    kind: &'a Kind,
    merging: &'a Merging,
    store: String,
}

impl Merger<'_> {
    fn take(&self, lines: &[&Line], ours: Option<Version>) -> Result<()> {
        let Self {
            arrival,
            kind,
            merging,
            ..
        } = *self;
        let terms = kind.terms(arrival.scope)?;
        let read = |line: &Line| {
            let mut fields = arrival.ids.canonical(kind, arrival.file.fields(line)?);
            if let Some(terms) = terms {
                if terms.reveals(&fields, ours.as_ref().map_or(&fields, |ours| &ours.fields)) {
                    arrival.note_revealing();
                }
                if let Some(ours) = &ours {
                    terms.restore(&mut fields, &ours.fields);
                }
            }
            from_line(fields)
        };
        let mut theirs = read(lines[0])?;
        for line in &lines[1..] {
            theirs = self.merge(&theirs, &read(line)?);
        }
        let merged = ours
            .as_ref()
            .map_or_else(|| theirs.clone(), |ours| self.merge(ours, &theirs));

        if let Some(ours) = ours.as_ref().filter(|ours| ours.fields == merged.fields) {
            if ours.edits != merged.edits {
                self.remember(&merged)?;
            }
            match merging
                .layout
                .differences(&ours.fields, &theirs.fields)
                .as_slice()
            {
                [] => arrival.count(kind).unchanged += 1,
                _ if arrival.is_written_back() => arrival.count(kind).unchanged += 1,
                parts => {
                    arrival.count(kind).skipped += 1;
                    let (id, parts) = (id_of(ours), joined(parts));
                    arrival.remark(
                        lines[0].number,
                        &format!("the line is older than {id}, which keeps its {parts}"),
                    );
                }
            }
            return Ok(());
        }

        let admitted = self.admitted(lines[0], &merged, ours.as_ref())?;
        let inward = |version: &Version| arrival.ids.inward(kind, version.fields.clone());
        match &ours {
            None => {
                (merging.save)(arrival, None, &inward(&admitted))?;
                arrival.count(kind).added += 1;
            }
            Some(ours)
                if merging
                    .layout
                    .differences(&ours.fields, &admitted.fields)
                    .is_empty()
                    && admitted != merged =>
            {
                arrival.count(kind).skipped += 1;
                arrival.carry(kind, lines[0], as_line(merged));
                return Ok(());
            }
            Some(ours) => {
                (merging.save)(arrival, Some(&inward(ours)), &inward(&admitted))?;
                arrival.cx.admit()?;
                arrival.count(kind).updated += 1;
            }
        }
        self.remember(&admitted)?;
        if admitted != merged {
            arrival.carry(kind, lines[0], as_line(merged));
        }
        Ok(())
    }

    fn merge(&self, ours: &Version, theirs: &Version) -> Version {
        let (merged, conflicts) = self.merging.layout.merge(ours, theirs, &self.store);
        for mut conflict in conflicts {
            for value in [&mut conflict.kept, &mut conflict.dropped] {
                let id = value
                    .as_str()
                    .and_then(|uid| self.arrival.ids.id(uid.parse().ok()?));
                *value = id.map_or_else(|| value.clone(), |id| json!(id));
            }
            self.arrival.conflict(Conflicted {
                id: id_of(&merged).to_owned(),
                conflict,
            });
        }
        merged
    }

    /// Without the parts that lead nowhere, or that a gate here does not let pass.
    fn admitted(&self, line: &Line, merged: &Version, ours: Option<&Version>) -> Result<Version> {
        let Self {
            arrival,
            kind,
            merging,
            ..
        } = *self;
        let (layout, nothing) = (&merging.layout, Version::default());
        let mut admitted = merged.clone();

        let mut whole = merged.fields.clone();
        let dangling = arrival.ids.drop_dangling(kind, &mut whole);
        if !dangling.is_empty() {
            arrival.count(kind).dangling += dangling.len();
            let names = joined(dangling.iter().map(|(name, _)| name));
            arrival.remark(
                line.number,
                &format!(
                    "{} names a record that is not here, in {names}",
                    id_of(merged)
                ),
            );
        }
        for part in layout.differences(&merged.fields, &whole) {
            layout.hold_back(&mut admitted, ours.unwrap_or(&nothing), &part);
        }

        // What is left once a part is held back may break another rule.
        while let Some(ours) = ours {
            let [before, after] =
                [ours, &admitted].map(|version| arrival.ids.inward(kind, version.fields.clone()));
            let changed = layout.differences(&ours.fields, &admitted.fields);
            let mut barred = (merging.barred)(arrival, &before, &after)?;
            barred.retain(|(part, _)| changed.contains(part));
            barred.dedup_by(|(part, _), (earlier, _)| part == earlier);
            if barred.is_empty() {
                break;
            }
            for (part, why) in barred {
                layout.hold_back(&mut admitted, ours, &part);
                let name = part.split('/').next().unwrap_or_default();
                arrival.remark(
                    line.number,
                    &format!("{} keeps its {name}: {why}", id_of(ours)),
                );
            }
        }
        Ok(admitted)
    }

    fn remember(&self, version: &Version) -> Result<()> {
        let base = self
            .merging
            .layout
            .base_of(uid_of(&version.fields)?, version);
        self.arrival.cx.db.put(&base)
    }
}

fn id_of(version: &Version) -> &str {
    version
        .fields
        .get("id")
        .and_then(|id| id.as_str())
        .unwrap_or_default()
}

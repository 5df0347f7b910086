//! Memories, and their links to tasks.

use cleo_model::journal::Audited;
use cleo_model::memory::{Learning, Memory, MemoryLink, Pattern, SmallDecision};
use cleo_model::merge::Layout;
use cleo_model::origin::Fields;
use cleo_model::{LearningId, PatternId, SmallDecisionId, any_memory};
use cleo_store::{Keyed, Record};
use serde_json::Value;

use super::Reference::{Optional, Required};
use super::{Arrival, Barred, Claim, Kind, Merging, Numbering, Taken, Taking};
use crate::memory::keeping;
use crate::prelude::*;

const SUCCESSOR: &str = "supersededById";
const RETRACTION: &str = "retractedAt";
const REPEATS: &str = "repeats";

pub(super) const DECISION: Kind = Kind {
    references: &[
        (SUCCESSOR, Optional),
        ("contextEpicId", Optional),
        ("contextTaskId", Optional),
    ],
    numbering: Some(&Numbering::of::<SmallDecision, SmallDecisionId>()),
    ..memory::<SmallDecision>("smallDecision", "smallDecisions")
};

pub(super) const PATTERN: Kind = Kind {
    references: &[(SUCCESSOR, Optional), ("examples", Optional)],
    numbering: Some(&Numbering::of::<Pattern, PatternId>()),
    ..memory::<Pattern>("pattern", "patterns")
};

pub(super) const LEARNING: Kind = Kind {
    references: &[(SUCCESSOR, Optional)],
    numbering: Some(&Numbering::of::<Learning, LearningId>()),
    ..memory::<Learning>("learning", "learnings")
};

pub(super) const LINK: Kind = Kind {
    key: &["memoryId", "taskId", "linkType"],
    references: &[("memoryId", Required), ("taskId", Required)],
    taking: Taking::Once(|arrival, fields| {
        let mut link = MemoryLink::from_fields(fields)?;
        link.memory_type = link.memory_id.memory_type();
        let is_new = arrival.cx.db.insert_if_new(&link)?;
        Ok(if is_new { Taken::Added } else { Taken::Known })
    }),
    ..Kind::table::<MemoryLink>("memoryLink", "memoryLinks")
};

const fn memory<T: Keyed + Audited + Into<Memory>>(
    name: &'static str,
    plural: &'static str,
) -> Kind {
    Kind {
        claim: |fields| {
            let memory = read::<T>(fields)?;
            Ok(Claim {
                is_private: memory.is_private(),
                ..any_memory!(&memory, record => Claim::of(record, record.uid, record.text()))
            })
        },
        each: |db, sink| {
            let to_text = |repeat: &Value| repeat.to_string().into();
            db.each(|record: T| sink(with_repeats(record.fields(), to_text)))
        },
        taking: Taking::Merged(Merging {
            layout: Layout {
                groups: &[&[RETRACTION, "retractedBy", "retractionReason"]],
                sets: &[
                    "paths",
                    REPEATS,
                    "alternatives",
                    "examples",
                    "applicableTypes",
                ],
                is_final: |_| false,
            },
            barred: barred::<T>,
            save: save::<T>,
        }),
        ..Kind::table::<T>(name, plural)
    }
}

/// In a file each repeat is a text, because only texts merge as the members of a set.
fn with_repeats(mut fields: Fields, convert: impl Fn(&Value) -> Value) -> Fields {
    let repeats = fields.get_mut(REPEATS).and_then(Value::as_array_mut);
    for repeat in repeats.into_iter().flatten() {
        *repeat = convert(repeat);
    }
    fields
}

fn read<T: Record + Into<Memory>>(fields: &Fields) -> Result<Memory> {
    let from_text = |repeat: &Value| {
        let parsed = repeat.as_str().and_then(|text| text.parse().ok());
        parsed.unwrap_or_else(|| repeat.clone())
    };
    keeping::checked(T::from_fields(&with_repeats(fields.clone(), from_text))?.into())
}

fn barred<T: Record + Into<Memory>>(
    arrival: &Arrival,
    before: &Fields,
    after: &Fields,
) -> Result<Barred> {
    let undone = [SUCCESSOR, RETRACTION]
        .into_iter()
        .filter(|part| before.contains_key(*part) && !after.contains_key(*part));
    let mut barred: Barred = undone
        .map(|part| {
            (
                part.into(),
                "a memory that has ended does not come back".into(),
            )
        })
        .collect();

    let memory = read::<T>(after)?;
    if let Some(successor) = memory.superseded_by_id()
        && keeping::leads_to(arrival.cx.db, successor, memory.id())?
    {
        barred.push((
            SUCCESSOR.into(),
            format!("it has itself replaced {successor}"),
        ));
    }
    Ok(barred)
}

fn save<T: Record + Into<Memory>>(
    arrival: &Arrival,
    before: Option<&Fields>,
    after: &Fields,
) -> Result<()> {
    let memory = read::<T>(after)?;
    any_memory!(&memory, record => match before {
        None => arrival.cx.create(record, Event::RecordImported, ()),
        Some(_) => arrival.cx.save(record, Event::RecordImported, ()),
    })
}

//! Every kind of record that an export holds, each after those that it names.

pub(super) mod cascade;
pub(super) mod decisions;
mod history;
mod journal;
mod memories;
mod pipelines;
mod remote_links;
mod specs;
pub(super) mod tasks;

use cleo_model::digest;
use cleo_model::merge::Layout;
use cleo_model::origin::Fields;
use cleo_store::{Record, Shared};
use serde_json::Value;

use super::arrival::Arrival;
use crate::admit::{Objection, Part};
use crate::numbering::{Claim, Numbering};
use crate::prelude::*;

pub(super) const KINDS: &[Kind] = &[
    tasks::TASK,
    history::RESEARCH,
    decisions::DECISION,
    decisions::SUPERSESSION,
    decisions::PROVENANCE,
    decisions::EVIDENCE,
    decisions::FILE_EVIDENCE,
    specs::SPEC,
    cascade::LINK,
    remote_links::LINK,
    journal::APPROVAL,
    cascade::FLAG,
    pipelines::PIPELINE,
    pipelines::STAGE,
    pipelines::TRANSITION,
    pipelines::GATE_RESULT,
    pipelines::EVIDENCE,
    memories::DECISION,
    memories::PATTERN,
    memories::LEARNING,
    memories::LINK,
    history::NOTE,
    history::REMARK,
    history::LEDGER_ENTRY,
    history::EXECUTION_RECORD,
    history::EVIDENCE,
    history::GROUNDING,
    history::SESSION,
    history::CONTEXT,
    history::COMPLIANCE,
    history::TOKEN_USAGE,
    history::ORIGINAL,
    history::ALIAS,
    journal::ENTRY,
];

/// Tells apart records that are alike in every field: 1 for the second, and so on.
pub(super) const REPEAT: &str = "repeat";

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Scope {
    /// What `cleo sync` keeps in the repository.
    Tracked,
    Everything,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reference {
    Required,
    Optional,
    /// It may also be text that names no record.
    Loose,
}

pub(super) enum Order {
    ByKey,
    /// By these fields, and then in the order in which they were stored.
    AsStored(&'static [&'static str]),
}

pub(super) enum Taken {
    Added,
    Updated,
    /// The store has it already, in another form.
    Known,
    /// A rule keeps it out; why, unless another line's remark has said so.
    Held(Option<String>),
}

pub(super) type Sink<'a> = &'a mut dyn FnMut(Fields) -> Result<()>;
pub(super) type Take = fn(&Arrival, &Fields) -> Result<Taken>;
/// Parts of a record, each with the reason why no file may change it.
pub(super) type Barred = Vec<(String, String)>;

/// `fields` names the parts of a line that stand for each part of the record.
fn barred_by(objections: Vec<Objection>, fields: fn(Part) -> &'static [&'static str]) -> Barred {
    let barred = objections.iter().flat_map(|objection| {
        let fields = fields(objection.part).iter();
        fields.map(|field| (field.to_string(), objection.why()))
    });
    barred.collect()
}

pub(super) enum Taking {
    /// Called for a record that the store lacks, or that has come further in the file.
    Once(Take),
    Merged(Merging),
}

/// Its functions get the record as it is stored, then as it would be.
pub(super) struct Merging {
    pub layout: Layout,
    pub barred: fn(&Arrival, &Fields, &Fields) -> Result<Barred>,
    pub save: fn(&Arrival, Option<&Fields>, &Fields) -> Result<()>,
}

/// Its functions see short ids. A field inside another is named like `body/created_at`.
pub(super) struct Kind {
    pub name: &'static str,
    pub plural: &'static str,
    /// The table that its fields are from.
    pub table: &'static str,
    pub scope: Scope,
    /// The fields that identify a record; without any, all of them do.
    pub key: &'static [&'static str],
    pub order: Order,
    pub references: &'static [(&'static str, Reference)],
    pub numbering: Option<&'static Numbering>,
    /// For a numbered kind: reads a line, and so shows that the record can be stored.
    pub claim: fn(&Fields) -> Result<Claim>,
    /// How far a record has come on a way that leads only forward.
    pub progress: fn(&Fields) -> usize,
    pub each: fn(&Reader, Sink) -> Result<()>,
    pub taking: Taking,
    pub afterwards: fn(&Arrival) -> Result<()>,
}

pub(super) type Identity = [u8; 16];

fn identity_of(value: &impl Serialize) -> Identity {
    let hash = digest::of_json(value);
    u128::from_str_radix(&hash[..32], 16)
        .unwrap_or_default()
        .to_be_bytes()
}

pub(super) fn fingerprint(fields: &Fields) -> Identity {
    identity_of(fields)
}

fn field<'a>(fields: &'a Fields, path: &str) -> Option<&'a Value> {
    match path.split_once('/') {
        Some((outer, inner)) => fields.get(outer)?.get(inner),
        None => fields.get(path),
    }
}

fn has(fields: &Fields, name: &str) -> usize {
    fields.contains_key(name).into()
}

impl Kind {
    /// A table whose rows have a uid, are never changed, and enter as they are.
    const fn table<T: Record>(name: &'static str, plural: &'static str) -> Self {
        Self {
            name,
            plural,
            table: T::TABLE,
            scope: Scope::Tracked,
            key: &["uid"],
            order: Order::ByKey,
            references: &[],
            numbering: None,
            claim: |_| Err(Code::GeneralError.because("the kind has no short ids")),
            progress: |_| 0,
            each: |db, sink| db.each(|row: T| sink(row.fields())),
            taking: Taking::Once(|arrival, fields| {
                arrival.cx.db.insert(&T::from_fields(fields)?)?;
                Ok(Taken::Added)
            }),
            afterwards: |_| Ok(()),
        }
    }

    /// The same for rows that have only their content and their order.
    const fn log<T: Record>(
        name: &'static str,
        plural: &'static str,
        by: &'static [&'static str],
    ) -> Self {
        Self {
            key: &[],
            order: Order::AsStored(by),
            each: |db, sink| db.each_in_order(|row: T| sink(row.fields())),
            ..Self::table::<T>(name, plural)
        }
    }

    /// The terms on which its lines leave the clone. None for an export, which is the user's own copy.
    pub fn terms(&self, scope: Scope) -> Result<Option<&'static Shared>> {
        let stays = || Code::GeneralError.because(format!("{} may not leave a clone", self.table));
        let terms = || Shared::of(self.table).ok_or_else(stays);
        (scope == Scope::Tracked).then(terms).transpose()
    }

    pub fn identity(&self, fields: &Fields) -> Identity {
        match self.key {
            [] => fingerprint(fields),
            key => identity_of(
                &key.iter()
                    .map(|name| field(fields, name))
                    .collect::<Vec<_>>(),
            ),
        }
    }

    pub fn sort_key(&self, fields: &Fields, by: &[&str]) -> String {
        let text = |name: &&str| match field(fields, name) {
            Some(Value::String(text)) => text.clone(),
            Some(other) => format!("{:0>12}", other.to_string()),
            None => String::new(),
        };
        by.iter().map(text).collect::<Vec<_>>().join(" ")
    }
}

/// For the lines that stand for no table's row.
fn to_fields(line: &impl Serialize) -> Fields {
    let mut fields = match json!(line) {
        Value::Object(fields) => fields,
        _ => Fields::new(),
    };
    fields.retain(|_, value| !value.is_null() && !value.as_array().is_some_and(Vec::is_empty));
    fields
}

fn from_fields<T: serde::de::DeserializeOwned>(fields: &Fields) -> Result<T> {
    serde_path_to_error::deserialize(Value::Object(fields.clone()))
        .map_err(|cause| Code::InvalidInput.because(clipped(&cause.to_string(), 200)))
}

//! Short ids to uids on the way out, and back on the way in.

use std::collections::HashMap;

use cleo_model::origin::Fields;
use serde_json::Value;

use super::kinds::{KINDS, Kind, Reference};
use crate::prelude::*;

#[derive(Default)]
pub(super) struct Ids {
    uids: HashMap<String, Uid>,
    ids: HashMap<Uid, String>,
}

/// The texts in a field, which holds one or a list.
fn texts(value: &mut Value) -> impl Iterator<Item = &mut String> {
    let values = match value {
        Value::Array(values) => values.as_mut_slice(),
        one => std::slice::from_mut(one),
    };
    values.iter_mut().filter_map(|value| match value {
        Value::String(text) => Some(text),
        _ => None,
    })
}

impl Ids {
    pub fn of_store(db: &Reader) -> Result<Self> {
        let mut ids = Self::default();
        for numbering in KINDS.iter().filter_map(|kind| kind.numbering) {
            for (uid, number) in (numbering.stored)(db)? {
                ids.add(uid, (numbering.id)(number));
            }
        }
        Ok(ids)
    }

    pub fn add(&mut self, uid: Uid, id: String) {
        self.uids.insert(id.clone(), uid);
        self.ids.insert(uid, id);
    }

    /// A file's uid for a record that the store knows by another.
    pub fn equate(&mut self, theirs: Uid, id: String) {
        self.ids.insert(theirs, id);
    }

    pub fn id(&self, uid: Uid) -> Option<&String> {
        self.ids.get(&uid)
    }

    pub fn uid(&self, id: &str) -> Option<Uid> {
        self.uids.get(id).copied()
    }

    fn id_of_text(&self, uid: &str) -> Option<&String> {
        self.id(uid.parse().ok()?)
    }

    fn translate(kind: &Kind, fields: &mut Fields, into: impl Fn(&str) -> Option<String>) {
        for (name, _) in kind.references {
            for text in fields.get_mut(*name).into_iter().flat_map(texts) {
                if let Some(other) = into(text) {
                    *text = other;
                }
            }
        }
    }

    pub fn outward(&self, kind: &Kind, mut fields: Fields) -> Fields {
        Self::translate(kind, &mut fields, |id| {
            self.uids.get(id).map(Uid::to_string)
        });
        fields
    }

    pub fn inward(&self, kind: &Kind, mut fields: Fields) -> Fields {
        Self::translate(kind, &mut fields, |uid| self.id_of_text(uid).cloned());
        let own = fields.get("uid").and_then(Value::as_str);
        if let Some(id) = own
            .filter(|_| kind.numbering.is_some())
            .and_then(|uid| self.id_of_text(uid))
        {
            fields.insert("id".into(), id.as_str().into());
        }
        fields
    }

    /// With the store's own uids, and the short id that the record has here.
    pub fn canonical(&self, kind: &Kind, fields: Fields) -> Fields {
        let mut fields = self.inward(kind, fields);
        let id = fields
            .get("id")
            .and_then(Value::as_str)
            .filter(|_| kind.numbering.is_some());
        if let Some(uid) = id.and_then(|id| self.uids.get(id)) {
            fields.insert("uid".into(), uid.to_string().into());
        }
        self.outward(kind, fields)
    }

    /// Takes out the references that lead nowhere, and gives their fields' names.
    pub fn drop_dangling(
        &self,
        kind: &Kind,
        fields: &mut Fields,
    ) -> Vec<(&'static str, Reference)> {
        let mut dangling = Vec::new();
        for &(name, reference) in kind.references {
            let mut holds = |value: &Value| {
                let text = value.as_str();
                let is_literal = reference == Reference::Loose
                    && text.is_some_and(|text| text.parse::<Uid>().is_err());
                let holds = is_literal || text.is_none_or(|text| self.id_of_text(text).is_some());
                dangling.extend((!holds).then_some((name, reference)));
                holds
            };
            match fields.get_mut(name) {
                Some(Value::Array(list)) => list.retain(holds),
                Some(one) if !holds(one) => drop(fields.shift_remove(name)),
                _ => {}
            }
        }
        dangling
    }
}

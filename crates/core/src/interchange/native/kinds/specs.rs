//! Specifications.

use cleo_model::merge::Layout;
use cleo_model::origin::Fields;
use cleo_model::spec::Spec;
use cleo_store::Record;

use super::Reference::Required;
use super::{Arrival, Barred, Claim, Kind, Merging, Numbering, Taking, barred_by};
use crate::admit::Part;
use crate::prelude::*;

pub(super) const SPEC: Kind = Kind {
    references: &[
        ("epicId", Required),
        ("decisionId", Required),
        ("manifestId", Required),
    ],
    numbering: Some(&Numbering::of::<Spec, SpecId>()),
    claim: |fields| Spec::from_fields(fields).map(|spec| Claim::of(&spec, spec.uid, &spec.title)),
    taking: Taking::Merged(Merging {
        layout: Layout {
            groups: &[&["content", "version"]],
            sets: &[],
            is_final: |_| false,
        },
        barred,
        save,
    }),
    ..Kind::table::<Spec>("specification", "specifications")
};

fn barred(arrival: &Arrival, before: &Fields, after: &Fields) -> Result<Barred> {
    let (before, after) = (Spec::from_fields(before)?, Spec::from_fields(after)?);
    let objections = arrival.cx.rules().against_spec(&before, &after)?;
    Ok(barred_by(objections, |part| match part {
        Part::Source => &["decisionId", "epicId"],
        Part::Text => &["title", "content"],
        _ => &["status"],
    }))
}

fn save(arrival: &Arrival, before: Option<&Fields>, after: &Fields) -> Result<()> {
    let spec = Spec::from_fields(after)?;
    arrival
        .notes
        .borrow_mut()
        .touched
        .insert(ItemId::Spec(spec.id));
    match before {
        None => arrival.create(&spec).map(drop),
        Some(_) => arrival.save(&spec).map(drop),
    }
}

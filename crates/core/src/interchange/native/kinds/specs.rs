//! Specifications.

use cleo_model::merge::Layout;
use cleo_model::origin::Fields;
use cleo_model::spec::{Spec, SpecStatus};
use cleo_store::Record;

use super::Reference::Required;
use super::{Arrival, Barred, Claim, Kind, Merging, Numbering, Taking};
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
    let db = arrival.cx.db;
    let (before, after) = (Spec::from_fields(before)?, Spec::from_fields(after)?);
    let reconciled_here = || "only reconciling here changes that".to_owned();
    let mut barred = vec![
        ("decisionId", reconciled_here()),
        ("epicId", reconciled_here()),
    ];

    let decision = db.decision(before.decision_id)?;
    let why_not = if !db.open_flags_on([ItemId::Spec(before.id)])?.is_empty() {
        Some(reconciled_here())
    } else if !before.status.can_become(after.status) {
        Some(format!(
            "it cannot go from {} to {}",
            before.status, after.status
        ))
    } else {
        (after.status == SpecStatus::Active && !decision.opens_gates())
            .then(|| format!("no person here has accepted or ratified {}", decision.id))
    };
    barred.extend(why_not.map(|why| ("status", why)));
    Ok(barred)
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

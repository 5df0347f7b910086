//! Recognising a file without a uid after it was renamed and retitled at once.

use cleo_formats::adr::{self, Record};
use cleo_model::decision::{Decision, Dialect};

use crate::diff;
use crate::prelude::*;

/// Two records that only share a template stay well below this.
const LEAST_LIKENESS: f32 = 0.8;

/// The one decision, among those whose files are gone, that has the same body, or the same number
/// and nearly the same body.
pub(super) fn earlier_self(record: &Record, log: &[Record], gone: &[&Decision]) -> Option<Uid> {
    let body = &record.document.body;
    let is_earlier = |decision: &&&Decision| {
        let number = decision.file.rsplit('/').next().and_then(adr::number_in);
        match record.number.is_some() && record.number == number {
            true => diff::likeness(&decision.content, body) >= LEAST_LIKENESS,
            false => {
                decision.content == *body
                    && log
                        .iter()
                        .filter(|other| other.document.body == *body)
                        .count()
                        == 1
            }
        }
    };
    let foreign = gone.iter().filter(|it| it.dialect == Dialect::Foreign);
    let mut found = foreign
        .filter(|_| !body.trim().is_empty())
        .filter(is_earlier);
    let first = found.next()?;
    found.next().is_none().then_some(first.uid)
}

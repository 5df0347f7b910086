//! BM25 with weighted fields. Both engines store what `Weighed` holds, and score it here.

use std::collections::BTreeMap;

use super::Fields;

/// How much a match in each of the [`Fields`] counts.
const FIELD_WEIGHTS: [u32; 3] = [5, 3, 1];

const SATURATION: f64 = 2.0;
const LENGTH_BIAS: f64 = 0.75;
const LEAST_RARITY: f64 = 1e-6;

/// Stored counts and lengths stop at what these many bits hold.
pub const COUNT_BITS: u32 = 10;
pub const LENGTH_BITS: u32 = 16;

pub struct Weighed<'a> {
    /// In terms.
    pub length: u32,
    /// Each term with its weighted count, lightest first.
    pub counts: Vec<(&'a str, u32)>,
}

impl<'a> Weighed<'a> {
    pub fn of(fields: &'a Fields) -> Self {
        let mut counts = BTreeMap::<&str, u32>::new();
        for (terms, weight) in fields.iter().zip(FIELD_WEIGHTS) {
            for term in terms {
                let count = counts.entry(term).or_default();
                *count = (*count + weight).min((1 << COUNT_BITS) - 1);
            }
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|(_, count)| *count);

        let length: usize = fields.iter().map(Vec::len).sum();
        Self {
            length: length.min((1 << LENGTH_BITS) - 1) as u32,
            counts,
        }
    }
}

/// A term's weighted count against its document's length over the mean length, from 0 to 1.
pub fn strength(count: f64, relative_length: f64) -> f64 {
    count / (count + SATURATION * (1.0 - LENGTH_BIAS + LENGTH_BIAS * relative_length))
}

/// What a term scores at full strength.
pub fn worth(documents: f64, with_term: f64) -> f64 {
    let rarity = ((documents - with_term + 0.5) / (with_term + 0.5)).ln();
    rarity.max(LEAST_RARITY) * (SATURATION + 1.0)
}

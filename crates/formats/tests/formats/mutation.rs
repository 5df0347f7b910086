//! Seeded damage to text and to JSON.

use fastrand::Rng;
use serde_json::{Value, json};

/// Marks that the parsers look for, and characters whose length changes with their case or encoding.
const PIECES: &str = "\n¦\n\n¦\r¦\r\n¦\t¦\0¦ ¦# ¦## Status\n¦Status: ¦---\n¦===\n¦|¦|-|-|\n¦**¦`¦```\n¦> ¦- ¦: ¦\
    [¦](¦)¦[a]: ¦<!--¦-->¦<br>¦\"¦'¦\\¦{¦}¦,¦&a ¦*a¦&amp;¦%¦%e9¦../¦/¦.¦-¦_¦.md¦ADR-¦T¦0¦007¦4294967295¦\
    99999999999999999999¦2024-02-30¦9999-12-31¦31 March ¦Superseded by ¦Supersedes ¦accepted¦not ¦\
    é¦İ¦ß¦ẞ¦\u{212a}¦٣¦３¦—¦·¦✅¦\u{a0}¦\u{85}¦\u{2028}¦\u{301}¦\u{feff}¦\u{1b}[2J";

pub fn of_text(random: &mut Rng, seeds: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let pieces: Vec<_> = PIECES.split('¦').collect();
    let seed = |random: &mut Rng| seeds[random.usize(..seeds.len())].as_ref();
    let part_of = |random: &mut Rng, length: usize| {
        let start = random.usize(..=length);
        let most = if random.bool() { 3 } else { 60 };
        start..length.min(start + random.usize(..most))
    };

    let mut bytes = seed(random).to_vec();
    for _ in 0..random.usize(1..8) {
        let mut part = part_of(random, bytes.len());
        let piece = pieces[random.usize(..pieces.len())].as_bytes();
        let new = match random.usize(..20) {
            0..10 => piece.to_vec(),
            10..14 => {
                let other = seed(random);
                other[part_of(random, other.len())].to_vec()
            }
            14..16 => Vec::new(),
            16 => vec![random.u8(..)],
            17 => piece.repeat(random.usize(2..200)),
            18 => bytes[part.clone()].repeat(random.usize(2..20)),
            _ => {
                part.end = bytes.len();
                Vec::new()
            }
        };
        bytes.splice(part, new);
    }
    bytes
}

/// Still JSON, so that the damage gets past the syntax and reaches the fields.
pub fn of_json(random: &mut Rng, value: &mut Value) {
    let goes_deeper = random.usize(..8) > 0;
    match value {
        Value::Object(fields) if goes_deeper && !fields.is_empty() => {
            if let Some(field) = random.choice(fields.values_mut()) {
                of_json(random, field);
            }
        }
        Value::Array(items) if goes_deeper && !items.is_empty() => {
            let place = random.usize(..items.len());
            of_json(random, &mut items[place]);
        }
        Value::String(text) if random.bool() => {
            *text = String::from_utf8_lossy(&of_text(random, &[&text])).into_owned();
        }
        _ => {
            let odd = json!([null, true, 0, -1, 0.5, 1e308, u32::MAX, u64::MAX, i64::MIN, "", " ",
                "T4294967295", "9999-12-30T00:00:00Z", "-009999-01-03", [], [[]], [null], {},
                [value, value], {"id": value}]);
            let count = odd.as_array().map_or(1, Vec::len);
            *value = odd[random.usize(..count)].clone();
        }
    }
}

//! Rows of a key, a place and a weight, laid out so that one key's can be read without the rest.
//!
//! A row is 64 bits, and the rows are sorted. Keys are hashes, so they fall evenly into buckets.
//! The number of buckets comes first, then the row at which each begins, and then the rows.

use std::io::{self, Read, Seek};

const WEIGHT_BITS: u32 = 8;
const PLACE_BITS: u32 = 18;
pub const LAST_PLACE: usize = (1 << PLACE_BITS) - 1;
const HEAVIEST: f32 = ((1 << WEIGHT_BITS) - 1) as f32;

const ROW_BYTES: usize = 8;
const ROWS_IN_A_BUCKET: usize = 64;

type Row = [u8; ROW_BYTES];

fn key_part(row: u64) -> u64 {
    row >> (PLACE_BITS + WEIGHT_BITS)
}

fn bucket_of(key: u64, buckets: usize) -> usize {
    (((key >> 32) * buckets as u64) >> 32) as usize
}

/// A weight is from 0 to 1.
pub fn written(entries: Vec<((u64, usize), f32)>) -> Vec<u8> {
    let row = |((key, place), weight): ((u64, usize), f32)| {
        // Most weights are small, and their root spreads them over the bits.
        let weight = (weight.min(1.0).sqrt() * HEAVIEST).round() as u64;
        (key_part(key) << PLACE_BITS | place as u64) << WEIGHT_BITS | weight
    };
    let mut rows: Vec<_> = entries.into_iter().map(row).collect();
    rows.sort_unstable();

    let buckets = rows.len() / ROWS_IN_A_BUCKET + 1;
    let start_of = |bucket| rows.partition_point(|row| bucket_of(*row, buckets) < bucket);
    let head = std::iter::once(buckets).chain((0..=buckets).map(start_of));
    let head = head.flat_map(|number| (number as u32).to_le_bytes());
    head.chain(rows.iter().flat_map(|row| row.to_le_bytes()))
        .collect()
}

pub trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

pub struct Table {
    source: Box<dyn Source>,
    /// The row at which each bucket begins, and the last one ends. Empty if the source has failed.
    starts: Vec<[u8; 4]>,
    /// The row that the source would give next.
    at: u32,
    bucket: Vec<Row>,
}

impl Table {
    /// A link only informs, so a table that cannot be read has no rows.
    pub fn new(mut source: Box<dyn Source>) -> Self {
        let mut read_starts = || {
            let mut buckets = [0; 4];
            source.read_exact(&mut buckets)?;
            let mut starts = vec![[0; 4]; u32::from_le_bytes(buckets) as usize + 1];
            source.read_exact(starts.as_flattened_mut())?;
            io::Result::Ok(starts)
        };
        let starts = read_starts().unwrap_or_default();
        Self {
            source,
            starts,
            at: 0,
            bucket: Vec::new(),
        }
    }

    /// The places and weights, by place. A buffered source is read once if keys are asked for in order.
    pub fn under(
        &mut self,
        key: u64,
    ) -> impl ExactSizeIterator<Item = (usize, f32)> + DoubleEndedIterator + Clone {
        if self.read_bucket_of(key).is_none() {
            self.starts.clear();
            self.bucket.clear();
        }
        let (rows, wanted) = (&self.bucket, key_part(key));
        let key_of = |row: &Row| key_part(u64::from_le_bytes(*row));
        let from = rows.partition_point(|row| key_of(row) < wanted);
        let to = rows.partition_point(|row| key_of(row) <= wanted);
        rows[from..to.max(from)].iter().map(|row| {
            let place = (u64::from_le_bytes(*row) >> WEIGHT_BITS) as usize & LAST_PLACE;
            (place, (f32::from(row[0]) / HEAVIEST).powi(2))
        })
    }

    fn read_bucket_of(&mut self, key: u64) -> Option<()> {
        let bucket = bucket_of(key, self.starts.len().checked_sub(1)?);
        let start_of = |bucket: usize| self.starts.get(bucket).copied().map(u32::from_le_bytes);
        let (from, to) = (start_of(bucket)?, start_of(bucket + 1)?);
        self.bucket
            .resize(to.checked_sub(from)? as usize, [0; ROW_BYTES]);

        let ahead = (i64::from(from) - i64::from(self.at)) * ROW_BYTES as i64;
        let source = &mut *self.source;
        source.seek_relative(ahead).ok()?;
        source.read_exact(self.bucket.as_flattened_mut()).ok()?;
        self.at = to;
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufReader, Cursor};

    use super::*;
    use crate::words::key;

    #[test]
    fn each_key_has_its_own_rows_in_whatever_order_they_are_asked_for() {
        let key_of = |number: usize| key(&[&number.to_le_bytes()]);
        let rows_of = |number| (0..number % 90).map(move |place| ((key_of(number), place), 1.0));
        let bytes = written((0..500).flat_map(rows_of).collect());
        let mut table = Table::new(Box::new(BufReader::new(Cursor::new(bytes))));
        for number in 0..500 {
            let expected = (0..number % 90).map(|place| (place, 1.0));
            assert!(table.under(key_of(number)).eq(expected), "{number}");
        }
        assert_eq!(Table::new(Box::new(io::empty())).under(1).len(), 0);
    }
}

//! The rows that a transaction has captured. An import has more than memory should hold.

use std::cell::RefCell;
use std::io::{Read, Seek, SeekFrom, Write};
use std::num::NonZeroU32;
use std::path::Path;
use std::rc::Rc;

use cleo_model::{Error, Result};
use tempfile::SpooledTempFile;

use crate::column::unreadable;
use crate::engine::Value;
use crate::table::Values;

/// More than this goes to a scratch file.
const MOST_BYTES_IN_MEMORY: usize = 8 << 20;

/// Rows are only ever added, so a place stays good in every clone of this.
#[derive(Clone)]
pub(super) struct Rows(Rc<RefCell<SpooledTempFile>>);

/// Of one row's values, as a JSON list.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub(super) struct Place {
    start: u64,
    length: NonZeroU32,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::file("use", "a scratch file".as_ref(), cause)
}

impl Default for Rows {
    fn default() -> Self {
        Self(Rc::new(SpooledTempFile::new(MOST_BYTES_IN_MEMORY).into()))
    }
}

impl Rows {
    /// A sandbox may deny the temporary folder, but whoever writes a store can write beside it.
    pub fn spilling_into(folder: &Path) -> Self {
        let file = SpooledTempFile::new_in(MOST_BYTES_IN_MEMORY, folder);
        Self(Rc::new(file.into()))
    }

    pub fn push(&self, row: &[Value]) -> Result<Place> {
        let json = serde_json::to_vec(row).map_err(failed)?;
        let length = u32::try_from(json.len()).and_then(NonZeroU32::try_from);
        let mut file = self.0.borrow_mut();
        let place = Place {
            start: file.seek(SeekFrom::End(0)).map_err(failed)?,
            length: length.map_err(failed)?,
        };
        file.write_all(&json).map_err(failed)?;
        Ok(place)
    }

    pub fn values(&self, place: Place) -> Result<Values> {
        serde_json::from_slice(&self.json(place)?).map_err(unreadable)
    }

    /// Rows that cannot be read count as different, so the fault shows when they are used.
    pub fn are_alike(&self, one: Place, other: Place) -> bool {
        one.length == other.length
            && matches!((self.json(one), self.json(other)), (Ok(one), Ok(other)) if one == other)
    }

    fn json(&self, place: Place) -> Result<Vec<u8>> {
        let (mut file, mut json) = (self.0.borrow_mut(), vec![0; place.length.get() as usize]);
        file.seek(SeekFrom::Start(place.start))
            .and_then(|_| file.read_exact(&mut json))
            .map_err(failed)?;
        Ok(json)
    }
}

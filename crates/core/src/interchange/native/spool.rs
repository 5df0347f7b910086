//! Lines kept in a scratch file, so that sorting them takes memory for their keys alone.

use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};

use cleo_model::origin::Fields;

use crate::prelude::*;
use crate::system::files;

#[derive(Clone, Copy)]
pub(super) struct Place {
    start: u64,
    length: usize,
}

/// It is written whole, and then read.
pub(super) struct Spool {
    file: BufWriter<File>,
    length: u64,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::file("use", "a scratch file".as_ref(), cause)
}

impl Spool {
    pub fn new(cx: &Query) -> Result<Self> {
        Ok(Self {
            file: BufWriter::new(files::scratch_file(&cx.project.root)?),
            length: 0,
        })
    }

    pub fn push(&mut self, json: &[u8]) -> Result<Place> {
        self.file.write_all(json).map_err(failed)?;
        let place = Place {
            start: self.length,
            length: json.len(),
        };
        self.length += json.len() as u64;
        Ok(place)
    }

    pub fn push_fields(&mut self, fields: &Fields) -> Result<Place> {
        self.push(&serde_json::to_vec(fields).map_err(failed)?)
    }

    pub fn finish(&mut self) -> Result<()> {
        self.file.flush().map_err(failed)
    }

    pub fn fields(&self, place: Place) -> Result<Fields> {
        let (mut file, mut json) = (self.file.get_ref(), vec![0; place.length]);
        file.seek(SeekFrom::Start(place.start))
            .and_then(|_| file.read_exact(&mut json))
            .map_err(failed)?;
        serde_json::from_slice(&json).map_err(failed)
    }
}

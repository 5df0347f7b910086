//! Files of one JSON object to a line, read without holding them whole.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use cleo_model::{Code, Error, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::DeserializeOwned;

pub const MAX_LINE_BYTES: u64 = 16 * 1024 * 1024;

/// A line that is not blank, without the white space around it.
pub struct Line<'a> {
    pub number: usize,
    bytes: &'a [u8],
    /// How many bytes of the file have been read, and how many it has.
    pub progress: (u64, u64),
}

impl Line<'_> {
    /// One of the lines that git puts around and between the sides of a conflict.
    pub fn is_conflict_marker(&self) -> bool {
        let markers: [&[u8]; 4] = [b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||"];
        markers.iter().any(|marker| self.bytes.starts_with(marker))
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes
    }

    /// The error says why not, without naming the file or the line.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, String> {
        if self.is_conflict_marker() {
            return Err("a merge conflict marker".into());
        }
        if self.bytes == b"[" || self.bytes.starts_with(b"[{") {
            return Err("a JSON array, where JSONL has one object on each line".into());
        }
        let mut json = serde_json::Deserializer::from_slice(self.bytes);
        let value = serde_path_to_error::deserialize(&mut json).map_err(|error| {
            match error.inner().is_data() && error.path().iter().next().is_some() {
                true => format!("{}: {}", error.path(), cause(error.inner())),
                false => cause(error.inner()),
            }
        })?;
        json.end().map_err(|error| cause(&error))?;
        Ok(value)
    }
}

fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let what = text
        .rsplit_once(" at line ")
        .map_or(&*text, |(what, _)| what);
    match error.classify() {
        serde_json::error::Category::Eof => "the line is cut off".into(),
        serde_json::error::Category::Data => format!("{what:.200}"),
        _ => format!("not JSON ({what}, at column {})", error.column()),
    }
}

/// Reads UTF-8, or the encoding that a byte order mark names.
pub fn each_line(path: &Path, mut each: impl FnMut(Line) -> Result<()>) -> Result<()> {
    let failed = |cause| Error::file("read", path, cause);
    // Checked before opening, which would block on a named pipe.
    let metadata = path.metadata().map_err(failed)?;
    if !metadata.is_file() {
        return Err(Error::file("read", path, "not a regular file"));
    }
    let decoded = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(File::open(path).map_err(failed)?);
    let mut file = BufReader::with_capacity(1 << 16, decoded);

    let (mut bytes, mut done) = (Vec::new(), 0);
    for number in 1.. {
        bytes.clear();
        let mut line = file.by_ref().take(MAX_LINE_BYTES + 1);
        let length = line.read_until(b'\n', &mut bytes).map_err(failed)? as u64;
        if length == 0 {
            break;
        }
        if length > MAX_LINE_BYTES {
            return Err(Code::InvalidInput
                .because(format!("{}:{number} is longer than 16 MiB", path.display()))
                .fix("JSONL has one record on each line"));
        }
        done += length;
        let bytes = bytes.trim_ascii();
        if !bytes.is_empty() {
            each(Line {
                number,
                bytes,
                progress: (done, metadata.len()),
            })?;
        }
    }
    Ok(())
}

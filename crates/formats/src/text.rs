//! Bytes to text.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use cleo_model::{Code, Error, Result};

pub const MAX_FILE_BYTES: u64 = 4 * 1024 * 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub text: String,
    /// Whether bytes that are not text were replaced by U+FFFD.
    pub lossy: bool,
}

/// Decodes UTF-8, or the encoding that a byte order mark names. Line ends become LF.
pub fn decode(bytes: &[u8]) -> Decoded {
    let (text, _, lossy) = encoding_rs::UTF_8.decode(bytes);
    let text = with_lf(&text).into_owned();
    Decoded { text, lossy }
}

/// Reads and decodes a regular file of at most [`MAX_FILE_BYTES`].
pub fn read(path: &Path) -> Result<Decoded> {
    Ok(decode(&read_bytes(path)?))
}

/// The same file as it is, for an edit that must keep its other bytes.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let failed = |cause| Error::file("read", path, cause);
    let too_large = || {
        Code::InvalidInput
            .because(format!("{} is larger than 4 MiB", path.display()))
            .fix("move attachments and embedded images to files of their own")
    };

    // Checked before opening, which would block on a named pipe.
    let metadata = path.metadata().map_err(failed)?;
    if !metadata.is_file() {
        return Err(Error::file("read", path, "not a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(too_large());
    }

    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(failed)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    Ok(bytes)
}

pub fn with_lf(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

impl Decoded {
    /// The text, for a caller that stores it and so cannot let a byte be replaced.
    pub fn exact(self, source: &Path) -> Result<String> {
        if self.lossy {
            return Err(Code::InvalidInput
                .because(format!("{} is not UTF-8 text", source.display()))
                .fix("save it as UTF-8"));
        }
        Ok(self.text)
    }
}

//! The three ways in which records were stored: lines, a document, or a document and then lines.

use std::path::Path;

use cleo_model::origin::Fields;
use cleo_model::{Code, Error, Result};
use serde_json::Value;

use super::{File, Kind};
use crate::{jsonl, text};

const MAX_DOCUMENT_BYTES: u64 = 256 << 20;

/// A record, or what stands where one should.
pub struct Item {
    /// What follows the file's name in a message: `:12`, or ` tasks[3]`.
    pub place: String,
    /// The error says why it is no record.
    pub record: Result<Fields, String>,
    /// How much of the file has been read, and how much there is.
    pub progress: (u64, u64),
}

/// The lists of records in a document of this kind. None for a kind that only ever had lines.
fn lists_of(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Tasks | Kind::Archive => &["tasks", "archivedTasks"],
        Kind::Sessions => &["sessionHistory", "sessions"],
        Kind::Log => &["entries"],
        _ => &[],
    }
}

/// A document that cannot be read fails before any of its records is handed on.
pub fn each_record(
    root: &Path,
    file: &File,
    mut each: impl FnMut(Item) -> Result<()>,
) -> Result<()> {
    let is_log = file.kind == Kind::Log;
    if file.path.ends_with(".json") {
        return each_of_document(root, file, &mut each);
    }

    let (mut is_first, mut was_document) = (true, false);
    jsonl::each_line(&root.join(&file.path), |line| {
        if std::mem::take(&mut is_first) && is_log {
            let has_entries = |first: Fields| first.get("entries").is_some_and(Value::is_array);
            was_document = line.bytes() == b"{" || line.parse().is_ok_and(has_entries);
            if was_document {
                return each_of_document(root, file, &mut each);
            }
        }
        match was_document {
            true => Ok(()),
            false => each(Item {
                place: format!(":{}", line.number),
                record: line.parse().and_then(object),
                progress: line.progress,
            }),
        }
    })
}

fn object(value: Value) -> Result<Fields, String> {
    match value {
        Value::Object(fields) => Ok(fields),
        _ => Err("not a JSON object".into()),
    }
}

fn each_of_document(
    root: &Path,
    file: &File,
    each: &mut dyn FnMut(Item) -> Result<()>,
) -> Result<()> {
    let text = read(root, file)?;
    let mut values = serde_json::Deserializer::from_str(&text).into_iter::<Fields>();
    let Some(document) = values.next() else {
        return Ok(());
    };
    let mut document = document.map_err(|cause| unreadable(file, &cause))?;

    let lists = lists_of(file.kind);
    let is_list = |name: &&str| document.get(*name).is_some_and(Value::is_array);
    if !lists.iter().any(is_list) {
        let cause = format!("{} has no list named {}", file.path, lists.join(" or "));
        return Err(Code::InvalidInput.because(cause).fix(REPAIR));
    }
    for name in lists {
        let Some(Value::Array(records)) = document.shift_remove(*name) else {
            continue;
        };
        let count = records.len() as u64;
        for (index, record) in (0..).zip(records) {
            each(Item {
                place: format!(" {name}[{index}]"),
                record: object(record),
                progress: (index, count),
            })?;
        }
    }

    let (head, appended) = text.split_at(values.byte_offset());
    let lines = (head.lines().count()..).zip(appended.lines());
    for (number, line) in lines.filter(|(_, line)| !line.trim().is_empty()) {
        let record = serde_json::from_str(line).map_err(|_| "not JSON".to_owned());
        each(Item {
            place: format!(":{number}"),
            record: record.and_then(object),
            progress: (1, 1),
        })?;
    }
    Ok(())
}

/// A file that is one object.
pub fn document(root: &Path, file: &File) -> Result<Fields> {
    serde_json::from_str(&read(root, file)?).map_err(|cause| unreadable(file, &cause))
}

const REPAIR: &str = "repair the file or move it away, and run `cleo migrate` again";

fn unreadable(file: &File, cause: &serde_json::Error) -> Error {
    let what = match cause.is_eof() {
        true => "the file is cut off".to_owned(),
        false => format!("not a JSON document ({cause:.200})"),
    };
    Code::InvalidInput
        .because(format!("{}:{}: {what}", file.path, cause.line()))
        .fix(REPAIR)
}

fn read(root: &Path, file: &File) -> Result<String> {
    let path = root.join(&file.path);
    let failed = |cause| Error::file("read", &path, cause);
    if path.metadata().map_err(failed)?.len() > MAX_DOCUMENT_BYTES {
        return Err(Code::InvalidInput
            .because(format!("{} is larger than 256 MiB", file.path))
            .fix("split it, and migrate one part after the other"));
    }
    text::decode(&std::fs::read(&path).map_err(failed)?).exact(Path::new(&file.path))
}

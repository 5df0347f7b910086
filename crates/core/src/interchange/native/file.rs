//! The frame of an export, and reading one into its kinds.

use std::collections::HashMap;
use std::path::Path;

use cleo_formats::jsonl;
use cleo_model::origin::Fields;
use serde_json::Value;

use super::kinds::KINDS;
use super::spool::{Place, Spool};
use crate::prelude::*;

pub(super) const FIRST_VERSION: u64 = 1;
/// Written only where a line has a field that a reader of the first version would drop.
pub(super) const VERSION: u64 = 2;
const FIRST_KIND: &str = "cleo-export";
const LAST_KIND: &str = "end";

/// Neither line holds a time or a count, which would make every merge of two exports a conflict.
pub(super) fn frame(version: u64) -> [Value; 2] {
    [
        json!({"record": FIRST_KIND, "version": version}),
        json!({"record": LAST_KIND}),
    ]
}

/// Whether the file begins as cleo's exports do.
pub(crate) fn is_export(path: &Path) -> bool {
    let mut begins_so = false;
    let _ = jsonl::each_line(path, |line| {
        if line.is_conflict_marker() {
            return Ok(());
        }
        begins_so = line
            .parse::<Head>()
            .is_ok_and(|head| head.record == FIRST_KIND);
        Err(Code::GeneralError.because("the first line is enough"))
    });
    begins_so
}

#[derive(Deserialize)]
struct Head {
    record: String,
}

pub(super) struct Line {
    pub number: usize,
    /// Of a record that has one.
    pub uid: Option<Uid>,
    place: Place,
}

pub(super) struct File {
    /// In the file's order.
    lines: HashMap<&'static str, Vec<Line>>,
    spool: Spool,
    /// Each with its line's number.
    pub malformed: Vec<(usize, String)>,
    pub conflict_markers: Vec<usize>,
    pub is_whole: bool,
}

fn holds_nul(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('\0'),
        Value::Array(items) => items.iter().any(holds_nul),
        Value::Object(fields) => fields.values().any(holds_nul),
        _ => false,
    }
}

impl File {
    pub fn read(cx: &Query, path: &Path) -> Result<Self> {
        if !is_export(path) {
            path.metadata()
                .map_err(|cause| Error::file("read", path, cause))?;
            return Err(Code::InvalidInput
                .because(format!(
                    "{} does not begin as an export of cleo does",
                    path.display()
                ))
                .fix(format!(
                    "its first line must be {}",
                    frame(FIRST_VERSION)[0]
                )));
        }
        let mut file = Self {
            lines: HashMap::new(),
            spool: Spool::new(cx)?,
            malformed: Vec::new(),
            conflict_markers: Vec::new(),
            is_whole: false,
        };
        jsonl::each_line(path, |line| {
            (cx.caller.progress)("reading", line.progress.0, line.progress.1);
            if line.is_conflict_marker() {
                file.conflict_markers.push(line.number);
                return Ok(());
            }
            let fault = match line.parse() {
                Ok(fields) => file
                    .add(&line, &fields)
                    .map_err(|error| error.within(path.display()))?,
                Err(cause) => Some(cause),
            };
            file.malformed
                .extend(fault.map(|cause| (line.number, cause)));
            Ok(())
        })?;
        file.spool.finish()?;
        Ok(file)
    }

    /// Gives the reason where the line is no record.
    fn add(&mut self, line: &jsonl::Line, fields: &Fields) -> Result<Option<String>> {
        let text = |name| fields.get(name).and_then(Value::as_str);
        match text("record") {
            None => return Ok(Some("\"record\" is missing".into())),
            Some(FIRST_KIND) => refuse_if_newer(fields)?,
            Some(LAST_KIND) => self.is_whole = true,
            Some(_) if fields.values().any(holds_nul) => {
                return Ok(Some("it holds a NUL character".into()));
            }
            Some(name) => {
                let Some(kind) = KINDS.iter().find(|kind| kind.name == name) else {
                    return Ok(Some(format!(
                        "\"{name:.60}\" is no kind of record that this cleo knows"
                    )));
                };
                self.lines.entry(kind.name).or_default().push(Line {
                    number: line.number,
                    uid: text("uid").and_then(|uid| uid.parse().ok()),
                    place: self.spool.push(line.bytes())?,
                });
            }
        }
        Ok(None)
    }

    pub fn lines(&self, kind: &str) -> &[Line] {
        self.lines.get(kind).map_or(&[], Vec::as_slice)
    }

    pub fn count(&self) -> usize {
        self.lines.values().map(Vec::len).sum()
    }

    /// Without `record`, and without what an export leaves out: nulls and empty lists.
    pub fn fields(&self, line: &Line) -> Result<Fields> {
        let mut fields = self.spool.fields(line.place)?;
        fields.retain(|name, value| {
            name != "record" && !value.is_null() && !value.as_array().is_some_and(Vec::is_empty)
        });
        Ok(fields)
    }
}

fn refuse_if_newer(first: &Fields) -> Result<()> {
    match first.get("version").and_then(Value::as_u64) {
        Some(FIRST_VERSION..=VERSION) => Ok(()),
        _ => Err(Code::ConfigError
            .because(format!(
                "the format's version is {}, and this cleo reads up to version {VERSION}",
                first.get("version").unwrap_or(&Value::Null)
            ))
            .fix("upgrade cleo; nothing was changed")),
    }
}

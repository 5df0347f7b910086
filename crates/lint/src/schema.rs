//! A record or a file against its schema. The schemas derive from the types that read the input,
//! so those types judge it, and only the bounds of numbers are taken from the schema itself.

use std::path::{Path, PathBuf};

use cleo_core::calling::operation;
use cleo_core::complaint::explain;
use cleo_core::decisions::text;
use cleo_core::prelude::*;
use cleo_core::tasks::add;
use cleo_formats::{adr, jsonl};
use cleo_model::Keyword;
use cleo_model::lint::{Finding, Rule, Subject};
use cleo_model::memory::{Learning, Memory, MemoryType, Pattern, SmallDecision};
use schemars::{Schema, schema_for};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{files, tasks};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SCHEMA];

pub const SCHEMA: Operation<Check, Checked> = Operation::query("check.schema", Tier::Rare, check)
    .help("Check a stored record, a JSON value, or a JSON, JSONL or ADR file against its schema")
    .example(r#"{"schema":"task","data":{"title":"Add the index","priority":"high"}}"#);

params! {
    pub struct Check {
        /// A stored record.
        #[serde(alias = "id")]
        pub target: Option<Subject>,
        /// From the project root: an ADR (.md), one record a line (.jsonl), or JSON.
        pub file: Option<PathBuf>,
        /// A record, or a list of them.
        pub data: Option<Value>,
        /// For JSON: task, decision, pattern, learning, or an operation's name for its parameters.
        #[serde(alias = "type")]
        pub schema: Option<String>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct Checked {
        pub valid: bool,
        pub records: usize,
        #[serde(flatten)]
        pub findings: Page<Finding>,
    }
}

type Reading = Box<dyn Fn(&Value) -> Result<()>>;

struct Shape {
    schema: Schema,
    read: Reading,
}

impl Shape {
    fn named(name: Option<&str>) -> Result<Self> {
        const KNOWN: &str = "give task, decision, pattern, learning, or the name of an operation";
        let name = name.ok_or_else(|| {
            Code::InvalidInput
                .because("JSON needs a schema to be checked against")
                .fix(KNOWN)
        })?;
        if let Ok(kind) = MemoryType::parse(name) {
            return Ok(Self::of_memory(kind));
        }
        let operation: &dyn AnyOperation = match name {
            "task" => &add::ADD,
            _ if name.contains('.') => operation(name)?,
            _ => {
                return Err(Code::InvalidInput
                    .because(format!("there is no schema \"{name:.60}\""))
                    .fix(KNOWN));
            }
        };
        Ok(Self {
            schema: operation.params_schema(),
            read: Box::new(|record| operation.check(record.clone())),
        })
    }

    fn of_memory(kind: MemoryType) -> Self {
        match kind {
            MemoryType::Decision => Self::of::<SmallDecision>(kind),
            MemoryType::Pattern => Self::of::<Pattern>(kind),
            MemoryType::Learning => Self::of::<Learning>(kind),
        }
    }

    fn of<T: DeserializeOwned + JsonSchema>(kind: MemoryType) -> Self {
        let read = move |record: &Value| {
            serde_path_to_error::deserialize::<_, T>(record)
                .map(drop)
                .map_err(|cause| {
                    let error = Code::ValidationError
                        .because(explain(&cause.inner().to_string(), "field").0)
                        .fix(format!("`cleo memory schema {kind}` gives the schema"));
                    match cause.path().iter().next() {
                        Some(_) => error.within(cause.path()),
                        None => error,
                    }
                })
        };
        Self {
            schema: schema_for!(T),
            read: Box::new(read),
        }
    }

    fn faults(&self, place: &str, record: &Value) -> Vec<Finding> {
        let unread = (self.read)(record)
            .err()
            .map(|error| Rule::Shape.refused(place, error));
        let fields = self.schema.get("properties").and_then(Value::as_object);

        let out_of_bounds = fields.into_iter().flatten().filter_map(|(name, schema)| {
            let value = record.get(name)?.as_f64()?;
            let bound = |key: &str| schema.get(key)?.as_f64();
            let low = bound("minimum")
                .filter(|least| value < *least)
                .map(|least| format!("at least {least}"));
            let high = bound("maximum")
                .filter(|most| value > *most)
                .map(|most| format!("at most {most}"));
            let fix = format!("make it {}", low.or(high)?);
            Some(Rule::Shape.broken(place, format!("{name} is {value}"), fix))
        });
        unread.into_iter().chain(out_of_bounds).collect()
    }
}

/// How many records were read, and what was found in them.
type Outcome = (usize, Vec<Finding>);

fn check(cx: &Query, args: Check) -> Result<Checked> {
    let shape = || Shape::named(args.schema.as_deref());
    let (records, findings) = match (args.target, &args.file, &args.data) {
        (Some(target), None, None) => (1, stored(cx.db, target)?),
        (None, None, Some(data)) => of_json("data", data, &shape()?),
        (None, Some(file), None) => {
            let (path, name) = (cx.project.root.join(file), name_of(cx, file));
            let ending = file.extension().unwrap_or_default().to_ascii_lowercase();
            match ending.to_str() {
                Some("md" | "markdown") => (1, of_markdown(&name, &read(&path)?)),
                Some("jsonl" | "ndjson") => of_lines(&name, &path, &shape()?)?,
                _ => of_document(&name, &read(&path)?, &shape()?),
            }
        }
        _ => {
            return Err(Code::InvalidInput
                .because("there must be one thing to check")
                .fix("give one of target, file and data"));
        }
    };
    Ok(Checked {
        valid: !findings.iter().any(Finding::is_error),
        records,
        findings: Page::cut(findings, window(args.limit, args.offset)?),
    })
}

pub(super) fn read(path: &Path) -> Result<String> {
    cleo_formats::text::read(path)?.exact(path)
}

/// From the project root, if it lies within.
pub(super) fn name_of(cx: &Query, file: &Path) -> String {
    let file = file.strip_prefix(&cx.project.root).unwrap_or(file);
    file.display().to_string()
}

fn of_markdown(name: &str, markdown: &str) -> Vec<Finding> {
    let document = adr::parse(name, markdown);
    let mut findings: Vec<_> = files::doubts(name, &document).collect();
    // Broken front matter is the first of the doubts.
    if let Some(first) = findings
        .first_mut()
        .filter(|_| document.front_matter_error.is_some())
    {
        (first.rule, first.severity) = (Rule::Shape, Rule::Shape.severity());
    }
    findings.extend(
        text::check_patterns(&document)
            .err()
            .map(|error| Rule::Shape.refused(name, error)),
    );
    findings
}

fn not_json(place: &str, cause: impl std::fmt::Display) -> Finding {
    Rule::Shape.broken(
        place,
        format!("it is not JSON: {cause}"),
        "correct its syntax",
    )
}

fn of_document(name: &str, text: &str, shape: &Shape) -> Outcome {
    match serde_json::from_str(text) {
        Ok(value) => of_json(name, &value, shape),
        Err(cause) => (0, vec![not_json(name, cause)]),
    }
}

fn of_json(name: &str, value: &Value, shape: &Shape) -> Outcome {
    let Value::Array(records) = value else {
        return (1, shape.faults(name, value));
    };
    let faults = |(index, record)| shape.faults(&format!("{name}[{index}]"), record);
    (
        records.len(),
        records.iter().enumerate().flat_map(faults).collect(),
    )
}

fn of_lines(name: &str, path: &Path, shape: &Shape) -> Result<Outcome> {
    let (mut records, mut findings) = (0, Vec::new());
    jsonl::each_line(path, |line| {
        let place = format!("{name}:{}", line.number);
        records += 1;
        match line.parse() {
            Ok(record) => findings.extend(shape.faults(&place, &record)),
            Err(cause) => findings.push(not_json(&place, cause)),
        }
        Ok(())
    })?;
    Ok((records, findings))
}

/// A row that is of the wrong type cannot be read at all, which is the store's own error.
pub(super) fn stored(db: &Reader, subject: Subject) -> Result<Vec<Finding>> {
    let (title, content) = match subject {
        Subject::Task(id) => return Ok(tasks::shape(&db.task(id)?)),
        Subject::Decision(id) => db.decision(id).map(|it| (it.title, it.content))?,
        Subject::Spec(id) => db.spec(id).map(|it| (it.title, it.content))?,
        Subject::Entry(id) => (db.manifest_entry(id)?.title, String::new()),
    };
    let outcomes = [
        limits::line("title", &title),
        limits::text("content", &content),
    ];
    let errors = outcomes.into_iter().filter_map(Result::err);
    Ok(errors
        .map(|error| Rule::Shape.refused(subject, error))
        .collect())
}

pub(super) fn memories(db: &Reader) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for &kind in MemoryType::ALL {
        let shape = Shape::of_memory(kind);
        for memory in db.memories(&[kind])? {
            let (id, record) = match memory {
                Memory::Decision(it) => (it.id.to_string(), json!(it)),
                Memory::Pattern(it) => (it.id.to_string(), json!(it)),
                Memory::Learning(it) => (it.id.to_string(), json!(it)),
            };
            findings.extend(shape.faults(&id, &record));
        }
    }
    Ok(findings)
}

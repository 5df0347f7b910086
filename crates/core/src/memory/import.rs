//! Taking in memories from JSONL: an export of any project, or lines written by hand.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cleo_formats::jsonl;
use cleo_model::memory::{Learning, Memory, MemoryType, Pattern, SmallDecision, is_same_text};
use cleo_model::origin::Fields;
use cleo_model::{MemoryId, any_memory};

use super::export::{self, Portable};
use super::{keeping, read};
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&IMPORT];

pub const IMPORT: Operation<Import, Imported> =
    Operation::mutate("memory.import", Tier::Rare, import)
        .help("Take in memories from JSONL; the same file again changes nothing")
        .example(r#"{"path":"decisions.jsonl"}"#);

params! {
    pub struct Import {
        /// A file, or the folder of an export.
        #[serde(alias = "input")]
        pub path: PathBuf,
        /// Only memories of this type.
        #[serde(rename = "type")]
        pub kind: Option<MemoryType>,
    }
}

results! {
    #[derive(Default, PartialEq)]
    pub struct Imported {
        pub added: usize,
        /// Known here, but replaced or retracted only in the file.
        pub updated: usize,
        pub unchanged: usize,
        /// Of another type than the one asked for.
        pub skipped: usize,
    }
}

/// A memory that the file says was replaced. Its successor may come on a later line.
struct Replaced {
    id: MemoryId,
    successor: MemoryId,
    successor_uid: Option<Uid>,
    is_new: bool,
}

struct Intake<'a> {
    cx: &'a Mutation<'a>,
    only: Option<MemoryType>,
    counts: Imported,
    replaced: Vec<Replaced>,
    unknown_fields: BTreeSet<String>,
    absent_tasks: BTreeSet<TaskId>,
}

fn import(cx: &Mutation, args: Import) -> Result<Imported> {
    let mut intake = Intake {
        cx,
        only: args.kind,
        counts: Imported::default(),
        replaced: Vec::new(),
        unknown_fields: BTreeSet::new(),
        absent_tasks: BTreeSet::new(),
    };
    for file in files_at(&args.path, read::types(&args.kind))? {
        jsonl::each_line(&file, |line| {
            (cx.caller.progress)("memories", line.progress.0, line.progress.1);
            let fields = line.parse().map_err(malformed);
            fields
                .and_then(|fields| intake.take(fields))
                .map_err(|error| error.within(format!("{}:{}", file.display(), line.number)))
        })?;
    }
    let imported = intake.finish()?;
    if imported == Imported::default() {
        cx.warn(format!("{} holds no memories", args.path.display()));
    }
    Ok(imported)
}

fn malformed(cause: impl ToString) -> Error {
    Code::InvalidInput
        .because(clipped(&cause.to_string(), 300))
        .fix("correct that line; `cleo memory schema TYPE` gives its form. Nothing was imported")
}

fn files_at(path: &Path, types: &[MemoryType]) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let expected: Vec<_> = types
        .iter()
        .map(|kind| export::file_in(path, *kind))
        .collect();
    let present: Vec<_> = expected
        .iter()
        .filter(|file| file.exists())
        .cloned()
        .collect();
    if present.is_empty() {
        let names = joined(expected.iter().map(|file| file.display()));
        return Err(Code::FileError
            .because(format!("none of these exists: {names}"))
            .fix("name the file itself"));
    }
    Ok(present)
}

/// Each type has a field that the others lack.
fn type_of(fields: &Fields) -> Result<MemoryType> {
    let marks = [
        ("insight", MemoryType::Learning),
        ("pattern", MemoryType::Pattern),
        ("decision", MemoryType::Decision),
    ];
    let mark = marks
        .into_iter()
        .find(|(name, _)| fields.contains_key(*name));
    mark.map(|(_, kind)| kind)
        .ok_or_else(|| malformed("the line has no \"insight\", \"pattern\" or \"decision\""))
}

impl Intake<'_> {
    fn take(&mut self, mut fields: Fields) -> Result<()> {
        let (cx, kind) = (self.cx, type_of(&fields)?);
        if self.only.is_some_and(|only| only != kind) {
            self.counts.skipped += 1;
            return Ok(());
        }
        fields.retain(|_, value| !value.is_null());
        let has_uid = fields.contains_key("uid");
        let mut line = self.read(kind, fields)?;
        line.memory = keeping::checked(line.memory)?;

        let known = match has_uid {
            true => cx.db.memory_by_uid(kind, line.memory.uid())?,
            false => {
                let mut same = cx.db.memories_saying(kind, line.memory.text())?.into_iter();
                same.rfind(|known| is_same_text(known.text(), line.memory.text()))
            }
        };
        let successor = any_memory!(&mut line.memory, record => record.superseded_by_id.take());
        let is_new = known.is_none();
        let memory = match known {
            Some(known) => self.update(known, &line.memory, successor.is_some())?,
            None => self.add(&line)?,
        };
        if let Some(successor) = successor.filter(|_| memory.is_current()) {
            self.replaced.push(Replaced {
                id: memory.id(),
                successor,
                successor_uid: line.uids.get(&successor.to_string()).copied(),
                is_new,
            });
        }
        Ok(())
    }

    /// With the next free id, and with what a line written by hand leaves out.
    fn read(&mut self, kind: MemoryType, mut fields: Fields) -> Result<Portable> {
        let (cx, db) = (self.cx, self.cx.db);
        let id = match kind {
            MemoryType::Decision => MemoryId::Decision(db.next_id::<SmallDecision, _>()?),
            MemoryType::Pattern => MemoryId::Pattern(db.next_id::<Pattern, _>()?),
            MemoryType::Learning => MemoryId::Learning(db.next_id::<Learning, _>()?),
        };
        fields.insert("id".into(), json!(id));
        fields.insert("memoryType".into(), json!(kind));

        let extracted = fields.shift_remove("extractedAt");
        let created = fields.get("createdAt").cloned().or(extracted);
        let created = created.unwrap_or_else(|| json!(cx.now()));
        let mut defaults = vec![
            ("uid", json!(Uid::now_v7())),
            ("author", json!(cx.caller_name())),
            ("createdAt", created.clone()),
            ("updatedAt", created),
        ];
        defaults.extend((kind == MemoryType::Pattern).then(|| ("frequency", json!(1))));
        for (name, value) in defaults {
            fields.entry(name).or_insert(value);
        }

        // Read as its own type first, since only then does an error name the field.
        let line = json!(fields);
        match kind {
            MemoryType::Decision => parse::<SmallDecision>(&line).map(drop),
            MemoryType::Pattern => parse::<Pattern>(&line).map(drop),
            MemoryType::Learning => parse::<Learning>(&line).map(drop),
        }?;
        let line: Portable = parse(&line)?;
        let understood = json!(line);
        let unknown = fields.keys().filter(|name| understood.get(name).is_none());
        self.unknown_fields
            .extend(unknown.map(|name| clipped(name, 60)));
        Ok(line)
    }

    /// The task here that the line means by this id.
    fn task(&mut self, line: &Portable, theirs: TaskId) -> Result<Option<TaskId>> {
        let uid = line.uids.get(&theirs.to_string());
        let task = uid
            .map(|uid| self.cx.db.task_by_uid(*uid))
            .transpose()?
            .flatten();
        self.absent_tasks.extend(task.is_none().then_some(theirs));
        Ok(task.map(|task| task.id))
    }

    fn add(&mut self, line: &Portable) -> Result<Memory> {
        let mut memory = line.memory.clone();
        match &mut memory {
            Memory::Decision(one) => {
                for task in [&mut one.context_epic_id, &mut one.context_task_id] {
                    *task = task
                        .map(|task| self.task(line, task))
                        .transpose()?
                        .flatten();
                }
            }
            Memory::Pattern(pattern) => {
                let examples = pattern.examples.iter().map(|task| self.task(line, *task));
                pattern.examples = examples
                    .filter_map(Result::transpose)
                    .collect::<Result<_>>()?;
            }
            Memory::Learning(_) => {}
        }
        keeping::create(self.cx, &memory, Event::RecordImported)?;

        for link in &line.links {
            if let Some(task) = self.task(line, link.task_id)? {
                keeping::link(self.cx, &memory, task, link.link_type)?;
            }
        }
        self.counts.added += 1;
        Ok(memory)
    }

    /// A file can end a memory, but never brings one back.
    fn update(&mut self, mut ours: Memory, theirs: &Memory, is_replaced: bool) -> Result<Memory> {
        if ours.is_current() && !theirs.is_current() {
            let (at, by, reason) = any_memory!(theirs, record => {
                (record.retracted_at, record.retracted_by.clone(), record.retraction_reason.clone())
            });
            self.retract(&mut ours, at, by, reason)?;
            self.counts.updated += 1;
        } else if !(ours.is_current() && is_replaced) {
            self.counts.unchanged += 1;
        }
        Ok(ours)
    }

    fn retract(
        &self,
        memory: &mut Memory,
        at: Option<Timestamp>,
        by: Option<String>,
        reason: Option<String>,
    ) -> Result<()> {
        let details = json!({"reason": reason});
        any_memory!(&mut *memory, record => {
            (record.retracted_at, record.retracted_by, record.retraction_reason) = (at, by, reason);
        });
        keeping::save(self.cx, memory, Event::MemoryRetracted, details)
    }

    fn replace(&self, replaced: &Replaced) -> Result<()> {
        let cx = self.cx;
        let mut memory = cx.db.memory(replaced.id)?;
        let kind = replaced.successor.memory_type();
        let successor = replaced
            .successor_uid
            .map(|uid| cx.db.memory_by_uid(kind, uid));

        match successor.transpose()?.flatten() {
            Some(successor) if !keeping::leads_to(cx.db, successor.id(), memory.id())? => {
                any_memory!(&mut memory, record => record.superseded_by_id = Some(successor.id()));
                let details = json!({"by": successor.id()});
                keeping::save(cx, &mut memory, Event::MemorySuperseded, details)
            }
            // It must not pass for current just because its successor stayed behind.
            _ => {
                let reason = "replaced by a memory that was not imported".to_owned();
                self.retract(
                    &mut memory,
                    Some(cx.now()),
                    Some(cx.caller_name()),
                    Some(reason),
                )
            }
        }
    }

    fn finish(mut self) -> Result<Imported> {
        for replaced in &self.replaced {
            self.replace(replaced)?;
            self.counts.updated += usize::from(!replaced.is_new);
        }
        if !self.unknown_fields.is_empty() {
            let names = joined(&self.unknown_fields);
            self.cx.warn(format!(
                "these fields are unknown, and were left out: {names}"
            ));
        }
        if !self.absent_tasks.is_empty() {
            self.cx.warn(format!(
                "the file's {} cannot be matched with tasks here, so the memories came without those links",
                joined(&self.absent_tasks)
            ));
        }
        Ok(self.counts)
    }
}

fn parse<T: serde::de::DeserializeOwned>(line: &serde_json::Value) -> Result<T> {
    serde_path_to_error::deserialize(line).map_err(malformed)
}

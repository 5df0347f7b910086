//! `cleo log`: what happened. It is read from the records, which travel, and not from the journal, which does not.

use cleo_model::approval::{Action, Role};
use cleo_model::decision::Decision;
use cleo_model::ledger::{ExecutionRecord, OnTask};
use cleo_model::memory::{Learning, Memory, MemoryStatus, Pattern, SmallDecision};
use cleo_model::pipeline::{Stage, StageStatus, StageTransition};
use cleo_model::spec::Spec;
use cleo_model::task::{Note, Task};
use cleo_model::{Span, any_memory};
use cleo_store::Record;
use std::collections::{BTreeMap, HashMap, HashSet};

use crate::approval::read_statement;
use crate::decisions::{proofs, text};
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&LOG];

pub const LOG: Operation<Log, Page<Happening>> = Operation::query("admin.log", Tier::Rare, log)
    .help("What happened here, and in the clones whose records have arrived, newest first")
    .example(r#"{"since":"7d"}"#);

params! {
    pub struct Log {
        /// A length of time like 7d, or a date. Without it, from the beginning.
        pub since: Option<String>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct Happening {
        pub at: Timestamp,
        pub by: Option<String>,
        pub id: String,
        /// Like `added`, `ready -> in_progress` or `accepted`.
        pub what: String,
        /// The record's title, or the text of a note.
        pub text: String,
        /// In a shared project: `here`, or another clone's account and id, like `ada@3f2a9c11`.
        pub clone: Option<String>,
    }
}

struct Happenings {
    since: Timestamp,
    found: Vec<Happening>,
    /// None where two clones wrote in the same millisecond.
    clones: BTreeMap<Timestamp, Option<String>>,
}

fn clones_since(db: &Reader, since: Timestamp) -> Result<BTreeMap<Timestamp, Option<String>>> {
    let (here, mut clones) = (db.clone_id(), BTreeMap::new());
    for write in db.clone_writes_since(since)? {
        let name = match here == Some(write.clone_id) {
            true => "here".to_owned(),
            false => format!("{:.40}@{}", write.account, write.clone_id),
        };
        (clones.entry(write.created_at))
            .and_modify(|known| *known = None)
            .or_insert(Some(name));
    }
    Ok(clones)
}

impl Happenings {
    fn add(&mut self, at: Timestamp, by: Option<&str>, id: impl ToString, what: &str, text: &str) {
        if at >= self.since {
            self.found.push(Happening {
                at,
                by: by.map(str::to_owned),
                id: id.to_string(),
                what: what.to_owned(),
                text: clipped(text, 120),
                clone: self.clones.get(&at).cloned().flatten(),
            });
        }
    }
}

fn start_of(since: &str, now: Timestamp) -> Result<Timestamp> {
    let ago = |span: Span| Timestamp::from_millis(now.millis() - span.seconds() * 1_000);
    let start = since
        .parse()
        .map(ago)
        .or_else(|_| since.parse().map(|Date(day)| day));
    start.map_err(|_| {
        Code::InvalidInput
            .because(format!(
                "\"{since:.60}\" is neither a length of time nor a date"
            ))
            .fix("write it like 7d, 4h or 2030-01-31")
    })
}

fn log(cx: &Query, args: Log) -> Result<Page<Happening>> {
    let window = window(args.limit, args.offset)?;
    let since = args
        .since
        .map(|since| start_of(&since, cx.now()))
        .transpose()?;
    let since = since.unwrap_or(Timestamp::from_millis(0));
    let mut all = Happenings {
        since,
        clones: clones_since(cx.db, since)?,
        found: Vec::new(),
    };
    of_tasks(cx.db, &mut all)?;
    of_decisions(cx, &mut all)?;
    of_specs(cx.db, &mut all)?;
    of_memories::<SmallDecision>(cx.db, &mut all)?;
    of_memories::<Pattern>(cx.db, &mut all)?;
    of_memories::<Learning>(cx.db, &mut all)?;

    all.found.sort_by_key(|happening| happening.at);
    all.found.reverse();
    Ok(Page::cut(all.found, window))
}

fn of_tasks(db: &Reader, all: &mut Happenings) -> Result<()> {
    let mut titles = HashMap::new();
    db.each(|task: Task| {
        all.add(
            task.created_at,
            Some(&task.created_by),
            task.id,
            "added",
            &task.title,
        );
        titles.insert(task.id, task.title);
        Ok(())
    })?;
    db.each_in_order(|OnTask { task_id, body }: OnTask<ExecutionRecord>| {
        if let Some((moved, title)) = body.applied_transition.zip(titles.get(&task_id)) {
            all.add(
                body.stamp.created_at,
                Some(&body.stamp.created_by.name),
                task_id,
                &moved,
                title,
            );
        }
        Ok(())
    })?;
    db.each_in_order(|note: Note| {
        all.add(
            note.created_at,
            Some(&note.author),
            note.task_id,
            "noted",
            &note.text,
        );
        Ok(())
    })
}

fn of_decisions(cx: &Query, all: &mut Happenings) -> Result<()> {
    let decisions = cx.db.all_decisions()?;
    let by_uid: HashMap<_, _> = decisions.iter().map(|it| (it.uid, it)).collect();
    for decision in &decisions {
        // A decision's own date of birth is that of its uid, since each clone stores it at another time.
        let born = decision.uid.get_timestamp().map(|time| time.to_unix());
        let born =
            born.map(|(seconds, nanos)| seconds as i64 * 1_000 + i64::from(nanos) / 1_000_000);
        if let Some(born) = born.filter(|born| *born > 0) {
            // Unless it was proposed in a clone of this log, whose transaction began just before.
            let born = Timestamp::from_millis(born);
            let stored =
                Some(decision.created_at).filter(|at| *at <= born && all.clones.contains_key(at));
            all.add(
                stored.unwrap_or(born),
                decision.proposed_by.as_deref(),
                decision.id,
                "proposed",
                &decision.title,
            );
        }
    }

    let mut acts = Vec::new();
    for record in cx.db.approvals()? {
        acts.push((read_statement(&record.statement)?, record.by, ""));
    }
    let stored = HashSet::<_>::from_iter(
        acts.iter()
            .map(|(statement, ..)| json!(statement).to_string()),
    );
    let read = |decision: &Decision| Some((decision.file.clone(), text::in_file(cx, decision)?));
    let documents = Vec::from_iter(decisions.iter().filter_map(read));
    let documents = documents
        .iter()
        .map(|(file, document)| (file.as_str(), document));
    for claim in proofs::gather(cx, &cx.project.root, documents) {
        let statement = claim
            .statement
            .filter(|it| !stored.contains(&json!(it).to_string()));
        acts.extend(statement.map(|statement| (statement, claim.note.by, ", says its file")));
    }

    for (statement, by, source) in acts {
        for subject in &statement.subjects {
            let what = match (subject.role, statement.action) {
                (Role::Concerned, Action::Govern) => format!("given more paths{source}"),
                (Role::Concerned, Action::Ungovern) => format!("given fewer paths{source}"),
                (Role::Concerned, _) => continue,
                (role, _) => format!("{role}{source}"),
            };
            if let Some(decision) = by_uid.get(&subject.uid) {
                all.add(statement.at, Some(&by), decision.id, &what, &decision.title);
            }
        }
    }
    Ok(())
}

fn of_specs(db: &Reader, all: &mut Happenings) -> Result<()> {
    let mut specs = BTreeMap::new();
    db.each(|spec: Spec| {
        specs.insert(spec.id.to_string(), spec);
        Ok(())
    })?;
    for spec in specs.values() {
        let entry = db.manifest_entry(spec.manifest_id).ok();
        let author = entry.as_ref().map(|entry| entry.created_by.as_str());
        all.add(spec.created_at, author, spec.id, "added", &spec.title);
    }
    // An activation leaves a time and an author only where it completes its epic's stage.
    db.each(|moved: StageTransition| {
        if moved.to_stage == Stage::Specification
            && moved.to_status == StageStatus::Completed
            && let Some(spec) = moved.reason.as_ref().and_then(|id| specs.get(id))
        {
            let by = moved.triggered_by.as_deref();
            all.add(moved.created_at, by, spec.id, "activated", &spec.title);
        }
        Ok(())
    })
}

fn of_memories<T: Record + Into<Memory>>(db: &Reader, all: &mut Happenings) -> Result<()> {
    db.each(|record: T| {
        let memory: Memory = record.into();
        any_memory!(&memory, it => if it.status() != MemoryStatus::Retracted {
            all.add(it.created_at, Some(&it.author), it.id, "remembered", it.text());
            if let Some(successor) = it.superseded_by_id {
                let what = format!("replaced by {successor}");
                all.add(it.updated_at, None, it.id, &what, it.text());
            }
        });
        Ok(())
    })
}

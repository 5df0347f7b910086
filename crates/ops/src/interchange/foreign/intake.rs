//! Taking in another tool's tasks one at a time. Only ids and links stay in memory.

use std::collections::{BTreeMap, HashMap, HashSet};

use cleo_formats::trackers::{ForeignTask, Found};
use cleo_model::journal::Entity;
use cleo_model::origin::{Alias, Original, Source};
use cleo_model::policy::Policy;
use cleo_model::task::{Note, Task, TaskType};
use cleo_model::{Numbered, Span};

use super::arrival;
use super::kept::{self, REPEATED, Seen, UNLINKED};
use super::links::{self, Wanted};
use super::merge::{self, Verdict};
use super::tally::{Outcome, TASKS, Tally};
use crate::decisions::governing;
use crate::interchange::report::{Imported, Renumbered};
use crate::prelude::*;

/// A wanted number above this would make every later id long.
const HIGHEST_WANTED: u32 = 10_000_000;

pub struct Intake<'a> {
    pub(super) cx: &'a Mutation<'a>,
    source: Source,
    project: String,
    policy: Policy,
    next_number: u32,
    /// By old id, in lower case.
    taken: HashMap<String, Taken>,
    pub(super) wanted: BTreeMap<TaskId, Wanted>,
    pub(super) tally: Tally,
}

#[derive(Clone, Copy)]
struct Taken {
    uid: Uid,
    /// None for one that was deleted.
    id: Option<TaskId>,
    updated_at: Option<Timestamp>,
    outcome: Outcome,
}

impl<'a> Intake<'a> {
    /// `project` tells this project's `task-1` from another's, and may be empty.
    pub fn new(cx: &'a Mutation<'a>, source: Source, project: &str) -> Result<Self> {
        Ok(Self {
            cx,
            source,
            project: project.to_owned(),
            policy: cx.db.policy()?,
            next_number: cx.db.next_id::<Task, TaskId>()?.number(),
            taken: HashMap::new(),
            wanted: BTreeMap::new(),
            tally: Tally::default(),
        })
    }

    /// Keeps the ids up to this one for the tasks that want them.
    pub fn reserve(&mut self, id: TaskId) {
        if id.number() <= HIGHEST_WANTED {
            self.next_number = self.next_number.max(id.number() + 1);
        }
    }

    pub fn take_found(&mut self, found: Found) -> Result<()> {
        (self.cx.caller.progress)("reading tasks", found.progress.0, found.progress.1);
        match found.task {
            Ok(row) => return self.take(&found.place, row),
            Err(why) => self.skip(&found.place, &why),
        }
        Ok(())
    }

    /// For what should have been a task. `place` names its file and line.
    pub fn skip(&mut self, place: &str, why: &str) {
        self.tally.count(TASKS, Outcome::Skipped);
        self.tally.remark(format!("{place}: skipped: {why}"));
    }

    pub fn take(&mut self, place: &str, mut row: ForeignTask) -> Result<()> {
        if let Err(error) = arrival::tidy(self.cx, &mut row) {
            self.skip(place, &error.message);
            return Ok(());
        }
        let key = row.old_id.to_lowercase();
        let place = format!("{place}: {}", row.old_id);
        for remark in &row.remarks {
            self.tally.remark(format!("{place}: {remark}"));
        }

        let taken = match self.taken.get(&key) {
            Some(&earlier) => self.take_repeat(&place, &row, earlier)?,
            None => self.store(&place, &row, self.uid_of(&row)?)?,
        };
        self.tally.count(TASKS, taken.outcome);
        self.taken.insert(key, taken);
        Ok(())
    }

    /// The task that had this id: in what was taken, else in an earlier import of the same project.
    pub fn task_called(&self, old_id: &str) -> Result<Option<TaskId>> {
        if let Some(taken) = self.taken.get(&old_id.trim().to_lowercase()) {
            return Ok(taken.id);
        }
        let mut tasks = self.namesakes(old_id)?;
        tasks.retain(|(_, original)| Seen::of(original).project == self.project);
        Ok(tasks
            .pop()
            .filter(|_| tasks.is_empty())
            .map(|(task, _)| task.id))
    }

    /// The first complaint, if there were rows and none of them was a task.
    pub(super) fn only_malformed(&self) -> Option<&str> {
        self.tally.first_remark().filter(|_| self.taken.is_empty())
    }

    /// Makes the links, and gives the counts.
    pub fn finish(mut self) -> Result<Imported> {
        links::make(&mut self)?;
        Ok(self.tally.report(self.cx, self.source))
    }

    fn namesakes(&self, old_id: &str) -> Result<Vec<(Task, Original)>> {
        let mut found = Vec::new();
        for alias in self.cx.db.aliases_named(old_id)? {
            let original = self.cx.db.original(alias.uid)?;
            let original = original.filter(|original| original.source == self.source);
            found.extend(self.cx.db.task_by_uid(alias.uid)?.zip(original));
        }
        Ok(found)
    }

    fn uid_of(&self, row: &ForeignTask) -> Result<Uid> {
        let identity = match self.project.as_str() {
            "" => row.old_id.to_lowercase(),
            project => format!("{project}:{}", row.old_id.to_lowercase()),
        };
        // In whole seconds, since one tool's versions write the same time more or less exactly.
        let second = row.created_at.map_or(0, |at| at.millis() / 1_000 * 1_000);
        let made = self
            .source
            .uid_of(&identity, Timestamp::from_millis(second));
        let uid = row.uid.unwrap_or(made);

        // A project that was moved or renamed, or whose times were rounded, still has the same tasks.
        let is_same = |task: &Task| match row.created_at {
            _ if task.title != row.title => false,
            Some(at) => at.millis().abs_diff(task.created_at.millis()) <= 1_000,
            None => task.description == row.description,
        };
        let namesakes = self.namesakes(&row.old_id)?;
        let exact = namesakes.iter().find(|(task, _)| task.uid == uid);
        let known = exact.or_else(|| namesakes.iter().find(|(task, _)| is_same(task)));
        Ok(known.map_or(uid, |(task, _)| task.uid))
    }

    /// The newer row counts, and the other is kept beside it.
    fn take_repeat(&mut self, place: &str, row: &ForeignTask, earlier: Taken) -> Result<Taken> {
        *self.tally.of(TASKS, earlier.outcome) -= 1;
        self.skip(
            place,
            "an earlier row has the same id; the newer one counts, and the other is kept beside it",
        );

        let mut taken = earlier;
        let mut loser = Some(json!(row));
        if row.updated_at > earlier.updated_at {
            let before = self.cx.db.task_by_uid(earlier.uid)?;
            taken = self.store(place, row, earlier.uid)?;
            loser = before
                .filter(|_| taken.outcome == Outcome::Updated)
                .map(|task| kept::replaceable(&task));
            if earlier.outcome == Outcome::Added {
                taken.outcome = Outcome::Added;
            }
        }

        if let Some((mut original, loser)) = self.cx.db.original(earlier.uid)?.zip(loser) {
            let losers = original.fields.entry(REPEATED).or_insert(json!([]));
            let is_new = |losers: &&mut Vec<_>| losers.len() < 10 && !losers.contains(&loser);
            if let Some(losers) = losers.as_array_mut().filter(is_new) {
                losers.push(loser);
                self.cx.db.update(&original)?;
            }
        }
        Ok(taken)
    }

    fn store(&mut self, place: &str, row: &ForeignTask, uid: Uid) -> Result<Taken> {
        let original = self.cx.db.original(uid)?;
        let (id, outcome) = match self.cx.db.task_by_uid(uid)? {
            Some(here) => (Some(here.id), self.merge(place, row, &here, original)?),
            // An original without a task is a tombstone's.
            None if row.deleted
                || (original.as_ref())
                    .is_some_and(|gone| row.updated_at <= Seen::of(gone).updated_at) =>
            {
                if row.deleted {
                    self.keep(row, uid, None, original)?;
                }
                self.tally.remark(format!(
                    "{place}: skipped: it was deleted in {}",
                    self.source
                ));
                (None, Outcome::Skipped)
            }
            None => (Some(self.add(row, uid, original)?), Outcome::Added),
        };
        Ok(Taken {
            uid,
            id,
            updated_at: row.updated_at,
            outcome,
        })
    }

    fn arriving(&self, row: &ForeignTask, id: TaskId, uid: Uid) -> Task {
        let lease: Span = self.policy.lease;
        arrival::task(self.cx, self.source, row, id, uid, lease)
    }

    fn govern_if_due(&self, row: &ForeignTask, task: &mut Task) {
        if row.governed || self.policy.governed || task.kind == TaskType::Discovery {
            arrival::govern(task);
        }
    }

    fn add(&mut self, row: &ForeignTask, uid: Uid, tombstone: Option<Original>) -> Result<TaskId> {
        let cx = self.cx;
        let id = self.free_id(row, uid)?;
        let mut task = self.arriving(row, id, uid);
        self.govern_if_due(row, &mut task);

        let details = json!({"from": self.source, "oldId": row.old_id});
        cx.create(&task, Event::RecordImported, details)?;
        self.add_notes(row, &task, &[])?;
        cx.db.index(&task)?;
        rest_on_files(cx, &task)?;

        cx.db
            .add_alias(&Alias::new(&row.old_id, Entity::Task, uid))?;
        if row
            .old_id
            .parse::<TaskId>()
            .is_ok_and(|read_as| read_as != id)
        {
            let plain = format!("{}:{}", self.source, row.old_id);
            cx.db.add_alias(&Alias::new(&plain, Entity::Task, uid))?;
        }
        self.keep(row, uid, Some(&task), tombstone)?;
        self.wanted.insert(id, Wanted::of_new(row));
        Ok(id)
    }

    fn free_id(&mut self, row: &ForeignTask, uid: Uid) -> Result<TaskId> {
        let wanted = row
            .wanted_id
            .filter(|id| (1..=HIGHEST_WANTED).contains(&id.number()));
        let id = match wanted {
            Some(id) if id.number() >= self.next_number || self.cx.db.cards(&[id])?.is_empty() => {
                id
            }
            _ => TaskId::from_number(self.next_number),
        };
        self.next_number = self.next_number.max(id.number() + 1);

        if wanted.is_some_and(|wanted| wanted != id && row.old_id.parse().ok() == Some(wanted)) {
            self.tally.renumbered.push(Renumbered {
                uid,
                title: row.title.clone(),
                from: row.old_id.clone(),
                to: id.to_string(),
            });
        }
        Ok(id)
    }

    fn merge(
        &mut self,
        place: &str,
        row: &ForeignTask,
        here: &Task,
        original: Option<Original>,
    ) -> Result<Outcome> {
        let cx = self.cx;
        // A task that left by an export keeps what its first import brought.
        let is_from_elsewhere = (original.as_ref()).is_some_and(|kept| kept.source != self.source);
        let original = original.filter(|_| !is_from_elsewhere);
        let seen = original.as_ref().map(Seen::of).unwrap_or_default();
        let unlinked = original.as_ref().map(kept::unlinked).unwrap_or_default();

        let verdict = merge::judge(
            cx.db,
            here,
            row,
            self.arriving(row, here.id, here.uid),
            &seen,
        )?;
        let is_news = matches!(verdict, Verdict::Take(_));
        let is_new = self
            .wanted
            .get(&here.id)
            .is_some_and(|wanted| wanted.is_new);
        if !matches!(verdict, Verdict::Refuse(_)) {
            let wanted = match is_new {
                true => Wanted::of_new(row),
                false => Wanted::of_known(row, is_news, seen.links, unlinked),
            };
            self.wanted.insert(here.id, wanted);
        }
        // Notes are only ever added, so even a stale row may bring one.
        let has_new_notes = self.add_notes(row, here, &cx.db.notes(here.id)?)?;

        let (mut task, outcome) = match verdict {
            Verdict::Take(task) => (*task, Outcome::Updated),
            Verdict::Same => (here.clone(), Outcome::Unchanged),
            Verdict::Refuse(why) => {
                self.tally.remark(format!("{place}: skipped: {why}"));
                (here.clone(), Outcome::Skipped)
            }
        };
        if !is_news && !has_new_notes {
            return Ok(outcome);
        }

        task.version = here.version + 1;
        if here.status.is_terminal() {
            self.govern_if_due(row, &mut task);
        }
        let mut details = json!({"from": self.source, "oldId": row.old_id});
        if is_news && seen.task != kept::task_digest(here) {
            details["before"] = kept::replaceable(here);
        }
        cx.save(&task, Event::RecordImported, details)?;
        cx.db.index(&task)?;
        if task.files != here.files {
            governing::pin(cx, task.id, here)?;
            rest_on_files(cx, &task)?;
        }
        if is_news && !is_from_elsewhere {
            self.keep(row, task.uid, Some(&task), original)?;
        }
        Ok(outcome)
    }

    /// Says whether any was new.
    fn add_notes(&mut self, row: &ForeignTask, task: &Task, known: &[Note]) -> Result<bool> {
        let known: HashSet<_> = (known.iter())
            .flat_map(|note| {
                [None, Some(note.created_at.millis() / 1_000)].map(|at| (&note.text, at))
            })
            .collect();
        let mut has_new = false;
        for note in &row.notes {
            if known.contains(&(&note.text, note.created_at.map(|at| at.millis() / 1_000))) {
                self.tally.count("notes", Outcome::Unchanged);
                continue;
            }
            self.cx.db.insert(&Note {
                task_id: task.id,
                text: note.text.clone(),
                author: (note.author.clone()).unwrap_or_else(|| self.source.to_string()),
                created_at: note
                    .created_at
                    .or(row.updated_at)
                    .unwrap_or(task.created_at),
            })?;
            self.tally.count("notes", Outcome::Added);
            has_new = true;
        }
        Ok(has_new)
    }

    fn keep(
        &self,
        row: &ForeignTask,
        uid: Uid,
        task: Option<&Task>,
        earlier: Option<Original>,
    ) -> Result<()> {
        let seen = Seen {
            project: self.project.clone(),
            row: kept::row_digest(row),
            updated_at: row.updated_at,
            task: task.map(kept::task_digest).unwrap_or_default(),
            links: row.links.clone(),
        };
        let mut original = Original {
            uid,
            source: self.source,
            old_id: Some(row.old_id.clone()),
            digest: seen.text(),
            fields: row.fields.clone(),
        };
        let Some(mut earlier) = earlier else {
            return self.cx.db.insert(&original);
        };
        let ours = [REPEATED, UNLINKED].into_iter();
        (original.fields).extend(ours.filter_map(|key| earlier.fields.remove_entry(key)));
        self.cx.db.update(&original)
    }
}

fn rest_on_files(cx: &Mutation, task: &Task) -> Result<()> {
    if task.files.is_empty() {
        return Ok(());
    }
    governing::pin(cx, task.id, task)?;
    governing::inherit_flags(cx, task, None)
}

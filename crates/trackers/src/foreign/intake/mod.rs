//! Taking in another tool's tasks one at a time. Only ids and links stay in memory.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};

use cleo_core::interchange::report::Imported;
use cleo_core::prelude::*;
use cleo_formats::trackers::{ForeignTask, Found};
use cleo_model::Numbered;
use cleo_model::origin::{Original, Source};
use cleo_model::policy::Policy;
use cleo_model::task::Task;

use super::arrival;
use super::kept::{self, REPEATED, Seen};
use super::links;
use super::tally::{IntakeReport, Outcome, TASKS};
use super::wanted::Wanted;

mod storing;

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
    /// Which of the records that share an id each one is, counted from 1, by that id and a hash.
    ranks: HashMap<(String, u64), usize>,
    sharers: HashMap<String, usize>,
    hasher: RandomState,
    pub(super) wanted: BTreeMap<TaskId, Wanted>,
    pub(super) tally: IntakeReport,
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
            ranks: HashMap::new(),
            sharers: HashMap::new(),
            hasher: RandomState::new(),
            wanted: BTreeMap::new(),
            tally: IntakeReport::default(),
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
        self.tell_apart(place, &mut row);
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

    /// Gives a row an id of its own if an earlier one with its id is other work.
    fn tell_apart(&mut self, place: &str, row: &mut ForeignTask) {
        let key = row.old_id.to_lowercase();
        // Where times are exact, a record keeps its time of creation through any edit.
        let mark = match row.created_at {
            Some(at) if self.source == Source::Backlog => {
                self.hasher.hash_one((at.date(), &row.title))
            }
            Some(at) => self.hasher.hash_one(at.millis() / 1_000),
            None => self.hasher.hash_one((&row.title, &row.description)),
        };
        let sharers = self.sharers.entry(key.clone()).or_default();
        let rank = *self.ranks.entry((key, mark)).or_insert_with(|| {
            *sharers += 1;
            *sharers
        });
        if rank > 1 && !row.deleted {
            let own = format!("{}-repeat-{}", row.old_id, rank - 1);
            self.tally.remark(format!(
                "{place}: an earlier task has the id {} too, so this one is called {own}; links to that id lead to the first",
                row.old_id
            ));
            (row.old_id, row.wanted_id) = (own, None);
        }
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
}

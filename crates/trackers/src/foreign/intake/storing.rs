//! Writing one row: its task, its notes, and what is kept beside it.

use std::collections::HashSet;

use cleo_core::admit::governance;
use cleo_core::decisions::governing;
use cleo_core::numbering::Renumbered;
use cleo_core::prelude::*;
use cleo_core::tasks::safeguards;
use cleo_formats::trackers::ForeignTask;
use cleo_model::Numbered;
use cleo_model::journal::Entity;
use cleo_model::origin::UNLINKED;
use cleo_model::origin::{Alias, Original};
use cleo_model::task::{Note, Task};

use super::{HIGHEST_WANTED, Intake, Taken};
use crate::foreign::arrival;
use crate::foreign::kept::{self, REPEATED, Seen};
use crate::foreign::merge::{self, Verdict};
use crate::foreign::tally::Outcome;
use crate::foreign::wanted::Wanted;

impl Intake<'_> {
    pub(super) fn store(&mut self, place: &str, row: &ForeignTask, uid: Uid) -> Result<Taken> {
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
        arrival::task(self.cx, self.source, row, id, uid, self.policy.lease)
    }

    fn add(&mut self, row: &ForeignTask, uid: Uid, tombstone: Option<Original>) -> Result<TaskId> {
        let cx = self.cx;
        let id = self.free_id(row, uid)?;
        let mut task = self.arriving(row, id, uid);
        if row.governed || governance::is_due(cx.db, task.kind, None)? {
            governance::govern(&mut task);
        }

        let details = json!({"from": self.source, "oldId": row.old_id});
        cx.create(&task, Event::RecordImported, details)?;
        self.add_notes(row, &task, &[])?;
        rest_on_files(cx, &task)?;

        cx.db
            .insert_if_new(&Alias::new(&row.old_id, Entity::Task, uid))?;
        if row
            .old_id
            .parse::<TaskId>()
            .is_ok_and(|read_as| read_as != id)
        {
            let plain = format!("{}:{}", self.source, row.old_id);
            cx.db
                .insert_if_new(&Alias::new(&plain, Entity::Task, uid))?;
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
            // Another clone may hold that number.
            Some(_) if self.cx.db.is_shared() => TaskId::from_number(self.next_number),
            Some(id) if id.number() >= self.next_number || self.cx.db.cards(&[id])?.is_empty() => {
                id
            }
            _ => TaskId::from_number(self.next_number),
        };
        self.next_number = self.next_number.max(id.number() + 1);

        if wanted.is_some_and(|wanted| wanted != id && row.old_id.parse().ok() == Some(wanted)) {
            self.tally.renumbered.push(Renumbered {
                entity: cleo_model::journal::Entity::Task,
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

        let verdict = merge::judge(cx, here, row, self.arriving(row, here.id, here.uid), &seen)?;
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
        let mut details = json!({"from": self.source, "oldId": row.old_id});
        if is_news && seen.task != kept::task_digest(here) {
            details["before"] = kept::replaceable(here);
        }
        cx.save(&task, Event::RecordImported, details)?;
        if governance::reaches_below(cx.db, here, &task)? {
            safeguards::govern_below(cx, task.id)?;
        }
        cx.admit()?;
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
            assignee: row.assignee.clone(),
            not_before: row.not_before,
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

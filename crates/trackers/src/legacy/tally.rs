//! Reading one file, and accounting for every record in it.

use cleo_core::interchange::report::MOST_REMARKS;
use cleo_core::prelude::*;
use cleo_formats::legacy::{self, File};
use cleo_model::origin::Fields;
use cleo_store::Record;

results! {
    #[derive(Copy, Default)]
    pub struct MigrationCounts {
        /// The sum of `added`, `updated` and `unchanged`.
        pub parsed: usize,
        pub added: usize,
        pub updated: usize,
        pub unchanged: usize,
        /// Malformed lines and files, each named in a warning.
        pub skipped: usize,
    }
}

impl std::ops::AddAssign for MigrationCounts {
    fn add_assign(&mut self, more: Self) {
        self.parsed += more.parsed;
        self.added += more.added;
        self.updated += more.updated;
        self.unchanged += more.unchanged;
        self.skipped += more.skipped;
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Added,
    Updated,
    Unchanged,
}

pub(super) struct Reading<'a> {
    pub cx: &'a Mutation<'a>,
    pub file: &'a File,
    pub tally: MigrationCounts,
    pub was_read: bool,
}

impl<'a> Reading<'a> {
    pub fn of(cx: &'a Mutation<'a>, file: &'a File) -> Self {
        Self {
            cx,
            file,
            tally: MigrationCounts::default(),
            was_read: true,
        }
    }

    pub fn count(&mut self, outcome: Outcome) {
        self.tally.parsed += 1;
        *match outcome {
            Outcome::Added => &mut self.tally.added,
            Outcome::Updated => &mut self.tally.updated,
            Outcome::Unchanged => &mut self.tally.unchanged,
        } += 1;
    }

    pub fn skip(&mut self, place: &str, why: &str) {
        let path = &self.file.path;
        self.tally.skipped += 1;
        if self.tally.skipped <= MOST_REMARKS {
            self.cx.warn(format!("{path}{place} was skipped: {why}"));
        } else if self.tally.skipped == MOST_REMARKS + 1 {
            self.cx
                .warn(format!("{path}: further malformed lines are only counted"));
        }
    }

    /// The whole file is unreadable. It keeps its name, so that a later run finds it again.
    pub fn leave(&mut self, error: &Error) {
        self.was_read = false;
        self.tally.skipped += 1;
        self.cx.warn(error.to_string());
    }

    /// Hands each record to `take`, which adds a row of `T` for each that it calls added.
    pub fn each_record<T: Record>(
        &mut self,
        mut take: impl FnMut(Fields) -> Result<Outcome>,
    ) -> Result<()> {
        let (cx, file) = (self.cx, self.file);
        let rows_before = cx.db.count_of::<T>()?;

        let mut has_begun = false;
        let read = legacy::each_record(&cx.project.root, file, |item| {
            has_begun = true;
            (cx.caller.progress)(&file.path, item.progress.0, item.progress.1);
            let here = |error: Error| error.within(format!("{}{}", file.path, item.place));
            match item.record {
                Ok(fields) => self.count(take(fields).map_err(here)?),
                Err(why) => self.skip(&item.place, &why),
            }
            Ok(())
        });
        match read {
            Err(error) if !has_begun => self.leave(&error),
            read => read?,
        }

        let (stored, new) = (cx.db.count_of::<T>()? - rows_before, self.tally.added);
        if stored != new {
            let cause = format!(
                "{} has {new} new records, but the table {} gained {stored} rows",
                file.path,
                T::TABLE
            );
            return Err(Code::ChecksumMismatch
                .because(cause)
                .fix("nothing was stored or renamed; `cleo doctor` checks the store"));
        }
        Ok(())
    }
}

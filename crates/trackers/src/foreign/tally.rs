//! The counts and the warnings of one import.

use std::collections::BTreeMap;

use cleo_core::interchange::report::{Counts, Imported, MOST_REMARKS};
use cleo_core::numbering::Renumbered;
use cleo_core::prelude::*;
use cleo_model::origin::Source;

pub(super) const TASKS: &str = "tasks";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Added,
    Updated,
    Unchanged,
    Skipped,
    Dangling,
}

#[derive(Default)]
pub(super) struct IntakeReport {
    kinds: BTreeMap<&'static str, Counts>,
    remarks: Vec<String>,
    unspoken: usize,
    pub renumbered: Vec<Renumbered>,
}

impl IntakeReport {
    pub fn of(&mut self, kind: &'static str, outcome: Outcome) -> &mut usize {
        let counts = self.kinds.entry(kind).or_default();
        match outcome {
            Outcome::Added => &mut counts.added,
            Outcome::Updated => &mut counts.updated,
            Outcome::Unchanged => &mut counts.unchanged,
            Outcome::Skipped => &mut counts.skipped,
            Outcome::Dangling => &mut counts.dangling,
        }
    }

    pub fn count(&mut self, kind: &'static str, outcome: Outcome) {
        *self.of(kind, outcome) += 1;
    }

    pub fn remark(&mut self, remark: String) {
        match self.remarks.len() < MOST_REMARKS {
            true => self.remarks.push(remark),
            false => self.unspoken += 1,
        }
    }

    pub fn first_remark(&self) -> Option<&str> {
        self.remarks.first().map(String::as_str)
    }

    pub fn report(self, cx: &Query, from: Source) -> Imported {
        self.remarks.into_iter().for_each(|remark| cx.warn(remark));
        if self.unspoken > 0 {
            cx.warn(format!(
                "and {} more; the counts cover them all",
                self.unspoken
            ));
        }
        let kinds = self.kinds.into_iter();
        Imported {
            renumbered: self.renumbered,
            ..Imported::of(
                from,
                kinds.map(|(kind, counts)| (kind.into(), counts)).collect(),
            )
        }
    }
}

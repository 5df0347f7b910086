//! What a worktree's files add to the record. It shapes what is read, and is never stored.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use cleo_model::cascade::Flag;
use cleo_model::decision::{Decision, Supersession};
use cleo_model::{DecisionId, Result};

use crate::transaction::Reader;

/// How much of the overlay a transaction sees. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Sight {
    #[default]
    Record,
    /// A decision whose file is not here is not in force.
    Absences,
    /// A file that says superseded pauses work. A writer sees no more, so it can save what it read.
    Pauses,
    Whole,
}

#[derive(Default)]
pub struct Overlay {
    /// New ones, and stored ones as their files now have them.
    pub decisions: BTreeMap<DecisionId, Decision>,
    pub absent: BTreeSet<DecisionId>,
    /// Approved ones whose files were edited. They are still seen as they were approved.
    pub to_amend: Vec<DecisionId>,
    pub supersessions: Vec<Supersession>,
    pub flags: Vec<Flag>,
}

type Source = Box<dyn Fn(&Reader) -> Overlay>;

#[derive(Default)]
struct Lens {
    sight: Cell<Sight>,
    source: OnceCell<Source>,
    overlay: OnceCell<Rc<Overlay>>,
}

impl Overlay {
    /// The stored decisions as they are seen, with the new ones: those that are wanted, in order.
    pub(crate) fn over(
        &self,
        mut stored: Vec<Decision>,
        is_wanted: impl Fn(&Decision) -> bool,
    ) -> Vec<Decision> {
        stored.retain(|decision| !self.decisions.contains_key(&decision.id));
        stored.extend(self.decisions.values().filter(|it| is_wanted(it)).cloned());
        stored.sort_by_key(|decision| decision.id);
        stored
    }
}

impl Reader<'_> {
    /// `source` is asked at most once, when a read first depends on it. It sees the record alone.
    pub fn look_through(&self, sight: Sight, source: impl Fn(&Reader) -> Overlay + 'static) {
        let lens = self.memo::<Lens>();
        lens.source.get_or_init(|| Box::new(source));
        lens.sight.set(sight);
    }

    /// Runs a step that sees no more than this.
    pub fn seeing<T>(&self, most: Sight, step: impl FnOnce() -> T) -> T {
        let lens = self.memo::<Lens>();
        let own = lens.sight.get();
        lens.sight.set(if most < own { most } else { own });
        let result = step();
        lens.sight.set(own);
        result
    }

    pub fn decisions_to_amend(&self) -> Result<Vec<Decision>> {
        match self.overlay_in_sight(Sight::Absences) {
            Some(overlay) if !overlay.to_amend.is_empty() => {
                self.decisions_among(&overlay.to_amend)
            }
            _ => Ok(Vec::new()),
        }
    }

    /// None if the transaction does not see that much, or the files change no answer.
    pub(crate) fn overlay(&self, needed: Sight) -> Option<Rc<Overlay>> {
        let overlay = self.overlay_in_sight(needed)?;
        (!overlay.decisions.is_empty() || !overlay.absent.is_empty()).then_some(overlay)
    }

    fn overlay_in_sight(&self, needed: Sight) -> Option<Rc<Overlay>> {
        let lens = self.memo::<Lens>();
        let source = lens.source.get().filter(|_| lens.sight.get() >= needed)?;
        let work_out = || Rc::new(self.seeing(Sight::Record, || source(self)));
        Some(lens.overlay.get_or_init(work_out).clone())
    }

    pub(crate) fn overlaid_flags(
        &self,
        needed: Sight,
        is_wanted: impl Fn(&Flag) -> bool,
    ) -> Vec<Flag> {
        let wanted = |overlay: Rc<Overlay>| {
            let flags = overlay.flags.iter();
            flags.filter(|flag| is_wanted(flag)).cloned().collect()
        };
        self.overlay(needed).map_or_else(Vec::new, wanted)
    }

    pub(crate) fn without_absent(&self, mut decisions: Vec<Decision>) -> Vec<Decision> {
        if let Some(overlay) = self.overlay(Sight::Absences) {
            decisions.retain(|decision| !overlay.absent.contains(&decision.id));
        }
        decisions
    }
}

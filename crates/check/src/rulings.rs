//! The decisions that are in force, from the files and from the store, with their rules and waivers.

use std::collections::{HashMap, HashSet};

use cleo_code::rules::Check;
use cleo_core::approval::read_statement;
use cleo_core::decisions::proofs::Claimed;
use cleo_core::decisions::{govern, ungovern, waive};
use cleo_core::prelude::*;
use cleo_model::approval::{Action, Role};
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::paths::{GlobIndex, Governed};
use cleo_model::rule::{Rule, Waiver};

use super::approvals::Trust;
use super::checkout::Filed;
use super::{Finding, Kind, Review};

pub(super) const REASON_BYTES: usize = 300;

/// One version of a decision's hold on the code.
pub(super) struct Ruling {
    pub uid: Uid,
    id: Option<DecisionId>,
    pub name: String,
    pub label: String,
    pub file: String,
    pub governs: Vec<String>,
    pub governed: Governed,
    pub checks: Vec<Check>,
    pub reason: String,
}

/// The globs, and whether a proved approval gave one: only that narrows a rule that held everywhere.
type Added = HashMap<Uid, (Vec<String>, bool)>;

impl Ruling {
    pub fn of_file(filed: &Filed, added: &Added) -> Self {
        let added = added.get(&filed.uid);
        let rules = match added {
            Some((_, true)) => filed.rules.following_scope(&filed.written),
            _ => filed.rules.clone(),
        };
        let added = added.into_iter().flat_map(|(globs, _)| globs);
        let governs: Vec<_> = filed.governs.iter().chain(added).cloned().collect();
        Self {
            uid: filed.uid,
            id: filed.id,
            name: filed.name.clone(),
            label: filed.label.clone(),
            file: filed.file.clone(),
            governed: Governed::new(&governs),
            checks: checks(rules.in_full(&governs, &filed.forbid)),
            governs,
            reason: filed.reason.clone(),
        }
    }

    fn globs(&self) -> impl Iterator<Item = &String> {
        let of_rules = self.checks.iter().flat_map(|check| &check.rule.files);
        self.governs.iter().chain(of_rules)
    }

    pub fn bears_on(&self, path: &str) -> bool {
        self.governed.covers(path) || self.checks.iter().any(|check| check.covers(path))
    }

    pub fn finding(&self, kind: Kind, path: &str, cause: String, fix: String) -> Finding {
        Finding {
            decision_id: self.id,
            ..kind.broken(Some(path), cause, fix)
        }
    }

    pub fn waive(&mut self, waivers: &[Waiver]) {
        let excused = |check: Check| {
            let mut rule = check.rule;
            let own = waivers.iter().filter(|waiver| waiver.rule == rule.name);
            let paths: Vec<_> = own.flat_map(|waiver| waiver.paths.clone()).collect();
            rule.except.extend(paths);
            Check::new(rule)
        };
        self.checks = self.checks.drain(..).map(excused).collect();
    }
}

fn checks(rules: Vec<Rule>) -> Vec<Check> {
    rules.into_iter().map(Check::new).collect()
}

impl From<&Decision> for Ruling {
    fn from(decision: &Decision) -> Self {
        let reason = decision.rationale.as_ref().unwrap_or(&decision.summary);
        Self {
            uid: decision.uid,
            id: Some(decision.id),
            name: decision.name(),
            label: decision.id.to_string(),
            file: decision.file.clone(),
            governs: decision.governs.clone(),
            governed: Governed::new(&decision.governs),
            checks: checks(decision.all_rules()),
            reason: clipped(reason, REASON_BYTES),
        }
    }
}

/// What `cleo adr govern` added, which needs no proof to be governed, without what a person removed later.
pub(super) fn added_globs(review: &Review) -> Result<Added> {
    let mut removed_at = HashMap::new();
    for claim in review.claims() {
        let removal = claim.statement.as_ref();
        let Some(statement) = removal.filter(|it| it.action == Action::Ungovern) else {
            continue;
        };
        // A date in the future would outlast every later addition.
        if statement.at > review.cx.now() || !may_loosen(review, claim)? {
            continue;
        }
        for (uid, globs) in ungovern::removals(statement) {
            for glob in globs {
                let at = removed_at.entry((uid, glob)).or_insert(statement.at);
                *at = statement.at.max(*at);
            }
        }
    }

    let mut added = Added::new();
    for claim in review.claims() {
        let addition = claim.statement.as_ref();
        let Some(statement) = addition.filter(|it| it.action == Action::Govern) else {
            continue;
        };
        let is_proved = review.trust(claim)? == Trust::Proved;
        for (uid, globs) in govern::additions(statement) {
            let (known, narrows) = added.entry(uid).or_default();
            for glob in globs {
                let is_removed = removed_at.get(&(uid, glob.clone())) >= Some(&statement.at);
                *narrows |= is_proved && !is_removed;
                if !is_removed && !known.contains(&glob) {
                    known.push(glob);
                }
            }
        }
    }
    Ok(added)
}

fn may_loosen(review: &Review, claim: &Claimed) -> Result<bool> {
    // Without a store or approvers nothing could prove an approval, and the check warns of that.
    let needed = match review.has_store() {
        true => Trust::Proved,
        false => Trust::Unproved,
    };
    Ok(review.trust(claim)? >= needed)
}

/// Which paths matter. None stands for all.
pub(super) type Paths<'a> = Option<&'a [&'a str]>;

/// Keeps the items that bear on one of the paths. `index` has their globs, and `bears_on` the last word.
fn keep_bearing<T>(
    items: &mut Vec<T>,
    paths: Paths,
    index: impl FnOnce(&[T]) -> GlobIndex,
    bears_on: impl Fn(&T, &str) -> bool,
) {
    let Some(paths) = paths else { return };
    let (index, mut is_kept) = (index(items), vec![false; items.len()]);
    for path in paths {
        for place in index.covering(path) {
            is_kept[place] = is_kept[place] || bears_on(&items[place], path);
        }
    }
    let mut is_kept = is_kept.into_iter();
    items.retain(|_| is_kept.next() == Some(true));
}

/// The store's accepted decisions that bear on the paths, with its waivers applied.
pub(super) fn in_store(db: &Reader, paths: Paths) -> Result<Vec<Ruling>> {
    let ruled = db.rules_in_force()?.into_iter();
    let ruled = ruled.map(|(id, rules)| {
        (
            id,
            rules.0.into_iter().flat_map(|rule| rule.files).collect(),
        )
    });
    let mut globs = db.governed_paths()?;
    globs.extend(ruled);
    let index = |all: &[(_, Vec<String>)]| GlobIndex::new(all.iter().map(|(_, globs)| globs));
    keep_bearing(&mut globs, paths, index, |_, _| true);

    let decisions = db.decisions_among(&Vec::from_iter(globs.iter().map(|(id, _)| *id)))?;
    let mut rulings: Vec<_> = decisions.iter().map(Ruling::from).collect();
    for ruling in rulings
        .iter_mut()
        .filter(|ruling| !ruling.checks.is_empty())
    {
        ruling.waive(&stored_waivers(db, ruling.uid)?);
    }
    Ok(rulings)
}

fn stored_waivers(db: &Reader, decision: Uid) -> Result<Vec<Waiver>> {
    let mut waivers = Vec::new();
    for record in db.approvals_of(decision)? {
        if record.action == Action::WaiveRule {
            waivers.extend(waive::given_in(
                &read_statement(&record.statement)?,
                decision,
            ));
        }
    }
    Ok(waivers)
}

/// Accepted in the store, at the base or in the change. Only a proved act ends the base's.
pub(super) fn in_force(review: &Review, paths: Paths) -> Result<Vec<Ruling>> {
    in_force_but_for(review, paths, &|_| Ok(false))
}

/// Of a decision that `is_ruled_on`, only the store's version counts.
pub(super) fn in_force_but_for(
    review: &Review,
    paths: Paths,
    is_ruled_on: &dyn Fn(Uid) -> Result<bool>,
) -> Result<Vec<Ruling>> {
    let mut rulings = in_store(review.cx.db, paths)?;
    let mut ended = HashSet::new();
    let mut waivers = HashMap::<_, Vec<_>>::new();
    for claim in review.claims() {
        let Some(statement) = &claim.statement else {
            continue;
        };
        for subject in &statement.subjects {
            let is_an_end = matches!(subject.role, Role::Superseded | Role::Deprecated);
            if is_an_end && review.trust(claim)? == Trust::Proved {
                ended.insert(subject.uid);
            }
            if let Some(waiver) = waive::given_in(statement, subject.uid)
                && may_loosen(review, claim)?
            {
                waivers.entry(subject.uid).or_default().push(waiver);
            }
        }
    }

    let added = added_globs(review)?;
    let holds =
        |filed: &&Filed| filed.status == DecisionStatus::Accepted && !ended.contains(&filed.uid);
    let filed = review.files().filter(holds);
    let mut filed = Vec::from_iter(filed.map(|filed| Ruling::of_file(filed, &added)));
    let index = |all: &[Ruling]| GlobIndex::new(all.iter().map(Ruling::globs));
    keep_bearing(&mut filed, paths, index, Ruling::bears_on);
    for mut ruling in filed {
        if !is_ruled_on(ruling.uid)? {
            if !ruling.checks.is_empty() {
                ruling.waive(&stored_waivers(review.cx.db, ruling.uid)?);
            }
            rulings.push(ruling);
        }
    }

    // Most are there twice over, and each rule is to be tested once.
    let mut seen = HashSet::new();
    for ruling in &mut rulings {
        if let Some(waivers) = waivers.get(&ruling.uid) {
            ruling.waive(waivers);
        }
        let uid = ruling.uid;
        ruling
            .checks
            .retain(|check| seen.insert((uid, check.rule.clone())));
    }
    Ok(rulings)
}

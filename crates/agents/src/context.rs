//! The decisions that govern some paths or are linked to them, within a budget of tokens.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use cleo_core::calling::OneOrMany;
use cleo_core::code::links::{self, Tie};
use cleo_core::decisions::cascade;
use cleo_core::knowledge;
use cleo_core::prelude::*;
use cleo_core::project::locate;
use cleo_core::session::budget::{self, BYTES_PER_TOKEN};
use cleo_model::decision::Decision;
use cleo_model::knowledge::Item;
use cleo_model::rule::Rule;

use super::options;
use super::related::{self, Related};
use super::subject::Subject;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&CONTEXT];

pub const CONTEXT: Operation<Paths, Context> =
    Operation::query("check.context", Tier::Everyday, context)
        .help("The decisions that govern these paths, with what they forbid and rejected")
        .example(r#"{"paths":["src/db/pool.rs"]}"#);

const DEFAULT_BUDGET: u32 = 400;

pub(super) const UNRATIFIED: &str = " [not ratified]";

pub(super) const TITLE_BYTES: usize = 90;
pub(super) const SUMMARY_BYTES: usize = 200;
const LIST_BYTES: usize = 200;
const FOOTER_BYTES: usize = 120;

params! {
    pub struct Paths {
        /// Files or folders, absolute or from the project root. They need not exist.
        pub paths: OneOrMany<String>,
        /// In tokens of 4 bytes; 400 unless given.
        pub budget: Option<u32>,
    }
}

results! {
    pub struct Context {
        /// Empty when no decision or memory bears on the paths.
        pub text: String,
        pub tokens: usize,
        /// From the project root.
        pub paths: Vec<String>,
        /// Those in the text: first any that pause the paths, then the most specific.
        pub items: Vec<Governing>,
        /// With those that did not fit.
        pub total: usize,
        /// Those in the text that were saved for these paths, or cite them.
        pub memories: Vec<Item>,
        /// Those that do not govern the paths, best first, whatever the budget: cited ones, and up to three guesses.
        pub related: Vec<Related>,
    }

    pub struct Governing {
        pub id: DecisionId,
        pub title: String,
        pub summary: String,
        pub file: String,
        pub governs: Vec<String>,
        pub forbid: Vec<String>,
        pub rules: Vec<Rule>,
        /// Only its file says that it is accepted.
        pub unratified: bool,
        pub rejected: Vec<String>,
        /// The options that were weighed, when the record does not show which of them won.
        pub considered: Vec<String>,
        /// It is superseded and not reconciled, so the paths are to be left alone.
        pub pauses: bool,
        pub superseded_by: Vec<DecisionId>,
    }
}

fn context(cx: &Query, args: Paths) -> Result<Context> {
    let budget = budget::tokens(args.budget, DEFAULT_BUDGET)?;
    let paths = from_root(cx, &args.paths.0)?;
    let mut ids = pausing(cx.db, &paths)?;
    let mut accepted = governing(cx.db, &paths)?;

    let paths: Vec<_> = paths.into_iter().map(Subject::name).collect();
    let links = links::all_of(cx, &paths)?;
    // A citation says more than any glob that a decision is about this very file.
    let cited = links.iter().filter(|link| link.tie == Tie::Cites);
    let cited: HashSet<_> = cited.map(|link| link.id).collect();
    accepted.sort_by_key(|id| !cited.contains(id));
    ids.extend(accepted);
    let related = related::of(links, &ids);

    let bytes = budget as usize * BYTES_PER_TOKEN;
    // Many decisions must not push out what was saved for these very paths.
    let known = knowledge::of_paths(cx, &paths)?;
    let for_decisions = bytes - known.within(bytes / 3).0.len();
    let (text, items) = fit(cx.db, &ids, for_decisions)?;
    let more = related::lines(
        cx.db,
        &related,
        for_decisions.saturating_sub(text.len() + 2),
    )?;
    let text = format!("{text}\n{more}").trim().to_owned();
    let room = bytes.saturating_sub(text.len() + 1);
    let (remembered, memories) = known.within(room);
    let text = format!("{text}\n{remembered}").trim().to_owned();
    Ok(Context {
        memories: memories.to_vec(),
        tokens: text.len().div_ceil(BYTES_PER_TOKEN),
        text,
        paths,
        related,
        items,
        total: ids.len(),
    })
}

fn from_root(cx: &Query, given: &[String]) -> Result<Vec<Subject>> {
    let (mut inside, mut outside) = (Vec::new(), Vec::new());
    for path in limits::lines("path", given)? {
        match locate::in_project(cx.project, &path) {
            Some(path) => inside.push(Subject::new(&cx.project.root, path)),
            None => outside.push(path),
        }
    }

    let root = cx.project.root.display();
    let remark =
        (!outside.is_empty()).then(|| format!("outside the project {root}: {}", joined(outside)));
    if inside.is_empty() {
        return Err(Code::InvalidInput
            .because(remark.unwrap_or_else(|| "no path was given".into()))
            .fix("name a file or folder of the project, like src/db/pool.rs"));
    }
    remark.into_iter().for_each(|remark| cx.warn(remark));
    Ok(inside)
}

fn covers(glob: &str, paths: &[Subject]) -> bool {
    paths.iter().any(|path| path.is_governed_by(glob))
}

fn pausing(db: &Reader, paths: &[Subject]) -> Result<Vec<DecisionId>> {
    let ended = db.pausing_decisions()?.into_iter();
    let pausing = ended.filter(|decision| decision.governs.iter().any(|glob| covers(glob, paths)));
    Ok(pausing.map(|decision| decision.id).collect())
}

/// The longer its glob, the more a decision is about these very paths. Among equals, the newest first.
fn governing(db: &Reader, paths: &[Subject]) -> Result<Vec<DecisionId>> {
    let mut all = db.governed_paths()?;
    for (id, rules) in db.rules_in_force()? {
        all.push((
            id,
            rules.0.into_iter().flat_map(|rule| rule.files).collect(),
        ));
    }
    let mut verdicts = HashMap::with_capacity(all.len());
    let mut found = Vec::new();
    for (id, globs) in &all {
        let matching = globs
            .iter()
            .filter(|glob| *verdicts.entry(*glob).or_insert_with(|| covers(glob, paths)));
        let closeness = matching.map(|glob| glob.replace('*', "").len()).max();
        found.extend(closeness.map(|closeness| (closeness, *id)));
    }
    found.sort_unstable_by_key(|rank| Reverse(*rank));
    let mut seen = HashSet::new();
    let ids = found.into_iter().map(|(_, id)| id);
    Ok(ids.filter(|id| seen.insert(*id)).collect())
}

/// Reads decisions one at a time, and none beyond the first that does not fit.
fn fit(db: &Reader, ids: &[DecisionId], bytes: usize) -> Result<(String, Vec<Governing>)> {
    let (mut text, mut items) = (String::new(), Vec::new());
    for id in ids {
        let is_last = items.len() + 1 == ids.len();
        let room_for_footer = if is_last {
            0
        } else {
            FOOTER_BYTES.min(bytes / 4)
        };
        let room = (bytes - room_for_footer).saturating_sub(text.len() + 1);

        let item = Governing::of(db, db.decision(*id)?)?;
        let entry = match item.entry() {
            entry if entry.len() <= room => entry,
            // The first is cut short before it is left out.
            entry if items.is_empty() && room >= "STOP: ADR-001 …".len() => clipped(&entry, room),
            _ => break,
        };
        text += &format!("{entry}\n");
        items.push(item);
    }
    text += &footer(&ids[items.len()..], bytes - text.len());
    Ok((text.trim_end().to_owned(), items))
}

fn footer(left_out: &[DecisionId], room: usize) -> String {
    let count = left_out.len();
    let forms = [
        format!(
            "Left out: {}. A larger budget shows them.",
            joined(left_out)
        ),
        format!("Left out: {count} more. A larger budget shows them."),
        format!("Left out: {count}."),
        format!("+{count}"),
    ];
    let fitting = forms
        .into_iter()
        .find(|form| count > 0 && form.len() <= room);
    fitting.unwrap_or_default()
}

impl Governing {
    fn of(db: &Reader, decision: Decision) -> Result<Self> {
        let pauses = decision.pauses_work();
        let (options, successors) = if pauses {
            (
                options::Options::default(),
                cascade::successors(db, decision.id)?,
            )
        } else {
            (options::of(db, &decision)?, Vec::new())
        };
        Ok(Self {
            id: decision.id,
            unratified: decision.awaits_ratifying(),
            rules: decision.scoped_rules().named().cloned().collect(),
            title: decision.title,
            summary: decision.summary,
            file: decision.file,
            governs: decision.governs,
            forbid: decision.forbid,
            rejected: options.rejected,
            considered: options.considered,
            pauses,
            superseded_by: successors.iter().map(|successor| successor.id).collect(),
        })
    }

    fn entry(&self) -> String {
        let (id, title) = (self.id, clipped(&self.title, TITLE_BYTES));
        let globs = clipped(&joined(&self.governs), TITLE_BYTES);
        if self.pauses {
            let by = match &self.superseded_by[..] {
                [] => String::new(),
                successors => format!(" by {}", joined(successors)),
            };
            return format!(
                "STOP: {id} {title} is superseded{by}. Leave {globs} alone until a person runs `cleo reconcile {id}`."
            );
        }

        let forbidden: Vec<_> = self.forbid.iter().map(|it| format!("`{it}`")).collect();
        let rules: Vec<_> = self.rules.iter().map(Rule::described).collect();
        let lists = [
            ("Forbids", forbidden.join(", ")),
            ("Rules", rules.join("; ")),
            ("Rejected", self.rejected.join("; ")),
            ("Considered", self.considered.join("; ")),
        ];
        let lists = lists.iter().filter(|(_, list)| !list.is_empty());
        let lists: Vec<_> = lists
            .map(|(label, list)| {
                let list = clipped(list, LIST_BYTES);
                format!("{label}: {}.", list.strip_suffix('.').unwrap_or(&list))
            })
            .collect();

        let mark = if self.unratified { UNRATIFIED } else { "" };
        let place = if globs.is_empty() {
            globs
        } else {
            format!(" ({globs})")
        };
        let headline = format!(
            "{id} {title}{place}{mark}: {}",
            clipped(&self.summary, SUMMARY_BYTES)
        );
        let entry = format!(
            "{}\n  {}",
            headline.trim_end_matches([':', ' ']),
            lists.join(" ")
        );
        entry.trim_end().to_owned()
    }
}

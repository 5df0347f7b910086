//! Tasks like this one. Indexes give a bounded number of candidates, and only those are read.

use std::collections::{BTreeSet, HashMap};

use cleo_core::prelude::*;
use cleo_model::board::Card;
use cleo_model::likeness::{self, Features, Match, Method, Profile, Rarity, Signal};
use cleo_model::task::Task;
use cleo_model::{Keyword, Numbered, terms};
use cleo_store::{Hit, Matching, SearchKind};

use super::neighbours::{self, Neighbours};

/// How rare a word, label or file is, is counted in this many tasks.
const SAMPLE: u32 = 1_000;
/// From each source: the words, one label, one file, the kin, the links.
const CANDIDATES: usize = 200;
/// How many of a source's tasks are looked through for those.
const MOST_SIFTED: usize = 5_000;
const MOST_WORDS: usize = 25;
const MOST_TAGS: usize = 8;

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Task(&'a Task),
    /// Work that is no task yet.
    Text(&'a str),
}

#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub method: Method,
    pub most: usize,
    /// Which tasks may be in the answer.
    pub among: &'a dyn Fn(&Card) -> bool,
}

pub struct Alike {
    pub task: Task,
    /// From 0 to 1.
    pub score: f64,
    /// Strongest first.
    pub matches: Vec<Match>,
}

/// Most alike first.
pub fn tasks_like(db: &Reader, subject: Subject, wanted: Wanted) -> Result<Vec<Alike>> {
    Finder::new(db)?.like(subject, wanted)
}

/// Counted in a sample of at most this many tasks.
pub fn rarity(db: &Reader, most: u32, without: &[TaskId]) -> Result<Rarity> {
    let mut rarity = Rarity::default();
    let mut ids = sample(db.highest_task_number()?, most);
    ids.retain(|id| !without.contains(id));
    for task in db.tasks_among(&ids)? {
        rarity.count(Features::of_task(&task));
    }
    Ok(rarity)
}

/// Keeps what it has read, for a caller with many questions.
pub struct Finder<'a> {
    db: &'a Reader<'a>,
    rarity: Rarity,
    project_size: u32,
    sees_links: bool,
    read: HashMap<TaskId, (Task, Profile)>,
}

impl<'a> Finder<'a> {
    pub fn new(db: &'a Reader<'a>) -> Result<Self> {
        Ok(Self {
            db,
            rarity: rarity(db, SAMPLE, &[])?,
            project_size: db.highest_task_number()?,
            sees_links: true,
            read: HashMap::new(),
        })
    }

    /// No dependency or relation is read, neither for candidates nor for scores.
    pub(super) fn blind_to_links(self) -> Self {
        Self {
            sees_links: false,
            ..self
        }
    }

    pub fn like(&mut self, subject: Subject, wanted: Wanted) -> Result<Vec<Alike>> {
        let (features, task) = match subject {
            Subject::Task(task) => (Features::of_task(task), Some(task)),
            Subject::Text(text) => (Features::of_text(text), None),
        };
        let profile = self.rarity.weigh(features);

        let (mut held, mut near) = (Vec::new(), Vec::new());
        for &signal in Signal::ALL.iter().filter(|s| wanted.method.uses(**s)) {
            match (signal, task) {
                (Signal::Hierarchy, Some(task)) => near.push(neighbours::kin(self.db, task)?),
                (Signal::Links, Some(task)) if self.sees_links => {
                    near.push(neighbours::linked(self.db, task)?);
                }
                _ => held.push((signal, profile.telling(signal))),
            }
        }
        held.retain(|(_, items)| !items.is_empty());
        near.retain(|neighbours| !neighbours.is_empty());

        let own = task.map(|task| task.id);
        let mut candidates = BTreeSet::new();
        for source in self.sources(&held, &near, own)? {
            candidates.extend(self.first_wanted(&source, wanted)?);
        }
        candidates.retain(|id| Some(*id) != own);
        self.read_in(&candidates)?;

        let mut scored = Vec::new();
        for (other, theirs) in candidates.iter().filter_map(|id| self.read.get(id)) {
            let in_common =
                (held.iter()).filter_map(|(signal, _)| profile.compare(theirs, *signal));
            let connected = near.iter().filter_map(|all| all.get(&other.id).cloned());
            let matches: Vec<_> = in_common.chain(connected).collect();
            let score = likeness::score(&matches, held.len() + near.len());
            scored.extend((score > 0.0).then_some((score, other, theirs, matches)));
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));

        let best = scored.into_iter().take(wanted.most);
        Ok(best
            .map(|(score, other, theirs, matches)| Alike {
                task: other.clone(),
                score,
                matches: explained(matches, &held, theirs),
            })
            .collect())
    }

    /// Lists of tasks that may be alike, each with the likeliest first.
    fn sources(
        &self,
        held: &[(Signal, Vec<&str>)],
        near: &[Neighbours],
        own: Option<TaskId>,
    ) -> Result<Vec<Vec<TaskId>>> {
        let mut sources = Vec::new();
        for (signal, items) in held {
            if *signal == Signal::Description {
                sources.push(self.with_words(items)?);
                continue;
            }
            for tag in items.iter().take(MOST_TAGS) {
                sources.push(self.with_tag(tag)?);
            }
        }

        // In a very large family, those filed at about the same time come first.
        let gap = |id: &TaskId| id.number().abs_diff(own.map_or(0, TaskId::number));
        for neighbours in near {
            let mut all: Vec<_> = neighbours.iter().collect();
            all.sort_by(|(a, of_a), (b, of_b)| {
                let stronger = of_b.strength.total_cmp(&of_a.strength);
                stronger.then(gap(a).cmp(&gap(b)))
            });
            sources.push(all.into_iter().map(|(id, _)| *id).collect());
        }
        Ok(sources)
    }

    /// A word that thousands of tasks hold costs much and tells little.
    fn with_words(&self, words: &[&str]) -> Result<Vec<TaskId>> {
        let holders = |word: &str| self.rarity.share_of(word) * f64::from(self.project_size);
        let rare = words
            .iter()
            .filter(|word| holders(word) <= MOST_SIFTED as f64);
        let rare: Vec<_> = rare.take(MOST_WORDS).copied().collect();

        let found = self.search(&rare.join(" "), Matching::AnyWord)?;
        if found.len() > 1 || rare.len() == words.len() {
            return Ok(found);
        }
        let all = &words[..words.len().min(MOST_WORDS)];
        self.search(&all.join(" "), Matching::AnyWord)
    }

    /// The index knows only the tag's words, so its hits are checked for the tag itself.
    fn with_tag(&self, tag: &str) -> Result<Vec<TaskId>> {
        if terms::of(tag).is_empty() {
            return self.db.tasks_tagged(tag, None);
        }
        let mut hits = self.search(tag, Matching::EveryWordFirst)?;
        hits.truncate(MOST_SIFTED);
        let tagged = BTreeSet::from_iter(self.db.tasks_tagged(tag, Some(&hits))?);
        hits.retain(|id| tagged.contains(id));
        Ok(hits)
    }

    fn search(&self, words: &str, matching: Matching) -> Result<Vec<TaskId>> {
        // Scripts without spaces make two terms of each sign, and a query's terms are limited.
        const MOST_BYTES: usize = 300;
        let words = &words[..words.floor_char_boundary(MOST_BYTES)];
        let hits: Vec<Hit<TaskId>> = self.db.search(SearchKind::Task, words, matching)?;
        Ok(hits.iter().map(|hit| hit.id).collect())
    }

    fn first_wanted(&self, source: &[TaskId], wanted: Wanted) -> Result<Vec<TaskId>> {
        let mut found = Vec::new();
        for some in source.chunks(CANDIDATES).take(MOST_SIFTED / CANDIDATES) {
            let cards = self.db.cards(some)?.into_iter();
            found.extend(cards.filter(wanted.among).map(|card| card.id));
            if found.len() >= CANDIDATES.max(wanted.most + 1) {
                break;
            }
        }
        Ok(found)
    }

    fn read_in(&mut self, ids: &BTreeSet<TaskId>) -> Result<()> {
        let unread = ids.iter().filter(|id| !self.read.contains_key(id));
        for task in self.db.tasks_among(&unread.copied().collect::<Vec<_>>())? {
            let profile = self.rarity.weigh(Features::of_task(&task));
            self.read.insert(task.id, (task, profile));
        }
        Ok(())
    }
}

/// Every task of a small project. In a large one, steps of a prime spread evenly and keep no rhythm.
fn sample(project_size: u32, most: u32) -> Vec<TaskId> {
    const STEP: u64 = 2_654_435_761;
    let numbers = (0..project_size.min(most))
        .map(|nth| (u64::from(nth) * STEP % u64::from(project_size)) as u32 + 1);
    numbers.map(TaskId::from_number).collect()
}

/// Naming what is shared is left until the few that are shown are known.
fn explained(
    mut matches: Vec<Match>,
    held: &[(Signal, Vec<&str>)],
    theirs: &Profile,
) -> Vec<Match> {
    for found in &mut matches {
        if let Some((signal, items)) = held.iter().find(|(signal, _)| *signal == found.signal) {
            found.shared = theirs.holding(*signal, items);
        }
    }
    matches.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    matches
}

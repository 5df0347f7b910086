//! The memories that apply to a task. Each query is indexed and bounded, since briefings ask.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use cleo_model::citation::CitedCode;
use cleo_model::knowledge::{Item, Topic};
use cleo_model::memory::{LinkType, Memory, Outcome};
use cleo_model::paths::{self, Governed};
use cleo_model::task::Task;
use cleo_model::{MemoryId, terms};
use cleo_store::Anchor;

use crate::citations;
use crate::prelude::*;
use crate::tasks::hierarchy;

/// From each link, folder, word and so on, the newest are taken.
const MOST_FROM_ONE_PLACE: u32 = 200;
const MOST_FOLDERS: usize = 200;
const MOST_WORDS: usize = 12;
/// A line of a licence may stand in every file.
const MOST_WITH_A_LINE: u32 = 20;
/// Shared words are weak evidence, so only the best few count.
const MOST_BY_WORDS: usize = 5;

/// Why a memory applies.
#[derive(Clone, Debug, PartialEq)]
pub enum Why {
    Standing,
    Linked(TaskId, LinkType),
    DecidedIn(TaskId),
    Path,
    TaskType,
    Words,
    /// It shares words with what the user asked.
    Request,
    /// It is among the newest.
    Recent,
}

#[derive(Clone, Debug)]
pub struct Applicable {
    pub memory: Memory,
    pub why: Why,
}

#[derive(Clone, Debug)]
pub struct Applying {
    /// Newest first.
    pub rules: Vec<Applicable>,
    /// Those tied most closely to the task first.
    pub others: Vec<Applicable>,
}

impl Applying {
    pub fn into_memories(self) -> Vec<Memory> {
        let all = self.rules.into_iter().chain(self.others);
        all.map(|one| one.memory).collect()
    }
}

/// All that an agent on this task should be told: current memories only, each once.
pub fn to_task(cx: &Query, task: &Task) -> Result<Applying> {
    Ok(Applying {
        rules: rules(cx.db)?,
        others: beside_rules(cx, task)?,
    })
}

pub fn rules(db: &Reader) -> Result<Vec<Applicable>> {
    let ids = db.anchored_at(&Anchor::Standing, MOST_FROM_ONE_PLACE)?;
    load(db, ids.into_iter().map(|id| (id, Why::Standing)).collect())
}

fn beside_rules(cx: &Query, task: &Task) -> Result<Vec<Applicable>> {
    let db = cx.db;
    let lineage = hierarchy::lineage(db, task)?;
    let mut found = linked(db, task.id, |_| true)?;
    let files = task.files.iter().map(|file| paths::normalised(file));
    let at_files = to_paths(cx, &Vec::from_iter(files))?;
    found.extend(at_files.iter().map(|one| (one.memory.id(), Why::Path)));

    for above in lineage.iter().skip(1) {
        found.extend(linked(db, above.id, |link| link != LinkType::Contradicts)?);
    }
    for card in &lineage {
        let made = db.small_decisions_in(card.id, MOST_FROM_ONE_PLACE)?;
        found.extend(
            made.iter()
                .map(|one| (one.id.into(), Why::DecidedIn(card.id))),
        );
    }
    let of_type = db.anchored_at(&Anchor::TaskType(task.kind), MOST_FROM_ONE_PLACE)?;
    found.extend(of_type.into_iter().map(|id| (id, Why::TaskType)));
    found.extend(
        sharing_words(db, task)?
            .into_iter()
            .map(|id| (id, Why::Words)),
    );

    let mut seen = HashSet::new();
    let mut applicable = load(db, found)?;
    applicable.retain(|one| !one.memory.is_standing() && seen.insert(one.memory.id()));
    Ok(applicable)
}

/// An anchor is only a glob's fixed part, so the glob itself has the last word.
fn is_about(memory: &Memory, files: &[String]) -> bool {
    // A cited file is no glob, whatever signs its name has.
    let is_named = |cited: &String| files.iter().any(|file| paths::is_under(cited, file));
    let own = memory.paths().iter().chain(memory.cites().paths());
    memory.cites().paths().any(is_named)
        || Governed::new(&Vec::from_iter(own.cloned())).overlaps_any(files)
}

/// Those saved for these paths or citing them, the closest first. `paths` are normalised.
pub fn to_paths(cx: &Query, paths: &[String]) -> Result<Vec<Applicable>> {
    let near = near_files(cx.db, paths)?.into_iter();
    let mut found = load(cx.db, near.map(|id| (id, Why::Path)).collect())?;
    found.retain(|one| is_about(&one.memory, paths));
    for (path, one) in perhaps_renamed(cx, paths)? {
        let is_it = |code: &CitedCode| {
            citations::is_missing(cx, code)
                && citations::new_name(cx, &code.path).as_ref() == Some(path)
        };
        if one.memory.cites().code().any(is_it) {
            found.push(one);
        }
    }

    let mut seen = HashSet::new();
    found.retain(|one| seen.insert(one.memory.id()));
    Ok(found)
}

/// Those that cite a missing file which had a long line of one of these. Git tells whether it is the same.
pub(crate) fn perhaps_renamed<'a>(
    cx: &Query,
    paths: &'a [String],
) -> Result<Vec<(&'a String, Applicable)>> {
    let mut found = Vec::new();
    if paths.is_empty() || cx.db.anchored_at(&Anchor::Citing, 1)?.is_empty() {
        return Ok(found);
    }
    for path in paths.iter().take(MOST_FOLDERS) {
        let Ok(file) = cleo_formats::text::read(&cx.project.root.join(path)) else {
            continue;
        };
        let mut ids = BTreeSet::new();
        for landmark in CitedCode::of(path.clone(), &file.text).landmarks {
            ids.extend((cx.db).anchored_at(&Anchor::Landmark(landmark), MOST_WITH_A_LINE)?);
        }
        let mut citing = load(
            cx.db,
            ids.into_iter().rev().map(|id| (id, Why::Path)).collect(),
        )?;
        citing
            .retain(|one| (one.memory.cites().code()).any(|code| citations::is_missing(cx, code)));
        found.extend(citing.into_iter().map(|one| (path, one)));
    }
    Ok(found)
}

fn linked(
    db: &Reader,
    task: TaskId,
    counts: impl Fn(LinkType) -> bool,
) -> Result<Vec<(MemoryId, Why)>> {
    let mut links = db.memory_links_of_task(task, MOST_FROM_ONE_PLACE)?;
    links.retain(|link| counts(link.link_type));
    links.sort_by_key(|link| link.link_type != LinkType::Contradicts);
    let reason = |link: &cleo_model::memory::MemoryLink| Why::Linked(task, link.link_type);
    Ok(links
        .iter()
        .map(|link| (link.memory_id, reason(link)))
        .collect())
}

/// Anchored at one of the paths, at a folder above it, or below it.
fn near_files(db: &Reader, files: &[String]) -> Result<Vec<MemoryId>> {
    let (mut ids, mut folders) = (Vec::new(), BTreeSet::new());
    for file in files.iter().take(MOST_FOLDERS) {
        let file = paths::normalised(file);
        ids.extend(db.anchored_below(&file, MOST_FROM_ONE_PLACE)?);
        let ends = file.match_indices('/').map(|(end, _)| end);
        let ends = ends.chain([0, file.len()]);
        folders.extend(ends.map(|end| (Reverse(end), file[..end].to_owned())));
    }
    for (_, folder) in folders.into_iter().take(2 * MOST_FOLDERS) {
        ids.extend(db.anchored_at(&Anchor::Path(folder), MOST_FROM_ONE_PLACE)?);
    }
    Ok(ids)
}

/// Those that have two words of its title and labels, or the only one.
fn sharing_words(db: &Reader, task: &Task) -> Result<Vec<MemoryId>> {
    let mut words = terms::of_query(&format!("{} {}", task.title, task.labels.join(" ")));
    words.truncate(MOST_WORDS);
    let enough = words.len().min(2);

    let mut shared = BTreeMap::<MemoryId, usize>::new();
    for word in words {
        for id in db.anchored_at(&Anchor::Word(word), MOST_FROM_ONE_PLACE)? {
            *shared.entry(id).or_default() += 1;
        }
    }
    let mut best: Vec<_> = shared
        .into_iter()
        .filter(|(_, count)| *count >= enough)
        .collect();
    best.sort_by_key(|(id, count)| Reverse((*count, *id)));
    Ok(best
        .into_iter()
        .take(MOST_BY_WORDS)
        .map(|(id, _)| id)
        .collect())
}

pub(crate) fn load(db: &Reader, found: Vec<(MemoryId, Why)>) -> Result<Vec<Applicable>> {
    let ids: Vec<_> = found.iter().map(|(id, _)| *id).collect();
    let memories = db
        .memories_among(&ids)?
        .into_iter()
        .filter(Memory::is_current);
    let memories: HashMap<_, _> = memories.map(|memory| (memory.id(), memory)).collect();
    let applicable = |(id, why)| {
        let memory = memories.get(&id)?.clone();
        Some(Applicable { memory, why })
    };
    Ok(found.into_iter().filter_map(applicable).collect())
}

impl Applicable {
    /// For an agent: the memory, what to do about it, whether it still holds, and who said so when.
    pub fn item(&self, cx: &Query) -> Result<Item> {
        let memory = &self.memory;
        let advice = match memory {
            Memory::Decision(decision) if decision.outcome == Some(Outcome::Failure) => {
                Some("this failed")
            }
            Memory::Decision(_) => None,
            Memory::Pattern(pattern) => pattern.mitigation.as_deref(),
            Memory::Learning(learning) => learning.application.as_deref(),
        };
        let text = Vec::from_iter([memory.text()].into_iter().chain(advice)).join("; ");
        let source = format!("{}, {}", memory.author(), memory.created_at().date());
        let why = Vec::from_iter(self.reason(cx).into_iter().chain([source])).join("; ");
        let topic = match self.why {
            Why::Standing => Topic::Rule,
            _ => Topic::Memory,
        };
        Ok(Item {
            doubts: citations::doubts(cx, memory)?,
            ..Item::new(topic, memory.id(), text, why)
        })
    }

    /// None where the heading that it stands under says so.
    fn reason(&self, cx: &Query) -> Option<String> {
        Some(match self.why {
            Why::Standing | Why::Recent => return None,
            Why::Linked(task, LinkType::Contradicts) => format!("{task} contradicts it"),
            Why::Linked(task, _) => format!("linked to {task}"),
            Why::DecidedIn(task) => format!("decided in {task}"),
            Why::Path => {
                let cites = citations::followed(cx, self.memory.cites());
                let cited = cites.code().map(ToString::to_string);
                format!(
                    "about {}",
                    joined(self.memory.paths().iter().cloned().chain(cited))
                )
            }
            Why::TaskType => "for tasks of this type".into(),
            Why::Words => "shares words with the task".into(),
            Why::Request => "shares words with the request".into(),
        })
    }
}

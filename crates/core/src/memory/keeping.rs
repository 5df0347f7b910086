//! The rules that every write of a memory follows, whichever operation makes it.

use cleo_model::memory::{LinkType, Memory, MemoryLink, MemoryStatus, Repeat};
use cleo_model::{MemoryId, any_memory, paths};

use crate::citations;
use crate::prelude::*;

/// A memory is a few sentences. Longer material is research.
const LONGEST_TEXT: usize = 10_000;

fn tidy(field: &str, text: &mut String) -> Result<()> {
    *text = limits::prose(field, text)?;
    if text.chars().count() > LONGEST_TEXT {
        return Err(Code::ValidationError
            .because(format!("{field} is longer than {LONGEST_TEXT} characters"))
            .fix("keep long material in a file, and record it with `cleo research add`"));
    }
    Ok(())
}

pub(super) fn check_share(field: &str, share: f64) -> Result<()> {
    if (0.0..=1.0).contains(&share) {
        return Ok(());
    }
    Err(Code::InvalidInput
        .because(format!("{field} is {share}, which is not between 0 and 1"))
        .fix("write it like 0.8"))
}

/// Trims its texts, and refuses what is empty, too long or out of range.
pub fn checked(mut memory: Memory) -> Result<Memory> {
    let optional =
        |field, text: &mut Option<String>| text.iter_mut().try_for_each(|text| tidy(field, text));
    match &mut memory {
        Memory::Decision(decision) => {
            tidy("decision", &mut decision.decision)?;
            tidy("rationale", &mut decision.rationale)?;
            optional("phase", &mut decision.context_phase)?;
            decision.alternatives = limits::lines("alternatives", &decision.alternatives)?;
        }
        Memory::Pattern(pattern) => {
            tidy("pattern", &mut pattern.pattern)?;
            tidy("context", &mut pattern.context)?;
            optional("antiPattern", &mut pattern.anti_pattern)?;
            optional("mitigation", &mut pattern.mitigation)?;
            check_share("successRate", pattern.success_rate.unwrap_or_default())?;
            limits::count("examples", pattern.examples.len())?;
            if pattern.frequency == 0 {
                return Err(Code::InvalidInput
                    .because("frequency is 0")
                    .fix("give how often it was seen, 1 or more"));
            }
        }
        Memory::Learning(learning) => {
            tidy("insight", &mut learning.insight)?;
            tidy("source", &mut learning.source)?;
            optional("application", &mut learning.application)?;
            check_share("confidence", learning.confidence)?;
        }
    }
    any_memory!(&mut memory, record => {
        record.author = limits::line("author", &record.author)?;
        citations::validate(&record.cites)?;
        record.paths = limits::lines("paths", &record.paths)?;
        paths::check_globs(&record.paths).map_err(|mut error| {
            error.message = error.message.replacen("governs", "paths", 1);
            error
        })?;
    });
    Ok(memory)
}

pub fn create(cx: &Mutation, memory: &Memory, event: Event) -> Result<()> {
    let details = json!({"title": clipped(memory.text(), 200)});
    any_memory!(memory, record => cx.create(record, event, details))
}

pub fn save(
    cx: &Mutation,
    memory: &mut Memory,
    event: Event,
    details: impl Serialize,
) -> Result<()> {
    any_memory!(&mut *memory, record => {
        record.updated_at = cx.now();
        cx.save(record, event, details)
    })
}

pub(super) fn link(
    cx: &Mutation,
    memory: &Memory,
    task_id: TaskId,
    link_type: LinkType,
) -> Result<()> {
    let link = MemoryLink {
        memory_type: memory.id().memory_type(),
        memory_id: memory.id(),
        task_id: cx.db.task(task_id)?.id,
        link_type,
        created_at: cx.now(),
    };
    if cx.db.insert_if_new(&link)? {
        let details = json!({"task": task_id, "linkType": link_type});
        any_memory!(memory, record => cx.journal(record, Event::MemoryLinked, details))?;
    }
    Ok(())
}

/// The memory, if it may still be changed.
pub(super) fn current(db: &Reader, id: MemoryId) -> Result<Memory> {
    let memory = db.memory(id)?;
    match (memory.status(), memory.superseded_by_id()) {
        (MemoryStatus::Current, _) => Ok(memory),
        (MemoryStatus::Superseded, Some(successor)) => Err(Code::ValidationError
            .because(format!("{id} has been replaced by {successor}"))
            .fix(format!("read `cleo show {successor}`, and name that one"))),
        _ => Err(Code::ValidationError
            .because(format!("{id} has been retracted"))
            .fix("save what holds now with `cleo remember`")),
    }
}

pub fn add_missing<T: PartialEq + Clone>(list: &mut Vec<T>, more: &[T]) {
    for item in more {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}

/// Passes over a file whose name does not read as a glob. The caller saves the memory.
pub(super) fn add_paths(memory: &mut Memory, mut files: Vec<String>) {
    files.retain(|file| paths::check_globs(std::slice::from_ref(file)).is_ok());
    any_memory!(memory, record => add_missing(&mut record.paths, &files));
}

/// A successor reaches the files that the old memory cited, but need not rest on the same lines.
fn take_over_cited_files(cx: &Query, successor: &mut Memory, old: &Memory) {
    let is_cited = |path: &String| successor.cites().paths().any(|own| own == path);
    let dropped = Vec::from_iter(old.cites().code().filter(|code| !is_cited(&code.path)));
    if let (Some(code), true) = (dropped.first(), successor.cites().is_empty()) {
        cx.warn(format!(
            "{0} cited {code}; {1} cites nothing, and is checked only after `cleo memory confirm {1} --cite FILE:LINES`",
            old.id(),
            successor.id()
        ));
    }
    add_paths(
        successor,
        dropped.iter().map(|code| code.path.clone()).collect(),
    );
}

/// From now on `memory` applies wherever `other` does. The caller saves it.
fn widen(memory: &mut Memory, other: &Memory) {
    if let (Memory::Learning(learning), Memory::Learning(other)) = (&mut *memory, other) {
        add_missing(&mut learning.applicable_types, &other.applicable_types);
    }
    any_memory!(memory, record => {
        record.standing |= other.is_standing();
        add_missing(&mut record.paths, other.paths());
    });
}

/// The successor gets the old memory's standing, its paths and its tasks.
fn take_over(cx: &Mutation, successor: &mut Memory, old: &Memory) -> Result<()> {
    let before = successor.clone();
    widen(successor, old);
    take_over_cited_files(cx, successor, old);
    if *successor != before {
        let details = json!({"replaces": old.id()});
        save(cx, successor, Event::MemoryUpdated, details)?;
    }
    for old_link in cx.db.links_of_memory(old.id())? {
        if old_link.link_type != LinkType::Contradicts {
            link(cx, successor, old_link.task_id, LinkType::AppliesTo)?;
        }
    }
    Ok(())
}

pub(super) fn supersede(cx: &Mutation, mut old: Memory, successor: &mut Memory) -> Result<()> {
    match (old.is_private(), successor.is_private()) {
        (false, true) => {
            let old = old.id();
            return Err(Code::ValidationError
                .because(format!(
                    "a private memory cannot replace {old}, which other clones have"
                ))
                .fix(format!(
                    "replace it with one that is not private and replaces no private one; or `cleo forget {old}` ends it for everyone"
                )));
        }
        // Whatever the successor took over would leave the clone with it.
        (true, false) => {}
        _ => take_over(cx, successor, &old)?,
    }
    any_memory!(&mut old, record => record.superseded_by_id = Some(successor.id()));
    let details = json!({"by": successor.id()});
    save(cx, &mut old, Event::MemorySuperseded, details)
}

/// Takes in a repeat. It fills what is empty and overwrites nothing; what differs is kept as a note.
pub(super) fn absorb(memory: &mut Memory, repeat: &Memory) {
    let mut notes = Vec::new();
    let mut fill = |name: &str, ours: &mut Option<String>, theirs: &Option<String>| match theirs {
        Some(_) if ours.is_none() => ours.clone_from(theirs),
        Some(text) if ours != theirs => notes.push(format!("{name}: {text}")),
        _ => {}
    };
    let given = |text: &String| Some(text.clone());

    match (&mut *memory, repeat) {
        (Memory::Pattern(ours), Memory::Pattern(theirs)) => {
            fill(
                "context",
                &mut given(&ours.context),
                &given(&theirs.context),
            );
            fill("avoid", &mut ours.anti_pattern, &theirs.anti_pattern);
            fill("mitigation", &mut ours.mitigation, &theirs.mitigation);
            ours.success_rate = match (ours.success_rate, theirs.success_rate) {
                (Some(our_rate), Some(their_rate)) => {
                    let (our_count, their_count) =
                        (f64::from(ours.frequency), f64::from(theirs.frequency));
                    let successes = our_rate * our_count + their_rate * their_count;
                    Some((successes / (our_count + their_count)).min(1.0))
                }
                (our_rate, their_rate) => our_rate.or(their_rate),
            };
            ours.frequency = ours.frequency.saturating_add(theirs.frequency);
            ours.impact = ours.impact.max(theirs.impact);
            add_missing(&mut ours.examples, &theirs.examples);
        }
        (Memory::Learning(ours), Memory::Learning(theirs)) => {
            fill("source", &mut given(&ours.source), &given(&theirs.source));
            fill("application", &mut ours.application, &theirs.application);
            ours.confidence = ours.confidence.max(theirs.confidence);
            ours.actionable |= theirs.actionable;
        }
        (Memory::Decision(ours), Memory::Decision(theirs)) => {
            let rationale = given(&theirs.rationale);
            fill("rationale", &mut given(&ours.rationale), &rationale);
            ours.outcome = ours.outcome.or(theirs.outcome);
            add_missing(&mut ours.alternatives, &theirs.alternatives);
        }
        _ => {}
    }
    widen(memory, repeat);

    let said = Repeat {
        at: repeat.created_at(),
        author: repeat.author().to_owned(),
        note: notes.join("; "),
    };
    any_memory!(memory, record => {
        for cited in &repeat.cites().0 {
            record.cites.0.retain(|known| !known.has_target_of(cited));
            record.cites.0.push(cited.clone());
        }
        // The journal has every repeat; the record grows only by those that add something.
        let is_known = |known: &Repeat| known.author == said.author && known.note == said.note;
        if !record.repeats.iter().any(is_known) {
            record.repeats.push(said);
        }
    });
}

/// Whether `from` is `to`, or was replaced by it, directly or in steps.
pub(crate) fn leads_to(db: &Reader, from: MemoryId, to: MemoryId) -> Result<bool> {
    let (mut next, mut seen) = (Some(from), std::collections::HashSet::new());
    while let Some(id) = next.filter(|id| *id != to && seen.insert(*id)) {
        next = db
            .memories_among(&[id])?
            .pop()
            .and_then(|memory| memory.superseded_by_id());
    }
    Ok(next == Some(to))
}

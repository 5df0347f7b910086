//! Patterns mined from what happened to tasks.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use cleo_core::memory::keeping;
use cleo_core::prelude::*;
use cleo_model::memory::{Memory, MemoryType, Pattern, PatternType};
use cleo_model::task::{Task, TaskStatus};
use cleo_model::{MemoryId, PatternId};

use crate::{failures, learn};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&EXTRACT];

pub const EXTRACT: Operation<Extract, Extraction> = Operation::mutate(
    "memory.pattern.extract",
    Tier::Rare,
    extract,
)
.help(
    "Show recurring blockers, aborts, failing checks and task sequences, and with apply store them",
)
.example(r#"{"minFrequency":3}"#);

pub(crate) const FEWEST: usize = 2;
/// Two tasks often follow each other by chance.
const FEWEST_SEQUENCES: usize = 3;

params! {
    pub struct Extract {
        /// Without it, nothing is stored.
        #[serde(default)]
        pub apply: bool,
        /// In how many tasks it must have happened; 2 unless given.
        pub min_frequency: Option<u32>,
    }
}

results! {
    pub struct Extraction {
        pub items: Vec<Finding>,
        /// How many stops, failed checks and finished dependencies there were to go on.
        pub examined: usize,
        pub applied: bool,
        /// Why there is nothing.
        pub note: Option<String>,
    }

    pub struct Finding {
        /// The pattern that holds it, if it is stored.
        pub id: Option<MemoryId>,
        #[serde(rename = "type")]
        pub kind: PatternType,
        pub pattern: String,
        pub frequency: usize,
        /// The evidence.
        pub tasks: BTreeSet<TaskId>,
    }
}

impl Finding {
    pub(crate) fn new(kind: PatternType, pattern: String, tasks: BTreeSet<TaskId>) -> Self {
        Self {
            id: None,
            kind,
            pattern,
            frequency: tasks.len(),
            tasks,
        }
    }
}

/// What is kept of each finished task: its labels, else the first word of its title.
type Steps = HashMap<TaskId, Vec<String>>;

fn extract(cx: &Mutation, args: Extract) -> Result<Extraction> {
    let (failures, steps) = (failures::recorded(cx.db, u32::MAX)?, steps(cx.db)?);
    let mut orders = cx.db.all_dependencies()?;
    orders.retain(|(later, earlier)| steps.contains_key(later) && steps.contains_key(earlier));

    let mut found = learn::grouped(&failures);
    found.extend(sequences(&orders, &steps));
    report(
        cx,
        found,
        failures.len() + orders.len(),
        args.min_frequency,
        args.apply,
    )
}

pub(crate) fn stored_as(db: &Reader, finding: &Finding) -> Result<Option<Memory>> {
    Ok(db
        .memories_saying(MemoryType::Pattern, &finding.pattern)?
        .pop())
}

/// The findings that recur often enough, which `apply` stores.
pub(crate) fn report(
    cx: &Mutation,
    mut found: Vec<Finding>,
    examined: usize,
    fewest: Option<u32>,
    apply: bool,
) -> Result<Extraction> {
    let fewest = fewest.map_or(FEWEST, |fewest| fewest as usize);
    if fewest < FEWEST {
        return Err(Code::InvalidInput
            .because(format!(
                "minFrequency is {fewest}, and a pattern takes {FEWEST} or more"
            ))
            .fix("leave it out, or raise it"));
    }
    found.retain(|finding| finding.frequency >= fewest);
    found.sort_by_key(|finding| Reverse(finding.frequency));

    let mut items = Vec::new();
    for mut finding in found {
        let known = stored_as(cx.db, &finding)?;
        // What somebody has retracted or reworded does not come back.
        if known.as_ref().is_none_or(Memory::is_current) {
            finding.id = known.as_ref().map(Memory::id);
            if apply {
                finding.id = Some(keep(cx, &finding, known)?);
            }
            items.push(finding);
        }
    }
    Ok(Extraction {
        note: items.is_empty().then(|| match examined < fewest {
            true => format!("Too little to go on: {examined} events are on record"),
            false => format!("Nothing new recurs in {examined} events"),
        }),
        applied: apply && !items.is_empty(),
        items,
        examined,
    })
}

fn steps(db: &Reader) -> Result<Steps> {
    let mut steps = Steps::new();
    db.each(|task: Task| {
        if task.status == TaskStatus::Done {
            let verb = task.title.split_whitespace().take(1).map(str::to_lowercase);
            let names = if task.labels.is_empty() {
                verb.collect()
            } else {
                task.labels
            };
            steps.insert(task.id, names);
        }
        Ok(())
    })?;
    Ok(steps)
}

/// Kinds of work that follow each other in most of the cases where anything follows the first.
fn sequences(orders: &[(TaskId, TaskId)], steps: &Steps) -> Vec<Finding> {
    const MOST_LABELS: usize = 10;
    let names = |task| steps.get(task).into_iter().flatten().take(MOST_LABELS);

    let mut followed = HashMap::<&String, BTreeSet<TaskId>>::new();
    let mut pairs = BTreeMap::<_, [BTreeSet<TaskId>; 2]>::new();
    for (later, earlier) in orders {
        for first in names(earlier) {
            followed.entry(first).or_default().insert(*earlier);
            for second in names(later).filter(|second| !names(earlier).any(|name| name == *second))
            {
                let [firsts, seconds] = pairs.entry((first, second)).or_default();
                firsts.insert(*earlier);
                seconds.insert(*later);
            }
        }
    }

    let finding = |((first, second), [firsts, seconds]): ((&String, &String), [BTreeSet<_>; 2])| {
        let frequency = firsts.len().min(seconds.len());
        let pattern = format!("Work on \"{first}\" is followed by work on \"{second}\"");
        let is_usual = 2 * firsts.len() > followed.get(first)?.len();
        (frequency >= FEWEST_SEQUENCES && is_usual).then(|| Finding {
            frequency,
            ..Finding::new(PatternType::Workflow, pattern, &firsts | &seconds)
        })
    };
    pairs.into_iter().filter_map(finding).collect()
}

/// The same evidence again changes nothing.
fn keep(cx: &Mutation, finding: &Finding, known: Option<Memory>) -> Result<MemoryId> {
    let frequency = u32::try_from(finding.frequency).unwrap_or(u32::MAX);
    let examples: Vec<_> = finding
        .tasks
        .iter()
        .copied()
        .take(limits::LIST_ITEMS)
        .collect();

    if let Some(Memory::Pattern(known)) = known {
        let mut pattern = known.clone();
        pattern.frequency = pattern.frequency.max(frequency);
        keeping::add_missing(&mut pattern.examples, &examples);
        if pattern != known {
            keeping::save(cx, &mut pattern.into(), Event::MemoryRepeated, ())?;
        }
        return Ok(known.id.into());
    }

    let memory = Memory::from(Pattern {
        id: cx.db.next_id::<Pattern, PatternId>()?,
        uid: Uid::now_v7(),
        kind: finding.kind,
        pattern: finding.pattern.clone(),
        context: "found in the history of this project's tasks".into(),
        frequency,
        success_rate: None,
        impact: None,
        anti_pattern: None,
        mitigation: None,
        examples,
        author: cx.caller_name(),
        standing: false,
        private: None,
        paths: Vec::new(),
        cites: Default::default(),
        repeats: Vec::new(),
        superseded_by_id: None,
        retracted_at: None,
        retracted_by: None,
        retraction_reason: None,
        created_at: cx.now(),
        updated_at: cx.now(),
    });
    keeping::create(cx, &memory, Event::MemoryStored)?;
    Ok(memory.id())
}

//! Patterns mined from what happened to tasks.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use cleo_model::evidence::EvidenceBundle;
use cleo_model::memory::{Memory, MemoryType, Pattern, PatternType};
use cleo_model::task::{Task, TaskStatus};
use cleo_model::{MemoryId, PatternId};
use cleo_store::JournalFilter;

use super::keeping;
use super::wording::{self, Statement};
use crate::prelude::*;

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
    fn new(kind: PatternType, pattern: String, tasks: BTreeSet<TaskId>) -> Self {
        Self {
            id: None,
            kind,
            pattern,
            frequency: tasks.len(),
            tasks,
        }
    }
}

/// A task came to a halt.
#[derive(Deserialize)]
struct Stop {
    to: TaskStatus,
    reason: String,
}

/// What is kept of each finished task: its labels, else the first word of its title.
type Steps = HashMap<TaskId, Vec<String>>;

fn extract(cx: &Mutation, args: Extract) -> Result<Extraction> {
    let fewest = args.min_frequency.unwrap_or(2) as usize;
    if fewest < 2 {
        return Err(Code::InvalidInput
            .because(format!(
                "minFrequency is {fewest}, and a pattern takes 2 or more"
            ))
            .fix("leave it out, or raise it"));
    }
    let (stops, steps) = history(cx.db)?;
    let checks = failing_checks(cx.db)?;
    let mut orders = cx.db.all_dependencies()?;
    orders.retain(|(later, earlier)| steps.contains_key(later) && steps.contains_key(earlier));
    let failed_checks: usize = checks.iter().map(|finding| finding.frequency).sum();
    let examined = stops.len() + failed_checks + orders.len();

    let mut found = checks;
    found.extend(recurring(
        &stops,
        TaskStatus::Blocked,
        PatternType::Blocker,
        "are blocked",
    ));
    found.extend(recurring(
        &stops,
        TaskStatus::Aborted,
        PatternType::Failure,
        "are aborted",
    ));
    found.extend(recurring(
        &stops,
        TaskStatus::Failed,
        PatternType::Failure,
        "fail",
    ));
    found.extend(sequences(&orders, &steps));
    found.retain(|finding| finding.frequency >= fewest);
    found.sort_by_key(|finding| Reverse(finding.frequency));

    let mut items = Vec::new();
    for mut finding in found {
        let known = cx
            .db
            .memories_saying(MemoryType::Pattern, &finding.pattern)?
            .pop();
        // What somebody has retracted or reworded does not come back.
        if known.as_ref().is_none_or(Memory::is_current) {
            finding.id = known.as_ref().map(Memory::id);
            if args.apply {
                finding.id = Some(keep(cx, &finding, known)?);
            }
            items.push(finding);
        }
    }
    Ok(Extraction {
        note: items.is_empty().then(|| match examined < fewest {
            true => format!("Too little to go on: {examined} stops, failed checks and finished dependencies are on record"),
            false => format!("Nothing new recurs in {examined} stops, failed checks and finished dependencies"),
        }),
        applied: args.apply && !items.is_empty(),
        items,
        examined,
    })
}

/// Every stop with its task, oldest first, and the finished tasks.
fn history(db: &Reader) -> Result<(Vec<(TaskId, Stop)>, Steps)> {
    let (mut ids, mut steps, mut halted) = (HashMap::new(), Steps::new(), BTreeMap::new());
    db.each(|task: Task| {
        ids.insert(task.uid.to_string(), task.id);
        if task.status == TaskStatus::Done {
            let verb = task.title.split_whitespace().take(1).map(str::to_lowercase);
            let names = if task.labels.is_empty() {
                verb.collect()
            } else {
                task.labels
            };
            steps.insert(task.id, names);
        }
        halted.extend(task.reason.map(|reason| {
            (
                task.id,
                Stop {
                    to: task.status,
                    reason,
                },
            )
        }));
        Ok(())
    })?;

    let moves = JournalFilter {
        event_type: Some(Event::TaskMoved.to_string()),
        ..JournalFilter::default()
    };
    let mut stops = Vec::new();
    for entry in db.journal(&moves, Window::ALL)?.items.into_iter().rev() {
        // A move without a reason is no stop.
        if let (Some(task), Ok(stop)) = (
            ids.get(&entry.entity_key),
            serde_json::from_str(&entry.details),
        ) {
            halted.remove(task);
            stops.push((*task, stop));
        }
    }
    // An imported task has its reason, but no journal here.
    stops.extend(halted);
    stops.retain(|(_, stop)| {
        matches!(
            stop.to,
            TaskStatus::Blocked | TaskStatus::Aborted | TaskStatus::Failed
        )
    });
    Ok((stops, steps))
}

/// Named after the earliest reason, so that a later run arrives at the same pattern.
fn recurring(
    stops: &[(TaskId, Stop)],
    status: TaskStatus,
    kind: PatternType,
    verb: &str,
) -> Vec<Finding> {
    let stops: Vec<_> = stops.iter().filter(|(_, stop)| stop.to == status).collect();
    let reasons: Vec<_> = stops
        .iter()
        .map(|(_, stop)| Statement::of(&stop.reason))
        .collect();
    let alike = |one: usize, other: usize| {
        wording::overlap(&reasons[one].words, &reasons[other].words) >= 0.5
    };

    let finding = |group: Vec<usize>| {
        let pattern = format!("Tasks {verb}: {}", clipped(&stops[group[0]].1.reason, 200));
        Finding::new(
            kind,
            pattern,
            group.iter().map(|place| stops[*place].0).collect(),
        )
    };
    wording::groups(&reasons, alike)
        .into_iter()
        .map(finding)
        .collect()
}

fn failing_checks(db: &Reader) -> Result<Vec<Finding>> {
    let mut failures = BTreeMap::<String, BTreeSet<TaskId>>::new();
    db.each(|bundle: EvidenceBundle| {
        for check in bundle.checks {
            if check.covered_by.is_none() && check.run.is_some() {
                failures
                    .entry(check.name)
                    .or_default()
                    .insert(bundle.task_id);
            }
        }
        Ok(())
    })?;
    let finding = |(name, tasks)| {
        Finding::new(
            PatternType::Failure,
            format!("The check \"{name}\" fails"),
            tasks,
        )
    };
    Ok(failures.into_iter().map(finding).collect())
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
        paths: Vec::new(),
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

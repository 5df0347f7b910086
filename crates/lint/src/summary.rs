//! Compliance by agent, epic and period, migrated history included.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use cleo_core::prelude::*;
use cleo_core::tasks::hierarchy;
use cleo_model::Span;
use cleo_model::metrics::{Compliance, Period, Severity};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SUMMARY];

pub const SUMMARY: Operation<Summarise, Summary> = Operation::query("check.compliance.summary", Tier::Rare, summarise)
    .help("How well outputs kept to their protocols: by agent, epic and period, with the rules broken most")
    .example(r#"{"since":"30d","period":"week"}"#);

params! {
    pub struct Summarise {
        /// An agent's name, or for migrated history its type.
        pub agent: Option<String>,
        /// With the epics under it.
        pub epic_id: Option<TaskId>,
        /// A date (UTC), a time, or how long ago, like 30d.
        pub since: Option<String>,
        /// The same; what is scored from then on is left out.
        pub before: Option<String>,
        pub period: Option<Period>,
        /// Rows of each table.
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct Summary {
        #[serde(flatten)]
        pub overall: ScoreTotals,
        /// The busiest first.
        pub by_agent: Page<Row>,
        /// The same. Scores that belong to no epic are left out.
        pub by_epic: Page<Row>,
        /// The latest first.
        pub by_period: Page<Row>,
        /// The most broken first. Some migrated scores count violations without naming them.
        pub by_rule: Page<RuleCount>,
    }

    #[derive(Default)]
    pub struct ScoreTotals {
        pub outputs: usize,
        pub with_violations: usize,
        pub with_errors: usize,
        /// From 0 to 100.
        pub mean_score: Option<f64>,
        #[serde(skip)]
        scored: usize,
    }

    pub struct Row {
        pub name: String,
        /// An epic's.
        pub title: Option<String>,
        #[serde(flatten)]
        pub tally: ScoreTotals,
    }

    pub struct RuleCount {
        pub requirement: String,
        pub count: usize,
        /// Where it was last broken, and how.
        pub example: String,
    }
}

impl ScoreTotals {
    fn add(&mut self, record: &Compliance) {
        self.outputs += 1;
        self.with_violations += usize::from(record.violation_count > 0);
        self.with_errors += usize::from(record.severity == Severity::Error);
        if let Some(score) = record.score() {
            self.scored += 1;
            let mean = self.mean_score.get_or_insert(0.0);
            *mean += (score - *mean) / self.scored as f64;
        }
    }
}

/// Read when a summary is made, so that a score follows its task to another epic.
struct Epics {
    titles: HashMap<TaskId, String>,
    parents: HashMap<TaskId, TaskId>,
    of_documents: HashMap<Uid, TaskId>,
}

impl Epics {
    fn read(db: &Reader) -> Result<Self> {
        Ok(Self {
            titles: db.epic_titles()?.into_iter().collect(),
            parents: db.all_parents()?.into_iter().collect(),
            of_documents: db.epics_of_documents()?.into_iter().collect(),
        })
    }

    /// The nearest first.
    fn over(&self, record: &Compliance) -> impl Iterator<Item = TaskId> {
        let of_document = record
            .subject()
            .and_then(|uid| self.of_documents.get(&uid).copied());
        let start = of_document.or_else(|| TaskId::named_in(&record.source_id).next());
        std::iter::successors(start, |id| self.parents.get(id).copied())
            .take(limits::HIERARCHY_DEPTH)
            .filter(|id| self.titles.contains_key(id))
    }
}

fn moment(field: &str, text: &str, now: Timestamp) -> Result<Timestamp> {
    let ago = |span: Span| Timestamp::from_millis(now.millis() - span.seconds() * 1_000);
    (text.parse())
        .or_else(|_| format!("{}T00:00:00Z", text.trim()).parse())
        .or_else(|_: Error| text.parse().map(ago))
        .map_err(|_| {
            Code::InvalidInput
                .because(format!(
                    "{field}: \"{text:.60}\" is not a date or a length of time"
                ))
                .fix("write it like 2030-01-31, 2030-01-31T12:00:00Z or 30d")
        })
}

/// An agent's output counts once, with its latest score.
fn replaced_scores(db: &Reader) -> Result<HashSet<Uid>> {
    let (mut latest, mut replaced) = (HashMap::new(), HashSet::new());
    db.each_in_order(|record: Compliance| {
        if let Some(subject) = record.subject() {
            replaced.extend(latest.insert((subject, record.agent().to_owned()), record.uid));
        }
        Ok(())
    })?;
    Ok(replaced)
}

fn summarise(cx: &Query, args: Summarise) -> Result<Summary> {
    let window = window(args.limit, args.offset)?;
    let bound =
        |field, text: Option<&str>| text.map(|text| moment(field, text, cx.now())).transpose();
    let (since, before) = (
        bound("since", args.since.as_deref())?,
        bound("before", args.before.as_deref())?,
    );
    if let Some(epic) = args.epic_id {
        hierarchy::epic(cx.db, epic)?;
    }
    let epics = Epics::read(cx.db)?;
    let is_wanted = |record: &Compliance| {
        since.is_none_or(|since| record.created_at >= since)
            && before.is_none_or(|before| record.created_at < before)
            && args
                .agent
                .as_deref()
                .is_none_or(|agent| agent.eq_ignore_ascii_case(record.agent()))
            && args
                .epic_id
                .is_none_or(|wanted| epics.over(record).any(|epic| epic == wanted))
    };

    let mut overall = ScoreTotals::default();
    let (mut by_agent, mut by_period) = (
        BTreeMap::<_, ScoreTotals>::new(),
        BTreeMap::<_, ScoreTotals>::new(),
    );
    let mut by_epic = BTreeMap::<_, ScoreTotals>::new();
    let mut by_rule = BTreeMap::<_, (usize, String)>::new();
    let replaced = replaced_scores(cx.db)?;
    cx.db.each_in_order(|record: Compliance| {
        if replaced.contains(&record.uid) || !is_wanted(&record) {
            return Ok(());
        }
        overall.add(&record);
        by_agent
            .entry(record.agent().to_owned())
            .or_default()
            .add(&record);
        by_period
            .entry(args.period.unwrap_or_default().of(record.created_at))
            .or_default()
            .add(&record);
        if let Some(epic) = epics.over(&record).next() {
            by_epic.entry(epic).or_default().add(&record);
        }
        for violation in record.violations {
            let (count, example) = by_rule.entry(violation.requirement).or_default();
            *count += 1;
            *example = format!("{}: {}", record.source_id, clipped(&violation.message, 100));
        }
        Ok(())
    })?;

    let row = |(name, tally)| Row {
        name,
        title: None,
        tally,
    };
    let epic_row = |(id, tally): (TaskId, _)| Row {
        title: epics.titles.get(&id).cloned(),
        ..row((id.to_string(), tally))
    };
    let busiest_first = |mut rows: Vec<Row>| {
        rows.sort_by_key(|row| Reverse(row.tally.outputs));
        Page::cut(rows, window)
    };
    let rule_count = |(requirement, (count, example))| RuleCount {
        requirement,
        count,
        example,
    };
    let mut by_rule: Vec<_> = by_rule.into_iter().map(rule_count).collect();
    by_rule.sort_by_key(|rule| Reverse(rule.count));

    Ok(Summary {
        overall,
        by_agent: busiest_first(by_agent.into_iter().map(row).collect()),
        by_epic: busiest_first(by_epic.into_iter().map(epic_row).collect()),
        by_period: Page::cut(by_period.into_iter().rev().map(row).collect(), window),
        by_rule: Page::cut(by_rule, window),
    })
}

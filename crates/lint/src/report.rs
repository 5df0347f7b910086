//! `cleo lint`: every check in one report, grouped by rule and paged.

use cleo_core::admin::verify::rules as evidence;
use cleo_core::calling::Nothing;
use cleo_core::decisions::proofs;
use cleo_core::prelude::*;
use cleo_core::tasks::view::OfTask;
use cleo_model::Keyword;
use cleo_model::decision::Decision;
use cleo_model::lint::{Family, Finding, Judging, Rule, Subject};
use cleo_model::metrics::Severity;

use super::graph::{BRING_THEM_IN, Graph};
use super::{decisions, documents, files, schema, stages, tasks};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&LINT, &RULES, &TASK, &COHERENCE];

pub const LINT: Operation<Lint, Report> = Operation::query("check.lint", Tier::Lifecycle, lint)
    .help("Schema, protocol, task and coherence checks in one report; each finding has its rule, place and fix")
    .example(r#"{"perRule":5}"#);

pub const RULES: Operation<Nothing, Page<RuleView>> =
    Operation::query("check.rules", Tier::Rare, rules)
        .help("Every rule, and whether a program can judge it");

pub const TASK: Operation<OfTask, Report> = Operation::query("check.task", Tier::Rare, task)
    .help("Check one task: its fields, dates, duplicates and links")
    .example(r#"{"taskId":"T001"}"#);

pub const COHERENCE: Operation<Lint, Report> = Operation::query("check.coherence.check", Tier::Rare, coherence)
    .help("Check the whole graph: orphans, cycles, links, finished parents, stage order and drifted decisions");

params! {
    #[derive(Default)]
    pub struct Lint {
        /// Only the findings on this record.
        #[serde(alias = "id")]
        pub target: Option<Subject>,
        pub rule: Option<Rule>,
        /// List at most this many findings of each rule. The counts stay whole.
        pub per_rule: Option<u32>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct Report {
        /// There is no error. There may be warnings.
        pub valid: bool,
        pub errors: usize,
        pub warnings: usize,
        /// How many `check.intelligence.fix` can repair.
        pub repairable: usize,
        /// The rules that found something, those with errors first.
        pub rules: Vec<Broken>,
        #[serde(flatten)]
        pub findings: Page<Finding>,
        /// The rules that only a reader can judge.
        pub unjudged: Vec<Rule>,
    }

    pub struct Broken {
        pub rule: Rule,
        pub severity: Severity,
        pub asks: &'static str,
        pub count: usize,
    }

    pub struct RuleView {
        pub id: Rule,
        pub family: Family,
        pub judging: Judging,
        pub asks: &'static str,
    }
}

fn rules(_: &Query, _: Nothing) -> Result<Page<RuleView>> {
    let view = |&id: &Rule| RuleView {
        id,
        family: id.family(),
        judging: id.judging(),
        asks: id.asks(),
    };
    Ok(Page::whole(Rule::ALL.iter().map(view).collect()))
}

pub(super) fn unjudged() -> Vec<Rule> {
    let rules = Rule::ALL.iter().copied();
    rules
        .filter(|rule| rule.judging() == Judging::NeedsReader)
        .collect()
}

fn lint(cx: &Query, args: Lint) -> Result<Report> {
    report(cx, args, |_| true)
}

fn task(cx: &Query, args: OfTask) -> Result<Report> {
    let target = Some(Subject::Task(args.task_id));
    lint(
        cx,
        Lint {
            target,
            ..Lint::default()
        },
    )
}

fn coherence(cx: &Query, args: Lint) -> Result<Report> {
    report(cx, args, |rule| {
        rule.family() == Family::Coherence
            || matches!(rule, Rule::DanglingLink | Rule::DeadDependency)
    })
}

fn report(cx: &Query, args: Lint, is_wanted: impl Fn(Rule) -> bool) -> Result<Report> {
    let window = window(args.limit, args.offset)?;
    if let Some(target) = args.target {
        schema::stored(cx.db, target)?;
    }
    let mut findings = survey(cx)?;
    findings.retain(|found| {
        is_wanted(found.rule)
            && args.rule.is_none_or(|rule| rule == found.rule)
            && args.target.is_none_or(|target| concerns(found, target))
    });

    let (mut rules, mut listed) = (Vec::new(), Vec::new());
    for group in findings.chunk_by(|a, b| (a.rule, a.severity) == (b.rule, b.severity)) {
        let Finding { rule, severity, .. } = group[0];
        rules.push(Broken {
            rule,
            severity,
            asks: rule.asks(),
            count: group.len(),
        });
        listed.extend(
            group
                .iter()
                .take(args.per_rule.unwrap_or(u32::MAX) as usize),
        );
    }
    let errors = findings.iter().filter(|found| found.is_error()).count();
    Ok(Report {
        valid: errors == 0,
        errors,
        warnings: findings.len() - errors,
        repairable: findings.iter().filter(|found| found.repairable).count(),
        rules,
        findings: Page::cut(listed, window)
            .convert(|page| Ok(page.into_iter().cloned().collect()))?,
        unjudged: unjudged(),
    })
}

/// A cycle and a pair of duplicates are placed at one of their tasks, and concern all.
fn concerns(found: &Finding, target: Subject) -> bool {
    let names_it = || TaskId::named_in(&found.message).any(|id| Subject::Task(id) == target);
    found.place == target.to_string()
        || matches!(found.rule, Rule::Cycle | Rule::Duplicate) && names_it()
}

/// Every finding: errors first, then by rule and place.
/// It compares the files with the record, so it must not see the one through the other.
pub(super) fn survey(cx: &Query) -> Result<Vec<Finding>> {
    cx.db.seeing(Sight::Record, || survey_record(cx))
}

fn survey_record(cx: &Query) -> Result<Vec<Finding>> {
    let mut findings = schema::memories(cx.db)?;
    let graph = Graph::read(cx.db, |task| {
        findings.extend(tasks::examine(task, cx.now()))
    })?;
    findings.extend(graph.examine(cx.db)?);
    findings.extend(of_decisions(cx, &cx.db.all_decisions()?)?);
    findings.extend(of_epics(cx, &graph)?);

    // The shorter id is the lower one.
    findings.sort_by(|a, b| {
        let key = |found: &Finding| (!found.is_error(), found.rule, found.place.len());
        (key(a), &a.place).cmp(&(key(b), &b.place))
    });
    Ok(findings)
}

fn of_decisions(cx: &Query, all: &[Decision]) -> Result<Vec<Finding>> {
    let mut findings = files::examine(cx, all)?;
    for decision in all {
        findings.extend(decisions::judge(cx.db, decision)?.findings);
    }

    // Their warnings are of drift, which is a finding already.
    let signatures = cx.warning_only_if(|| Ok(proofs::verify_files(cx, all)), |_| false)?;
    let faults = [evidence::check(cx.db, all), signatures]
        .into_iter()
        .filter_map(Result::err);
    findings.extend(faults.map(|error| Rule::Evidence.refused("project", error)));
    Ok(findings)
}

fn of_epics(cx: &Query, graph: &Graph) -> Result<Vec<Finding>> {
    let (db, mut findings) = (cx.db, Vec::new());
    for pipeline in db.pipelines(None)? {
        findings.extend(stages::judge(db, &pipeline)?.findings);
    }
    findings.extend(db.lost_epics()?.into_iter().map(|epic| {
        Rule::DanglingReference.broken(
            epic,
            "it has stages on record, and is not here",
            BRING_THEM_IN,
        )
    }));

    for spec in db.specs(None, None, Window::ALL)?.items {
        findings.extend(documents::judge_spec(db, &spec)?.findings);
    }
    for entry in db.manifest(&Default::default(), Window::ALL)?.items {
        let original = db.foreign_original(entry.uid)?;
        findings.extend(documents::dangling(&entry, original.as_ref(), |id| {
            graph.has(id)
        }));
        if original.is_none() {
            findings.extend(documents::judge_entry(cx, &entry).findings);
        }
    }
    Ok(findings)
}

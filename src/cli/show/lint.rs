//! Findings, repairs, test runs and compliance.

use cleo_core::calling::Page;
use cleo_lint::protocol::Judged;
use cleo_lint::repair::Repairs;
use cleo_lint::report::{Report, RuleView};
use cleo_lint::schema::Checked;
use cleo_lint::summary::{Row, ScoreTotals, Summary};
use cleo_lint::test_run::Tested;
use cleo_model::lint::{Finding, Judging};
use cleo_model::metrics::{Compliance, Violation};
use cleo_model::prose::{clipped, counted, joined};

use super::more;
use crate::cli::lines::Lines;

const OUTPUT_LINES_SHOWN: usize = 15;

/// Neighbours with the same fix share it.
fn findings(lines: &mut Lines, findings: &[&Finding]) {
    for group in findings.chunk_by(|a, b| a.fix == b.fix) {
        lines.table(
            "  ",
            group
                .iter()
                .map(|found| [found.place.clone(), found.message.clone()]),
        );
        lines.add(format!("    fix: {}", group[0].fix));
    }
}

pub fn report(report: &Report, is_overview: bool) -> Lines {
    let mut lines = Lines::new();
    for broken in &report.rules {
        let is_its =
            |found: &&Finding| (found.rule, found.severity) == (broken.rule, broken.severity);
        let listed: Vec<_> = report.findings.items.iter().filter(is_its).collect();
        if listed.is_empty() {
            continue;
        }
        let count = counted(broken.count, &broken.severity.to_string());
        lines.add(format!("Rule {} ({count}): {}", broken.rule, broken.asks));
        findings(&mut lines, &listed);
        if is_overview && broken.count > listed.len() {
            let rest = broken.count - listed.len();
            lines.add(format!("  … {rest} more: cleo lint --rule {}", broken.rule));
        }
        lines.blank();
    }
    lines.add_if(more(&report.findings));

    lines.add(match report.rules.is_empty() {
        true => "Nothing found.".into(),
        false => format!(
            "{}, {}.",
            counted(report.errors, "error"),
            counted(report.warnings, "warning")
        ),
    });
    lines.add(format!(
        "{} of the protocols can be judged only by a reader; `cleo lint --rules` lists all rules.",
        counted(report.unjudged.len(), "rule")
    ));
    if report.repairable > 0 {
        lines.next(format!(
            "`cleo lint --fix` repairs {}; add --dry-run to see how",
            report.repairable
        ));
    }
    lines
}

pub fn rules(rules: &Page<RuleView>) -> Lines {
    super::page(rules, "", |rule| {
        let judging = match rule.judging {
            Judging::NeedsReader => "needs a reader".into(),
            other => other.to_string(),
        };
        [
            rule.id.to_string(),
            rule.family.to_string(),
            judging,
            rule.asks.into(),
        ]
    })
}

pub fn repairs(repairs: &Repairs) -> Lines {
    let count = counted(repairs.repairs.total, "finding");
    let mut lines = Lines::one(match (repairs.repairs.total, repairs.applied) {
        (0, _) => "Nothing can be repaired mechanically.".into(),
        (_, true) => format!("Repaired {count}:"),
        (_, false) => format!("Would repair {count}:"),
    });
    let row = |found: &Finding| {
        [
            found.place.clone(),
            found.rule.to_string(),
            found.message.clone(),
        ]
    };
    lines.table("  ", repairs.repairs.items.iter().map(row));
    if repairs.left > 0 {
        lines.next(format!(
            "`cleo lint` shows the {} left",
            counted(repairs.left, "finding")
        ));
    }
    lines
}

pub fn checked(checked: &Checked) -> Lines {
    let (records, faults) = (
        counted(checked.records, "record"),
        counted(checked.findings.total, "fault"),
    );
    let mut lines = Lines::one(format!("{records}, {faults}."));
    findings(
        &mut lines,
        &checked.findings.items.iter().collect::<Vec<_>>(),
    );
    lines.add_if(more(&checked.findings));
    lines
}

fn scored(subject: &str, score: u32, violations: &[Violation]) -> Lines {
    let mut lines = Lines::one(format!("{subject} scores {score} of 100."));
    for Violation {
        requirement,
        severity,
        message,
        fix,
    } in violations
    {
        lines.add(format!("  {requirement} ({severity}): {message}"));
        lines.add_if(fix.as_ref().map(|fix| format!("    fix: {fix}")));
    }
    lines
}

pub fn judged(judged: &Judged) -> Lines {
    let mut lines = scored(&judged.subject, judged.score, &judged.violations);
    lines.field("kept", joined(&judged.kept));
    lines.field("not judged", joined(&judged.unjudged));
    lines
}

pub fn score(score: &Compliance) -> Lines {
    scored(
        &score.source_id,
        score.validation_score.unwrap_or_default(),
        &score.violations,
    )
}

pub fn tested(tested: &Tested) -> Lines {
    let mut lines = Lines::new();
    for test in &tested.runs {
        let (run, outcome) = (&test.run, test.shortfall.as_deref().unwrap_or("passed"));
        let (command, took) = (
            run.command.as_deref().unwrap_or_default(),
            run.finished_at.since(run.started_at),
        );
        lines.add(format!("`{command}` {outcome} ({})", took.roughly()));

        let output: Vec<_> = run
            .output
            .lines()
            .filter(|_| test.shortfall.is_some())
            .collect();
        let end = &output[output.len().saturating_sub(OUTPUT_LINES_SHOWN)..];
        lines.indented("  │ ", &end.join("\n"));
    }
    lines
}

fn mean(tally: &ScoreTotals) -> String {
    tally
        .mean_score
        .map_or("-".into(), |mean| format!("{mean:.1}"))
}

fn tallies(lines: &mut Lines, heading: &str, rows: &Page<Row>) {
    if rows.items.is_empty() {
        return;
    }
    let row = |Row { name, title, tally }: &Row| {
        let name = clipped(
            &format!("{name} {}", title.as_deref().unwrap_or_default()),
            50,
        );
        [
            name,
            tally.outputs.to_string(),
            tally.with_violations.to_string(),
            tally.with_errors.to_string(),
            mean(tally),
        ]
    };
    let header = [
        heading,
        "outputs",
        "with violations",
        "with errors",
        "mean score",
    ]
    .map(String::from);
    lines.blank();
    lines.table(
        "",
        std::iter::once(header).chain(rows.items.iter().map(row)),
    );
    lines.add_if(more(rows));
}

pub fn summary(summary: &Summary) -> Lines {
    let overall = &summary.overall;
    if overall.outputs == 0 {
        return Lines::one(
            "No scores. An output gets one when a task is done or verified, a document is recorded or a decision is proposed.",
        );
    }
    let mut lines = Lines::one(format!(
        "{}: {} with violations, {} with errors; mean score {}.",
        counted(overall.outputs, "output"),
        overall.with_violations,
        overall.with_errors,
        mean(overall)
    ));
    lines.add("Tasks that are unfinished, or that had no check of their own, are not counted.");
    tallies(&mut lines, "Agent", &summary.by_agent);
    tallies(&mut lines, "Epic", &summary.by_epic);
    tallies(&mut lines, "Period", &summary.by_period);

    if !summary.by_rule.items.is_empty() {
        let rows = summary.by_rule.items.iter();
        let rows = rows.map(|rule| {
            [
                rule.requirement.clone(),
                rule.count.to_string(),
                rule.example.clone(),
            ]
        });
        lines.blank();
        lines.table(
            "",
            std::iter::once(["Rule", "broken", "last"].map(String::from)).chain(rows),
        );
        lines.add_if(more(&summary.by_rule));
    }
    lines
}

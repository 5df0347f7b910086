//! What `cleo check` found, for a terminal, for GitHub, for code scanning and for a pull request.

use std::collections::BTreeSet;

use cleo_check::{Finding, Report, TreeReport};
use cleo_core::calling::Reply;
use cleo_model::prose::{counted, joined};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::cli::lines::Lines;

/// GitHub refuses a comment of over 65,536 characters.
const MOST_IN_SUMMARY: usize = 50;

fn source(used_store: bool) -> &'static str {
    match used_store {
        true => "",
        false => ", judged by the committed files alone",
    }
}

pub fn passed(report: &Report) -> Lines {
    let mut lines = Lines::one(format!(
        "No decision is broken by the {}{}.",
        counted(report.changed_files, "changed file"),
        source(report.used_store)
    ));
    lines.field("governed by", joined(&report.decisions));
    lines.field("cites", joined(&report.cited));
    lines
}

pub fn tree_passed(report: &TreeReport) -> Lines {
    let mut lines = Lines::new();
    for found in &report.findings {
        lines.add(found.finding.located());
    }
    lines.add(format!(
        "No rule has more violations than when it was approved: {} in {}{}.",
        counted(report.findings.len(), "finding"),
        counted(report.files, "file"),
        source(report.used_store)
    ));
    lines
}

/// Either kind of report, as other programs get it.
#[derive(Default)]
pub struct Outcome {
    /// Each with whether it fails the check.
    findings: Vec<(Finding, bool)>,
    governing: Vec<String>,
    cited: Vec<String>,
    warnings: Vec<String>,
    /// Why the check could not run.
    error: Option<String>,
    /// The project's folder from the top of the repository, which is where those programs start.
    prefix: String,
}

impl From<Report> for Outcome {
    fn from(report: Report) -> Self {
        Self {
            findings: report.findings.into_iter().map(|it| (it, true)).collect(),
            governing: report.decisions,
            cited: report.cited,
            ..Self::default()
        }
    }
}

impl From<TreeReport> for Outcome {
    fn from(report: TreeReport) -> Self {
        let findings = report.findings.into_iter();
        Self {
            findings: findings.map(|it| (it.finding, it.fails)).collect(),
            ..Self::default()
        }
    }
}

impl Outcome {
    pub fn of<R: Clone + DeserializeOwned + Into<Self>>(reply: &Reply<R>, prefix: String) -> Self {
        let outcome = match &reply.outcome {
            Ok(report) => report.clone().into(),
            Err(error) => error.details::<R>().map_or_else(
                || Self {
                    error: Some(error.message.clone()),
                    ..Self::default()
                },
                Into::into,
            ),
        };
        Self {
            warnings: reply.warnings.clone(),
            prefix,
            ..outcome
        }
    }

    fn path(&self, finding: &Finding) -> Option<String> {
        let file = finding.file.as_ref()?;
        Some(format!("{}{file}", self.prefix))
    }

    /// GitHub's workflow commands, with the escapes that keep users' text from starting another.
    pub fn annotations(&self) -> Lines {
        let data = |text: &str| {
            text.replace('%', "%25")
                .replace('\r', "%0D")
                .replace('\n', "%0A")
        };
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");

        let mut lines = Lines::new();
        for warning in &self.warnings {
            lines.add(format!("::warning::{}", data(warning)));
        }
        for (finding, fails) in &self.findings {
            let file = self
                .path(finding)
                .map(|file| format!("file={},", property(&file)));
            let line = finding.line.map(|line| format!("line={line},"));
            lines.add(format!(
                "::{} {}title=cleo {}::{}",
                level(*fails),
                String::from_iter(file.into_iter().chain(line)),
                property(&finding.rule),
                data(&format!("{}\nFix: {}", finding.message, finding.fix))
            ));
        }
        lines
    }

    /// SARIF 2.1.0.
    pub fn sarif(&self) -> Value {
        let rule_id = |finding: &Finding| match finding.decision_id {
            Some(decision) => format!("{decision}/{}", finding.rule),
            None => finding.rule.clone(),
        };
        let result = |(finding, fails): &(Finding, bool)| {
            // Code scanning refuses a result without a place.
            let path = self
                .path(finding)
                .unwrap_or_else(|| format!("{}.cleo/config.toml", self.prefix));
            json!({
                "ruleId": rule_id(finding),
                "level": level(*fails),
                "message": {"text": format!("{}\nFix: {}", finding.message, finding.fix)},
                "locations": [{"physicalLocation": {
                    "artifactLocation": {"uri": uri(&path), "uriBaseId": "%SRCROOT%"},
                    "region": {"startLine": finding.line.unwrap_or(1)},
                }}],
            })
        };
        let rules = BTreeSet::from_iter(self.findings.iter().map(|(finding, _)| rule_id(finding)));
        let remarks = self.error.iter().map(|text| (text, true));
        let remarks = remarks.chain(self.warnings.iter().map(|text| (text, false)));
        let remarks =
            remarks.map(|(text, fails)| json!({"level": level(fails), "message": {"text": text}}));
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {
                    "name": "cleo",
                    "version": env!("CARGO_PKG_VERSION"),
                    "rules": Vec::from_iter(rules.iter().map(|id| json!({"id": id}))),
                }},
                "invocations": [{
                    "executionSuccessful": self.error.is_none(),
                    "toolExecutionNotifications": Vec::from_iter(remarks),
                }],
                "results": Vec::from_iter(self.findings.iter().map(result)),
            }],
        })
    }

    pub fn markdown(&self) -> Lines {
        let described = |wanted: bool| {
            let findings = self
                .findings
                .iter()
                .filter(move |(_, fails)| *fails == wanted);
            Vec::from_iter(findings.map(|(finding, _)| {
                let prefix = finding.file.as_ref().map_or("", |_| &self.prefix);
                let located = finding.located();
                format!(
                    "{prefix}{}. Fix: {}",
                    located.trim_end_matches('.'),
                    finding.fix
                )
            }))
        };
        let failing = described(true);
        let mut lines = Lines::one(match (&self.error, failing.len()) {
            (Some(_), _) => "## cleo check could not run".to_owned(),
            (None, 0) => "## cleo check passed".to_owned(),
            (None, count) => format!("## cleo check failed: {}", counted(count, "finding")),
        });
        for (heading, items) in [
            ("Cause", self.error.as_slice()),
            ("Findings", &failing),
            ("Decisions that govern this change", &self.governing),
            ("Decisions that it cites", &self.cited),
            (
                "Worth a look",
                &[described(false), self.warnings.clone()].concat(),
            ),
        ] {
            if !items.is_empty() {
                lines.blank();
                lines.add(format!("### {heading}"));
                lines.blank();
            }
            for item in items.iter().take(MOST_IN_SUMMARY) {
                lines.add(format!("- {}", with_code(item)));
            }
            let more = items.len().saturating_sub(MOST_IN_SUMMARY);
            lines.add_if((more > 0).then(|| format!("- and {more} more")));
        }
        lines
    }
}

fn level(fails: bool) -> &'static str {
    if fails { "error" } else { "warning" }
}

fn uri(path: &str) -> String {
    let encoded = |part: &str| String::from_iter(form_urlencoded::byte_serialize(part.as_bytes()));
    Vec::from_iter(path.split('/').map(encoded))
        .join("/")
        .replace('+', "%20")
}

/// What stands between backticks stays code, in which nothing is markup.
fn with_code(text: &str) -> String {
    let parts = Vec::from_iter(text.split('`'));
    if parts.len().is_multiple_of(2) || text.contains("``") {
        return as_text(text);
    }
    let shown = parts.iter().zip([false, true].into_iter().cycle());
    String::from_iter(shown.map(|(part, is_code)| match is_code {
        true => format!("`{}`", part.replace(['\n', '\r'], " ")),
        false => as_text(part),
    }))
}

/// Users' text must not become markup, a link or a mention.
fn as_text(text: &str) -> String {
    let mut safe = String::new();
    for sign in text.chars() {
        match sign {
            '<' => safe.push_str("&lt;"),
            '&' => safe.push_str("&amp;"),
            '@' => safe.push_str("@&#8203;"),
            '\n' | '\r' => safe.push(' '),
            '\\' | '`' | '*' | '_' | '[' | ']' | '#' | '|' | '~' | '$' | '>' => {
                safe.extend(['\\', sign])
            }
            _ => safe.push(sign),
        }
    }
    safe
}

//! What `cleo doctor` says about hooks.

use std::path::Path;

use cleo_core::admin::doctor::{Check, Examiner, Finding};
use cleo_core::approval::command_line;
use cleo_core::prelude::*;
use cleo_model::decision::DecisionStatus;

use crate::setup;

pub struct HookExaminer;

impl Examiner for HookExaminer {
    fn examine_files(&self, root: &Path) -> Vec<Finding> {
        let broken = setup::broken(root).into_iter();
        let advice = setup::agents_left_out(root).into_iter().map(|target| {
            Check::Hooks.advice(
                format!("the repository has files of {target}, which has no cleo hooks"),
                format!("run `{}`", command_line(["setup", &target.to_string()])),
            )
        });
        let broken = broken.map(|error| Check::Hooks.failed(error));
        let mut findings = Vec::from_iter(broken.chain(advice));
        if findings.is_empty() && setup::has_no_hook(root) {
            findings.push(Check::Hooks.advice(
                "no hook is installed, so no agent is told of the decisions and no commit is checked",
                "run `cleo setup`",
            ));
        }
        findings
    }

    fn examine_records(&self, cx: &Query) -> Vec<Finding> {
        Check::Hooks.findings(unenforced_rules(cx))
    }
}

fn unenforced_rules(cx: &Query) -> Result<Vec<Finding>> {
    let mut decisions = cx.db.all_decisions()?;
    decisions.retain(|it| it.status == DecisionStatus::Accepted && !it.all_rules().is_empty());
    let unenforced = decisions
        .first()
        .filter(|_| setup::lacks_a_check(&cx.project.root));
    Ok(Vec::from_iter(unenforced.map(|decision| {
        Check::Hooks.advice(
            format!(
                "{} forbids patterns, but no git hook or workflow runs `cleo check`",
                decision.id
            ),
            "run `cleo setup git-hook`",
        )
    })))
}

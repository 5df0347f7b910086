//! Mechanical repairs: those with one right outcome, which no gate reads.

use std::collections::HashSet;

use cleo_core::decisions::projection;
use cleo_core::prelude::*;
use cleo_model::journal::Entity;
use cleo_model::lint::{Finding, Subject};

use super::{report, tasks};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&FIX];

pub const FIX: Operation<Fix, Repairs> =
    Operation::mutate("check.intelligence.fix", Tier::Rare, fix)
        .help(
            "Preview the mechanical repairs of lint's findings; with apply, make and journal them",
        )
        .example(r#"{"apply":true}"#);

params! {
    pub struct Fix {
        /// Without it, nothing changes.
        #[serde(default)]
        pub apply: bool,
        /// Only this record.
        #[serde(alias = "id")]
        pub target: Option<Subject>,
    }
}

results! {
    pub struct Repairs {
        pub applied: bool,
        #[serde(flatten)]
        pub repairs: Page<Finding>,
        /// How many findings take judgement.
        pub left: usize,
    }
}

fn fix(cx: &Mutation, args: Fix) -> Result<Repairs> {
    let mut findings = report::survey(cx)?;
    if let Some(target) = args.target {
        super::schema::stored(cx.db, target)?;
        findings.retain(|found| found.place == target.to_string());
    }
    let count = findings.len();
    findings.retain(|found| found.repairable);

    if args.apply {
        let mut failed = HashSet::new();
        for group in findings.chunk_by(|a, b| a.place == b.place) {
            if !repair(cx, group[0].place.parse()?, group)? {
                cx.warn(format!(
                    "{} was left as it is; if its file is on another branch, merge that",
                    group[0].place
                ));
                failed.insert(group[0].place.clone());
            }
        }
        findings.retain(|found| !failed.contains(&found.place));
    }
    Ok(Repairs {
        applied: args.apply && !cx.is_dry_run(),
        left: count - findings.len(),
        repairs: Page::whole(findings),
    })
}

fn repair(cx: &Mutation, subject: Subject, findings: &[Finding]) -> Result<bool> {
    let entity = match subject {
        Subject::Task(id) => {
            let mut task = cx.db.task(id)?;
            tasks::tidy(&mut task);
            task.version += 1;
            cx.db.update(&task)?;
            Entity::Task
        }
        Subject::Decision(id) if projection::repair(cx, &cx.db.decision(id)?)? => Entity::Decision,
        _ => return Ok(false),
    };

    // The entry has no state: with one, it would vouch for a status that was set behind cleo's back.
    let found: Vec<_> = findings.iter().map(|found| &found.message).collect();
    cx.log(
        entity,
        subject,
        Event::RecordRepaired,
        json!({"rule": findings[0].rule, "found": found}),
    )?;
    Ok(true)
}

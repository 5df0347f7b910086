//! What reviewers have returned: proposals to revise, work to mend, and rejections.

use std::collections::HashSet;

use cleo_model::decision::DecisionStatus;
use cleo_model::remark::RemarkKind;

use super::budget::Section;
use crate::decisions::review;
use crate::prelude::*;

/// A rejection asks for no answer, so it is told for this long.
const REJECTION_DAYS: i64 = 14;
const REJECTIONS_READ: u32 = 50;
const REASON_BYTES: usize = 130;

pub(super) struct Returned {
    pub to_caller: Section,
    pub to_others: Section,
    /// The ids of the proposals that wait for their authors.
    pub proposals: HashSet<String>,
}

pub(super) fn returned(cx: &Query, most: u32) -> Result<Returned> {
    let caller = Some(cx.caller_name());
    let (mut own, mut others, mut proposals) = (Vec::new(), Vec::new(), HashSet::new());
    let mut seen = HashSet::new();
    let mut remarks = cx.db.remarks_on_open_records()?;
    for edited in cx.db.decisions_to_amend()? {
        remarks.extend(cx.db.remarks_on(edited.uid)?);
    }
    for remark in remarks.into_iter().rev() {
        if remark.kind == RemarkKind::Note || !seen.insert(remark.subject_uid) {
            continue;
        }
        let (by, reason) = (&remark.author, clipped(&remark.text, REASON_BYTES));
        let (line, is_own) = if let Some(task) = cx.db.task_by_uid(remark.subject_uid)? {
            if remark.kind != RemarkKind::SentBack {
                continue;
            }
            let id = task.id;
            (
                format!("{id} was sent back by {by}: {reason} (mend it, then `cleo verify {id}`)"),
                task.claimed_by == caller,
            )
        } else if let Some(proposal) = cx.db.decision_by_uid(remark.subject_uid)?
            && review::open_request(cx, &proposal)?.is_some()
        {
            let id = proposal.id;
            proposals.insert(id.to_string());
            let way = match proposal.status {
                DecisionStatus::Proposed => format!("edit its file, then `cleo adr revise {id}`"),
                _ => format!("change or undo the edit of {}", proposal.file),
            };
            (
                format!("{id} needs changes, says {by}: {reason} ({way})"),
                remark.recipient == caller,
            )
        } else {
            continue;
        };
        if is_own { &mut own } else { &mut others }.push(line);
    }

    for decision in cx
        .db
        .latest_decisions(DecisionStatus::Rejected, REJECTIONS_READ)?
        .items
    {
        let is_recent =
            (decision.updated_at).is_some_and(|at| cx.now().since(at).days() < REJECTION_DAYS);
        if is_recent && decision.proposed_by == caller {
            let reason = decision.reason.unwrap_or_default();
            own.push(format!(
                "{} {} was rejected: {reason}",
                decision.id,
                clipped(&decision.title, 50)
            ));
        }
    }

    let section = |heading, mut lines: Vec<String>| {
        let total = lines.len();
        lines.truncate(most as usize);
        Section::new(heading, lines).out_of(total)
    };
    Ok(Returned {
        to_caller: section("Returned to you", own).vital(),
        to_others: section("Returned to others", others),
        proposals,
    })
}

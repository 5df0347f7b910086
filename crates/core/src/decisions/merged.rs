//! The level `merged`: what the remote's default branch says of a decision is approved.

use std::collections::{HashMap, HashSet};

use cleo_model::approval::{Action, Level, Role, Subject};
use cleo_model::decision::{Decision, DecisionStatus};

use super::filed::{self, Filed};
use super::{ruling, text};
use crate::approval::read_statement;
use crate::prelude::*;
use crate::system::origin;

/// Approves what this worktree's files share with that branch, and says how many decisions changed.
/// The store must have read the files. A remote that cannot be asked approves nothing.
pub(crate) fn approve(cx: &Mutation) -> Result<usize> {
    let policy = cx.db.policy()?;
    if policy.approval != Level::Merged {
        return Ok(0);
    }
    let files = filed::all(cx)?;
    let ahead: Vec<_> = files.iter().filter(|file| is_ahead(cx, file)).collect();
    if ahead.is_empty() {
        return Ok(0);
    }

    let successors: HashSet<_> = ahead.iter().flat_map(|file| &file.superseded_by).collect();
    let wanted = (files.iter()).filter(|file| is_ahead(cx, file) || successors.contains(&file.id));
    let wanted: Vec<_> = wanted.collect();
    let paths: Vec<_> = wanted.iter().map(|file| file.record.file.clone()).collect();
    let root = cx.project.root.clone();
    let branch = cx.unlocked(format!("merged {paths:?}"), move || {
        Ok(match origin::place(&root) == policy.merged_into {
            true => origin::default_branch(&root, &paths),
            false => Err(Code::ConfigError
                .because("origin is not the repository that a person chose")
                .fix("have a person run `cleo policy set approval merged` again")),
        })
    })?;
    let branch = match branch {
        Ok(branch) => branch,
        Err(error) => {
            cx.warn(format!("nothing was approved as merged: {error}"));
            return Ok(0);
        }
    };

    let is_merged = |file: &&Filed| {
        let there = branch.files.get(&file.record.file);
        let lines = |text: &'_ str| {
            Vec::from_iter(
                text.trim_start_matches('\u{feff}')
                    .lines()
                    .map(String::from),
            )
        };
        there.is_some_and(|there| lines(there) == lines(&file.record.text))
    };
    let merged: Vec<_> = wanted.into_iter().filter(is_merged).collect();
    let mut replaced = HashMap::<_, Vec<_>>::new();
    for file in &merged {
        replaced
            .entry(file.id)
            .or_default()
            .extend(&file.supersedes);
        for new in &file.superseded_by {
            replaced.entry(*new).or_default().push(file.id);
        }
    }

    let mut approved = 0;
    for file in merged {
        let olds = replaced.remove(&file.id).unwrap_or_default();
        if let Some((action, subjects)) = ruling_in(cx, file, &olds)? {
            ruling::apply(cx, &Approval::merged(cx, action, subjects, &branch.commit)?)?;
            cx.admit()?;
            approved += 1;
        }
    }
    Ok(approved)
}

/// Its file says something that no person has approved.
fn is_ahead(cx: &Query, file: &Filed) -> bool {
    let (document, Some(stored)) = (&file.record.document, &file.stored) else {
        return false;
    };
    let is_sound = document.front_matter_error.is_none() && text::check_patterns(document).is_ok();
    is_sound
        && match document.status {
            Some(DecisionStatus::Accepted) => {
                !stored.is_approved() || text::has_drifted(cx.db, stored, document)
            }
            Some(stated) => {
                stored.status == DecisionStatus::Accepted && stored.status.precedes(stated)
            }
            None => false,
        }
}

/// `olds` are those that merged files say it replaces.
fn ruling_in(
    cx: &Query,
    file: &Filed,
    olds: &[DecisionId],
) -> Result<Option<(Action, Vec<Subject>)>> {
    use DecisionStatus::*;
    let subject = |role, decision: &Decision| Subject {
        role,
        uid: decision.uid,
        hash: Some(decision.content_hash()),
    };
    let (decision, document) = (cx.db.decision(file.id)?, &file.record.document);
    let mut olds = cx.db.decisions_among(olds)?;
    olds.retain(|old| old.status == Accepted);

    Ok(match (decision.status, document.status) {
        (Accepted, Some(Deprecated)) => Some((
            Action::Deprecate,
            vec![subject(Role::Deprecated, &decision)],
        )),
        (Accepted, Some(Accepted)) if text::has_drifted(cx.db, &decision, document) => {
            let amended = subject(Role::Accepted, &text::as_filed(cx, &decision));
            // The branch may only be behind an amendment that a person gave here.
            let mut is_earlier_text = false;
            for earlier in cx.db.approvals_of(decision.uid)? {
                is_earlier_text |= read_statement(&earlier.statement)?
                    .subjects
                    .contains(&amended);
            }
            let is_behind = is_earlier_text && decision.approval_level != Some(Level::Merged);
            (!is_behind).then(|| (Action::Amend, vec![amended]))
        }
        (Proposed | Accepted, Some(Accepted)) if !decision.is_approved() || !olds.is_empty() => {
            let olds = olds.iter().map(|old| subject(Role::Superseded, old));
            let subjects = olds.chain([subject(Role::Accepted, &decision)]).collect();
            (text::hash_of(document) == decision.content_hash())
                .then_some((Action::Accept, subjects))
        }
        _ => None,
    })
}

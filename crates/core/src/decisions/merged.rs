//! The level `merged`: what the remote's default branch says of a decision is approved.

use std::collections::{BTreeSet, HashMap, HashSet};

use cleo_formats::adr::Source;
use cleo_model::approval::{Action, Level, Role, Subject};
use cleo_model::decision::{Decision, DecisionStatus};

use super::filed::{self, Filed};
use super::{amend, ruling, text};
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
    let mut files = filed::all(cx)?.decisions;
    files.retain(|file| file.stored.is_some());
    let ahead: Vec<_> = files.iter().filter(|file| is_ahead(cx, file)).collect();
    if ahead.is_empty() {
        return Ok(0);
    }

    let related = ahead
        .iter()
        .flat_map(|file| file.superseded_by.iter().chain(&file.supersedes));
    let related: HashSet<_> = related.collect();
    let wanted = (files.iter()).filter(|file| is_ahead(cx, file) || related.contains(&file.id));
    let wanted: Vec<_> = wanted.collect();
    let paths = BTreeSet::from_iter(wanted.iter().map(|file| file.record.file.clone()));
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
        there.is_some_and(|there| reads_the_same(cx, file, there))
    };
    let merged: Vec<_> = wanted.into_iter().filter(is_merged).collect();
    let merged_ids: HashSet<_> = merged.iter().map(|file| file.id).collect();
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

    let mut approved = Vec::new();
    for file in merged {
        let mut olds = (cx.db).decisions_among(&replaced.remove(&file.id).unwrap_or_default())?;
        olds.retain(|old| old.status == DecisionStatus::Accepted);
        // A reference is followed among this worktree's files, which anyone can edit.
        if let Some(old) = olds.iter().find(|old| !merged_ids.contains(&old.id)) {
            cx.warn(format!(
                "{} was not approved as merged: it replaces {}, whose file {} is not as on the default branch",
                file.id, old.id, old.file
            ));
            continue;
        }
        if let Some((action, subjects)) = ruling_in(cx, file, &olds)? {
            let approval = Approval::merged(cx, action, subjects, &branch.commit)?;
            match action {
                Action::Amend => amend::take_in(cx, &cx.db.decision(file.id)?, &approval)?,
                _ => drop(ruling::apply(cx, &approval)?),
            }
            cx.admit()?;
            approved.push(file.id);
        }
    }
    if !approved.is_empty() {
        let ids = clipped(&joined(&approved), 300);
        cx.warn(format!(
            "approved as merged, at {:.12}: {ids}",
            branch.commit
        ));
    }
    Ok(approved.len())
}

/// The other way to an approval, where the policy opens it.
pub(super) fn way(db: &Reader, status: DecisionStatus) -> Result<Option<String>> {
    let is_open = db.policy()?.approval == Level::Merged && status != DecisionStatus::Rejected;
    Ok(is_open.then(|| {
        format!(
            "`cleo adr sync` finds its file on origin's default branch with the status {status}"
        )
    }))
}

/// `there` is its file on the default branch, in which other records may differ.
fn reads_the_same(cx: &Query, Filed { record, .. }: &Filed, there: &str) -> bool {
    let part = record.document.part.as_deref();
    let source = Source::in_project(&cx.project.root, &record.file, part);
    let here = record.text.trim_start_matches('\u{feff}').lines();
    (source.own_text(there)).is_some_and(|text| text.lines().eq(here))
        && (source.read(there))
            .is_some_and(|it| text::hash_of(&it) == text::hash_of(&record.document))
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

/// `olds` are those in force that merged files say it replaces.
fn ruling_in(
    cx: &Query,
    file: &Filed,
    olds: &[Decision],
) -> Result<Option<(Action, Vec<Subject>)>> {
    use DecisionStatus::*;
    let subject = |role, decision: &Decision| Subject {
        role,
        uid: decision.uid,
        hash: Some(decision.content_hash()),
    };
    let (decision, document) = (cx.db.decision(file.id)?, &file.record.document);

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

//! Whether a person stands behind what a change does to the decisions themselves.

use std::collections::{HashMap, HashSet};

use cleo_core::admin::approvers::LIST_FILE;
use cleo_core::decisions::projection::{APPROVALS, note_file};
use cleo_core::decisions::proofs::Claimed;
use cleo_core::decisions::{ungovern, waive};
use cleo_core::prelude::*;
use cleo_core::system::signing;
use cleo_model::approval::{Action, Level, Role};
use cleo_model::decision::DecisionStatus;
use cleo_model::digest;

use super::checkout::Filed;
use super::{Finding, Kind, Review};

/// How far an approval in a file can be believed, worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trust {
    /// The base lists approvers and none of them signed, or the store knows better.
    Refused,
    /// Nothing speaks for it, and the project asks for no more.
    Unproved,
    Proved,
}

impl Review<'_> {
    /// The fingerprint of the key that signed, or why the signature is void.
    fn signer(&self, claim: &Claimed) -> Result<String> {
        let (Some(text), Some(signature), Some(statement)) = (
            &claim.note.statement,
            &claim.note.signature,
            &claim.statement,
        ) else {
            return Err(
                Code::SignatureInvalid.because("it is called signed, and has no signed statement")
            );
        };
        if statement.project != self.base.project_id {
            return Err(Code::SignatureInvalid.because("it was signed for another project"));
        }
        signing::signer(text, signature).map(|key| key.fingerprint)
    }

    fn is_at_base(&self, claim: &Claimed) -> bool {
        self.base.has_note(&claim.note)
    }

    pub(super) fn trust(&self, claim: &Claimed) -> Result<Trust> {
        let id = digest::of_bytes(
            claim
                .note
                .statement
                .as_deref()
                .unwrap_or_default()
                .as_bytes(),
        );
        let in_store = self.cx.db.approval(&id)?;
        let lists_approvers = !self.base.approvers.is_empty();
        // A store that was built from this very change believes whatever approvers the change lists.
        let store_vouches =
            in_store.is_some_and(|record| record.level == Level::Confirmed || !lists_approvers);

        let is_signed = || {
            self.signer(claim)
                .is_ok_and(|key| self.base.approvers.contains(&key))
        };
        Ok(match () {
            () if store_vouches || self.is_at_base(claim) || is_signed() => Trust::Proved,
            () if lists_approvers => Trust::Refused,
            () => Trust::Unproved,
        })
    }

    /// Whether the base has moved on from the text that this approval covers, by a later one.
    fn is_outdated(&self, claim: &Claimed, uid: Uid, hash: &str) -> bool {
        let mut at_base = self.base.decisions.iter();
        let Some(present) = at_base.find(|it| it.uid == uid && it.hash != hash) else {
            return false;
        };
        let mut statements = self.base.claims.iter().flat_map(|it| &it.statement);
        self.is_at_base(claim)
            && statements.any(|later| {
                let mut subjects = later.in_role(Role::Accepted);
                claim.statement.as_ref().is_some_and(|it| it.at < later.at)
                    && subjects.any(|it| it.uid == uid && it.hash.as_ref() == Some(&present.hash))
            })
    }

    /// The best that any approval says for the decision in this role, and with this text if one is given.
    pub(super) fn vouched(
        &self,
        uid: Uid,
        role: Role,
        hash: Option<&str>,
    ) -> Result<Option<Trust>> {
        let covers = |claim: &&Claimed| {
            let mut subjects = claim
                .statement
                .iter()
                .flat_map(|statement| statement.in_role(role));
            subjects.any(|subject| {
                subject.uid == uid && hash.is_none_or(|hash| subject.hash.as_deref() == Some(hash))
            }) && !hash.is_some_and(|hash| self.is_outdated(claim, uid, hash))
        };
        let claims = self
            .after
            .claims
            .iter()
            .chain(&self.base.claims)
            .filter(covers);
        Ok(claims
            .map(|claim| self.trust(claim))
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .max())
    }
}

pub(super) fn check(review: &Review) -> Result<Vec<Finding>> {
    let mut findings = new_approvals(review)?;
    findings.extend(lost_approvals(review));
    // Under `merged`, the review of this very change is the approval.
    let needs_approval = review.cx.db.policy()?.approval != Level::Merged;
    let mut approved = HashMap::<_, HashSet<_>>::new();
    let statements = review
        .after
        .claims
        .iter()
        .flat_map(|claim| &claim.statement);
    for subject in statements.flat_map(|statement| statement.in_role(Role::Accepted)) {
        approved
            .entry(subject.uid)
            .or_default()
            .extend(&subject.hash);
    }
    let is_in_doubt = |filed: &&Filed| {
        is_touched(review, &filed.file)
            || approved
                .get(&filed.uid)
                .is_some_and(|texts| !texts.contains(&filed.hash))
    };
    for filed in review
        .after
        .decisions
        .iter()
        .filter(|it| needs_approval && is_in_doubt(it))
    {
        findings.extend(match drift(review, filed)? {
            None => status_claim(review, filed)?,
            drifted => drifted,
        });
    }
    findings.extend(removed(review));
    findings.extend(approver_list(review)?);
    Ok(findings)
}

fn is_touched(review: &Review, file: &str) -> bool {
    review.changed.contains(file)
}

/// Once merged, an approval is believed, so each must verify as it comes in, whatever it is for.
fn new_approvals(review: &Review) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    let is_new = |claim: &&Claimed| is_touched(review, &claim.file) && !review.is_at_base(claim);
    for claim in review.after.claims.iter().filter(is_new) {
        let waiver =
            (claim.statement.iter()).find_map(|it| waive::given_in(it, it.subjects.first()?.uid));
        let removals = claim.statement.iter().flat_map(ungovern::removals);
        let removed: Vec<String> = removals.flat_map(|(_, globs)| globs).collect();
        let what = match waiver {
            Some(it) => format!(
                "its waiver of {:.80} for {:.200}",
                it.rule,
                joined(&it.paths)
            ),
            None if !removed.is_empty() => format!("its removal of {:.200}", joined(&removed)),
            None => format!("its approval ({:.20})", claim.note.action),
        };
        let cause = match (review.signer(claim), review.trust(claim)?) {
            (Err(void), _) if claim.says_signed() => {
                format!("{what} does not verify: {}", void.message)
            }
            (_, Trust::Refused) => {
                format!("{what} is not signed by an approver that the base lists")
            }
            (_, Trust::Unproved) => {
                review
                    .cx
                    .warn(format!("{}: nothing here proves {what}", claim.file));
                continue;
            }
            (_, Trust::Proved) => continue,
        };
        let fix = "take the approval out of the file, and have an approver give it with --key";
        findings.push(Kind::Approval.broken(Some(&claim.file), cause, fix.into()));
    }
    Ok(findings)
}

/// Without its signature, a decision would arrive in every later clone as merely imported.
fn lost_approvals(review: &Review) -> Vec<Finding> {
    let is_lost = |claim: &&Claimed| {
        let is_same = |kept: &Claimed| {
            kept.note.statement == claim.note.statement
                && kept.note.signature == claim.note.signature
        };
        claim.says_signed()
            && is_touched(review, &claim.file)
            && !review.after.claims.iter().any(is_same)
    };
    let finding = |claim: &Claimed| {
        let cause = format!(
            "the change removes the approval ({:.20}) that {:.80} signed",
            claim.note.action, claim.note.by
        );
        Kind::Drift.broken(
            Some(&claim.file),
            cause,
            "take the approval back from the base".into(),
        )
    };
    review
        .base
        .claims
        .iter()
        .filter(is_lost)
        .map(finding)
        .collect()
}

/// A status that the change gives a decision needs a person behind it.
fn status_claim(review: &Review, filed: &Filed) -> Result<Option<Finding>> {
    let before = review.base.find(filed).map(|before| before.status);
    if !is_touched(review, &filed.file)
        || before == Some(filed.status)
        || before.is_none() && filed.status == DecisionStatus::Proposed
    {
        return Ok(None);
    }
    let Filed {
        file,
        name,
        label,
        status,
        ..
    } = filed;
    if let Some(before) = before.filter(|before| !before.precedes(*status)) {
        let cause = format!("{name} is {before} at the base, and cannot become {status}");
        return Ok(Some(Kind::Approval.broken(
            Some(file),
            cause,
            "take the base's version of the file, or propose a new decision".into(),
        )));
    }

    let in_store = review
        .cx
        .db
        .decision_by_uid(filed.uid)?
        .map(|decision| decision.status);
    let trust = match review.vouched(filed.uid, status.role(), Some(&filed.hash))? {
        Some(Trust::Proved) => Trust::Proved,
        _ if !review.base.approvers.is_empty()
            || in_store.is_some_and(|stored| stored.precedes(*status)) =>
        {
            Trust::Refused
        }
        _ => Trust::Unproved,
    };
    let cause = format!("it says that {name} is {status}, and no approval of that verifies");
    match trust {
        Trust::Proved => {}
        Trust::Unproved => review.cx.warn(format!(
            "{file}: {cause}; list approvers to make this a failure"
        )),
        Trust::Refused => {
            let fix = format!(
                "undo the edit, or have an approver sign it: `cleo adr show {label}` gives the command, which takes --key"
            );
            return Ok(Some(Kind::Approval.broken(Some(file), cause, fix)));
        }
    }
    Ok(None)
}

/// The text of a decision that was accepted must be one that a person approved.
fn drift(review: &Review, filed: &Filed) -> Result<Option<Finding>> {
    let stored = review
        .cx
        .db
        .decision_by_uid(filed.uid)?
        .filter(|decision| decision.is_approved());
    if let Some(decision) = stored.as_ref().filter(|_| !is_touched(review, &filed.file))
        && cleo_core::sharing::is_earlier_text(review.cx.db, decision, &filed.hash)?
    {
        return Ok(None);
    }
    let before = review.base.find(filed).filter(|before| {
        before.status != DecisionStatus::Proposed && before.status != DecisionStatus::Rejected
    });
    let mut claims = review.after.claims.iter().chain(&review.base.claims);
    let has_approval = claims.any(|claim| claim.names(filed.uid, Role::Accepted));
    let before = before.filter(|before| {
        is_touched(review, &filed.file) && (has_approval || !filed.only_tightens(before))
    });
    let was_edited = before.is_some_and(|before| before.hash != filed.hash)
        || stored.as_ref().is_some_and(|decision| {
            decision.status != DecisionStatus::Rejected && decision.content_hash() != filed.hash
        });
    // No signature covers the other spellings of the keys, so only the store can vouch for them.
    let as_stored = stored
        .and_then(|decision| decision.scope)
        .map(|scope| scope.written);
    let as_approved = as_stored.as_ref().or(before.map(|before| &before.written));
    if !was_edited && as_approved.is_some_and(|written| *written != filed.written) {
        return drifted(review, filed).map(Some);
    }
    let must_match = was_edited || has_approval && filed.status == DecisionStatus::Accepted;
    if !must_match {
        return Ok(None);
    }

    let needed = if was_edited && (review.has_store() || !review.base.approvers.is_empty()) {
        Trust::Proved
    } else {
        Trust::Refused
    };
    for role in [Role::Accepted, filed.status.role()] {
        // A signature check is the costly part, and an untouched file needs none.
        let names_this_text = |claim: &Claimed| {
            claim
                .statement
                .iter()
                .flat_map(|statement| statement.in_role(role))
                .any(|subject| {
                    subject.uid == filed.uid && subject.hash.as_ref() == Some(&filed.hash)
                })
        };
        let is_covered = match was_edited {
            true => review.vouched(filed.uid, role, Some(&filed.hash))? >= Some(needed),
            false => review.after.claims.iter().any(names_this_text),
        };
        if is_covered {
            return Ok(None);
        }
    }
    drifted(review, filed).map(Some)
}

/// The file of the amendment that approved this text, if the worktree has it and the change does not.
fn amendment_left_out(review: &Review, filed: &Filed) -> Result<Option<String>> {
    let stored = review.cx.db.decision_by_uid(filed.uid)?;
    if stored.is_none_or(|decision| decision.content_hash() != filed.hash) {
        return Ok(None);
    }
    let records = review.cx.db.approvals_of(filed.uid)?;
    let amendments = records.iter().filter(|it| it.action == Action::Amend);
    let latest = amendments.max_by_key(|record| record.at);
    let file = latest.map(|record| note_file(APPROVALS, record));
    Ok(file.filter(|file| {
        review.cx.project.root.join(file).exists()
            && !review.after.claims.iter().any(|claim| claim.file == *file)
    }))
}

fn drifted(review: &Review, filed: &Filed) -> Result<Finding> {
    if let Some(note) = amendment_left_out(review, filed)? {
        let cause = format!(
            "{} was amended, but the approval is not in this change",
            filed.name
        );
        let fix = format!("commit it too: `git add {note}`");
        return Ok(Kind::Drift.broken(Some(&filed.file), cause, fix));
    }
    let cause = format!(
        "{} has drifted: this is not the text that was accepted",
        filed.name
    );
    Ok(Kind::Drift.broken(
        Some(&filed.file),
        cause,
        "undo the edit, have a person run `cleo adr amend`, or propose a successor".into(),
    ))
}

/// Deleting a decision's file would take its rules away from every later change.
fn removed(review: &Review) -> Vec<Finding> {
    let is_gone = |before: &&Filed| {
        before.status != DecisionStatus::Proposed
            && is_touched(review, &before.file)
            && review.after.find(before).is_none()
    };
    let finding = |before: &Filed| {
        let fix = "keep the file; a person ends a decision with `cleo adr supersede` or `cleo adr deprecate`";
        Kind::Drift.broken(
            Some(&before.file),
            format!(
                "the change removes {}, which is {}",
                before.name, before.status
            ),
            fix.into(),
        )
    };
    review
        .base
        .decisions
        .iter()
        .filter(is_gone)
        .map(finding)
        .collect()
}

fn approver_list(review: &Review) -> Result<Option<Finding>> {
    if !is_touched(review, LIST_FILE) || review.after.approvers == review.base.approvers {
        return Ok(None);
    }
    let mut in_store: Vec<_> = review
        .cx
        .db
        .approvers()?
        .into_iter()
        .map(|approver| approver.fingerprint)
        .collect();
    in_store.sort();
    if !review.has_store() {
        review.cx.warn(format!("{LIST_FILE}: the change alters who may approve; that counts only once it is merged, so a person must review it"));
    }
    Ok(
        (review.has_store() && in_store != review.after.approvers).then(|| {
            let fix =
                "undo the edit; a person changes the list with `cleo approver add` or `remove`";
            Kind::Approval.broken(
                Some(LIST_FILE),
                "it lists other approvers than the store does".into(),
                fix.into(),
            )
        }),
    )
}

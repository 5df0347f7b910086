//! Approvers, approvals, and the requests that wait for one.

use cleo_model::approval::{Action, ApprovalRecord, Approver, Request};
use cleo_model::{Result, Uid};

use crate::column::params;
use crate::record::{Keyed, record};
use crate::transaction::{Reader, Writer};

record!(Approver, "approvers", { fingerprint, name, public_key, added_at, removed_at });
impl Keyed for Approver {}

record!(ApprovalRecord, "approvals", {
    id,
    action,
    level,
    channel,
    by as "approver",
    at as "created_at",
    signature,
    statement as "statement_json",
});

record!(Request, "approval_requests", {
    action,
    subject,
    summary,
    command,
    requested_by,
    requested_at as "created_at",
});

pub(super) struct ApprovalSubject {
    subject_uid: Uid,
    approval_id: String,
}

record!(ApprovalSubject, "approval_subjects", { subject_uid, approval_id });

impl Reader<'_> {
    pub fn approvers(&self) -> Result<Vec<Approver>> {
        self.select("WHERE removed_at IS NULL ORDER BY name, added_at", &[])
    }

    /// Also one who has been removed.
    pub fn approver(&self, fingerprint: &str) -> Result<Option<Approver>> {
        self.select_one("WHERE fingerprint = ?1", params![fingerprint.to_owned()])
    }

    pub fn approval(&self, id: &str) -> Result<Option<ApprovalRecord>> {
        self.select_one("WHERE id = ?1", params![id.to_owned()])
    }

    pub fn approvals(&self) -> Result<Vec<ApprovalRecord>> {
        self.select("ORDER BY created_at, id", &[])
    }

    pub fn approvals_of(&self, subject: Uid) -> Result<Vec<ApprovalRecord>> {
        self.select(
            "WHERE id IN (SELECT approval_id FROM approval_subjects WHERE subject_uid = ?1)
             ORDER BY created_at, id",
            params![subject],
        )
    }

    pub fn requests(&self) -> Result<Vec<Request>> {
        self.select("ORDER BY created_at, subject, action", &[])
    }
}

impl Writer<'_> {
    pub fn add_approval_subject(&self, approval: &ApprovalRecord, subject: Uid) -> Result<()> {
        self.put(&ApprovalSubject {
            subject_uid: subject,
            approval_id: approval.id.clone(),
        })
    }

    /// Without an action, all requests on the subject.
    pub fn delete_requests(&self, subject: &str, action: Option<Action>) -> Result<u64> {
        self.delete_where::<Request>(
            "subject = ?1 AND action = COALESCE(?2, action)",
            params![subject.to_owned(), action],
        )
    }
}

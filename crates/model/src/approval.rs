//! What a person approves, and the record of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::journal::{Audited, Entity};
use crate::{Timestamp, Uid, digest, keyword};

keyword! {
    /// How much stands behind an approval, weakest first.
    Level, "approval level" {
        Imported = "imported",
        Confirmed = "confirmed",
        Merged = "merged",
        Signed = "signed",
    }
}

keyword! {
    Channel, "approval channel" {
        Terminal = "terminal",
        Dialog = "dialog",
        Desk = "desk",
        Signature = "signature",
        Merge = "merge",
    }
}

keyword! {
    /// The acts that only a person may perform.
    Action, "person's act" {
        Accept = "accept",
        Reject = "reject",
        Ratify = "ratify",
        Amend = "amend",
        Supersede = "supersede",
        Deprecate = "deprecate",
        Reconcile = "reconcile",
        Govern = "govern",
        Ungovern = "ungovern",
        WaiveRule = "waive-rule",
        SkipStage = "skip-stage",
        CancelPipeline = "cancel-pipeline",
        SetPolicy = "set-policy",
        AddApprover = "add-approver",
        RemoveApprover = "remove-approver",
        RestoreStore = "restore-store",
        MoveStore = "move-store",
        ApproveTask = "approve-task",
        MoveTask = "move-task",
        LoosenTask = "loosen-task",
        WaiveCheck = "waive-check",
        AttestCheck = "attest-check",
        Share = "share",
        AllowCommand = "allow-command",
        Redo = "redo",
    }
}

impl Action {
    /// Acts on decisions are written into the repository, so that a clone can see them.
    pub fn is_on_decisions(self) -> bool {
        use Action::*;
        matches!(
            self,
            Accept
                | Reject
                | Ratify
                | Amend
                | Supersede
                | Deprecate
                | Reconcile
                | Govern
                | Ungovern
                | WaiveRule
        )
    }
}

keyword! {
    /// What an act does to one of the records that it names.
    Role, "role" {
        Accepted = "accepted",
        Rejected = "rejected",
        Superseded = "superseded",
        Deprecated = "deprecated",
        Reconciled = "reconciled",
        Kept = "kept",
        Reworked = "reworked",
        Dropped = "dropped",
        Concerned = "concerned",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub role: Role,
    pub uid: Uid,
    /// The record's content hash, where the act is about its content.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
}

/// What is signed. Its JSON is kept byte for byte beside the signature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Statement {
    pub version: u32,
    pub project: Uid,
    pub action: Action,
    pub subjects: Vec<Subject>,
    /// The reason or the new value, where the act has one.
    pub detail: String,
    pub head: String,
    pub at: Timestamp,
}

impl Statement {
    pub const VERSION: u32 = 1;

    pub fn in_role(&self, role: Role) -> impl Iterator<Item = &Subject> {
        self.subjects
            .iter()
            .filter(move |subject| subject.role == role)
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApprovalRecord {
    /// The hash of the statement.
    pub id: String,
    pub action: Action,
    pub level: Level,
    pub channel: Channel,
    pub by: String,
    pub at: Timestamp,
    #[serde(skip)]
    pub statement: String,
    #[serde(skip)]
    pub signature: Option<String>,
}

impl Audited for ApprovalRecord {
    const ENTITY: Entity = Entity::Approval;

    fn label(&self) -> String {
        format!("{}-{:.12}", self.action, self.id)
    }

    fn key(&self) -> String {
        self.id.clone()
    }

    fn state(&self) -> String {
        let signature = self.signature.as_deref().unwrap_or_default();
        let proof = digest::of_fields([self.by.as_str(), &self.statement, signature]);
        format!("{} {} {proof}", self.level, self.channel)
    }
}

/// Someone whose signature counts.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Approver {
    pub name: String,
    /// In OpenSSH's form, without a comment.
    pub public_key: String,
    pub fingerprint: String,
    pub added_at: Timestamp,
    pub removed_at: Option<Timestamp>,
}

impl Audited for Approver {
    const ENTITY: Entity = Entity::Approver;

    fn label(&self) -> String {
        self.name.clone()
    }

    fn key(&self) -> String {
        self.fingerprint.clone()
    }

    fn state(&self) -> String {
        let standing = if self.removed_at.is_some() {
            "removed"
        } else {
            "listed"
        };
        format!("{standing} {} {}", self.name, self.public_key)
    }
}

/// A person's act that somebody else, or a file, asked for.
#[derive(Clone, Debug)]
pub struct Request {
    pub action: Action,
    /// What the person will be asked to type.
    pub subject: String,
    pub summary: String,
    pub command: String,
    pub requested_by: String,
    pub requested_at: Timestamp,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Keyword;

    const SIGNED: &str = concat!(
        r#"{"version":1,"project":"01a2ae99-8ff6-7416-ba83-887982e427b9","action":"supersede","subjects":["#,
        r#"{"role":"accepted","uid":"00000000-0000-0000-0000-000000000002","hash":"2acabfac"},"#,
        r#"{"role":"concerned","uid":"00000000-0000-0000-0000-000000000001"}],"#,
        r#""detail":"","head":"958a8da7","at":"2026-12-25T19:07:09.246Z"}"#,
    );

    #[test]
    fn a_statement_of_version_1_is_written_as_it_was_signed() {
        let statement: Statement = serde_json::from_str(SIGNED).unwrap();
        assert_eq!(serde_json::to_string(&statement).unwrap(), SIGNED);
        let accepted = statement.in_role(Role::Accepted).map(|subject| subject.uid);
        assert_eq!(Vec::from_iter(accepted), [Uid::from_u128(2)]);
    }

    #[test]
    fn a_statement_that_is_not_wholly_understood_is_refused() {
        for (known, unknown) in [
            (r#""detail""#, r#""until":"2030","detail""#),
            ("supersede", "overrule"),
            ("concerned", "exempted"),
        ] {
            assert!(
                serde_json::from_str::<Statement>(&SIGNED.replace(known, unknown)).is_err(),
                "{unknown}"
            );
        }
    }

    #[test]
    fn levels_rise_from_a_files_word_to_a_signature() {
        assert!(
            [
                Level::Imported,
                Level::Confirmed,
                Level::Merged,
                Level::Signed
            ]
            .is_sorted()
        );
    }

    #[test]
    fn the_acts_on_decisions_are_those_of_the_manual() {
        let acts = Action::ALL.iter().filter(|act| act.is_on_decisions());
        assert_eq!(
            crate::prose::joined(acts),
            "accept, reject, ratify, amend, supersede, deprecate, reconcile, govern, ungovern, waive-rule"
        );
    }
}

//! What reviewers and authors say to one another about a decision, a specification or a task.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Timestamp, Uid, keyword};

keyword! {
    RemarkKind, "kind of remark" {
        Note = "note",
        ChangesRequested = "changes_requested",
        Revised = "revised",
        SentBack = "sent_back",
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Remark {
    pub uid: Uid,
    #[serde(skip)]
    pub subject_uid: Uid,
    pub kind: RemarkKind,
    pub text: String,
    pub author: String,
    /// Who is to act on it.
    pub recipient: Option<String>,
    /// The proposal as it read when changes were requested.
    #[serde(skip)]
    pub reviewed: Option<String>,
    pub created_at: Timestamp,
}

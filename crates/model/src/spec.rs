//! Specifications: how an accepted decision must work.

use schemars::JsonSchema;
use serde::Serialize;

use crate::journal::{Audited, Entity};
use crate::{DecisionId, ManifestId, SpecId, TaskId, Timestamp, Uid, digest, keyword};

keyword! {
    SpecStatus, "specification status" {
        Draft = "DRAFT",
        Active = "ACTIVE",
        Deprecated = "DEPRECATED",
        Superseded = "SUPERSEDED",
    }
}

impl SpecStatus {
    pub fn is_live(self) -> bool {
        matches!(self, Self::Draft | Self::Active)
    }

    pub fn can_become(self, next: Self) -> bool {
        match next {
            Self::Draft => false,
            Self::Active => self == Self::Draft,
            Self::Deprecated | Self::Superseded => self.is_live(),
        }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    pub id: SpecId,
    pub uid: Uid,
    pub title: String,
    pub status: SpecStatus,
    pub version: u32,
    pub epic_id: TaskId,
    pub decision_id: DecisionId,
    pub manifest_id: ManifestId,
    pub content: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl Audited for Spec {
    const ENTITY: Entity = Entity::Spec;

    fn label(&self) -> String {
        self.id.to_string()
    }

    fn key(&self) -> String {
        self.uid.to_string()
    }

    fn state(&self) -> String {
        let content = digest::of_fields([self.title.as_str(), &self.content]);
        format!(
            "{} under {} in {} {content}",
            self.status, self.decision_id, self.epic_id
        )
    }
}

//! Who makes a call. This is a label for the record, never a permission.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::keyword;

keyword! {
    ActorKind, "kind of actor" {
        Human = "human",
        Agent = "agent",
        System = "system",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Actor {
    pub kind: ActorKind,
    pub name: String,
    pub email: Option<String>,
}

impl Actor {
    pub fn new(kind: ActorKind, name: impl Into<String>) -> Self {
        Self {
            kind,
            name: name.into(),
            email: None,
        }
    }

    pub fn engine() -> Self {
        Self::new(ActorKind::System, "cleo")
    }
}

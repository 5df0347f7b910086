//! Specifications.

use cleo_model::spec::Spec;
use cleo_model::{DecisionId, Result, SpecId, TaskId};

use crate::column::params;
use crate::filter::{Conditions, Found, Window};
use crate::record::{Keyed, record};
use crate::transaction::Reader;

record!(
    Spec,
    "specifications",
    numbered {
        id,
        uid,
        title,
        status,
        version,
        epic_id,
        decision_id,
        manifest_id,
        created_at,
        updated_at,
        content,
    }
);
impl Keyed for Spec {}

impl Reader<'_> {
    pub fn spec(&self, id: SpecId) -> Result<Spec> {
        self.by_id(id, "cleo spec list")
    }

    pub fn specs(
        &self,
        epic: Option<TaskId>,
        decision: Option<DecisionId>,
        window: Window,
    ) -> Result<Found<Spec>> {
        let conditions = Conditions::default()
            .with("epic_id = ?", &epic)
            .with("decision_id = ?", &decision);
        self.page(&conditions, "number", window)
    }

    pub fn specs_of_epic(&self, epic: TaskId) -> Result<Vec<Spec>> {
        self.select("WHERE epic_id = ?1 ORDER BY number", params![epic])
    }

    pub fn specs_of_decision(&self, decision: DecisionId) -> Result<Vec<Spec>> {
        self.select("WHERE decision_id = ?1 ORDER BY number", params![decision])
    }
}

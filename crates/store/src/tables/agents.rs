//! The registry of agents, and their record.

use cleo_model::Result;
use cleo_model::run::Agent;

use crate::record::{Keyed, record};
use crate::transaction::Reader;

record!(Agent, "agents", {
    name,
    command,
    capabilities as "capabilities_json",
    capacity,
    registered_at,
});
impl Keyed for Agent {}

impl Reader<'_> {
    pub fn agents(&self) -> Result<Vec<Agent>> {
        self.select("ORDER BY name", &[])
    }
}

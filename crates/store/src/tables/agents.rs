//! The registry of agents, and their record.

use cleo_model::Result;
use cleo_model::run::{Agent, Try};

use crate::column::params;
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

    /// Newest first.
    pub fn ended_tries(&self, most: u32) -> Result<Vec<Try>> {
        self.select(
            "WHERE outcome IS NOT NULL ORDER BY uid DESC LIMIT ?1",
            params![most],
        )
    }
}

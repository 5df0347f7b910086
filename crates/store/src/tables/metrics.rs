//! `compliance` and `token_usage`, and the size of any table.

use cleo_model::Result;
use cleo_model::metrics::{Compliance, ManifestIntegrity, Severity, TokenEvent, TokenUsage};

use crate::column::columns;
use crate::record::{Record, record};
use crate::transaction::Reader;

columns!(keywords: ManifestIntegrity, Severity, TokenEvent);

record!(Compliance, "compliance", {
    uid,
    source_id,
    source_type,
    pass_rate as "compliance_pass_rate",
    rule_adherence as "rule_adherence_score",
    violation_count,
    severity as "violation_severity",
    manifest_integrity,
    agent_type,
    validation_score,
    violations as "violations_json",
    context as "context_json",
    created_at,
});

record!(TokenUsage, "token_usage", {
    uid,
    event as "event_type",
    estimated_tokens,
    source,
    task_id,
    session_id,
    context as "context_json",
    created_at,
});

impl Reader<'_> {
    pub fn count_of<T: Record>(&self) -> Result<usize> {
        let sql = format!("SELECT COUNT(*) FROM {}", T::TABLE);
        Ok(self.value::<u32>(&sql, &[])?.unwrap_or(0) as usize)
    }
}

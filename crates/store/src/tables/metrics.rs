//! `compliance` and `token_usage`, and the size of any table.

use cleo_model::metrics::{Compliance, ManifestIntegrity, Severity, TokenEvent, TokenUsage};
use cleo_model::{Result, SessionId, TaskId};

use crate::column::{columns, get};
use crate::filter::{Conditions, among};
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
    /// Each kind of event, with how many there were and their tokens in all.
    pub fn token_totals(
        &self,
        tasks: Option<&[TaskId]>,
        session: Option<SessionId>,
    ) -> Result<Vec<(TokenEvent, u32, i64)>> {
        let conditions = Conditions::default()
            .with("session_id = ?", &session)
            .and(tasks.map(|ids| format!("task_id IN {}", among(ids.iter().copied()))));
        let sql = format!(
            "SELECT event_type, COUNT(*), CAST(SUM(estimated_tokens) AS BIGINT)
             FROM token_usage {} GROUP BY event_type ORDER BY event_type",
            conditions.sql()
        );
        self.rows(&sql, &conditions.params, |row| {
            Ok((get(row, 0)?, get(row, 1)?, get(row, 2)?))
        })
    }

    pub fn count_of<T: Record>(&self) -> Result<usize> {
        let sql = format!("SELECT COUNT(*) FROM {}", T::TABLE);
        Ok(self.value::<u32>(&sql, &[])?.unwrap_or(0) as usize)
    }
}

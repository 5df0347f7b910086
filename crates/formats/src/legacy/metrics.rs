//! `COMPLIANCE.jsonl` and `TOKEN_USAGE.jsonl`.

use cleo_model::metrics::{
    Compliance, ManifestIntegrity, Severity, TokenEvent, TokenUsage, Violation,
};
use cleo_model::origin::Fields;
use cleo_model::{Keyword, Timestamp, Uid, nearest};
use serde_json::Value;

use super::object::Object;

/// Reads all three shapes: nested, camelCase, and the oldest, which is flat.
/// What has no column becomes the context.
pub fn compliance(fields: Fields, uid: Uid, at: Timestamp) -> Compliance {
    let mut line = Object(fields);
    line.time(&["timestamp"]);
    let source_id = line.text(&["source_id", "sourceId", "agent_id"]);
    let source_type = line.text(&["source_type", "sourceType"]);
    let mut record = Compliance {
        uid,
        source_id: source_id.unwrap_or_else(|| "unknown".into()),
        source_type: source_type.unwrap_or_else(|| "subagent".into()),
        pass_rate: None,
        rule_adherence: None,
        violation_count: 0,
        severity: Severity::None,
        manifest_integrity: ManifestIntegrity::Valid,
        agent_type: None,
        validation_score: None,
        violations: Vec::new(),
        context: Fields::new(),
        created_at: at,
    };
    for part in ["compliance", "_context", "context", "details"] {
        line.within(part, |part| fill(&mut record, part));
    }
    fill(&mut record, &mut line);

    record.context = line.rest();
    record
}

fn fill(record: &mut Compliance, part: &mut Object) {
    let pass_rate = part.number(&["compliance_pass_rate", "compliancePassRate"]);
    let adherence = part.number(&["rule_adherence_score", "ruleAdherenceScore"]);
    let count = part.count(&["violation_count", "violationCount"]);
    let severity = part.word(
        &["violation_severity", "violationSeverity"],
        nearest_severity,
    );
    let integrity = part.word(&["manifest_integrity", "manifestIntegrity"], |_| {
        Some(ManifestIntegrity::ViolationsFound)
    });
    let agent_type = part.text(&["agent_type", "agentType"]);
    let score = part.count(&["validation_score", "validationScore"]);

    record.pass_rate = pass_rate.or(record.pass_rate);
    record.rule_adherence = adherence.or(record.rule_adherence);
    record.violation_count = count.unwrap_or(record.violation_count);
    record.severity = severity.unwrap_or(record.severity);
    record.manifest_integrity = integrity.unwrap_or(record.manifest_integrity);
    record.agent_type = agent_type.or(record.agent_type.take());
    record.validation_score = score.or(record.validation_score);
    record.violations.extend(violations(part));
}

/// The list stays in the object unless every item of it fits.
fn violations(part: &mut Object) -> Vec<Violation> {
    let Some(Value::Array(items)) = part.0.get("violations") else {
        return Vec::new();
    };
    let mut violations = Vec::new();
    let mut all_fit = items.iter().all(Value::is_object);
    for fields in items.iter().filter_map(Value::as_object) {
        let mut item = Object(fields.clone());
        violations.push(Violation {
            requirement: item.text(&["requirement"]).unwrap_or_default(),
            severity: (item.word(&["severity"], nearest_severity)).unwrap_or(Severity::Warning),
            message: item.text(&["message"]).unwrap_or_default(),
            fix: item.text(&["fix"]),
        });
        all_fit &= item.rest().is_empty();
    }
    if all_fit {
        part.0.shift_remove("violations");
    }
    violations
}

fn nearest_severity(word: &str) -> Option<Severity> {
    match word {
        "" => None,
        "high" | "critical" => Some(Severity::Error),
        _ => Some(Severity::Warning),
    }
}

pub fn token_usage(fields: Fields, uid: Uid, at: Timestamp) -> (TokenUsage, Fields) {
    let mut line = Object(fields);
    line.time(&["timestamp"]);
    let context = match line.0.get("context") {
        Some(Value::Object(context)) => Object(context.clone()),
        _ => Object::default(),
    };
    line.within("context", |context| context.0.clear());

    let event = line.word(&["event_type", "eventType"], |word| {
        nearest(word, TokenEvent::ALL.iter().map(|event| event.as_str()))
            .and_then(TokenEvent::exactly)
    });
    let tokens = line.count(&["estimated_tokens", "estimatedTokens"]);
    let record = TokenUsage {
        uid,
        event: event.unwrap_or(TokenEvent::PromptBuild),
        estimated_tokens: tokens.unwrap_or_default().into(),
        source: line.text(&["source"]),
        task_id: line.text(&["task_id", "taskId"]),
        session_id: (line.text(&["session_id", "sessionId"])).or(context.peek(&["session_id"])),
        context: context.0,
        created_at: at,
    };
    (record, line.rest())
}

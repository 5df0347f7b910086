CREATE TABLE suggestion_answers (
  key {text} PRIMARY KEY,
  answer {text} NOT NULL,
  answered_by {text} NOT NULL,
  created_at {text} NOT NULL
) {clustered};

-- Every claim asks for failures, which are few among these rows. `tables/learning.rs` repeats the conditions.
-- With `=` for the first LIKE, SQLite would go through every move by the index on event_type.
CREATE INDEX idx_audit_setbacks ON audit_logs(id) WHERE event_type LIKE 'task_moved' AND (details_json LIKE '%"to":"aborted%' OR details_json LIKE '%"to":"failed"%' OR details_json LIKE '%"to":"blocked"%' OR details_json LIKE '%"from":"done"%');
CREATE INDEX idx_evidence_bundles_short ON evidence_bundles(id) WHERE checks_json LIKE '%"coveredBy":null%';

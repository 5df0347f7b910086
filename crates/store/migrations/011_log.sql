-- Every change of every other table. A large entry takes several rows, which share its uid.
CREATE TABLE log_entries (
    seq {integer} PRIMARY KEY,
    uid {text} NOT NULL,
    origin {text} NOT NULL,
    created_at {text} NOT NULL,
    agent {text},
    operation {text},
    continues {integer} NOT NULL,
    hash {text} NOT NULL,
    changes_json {text} NOT NULL
);

-- Every claim asks for failures, which are few among these rows.
ALTER TABLE audit_logs ADD COLUMN is_setback {integer};
DROP INDEX IF EXISTS idx_audit_setbacks;
CREATE INDEX idx_audit_setbacks ON audit_logs(id) WHERE is_setback = 1;
ALTER TABLE evidence_bundles ADD COLUMN falls_short {integer};
DROP INDEX IF EXISTS idx_evidence_bundles_short;
CREATE INDEX idx_evidence_bundles_short ON evidence_bundles(id) WHERE falls_short = 1;

ALTER TABLE tasks ADD COLUMN assignee {text};
ALTER TABLE tasks ADD COLUMN not_before {text};

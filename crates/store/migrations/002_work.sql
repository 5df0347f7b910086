CREATE TABLE task_notes (
  id {serial},
  task_id {text} NOT NULL REFERENCES tasks(id),
  text {text} NOT NULL,
  author {text} NOT NULL,
  created_at {text} NOT NULL DEFAULT {now}
);
CREATE INDEX idx_task_notes_task_id ON task_notes(task_id);

CREATE TABLE task_relations (
  task_id {text} NOT NULL REFERENCES tasks(id),
  type {text} NOT NULL,
  other_id {text} NOT NULL REFERENCES tasks(id),
  PRIMARY KEY (task_id, type, other_id)
) {clustered};
CREATE INDEX idx_task_relations_other_id ON task_relations(other_id);

CREATE TABLE ledger_entries (
  id {serial},
  task_id {text} NOT NULL REFERENCES tasks(id),
  body_json {text} NOT NULL
);
CREATE INDEX idx_ledger_entries_task_id ON ledger_entries(task_id);

CREATE TABLE execution_records (
  id {serial},
  task_id {text} NOT NULL REFERENCES tasks(id),
  body_json {text} NOT NULL
);
CREATE INDEX idx_execution_records_task_id ON execution_records(task_id);

CREATE TABLE grounding_bundles (
  id {serial},
  uid {text} NOT NULL,
  task_id {text} NOT NULL REFERENCES tasks(id),
  decisions_json {text} NOT NULL,
  specifications_json {text} NOT NULL,
  files_json {text} NOT NULL,
  memories_json {text} NOT NULL,
  allowed_commands_json {text} NOT NULL,
  created_at {text} NOT NULL DEFAULT {now}
);
CREATE INDEX idx_grounding_bundles_task_id ON grounding_bundles(task_id);

CREATE TABLE evidence_bundles (
  id {serial},
  uid {text} NOT NULL UNIQUE,
  task_id {text} NOT NULL REFERENCES tasks(id),
  status {text} NOT NULL,
  signal {text},
  task_hash {text} NOT NULL,
  tree_hash {text},
  changed_files_json {text} NOT NULL,
  reach_json {text},
  checks_json {text} NOT NULL,
  created_at {text} NOT NULL DEFAULT {now}
);
CREATE INDEX idx_evidence_bundles_task_id ON evidence_bundles(task_id);

CREATE TABLE sessions (
  number {integer} PRIMARY KEY,
  id {text} NOT NULL UNIQUE,
  uid {text} NOT NULL UNIQUE,
  agent {text} NOT NULL,
  epic_id {text} REFERENCES tasks(id),
  note {text},
  next_action {text},
  started_at {text} NOT NULL,
  resumed_at {text} NOT NULL,
  ended_at {text},
  handoff_json {text}
);
CREATE INDEX idx_sessions_agent ON sessions(agent) WHERE ended_at IS NULL;

CREATE TABLE session_contexts (
  id {serial},
  name {text} NOT NULL,
  content {text} NOT NULL,
  author {text} NOT NULL,
  session_id {text},
  created_at {text} NOT NULL DEFAULT {now}
);
CREATE INDEX idx_session_contexts_name ON session_contexts(name);

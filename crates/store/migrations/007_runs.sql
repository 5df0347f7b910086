CREATE TABLE agents (
  name {text} PRIMARY KEY,
  command {text} NOT NULL,
  capabilities_json {text} NOT NULL,
  capacity {integer} NOT NULL,
  registered_at {text} NOT NULL
) {clustered};

CREATE TABLE tries (
  uid {text} PRIMARY KEY,
  task_id {text} NOT NULL REFERENCES tasks(id),
  ordinal {integer} NOT NULL,
  agent {text} NOT NULL,
  clone {text} NOT NULL,
  branch {text} NOT NULL,
  log {text} NOT NULL,
  started_at {text} NOT NULL,
  heartbeat_at {text} NOT NULL,
  handed_in {integer} NOT NULL,
  stop_reason {text},
  ended_at {text},
  outcome {text},
  reason {text},
  escalated {integer} NOT NULL,
  UNIQUE (task_id, ordinal)
);
CREATE INDEX idx_tries_open ON tries(task_id) WHERE outcome IS NULL;

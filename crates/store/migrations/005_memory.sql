CREATE TABLE brain_decisions (
  id {text} PRIMARY KEY,
  number {integer} NOT NULL UNIQUE,
  uid {text} NOT NULL UNIQUE,
  type {text} NOT NULL CHECK (type IN ('architecture', 'technical', 'process', 'strategic', 'tactical')),
  decision {text} NOT NULL,
  rationale {text} NOT NULL,
  confidence {text} NOT NULL CHECK (confidence IN ('low', 'medium', 'high')),
  outcome {text} CHECK (outcome IN ('success', 'failure', 'mixed', 'pending')),
  alternatives_json {text},
  context_epic_id {text} REFERENCES tasks(id),
  context_task_id {text} REFERENCES tasks(id),
  context_phase {text},
  author {text} NOT NULL,
  standing {integer} NOT NULL DEFAULT 0,
  paths_json {text} NOT NULL DEFAULT '[]',
  repeats_json {text} NOT NULL DEFAULT '[]',
  gist {text} NOT NULL,
  superseded_by_id {text},
  retracted_at {text},
  retracted_by {text},
  retraction_reason {text},
  created_at {text} NOT NULL,
  updated_at {text}
);
CREATE INDEX idx_brain_decisions_gist ON brain_decisions(gist);
CREATE INDEX idx_brain_decisions_successor ON brain_decisions(superseded_by_id) WHERE superseded_by_id IS NOT NULL;
CREATE INDEX idx_brain_decisions_current ON brain_decisions(number) WHERE superseded_by_id IS NULL AND retracted_at IS NULL;
CREATE INDEX idx_brain_decisions_epic ON brain_decisions(context_epic_id);
CREATE INDEX idx_brain_decisions_task ON brain_decisions(context_task_id);

CREATE TABLE brain_patterns (
  id {text} PRIMARY KEY,
  number {integer} NOT NULL UNIQUE,
  uid {text} NOT NULL UNIQUE,
  type {text} NOT NULL CHECK (type IN ('workflow', 'blocker', 'success', 'failure', 'optimization')),
  pattern {text} NOT NULL,
  context {text} NOT NULL,
  frequency {integer} NOT NULL DEFAULT 1,
  success_rate {real},
  impact {text} CHECK (impact IN ('low', 'medium', 'high')),
  anti_pattern {text},
  mitigation {text},
  examples_json {text},
  author {text} NOT NULL,
  standing {integer} NOT NULL DEFAULT 0,
  paths_json {text} NOT NULL DEFAULT '[]',
  repeats_json {text} NOT NULL DEFAULT '[]',
  gist {text} NOT NULL,
  superseded_by_id {text},
  retracted_at {text},
  retracted_by {text},
  retraction_reason {text},
  extracted_at {text} NOT NULL,
  updated_at {text}
);
CREATE INDEX idx_brain_patterns_gist ON brain_patterns(gist);
CREATE INDEX idx_brain_patterns_successor ON brain_patterns(superseded_by_id) WHERE superseded_by_id IS NOT NULL;
CREATE INDEX idx_brain_patterns_current ON brain_patterns(number) WHERE superseded_by_id IS NULL AND retracted_at IS NULL;

CREATE TABLE brain_learnings (
  id {text} PRIMARY KEY,
  number {integer} NOT NULL UNIQUE,
  uid {text} NOT NULL UNIQUE,
  insight {text} NOT NULL,
  source {text} NOT NULL,
  confidence {real} NOT NULL CHECK (confidence >= 0.0 AND confidence <= 1.0),
  actionable {integer} NOT NULL DEFAULT 0,
  application {text},
  applicable_types_json {text},
  author {text} NOT NULL,
  standing {integer} NOT NULL DEFAULT 0,
  paths_json {text} NOT NULL DEFAULT '[]',
  repeats_json {text} NOT NULL DEFAULT '[]',
  gist {text} NOT NULL,
  superseded_by_id {text},
  retracted_at {text},
  retracted_by {text},
  retraction_reason {text},
  created_at {text} NOT NULL,
  updated_at {text}
);
CREATE INDEX idx_brain_learnings_gist ON brain_learnings(gist);
CREATE INDEX idx_brain_learnings_successor ON brain_learnings(superseded_by_id) WHERE superseded_by_id IS NOT NULL;
CREATE INDEX idx_brain_learnings_current ON brain_learnings(number) WHERE superseded_by_id IS NULL AND retracted_at IS NULL;

CREATE TABLE brain_memory_links (
  memory_type {text} NOT NULL CHECK (memory_type IN ('decision', 'pattern', 'learning')),
  memory_id {text} NOT NULL,
  task_id {text} NOT NULL REFERENCES tasks(id) ON DELETE CASCADE,
  link_type {text} NOT NULL CHECK (link_type IN ('produced_by', 'applies_to', 'informed_by', 'contradicts')),
  created_at {text} NOT NULL,
  PRIMARY KEY (memory_type, memory_id, task_id, link_type)
) {clustered};
CREATE INDEX idx_brain_memory_links_task ON brain_memory_links(task_id, created_at);

-- Where each current memory applies, worked out from its row, so that a briefing scans no table.
CREATE TABLE brain_memory_anchors (
  anchor {text} NOT NULL,
  created_at {text} NOT NULL,
  memory_id {text} NOT NULL,
  PRIMARY KEY (anchor, created_at, memory_id)
) {clustered};
CREATE INDEX idx_brain_memory_anchors_memory ON brain_memory_anchors(memory_id);

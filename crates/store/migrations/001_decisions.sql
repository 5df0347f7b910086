-- Words in braces are spelled by each engine: see `Dialect`.

CREATE TABLE schema_meta (
  key {text} PRIMARY KEY,
  value {text} NOT NULL
) {clustered};

CREATE TABLE audit_logs (
  id {serial},
  event_type {text} NOT NULL,
  entity_type {text} NOT NULL,
  entity_id {text} NOT NULL,
  session_id {text},
  agent {text},
  details_json {text} DEFAULT '{}',
  created_at {text} NOT NULL DEFAULT {now},
  origin {text} NOT NULL,
  seq {integer} NOT NULL,
  entity_key {text} NOT NULL,
  state {text},
  hash {text} NOT NULL
);
CREATE INDEX idx_audit_event_type ON audit_logs(event_type);
CREATE INDEX idx_audit_entity ON audit_logs(entity_type, entity_id);
CREATE INDEX idx_audit_session ON audit_logs(session_id) WHERE session_id IS NOT NULL;
CREATE INDEX idx_audit_created ON audit_logs(created_at);

CREATE TABLE tasks (
  number {integer} PRIMARY KEY,
  id {text} NOT NULL UNIQUE,
  uid {text} NOT NULL UNIQUE,
  title {text} NOT NULL,
  type {text} NOT NULL,
  status {text} NOT NULL,
  reason {text},
  blocked_from {text},
  priority {text} NOT NULL,
  size {text},
  parent_id {text} REFERENCES tasks(id) DEFERRABLE INITIALLY DEFERRED,
  spec_id {text},
  labels_json {text} NOT NULL,
  files_json {text} NOT NULL,
  protocol {text},
  governed {integer} NOT NULL,
  profile {text} NOT NULL,
  claimed_by {text},
  lease {text},
  lease_expires_at {text},
  version {integer} NOT NULL,
  created_by {text} NOT NULL,
  created_at {text} NOT NULL DEFAULT {now},
  updated_at {text} NOT NULL,
  started_at {text},
  completed_at {text},
  card {text} NOT NULL,
  description {text} NOT NULL,
  acceptance_json {text} NOT NULL,
  checks_json {text} NOT NULL,
  review_json {text},
  workspace_json {text}
);
-- Holds all that ranking reads, so that `next` never opens a task's row.
CREATE INDEX idx_tasks_status ON tasks(status, card);
CREATE INDEX idx_tasks_parent_id ON tasks(parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX idx_tasks_spec_id ON tasks(spec_id) WHERE spec_id IS NOT NULL;
CREATE INDEX idx_tasks_completed_at ON tasks(completed_at) WHERE completed_at IS NOT NULL;

CREATE TABLE task_dependencies (
  task_id {text} NOT NULL REFERENCES tasks(id),
  depends_on_id {text} NOT NULL REFERENCES tasks(id),
  PRIMARY KEY (task_id, depends_on_id)
) {clustered};
CREATE INDEX idx_task_dependencies_depends_on_id ON task_dependencies(depends_on_id);

CREATE TABLE decisions (
  id {text} PRIMARY KEY,
  number {integer} NOT NULL UNIQUE,
  uid {text} NOT NULL UNIQUE,
  title {text} NOT NULL,
  status {text} NOT NULL DEFAULT 'proposed'
    CHECK(status IN ('proposed', 'accepted', 'rejected', 'superseded', 'deprecated')),
  reason {text},
  date {text},
  file_path {text} NOT NULL,
  dialect {text} NOT NULL,
  epic_id {text},
  consensus_manifest_id {text},
  supersedes_id {text} REFERENCES decisions(id) DEFERRABLE INITIALLY DEFERRED,
  superseded_by_id {text} REFERENCES decisions(id) DEFERRABLE INITIALLY DEFERRED,
  governs_json {text} NOT NULL DEFAULT '[]',
  forbid_json {text} NOT NULL DEFAULT '[]',
  keywords_json {text} NOT NULL DEFAULT '[]',
  summary {text} NOT NULL,
  approval_level {text},
  approval_channel {text},
  approved_by {text},
  accepted_by {text},
  accepted_at {text},
  awaits_reconciling {integer} NOT NULL DEFAULT 0,
  proposed_by {text},
  created_at {text} NOT NULL DEFAULT {now},
  updated_at {text},
  consequences_json {text} DEFAULT '{}',
  context {text},
  rationale {text},
  content {text} NOT NULL
);
CREATE INDEX idx_decisions_status ON decisions(status, number, approval_level);
CREATE INDEX idx_decisions_epic_id ON decisions(epic_id);
CREATE INDEX idx_decisions_awaits_reconciling ON decisions(awaits_reconciling);
CREATE INDEX idx_decisions_governs_json ON decisions({governed_paths});

CREATE TABLE decision_supersessions (
  old_id {text} NOT NULL REFERENCES decisions(id) ON DELETE CASCADE,
  new_id {text} NOT NULL REFERENCES decisions(id) ON DELETE CASCADE,
  in_effect {integer} NOT NULL,
  PRIMARY KEY (old_id, new_id)
) {clustered};
CREATE INDEX idx_decision_supersessions_new_id ON decision_supersessions(new_id);

CREATE TABLE decision_evidence (
  id {serial},
  decision_id {text} NOT NULL REFERENCES decisions(id) ON DELETE CASCADE,
  evidence_type {text} NOT NULL
    CHECK(evidence_type IN ('research', 'consensus', 'specification', 'task', 'external')),
  reference_id {text} NOT NULL,
  reference_title {text},
  relationship {text} NOT NULL DEFAULT 'supports'
    CHECK(relationship IN ('supports', 'contradicts', 'supersedes', 'implements', 'validates')),
  created_at {text} NOT NULL DEFAULT {now}
);
CREATE INDEX idx_decision_evidence_decision ON decision_evidence(decision_id);
CREATE INDEX idx_decision_evidence_ref ON decision_evidence(reference_id);

CREATE TABLE task_decisions (
  task_id {text} NOT NULL,
  decision_id {text} NOT NULL REFERENCES decisions(id) ON DELETE CASCADE,
  relationship {text} NOT NULL DEFAULT 'implements'
    CHECK(relationship IN ('implements', 'validates', 'blocked_by', 'reviews')),
  created_at {text} NOT NULL DEFAULT {now},
  retired_at {text},
  PRIMARY KEY (task_id, decision_id, relationship)
);
CREATE INDEX idx_task_decisions_decision ON task_decisions(decision_id);

CREATE TABLE document_manifest (
  id {text} PRIMARY KEY,
  number {integer} NOT NULL UNIQUE,
  uid {text} NOT NULL UNIQUE,
  file_path {text} NOT NULL,
  title {text} NOT NULL,
  date {text} NOT NULL,
  status {text} NOT NULL DEFAULT 'complete' CHECK(status IN ('complete', 'partial', 'blocked')),
  agent_type {text} NOT NULL,
  epic_id {text},
  task_id {text},
  topics_json {text} DEFAULT '[]',
  key_findings_json {text} DEFAULT '[]',
  actionable {integer} DEFAULT 0,
  needs_followup_json {text} DEFAULT '[]',
  linked_tasks_json {text} DEFAULT '[]',
  consensus_json {text},
  from_draft {integer} NOT NULL DEFAULT 0,
  created_by {text} NOT NULL,
  created_at {text} NOT NULL DEFAULT {now}
);
CREATE INDEX idx_manifest_task ON document_manifest(task_id);
CREATE INDEX idx_manifest_epic ON document_manifest(epic_id);
CREATE INDEX idx_manifest_agent_type ON document_manifest(agent_type);
CREATE INDEX idx_manifest_status ON document_manifest(status);

CREATE TABLE specifications (
  id {text} PRIMARY KEY,
  number {integer} NOT NULL UNIQUE,
  uid {text} NOT NULL UNIQUE,
  title {text} NOT NULL,
  status {text} NOT NULL,
  version {integer} NOT NULL,
  epic_id {text} NOT NULL REFERENCES tasks(id),
  decision_id {text} NOT NULL REFERENCES decisions(id) ON DELETE CASCADE,
  manifest_id {text} NOT NULL REFERENCES document_manifest(id),
  created_at {text} NOT NULL DEFAULT {now},
  updated_at {text} NOT NULL,
  content {text} NOT NULL
);
CREATE INDEX idx_specifications_epic_id ON specifications(epic_id);
CREATE INDEX idx_specifications_decision_id ON specifications(decision_id);

CREATE TABLE review_flags (
  uid {text} PRIMARY KEY,
  decision_id {text} NOT NULL REFERENCES decisions(id) ON DELETE CASCADE,
  item_id {text} NOT NULL,
  kind {text} NOT NULL,
  pauses {integer} NOT NULL,
  note {text} NOT NULL,
  resolution {text},
  created_at {text} NOT NULL DEFAULT {now},
  resolved_at {text}
);
CREATE INDEX idx_review_flags_decision_id ON review_flags(decision_id);
CREATE INDEX idx_review_flags_item_id ON review_flags(item_id) WHERE resolution IS NULL;

CREATE TABLE lifecycle_pipelines (
  id {text} PRIMARY KEY,
  epic_id {text} NOT NULL,
  profile {text} NOT NULL DEFAULT 'rcasd',
  status {text} NOT NULL DEFAULT 'active'
    CHECK(status IN ('active', 'completed', 'suspended', 'failed', 'cancelled')),
  current_stage {text},
  created_at {text} NOT NULL DEFAULT {now},
  updated_at {text}
);
CREATE UNIQUE INDEX idx_pipelines_epic ON lifecycle_pipelines(epic_id);
CREATE INDEX idx_pipelines_status ON lifecycle_pipelines(status);

CREATE TABLE lifecycle_stages (
  id {text} PRIMARY KEY,
  pipeline_id {text} NOT NULL REFERENCES lifecycle_pipelines(id) ON DELETE CASCADE,
  stage_name {text} NOT NULL
    CHECK(stage_name IN (
      'research', 'consensus', 'adr', 'specification', 'decomposition',
      'implementation', 'contribution', 'validation', 'testing', 'release'
    )),
  status {text} NOT NULL DEFAULT 'not_started'
    CHECK(status IN ('not_started', 'in_progress', 'completed', 'skipped')),
  started_at {text},
  completed_at {text},
  artifacts_json {text} DEFAULT '[]',
  agent_id {text},
  UNIQUE(pipeline_id, stage_name)
);
CREATE INDEX idx_stages_pipeline ON lifecycle_stages(pipeline_id);
CREATE INDEX idx_stages_status ON lifecycle_stages(status);

CREATE TABLE lifecycle_transitions (
  id {serial},
  pipeline_id {text} NOT NULL REFERENCES lifecycle_pipelines(id) ON DELETE CASCADE,
  from_stage {text},
  to_stage {text} NOT NULL,
  from_status {text},
  to_status {text} NOT NULL,
  reason {text},
  triggered_by {text},
  created_at {text} NOT NULL DEFAULT {now}
);
CREATE INDEX idx_transitions_pipeline ON lifecycle_transitions(pipeline_id);

CREATE TABLE lifecycle_gate_results (
  id {serial},
  pipeline_id {text} NOT NULL REFERENCES lifecycle_pipelines(id) ON DELETE CASCADE,
  stage_name {text} NOT NULL,
  gate_status {text} NOT NULL CHECK(gate_status IN ('pass', 'fail', 'warn')),
  enforcement_mode {text} NOT NULL CHECK(enforcement_mode IN ('strict', 'advisory', 'off')),
  missing_prerequisites_json {text} DEFAULT '[]',
  message {text},
  created_at {text} NOT NULL DEFAULT {now}
);
CREATE INDEX idx_gate_results_pipeline ON lifecycle_gate_results(pipeline_id);

CREATE TABLE lifecycle_evidence (
  id {serial},
  pipeline_id {text} NOT NULL REFERENCES lifecycle_pipelines(id) ON DELETE CASCADE,
  stage_name {text} NOT NULL,
  evidence_type {text} NOT NULL
    CHECK(evidence_type IN ('input', 'output', 'decision', 'task', 'artifact')),
  reference_id {text} NOT NULL,
  reference_title {text},
  created_at {text} NOT NULL DEFAULT {now}
);
CREATE INDEX idx_lifecycle_evidence_pipeline ON lifecycle_evidence(pipeline_id);
CREATE INDEX idx_lifecycle_evidence_stage ON lifecycle_evidence(stage_name);

CREATE TABLE approvers (
  fingerprint {text} PRIMARY KEY,
  name {text} NOT NULL,
  public_key {text} NOT NULL,
  added_at {text} NOT NULL,
  removed_at {text}
) {clustered};

CREATE TABLE approvals (
  id {text} PRIMARY KEY,
  action {text} NOT NULL,
  level {text} NOT NULL,
  channel {text} NOT NULL,
  approver {text} NOT NULL,
  created_at {text} NOT NULL DEFAULT {now},
  signature {text},
  statement_json {text} NOT NULL
);

CREATE TABLE approval_subjects (
  subject_uid {text} NOT NULL,
  approval_id {text} NOT NULL REFERENCES approvals(id),
  PRIMARY KEY (subject_uid, approval_id)
) {clustered};

CREATE TABLE approval_requests (
  action {text} NOT NULL,
  subject {text} NOT NULL,
  summary {text} NOT NULL,
  command {text} NOT NULL,
  requested_by {text} NOT NULL,
  created_at {text} NOT NULL DEFAULT {now},
  PRIMARY KEY (action, subject)
);

CREATE TABLE compliance (
  id {serial},
  source_id {text} NOT NULL,
  source_type {text} NOT NULL DEFAULT 'subagent',
  compliance_pass_rate {real},
  rule_adherence_score {real},
  violation_count {integer} DEFAULT 0,
  violation_severity {text} DEFAULT 'none' CHECK(violation_severity IN ('none', 'warning', 'error')),
  manifest_integrity {text} DEFAULT 'valid' CHECK(manifest_integrity IN ('valid', 'violations_found')),
  agent_type {text},
  validation_score {integer},
  violations_json {text} DEFAULT '[]',
  context_json {text} DEFAULT '{}',
  created_at {text} NOT NULL DEFAULT {now}
);
CREATE INDEX idx_compliance_source ON compliance(source_id);
CREATE INDEX idx_compliance_created ON compliance(created_at);

CREATE TABLE token_usage (
  id {serial},
  event_type {text} NOT NULL
    CHECK(event_type IN (
      'manifest_read', 'full_file_read', 'skill_inject', 'prompt_build', 'manifest_query', 'file_read',
      'protocol_inject', 'spawn_output', 'spawn_complete', 'session_start', 'session_end'
    )),
  estimated_tokens {integer} NOT NULL,
  source {text},
  task_id {text},
  session_id {text},
  context_json {text} DEFAULT '{}',
  created_at {text} NOT NULL DEFAULT {now}
);
CREATE INDEX idx_token_usage_event ON token_usage(event_type);
CREATE INDEX idx_token_usage_session ON token_usage(session_id);
CREATE INDEX idx_token_usage_created ON token_usage(created_at);

{search_index};

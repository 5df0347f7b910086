ALTER TABLE compliance ADD COLUMN uid {text};
CREATE UNIQUE INDEX idx_compliance_uid ON compliance(uid);

ALTER TABLE token_usage ADD COLUMN uid {text};
CREATE UNIQUE INDEX idx_token_usage_uid ON token_usage(uid);

-- A detached pipeline is history that governs no task: its epic is gone, or goes by another pipeline.
ALTER TABLE lifecycle_pipelines ADD COLUMN detached {integer} NOT NULL DEFAULT 0;
DROP INDEX IF EXISTS idx_pipelines_epic;
CREATE UNIQUE INDEX idx_pipelines_epic ON lifecycle_pipelines(epic_id) WHERE detached = 0;

ALTER TABLE compliance ADD COLUMN uid {text};
CREATE UNIQUE INDEX idx_compliance_uid ON compliance(uid);

ALTER TABLE token_usage ADD COLUMN uid {text};
CREATE UNIQUE INDEX idx_token_usage_uid ON token_usage(uid);

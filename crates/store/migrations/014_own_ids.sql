ALTER TABLE decisions ADD COLUMN part {text};
ALTER TABLE decisions ADD COLUMN own_id {text};
ALTER TABLE decisions ADD COLUMN unknown_status {text};
-- A list of decisions reads these without loading any text.
CREATE INDEX idx_decisions_marks ON decisions(id, own_id, unknown_status);

ALTER TABLE decisions ADD COLUMN rules_json {text};
ALTER TABLE decisions ADD COLUMN scope_json {text};

-- Every edit that an agent makes asks for these two.
CREATE INDEX idx_decisions_with_rules ON decisions(status) WHERE rules_json IS NOT NULL;
CREATE INDEX idx_decisions_stubs ON decisions({decision_stubs});

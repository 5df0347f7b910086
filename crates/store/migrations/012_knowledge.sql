ALTER TABLE brain_decisions ADD COLUMN cites_json {text};
ALTER TABLE brain_patterns ADD COLUMN cites_json {text};
ALTER TABLE brain_learnings ADD COLUMN cites_json {text};

-- Worked out from the titles of open and cancelled tasks, so that a new task finds its like in one look-up.
CREATE TABLE task_title_keys (
  title_key {integer} NOT NULL,
  number {integer} NOT NULL,
  PRIMARY KEY (title_key, number)
) {clustered};

CREATE TABLE number_blocks (
    kind {text} NOT NULL,
    first_number {integer} NOT NULL,
    last_number {integer} NOT NULL,
    holder {text} NOT NULL,
    PRIMARY KEY (kind, first_number)
) {clustered};
CREATE TABLE refused_entries (
    uid {text} PRIMARY KEY,
    agent {text},
    summary {text} NOT NULL,
    reason {text} NOT NULL,
    content {text} NOT NULL,
    created_at {text} NOT NULL
) {clustered};
CREATE TABLE offered_entries (uid {text} PRIMARY KEY) {clustered};
CREATE TABLE allowed_commands (digest {text} PRIMARY KEY) {clustered};
ALTER TABLE brain_decisions ADD COLUMN private {integer};
ALTER TABLE brain_patterns ADD COLUMN private {integer};
ALTER TABLE brain_learnings ADD COLUMN private {integer};

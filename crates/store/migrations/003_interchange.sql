CREATE TABLE originals (
  uid {text} PRIMARY KEY,
  source {text} NOT NULL,
  old_id {text},
  digest {text} NOT NULL,
  fields_json {text} NOT NULL
) {clustered};

CREATE TABLE aliases (
  alias {text} NOT NULL,
  uid {text} NOT NULL,
  entity {text} NOT NULL,
  PRIMARY KEY (alias, uid)
) {clustered};
CREATE INDEX idx_aliases_uid ON aliases(uid);

CREATE TABLE merge_bases (
  uid {text} PRIMARY KEY,
  hashes_json {text} NOT NULL,
  edits_json {text} NOT NULL
);

CREATE TABLE imported_proofs (
  key {text} PRIMARY KEY
) {clustered};

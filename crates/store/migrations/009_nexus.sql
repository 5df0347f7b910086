CREATE TABLE remote_links (
  uid {text} PRIMARY KEY,
  task_id {text} NOT NULL REFERENCES tasks(id),
  tie {text} NOT NULL,
  project_id {text} NOT NULL,
  target_uid {text} NOT NULL,
  project_name {text} NOT NULL,
  target_number {integer} NOT NULL,
  title {text} NOT NULL,
  created_at {text} NOT NULL,
  retired_at {text}
);
CREATE INDEX idx_remote_links_task ON remote_links(task_id);
CREATE INDEX idx_remote_links_open ON remote_links(task_id) WHERE retired_at IS NULL;

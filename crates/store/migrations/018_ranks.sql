CREATE TABLE task_ranks (
    number {integer} PRIMARY KEY,
    weight {integer} NOT NULL,
    created_minute {integer} NOT NULL,
    unblocks {integer} NOT NULL,
    timed_until {integer} NOT NULL
);
CREATE INDEX idx_task_ranks_order ON task_ranks(weight, created_minute, number);
CREATE INDEX idx_task_ranks_timed ON task_ranks(timed_until) WHERE timed_until > 0;
CREATE INDEX idx_tasks_bugs ON tasks(status, card) WHERE type = 'bug';

CREATE TABLE task_ranks (
    number {integer} PRIMARY KEY,
    weight {integer},
    created_minute {integer} NOT NULL,
    unblocks {integer} NOT NULL
);
CREATE INDEX idx_task_ranks_order ON task_ranks(weight, created_minute, number);
CREATE INDEX idx_tasks_bugs ON tasks(status, card) WHERE type = 'bug';

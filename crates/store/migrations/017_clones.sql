ALTER TABLE tasks ADD COLUMN claimed_in {text};
ALTER TABLE tasks ADD COLUMN handed_off_at {text};
CREATE TABLE clone_writes (
    created_at {text} NOT NULL,
    clone_id {text} NOT NULL,
    account {text} NOT NULL,
    PRIMARY KEY (created_at, clone_id)
) {clustered};

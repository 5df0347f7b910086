CREATE TABLE remarks (
    uid {text} PRIMARY KEY,
    subject_uid {text} NOT NULL,
    kind {text} NOT NULL,
    text {text} NOT NULL,
    author {text} NOT NULL,
    recipient {text},
    reviewed {text},
    created_at {text} NOT NULL
);
CREATE INDEX idx_remarks_subject ON remarks(subject_uid);

-- A decision's text fills its page, so a list of a thousand would otherwise read a thousand pages.
CREATE INDEX idx_decisions_lines ON decisions({decision_lines});

-- Only SQLite changes: its index gets the layout that `engine/sqlite_search.rs` describes.
{search_postings};

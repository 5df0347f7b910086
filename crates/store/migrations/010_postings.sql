-- Only SQLite changes: its index gets the layout that `engine/sqlite_search.rs` describes.
{search_postings};

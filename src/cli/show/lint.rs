//! Commands that check the record, and score how agents keep to it.

//! `cleo doctor`.

//! Records for the tests of this crate.

use crate::task::{Task, TaskStatus};
use crate::{Numbered, TaskId, Timestamp, Uid};

pub fn at(seconds: i64) -> Timestamp {
    Timestamp::from_millis(seconds * 1_000)
}

pub fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}

/// A plain task that is ready.
pub fn task(number: u32) -> Task {
    Task {
        id: TaskId::from_number(number),
        uid: Uid::from_u128(number.into()),
        title: "Write the schema".into(),
        kind: Default::default(),
        status: TaskStatus::Ready,
        reason: None,
        blocked_from: None,
        priority: Default::default(),
        size: None,
        parent: None,
        spec_id: None,
        labels: Vec::new(),
        files: Vec::new(),
        protocol: None,
        governed: false,
        profile: Default::default(),
        assignee: None,
        not_before: None,
        claimed_by: None,
        claimed_in: None,
        handed_off_lease: None,
        lease: None,
        lease_expires_at: None,
        version: 1,
        created_by: "ann".into(),
        created_at: at(0),
        updated_at: at(0),
        started_at: None,
        completed_at: None,
        description: String::new(),
        acceptance: Vec::new(),
        checks: Vec::new(),
        review: None,
        workspace: None,
    }
}

//! The project itself: its rules, its approvers, its journal and what waits for its people.

pub mod activity;
pub mod approver_notes;
pub mod approvers;
pub mod backup;
pub mod doctor;
pub mod help;
pub mod inbox;
pub mod init;
pub mod journal;
pub mod policy;
pub mod rebuild;
pub mod restore;
pub mod status;
pub mod store_move;
pub mod verify;

use serde_json::Value;

use crate::calling::{Call, Cleo, Reply};
use crate::prelude::*;
use crate::project::Project;

pub const OPERATIONS: crate::calling::Domain = &[
    help::OPERATIONS,
    status::OPERATIONS,
    inbox::OPERATIONS,
    activity::OPERATIONS,
    journal::OPERATIONS,
    verify::OPERATIONS,
    policy::OPERATIONS,
    approvers::OPERATIONS,
    backup::OPERATIONS,
    restore::OPERATIONS,
    doctor::OPERATIONS,
    rebuild::OPERATIONS,
    store_move::OPERATIONS,
];

/// Like [`Cleo::call`], but the doctor, a rebuild and a restore also answer where the store does not open.
pub fn call(cleo: &Cleo, name: &str, params: Value, call: Call) -> Reply<Value> {
    let is = |operation: &dyn AnyOperation| {
        operation.declaration().name == name && operation.check(params.clone()).is_ok()
    };
    if is(&doctor::DOCTOR) {
        doctor::doctor(cleo).and_then(|diagnosis| Ok(json!(diagnosis)))
    } else if is(&rebuild::REBUILD) {
        rebuild::rebuild(cleo, call).and_then(|rebuilt| Ok(json!(rebuilt)))
    } else if is(&restore::RESTORE) && Project::find(cleo.start()).is_ok() {
        let path = params["path"].as_str().map(Into::into);
        restore::restore(cleo, restore::Restore { path }, call).and_then(|restored| {
            serde_json::to_value(restored)
                .map_err(|cause| Code::GeneralError.because(cause.to_string()))
        })
    } else {
        cleo.call(name, params, call)
    }
}

//! What extensions add to the doctor's checks.

use std::path::Path;
use std::sync::OnceLock;

use super::Finding;
use crate::prelude::*;

pub trait Examiner: Sync {
    /// Asked also where the store does not open.
    fn examine_files(&self, root: &Path) -> Vec<Finding>;

    fn examine_records(&self, _: &Query) -> Vec<Finding> {
        Vec::new()
    }

    /// What whoever runs `cleo init` here should hear at once.
    fn warning_at_init(&self, _root: &Path) -> Option<String> {
        None
    }
}

pub(crate) static EXAMINERS: OnceLock<&[&dyn Examiner]> = OnceLock::new();

pub(crate) fn examiners() -> impl Iterator<Item = &'static dyn Examiner> {
    EXAMINERS.get().copied().unwrap_or_default().iter().copied()
}

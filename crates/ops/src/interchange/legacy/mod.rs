//! `cleo migrate`: the files of the first CLEO.

use std::path::{Path, PathBuf};

use cleo_formats::legacy;

use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[];

/// The legacy files that are present and not yet retired, each by its path from `root`.
pub fn unmigrated_files(root: &Path) -> Vec<PathBuf> {
    let files = legacy::find(root).into_iter();
    files.map(|file| file.path.into()).collect()
}

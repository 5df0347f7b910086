//! Pointing out files of the first CLEO that have not been migrated.

use std::path::Path;

use cleo_core::admin::doctor::{Check, Examiner, Finding};
use cleo_core::prelude::*;
use cleo_formats::legacy;

pub struct Leftovers;

impl Examiner for Leftovers {
    fn examine_files(&self, root: &Path) -> Vec<Finding> {
        let files = legacy::find(root);
        let names: Vec<_> = files.iter().map(|file| file.path.as_str()).collect();
        Vec::from_iter((!names.is_empty()).then(|| {
            Check::Legacy.fault(
                format!(
                    "cleo does not read what has been written to {}",
                    names.join(", ")
                ),
                "run `cleo migrate`, and stop whatever still writes there",
            )
        }))
    }

    fn warning_at_init(&self, root: &Path) -> Option<String> {
        let files = legacy::find(root);
        files.first().map(|first| {
            format!(
                "found {} of the first CLEO, such as {}; run `cleo migrate` before adding tasks, so that the old ones keep their numbers",
                counted(files.len(), "file"),
                first.path
            )
        })
    }
}

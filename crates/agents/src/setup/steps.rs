//! Changes to several files, made all or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use cleo_core::prelude::*;
use cleo_core::system::{files, platform};

pub(super) enum Step {
    /// None is no file.
    Replace {
        file: PathBuf,
        old: Option<Vec<u8>>,
        new: Option<Vec<u8>>,
        is_program: bool,
    },
    Rename {
        from: PathBuf,
        to: PathBuf,
    },
}

pub(super) fn take_all(steps: &[Step]) -> Result<()> {
    for (done, step) in steps.iter().enumerate() {
        if let Err(error) = step.take() {
            // The first failure is the one to report.
            steps[..done]
                .iter()
                .rev()
                .for_each(|step| drop(step.undo()));
            return Err(error);
        }
    }
    Ok(())
}

impl Step {
    fn take(&self) -> Result<()> {
        match self {
            Self::Replace {
                file,
                new,
                is_program,
                ..
            } => put(file, new.as_deref(), *is_program),
            Self::Rename { from, to } => rename(from, to),
        }
    }

    fn undo(&self) -> Result<()> {
        match self {
            Self::Replace {
                file,
                old,
                is_program,
                ..
            } => put(file, old.as_deref(), *is_program),
            Self::Rename { from, to } => rename(to, from),
        }
    }
}

fn put(file: &Path, content: Option<&[u8]>, is_program: bool) -> Result<()> {
    let Some(content) = content else {
        return files::remove(file);
    };
    files::write(file, content)?;
    if is_program && !platform::is_executable(file) {
        platform::make_executable(file)
            .map_err(|cause| Error::file("make executable", file, cause))?;
    }
    Ok(())
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).map_err(|cause| Error::file("move", from, cause))
}

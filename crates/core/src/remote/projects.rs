//! Reaching the projects that links lead to.

use std::sync::OnceLock;

use cleo_model::nexus::{ProjectName, Registration};

use crate::prelude::*;

/// Knows the user's projects, and how to read each.
pub trait OtherProjects: Sync {
    fn registered(&self) -> Result<Vec<Registration>>;

    fn named(&self, name: &ProjectName) -> Result<Registration>;

    /// Calls `read` once with the project's store, or fails.
    fn visit(
        &self,
        project: &Registration,
        read: &mut dyn FnMut(&Reader) -> Result<()>,
    ) -> Result<()>;
}

pub(crate) static OTHER_PROJECTS: OnceLock<&dyn OtherProjects> = OnceLock::new();

fn installed() -> Result<&'static dyn OtherProjects> {
    OTHER_PROJECTS.get().copied().ok_or_else(out_of_reach)
}

fn out_of_reach() -> Error {
    Code::NexusProjectNotFound.because("this program cannot read other projects")
}

pub(super) fn registered() -> Result<Vec<Registration>> {
    installed()?.registered()
}

pub(super) fn named(name: &ProjectName) -> Result<Registration> {
    installed()?.named(name)
}

pub(super) fn visit<T>(
    project: &Registration,
    mut read: impl FnMut(&Reader) -> Result<T>,
) -> Result<T> {
    let mut found = None;
    installed()?.visit(project, &mut |db| {
        found = Some(read(db)?);
        Ok(())
    })?;
    found.ok_or_else(out_of_reach)
}

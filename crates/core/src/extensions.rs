//! All that the core is told about the crates built on it.

use crate::admin::doctor::{self, Examiner};
use crate::calling::{self, Domain, Observer};
use crate::interchange::exchange::{self, OtherFormats};
use crate::remote::projects::{self, OtherProjects};
use crate::tasks::change_check::{self, ChangeCheck};

pub struct Extensions {
    /// The core's and the extensions', in the order in which they are listed.
    pub operations: &'static [Domain],
    pub observers: &'static [&'static dyn Observer],
    pub examiners: &'static [&'static dyn Examiner],
    pub change_check: &'static dyn ChangeCheck,
    pub other_formats: &'static dyn OtherFormats,
    pub other_projects: &'static dyn OtherProjects,
}

impl Extensions {
    /// For the whole process, before its first call. Only the first installation counts.
    pub fn install(self) {
        calling::DOMAINS.get_or_init(|| self.operations);
        calling::OBSERVERS.get_or_init(|| self.observers);
        doctor::EXAMINERS.get_or_init(|| self.examiners);
        change_check::CHANGE_CHECK.get_or_init(|| self.change_check);
        exchange::OTHER_FORMATS.get_or_init(|| self.other_formats);
        projects::OTHER_PROJECTS.get_or_init(|| self.other_projects);
    }
}

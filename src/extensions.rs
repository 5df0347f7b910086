//! Puts the core and its extensions together.

use cleo_core::{
    Extensions, admin, decisions, interchange, memory, pipeline, search, session, sharing, tasks,
};

pub fn install() {
    let extensions = Extensions {
        operations: &[
            tasks::OPERATIONS,
            session::OPERATIONS,
            decisions::OPERATIONS,
            pipeline::OPERATIONS,
            memory::OPERATIONS,
            cleo_check::OPERATIONS,
            cleo_reason::OPERATIONS,
            admin::OPERATIONS,
            cleo_trackers::OPERATIONS,
            interchange::OPERATIONS,
            sharing::OPERATIONS,
            search::OPERATIONS,
            cleo_run::OPERATIONS,
            cleo_run::orchestrate::OPERATIONS,
            cleo_lint::OPERATIONS,
            cleo_learning::OPERATIONS,
            cleo_nexus::OPERATIONS,
            cleo_agents::OPERATIONS,
        ],
        observers: &[
            &cleo_lint::scoring::Scorer,
            &cleo_learning::adapt::Forewarner,
            &cleo_agents::unheard::MissingHooks,
        ],
        examiners: &[
            &cleo_agents::HookExaminer,
            &cleo_trackers::legacy::Leftovers,
        ],
        change_check: &cleo_agents::TaskChange,
        other_formats: &cleo_trackers::Trackers,
        other_projects: &cleo_nexus::RegisteredProjects,
    };
    extensions.install();
}

//! The project at a glance, and which store is in use.

use std::collections::{BTreeMap, BTreeSet};

use cleo_model::Keyword;
use cleo_model::decision::DecisionStatus;
use cleo_model::pipeline::PipelineStatus;
use cleo_model::task::TaskStatus;
use cleo_store::DecisionFilter;

use super::inbox;
use crate::calling::Nothing;
use crate::pipeline::read::{self, PipelineView};
use crate::prelude::*;
use crate::sharing::standing::{self, Sharing};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&STATUS];

pub const STATUS: Operation<Nothing, Status> =
    Operation::query("admin.status", Tier::Lifecycle, status)
        .help("The project at a glance, and the store in use");

const PIPELINES_SHOWN: u32 = 10;

results! {
    pub struct Status {
        pub root: String,
        pub store: String,
        pub project_id: Uid,
        pub decisions: BTreeMap<DecisionStatus, usize>,
        pub tasks: BTreeMap<TaskStatus, u32>,
        pub waiting_for_a_person: usize,
        /// Null unless the project is shared.
        pub sharing: Option<Sharing>,
        /// The running ones, latest change first.
        pub pipelines: Page<PipelineView>,
    }
}

pub(crate) fn running_pipelines(db: &Reader, most: u32) -> Result<Page<PipelineView>> {
    let mut running = db.pipelines(None)?;
    running.retain(|pipeline| pipeline.is_running());
    let mut epics = db.cards(&Vec::from_iter(running.iter().map(|it| it.epic_id)))?;
    epics.retain(|epic| epic.status.is_terminal());
    let finished = BTreeSet::from_iter(epics.iter().map(|epic| epic.id));
    // A suspended one waits for a person, whatever became of its epic.
    running.retain(|it| it.status == PipelineStatus::Suspended || !finished.contains(&it.epic_id));
    running.sort_by_key(|pipeline| std::cmp::Reverse(pipeline.updated_at));
    Page::cut(running, Window::first(most)).convert(|shown| {
        shown
            .into_iter()
            .map(|pipeline| read::view(db, pipeline))
            .collect()
    })
}

fn status(cx: &Query, _: Nothing) -> Result<Status> {
    let mut decisions = BTreeMap::new();
    for &status in DecisionStatus::ALL {
        let filter = DecisionFilter {
            status: Some(status),
            ..DecisionFilter::default()
        };
        decisions.insert(status, cx.db.decisions(&filter, Window::first(0))?.total);
    }
    Ok(Status {
        root: cx.project.root.display().to_string(),
        store: cx.db.address(),
        project_id: cx.project.config.project_id,
        decisions,
        tasks: cx.db.task_counts()?.into_iter().collect(),
        waiting_for_a_person: inbox::waiting(cx.db)?.len(),
        sharing: standing::of(cx)?,
        pipelines: running_pipelines(cx.db, PIPELINES_SHOWN)?,
    })
}

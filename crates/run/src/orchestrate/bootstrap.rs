//! What whoever takes over the handing out of work must know.

use cleo_core::prelude::*;
use cleo_core::session::briefing::Briefing;
use cleo_core::session::budget::{self, BYTES_PER_TOKEN, Section};
use cleo_core::tasks::{ground, hierarchy};
use cleo_model::task::{Task, TaskStatus, TaskType};
use cleo_store::TaskFilter;

use super::plan::{self, OfEpic, Step};
use super::registry;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&BOOTSTRAP];

pub const BOOTSTRAP: Operation<Bootstrap, Briefing> =
    Operation::query("orchestrate.bootstrap", Tier::Rare, bootstrap)
        .help("What a new orchestrator must know of the project or an epic, within a budget")
        .example(r#"{"epicId":"T001","budget":800}"#);

const DEFAULT_BUDGET: u32 = 800;
const MOST_EPICS: u32 = 20;

params! {
    pub struct Bootstrap {
        /// Without it, the open epics are listed.
        pub epic_id: Option<TaskId>,
        /// In tokens of 4 bytes; 800 unless given.
        pub budget: Option<u32>,
    }
}

fn bootstrap(cx: &Query, args: Bootstrap) -> Result<Briefing> {
    let budget = budget::tokens(args.budget, DEFAULT_BUDGET)?;
    let mut sections = match args.epic_id {
        Some(epic) => of_epic(cx, epic)?,
        None => vec![open_epics(cx.db)?],
    };

    let running = cx.db.open_tries()?.into_iter().map(|one| {
        let so_far = cx.now().since(one.started_at).roughly();
        format!("{} by {}, for {so_far}", one.task_id, one.agent)
    });
    let agents = registry::with_load(cx.db)?.into_iter().map(|it| {
        let (name, capacity) = (it.agent.name, it.agent.capacity);
        format!("{name}: {} of {capacity} slots free", it.free)
    });
    let epic = args.epic_id.map_or("EPIC".into(), |id| id.to_string());
    let how = format!(
        "`cleo waves {epic}` shows the plan, `cleo run {epic}` carries it out, \
         and `cleo inbox` lists what only a person can do"
    );
    sections.extend([
        Section::new("Running", running.collect()),
        Section::new("Agents", agents.collect()),
        Section::new("Next", vec![how]),
    ]);

    let (text, left_out) = budget::fit(&sections, budget as usize * BYTES_PER_TOKEN);
    Ok(Briefing {
        tokens: text.len().div_ceil(BYTES_PER_TOKEN),
        text,
        left_out: left_out.into_iter().collect(),
    })
}

fn with_progress(db: &Reader, epic: &Task) -> Result<String> {
    let hierarchy::Progress { done, total } = hierarchy::progress(db, epic.id)?;
    Ok(format!("{}: {done} of {total} done", epic.name()))
}

fn open_epics(db: &Reader) -> Result<Section> {
    let filter = TaskFilter {
        kind: Some(TaskType::Epic),
        only_open: true,
        ..TaskFilter::default()
    };
    let epics = db.tasks(&filter, Window::first(MOST_EPICS))?;
    let lines = epics.items.iter().map(|epic| with_progress(db, epic));
    Ok(Section::new("Open epics", lines.collect::<Result<_>>()?).out_of(epics.total))
}

fn of_epic(cx: &Query, epic_id: TaskId) -> Result<Vec<Section>> {
    let plan = plan::analyze(cx, OfEpic { epic_id })?;
    let epic = cx.db.task(epic_id)?;

    let mut summary = vec![with_progress(cx.db, &epic)?];
    if plan.open_tasks > 0 {
        let path = joined(plan.critical_path.tasks.iter().map(|step| step.id));
        let waves = counted(plan.waves.len(), "wave");
        summary.push(format!("{waves} left; the critical path is {path}"));
    }

    let steps = || plan.waves.iter().flat_map(|wave| &wave.tasks);
    let ready = steps().filter(|step| step.ready);
    let ready = ready.map(|step| format!("{} {}", step.id, step.title));
    let decisions = ground::decisions_to_read(cx.db, &epic)?.into_iter();
    let decisions = decisions.map(|it| format!("{} {} ({})", it.id, it.title, it.status));
    Ok(vec![
        Section::new("Epic", summary).vital(),
        Section::new("Ready", ready.collect()),
        Section::new("Held", steps().filter_map(held).collect()),
        Section::new("Decisions", decisions.collect()),
    ])
}

fn held(step: &Step) -> Option<String> {
    let is_moving = step.status == TaskStatus::Ready || step.status.is_leased();
    match step.holds.first() {
        Some(hold) => Some(format!("{} {hold}", step.id)),
        None => (!is_moving).then(|| format!("{} is {}", step.id, step.status)),
    }
}

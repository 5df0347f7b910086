//! Specifications.

use cleo_core::calling::Page;
use cleo_core::pipeline::spec::{SpecSummary, SpecView};
use cleo_model::gate::way_to_activate;
use cleo_model::prose::clipped;
use cleo_model::spec::SpecStatus;

use super::{Lines, page, tasks};

fn next_step(view: &SpecView) -> Option<String> {
    let id = view.spec.id;
    match (view.flags.first(), view.spec.status) {
        (Some(flag), _) => Some(format!(
            "a person runs `cleo reconcile {}`",
            flag.decision_id
        )),
        (None, SpecStatus::Draft) => Some(way_to_activate(id, view.awaits_rework)),
        (None, SpecStatus::Active) if view.tasks.is_empty() => {
            Some(format!("cleo decompose {id} TASK..."))
        }
        _ => None,
    }
}

pub fn changed(view: &SpecView) -> Lines {
    let spec = &view.spec;
    let mut lines = Lines::one(format!(
        "{} {} is {}, on {}, in the epic {}.",
        spec.id, spec.title, spec.status, spec.decision_id, spec.epic_id
    ));
    lines.table("  ", view.tasks.iter().map(tasks::row));
    next_step(view)
        .into_iter()
        .for_each(|step| lines.next(step));
    lines
}

pub fn detail(view: &SpecView) -> Lines {
    let spec = &view.spec;
    let mut lines = Lines::one(format!("{} {}", spec.id, spec.title));
    lines.field(
        "status",
        format!("{}, version {}", spec.status, spec.version),
    );
    lines.field(
        "decision",
        format!(
            "{} {} ({})",
            view.decision.id, view.decision.title, view.decision.status
        ),
    );
    lines.field("epic", spec.epic_id);
    view.flags
        .iter()
        .for_each(|flag| lines.field("flagged", &flag.note));
    lines.blank();
    lines.indented("", &spec.content);
    lines.append(super::decision::remarks(&view.remarks));
    lines.blank();
    lines.table("", view.tasks.iter().map(tasks::row));
    next_step(view)
        .into_iter()
        .for_each(|step| lines.next(step));
    lines
}

pub(super) fn row(spec: &SpecSummary) -> [String; 5] {
    let flag = if spec.needs_review {
        "needs review"
    } else {
        ""
    };
    [
        spec.id.to_string(),
        clipped(&spec.title, 70),
        spec.status.to_string(),
        format!("on {}", spec.decision_id),
        flag.into(),
    ]
}

pub fn list(specs: &Page<SpecSummary>) -> Lines {
    page(specs, "No specification matches.", row)
}

//! What crosses projects.

use cleo_core::calling::Page;
use cleo_core::remote::reconcile::Reconciled;
use cleo_core::remote::status::LinkView;
use cleo_model::Keyword;
use cleo_model::cascade::Resolution;
use cleo_model::prose::{clipped, counted, joined};
use cleo_nexus::find::Found;
use cleo_nexus::insights::{Cited, Insights};
use cleo_nexus::registry::Listed;
use cleo_nexus::transfer::Transferred;

use super::{Lines, more, page};

const MOST_CASES_SHOWN: usize = 5;

fn access(project: &Listed) -> &'static str {
    if project.writable {
        "writable"
    } else {
        "read-only"
    }
}

pub fn registered(projects: &Page<Listed>) -> Lines {
    let mut lines = Lines::new();
    for project in &projects.items {
        let name = &project.name;
        lines.add(format!(
            "Registered {} as {name}, {}.",
            project.path,
            access(project)
        ));
        lines.next(format!(
            "cleo nexus find WORDS; in another project, cleo add TITLE --depends {name}:T001 --decision {name}:ADR-001"
        ));
    }
    lines
}

pub fn removed(projects: &Page<Listed>) -> Lines {
    let names = joined(projects.items.iter().map(|project| &project.name));
    Lines::one(format!(
        "Removed {names} from the registry. Work that is linked to it waits until it is registered again."
    ))
}

pub fn projects(projects: &Page<Listed>) -> Lines {
    let when_empty = "No project is registered. Run `cleo nexus register NAME` in each.";
    let mut lines = page(projects, when_empty, |project| {
        let store = project.store.clone();
        let server = store.filter(|store| store.starts_with("postgres"));
        let unreadable = project.fault.as_ref().map(|_| "CANNOT BE READ".into());
        [
            project.name.to_string(),
            access(project).into(),
            project.path.clone(),
            unreadable.or(server).unwrap_or_default(),
        ]
    });
    for fault in projects
        .items
        .iter()
        .filter_map(|project| project.fault.as_ref())
    {
        lines.blank();
        lines.indented("  ", fault);
    }
    lines
}

pub fn found(found: &Page<Found>) -> Lines {
    let mut lines = Lines::new();
    for Found {
        project,
        reference,
        record,
    } in &found.items
    {
        let successors = joined(record.superseded_by.iter().map(|id| project.with(id)));
        let by = if successors.is_empty() { "" } else { " by " };
        let title = clipped(&record.title, 100);
        lines.add(format!(
            "{reference}  {title} ({}{by}{successors})",
            record.status
        ));
        lines.indented("    ", &record.snippet);
    }
    lines.add_if((found.total == 0).then_some("Nothing matches."));
    lines.add_if(more(found));
    lines
}

pub fn transferred(transferred: &Transferred) -> Lines {
    let Transferred { from, to, arrivals } = transferred;
    let added = counted(arrivals.added, "record");
    let mut lines = Lines::one(format!("Transferred {added} from {from} to {to}."));
    let rows = arrivals.items.iter().map(|item| {
        let fate = match (item.added, item.proposed) {
            (false, _) => "was there already",
            (true, true) => "proposed",
            (true, false) => "added",
        };
        [
            format!("{} → {}", from.with(&item.origin.id), to.with(&item.id)),
            fate.into(),
            clipped(&item.title, 80),
        ]
    });
    lines.table("  ", rows);
    if let Some(proposal) = arrivals.items.iter().find(|item| item.proposed) {
        lines.next(format!(
            "in {to}, a person runs `cleo adr accept {}`",
            proposal.id
        ));
    }
    lines
}

fn cited(record: &Cited) -> [String; 2] {
    [
        record.project.with(&record.id).to_string(),
        clipped(&record.text, 100),
    ]
}

pub fn insights(insights: &Insights) -> Lines {
    let Insights {
        projects,
        blockers,
        conflicts,
    } = insights;
    let mut lines = Lines::one(format!(
        "{}: {}, {}.",
        counted(*projects, "project"),
        counted(blockers.total, "recurring blocker"),
        counted(conflicts.total, "possible conflict")
    ));
    for blocker in &blockers.items {
        lines.blank();
        let cases = counted(blocker.cases.len(), "case");
        lines.add(format!(
            "Recurs in {} ({cases}):",
            joined(&blocker.projects)
        ));
        lines.table("  ", blocker.cases.iter().take(MOST_CASES_SHOWN).map(cited));
    }
    for conflict in &conflicts.items {
        lines.blank();
        lines.add(format!("May conflict, since {}:", conflict.reason));
        lines.table("  ", [&conflict.first, &conflict.second].map(cited));
    }
    lines
}

pub fn linked(link: &LinkView) -> String {
    let standing = match link.standing {
        cleo_model::nexus::Standing::Met => "accepted",
        other => other.as_str(),
    };
    format!("{} {} ({standing})", link.target, link.title)
}

pub fn reconciled(reconciled: &Reconciled) -> Lines {
    let id = &reconciled.id;
    let mut lines = Lines::one(match reconciled.remaining {
        0 => format!("{id} is reconciled."),
        left => format!("{id} still flags {}.", counted(left, "item")),
    });
    for resolution in Resolution::ALL {
        let items = (reconciled.resolved.iter()).filter(|item| item.resolution == *resolution);
        lines.field(
            resolution.role().as_str(),
            joined(items.map(|item| item.item_id)),
        );
    }
    lines.field("now under", joined(&reconciled.moved_under));
    lines.next(match reconciled.remaining {
        0 => "cleo next".into(),
        _ => format!("cleo reconcile {id}"),
    });
    lines
}

//! Lists of tasks.

use cleo_core::calling::Page;
use cleo_core::tasks::blockers::Blocker;
use cleo_core::tasks::hierarchy::Branch;
use cleo_core::tasks::next::{Offer, Plan};
use cleo_core::tasks::read::FoundTask;
use cleo_core::tasks::view::TaskSummary;
use cleo_model::prose::{clipped, joined};
use cleo_model::task::{Priority, TaskStatus, TaskType};

use super::{Lines, page};

pub(super) fn row(task: &TaskSummary) -> [String; 4] {
    // "ready" must not stand beside a task that cannot be claimed.
    let status = match task.status {
        TaskStatus::Ready if !task.holds.is_empty() => "waiting".to_owned(),
        TaskStatus::Ready if task.kind == TaskType::Epic => "open".to_owned(),
        status => status.to_string(),
    };
    let mut marks = Vec::new();
    marks.extend((task.kind != TaskType::Task).then(|| task.kind.to_string()));
    marks.extend((task.priority != Priority::Medium).then(|| task.priority.to_string()));
    marks.extend(task.governed.then(|| "governed".to_owned()));
    marks.extend(
        task.labels
            .iter()
            .take(5)
            .map(|label| format!("#{}", clipped(label, 30))),
    );
    marks.extend(
        task.assignee
            .iter()
            .map(|name| format!("for {}", clipped(name, 30))),
    );
    marks.extend(task.claimed_by.iter().map(|holder| format!("@{holder}")));
    marks.extend(
        task.holds
            .first()
            .cloned()
            .or(task.needs_review.then(|| "needs review".to_owned())),
    );
    [
        task.id.to_string(),
        status,
        clipped(&task.title, 72),
        marks.join(", "),
    ]
}

pub fn list(tasks: &Page<TaskSummary>) -> Lines {
    page(tasks, "No task matches. `cleo add TITLE` adds one.", row)
}

pub fn found(found: &Page<FoundTask>) -> Lines {
    page(
        found,
        "No task matches. `cleo adr find` searches the decisions.",
        |found| row(&found.task),
    )
}

fn offer(offer: &Offer) -> [String; 3] {
    [
        offer.task.id.to_string(),
        clipped(&offer.task.title, 72),
        offer.reasons.join(", "),
    ]
}

pub fn next(offers: &Page<Offer>) -> Lines {
    let mut lines = page(
        offers,
        "Nothing is ready. `cleo blockers` and `cleo inbox` show what work waits for.",
        offer,
    );
    offers
        .items
        .iter()
        .take(1)
        .for_each(|best| lines.next(format!("cleo claim {}", best.task.id)));
    lines
}

pub fn tree(tree: &Page<Branch>) -> Lines {
    page(
        tree,
        "There is no open task. `cleo add TITLE` adds one.",
        |branch| {
            let [id, status, title, marks] = row(&branch.task);
            [
                format!("{}{id} {title}", "  ".repeat(branch.depth)),
                status,
                marks,
            ]
        },
    )
}

fn blocker(blocker: &Blocker) -> [String; 4] {
    let [id, status, title, marks] = row(&blocker.task);
    let chain = match &blocker.because {
        Some(because) if blocker.chain.len() > 1 => {
            format!("holds up {} ({because})", joined(&blocker.chain))
        }
        Some(because) => because.clone(),
        None if blocker.chain.is_empty() => marks,
        None => format!("holds up {}", joined(&blocker.chain)),
    };
    [id, status, title, chain]
}

pub fn blockers(blockers: &Page<Blocker>) -> Lines {
    page(blockers, "Nothing waits for another task.", blocker)
}

pub fn plan(plan: &Plan) -> Lines {
    fn part<T, const N: usize>(
        lines: &mut Lines,
        heading: &str,
        page: &Page<T>,
        row: impl Fn(&T) -> [String; N],
    ) {
        if page.total > 0 {
            lines.blank();
            lines.add(format!("{heading} ({})", page.total));
            lines.table("  ", page.items.iter().map(row));
        }
    }
    let mut lines = Lines::new();
    part(&mut lines, "Epics", &plan.epics, |epic| {
        let [id, _, title, _] = row(&epic.epic);
        let (done, total) = (epic.progress.done, epic.progress.total);
        [
            id,
            title,
            format!("{}%", 100 * done / total.max(1)),
            format!("{done} of {total} done"),
            epic.epic.holds.join(", "),
        ]
    });
    part(
        &mut lines,
        "Ready, by what each unblocks",
        &plan.ready,
        offer,
    );
    part(&mut lines, "Blockers", &plan.blockers, blocker);
    part(&mut lines, "Bugs", &plan.bugs, row);
    if lines.text().is_empty() {
        Lines::one("No work is open. `cleo add TITLE` adds some.")
    } else {
        lines
    }
}

//! How long finished tasks took. It is history, and no promise.

use schemars::JsonSchema;
use serde::Serialize;

use crate::task::Task;
use crate::{Span, TaskId, keyword};

/// Fewer tasks than this give no range.
pub const FEWEST: usize = 3;
/// Of more tasks than this, only the most alike count.
const MOST: usize = 20;

keyword! {
    /// From when the time until completion is counted.
    Since, "start of a duration" {
        Started = "started",
        Created = "created",
    }
}

impl Since {
    /// Other trackers' tasks may have both times the same, which says nothing.
    pub fn duration_of(self, task: &Task) -> Option<Span> {
        let start = match self {
            Self::Started => task.started_at?,
            Self::Created => task.created_at,
        };
        let end = task.completed_at.filter(|end| *end > start)?;
        Some(Span::of_seconds(end.since(start).seconds()))
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Range {
    pub since: Since,
    pub shortest_seconds: i64,
    pub median_seconds: i64,
    pub longest_seconds: i64,
    /// The tasks that it is drawn from, most alike first.
    pub tasks: Vec<TaskId>,
}

impl Range {
    /// Time at work where enough of the tasks were claimed, else time since they were filed.
    /// The two are never mixed. The tasks come most alike first.
    pub fn of(tasks: &[Task]) -> Option<Self> {
        Self::since(Since::Started, tasks).or_else(|| Self::since(Since::Created, tasks))
    }

    fn since(since: Since, tasks: &[Task]) -> Option<Self> {
        let timed = |task: &Task| Some((task.id, since.duration_of(task)?.seconds()));
        let (tasks, mut seconds): (Vec<_>, Vec<_>) =
            tasks.iter().filter_map(timed).take(MOST).unzip();
        seconds.sort_unstable();

        let count = seconds.len();
        (count >= FEWEST).then(|| Self {
            since,
            shortest_seconds: seconds[0],
            median_seconds: seconds[(count - 1) / 2].midpoint(seconds[count / 2]),
            longest_seconds: seconds[count - 1],
            tasks,
        })
    }
}

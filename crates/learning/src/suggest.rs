//! Next actions, each with its grounds. One that was answered stays away.

use cleo_core::admin::inbox;
use cleo_core::memory::checking;
use cleo_core::prelude::*;
use cleo_core::tasks::{board, hierarchy};
use cleo_model::board::Board;
use cleo_model::journal::Entity;
use cleo_model::risk::{Answer, Answered};
use cleo_model::task::{Priority, RelationType, TaskStatus, TaskType};
use cleo_model::{digest, keyword, nearest};

use super::adapt::Failed;
use super::{failures, learn};
use crate::extract;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SUGGEST, &FEEDBACK];

pub const SUGGEST: Operation<Suggest, Page<Suggestion>> =
    Operation::query("check.intelligence.suggest", Tier::Rare, suggest)
        .help("What to do next, each with its grounds");

pub const FEEDBACK: Operation<Feedback, Answered> = Operation::mutate(
    "check.intelligence.feedback",
    Tier::Rare,
    feedback,
)
.help("Say that a suggestion was taken or dismissed; it stays away, and its kind rises or sinks")
.example(r#"{"suggestionId":"claim:T002","answer":"dismissed"}"#);

/// Of each kind that is drawn from all tasks.
const MOST_OF_A_KIND: usize = 20;
const NEWEST_CITING: u32 = 200;
const NEWEST_FAILURES: u32 = 1_000;

params! {
    pub struct Suggest {
        /// 10 unless given.
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }

    pub struct Feedback {
        #[serde(alias = "id")]
        pub suggestion_id: String,
        pub answer: Answer,
    }
}

keyword! {
    /// The most pressing first.
    SuggestionKind, "kind of suggestion" {
        Person = "person",
        TakeOver = "take-over",
        Bug = "bug",
        Discover = "discover",
        Guard = "guard",
        Close = "close",
        Confirm = "confirm",
        Learn = "learn",
        Claim = "claim",
    }
}

results! {
    pub struct Suggestion {
        pub id: String,
        pub kind: SuggestionKind,
        pub action: String,
        pub grounds: String,
        pub command: String,
        pub score: f64,
    }
}

impl Suggestion {
    fn new(
        kind: SuggestionKind,
        subject: impl std::fmt::Display,
        action: String,
        grounds: String,
        command: String,
    ) -> Self {
        Self {
            id: format!("{kind}:{subject}"),
            kind,
            action,
            grounds,
            command,
            score: 0.0,
        }
    }
}

fn suggest(cx: &Query, args: Suggest) -> Result<Page<Suggestion>> {
    let answers = cx.db.suggestion_answers()?;
    let mut suggestions = candidates(cx)?;
    suggestions.retain(|suggestion| answers.iter().all(|answered| answered.key != suggestion.id));
    for suggestion in &mut suggestions {
        let prefix = format!("{}:", suggestion.kind);
        let of_kind: Vec<_> = answers
            .iter()
            .filter(|answered| answered.key.starts_with(&prefix))
            .collect();
        let taken = of_kind
            .iter()
            .filter(|answered| answered.answer == Answer::Taken)
            .count();
        let urgency = 1.0 - suggestion.kind as u8 as f64 / 10.0;
        suggestion.score = urgency * (taken as f64 + 1.0) / (of_kind.len() as f64 + 2.0);
    }
    suggestions.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(Page::cut(
        suggestions,
        window(args.limit.or(Some(10)), args.offset)?,
    ))
}

fn feedback(cx: &Mutation, args: Feedback) -> Result<Answered> {
    // One that was acted on is no longer made, so only its form can be checked.
    let key = limits::line("suggestionId", &args.suggestion_id)?;
    if key
        .split_once(':')
        .is_none_or(|(kind, subject)| kind.parse::<SuggestionKind>().is_err() || subject.is_empty())
    {
        let known = candidates(cx)?;
        let guess = nearest(&key, known.iter().map(|known| known.id.as_str()))
            .map(|id| format!("did you mean {id}? "));
        return Err(Code::NotFound
            .because(format!("there is no suggestion \"{key:.80}\""))
            .fix(format!(
                "{}`cleo suggest` shows their ids",
                guess.unwrap_or_default()
            )));
    }
    let answered = Answered {
        key,
        answer: args.answer,
        by: cx.caller_name(),
        at: cx.now(),
    };
    cx.db.put(&answered)?;
    cx.log(
        Entity::Project,
        &answered.key,
        Event::SuggestionAnswered,
        json!({"answer": answered.answer}),
    )?;
    Ok(answered)
}

fn candidates(cx: &Query) -> Result<Vec<Suggestion>> {
    let (db, board) = (cx.db, board::whole(cx.db)?);
    let mut found = Vec::from_iter(on_the_inbox(db)?);
    found.extend(on_doubtful_memories(cx)?);
    found.extend(on_ready_work(db, &board)?);
    found.extend(on_aborted_work(db, &board)?);
    found.extend(on_finished_epics(db, &board)?);
    found.extend(on_recurring_failures(db)?);
    Ok(found)
}

/// One at most, and only if work waits for it: the inbox has its own command.
fn on_the_inbox(db: &Reader) -> Result<Option<Suggestion>> {
    let waiting = inbox::waiting(db)?.into_iter();
    let holding_up = waiting.filter_map(|item| Some((item.holds_up.clone()?, item)));
    let oldest = holding_up.min_by_key(|(_, item)| item.since);
    Ok(oldest.map(|(work, item)| {
        let waited = db.now().since(item.since).roughly();
        Suggestion::new(
            SuggestionKind::Person,
            format!("{}:{}", item.action, item.id),
            format!(
                "Have a person look at {}: {}",
                item.id,
                clipped(&item.title, 80)
            ),
            format!("it has waited {waited}, and holds up {work}"),
            item.command,
        )
    }))
}

fn on_doubtful_memories(cx: &Query) -> Result<Vec<Suggestion>> {
    let doubtful = checking::doubtful(cx, &checking::citing(cx.db, NEWEST_CITING)?)?;
    let suggestion = |checking::Doubtful { memory, doubts }| {
        Suggestion::new(
            SuggestionKind::Confirm,
            &memory.id,
            format!(
                "Confirm or forget {}: {}",
                memory.id,
                clipped(&memory.text, 80)
            ),
            doubts.join("; "),
            format!("cleo show {}", memory.id),
        )
    };
    Ok(doubtful
        .into_iter()
        .take(MOST_OF_A_KIND)
        .map(suggestion)
        .collect())
}

fn on_ready_work(db: &Reader, board: &Board) -> Result<Vec<Suggestion>> {
    let ranks = board.ranked();
    let is_urgent_bug = |id| {
        board
            .card(id)
            .is_some_and(|card| card.kind == TaskType::Bug && card.priority <= Priority::High)
    };
    let pressing = ranks
        .iter()
        .skip(MOST_OF_A_KIND)
        .filter(|rank| rank.abandoned || is_urgent_bug(rank.id));
    let failed = Failed::load(db)?;

    let mut found = Vec::new();
    for rank in ranks
        .iter()
        .take(MOST_OF_A_KIND)
        .chain(pressing.take(MOST_OF_A_KIND))
    {
        let (id, task) = (rank.id, db.task(rank.id)?);
        let name = format!("{id} \"{}\"", clipped(&task.title, 80));
        let (kind, action, grounds) = match &task.claimed_by {
            Some(holder) if rank.abandoned => {
                let silence = db.now().since(task.updated_at).roughly();
                (
                    SuggestionKind::TakeOver,
                    "Take over",
                    format!("{holder} has been silent for {silence}, and the claim has run out"),
                )
            }
            _ if is_urgent_bug(id) => (
                SuggestionKind::Bug,
                "Fix",
                format!("it is a ready bug of {} priority", task.priority),
            ),
            _ => (
                SuggestionKind::Claim,
                "Work on",
                format!("it is ready: {}", joined(rank.reasons())),
            ),
        };
        found.push(Suggestion::new(
            kind,
            id,
            format!("{action} {name}"),
            grounds,
            format!("cleo claim {id}"),
        ));

        if let Some(precedent) = failed
            .like(&task)
            .first()
            .filter(|_| task.checks.is_empty())
        {
            found.push(Suggestion::new(
                SuggestionKind::Guard,
                id,
                format!("Give {name} a check"),
                format!("it has none, and {}", precedent.sentence()),
                format!("cleo update {id} --check NAME=COMMAND"),
            ));
        }
    }
    Ok(found)
}

fn on_aborted_work(db: &Reader, board: &Board) -> Result<Vec<Suggestion>> {
    let aborted: Vec<_> = board
        .open_cards()
        .filter(|card| card.status == TaskStatus::Aborted)
        .map(|card| card.id)
        .collect();
    let relations = db.relations(&aborted)?;
    let has_follow_up = |id| {
        relations
            .iter()
            .any(|edge| edge.kind == RelationType::SpawnedFrom && edge.other_id == id)
    };
    let left: Vec<_> = aborted
        .into_iter()
        .filter(|id| !has_follow_up(*id))
        .take(MOST_OF_A_KIND)
        .collect();

    let suggestion = |task: cleo_model::task::Task| {
        Suggestion::new(
            SuggestionKind::Discover,
            task.id,
            format!("Find out what stopped {}", clipped(&task.name(), 90)),
            format!(
                "it was aborted ({}), and no task follows it up",
                clipped(task.reason.as_deref().unwrap_or_default(), 160)
            ),
            format!("cleo add --type discovery --from {} QUESTION", task.id),
        )
    };
    Ok(db.tasks_among(&left)?.into_iter().map(suggestion).collect())
}

fn on_finished_epics(db: &Reader, board: &Board) -> Result<Vec<Suggestion>> {
    let with_open_work: std::collections::HashSet<_> =
        board.open_cards().filter_map(|card| card.parent).collect();
    let epics = board.open_cards().filter(|card| {
        card.kind == TaskType::Epic && !card.ephemeral && !with_open_work.contains(&card.id)
    });
    let mut found = Vec::new();
    for id in epics.map(|card| card.id) {
        let done = hierarchy::progress(db, id)?.done;
        if done > 0 && found.len() < MOST_OF_A_KIND {
            let action = format!("Close {}", clipped(&db.task(id)?.name(), 90));
            let grounds = format!(
                "nothing is open under it, after {} done",
                counted(done, "task")
            );
            found.push(Suggestion::new(
                SuggestionKind::Close,
                id,
                action,
                grounds,
                format!("cleo done {id}"),
            ));
        }
    }
    Ok(found)
}

fn on_recurring_failures(db: &Reader) -> Result<Vec<Suggestion>> {
    let mut found = Vec::new();
    for finding in learn::grouped(&failures::recorded(db, NEWEST_FAILURES)?) {
        if finding.frequency >= extract::FEWEST && extract::stored_as(db, &finding)?.is_none() {
            found.push(Suggestion::new(
                SuggestionKind::Learn,
                &digest::of_bytes(finding.pattern.as_bytes())[..8],
                format!("Keep as a pattern: {}", finding.pattern),
                format!("it happened to {}", joined(&finding.tasks)),
                "cleo learn".into(),
            ));
        }
    }
    Ok(found)
}

//! Sessions and handoffs.

use cleo_core::calling::Page;
use cleo_core::session::handoff::HandoffView;
use cleo_core::session::lifecycle::SessionView;
use cleo_model::prose::clipped;
use cleo_model::session::{Handoff, SavedContext};

use super::{Lines, ago, more, page};

fn scope(view: &SessionView) -> String {
    view.session
        .epic_id
        .map_or("the project".into(), |epic| epic.to_string())
}

fn parts(lines: &mut Lines, handoff: &Handoff) {
    lines.field_if("note", handoff.note.as_ref());
    let lists = [
        ("completed", &handoff.completed),
        ("in progress", &handoff.in_progress),
        ("decided", &handoff.decisions),
        ("stuck", &handoff.blockers),
    ];
    for (label, mentions) in lists {
        lines.field(
            label,
            mentions
                .iter()
                .map(|mention| format!("{} {}\n", mention.id, mention.text))
                .collect::<String>(),
        );
    }
    lines.field("to do", handoff.next_actions.join("\n"));
}

pub fn changed(view: &SessionView) -> Lines {
    let session = &view.session;
    let mut lines = Lines::one(format!(
        "Session {} of {} on {} is {}.",
        session.id,
        session.agent,
        scope(view),
        view.status
    ));
    match &session.handoff {
        Some(handoff) => parts(&mut lines, handoff),
        None => lines.next("cleo briefing"),
    }
    lines
}

pub fn list(sessions: &Page<SessionView>) -> Lines {
    page(
        sessions,
        "No session matches. `cleo session start` opens one.",
        |view| {
            [
                view.session.id.to_string(),
                view.status.to_string(),
                view.session.agent.clone(),
                view.current_task
                    .map_or_else(|| scope(view), |task| format!("{}, at {task}", scope(view))),
                format!("active {}", ago(view.last_active_at)),
                clipped(view.session.note.as_deref().unwrap_or_default(), 60),
            ]
        },
    )
}

pub fn handoff(view: &Option<HandoffView>) -> Lines {
    let Some(view) = view else {
        return Lines::one("There has been no session yet.");
    };
    let when = view
        .ended_at
        .map_or("still open".into(), |end| format!("ended {}", ago(end)));
    let mut lines = Lines::one(format!(
        "Session {} of {}, {when}",
        view.session_id, view.agent
    ));
    parts(&mut lines, &view.handoff);
    lines
}

pub fn contexts(saved: &Page<SavedContext>) -> Lines {
    let mut lines = Lines::new();
    for context in &saved.items {
        lines.blank();
        lines.add(format!(
            "{}, by {}, {}:",
            context.name,
            context.author,
            ago(context.created_at)
        ));
        lines.indented("  ", &context.content);
    }
    lines.add_if(
        (saved.total == 0)
            .then_some("Nothing is saved. `cleo session save NAME TEXT` keeps notes."),
    );
    lines.add_if(more(saved));
    lines
}

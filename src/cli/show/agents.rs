//! Set-up, and the decisions that govern a path.

use cleo_agents::context::Context;
use cleo_agents::setup::{Mode, Report, Role, State, Target};
use cleo_model::prose::joined;

use crate::cli::lines::Lines;

pub fn context(context: &Context) -> Lines {
    if context.total > 0 || !context.text.is_empty() {
        return Lines::block(&context.text);
    }
    Lines::one(format!("No decision governs {}.", joined(&context.paths)))
}

pub fn setup(report: &Report) -> Lines {
    let mut lines = Lines::new();
    let rows = report.items.iter().map(|item| {
        let holds = match (item.holds, item.state) {
            (_, State::Kept) => "another agent still reads it",
            (Role::Instructions, _) => "instructions",
            (Role::Server, _) => "MCP server",
            (Role::Hooks, _) => "hooks: briefing, governing decisions, guard",
            (Role::Check, _) => "cleo check",
        };
        [
            item.target.to_string(),
            item.state.to_string(),
            item.path.clone(),
            holds.into(),
        ]
    });
    lines.table("", rows);
    lines.add_if(
        report
            .items
            .is_empty()
            .then_some("There was nothing to remove."),
    );
    report
        .notes
        .iter()
        .for_each(|note| lines.hanging("  note: ", note));

    let mut changed = report
        .items
        .iter()
        .filter(|item| matches!(item.state, State::Added | State::Updated));
    if report.mode == Mode::Add && changed.any(|item| item.target != Target::GitHook) {
        lines.next("commit those of these files that lie outside .git, so that every clone and worktree has them");
    }
    lines
}

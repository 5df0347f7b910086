//! Commands that learn from recorded failures.

use clap::Subcommand;
use cleo_core::calling::Nothing;
use cleo_core::tasks::view::OfTask;
use cleo_learning::{learn, predict, suggest};
use cleo_model::risk::Answer;
use cleo_model::{Result, TaskId};

use super::Paging;
use crate::cli::app::{App, Exit};
use crate::cli::lines::Lines;
use crate::cli::show;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// What to do next, with the grounds for each
    #[command(after_help = "Examples:\n  cleo suggest\n  cleo suggest --dismiss claim:T004")]
    Suggest {
        /// Keep this suggestion away
        #[arg(long, value_name = "ID")]
        dismiss: Option<String>,
        /// Say that this one was useful
        #[arg(long, value_name = "ID", conflicts_with = "dismiss")]
        taken: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
    /// A task's risk of abort or rework
    #[command(after_help = "Examples:\n  cleo risk T004\n  cleo risk --evaluate")]
    Risk {
        #[arg(required_unless_present = "evaluate")]
        task: Option<TaskId>,
        /// Score the estimate against the base rate, on this project's history
        #[arg(long, conflicts_with = "task")]
        evaluate: bool,
    },
    /// Group the failures that recur, and keep them as patterns
    #[command(after_help = "Example: cleo learn --dry-run")]
    Learn {
        /// In how many tasks it must have happened; 2 unless given
        #[arg(long)]
        min_frequency: Option<u32>,
    },
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        match self {
            Self::Suggest {
                dismiss,
                taken,
                paging: Paging { limit, offset },
            } => {
                let dismissed = dismiss.map(|id| (id, Answer::Dismissed));
                match dismissed.or(taken.map(|id| (id, Answer::Taken))) {
                    None => app.perform(
                        &suggest::SUGGEST,
                        suggest::Suggest { limit, offset },
                        show::learning::suggestions,
                    ),
                    Some((suggestion_id, answer)) => app.perform(
                        &suggest::FEEDBACK,
                        suggest::Feedback {
                            suggestion_id,
                            answer,
                        },
                        |answered| {
                            Lines::one(format!(
                                "{} is {answer}, and will not be suggested again.",
                                answered.key
                            ))
                        },
                    ),
                }
            }
            Self::Risk {
                task: Some(task_id),
                ..
            } => app.perform(
                &predict::PREDICT,
                OfTask { task_id },
                show::learning::prediction,
            ),
            Self::Risk { .. } => {
                app.perform(&predict::EVALUATE, Nothing {}, show::learning::evaluation)
            }
            Self::Learn { min_frequency } => app.perform(
                &learn::LEARN,
                learn::Learn { min_frequency },
                show::memory::extraction,
            ),
        }
    }
}

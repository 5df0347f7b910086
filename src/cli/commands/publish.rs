//! The decision log as a static site.

use std::path::PathBuf;

use clap::Subcommand;
use cleo_core::calling::Reply;
use cleo_model::Result;
use cleo_model::prose::counted;

use crate::cli::app::{App, Exit};
use crate::cli::lines::Lines;
use crate::web::publish::{Published, publish};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Write the decision log as a static site, with search and graph
    #[command(after_help = "Example: cleo publish site")]
    Publish {
        /// A new or empty folder, or an earlier publication
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Where links to other files of the repository lead; known for GitHub, GitLab and Bitbucket
        #[arg(long, value_name = "URL")]
        source_url: Option<String>,
    },
}

impl Command {
    pub fn run(self, app: &App) -> Result<Exit> {
        let Self::Publish { folder, source_url } = self;
        let dry_run = app.globals.dry_run;
        let published = publish(&app.cleo, &folder, source_url, dry_run);
        let reply = Reply {
            dry_run,
            warnings: published
                .iter()
                .flat_map(|it| it.warnings.clone())
                .collect(),
            ..published.into()
        };

        Ok(app.report(reply, |site: &Published| {
            let mut lines = Lines::new();
            let decisions = counted(site.decisions, "decision");
            let verb = if dry_run {
                "Would publish"
            } else {
                "Published"
            };
            lines.add(format!("{verb} {decisions} in {}.", site.path));
            if !dry_run {
                let index = folder.join("index.html");
                lines.next(format!(
                    "open {}, or put the folder on any web host",
                    index.display()
                ));
            }
            lines
        }))
    }
}

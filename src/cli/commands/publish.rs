//! The decision log as a static site.

use clap::Subcommand;
use cleo_model::Result;

use crate::cli::app::{App, Exit};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {}

impl Command {
    pub fn run(self, _: &App) -> Result<Exit> {
        match self {}
    }
}

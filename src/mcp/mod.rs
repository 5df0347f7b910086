//! The MCP server: the operations as two tools, decisions as resources, and dialogs for a person.

mod catalogue;
mod dialog;
mod prompt;
mod request;
mod resources;
mod running;
mod server;
mod stdio;
mod tickets;
mod tools;

use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

use cleo_core::project::Caller;
use cleo_model::{Code, Error, Result};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use server::Server;
use stdio::Stdio;

/// Further calls queue. Open dialogs can take only half of the threads.
const MOST_CALLS_AT_ONCE: usize = 2 * running::MOST_OPEN_DIALOGS;

/// How long unfinished calls may go on once the client has left.
const GRACE: Duration = Duration::from_secs(5);

pub struct Settings {
    /// Where each call looks for the project.
    pub start: PathBuf,
    pub caller: Caller,
    pub dry_run: bool,
}

/// Serves one client on standard input and output, until it closes the input.
pub fn serve(settings: Settings) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .max_blocking_threads(MOST_CALLS_AT_ONCE)
        .build()
        .map_err(stopped)?;

    let outcome = runtime.block_on(async {
        match Server::new(settings).serve(Stdio::open()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(stopped),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(stopped(cause)),
        }
    });
    runtime.shutdown_timeout(GRACE);
    outcome
}

fn stopped(cause: impl Display) -> Error {
    Code::GeneralError
        .because(format!("the MCP server stopped: {cause}"))
        .fix("have the client start it again")
}

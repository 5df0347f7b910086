//! Exchanges in a process of their own. At most one runs, and one more waits for its turn.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::exchange::{self, Exchanged, Wish};
use super::folder::Folder;
use super::git;
use crate::calling::Cleo;
use crate::prelude::*;
use crate::project::Project;
use crate::system::{platform, process};

/// The hidden command that calls [`run`].
pub const COMMAND: &str = "exchange";

/// So that a burst of writes leaves in one push.
const GATHERING: Duration = Duration::from_millis(200);

const SHORT_WAIT: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(20);

/// Only if the last exchange is old, and went well. False if none ended in time; it then goes on alone.
pub(crate) fn wait_for_one(project: &Project) -> bool {
    if project.config.share.is_none() || project.store_file().is_none_or(|file| !file.exists()) {
        return false;
    }
    let folder = Folder::of(project);
    let last = folder.contact();
    if !(last.is_stale() && last.is_sound() && folder.is_writable()) {
        return false;
    }
    start(project);
    let began = Instant::now();
    while folder.contact().tried_at == last.tried_at {
        if began.elapsed() > SHORT_WAIT {
            return false;
        }
        std::thread::sleep(POLL);
    }
    true
}

/// If it cannot be started, the next command tries again.
pub(super) fn start(project: &Project) {
    if cfg!(test) || Folder::of(project).place_in_line().is_none() {
        return;
    }
    let child = std::env::current_exe().and_then(|cleo| {
        let mut command = Command::new(cleo);
        command.arg(COMMAND).current_dir(&project.root);
        // It is no part of a check or an agent that this command may be running under.
        command.env_remove(process::MARK).env_remove("CLEO_SESSION");
        let quiet = command.stdin(Stdio::null()).stdout(Stdio::null());
        quiet.stderr(Stdio::null()).spawn()
    });
    if let Ok(mut child) = child {
        // A server outlives it, and must not leave it a zombie.
        let _ = std::thread::Builder::new().spawn(move || child.wait());
    }
}

pub fn run(cleo: &Cleo) -> Result<()> {
    platform::leave_terminal();
    let project = Project::find(cleo.start())?;
    let folder = Folder::of(&project);
    let Some(place_in_line) = folder.place_in_line() else {
        return Ok(());
    };
    std::thread::sleep(GATHERING);
    let _lock = folder.lock(exchange::patience(true)?)?;
    drop(place_in_line);

    let contact = folder.contact();
    if !contact.is_worth_a_try() || project.store_file().is_none_or(|file| !file.exists()) {
        return Ok(());
    }
    let wish = Wish {
        fetches: contact.is_stale(),
        pushes: true,
        is_patient: true,
        ..Wish::default()
    };
    exchange::holding_lock(cleo, &wish, &mut Exchanged::default())?;
    if wish.fetches {
        git::tidy(&project);
    }
    Ok(())
}

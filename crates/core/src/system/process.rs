//! Runs a shell line for a bounded time, with bounded output, and leaves nothing of it running.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use cleo_model::check::{Check, Run};
use cleo_model::{Span, Timestamp, Uid};
use process_wrap::std::{ChildWrapper, CommandWrap};

use super::capture::Capture;
use super::platform::{self, OwnGroup};

const FLOOD_BYTES: u64 = 256 << 20;
const FIRST_POLL: Duration = Duration::from_millis(2);
const SLOWEST_POLL: Duration = Duration::from_millis(15);

/// Every descendant inherits it, also one that leaves the process group.
pub(crate) const MARK: &str = "CLEO_PROCESS";

/// Runs `$1` on the input `$2`. The wrapper's own standard input is a pipe from cleo: should cleo
/// be interrupted or killed, the pipe closes and the whole process group goes too, `$3` seconds after
/// a warning if that is given.
const ON_A_LIFELINE: &str = r#"exec 3<&0 <"$2"
( (trap '' TERM; read -r _ <&3; [ -z "$3" ] || { kill -TERM 0; sleep "$3"; }; kill -KILL 0) >/dev/null 2>&1 & )
exec sh -c "$1" 3<&-"#;

pub struct Job<'a> {
    pub line: &'a str,
    pub folder: &'a Path,
    pub env: Vec<(&'a str, OsString)>,
    pub limit: Span,
    /// The file that it gets on its standard input.
    pub input: &'a Path,
    pub log: Option<File>,
    /// How long it has to end by itself once it is told to.
    pub grace: Duration,
    /// It has that time also if cleo is killed.
    pub always_has_grace: bool,
    pub should_stop: &'a dyn Fn() -> bool,
}

/// Why a job did not run to its end.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    NotStarted(String),
    TimedOut(Span),
    Flooded,
    Stopped,
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NotStarted(cause) => write!(f, "{}{cause}", cleo_model::report::NOT_STARTED_IN),
            Self::TimedOut(limit) => write!(f, "timed out after {limit}"),
            Self::Flooded => write!(f, "was stopped after {} MiB of output", FLOOD_BYTES >> 20),
            Self::Stopped => write!(f, "was stopped"),
        }
    }
}

#[derive(Default)]
pub struct Finished {
    /// None also where a signal ended it.
    pub exit_code: Option<i32>,
    pub fault: Option<Fault>,
    /// Its start and its end.
    pub output: String,
}

impl Finished {
    /// With no output files.
    pub fn into_run(self, check: &Check, started_at: Timestamp, finished_at: Timestamp) -> Run {
        Run {
            name: check.name.clone(),
            command: check.command.clone(),
            exit_code: self.exit_code,
            fault: self.fault.map(|fault| fault.to_string()),
            started_at,
            finished_at,
            output: self.output,
            outputs: Vec::new(),
        }
    }
}

impl<'a> Job<'a> {
    pub fn new(line: &'a str, folder: &'a Path, limit: Span) -> Self {
        Self {
            line,
            folder,
            env: Vec::new(),
            limit,
            input: Path::new("/dev/null"),
            log: None,
            grace: Duration::ZERO,
            always_has_grace: false,
            should_stop: &|| false,
        }
    }

    pub fn run(mut self) -> Finished {
        self.supervise().unwrap_or_else(|cause| Finished {
            fault: Some(Fault::NotStarted(format!(
                "{}: {cause}",
                self.folder.display()
            ))),
            ..Finished::default()
        })
    }

    fn supervise(&mut self) -> io::Result<Finished> {
        let (pipe, to_stdout) = io::pipe()?;
        let to_stderr = to_stdout.try_clone()?;
        let mark = Uid::now_v7().to_string();
        let mut child = CommandWrap::with_new("sh", |command| {
            command
                .args(["-c", ON_A_LIFELINE, "sh", self.line])
                .arg(self.input)
                .args((self.always_has_grace).then(|| self.grace.as_secs_f32().to_string()))
                .current_dir(self.folder)
                .envs(self.env.iter().cloned())
                .env(MARK, &mark)
                .stdin(Stdio::piped())
                .stdout(to_stdout)
                .stderr(to_stderr);
        })
        .wrap(OwnGroup)
        .spawn()?;
        let capture = Capture::of(pipe, self.log.take());

        let deadline = Instant::now() + self.limit.duration();
        let ending = wait_until(&mut *child, || match () {
            () if Instant::now() >= deadline => Some(Fault::TimedOut(self.limit)),
            () if capture.total() > FLOOD_BYTES => Some(Fault::Flooded),
            () => (self.should_stop)().then_some(Fault::Stopped),
        })?;
        if ending.is_err() && !self.grace.is_zero() {
            platform::ask_to_end(&*child);
            let deadline = Instant::now() + self.grace;
            let _ = wait_until(&mut *child, || (Instant::now() >= deadline).then_some(()));
        }

        // The group may be gone already.
        let _ = child.start_kill();
        let _ = child.wait();
        platform::kill_marked(&format!("{MARK}={mark}"));
        Ok(Finished {
            exit_code: ending.as_ref().ok().and_then(ExitStatus::code),
            fault: ending.err(),
            output: super::passwords::without_passwords(capture.finish()),
        })
    }
}

/// The child's end, or the reason to wait no longer.
fn wait_until<T>(
    child: &mut dyn ChildWrapper,
    give_up: impl Fn() -> Option<T>,
) -> io::Result<Result<ExitStatus, T>> {
    let mut pause = FIRST_POLL;
    loop {
        if let Some(ending) = child.try_wait()?.map(Ok).or_else(|| give_up().map(Err)) {
            return Ok(ending);
        }
        std::thread::sleep(pause);
        pause = SLOWEST_POLL.min(pause + pause / 16);
    }
}

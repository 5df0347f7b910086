//! Calling an operation, and printing its reply as text or as the envelope.

use std::io::{BufWriter, ErrorKind, IsTerminal, StdoutLock, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use cleo_core::calling::{Call, Cleo, Operation, Reply};
use cleo_core::project::Caller;
use cleo_model::{Code, Error, Result};
use serde::Serialize;
use serde_json::Value;

use super::lines::Lines;
use super::progress;
use super::terminal::Terminal;

static OUTPUT_IS_LOST: AtomicBool = AtomicBool::new(false);

pub struct Exit(pub u8);

impl From<Exit> for std::process::ExitCode {
    fn from(exit: Exit) -> Self {
        match exit.0 {
            0 if OUTPUT_IS_LOST.load(Ordering::Relaxed) => Code::FileError.exit_code().into(),
            code => code.into(),
        }
    }
}

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "For every command")]
pub struct Globals {
    /// Print one JSON envelope (also CLEO_FORMAT=json)
    #[arg(long, global = true)]
    pub json: bool,
    /// Print only ids
    #[arg(long, short, global = true)]
    pub quiet: bool,
    /// Show what would happen, and store nothing
    #[arg(long, global = true)]
    pub dry_run: bool,
    /// Sign a person's act with this SSH key
    #[arg(long, global = true, value_name = "FILE")]
    pub key: Option<PathBuf>,
    /// Find the project from this folder
    #[arg(short = 'C', long, global = true, value_name = "FOLDER")]
    pub root: Option<PathBuf>,
}

pub struct App {
    pub cleo: Cleo,
    pub globals: Globals,
    person: Terminal,
}

impl App {
    pub fn run(globals: Globals, command: impl FnOnce(&Self) -> Result<Exit>) -> Exit {
        let outcome = Self::new(globals.clone()).and_then(|app| {
            let outcome = command(&app);
            app.cleo.leave();
            outcome
        });
        outcome.unwrap_or_else(|error| globals.fail(error))
    }

    pub fn new(globals: Globals) -> Result<Self> {
        if let Some(format) =
            format_variable().filter(|format| format != "json" && format != "text")
        {
            return Err(Code::ConfigError
                .because(format!("CLEO_FORMAT is \"{format}\""))
                .fix("set it to json or text"));
        }
        let mut caller = Caller::from_environment(std::io::stdin().is_terminal())?;
        if !globals.quiet {
            caller.progress = progress::show;
        }
        let start = globals
            .root
            .clone()
            .unwrap_or_else(|| std::env::current_dir().unwrap_or_else(|_| ".".into()));
        let mut cleo = Cleo::new(start, caller);
        // As they were typed: an id that stands in for a uid or an old id has one meaning.
        let words = std::env::args_os().skip(1);
        cleo.typed = words.filter_map(|word| word.into_string().ok()).collect();
        Ok(Self {
            cleo,
            person: Terminal {
                key: globals.key.clone(),
            },
            globals,
        })
    }

    /// The whole path, if it exists from the folder that `-C` names or from the current one.
    /// An operation takes any other from the project root.
    pub fn existing(&self, path: impl AsRef<Path>) -> Option<String> {
        let path = Some(path.as_ref()).filter(|path| !path.as_os_str().is_empty())?;
        let found = dunce::canonicalize(self.cleo.start().join(path));
        let found = found.or_else(|_| dunce::canonicalize(path)).ok()?;
        Some(found.to_string_lossy().into_owned())
    }

    pub fn path(&self, path: &Path) -> String {
        self.existing(path)
            .unwrap_or_else(|| path.to_string_lossy().into_owned())
    }

    pub fn call(&self) -> Call<'_> {
        Call {
            dry_run: self.globals.dry_run,
            person: &self.person,
        }
    }

    /// Runs the operation and prints its result, as `show` lays it out.
    pub fn perform<P: Clone, O: Serialize>(
        &self,
        operation: &Operation<P, O>,
        params: P,
        show: impl FnOnce(&O) -> Lines,
    ) -> Result<Exit> {
        Ok(self.report(self.cleo.run(operation, params, self.call()), show))
    }

    pub fn report<O: Serialize>(&self, reply: Reply<O>, show: impl FnOnce(&O) -> Lines) -> Exit {
        self.globals.report(reply, show)
    }
}

fn format_variable() -> Option<String> {
    std::env::var("CLEO_FORMAT")
        .ok()
        .filter(|format| !format.is_empty())
        .map(|format| format.to_lowercase())
}

impl Globals {
    pub fn wants_json(&self) -> bool {
        self.json || format_variable().is_some_and(|format| format == "json")
    }

    pub fn fail(&self, error: Error) -> Exit {
        self.report(Reply::<()>::from(Err(error)), |()| Lines::new())
    }

    fn report<O: Serialize>(&self, reply: Reply<O>, show: impl FnOnce(&O) -> Lines) -> Exit {
        progress::clear();
        if self.wants_json() {
            return envelope(&reply);
        }
        let reply = reply.and_then(|result| {
            Ok(if self.quiet {
                ids(serde_json::to_value(&result).unwrap_or_default())
            } else {
                show(&result)
            })
        });
        self.report_text(reply)
    }

    fn report_text(&self, reply: Reply<Lines>) -> Exit {
        let (exit, mut remarks) = (Exit(reply.exit_code()), Lines::new());
        for warning in &reply.warnings {
            remarks.hanging("warning: ", warning);
        }
        match reply.outcome {
            Ok(mut lines) => {
                if let Some(handoff) = reply.handoff.as_ref().filter(|_| !self.quiet) {
                    lines.add(format!("  next: a person runs `{}`", handoff.command));
                }
                print(&lines);
                remarks.add_if(reply.dry_run.then_some("dry run: nothing was stored"));
            }
            Err(error) => {
                remarks.hanging("error: ", &error.message);
                remarks.add_if(error.fix.as_ref().map(|fix| format!("  fix: {fix}")));
            }
        }
        let _ = std::io::stderr().write_all(remarks.text().as_bytes());
        exit
    }
}

pub fn print(lines: &Lines) {
    write_out(&|out| out.write_all(lines.text().as_bytes()));
}

pub fn envelope<O: Serialize>(reply: &Reply<O>) -> Exit {
    progress::clear();
    write_out(&|out| {
        serde_json::to_writer(&mut *out, reply)?;
        writeln!(out)
    });
    Exit(reply.exit_code())
}

/// A reader that has gone away, such as `head`, is no error. A full disk is.
fn write_out(write: &dyn Fn(&mut BufWriter<StdoutLock>) -> std::io::Result<()>) {
    let mut out = BufWriter::new(std::io::stdout().lock());
    if let Err(cause) = write(&mut out).and_then(|()| out.flush())
        && cause.kind() != ErrorKind::BrokenPipe
    {
        OUTPUT_IS_LOST.store(true, Ordering::Relaxed);
        let _ = writeln!(
            std::io::stderr(),
            "error: cannot write the output: {cause}\n  fix: send it elsewhere; the command itself has run, and any change that it made is stored"
        );
    }
}

/// The id of the result, or of each of its items.
fn ids(result: Value) -> Lines {
    let id = |record: &Value| {
        ["id", "epicId", "path"]
            .iter()
            .find_map(|field| record[field].as_str())
            .map(str::to_owned)
    };
    let mut lines = Lines::new();
    match result["items"].as_array() {
        Some(items) => items.iter().for_each(|item| lines.add_if(id(item))),
        None => lines.add_if(id(&result)),
    }
    lines
}

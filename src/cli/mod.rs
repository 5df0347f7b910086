//! The command line.

mod app;
mod commands;
mod generated;
mod input;
mod lines;
mod manual;
mod old_ids;
mod progress;
mod show;
mod terminal;

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, FromArgMatches, Parser};
use cleo_model::Code;

use app::{App, Exit, Globals};
use commands::Command;
pub use lines::Lines;

const OVERVIEW: &str = "\
cleo holds a project's decisions, work and memory, and enforces the rules between them.

Usage: cleo COMMAND [--json] [--quiet] [--dry-run] [--key FILE] [-C FOLDER]

Begin      init  status  briefing  session  setup  doctor
Work       add  bug  next  claim  start  note  done  release  abort  verify
           update  block  unblock  cancel  reopen  move  review  decide
Look       list  show  find  tree  plan  blockers  journal  log  context  why
Remember   remember  recall  forget  memory  semantic
Reason     similar  impact  timeline  what-if  suggest  risk  learn
Decide     adr  research  consensus  spec  decompose  stage  pipeline
A person   inbox  web  approve  send-back  reconcile  policy  approver  share  allow
           restore  store
Agents     run  waves  prompt  agent  skill  running  tries  kill  mcp
Check      check  lint  test  compliance  audit
Your data  import  export  publish  sync  migrate  backup  nexus
Scripts    call  batch  operations  completions  man

  cleo add \"Fix the login timeout\"      cleo adr new \"Use SQLite\"
  cleo claim                            cleo adr propose
  cleo done T001                        cleo adr accept ADR-001

`cleo COMMAND --help` explains a command, with an example.
";

#[derive(Parser)]
#[command(name = "cleo", bin_name = "cleo", version, override_help = OVERVIEW, arg_required_else_help = true)]
struct Cli {
    #[command(flatten)]
    globals: Globals,
    #[command(subcommand)]
    command: Command,
}

impl Cli {
    /// Declaring every command would be a fifth of a quick one's time. So the group that the
    /// arguments name is tried alone, and help and mistakes are left to the whole parser.
    fn parse_in_group(args: &[OsString]) -> Option<Self> {
        let mut words = args.iter().skip(1).filter_map(|arg| arg.to_str());
        let add_group = words.find_map(Command::group_of)?;
        let parser = add_group(Globals::augment_args(clap::Command::new("cleo")));
        Self::from_arg_matches_mut(&mut parser.try_get_matches_from(args).ok()?).ok()
    }
}

pub fn main(args: Vec<OsString>) -> Exit {
    match Cli::parse_in_group(&args).map_or_else(|| Cli::try_parse_from(&args), Ok) {
        Ok(Cli { globals, command }) => App::run(globals, |app| command.run(app)),
        Err(error) if let Some(outcome) = old_ids::replaced(&args, &error) => match outcome {
            Ok(args) => main(args),
            Err(exit) => exit,
        },
        Err(error) => match generated::parse(&args).filter(|_| error.use_stderr()) {
            Some(Ok((globals, name, params))) => {
                App::run(globals, |app| Ok(generated::run(app, name, params)))
            }
            Some(Err(error)) => usage_error(&args, error),
            None => usage_error(&args, error),
        },
    }
}

/// From the help of the command that the arguments name.
fn example_for(args: &[OsString]) -> Option<String> {
    let mut whole = Cli::command();
    whole.build();
    let command = args.iter().skip(1).fold(&whole, |command, arg| {
        command.find_subcommand(arg).unwrap_or(command)
    });
    let help = command
        .get_after_help()
        .filter(|_| !command.has_subcommands())?
        .to_string();
    Some(
        help.lines()
            .find_map(|line| line.strip_prefix("Example: "))?
            .to_owned(),
    )
}

/// A program that asked for JSON gets an envelope for a mistyped flag too.
fn usage_error(args: &[OsString], error: clap::Error) -> Exit {
    let text = args.iter().fold(error.render().to_string(), |text, arg| {
        cleo_core::system::passwords::with_address_hidden(text, &arg.to_string_lossy())
    });
    let shows_help =
        !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand;
    let is_call = || {
        Cli::command()
            .ignore_errors(true)
            .try_get_matches_from(args)
            .is_ok_and(|found| matches!(found.subcommand_name(), Some("call" | "batch")))
    };
    let json = args.iter().any(|arg| arg == "--json") || is_call();
    if shows_help {
        app::print(&lines::Lines::block(&text));
        return Exit(if error.use_stderr() && args.len() > 1 {
            Code::InvalidInput.exit_code()
        } else {
            0
        });
    }

    let (cause, rest) = text.split_once("\n\n").unwrap_or((&text, ""));
    let starting = |start| {
        rest.lines()
            .filter_map(move |line| line.trim().strip_prefix(start))
    };
    let how = example_for(args).map(|example| format!("write it like `{example}`"));
    let how = how.or_else(|| {
        starting("Usage: ")
            .next()
            .map(|usage| format!("usage: {usage}"))
    });
    let advice = starting("tip: ").chain(how.as_deref());
    let advice: Vec<_> = advice.chain(["--help explains it"]).collect();
    let cause = cleo_model::prose::clipped(cause.trim_start_matches("error: "), 1_000);
    let error = Code::InvalidInput.because(cause).fix(advice.join("; "));
    Globals {
        json,
        ..Globals::default()
    }
    .fail(error)
}

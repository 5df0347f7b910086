//! `cleo show bd-a1b2`: an argument that is no id here may be one from another tool.

use std::ffi::OsString;

use clap::Parser;
use clap::error::{ContextKind, ErrorKind};

use super::Cli;
use super::app::{App, Exit, Globals};

/// The value that clap refused, and the argument that it was for.
fn refused(error: &clap::Error) -> Option<(String, String)> {
    let context = |kind| Some(error.get(kind)?.to_string());
    let is_value = error.kind() == ErrorKind::ValueValidation;
    context(ContextKind::InvalidValue)
        .zip(context(ContextKind::InvalidArg))
        .filter(|_| is_value)
}

/// The arguments with the refused value replaced by the id that it stands for, if there is one.
pub fn replaced(args: &[OsString], error: &clap::Error) -> Option<Result<Vec<OsString>, Exit>> {
    let (old_id, argument) = refused(error)?;
    let globals = globals_in(args);
    let id = match App::new(globals.clone()).ok()?.cleo.current_id(&old_id) {
        Ok(id) => id.filter(|id| *id != old_id)?,
        Err(error) => return Some(Err(globals.fail(error))),
    };

    // The same word may also stand in a title, which must stay as it is.
    let mut edits: Vec<_> = (0..args.len())
        .filter_map(|place| {
            let mut edited = args.to_vec();
            edited[place] = with_word_replaced(args[place].to_str()?, &old_id, &id)?.into();
            Some(edited)
        })
        .collect();
    let same_refusal = Some((old_id, argument));
    let helps = |edited: &Vec<OsString>| {
        Cli::try_parse_from(edited)
            .err()
            .and_then(|error| refused(&error))
            != same_refusal
    };
    let best = edits.iter().position(helps).unwrap_or(0);
    (best < edits.len()).then(|| Ok(edits.swap_remove(best)))
}

/// Also in `--parent=WORD` and in `one,WORD`.
fn with_word_replaced(argument: &str, old: &str, new: &str) -> Option<String> {
    let (flag, values) = match argument.find('=').filter(|_| argument.starts_with('-')) {
        Some(equals) => argument.split_at(equals + 1),
        None => ("", argument),
    };
    let mut values: Vec<_> = values.split(',').collect();
    *values.iter_mut().find(|value| **value == old)? = new;
    Some(format!("{flag}{}", values.join(",")))
}

/// Those that matter here, which clap does not give once it has refused another argument.
fn globals_in(args: &[OsString]) -> Globals {
    let root = args
        .windows(2)
        .find(|pair| pair[0] == "-C" || pair[0] == "--root");
    Globals {
        json: args.iter().any(|arg| arg == "--json"),
        root: root.map(|pair| pair[1].clone().into()),
        ..Globals::default()
    }
}

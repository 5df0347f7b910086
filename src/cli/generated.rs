//! Every operation's generated spelling: `cleo tasks relate T003 duplicates T002`.
//! Its words are the operation's name, and its flags come from the parameters' schema.

use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, Parser};
use cleo_core::admin;
use cleo_core::calling::{AnyOperation, Parameter, Shape, all_operations};
use serde_json::{Map, Value};

use super::app::{App, Exit, Globals};
use super::show;

#[derive(Parser)]
#[command(disable_help_flag = true)]
struct Words {
    #[command(flatten)]
    globals: Globals,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<String>,
}

/// None if the arguments name no operation.
pub fn parse(args: &[OsString]) -> Option<Result<(Globals, &'static str, Value), clap::Error>> {
    let words = Words::try_parse_from(args).ok()?.words;
    let is_named = |name: &str| {
        name.split('.').count() <= words.len()
            && name.split('.').zip(&words).all(|(part, word)| part == word)
    };
    let named = all_operations().filter(|operation| is_named(operation.declaration().name));
    let operation = named.max_by_key(|operation| operation.declaration().name.len())?;

    let parameters = Parameter::all_in(&operation.params_schema());
    let parsed = command(operation, &parameters)
        .try_get_matches_from(args)
        .and_then(|matches| {
            let leaf =
                std::iter::successors(Some(&matches), |matches| Some(matches.subcommand()?.1))
                    .last()
                    .unwrap_or(&matches);
            let values = parameters
                .iter()
                .filter_map(|parameter| Some((parameter.name.clone(), value(parameter, leaf)?)));
            Ok((
                Globals::from_arg_matches(leaf)?,
                operation.declaration().name,
                Value::Object(Map::from_iter(values)),
            ))
        });
    Some(parsed)
}

pub fn run(app: &App, name: &str, params: Value) -> Exit {
    app.report(
        admin::call(&app.cleo, name, params, app.call()),
        show::outline,
    )
}

fn command(operation: &dyn AnyOperation, parameters: &[Parameter]) -> Command {
    let declared = operation.declaration();
    let mut words = declared.name.rsplit('.');
    let leaf = Command::new(words.next().unwrap_or_default())
        .about(declared.help)
        .after_help(format!(
            "Example, as JSON: cleo call {} '{}'",
            declared.name, declared.example
        ))
        .args(parameters.iter().flat_map(arguments));
    // `admin help` is an operation, and would clash with the one that clap adds.
    let domain = words.fold(leaf, |inner, word| {
        Command::new(word)
            .disable_help_subcommand(true)
            .subcommand(inner)
    });
    Globals::augment_args(Command::new("cleo")).subcommand(domain)
}

fn place(parameter: &Parameter) -> String {
    format!("{} by place", parameter.name)
}

/// A flag, and for a required parameter also a place on the command line.
fn arguments(parameter: &Parameter) -> Vec<Arg> {
    let kebab = |sign: char| {
        sign.is_uppercase()
            .then_some('-')
            .into_iter()
            .chain(sign.to_lowercase())
    };
    let flag: String = parameter.name.chars().flat_map(kebab).collect();
    let value_name = flag.to_uppercase().replace('-', "_");

    let by_flag = Arg::new(parameter.name.clone())
        .long(flag)
        .value_name(value_name.clone())
        .help(parameter.help.clone());
    let by_flag = match parameter.shape {
        Shape::Switch => by_flag
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true"),
        Shape::List => by_flag.action(ArgAction::Append),
        Shape::Single => by_flag,
    };
    let by_place = Arg::new(place(parameter))
        .value_name(value_name)
        .conflicts_with(parameter.name.clone());
    std::iter::once(by_flag)
        .chain(parameter.is_required.then_some(by_place))
        .collect()
}

fn value(parameter: &Parameter, matches: &ArgMatches) -> Option<Value> {
    let by_place = || {
        matches
            .try_get_many::<String>(&place(parameter))
            .ok()
            .flatten()
    };
    let given = matches
        .get_many::<String>(&parameter.name)
        .or_else(by_place)?;
    // What does not parse goes on as text, and the operation refuses it by name.
    let mut typed = given.map(|text| match parameter.takes_text {
        true => Value::from(text.as_str()),
        false => serde_json::from_str(text).unwrap_or_else(|_| text.as_str().into()),
    });
    match parameter.shape {
        Shape::List => Some(typed.collect()),
        Shape::Switch | Shape::Single => typed.next(),
    }
}

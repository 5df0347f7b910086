//! Every operation's generated spelling: `cleo tasks relate T003 duplicates T002`.
//! Its words are the operation's name, and its flags come from the parameters' schema.

use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, Parser};
use cleo_ops::calling::{AnyOperation, all_operations};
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

struct Parameter {
    name: String,
    schema: Value,
    is_required: bool,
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

    let parameters = parameters(operation);
    let parsed = command(operation, &parameters)
        .try_get_matches_from(args)
        .and_then(|matches| {
            let leaf =
                std::iter::successors(Some(&matches), |matches| Some(matches.subcommand()?.1))
                    .last()
                    .unwrap_or(&matches);
            let values = parameters
                .iter()
                .filter_map(|parameter| Some((parameter.name.clone(), parameter.value(leaf)?)));
            Ok((
                Globals::from_arg_matches(leaf)?,
                operation.declaration().name,
                Value::Object(Map::from_iter(values)),
            ))
        });
    Some(parsed)
}

pub fn run(app: &App, name: &str, params: Value) -> Exit {
    app.report(app.cleo.call(name, params, app.call()), show::outline)
}

fn parameters(operation: &dyn AnyOperation) -> Vec<Parameter> {
    let schema = operation.params_schema().to_value();
    let is_required = |name: &String| {
        schema["required"]
            .as_array()
            .is_some_and(|names| names.iter().any(|required| required == name))
    };
    let properties = schema["properties"].as_object().into_iter().flatten();
    properties
        .map(|(name, schema)| Parameter {
            name: name.clone(),
            schema: schema.clone(),
            is_required: is_required(name),
        })
        .collect()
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
        .args(parameters.iter().flat_map(Parameter::arguments));
    let domain = words.fold(leaf, |inner, word| Command::new(word).subcommand(inner));
    Globals::augment_args(Command::new("cleo")).subcommand(domain)
}

fn has_type(schema: &Value, wanted: &str) -> bool {
    let kind = &schema["type"];
    kind == wanted
        || kind
            .as_array()
            .is_some_and(|kinds| kinds.iter().any(|kind| kind == wanted))
}

impl Parameter {
    fn place(&self) -> String {
        format!("{} by place", self.name)
    }

    /// A flag, and for a required parameter also a place on the command line.
    fn arguments(&self) -> Vec<Arg> {
        let kebab = |sign: char| {
            sign.is_uppercase()
                .then_some('-')
                .into_iter()
                .chain(sign.to_lowercase())
        };
        let flag: String = self.name.chars().flat_map(kebab).collect();
        let value_name = flag.to_uppercase().replace('-', "_");
        let help = self.schema["description"]
            .as_str()
            .unwrap_or_default()
            .to_owned();

        let by_flag = Arg::new(self.name.clone())
            .long(flag)
            .value_name(value_name.clone())
            .help(help);
        let by_flag = match () {
            () if has_type(&self.schema, "boolean") => by_flag
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("true"),
            () if has_type(&self.schema, "array") => by_flag.action(ArgAction::Append),
            () => by_flag,
        };
        let by_place = Arg::new(self.place())
            .value_name(value_name)
            .conflicts_with(self.name.clone());
        std::iter::once(by_flag)
            .chain(self.is_required.then_some(by_place))
            .collect()
    }

    fn value(&self, matches: &ArgMatches) -> Option<Value> {
        let by_place = || matches.try_get_many::<String>(&self.place()).ok().flatten();
        let mut given = matches.get_many::<String>(&self.name).or_else(by_place)?;
        // What does not parse goes on as text, and the operation refuses it by name.
        let typed = |schema: &Value, text: &String| match has_type(schema, "string") {
            true => Value::from(text.as_str()),
            false => serde_json::from_str(text).unwrap_or_else(|_| text.as_str().into()),
        };
        match has_type(&self.schema, "array") {
            true => Some(
                given
                    .map(|text| typed(&self.schema["items"], text))
                    .collect(),
            ),
            false => given.next().map(|text| typed(&self.schema, text)),
        }
    }
}

//! A tool call, read as an operation. A wrong one is answered with the call that was likely meant.

use cleo_core::admin::help::HELP;
use cleo_core::calling::{AnyOperation, Declaration, all_operations, operation, parse_json};
use cleo_model::prose::clipped;
use cleo_model::{Code, Error, Result, nearest};
use rmcp::model::JsonObject;
use serde_json::{Value, json};

use super::catalogue::{all_parameters, split, tool_name};

const ARGUMENTS: [&str; 3] = ["domain", "operation", "params"];

/// A mistyped name is quoted back up to this length.
const QUOTED_CHARS: usize = 80;

#[derive(Clone, PartialEq)]
pub struct Request {
    pub operation: &'static str,
    pub params: Value,
}

impl Request {
    /// Succeeds only if the tool is the one for the operation's kind, so a query cannot write.
    pub fn read(tool: &str, mut arguments: JsonObject) -> Result<Self> {
        let meant = named_by(&arguments)?;
        let Declaration { name, kind, .. } = meant.declaration();
        let wrong = |cause: String| Code::InvalidInput.because(cause).fix(usage(meant));

        let right_tool = tool_name(kind);
        if tool != right_tool {
            let tool = clipped(tool, QUOTED_CHARS);
            return Err(wrong(format!(
                "{name} is run by {right_tool}, not by {tool}"
            )));
        }
        if let Some(stray) = arguments
            .keys()
            .find(|key| !ARGUMENTS.contains(&key.as_str()))
        {
            let stray = clipped(stray, QUOTED_CHARS);
            return Err(wrong(format!(
                "unknown argument \"{stray}\": an operation's parameters go inside params"
            )));
        }

        let params = arguments.remove("params").unwrap_or_default();
        meant
            .check(params.clone())
            .map_err(|error| error.fix(usage(meant)))?;
        Ok(Self {
            operation: name,
            params,
        })
    }
}

fn named_by(arguments: &JsonObject) -> Result<&'static dyn AnyOperation> {
    let text = |argument| arguments.get(argument).and_then(Value::as_str);
    match (text("domain"), text("operation")) {
        (Some(domain), Some(rest)) => {
            let name = format!("{domain}.{rest}");
            operation(&name).map_err(|error| with_guess(error, &name, rest))
        }
        (domain, rest) => {
            let error =
                Code::InvalidInput.because("a call needs domain and operation, both as text");
            let given = domain.or(rest).unwrap_or_default();
            Err(with_guess(error, given, given))
        }
    }
}

fn with_guess(error: Error, name: &str, rest: &str) -> Error {
    let names = || all_operations().map(|operation| operation.declaration().name);
    // The whole name in `operation`, or the right operation under another domain.
    let ending = format!(".{rest}");
    let misplaced = || names().filter(|known| *known == rest || known.ends_with(&ending));
    let likeliest = nearest(name, misplaced())
        .or_else(|| misplaced().next())
        .or_else(|| nearest(name, names()));

    let all = format!("{} lists every operation", call(&HELP, json!({"tier": 2})));
    match likeliest.and_then(|name| operation(name).ok()) {
        Some(meant) => error.fix(format!("did you mean {}? {all}", example(meant))),
        None => error.fix(all),
    }
}

fn usage(operation: &dyn AnyOperation) -> String {
    let Declaration { name, .. } = operation.declaration();
    format!(
        "call {}; {name} takes ({}), and {} gives the schema",
        example(operation),
        all_parameters(operation),
        call(&HELP, json!({"operation": name}))
    )
}

fn example(operation: &dyn AnyOperation) -> String {
    call(
        operation,
        parse_json(operation.declaration().example).unwrap_or_default(),
    )
}

fn call(operation: &dyn AnyOperation, params: Value) -> String {
    let Declaration { name, kind, .. } = operation.declaration();
    let (domain, rest) = split(name);
    let arguments = json!({"domain": domain, "operation": rest, "params": params});
    format!("{} {arguments}", tool_name(kind))
}

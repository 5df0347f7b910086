//! The MCP server's entry in Codex's TOML. One that runs another command is its user's, and stays.

use cleo_model::Result;
use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::{PASSED_VARIABLES, PROGRAM, malformed};

const SERVERS: &str = "mcp_servers";
const VARIABLES: &str = "env_vars";

/// Appended as text wherever that is valid, since the library regroups a file's dotted keys.
fn last_table() -> String {
    let variables = Array::from_iter(PASSED_VARIABLES);
    format!(
        "\n\n[mcp_servers.cleo]\ncommand = \"cleo\"\nargs = [\"mcp\"]\n{VARIABLES} = {variables}"
    )
}

pub fn add(text: &str) -> Result<String> {
    let mut document = parse(text)?;
    let mut headless = Table::new();
    headless.set_implicit(true);
    let servers = document.entry(SERVERS).or_insert(Item::Table(headless));
    let servers = servers
        .as_table_like_mut()
        .ok_or_else(|| malformed(format!("{SERVERS} is not a table")))?;

    let (lines, line_end) = split_last_line_end(text);
    let appended = format!("{lines}{}{line_end}", last_table());
    let args = value(Array::from_iter(["mcp"]));
    match servers.get_mut(PROGRAM) {
        Some(entry) if is_ours(entry) && !(runs_mcp(entry) && unlisted(entry).is_empty()) => {
            let listed = entry.get(VARIABLES).and_then(Item::as_array);
            let mut variables = listed.cloned().unwrap_or_default();
            variables.extend(unlisted(entry));
            entry["args"] = args;
            entry[VARIABLES] = value(variables);
        }
        Some(_) => return Ok(text.to_owned()),
        None if !text.is_empty() && parse(&appended).is_ok() => return Ok(appended),
        None => {
            let entry = Table::from_iter([
                ("command", value(PROGRAM)),
                ("args", args),
                (VARIABLES, value(Array::from_iter(PASSED_VARIABLES))),
            ]);
            servers.insert(PROGRAM, Item::Table(entry));
        }
    }
    Ok(document.to_string())
}

pub fn remove(text: &str) -> Result<String> {
    let mut document = parse(text)?;
    let servers = document.get_mut(SERVERS).and_then(Item::as_table_like_mut);
    let Some(servers) = servers.filter(|servers| servers.get(PROGRAM).is_some_and(is_ours)) else {
        return Ok(text.to_owned());
    };
    let (lines, line_end) = split_last_line_end(text);
    if let Some(before) = lines.strip_suffix(&last_table()) {
        return Ok(format!("{before}{line_end}"));
    }

    // The library counts the comments above a table as part of it, but they are the user's.
    let entry = servers.remove(PROGRAM);
    let above = entry
        .as_ref()
        .and_then(|entry| entry.as_table()?.decor().prefix()?.as_str());
    if let Some(comments) = above.filter(|above| above.contains('#')) {
        let last = document.trailing().as_str().unwrap_or_default();
        document.set_trailing(format!("{}\n{last}", comments.trim_end()));
    }
    Ok(document.to_string())
}

fn split_last_line_end(text: &str) -> (&str, &str) {
    text.strip_suffix('\n')
        .map_or((text, ""), |lines| (lines, "\n"))
}

fn parse(text: &str) -> Result<DocumentMut> {
    text.parse().map_err(|cause: toml_edit::TomlError| {
        let before = text.get(..cause.span().unwrap_or_default().start);
        let line = before.unwrap_or_default().matches('\n').count() + 1;
        malformed(format!(
            "it is not valid TOML: {} on line {line}",
            cause.message()
        ))
    })
}

fn is_ours(entry: &Item) -> bool {
    entry.get("command").and_then(Item::as_str) == Some(PROGRAM)
}

fn runs_mcp(entry: &Item) -> bool {
    let args = entry.get("args").and_then(Item::as_array);
    args.is_some_and(|args| args.iter().map(|arg| arg.as_str()).eq([Some("mcp")]))
}

/// Codex gives a server only the variables that its entry lists.
fn unlisted(entry: &Item) -> Vec<&'static str> {
    let listed = entry.get(VARIABLES).and_then(Item::as_array);
    let is_listed = |name| {
        listed
            .into_iter()
            .flatten()
            .any(|it| it.as_str() == Some(name))
    };
    let names = PASSED_VARIABLES.into_iter();
    names.filter(|name| !is_listed(*name)).collect()
}

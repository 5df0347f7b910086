//! The MCP server's entry in a JSON file. One that runs another command is its user's, and stays.

use cleo_model::Result;
use jsonc_parser::cst::CstObject;
use serde_json::json;

use super::{PASSED_VARIABLES, PROGRAM, json};

#[derive(Clone, Copy, Debug)]
pub struct JsonServer {
    /// The key that holds the servers.
    pub under: &'static str,
    /// Whether an entry says `"type": "stdio"`.
    pub names_transport: bool,
    /// Whether the file may also list its servers at the top, with no such key.
    pub may_be_bare: bool,
    /// Whether the server gets secrets only as `"NAME": "$NAME"` under `env`.
    pub names_variables: bool,
}

impl JsonServer {
    pub(super) fn add(&self, text: &str) -> Result<String> {
        json::edit(text, |top| {
            let servers = if self.is_bare(top) {
                top.clone()
            } else {
                json::object_in(top, self.under)?
            };
            if servers.get(PROGRAM).is_some() && !has_our_entry(&servers) {
                return Ok(());
            }

            let entry = json::object_in(&servers, PROGRAM)?;
            let transport = self.names_transport.then(|| ("type", json!("stdio")));
            let fields = [("command", json!(PROGRAM)), ("args", json!(["mcp"]))];
            for (name, value) in transport.into_iter().chain(fields) {
                match entry.get(name) {
                    Some(_) if json::field(&entry, name) == value => {}
                    Some(property) => property.set_value(json::input(&value)),
                    None => drop(entry.append(name, json::input(&value))),
                }
            }
            if self.names_variables {
                let env = json::object_in(&entry, "env")?;
                for name in PASSED_VARIABLES
                    .iter()
                    .filter(|name| env.get(name).is_none())
                {
                    env.append(name, json::input(&json!(format!("${name}"))));
                }
            }
            Ok(())
        })
    }

    pub(super) fn remove(&self, text: &str) -> Result<String> {
        json::edit(text, |top| {
            let bare = || self.is_bare(top).then(|| top.clone());
            let servers = top.object_value(self.under).or_else(bare);
            if let Some(entry) = servers
                .filter(has_our_entry)
                .and_then(|all| all.get(PROGRAM))
            {
                entry.remove();
                json::remove_if_hollow(top, self.under);
            }
            Ok(())
        })
    }

    fn is_bare(&self, top: &CstObject) -> bool {
        let lists_servers = || {
            top.properties()
                .iter()
                .any(|it| it.object_value().is_some())
        };
        self.may_be_bare && top.get(self.under).is_none() && lists_servers()
    }
}

fn has_our_entry(servers: &CstObject) -> bool {
    json::field(servers, PROGRAM)["command"] == PROGRAM
}

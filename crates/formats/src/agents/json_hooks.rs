//! Hooks in a JSON file: lists of commands under `hooks`, by event.

use cleo_model::Result;
use jsonc_parser::cst::{CstArray, CstObject};
use serde_json::{Map, Value, json};

use super::json;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    /// An event lists matchers, each with its `hooks`.
    Grouped,
    /// An event lists commands, each with its matcher, and the file has a `version`.
    Flat,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hook {
    pub event: String,
    pub matcher: Option<String>,
    pub command: String,
}

#[derive(Clone, Debug)]
pub struct Hooks {
    pub nesting: Nesting,
    /// Commands that begin so are cleo's, whichever version wrote them.
    pub prefix: String,
    pub wanted: Vec<Hook>,
}

/// One of cleo's commands, with what holds it.
struct Found {
    hook: Hook,
    handler: CstObject,
    group: Option<CstObject>,
}

impl Hooks {
    pub(super) fn add(&self, text: &str) -> Result<String> {
        json::edit(text, |top| {
            if self.nesting == Nesting::Flat && top.get("version").is_none() {
                top.insert(0, "version", json::input(&json!(1)));
            }
            let events = json::object_in(top, "hooks")?;

            let mut missing: Vec<_> = self.wanted.iter().collect();
            for found in self.find(&events) {
                match missing.iter().position(|hook| **hook == found.hook) {
                    Some(place) => drop(missing.remove(place)),
                    None => found.remove_from(&events),
                }
            }
            for hook in missing {
                json::array_in(&events, &hook.event)?.append(json::input(&self.entry(hook)));
            }
            Ok(())
        })
    }

    pub(super) fn remove(&self, text: &str) -> Result<String> {
        json::edit(text, |top| {
            let Some(events) = top.object_value("hooks") else {
                return Ok(());
            };
            for found in self.find(&events) {
                found.remove_from(&events);
                json::remove_if_hollow(top, "hooks");
            }
            if let (Some(version), [_]) = (top.get("version"), &top.properties()[..]) {
                version.remove();
            }
            Ok(())
        })
    }

    fn entry(&self, hook: &Hook) -> Value {
        let mut entry = Map::new();
        if let Some(matcher) = &hook.matcher {
            entry.insert("matcher".into(), json!(matcher));
        }
        let mut entry = Value::Object(entry);
        match self.nesting {
            Nesting::Grouped => {
                entry["hooks"] = json!([{"type": "command", "command": hook.command}]);
            }
            Nesting::Flat => {
                entry["type"] = json!("command");
                entry["command"] = json!(hook.command);
            }
        }
        entry
    }

    fn find(&self, events: &CstObject) -> Vec<Found> {
        let mut found = Vec::new();
        for event in events.properties() {
            for entry in objects(event.array_value()) {
                let (group, handlers) = match self.nesting {
                    Nesting::Grouped => (Some(&entry), objects(entry.array_value("hooks"))),
                    Nesting::Flat => (None, vec![entry.clone()]),
                };
                found.extend(handlers.into_iter().filter_map(|handler| {
                    let hook = Hook {
                        event: event.decoded_name()?,
                        matcher: text_of(&entry, "matcher"),
                        command: text_of(&handler, "command")?,
                    };
                    let group = group.cloned();
                    let is_ours = hook.command.starts_with(&self.prefix);
                    is_ours.then_some(Found {
                        hook,
                        handler,
                        group,
                    })
                }));
            }
        }
        found
    }
}

impl Found {
    fn remove_from(self, events: &CstObject) {
        self.handler.remove();
        if let Some(group) = self.group
            && group
                .array_value("hooks")
                .is_some_and(|rest| json::is_hollow(&rest))
        {
            group.remove();
        }
        json::remove_if_hollow(events, &self.hook.event);
    }
}

fn objects(list: Option<CstArray>) -> Vec<CstObject> {
    let elements = list.map(|list| list.elements()).unwrap_or_default();
    elements.iter().filter_map(|it| it.as_object()).collect()
}

fn text_of(object: &CstObject, name: &str) -> Option<String> {
    json::field(object, name).as_str().map(str::to_owned)
}

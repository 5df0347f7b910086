//! Every operation's schemas and every command's flags, as lines of `NAME: member=type …`.
//!
//! In a type, `@X` is the line `type X`, `[]` a list, `{}` a map, and `?` may be absent or null.
//! Types are compared by what they hold, so their names are free to change.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::world::World;

type Members = BTreeMap<String, String>;

#[derive(Default)]
pub struct Surface(BTreeMap<String, Members>);

impl Surface {
    pub fn of(binary: &str) -> Self {
        let world = World::outside_git();
        let run = |args: &[&str]| {
            let output = world.command(binary).args(args).output().unwrap();
            assert!(output.status.success(), "{args:?}: {output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        let described = |args: &[&str]| run(args).parse::<Value>().unwrap()["result"].take();

        let mut surface = Self::default();
        let mut names = crate::world::each(&described(&["operations", "--json"]), "name");
        names.sort();
        for name in names {
            surface.add_operation(&described(&["operations", &name, "--json"])["items"][0]);
        }

        // The overview's third paragraph has a group's name and then its commands on each line.
        let overview = run(&["--help"]);
        let groups = overview.split("\n\n").nth(2).unwrap().lines();
        for command in groups.flat_map(|group| group.split("  ").skip(1)) {
            if !command.trim().is_empty() {
                surface.add_command(&[command.trim()], &run);
            }
        }
        surface
    }

    fn add_operation(&mut self, operation: &Value) {
        let kind = operation["kind"].as_str().unwrap();
        let mut members = Members::from([("kind".into(), kind.into())]);
        for side in ["params", "result"] {
            let root = &operation[side];
            let name = root["title"].as_str().unwrap_or("Value");
            let kind = self.type_of(root, root, name, &mut vec![name.to_owned()]);
            members.insert(side.into(), kind);
        }
        let name = operation["name"].as_str().unwrap();
        self.0.insert(format!("operation {name}"), members);
    }

    /// `open` names the types that are being read, the root first.
    fn type_of(
        &mut self,
        schema: &Value,
        root: &Value,
        name: &str,
        open: &mut Vec<String>,
    ) -> String {
        if let Some(pointer) = schema["$ref"].as_str() {
            let name = pointer.strip_prefix("#/$defs/").unwrap_or(&open[0]);
            let name = name.to_owned();
            if open[1..].contains(&name) || pointer == "#" {
                return format!("@{name}");
            }
            open.push(name.clone());
            let kind = self.type_of(&root["$defs"][&name], root, &name, open);
            open.pop();
            return kind;
        }

        // The alternatives of a union are pooled.
        let (mut members, mut kinds) = (Members::new(), Vec::new());
        let alternatives = listed(&schema["anyOf"]).chain(listed(&schema["oneOf"]));
        for (place, part) in [schema].into_iter().chain(alternatives).enumerate() {
            if part["$ref"].is_string() {
                kinds.push(self.type_of(part, root, name, open));
            }
            let words = listed(&part["enum"]).chain(listed(&part["const"]));
            let words: Vec<_> = words.filter_map(Value::as_str).collect();
            members.extend(
                words
                    .iter()
                    .map(|word| (word.replace(' ', "_"), "word".into())),
            );

            for (field, inner) in part["properties"].as_object().into_iter().flatten() {
                let mut kind = self.type_of(inner, root, &format!("{name}.{field}"), open);
                let is_required = listed(&part["required"]).any(|required| required == field);
                if !kind.ends_with('?') && (!is_required || place > 0) {
                    kind.push('?');
                }
                members.insert(field.clone(), kind);
            }

            let values = &part["additionalProperties"];
            for kind in listed(&part["type"]).filter_map(Value::as_str) {
                kinds.extend(match kind {
                    "array" => Some(self.type_of(&part["items"], root, name, open) + "[]"),
                    "object" if values.is_object() => {
                        Some(self.type_of(values, root, name, open) + "{}")
                    }
                    "object" if values == true => Some("any{}".into()),
                    "object" => None,
                    "string" if !words.is_empty() => None,
                    _ => Some(kind.into()),
                });
            }
        }
        if !members.is_empty() || kinds.is_empty() && schema["type"] == "object" {
            kinds.push(self.named(name, members));
        }

        let is_nullable = kinds.extract_if(.., |kind| kind == "null").count() > 0;
        let optional = if is_nullable { "?" } else { "" };
        match kinds.is_empty() {
            true => "any".into(),
            false => kinds.join("|") + optional,
        }
    }

    /// Equal types share a line, and different ones of one name are numbered.
    fn named(&mut self, name: &str, members: Members) -> String {
        let is_same =
            |(line, known): &(&String, &Members)| line.starts_with("type ") && **known == members;
        if let Some((line, _)) = self.0.iter().find(is_same) {
            return line.replace("type ", "@");
        }
        let mut names = [name.to_owned()]
            .into_iter()
            .chain((2..).map(|n| format!("{name}{n}")));
        let name = names.find(|name| !self.0.contains_key(&format!("type {name}")));
        let name = name.unwrap();
        self.0.insert(format!("type {name}"), members);
        format!("@{name}")
    }

    fn add_command(&mut self, words: &[&str], run: &dyn Fn(&[&str]) -> String) {
        let help = run(&[words, &["--help"]].concat());
        let usage = help
            .lines()
            .find(|line| line.starts_with("Usage:"))
            .unwrap();
        let (mut members, mut heading, mut place) = (Members::new(), "", 0);

        for line in help.lines().filter(|line| !line.is_empty()) {
            let indent = line.len() - line.trim_start().len();
            let entry = line.trim_start().split("  ").next().unwrap();
            match (heading, indent) {
                (_, 0) => heading = line,
                ("Commands:", 2) if entry != "help" => {
                    self.add_command(&[words, &[entry]].concat(), run);
                }
                ("Arguments:", 2) => {
                    place += 1;
                    let kind = if entry.starts_with('[') {
                        "value?"
                    } else {
                        "value"
                    };
                    members.insert(place.to_string(), kind.into());
                    members.extend(
                        entry
                            .ends_with("...")
                            .then(|| ("...".into(), "value?".into())),
                    );
                }
                // Those that every command has stand once, under `init`.
                ("For every command:", _) if words != ["init"] => {}
                (_, 2 | 6) if entry.starts_with('-') && !entry.starts_with("-h,") => {
                    let flags = entry
                        .split([' ', ',', '['])
                        .filter(|word| word.starts_with('-'));
                    let long = flags.clone().next_back().unwrap();
                    let kind = if entry.contains(" <") {
                        "value"
                    } else {
                        "switch"
                    };
                    let is_required = usage.split(' ').any(|word| word == long);
                    let kind = format!("{kind}{}", if is_required { "" } else { "?" });
                    members.extend(flags.map(|flag| match flag == long {
                        true => (flag.into(), kind.clone()),
                        false => (flag.into(), format!("{long}?")),
                    }));
                }
                _ => {}
            }
        }
        self.0
            .insert(format!("command {}", words.join(" ")), members);
    }

    pub fn text(&self) -> String {
        let line = |(name, members): (&String, &Members)| {
            let members = members.iter().map(|(name, kind)| format!(" {name}={kind}"));
            format!("{name}:{}\n", members.collect::<String>())
        };
        self.0.iter().map(line).collect()
    }

    pub fn parse(text: &str) -> Self {
        let line = |line: &str| {
            let (name, members) = line.split_once(':').unwrap();
            let members = members.split_whitespace().map(|member| {
                let (name, kind) = member.rsplit_once('=').unwrap();
                (name.to_owned(), kind.to_owned())
            });
            (name.to_owned(), members.collect())
        };
        Self(text.lines().map(line).collect())
    }

    /// What a caller who relies on `before` would trip over.
    pub fn breaks_of(&self, before: &Self) -> Vec<String> {
        let mut comparison = Comparison {
            before,
            now: self,
            seen: BTreeSet::new(),
            breaks: Vec::new(),
        };
        for name in before.0.keys().filter(|name| !name.starts_with("type ")) {
            comparison.lines(name, name, name, true);
        }
        comparison.breaks
    }
}

fn listed(value: &Value) -> std::slice::Iter<'_, Value> {
    match value {
        Value::Array(items) => items.iter(),
        Value::Null => [].iter(),
        one => std::slice::from_ref(one).iter(),
    }
}

struct Comparison<'a> {
    before: &'a Surface,
    now: &'a Surface,
    seen: BTreeSet<(String, String, bool)>,
    breaks: Vec<String>,
}

impl Comparison<'_> {
    fn lines(&mut self, place: &str, old: &str, new: &str, is_input: bool) {
        if !self.seen.insert((old.into(), new.into(), is_input)) {
            return;
        }
        let (Some(before), Some(now)) = (self.before.0.get(old), self.now.0.get(new)) else {
            return self.breaks.push(format!("{place} is gone"));
        };
        for (name, was) in before {
            let is_result = old.starts_with("operation ") && name == "result";
            let place = format!("{place} {name}");
            match now.get(name) {
                Some(is) => self.types(&place, was, is, is_input && !is_result),
                None => self.breaks.push(format!("{place} is gone")),
            }
        }
        for (name, is) in now {
            if is_input && !before.contains_key(name) && !is.ends_with('?') && is != "word" {
                self.breaks.push(format!("{place} now needs {name}"));
            }
        }
    }

    /// An input may become optional, and an output certain.
    fn types(&mut self, place: &str, was: &str, is: &str, is_input: bool) {
        let (narrow, wide) = if is_input { (was, is) } else { (is, was) };
        let mut fits = !narrow.ends_with('?') || wide.ends_with('?');

        let [olds, news] =
            [was, is].map(|kind| Vec::from_iter(kind.trim_end_matches('?').split('|')));
        // A further kind of record, after the old ones, is an addition.
        let further = news.get(olds.len()..);
        fits &= further.is_some_and(|kinds| kinds.iter().all(|kind| kind.starts_with('@')));
        for (old, new) in olds.into_iter().zip(news) {
            let [(old, old_shape), (new, new_shape)] = [old, new]
                .map(|kind| kind.split_at(kind.find(['[', '{', '?']).unwrap_or(kind.len())));
            fits &= old_shape == new_shape;
            match (old.strip_prefix('@'), new.strip_prefix('@')) {
                (Some(old), Some(new)) => {
                    self.lines(
                        place,
                        &format!("type {old}"),
                        &format!("type {new}"),
                        is_input,
                    );
                }
                // Further words are an addition, and so is any text where there were only words.
                (Some(old), None) if new == "string" => {
                    let words = self.before.0.get(&format!("type {old}"));
                    fits &= words.is_some_and(|words| words.values().all(|kind| kind == "word"));
                }
                _ => fits &= old == new,
            }
        }
        if !fits {
            self.breaks.push(format!("{place} was {was}, and is {is}"));
        }
    }
}

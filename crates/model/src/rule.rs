//! What a decision demands of the code, as its file has it and as it is meant.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Timestamp, Uid, paths};

pub const EVERYWHERE: &str = "**";

/// It has exactly one of `regex`, `pattern`, `require` and `changesWith`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Rule {
    pub name: String,
    /// What to do instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// Globs, in place of those that the decision governs.
    #[serde(default, deserialize_with = "globs")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    #[serde(default, deserialize_with = "globs")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<String>,
    /// No line may match it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub regex: Option<String>,
    /// Of `pattern`: rust, python, go, java, javascript or typescript.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    /// No code may match it. It is in ast-grep's syntax.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// A regular expression that each file must hold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub require: Option<String>,
    /// Globs of which one must change whenever one of the files does.
    #[serde(default, deserialize_with = "globs", alias = "changes_with")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes_with: Vec<String>,
}

fn globs<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a glob or a list of globs")]
    enum Globs {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Option::deserialize(input)? {
        None => Vec::new(),
        Some(Globs::One(glob)) => vec![glob],
        Some(Globs::Many(globs)) => globs,
    })
}

impl Rule {
    /// A pattern of `forbid` is a rule that goes by its own text.
    fn forbidding(pattern: &str) -> Self {
        Self {
            name: pattern.to_owned(),
            regex: Some(pattern.to_owned()),
            ..Self::default()
        }
    }

    pub fn is_forbid(&self) -> bool {
        self.regex.as_ref() == Some(&self.name)
    }

    /// To follow the name of its decision: "forbids `eval`".
    pub fn demand(&self) -> String {
        match (self.regex.as_ref().or(self.pattern.as_ref()), &self.require) {
            (Some(pattern), _) => format!("forbids `{}`", pattern.trim_end_matches('\n')),
            (_, Some(text)) => format!("requires `{text}` in each file"),
            _ => format!(
                "requires a change of {} too",
                self.changes_with.join(" or ")
            ),
        }
    }

    /// All of it, for a person who is to approve it.
    pub fn described(&self) -> String {
        let part = |lead: &str, words: &[String]| match words {
            [] => String::new(),
            _ => format!("{lead}{}", words.join(", ")),
        };
        let parts = [
            self.demand(),
            part(" in ", self.language.as_slice()),
            part(" under ", &self.files),
            part(", except ", &self.except),
            part(": ", self.message.as_slice()),
        ];
        format!("{} {}", self.name, parts.concat())
    }

    pub fn globs_mut(&mut self) -> [&mut Vec<String>; 3] {
        [&mut self.files, &mut self.except, &mut self.changes_with]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Rules(pub Vec<Rule>);

impl Rules {
    /// Those that were written as rules.
    pub fn named(&self) -> impl Iterator<Item = &Rule> {
        self.0.iter().filter(|rule| !rule.is_forbid())
    }

    /// For a decision that was given paths: a rule that held everywhere, for want of any, follows those.
    pub fn following_scope(&self, written: &Written) -> Self {
        let mut rules = self.clone();
        for rule in &mut rules.0 {
            let names_files = |own: &Rule| own.name == rule.name && !own.files.is_empty();
            if !written.rules.iter().any(names_files) {
                rule.files.clear();
            }
        }
        rules
    }

    /// With the patterns of `forbid`, and each with the files that it applies to.
    pub fn in_full(&self, governs: &[String], forbid: &[String]) -> Vec<Rule> {
        let is_listed = |pattern: &String| self.0.iter().any(|rule| rule.name == *pattern);
        let forbidden = forbid.iter().filter(|pattern| !is_listed(pattern));
        let forbidden = forbidden.map(|pattern| Rule::forbidding(pattern));

        let mut rules: Vec<_> = forbidden.chain(self.0.iter().cloned()).collect();
        for rule in rules.iter_mut().filter(|rule| rule.files.is_empty()) {
            rule.files = governs.to_vec();
        }
        rules
    }
}

/// The keys of a decision's file, letter for letter, since that is what its hash is made of.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Written {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub governs: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub forbid: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Rule>,
    /// This and `forbids` are other spellings. They are not hashed, since files that have them
    /// were approved before they were read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub forbids: Vec<String>,
}

impl Written {
    pub fn meant_governs(&self) -> Vec<String> {
        paths::listed(self.governs.iter().chain(&self.files))
    }

    pub fn meant_forbid(&self) -> Vec<String> {
        let patterns = self.forbid.iter().chain(&self.forbids);
        patterns.map(|pattern| meant_regex(pattern)).collect()
    }

    /// Where no path is named at all, a rule or a forbidden pattern holds everywhere.
    pub fn meant_rules(&self) -> Rules {
        let mut rules = Rules(self.rules.clone());
        for rule in &mut rules.0 {
            for globs in rule.globs_mut() {
                *globs = paths::listed(&*globs);
            }
            for regex in [&mut rule.regex, &mut rule.require].into_iter().flatten() {
                *regex = meant_regex(regex);
            }
        }
        match self.meant_governs().is_empty() {
            true => Rules(rules.in_full(&[EVERYWHERE.into()], &self.meant_forbid())),
            false => rules,
        }
    }
}

/// In the double quotes of YAML and JSON, `\b` is a backspace, which nobody means to look for.
/// YAML's `|` and `>` end a text with a line break.
fn meant_regex(written: &str) -> String {
    written
        .trim_end_matches(['\r', '\n'])
        .replace('\u{8}', r"\b")
}

/// Where a decision's paths and rules come from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    pub written: Written,
    /// The globs that a person added beside the file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<String>,
    /// When a glob that was once removed was last removed or added. An older approval of it has no effect.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub settled_at: BTreeMap<String, Timestamp>,
    /// How many violations each rule had when a person here approved it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub standing: BTreeMap<String, usize>,
}

/// The detail of the acts `govern` and `ungovern`: the globs that each decision gains or loses.
pub type GlobsByDecision = BTreeMap<Uid, Vec<String>>;

/// The detail of the act `waive-rule`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Waiver {
    pub rule: String,
    pub paths: Vec<String>,
    pub reason: String,
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Each rule's name, with the files that it applies to.
    fn meant(front_matter: Value) -> Value {
        let written: Written = serde_json::from_value(front_matter).unwrap();
        let rules = written
            .meant_rules()
            .in_full(&written.meant_governs(), &written.meant_forbid());
        rules
            .into_iter()
            .map(|rule| (rule.name, rule.files))
            .collect()
    }

    #[test]
    fn a_rule_applies_to_its_files_else_to_what_is_governed_else_everywhere() {
        let rules = json!([{"name": "own", "regex": "x", "files": "db/**"}, {"name": "other", "require": "y"}]);
        assert_eq!(
            meant(json!({"governs": ["src/**"], "forbid": ["eval"], "rules": rules})),
            json!({"own": ["db/**"], "other": ["src/**"], "eval": ["src/**"]})
        );
        assert_eq!(
            meant(json!({"forbid": ["eval"], "rules": rules})),
            json!({"own": ["db/**"], "other": ["**"], "eval": ["**"]})
        );
    }

    #[test]
    fn what_people_write_is_read_as_they_meant_it() {
        assert_eq!(
            meant(json!({"files": ["a/**, b/*.{rs,go}"], "forbids": ["\u{8}eval"]})),
            json!({r"\beval": ["a/**", "b/*.{rs,go}"]})
        );
    }

    #[test]
    fn a_misspelt_key_is_refused() {
        let read = |rule| serde_json::from_value::<Rule>(rule).map(|rule| rule.demand());
        assert_eq!(
            read(json!({"name": "n", "changes_with": "db/**"})).unwrap(),
            "requires a change of db/** too"
        );
        assert!(read(json!({"name": "n", "regex": "x", "excpet": "db/**"})).is_err());
    }
}

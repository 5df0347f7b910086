//! How far one governed task's change may reach.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest;
use crate::paths::is_under;
use crate::prose::joined;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Registry {
    /// Path prefixes by name.
    pub subsystems: BTreeMap<String, Vec<String>>,
    pub max_files: u32,
    pub max_subsystems: u32,
    /// All that a discovery task may change.
    pub discovery_paths: Vec<String>,
}

impl Default for Registry {
    fn default() -> Self {
        Self {
            subsystems: BTreeMap::new(),
            max_files: 8,
            max_subsystems: 2,
            discovery_paths: ["docs", "notes", "tools", "experiments", "runs"]
                .map(String::from)
                .into(),
        }
    }
}

/// A change, counted against the registry.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reach {
    pub files: usize,
    pub subsystems: Vec<String>,
    pub registry_hash: String,
    pub violations: Vec<String>,
}

impl Reach {
    pub fn summary(&self) -> String {
        format!(
            "files changed: {}; subsystems: {}; registry {}",
            self.files,
            self.subsystems.len(),
            self.registry_hash
        )
    }
}

impl Registry {
    pub fn measure(&self, changed: &[String], is_discovery: bool) -> Reach {
        let within = |path: &String, prefixes: &[String]| {
            prefixes.iter().any(|prefix| is_under(path, prefix))
        };
        let touched = self.subsystems.iter();
        let touched =
            touched.filter(|(_, prefixes)| changed.iter().any(|path| within(path, prefixes)));
        let subsystems: Vec<_> = touched.map(|(name, _)| name.clone()).collect();

        let mut violations = Vec::new();
        if changed.len() > self.max_files as usize {
            violations.push(format!(
                "{} files changed, and the limit is {}",
                changed.len(),
                self.max_files
            ));
        }
        if subsystems.len() > self.max_subsystems as usize {
            let (count, names) = (subsystems.len(), joined(&subsystems));
            violations.push(format!(
                "{count} subsystems changed ({names}), and the limit is {}",
                self.max_subsystems
            ));
        }
        if is_discovery {
            let allowed = |path: &String| {
                within(path, &self.discovery_paths)
                    && !self
                        .subsystems
                        .values()
                        .any(|prefixes| within(path, prefixes))
            };
            let outside: Vec<_> = changed.iter().filter(|path| !allowed(path)).collect();
            if !outside.is_empty() {
                violations.push(format!(
                    "a discovery task may not change {}",
                    joined(outside)
                ));
            }
        }
        Reach {
            files: changed.len(),
            subsystems,
            registry_hash: digest::of_json(self),
            violations,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::strings;

    fn violations(changed: &[&str], is_discovery: bool) -> Vec<String> {
        let subsystems = [("api", "src/api"), ("db", "src/db"), ("gen", "tools/gen")];
        let registry = Registry {
            subsystems: subsystems
                .map(|(name, prefix)| (name.into(), strings(&[prefix])))
                .into(),
            ..Registry::default()
        };
        registry.measure(&strings(changed), is_discovery).violations
    }

    #[test]
    fn eight_files_and_two_subsystems_are_the_most() {
        let files = ["a", "b", "c", "d", "e", "f", "g", "h", "i"];
        assert!(violations(&files[..8], false).is_empty());
        assert_eq!(
            violations(&files, false),
            ["9 files changed, and the limit is 8"]
        );

        assert!(
            violations(
                &["src/api/a", "src/api/b", "src/db/a", "tools/general"],
                false
            )
            .is_empty()
        );
        assert_eq!(
            violations(&["src/api/a", "src/db/a", "tools/gen/a"], false),
            ["3 subsystems changed (api, db, gen), and the limit is 2"]
        );
    }

    #[test]
    fn a_discovery_task_keeps_to_its_paths_and_out_of_subsystems() {
        for (path, is_allowed) in [
            ("docs/a.md", true),
            ("tools/probe", true),
            ("README.md", false),
            ("docsite/a.md", false),
            ("tools/gen/a", false),
        ] {
            assert_eq!(violations(&[path], true).is_empty(), is_allowed, "{path}");
        }
    }
}

//! The project's rules. They live in the store, where only a person's act changes them.

use std::collections::BTreeMap;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::approval::Level;
use crate::boundary::Registry;
use crate::check::Check;
use crate::gate::Enforcement;
use crate::pipeline::Profile;
use crate::{Code, Error, Keyword, Result, Span, keyword, limits, nearest, paths};

keyword! {
    Key, "policy key" {
        Approval = "approval",
        Enforcement = "enforcement",
        Profile = "profile",
        ConsensusThreshold = "consensus-threshold",
        Lease = "lease",
        Governed = "governed",
        Check = "check",
        Subsystem = "subsystem",
        MaxFiles = "max-files",
        MaxSubsystems = "max-subsystems",
        DiscoveryPaths = "discovery-paths",
        DiscoveryTime = "discovery-time",
        MaxElapsed = "max-elapsed",
        MaxInterventions = "max-interventions",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Policy {
    pub approval: Level,
    /// Under `merged`: the repository whose default branch counts, as a person saw it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merged_into: Option<String>,
    pub enforcement: Enforcement,
    pub profile: Profile,
    pub consensus_threshold: f64,
    pub lease: Span,
    /// Every new task is governed.
    pub governed: bool,
    /// Commands by name, which every governed task must pass.
    pub checks: BTreeMap<String, String>,
    pub boundaries: Registry,
    pub discovery_time: Span,
    pub max_elapsed: Option<Span>,
    pub max_interventions: Option<u32>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            approval: Level::Confirmed,
            merged_into: None,
            enforcement: Enforcement::default(),
            profile: Profile::default(),
            consensus_threshold: 0.5,
            lease: Span::hours(4),
            governed: false,
            checks: BTreeMap::new(),
            boundaries: Registry::default(),
            discovery_time: Span::hours(2),
            max_elapsed: None,
            max_interventions: None,
        }
    }
}

/// The value that takes a limit, a check or a subsystem away.
const NONE: &str = "none";

impl Policy {
    pub fn required_checks(&self) -> impl Iterator<Item = Check> {
        self.checks
            .iter()
            .map(|(name, command)| Check::new(name, command))
    }

    /// Every key that has a value, as `cleo policy set` spells both.
    pub fn settings(&self) -> Vec<(String, String)> {
        let or_none = |value: Option<String>| value.unwrap_or_else(|| NONE.into());
        let boundaries = &self.boundaries;
        let plain = [
            (Key::Approval, self.approval.to_string()),
            (Key::Enforcement, self.enforcement.to_string()),
            (Key::Profile, self.profile.to_string()),
            (
                Key::ConsensusThreshold,
                self.consensus_threshold.to_string(),
            ),
            (Key::Lease, self.lease.to_string()),
            (Key::Governed, self.governed.to_string()),
            (Key::MaxFiles, boundaries.max_files.to_string()),
            (Key::MaxSubsystems, boundaries.max_subsystems.to_string()),
            (
                Key::DiscoveryPaths,
                or_none(Some(boundaries.discovery_paths.join(",")).filter(|list| !list.is_empty())),
            ),
            (Key::DiscoveryTime, self.discovery_time.to_string()),
            (
                Key::MaxElapsed,
                or_none(self.max_elapsed.map(|limit| limit.to_string())),
            ),
            (
                Key::MaxInterventions,
                or_none(self.max_interventions.map(|limit| limit.to_string())),
            ),
        ];
        let checks = self
            .checks
            .iter()
            .map(|(name, command)| (format!("{}.{name}", Key::Check), command.clone()));
        let subsystems = boundaries.subsystems.iter();
        let subsystems = subsystems
            .map(|(name, prefixes)| (format!("{}.{name}", Key::Subsystem), prefixes.join(",")));
        let plain = plain
            .into_iter()
            .map(|(key, value)| (key.to_string(), value));
        plain.chain(checks).chain(subsystems).collect()
    }

    /// `check` and `subsystem` take a name after a dot: `check.tests`.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let (key, name) = split_key(key)?;
        let value = limits::line("value", value)?;
        let given = Some(value.as_str()).filter(|value| *value != NONE);

        match key {
            Key::Approval => {
                self.approval = within(key, &value, "confirmed, merged or signed", |level| {
                    *level > Level::Imported
                })?;
            }
            Key::Enforcement => self.enforcement = value.parse()?,
            Key::Profile => self.profile = value.parse()?,
            Key::ConsensusThreshold => {
                let wanted = "a share from 0.5 to below 1";
                self.consensus_threshold =
                    within(key, &value, wanted, |share| (0.5..1.0).contains(share))?;
            }
            Key::Lease => self.lease = value.parse()?,
            Key::Governed => self.governed = within(key, &value, "true or false", |_| true)?,
            Key::Check => set_named(&mut self.checks, name, given.map(str::to_owned)),
            Key::Subsystem => set_named(&mut self.boundaries.subsystems, name, given.map(prefixes)),
            Key::MaxFiles => self.boundaries.max_files = whole_number(key, &value)?,
            Key::MaxSubsystems => self.boundaries.max_subsystems = whole_number(key, &value)?,
            Key::DiscoveryPaths => {
                self.boundaries.discovery_paths = prefixes(given.unwrap_or_default())
            }
            Key::DiscoveryTime => self.discovery_time = value.parse()?,
            Key::MaxElapsed => self.max_elapsed = given.map(str::parse).transpose()?,
            Key::MaxInterventions => {
                self.max_interventions = given.map(|value| whole_number(key, value)).transpose()?;
            }
        }
        Ok(())
    }
}

fn split_key(text: &str) -> Result<(Key, &str)> {
    let (head, name) = text.split_once('.').unwrap_or((text, ""));
    let key = Key::parse(head).map_err(|error| {
        match nearest(head, Key::ALL.iter().map(|key| key.as_str())) {
            Some(meant) => error.fix(format!(
                "did you mean {meant}? `cleo policy show` lists the keys"
            )),
            None => error,
        }
    })?;

    match (matches!(key, Key::Check | Key::Subsystem), name.is_empty()) {
        (true, true) => Err(Code::InvalidInput
            .because(format!("{key} needs a name"))
            .fix(format!("write {key}.NAME"))),
        (false, false) => Err(Code::InvalidInput
            .because(format!("{key} takes no name"))
            .fix(format!("write {key}"))),
        _ => Ok((key, name)),
    }
}

fn within<T: FromStr>(key: Key, value: &str, wanted: &str, fits: impl Fn(&T) -> bool) -> Result<T> {
    let refusal = || -> Error {
        Code::InvalidInput
            .because(format!("{key} cannot be \"{value}\""))
            .fix(format!("give {wanted}"))
    };
    value.parse().ok().filter(fits).ok_or_else(refusal)
}

fn whole_number(key: Key, value: &str) -> Result<u32> {
    within(key, value, "a whole number", |_| true)
}

fn prefixes(list: &str) -> Vec<String> {
    let prefixes = list
        .split(',')
        .map(|prefix| paths::normalised(prefix.trim()));
    prefixes.filter(|prefix| !prefix.is_empty()).collect()
}

fn set_named<T>(named: &mut BTreeMap<String, T>, name: &str, value: Option<T>) {
    match value {
        Some(value) => named.insert(name.to_owned(), value),
        None => named.remove(name),
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(policy: &Policy, key: &str) -> Option<String> {
        BTreeMap::from_iter(policy.settings()).remove(key)
    }

    #[test]
    fn the_defaults_are_those_of_the_manual() {
        for (key, value) in [
            ("approval", "confirmed"),
            ("enforcement", "strict"),
            ("profile", "rcasd"),
            ("consensus-threshold", "0.5"),
            ("lease", "4h"),
            ("governed", "false"),
            ("max-files", "8"),
            ("max-subsystems", "2"),
            ("discovery-paths", "docs,notes,tools,experiments,runs"),
            ("discovery-time", "2h"),
            ("max-elapsed", "none"),
            ("max-interventions", "none"),
        ] {
            assert_eq!(shown(&Policy::default(), key).unwrap(), value, "{key}");
        }
    }

    #[test]
    fn what_is_shown_can_be_set_again() {
        let mut policy = Policy::default();
        for (key, value, as_shown) in [
            ("approval", "Signed", "signed"),
            ("lease", "90m", "1h 30m"),
            ("max-interventions", "3", "3"),
            ("discovery-paths", "none", "none"),
            ("check.unit.fast", "cargo test", "cargo test"),
            ("subsystem.db", "./src/db/, migrations", "src/db,migrations"),
        ] {
            policy.set(key, value).unwrap();
            assert_eq!(shown(&policy, key).unwrap(), as_shown);
        }
        let mut copy = Policy::default();
        for (key, value) in policy.settings() {
            copy.set(&key, &value).unwrap();
        }
        assert_eq!(copy, policy);
    }

    #[test]
    fn none_takes_a_limit_a_check_or_a_subsystem_away() {
        for (key, value) in [
            ("max-elapsed", "1h"),
            ("check.tests", "make"),
            ("subsystem.db", "src/db"),
        ] {
            let mut policy = Policy::default();
            policy.set(key, value).unwrap();
            policy.set(key, "none").unwrap();
            assert_eq!(policy, Policy::default(), "{key}");
        }
    }

    #[test]
    fn a_bad_setting_changes_nothing_and_names_the_fix() {
        for (key, value, fix) in [
            ("approval", "imported", "confirmed, merged or signed"),
            ("consensus-threshold", "0.4", "from 0.5"),
            ("consensus-threshold", "1", "below 1"),
            ("max-files", "-1", "whole number"),
            ("lease", "4", "with a unit"),
            ("leese", "4h", "did you mean lease?"),
            ("check", "make", "check.NAME"),
            ("lease.long", "4h", "write lease"),
        ] {
            let mut policy = Policy::default();
            let error = policy.set(key, value).unwrap_err();
            assert!(error.to_string().contains(fix), "{error}");
            assert_eq!(policy, Policy::default());
        }
    }
}

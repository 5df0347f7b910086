//! How alike two tasks are.
//!
//! Five signals, each from 0 to 1, count equally. Four of them are structure, so structure leads.

pub mod baseline;
pub mod durations;
mod profile;

pub use profile::{Features, Profile, Rarity};
use schemars::JsonSchema;
use serde::Serialize;

use crate::keyword;

keyword! {
    #[derive(Default)]
    Method, "method" {
        #[default]
        Auto = "auto",
        Labels = "labels",
        Description = "description",
        Files = "files",
        Hierarchy = "hierarchy",
    }
}

keyword! {
    Signal, "signal" {
        Labels = "labels",
        Files = "files",
        Hierarchy = "hierarchy",
        Links = "links",
        Description = "description",
    }
}

impl Method {
    pub fn uses(self, signal: Signal) -> bool {
        match self {
            Self::Auto => true,
            Self::Labels => signal == Signal::Labels,
            Self::Description => signal == Signal::Description,
            Self::Files => signal == Signal::Files,
            Self::Hierarchy => signal == Signal::Hierarchy,
        }
    }
}

/// What one signal says of a pair of tasks.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Match {
    pub signal: Signal,
    /// From 0 to 1.
    pub strength: f64,
    /// The labels, files or words in common, or how the two are connected.
    pub shared: Vec<String>,
}

/// The mean over the signals that the task asked about has, so that 1 can be reached.
pub fn score(matches: &[Match], signals: usize) -> f64 {
    matches.iter().map(|found| found.strength).sum::<f64>() / signals.max(1) as f64
}

/// By the generations from the farther task up to the lowest common ancestor.
pub fn kinship(generations: u32) -> f64 {
    1.0 / f64::from(generations.max(1))
}

/// The part of a task's links that another has too. It stays below the 1 of a direct link.
pub fn shared_links(shared: usize, links: usize) -> f64 {
    shared as f64 / (links + 1) as f64
}

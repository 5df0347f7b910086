//! The paths that a decision governs, and the paths that a task names.

use std::cell::OnceCell;

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};

use crate::{Code, Result};

/// How the name of a file begins until it is whole.
pub const DRAFT_PREFIX: &str = ".cleo-draft-";

/// A path from the project root with `/` between its parts and no `.` or `..` that can be resolved.
pub fn normalised(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// Whether `path` is `prefix` or lies below it.
pub fn is_under(path: &str, prefix: &str) -> bool {
    path.strip_prefix(prefix.trim_end_matches('/'))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Globs from the project root. `*` stays within a folder, and a folder covers all below it.
pub struct Governed {
    patterns: Vec<String>,
    /// Compiling costs more than a whole command, and most paths are ruled out without it.
    globs: OnceCell<GlobSet>,
}

impl Governed {
    /// A pattern that is no glob covers nothing; [`check_globs`] names it.
    pub fn new(patterns: &[String]) -> Self {
        Self {
            patterns: patterns.iter().map(|pattern| normalised(pattern)).collect(),
            globs: OnceCell::new(),
        }
    }

    /// Whether the path is governed, or is a folder that holds what is.
    pub fn covers(&self, path: &str) -> bool {
        let could_match = |pattern: &String| {
            path.starts_with(
                pattern
                    .split(['*', '?', '[', '{'])
                    .next()
                    .unwrap_or_default(),
            )
        };
        self.patterns
            .iter()
            .any(|pattern| is_under(pattern, path) || is_under(path, pattern))
            || self.patterns.iter().any(could_match) && self.globs().is_match(path)
    }

    pub fn covers_any(&self, paths: &[String]) -> bool {
        paths.iter().any(|path| self.covers(path))
    }

    fn globs(&self) -> &GlobSet {
        self.globs.get_or_init(|| {
            let mut globs = GlobSetBuilder::new();
            for pattern in &self.patterns {
                let pattern = if pattern.is_empty() { "**" } else { pattern };
                for glob in [glob(pattern), glob(&format!("{pattern}/**"))]
                    .into_iter()
                    .flatten()
                {
                    globs.add(glob);
                }
            }
            globs.build().unwrap_or_default()
        })
    }
}

pub fn check_globs(patterns: &[String]) -> Result<()> {
    patterns
        .iter()
        .try_for_each(|pattern| glob(&normalised(pattern)).map(drop))
}

fn glob(pattern: &str) -> Result<Glob> {
    GlobBuilder::new(pattern)
        .literal_separator(true)
        .build()
        .map_err(|cause| {
            Code::ValidationError
                .because(format!("governs: {cause}"))
                .fix("write a glob from the project root, like src/db/**")
        })
}

//! The paths that a decision governs, and the paths that a task names.

mod index;
mod overlap;

use std::cell::OnceCell;

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};

pub use self::index::GlobIndex;
use self::overlap::Automaton;
use crate::{Code, Result};

/// cleo's own folder in a project.
pub const FOLDER: &str = ".cleo";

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

/// What comes before the first wildcard: all of a path that is no glob.
pub fn fixed_start(pattern: &str) -> &str {
    let mut parts = pattern.split(['*', '?', '[', '{']);
    parts.next().unwrap_or_default()
}

/// The whole parts before the first wildcard: `src` of `src/d*/**`, and all of a path that is no glob.
pub fn fixed_folder(pattern: &str) -> &str {
    match fixed_start(pattern) {
        start if start.len() == pattern.len() => start,
        start => &start[..start.rfind('/').unwrap_or(0)],
    }
}

/// Each glob of some lists like `a/**, b/*.{rs,go}`. A semicolon parts them too, and so does a space after `**`.
pub fn listed<'a>(lists: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    let mut globs = Vec::new();
    for list in lists {
        let (list, mut depth) = (list.replace("** ", "**,"), 0_usize);
        let is_between = |sign| {
            depth = match sign {
                '{' | '[' => depth + 1,
                '}' | ']' => depth.saturating_sub(1),
                _ => depth,
            };
            matches!(sign, ',' | ';') && depth == 0
        };
        let parts = list.split(is_between).map(str::trim);
        globs.extend(parts.filter(|glob| !glob.is_empty()).map(str::to_owned));
    }
    globs
}

/// The glob that matches just this path.
pub fn literal(path: &str) -> String {
    globset::escape(path)
        .replace(',', "[,]")
        .replace(';', "[;]")
}

/// Rules out nearly every path without compiling the pattern.
fn could_match(pattern: &str, path: &str) -> bool {
    let has_its_words = || {
        let plain = pattern.split(['[', '{']).next().unwrap_or_default();
        plain.split(['/', '*', '?']).all(|word| path.contains(word))
    };
    let differs = pattern
        .bytes()
        .zip(path.bytes().chain([0]))
        .find(|(a, b)| a != b || b"*?[{".contains(a));
    differs.is_none_or(|(sign, _)| b"*?[{".contains(&sign)) && has_its_words()
}

/// Globs from the project root. `*` stays within a folder, and a folder covers all below it.
pub struct Governed {
    patterns: Vec<String>,
    /// Compiling costs more than a whole command, and most paths are ruled out without it.
    globs: OnceCell<GlobSet>,
    automaton: OnceCell<Automaton>,
}

impl Governed {
    /// A pattern that is no glob covers nothing; [`check_globs`] names it.
    pub fn new(patterns: &[String]) -> Self {
        Self {
            patterns: patterns.iter().map(|pattern| normalised(pattern)).collect(),
            globs: OnceCell::new(),
            automaton: OnceCell::new(),
        }
    }

    /// Whether the path is governed, or is a folder that holds what is.
    pub fn covers(&self, path: &str) -> bool {
        let is_plainly_so = |pattern: &String| {
            let folder = pattern.strip_suffix("/**").unwrap_or(pattern);
            pattern == "**" && !path.is_empty() || is_under(pattern, path) || is_under(path, folder)
        };
        let could_match = |pattern: &String| could_match(pattern, path);
        self.patterns.iter().any(is_plainly_so)
            || self.patterns.iter().any(could_match) && self.globs().is_match(path)
    }

    pub fn covers_any(&self, paths: &[String]) -> bool {
        paths.iter().any(|path| self.covers(path))
    }

    /// For what a task names, which may be a glob too: whether some path, be it there or not, fits both.
    pub fn overlaps(&self, named: &str) -> bool {
        let start = fixed_start(named);
        let could_meet = |pattern: &String| {
            let own = fixed_start(pattern);
            own.starts_with(start) || start.starts_with(own)
        };
        let own = || {
            Automaton::of(&Vec::from_iter(
                self.patterns.iter().flat_map(|one| reach(one)),
            ))
        };
        let share_a_path = || {
            let named = Automaton::of(&Vec::from_iter(reach(named)));
            self.automaton.get_or_init(own).overlaps(&named)
        };
        let is_glob = start.len() < named.len();
        self.covers(named) || is_glob && self.patterns.iter().any(could_meet) && share_a_path()
    }

    pub fn overlaps_any(&self, named: &[String]) -> bool {
        named.iter().any(|named| self.overlaps(named))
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

/// The pattern and all below it. One that ends in an extension names files, or else `**/*.rs`
/// would overlap `docs/*.md`, in a folder called `a.md`.
fn reach(pattern: &str) -> impl Iterator<Item = Glob> {
    let name = pattern.rsplit('/').next().unwrap_or_default();
    let names_files = name.rsplit_once('.').is_some_and(|(stem, extension)| {
        !stem.is_empty()
            && extension.starts_with(|first| matches!(first, 'a'..='z' | '{' | '[' | '*'))
    });
    let below = (!names_files).then(|| glob(&format!("{pattern}/**")));
    std::iter::once(glob(pattern)).chain(below).flatten()
}

pub fn check_globs(patterns: &[String]) -> Result<()> {
    patterns
        .iter()
        .try_for_each(|pattern| glob(&normalised(pattern)).map(drop))
}

/// Refuses globs that are malformed, and those that would match nothing of what they mean.
pub fn check_scope(globs: &[String]) -> Result<()> {
    check_globs(globs)?;
    for glob in globs {
        let (cause, fix) = match glob.starts_with('!') {
            true => ("cannot exclude", "list that under a rule's `except`"),
            false if is_under(&normalised(glob), "..") => (
                "leads out of the project",
                "write it from the project root, like src/db/**",
            ),
            false => continue,
        };
        let cause = format!("the glob `{glob:.200}` {cause}");
        return Err(Code::ValidationError.because(cause).fix(fix));
    }
    Ok(())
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

#[cfg(test)]
mod tests {
    use super::*;

    fn overlap(governs: &str, named: &str) -> bool {
        Governed::new(&[governs.into()]).overlaps(named)
    }

    #[test]
    fn globs_overlap_when_one_path_fits_both() {
        for (one, other, expected) in [
            ("src/db/**", "src/**/*.rs", true),
            ("src/db/**", "**/*.md", true),
            ("src/db/**", "src/*", true),
            ("src/db/**", "src/{web,db}/pool.rs", true),
            ("src/db", "*/d?/[a-c].rs", true),
            ("src/*/schema.*", "**/db/*.sql", true),
            ("src/Acme.Core", "**/*.cs", true),
            ("größe/**", "gr*e/*.rs", true),
            ("src/db/**", "src/*.rs", false),
            ("src/db/**", "src/{web,cli}/**", false),
            ("src/**/*.sql", "src/**/*.rs", false),
            ("docs/*.md", "**/*.rs", false),
            ("README.md", "**/*.rs", false),
            ("src/[a-c]*/**", "src/[d-f]*/**", false),
            ("src/db/**", "src/[unclosed", false),
        ] {
            assert_eq!(overlap(one, other), expected, "{one} and {other}");
            if check_globs(&[other.into()]).is_ok() && fixed_start(one) != one {
                assert_eq!(overlap(other, one), expected, "{other} and {one}");
            }
        }
    }

    #[test]
    fn globs_that_match_the_same_file_overlap() {
        let mut random = fastrand::Rng::with_seed(16);
        for _ in 0..200 {
            let mut glob_of_the_file = || {
                let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
                let parts = [
                    pick(&["src", "*", "s?c", "**", "{src,lib}"]),
                    pick(&["db", "*", "d*", "**", "[a-d]b"]),
                    pick(&["*.rs", "pool.*", "p*l.{rs,go}", "*"]),
                ];
                parts.join("/")
            };
            let (one, other) = (glob_of_the_file(), glob_of_the_file());
            assert!(overlap(&one, &other), "{one} and {other}");
        }
    }
}

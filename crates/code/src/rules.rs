//! A rule, made ready to test files.

use std::cell::OnceCell;
use std::collections::HashSet;

use cleo_model::paths::{self, Governed};
use cleo_model::prose::clipped;
use cleo_model::rule::Rule;
use cleo_model::{Code, Result, limits};
use regex::{Regex, RegexBuilder};

use crate::syntax::Syntax;

pub struct Check {
    pub rule: Rule,
    files: Governed,
    except: Governed,
    /// Most rules meet no file of a change, and need not be compiled.
    test: OnceCell<Option<Test>>,
}

pub(crate) enum Test {
    Line(Regex),
    /// A regular expression that is written to cross a line end.
    Lines(Regex),
    Syntax(Syntax),
    Require(Regex),
    ChangesWith(Box<Governed>),
}

impl Check {
    /// A rule that cannot be understood tests nothing; [`validate`] names it.
    pub fn new(rule: Rule) -> Self {
        Self {
            files: Governed::new(&rule.files),
            except: Governed::new(&rule.except),
            test: OnceCell::new(),
            rule,
        }
    }

    pub(crate) fn test(&self) -> Option<&Test> {
        self.test.get_or_init(|| compile(&self.rule).ok()).as_ref()
    }

    pub fn covers(&self, path: &str) -> bool {
        self.files.covers(path) && !self.except.covers(path)
    }

    /// Whether it is about what this file holds.
    pub fn reads(&self, path: &str) -> bool {
        self.covers(path)
            && self.test().is_some_and(|test| match test {
                Test::Syntax(syntax) => syntax.reads(path),
                Test::ChangesWith(_) => false,
                _ => true,
            })
    }

    /// The changed files that call for another change, if that is not among them. Each comes with
    /// whether it was deleted: a deletion accompanies only another deletion.
    pub fn unaccompanied<'a>(&self, changed: &[(&'a str, bool)]) -> Vec<&'a str> {
        if self.rule.changes_with.is_empty() {
            return Vec::new();
        }
        let Some(Test::ChangesWith(others)) = self.test() else {
            return Vec::new();
        };
        let companions = Vec::from_iter(changed.iter().filter(|(path, _)| others.covers(path)));
        if companions.iter().any(|(_, is_gone)| !is_gone) {
            return Vec::new();
        }
        let alone = (changed.iter()).filter(|(_, is_gone)| !is_gone || companions.is_empty());
        let alone = alone.map(|(path, _)| *path);
        alone.filter(|path| self.covers(path)).collect()
    }
}

fn compile(rule: &Rule) -> Result<Test, String> {
    let regex = |pattern: &str| {
        let mut builder = RegexBuilder::new(pattern);
        match builder.multi_line(true).crlf(true).build() {
            Ok(_) if pattern.is_empty() => Err("the regular expression is empty".to_owned()),
            built => built.map_err(|cause| clipped(&cause.to_string(), 300)),
        }
    };
    let companions = Some(&rule.changes_with).filter(|globs| !globs.is_empty());
    match (&rule.regex, &rule.pattern, &rule.require, companions) {
        (Some(text), None, None, None) if crosses_lines(text) => regex(text).map(Test::Lines),
        (Some(text), None, None, None) => regex(text).map(Test::Line),
        (None, Some(pattern), None, None) => match &rule.language {
            Some(language) => Syntax::new(language, pattern).map(Test::Syntax),
            None => Err("`pattern` needs a `language`".into()),
        },
        (None, None, Some(text), None) => regex(text).map(Test::Require),
        (None, None, None, Some(globs)) => Ok(Test::ChangesWith(Governed::new(globs).into())),
        _ => Err("it needs exactly one of regex, pattern, require and changesWith".into()),
    }
}

fn crosses_lines(regex: &str) -> bool {
    let bare = regex.replace(r"\\", "");
    let lets_dot_cross = |group: &str| {
        let mut flags = group.chars().take_while(|flag| "imsxuUR".contains(*flag));
        flags.any(|flag| flag == 's')
    };
    ["\n", r"\n", r"[\s\S]"].iter().any(|it| bare.contains(it))
        || bare
            .replace(r"\(", "")
            .split("(?")
            .skip(1)
            .any(lets_dot_cross)
}

/// Refuses a rule that could not be enforced as it is meant.
pub fn validate(rules: &[Rule]) -> Result<()> {
    limits::count("rules", rules.len())?;
    let mut names = HashSet::new();
    for rule in rules {
        let (label, fix) = match rule.is_forbid() {
            true => (
                "forbid".to_owned(),
                "write a regular expression, with a backslash before ( [ . and the like",
            ),
            false => (
                format!("the rule \"{:.80}\"", rule.name),
                "write it like {name: no-eval, language: python, pattern: 'eval($$$)'}",
            ),
        };
        let refuse = |cause: &str| {
            Code::ValidationError
                .because(format!("{label}: {cause}"))
                .fix(fix)
        };

        compile(rule).map_err(|cause| refuse(&cause))?;
        if !rule.is_forbid() && (rule.name.trim().is_empty() || !names.insert(&rule.name)) {
            return Err(refuse("it needs a name of its own"));
        }
        if rule.language.is_some() && rule.pattern.is_none() {
            return Err(refuse(
                "`language` goes only with `pattern`; choose files with `files`",
            ));
        }
        for globs in [&rule.files, &rule.except, &rule.changes_with] {
            paths::check_scope(globs).map_err(|error| error.within(&label))?;
        }
    }
    Ok(())
}

//! The keys of the front matter that say which code a decision governs, and by which rules.

use std::path::Path;

use cleo_model::paths;
use cleo_model::rule::{Rule, Written};

use super::document::Document;
use super::front_matter::{FrontMatter, Value};

const RULING_KEYS: [&str; 6] = [
    "governs",
    "govern",
    "forbid",
    "forbids",
    "forbidden",
    "rules",
];

/// The folders in which a component keeps its log, or a folder above that.
#[rustfmt::skip]
const LOG_HOMES: &[&str] = &[
    "docs", "doc", "documentation", "architecture", "design", "dev-docs", "adr", "adrs", "decisions",
    ".archgate", ".github", ".cleo",
];

/// What is written, and why some of it cannot be read, if so.
pub(super) fn read(front: &mut FrontMatter, text: &str) -> (Written, Option<String>) {
    let earlier_errors = front.errors.len();
    let mut written = Written {
        governs: front.strings("governs", text),
        forbid: front.strings("forbid", text),
        files: front.strings("govern", text),
        forbids: [
            front.strings("forbids", text),
            front.strings("forbidden", text),
        ]
        .concat(),
        rules: Vec::new(),
    };
    // These two are archgate's, where `rules: true` says that a program stands beside the file.
    written
        .files
        .extend(front.get("files").iter().flat_map(|files| files.texts()));
    let mut error = None;
    if !matches!(
        front.get("rules"),
        None | Some(Value::Nothing | Value::Flag(_))
    ) {
        match front.read_key::<Vec<Rule>>("rules", text) {
            Ok(rules) => written.rules = rules.unwrap_or_default(),
            Err(cause) => {
                error = Some(format!(
                    "`rules` cannot be read: {cause}; write a list of rules like {{name: no-eval, regex: 'eval\\('}}"
                ));
            }
        }
    }

    let is_lost = |key: &&str| front.entry(key).is_some() && front.get(key).is_none();
    let lost = RULING_KEYS.into_iter().find(is_lost).map(|key| {
        format!("`{key}` is not valid YAML; put each glob and pattern in single quotes")
    });
    let of_wrong_type = front.errors.get(earlier_errors).cloned();
    let unread = || {
        (unclosed(front, text).or_else(|| below_the_title(front, text)))
            .or_else(|| overlooked(front, text))
            .or_else(|| outside_a_rule(front))
            .or_else(|| quoted_line_break(front, text, &written))
    };
    let error = error.or(lost).or(of_wrong_type).or_else(unread);
    (written, error)
}

/// A pattern loses the line break that YAML's `|` and `>` put at its end, and would lose this one too.
fn quoted_line_break(front: &FrontMatter, text: &str, written: &Written) -> Option<String> {
    let of_rules = (written.rules.iter()).flat_map(|rule| rule.regex.iter().chain(&rule.require));
    let mut patterns = of_rules.chain(&written.forbid).chain(&written.forbids);
    let yaml = text.get(front.yaml.clone())?;
    let is_quoted = yaml.contains(r#"\n""#) || yaml.contains(r#"\r""#);
    (is_quoted && patterns.any(|pattern| pattern.ends_with(['\r', '\n']))).then(|| {
        r"a pattern in double quotes ends in a line break; put it in single quotes, like ' +\n'"
            .into()
    })
}

fn is_ruling(key: &str) -> bool {
    RULING_KEYS.iter().any(|it| key.eq_ignore_ascii_case(it))
}

/// Without its second fence, front matter is read as text.
fn unclosed(front: &FrontMatter, text: &str) -> Option<String> {
    let cause = front.errors.first().filter(|_| !front.is_present())?;
    let lines = text.get(front.yaml.start..)?.lines();
    let head = lines.take_while(|line| !line.starts_with("# "));
    let mut keys = head.filter_map(|line| Some(line.split_once(':')?.0));
    keys.any(is_ruling).then(|| cause.clone())
}

fn below_the_title(front: &FrontMatter, text: &str) -> Option<String> {
    let lines = text.lines().map(str::trim_end).filter(|it| !it.is_empty());
    let mut lines = lines.skip(1).take_while(|_| !front.is_present());
    lines.next().filter(|line| *line == "---")?;
    let block = lines.take_while(|line| *line != "---" && !line.starts_with('#'));
    let mut keys = block.filter_map(|line| Some(line.split_once(':')?.0));
    let key = keys.find(|key| RULING_KEYS.contains(key))?;
    Some(format!(
        "`{key}` is below the title, where it is only text; move its block to the top of the file"
    ))
}

/// Only beside a key that rules, since other logs may use these words for something else.
fn outside_a_rule(front: &FrontMatter) -> Option<String> {
    let keys = || front.entries.iter().map(|entry| entry.key.as_str());
    let is_of_a_rule = |key: &&str| ["except", "regex", "require", "changesWith"].contains(key);
    let key = keys()
        .find(is_of_a_rule)
        .filter(|_| keys().any(is_ruling))?;
    Some(format!(
        "`{key}` is read only within a rule; move it into an entry of `rules`"
    ))
}

/// A key that is plainly meant to rule, and that the readers above pass over.
fn overlooked(front: &FrontMatter, text: &str) -> Option<String> {
    front.entries.iter().find_map(|entry| {
        let (key, value) = (entry.key.to_lowercase(), front.get(&entry.key));
        let line = text.get(entry.span.clone())?.lines().next()?;
        let alike = front.entries.iter();
        let is_comment = |(_, rest): (&str, &str)| rest.starts_with(char::is_alphanumeric);
        if !is_ruling(&key) {
            // Many other words are one letter from `rules`.
            let meant = match key.as_str() {
                "rule" if matches!(value, Some(Value::List(_) | Value::Other(_))) => "rules",
                _ => ["governs", "forbid", "forbids"]
                    .into_iter()
                    .find(|known| strsim::osa_distance(&key, known) == 1)?,
            };
            Some(format!(
                "`{key}` is not a key that cleo reads; write `{meant}`"
            ))
        } else if alike.filter(|it| it.key.eq_ignore_ascii_case(&key)).count() > 1 {
            Some(format!(
                "`{key}` stands twice; put all of its values in one list"
            ))
        } else if matches!(value, Some(Value::Nothing))
            && line.split_once(" #").is_some_and(is_comment)
        {
            Some(format!(
                "`{key}` is empty, since `#` begins a comment; put its value in single quotes"
            ))
        } else {
            None
        }
    })
}

impl Document {
    pub fn set_written(&mut self, written: Written) {
        self.governs = written.meant_governs();
        self.forbid = written.meant_forbid();
        self.rules = written.meant_rules();
        self.written = written;
    }

    /// In a component's own log, as `api/docs/adr`, globs start at the component. One starts at the
    /// project root if it begins with `/`, or with a name that only the root has. cleo itself
    /// writes them from the root.
    pub fn anchor(&mut self, root: &Path, file: &str) {
        let parts: Vec<_> = file.split('/').collect();
        let is_home = |part: &&str| LOG_HOMES.iter().any(|home| part.eq_ignore_ascii_case(home));
        let depth = parts.iter().position(is_home).unwrap_or(0);
        if depth == 0 || self.own.is_some() {
            return;
        }
        let component = parts[..depth].join("/");

        let of_rules = self.rules.0.iter_mut().flat_map(Rule::globs_mut);
        for glob in of_rules.chain([&mut self.governs]).flatten() {
            let plain = paths::normalised(glob);
            let first = plain.split('/').next().unwrap_or_default();
            let is_at_root = first != ".."
                && root.join(first).exists()
                && !root.join(&component).join(first).exists();
            if !glob.starts_with(['/', '!']) && !paths::is_under(&plain, &component) && !is_at_root
            {
                *glob = paths::normalised(&format!("{}/{plain}", paths::literal(&component)));
            }
        }
    }
}

//! A project's skills: for each a folder with a `SKILL.md`, which has YAML front matter.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cleo_model::origin::Fields;
use cleo_model::{Code, Result};
use regex::Regex;
use serde_json::Value;

use crate::{text, yaml};

/// From the project root. Of two skills with one name, the earlier counts.
pub const FOLDERS: [&str; 4] = [".cleo/skills", ".agents/skills", ".claude/skills", "skills"];

static FRONT_MATTER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?ms)\A\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)").expect("the pattern is sound")
});

pub struct SkillFile {
    pub name: String,
    pub description: String,
    /// Words and phrases that call for it.
    pub triggers: Vec<String>,
    pub body: String,
}

/// The skill files below `root`, in order of precedence.
pub fn find(root: &Path) -> Vec<PathBuf> {
    let entries = |folder: PathBuf| {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.sort();
        paths
    };
    let is_skill = |file: &PathBuf| {
        let name = file.file_name();
        name.is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))
    };
    let skills = FOLDERS.iter().flat_map(|name| entries(root.join(name)));
    skills.flat_map(entries).filter(is_skill).collect()
}

pub fn read(file: &Path) -> Result<SkillFile> {
    let refuse = |cause: &str| {
        Code::InvalidInput
            .because(format!("{}: {cause}", file.display()))
            .fix("begin it with `name:` and `description:` in YAML, between two `---` lines")
    };
    let content = text::read(file)?.exact(file)?;
    let (_, [front, body]) = FRONT_MATTER
        .captures(&content)
        .ok_or_else(|| refuse("it has no front matter"))?
        .extract();
    let fields: Fields = yaml::read(front)
        .map_err(|cause| refuse(&format!("its front matter cannot be read: {cause}")))?;

    let folder = file.parent().and_then(Path::file_name).unwrap_or_default();
    let name = texts(field(&fields, "name")).pop();
    // The Agent Skills format keeps other tools' keys under `metadata`.
    let metadata = field(&fields, "metadata").and_then(Value::as_object);
    let triggers = field(&fields, "triggers").or_else(|| field(metadata?, "triggers"));
    Ok(SkillFile {
        name: name.unwrap_or_else(|| folder.to_string_lossy().into_owned()),
        description: texts(field(&fields, "description")).join(" "),
        triggers: texts(triggers)
            .iter()
            .flat_map(|list| list.split(','))
            .map(|trigger| trigger.trim().to_owned())
            .filter(|trigger| !trigger.is_empty())
            .collect(),
        body: body.trim().to_owned(),
    })
}

fn field<'a>(fields: &'a Fields, name: &str) -> Option<&'a Value> {
    let mut fields = fields.iter();
    fields.find_map(|(key, value)| key.eq_ignore_ascii_case(name).then_some(value))
}

/// A lone value is a list of one.
fn texts(value: Option<&Value>) -> Vec<String> {
    match value {
        Some(Value::Array(items)) => items.iter().flat_map(|item| texts(Some(item))).collect(),
        Some(Value::String(text)) if !text.trim().is_empty() => vec![text.trim().to_owned()],
        Some(Value::Number(number)) => vec![number.to_string()],
        _ => Vec::new(),
    }
}

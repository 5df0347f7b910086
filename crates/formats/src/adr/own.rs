//! cleo's own form: front matter that carries status and approvals, a heading, and the body.

use cleo_model::decision::DecisionStatus;
use cleo_model::rule::Written;
use cleo_model::{Code, Result};
use jiff::civil::Date;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_saphyr::{DoubleQuoted, FlowSeq};
use uuid::Uuid;

use super::front_matter::FrontMatter;
use super::markup::Markup;
use super::name::Name;
use crate::splice::{self, Edit, at};
use crate::text::{decode, with_lf};
use crate::yaml;

/// What only a file that cleo wrote has.
#[derive(Clone, Debug, PartialEq)]
pub struct Own {
    pub uid: Uuid,
    pub consensus_manifest_id: Option<String>,
    pub approvals: Vec<ApprovalNote>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApprovalNote {
    pub action: String,
    pub level: String,
    pub by: String,
    pub at: String,
    /// The line of JSON that was signed, byte for byte.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statement: Option<String>,
    /// An armoured SSH signature.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    /// The items that it paused, for a check that has no store to ask. Nothing vouches for this list.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paused: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub id: String,
    pub uid: Uuid,
    pub title: String,
    pub status: DecisionStatus,
    pub date: String,
    pub consensus_manifest_id: Option<String>,
    pub supersedes: Vec<String>,
    pub superseded_by: Vec<String>,
    pub written: Written,
    pub approvals: Vec<ApprovalNote>,
}

impl Own {
    pub(super) fn of(front: &mut FrontMatter, text: &str) -> Option<Self> {
        let uid = front.text("uid").filter(|_| !front.is_toml)?.parse().ok()?;
        let approvals = front.read_key::<Option<_>>("approvals", text);
        let approvals = approvals.unwrap_or_else(|cause| {
            front.errors.push(format!(
                "`approvals` cannot be read: {cause}; restore it from git"
            ));
            None
        });
        Some(Self {
            uid,
            consensus_manifest_id: front.text("consensus_manifest_id"),
            approvals: approvals.flatten().unwrap_or_default(),
        })
    }
}

pub(super) fn title_and_body<'a>(
    text: &'a str,
    front: &FrontMatter,
    doubts: &mut Vec<String>,
) -> (Option<String>, &'a str) {
    let key = front.text("title");
    let content = at(text, &(front.span.end..text.len())).trim();
    let (first_line, body) = content.split_once('\n').unwrap_or((content, ""));
    let Some(heading) = first_line.strip_prefix("# ") else {
        return (key, content);
    };

    // The heading keeps its old id when the record is renumbered.
    let own_id = front.text("id");
    let is_id = |id: &str| {
        let name = Name::of_stem(id);
        own_id.as_deref() == Some(id) || name.number.is_some() && name.slug.is_empty()
    };
    let title = match heading.split_once(':') {
        Some((id, title)) if is_id(id) => title.trim(),
        _ => heading.trim(),
    };
    if key.as_deref().map(str::trim) == Some(title) {
        return (key, body.trim());
    }
    doubts.push(format!(
        "the heading says \"{title:.80}\" but `title` says \"{:.80}\", and the heading counts; make them the same",
        key.unwrap_or_default()
    ));
    (Some(title.to_owned()), body.trim())
}

/// A whole file in cleo's own form.
pub fn render(header: &Header, body: &str) -> Result<String> {
    check_title(&header.title)?;
    let mut entries = vec![
        yaml::entry("id", &header.id)?,
        yaml::entry("uid", header.uid)?,
        yaml::entry("title", DoubleQuoted(&header.title))?,
        yaml::entry("status", header.status)?,
        date_entry(&header.date)?,
        yaml::entry("consensus_manifest_id", &header.consensus_manifest_id)?,
        yaml::entry("supersedes", FlowSeq(&header.supersedes))?,
        yaml::entry("superseded_by", FlowSeq(&header.superseded_by))?,
    ];
    let written = &header.written;
    for (key, globs) in [
        ("governs", &written.governs),
        ("files", &written.files),
        ("forbid", &written.forbid),
        ("forbids", &written.forbids),
    ] {
        if !globs.is_empty() {
            entries.push(globs_entry(key, globs)?);
        }
    }
    if !written.rules.is_empty() {
        entries.push(yaml::entry("rules", &written.rules)?);
    }
    if !header.approvals.is_empty() {
        entries.push(yaml::entry("approvals", &header.approvals)?);
    }

    let Header { id, title, .. } = header;
    let text = format!(
        "---\n{}---\n\n# {id}: {}\n\n{}",
        entries.concat(),
        title.trim(),
        with_lf(body).trim()
    );
    Ok(text.trim_end().to_owned() + "\n")
}

/// [`render`] in the markup of `file`, where the front matter stands in a comment.
pub fn render_as(file: &str, header: &Header, body: &str) -> Result<String> {
    let (markup, markdown) = (Markup::of(file).unwrap_or_default(), render(header, body)?);
    let end = FrontMatter::of(&markdown).span.end;
    let (front, rest) = markdown.split_at_checked(end).unwrap_or_default();
    Ok(markup.commented(front) + &markup.written(rest, ""))
}

/// [`update_header`] in the markup of `file`.
pub fn update_header_in(file: &str, bytes: &[u8], header: &Header) -> Result<Vec<u8>> {
    let (markup, text) = (Markup::of(file).unwrap_or_default(), decode(bytes).text);
    let Some((span, front)) = markup.header(&text) else {
        return update_header(bytes, header);
    };
    let front = decode(&update_header(front.as_bytes(), header)?).text;
    let edit = Edit {
        span,
        text: markup.commented(&front),
    };
    Ok(splice::apply(bytes, &text, vec![edit]))
}

/// A real date goes unquoted, so that site generators take it as one.
fn date_entry(date: &str) -> Result<String> {
    match Date::strptime("%Y-%m-%d", date) {
        Ok(date) => Ok(format!("date: {date}\n")),
        Err(_) => yaml::entry("date", date),
    }
}

pub(super) fn globs_entry(key: &str, globs: &[String]) -> Result<String> {
    let quoted: Vec<_> = globs.iter().map(DoubleQuoted).collect();
    yaml::entry(key, FlowSeq(quoted))
}

pub(super) fn check_title(title: &str) -> Result<()> {
    if title.trim().is_empty() || title.contains(['\n', '\r']) {
        return Err(Code::InvalidInput
            .because("a decision's title must be one line of text")
            .fix("give a short title, and put the rest in the body"));
    }
    Ok(())
}

/// Brings `id`, `status`, `supersedes`, `superseded_by` and `approvals` up to date in a file of
/// cleo's own form. Every other byte is kept.
pub fn update_header(bytes: &[u8], header: &Header) -> Result<Vec<u8>> {
    let text = decode(bytes).text;
    let front = readable_front_matter(&text)?;
    let mut update = Update {
        text: &text,
        front: &front,
        edits: Vec::new(),
    };
    let Header {
        id,
        status,
        supersedes,
        superseded_by,
        approvals,
        ..
    } = header;

    update.set("id", id, id)?;
    update.set("status", status, status)?;
    update.set("supersedes", supersedes, FlowSeq(supersedes))?;
    update.set("superseded_by", superseded_by, FlowSeq(superseded_by))?;
    if !approvals.is_empty() || front.entry("approvals").is_some() {
        update.set("approvals", approvals, approvals)?;
    }

    let updated = splice::apply(bytes, &text, update.edits);
    readable_front_matter(&decode(&updated).text)?;
    Ok(updated)
}

fn readable_front_matter(text: &str) -> Result<FrontMatter> {
    let front = FrontMatter::of(text);
    if let Some(error) = front.errors.first() {
        return Err(Code::ValidationError.because(error));
    }
    if front.entry("uid").is_none() {
        return Err(Code::ValidationError
            .because("the file has no front matter with a `uid` line")
            .fix("restore it from git"));
    }
    Ok(front)
}

struct Update<'a> {
    text: &'a str,
    front: &'a FrontMatter,
    edits: Vec<Edit>,
}

impl Update<'_> {
    /// A key that already holds `value` keeps its own layout.
    fn set<T>(&mut self, key: &str, value: &T, spelled: impl Serialize) -> Result<()>
    where
        T: DeserializeOwned + PartialEq,
    {
        let held = self.front.read_key::<T>(key, self.text).ok().flatten();
        if held.as_ref() != Some(value) {
            let written = yaml::entry(key, spelled)?;
            self.edits.push(match self.front.entry(key) {
                Some(entry) => entry.replaced_by(self.text, &written),
                None => Edit::insert(self.front.yaml.end, written),
            });
        }
        Ok(())
    }
}

/// One approval as a YAML file of its own.
pub fn render_note(note: &ApprovalNote) -> Result<String> {
    yaml::write(note)
}

pub fn parse_note(text: &str) -> Result<ApprovalNote> {
    yaml::read(&with_lf(text)).map_err(|cause| {
        Code::ValidationError
            .because(format!("the approval cannot be read: {cause}"))
            .fix("restore the file from git")
    })
}

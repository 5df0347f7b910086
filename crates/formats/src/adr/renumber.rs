//! Giving a record another number: in its file's name, in its own text, and in links to it.

use std::sync::LazyLock;

use regex::Regex;

use super::front_matter::FrontMatter;
use super::markdown::Outline;
use super::markup::Markup;
use super::name::{self, Name};
use super::own_id::OwnId;
use super::reference::{folder_of, joined};
use super::title;
use crate::splice::{self, Edit, Span, at};
use crate::text::decode;

/// What may be a path in a link of any markup.
static PATH: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"[^\s()<>\[\]`:#\x22',]+").ok());

/// `None` if the file's own name holds no number.
pub fn renumbered_name(file: &str, number: u32) -> Option<String> {
    let base = file.rsplit('/').next()?;
    let name = Name::of(base);
    let rest = base.get(name.number.map(|_| name.prefix.len() + name.serial.len())?..)?;
    let (folder, width) = (file.strip_suffix(base)?, name.serial.len());
    let width = if name.serial.starts_with('0') {
        width
    } else {
        1
    };
    Some(format!("{folder}{}{number:0width$}{rest}", name.prefix))
}

/// The file with the number in its heading, and in its `id` and `title` keys, changed.
pub fn renumbered(file: &str, bytes: &[u8], from: u32, to: u32) -> Vec<u8> {
    let text = decode(bytes).text;
    let markup = Markup::of(file).unwrap_or_default();
    let view = markup.view(&text);
    let front = FrontMatter::of(&view.text);
    let outline = Outline::of(&view.text, front.span.end);
    let heading = title::heading(&view.text, &outline).and_then(|at| outline.headings.get(at));
    let keys = ["id", "title"]
        .into_iter()
        .filter_map(|key| front.entry(key));
    let places = keys.map(|entry| entry.inline.clone());
    let places = places.chain(heading.map(|heading| heading.content.clone()));

    let edit_in = |place: Span| {
        let words = at(&view.text, &place).trim_end_matches(['"', '\'']);
        OwnId::leading(words).filter(|(id, _)| id.number == from)?;
        view.edit_of_source(with_number(&view.text, place, from, to)?)
    };
    splice::apply(bytes, &text, places.filter_map(edit_in).collect())
}

/// Changes the first digits in `place`, if they are the number `from`, and keeps their width.
fn with_number(text: &str, place: Span, from: u32, to: u32) -> Option<Edit> {
    let words = at(text, &place);
    let start = words.find(|c: char| c.is_ascii_digit())?;
    let digits = words
        .get(start..)?
        .split(|c: char| !c.is_ascii_digit())
        .next()?;
    let width = if digits.starts_with('0') {
        digits.len()
    } else {
        1
    };
    (digits.parse() == Ok(from)).then(|| Edit {
        span: place.start + start..place.start + start + digits.len(),
        text: format!("{to:0width$}"),
    })
}

/// `file` with its links to `moved` given the number `to`, in their paths and their labels.
pub fn relinked(file: &str, bytes: &[u8], moved: &str, to: u32) -> Vec<u8> {
    let text = decode(bytes).text;
    let Some(from) = name::number_in(moved) else {
        return bytes.to_vec();
    };
    let mut edits = Vec::new();
    for path in PATH.iter().flat_map(|pattern| pattern.find_iter(&text)) {
        let written = path.as_str().trim_end_matches('.');
        let leads_there =
            |folder| name::stem(&joined(folder, &written.replace("%20", " "))) == name::stem(moved);
        if !written.contains(|c: char| c.is_ascii_digit())
            || ![folder_of(file), ""].into_iter().any(leads_there)
        {
            continue;
        }
        let base = path.start() + written.rfind('/').map_or(0, |slash| slash + 1);
        edits.extend(with_number(&text, base..path.end(), from, to));
        let label = label_of(&text, path.range()).filter(|label| {
            let words = at(&text, label);
            let is_path = name::is_readable(words);
            !is_path && (OwnId::leading(words).is_some() || Name::of_stem(words).number.is_some())
        });
        edits.extend(label.and_then(|label| with_number(&text, label, from, to)));
    }
    edits.sort_by_key(|edit| edit.span.start);
    edits.dedup_by_key(|edit| edit.span.start);
    splice::apply(bytes, &text, edits)
}

/// In `[label](path)`, `` `label <path>` `` or `xref:path[label]`.
fn label_of(text: &str, path: Span) -> Option<Span> {
    let near = text.floor_char_boundary(path.start.saturating_sub(300));
    let (before, after) = (
        at(text, &(near..path.start)),
        at(text, &(path.end..text.len())),
    );
    if let Some(label) = after.strip_prefix('[') {
        return Some(path.end + 1..path.end + 1 + label.find([']', '\n'])?);
    }
    let mut forms = [("](", '['), (" <", '`')].into_iter();
    forms.find_map(|(closing, opening)| {
        let lead = before.strip_suffix(closing)?;
        Some(near + lead.rfind(opening)? + 1..near + lead.len())
    })
}

//! The sections of a task's file. Newer files fence each with `<!-- …:BEGIN -->` and `<!-- …:END -->`.

use std::collections::BTreeMap;

use crate::trackers::row::{Row, time};
use crate::trackers::{ForeignNote, ForeignTask};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Description,
    Acceptance,
    DefinitionOfDone,
    Plan,
    Notes,
    Summary,
    Comments,
}

fn section_headed(line: &str) -> Option<Section> {
    let name = line
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .to_lowercase();
    Some(
        match name.strip_prefix("## ")?.trim_end_matches(" (optional)") {
            "description" => Section::Description,
            "acceptance criteria" => Section::Acceptance,
            "definition of done" => Section::DefinitionOfDone,
            "implementation plan" => Section::Plan,
            "implementation notes" | "notes" => Section::Notes,
            "final summary" => Section::Summary,
            "comments" => Section::Comments,
            _ => return None,
        },
    )
}

/// Text under no known heading belongs to the section above it; after a fence, to the description.
fn sections(body: &str) -> BTreeMap<Section, String> {
    let mut sections = BTreeMap::<_, String>::new();
    let (mut section, mut is_fenced, mut is_code) = (Section::Description, false, false);
    for line in body.lines() {
        let is_marker = |end: &str| line.trim().starts_with("<!-- ") && line.trim().ends_with(end);
        let heading = section_headed(line).filter(|_| !is_fenced && !is_code);
        if is_marker(":BEGIN -->") {
            is_fenced = true;
        } else if is_marker(":END -->") {
            (section, is_fenced, is_code) = (Section::Description, false, false);
        } else if let Some(next) = heading {
            section = next;
        } else {
            is_code ^= line.trim_start().starts_with("```");
            sections.entry(section).or_default().extend([line, "\n"]);
        }
    }
    sections
}

pub(super) fn read(body: &str, row: &mut Row, task: &mut ForeignTask) {
    for (section, text) in sections(body) {
        let text = text.trim();
        let note = |heading: &str| ForeignNote {
            text: format!("{heading}:\n{text}"),
            author: None,
            created_at: None,
        };
        match section {
            _ if text.is_empty() => {}
            Section::Description => task.description = text.into(),
            Section::Acceptance => acceptance(text, row, task),
            Section::DefinitionOfDone => row.keep("definition_of_done", text),
            Section::Plan => row.keep("implementation_plan", text),
            Section::Notes => task.notes.push(note("Implementation notes")),
            Section::Summary => task.notes.push(note("Final summary")),
            Section::Comments => task.notes.extend(comments(text)),
        }
    }
}

fn acceptance(text: &str, row: &mut Row, task: &mut ForeignTask) {
    let unnumbered =
        |item: String| match item.strip_prefix('#').and_then(|rest| rest.split_once(' ')) {
            Some((number, rest)) if number.parse::<u32>().is_ok() => rest.to_owned(),
            _ => item,
        };
    task.acceptance = crate::trackers::row::items(text)
        .into_iter()
        .map(unnumbered)
        .collect();

    let lines = text.lines().filter(|line| !line.trim().is_empty()).zip(1..);
    let ticked = lines.filter(|(line, _)| line.trim().to_lowercase().starts_with("- [x]"));
    let ticked: Vec<u32> = ticked.map(|(_, place)| place).collect();
    if !ticked.is_empty() {
        row.keep("criteria_met", ticked);
    }
}

/// Each comment is its `author:` and `created:` lines, `---`, its text, and `---`.
fn comments(text: &str) -> Vec<ForeignNote> {
    let lines: Vec<_> = text.lines().collect();
    let mut notes = Vec::new();
    let (mut author, mut created_at) = (None, None);
    for part in lines.split(|line| line.trim() == "---") {
        let value = |key: &str| {
            part.iter()
                .find_map(|line| Some(line.strip_prefix(key)?.trim()))
        };
        let is_head = |line: &&str| {
            line.trim().is_empty()
                || ["author:", "created:"]
                    .iter()
                    .any(|key| line.starts_with(key))
        };
        if part.iter().all(is_head) {
            author = value("author:").map(String::from);
            created_at = value("created:").and_then(|text| time(&text.into()));
        } else {
            notes.push(ForeignNote {
                text: part.join("\n").trim().into(),
                author: author.take(),
                created_at: created_at.take(),
            });
        }
    }
    notes
}

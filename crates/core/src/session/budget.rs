//! Fitting sections into a number of bytes, most important first, and saying what was left out.

use cleo_model::prose::clipped;
use cleo_model::{Code, Result};

pub const BYTES_PER_TOKEN: usize = 4;

pub const LONGEST_LINE: usize = 220;
const SHORTEST_USEFUL_LINE: usize = 12;

pub fn tokens(given: Option<u32>, default: u32) -> Result<u32> {
    match given.unwrap_or(default) {
        0 => Err(Code::InvalidInput
            .because("a budget of 0 holds nothing")
            .fix(format!("give a number of tokens, like {default}"))),
        tokens => Ok(tokens),
    }
}

pub struct Section {
    pub heading: &'static str,
    pub lines: Vec<String>,
    /// How many lines there are in all, of which `lines` may be only the first.
    pub total: usize,
    /// Its lines come before any other section's, and are cut short before they are left out.
    pub is_vital: bool,
}

impl Section {
    pub fn new(heading: &'static str, lines: Vec<String>) -> Self {
        Self {
            heading,
            total: lines.len(),
            lines,
            is_vital: false,
        }
    }

    pub fn out_of(self, total: usize) -> Self {
        Self { total, ..self }
    }

    pub fn vital(self) -> Self {
        Self {
            is_vital: true,
            ..self
        }
    }
}

/// The text, and for each section how many lines it lacks.
pub fn fit(sections: &[Section], bytes: usize) -> (String, Vec<(&'static str, usize)>) {
    let everything = choose(sections, bytes);
    let is_whole = sections
        .iter()
        .zip(&everything)
        .all(|(section, lines)| lines.len() == section.total);
    let room_for_footer = (bytes / 4).min(200);
    let chosen = match is_whole {
        true => everything,
        false => choose(sections, bytes - room_for_footer),
    };

    let mut text = String::new();
    let mut left_out = Vec::new();
    for (section, lines) in sections.iter().zip(chosen) {
        if !lines.is_empty() {
            text += &format!("{}:\n{}", section.heading, lines.concat());
        }
        if section.total > lines.len() {
            left_out.push((section.heading, section.total - lines.len()));
        }
    }
    text += &footer(&left_out, bytes - text.len());
    (text.trim_end().to_owned(), left_out)
}

/// Vital sections whole, then a line of each other section in turn, so that none crowds out the rest.
fn choose(sections: &[Section], mut room: usize) -> Vec<Vec<String>> {
    let mut turns = Vec::new();
    for (place, section) in sections.iter().enumerate() {
        turns.extend(
            (0..section.lines.len())
                .map(|line| (if section.is_vital { 0 } else { line + 1 }, place, line)),
        );
    }
    turns.sort_unstable();

    let mut chosen = vec![Vec::new(); sections.len()];
    for (_, place, line) in turns {
        let section = &sections[place];
        let overhead = "- \n".len()
            + if line == 0 {
                section.heading.len() + ":\n".len()
            } else {
                0
            };
        let space = room.saturating_sub(overhead);
        let text = clipped(
            &section.lines[line],
            if section.is_vital {
                space.min(LONGEST_LINE)
            } else {
                LONGEST_LINE
            },
        );
        if chosen[place].len() == line && space >= SHORTEST_USEFUL_LINE && text.len() <= space {
            room -= overhead + text.len();
            chosen[place].push(format!("- {text}\n"));
        }
    }
    chosen
}

fn footer(left_out: &[(&str, usize)], room: usize) -> String {
    let total: usize = left_out.iter().map(|(_, count)| count).sum();
    let parts: Vec<_> = left_out
        .iter()
        .map(|(heading, count)| format!("{count} {}", heading.to_lowercase()))
        .collect();
    let forms = [
        format!("Left out: {}.", parts.join(", ")),
        format!("Left out: {total} more."),
        format!("+{total}"),
    ];
    forms
        .into_iter()
        .find(|form| total > 0 && form.len() <= room)
        .unwrap_or_default()
}

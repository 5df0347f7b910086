//! Small pieces of wording that messages share.

use std::fmt::Display;

/// `T001, T002`; a long list ends with how many more there are.
pub fn joined<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    const MOST_NAMED: usize = 20;

    let mut items = items.into_iter();
    let named: Vec<_> = items
        .by_ref()
        .take(MOST_NAMED)
        .map(|item| item.to_string())
        .collect();
    match items.count() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

/// `1 task`, `2 tasks`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `85%` for 0.85.
pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

/// The text on one line, cut to at most `most` bytes.
pub fn clipped(text: &str, most: usize) -> String {
    let mut line = String::with_capacity(text.len().min(most));
    for word in text.split_whitespace() {
        if line.len() > most {
            break;
        }
        if !line.is_empty() {
            line.push(' ');
        }
        line += word;
    }
    if line.len() <= most {
        return line;
    }
    let end = line.floor_char_boundary(most.saturating_sub('…'.len_utf8()));
    format!("{}…", line[..end].trim_end())
}

/// Its beginning, with its lines kept.
pub fn beginning(text: &str, bytes: usize) -> String {
    match text.len() <= bytes {
        true => text.to_owned(),
        false => format!("{}…", &text[..text.floor_char_boundary(bytes)]),
    }
}

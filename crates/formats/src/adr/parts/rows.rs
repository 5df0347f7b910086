//! The records of a file that has a table row for each.

use super::{Evidence, Part};
use crate::adr::field::{self, Meaning};
use crate::adr::markdown::{Outline, name_of, plain_line};
use crate::adr::own_id::OwnId;
use crate::adr::view::View;
use crate::splice::{Span, at, trimmed};

const ID_COLUMNS: &[&str] = &["", "id", "no", "nr", "number", "adr", "ref", "decision id"];
/// The best first.
#[rustfmt::skip]
const TITLE_COLUMNS: &[&str] = &["title", "name", "decision", "summary", "topic", "subject", "description", "what"];
const MAX_COLUMNS: usize = 32;

pub fn parts(text: &str, outline: &Outline) -> Vec<Part> {
    let lines: Vec<_> = outline.prose_lines(text, 0..text.len()).collect();
    let is_row = |line: &Span| at(text, line).contains('|');
    let tables = lines.chunk_by(|a, b| is_row(a) && is_row(b));
    let mut parts = Vec::new();
    for table in tables {
        let mut header = Vec::new();
        for (index, line) in table.iter().enumerate() {
            if table
                .get(index + 1)
                .is_some_and(|next| field::is_delimiter(at(text, next)))
            {
                header = field::cells(text, line);
                header.truncate(MAX_COLUMNS);
            } else if !field::is_delimiter(at(text, line)) {
                parts.extend(row(text, &header, line));
            }
        }
    }
    parts
}

fn row(text: &str, header: &[Span], line: &Span) -> Option<Part> {
    let cells = field::cells(text, line);
    let columns = header.iter().zip(&cells).map(|(name, cell)| {
        let label = at(text, name).trim().trim_matches('*');
        let label = at(label, &(0..label.floor_char_boundary(100)));
        (name_of(label), label, trimmed(text, cell.clone()))
    });
    let columns: Vec<_> = columns.collect();
    let place_of = |wanted: &&str| columns.iter().position(|(name, ..)| name == wanted);
    let words = |place: usize| Some(plain_line(at(text, &columns.get(place)?.2)));

    let id_in = |place| {
        let words = words(place)?;
        let (id, rest) = OwnId::leading(&words)?;
        rest.is_empty().then_some((place, id))
    };
    let id = ID_COLUMNS
        .iter()
        .filter_map(place_of)
        .chain([0])
        .find_map(id_in);
    let mut titles = TITLE_COLUMNS.iter().filter_map(place_of);
    let title_place = titles.find(|place| id.as_ref().is_none_or(|(id, _)| id != place))?;
    let title = words(title_place).filter(|title| !title.is_empty())?;
    // A legend of statuses has neither.
    if id.is_none() && place_of(&"decision").is_none() {
        return None;
    }

    let mut view = View::default();
    view.put(&format!("# {}\n\n", at(text, &columns.get(title_place)?.2)));
    let others = columns
        .iter()
        .enumerate()
        .filter(|(place, (name, ..))| *place != title_place || name == "decision");
    let (fields, sections): (Vec<_>, Vec<_>) =
        others.partition(|(_, (name, ..))| Meaning::of(name).is_some());
    for (_, (_, label, cell)) in fields {
        view.put(&format!("- {label}: "));
        view.copy(text, cell.clone());
        view.put("\n");
    }
    for (place, (_, label, cell)) in sections {
        let is_id = id.as_ref().is_some_and(|(id, _)| *id == place);
        // A linked id is kept, since it shows that the table is an index.
        if !cell.is_empty() && (!is_id || at(text, cell).contains("](")) {
            view.put(&format!("\n## {label}\n\n{}\n", at(text, cell)));
        }
    }
    let id = id.map(|(_, id)| id);
    Some(Part::new(id, &title, view, line.clone(), Evidence::Row))
}

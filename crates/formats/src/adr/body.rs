//! The text of a record without its front matter, title and status: what an approval covers.

use super::survey::Survey;
use crate::splice::{Span, at};

pub fn of(survey: &Survey) -> String {
    let text = survey.text;
    let mut cuts = vec![survey.front.span.clone()];
    cuts.extend(survey.title_heading.iter().map(|h| h.span.clone()));
    cuts.extend(survey.statements.iter().flat_map(|s| s.cuts.clone()));
    cuts.extend(survey.asides.iter().cloned());
    cuts.sort_by_key(|cut| cut.start);

    let sections = survey.status_headings.iter();
    let emptied: Vec<_> = sections
        .filter(|h| {
            without(text, h.span.end..h.section_end, &cuts)
                .trim()
                .is_empty()
        })
        .map(|heading| heading.span.start..heading.section_end)
        .collect();
    cuts.extend(emptied);
    cuts.sort_by_key(|cut| cut.start);

    without(text, 0..text.len(), &cuts).trim().to_owned()
}

/// The text in `span` without `cuts`, which are in order. A line that is cut whole leaves no gap.
fn without(text: &str, span: Span, cuts: &[Span]) -> String {
    let mut kept = String::new();
    let mut from = span.start;
    for cut in cuts.iter().filter(|cut| span.contains(&cut.start)) {
        kept.push_str(at(text, &(from..cut.start)));
        from = from.max(cut.end);
        if cut.is_empty() || !(kept.is_empty() || kept.ends_with('\n')) {
            continue;
        }

        let ends_within_line = from == cut.end && !at(text, cut).ends_with('\n');
        let rest = at(text, &(from..span.end));
        let mut lines = rest.split_inclusive('\n').peekable();
        let is_blank = |line: &&str| line.trim().is_empty();
        if ends_within_line {
            let is_empty =
                |line: &&str| !line.contains(char::is_alphanumeric) && !line.contains('|');
            let Some(remnant) = lines.next_if(is_empty) else {
                continue;
            };
            from += remnant.len();
        }
        if kept.is_empty() || kept.ends_with("\n\n") {
            from += lines.take_while(is_blank).map(str::len).sum::<usize>();
        }
    }
    kept.push_str(at(text, &(from..span.end)));
    kept
}

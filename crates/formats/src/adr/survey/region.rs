//! Reads one stretch of a file line by line: labels, tables and bare status lines.

use super::{MAX_LINE_BYTES, Region, Survey};
use crate::adr::field::{self, Field, Meaning, Shape};
use crate::adr::phrase::Phrase;
use crate::adr::reference::{self, Reference};
use crate::adr::statement::Place;
use crate::adr::status;
use crate::adr::token::tokens;
use crate::splice::{Span, at};

impl Survey<'_> {
    pub(super) fn read_region(&mut self, span: Span, region: Region) {
        let lines = self.lines(span);
        let found_before = self.statements.len();
        let mut index = 0;
        while let Some(rest @ [line, ..]) = lines.get(index..) {
            let table = field::table_length(self.text, rest);
            let fields = match table {
                Some(length) => field::table(self.text, rest.get(..length).unwrap_or_default()),
                None => field::labels(self.text, line.clone()),
            };
            let is_first = self.statements.len() == found_before && index == 0;
            let previous = index.checked_sub(1).and_then(|index| lines.get(index));
            let is_prose = fields.is_empty() && table.is_none();
            let mut taken = table.unwrap_or(1);
            if is_prose && !previous.is_some_and(|previous| self.continues(previous, line)) {
                taken = self.read_unlabelled(rest, region, is_first);
            }
            for field in fields {
                if region != Region::Links || field.meaning != Meaning::Status {
                    taken = taken.max(self.read_field(field, rest));
                }
            }
            index += taken;
        }

        let has_statement = self.statements.len() > found_before;
        if let (Region::Status, false, Some(line)) = (region, has_statement, lines.first()) {
            // "On hold" is a status that cleo does not know; a sentence or a link is prose.
            let value = self.past_markers(line);
            let source = at(self.text, &value);
            let is_short = source.split_whitespace().count() <= 4 || source.contains(" | ");
            let is_relation = source.contains(['[', ':']) || source.contains(char::is_numeric);
            let is_denied = self.phrase(source).is_denied;
            if is_denied
                || is_short && !is_relation && !source.is_empty() && !source.starts_with('|')
            {
                self.add(Place::Section, value, vec![line.clone()]);
            }
        }
    }

    /// Whether `line` goes on with a sentence that was wrapped.
    fn continues(&self, previous: &Span, line: &Span) -> bool {
        let start = at(self.text, line).trim_start_matches([' ', '>']);
        let is_wrapped = at(self.text, previous).split_whitespace().count() > 5;
        previous.end + 1 == line.start && is_wrapped && start.starts_with(char::is_lowercase)
    }

    /// Reads the first of `lines` and returns how many of them that took.
    pub(super) fn read_unlabelled(
        &mut self,
        lines: &[Span],
        region: Region,
        is_first: bool,
    ) -> usize {
        let Some(line) = lines.first() else { return 1 };
        let value = self.past_markers(line);
        let source = at(self.text, &value);
        if source.starts_with("[ ]") || source.starts_with(":::") {
            return 1;
        }
        let is_ticked = source.starts_with("[x] ") || source.starts_with("[X] ");
        let value = value.start + if is_ticked { 4 } else { 0 }..value.end;

        let (value, taken) = self.with_wrapped_references(value, lines);
        let phrase = self.phrase(at(self.text, &value));
        let earlier = status::current_in(&self.statements, Place::Section)
            .or(status::current_in(&self.statements, Place::Label))
            .and_then(|statement| statement.phrase.status);
        let is_aside = phrase.is_denied || phrase.is_sign_off && earlier.is_some();
        if is_aside && region == Region::Status && !is_first {
            if let Some(earlier) = earlier.filter(|it| {
                !phrase.is_denied && Some(*it) != phrase.status && !status::is_retired(*it)
            }) {
                self.doubts.push(format!(
                    "it is read as {earlier}, but also says \"{source:.60}\"; make its status lines agree"
                ));
            }
            self.sign_offs.push(line.clone());
            return 1;
        }
        let is_statement = phrase.status.is_some()
            && match region {
                Region::Status => is_first || phrase.is_plain && !phrase.is_partial,
                Region::Links => phrase.successors.iter().any(Reference::is_record),
                Region::Head => is_notice(at(self.text, &value), at(self.text, line), &phrase),
            };
        if !is_statement {
            self.supersedes.extend(phrase.supersedes);
            return 1;
        }
        let place = if region == Region::Status {
            Place::Section
        } else {
            Place::Notice
        };
        self.add_sentence(place, line.start, value);
        taken
    }

    /// Reads a field on the first of `lines` and returns how many of them that took.
    fn read_field(&mut self, field: Field, lines: &[Span]) -> usize {
        let has_label = self.statements.iter().any(|s| s.place == Place::Label);
        let place = match field.meaning {
            Meaning::Status if !has_label => Place::Label,
            Meaning::SupersededBy => Place::SuccessorLabel,
            meaning => {
                if meaning == Meaning::Supersedes {
                    let older = self.named_in(at(self.text, &field.value));
                    self.supersedes.extend(older);
                }
                self.fields.push(field);
                return 1;
            }
        };
        let start = match field.shape {
            Shape::Label { start, .. } => start,
            Shape::Cell { spans } => {
                self.add(place, field.value, spans);
                return 1;
            }
        };

        if let (true, Some(next)) = (field.value.is_empty(), lines.get(1)) {
            let value = self.past_markers(next);
            if place == Place::Label && self.phrase(at(self.text, &value)).is_plain {
                self.add_sentence(place, start, value);
                return 2;
            }
        }
        let (value, taken) = self.with_wrapped_references(field.value, lines);
        match place {
            Place::Label => self.add_sentence(place, start, value),
            _ => self.add(place, value.clone(), vec![start..value.end; 1]),
        }
        taken
    }

    /// Extends a value over the next lines while they go on with its list of successors.
    fn with_wrapped_references(&self, mut value: Span, lines: &[Span]) -> (Span, usize) {
        let is_about_successors = lines.first().is_some_and(|line| {
            let line = at(self.text, line).to_lowercase();
            ["seded", "ceded", "replaced"]
                .iter()
                .any(|verb| line.contains(verb))
        });
        let mut taken = 1;
        let mut in_list = false;
        for line in lines.iter().skip(1).take_while(|_| is_about_successors) {
            let so_far = at(self.text, &value)
                .trim_end_matches([':', '*', '_'])
                .to_lowercase();
            let is_open =
                so_far.is_empty() || [" by", " and", ","].iter().any(|end| so_far.ends_with(end));
            let next = self.past_markers(line);
            let source = at(self.text, &next);
            let is_item = at(self.text, line)
                .trim_start()
                .starts_with(['-', '*', '+']);
            let starts_with_reference = || {
                let tokens = tokens(source, &self.outline.definitions);
                reference::list(tokens.get(..2).unwrap_or(&tokens), source).1 > 0
            };
            let is_in_link = so_far.matches('[').count() > so_far.matches(']').count();
            let goes_on = is_in_link || (is_open || in_list && is_item) && starts_with_reference();
            if !goes_on || next.end - value.start > MAX_LINE_BYTES {
                break;
            }
            in_list = is_item;
            value.end = next.end;
            taken += 1;
        }
        (value, taken)
    }

    /// Adds the sentences about status at the start of `value`; any after them stay in the body.
    fn add_sentence(&mut self, place: Place, line_start: usize, value: Span) {
        let phrase = self.phrase(at(self.text, &value));
        let end = value.start + phrase.end;
        let after = at(self.text, &(end..value.end));
        let prose = after.trim_start_matches(['.', '!', '。']);
        let prose = prose.trim_start_matches(['*', '_']).trim_start();
        self.supersedes.extend(phrase.supersedes);
        self.add(
            place,
            value.start..end,
            vec![line_start..value.end - prose.len(); 1],
        );
    }
}

/// Whether an unlabelled line under the title gives the status, and is not a sentence or a caption
/// that happens to start with a status word.
fn is_notice(source: &str, line: &str, phrase: &Phrase) -> bool {
    let words = at(source, &phrase.words).to_lowercase();
    let after = at(source, &(phrase.words.end..phrase.end));
    let is_alone = !after.contains(|c: char| c.is_alphabetic() || c == ':')
        && (words.contains("ed") || words == "draft");
    let has_subject = at(source, &(0..phrase.words.start)).contains(char::is_alphabetic);
    let stands_out = has_subject || line.starts_with('>') || source.starts_with(['*', '_']);
    let is_retirement = phrase.successors.iter().any(Reference::is_record)
        || stands_out && phrase.status.is_some_and(status::is_retired);
    phrase.is_plain
        && !phrase.is_partial
        && (is_alone || is_retirement || words.contains("/badge/"))
}

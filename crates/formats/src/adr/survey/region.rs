//! Reads one stretch of a file line by line: labels, tables and bare status lines.

use cleo_model::decision::DecisionStatus;

use super::{MAX_LINE_BYTES, Region, Survey};
use crate::adr::answer::Answer;
use crate::adr::field::{self, Field, Meaning, Shape};
use crate::adr::language;
use crate::adr::phrase::Phrase;
use crate::adr::reference::{self, Reference};
use crate::adr::statement::Place;
use crate::adr::status;
use crate::adr::token::tokens;
use crate::splice::{Span, at, trimmed};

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
            self.read_unknown_status(line);
        }
    }

    /// "On hold (May 2024)" is a status that cleo does not know; a sentence or a link is prose.
    fn read_unknown_status(&mut self, line: &Span) {
        let value = self.past_markers(line);
        let source = at(self.text, &value);
        let is_denied = self.phrase(source).answer == Answer::Denied;
        let remark = [" (", " - ", " – ", " — "].map(|start| source.find(start));
        let remark = remark.into_iter().flatten().min();
        let is_plain = |words: &str| {
            let is_short = words.split_whitespace().count() <= 4 || words.contains(" | ");
            let is_relation = words.contains(['[', ':']) || words.contains(char::is_numeric);
            is_short && !is_relation && !words.is_empty() && !words.starts_with('|')
        };
        let length = match remark {
            _ if is_denied || is_plain(source) => source.len(),
            Some(start) if is_plain(at(source, &(0..start))) => start,
            _ => return,
        };
        let words = trimmed(self.text, value.start..value.start + length);
        self.add(Place::Section, words, vec![line.clone()]);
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
        let may_be_field = region == Region::Status && phrase.is_plain && !phrase.is_partial;
        if may_be_field && self.is_aside(&phrase, &value, lines, is_first) {
            self.asides.push(self.sentence(line.start, &value).1);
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

    /// Whether a field such as "Approved by: Ann" gives way to a status that is stated outright.
    /// Where the two disagree, that is a doubt.
    fn is_aside(&mut self, phrase: &Phrase, value: &Span, lines: &[Span], is_first: bool) -> bool {
        let stated = match phrase.answer {
            Answer::Given => None,
            Answer::Denied => return !is_first,
            Answer::Unsure => self.stated_above(),
            Answer::SignOff => self.stated_above().or_else(|| self.stated_in(lines)),
        };
        let Some((stated, named)) = stated.zip(phrase.status) else {
            return false;
        };
        let source = at(self.text, value);
        let answer = source.rsplit([':', '：']).next().unwrap_or_default();
        // As everywhere, word of a decision's end outweighs an older status.
        let outweighs = status::is_retired(named) && answer.contains(char::is_alphanumeric);
        if status::stage(named) > status::stage(stated) && !status::is_retired(stated) {
            let read = if outweighs { named } else { stated };
            self.doubts.push(format!(
                "it says both {stated} and \"{source:.60}\", and is read as {read}; make its status lines agree"
            ));
        }
        !outweighs
    }

    fn stated_above(&self) -> Option<DecisionStatus> {
        let current = |place| status::current_in(&self.statements, place);
        current(Place::Section)
            .or(current(Place::Label))?
            .phrase
            .status
    }

    fn stated_in(&self, lines: &[Span]) -> Option<DecisionStatus> {
        let phrases = lines
            .iter()
            .map(|line| self.phrase(at(self.text, &self.past_markers(line))));
        let mut outright = phrases.filter(|it| it.is_plain && it.answer == Answer::Given);
        outright.find_map(|phrase| phrase.status)
    }

    /// Reads a field on the first of `lines` and returns how many of them that took.
    fn read_field(&mut self, field: Field, lines: &[Span]) -> usize {
        let has = |place| self.statements.iter().any(|s| s.place == place);
        let shows_attribute = has(Place::Attribute) && at(self.text, &field.value).contains('{');
        let place = match field.meaning {
            Meaning::Status if !has(Place::Label) && !shows_attribute => Place::Label,
            Meaning::StatusAttribute => Place::Attribute,
            Meaning::SupersededBy => Place::SuccessorLabel,
            meaning => {
                if meaning == Meaning::Supersedes {
                    let older = self.named_in(at(self.text, &field.value));
                    self.supersedes.extend(older);
                } else if meaning == Meaning::Status {
                    self.compare_label(&field.value);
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
            Place::Label | Place::Attribute => self.add_sentence(place, start, value),
            _ => self.add(place, value.clone(), vec![start..value.end; 1]),
        }
        taken
    }

    /// The first Status label counts, and a second that differs is a doubt.
    fn compare_label(&mut self, value: &Span) {
        let first = status::current_in(&self.statements, Place::Label);
        let first = first.and_then(|statement| statement.phrase.status);
        let second = self.phrase(at(self.text, value)).status;
        if let Some((first, second)) = first.zip(second).filter(|(first, second)| first != second) {
            self.doubts.push(format!(
                "it says both {first} and {second}, and is read as {first}; make its status lines agree"
            ));
        }
    }

    /// Extends a value over the next lines while they go on with its list of successors.
    fn with_wrapped_references(&self, mut value: Span, lines: &[Span]) -> (Span, usize) {
        let is_about_successors = lines.first().is_some_and(|line| {
            let line = at(self.text, line).to_lowercase();
            let words = line.split(|c: char| !c.is_alphabetic());
            let mut statuses = words
                .map(|word| word.trim_end_matches("by"))
                .filter_map(status::of_word);
            statuses.any(|status| status == DecisionStatus::Superseded)
        });
        let mut taken = 1;
        let mut in_list = false;
        for line in lines.iter().skip(1).take_while(|_| is_about_successors) {
            let so_far = at(self.text, &value)
                .trim_end_matches([':', '*', '_'])
                .to_lowercase();
            let last = so_far.rsplit(' ').next().unwrap_or_default();
            let is_open =
                matches!(last, "" | "and") || last.ends_with(',') || language::is_by(last);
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
        let (sentence, cut) = self.sentence(line_start, &value);
        let older = self.phrase(at(self.text, &value)).supersedes;
        self.supersedes.extend(older);
        self.add(place, sentence, vec![cut]);
    }

    /// Those sentences, and what the body leaves out for them.
    fn sentence(&self, line_start: usize, value: &Span) -> (Span, Span) {
        let end = value.start + self.phrase(at(self.text, value)).end;
        let after = at(self.text, &(end..value.end));
        let prose = after.trim_start_matches(['.', '!', '。']);
        let prose = prose.trim_start_matches(['*', '_']).trim_start();
        (value.start..end, line_start..value.end - prose.len())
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

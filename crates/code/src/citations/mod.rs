//! The decisions that a text names: by number, by a log's own prefix or id, or by file.

mod missing;

use std::collections::HashSet;
use std::ops::RangeInclusive;

use foldhash::HashMap;

/// What may stand between a prefix and its number, as in `ADR-7`, `ADR #7` and `adr: "0007"`.
const JOINERS: &[u8] = b"-_ #:/\"'[(=.\t";
const MOST_JOINERS: usize = 4;
const MOST_IN_A_RANGE: u64 = 20;
/// How far back from a number the start of a web address is looked for.
const ADDRESS_BYTES: usize = 200;
const LIST_JOINERS: &[&str] = &[", and ", " and ", " & ", ", ", " / ", " + ", ",", "/", "+"];

/// A decision as it can be cited.
#[derive(Clone, Copy)]
pub struct Citable<'a> {
    pub file: &'a str,
    /// The number of cleo's id for it, which need not be the one in the file's name.
    pub number: Option<u32>,
    /// What its log calls it, like `DB-002`.
    pub own_id: Option<&'a str>,
}

/// `docs/adr/ADR-0007-use-sqlite.md` is the folder `adr`, the prefix `ADR`, the serial `0007` and the slug `-use-sqlite`.
struct Entry<'a> {
    file: &'a str,
    folder: &'a str,
    prefix: &'a str,
    serial: &'a str,
    slug: &'a str,
}

/// `DB-002` is the word `DB`, the joint `-` and the serial `002`.
struct OwnId<'a> {
    word: &'a str,
    joint: &'a str,
    serial: &'a str,
}

pub struct Catalogue<'a> {
    entries: Vec<Entry<'a>>,
    /// Places in `entries`, in the order of the numbers in their names, and of their ids.
    by_serial: Vec<(u64, usize)>,
    by_id: Vec<(u64, usize)>,
    /// By their number, with their places.
    own_ids: HashMap<u64, Vec<(usize, OwnId<'a>)>>,
    /// Those without a number, by their file's name.
    by_name: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Entry<'a> {
    fn of(file: &'a str) -> Self {
        let (mut above, name) = split_at_last(b'/', file).unwrap_or(("", file));
        let mut next_folder = || {
            let folder;
            (above, folder) = split_at_last(b'/', above).unwrap_or(("", above));
            folder
        };
        let mut stem = split_at_last(b'.', name).map_or(name, |(stem, _)| stem);
        if (["readme", "index", "_index"].iter()).any(|page| stem.eq_ignore_ascii_case(page)) {
            stem = Some(next_folder())
                .filter(|it| !it.is_empty())
                .unwrap_or(stem);
        }
        let (lead, rest) = stem.split_at(stem.find(is_digit).unwrap_or(stem.len()));
        let (serial, slug) = rest.split_at(digits(rest));
        let lead = lead.trim_end_matches(['-', '_', ' ', '.']);
        Self {
            file,
            folder: next_folder(),
            prefix: lead.rsplit(['-', '_', ' ']).next().unwrap_or_default(),
            serial,
            slug,
        }
    }

    /// `2024-01-31-use-sqlite` and `20240131-use-sqlite` have no number to be cited by.
    fn is_dated(&self) -> bool {
        let has_month = self.slug.get(1..).is_some_and(|rest| digits(rest) == 2);
        !self.serial.starts_with('0')
            && (self.serial.len() >= 8 || self.serial.len() == 4 && has_month)
    }

    fn has_slug_at(&self, rest: &str) -> bool {
        let start = rest.get(..self.slug.len());
        self.slug.len() > 3 && start.is_some_and(|start| start.eq_ignore_ascii_case(self.slug))
    }
}

impl<'a> OwnId<'a> {
    fn of(id: &'a str) -> Option<(u64, Self)> {
        let (lead, serial) = id.split_at(id.trim_end_matches(is_digit).len());
        let (word, joint) = word_before(lead);
        let own = Self {
            word,
            joint,
            serial,
        };
        Some((serial.parse().ok()?, own))
    }

    /// `DB-2` and `db_002` are it, and `DB2` is not.
    fn is_spelled(&self, word: &str, joint: &str, serial: &str) -> bool {
        let is_padded_alike = serial == self.serial && serial.len() >= 3;
        (word, joint) == (self.word, self.joint)
            || is_padded_alike && word.eq_ignore_ascii_case(self.word) && joint.len() <= 1
    }
}

/// As `rsplit_once`, which is several times slower on short texts. Every hook does this to each decision.
fn split_at_last(sign: u8, text: &str) -> Option<(&str, &str)> {
    let at = text.bytes().rposition(|byte| byte == sign)?;
    Some((&text[..at], &text[at + 1..]))
}

fn is_digit(sign: char) -> bool {
    sign.is_ascii_digit()
}

fn digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

fn is_adr(word: &str) -> bool {
    let singular = word.strip_suffix(['s', 'S']).unwrap_or(word);
    singular.eq_ignore_ascii_case("adr") || singular.ends_with("Adr") || singular == "MADR"
}

fn places(sorted: &[(u64, usize)], number: u64) -> impl Iterator<Item = usize> {
    let from = sorted.partition_point(|(found, _)| *found < number);
    let equal = sorted[from..]
        .iter()
        .take_while(move |(found, _)| *found == number);
    equal.map(|(_, place)| *place)
}

impl<'a> Catalogue<'a> {
    pub fn new(decisions: impl IntoIterator<Item = Citable<'a>>) -> Self {
        let (mut entries, mut by_serial, mut by_id) = (Vec::new(), Vec::new(), Vec::new());
        let mut by_name = HashMap::<_, Vec<_>>::default();
        let mut own_ids = HashMap::<_, Vec<_>>::default();
        for (place, decision) in decisions.into_iter().enumerate() {
            let entry = Entry::of(decision.file);
            match entry.serial.parse() {
                Ok(serial) => by_serial.push((serial, place)),
                Err(_) => {
                    let name = entry.file.rsplit('/').next().unwrap_or_default();
                    by_name.entry(name).or_default().push(place);
                }
            }
            by_id.extend(decision.number.map(|number| (number.into(), place)));
            if let Some((number, own)) = decision.own_id.and_then(OwnId::of) {
                own_ids.entry(number).or_default().push((place, own));
            }
            entries.push(entry);
        }
        // A file that holds several decisions names none of them.
        let mut held = HashMap::<_, usize>::default();
        for entry in entries.iter().filter(|entry| entry.serial.is_empty()) {
            *held.entry(entry.file).or_default() += 1;
        }
        for places in by_name.values_mut() {
            places.retain(|place| held.get(entries[*place].file) == Some(&1));
        }
        by_serial.sort_unstable();
        by_id.sort_unstable();
        Self {
            entries,
            by_serial,
            by_id,
            own_ids,
            by_name,
        }
    }

    /// The places of the decisions that the text of the file at `path` names, each with the line
    /// of its first mention, in that order.
    pub fn cited_in(&self, path: &str, text: &str) -> Vec<(usize, usize)> {
        let mut found = Vec::new();
        let mut at = 0;
        while let Some(ahead) = text.as_bytes()[at..].iter().position(u8::is_ascii_digit) {
            let start = at + ahead;
            at = start + digits(&text[start..]);
            let (word, joint) = word_before(&text[..start]);
            let mut named = self.named(path, word, joint, &text[start..at], &text[at..]);
            let has_slug = |place: &usize| self.entries[*place].has_slug_at(&text[at..]);
            if !named.is_empty() && is_file_on_the_web(text, at) && !named.iter().any(has_slug) {
                continue;
            }
            // `ADR-0012/0013` and `ADRs 3, 4 and 5`.
            while !named.is_empty() {
                found.extend(named.drain(..).map(|place| (start, place)));
                let serial = &text[start..start + digits(&text[start..])];
                if let Some((others, length)) = rest_of_range(&text[at..], word, serial) {
                    let padded =
                        others.map(|number| format!("{number:0width$}", width = serial.len()));
                    named.extend(padded.flat_map(|it| self.named(path, word, joint, &it, "")));
                    at += length;
                    found.extend(named.drain(..).map(|place| (start, place)));
                } else if let Some((from, to)) = next_in_list(&text[at..], word, serial) {
                    named = self.named(
                        path,
                        word,
                        joint,
                        &text[at + from..at + to],
                        &text[at + to..],
                    );
                    at += to;
                }
            }
        }
        if !self.by_name.is_empty() {
            found.extend(self.named_by_file(text));
            found.sort_by_key(|(offset, _)| *offset);
        }

        let (mut seen, mut line, mut counted) = (HashSet::new(), 1, 0);
        found.retain(|(_, place)| seen.insert(*place));
        let located = found.into_iter().map(|(offset, place)| {
            line += text[counted..offset].matches('\n').count();
            counted = offset;
            (place, line)
        });
        located.collect()
    }

    fn named(&self, path: &str, word: &str, joint: &str, serial: &str, rest: &str) -> Vec<usize> {
        let Ok(number) = serial.parse() else {
            return Vec::new();
        };
        let candidates =
            || places(&self.by_serial, number).map(|place| (place, &self.entries[place]));
        let by_slug = candidates().filter(|(_, it)| it.serial == serial && it.has_slug_at(rest));
        let by_slug: Vec<_> = by_slug.map(|(place, _)| place).collect();
        if !by_slug.is_empty() {
            return self.nearest(path, by_slug);
        }
        // `adr 3d` and `ADR-0x10` name none.
        if word.is_empty() || rest.starts_with(|sign: char| sign.is_ascii_lowercase()) {
            return Vec::new();
        }

        let is_loud = word.bytes().all(|letter| letter.is_ascii_uppercase());
        let is_its_own = |it: &Entry| {
            let is_as_in_name = it.serial == serial && serial.len() > 1;
            let has_prefix = word.eq_ignore_ascii_case(it.prefix) && joint.len() <= 1;
            has_prefix && (is_loud || is_as_in_name)
                || word == it.folder && joint == "/" && is_as_in_name
                || is_adr(word) && (it.prefix.is_empty() || is_adr(it.prefix))
        };
        let own = candidates().filter(|(_, it)| !it.is_dated() && is_its_own(it));
        let mut named: Vec<_> = own.map(|(place, _)| place).collect();
        if named.is_empty() {
            let alike = self.own_ids.get(&number).into_iter().flatten();
            let spelled = alike.filter(|(_, own)| own.is_spelled(word, joint, serial));
            named.extend(spelled.map(|(place, _)| place));
        }
        if named.is_empty() && is_adr(word) {
            named.extend(places(&self.by_id, number));
        }
        self.nearest(path, named)
    }

    /// Where several logs have the number, a file means that of its own part of the repository.
    fn nearest(&self, path: &str, mut named: Vec<usize>) -> Vec<usize> {
        let closeness = |place: &usize| {
            let parts = self.entries[*place].file.split('/');
            let shared = parts
                .clone()
                .zip(path.split('/'))
                .take_while(|(a, b)| a == b);
            (shared.count(), std::cmp::Reverse(parts.count()))
        };
        let best = named.iter().map(closeness).max();
        named.retain(|place| Some(closeness(place)) == best);
        named
    }

    /// A name without a number counts only behind its folder: `decisions/use-sqlite.md`.
    fn named_by_file(&self, text: &str) -> Vec<(usize, usize)> {
        let is_in_name = |sign: char| sign.is_alphanumeric() || "-_.".contains(sign);
        let mut found = Vec::new();
        for (slash, _) in text.match_indices('/') {
            let name = text[slash + 1..].split(|sign| !is_in_name(sign)).next();
            let known = self
                .by_name
                .get(name.unwrap_or_default().trim_end_matches('.'));
            let in_folder = |place: &&usize| text[..slash].ends_with(self.entries[**place].folder);
            found.extend(
                known
                    .into_iter()
                    .flatten()
                    .filter(in_folder)
                    .map(|place| (slash, *place)),
            );
        }
        found
    }
}

/// The word that the text ends with, and the signs that follow it.
fn word_before(text: &str) -> (&str, &str) {
    let text = text
        .strip_suffix(['\u{2010}', '\u{2011}', '\u{2013}', '\u{a0}'])
        .unwrap_or(text);
    let signs = text
        .bytes()
        .rev()
        .take(MOST_JOINERS)
        .take_while(|sign| JOINERS.contains(sign));
    let (lead, joint) = text.split_at(text.len() - signs.count());
    let letters = lead
        .bytes()
        .rev()
        .take_while(u8::is_ascii_alphabetic)
        .count();
    // `adr[0]`, `adr = 1` and `adr(2)` are code, and `the ADR. 3 more` is a new sentence.
    let is_code = !text.is_empty()
        && joint.contains(['[', '(', '=', '.'])
        && !joint.contains(['"', '\'', ':']);
    match is_code {
        true => ("", joint),
        false => (&lead[lead.len() - letters..], joint),
    }
}

/// Whether the number that ends here begins a file's name in a web address, which may be another project's.
fn is_file_on_the_web(text: &str, end: usize) -> bool {
    let before = &text[text.floor_char_boundary(end.saturating_sub(ADDRESS_BYTES))..end];
    let word = before.rsplit(char::is_whitespace).next();
    let slug = text[end..].strip_prefix('-');
    slug.is_some_and(|slug| slug.starts_with(char::is_alphabetic))
        && word.is_some_and(|word| word.contains("://"))
}

/// The further numbers of `ADRs 1-3` or `ADR-0004-0006`, and how much text they take.
fn rest_of_range(rest: &str, word: &str, first: &str) -> Option<(RangeInclusive<u64>, usize)> {
    let after = rest.strip_prefix(['-', '\u{2013}'])?;
    let last = &after[..digits(after)];
    let is_alike = last.len() == first.len() && last.len() >= 3;
    let (from, to) = (first.parse::<u64>().ok()?, last.parse::<u64>().ok()?);
    let is_range = (is_alike || word.ends_with('s')) && from < to && to - from <= MOST_IN_A_RANGE;
    is_range.then(|| (from + 1..=to, rest.len() - after.len() + last.len()))
}

/// Where the next number of a list stands. After a singular it must be padded like the first.
fn next_in_list(rest: &str, word: &str, first: &str) -> Option<(usize, usize)> {
    let joint = LIST_JOINERS
        .iter()
        .find(|joint| rest.starts_with(**joint))?;
    let length = digits(&rest[joint.len()..]);
    let is_alike = length == first.len() && (length >= 3 || *joint == "/");
    (length > 0 && (is_alike || word.ends_with('s'))).then_some((joint.len(), joint.len() + length))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILES: [&str; 8] = [
        "docs/adr/0007-use-sqlite.md",
        "docs/adr/0008-one-file.md",
        "docs/adr/0008-two-files.md",
        "api/docs/adr/0007-use-grpc.md",
        "docs/records/ARCH-012-errors.md",
        "docs/decisions/2024-01-31-queues.md",
        "docs/decisions/use-rust.md",
        "docs/decisions/0009-tabs/README.md",
    ];

    fn cited(path: &str, text: &str) -> Vec<usize> {
        let ids = [7, 8, 20, 21, 12, 22, 23, 9].map(Some);
        let all = FILES.into_iter().zip(ids).map(|(file, number)| Citable {
            file,
            number,
            own_id: None,
        });
        let found = Catalogue::new(all).cited_in(path, text);
        found.into_iter().map(|(place, _)| place).collect()
    }

    #[test]
    fn every_usual_spelling_is_a_citation() {
        for (text, expected) in [
            ("ADR-0007", &[0][..]),
            ("see adr 7.", &[0]),
            ("(ADR007)", &[0]),
            ("ADR #7's", &[0]),
            ("ADR\u{2011}7", &[0]),
            ("fn adr_0007_holds", &[0]),
            ("keepsAdr7", &[0]),
            ("\"adr\": \"0007\"", &[0]),
            ("../adr/0007-use-sqlite.md", &[0]),
            ("0008-two-files", &[2]),
            ("ADR-8", &[1, 2]),
            ("ADR-0007/0009", &[0, 7]),
            ("ADRs 7, 9 and 12", &[0, 7, 4]),
            ("ADRs 7-9", &[0, 1, 2, 7]),
            ("adr/0008-0009", &[1, 2, 7]),
            ("https://a.example/docs/adr/0007-use-sqlite.md", &[0]),
            ("ARCH-12", &[4]),
            ("arch-012", &[4]),
            ("decisions/0009", &[7]),
            ("2024-01-31-queues.md", &[5]),
            ("ADR-022", &[5]),
            ("See decisions/use-rust.md.", &[6]),
        ] {
            assert_eq!(cited("src/a.rs", text), expected, "{text}");
        }
        assert_eq!(cited("api/src/a.rs", "ADR-7"), [3]);
        assert_eq!(cited("src/a.rs", "ADR-7, 9 times"), [0]);
    }

    #[test]
    fn the_records_of_one_file_are_cited_by_their_own_ids() {
        let record = |own_id| Citable {
            file: "DECISIONS.md",
            number: None,
            own_id: Some(own_id),
        };
        let catalogue = Catalogue::new(["DB-002", "API-002", "AD12"].map(record));
        for (text, expected) in [
            ("DB-002", Some(0)),
            ("fn db_002_holds", Some(0)),
            ("(API-2)", Some(1)),
            ("AD12.", Some(2)),
            ("DB2, api 2, LOAD12, ad12, DB-003", None),
        ] {
            let found = catalogue.cited_in("a.rs", text);
            assert_eq!(found, Vec::from_iter(expected.map(|it| (it, 1))), "{text}");
        }
    }

    #[test]
    fn look_alikes_are_none() {
        for text in [
            "quadr 7",
            "adr[7]",
            "adr = 7",
            "ADR-70",
            "ADR 2024",
            "0007",
            "arch 12",
            "https://a.example/other/docs/adr/0007-use-kafka.md",
            "é7 ADR 7px",
        ] {
            assert_eq!(cited("src/a.rs", text), [0; 0], "{text}");
        }
    }
}

//! Finding a file's violations in bounded memory, and telling new ones from those that stood before.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::rules::{Check, Test};
use crate::syntax::Trees;

/// A file is read in blocks of whole lines. Syntax is parsed only in a file that fits one.
const BLOCK_BYTES: u64 = 4 << 20;
/// What a block takes over from the last, where that ends within a line.
const OVERLAP_BYTES: usize = 4 << 10;
/// Git's own test for a binary file is a NUL in this many bytes.
const SNIFFED_BYTES: usize = 8_000;
const MOST_IN_A_FILE: usize = 50_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Violation {
    pub line: usize,
    /// Set if the rule could not be tested here, or not to the end: the reason.
    pub unchecked: Option<&'static str>,
    /// Hashes of the offending text and of the line above it.
    text: u64,
    above: u64,
}

impl Violation {
    fn at(line: usize, text: &str, above: &str) -> Self {
        Self {
            line,
            unchecked: None,
            text: hash(String::from_iter(without_layout(text))),
            above: hash(above.trim()),
        }
    }

    fn unchecked(line: usize, reason: &'static str) -> Self {
        Self {
            unchecked: Some(reason),
            ..Self::at(line, "", "")
        }
    }
}

/// What a formatter leaves as it is.
pub(crate) fn without_layout(code: &str) -> impl DoubleEndedIterator<Item = char> {
    code.chars()
        .filter(|sign| !sign.is_whitespace() && !",;".contains(*sign))
        .map(|sign| if sign == '\'' { '"' } else { sign })
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The violations of each check, which must be one that [reads](Check::reads) the path. A binary file has none.
pub fn scan(path: &str, file: &mut dyn Read, checks: &[&Check]) -> io::Result<Vec<Vec<Violation>>> {
    let mut decoding = DecodeReaderBytesBuilder::new();
    let mut file = BufReader::new(decoding.utf8_passthru(true).strip_bom(true).build(file));
    let mut found = vec![Vec::new(); checks.len()];
    let mut is_met = vec![false; checks.len()];
    let (mut bytes, mut first_line, mut is_first) = (Vec::new(), 1, true);

    loop {
        file.by_ref().take(BLOCK_BYTES).read_to_end(&mut bytes)?;
        let is_last = file.fill_buf()?.is_empty();
        if is_first && bytes.iter().take(SNIFFED_BYTES).any(|byte| *byte == 0) {
            return Ok(found);
        }
        let (end, next) = match bytes.iter().rposition(|byte| *byte == b'\n') {
            _ if is_last => (bytes.len(), bytes.len()),
            Some(line_end) => (line_end + 1, line_end + 1),
            None => (bytes.len(), bytes.len().saturating_sub(OVERLAP_BYTES)),
        };

        let text = String::from_utf8_lossy(&bytes[..end]);
        let mut trees = Trees::default();
        for ((check, found), is_met) in checks.iter().zip(&mut found).zip(&mut is_met) {
            let room = (MOST_IN_A_FILE + 1).saturating_sub(found.len());
            match check.test() {
                Some(Test::Line(regex)) => {
                    let above = std::iter::once("").chain(text.lines());
                    let lines = text.lines().zip(above).zip(first_line..);
                    let matching = lines.filter(|((line, _), _)| regex.is_match(line));
                    let new = matching.map(|((line, above), at)| Violation::at(at, line, above));
                    found.extend(new.take(room));
                }
                Some(Test::Lines(regex)) => {
                    let text = text.replace("\r\n", "\n");
                    let (mut line, mut counted) = (first_line, 0);
                    for matched in regex.find_iter(&text).take(room) {
                        line += text[counted..matched.start()].matches('\n').count();
                        counted = matched.start();
                        found.push(Violation::at(line, matched.as_str(), ""));
                    }
                }
                Some(Test::Syntax(syntax)) if is_first => {
                    match is_last.then(|| syntax.find(path, &text, &mut trees)) {
                        Some(Some(matches)) => {
                            let lines: Vec<_> = text.lines().collect();
                            found.extend(matches.iter().map(|(line, code)| {
                                let above = line.checked_sub(2).and_then(|index| lines.get(index));
                                Violation::at(*line, code, above.unwrap_or(&""))
                            }));
                        }
                        Some(None) => found.push(Violation::unchecked(1, "it cannot be parsed")),
                        None => found.push(Violation::unchecked(
                            1,
                            "it is over 4 MiB, too large to parse",
                        )),
                    }
                }
                Some(Test::Require(regex)) => {
                    *is_met = *is_met || regex.is_match(&text);
                    // By its name, the file is still known when it moves to another folder.
                    let name = path.rsplit('/').next().unwrap_or(path);
                    found.extend((is_last && !*is_met).then(|| Violation::at(1, name, "")));
                }
                _ => {}
            }
        }
        if is_last {
            break;
        }
        first_line += text.matches('\n').count();
        is_first = false;
        bytes.drain(..next);
    }

    for found in &mut found {
        if let Some(line) = found.get(MOST_IN_A_FILE).map(|beyond| beyond.line) {
            found.truncate(MOST_IN_A_FILE);
            found.push(Violation::unchecked(line, "it has over 50,000 violations"));
        }
    }
    Ok(found)
}

/// Those of `after` that `before` does not account for. Each comes with its file. A violation that
/// only moved, within a file or to another, is not new.
pub fn added<'a>(
    before: Vec<(&'a str, Violation)>,
    after: Vec<(&'a str, Violation)>,
) -> Vec<(&'a str, Violation)> {
    // The closest likeness first, so that of two equal lines the new one is named.
    let likenesses: [fn(&str, &Violation) -> u64; 3] = [
        |path, it| hash((path, it.text, it.above)),
        |path, it| hash((path, it.text)),
        |_, it| it.text,
    ];
    let mut before: Vec<_> = before.into_iter().map(Some).collect();
    let mut after = after;
    for likeness in likenesses {
        let mut standing = HashMap::<_, Vec<_>>::new();
        for old in &mut before {
            if let Some(key) = old.as_ref().map(|(path, it)| likeness(path, it)) {
                standing.entry(key).or_default().push(old);
            }
        }
        after.retain(|(path, it)| {
            let alike = standing.get_mut(&likeness(path, it));
            it.unchecked.is_some() || alike.and_then(|alike| alike.pop()?.take()).is_none()
        });
    }
    after
}

#[cfg(test)]
mod tests {
    use cleo_model::rule::Rule;

    use super::*;

    fn of(regex: &str, content: &[u8]) -> Vec<(&'static str, Violation)> {
        let check = Check::new(Rule {
            regex: Some(regex.into()),
            ..Rule::default()
        });
        let found = scan("a", &mut &*content, &[&check]).unwrap().remove(0);
        found.into_iter().map(|it| ("a", it)).collect()
    }

    fn lines(found: Vec<(&str, Violation)>) -> Vec<usize> {
        found.iter().map(|(_, it)| it.line).collect()
    }

    #[test]
    fn the_new_one_of_two_equal_lines_is_named_and_one_that_moved_is_not() {
        let new = |after: &str| lines(added(of("bad", b"a\nbad\n"), of("bad", after.as_bytes())));
        assert_eq!(new("z\nbad\na\nbad\n"), [2]);
        assert_eq!(new("a\nbad\nz\nbad\n"), [4]);
        assert_eq!(new("  bad\r\na\r\n"), [0; 0]);
    }

    #[test]
    fn a_line_that_is_only_formatted_is_not_new() {
        let new = |after: &str| lines(added(of("log", b"log('a',b)"), of("log", after.as_bytes())));
        assert_eq!(new("log(\"a\", b,);"), [0; 0]);
        assert_eq!(new("log('a', c)"), [1]);
    }

    #[test]
    fn every_way_of_saving_a_file_gives_the_same_lines() {
        let text = "\u{feff}bad\r\nfine\r\nbad";
        let wide: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for content in [text.as_bytes(), &wide, b"bad\n\xe9\nbad\n"] {
            assert_eq!(lines(of("^bad$", content)), [1, 3]);
        }
        for across in [r"fine\nbad", "(?is)fine.*bad", r"fine[\s\S]bad"] {
            assert_eq!(lines(of(across, text.as_bytes())), [2], "{across}");
        }
    }

    #[test]
    fn a_match_is_found_across_the_end_of_a_block() {
        let long = "x".repeat(BLOCK_BYTES as usize - 1);
        assert_eq!(
            lines(of("bad", format!("{long}bad\nbad").as_bytes())),
            [1, 2]
        );
        assert_eq!(lines(of("bad", format!("\n{long}bad").as_bytes())), [2]);
    }
}

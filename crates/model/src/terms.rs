//! From any text to search terms. Both engines index exactly these, so no query is ever syntax.

use std::collections::HashSet;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer runs are hashes and encoded data.
const LONGEST_TERM: usize = 64;

/// Words that a query is better off without, unless they are all that it has.
pub const STOP_WORDS: &str = "a about am an and are as at be been being but by can could did do does \
    doing for from had has have he her here him his how i if in into is it its may me might must my \
    of on or our shall she should so such than that the their them then there these they this those \
    to us very was we were what when where which while who whom why will with would you your";

/// Lower-case, without accents, stemmed.
pub fn of(text: &str) -> Vec<String> {
    let stemmer = Stemmer::create(Algorithm::English);
    words(text)
        .iter()
        .map(|word| stemmer.stem(word).into_owned())
        .collect()
}

/// With repeats, unlike [`of_query`].
pub fn without_stop_words(text: &str) -> Vec<String> {
    let stemmer = Stemmer::create(Algorithm::English);
    let telling = words(text).into_iter().filter(|word| !is_stop_word(word));
    telling
        .map(|word| stemmer.stem(&word).into_owned())
        .collect()
}

fn is_stop_word(word: &str) -> bool {
    static SET: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());
    SET.contains(word)
}

/// The distinct terms of a query, without its stop words.
pub fn of_query(query: &str) -> Vec<String> {
    let mut words = words(query);
    if !words.iter().all(|word| is_stop_word(word)) {
        words.retain(|word| !is_stop_word(word));
    }

    let stemmer = Stemmer::create(Algorithm::English);
    let mut seen = HashSet::new();
    let stems = words.iter().map(|word| stemmer.stem(word).into_owned());
    stems.filter(|stem| seen.insert(stem.clone())).collect()
}

/// How far a known term is from a typed one that matched nothing, if it may be what was meant.
pub fn typo_distance(typed: &str, known: &str) -> Option<usize> {
    let (typed_length, known_length) = (typed.chars().count(), known.chars().count());
    if typed_length < 3
        || typed.bytes().any(|byte| byte.is_ascii_digit()) && !known.starts_with(typed)
    {
        return None;
    }
    if known.starts_with(typed) {
        return Some(1);
    }

    let allowed = match typed_length {
        ..4 => 0,
        4..8 => 1,
        _ => 2,
    };
    // An edit takes at most one letter away and brings at most one in, which is quick to check.
    let other_letters = || (letters(typed) ^ letters(known)).count_ones() as usize;
    let whole = (typed_length.abs_diff(known_length) <= allowed && other_letters() <= 2 * allowed)
        .then(|| strsim::osa_distance(typed, known))
        .filter(|distance| *distance <= allowed);

    // A slip in a word's ending keeps the stemmer from taking that ending off.
    let has_stem =
        known_length >= 5 && typed_length <= 2 * known_length && typed.starts_with(known);
    whole.or(has_stem.then_some(2))
}

/// A set, in which some letters share a place.
fn letters(term: &str) -> u64 {
    term.chars()
        .fold(0, |set, letter| set | 1 << (u32::from(letter) % u64::BITS))
}

fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut previous_sign = None;

    for letter in folded(text).chars() {
        if is_unspaced(letter) {
            // These scripts do not mark where words end, so single signs and pairs stand in.
            end_word(&mut word, &mut words);
            words.push(letter.to_string());
            words.extend(
                previous_sign
                    .replace(letter)
                    .map(|sign| String::from_iter([sign, letter])),
            );
            continue;
        }
        previous_sign = None;

        let names_a_language = matches!(
            (word.as_str(), letter),
            ("c" | "c+", '+') | ("c" | "f", '#')
        );
        if letter.is_alphanumeric() || is_combining_mark(letter) || names_a_language {
            word.push(letter);
        } else if !matches!(letter, '\'' | '’') {
            end_word(&mut word, &mut words);
        }
    }
    end_word(&mut word, &mut words);
    words
}

fn end_word(word: &mut String, words: &mut Vec<String>) {
    let word = std::mem::take(word);
    match word.parse::<u64>() {
        // ADR-007 and ADR 7 are the same.
        Ok(number) => words.push(number.to_string()),
        Err(_) if word.is_empty() || word.len() > LONGEST_TERM => {}
        Err(_) => words.push(word),
    }
}

fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let is_accent = |letter: &char| ('\u{300}'..='\u{36f}').contains(letter);
    let bare = text.nfkd().filter(|letter| !is_accent(letter)).nfc();

    let mut folded = String::with_capacity(text.len());
    for letter in bare.flat_map(char::to_lowercase) {
        // Unicode has no decomposition for these.
        match letter {
            'ß' => folded += "ss",
            'æ' => folded += "ae",
            'œ' => folded += "oe",
            'ø' => folded += "o",
            'ł' => folded += "l",
            'đ' => folded += "d",
            'ı' => folded += "i",
            'ς' => folded += "σ",
            _ => folded.push(letter),
        }
    }
    folded
}

/// Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, which joins its particles to the word.
fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}'
        | '\u{3041}'..='\u{30fa}' | '\u{30fc}' | '\u{3400}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{3134f}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endings_case_and_accents_do_not_matter() {
        for (one, other) in [
            ("Caching queries", "cached query"),
            ("Café", "CAFE"),
            ("cafe\u{301}", "café"),
            ("Größe", "GROSSE"),
            ("ＳＱＬ", "sql"),
            ("don’t", "don't"),
            ("ADR-007", "adr 7"),
        ] {
            assert_eq!(of(one), of(other));
        }
    }

    #[test]
    fn no_sign_is_syntax_but_the_names_of_languages_stay_apart() {
        assert_eq!(of("\"pool\"* -db: (x|y)"), ["pool", "db", "x", "y"]);
        assert_eq!(of("C, C++, C# and F#"), ["c", "c++", "c#", "and", "f#"]);
    }

    #[test]
    fn a_word_is_found_in_text_that_has_no_spaces() {
        let text = of("我们使用数据库存储");
        assert!(of_query("数据库").iter().all(|term| text.contains(term)));
        assert!(!of_query("库数").iter().all(|term| text.contains(term)));
    }

    #[test]
    fn a_query_drops_stop_words_unless_it_has_no_others() {
        assert_eq!(of_query("why is the pool pooling"), ["pool"]);
        assert_eq!(of_query("to be or to be"), ["to", "be", "or"]);
    }

    #[test]
    fn a_longer_word_may_have_more_typos_and_a_number_none() {
        for (typed, known, distance) in [
            ("sqltie", "sqlite", Some(1)),
            ("sql", "sqlite", Some(1)),
            ("postgersqk", "postgresql", Some(2)),
            ("sqltei", "sqlite", None),
            ("cat", "car", None),
            ("sha256", "sha257", None),
        ] {
            assert_eq!(typo_distance(typed, known), distance, "{typed}");
        }
    }
}

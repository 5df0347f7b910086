//! Finding text that looks like a credential. Every write to a shared project comes here, and
//! compiling a regular expression would take longer than the write.

use std::ops::Range;

pub const HELD_BACK: &str = "[held back]";

/// How the tokens of well-known services begin, and their least length.
const TOKENS: &[(&str, usize)] = &[
    ("ghp_", 24),
    ("gho_", 24),
    ("ghu_", 24),
    ("ghs_", 24),
    ("ghr_", 24),
    ("github_pat_", 30),
    ("glpat-", 20),
    ("sk-", 24),
    ("sk_live_", 20),
    ("rk_live_", 20),
    ("xox", 20),
    ("AKIA", 20),
    ("ASIA", 20),
    ("AIza", 35),
    ("ya29.", 30),
    ("npm_", 36),
    ("pypi-", 40),
    ("hf_", 30),
    ("SG.", 40),
    ("eyJ", 40),
];

/// A value after a name that ends like one of these is a credential, whatever it begins with.
const NAMES: &[&str] = &[
    "password",
    "passwd",
    "secret",
    "token",
    "api_key",
    "apikey",
    "api-key",
    "access_key",
    "secret_key",
    "bearer",
];

const SHORTEST_VALUE: usize = 12;

/// The text with each credential replaced, or none if it has none.
pub fn hidden_in(text: &str) -> Option<String> {
    if text.len() < SHORTEST_VALUE {
        return None;
    }
    let found = private_keys(text).chain(in_urls(text));
    let mut found = Vec::from_iter(found.chain(among_words(text)));
    found.sort_by_key(|place| place.start);
    let (mut hidden, mut done) = (String::new(), 0);
    for place in &found {
        if place.start >= done {
            hidden += &text[done..place.start];
            hidden += HELD_BACK;
        }
        done = done.max(place.end);
    }
    (!found.is_empty()).then(|| hidden + &text[done..])
}

/// Unlike a word, a placeholder or a variable.
fn looks_random(value: &str) -> bool {
    let has = |is_of_kind: fn(&u8) -> bool| value.as_bytes().iter().any(is_of_kind);
    let has_both_cases = has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase);
    (has(u8::is_ascii_digit) || has_both_cases && value.len() >= 24)
        && has(u8::is_ascii_alphabetic)
        && !value.contains(['$', '<', '{', '(', '['])
}

fn private_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    const ENDING: &str = "PRIVATE KEY-----";
    let mut marks = (text.match_indices(ENDING)).map(|(place, _)| place + ENDING.len());
    std::iter::from_fn(move || Some(marks.next()?..marks.next().unwrap_or(text.len())))
}

fn in_urls(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("://").filter_map(|(place, mark)| {
        let start = place + mark.len();
        let authority = text[start..].split(['/', ' ', '\n', '"', '\'']).next()?;
        let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
        let start = start + user.len() + 1;
        (password.len() >= 6 && looks_random(password)).then(|| start..start + password.len())
    })
}

fn among_words(text: &str) -> Vec<Range<usize>> {
    let is_in_word = |sign: char| sign.is_ascii_alphanumeric() || "_-.".contains(sign);
    let end_of = |start: usize, is_within: &dyn Fn(char) -> bool| {
        (text[start..].find(|sign| !is_within(sign))).map_or(text.len(), |length| start + length)
    };
    let (mut found, mut last) = (Vec::new(), 0..0);
    while let Some(start) = text[last.end..].find(is_in_word).map(|gap| last.end + gap) {
        let mut place = start..end_of(start, &is_in_word);
        let word = &text[place.clone()];
        let is_token = |(prefix, least): &(&str, usize)| {
            word.len() >= *least && word.starts_with(prefix) && looks_random(word)
        };
        if names_a_credential(&text[last.clone()], &text[last.end..start]) {
            place.end = end_of(start, &|sign| {
                is_in_word(sign) || "/+=!@#%^*".contains(sign)
            });
            if place.len() >= SHORTEST_VALUE && looks_random(&text[place.clone()]) {
                found.push(place.clone());
            }
        } else if TOKENS.iter().any(is_token) {
            found.push(place.clone());
        }
        last = place;
    }
    found
}

fn names_a_credential(word: &str, gap: &str) -> bool {
    let assigns = matches!(gap.trim_matches([' ', '"', '\'']), "=" | ":")
        || gap == " " && word.eq_ignore_ascii_case("bearer");
    let ends_with = |name: &&str| {
        let end = word.len().checked_sub(name.len());
        end.is_some_and(|end| word[end..].eq_ignore_ascii_case(name))
    };
    assigns && NAMES.iter().any(ends_with)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_hidden_and_the_rest_stays() {
        let token = format!("ghp_{}", "a1B2".repeat(9));
        let key = format!(
            "-----BEGIN RSA {0}\nMIIB\n-----END RSA {0}",
            "PRIVATE KEY-----"
        );
        for (text, hidden) in [
            (format!("use {token}, é"), "use [held back], é"),
            (
                format!("https://{token}@host/x"),
                "https://[held back]@host/x",
            ),
            (
                "db://me:s3cr3t99@host/x".into(),
                "db://me:[held back]@host/x",
            ),
            (
                "DB_PASSWORD='a9/b8+c7d6e5f4' make".into(),
                "DB_PASSWORD='[held back]' make",
            ),
            (
                format!("{key} ok"),
                "-----BEGIN RSA PRIVATE KEY-----[held back] ok",
            ),
        ] {
            assert_eq!(hidden_in(&text).as_deref(), Some(hidden));
        }
    }

    #[test]
    fn prose_about_credentials_is_none() {
        for text in [
            "Rotate the token: monthly, and keep the password=in-the-vault",
            "postgres://user:password@localhost/db, or token=${GITHUB_TOKEN_2}",
            "sk-learn-is-not-a-key-at-all and commit 611a418f0c2d4e5b6a7988776655443322110099",
        ] {
            assert_eq!(hidden_in(text), None);
        }
    }
}

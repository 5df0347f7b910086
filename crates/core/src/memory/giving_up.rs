//! What an English text says is being given up: the X of "replace X with Y" or "move from X".

use std::sync::LazyLock;

use cleo_model::terms;

use super::wording::{Words, is_negation, stems};

const MOST_WORDS_OF_AN_OBJECT: usize = 4;
/// With the stop words among them.
const REACH: usize = 12;

/// The object of one of these is given up.
static ENDING: LazyLock<Words> = LazyLock::new(|| {
    stems(
        "replace remove deprecate retire decommission abandon drop revisit revert reverse stop \
         discontinue instead longer rather away phase eliminate",
    )
});

/// So is what follows "from" after one of these.
static MOVING: LazyLock<Words> = LazyLock::new(|| stems("migrate move switch change transition"));

/// These end an object.
static LINKING: LazyLock<Words> =
    LazyLock::new(|| stems("with by to and for in because as so but which that on when"));

static STOP_WORDS: LazyLock<Words> = LazyLock::new(|| stems(terms::STOP_WORDS));

/// Any title may have these, whatever it is about.
pub(super) static OF_ANY_TITLE: LazyLock<Words> = LazyLock::new(|| {
    stems("use adopt introduce add choose switch move migrate support new adr decision")
});

pub(super) fn sentences(text: &str) -> Vec<String> {
    let mut text = text.to_owned();
    for end in [". ", ".\n", "? ", "! ", "\n-", "\n*", "\n#"] {
        text = text.replace(end, "\n\n");
    }
    text.split("\n\n").map(str::to_owned).collect()
}

fn is_telling(term: &str) -> bool {
    !STOP_WORDS.contains(term) && !OF_ANY_TITLE.contains(term) && term.parse::<u64>().is_err()
}

pub(super) fn given_up(text: &str) -> Words {
    let mut objects = Words::new();
    for clause in sentences(&text.replace("; ", ". ").replace(": ", ". ")) {
        let (terms, mut is_moving) = (terms::of(&clause), false);
        for (place, term) in terms.iter().enumerate() {
            // "No longer" is the one negation that ends something.
            let before = &terms[place.saturating_sub(2)..place];
            let is_denied = term != "longer" && before.iter().any(|word| is_negation(word));
            is_moving |= MOVING.contains(term);
            if (ENDING.contains(term) && !is_denied) || (is_moving && term == "from") {
                let rest = terms[place + 1..].iter().take(REACH);
                let object = (rest.skip_while(|word| !is_telling(word)))
                    .take_while(|word| !LINKING.contains(*word))
                    .filter(|word| is_telling(word));
                objects.extend(object.take(MOST_WORDS_OF_AN_OBJECT).cloned());
            }
        }
    }
    objects
}

/// The words of a title that name its choice: "RDS" in "Use RDS instead of our own databases".
pub(super) fn chosen(title: &str) -> Words {
    let mut words = &stems(title) - &given_up(title);
    words.retain(|word| is_telling(word) && !ENDING.contains(word));
    words
}

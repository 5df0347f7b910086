//! A field that is named after a status, such as "Approved by: TBD", and what its value says.

use cleo_model::decision::DecisionStatus::{self, Proposed, Superseded};

use super::token::{Kind, Token};

/// An answer that consists of these says that nothing has happened yet.
#[rustfmt::skip]
const UNANSWERED: &[&str] = &[
    "no", "not", "yet", "nobody", "one", "none", "never", "false", "tbd", "tba", "tbc", "todo",
    "pending", "awaiting", "review", "approval", "unknown", "to", "be", "determined", "n", "a", "na",
    "name", "date", "xxx", "yyyy", "mm", "dd", "nein", "non", "não", "нет", "未定", "なし", "否",
    "待定", "미정",
];
/// So does one that starts with these, where a name should stand.
const WAITING: &[&str] = &["tbd", "pending", "awaiting", "waiting", "nobody"];
const YES: &[&str] = &["yes", "true", "ja", "oui", "sí", "sim", "да"];
/// How many words a field's name may have after the status, as in "Approved by the board:".
const MAX_NAME_WORDS: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Answer {
    /// It is no such field, or its value is a date or a yes.
    #[default]
    Given,
    /// "Approved by: TBD", "Deprecated: no".
    Denied,
    /// "Approved by: Ann", which tells of one person and not of the record.
    SignOff,
    /// "Rejected: Redis", which may give a reason, or tell of something else.
    Unsure,
}

impl Answer {
    /// `after` is what follows the words that name `status`.
    pub fn of(after: &[Token], status: DecisionStatus) -> Self {
        let name = after.iter().take(MAX_NAME_WORDS);
        let name = name.take_while(|token| token.word().is_some()).count();
        let is_label = after.get(name).is_some_and(|token| token.is_mark(":?"));
        let is_by = after.first().is_some_and(Token::is_by);
        let is_when = after.first().is_some_and(|it| it.is_word(&["on", "at"]));
        // "Superseded by TBD" has ended, though its successor is not named yet.
        if status == Proposed || !is_label && (!is_by && !is_when || status == Superseded) {
            return Self::Given;
        }

        let value = after.iter().skip(if is_label { name + 1 } else { 1 });
        let value: Vec<_> = (value.take(12).take_while(|it| !it.is_mark(".,;"))).collect();
        let is_blank = |it: &&Token| matches!(it.kind, Kind::Mark(_)) || it.is_word(UNANSWERED);
        let is_denied = match value.first() {
            None => is_label && (is_by || is_when) && status != Superseded,
            Some(first) => value.iter().all(is_blank) || is_by && first.is_word(WAITING),
        };
        let is_shown = value.iter().any(|it| it.is_date() || it.is_word(YES));
        if is_denied {
            Self::Denied
        } else if is_label && is_by && status != Superseded {
            Self::SignOff
        } else if is_label && !is_by && !is_shown {
            Self::Unsure
        } else {
            Self::Given
        }
    }
}

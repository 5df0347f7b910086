//! What a line about status says: "Superceded by ADR-7 and ADR-8", "Proposed → Accepted".

use cleo_model::decision::DecisionStatus::{self, Accepted, Deprecated, Superseded};
use jiff::civil::Date;

use super::markdown::Definitions;
use super::reference::{self, Reference};
use super::status;
use super::token::{Kind, Token, tokens};
use crate::splice::{Span, at};

const CLAUSE_ENDS: &str = ".,;()—>|/";
const PARTLY: &[&str] = &["partly", "partially", "partial", "part", "parts", "mostly"];
const THEN: &[&str] = &["then", "now", "later", "since", "subsequently"];
#[rustfmt::skip]
const LEAD_IN: &[&str] = &[
    "this", "adr", "decision", "record", "document", "it", "has", "have", "been", "is", "and",
    "but", "note", "warning", "important", "status", "fully", "x",
];
/// A status alone, but not in "final review" or "active discussion".
const ADJECTIVES: &[&str] = &["final", "active", "complete", "open"];
const PREPOSITIONS: &[&str] = &["by", "on", "in", "as", "at", "with", "since", "see"];
pub const SUPERSEDES: &[&str] = &[
    "supersedes",
    "supercedes",
    "superseeds",
    "superseding",
    "replaces",
];

#[derive(Clone, Debug, Default)]
pub struct Phrase {
    pub status: Option<DecisionStatus>,
    pub successors: Vec<Reference>,
    pub supersedes: Vec<Reference>,
    pub date: Option<Date>,
    /// The words that name the status and the successors.
    pub words: Span,
    /// Where the sentences about status end, before their full stop. The rest is prose.
    pub end: usize,
    /// False for the likes of "Proposed changes follow", which only begin like a status.
    pub is_plain: bool,
    /// "Partly superseded": the decision still holds.
    pub is_partial: bool,
}

/// A status word at the start of a clause.
struct Claim {
    status: DecisionStatus,
    words: Span,
    /// How many tokens it takes, from the start of the clause.
    length: usize,
    successors: Vec<Reference>,
    is_plain: bool,
    is_partial: bool,
    /// Whether it is told as something that happened after what stands before it.
    is_later: bool,
}

impl Phrase {
    pub fn read(source: &str, definitions: &Definitions) -> Self {
        let tokens = tokens(source, definitions);
        let mut phrase = Self::default();
        let mut read_up_to = 0;
        let mut is_first = true;
        let mut is_choice = false;

        let mut index = 0;
        while let Some(clause @ [head, ..]) = tokens.get(index..) {
            let before = index.checked_sub(1).and_then(|i| tokens.get(i));
            if before.is_some_and(|b| !ends_clause(b, source)) || ends_clause(head, source) {
                index += 1;
                continue;
            }
            phrase.supersedes.extend(superseded_in(clause, source));

            let claim = Claim::at(clause, source, is_first);
            index += claim.as_ref().map_or(1, |claim| claim.length);
            match (claim, phrase.status) {
                (Some(claim), None) if is_first => {
                    read_up_to = index;
                    phrase.words = claim.words.clone();
                    phrase.is_plain = claim.is_plain;
                    phrase.take(claim);
                }
                (Some(claim), Some(status)) if claim.status != status => {
                    let follows = |marks| before.is_some_and(|mark| mark.is_mark(marks));
                    let is_bare = tokens.get(index).is_none_or(|next| next.word().is_none());
                    is_choice |= follows("|/") && !status::is_retired(status)
                        || follows(",")
                            && is_bare
                            && claim.successors.is_empty()
                            && !claim.is_later;
                    if claim.outdates(status, follows(">")) {
                        read_up_to = index;
                        phrase.words.end = claim.words.end;
                        phrase.take(claim);
                    }
                }
                (Some(claim), Some(Superseded)) if claim.is_plain => {
                    read_up_to = index;
                    phrase.successors.extend(claim.successors);
                }
                _ => {}
            }
            // A date may stand before the first status.
            is_first &= phrase.status.is_none() && head.is_date();
        }

        if is_choice && is_only_statuses(&tokens) {
            phrase = Self::default();
        }
        let mut unread = tokens.iter().skip(read_up_to);
        let stop = unread.find(|token| ends_sentence(token, source));
        phrase.end = stop.map_or(source.len(), |stop| stop.span.start);
        let mut within = tokens.iter().filter(|token| token.span.end <= phrase.end);
        phrase.date = within.find_map(|token| match token.kind {
            Kind::Date(date) => date,
            _ => None,
        });
        phrase
    }

    fn take(&mut self, claim: Claim) {
        self.status = Some(claim.status);
        self.is_partial = claim.is_partial;
        self.successors = claim.successors;
    }
}

impl Claim {
    fn at(clause: &[Token], source: &str, is_first: bool) -> Option<Self> {
        // "was: accepted" looks back; "This ADR was superseded" does not.
        let has_subject = clause.first().is_some_and(|t| t.is_word(&["this", "it"]));
        let is_lead_in = |token: &&Token| {
            token.is_date()
                || token.is_mark(":-")
                || [LEAD_IN, THEN, PARTLY].iter().any(|w| token.is_word(w))
                || has_subject && token.is_word(&["was", "proposal", "in"])
        };
        let (lead_in, rest) =
            clause.split_at_checked(clause.iter().take(12).take_while(is_lead_in).count())?;
        let (status, word_count) = leading_status(rest).or_else(|| {
            (is_first && rest.first()?.is_word(&["amended"])).then_some((Accepted, 1))
        })?;
        let (said, after) = rest.split_at_checked(word_count)?;

        let (mut successors, taken) = match status {
            Superseded => reference::successors(after, source),
            _ => (Vec::new(), 0),
        };
        let is_partial = status::is_retired(status) && is_partial(lead_in, after, taken);
        if is_partial {
            successors.clear();
        }

        let first = lead_in.iter().find(|token| token.is_word(PARTLY));
        let last = after.iter().take(taken).next_back().or(said.last())?;
        let next = after.first();
        let is_plain = next.is_none_or(|t| t.word().is_none() || t.is_word(PREPOSITIONS));
        if !is_plain && said.iter().any(|word| word.is_word(ADJECTIVES)) {
            return None;
        }
        Some(Self {
            status: if is_partial { Accepted } else { status },
            words: first.or(said.first())?.span.start..last.span.end,
            length: lead_in.len() + word_count + taken,
            is_plain,
            is_partial,
            is_later: lead_in.iter().any(|t| t.is_date() || t.is_word(THEN))
                || after.iter().take(2).any(Token::is_date),
            successors,
        })
    }

    fn outdates(&self, earlier: DecisionStatus, follows_arrow: bool) -> bool {
        let is_news = self.is_later || follows_arrow || status::is_retired(self.status);
        let is_unsure = earlier == Deprecated && self.successors.is_empty();
        self.is_plain
            && is_news
            && !is_unsure
            && !self.is_partial
            && status::stage(self.status) > status::stage(earlier)
    }
}

fn leading_status(tokens: &[Token]) -> Option<(DecisionStatus, usize)> {
    let first = tokens.first()?.word()?;
    let gap = usize::from(tokens.get(1).is_some_and(|token| token.is_mark("-")));
    let second = tokens.get(1 + gap).and_then(Token::word);
    let pair = second.and_then(|second| status::of_word(&format!("{first} {second}")));
    pair.map(|status| (status, 2 + gap))
        .or_else(|| Some((status::of_word(first)?, 1)))
}

/// "partly superseded", "superseded in part by 7", "superseded by 7 (in part)".
fn is_partial(lead_in: &[Token], after: &[Token], references: usize) -> bool {
    let trailing = after.iter().skip(references).take(3);
    let trailing = trailing.take_while(|token| !token.is_mark(".;—"));
    let near = lead_in.iter().chain(after.iter().take(references));
    near.chain(trailing).any(|token| token.is_word(PARTLY))
}

/// The records named by a clause such as "supersedes ADR-3".
fn superseded_in(clause: &[Token], source: &str) -> Vec<Reference> {
    let is_lead_in = |t: &&Token| t.is_date() || t.is_mark(":-") || t.is_word(LEAD_IN);
    let verb = clause.iter().take(12).take_while(is_lead_in).count();
    let is_verb = |t: &Token| t.is_word(SUPERSEDES);
    // "Accepted and supersedes 3" has no comma.
    let joined = clause.iter().take(3).position(is_verb).filter(|_| {
        let first = clause.first().and_then(Token::word);
        first.and_then(status::of_word).is_some()
    });
    match clause.get(joined.unwrap_or(verb)..) {
        Some([verb, after @ ..]) if is_verb(verb) => whole_records(after, source),
        _ => Vec::new(),
    }
}

/// The records that a list names, unless it speaks only of parts of them.
pub fn whole_records(tokens: &[Token], source: &str) -> Vec<Reference> {
    match reference::list(tokens, source) {
        (_, taken) if is_partial(&[], tokens, taken) => Vec::new(),
        (references, _) => references,
    }
}

/// A template's "proposed | accepted | superseded by ADR-0005", where nobody has chosen.
fn is_only_statuses(tokens: &[Token]) -> bool {
    let statuses = tokens.iter().filter_map(Token::word);
    let statuses: Vec<_> = statuses.filter_map(status::of_word).collect();
    let is_retirement = statuses.last().copied().is_some_and(status::is_retired);
    (statuses.len() > 2 || !is_retirement) && !tokens.iter().any(Token::is_date)
}

fn ends_clause(token: &Token, source: &str) -> bool {
    token.is_mark(CLAUSE_ENDS) || token.is_mark("-") && is_before_space(token, source)
}

fn ends_sentence(token: &Token, source: &str) -> bool {
    token.is_mark(".") && is_before_space(token, source)
}

fn is_before_space(token: &Token, source: &str) -> bool {
    let rest = at(source, &(token.span.end..source.len()));
    let next = rest.trim_start_matches(['*', '_']).chars().next();
    next.is_none_or(char::is_whitespace)
}

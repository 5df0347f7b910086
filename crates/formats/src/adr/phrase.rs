//! What a line about status says: "Superceded by ADR-7 and ADR-8", "Proposed → Accepted".

use cleo_model::decision::DecisionStatus::{self, Accepted, Deprecated, Superseded};
use jiff::civil::Date;

use super::answer::Answer;
use super::language::{self, is_east_asian};
use super::markdown::Definitions;
use super::reference::{self, Reference};
use super::status;
use super::token::{Kind, Token, tokens};
use crate::splice::{Span, at};

const CLAUSE_ENDS: &str = ".,;()—>|/";
const PARTLY: &[&str] = &[
    "partly",
    "partially",
    "partial",
    "part",
    "parts",
    "mostly",
    "teilweise",
    "partiellement",
    "parcialmente",
    "частично",
];
const THEN: &[&str] = &["then", "now", "later", "since", "subsequently"];
#[rustfmt::skip]
const LEAD_IN: &[&str] = &[
    "this", "adr", "decision", "record", "document", "it", "has", "have", "been", "is", "and",
    "but", "note", "warning", "important", "status", "fully", "x",
];
/// A status alone, but not in "final review" or "active discussion".
const ADJECTIVES: &[&str] = &["final", "active", "complete", "open"];
const PREPOSITIONS: &[&str] = &["by", "on", "in", "as", "at", "with", "since", "see"];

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
    /// Whether the line is a field that names a status, and may not give it.
    pub answer: Answer,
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
    answer: Answer,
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
                (Some(claim), _) if claim.answer == Answer::Denied && is_first => {
                    (phrase.answer, phrase.is_plain) = (claim.answer, claim.is_plain);
                }
                (Some(claim), _) if claim.answer == Answer::Denied => {}
                (Some(claim), None) if is_first => {
                    read_up_to = index;
                    phrase.words = claim.words.clone();
                    phrase.is_plain = claim.is_plain;
                    phrase.answer = claim.answer;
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
        if let Some((claim, end)) = successor_first(&tokens, source)
            && phrase.successors.is_empty()
            && phrase.status.is_none_or(status::is_retired)
        {
            let start = phrase
                .status
                .map_or(claim.words.start, |_| phrase.words.start);
            (phrase.words, phrase.is_plain, read_up_to) = (start..claim.words.end, true, end);
            phrase.take(claim);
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
        if names_older(rest, source) {
            return None;
        }
        let (said, after) = rest.split_at_checked(word_count)?;

        let (status, (mut successors, taken)) = match status {
            Superseded => (status, reference::successors(after, source)),
            Deprecated => favoured(after, source)
                .map_or((status, (Vec::new(), 0)), |found| (Superseded, found)),
            _ => (status, (Vec::new(), 0)),
        };
        let is_partial = status::is_retired(status) && is_partial(lead_in, after, taken);
        if is_partial {
            successors.clear();
        }

        let first = lead_in.iter().find(|token| token.is_word(PARTLY));
        let last = after.iter().take(taken).next_back().or(said.last())?;
        let next = after.first();
        let is_plain =
            next.is_none_or(|t| t.word().is_none() || t.is_word(PREPOSITIONS) || t.is_by());
        // Where words compound freely, "approval" and "waiting" make "waiting for approval".
        let is_wide = |token: &Token| token.word().is_some_and(|it| it.starts_with(is_east_asian));
        let is_compound = next.is_some_and(is_wide) && said.iter().all(is_wide) && taken == 0;
        if is_compound || !is_plain && said.iter().any(|word| word.is_word(ADJECTIVES)) {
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
            answer: match successors.iter().any(Reference::is_record) {
                true => Answer::Given,
                false => Answer::of(after, status),
            },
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
            && self.answer != Answer::SignOff
            && status::stage(self.status) > status::stage(earlier)
    }
}

fn leading_status(tokens: &[Token]) -> Option<(DecisionStatus, usize)> {
    let (mut words, mut found) = (tokens.first()?.word()?.to_owned(), None);
    let mut taken = 1;
    for _ in 0..3 {
        found = status::of_word(&words)
            .map(|status| (status, taken))
            .or(found);
        taken += usize::from(tokens.get(taken).is_some_and(|token| token.is_mark("-")));
        let Some(next) = tokens.get(taken).and_then(Token::word) else {
            break;
        };
        words = format!("{words} {next}");
        taken += 1;
    }
    found
}

/// The records in "deprecated by ADR-7" and "retired in favour of ADR-7".
fn favoured(after: &[Token], source: &str) -> Option<(Vec<Reference>, usize)> {
    let lead = after
        .iter()
        .take(6)
        .position(|t| t.is_by() || t.is_mark(">") || t.is_word(&["favour", "favor"]))?;
    let is_filler =
        |t: &Token| t.is_date() || t.is_mark(",(-—") || t.is_word(&["in", "on", "en", "a"]);
    after.iter().take(lead).all(is_filler).then_some(())?;
    let start = lead + 1 + usize::from(after.get(lead + 1)?.is_word(&["of", "de"]));
    let (references, taken) = reference::list(after.get(start..)?, source);
    let is_record = |it: &Reference| it.is_record() && !it.is_elsewhere();
    references
        .iter()
        .any(is_record)
        .then_some((references, start + taken))
}

/// "Durch ADR-7 ersetzt", "已被 ADR-7 取代", "ADR-7 により置換": the verb comes last.
/// Also gives how many tokens that takes.
fn successor_first(tokens: &[Token], source: &str) -> Option<(Claim, usize)> {
    let starts = |token: &Token| Reference::of(token, source).is_some();
    let place = tokens.iter().take(6).position(starts)?;
    let (successors, taken) = reference::list(tokens.get(place..)?, source);
    let after = tokens.get(place + taken..)?;

    let mut before = tokens.get(..place)?.iter().filter(|t| !t.is_word(&["adr"]));
    let marker = before.next_back().filter(|token| {
        token
            .word()
            .is_some_and(|word| word == "durch" || word.ends_with(['被', '由']))
    });
    // After a subject, as in "the limit is replaced by ADR-7", only that is replaced.
    let mut lead = tokens.get(..place)?.iter().filter_map(Token::word);
    let is_subject = |word: &str| word != "adr" && status::of_word(word).is_none();
    if marker.is_none() && lead.any(is_subject) {
        return None;
    }
    let words = after.iter().take(3).map_while(Token::word);
    let words: Vec<_> = words.collect();
    let particles = ["によって", "により", "に", "で", "으로", "로", "에의해"];
    let joined = words.concat();
    let verb = match marker {
        Some(_) => joined.trim_start_matches('所'),
        None => particles
            .iter()
            .find_map(|particle| joined.strip_prefix(particle))?,
    };
    let is_verb = |(at, letter): (usize, char)| {
        let head = verb.get(..at + letter.len_utf8());
        head.and_then(status::of_word)
            .is_some_and(status::is_retired)
    };
    verb.char_indices().take(12).any(is_verb).then_some(())?;

    let length = if joined.starts_with(is_east_asian) {
        words.len()
    } else {
        1
    };
    let first = marker.or(tokens.get(place))?;
    let claim = Claim {
        status: Superseded,
        words: first.span.start..after.get(length - 1)?.span.end,
        length: taken + length,
        successors,
        is_plain: true,
        is_partial: false,
        is_later: false,
        answer: Answer::Given,
    };
    Some((claim, place + taken + length))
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
    let is_verb = |t: &Token| t.word().is_some_and(language::is_supersedes);
    // "Accepted and supersedes 3" has no comma.
    let joined = clause.iter().take(3).position(is_verb).filter(|_| {
        let first = clause.first().and_then(Token::word);
        first.and_then(status::of_word).is_some()
    });
    match clause.get(joined.unwrap_or(verb)..) {
        Some(rest @ [verb, after @ ..]) if is_verb(verb) || names_older(rest, source) => {
            whole_records(after, source)
        }
        _ => Vec::new(),
    }
}

/// "Ersetzt ADR-3" replaces that record, where "Ersetzt durch ADR-3" is replaced by it.
fn names_older(clause: &[Token], source: &str) -> bool {
    let [verb, after @ ..] = clause else {
        return false;
    };
    let is_active = verb.word().is_some_and(language::is_also_active);
    let is_aside = after.first().is_some_and(|token| token.is_mark("(,"));
    is_active && !is_aside && reference::list(after, source).1 > 0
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

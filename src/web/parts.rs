//! The components that pages share. Their looks are in `assets/desk.css`.

use cleo_model::Error;
use maud::{Markup, Render, html};

#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Good,
    Busy,
    Waiting,
    Bad,
}

impl Tone {
    /// Of a status or a verdict, of any kind of record.
    pub fn of(word: &str) -> Self {
        match word.to_lowercase().as_str() {
            "accepted" | "done" | "complete" | "completed" | "passed" | "proven" => Self::Good,
            "active"
            | "in_progress"
            | "running"
            | "verifying"
            | "verification_pending"
            | "claimed" => Self::Busy,
            "proposed" | "verified" | "approval_pending" | "needs_review" | "paused"
            | "changes_requested" | "sent_back" | "partly_superseded" | "contested" => {
                Self::Waiting
            }
            "rejected"
            | "blocked"
            | "failed"
            | "aborted"
            | "aborted:needs-discovery"
            | "refuted" => Self::Bad,
            _ => Self::Plain,
        }
    }

    /// It sets `--tone` and `--tone-soft`.
    pub fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Good => "good",
            Self::Busy => "busy",
            Self::Waiting => "waiting",
            Self::Bad => "bad",
        }
    }
}

/// A page's title, over a line of facts or of explanation.
pub fn heading(title: impl Render, below: impl Render) -> Markup {
    html! { header.heading { h1 { (title) } div.meta { (below) } } }
}

pub fn badge(tone: Tone, label: impl Render) -> Markup {
    html! { span.badge.(tone.class()) { (label) } }
}

/// A badge in the tone of its word.
pub fn status(word: impl ToString) -> Markup {
    let word = word.to_string();
    badge(Tone::of(&word), word.to_lowercase().replace('_', " "))
}

pub fn card(title: impl Render, body: Markup) -> Markup {
    html! { section.card { h2 { (title) } (body) } }
}

/// `rows` are `tr` elements. Too wide a table scrolls, also by keyboard.
pub fn table(label: &str, columns: &[&str], rows: Markup) -> Markup {
    html! {
        div.table role="group" aria-label=(label) tabindex="0" {
            table {
                thead { tr { @for column in columns { th scope="col" { (column) } } } }
                tbody { (rows) }
            }
        }
    }
}

/// Names and values. A name without a value is left out.
pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, Option<Markup>)>) -> Markup {
    html! {
        dl.facts {
            @for (name, value) in facts {
                @if let Some(value) = value { dt { (name) } dd { (value) } }
            }
        }
    }
}

/// In place of a list with nothing in it: what would be here, and how it gets here.
pub fn empty(title: &str, hint: &str) -> Markup {
    html! { div.empty { h2 { (title) } p { (sentence(hint)) } } }
}

pub fn notice(tone: Tone, body: impl Render) -> Markup {
    html! { div.notice.(tone.class()) { (body) } }
}

pub fn problem(error: &Error) -> Markup {
    let body = html! {
        p { strong { (sentence(&error.message)) } }
        @if let Some(fix) = &error.fix { p { (sentence(fix)) } }
    };
    notice(Tone::Bad, body)
}

/// One of cleo's own messages, with what stands in backticks as code.
pub fn sentence(text: &str) -> Markup {
    html! {
        span.sentence {
            @for (index, piece) in text.split('`').enumerate() {
                @if index % 2 == 1 { code { (piece) } } @else { (piece) }
            }
        }
    }
}

/// A command to copy. One click selects all of it.
pub fn command(line: &str) -> Markup {
    html! { code.command { (line) } }
}

/// A unified diff.
pub fn diff(hunks: &str) -> Markup {
    html! {
        div.diff {
            @for line in hunks.lines() {
                @match line.chars().next() {
                    Some('+') => ins { (line) },
                    Some('-') => del { (line) },
                    Some('@') => i { (line) },
                    _ => span { (line) },
                }
            }
        }
    }
}

/// Text whose lines and spaces count.
pub fn verbatim(text: impl Render) -> Markup {
    html! { pre tabindex="0" { (text) } }
}

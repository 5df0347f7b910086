//! Small components of these pages. Each keeps to a size, however large the record.

use std::collections::BTreeSet;

use cleo_core::calling::Page;
use cleo_core::tasks::hierarchy::Progress;
use cleo_core::tasks::view::TaskSummary;
use cleo_model::cascade::Flag;
use cleo_model::prose::clipped;
use cleo_model::task::TaskStatus;
use cleo_model::{Keyword, Result};
use maud::{Markup, Render, html};

use crate::web::gate::TOKEN_FIELD;
use crate::web::markdown::markdown;
use crate::web::outcome::OUTCOME_FIELD;
use crate::web::parts::{self, Tone};
use crate::web::site::Site;
use crate::web::visit::{PAGE_ROWS, Visit};

const MOST_LISTED: usize = 25;
const MOST_OPTIONS: usize = 500;
const LINE_BYTES: usize = 240;
const TEXT_BYTES: usize = 40_000;

pub fn line(text: &str) -> String {
    clipped(text, LINE_BYTES)
}

/// `in_progress` as `in progress`.
pub fn words(keyword: impl ToString) -> String {
    keyword.to_string().replace('_', " ")
}

pub fn plain(value: impl ToString) -> Markup {
    html! { (line(&value.to_string())) }
}

/// Markdown. Of a very long text its beginning, and the command that prints it all.
pub fn prose(text: &str, command: &str) -> Markup {
    prose_within(TEXT_BYTES, text, command)
}

pub fn prose_within(bytes: usize, text: &str, command: &str) -> Markup {
    html! {
        (markdown(&text[..text.floor_char_boundary(bytes)]))
        @if text.len() > bytes {
            p.muted { "The text goes on. " (parts::command(command)) " prints all of it." }
        }
    }
}

/// The first few and a count of the rest. None if there is nothing to list.
pub fn list<T>(items: &[T], show: impl Fn(&T) -> Markup) -> Option<Markup> {
    list_of(items.len(), items, show)
}

/// The same for the beginning of a longer list.
pub fn list_of<T>(total: usize, items: &[T], show: impl Fn(&T) -> Markup) -> Option<Markup> {
    let shown = &items[..items.len().min(MOST_LISTED)];
    (!shown.is_empty()).then(|| {
        html! {
            ul.list {
                @for item in shown { li { (show(item)) } }
                @if total > shown.len() { li.muted { "and " (total - shown.len()) " more" } }
            }
        }
    })
}

pub fn chips(labels: &[impl ToString]) -> Option<Markup> {
    let chips = list(
        labels,
        |label| html! { span.chip { (clipped(&label.to_string(), 60)) } },
    );
    chips.map(|list| html! { div.inline { (list) } })
}

pub fn paths(paths: &[String]) -> Option<Markup> {
    list(paths, |path| html! { code { (line(path)) } })
}

pub fn sentences(sentences: &[String]) -> Option<Markup> {
    let list = list(sentences, |text| html! { (clipped(text, 1_000)) });
    list.map(|list| html! { div.bullets { (list) } })
}

/// A card that is left out when it has no body.
pub fn card_if(title: &str, body: Option<Markup>) -> Markup {
    body.map(|body| parts::card(title, body))
        .unwrap_or_default()
}

/// A record with its status, on one line of a list.
pub fn entry(link: Markup, status: impl Render) -> Markup {
    html! { div.entry { span { (link) } span { (status) } } }
}

pub fn task_entry(site: Site, task: &TaskSummary) -> Markup {
    entry(site.titled(task.id, &line(&task.title)), task_status(task))
}

pub fn task_status(task: &TaskSummary) -> Markup {
    match task.status {
        _ if task.needs_review => parts::status("needs_review"),
        TaskStatus::Ready if !task.holds.is_empty() => parts::status("waiting"),
        status => parts::status(status),
    }
}

pub fn flags(site: Site, flags: &[Flag]) -> Markup {
    html! {
        @for flag in flags.iter().filter(|flag| flag.resolution.is_none()).take(MOST_LISTED) {
            (parts::notice(Tone::Waiting, html! {
                p { (clipped(&flag.note, 1_000)) }
                p { a href=(site.at(format!("/reconcile/{}", flag.decision_id))) { "Reconcile " (flag.decision_id) } }
            }))
        }
    }
}

pub fn progress(tasks: &Progress) -> Markup {
    html! {
        @if tasks.total > 0 {
            span.progress {
                progress aria-hidden="true" value=(tasks.done) max=(tasks.total) {}
                (tasks.done) " of " (tasks.total) " done"
            }
        }
    }
}

/// Each tab is its label, its address and whether it is the present one.
pub fn tabs<'a>(label: &str, tabs: impl IntoIterator<Item = (&'a str, String, bool)>) -> Markup {
    html! {
        nav.tabs aria-label=(label) {
            @for (label, href, is_current) in tabs {
                a href=(href) aria-current=[is_current.then_some("true")] { (label) }
            }
        }
    }
}

/// For pages that are not cut in rows of [`PAGE_ROWS`].
pub fn pager(label: &str, place: &str, previous: Option<String>, next: Option<String>) -> Markup {
    html! {
        @if previous.is_some() || next.is_some() {
            nav.pager aria-label=(label) {
                span { (place) }
                @if let Some(href) = previous { a.button rel="prev" href=(href) { "Previous" } }
                @if let Some(href) = next { a.button rel="next" href=(href) { "Next" } }
            }
        }
    }
}

/// Turns a list that comes oldest first. `ask` takes a limit and an offset.
pub fn newest_first<T>(
    limit: u32,
    offset: u32,
    ask: impl Fn(Option<u32>, Option<u32>) -> Result<Page<T>>,
) -> Result<Page<T>> {
    let total = ask(Some(0), None)?.total;
    let end = (total as u32).saturating_sub(offset);
    let start = end.saturating_sub(limit);
    let mut items = ask(Some(end - start), Some(start))?.items;
    items.reverse();
    Ok(Page {
        next_offset: (start > 0).then_some(offset as usize + items.len()),
        items,
        total,
    })
}

/// The rows that the address asks for.
pub fn rows<T>(visit: &Visit, all: Vec<T>) -> Result<Page<T>> {
    let window = cleo_core::calling::window(Some(PAGE_ROWS), Some(visit.offset()))?;
    Ok(Page::cut(all, window))
}

pub fn text_field(visit: &Visit, label: &str, name: &str, example: &str) -> Markup {
    html! { label { (label) input name=(name) value=[visit.text(name)] placeholder=(example); } }
}

pub fn choice<K: Keyword + PartialEq>(label: &str, name: &str, chosen: Option<K>) -> Markup {
    html! {
        label {
            (label)
            select name=(name) {
                option value="" { "any" }
                @for value in K::ALL {
                    option value=(value.as_str()) selected[chosen == Some(*value)] {
                        (words(value.as_str()))
                    }
                }
            }
        }
    }
}

/// One of the values that are in use.
pub fn choice_among(visit: &Visit, label: &str, name: &str, values: &BTreeSet<String>) -> Markup {
    let chosen = visit.text(name);
    let others = values.iter().filter(|value| Some(value.as_str()) != chosen);
    html! {
        label {
            (label)
            select name=(name) {
                option value="" { "any" }
                @if let Some(chosen) = chosen { option selected value=(chosen) { (clipped(chosen, 60)) } }
                @for value in others.take(MOST_OPTIONS) { option value=(value) { (clipped(value, 60)) } }
            }
        }
    }
}

pub fn filters(visit: &Visit, fields: Markup) -> Markup {
    let is_set = |(name, value): (&str, &str)| {
        !["offset", "after", TOKEN_FIELD, OUTCOME_FIELD].contains(&name) && !value.is_empty()
    };
    html! {
        form.filters aria-label="Filters" {
            (fields)
            button { "Filter" }
            @if visit.fields.iter().any(is_set) { a href="?" { "Clear" } }
        }
    }
}

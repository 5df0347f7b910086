//! The decision log.

use std::collections::HashMap;

use cleo_core::calling::{Page, window};
use cleo_core::decisions::read::{LIST, List};
use cleo_core::decisions::view::DecisionView;
use cleo_model::approval::Level;
use cleo_model::decision::DecisionStatus;
use cleo_model::prose::{clipped, counted};
use cleo_model::{DecisionId, Keyword, Result, limits};
use maud::{Markup, html};

use crate::web::layout::View;
use crate::web::parts::{self, Tone};
use crate::web::site::{Section, Site};
use crate::web::visit::{PAGE_ROWS, Visit};

/// Every decision, oldest first, for the pages that refer to others.
pub struct Log {
    pub decisions: Vec<DecisionView>,
    by_file_name: HashMap<String, Vec<DecisionId>>,
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl Log {
    pub fn of(visit: &Visit) -> Result<Self> {
        let all = List {
            epic_id: None,
            status: None,
            level: None,
            limit: Some(limits::PAGE_ITEMS),
            offset: None,
        };
        let mut decisions = visit.ask(&LIST, all)?.items;
        decisions.sort_by_key(|decision| decision.id);

        let mut by_file_name = HashMap::<_, Vec<_>>::new();
        for decision in &decisions {
            let name = file_name(&decision.file).to_owned();
            by_file_name.entry(name).or_default().push(decision.id);
        }
        Ok(Self {
            decisions,
            by_file_name,
        })
    }

    /// The decision that a relative link means, if only one has a file of that name.
    pub fn linked_by(&self, link: &str) -> Option<DecisionId> {
        let path = link.split('#').next()?;
        match self.by_file_name.get(file_name(path))?.as_slice() {
            [only] => Some(*only),
            _ => None,
        }
    }

    /// Links with their titles. None for no ids.
    pub fn links(&self, site: Site, ids: &[DecisionId]) -> Option<Markup> {
        let title = |id: &DecisionId| {
            let found = self.decisions.binary_search_by_key(id, |it| it.id);
            found.map_or("", |index| &self.decisions[index].title)
        };
        (!ids.is_empty()).then(|| {
            html! {
                @for (index, id) in ids.iter().enumerate() {
                    @if index > 0 { ", " }
                    (site.titled(*id, title(id)))
                }
            }
        })
    }
}

pub fn awaits_ratifying(decision: &DecisionView) -> bool {
    let level = decision.approval.as_ref().map(|approval| approval.level);
    decision.status == DecisionStatus::Accepted && level <= Some(Level::Imported)
}

pub fn badges(decision: &DecisionView) -> Markup {
    html! {
        @if decision.status_unknown { span.small { "status unknown" } } @else { (parts::status(decision.status)) }
        @if awaits_ratifying(decision) { " " (parts::badge(Tone::Plain, "not ratified")) }
        @if decision.awaits_reconciling { " " (parts::badge(Tone::Bad, "to reconcile")) }
    }
}

/// Newest first. A published site has all of them on one page.
pub fn page(visit: &Visit) -> Result<View> {
    let (site, log) = (visit.site, Log::of(visit)?);
    let status = visit.parsed::<DecisionStatus>("status")?;
    let with_status = |status: Option<DecisionStatus>| {
        let newest_first = log.decisions.iter().rev();
        newest_first.filter(move |it| status.is_none_or(|status| it.status == status))
    };
    let found = with_status(status).collect();
    let page = Page::cut(found, window(Some(PAGE_ROWS), Some(visit.offset()))?);

    let tabs = std::iter::once(None).chain(DecisionStatus::ALL.iter().copied().map(Some));
    let body = html! {
        (parts::heading("Decisions", format!("{}, newest first.", counted(log.decisions.len(), "decision"))))
        @if log.decisions.is_empty() {
            (parts::empty(
                "No decisions yet",
                "`cleo adr new TITLE` begins one, and `cleo adr sync` reads the ADR files that the repository already has.",
            ))
        } @else {
            @if site.is_desk() {
                nav.tabs aria-label="Status" {
                    @for tab in tabs {
                        @let word = tab.map(Keyword::as_str);
                        a href=(visit.href_with("status", word.unwrap_or_default())) aria-current=[(tab == status).then_some("true")] {
                            (word.unwrap_or("all")) " " (with_status(tab).count())
                        }
                    }
                }
            }
            @if page.items.is_empty() {
                (parts::empty("None here", "No decision has this status."))
            } @else {
                ul.inbox.log { @for decision in &page.items { (row(site, decision)) } }
            }
            (visit.pager(&page))
        }
    };
    Ok(View::new(Section::Decisions, "Decisions", body))
}

pub fn row(site: Site, decision: &DecisionView) -> Markup {
    html! {
        li {
            div { (badges(decision)) }
            div.tight {
                div.subject { (site.titled(decision.id, &clipped(&decision.title, 300))) }
                p.muted.small { (clipped(&decision.summary, 240)) }
                @if !decision.superseded_by.is_empty() {
                    p.small { "Superseded by " @for id in &decision.superseded_by { (site.id(*id)) " " } }
                }
            }
            span.muted.small { @if let Some(date) = &decision.date { (date) } }
        }
    }
}

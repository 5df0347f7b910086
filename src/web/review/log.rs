//! The decision log.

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
        Ok(Self { decisions })
    }

    pub fn in_file(&self, path: &str) -> Option<DecisionId> {
        let found = self.decisions.iter().find(|decision| decision.file == path);
        found.map(|decision| decision.id)
    }

    pub fn get(&self, id: DecisionId) -> Option<&DecisionView> {
        let found = self.decisions.binary_search_by_key(&id, |it| it.id);
        self.decisions.get(found.ok()?)
    }

    /// Links with their titles. None for no ids.
    pub fn links(&self, site: Site, ids: &[DecisionId]) -> Option<Markup> {
        let title = |id: &DecisionId| self.get(*id).map_or("", |it| &it.title);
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

/// One word, where there is no room for [`badges`].
pub fn standing(decision: &DecisionView) -> String {
    match () {
        () if decision.status_unknown => "status_unknown".into(),
        () if awaits_ratifying(decision) => "not_ratified".into(),
        () => decision.status.to_string(),
    }
}

pub fn badges(decision: &DecisionView) -> Markup {
    html! {
        @if decision.status_unknown { span.small { "status unknown" } } @else { (parts::status(decision.status)) }
        @if awaits_ratifying(decision) { " " (parts::badge(Tone::Plain, "not ratified")) }
        @if decision.awaits_reconciling { " " (parts::badge(Tone::Bad, "to reconcile")) }
    }
}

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
        (parts::heading("Decisions", format!("{}, the highest number first.", counted(log.decisions.len(), "decision"))))
        @if log.decisions.is_empty() {
            (parts::empty(
                "No decisions yet",
                "`cleo adr new TITLE` begins one, and `cleo adr sync` reads the ADR files that the repository already has.",
            ))
        } @else {
            nav.tabs aria-label="Status" {
                @for tab in tabs {
                    @let word = tab.map(Keyword::as_str);
                    a href=(visit.href_with("status", word.unwrap_or_default())) aria-current=[(tab == status).then_some("true")] {
                        (word.unwrap_or("all")) " " (with_status(tab).count())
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

fn row(site: Site, decision: &DecisionView) -> Markup {
    let row = Row {
        id: decision.id,
        title: &decision.title,
        badges: badges(decision),
        summary: &decision.summary,
        successors: &decision.superseded_by,
        date: decision.date.as_deref(),
    };
    row.draw(site)
}

/// A decision in a list, on the desk or in a published site.
pub struct Row<'a> {
    pub id: DecisionId,
    pub title: &'a str,
    pub badges: Markup,
    pub summary: &'a str,
    pub successors: &'a [DecisionId],
    pub date: Option<&'a str>,
}

impl Row<'_> {
    pub fn draw(&self, site: Site) -> Markup {
        html! {
            li {
                div { (self.badges) }
                div.tight {
                    div.subject { (site.titled(self.id, &clipped(self.title, 300))) }
                    p.muted.small { (clipped(self.summary, 240)) }
                    @if !self.successors.is_empty() {
                        p.small { "Superseded by " @for id in self.successors { (site.id(*id)) " " } }
                    }
                }
                span.muted.small { (self.date.unwrap_or_default()) }
            }
        }
    }
}

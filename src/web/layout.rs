//! The frame around every page.

use cleo_model::{Code, Error};
use maud::{DOCTYPE, Markup, html};

use super::assets::{self, Asset};
use super::gate::content_policy;
use super::parts;
use super::site::{Section, Site};

/// One page, without its frame. Its body begins with [`parts::heading`].
pub struct View {
    pub title: String,
    pub section: Option<Section>,
    pub body: Markup,
    /// It shows what a person is about to approve, so it must not change under their eyes.
    pub is_held: bool,
}

impl View {
    pub fn new(section: Section, title: impl Into<String>, body: Markup) -> Self {
        Self {
            title: title.into(),
            section: Some(section),
            body,
            is_held: false,
        }
    }

    pub fn has_diagram(&self) -> bool {
        self.body.0.contains("<code class=\"language-mermaid\"")
    }

    /// What draws its diagrams and colours its code, if it has any.
    pub fn scripts(&self) -> Vec<&'static Asset> {
        let has_code = self.body.0.contains("<code class=\"language-");
        let wanted = [
            (self.has_diagram(), &assets::MERMAID),
            (has_code, &assets::HIGHLIGHT),
            (has_code, &assets::PROSE),
        ];
        wanted
            .into_iter()
            .filter(|it| it.0)
            .map(|it| it.1)
            .collect()
    }
}

pub struct Frame<'a> {
    pub site: Site,
    pub project: &'a str,
    /// None in a published site.
    pub live: Option<Live<'a>>,
}

pub struct Live<'a> {
    /// The journal's head when the page was made. None if it cannot be fetched again.
    pub head: Option<String>,
    pub waiting: usize,
    pub why_read_only: Option<&'a str>,
}

pub fn document(frame: &Frame, view: &View) -> Markup {
    let (site, live) = (frame.site, frame.live.as_ref());
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                @if !site.is_desk() {
                    meta http-equiv="Content-Security-Policy" content=(content_policy(view.has_diagram()));
                }
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (view.title) " · " (frame.project) }
                link rel="icon" href=(site.asset("icon.svg"));
                link rel="stylesheet" href=(site.asset("desk.css"));
                link rel="stylesheet" href=(site.asset("pictures.css"));
                link rel="stylesheet" href=(site.asset("prose.css"));
                @if site.is_desk() {
                    script type="module" src=(site.asset("desk.js")) {}
                }
                @for script in view.scripts() { script defer src=(site.asset(script.name)) {} }
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header.top {
                    span.brand {
                        img src=(site.asset("icon.svg")) alt="cleo" width="22" height="22";
                        span { (frame.project) }
                    }
                    (navigation(frame, view.section))
                    @if let Some(why) = live.and_then(|live| live.why_read_only) {
                        span.badge title={ "The desk cannot decide: " (why) } { "read-only" }
                    }
                }
                main #main tabindex="-1" data-head=[live.and_then(|live| live.head.as_ref())] data-held[view.is_held] {
                    (view.body)
                }
                @if site.is_desk() {
                    div #news role="status" {}
                }
            }
        }
    }
}

fn navigation(frame: &Frame, current: Option<Section>) -> Markup {
    let waiting = frame.live.as_ref().map_or(0, |live| live.waiting);
    html! {
        nav aria-label="Sections" {
            @for (section, label, ..) in Section::ALL {
                @if let Some(href) = frame.site.href(section) {
                    a href=(href) aria-current=[(current == Some(section)).then_some("page")] {
                        (label)
                        @if section == Section::Inbox {
                            span #waiting .count { @if waiting > 0 { (waiting) } }
                        }
                    }
                }
            }
        }
    }
}

pub fn failure(site: Site, error: &Error) -> View {
    let title = match error.code {
        Code::NotFound => "Not found",
        Code::LifecycleTransitionInvalid => "That is not open now",
        _ => "Nothing was changed",
    };
    let body = html! {
        (parts::heading(title, html! {}))
        (parts::problem(error))
        p { a.button href=(site.at("/")) { "Go to the inbox" } }
    };
    View {
        title: title.into(),
        section: None,
        body,
        is_held: true,
    }
}

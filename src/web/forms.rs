//! Forms that write. One that is refused comes back open, with all that was typed.

use std::fmt::Display;

use cleo_model::Keyword;
use maud::{Markup, html};

use super::authority::Authority;
use super::outcome::{self, Mistake};
use super::visit::Visit;

/// The page that a form is on, from the desk's root.
pub const FROM_FIELD: &str = "from";
const FORM_FIELD: &str = "form";

/// It tells a form that is sent again from a new one with the same words.
pub fn once() -> Markup {
    html! { input type="hidden" name="once" value=(uuid::Uuid::new_v4().simple().to_string()); }
}

pub fn hidden(name: &str, value: impl Display) -> Markup {
    html! { input type="hidden" name=(name) value=(value); }
}

pub struct Form<'a> {
    visit: &'a Visit<'a>,
    name: &'a str,
    mistake: Option<&'a Mistake>,
}

impl<'a> Form<'a> {
    /// `name` is unique on its page.
    pub fn new(visit: &'a Visit<'a>, name: &'a str) -> Self {
        let mistake = visit.mistake.as_ref();
        let mistake = mistake.filter(|it| it.typed.text(FORM_FIELD) == Some(name));
        Self {
            visit,
            name,
            mistake,
        }
    }

    fn value<'b>(&'b self, name: &str, present: &'b str) -> &'b str {
        let typed = self
            .mistake
            .map(|it| it.typed.text(name).unwrap_or_default());
        typed.unwrap_or(present)
    }

    pub fn line(&self, label: &str, name: &str, present: &str) -> Markup {
        html! { label.field { (label) input name=(name) value=(self.value(name, present)) autocomplete="off"; } }
    }

    pub fn text(&self, label: &str, name: &str, present: &str) -> Markup {
        let id = format!("{}-{name}", self.name);
        html! {
            div.field {
                label for=(id) { (label) }
                textarea id=(id) name=(name) rows="4" { (self.value(name, present)) }
            }
        }
    }

    pub fn choice<K: Keyword>(&self, label: &str, name: &str, present: K) -> Markup {
        let chosen = self.value(name, present.as_str());
        html! {
            label.field {
                (label)
                select name=(name) {
                    @for value in K::ALL { option selected[value.as_str() == chosen] { (value.as_str()) } }
                }
            }
        }
    }

    /// What every form that comes back after a mistake holds.
    pub fn origin(&self) -> Markup {
        html! {
            (hidden(FORM_FIELD, self.name))
            (hidden(FROM_FIELD, &self.visit.here))
            @if let Some(mistake) = self.mistake {
                @let () = self.visit.has_told.set(true);
                (outcome::complaint(&mistake.error))
            }
        }
    }

    /// Folded away until it is wanted.
    pub fn folded(&self, summary: &str, form: Markup) -> Markup {
        html! { details.fold open[self.mistake.is_some()] { summary { (summary) "…" } (form) } }
    }

    /// It is sent to `/edit/NAME`. A read-only desk shows none.
    pub fn posting(&self, summary: &str, button: &str, id: impl Display, fields: Markup) -> Markup {
        if !matches!(self.visit.authority, Some(Authority::Person { .. })) {
            return html! {};
        }
        let form = html! {
            form.stack method="post" action=(self.visit.site.at(format!("/edit/{}", self.name))) {
                (once())
                (hidden("id", id))
                (self.origin())
                (fields)
                div { button { (button) } }
            }
        };
        self.folded(summary, form)
    }
}

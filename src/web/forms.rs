//! Forms that write. One that is refused comes back open, with all that was typed.

use std::fmt::Display;

use cleo_formats::text::with_lf;
use cleo_model::prose::clipped;
use cleo_model::{Code, Keyword, Result, digest};
use maud::{Markup, html};

use super::outcome::{self, Mistake};
use super::visit::{Fields, Visit};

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

/// Before a field's name, for the digest of what the field held when it was shown.
const WAS: &str = "was-";

fn digest_of(text: &str) -> String {
    format!("{:.16}", digest::of_bytes(with_lf(text.trim()).as_bytes()))
}

fn was(name: &str, present: &str) -> Markup {
    html! { @if !present.is_empty() { (hidden(&format!("{WAS}{name}"), digest_of(present))) } }
}

fn was_shown(sent: &Fields, name: &str, text: &str) -> bool {
    sent.text(&format!("{WAS}{name}")).unwrap_or(&digest_of("")) == digest_of(text)
}

/// What was typed, unless the field was left as it was shown.
fn touched<'a>(sent: &'a Fields, name: &str) -> Option<&'a str> {
    sent.all(name).next()?;
    Some(sent.text(name).unwrap_or_default()).filter(|typed| !was_shown(sent, name, typed))
}

/// The same, but it fails where that would overwrite what the person has not seen.
pub fn edited(sent: &Fields, name: &str, present: &str) -> Result<Option<String>> {
    // Browsers end the lines of a text area with CRLF.
    let typed = touched(sent, name).map(|text| with_lf(text).into_owned());
    if typed.as_ref().is_some_and(|it| it != present) && !was_shown(sent, name, present) {
        let present = clipped(present, 300);
        return Err(Code::ConcurrentModification
            .because(format!(
                "somebody has meanwhile changed its {name} to \"{present}\""
            ))
            .fix("save again to put yours in its place"));
    }
    Ok(typed)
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
        let typed = self.mistake.and_then(|it| touched(&it.typed, name));
        typed.unwrap_or(present)
    }

    /// Whether a box is ticked, which it is `at_first` or not.
    pub fn has(&self, name: &str, value: &str, at_first: bool) -> bool {
        let was_sent = |it: &Mistake| it.typed.all(name).any(|sent| sent == value);
        self.mistake.map_or(at_first, was_sent)
    }

    pub fn line(&self, label: &str, name: &str, present: &str) -> Markup {
        html! { (was(name, present)) label.field { (label) input name=(name) value=(self.value(name, present)) autocomplete="off"; } }
    }

    pub fn text(&self, label: &str, name: &str, present: &str) -> Markup {
        let id = format!("{}:{name}", self.name);
        html! {
            (was(name, present))
            div.field {
                label for=(id) { (label) }
                textarea id=(id) name=(name) rows="4" { (self.value(name, present)) }
            }
        }
    }

    pub fn choice<K: Keyword>(&self, label: &str, name: &str, present: K) -> Markup {
        let chosen = self.value(name, present.as_str());
        html! {
            (was(name, present.as_str()))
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
        if self.visit.authority.why_read_only().is_some() {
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

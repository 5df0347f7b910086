//! Correcting and retiring a memory. Its text never changes, so a correction replaces it.

use cleo_core::memory::amend::RETRACT;
use cleo_core::memory::store::CORRECT;
use cleo_model::Result;
use cleo_model::memory::{Memory, MemoryStatus};
use maud::{Markup, html};
use serde_json::json;

use super::{perform, typed};
use crate::web::forms::Form;
use crate::web::outcome::Done;
use crate::web::pages::pieces;
use crate::web::visit::Visit;

pub fn card(visit: &Visit, memory: &Memory) -> Markup {
    let (correct, retire) = (Form::new(visit, "correct"), Form::new(visit, "retire"));
    let forms = html! {
        @if memory.status() == MemoryStatus::Current {
            (correct.posting("Correct", "Replace it", memory.id(), correct.text("What is true", "text", memory.text())))
            (retire.posting("Retire", "Retire it", memory.id(), retire.line("Why", "reason", "")))
        }
    };
    pieces::card_if(
        "If it is wrong",
        Some(forms).filter(|forms| !forms.0.is_empty()),
    )
}

pub fn correct(visit: &Visit) -> Result<Done> {
    let old = typed(visit, "id");
    let params = json!({"memoryId": old, "text": typed(visit, "text")});
    perform(visit, &CORRECT, params, |id| {
        format!("{id} replaces {old}.")
    })
}

pub fn retire(visit: &Visit) -> Result<Done> {
    let params = json!({"memoryId": typed(visit, "id"), "reason": visit.text("reason")});
    perform(visit, &RETRACT, params, |id| format!("Retired {id}."))
}

//! Correcting and retiring a memory. Its text never changes, so a correction replaces it.

use cleo_core::calling::AnyOperation;
use cleo_core::memory::amend::RETRACT;
use cleo_core::memory::read::{SHOW, Show};
use cleo_core::memory::store;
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
    let (memory_id, text) = (typed(visit, "id").parse()?, typed(visit, "text"));
    let memory = visit.ask(&SHOW, Show { memory_id })?.memory;
    let (operation, mut params): (&dyn AnyOperation, _) = match &memory {
        Memory::Decision(one) => (
            &store::DECISION,
            json!({
                "decision": text, "rationale": one.rationale, "type": one.kind,
                "confidence": one.confidence, "alternatives": one.alternatives,
                "epicId": one.context_epic_id, "taskId": one.context_task_id,
            }),
        ),
        Memory::Pattern(one) => (
            &store::PATTERN,
            json!({
                "pattern": text, "context": one.context, "type": one.kind, "impact": one.impact,
                "antiPattern": one.anti_pattern, "mitigation": one.mitigation, "examples": one.examples,
            }),
        ),
        Memory::Learning(one) => (
            &store::LEARNING,
            json!({
                "insight": text, "source": one.source, "confidence": one.confidence,
                "actionable": one.actionable, "application": one.application,
                "applicableTypes": one.applicable_types,
            }),
        ),
    };
    params["paths"] = json!(memory.paths());
    params["standing"] = json!(memory.is_standing());
    params["replaces"] = json!(memory_id);
    perform(visit, operation, params, |id| {
        format!("{id} replaces {memory_id}.")
    })
}

pub fn retire(visit: &Visit) -> Result<Done> {
    let params = json!({"memoryId": typed(visit, "id"), "reason": visit.text("reason")});
    perform(visit, &RETRACT, params, |id| format!("Retired {id}."))
}

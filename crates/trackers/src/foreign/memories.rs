//! What beads remembers, as learnings.

use std::collections::HashMap;

use cleo_core::memory::store::{self, NewLearning};
use cleo_core::prelude::*;
use cleo_formats::trackers::beads;
use cleo_model::memory::{Memory, MemoryType};

use super::intake::Intake;
use super::tally::Outcome;

const KIND: &str = "memories";
/// beads records none, and someone chose to write the memory down.
const CONFIDENCE: f64 = 0.8;

pub(super) fn take(intake: &mut Intake, memories: Vec<beads::Memory>) -> Result<()> {
    if memories.is_empty() {
        return Ok(());
    }
    let (cx, mut by_source) = (intake.cx, HashMap::new());
    for known in cx.db.memories(&[MemoryType::Learning])? {
        if let (Memory::Learning(learning), true) = (&known, known.is_current()) {
            by_source.insert(learning.source.clone(), known.id());
        }
    }

    for beads::Memory { key, value } in memories {
        let source = format!("beads: {}", clipped(&key, 200));
        // One that was retracted or replaced here does not come back.
        let is_known = !value.contains('\0')
            && !cx
                .db
                .memories_saying(MemoryType::Learning, value.trim())?
                .is_empty();
        if is_known {
            intake.tally.count(KIND, Outcome::Unchanged);
            continue;
        }
        let replaces = Vec::from_iter(by_source.remove(&source));
        let learning = json!({"insight": value, "source": source, "confidence": CONFIDENCE, "replaces": replaces});
        let learning = NewLearning::deserialize(learning)
            .map_err(|cause| Code::InvalidInput.because(cause.to_string()));
        let outcome = match learning.and_then(|learning| store::learning(cx, learning)) {
            Ok(_) if replaces.is_empty() => Outcome::Added,
            Ok(_) => Outcome::Updated,
            Err(error) if matches!(error.code, Code::InvalidInput | Code::ValidationError) => {
                let remark = format!("the memory \"{key:.60}\": skipped: {}", error.message);
                intake.tally.remark(remark);
                Outcome::Skipped
            }
            Err(error) => return Err(error),
        };
        intake.tally.count(KIND, outcome);
    }
    Ok(())
}

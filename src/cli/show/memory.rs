//! Memories, and their upkeep.

use cleo_core::calling::Page;
use cleo_core::memory::checking::CheckedMemories;
use cleo_core::memory::consolidate::{Cited, Consolidation};
use cleo_core::memory::contradictions::Contradictions;
use cleo_core::memory::export::Exported;
use cleo_core::memory::import::Imported;
use cleo_core::memory::read::{Detail, Listed};
use cleo_core::memory::store::Stored;
use cleo_learning::extract::Extraction;
use cleo_model::any_memory;
use cleo_model::memory::{Memory, MemoryStatus};
use cleo_model::prose::{clipped, joined, percent};

use crate::cli::lines::Lines;

fn kind_of(memory: &Memory) -> String {
    let kind = match (memory.status(), memory.superseded_by_id()) {
        (MemoryStatus::Superseded, Some(successor)) => format!("replaced by {successor}"),
        (MemoryStatus::Retracted, _) => "retracted".into(),
        _ if memory.is_standing() => "standing rule".into(),
        _ => memory.id().memory_type().to_string(),
    };
    kind + if memory.is_private() { ", private" } else { "" }
}

pub fn stored(stored: &Stored) -> Lines {
    let memory = &stored.memory;
    let verb = if stored.is_repeat {
        "Already known as"
    } else {
        "Remembered"
    };
    let text = clipped(memory.text(), 100);
    let mut lines = Lines::one(format!(
        "{verb} {} ({}): {text}",
        memory.id(),
        kind_of(memory)
    ));
    lines.field("replaces", joined(&stored.replaces));
    lines.field("paths", joined(memory.paths()));
    lines.field("cites", joined(&memory.cites().0));
    lines
}

pub fn retracted(detail: &Detail) -> Lines {
    let id = detail.memory.id();
    let mut lines = Lines::one(format!(
        "Retracted {id}: {}",
        clipped(detail.memory.text(), 100)
    ));
    lines.add(format!("  `cleo show {id}` still has it, as history"));
    lines
}

pub fn detail(detail: &Detail) -> Lines {
    let memory = &detail.memory;
    let mut lines = Lines::new();
    lines.hanging(
        &format!("{} ({}) ", memory.id(), kind_of(memory)),
        memory.text(),
    );
    lines.field(
        "saved",
        format!("{} by {}", memory.created_at().date(), memory.author()),
    );

    match memory {
        Memory::Decision(decision) => {
            lines.field("because", &decision.rationale);
            lines.field("instead of", decision.alternatives.join("\n"));
            lines.field("type", decision.kind);
            lines.field("confidence", decision.confidence);
            lines.field_if("outcome", decision.outcome);
            lines.field_if("epic", decision.context_epic_id);
            lines.field_if("phase", decision.context_phase.as_ref());
        }
        Memory::Pattern(pattern) => {
            lines.field("type", pattern.kind);
            lines.field("context", &pattern.context);
            lines.field("frequency", pattern.frequency);
            lines.field("seen in", joined(&pattern.examples));
            lines.field_if("impact", pattern.impact);
            lines.field_if("success", pattern.success_rate.map(percent));
            lines.field_if("avoid", pattern.anti_pattern.as_ref());
            lines.field_if("mitigation", pattern.mitigation.as_ref());
        }
        Memory::Learning(learning) => {
            lines.field("source", &learning.source);
            lines.field("confidence", learning.confidence);
            lines.field_if("apply", learning.application.as_ref());
            lines.field("task types", joined(&learning.applicable_types));
        }
    }
    lines.field("paths", joined(memory.paths()));
    lines.field("cites", joined(&memory.cites().0));
    lines.field("doubtful", detail.doubts.join("\n"));
    let links = detail
        .links
        .iter()
        .map(|link| format!("{} ({})", link.task_id, link.link_type));
    lines.field("tasks", joined(links));
    lines.field("replaces", joined(&detail.replaces));

    let signed = |date: String, author: &str, remark: &str| match remark {
        "" => format!("{date} by {author}"),
        _ => format!("{date} by {author}; {remark}"),
    };
    any_memory!(memory, record => {
        for repeat in &record.repeats {
            lines.field("said again", signed(repeat.at.date(), &repeat.author, &repeat.note));
        }
        let [by, reason] = [&record.retracted_by, &record.retraction_reason]
            .map(|text| text.as_deref().unwrap_or_default());
        lines.field_if("retracted", record.retracted_at.map(|at| signed(at.date(), by, reason)));
    });
    if let Some(successor) = memory.superseded_by_id() {
        lines.next(format!("cleo show {successor}"));
    } else if memory.is_current() && !detail.doubts.is_empty() {
        lines.next(way_out_of_doubt(memory.id()));
    }
    lines
}

fn way_out_of_doubt(id: impl std::fmt::Display) -> String {
    format!("`cleo memory confirm {id}` if it still holds, else `cleo forget {id}`")
}

pub fn checked(result: &CheckedMemories) -> Lines {
    if result.examined == 0 && result.followed.is_empty() {
        return Lines::one(
            "No memory cites anything. `cleo remember TEXT --cite FILE` saves one that does.",
        );
    }
    let mut lines = Lines::new();
    for doubtful in &result.page.items {
        lines.add(cited(&doubtful.memory));
        lines.field("doubtful", doubtful.doubts.join("\n"));
    }
    lines.add_if(super::more(&result.page));
    lines.add(format!(
        "Doubtful: {} of the {} that cite something.",
        result.page.total, result.examined
    ));
    lines.field("followed", joined(&result.followed));
    if let Some(first) = result.page.items.first() {
        lines.next(way_out_of_doubt(&first.memory.id));
    }
    lines
}

pub fn list(page: &Page<Listed>) -> Lines {
    super::page(
        page,
        "No memories. `cleo remember TEXT` saves one.",
        |Listed { memory, doubts, .. }| {
            let doubt = if doubts.is_empty() { "" } else { ", doubtful" };
            [
                memory.id().to_string(),
                kind_of(memory) + doubt,
                memory.created_at().date(),
                clipped(memory.text(), 100),
            ]
        },
    )
}

fn cited(record: &Cited) -> String {
    let author = record.author.as_ref().map(|author| format!("{author}, "));
    let text = clipped(&record.text, 200);
    format!(
        "{} {text} ({}{})",
        record.id,
        author.unwrap_or_default(),
        record.date
    )
}

fn noted(note: &Option<String>) -> Lines {
    let mut lines = Lines::new();
    lines.add_if(note.as_ref().map(|note| format!("{note}.")));
    lines
}

pub fn consolidation(result: &Consolidation) -> Lines {
    let mut lines = noted(&result.note);
    let [keep, merge] = if result.applied {
        ["kept  ", "merged"]
    } else {
        ["keep ", "merge"]
    };
    for group in &result.items {
        lines.add(format!("{keep} {}", cited(&group.kept)));
        for duplicate in &group.merged {
            lines.add(format!("{merge} {}", cited(duplicate)));
        }
        lines.blank();
    }
    for pair in &result.similar {
        lines.add(format!("Alike, for you to judge: {}", pair.reason));
        lines.add(format!("  {}", cited(&pair.older)));
        lines.add(format!("  {}", cited(&pair.newer)));
        lines.add(format!("  to keep only the newer: {}", pair.command));
        lines.blank();
    }
    if result.applied {
        lines.add("The merged ones stay as history: `cleo memory list --history`.");
    } else if !result.items.is_empty() {
        lines.add("Nothing was changed.");
        lines.next("cleo memory consolidate --apply, with --only ID for one group");
    }
    lines
}

pub fn contradictions(result: &Contradictions) -> Lines {
    let mut lines = noted(&result.note);
    for pair in &result.page.items {
        lines.add(format!(
            "{} and {}: {}",
            pair.first.id, pair.second.id, pair.reason
        ));
        lines.add(format!("  {}", cited(&pair.first)));
        lines.add(format!("  {}", cited(&pair.second)));
        lines.blank();
    }
    lines.add_if(super::more(&result.page));
    if !result.page.items.is_empty() {
        lines.next("`cleo forget ID` for a wrong one, or `cleo memory replace OLD --by NEW`");
    }
    lines
}

pub fn extraction(result: &Extraction) -> Lines {
    let mut lines = noted(&result.note);
    for finding in &result.items {
        let id = finding.id.map_or("new".into(), |id| id.to_string());
        lines.add(format!("{id} ({}) {}", finding.kind, finding.pattern));
        lines.add(format!(
            "  {} times: {}",
            finding.frequency,
            joined(&finding.tasks)
        ));
    }
    if !result.applied && !result.items.is_empty() {
        lines.blank();
        lines.add("Nothing was stored.");
        lines.next("cleo memory extract --apply");
    }
    lines
}

pub fn exported(exported: &Exported) -> Lines {
    let mut lines = Lines::new();
    for (file, count) in &exported.files {
        lines.add(format!("Wrote {count} to {file}"));
    }
    lines
}

pub fn imported(imported: &Imported) -> Lines {
    let Imported {
        added,
        updated,
        unchanged,
        skipped,
    } = imported;
    let mut lines = Lines::one(format!(
        "{added} added, {updated} updated, {unchanged} unchanged"
    ));
    lines.add_if((*skipped > 0).then(|| format!("{skipped} of other types were left out")));
    if *added > 0 {
        lines.next("cleo memory list");
    }
    lines
}

pub fn schema(schema: &serde_json::Value) -> Lines {
    Lines::block(&format!("{schema:#}"))
}

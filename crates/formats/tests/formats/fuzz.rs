//! Damaged input is read or refused, and never panics. `CLEO_FUZZ` sets the number of inputs for
//! each parser, and `CLEO_SEED` where they begin. They are kept in `CLEO_CORPUS`, for `scripts/fuzz`.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use cleo_formats::adr;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::dialects::{DIALECTS, STATUS_SECTIONS};
use crate::own_form::note;
use crate::properties::{self, header};
use crate::{mutation, project};

const TRACKERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/trackers");

fn fuzz(property: &str, make: impl Fn(&mut Rng) -> Vec<u8>) {
    let setting = |name, usual: u64| {
        std::env::var(name).map_or(usual, |number| number.parse().expect("a number"))
    };
    let (holds, root) = (properties::named(property), project::with_files(&[]));
    let first = setting("CLEO_SEED", 0);
    for seed in first..first + setting("CLEO_FUZZ", 300) {
        let input = make(&mut Rng::with_seed(seed));
        if let Some(corpus) = std::env::var_os("CLEO_CORPUS") {
            let folder = Path::new(&corpus).join(property);
            fs::create_dir_all(&folder).expect("the corpus");
            fs::write(folder.join(seed.to_string()), &input).expect("the input");
        }
        assert!(
            catch_unwind(AssertUnwindSafe(|| holds(root.path(), &input))).is_ok(),
            "CLEO_SEED={seed}: b\"{}\"",
            input.escape_ascii()
        );
    }
}

/// One of the documents, damaged as JSON or, now and then, as text.
fn damaged(random: &mut Rng, seeds: &[Value]) -> Vec<u8> {
    let mut value = seeds[random.usize(..seeds.len())].clone();
    (0..random.usize(1..5)).for_each(|_| mutation::of_json(random, &mut value));
    match random.usize(..5) {
        0 => mutation::of_text(random, &[value.to_string()]),
        _ => value.to_string().into_bytes(),
    }
}

fn records() -> Vec<String> {
    let own = adr::Header {
        approvals: vec![note()],
        ..header()
    };
    let statuses = STATUS_SECTIONS
        .iter()
        .map(|(status, _)| format!("# 2. Two\n\n## Status\n\n{status}\n\n## Options\n\n* A\n"));
    let dialects = DIALECTS.iter().map(|text| text.to_string());
    let own = adr::render(&own, "## Decision\n\nYes.\n\n### Positive\n\n* Good\n").expect("a file");
    (statuses.chain(dialects).chain(vec![own; 8])).collect()
}

#[test]
fn adr_markdown() {
    let seeds = records();
    fuzz("adr_markdown", |random| mutation::of_text(random, &seeds));
}

#[test]
fn adr_links_between_files() {
    let seeds = records();
    fuzz("adr_links", |random| mutation::of_text(random, &seeds));
}

#[test]
fn adr_markups() {
    let records = crate::markups::samples().map(|(_, text)| text);
    let logs = crate::parts::LOGS.iter().map(|text| text.to_string());
    let seeds: Vec<_> = records.chain(logs).collect();
    fuzz("adr_markups", |random| mutation::of_text(random, &seeds));
}

#[test]
fn ids_names_and_times() {
    let seeds = "T001 t1 adr-7 SPEC-001 L001 0004-cache-reads.md ADR_012_x.md 20240309-x.md \
        2024-03-09-x.md a/0003-b/README.md 2030-01-31T12:00:00Z 90s 2d";
    let seeds: Vec<_> = seeds.split(' ').collect();
    fuzz("ids", |random| mutation::of_text(random, &seeds));
}

#[test]
fn legacy_files() {
    let at = "2025-03-02T10:00:00Z";
    let records = [
        json!({"id": "T011", "title": "Fire", "status": "done", "priority": "high", "type": "task",
            "parentId": "T010", "depends": ["T004"], "labels": ["a"], "files": ["a.rs"], "size": "small",
            "createdAt": at, "completedAt": "2025-03-02", "acceptance": ["Hot"],
            "notes": ["2025-03-01 11:00:00 UTC: Ask", {"timestamp": at, "content": "Yes"}]}),
        json!({"id": "session_a", "status": "active", "agentId": "one", "startedAt": at, "endedAt": at,
            "scope": {"type": "epic", "rootTaskId": "T010"}, "focus": {"sessionNote": "Next"}}),
        json!({"id": "T011-kilns", "file": "k.md", "title": "Kilns", "date": "2025-03-01", "status": "complete",
            "agent_type": "research", "topics": ["heat"], "key_findings": ["Gas"], "linked_tasks": ["T011"]}),
        json!({"id": "log_1", "timestamp": at, "operation": "create", "taskId": "T011", "actor": "one"}),
        json!({"timestamp": at, "source_id": "a", "estimated_tokens": 5, "event_type": "session_start",
            "compliance": {"compliance_pass_rate": 1, "violation_count": 2, "violation_severity": "low"},
            "_context": {"agent_type": "", "validation_score": 80}, "context": {"session_id": "a"}}),
        json!({"epicId": "T010", "createdAt": at, "status": {"spec": {"state": "pending"}},
            "stages": {"research": {"status": "completed", "completedAt": at, "artifacts": ["a"]}}}),
    ];
    let documents = records.iter().map(|record| json!({"entries": [record]}));
    let seeds: Vec<_> = documents.chain(records.clone()).collect();
    fuzz("legacy_files", |random| damaged(random, &seeds));
}

#[test]
fn trackers_json() {
    let first_in = |file: &str| {
        let text = fs::read_to_string(format!("{TRACKERS}/{file}")).expect("a fixture");
        let mut values = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
        values.next().expect("a value").expect("JSON")
    };
    let at = "2025-03-02T10:00:00Z";
    let seeds = [
        first_in("taskmaster/tasks.json"),
        first_in("loom/runs/work-a1/bead.json"),
        first_in("loom/runs/journal.jsonl"),
        first_in("loom/decision_ledger.jsonl"),
        json!({"id": "bd-a1.2", "title": "Fire", "status": "closed", "priority": 1, "issue_type": "bug",
            "created_at": at, "closed_at": at, "labels": ["a"], "acceptance_criteria": "- [ ] Hot\n- Dry",
            "dependencies": [{"issue_id": "bd-a1.2", "depends_on_id": "bd-a1", "type": "blocks"}],
            "comments": [{"author": "one", "text": "Yes", "created_at": at}]}),
    ];
    fuzz("trackers_json", |random| damaged(random, &seeds));
}

#[test]
fn backlog_markdown() {
    let files = fs::read_dir(format!("{TRACKERS}/backlog/tasks")).expect("the fixtures");
    let read = |file: fs::DirEntry| fs::read(file.path()).expect("a fixture");
    let mut seeds: Vec<_> = files.flatten().map(read).collect();
    seeds.sort();
    fuzz("backlog_markdown", |random| {
        mutation::of_text(random, &seeds)
    });
}

//! Damaged input is read or refused, and never panics. `CLEO_FUZZ` sets the number of inputs for
//! each parser, and `CLEO_SEED` where they begin.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use cleo_formats::legacy::{self, File, Kind};
use cleo_formats::trackers::{backlog, beads, loom, taskmaster};
use cleo_formats::{adr, plain, text};
use cleo_model::decision::DecisionStatus::{Accepted, Superseded};
use cleo_model::{DecisionId, ItemId, MemoryId, Span, TaskId, Timestamp, Uid};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::dialects::{DIALECTS, STATUS_SECTIONS};
use crate::own_form::{header, note};
use crate::{mutation, project};

const TRACKERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/trackers");

fn fuzz(make: impl Fn(&mut Rng) -> Vec<u8>, read: impl Fn(&[u8])) {
    let setting = |name, usual: u64| {
        std::env::var(name).map_or(usual, |number| number.parse().expect("a number"))
    };
    let first = setting("CLEO_SEED", 0);
    for seed in first..first + setting("CLEO_FUZZ", 300) {
        let input = make(&mut Rng::with_seed(seed));
        assert!(
            catch_unwind(AssertUnwindSafe(|| read(&input))).is_ok(),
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

fn put(root: &Path, file: &str, bytes: &[u8]) {
    fs::write(root.join(file), bytes).expect("the file");
}

#[test]
fn adr_markdown() {
    let seeds = records();
    let read = |bytes: &[u8]| adr::parse("0002-two.md", &text::decode(bytes).text);
    let successor = [adr::Link {
        label: "ADR-007".into(),
        target: "0007-seven.md".into(),
    }];
    fuzz(
        |random| mutation::of_text(random, &seeds),
        |bytes| {
            let before = read(bytes);
            adr::sections(&before.body);
            adr::first_paragraph(&before.body);
            plain::text(&before.body, plain::CodeBlocks::Kept);

            for (status, links) in [(Accepted, &[][..]), (Superseded, &successor)] {
                if let Ok(restated) = adr::restate(bytes, status, links) {
                    let after = read(&restated);
                    assert_eq!((after.status, &after.body), (Some(status), &before.body));
                }
            }
            if before.own.is_some()
                && let Ok(updated) = adr::update_header(bytes, &header())
            {
                assert_eq!(read(&updated).body, before.body);
            }
        },
    );
}

#[test]
fn adr_links_between_files() {
    let seeds = records();
    let root = project::with_files(&[("adr/0007-x.md", DIALECTS[0]), ("adr/old/1-y.md", "# Y")]);
    fuzz(
        |random| mutation::of_text(random, &seeds),
        |bytes| {
            put(root.path(), "adr/0002-two.md", bytes);
            let log = adr::read_log(root.path(), "adr").expect("a log");
            assert_eq!(log.records.len() + log.skipped.len(), 3);
        },
    );
}

#[test]
fn ids_names_and_times() {
    let seeds = "T001 t1 adr-7 SPEC-001 L001 0004-cache-reads.md ADR_012_x.md 20240309-x.md \
        2024-03-09-x.md a/0003-b/README.md 2030-01-31T12:00:00Z 90s 2d";
    let seeds: Vec<_> = seeds.split(' ').collect();
    fuzz(
        |random| mutation::of_text(random, &seeds),
        |bytes| {
            let name = &*String::from_utf8_lossy(bytes);
            macro_rules! is_refused_or_comes_back {
                ($($kind:ty),*) => {$(
                    if let Ok(read) = name.parse::<$kind>() {
                        assert_eq!(read.to_string().parse::<$kind>().ok(), Some(read));
                    }
                )*};
            }
            is_refused_or_comes_back!(TaskId, DecisionId, ItemId, MemoryId, Timestamp, Span);
            TaskId::named_in(name).for_each(drop);

            adr::number_in(name);
            adr::parse(name, "");
            let file = adr::file_name(&[name.replace(['/', '\0'], "")], 5, "2024-03-09", name);
            assert!(!file.contains(['/', '\0']), "{file}");
        },
    );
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

    let root = project::with_files(&[]);
    let file = File {
        kind: Kind::Log,
        path: "todo-log.jsonl".into(),
    };
    fuzz(
        |random| damaged(random, &seeds),
        |bytes| {
            put(root.path(), &file.path, bytes);
            let _ = legacy::each_record(root.path(), &file, |item| {
                let (uid, now) = (Uid::nil(), Timestamp::from_millis(0));
                let fields = item.record.unwrap_or_default();
                legacy::written_at(&fields);
                legacy::stages::stages(&fields);
                legacy::task::task(fields.clone(), false);
                legacy::session::session(fields.clone());
                legacy::manifest::entry(fields.clone());
                legacy::log::entry(fields.clone());
                legacy::metrics::compliance(fields.clone(), uid, now);
                legacy::metrics::token_usage(fields, uid, now);
                Ok(())
            });
        },
    );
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
    let files = ["runs/work-a1/bead.json", loom::JOURNAL, loom::LEDGER];
    let root = project::with_files(&files.map(|file| (file, "")));
    let root = root.path();
    fuzz(
        |random| damaged(random, &seeds),
        |bytes| {
            files.iter().for_each(|file| put(root, file, bytes));
            let _ = taskmaster::read(&root.join(files[0]), |_| Ok(()));
            let _ = beads::read(&root.join(files[0]), |_| Ok(()));
            let _ = loom::read(root, |_| Ok(()));
            let _ = loom::read_past(root, |_, _| Ok(()));
        },
    );
}

#[test]
fn backlog_markdown() {
    let files = fs::read_dir(format!("{TRACKERS}/backlog/tasks")).expect("the fixtures");
    let read = |file: fs::DirEntry| fs::read(file.path()).expect("a fixture");
    let mut seeds: Vec<_> = files.flatten().map(read).collect();
    seeds.sort();

    let root = project::with_files(&[("tasks/task-1 - One.md", "")]);
    fuzz(
        |random| mutation::of_text(random, &seeds),
        |bytes| {
            put(root.path(), "tasks/task-1 - One.md", bytes);
            let _ = backlog::read(root.path(), |_| Ok(()));
        },
    );
}

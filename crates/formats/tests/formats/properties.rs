//! What must hold of each parser whatever its input. The seeded tests and the fuzzer share these.

use std::fs;
use std::path::Path;

use cleo_formats::legacy::{self, File, Kind};
use cleo_formats::trackers::{backlog, beads, loom, taskmaster};
use cleo_formats::{adr, plain, text};
use cleo_model::decision::DecisionStatus::{Accepted, Superseded};
use cleo_model::{DecisionId, ItemId, MemoryId, Span, TaskId, Timestamp, Uid};

/// Gets a folder of its own to write in, and the input. It panics if the property is broken.
pub type Property = fn(&Path, &[u8]);

pub fn named(name: &str) -> Property {
    match name {
        "adr_markdown" => adr_markdown,
        "adr_links" => adr_links,
        "adr_markups" => adr_markups,
        "ids" => ids,
        "legacy_files" => legacy_files,
        "trackers_json" => trackers_json,
        "backlog_markdown" => backlog_markdown,
        _ => panic!("there is no property {name}"),
    }
}

fn put(root: &Path, file: &str, bytes: &[u8]) {
    let path = root.join(file);
    fs::create_dir_all(path.parent().expect("a parent")).expect("its folder");
    fs::write(path, bytes).expect("the file");
}

fn adr_markdown(_: &Path, bytes: &[u8]) {
    let read = |bytes: &[u8]| adr::parse("0002-two.md", &text::decode(bytes).text);
    let before = read(bytes);
    adr::sections(&before.body);
    adr::first_paragraph(&before.body);
    adr::gist(&before.body, &before.body);
    plain::text(&before.body, plain::CodeBlocks::Kept);

    let successor = [adr::SuccessorLink {
        label: "ADR-007".into(),
        target: "0007-seven.md".into(),
    }];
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
}

/// In one of the markups, as one record or as a log in one file.
fn adr_markups(root: &Path, bytes: &[u8]) {
    let files = [
        "2-two.adoc",
        "2-two.rst",
        "2-two.md",
        "decisions.adoc",
        "decisions.rst",
        "decisions.md",
    ];
    let file = files[bytes.len() % files.len()];
    put(root, file, bytes);
    adr::renumbered(file, bytes, 2, 9);
    adr::relinked(file, bytes, "0007-seven.md", 9);
    for record in adr::read_log(root, file)
        .expect("a log")
        .records
        .iter()
        .take(2)
    {
        let source = adr::Source::in_project(root, file, record.document.part.as_deref());
        if let Ok(restated) = source.restate(bytes, Superseded, &[]) {
            let after = source
                .read(&text::decode(&restated).text)
                .expect("the record");
            assert_eq!(
                (after.status, &after.body),
                (Some(Superseded), &record.document.body)
            );
        }
    }
}

pub fn header() -> adr::Header {
    adr::Header {
        id: "ADR-007".into(),
        uid: uuid::Uuid::from_u128(7),
        title: "Use SQLite".into(),
        status: Accepted,
        date: "2024-03-09".into(),
        consensus_manifest_id: None,
        supersedes: vec!["ADR-002".into()],
        superseded_by: Vec::new(),
        written: cleo_model::rule::Written {
            governs: vec!["**/*.sql".into()],
            ..Default::default()
        },
        approvals: Vec::new(),
    }
}

fn adr_links(root: &Path, bytes: &[u8]) {
    put(root, "adr/0007-x.md", b"# 7. X\n\n## Status\n\nAccepted\n");
    put(root, "adr/old/1-y.md", b"# Y");
    put(root, "adr/0002-two.md", bytes);
    let log = adr::read_log(root, "adr").expect("a log");
    assert_eq!(log.records.len() + log.skipped.len(), 3);
}

fn ids(_: &Path, bytes: &[u8]) {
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
}

fn legacy_files(root: &Path, bytes: &[u8]) {
    let file = File {
        kind: Kind::Log,
        path: "todo-log.jsonl".into(),
    };
    put(root, &file.path, bytes);
    let _ = legacy::each_record(root, &file, |item| {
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
}

fn trackers_json(root: &Path, bytes: &[u8]) {
    let files = ["runs/work-a1/bead.json", loom::JOURNAL, loom::LEDGER];
    files.iter().for_each(|file| put(root, file, bytes));
    let _ = taskmaster::read(&root.join(files[0]), |_| Ok(()));
    let _ = beads::read(&root.join(files[0]), |_| Ok(()));
    let _ = loom::read(root, |_| Ok(()));
    let _ = loom::read_past(root, |_, _| Ok(()));
}

fn backlog_markdown(root: &Path, bytes: &[u8]) {
    put(root, "tasks/task-1 - One.md", bytes);
    let _ = backlog::read(root, |_| Ok(()));
}

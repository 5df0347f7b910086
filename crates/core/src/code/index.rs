//! Building the table from which links are guessed. It is kept until a decision changes, or the day.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufReader, Cursor};

use cleo_code::citations::Catalogue;
use cleo_code::index::{Builder, Index};
use cleo_code::named::Tree;
use cleo_model::decision::DecisionStub;

use super::cache::Cache;
use super::links::{catalogue, places};
use super::{reach, start_of};
use crate::prelude::*;
use crate::system::git::{git, output};

const COMMITS_READ: &str = "--max-count=1000";
const MOST_SAMPLES: usize = 200;
const SAMPLE_BYTES: u64 = 8 << 10;
const CACHE: &str = "links";
const READ_AT_ONCE: usize = 16 << 10;

/// For a few files, which need little of the table.
pub(super) fn on_disk(cx: &Query, stubs: &[DecisionStub]) -> Result<Index> {
    let Some(file) = Cache::named(cx.project, CACHE).open(&key(cx, stubs)) else {
        return in_memory(cx, stubs);
    };
    let table = BufReader::with_capacity(READ_AT_ONCE, file);
    Ok(Index::new(table, stubs.len()))
}

/// For all the files of a project.
pub(super) fn in_memory(cx: &Query, stubs: &[DecisionStub]) -> Result<Index> {
    Ok(Index::new(Cursor::new(table(cx, stubs)?), stubs.len()))
}

fn key(cx: &Query, stubs: &[DecisionStub]) -> String {
    let mut state = DefaultHasher::new();
    for stub in stubs {
        (stub.id, &stub.file, stub.updated_at.map(Timestamp::millis)).hash(&mut state);
    }
    cx.db.unsynced_hashes().hash(&mut state);
    format!("{} {}", state.finish(), cx.now().date())
}

fn table(cx: &Query, stubs: &[DecisionStub]) -> Result<Vec<u8>> {
    if stubs.is_empty() {
        return Ok(Vec::new());
    }
    let (cache, key) = (Cache::named(cx.project, CACHE), key(cx, stubs));
    if let Some(table) = cache.get(&key) {
        return Ok(table);
    }

    // Links only inform, and the words are there without git.
    let files = reach::files(&cx.project.root).unwrap_or_default();
    let (tree, mut builder) = (Tree::new(&files), Builder::default());
    let marks = cx.db.decision_marks()?;
    let citable = catalogue(stubs, &marks);
    for some in stubs.chunks(500) {
        let ids: Vec<_> = some.iter().map(|stub| stub.id).collect();
        for decision in cx.db.decisions_among(&ids)? {
            let title = format!("{}\n{}", decision.title, decision.keywords.join("\n"));
            let text = &decision.content;
            let cited = places(&citable, &decision.file, text);
            builder.add_decision(&title, text, tree.named_in(text), &cited);
        }
    }
    let code = reach::code_among(&files, stubs);
    for path in code
        .iter()
        .step_by(code.len().div_ceil(MOST_SAMPLES).max(1))
    {
        builder.add_sample(path, &start_of(&cx.project.root, path, SAMPLE_BYTES));
    }
    add_history(cx, stubs, &citable, &mut builder);

    let table = builder.build();
    cache.put(&key, &table);
    Ok(table)
}

fn add_history(cx: &Query, stubs: &[DecisionStub], citable: &Catalogue, builder: &mut Builder) {
    let log = [
        "log",
        COMMITS_READ,
        "--no-merges",
        "--no-renames",
        "--no-show-signature",
        "--relative",
    ];
    let layout = ["--name-only", "-z", "--format=%x01%B%x02"];
    let mut command = git(&cx.project.root);
    command.env("GIT_NO_LAZY_FETCH", "1").args(log).args(layout);
    let log = output(&mut command).unwrap_or_default();

    let by_file: HashMap<_, _> = stubs
        .iter()
        .map(|stub| stub.file.as_str())
        .zip(0..)
        .collect();
    for (message, files) in log
        .split('\u{1}')
        .filter_map(|commit| commit.split_once('\u{2}'))
    {
        let files = files.split('\0').map(|file| file.trim_start_matches('\n'));
        let (records, code): (Vec<_>, Vec<_>) = files
            .filter(|file| !file.is_empty())
            .partition(|file| by_file.contains_key(file));

        let cited = places(citable, "", message).into_iter();
        let mut decisions: Vec<_> = cited
            .chain(records.iter().map(|file| by_file[file]))
            .collect();
        decisions.sort_unstable();
        decisions.dedup();
        builder.add_commit(&code, &decisions);
    }
}

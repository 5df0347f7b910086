//! Where the first CLEO kept what. Names and folders changed over its releases.

use std::path::Path;

/// In the order of migration: a kind refers only to those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Tasks,
    Archive,
    Sessions,
    Manifest,
    Pipelines,
    Log,
    Decisions,
    Compliance,
    TokenUsage,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tasks => "tasks",
            Self::Archive => "archive",
            Self::Sessions => "sessions",
            Self::Manifest => "manifest",
            Self::Pipelines => "pipelines",
            Self::Log => "log",
            Self::Decisions => "decisions",
            Self::Compliance => "compliance",
            Self::TokenUsage => "tokenUsage",
        }
    }
}

/// Within a kind, the oldest place first.
const PLACES: &[(Kind, &str)] = &[
    (Kind::Tasks, ".claude/todo.json"),
    (Kind::Tasks, ".cleo/todo.json"),
    (Kind::Tasks, ".cleo/tasks.json"),
    (Kind::Archive, ".claude/todo-archive.json"),
    (Kind::Archive, ".cleo/todo-archive.json"),
    (Kind::Archive, ".cleo/tasks-archive.json"),
    (Kind::Sessions, ".cleo/sessions.json"),
    (Kind::Manifest, ".cleo/research/MANIFEST.jsonl"),
    (Kind::Manifest, "claudedocs/agent-outputs/MANIFEST.jsonl"),
    (Kind::Manifest, ".cleo/agent-outputs/MANIFEST.jsonl"),
    (Kind::Log, ".claude/todo-log.json"),
    (Kind::Log, ".cleo/todo-log.json"),
    (Kind::Log, ".cleo/todo-log.jsonl"),
    (Kind::Log, ".cleo/tasks-log.jsonl"),
    (Kind::Decisions, ".cleo/audit/decisions.jsonl"),
    (Kind::Compliance, ".cleo/metrics/COMPLIANCE.jsonl.old"),
    (Kind::Compliance, ".cleo/metrics/COMPLIANCE.jsonl"),
    (Kind::TokenUsage, ".cleo/metrics/TOKEN_USAGE.jsonl"),
];

/// Each holds a folder for every epic.
const PIPELINE_FOLDERS: [&str; 2] = [".cleo/rcsd", ".cleo/rcasd"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub kind: Kind,
    /// From the project's root.
    pub path: String,
}

/// The files that are there, in the order of migration.
pub fn find(root: &Path) -> Vec<File> {
    let fixed = PLACES.iter().map(|&(kind, path)| File {
        kind,
        path: path.to_owned(),
    });
    let pipelines = PIPELINE_FOLDERS.iter().flat_map(|folder| {
        let epics = std::fs::read_dir(root.join(folder)).into_iter().flatten();
        let mut epics: Vec<_> = epics.flatten().map(|epic| epic.file_name()).collect();
        epics.sort();
        epics.into_iter().map(move |epic| File {
            kind: Kind::Pipelines,
            path: format!("{folder}/{}/_manifest.json", epic.display()),
        })
    });

    let mut files: Vec<_> = fixed.chain(pipelines).collect();
    files.retain(|file| root.join(&file.path).is_file());
    files.sort_by_key(|file| file.kind);
    files
}

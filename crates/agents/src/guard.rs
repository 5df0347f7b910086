//! Refusing an edit before it is made.

use std::path::Path;

use cleo_core::admin::approvers::LIST_FILE;
use cleo_core::calling::Cleo;
use cleo_core::prelude::*;
use cleo_core::project::{Caller, FOLDER, locate};
use cleo_formats::agents::hook::{Edit, FileUse};
use cleo_model::paths;

use super::hook::project_root;
use super::judge::{self, FileChange};
use super::work::text_of;

/// Why the tool may not run. Each file is judged by its own project, wherever the agent is.
pub fn refusal(caller: &Caller, folder: &Path, files: &[FileUse]) -> Result<Option<String>> {
    let mut objections = Vec::new();
    for file in files {
        if let Some(edit) = &file.edit {
            objections.extend(objections_to(caller, folder, file, edit)?);
        }
    }
    Ok((!objections.is_empty()).then(|| {
        let objections = judge::listed(&objections);
        format!("cleo refused this edit, and nothing was written.\n{objections}")
    }))
}

fn objections_to(
    caller: &Caller,
    folder: &Path,
    file: &FileUse,
    edit: &Edit,
) -> Result<Vec<Error>> {
    let real = locate::resolved(&folder.join(&file.path));
    let Some(root) = project_root(&real) else {
        return Ok(Vec::new());
    };
    let below = real.strip_prefix(&root).unwrap_or(&real);
    let path = paths::normalised(&below.to_string_lossy());
    if let Some(objection) = of_own_file(&path) {
        return Ok(vec![objection]);
    }

    let source = file.moved_from.as_ref().map(|source| folder.join(source));
    let (mut before, after) = edit.sides(&text_of(source.as_ref().unwrap_or(&real)));
    if source.is_some_and(|source| source.parent() != real.parent()) {
        // Other rules may hold where it goes.
        before = text_of(&real);
    }
    let change = FileChange {
        path,
        before,
        after,
    };
    Cleo::new(root, caller.clone()).read(|cx| judge::objections(cx, &[change]))
}

/// Some file systems take any case.
fn of_own_file(path: &str) -> Option<Error> {
    let lower = path.to_lowercase();
    let (holds, instead) = if lower == LIST_FILE {
        ("the approvers", "ask a person to run `cleo approver add`")
    } else if paths::is_under(&lower, &format!("{FOLDER}/approvals")) {
        (
            "people's approvals",
            "ask a person to approve; `cleo inbox` lists the commands",
        )
    } else if lower.starts_with(&format!("{FOLDER}/cleo.db")) {
        (
            "the store",
            "change records with cleo's commands or its MCP tools",
        )
    } else {
        return None;
    };
    let cause = format!("{path} holds {holds}, which only cleo writes");
    Some(Code::ValidationError.because(cause).fix(instead))
}

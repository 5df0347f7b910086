//! Refusing an edit before it is made.

use std::collections::BTreeMap;
use std::path::Path;

use cleo_core::admin::approver_notes::NOTES;
use cleo_core::admin::approvers::LIST_FILE;
use cleo_core::calling::Cleo;
use cleo_core::decisions::projection::APPROVALS;
use cleo_core::prelude::*;
use cleo_core::project::{Caller, FOLDER, locate};
use cleo_core::system::contents::{Change, Content};
use cleo_formats::adr;
use cleo_formats::agents::hook::{Edit, FileUse};
use cleo_model::paths;

use super::hook::project_root;
use super::judge;
use super::work::text_of;

const ASK_TO_APPROVE: &str = "ask a person to approve; `cleo inbox` lists the commands";

/// Why the tool may not run. Each file is judged by its own project, wherever the agent is.
pub fn refusal(caller: &Caller, folder: &Path, files: &[FileUse]) -> Result<Option<String>> {
    let (mut objections, mut by_project) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for file in files {
        let Some(edit) = &file.edit else { continue };
        let real = locate::resolved(&folder.join(&file.path));
        let Some(root) = project_root(&real) else {
            continue;
        };
        let below = real.strip_prefix(&root).unwrap_or(&real);
        let path = paths::normalised(&below.to_string_lossy());
        if let Some(objection) = of_own_file(&path) {
            objections.push(objection);
            continue;
        }
        let source = file.moved_from.as_ref().map(|source| folder.join(source));
        let change = change_by(edit, path, &real, source.as_deref());
        objections.extend(of_approvals(&change));
        by_project.entry(root).or_default().push(change);
    }
    for (root, changes) in by_project {
        let cleo = Cleo::new(root, caller.clone());
        objections.extend(cleo.read(|cx| judge::objections_to_edit(cx, &changes))?);
    }
    Ok((!objections.is_empty()).then(|| {
        let objections = judge::listed(&objections);
        format!("cleo refused this edit, and nothing was written.\n{objections}")
    }))
}

fn change_by(edit: &Edit, path: String, file: &Path, moved_from: Option<&Path>) -> Change {
    let (before, after) = edit.sides(&text_of(moved_from.unwrap_or(file)));
    Change {
        path,
        before: match moved_from {
            _ if !file.exists() => Content::Absent,
            Some(_) => Content::InWorktree,
            None => Content::Text(before),
        },
        after: match edit {
            Edit::Delete => Content::Absent,
            _ => Content::Text(after),
        },
    }
}

/// Some file systems take any case.
fn of_own_file(path: &str) -> Option<Error> {
    let lower = path.to_lowercase();
    let (holds, instead) = if lower == LIST_FILE || paths::is_under(&lower, NOTES) {
        ("the approvers", "ask a person to run `cleo approver add`")
    } else if paths::is_under(&lower, APPROVALS) {
        ("people's approvals", ASK_TO_APPROVE)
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

/// Most approvals stand in the front matter of their decision.
fn of_approvals(change: &Change) -> Option<Error> {
    let path = &change.path;
    adr::Markup::of(path)?;
    let approvals = |side: &Content| match side {
        Content::Text(text) if text.contains("approvals") => {
            let own = adr::parse(path, text).own;
            own.map(|own| own.approvals).unwrap_or_default()
        }
        _ => Vec::new(),
    };
    (approvals(&change.before) != approvals(&change.after)).then(|| {
        let cause = format!("the edit changes the approvals in {path}, which only cleo writes");
        Code::ValidationError.because(cause).fix(ASK_TO_APPROVE)
    })
}

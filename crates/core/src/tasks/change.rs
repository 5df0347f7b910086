//! The change that a task's evidence vouches for, as a diff.

use std::path::{Path, PathBuf};
use std::{fs, iter};

use cleo_model::task::Workspace;

use super::view::OfTask;
use super::workspace::branch_files;
use crate::diff;
use crate::prelude::*;
use crate::system::git::{self, Listing, SUBMODULE};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&CHANGE];

pub const CHANGE: Operation<OfTask, Page<FileChange>> =
    Operation::query("tasks.evidence.diff", Tier::Rare, change)
        .help("The change that a governed task's checks ran on, as a diff of each file")
        .example(r#"{"taskId":"T002"}"#);

const MOST_FILES: u32 = 100;
const MOST_FILE_BYTES: u64 = 1 << 20;
/// For all files together.
const MOST_DIFF_BYTES: usize = 64 << 10;

const SYMBOLIC_LINK: &str = "120000";

results! {
    pub struct FileChange {
        pub path: String,
        /// Unified, from the commit on which the task began.
        pub diff: String,
        /// Why the diff is not all there is to see.
        pub remark: Option<String>,
    }
}

/// The files of a commit or of a worktree.
struct Content {
    root: PathBuf,
    files: Listing,
    is_on_disk: bool,
}

impl Content {
    fn committed(root: &Path, files: Listing) -> Self {
        Self {
            root: root.into(),
            files,
            is_on_disk: false,
        }
    }

    fn of_worktree(root: &Path) -> Option<Self> {
        Some(Self {
            root: root.into(),
            files: git::worktree(root).ok()?.files,
            is_on_disk: true,
        })
    }

    /// Wherever the very content that was verified still is.
    fn verified(start: &Workspace, here: &Path, tree_hash: &str) -> Option<Self> {
        Self::of_worktree(Path::new(&start.path))
            .into_iter()
            .chain(branch_files(start, here).map(|files| Self::committed(here, files)))
            .chain(iter::once(here).filter_map(Self::of_worktree))
            .find(|content| git::hash_of(&content.files) == tree_hash)
    }

    fn mode_and_object(&self, path: &str) -> Option<(&str, &str)> {
        self.files.get(path)?.split_once(' ')
    }

    fn is_in_submodule(&self, path: &str) -> bool {
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders.any(|folder| matches!(self.mode_and_object(folder), Some((SUBMODULE, _))))
    }

    /// Empty for a file that is not there. None if it is too large, or no text.
    fn text(&self, path: &str) -> Option<String> {
        let file = self.root.join(path);
        let text = match self.mode_and_object(path) {
            None => String::new(),
            Some((SUBMODULE, commit)) => format!("submodule at {commit}"),
            Some((SYMBOLIC_LINK, _)) if self.is_on_disk => {
                fs::read_link(file).ok()?.display().to_string()
            }
            Some(_) if self.is_on_disk => {
                let is_small = fs::metadata(&file).ok()?.len() <= MOST_FILE_BYTES;
                is_small.then(|| fs::read_to_string(file).ok())??
            }
            Some((_, object)) => {
                let cat = |what| git::output(git::git(&self.root).args(["cat-file", what, object]));
                let is_small = cat("-s").ok()?.trim().parse::<u64>().ok()? <= MOST_FILE_BYTES;
                is_small.then(|| cat("blob").ok())??
            }
        };
        (!text.contains('\0')).then_some(text)
    }
}

fn change(cx: &Query, args: OfTask) -> Result<Page<FileChange>> {
    let task = cx.db.task(args.task_id)?;
    let (id, here) = (task.id, &cx.project.root);
    let unverified = |cause: Error| cause.fix(format!("cleo verify {id}"));

    let evidence = cx.db.latest_evidence(id)?;
    let evidence = evidence.and_then(|bundle| Some((bundle.tree_hash?, bundle.changed_files)));
    let (Some(start), Some((tree_hash, changed))) = (task.workspace, evidence) else {
        let cause = format!("{id} has no evidence that is bound to a worktree");
        return Err(unverified(Code::NotFound.because(cause)));
    };
    let after = Content::verified(&start, here, &tree_hash).ok_or_else(|| {
        let cause = format!("the content on which the checks of {id} ran is no longer there");
        unverified(Code::DigestMismatch.because(cause))
    })?;
    let before = start
        .head
        .and_then(|head| git::files_at(here, &head).ok())
        .map(|files| Content::committed(here, files));

    let mut room = MOST_DIFF_BYTES;
    let compared = |path| compare(path, before.as_ref(), &after, &mut room);
    Page::cut(changed, Window::first(MOST_FILES))
        .convert(|paths| Ok(paths.into_iter().map(compared).collect()))
}

fn compare(
    path: String,
    before: Option<&Content>,
    after: &Content,
    room: &mut usize,
) -> FileChange {
    let old_text = before.map_or(Some(String::new()), |before| before.text(&path));
    let texts = old_text.zip(after.text(&path));
    let whole = texts.map(|(old, new)| diff::unified(&old, &new));

    let old_mode = before.and_then(|before| Some(before.mode_and_object(&path)?.0));
    let new_mode = after.mode_and_object(&path).map(|(mode, _)| mode);
    let remark = match (&whole, old_mode, new_mode) {
        (None, ..) => Some("not shown: it is no text, or over 1 MiB".into()),
        (Some(whole), ..) if whole.len() > *room => {
            Some("cut short: the diff of all files is over 64 KiB".into())
        }
        (_, _, None) if after.is_in_submodule(&path) => Some("deleted in a submodule".into()),
        _ if after.is_in_submodule(&path) => {
            Some("not committed in its submodule, and shown whole".into())
        }
        (_, None, Some(_)) => Some("new".into()),
        (_, Some(_), None) => Some("deleted".into()),
        (_, Some(old), Some(new)) if old != new => Some(format!("mode {old} became {new}")),
        _ => None,
    };

    let mut diff = whole.unwrap_or_default();
    diff.truncate(diff.floor_char_boundary(*room));
    *room -= diff.len();
    FileChange { path, diff, remark }
}

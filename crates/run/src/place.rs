//! Where a clone keeps a run's worktrees, logs and locks: outside the repository, so that no tool
//! of the project finds them.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use cleo_core::prelude::*;
use cleo_core::project::{Layout, home};
use cleo_model::digest;

pub(super) struct Place {
    pub folder: PathBuf,
    /// Stands for this clone on this machine.
    pub clone: String,
    /// The project's folder in the main worktree, which holds the store.
    pub main_root: PathBuf,
}

/// Held until it is dropped, or the process dies.
pub(super) struct Lock(#[expect(dead_code, reason = "closing it unlocks")] File);

impl Place {
    pub fn of(layout: &Layout, epic: TaskId) -> Result<Self> {
        let machine = gethostname::gethostname().to_string_lossy().into_owned();
        let path = digest::of_bytes(layout.main_root.as_os_str().as_encoded_bytes());
        let name = layout
            .main_root
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let folder = std::path::absolute(home()?)
            .map_err(|cause| Error::file("find", &layout.root, cause))?;
        Ok(Self {
            folder: folder
                .join("runs")
                .join(format!("{name}-{path:.12}"))
                .join(epic.to_string()),
            clone: format!("{machine}:{path:.12}"),
            main_root: layout.main_root.clone(),
        })
    }

    pub fn create(&self, name: &str) -> Result<File> {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&self.folder))
            .and_then(|()| File::create(&path))
            .map_err(|cause| Error::file("create", &path, cause))
    }

    /// None if another runner of this clone works on the task.
    pub fn lock_task(&self, task: TaskId) -> Result<Option<Lock>> {
        let file = self.create(&format!("locks/{task}"))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(Error::file("lock", &self.folder, cause)),
        }
    }

    /// Git fails, and does not wait, when two processes change refs or worktrees at once.
    pub fn lock_git(&self) -> Result<Lock> {
        self.wait_for("../git.lock")
    }

    /// Taken before the lock of git, never after it.
    pub fn lock_merging(&self) -> Result<Lock> {
        self.wait_for("locks/merging")
    }

    fn wait_for(&self, lock: &str) -> Result<Lock> {
        let file = self.create(lock)?;
        file.lock()
            .map_err(|cause| Error::file("lock", &self.folder, cause))?;
        Ok(Lock(file))
    }
}

//! Keeping a worktree's differences until a file or a decision changes. The cache may be deleted at any time.

use std::cell::Cell;
use std::path::Path;
use std::thread::{self, JoinHandle};
use std::time::SystemTime;

use cleo_formats::adr;

use super::survey::{Surroundings, Survey};
use crate::decisions::differences::{self, Differences};
use crate::decisions::sync;
use crate::prelude::*;
use crate::project::FOLDER;
use crate::system::sealed;

/// Git ignores it, with the store.
const FILE: &str = "cleo.db-checkout";

#[derive(Serialize, Deserialize)]
struct Cache {
    /// All that the differences depend on, beside the files.
    basis: String,
    /// Those that a search of the repository found.
    found: Vec<String>,
    surroundings: Surroundings,
    survey: Survey,
    differences: Differences,
}

/// A cache whose logs' files are as they were.
struct Checked {
    cache: Cache,
    may_lack_a_log: bool,
}

impl Cache {
    fn read(root: &Path) -> Option<Self> {
        serde_json::from_slice(&sealed::read(&root.join(FOLDER).join(FILE), FILE)?).ok()
    }

    fn checked(self, root: &Path, glances: bool) -> Option<Checked> {
        self.survey.is_current(root, glances).then(|| Checked {
            may_lack_a_log: !self.surroundings.are_current(root, glances),
            cache: self,
        })
    }
}

/// How a call looks at the files, should its answer depend on them.
#[derive(Default)]
pub(crate) struct Look {
    glances: bool,
    begun: Cell<Option<JoinHandle<Option<Checked>>>>,
}

impl Look {
    /// Of a long log, it sees only the folders. That still shows all that git does, and every
    /// file that is added, removed or replaced.
    pub fn glance() -> Self {
        Self {
            glances: true,
            ..Self::default()
        }
    }

    /// A long log takes as long to look at as the store to open, so the two are done side by side.
    pub fn begin(root: &Path) -> Self {
        let long = Cache::read(root).filter(|cache| cache.survey.is_long());
        let begun = long.and_then(|cache| {
            let root = root.to_owned();
            let look = move || cache.checked(&root, false);
            thread::Builder::new().spawn(look).ok()
        });
        Self {
            glances: false,
            begun: Cell::new(begun),
        }
    }

    fn finish(&self, root: &Path) -> Option<Checked> {
        match self.begun.take() {
            Some(thread) => thread.join().ok()?,
            None => Cache::read(root)?.checked(root, self.glances),
        }
    }
}

pub(super) fn differences(cx: &Query, look: &Look) -> Result<Differences> {
    let root = &cx.project.root;
    let file = root.join(FOLDER).join(FILE);
    let basis = format!(
        "{} {} {:?} {:?} {:?}",
        env!("CARGO_PKG_VERSION"),
        cx.db.decisions_version()?,
        cx.project.config.adr_dir,
        cx.project.config.statuses,
        cx.db.adr_folders()?
    );

    let known = match look.finish(root).filter(|it| it.cache.basis == basis) {
        Some(it) if !it.may_lack_a_log => return Ok(it.cache.differences),
        other => other.map(|it| it.cache),
    };

    let began = SystemTime::now();
    let search = adr::search(root);
    let surroundings = Surroundings::of(root, search.places, began);
    let cache = match known.filter(|it| it.found == search.logs) {
        Some(known) => Cache {
            surroundings,
            ..known
        },
        None => {
            let logs = sync::with_known_folders(cx, search.logs.clone())?;
            Cache {
                basis,
                found: search.logs,
                surroundings,
                // It comes first, so that an edit during the reading shows next time.
                survey: Survey::of(root, &logs),
                differences: differences::work_out(cx, &logs)?,
            }
        }
    };
    if let Ok(json) = serde_json::to_vec(&cache) {
        sealed::write(&file, FILE, &json);
    }
    Ok(cache.differences)
}

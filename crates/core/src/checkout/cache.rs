//! Keeping a worktree's differences until a file or a decision changes. The cache may be deleted at any time.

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

pub(super) fn differences(cx: &Query, glances: bool) -> Result<Differences> {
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

    let known = sealed::read(&file, FILE);
    let known = known.and_then(|json| serde_json::from_slice::<Cache>(&json).ok());
    let known = known.filter(|it| it.basis == basis && it.survey.is_current(root, glances));
    let known = match known {
        Some(it) if it.surroundings.are_current(root, glances) => return Ok(it.differences),
        other => other,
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

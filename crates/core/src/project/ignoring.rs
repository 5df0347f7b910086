//! Keeping the store out of git.

use std::path::Path;

use crate::prelude::*;
use crate::system::files;

const IGNORED: &str = "# The live store must stay out of git: switching branches would overwrite it.\ncleo.db*\ndrafts/\n";

/// The first CLEO's own `.gitignore` may ignore all that it does not name.
const TRACKED: &str = "!config.toml\n!allowed_signers\n!approvals/\n!approvals/**\n!approvers/\n!approvers/**\n!outbox/\n!outbox/**\n";

pub(crate) fn ignore_store(folder: &Path) -> Result<()> {
    let file = &folder.join(".gitignore");
    if files::create(file, IGNORED.as_bytes())? {
        return Ok(());
    }
    let rules = std::fs::read(file).map_err(|cause| Error::file("read", file, cause))?;
    let mut lines = rules.split(|byte| *byte == b'\n');
    if lines.any(|line| line.trim_ascii() == b"cleo.db*") {
        return Ok(());
    }
    files::write(
        file,
        &[&rules, &b"\n"[..], IGNORED.as_bytes(), TRACKED.as_bytes()].concat(),
    )
}

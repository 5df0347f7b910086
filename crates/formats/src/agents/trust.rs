//! Whether a user has told an agent to trust a folder. A file that cannot be read trusts nothing.

use std::path::{Path, PathBuf};

use super::json;

/// Of the rules that reach the folder, the one with the longest path decides.
pub fn of_gemini(settings: &str, trusted_folders: &str, folder: &Path) -> bool {
    if json::value(settings)["security"]["folderTrust"]["enabled"] == false {
        return true;
    }
    let rules = json::value(trusted_folders);
    let rules = rules.as_object().into_iter().flatten();
    let reaching = rules.filter(|(path, level)| {
        let mut reach = Path::new(path).ancestors();
        let reach = reach.nth(usize::from(*level == "TRUST_PARENT"));
        reach.is_some_and(|reach| holds(reach, folder))
    });
    let deciding = reaching.max_by_key(|(path, _)| path.len());
    deciding.is_some_and(|(_, level)| level == "TRUST_FOLDER" || level == "TRUST_PARENT")
}

pub fn of_copilot(config: &str, folder: &Path) -> bool {
    let config = json::value(config);
    let listed = config["trustedFolders"].as_array().into_iter().flatten();
    let mut listed = listed.filter_map(|path| path.as_str());
    listed.any(|path| holds(Path::new(path), folder))
}

fn holds(outer: &Path, folder: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| PathBuf::from(path));
    outer.is_absolute() && real(folder).starts_with(real(outer))
}

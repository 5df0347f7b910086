//! The remote's default branch, as the last fetch or push left it. Nothing here reaches the network.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path};

use cleo_model::{Error, Result, digest};

use super::contents::{self, Contents};
use super::files;
use super::git::{common_folder, git, output, own_folder, top_of_repository};

/// In the order in which they are tried.
const NAMES: [&str; 3] = ["HEAD", "main", "master"];

pub struct Tip {
    /// Like `origin/main`.
    pub name: String,
    pub commit: String,
}

/// Changes whenever the branch may have moved, and costs no process. None without a remote's refs.
pub fn stamp(root: &Path) -> Option<String> {
    let own = own_folder(top_of_repository(root)?)?;
    let folder = common_folder(&own).unwrap_or(own);
    let mut signs = Vec::new();
    for remote in files::names_in(&folder.join("refs/remotes")) {
        for name in NAMES {
            let Ok(content) =
                fs::read_to_string(folder.join("refs/remotes").join(&remote).join(name))
            else {
                continue;
            };
            let target = content.strip_prefix("ref:");
            signs.extend(
                target.and_then(|target| fs::read_to_string(folder.join(target.trim())).ok()),
            );
            signs.push(content);
        }
    }
    for packed in ["packed-refs", "reftable/tables.list"] {
        let found = fs::metadata(folder.join(packed));
        signs.extend(found.map(|found| format!("{:?}", files::fingerprint(&found))));
    }
    let version = env!("CARGO_PKG_VERSION");
    (!signs.is_empty())
        .then(|| digest::of_fields(signs.iter().map(String::as_str).chain([version])))
}

pub fn remotes(root: &Path) -> Result<Vec<String>> {
    let listed = output(git(root).arg("remote"))?;
    Ok(listed.lines().map(str::to_owned).collect())
}

/// That of the code: `origin`, or the only one.
pub fn remote(root: &Path) -> Result<String> {
    Ok(match remotes(root)?.as_slice() {
        [only] => only.clone(),
        _ => "origin".into(),
    })
}

pub fn tip(root: &Path) -> Result<Option<Tip>> {
    let remote = remote(root)?;
    let refs = NAMES.map(|name| format!("refs/remotes/{remote}/{name}"));
    let format = "--format=%(refname) %(objectname) %(symref)";
    let found = output(git(root).args(["for-each-ref", format]).args(&refs))?;
    let tip = |wanted: &String| {
        let line = found
            .lines()
            .find_map(|line| line.strip_prefix(wanted.as_str())?.strip_prefix(' '))?;
        let (commit, target) = line.split_once(' ')?;
        let name = if target.is_empty() { wanted } else { target };
        Some(Tip {
            name: name.trim_start_matches("refs/remotes/").to_owned(),
            commit: commit.to_owned(),
        })
    };
    Ok(refs.iter().find_map(tip))
}

/// Differs when the commit holds anything else at or below these paths.
pub fn content_at(root: &Path, commit: &str, paths: &[String]) -> Result<String> {
    let listing = ["--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--"];
    let paths = paths
        .iter()
        .map(|path| if path.is_empty() { "." } else { path });
    Ok(digest::of_bytes(
        output(git(root).args(listing).args(paths))?.as_bytes(),
    ))
}

/// Writes the commit's files at or below `places` into `folder`. What stands beside the way to them
/// becomes an empty folder, since those names tell where a decision's globs start.
pub fn copy_out(root: &Path, commit: &str, places: &[String], folder: &Path) -> Result<()> {
    let places = Vec::from_iter(
        places
            .iter()
            .map(|place| Path::new(place.strip_suffix('.').unwrap_or(place))),
    );
    let is_on_the_way = |path: &Path| places.iter().any(|place| place.starts_with(path));
    let failed = |cause| Error::file("write in", folder, cause);

    let (mut blobs, mut beside) = (Contents::new(root), BTreeSet::new());
    for (name, content) in contents::at_commit(root, commit, |_| true)? {
        let path = Path::new(&name);
        if !path
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
        {
            continue;
        }
        if places.iter().any(|place| path.starts_with(place)) {
            let file = folder.join(path);
            fs::create_dir_all(file.parent().unwrap_or(folder)).map_err(failed)?;
            blobs.read(&name, &content, |blob| {
                std::io::copy(blob, &mut fs::File::create(&file)?)
            })?;
        } else {
            let step = path
                .ancestors()
                .find(|step| step.parent().is_some_and(is_on_the_way));
            beside.extend(step.map(Path::to_owned));
        }
    }
    (beside.iter()).try_for_each(|path| fs::create_dir_all(folder.join(path)).map_err(failed))
}

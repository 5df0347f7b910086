//! Whether what a task's `files` name lies among the paths that a decision governs.
//!
//! The text alone does not say that a name is a folder, nor where it was typed. The checkout may.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use cleo_model::paths::{self, Governed};

use crate::project::{Project, locate};
use crate::system::files;

/// How many folders are tried as the place where a path was typed, the shallowest first.
const MOST_FOLDERS: usize = 2_000;

/// With `/**` after each folder, so that it overlaps the globs of files within it.
pub(super) fn with_folders_opened(root: &Path, files: &[String]) -> Vec<String> {
    let opened = |file: &String| match root.join(file).is_dir() {
        true => paths::normalised(&format!("{file}/**")),
        false => file.clone(),
    };
    files.iter().map(opened).collect()
}

pub(super) struct GovernedHere<'a> {
    project: &'a Project,
    globs: &'a [String],
    governed: Governed,
    /// Folders around the globs, by each name that they hold.
    holders: OnceCell<HashMap<String, Vec<PathBuf>>>,
}

impl<'a> GovernedHere<'a> {
    pub fn new(project: &'a Project, globs: &'a [String]) -> Self {
        Self {
            project,
            globs,
            governed: Governed::new(globs),
            holders: OnceCell::new(),
        }
    }

    pub fn overlaps_any(&self, files: &[String]) -> bool {
        let overlap = |files: &[String]| {
            let opened = with_folders_opened(&self.project.root, files);
            self.governed.overlaps_any(&opened)
        };
        !self.globs.is_empty()
            && (overlap(files) || files.iter().any(|file| overlap(&self.other_readings(file))))
    }

    /// What a path may have meant, if not even its first part exists at the project root.
    fn other_readings(&self, file: &str) -> Vec<String> {
        let root = &self.project.root;
        let file = file.trim_start_matches("../");
        let first = file.split('/').next().unwrap_or_default();
        if root.join(first).exists() {
            return vec![file.to_owned()];
        }

        // A file that is yet to be made is placed by its folder.
        let is_plausible = |start: &Path, path: &str| {
            let folder = paths::fixed_start(path).rsplit_once('/');
            start
                .join(folder.map_or(path, |(folder, _)| folder))
                .exists()
        };
        // An absolute path that was not known to lead into the project has lost its first slash.
        if file.contains('/') && Path::new("/").join(first).is_dir() {
            if let Some(inside) = locate::in_project(self.project, &format!("/{file}")) {
                return vec![inside];
            }
            let mut tails = file.match_indices('/').map(|(at, _)| &file[at + 1..]);
            if let Some(tail) = tails.find(|tail| is_plausible(root, tail)) {
                return vec![tail.to_owned()];
            }
        }

        let holders = self.holders.get_or_init(|| {
            let mut holders = HashMap::<_, Vec<_>>::new();
            for folder in self.folders_around_globs() {
                for name in files::names_in(&root.join(&folder)) {
                    holders.entry(name).or_default().push(folder.clone());
                }
            }
            holders
        });
        let fitting = (holders.get(first).into_iter().flatten())
            .filter(|folder| is_plausible(&root.join(folder), file));
        fitting
            .map(|folder| paths::normalised(&folder.join(file).to_string_lossy()))
            .collect()
    }

    /// Those above and below where each glob begins, from the project root.
    fn folders_around_globs(&self) -> Vec<PathBuf> {
        let start_of = |glob: &String| {
            let glob = paths::normalised(glob);
            let fixed = paths::fixed_start(&glob);
            match fixed.len() == glob.len() {
                true => PathBuf::from(fixed),
                false => PathBuf::from(fixed.rsplit_once('/').unwrap_or_default().0),
            }
        };
        let mut folders: Vec<_> = self.globs.iter().map(start_of).collect();
        folders.retain(|start| !start.starts_with(".."));
        let above = folders.iter().flat_map(|start| start.ancestors().skip(1));
        let above: Vec<_> = above.map(Path::to_owned).collect();

        let mut next = 0;
        while let Some(folder) = folders.get(next).filter(|_| folders.len() < MOST_FOLDERS) {
            let names = files::names_in(&self.project.root.join(folder));
            let names = names.iter().filter(|name| !name.starts_with('.'));
            let mut within: Vec<_> = names.map(|name| folder.join(name)).collect();
            within.retain(|path| {
                let found = self.project.root.join(path).symlink_metadata();
                found.is_ok_and(|found| found.is_dir())
            });
            folders.extend(within);
            next += 1;
        }
        folders.extend(above);
        folders
    }
}

//! The files and folders that a decision's text names.

use std::collections::{BTreeSet, HashMap};

use cleo_model::paths;

/// A folder with more files than this, and more than a tenth of all, says nothing of any one of them.
const SMALL_FOLDER: usize = 30;

/// A project's files, and the folders that hold them.
pub struct Tree<'a> {
    files: usize,
    /// How many files each folder holds, at any depth.
    sizes: HashMap<&'a str, usize>,
    by_name: HashMap<&'a str, Vec<&'a str>>,
}

/// The folders above a path, the nearest first.
pub fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..slash])
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl<'a> Tree<'a> {
    pub fn new(files: &'a [String]) -> Self {
        let mut sizes = HashMap::new();
        for folder in files.iter().flat_map(|file| folders_of(file)) {
            *sizes.entry(folder).or_insert(0) += 1;
        }
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for path in files
            .iter()
            .map(String::as_str)
            .chain(sizes.keys().copied())
        {
            by_name.entry(name_of(path)).or_default().push(path);
        }
        Self {
            files: files.len(),
            sizes,
            by_name,
        }
    }

    /// None for a file.
    pub fn size_of(&self, folder: &str) -> Option<usize> {
        self.sizes.get(folder).copied()
    }

    /// From the project root. The end of a path will do where only one path ends so.
    pub fn named_in(&self, text: &str) -> BTreeSet<String> {
        let is_in_path = |sign: char| sign.is_alphanumeric() || "/\\._-@".contains(sign);
        let words = text.split(|sign| !is_in_path(sign));
        let words = words.map(|word| word.trim_end_matches(['.', '-']));
        let words: BTreeSet<_> = words
            .filter(|word| word.contains(['/', '\\', '.']))
            .collect();

        let is_narrow = |path: &String| {
            let size = self.size_of(path).unwrap_or(1);
            size <= SMALL_FOLDER || size * 10 <= self.files
        };
        let named = words.into_iter().filter_map(|word| self.resolve(word));
        named.filter(is_narrow).collect()
    }

    fn resolve(&self, word: &str) -> Option<String> {
        let path = paths::normalised(word);
        let mut path = path.trim_start_matches("../");
        // A link to the file on a code host: `…/blob/main/src/db.rs`.
        for marker in ["/blob/", "/tree/"]
            .into_iter()
            .filter(|_| word.starts_with("//"))
        {
            let in_branch = path
                .split_once(marker)
                .and_then(|(_, rest)| rest.split_once('/'));
            path = in_branch.map_or(path, |(_, rest)| rest);
        }
        let alike = self
            .by_name
            .get(name_of(path))
            .map_or(&[][..], Vec::as_slice);
        let ends_so = |known: &&&str| {
            known
                .strip_suffix(path)
                .is_some_and(|lead| lead.ends_with('/'))
        };
        let mut ending = alike.iter().filter(ends_so);

        match (alike.contains(&path), ending.next(), ending.next()) {
            // A bare name such as `package.json` that many folders have is a kind of file.
            (true, Some(_), _) if !word.contains('/') => None,
            (true, ..) => Some(path.to_owned()),
            (false, Some(only), None) => Some((*only).to_owned()),
            // A file that is yet to be written, in a folder that is there.
            (false, None, _) if name_of(path).contains('.') => {
                let folder = folders_of(path).next();
                folder
                    .and_then(|folder| self.size_of(folder))
                    .map(|_| path.to_owned())
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_found_as_people_write_them() {
        let few = [
            "src/db/pool.rs",
            "src/db/mod.rs",
            "src/web/mod.rs",
            "api/auth/token.go",
        ];
        let many = (0..40).map(|number| format!("src/gen/{number}.rs"));
        let files: Vec<_> = few.map(String::from).into_iter().chain(many).collect();
        for (text, expected) in [
            ("in `src/db/pool.rs:42`.", &["src/db/pool.rs"][..]),
            ("[it](../../src/db/) and src/web/**", &["src/db", "src/web"]),
            ("token.go, not mod.rs", &["api/auth/token.go"]),
            (
                "https://host.example/o/r/blob/main/src/db/mod.rs#L3",
                &["src/db/mod.rs"],
            ),
            ("src/db/new.rs", &["src/db/new.rs"]),
            ("all of src/, read/write, the api", &[]),
        ] {
            assert_eq!(
                Vec::from_iter(Tree::new(&files).named_in(text)),
                expected,
                "{text}"
            );
        }
    }
}

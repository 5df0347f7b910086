//! Which of many lists of globs cover a path, found without trying each.

use std::collections::BTreeMap;
use std::ops::Bound;

use super::{Governed, fixed_folder, normalised};

/// Each distinct glob with the places of the lists that have it, by its [`fixed_folder`].
pub struct GlobIndex(BTreeMap<String, Vec<(Governed, Vec<usize>)>>);

impl GlobIndex {
    pub fn new<'a>(lists: impl IntoIterator<Item = impl IntoIterator<Item = &'a String>>) -> Self {
        let mut places = BTreeMap::<_, Vec<_>>::new();
        for (place, globs) in lists.into_iter().enumerate() {
            for glob in globs {
                places.entry(glob).or_default().push(place);
            }
        }
        let mut by_folder = BTreeMap::<_, Vec<_>>::new();
        for (glob, places) in places {
            let folder = fixed_folder(&normalised(glob)).to_owned();
            let governed = Governed::new(std::slice::from_ref(glob));
            by_folder
                .entry(folder)
                .or_default()
                .push((governed, places));
        }
        Self(by_folder)
    }

    /// The places, in order, of the lists for which [`Governed::covers`] holds.
    pub fn covering(&self, path: &str) -> Vec<usize> {
        let bare = path.trim_end_matches('/');
        let ends = bare.match_indices('/').map(|(slash, _)| slash);
        let above = ends.chain([0, bare.len()]);
        let above = above.filter_map(|end| self.0.get(&bare[..end]));

        let inside = format!("{bare}/");
        let from = (Bound::Included(inside.as_str()), Bound::Unbounded);
        let below = self.0.range::<str, _>(from);
        let below = below.take_while(|(folder, _)| folder.starts_with(&inside));

        let near = above.chain(below.map(|(_, globs)| globs)).flatten();
        let covering = near.filter(|(governed, _)| governed.covers(path));
        let mut places = Vec::from_iter(covering.flat_map(|(_, places)| places).copied());
        places.sort_unstable();
        places.dedup();
        places
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_trying_every_list() {
        let mut random = fastrand::Rng::with_seed(18);
        let mut path_of = |parts: &[&str]| {
            let parts = (0..random.usize(..4)).map(|_| parts[random.usize(..parts.len())]);
            Vec::from_iter(parts).join("/")
        };
        let parts = ["a", "ab", "b.rs", "*", "**", "a*", "{a,ab}", "[a]", ".", ""];
        let lists = Vec::from_iter((0..100).map(|_| [path_of(&parts), path_of(&parts)]));
        let governed = Vec::from_iter(lists.iter().map(|globs| Governed::new(globs)));
        let index = GlobIndex::new(&lists);
        for _ in 0..200 {
            let path = path_of(&["a", "ab", "b.rs", "[a]"]);
            let expected = (0..lists.len()).filter(|place| governed[*place].covers(&path));
            assert_eq!(index.covering(&path), Vec::from_iter(expected), "{path}");
        }
    }
}

//! A change, and the decisions on either side of it.

use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;

use cleo_core::code::Records;
use cleo_core::decisions::proofs::Claimed;
use cleo_core::prelude::*;
use cleo_core::project::Location;
use cleo_core::system::contents::{self, Change};
use cleo_core::system::git;
use cleo_core::system::history::{self, Revision};

use super::checkout::{Checkout, Filed};

pub(super) struct Review<'a> {
    pub cx: &'a Query<'a>,
    pub root: &'a Path,
    /// Where the change branched off; the base may have moved on since.
    pub fork: Revision,
    pub result: Revision,
    pub changes: Vec<Change>,
    /// The paths that are judged: those of `changes`, or some of them.
    pub changed: HashSet<String>,
    /// In a merge from upstream, the changes since the branch's own last commit.
    pub since_head: Option<Vec<Change>>,
    pub base: Rc<Checkout>,
    pub after: Rc<Checkout>,
}

impl<'a> Review<'a> {
    pub fn new(
        cx: &'a Query<'a>,
        root: &'a Path,
        base: Revision,
        fork: Revision,
        result: Revision,
    ) -> Result<Self> {
        let changes = contents::changes(root, &fork, &result)?;
        let (base, after) = Checkout::around(cx, root, [&base, &fork], &changes)?;
        Ok(Self {
            changed: changes.iter().map(|change| change.path.clone()).collect(),
            since_head: None,
            cx,
            root,
            fork,
            result,
            changes,
            base,
            after,
        })
    }

    /// What upstream has is no new work, so a merge from there answers only for what neither side had.
    /// Any other merge answers for all that it brings.
    pub fn of_staged(cx: &'a Query<'a>, root: &'a Path) -> Result<Self> {
        let head = head(root)?;
        let upstream =
            history::being_merged(root).filter(|commit| history::is_upstream(root, commit));
        let Some(upstream) = upstream.map(Revision::Commit) else {
            return Self::new(cx, root, head.clone(), head, Revision::Index);
        };
        let mut review = Self::new(cx, root, upstream.clone(), upstream, Revision::Index)?;
        let since_head = contents::changes(root, &head, &Revision::Index)?;
        review.narrow_to(since_head.iter().map(|change| &change.path));
        review.since_head = Some(since_head);
        Ok(review)
    }

    pub fn of_branch(cx: &'a Query<'a>, root: &'a Path, name: &str) -> Result<Self> {
        require_git(root)?;
        let lacking = |cause: String| {
            let fix = match history::is_shallow(root) {
                true => {
                    "this clone is shallow: fetch the whole history (`git fetch --unshallow`, or fetch-depth: 0 in CI)"
                }
                false => {
                    "name a branch or commit that this one comes from; in CI that is usually origin/BRANCH"
                }
            };
            Code::NotFound.because(cause).fix(fix)
        };
        let base = history::resolve(root, name)
            .ok_or_else(|| lacking(format!("there is no revision \"{name:.80}\"")))?;
        let fork = history::merge_base(root, &base)
            .ok_or_else(|| lacking(format!("HEAD and {name} have no commit in common")))?;
        Self::new(
            cx,
            root,
            Revision::Commit(base),
            Revision::Commit(fork),
            Revision::Worktree,
        )
    }

    pub fn narrow_to<'p>(&mut self, paths: impl IntoIterator<Item = &'p String>) {
        let kept = paths
            .into_iter()
            .filter(|path| self.changed.contains(*path));
        self.changed = kept.cloned().collect();
    }

    pub fn has_store(&self) -> bool {
        !matches!(self.cx.project.location, Location::Scratch)
    }

    fn checkouts(&self) -> impl Iterator<Item = &Checkout> {
        let after = (!Rc::ptr_eq(&self.base, &self.after)).then_some(&*self.after);
        std::iter::once(&*self.base).chain(after)
    }

    /// At the base, and then after the change.
    pub fn files(&self) -> impl Iterator<Item = &Filed> {
        self.checkouts().flat_map(|checkout| &checkout.decisions)
    }

    pub fn claims(&self) -> impl Iterator<Item = &Claimed> {
        self.checkouts().flat_map(|checkout| &checkout.claims)
    }

    pub fn records(&self) -> Records<'_> {
        Records::new(self.files().map(|filed| filed.file.as_str()))
    }
}

fn require_git(root: &Path) -> Result<()> {
    match git::is_repository(root) {
        true => Ok(()),
        false => Err(Code::DependencyError
            .because("a change is checked through git, and this folder is in no repository")
            .fix("run `git init`")),
    }
}

pub(super) fn head(root: &Path) -> Result<Revision> {
    require_git(root)?;
    Ok(history::resolve(root, "HEAD").map_or(Revision::Nothing, Revision::Commit))
}

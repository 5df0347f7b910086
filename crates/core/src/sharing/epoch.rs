//! A log from its beginning, as it was fetched, and whether this clone may follow it.

use std::collections::BTreeSet;

use cleo_model::approval::{Action, Approver, Level};
use cleo_model::sharing::{CommitId, Membership, Place};
use cleo_store::{Changeset, Record};

use super::commits::{self, Fetched, Founding, Header, Part};
use super::joining::{has_grown, has_records};
use super::passing::check_signer;
use super::remote::Remote;
use crate::approval::read_statement;
use crate::prelude::*;
use crate::project::{Config, FOLDER};
use crate::system::{default_branch, git};

pub(super) fn lost(place: &Place, what: &str) -> Error {
    Code::ChecksumMismatch
        .because(format!("the shared log, {place}, {what}"))
        .fix("every clone still has what it had read; a person founds the log again with `cleo share`, best in the one that read it last")
}

pub(super) struct Epoch {
    pub place: Place,
    pub first: CommitId,
    pub founding: Founding,
    pub opening: Vec<u8>,
    pub commits: Vec<Fetched>,
    /// The latest snapshot that may stand in for the commits before it, and their number.
    pub shortcut: Option<(Vec<u8>, usize)>,
}

impl Epoch {
    pub fn read(remote: &dyn Remote, project: Uid, place: &Place, tip: &CommitId) -> Result<Self> {
        let history = remote.history(tip, None)?.unwrap_or_default();
        let damaged = || lost(place, "is damaged, or is not this project's");
        let (first, later) = history.split_first().ok_or_else(damaged)?;
        let header = Header::of(remote, first)?.filter(|it| it.project == project);
        header.ok_or_else(damaged)?;
        let mut epoch = Self {
            founding: Founding::of(remote, first)?.ok_or_else(damaged)?,
            opening: commits::read(remote, first, None, Part::Snapshot)?.ok_or_else(damaged)?,
            commits: commits::entries_of(remote, first, later)?,
            shortcut: None,
            place: place.clone(),
            first: first.clone(),
        };

        // Anyone who can push can forge a snapshot, but not the signatures of the entries that it stands for.
        let entries = epoch.commits.iter().flat_map(|it| &it.entries);
        if !entries
            .chain([&epoch.opening])
            .any(|lines| lists_approvers(lines))
        {
            for (count, pair) in history.windows(2).enumerate().rev() {
                if let Some(snapshot) =
                    commits::read(remote, &pair[1], Some(&pair[0]), Part::Snapshot)?
                {
                    epoch.shortcut = Some((snapshot, count + 1));
                    break;
                }
            }
        }
        Ok(epoch)
    }

    pub fn damaged(&self, error: Error) -> Error {
        lost(&self.place, &format!("is damaged: {}", error.message))
    }

    /// The pin in the config vouches for a clone's first log, and the old rules for each that follows.
    pub fn check_trusted(&self, cx: &Query, own: Option<&Membership>) -> Result<()> {
        let pins =
            |config: &Config| (config.share.as_ref()).is_some_and(|it| it.founding == self.first);
        let unvouched = |config: &str, fix: &str| {
            let place = &self.place;
            let cause = format!(
                "the shared log, {place}, does not begin with the commit that {config} names"
            );
            let fix = format!("{fix}; or a person who trusts it runs `cleo share`");
            Err(Code::ChecksumMismatch.because(cause).fix(fix))
        };
        match own {
            Some(own)
                if own.founding == self.first && (own.position.is_none() || has_grown(own)) =>
            {
                Ok(())
            }
            Some(own) if own.knows(&self.first) => Err(lost(&self.place, "was rewritten")),
            Some(own) if own.position.is_some() => {
                if !self.founding.earlier.contains(&own.founding) {
                    return Err(lost(&self.place, "was replaced by another"));
                }
                let opening = Changeset::from_line(&self.opening).map_err(|it| self.damaged(it))?;
                self.check_approved(cx.db, Some(&opening))
            }
            _ if !pins(&cx.project.config) => unvouched(
                &format!("{FOLDER}/config.toml"),
                "pull the commit that names its new epoch",
            ),
            // Otherwise looking at somebody's branch could send this clone's records anywhere.
            _ if has_records(cx.db)?
                && !config_on_default_branch(cx).is_some_and(|it| pins(&it)) =>
            {
                let fix = "this clone's records are sent once that config is merged and fetched";
                unvouched("the default branch's config", fix)
            }
            _ => self.check_approved(cx.db, None),
        }
    }

    /// `opening` is given where this store knows who the approvers were.
    fn check_approved(&self, db: &Reader, opening: Option<&Changeset>) -> Result<()> {
        let Founding {
            earlier,
            blanked,
            statement,
            signature,
        } = &self.founding;
        let (said, listed) = (read_statement(statement)?, db.approvers()?);
        let is_of_this = said.action == Action::Share
            && Some(said.project) == db.project_id()?
            && said.detail == Founding::detail(earlier, blanked, &self.opening);
        let is_signed =
            (signature.as_ref()).is_some_and(|it| check_signer(statement, it, &listed).is_ok());

        let keys = |all: Vec<Approver>| {
            let listed = all.into_iter().filter(|it| it.removed_at.is_none());
            BTreeSet::from_iter(listed.map(|it| it.public_key))
        };
        let theirs = opening.map(Changeset::inserted).transpose()?.map(keys);
        let keeps_approvers = listed.is_empty() || theirs.is_none_or(|it| it == keys(listed));
        if is_of_this && (is_signed || db.policy()?.approval != Level::Signed && keeps_approvers) {
            return Ok(());
        }
        Err(Code::SignatureInvalid
            .because(format!(
                "the shared log, {}, was founded without the approval that this clone's rules demand",
                self.place
            ))
            .fix("a person runs `cleo share` to trust it, or `cleo share --new-epoch` to replace it from this clone"))
    }
}

fn config_on_default_branch(cx: &Query) -> Option<Config> {
    let (root, file) = (&cx.project.root, format!("{FOLDER}/config.toml"));
    let text = git::text_at(root, &default_branch::tip(root).ok()??.commit, &file)?;
    Config::parse(&text, file.as_ref()).ok()
}

fn lists_approvers(lines: &[u8]) -> bool {
    String::from_utf8_lossy(lines).contains(&format!("\"table\":\"{}\"", Approver::TABLE))
}

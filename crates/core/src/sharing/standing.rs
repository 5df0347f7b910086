//! How a clone stands to the shared log, for `cleo status`, the briefing, the desk and the doctor.

use std::fmt;
use std::path::Path;

use cleo_store::Form;

use super::folder::Folder;
use super::joining;
use crate::prelude::*;
use crate::system::default_branch;

results! {
    pub struct Sharing {
        pub remote: String,
        #[serde(rename = "ref")]
        pub reference: String,
        /// When the remote last answered.
        pub last_exchange: Option<Timestamp>,
        /// This clone's entries that the log does not have yet.
        pub provisional: usize,
        /// Entries that the log refused. They wait in the inbox.
        pub refused: usize,
        /// Why the last exchange failed.
        pub trouble: Option<String>,
    }
}

/// None for a project that is not shared.
pub fn of(cx: &Query) -> Result<Option<Sharing>> {
    if !super::is_on(cx.project, cx.db) {
        return Ok(None);
    }
    let (membership, contact) = (cx.db.membership()?, Folder::of(cx.project).contact());
    let place = joining::place(cx.project, membership.as_ref())?;
    let mut provisional = 0;
    for own in cx
        .db
        .work_after(membership.map_or(i64::MAX, |it| it.settled))?
    {
        provisional += usize::from(cx.db.leaving(&own, Form::Result)?.set.has_changes());
    }
    Ok(Some(Sharing {
        reference: place.reference(),
        remote: place.remote,
        last_exchange: contact.reached_at,
        provisional,
        refused: cx.db.refused_entries()?.len(),
        trouble: contact.hindrance().map(str::to_owned),
    }))
}

/// For a project that has a remote, and is not shared.
pub(crate) fn offer(cx: &Query) -> Option<String> {
    let could = cx.project.store_file().is_some() && !super::is_on(cx.project, cx.db);
    (could && has_remote(&cx.project.root)).then(|| {
        "A person can give every clone the same tasks, claims and approvals with `cleo share`."
            .into()
    })
}

fn has_remote(root: &Path) -> bool {
    default_branch::remotes(root).is_ok_and(|remotes| !remotes.is_empty())
}

impl Sharing {
    pub fn is_settled(&self) -> bool {
        self.provisional + self.refused == 0 && self.trouble.is_none()
    }
}

impl fmt::Display for Sharing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "through {}, ", self.remote)?;
        match self.last_exchange {
            Some(at) => write!(
                f,
                "last exchange {} ago",
                Timestamp::now().since(at).roughly()
            )?,
            None => write!(f, "no exchange yet")?,
        }
        if self.provisional > 0 {
            write!(f, "; {} provisional", counted(self.provisional, "change"))?;
        }
        if self.refused > 0 {
            write!(
                f,
                "; {} refused, see `cleo inbox`",
                counted(self.refused, "change")
            )?;
        }
        self.trouble
            .iter()
            .try_for_each(|cause| write!(f, "; {cause}"))
    }
}

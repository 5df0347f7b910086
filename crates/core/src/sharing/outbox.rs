//! Entries as files that go with a clone's commits, where it cannot push the log's ref.

use std::collections::HashSet;
use std::io::Read;
use std::path::Path;

use cleo_model::sharing::{Membership, OfferedEntry};
use cleo_store::{Changeset, Form, Mark};

use super::folder::{Folder, Notice};
use super::passing::{Source, attempt, pass};
use super::rebase::{READING_FILES, flag_late, keep_refused, refused};
use crate::prelude::*;
use crate::project::Project;
use crate::system::contents::{self, Contents};
use crate::system::{default_branch, files, git};

pub(super) const OUTBOX: &str = ".cleo/outbox";
const MOST_BYTES: u64 = 64 << 20;

fn file_of(entry: Uid) -> String {
    format!("{OUTBOX}/{entry}.json")
}

fn entry_of(file: &str) -> Option<Uid> {
    let name = file.strip_prefix(OUTBOX)?.strip_prefix('/')?;
    name.strip_suffix(".json")?.parse().ok()
}

/// With a remote of its own, the log may be private where the code is not.
fn is_open(root: &Path, membership: &Membership) -> bool {
    default_branch::remote(root).is_ok_and(|remote| remote == membership.place.remote)
}

/// Gives each unsent entry its file, and says whether this project has an outbox.
pub(super) fn fill(project: &Project, db: &Reader) -> Result<bool> {
    let Some(membership) = db.membership()?.filter(|it| is_open(&project.root, it)) else {
        return Ok(false);
    };
    let tracked = git::tracked(&project.root, OUTBOX)?;
    for own in db.work_after(membership.settled)? {
        let (name, leaving) = (file_of(own.uid), db.leaving(&own, Form::Offer)?.set);
        if !leaving.has_changes() || tracked.contains(&name) || db.was_offered(own.uid)? {
            continue;
        }
        // It is written again if a memory in it has been forgotten since.
        let (file, line) = (project.root.join(name), leaving.to_line() + "\n");
        if !std::fs::read(&file).is_ok_and(|written| written == line.as_bytes()) {
            files::create(&Folder::of(project).outbox_mark(), b"")?;
            files::write(&file, line.as_bytes())?;
        }
    }
    Ok(true)
}

/// Removes the files that were never committed, and whose entries have been sent or refused since.
pub(super) fn clear(project: &Project, db: &Reader) -> Result<()> {
    let names = files::names_in(&project.root.join(OUTBOX));
    let Some(membership) = db.membership()?.filter(|_| !names.is_empty()) else {
        return Ok(());
    };
    let unsent = unsent(db, &membership)?;
    let tracked = HashSet::<_>::from_iter(git::tracked(&project.root, OUTBOX)?);
    for file in names.iter().map(|name| format!("{OUTBOX}/{name}")) {
        let Some(entry) = entry_of(&file).filter(|it| !unsent.contains(it)) else {
            continue;
        };
        let is_refused = || Ok::<_, Error>(db.refused_entries()?.iter().any(|it| it.uid == entry));
        if !tracked.contains(&file) && (db.was_offered(entry)? || is_refused()?) {
            files::remove(&project.root.join(file))?;
        }
    }
    Ok(())
}

fn unsent(db: &Reader, membership: &Membership) -> Result<HashSet<Uid>> {
    let work = db.work_after(membership.settled)?;
    Ok(work.iter().map(|set| set.uid).collect())
}

/// An outbox's file on the remote's default branch.
pub(super) struct Offer {
    entry: Uid,
    content: Vec<u8>,
}

/// Those that the log has not seen, oldest first.
pub(super) fn offers(project: &Project, db: &Reader) -> Result<Vec<Offer>> {
    let root = &project.root;
    let membership = db.membership()?.filter(|it| is_open(root, it));
    let Some((membership, tip)) = membership.zip(default_branch::tip(root)?) else {
        return Ok(Vec::new());
    };
    let (own, mut blobs, mut offers) = (unsent(db, &membership)?, Contents::new(root), Vec::new());
    for (file, content) in contents::at_commit(root, &tip.commit, |it| entry_of(it).is_some())? {
        if let Some(entry) = entry_of(&file).filter(|entry| !own.contains(entry))
            && !db.was_offered(entry)?
        {
            let mut read = Vec::new();
            blobs.read(&file, &content, |blob| {
                blob.take(MOST_BYTES).read_to_end(&mut read)
            })?;
            offers.push(Offer {
                entry,
                content: read,
            });
        }
    }
    offers.sort_by_key(|offer| offer.entry);
    Ok(offers)
}

/// Makes each an entry of this store, or an item of the inbox. Either way it is not offered again.
pub(super) fn take(cx: &Mutation, offers: &[Offer]) -> Result<Vec<Notice>> {
    let (db, mut notices, mut ruins) = (cx.db, Vec::new(), cleo_store::Ruins::default());
    for Offer { entry, content } in offers {
        if !db.insert_if_new(&OfferedEntry { uid: *entry })? {
            continue;
        }
        let text = cleo_formats::text::decode(content).text;
        let (mut set, malformed) = match Changeset::from_line(text.as_bytes()) {
            Ok(set) => (set, None),
            Err(malformed) => (Changeset::new(cx.now(), &file_of(*entry)), Some(malformed)),
        };
        set.uid = *entry;
        let only_reads_files = set.operation.as_deref() == Some(READING_FILES);
        // Those operations mean something to a rebase.
        set.operation = set.operation.filter(|it| !it.starts_with("admin."));
        let admit = || {
            ruins
                .check(&set)
                .and_then(|()| pass(db, &set, Source::Outbox))
        };
        match malformed.map_or_else(|| attempt(db, admit), |it| Ok(Some(it)))? {
            None => db.seal_as(&set)?,
            Some(_) if only_reads_files => db.seal_as(&set)?,
            Some(refusal) => {
                ruins.add(db, &set)?;
                // Its author is not here to be told.
                notices.push(keep_refused(cx, &refused(cx, &set, &refusal))?.text.into());
            }
        }
    }
    flag_late(cx, [&db.changes_since(Mark::START)])?;
    Ok(notices)
}

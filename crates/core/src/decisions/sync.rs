//! Reading the repository's ADR files into the store.

use std::path::Path;

use cleo_formats::adr::{self, Record};
use cleo_model::approval::Level;
use cleo_model::decision::DecisionStatus;

use cleo_model::paths;

use super::carried::{self, Ends, Recorded};
use super::intake::{self, Paired, ids_at};
use super::proofs::{self, Claimed};
use super::{cascade, disagreement, govern, merged, mirror, replacing, ruling, text};
use crate::admin::approver_notes;
use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SYNC];

/// More decisions without a status get one warning together.
const MOST_UNSTATED_NAMED: usize = 3;

pub const SYNC: Operation<Sync, Synced> =
    Operation::mutate("admin.adr.sync", Tier::Lifecycle, sync)
        .help("Read the repository's ADR files, and rewrite those that are behind")
        .example(r#"{"dir":"docs/adr"}"#);

params! {
    pub struct Sync {
        /// A folder in the project, or a file that holds a log; it is remembered. Without it: the usual and the remembered ones.
        pub dir: Option<String>,
    }
}

results! {
    #[derive(Default)]
    pub struct Synced {
        pub folders: Vec<String>,
        /// The files that are decisions.
        pub total: usize,
        pub added: usize,
        /// Edited text that was taken in, or a file that moved.
        pub updated: usize,
        pub unchanged: usize,
        /// Files that were behind or missing, and were written from the store.
        pub rewritten: usize,
        pub drifted: Vec<DecisionId>,
        /// Their files claim a status that waits for a person.
        pub claimed: Vec<DecisionId>,
        pub skipped: usize,
        pub skipped_files: Vec<SkippedFile>,
    }

    pub struct SkippedFile {
        pub file: String,
        pub reason: String,
        /// It looks like a decision, and could not be read.
        pub is_record: bool,
    }
}

fn sync(cx: &Mutation, args: Sync) -> Result<Synced> {
    let folder = args
        .dir
        .map(|dir| folder_in_project(&cx.project.root, &dir))
        .transpose()?;
    sync_with_merges(cx, folder)
}

/// Under the policy `merged`, it also asks the remote.
pub(crate) fn sync_with_merges(cx: &Mutation, only: Option<String>) -> Result<Synced> {
    if cx.db.policy()?.approval != Level::Merged {
        return sync_all(cx, only);
    }
    // What the first pass finds waiting for a person may turn out to be merged.
    let first = cx.warning_only_if(|| sync_all(cx, only.clone()), |_| false)?;
    let approved = merged::approve(cx)?;
    let mut report = sync_all(cx, only)?;
    report.added = first.added;
    report.updated = (first.updated.max(approved)).min(report.total.saturating_sub(report.added));
    report.unchanged = report.total.saturating_sub(report.added + report.updated);
    report.rewritten += first.rewritten;
    Ok(report)
}

fn folder_in_project(root: &Path, dir: &str) -> Result<String> {
    let path = dunce::canonicalize(root.join(dir))
        .ok()
        .filter(|path| path.is_dir() || adr::Markup::of(dir).is_some());
    let path = path.ok_or_else(|| {
        Code::NotFound
            .because(format!("there is no folder {dir}"))
            .fix("give a folder from the project root")
    })?;
    let inside = path
        .strip_prefix(root)
        .map(|inside| paths::normalised(&inside.to_string_lossy()));
    inside.map_err(|_| {
        Code::InvalidInput
            .because(format!("{dir} is outside the project"))
            .fix("copy the log into the repository, and name that folder")
    })
}

pub(crate) fn sync_all(cx: &Mutation, only: Option<String>) -> Result<Synced> {
    approver_notes::take_in(cx, &cx.project.root)?;
    cx.importing(|| sync_folders(cx, only))
}

/// Reads the files as a sync does, for an act on what so far only they say. It writes none.
pub(super) fn take_in_checkout(cx: &Mutation) -> Result<Ends> {
    let (root, mut report) = (&cx.project.root, Synced::default());
    let take_in = || {
        let records = read_folders(cx, root, None, &mut report)?;
        let files = take_in_worktree(cx, &records, &mut report)?;
        Ok(carried::stated_ends(&files))
    };
    cx.warning_only_if(|| cx.importing(take_in), |_| false)
}

/// The same for a copy of the default branch's files, which lies in `root`.
pub(crate) fn take_in_default_branch(cx: &Mutation, root: &Path) -> Result<(Synced, Recorded)> {
    let mut report = Synced::default();
    let records = read_folders(cx, root, None, &mut report)?;
    let claims = claims_in(cx, root, &records);
    let files = take_in_all(cx, root, &records, &claims, &mut report)?;
    let ends = carried::stated_ends(&files);
    let recorded = Recorded { claims, ends };
    recorded.follow_acceptances(cx, &files)?;
    Ok((report, recorded))
}

fn sync_folders(cx: &Mutation, only: Option<String>) -> Result<Synced> {
    let (root, mut report) = (&cx.project.root, Synced::default());
    let records = read_folders(cx, root, only.clone(), &mut report)?;
    let files = take_in_worktree(cx, &records, &mut report)?;
    for file in &files {
        disagreement::compare_status(cx, file, &files, &mut report)?;
    }
    if only.is_none() {
        disagreement::regenerate(cx, &files, &mut report)?;
    }

    for unread in report.skipped_files.iter().filter(|file| file.is_record) {
        cx.warn(format!("{}: not read: {}", unread.file, unread.reason));
    }

    // What the default branch brought just before this call is part of what the caller pulled.
    if let Some(arrived) = cx.arrived().and_then(|it| it.kinds.get("decisions")) {
        report.added += arrived.added;
        report.updated += arrived.updated;
    }
    report.total = files.len();
    report.unchanged = report.total.saturating_sub(report.added + report.updated);
    report.skipped = report.skipped_files.len();
    Ok(report)
}

pub(super) fn claims_in(cx: &Query, root: &Path, records: &[Record]) -> Vec<Claimed> {
    let documents = records
        .iter()
        .map(|record| (record.file.as_str(), &record.document));
    proofs::gather(cx, root, documents)
}

fn take_in_worktree<'a>(
    cx: &Mutation,
    records: &'a [Record],
    report: &mut Synced,
) -> Result<Vec<Paired<'a>>> {
    let root = &cx.project.root;
    take_in_all(cx, root, records, &claims_in(cx, root, records), report)
}

/// All that files may change in the store without a person. It writes no file.
pub(super) fn take_in_all<'a>(
    cx: &Mutation,
    root: &Path,
    records: &'a [Record],
    claims: &[Claimed],
    report: &mut Synced,
) -> Result<Vec<Paired<'a>>> {
    let files = intake::pair(cx, root, records, claims)?;
    let is_unstated = |it: &&Record| {
        it.document
            .doubts
            .iter()
            .any(|doubt| doubt.starts_with(adr::NONE_STATED))
    };
    let unstated = records.iter().filter(is_unstated).count();
    let are_many_unstated = unstated > MOST_UNSTATED_NAMED;
    if are_many_unstated {
        cx.warn(format!(
            "{unstated} decisions state no status, and `cleo adr list` shows them as unknown; a person accepts them all with `cleo adr ratify --unknown`"
        ));
    }
    for file in &files {
        take_in(cx, root, file, are_many_unstated, report)?;
    }
    link(cx, &files)?;
    let claims = not_yet_in_log(cx.db, claims)?;
    govern::take_in(cx, &claims)?;
    apply_signatures(cx, &claims, &carried::stated_ends(&files))?;
    Ok(files)
}

/// In a shared log, an approval counts only in the entry that brings it.
fn not_yet_in_log(db: &Reader, claims: &[Claimed]) -> Result<Vec<Claimed>> {
    let mut new = Vec::new();
    for claim in claims {
        let text = claim.note.statement.as_ref().filter(|_| db.is_shared());
        let id = text.map(|text| cleo_model::digest::of_bytes(text.as_bytes()));
        if id
            .map(|id| db.approval(&id))
            .transpose()?
            .flatten()
            .is_none()
        {
            new.push(claim.clone());
        }
    }
    Ok(new)
}

/// The usual logs, and the file's own folder if it is in none of them.
pub(super) fn read_logs_with(cx: &Query, file: &str) -> Result<Vec<Record>> {
    let root = &cx.project.root;
    let mut folders = usual_folders(cx, root)?;
    if !(folders.iter()).any(|folder| folder.is_empty() || paths::is_under(file, folder)) {
        folders.push(file.rsplit_once('/').unwrap_or_default().0.to_owned());
    }
    read_logs(root, &folders, &mut Synced::default())
}

/// The configured, the remembered and the conventional ones.
pub fn usual_folders(cx: &Query, root: &Path) -> Result<Vec<String>> {
    with_known_folders(cx, adr::find_folders(root))
}

pub(crate) fn with_known_folders(cx: &Query, found: Vec<String>) -> Result<Vec<String>> {
    let configured = cx.project.config.adr_dir.iter().cloned();
    let mut folders = Vec::new();
    for folder in configured.chain(cx.db.adr_folders()?).chain(found) {
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    Ok(folders)
}

pub(super) fn read_folders(
    cx: &Mutation,
    root: &Path,
    only: Option<String>,
    report: &mut Synced,
) -> Result<Vec<Record>> {
    let wanted = only.map_or_else(|| usual_folders(cx, root), |folder| Ok(vec![folder]))?;
    let records = read_logs(root, &wanted, report)?;
    let mut remembered = cx.db.adr_folders()?;
    for folder in &report.folders {
        if !remembered.contains(folder) {
            remembered.push(folder.clone());
            cx.db.set_adr_folders(&remembered)?;
        }
    }
    Ok(records)
}

pub fn read_logs(root: &Path, wanted: &[String], report: &mut Synced) -> Result<Vec<Record>> {
    for folder in wanted {
        let is_covered = wanted
            .iter()
            .any(|other| other != folder && (other.is_empty() || paths::is_under(folder, other)));
        if !is_covered && !report.folders.contains(folder) && root.join(folder).exists() {
            report.folders.push(folder.clone());
        }
    }
    let log = adr::read_logs(root, &report.folders)?;
    report
        .skipped_files
        .extend(log.skipped.into_iter().map(|skipped| SkippedFile {
            file: skipped.file,
            reason: skipped.reason,
            is_record: skipped.is_record,
        }));
    Ok(log.records)
}

fn take_in(
    cx: &Mutation,
    root: &Path,
    file: &Paired,
    are_many_unstated: bool,
    report: &mut Synced,
) -> Result<()> {
    let Record {
        file: path,
        document,
        ..
    } = file.record;
    let mut decision = cx.db.decision(file.id)?;
    let bad_pattern = text::check_patterns(document).err();
    let bad_pattern = bad_pattern
        .filter(|error| !document.doubts.contains(&error.message) || decision.is_approved());
    let bad_pattern = bad_pattern.map(|error| error.to_string());
    let is_told = |doubt: &&String| !(are_many_unstated && doubt.starts_with(adr::NONE_STATED));
    let doubts = document.doubts.iter().filter(|_| !decision.is_approved());
    let doubts = doubts.filter(is_told);
    doubts
        .chain(&bad_pattern)
        .for_each(|doubt| cx.warn(format!("{}: {doubt}", file.record.place())));
    if file.is_new {
        report.added += 1;
        return Ok(());
    }

    // The default branch has yet to learn of a rename that was made here.
    let here = &cx.project.root;
    if root != here && decision.file != *path && here.join(&decision.file).exists() {
        return Ok(());
    }

    if intake::renew_marks(cx, &mut decision, document)? {
        cx.db.update(&decision)?;
    }
    let has_moved = decision.file != *path;
    if has_moved {
        let from = std::mem::replace(&mut decision.file, path.clone());
        cx.save(
            &decision,
            Event::DecisionEdited,
            json!({"file": path, "movedFrom": from}),
        )?;
    }
    if text::has_drifted(cx.db, &decision, document) {
        cx.warn(text::drift_warning(&decision));
        report.drifted.push(decision.id);
    }
    // Broken front matter hides `governs` and `forbid`, which must not vanish from the record for that.
    let is_readable = document.front_matter_error.is_none() && document.rule_error.is_none();
    let was_edited = is_readable && text::take_in(cx, &mut decision, document)?;
    text::reread(cx, &mut decision, document)?;

    let has_followed = mirror::follow(cx, &mut decision, document)?;
    report.updated += usize::from(has_moved || was_edited || has_followed);
    Ok(())
}

/// Takes in what files say replaces what, where that changes no status.
pub(super) fn link(cx: &Mutation, files: &[Paired]) -> Result<()> {
    for file in files {
        let decision = cx.db.decision(file.id)?;
        let olds = ids_at(files, &file.record.supersedes);
        let mut stated: Vec<_> = ids_at(files, &file.record.superseded_by)
            .into_iter()
            .map(|new| (file.id, new))
            .collect();

        if decision.status == DecisionStatus::Proposed {
            if file.record.document.front_matter_error.is_none() {
                let log = files.iter().map(|file| file.record);
                replacing::take_in(cx, &decision, file.record, &olds, log)?;
            }
        } else if decision.status != DecisionStatus::Rejected {
            stated.extend(olds.into_iter().map(|old| (old, file.id)));
        }

        for (old, new) in stated {
            let mut old = cx.db.decision(old)?;
            if old.status != DecisionStatus::Superseded || old.is_approved() {
                continue;
            }
            match cascade::refuse_cycle(cx.db, old.id, new) {
                Ok(()) => ruling::link(cx, &mut old, new)?,
                Err(cycle) => cx.warn(format!(
                    "{}: {}, so that link was left out",
                    file.record.file, cycle.message
                )),
            }
        }
    }
    Ok(())
}

fn apply_signatures(cx: &Mutation, claims: &[Claimed], ends: &Ends) -> Result<()> {
    for claim in claims.iter().filter(|claim| claim.says_signed()) {
        let approval = match Approval::proved_by(cx.db, &claim.note) {
            Ok(approval) => approval,
            Err(error) => {
                cx.warn(format!(
                    "{}: {}, so it approves nothing",
                    claim.file, error.message
                ));
                continue;
            }
        };
        approval.store(cx, Event::ApprovalImported, json!({"file": claim.file}))?;
        ruling::apply(cx, &approval)?;

        for subject in &approval.statement().subjects {
            let decision = cx
                .db
                .decision_by_uid(subject.uid)?
                .filter(|decision| !decision.is_approved());
            if let Some(decision) =
                decision.filter(|decision| !proofs::is_signed_text(claims, decision))
            {
                cx.warn(format!(
                    "{}: its text is not what {} signed, so the signature does not hold for it",
                    decision.file,
                    approval.record().by
                ));
            }
        }
        carried::reconcile(cx, &approval, ends)?;
    }
    Ok(())
}

//! Writing the store's word into the repository. Text that cleo did not write is never overwritten.

use std::path::{Component, Path};

use cleo_formats::adr::{self, ApprovalNote, Header, SuccessorLink};
use cleo_model::approval::{Action, ApprovalRecord, Level, Role};
use cleo_model::decision::{Decision, Dialect};

use super::text;
use super::view::view;
use crate::approval::read_statement;
use crate::checkout::elsewhere::belongs_elsewhere;
use crate::prelude::*;
use crate::sharing::came_from_elsewhere;

/// Holds the approvals that cannot stand in front matter.
pub const APPROVALS: &str = ".cleo/approvals";

/// A longer statement names so many records that repeating it in each one's file would swamp them.
const LONGEST_INLINE_STATEMENT: usize = 4 << 10;

const MOST_PAUSED_LISTED: usize = 1_000;

/// Writes the approval, and the files of the decisions that it names.
pub(super) fn publish(cx: &Mutation, approval: &Approval) -> Result<()> {
    let is_reconciling = approval.record().action == Action::Reconcile;
    let subjects = approval
        .statement()
        .subjects
        .iter()
        .filter(|subject| subject.hash.is_some());
    for subject in subjects {
        match cx.db.decision_by_uid(subject.uid)? {
            Some(decision) if is_reconciling && awaits_pull(cx, &decision) => {}
            Some(decision) => write(cx, &decision)?,
            None => {}
        }
    }
    if let Some((file, content)) = beside(cx, approval.record())? {
        cx.write_file(&file, content);
    }
    Ok(())
}

/// The shared log was quicker than git. Writing the file now would make the next pull fail.
fn awaits_pull(cx: &Query, decision: &Decision) -> bool {
    cx.db.is_shared()
        && text::in_file(cx, decision).is_none_or(|it| it.status != Some(decision.status))
}

/// Writes the decision's file again if it is lost or behind, and says whether it did.
/// What was done on another branch is left to git.
pub fn repair(cx: &Mutation, decision: &Decision) -> Result<bool> {
    if came_from_elsewhere(cx.db, decision)? {
        return Ok(false);
    }
    let content = renewed(cx, decision)?;
    write_unless_elsewhere(cx, content.map(|content| (decision.file.clone(), content)))
}

/// The same for an approval's own file.
pub(super) fn repair_beside(cx: &Mutation, record: &ApprovalRecord) -> Result<bool> {
    Ok(!came_from_elsewhere(cx.db, record)? && write_unless_elsewhere(cx, beside(cx, record)?)?)
}

/// For a path that came from elsewhere, since cleo will write to it.
pub(crate) fn check_path(file: &str) -> Result<()> {
    let is_plain =
        |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    if adr::Markup::of(file).is_some() && Path::new(file).components().all(is_plain) {
        return Ok(());
    }
    Err(Code::InvalidInput.because(format!(
        "\"{file:.200}\" is not the path of a markdown file in the project, nor of one in another markup that cleo reads"
    )))
}

fn write_unless_elsewhere(cx: &Mutation, file: Option<(String, Vec<u8>)>) -> Result<bool> {
    match file {
        Some((file, content)) if !belongs_elsewhere(cx, &file, &content)? => {
            cx.write_file(&file, content);
            Ok(true)
        }
        _ => Ok(false),
    }
}

pub fn note_file(folder: &str, record: &ApprovalRecord) -> String {
    let (date, action, id) = (record.at.date(), record.action, &record.id);
    format!("{folder}/{date}-{action}-{id:.12}.yaml")
}

/// The file that an approval lacks, if it is long, or names a file that must stay as it is.
fn beside(cx: &Query, record: &ApprovalRecord) -> Result<Option<(String, Vec<u8>)>> {
    let file = note_file(APPROVALS, record);
    // The branch itself is the record of a merge.
    if record.level == Level::Merged || cx.project.root.join(&file).exists() {
        return Ok(None);
    }
    let mut is_needed = record.statement.len() > LONGEST_INLINE_STATEMENT;
    for subject in read_statement(&record.statement)?.subjects {
        is_needed = is_needed
            || cx
                .db
                .decision_by_uid(subject.uid)?
                .is_some_and(|decision| decision.dialect == Dialect::Foreign);
    }
    if !is_needed {
        return Ok(None);
    }
    Ok(Some((
        file,
        adr::render_note(&note(cx.db, record)?)?.into(),
    )))
}

pub(crate) fn note(db: &Reader, record: &ApprovalRecord) -> Result<ApprovalNote> {
    let mut paused = Vec::new();
    for subject in read_statement(&record.statement)?.in_role(Role::Superseded) {
        let flags = db
            .decision_by_uid(subject.uid)?
            .map(|old| db.flags_of(old.id))
            .transpose()?;
        paused.extend(
            flags
                .iter()
                .flatten()
                .filter_map(|flag| flag.item_id.task())
                .map(|task| task.to_string()),
        );
    }
    paused.truncate(MOST_PAUSED_LISTED);
    Ok(ApprovalNote {
        paused,
        ..bare_note(record)
    })
}

/// Without the tasks that the act paused.
pub(crate) fn bare_note(record: &ApprovalRecord) -> ApprovalNote {
    ApprovalNote {
        paused: Vec::new(),
        action: record.action.to_string(),
        level: record.level.to_string(),
        by: record.by.clone(),
        at: record.at.to_string(),
        statement: Some(record.statement.clone()),
        signature: record.signature.clone(),
    }
}

/// Brings the status, links and approvals in the decision's file up to date, where an act is made.
pub(crate) fn write(cx: &Mutation, decision: &Decision) -> Result<()> {
    let (file, Some(content)) = (&decision.file, renewed(cx, decision)?) else {
        return Ok(());
    };
    // The shared log has the act, and a second copy of the file would conflict with the first.
    if cx.db.is_shared()
        && !cx.project.root.join(file).exists()
        && belongs_elsewhere(cx, file, &content)?
    {
        cx.warn(format!(
            "{file} is on another branch; once it is here, `cleo adr sync` brings it up to date"
        ));
    } else {
        cx.write_file(file, content);
    }
    Ok(())
}

/// None if the file is up to date. One that cannot take the news is a warning, since the store has it.
fn renewed(cx: &Mutation, decision: &Decision) -> Result<Option<Vec<u8>>> {
    let path = cx.project.root.join(&decision.file);
    let content = match (cx.read_file(&decision.file), decision.dialect) {
        (Ok(bytes), Dialect::Own) => updated_own(cx.db, decision, &bytes),
        (Ok(bytes), Dialect::Foreign) => updated_foreign(cx, decision, &bytes),
        (Err(_), Dialect::Own) if !path.exists() => {
            adr::render_as(&decision.file, &header(cx.db, decision)?, &decision.content)
                .map(|text| Some(text.into_bytes()))
        }
        (Err(error), _) => Err(error),
    };
    Ok(content.unwrap_or_else(|error| {
        cx.warn(format!(
            "{} was not updated: {}; put that right and run `cleo adr sync`",
            decision.file, error.message
        ));
        None
    }))
}

/// Whether writing its file anew would lose nothing, not even a key that cleo does not read.
pub(super) fn is_as_written(cx: &Query, decision: &Decision) -> Result<bool> {
    let written = adr::render_as(&decision.file, &header(cx.db, decision)?, &decision.content)?;
    let filed = cleo_formats::text::read(&cx.project.root.join(&decision.file))?.text;
    Ok(filed.trim_end().lines().eq(written.trim_end().lines()))
}

/// For a proposal whose file holds nothing that the store lacks.
pub(super) fn rewrite(cx: &Mutation, proposal: &Decision) -> Result<()> {
    let text = adr::render_as(&proposal.file, &header(cx.db, proposal)?, &proposal.content)?;
    cx.write_file(&proposal.file, text);
    Ok(())
}

fn header(db: &Reader, decision: &Decision) -> Result<Header> {
    let view = view(db, decision.id)?;
    let labels = |ids: &[DecisionId]| ids.iter().map(DecisionId::to_string).collect();
    let mut approvals = db.approvals_of(decision.uid)?;
    approvals.retain(|record| {
        record.statement.len() <= LONGEST_INLINE_STATEMENT && record.level != Level::Merged
    });

    Ok(Header {
        id: decision.id.to_string(),
        uid: decision.uid,
        title: decision.title.clone(),
        status: decision.status,
        date: decision
            .date
            .clone()
            .unwrap_or_else(|| decision.created_at.date()),
        consensus_manifest_id: decision.consensus_manifest_id.map(|id| id.to_string()),
        supersedes: labels(&view.supersedes),
        superseded_by: labels(&view.superseded_by),
        written: decision.written(),
        approvals: approvals
            .iter()
            .map(|record| note(db, record))
            .collect::<Result<_>>()?,
    })
}

fn updated_own(db: &Reader, decision: &Decision, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    let document = adr::parse(&decision.file, &cleo_formats::text::decode(bytes).text);
    let own = document.own.filter(|own| own.uid == decision.uid);
    let own = own.ok_or_else(|| {
        Code::FileError.because(format!(
            "its front matter does not give the uid {}",
            decision.uid
        ))
    })?;

    // The file may hold approvals given in other clones, which this store never took in.
    let mut header = header(db, decision)?;
    header.approvals.retain(|note| {
        !own.approvals
            .iter()
            .any(|known| known.statement == note.statement)
    });
    if header.approvals.is_empty() && document.status == Some(decision.status) {
        return Ok(None);
    }
    header.approvals = [own.approvals, header.approvals].concat();
    adr::update_header_in(&decision.file, bytes, &header).map(Some)
}

fn updated_foreign(cx: &Query, decision: &Decision, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    let (db, source) = (cx.db, text::source(cx, decision));
    let document = source.read(&cleo_formats::text::decode(bytes).text);
    if document.and_then(|it| it.status) == Some(decision.status) || !decision.is_approved() {
        return Ok(None);
    }
    let successors = db.decisions_among(&view(db, decision.id)?.superseded_by)?;
    let link = |successor: &Decision| SuccessorLink {
        label: name_in_log(successor),
        target: relative(&decision.file, &successor.file),
    };
    source
        .restate(
            bytes,
            decision.status,
            &successors.iter().map(link).collect::<Vec<_>>(),
        )
        .map(Some)
}

/// A path alone does not say which record of a file is meant.
fn name_in_log(decision: &Decision) -> String {
    match &decision.part {
        Some(part) if adr::OwnId::leading(part).is_some() => part.clone(),
        Some(_) => decision.title.clone(),
        None => decision.own_id.clone().unwrap_or(decision.id.to_string()),
    }
}

/// The path that leads from one file to another, both given from the project root.
pub(super) fn relative(from: &str, to: &str) -> String {
    let (from, to): (Vec<_>, Vec<_>) = (from.split('/').collect(), to.split('/').collect());
    let folders = &from[..from.len() - 1];
    let shared = folders.iter().zip(&to).take_while(|(a, b)| a == b).count();
    "../".repeat(folders.len() - shared) + &to[shared..].join("/")
}

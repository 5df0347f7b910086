//! The approvals that stand in the repository's files.

use std::collections::HashSet;

use cleo_formats::adr::{self, ApprovalNote, Document};
use cleo_model::approval::{Role, Statement};
use cleo_model::decision::Decision;

use super::projection::APPROVALS;
use super::text;
use crate::approval::read_statement;
use crate::prelude::*;
use crate::system::files;

/// What a file says was approved. Only its signature can make it count.
#[derive(Clone, Serialize, Deserialize)]
pub struct Claimed {
    pub file: String,
    pub note: ApprovalNote,
    pub statement: Option<Statement>,
}

impl Claimed {
    pub fn says_signed(&self) -> bool {
        self.note.signature.is_some()
            || self.note.level == cleo_model::approval::Level::Signed.to_string()
    }

    pub fn names(&self, uid: Uid, role: Role) -> bool {
        self.statement
            .iter()
            .flat_map(|statement| statement.in_role(role))
            .any(|subject| subject.uid == uid)
    }
}

/// Those in the documents' front matter and in files of their own: each once, oldest first.
pub fn gather<'a>(
    cx: &Query,
    root: &std::path::Path,
    documents: impl Iterator<Item = (&'a str, &'a Document)>,
) -> Vec<Claimed> {
    let mut notes = Vec::new();
    for (file, document) in documents {
        notes.extend(
            document
                .own
                .iter()
                .flat_map(|own| &own.approvals)
                .map(|note| (file.to_owned(), note.clone())),
        );
    }
    for name in files::names_in(&root.join(APPROVALS))
        .iter()
        .filter(|name| name.ends_with(".yaml"))
    {
        let file = format!("{APPROVALS}/{name}");
        match cleo_formats::text::read(&root.join(&file))
            .and_then(|read| adr::parse_note(&read.text))
        {
            Ok(note) => notes.push((file, note)),
            Err(error) => cx.warn(format!("{file}: {error}")),
        }
    }

    let mut seen = HashSet::new();
    notes.retain(|(_, note)| {
        note.statement.is_none() || seen.insert((note.statement.clone(), note.signature.clone()))
    });
    let claim = |(file, note): (String, ApprovalNote)| Claimed {
        statement: note
            .statement
            .as_deref()
            .and_then(|text| read_statement(text).ok()),
        file,
        note,
    };
    let mut claims: Vec<_> = notes.into_iter().map(claim).collect();
    claims.sort_by_key(|claim| claim.statement.as_ref().map(|statement| statement.at));
    claims
}

/// Whether a claim that says it is signed names its present text. After an amendment, only the last does.
pub(super) fn is_signed_text(claims: &[Claimed], decision: &Decision) -> bool {
    let hash = Some(decision.content_hash());
    let signed = claims.iter().filter(|claim| claim.says_signed());
    let mut subjects = signed
        .flat_map(|claim| &claim.statement)
        .flat_map(|it| &it.subjects);
    subjects.any(|subject| subject.uid == decision.uid && subject.hash == hash)
}

/// Warns of drift, and fails where a file claims a signature that does not hold for a decision
/// that has no person's approval in the store either.
pub fn verify_files(cx: &Query, decisions: &[Decision]) -> Result<()> {
    let read = |decision| Some((decision, text::in_file(cx, decision)?));
    let documents: Vec<(&Decision, Document)> = decisions.iter().filter_map(read).collect();
    for (decision, _) in documents
        .iter()
        .filter(|(decision, document)| text::has_drifted(cx.db, decision, document))
    {
        cx.warn(text::drift_warning(decision));
    }

    let by_file = documents
        .iter()
        .map(|(decision, document)| (decision.file.as_str(), document));
    let unconfirmed: Vec<_> = decisions
        .iter()
        .filter(|decision| decision.approval_level.is_some() && !decision.is_approved())
        .collect();
    for claim in gather(cx, &cx.project.root, by_file)
        .iter()
        .filter(|claim| claim.says_signed())
    {
        let subjects = || {
            claim
                .statement
                .iter()
                .flat_map(|statement| &statement.subjects)
        };
        let mut leaning = unconfirmed.iter().filter(|decision| {
            decision.file == claim.file || subjects().any(|subject| subject.uid == decision.uid)
        });

        let (decision, error) = match Approval::proved_by(cx.db, &claim.note) {
            Err(error) => (leaning.next(), error),
            Ok(_) => {
                let was_signed = |decision: &Decision| {
                    subjects().any(|subject| {
                        subject.uid == decision.uid && subject.hash == Some(decision.content_hash())
                    })
                };
                match leaning.find(|decision| !was_signed(decision)) {
                    Some(decision) => (
                        Some(decision),
                        Code::DigestMismatch.because("the signature is over another text"),
                    ),
                    None => continue,
                }
            }
        };
        match decision {
            Some(decision) => {
                let fix = format!(
                    "restore {} from git, or have a person read it and run `cleo adr ratify {}`",
                    decision.file, decision.id
                );
                return Err(error
                    .within(format!("{} ({})", decision.id, claim.file))
                    .fix(fix));
            }
            None => cx.warn(format!("{}: {}", claim.file, error.message)),
        }
    }
    Ok(())
}

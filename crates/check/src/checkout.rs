//! The decisions, approvals and approvers that the files of one revision hold.

use cleo_core::admin::approvers::{self, LIST_FILE};
use cleo_core::decisions::proofs::{self, Claimed};
use cleo_core::decisions::{intake, text};
use cleo_core::prelude::*;
use cleo_core::project::{Config, FOLDER};
use cleo_core::system::history::{self, Revision};
use cleo_formats::adr::{self, Document};
use cleo_model::decision::DecisionStatus;
use cleo_model::paths;

pub(super) struct Checkout {
    pub project_id: Uid,
    /// Their keys' fingerprints, in order.
    pub approvers: Vec<String>,
    pub decisions: Vec<Filed>,
    pub claims: Vec<Claimed>,
    folders: Vec<String>,
}

/// A decision as its file has it.
pub(super) struct Filed {
    pub uid: Uid,
    pub file: String,
    /// `ADR-003 "Use SQLite"`.
    pub name: String,
    /// What a command calls it.
    pub label: String,
    pub status: DecisionStatus,
    pub hash: String,
    pub document: Document,
}

impl Checkout {
    /// With a `base`, the project's id and the folders that the base has are kept.
    pub fn at(cx: &Query, revision: &Revision, base: Option<&Self>) -> Result<Self> {
        let scratch = tempfile::tempdir()
            .map_err(|cause| Error::file("create", &std::env::temp_dir(), cause))?;
        let (root, copy) = (&cx.project.root, scratch.path());
        history::export(root, revision, |path| paths::is_under(path, FOLDER), copy)?;
        let config = Config::read(&copy.join(FOLDER).join("config.toml"))
            .unwrap_or_else(|_| cx.project.config.clone());

        let mut folders: Vec<_> = config
            .adr_dir
            .into_iter()
            .chain(cx.db.adr_folders()?)
            .collect();
        folders.extend(base.iter().flat_map(|base| base.folders.clone()));
        let may_be_decision = |path: &str| {
            let lower = path.to_lowercase();
            let has_usual_name = lower.contains("adr") || lower.contains("decision");
            let is_text = [".md", ".markdown", ".mdx", ".adr-dir", ".toml", ".yml"]
                .iter()
                .any(|ending| lower.ends_with(ending));
            is_text
                && (has_usual_name
                    || folders
                        .iter()
                        .any(|folder| folder.is_empty() || paths::is_under(path, folder)))
        };
        history::export(root, revision, may_be_decision, copy)?;
        folders.extend(adr::find_folders(copy));
        folders.sort();
        folders.dedup();

        let project_id = base.map_or(config.project_id, |base| base.project_id);
        let mut records = Vec::new();
        for folder in folders.iter().filter(|folder| copy.join(folder).is_dir()) {
            records.extend(adr::read_log(copy, folder)?.records);
        }
        records.sort_by(|a, b| a.file.cmp(&b.file));
        records.dedup_by(|a, b| a.file == b.file);

        let claims = proofs::gather(
            cx,
            copy,
            records
                .iter()
                .map(|record| (record.file.as_str(), &record.document)),
        );
        let uids = intake::identify(copy, project_id, &records, &[], &claims);
        let list = cleo_formats::text::read(&copy.join(LIST_FILE))
            .map(|read| read.text)
            .unwrap_or_default();
        let mut approvers: Vec<_> = approvers::parse_list(&list)
            .0
            .iter()
            .map(|listed| listed.fingerprint().to_owned())
            .collect();
        approvers.sort();

        let decisions = records
            .into_iter()
            .zip(uids)
            .map(|(record, uid)| Filed::new(record, uid))
            .collect();
        Ok(Self {
            project_id,
            approvers,
            decisions,
            claims,
            folders,
        })
    }

    /// The same decision: by its uid or, for a file without one that moved, by its text.
    pub fn find(&self, wanted: &Filed) -> Option<&Filed> {
        let by_text = |filed: &&Filed| wanted.document.own.is_none() && filed.hash == wanted.hash;
        self.decisions
            .iter()
            .find(|filed| filed.uid == wanted.uid)
            .or_else(|| self.decisions.iter().find(by_text))
    }
}

impl Filed {
    fn new(record: adr::Record, uid: Uid) -> Self {
        let adr::Record {
            file,
            number,
            document,
            ..
        } = record;
        let id = number.map(<DecisionId as cleo_model::Numbered>::from_number);
        let label = id.map_or("ADR".into(), |id| id.to_string());
        Self {
            name: format!("{label} \"{}\"", document.title),
            label,
            status: document.status.unwrap_or(DecisionStatus::Proposed),
            hash: text::hash_of(&document),
            uid,
            file,
            document,
        }
    }
}

//! The decisions as the repository's files show them. The store gives only their ids, and which are approved.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use cleo_core::calling::{Cleo, Query};
use cleo_core::decisions::chains::{Chain, Chained, Relations, Succession};
use cleo_core::decisions::filed::{self, Amends, Filed};
use cleo_core::decisions::{proofs, text};
use cleo_formats::adr::Document;
use cleo_model::approval::Role;
use cleo_model::decision::DecisionStatus;
use cleo_model::prose::clipped;
use cleo_model::{Code, DecisionId, Result};
use maud::{Markup, html};

use crate::web::parts;
use crate::web::repository::Repository;

pub struct Log {
    pub entries: BTreeMap<DecisionId, Entry>,
    pub by_file: HashMap<String, DecisionId>,
    pub warnings: Vec<String>,
    relations: Relations,
}

pub struct Entry {
    pub id: DecisionId,
    pub file: String,
    pub document: Document,
    /// Only its file says that it is accepted.
    pub awaits_ratifying: bool,
    pub replaces: Vec<DecisionId>,
    pub replaced_by: Vec<DecisionId>,
    pub amends: Vec<DecisionId>,
    pub amended_by: Vec<DecisionId>,
}

impl Entry {
    pub fn badges(&self) -> Markup {
        html! {
            (parts::status(self.standing()))
            @if self.awaits_ratifying { " " (parts::status("not_ratified")) }
        }
    }

    /// One word for a badge. The file's own words stand on its page.
    pub fn standing(&self) -> String {
        match self.document.status {
            Some(DecisionStatus::Accepted) if self.document.is_partly_superseded => {
                "partly_superseded".into()
            }
            Some(status) => status.to_string(),
            None => match self.document.status_in_own_words() {
                Some(said) => clipped(&said, 20),
                None => "no_status".into(),
            },
        }
    }
}

impl Log {
    pub fn of(cleo: &Cleo, repository: &Repository) -> Result<Self> {
        let all = cleo.read(filed::all)?;
        let left_out = |file: &str, why: &str| format!("{file} is not published: {why}");
        let unread = all.unread.iter().map(|it| left_out(&it.file, &it.reason));
        let (mut files, mut warnings) = (Vec::new(), Vec::from_iter(unread));
        for filed in all.decisions {
            match repository.find(&filed.record.file)? {
                Some(_) => files.push(filed),
                None => warnings.push(left_out(&filed.record.file, "git ignores it")),
            }
        }
        warnings.dedup();

        let texts = files.iter().map(|it| {
            let Filed { id, record, .. } = it;
            let is_alone = record.document.part.is_none();
            let text = if is_alone {
                &record.text
            } else {
                &record.document.body
            };
            (*id, record.file.as_str(), text.as_str())
        });
        let amendments = filed::amendments(texts);
        let successions = successions(&files);
        let approved = cleo.read(|cx| {
            warnings.extend(files.iter().filter_map(|it| disagreement(cx, it)));
            Ok(approved(cx, &files))
        })?;

        let entry = |filed: Filed| Entry {
            id: filed.id,
            awaits_ratifying: filed.record.document.status == Some(DecisionStatus::Accepted)
                && !approved.contains(&filed.id),
            file: filed.record.file,
            document: filed.record.document,
            replaces: Vec::new(),
            replaced_by: Vec::new(),
            amends: Vec::new(),
            amended_by: Vec::new(),
        };
        let mut entries: BTreeMap<_, _> = files.into_iter().map(|it| (it.id, entry(it))).collect();
        for link in successions.iter().filter(|link| link.in_effect) {
            entries
                .entry(link.old_id)
                .and_modify(|old| old.replaced_by.push(link.new_id));
            entries
                .entry(link.new_id)
                .and_modify(|new| new.replaces.push(link.old_id));
        }
        for &Amends { old_id, new_id } in &amendments {
            entries
                .entry(old_id)
                .and_modify(|old| old.amended_by.push(new_id));
            entries
                .entry(new_id)
                .and_modify(|new| new.amends.push(old_id));
        }
        Ok(Self {
            by_file: entries
                .values()
                .rev()
                .map(|it| (it.file.clone(), it.id))
                .collect(),
            entries,
            warnings,
            relations: Relations::new(successions, amendments),
        })
    }

    /// Chains come before single decisions, and then the newest.
    pub fn chains(&self) -> Result<Vec<Chain>> {
        let mut groups = self
            .relations
            .groups(self.entries.keys().rev().copied().collect());
        groups.sort_by_key(|group| group.len() == 1);
        let node = |id| {
            let entry = self.entries.get(&id);
            let entry = entry.ok_or_else(|| Code::NotFound.because(format!("there is no {id}")))?;
            Ok(Chained {
                id,
                title: entry.document.title.clone(),
                status: entry.document.status.unwrap_or(DecisionStatus::Proposed),
                resting: BTreeMap::new(),
                awaits_reconciling: false,
            })
        };
        groups
            .into_iter()
            .map(|group| self.relations.chain(group, node))
            .collect()
    }
}

/// Either side may state one. What a rejected proposal meant to replace is left out.
fn successions(files: &[Filed]) -> Vec<Succession> {
    use DecisionStatus::*;
    let statuses: HashMap<_, _> = files
        .iter()
        .map(|it| (it.id, it.record.document.status))
        .collect();
    let mut stated = BTreeSet::new();
    for file in files {
        stated.extend(file.supersedes.iter().map(|old| (*old, file.id)));
        stated.extend(file.superseded_by.iter().map(|new| (file.id, *new)));
    }
    let succession = |(old_id, new_id)| {
        let status = *statuses.get(&old_id).and(statuses.get(&new_id))?;
        (status != Some(Rejected)).then_some(Succession {
            old_id,
            new_id,
            in_effect: status != Some(Proposed),
        })
    };
    stated.into_iter().filter_map(succession).collect()
}

/// By the store, or by a committed approval, which is all that a fresh clone has of a typed one.
fn approved(cx: &Query, files: &[Filed]) -> HashSet<DecisionId> {
    let documents = (files.iter()).map(|it| (it.record.file.as_str(), &it.record.document));
    let claims = proofs::gather(cx, &cx.project.root, documents);
    let statements = claims.iter().flat_map(|claim| &claim.statement);
    let accepted = statements.flat_map(|statement| statement.in_role(Role::Accepted));
    let accepted = HashSet::<_>::from_iter(accepted.map(|subject| subject.uid));
    let is_approved = |filed: &&Filed| {
        let (own, stored) = (filed.record.document.own.as_ref(), filed.stored.as_ref());
        let uid = own.map(|it| it.uid).or(stored.map(|it| it.uid));
        stored.is_some_and(|it| it.is_approved()) || uid.is_some_and(|it| accepted.contains(&it))
    };
    files.iter().filter(is_approved).map(|it| it.id).collect()
}

fn disagreement(cx: &Query, filed: &Filed) -> Option<String> {
    let stored = filed
        .stored
        .as_ref()
        .filter(|stored| stored.is_approved())?;
    let (file, document) = (&filed.record.file, &filed.record.document);
    (document.status != Some(stored.status) || text::has_drifted(cx.db, stored, document)).then(|| {
        format!("{file} is published as it reads, which is not what a person approved; see `cleo adr show {}`", filed.id)
    })
}

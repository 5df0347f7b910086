//! Which of a record's words are indexed.

use cleo_model::Result;
use cleo_model::actor::Actor;
use cleo_model::decision::Decision;
use cleo_model::manifest::{ManifestEntry, agent_type};
use cleo_model::spec::Spec;
use cleo_model::task::{Note, Task};

use super::{SearchKind, Searchable, Texts};
use crate::transaction::Reader;

const PARAGRAPH: &str = "\n\n";

impl Searchable for Decision {
    const KIND: SearchKind = SearchKind::Decision;

    fn texts(&self) -> Texts {
        let tags = [self.keywords.join(" "), self.governs.join(" ")].join(" ");
        let body = [self.summary.as_str(), &self.content].join(PARAGRAPH);
        [self.title.clone(), tags, body]
    }
}

impl Searchable for Task {
    const KIND: SearchKind = SearchKind::Task;

    fn texts(&self) -> Texts {
        let body = [self.description.clone(), self.acceptance.join(" ")];
        let tags = [self.labels.join(" "), self.files.join(" ")].join(" ");
        [self.title.clone(), tags, body.join(PARAGRAPH)]
    }

    fn all_texts(&self, db: &Reader) -> Result<Texts> {
        let [title, tags, mut body] = self.texts();
        for note in db.notes(self.id)?.into_iter().filter(is_searched) {
            body.extend([PARAGRAPH, &note.text]);
        }
        Ok([title, tags, body])
    }
}

/// The engine's notes only repeat a flag.
pub(super) fn is_searched(note: &Note) -> bool {
    note.author != Actor::engine().name
}

impl Searchable for Spec {
    const KIND: SearchKind = SearchKind::Spec;

    fn texts(&self) -> Texts {
        [self.title.clone(), String::new(), self.content.clone()]
    }
}

impl Searchable for ManifestEntry {
    const KIND: SearchKind = SearchKind::Research;

    fn texts(&self) -> Texts {
        // These only repeat a decision or a specification, which is found itself.
        let is_a_pointer = match self.agent_type.as_str() {
            agent_type::SPECIFICATION => self.file.is_empty(),
            agent_type::DECISION => self.title.starts_with("ADR: "),
            _ => self.from_draft,
        };
        if is_a_pointer {
            return Texts::default();
        }

        let votes = self.consensus.iter().flat_map(|consensus| &consensus.votes);
        let mut body = self.findings.clone();
        body.extend(votes.map(|vote| format!("{}: {}", vote.option, vote.rationale)));
        let tags = format!("{} {}", self.topics.join(" "), self.file);
        [self.title.clone(), tags, body.join(PARAGRAPH)]
    }
}

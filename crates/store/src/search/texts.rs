//! Which of a record's words are indexed.

use cleo_model::Result;
use cleo_model::actor::Actor;
use cleo_model::decision::Decision;
use cleo_model::manifest::{ManifestEntry, agent_type};
use cleo_model::spec::Spec;
use cleo_model::task::Task;

use super::{SearchKind, Searchable, Texts};
use crate::transaction::Reader;

const PARAGRAPH: &str = "\n\n";

impl Searchable for Decision {
    const KIND: SearchKind = SearchKind::Decision;

    fn texts(&self, _: &Reader) -> Result<Texts> {
        let tags = [self.keywords.join(" "), self.governs.join(" ")].join(" ");
        let body = [self.summary.as_str(), &self.content].join(PARAGRAPH);
        Ok([self.title.clone(), tags, body])
    }
}

impl Searchable for Task {
    const KIND: SearchKind = SearchKind::Task;

    fn texts(&self, db: &Reader) -> Result<Texts> {
        let mut body = vec![self.description.clone(), self.acceptance.join(" ")];
        // Whoever adds a note raises the version, but for the engine, whose notes only repeat a flag.
        if self.version > 1 {
            let (notes, engine) = (db.notes(self.id)?.into_iter(), Actor::engine().name);
            let written = notes.filter(|note| note.author != engine);
            body.extend(written.map(|note| note.text));
        }
        let tags = [self.labels.join(" "), self.files.join(" ")].join(" ");
        Ok([self.title.clone(), tags, body.join(PARAGRAPH)])
    }
}

impl Searchable for Spec {
    const KIND: SearchKind = SearchKind::Spec;

    fn texts(&self, _: &Reader) -> Result<Texts> {
        Ok([self.title.clone(), String::new(), self.content.clone()])
    }
}

impl Searchable for ManifestEntry {
    const KIND: SearchKind = SearchKind::Research;

    fn texts(&self, _: &Reader) -> Result<Texts> {
        // These only repeat a decision or a specification, which is found itself.
        let is_a_pointer = match self.agent_type.as_str() {
            agent_type::SPECIFICATION => self.file.is_empty(),
            agent_type::DECISION => self.title.starts_with("ADR: "),
            _ => self.from_draft,
        };
        if is_a_pointer {
            return Ok(Texts::default());
        }

        let votes = self.consensus.iter().flat_map(|consensus| &consensus.votes);
        let mut body = self.findings.clone();
        body.extend(votes.map(|vote| format!("{}: {}", vote.option, vote.rationale)));
        let tags = format!("{} {}", self.topics.join(" "), self.file);
        Ok([self.title.clone(), tags, body.join(PARAGRAPH)])
    }
}

//! The tasks taken together. Each is read once, and each link is followed once.

use std::collections::{BTreeMap, HashMap, HashSet};

use cleo_core::admit::graph::Waiting;
use cleo_core::prelude::*;
use cleo_formats::trackers::{ForeignLink, LinkKind};
use cleo_model::board::Card;
use cleo_model::digest;
use cleo_model::journal::Entity;
use cleo_model::lint::{Finding, Rule};
use cleo_model::origin::UNLINKED;
use cleo_model::task::{Relation, Task, TaskType};

pub(super) const BRING_THEM_IN: &str =
    "if the other tool still has them, import them too; else this stays as history";

#[derive(Default)]
pub(super) struct Graph {
    cards: BTreeMap<TaskId, Card>,
    ids: HashMap<Uid, TaskId>,
    /// The open tasks, by a hash of their parent and their words.
    namesakes: HashMap<String, Vec<TaskId>>,
    dependencies: Vec<(TaskId, TaskId)>,
    related: HashSet<(TaskId, TaskId)>,
}

/// An agent's own workflow steps repeat, and are left behind by design.
fn is_open_work(card: &Card) -> bool {
    !card.status.is_terminal() && !card.ephemeral
}

impl Graph {
    pub fn read(db: &Reader, mut visit: impl FnMut(&Task)) -> Result<Self> {
        let mut graph = Self {
            dependencies: db.all_dependencies()?,
            ..Self::default()
        };
        graph.dependencies.sort();

        db.each(|task: Task| {
            visit(&task);
            let card = Card::from(&task);
            if is_open_work(&card) {
                let words =
                    digest::of_json(&(task.parent, task.title.to_lowercase(), task.description));
                graph.namesakes.entry(words).or_default().push(card.id);
            }
            graph.ids.insert(task.uid, card.id);
            graph.cards.insert(card.id, card);
            Ok(())
        })?;
        db.each(
            |Relation {
                 task_id, other_id, ..
             }| {
                graph
                    .related
                    .extend([(task_id, other_id), (other_id, task_id)]);
                Ok(())
            },
        )?;
        Ok(graph)
    }

    pub fn has(&self, id: TaskId) -> bool {
        self.cards.contains_key(&id)
    }

    pub fn examine(&self, db: &Reader) -> Result<Vec<Finding>> {
        let mut findings = self.unmade_links(db)?;
        findings.extend(self.duplicates());
        findings.extend(self.dead_dependencies());
        findings.extend(self.cycles());
        findings.extend(self.orphans());
        findings.extend(self.open_children());
        Ok(findings)
    }

    fn unmade_links(&self, db: &Reader) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for original in db.task_originals_with(UNLINKED)? {
            let links = original
                .fields
                .get(UNLINKED)
                .map(Vec::<ForeignLink>::deserialize);
            let (Some(&id), Some(Ok(links))) = (self.ids.get(&original.uid), links) else {
                continue;
            };
            for ForeignLink { kind, to } in links {
                let aliases = db.aliases_named(&to)?.into_iter();
                let mut tasks = aliases.filter(|alias| alias.entity == Entity::Task);
                let (why, fix) = match tasks.find_map(|alias| self.ids.get(&alias.uid)) {
                    None => ("there is no such task".to_owned(), BRING_THEM_IN),
                    Some(other) if self.is_linked(id, kind, *other) => continue,
                    Some(other) => (
                        format!("that is {other}, but the link was not made"),
                        "import the file again, which makes the link or says why it cannot",
                    ),
                };
                findings.push(Rule::DanglingLink.broken(
                    id,
                    format!("{kind} {to:.100}: {why}"),
                    fix,
                ));
            }
        }
        Ok(findings)
    }

    fn is_linked(&self, id: TaskId, kind: LinkKind, other: TaskId) -> bool {
        match kind {
            LinkKind::ChildOf => self
                .cards
                .get(&id)
                .is_some_and(|card| card.parent == Some(other)),
            LinkKind::DependsOn => self.dependencies.binary_search(&(id, other)).is_ok(),
            _ => self.related.contains(&(id, other)),
        }
    }

    fn duplicates(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for ids in self.namesakes.values() {
            let Some(&first) = ids.iter().min() else {
                continue;
            };
            let is_unexplained =
                |id: &&TaskId| **id != first && !self.related.contains(&(**id, first));
            findings.extend(ids.iter().filter(is_unexplained).map(|id| {
                let fix =
                    format!("cancel one, or say how they differ: cleo update {id} --title TITLE");
                Rule::Duplicate.broken(id, format!("it says the same as {first}"), fix)
            }));
        }
        findings
    }

    fn dead_dependencies(&self) -> impl Iterator<Item = Finding> {
        self.dependencies.iter().filter_map(|(id, on)| {
            let (waiting, status) = (self.cards.get(id)?, self.cards.get(on)?.status);
            (is_open_work(waiting) && status.is_terminal() && !status.meets_dependency()).then(
                || {
                    let fix = format!("cleo update {id} --remove-depends {on}");
                    Rule::DeadDependency.broken(
                        id,
                        format!("it waits for {on}, which is {status}"),
                        fix,
                    )
                },
            )
        })
    }

    fn cycles(&self) -> Vec<Finding> {
        let parents = self
            .cards
            .values()
            .filter_map(|card| Some((card.id, card.parent?)));
        let (mut waiting, mut edges) = (Waiting::default(), Vec::new());
        for edge in parents {
            waiting.add_parent(edge, Some(edges.len() as u32));
            edges.push((edge, LinkKind::ChildOf));
        }
        for &edge in &self.dependencies {
            waiting.add_dependency(edge, Some(edges.len() as u32));
            edges.push((edge, LinkKind::DependsOn));
        }

        let finding = |(place, refusal): (u32, String)| {
            let ((id, other), kind) = edges[place as usize];
            let fix = match kind {
                LinkKind::ChildOf => format!("move {id} out of {other} with `cleo update`"),
                _ => format!("cleo update {id} --remove-depends {other}"),
            };
            let steps = refusal.rsplit(": ").next().unwrap_or_default();
            Rule::Cycle.broken(id, format!("it waits for itself: {steps}"), fix)
        };
        waiting.cut_cycles().into_iter().map(finding).collect()
    }

    fn orphans(&self) -> impl Iterator<Item = Finding> {
        let is_orphan = |card: &&Card| {
            card.kind == TaskType::Subtask && card.parent.is_none() && is_open_work(card)
        };
        self.cards
            .values()
            .filter(is_orphan)
            .map(|Card { id, .. }| {
                let fix = format!("cleo update {id} --parent TASK, or --type task");
                Rule::Orphan.broken(id, "it is a subtask of nothing", fix)
            })
    }

    fn open_children(&self) -> impl Iterator<Item = Finding> {
        let mut children = BTreeMap::<_, Vec<_>>::new();
        for card in self.cards.values().filter(|card| is_open_work(card)) {
            let parent = card.parent.and_then(|parent| self.cards.get(&parent));
            if let Some(parent) = parent.filter(|parent| parent.status.is_terminal()) {
                children
                    .entry((parent.id, parent.status))
                    .or_default()
                    .push(card.id);
            }
        }
        children.into_iter().map(|((id, status), open)| {
            let message = format!(
                "it is {status}, and these are open under it: {}",
                joined(open)
            );
            Rule::OpenChildren.broken(
                id,
                message,
                "finish, cancel or move them, or reopen their parent",
            )
        })
    }
}

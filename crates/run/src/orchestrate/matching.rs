//! Matching a task with a protocol, and with skills.

use std::collections::{HashMap, HashSet};

use cleo_core::prelude::*;
use cleo_model::task::{Protocol, Task};
use cleo_model::{Keyword, terms};

use super::protocols::{Triggers, Words};
use super::skills::Skill;

pub(super) struct Chooser {
    triggers: Triggers,
    of_parents: HashMap<TaskId, Protocol>,
}

impl Chooser {
    pub fn new(db: &Reader, tasks: &[&Task]) -> Result<Self> {
        let parents: HashSet<_> = tasks.iter().filter_map(|task| task.parent).collect();
        let parents = db.tasks_among(&Vec::from_iter(parents))?.into_iter();
        Ok(Self {
            triggers: Triggers::new(),
            of_parents: parents
                .filter_map(|it| Some((it.id, it.protocol?)))
                .collect(),
        })
    }

    /// With the reason.
    pub fn choose(&self, task: &Task) -> (Protocol, String) {
        let by_label = |label: &String| Protocol::parse(label).ok();
        if let Some(own) = task.protocol {
            (own, "the task names it".into())
        } else if let Some(labelled) = task.labels.iter().find_map(by_label) {
            (labelled, "the task has it as a label".into())
        } else if let Some((protocol, phrase)) = self.triggers.fired_by(&task.title) {
            (protocol, format!("the title says \"{phrase}\""))
        } else if let Some(inherited) = task.parent.and_then(|id| self.of_parents.get(&id)) {
            (*inherited, "the task's parent names it".into())
        } else {
            (Protocol::Implementation, "nothing calls for another".into())
        }
    }
}

/// The strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Match {
    Protocol,
    Label,
    Title,
    Description,
    Subject,
}

/// A task's words, as skills are matched against them.
pub(super) struct Wording {
    labels: Vec<Words>,
    title: Words,
    description: Words,
    subject: Vec<String>,
}

impl Wording {
    pub fn of(task: &Task) -> Self {
        Self {
            labels: task.labels.iter().map(|label| Words::of(label)).collect(),
            title: Words::of(&task.title),
            description: Words::of(&task.description),
            subject: terms::of_query(&task.title),
        }
    }

    pub fn calls_for(&self, skill: &Skill) -> Option<(Match, String)> {
        let phrases = std::iter::once(&skill.name).chain(&skill.triggers);
        let phrases: Vec<_> = phrases.map(|text| (text, Words::of(text))).collect();
        let (name_or_trigger, trigger) = (&phrases[..], &phrases[1..]);
        let find = |among: &[(&String, Words)], is_there: &dyn Fn(&Words) -> bool| {
            let found = among.iter().find(|(_, words)| is_there(words));
            found.map(|(text, _)| (*text).clone())
        };

        if let Some(label) = find(name_or_trigger, &|it| self.labels.contains(it)) {
            Some((Match::Label, format!("the task has the label {label}")))
        } else if let Some(phrase) = find(name_or_trigger, &|it| self.title.has(it)) {
            Some((Match::Title, format!("the title says \"{phrase}\"")))
        } else if let Some(phrase) = find(trigger, &|it| self.description.has(it)) {
            let reason = format!("the description says \"{phrase}\"");
            Some((Match::Description, reason))
        } else {
            // Most skills list no triggers, and say in their description when to use them.
            let described = terms::of(&skill.description);
            let shared = self.subject.iter().filter(|it| described.contains(it));
            let shared = shared.count();
            (shared >= 2 && 2 * shared >= self.subject.len()).then(|| {
                let reason = format!("its description has {shared} words of the title");
                (Match::Subject, reason)
            })
        }
    }
}

//! The built-in protocols and the project's own skills, and which of them apply to a task.

use std::collections::HashSet;

use cleo_core::prelude::*;
use cleo_formats::skill;
use cleo_model::task::{Protocol, Task};
use cleo_model::{Keyword, nearest};

use super::matching::{Chooser, Match, Wording};
use super::protocols;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&LIST, &SHOW, &DISPATCH];

pub const LIST: Operation<List, Page<Skill>> =
    Operation::query("tools.skill.list", Tier::Rare, list)
        .help("The built-in protocols and the project's SKILL.md files");

pub const SHOW: Operation<Show, SkillText> = Operation::query("tools.skill.show", Tier::Rare, show)
    .help("One protocol or skill, with its text")
    .example(r#"{"name":"adr"}"#);

pub const DISPATCH: Operation<Dispatch, Dispatched> =
    Operation::query("tools.skill.dispatch", Tier::Rare, dispatch)
        .help("The protocol and the skills for a task, at most three, each with its reason")
        .example(r#"{"taskId":"T002"}"#);

/// With the protocol.
const MOST_ACTIVE: usize = 3;
const MOST_SKILLS: usize = 1_000;

params! {
    pub struct List {
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }

    pub struct Show {
        pub name: String,
    }

    pub struct Dispatch {
        pub task_id: TaskId,
        /// In place of the task's own.
        pub protocol: Option<Protocol>,
    }
}

results! {
    pub struct Skill {
        pub name: String,
        pub description: String,
        pub triggers: Vec<String>,
        /// From the project root; none for a built-in protocol.
        pub file: Option<String>,
    }

    pub struct SkillText {
        #[serde(flatten)]
        pub skill: Skill,
        pub text: String,
    }

    pub struct Active {
        #[serde(flatten)]
        pub skill: Skill,
        pub reason: String,
        #[serde(skip)]
        pub(super) text: String,
    }

    pub struct Dispatched {
        pub protocol: Protocol,
        /// The protocol first.
        pub skills: Vec<Active>,
    }
}

fn list(cx: &Query, args: List) -> Result<Page<Skill>> {
    let skills = all(cx).into_iter().map(|found| found.skill).collect();
    Ok(Page::cut(skills, window(args.limit, args.offset)?))
}

fn show(cx: &Query, args: Show) -> Result<SkillText> {
    let skills = all(cx);
    let found = skills.iter().find(|it| it.is_called(&args.name));
    found.cloned().ok_or_else(|| {
        let names = skills.iter().map(|it| it.skill.name.as_str());
        let guess = nearest(&args.name, names).map(|meant| format!("did you mean {meant}? "));
        Code::NotFound
            .because(format!("there is no skill \"{:.80}\"", args.name))
            .fix(guess.unwrap_or_default() + "`cleo skill list` lists them all")
    })
}

fn dispatch(cx: &Query, args: Dispatch) -> Result<Dispatched> {
    for_task(cx, &cx.db.task(args.task_id)?, args.protocol)
}

pub(super) fn for_task(cx: &Query, task: &Task, given: Option<Protocol>) -> Result<Dispatched> {
    let (protocol, reason) = match given {
        Some(protocol) => (protocol, "it was asked for".into()),
        None => Chooser::new(cx.db, &[task])?.choose(task),
    };

    let wording = Wording::of(task);
    let mut matches = Vec::new();
    for found in all(cx) {
        let is_protocol = |protocol: &Protocol| found.is_called(protocol.as_str());
        let matched = match Protocol::ALL.iter().find(|it| is_protocol(it)) {
            Some(it) => (*it == protocol).then(|| (Match::Protocol, reason.clone())),
            None => wording.calls_for(&found.skill),
        };
        matches.extend(matched.map(|(kind, reason)| (kind, reason, found)));
    }
    matches.sort_by_key(|(kind, ..)| *kind);
    matches.truncate(MOST_ACTIVE);

    let active = |(_, reason, SkillText { skill, text })| Active {
        skill,
        reason,
        text,
    };
    Ok(Dispatched {
        protocol,
        skills: matches.into_iter().map(active).collect(),
    })
}

pub fn protocol_of(db: &Reader, task: &Task) -> Result<Protocol> {
    Ok(Chooser::new(db, &[task])?.choose(task).0)
}

pub(super) fn protocols_of(db: &Reader, tasks: &[&Task]) -> Result<Vec<Protocol>> {
    let chooser = Chooser::new(db, tasks)?;
    Ok(tasks.iter().map(|task| chooser.choose(task).0).collect())
}

impl SkillText {
    fn is_called(&self, name: &str) -> bool {
        self.skill.name.to_lowercase() == name.trim().to_lowercase()
    }
}

/// The project's, then the protocols. A name counts once, so a project can replace a protocol.
fn all(cx: &Query) -> Vec<SkillText> {
    let root = &cx.project.root;
    let files = skill::find(root);
    if files.len() > MOST_SKILLS {
        cx.warn(format!("only the first {MOST_SKILLS} skills are read"));
    }

    let mut skills = Vec::new();
    for file in files.iter().take(MOST_SKILLS) {
        match skill::read(file) {
            Ok(read) => skills.push(SkillText {
                skill: Skill {
                    name: read.name,
                    description: read.description,
                    triggers: read.triggers,
                    file: Some(
                        file.strip_prefix(root)
                            .unwrap_or(file)
                            .display()
                            .to_string(),
                    ),
                },
                text: read.body,
            }),
            Err(error) => cx.warn(format!(
                "a skill is left out: {}; {}",
                error.message,
                error.fix.unwrap_or_default()
            )),
        }
    }
    skills.extend(Protocol::ALL.iter().copied().map(built_in));

    let mut names = HashSet::new();
    skills.retain(|it| names.insert(it.skill.name.to_lowercase()));
    skills
}

fn built_in(protocol: Protocol) -> SkillText {
    let (text, triggers) = (protocols::text(protocol), protocols::triggers(protocol));
    SkillText {
        skill: Skill {
            name: protocol.to_string(),
            description: text.lines().next().unwrap_or_default().to_owned(),
            triggers: triggers.iter().map(ToString::to_string).collect(),
            file: None,
        },
        text: text.to_owned(),
    }
}

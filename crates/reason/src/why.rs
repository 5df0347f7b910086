//! From a line of code, or any record, back to the research. A missing link is said to be missing.

use cleo_core::code::links;
use cleo_core::decisions::{cascade, governing};
use cleo_core::prelude::*;
use cleo_core::system::{git, history};
use cleo_core::tasks::{blockers, board, ground};
use cleo_model::decision::{Decision, EvidenceType};
use cleo_model::manifest::{ManifestEntry, agent_type};
use cleo_model::spec::Spec;
use cleo_model::task::Task;
use cleo_model::{keyword, paths};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&WHY];

pub const WHY: Operation<Why, Chain> = Operation::query("reason.why", Tier::Everyday, why)
    .help("From a path, a line or an id back to the decision and its research; for a held task, the root cause")
    .example(r#"{"target":"src/db.rs:42"}"#);

params! {
    pub struct Why {
        /// An id, `path` or `path:line`.
        pub target: String,
    }
}

keyword! {
    StepKind, "kind of link" {
        Commit = "commit",
        Task = "task",
        Blocker = "blocker",
        Specification = "specification",
        Decision = "decision",
        Approval = "approval",
        Consensus = "consensus",
        Research = "research",
        Document = "document",
    }
}

results! {
    pub struct Chain {
        pub target: String,
        /// Each link follows the one that leads to it.
        pub chain: Vec<ChainStep>,
    }

    pub struct ChainStep {
        pub kind: StepKind,
        pub id: Option<String>,
        pub text: String,
        /// There is no such link; `text` says why.
        pub missing: bool,
        /// It was made from the draft of a decision, and only repeats that.
        pub from_draft: bool,
    }
}

struct Tracer<'a> {
    cx: &'a Query<'a>,
    links: Vec<ChainStep>,
}

fn why(cx: &Query, args: Why) -> Result<Chain> {
    let target = limits::line("target", &args.target)?;
    let (db, mut tracer) = (
        cx.db,
        Tracer {
            cx,
            links: Vec::new(),
        },
    );
    let is_file = cx.project.root.join(&target).exists();

    let id = match is_file || target.parse::<super::target::RecordId>().is_ok() {
        true => None,
        false => cleo_core::calling::current_id(db, &target)?,
    };
    let id = id.as_ref().unwrap_or(&target);

    match (id.parse(), id.parse(), id.parse()) {
        _ if is_file => tracer.path(&target, None)?,
        (Ok(ItemId::Task(id)), ..) => tracer.task(&db.task(id)?, "")?,
        (Ok(ItemId::Spec(id)), ..) => tracer.spec(&db.spec(id)?)?,
        (_, Ok(id), _) => tracer.decision(&db.decision(id)?, "")?,
        (_, _, Ok(id)) => tracer.document(&db.manifest_entry(id)?)?,
        _ => match target
            .rsplit_once(':')
            .and_then(|(path, line)| Some((path, line.parse().ok()?)))
        {
            Some((path, line)) => tracer.path(path, Some(line))?,
            None => tracer.path(&target, None)?,
        },
    }
    Ok(Chain {
        target,
        chain: tracer.links,
    })
}

impl Tracer<'_> {
    /// False if the chain has that record already.
    fn add(&mut self, kind: StepKind, id: impl ToString, text: String) -> bool {
        let id = Some(id.to_string());
        let is_new = !self
            .links
            .iter()
            .any(|link| link.kind == kind && link.id == id);
        self.links.extend(is_new.then_some(ChainStep {
            kind,
            id,
            text,
            missing: false,
            from_draft: false,
        }));
        is_new
    }

    fn lacks(&mut self, kind: StepKind, text: impl Into<String>) {
        self.links.push(ChainStep {
            kind,
            id: None,
            text: text.into(),
            missing: true,
            from_draft: false,
        });
    }

    fn path(&mut self, path: &str, line: Option<usize>) -> Result<()> {
        let (db, path) = (self.cx.db, super::target::from_root(self.cx, path));

        if let Some(commit) = self.commit(&path, line)? {
            let mut tasks = super::named::tasks_named_by(self.cx, &commit)?;
            if tasks.is_empty() {
                let completed = db.tasks_among(&db.completed_on(&commit.id)?)?.into_iter();
                tasks.extend(completed.map(|task| (task, "; completed on that commit".into())));
            }
            if tasks.is_empty() {
                self.lacks(
                    StepKind::Task,
                    "the commit names no task, and none was completed on it",
                );
            }
            tasks
                .iter()
                .try_for_each(|(task, how)| self.task(task, how))?;
        }

        let mut governing =
            db.decisions_among(&governing::by_files(db, std::slice::from_ref(&path))?)?;
        governing.extend(
            db.unreconciled_decisions()?
                .into_iter()
                .filter(|ended| paths::Governed::new(&ended.governs).covers(&path)),
        );
        governing
            .iter()
            .try_for_each(|decision| self.decision(decision, "; it governs this path"))?;
        let known: Vec<_> = governing.iter().map(|decision| decision.id).collect();
        for link in links::of_paths(self.cx, std::slice::from_ref(&path), &known)? {
            if link.is_confident {
                self.decision(&db.decision(link.id)?, &format!("; {}", link.tie.reason()))?;
            }
        }
        if !self
            .links
            .iter()
            .any(|link| link.kind == StepKind::Decision)
        {
            self.lacks(StepKind::Decision, "no decision governs this path");
        }
        Ok(())
    }

    fn commit(&mut self, path: &str, line: Option<usize>) -> Result<Option<history::Commit>> {
        let root = &self.cx.project.root;
        let has_history = git::is_repository(root) && history::resolve(root, "HEAD").is_some();
        let place = if path.is_empty() { "." } else { path };
        let last = if has_history && !paths::is_under(path, "..") {
            history::commits(root, &["-1", "--", place])?.pop()
        } else {
            None
        };
        if last.is_none() && !root.join(path).exists() {
            return Err(Code::NotFound
                .because(format!("{path:.200} is no id, and no file of the project"))
                .fix("give an id like T001, a path, or path:line"));
        }

        let commit = match (last, line) {
            (Some(_), Some(line)) => history::blame(root, path, line)?
                .map(|id| history::commits(root, &["-1", &id]))
                .transpose()?
                .and_then(|mut found| found.pop()),
            (last, _) => last,
        };
        match &commit {
            Some(commit) => {
                let subject = commit.message.lines().next().unwrap_or_default();
                self.add(
                    StepKind::Commit,
                    &commit.id,
                    format!("{subject} ({}, {})", commit.author, commit.date),
                );
                if history::is_shallow(root) {
                    self.cx.warn("this clone is shallow, so an older commit may be the real one; `git fetch --unshallow` brings them");
                }
            }
            None => self.lacks(StepKind::Commit, "it is not committed yet"),
        }
        Ok(commit)
    }

    fn task(&mut self, task: &Task, how: &str) -> Result<()> {
        let db = self.cx.db;
        let reason = task
            .reason
            .as_ref()
            .map(|reason| format!(": {reason}"))
            .unwrap_or_default();
        self.add(
            StepKind::Task,
            task.id,
            format!("{} ({}{reason}{how})", task.title, task.status),
        );

        if !task.status.is_terminal() {
            for root in blockers::of_task(db, &board::whole(db)?, task.id, Window::first(10))?.items
            {
                let own_reason = db
                    .task(root.task.id)?
                    .reason
                    .map(|reason| format!("{}: {reason}", root.task.status));
                let state = root
                    .task
                    .holds
                    .first()
                    .cloned()
                    .or(own_reason)
                    .unwrap_or(root.task.status.to_string());
                let way = root
                    .because
                    .map(|because| format!("; {because}"))
                    .unwrap_or_default();
                self.add(
                    StepKind::Blocker,
                    root.task.id,
                    format!("the root cause: {} ({state}{way})", root.task.title),
                );
            }
        }

        let specs = ground::specs_of(db, task)?;
        if specs.is_empty() {
            self.lacks(
                StepKind::Specification,
                format!("{} comes from no specification", task.id),
            );
        }
        specs.iter().try_for_each(|spec| self.spec(spec))?;
        let decisions = governing::decisions_of(db, task)?;
        if specs.is_empty() && decisions.is_empty() {
            self.lacks(
                StepKind::Decision,
                format!("{} rests on no decision", task.id),
            );
        }
        decisions
            .iter()
            .try_for_each(|decision| self.decision(decision, ""))
    }

    fn spec(&mut self, spec: &Spec) -> Result<()> {
        self.add(
            StepKind::Specification,
            spec.id,
            format!("{} ({})", spec.title, spec.status),
        );
        self.decision(&self.cx.db.decision(spec.decision_id)?, "")
    }

    fn decision(&mut self, decision: &Decision, how: &str) -> Result<()> {
        let (db, id) = (self.cx.db, decision.id);
        let successors = cascade::successors(db, id)?;
        let now = if successors.is_empty() {
            String::new()
        } else {
            format!(
                "; now {} holds",
                joined(successors.iter().map(Decision::name))
            )
        };
        if !self.add(
            StepKind::Decision,
            id,
            format!(
                "{} ({}{now}{how}): {}",
                decision.title,
                decision.status_word(),
                decision.summary
            ),
        ) {
            return Ok(());
        }

        let mut approvals = Vec::new();
        for record in db.approvals_of(decision.uid)? {
            let subjects = cleo_core::approval::read_statement(&record.statement)?
                .subjects
                .into_iter();
            let roles = subjects.filter(|subject| {
                subject.uid == decision.uid && subject.role != cleo_model::approval::Role::Concerned
            });
            approvals.extend(roles.map(|subject| {
                format!(
                    "{} by {} on {} ({})",
                    subject.role,
                    record.by,
                    record.at.date(),
                    record.level
                )
            }));
        }
        match approvals.is_empty() {
            true => self.lacks(
                StepKind::Approval,
                format!("no person has approved {id} here"),
            ),
            false => drop(self.add(StepKind::Approval, id, approvals.join("; "))),
        }

        let evidence = db.decision_evidence(id)?;
        for (wanted, kind) in [
            (EvidenceType::Consensus, StepKind::Consensus),
            (EvidenceType::Research, StepKind::Research),
        ] {
            let mut rows = evidence
                .iter()
                .filter(|row| row.evidence_type == wanted)
                .peekable();
            if rows.peek().is_none() {
                let why = if decision.consensus_manifest_id.is_none() {
                    format!("{id} was read from {}", decision.file)
                } else {
                    format!("none was recorded before {id}")
                };
                self.lacks(kind, why);
            }
            for row in rows {
                self.entry(&db.manifest_entry(row.reference_id.parse()?)?);
            }
        }
        Ok(())
    }

    /// A consensus leads on to the research of its epic.
    fn document(&mut self, entry: &ManifestEntry) -> Result<()> {
        self.entry(entry);
        if let Some(epic) = entry
            .epic_id
            .filter(|_| entry.agent_type == agent_type::ANALYSIS)
        {
            let of_epic = self.cx.db.manifest_of_epic(epic)?;
            of_epic
                .iter()
                .filter(|earlier| {
                    earlier.agent_type == agent_type::RESEARCH && earlier.id < entry.id
                })
                .for_each(|earlier| self.entry(earlier));
        }
        Ok(())
    }

    fn entry(&mut self, entry: &ManifestEntry) {
        let kind = match entry.agent_type.as_str() {
            agent_type::ANALYSIS => StepKind::Consensus,
            agent_type::RESEARCH => StepKind::Research,
            _ => StepKind::Document,
        };
        let substance = entry
            .consensus_outcome()
            .or(entry.findings.first().cloned())
            .unwrap_or(entry.file.clone());
        let text = format!("{} ({})", entry.title, clipped(&substance, 200));
        if self.add(kind, entry.id, text)
            && let Some(step) = self.links.last_mut()
        {
            step.from_draft = entry.from_draft;
        }
    }
}

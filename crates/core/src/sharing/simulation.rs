//! Five clones at random work on a remote in memory, with partitions, restarts and kills.
//! `CLEO_SEEDS=0..1000` runs other seeds.

use std::cell::RefCell;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use cleo_model::actor::{Actor, ActorKind};
use cleo_model::approval::Channel;
use cleo_model::policy::Policy;
use cleo_model::sharing::{CommitId, Membership, Place};
use cleo_store::Store;
use serde_json::Value;

use super::folder::Folder;
use super::remote::{Draft, Obstacle, Remote, Trouble};
use crate::approval::{Answer, Person, Question};
use crate::calling::{Call, Cleo, DOMAINS};
use crate::decisions::{cascade, late_flags};
use crate::prelude::*;
use crate::project::{Caller, Config, FOLDER, Location, Project};

const CLONES: usize = 5;
const TURNS: usize = 60;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Line {
    #[default]
    Up,
    Down,
    /// The remote takes the push, and its answer never arrives.
    LosesAnswer,
    KilledBeforePush,
    KilledAfterPush,
}

#[derive(Default)]
struct Host {
    commits: Vec<(CommitId, HashMap<String, Vec<u8>>)>,
    /// That of the clone whose turn it is.
    line: Line,
}

thread_local!(static HOST: RefCell<Option<Host>> = const { RefCell::new(None) });

fn host<T>(act: impl FnOnce(&mut Host) -> T) -> T {
    HOST.with_borrow_mut(|host| act(host.as_mut().expect("a host")))
}

struct InMemory;
struct Killed;

pub(super) fn remote() -> Option<Box<dyn Remote>> {
    HOST.with_borrow(Option::is_some)
        .then(|| Box::new(InMemory) as _)
}

fn away() -> Trouble {
    Obstacle::Away.with(Code::DependencyError.because("the line is down"))
}

impl Remote for InMemory {
    fn url(&self) -> Result<String> {
        Ok("memory".into())
    }

    fn fetch(&self) -> Result<Option<CommitId>, Trouble> {
        host(|host| match host.line {
            Line::Down => Err(away()),
            _ => Ok(host.commits.last().map(|it| it.0.clone())),
        })
    }

    fn history(&self, _: &CommitId, after: Option<&CommitId>) -> Result<Option<Vec<CommitId>>> {
        let all = host(|host| Vec::from_iter(host.commits.iter().map(|it| it.0.clone())));
        let start = after.map_or(Some(0), |after| {
            Some(all.iter().position(|it| it == after)? + 1)
        });
        Ok(start.map(|start| all[start..].to_vec()))
    }

    fn read(&self, commit: &CommitId, file: &str, _: usize) -> Result<Option<Vec<u8>>> {
        Ok(host(|host| {
            host.commits
                .iter()
                .find(|it| it.0 == *commit)?
                .1
                .get(file)
                .cloned()
        }))
    }

    fn push(
        &self,
        draft: &Draft,
        expected: Option<&CommitId>,
    ) -> Result<Option<CommitId>, Trouble> {
        let line = host(|host| host.line);
        if line == Line::KilledBeforePush {
            resume_unwind(Box::new(Killed));
        }
        if self.fetch()?.as_ref() != expected {
            return Ok(None);
        }
        let commit = cleo_model::digest::of_json(&(expected, Uid::now_v7())).parse::<CommitId>()?;
        host(|host| {
            host.commits
                .push((commit.clone(), draft.files.iter().cloned().collect()))
        });
        match line {
            Line::KilledAfterPush => resume_unwind(Box::new(Killed)),
            Line::LosesAnswer => Err(away()),
            _ => Ok(Some(commit)),
        }
    }
}

struct Agreeable;

impl Person for Agreeable {
    fn answer(&self, _: &Question) -> Answer {
        Answer::Confirmed(Channel::Dialog)
    }
}

struct Member {
    cleo: Cleo,
    is_cut_off: bool,
    _folder: tempfile::TempDir,
}

impl Member {
    /// Two of the clones' agents share a name, as happens.
    fn new(project_id: Uid, place: usize, founding: Option<&CommitId>) -> Result<Self> {
        let folder = tempfile::tempdir().expect("a folder");
        std::fs::create_dir(folder.path().join(FOLDER)).expect("a folder");
        let project = Project {
            root: folder.path().to_owned(),
            config: Config::new(project_id, None),
            location: Location::Scratch,
        };
        let store = Store::in_memory()?;
        let db = store.write(&|_| Ok(()))?;
        db.set_identity(project_id, Uid::now_v7())?;
        db.commit()?;
        let caller = Caller {
            actor: Actor::new(ActorKind::Agent, format!("agent {}", place.max(1))),
            agent_marker: Some("CLEO_AGENT"),
            session: None,
            progress: |_, _, _| {},
        };
        let cleo = Cleo::on(project, store, caller);
        let first_policy = |cx: &Mutation| crate::admin::policy::store(cx, &Policy::default(), ());
        cleo.mutate(Call::default(), &first_policy).outcome?;
        if let Some(founding) = founding {
            cleo.follow_log(&|cx| {
                let (place, settled) = (Place::new("origin", None)?, cx.db.log_head()?.seq);
                (cx.db).set_membership(Some(&Membership::new(place, founding.clone(), settled)))
            })?;
        }
        Ok(Self {
            cleo,
            is_cut_off: false,
            _folder: folder,
        })
    }

    fn read<T>(&self, read: impl FnOnce(&Query) -> Result<T>) -> T {
        self.cleo.read(read).expect("a read")
    }
}

struct Team {
    seed: u64,
    random: fastrand::Rng,
    members: Vec<Member>,
    /// The uid that each short id was printed with.
    meanings: HashMap<String, String>,
    /// Texts whose write was acknowledged.
    written: Vec<String>,
    story: Vec<String>,
}

impl Team {
    fn call(&mut self, who: usize, operation: &str, params: Value) -> Option<Value> {
        let call = Call {
            dry_run: false,
            person: &Agreeable,
        };
        let line = host(|host| host.line);
        let run = || self.members[who].cleo.call(operation, params.clone(), call);
        let reply = match catch_unwind(AssertUnwindSafe(run)) {
            Ok(reply) => reply,
            Err(cause) if cause.is::<Killed>() => {
                self.story
                    .push(format!("{who} killed ({line:?}) in {operation} {params}"));
                return None;
            }
            Err(cause) => resume_unwind(cause),
        };
        let outcome = reply.outcome.as_ref().map(|it| &it["id"]);
        (self.story).push(format!(
            "{who} {line:?} {operation} {params}: {outcome:?} {:?}",
            reply.warnings
        ));
        self.require(
            !reply.warnings.iter().any(|it| it.contains("left out")),
            "no entry is left out",
        );
        let is_fault = |error: &Error| matches!(error.code.exit_code(), 1..=3 | 20);
        self.require(
            !reply.outcome.as_ref().is_err_and(is_fault),
            "only a rule refuses a call",
        );

        let result = reply.outcome.ok()?;
        if let Some((id, uid)) = result["id"].as_str().zip(result["uid"].as_str()) {
            let meaning = self.meanings.entry(id.into()).or_insert(uid.into()).clone();
            self.require(meaning == uid, "an id has one meaning");
        }
        Some(result)
    }

    fn require(&self, holds: bool, what: &str) {
        assert!(
            holds,
            "{}\nseed {}: not so that {what}",
            self.story.join("\n"),
            self.seed
        );
    }

    fn write(&mut self, who: usize, operation: &str, field: &str, mut params: Value) {
        let text = format!("word{}x{} of turn", self.story.len(), self.random.u32(..));
        params[field] = text.clone().into();
        if self.call(who, operation, params).is_some() {
            self.written.push(text);
        }
    }

    fn any<T: cleo_store::Record>(&mut self, who: usize) -> Option<Value> {
        let mut ids = Vec::new();
        self.members[who].read(|cx| {
            cx.db.each(|record: T| {
                ids.extend(record.fields().remove("id"));
                Ok(())
            })
        });
        self.random.choice(ids)
    }

    fn propose(&mut self, who: usize) -> Option<(Value, Value)> {
        let epic = self.call(
            who,
            "tasks.add",
            json!({"title": "Storage", "type": "epic"}),
        )?["id"]
            .take();
        let research =
            json!({"title": "Options", "file": "a.md", "agentType": "research", "epicId": epic});
        self.call(who, "memory.manifest.add", research)?;
        let votes =
            [json!({"voter": "one", "option": "A", "confidence": 0.9, "rationale": "Simple"})];
        let vote = json!({"epicId": epic, "question": "Which?", "votes": votes});
        let vote = self.call(who, "pipeline.consensus.record", vote)?["id"].take();
        let headings = [
            "Context",
            "Options Evaluated",
            "Decision",
            "Rationale",
            "Consequences",
        ];
        let content = headings
            .map(|heading| format!("## {heading}\n\nSome words.\n\n"))
            .concat();
        let proposal = json!({
            "title": format!("Choice {}", self.story.len()), "content": content, "governs": ["src/**"],
            "epicId": epic, "consensusManifestId": vote,
        });
        Some((
            epic,
            self.call(who, "pipeline.decision.propose", proposal)?["id"].take(),
        ))
    }

    fn decide(&mut self, who: usize) -> Option<Value> {
        let (epic, decision) = self.propose(who)?;
        self.call(
            who,
            "pipeline.decision.accept",
            json!({"decisionId": decision}),
        )?;
        let spec = json!({"epicId": epic, "decisionId": decision, "title": "How", "content": "It MUST work."});
        let spec = self.call(who, "pipeline.spec.add", spec)?["id"].take();
        self.call(who, "pipeline.spec.activate", json!({"specId": spec}))?;
        self.call(
            who,
            "pipeline.decompose",
            json!({"specId": spec, "tasks": [{"title": "Build it"}]}),
        )
    }

    fn work(&mut self, who: usize) -> Option<Value> {
        use cleo_model::{decision::Decision, task::Task};
        let (task, other) = (self.any::<Task>(who), self.any::<Task>(who));
        let update = |field: &str, value: Value| json!({"taskId": task, field: value});
        let some = json!(["a", "b", "c"][self.random.usize(..3)]);
        match self.random.u8(..if task.is_some() { 26 } else { 1 }) {
            0 | 1 => self.write(who, "tasks.add", "title", json!({})),
            2 => self.write(who, "tasks.add", "title", json!({"parent": task})),
            3 => self.write(
                who,
                "tasks.add",
                "title",
                json!({"depends": [task], "files": ["src/a.rs"]}),
            ),
            4 | 5 => self.write(who, "tasks.note", "text", json!({"taskId": task})),
            6 => self.write(
                who,
                "memory.learning.store",
                "insight",
                json!({"source": "work", "confidence": 0.5}),
            ),
            7 => return self.call(who, "tasks.update", update("description", some)),
            8 => return self.call(who, "tasks.update", update("addLabels", json!([some]))),
            9 | 10 => return self.call(who, "tasks.update", update("addDepends", json!([other]))),
            11 => return self.call(who, "tasks.update", update("parent", json!(other))),
            12 | 13 => return self.call(who, "tasks.claim", json!({})),
            14 => return self.call(who, "tasks.claim", json!({"taskId": task})),
            15..=17 => return self.call(who, "tasks.complete", json!({"taskId": task})),
            18 => return self.call(who, "tasks.release", json!({"taskId": task})),
            19 => {
                let cancel = json!({"taskId": task, "status": "cancelled", "reason": "Needless"});
                return self.call(who, "tasks.update", cancel);
            }
            20 => return self.decide(who),
            21 => {
                let (old, new) = (self.any::<Decision>(who)?, self.propose(who)?.1);
                let act = json!({"decisionId": old, "supersededById": new});
                return self.call(who, "pipeline.decision.supersede", act);
            }
            22 => {
                let ended = self.members[who]
                    .read(|cx| cx.db.unreconciled_decisions())
                    .pop()?;
                let act = json!({"decisionId": ended.id, "keepAll": true});
                return self.call(who, "pipeline.decision.reconcile", act);
            }
            _ => return self.call(who, "admin.sync", json!({})),
        }
        None
    }

    fn turn(&mut self) {
        let who = self.random.usize(..CLONES);
        let member = &mut self.members[who];
        member.is_cut_off ^= self.random.u8(..6) == 0;
        let line = match self.random.u8(..24) {
            _ if member.is_cut_off => Line::Down,
            0 => Line::LosesAnswer,
            1 => Line::KilledBeforePush,
            2 => Line::KilledAfterPush,
            3 => {
                // A restart that has lost all but the store.
                let folder = Folder::of(&member.cleo.opened().expect("a store").0);
                folder.save(&Default::default());
                Line::Up
            }
            _ => Line::Up,
        };
        host(|host| host.line = line);
        self.work(who);
    }

    fn check_the_end(&mut self) {
        host(|host| host.line = Line::Up);
        for who in (0..CLONES).chain(0..CLONES) {
            let synced = self.call(who, "admin.sync", json!({}));
            self.require(synced.is_some(), "every clone can sync");
        }
        // Reserving numbers is the last thing that a sync may have pushed.
        for who in 0..CLONES {
            self.call(who, "admin.sync", json!({}));
            let verified = self.call(who, "admin.audit.verify", json!({}));
            self.require(verified.is_some(), "every store verifies");
        }
        let tables = |member: &Member| member.read(|cx| Ok(cx.db.snapshot()?.set.to_line()));
        let all = Vec::from_iter(self.members.iter().map(tables));
        self.require(
            all.iter().all(|it| *it == all[0]),
            "all clones have the same tables",
        );
        for text in &self.written {
            self.require(
                all[0].contains(text),
                &format!("\"{text}\" is stored, or reported as refused"),
            );
        }

        let unflagged = self.members[0].read(|cx| {
            let mut unflagged = Vec::new();
            for decision in cx
                .db
                .unreconciled_decisions()?
                .iter()
                .filter(|it| late_flags::has_ended(it))
            {
                let flags = cx.db.flags_of(decision.id)?;
                // After a reconciliation, new work in its epic and its paths is its successor's.
                if flags.iter().any(|flag| flag.resolution.is_some()) {
                    continue;
                }
                let items = cascade::resting_on_record(cx.db, decision)?
                    .into_iter()
                    .map(|it| it.id);
                unflagged
                    .extend(items.filter(|item| !flags.iter().any(|flag| flag.item_id == *item)));
            }
            Ok(unflagged)
        });
        self.require(unflagged.is_empty(), &format!("{unflagged:?} are flagged"));
    }
}

fn simulate(seed: u64) -> Result<()> {
    HOST.set(Some(Host::default()));
    let project = Uid::now_v7();
    let mut team = Team {
        seed,
        random: fastrand::Rng::with_seed(seed),
        members: vec![Member::new(project, 0, None)?],
        meanings: HashMap::new(),
        written: Vec::new(),
        story: Vec::new(),
    };
    team.decide(0);
    let shared = team.call(0, "admin.share", json!({}));
    team.require(shared.is_some(), "the project can be shared");
    let founding = host(|host| host.commits[0].0.clone());
    for who in 1..CLONES {
        team.members
            .push(Member::new(project, who, Some(&founding))?);
    }
    (0..TURNS).for_each(|_| team.turn());
    team.check_the_end();
    Ok(())
}

#[test]
fn five_clones_at_random_work_end_with_the_same_tables() -> Result<()> {
    DOMAINS.get_or_init(|| {
        const ALL: &[crate::calling::Domain] = &[
            crate::tasks::OPERATIONS,
            crate::decisions::OPERATIONS,
            crate::pipeline::OPERATIONS,
            crate::memory::OPERATIONS,
            crate::admin::OPERATIONS,
            crate::interchange::OPERATIONS,
            super::OPERATIONS,
        ];
        ALL
    });
    let seeds = std::env::var("CLEO_SEEDS").unwrap_or_else(|_| "0..4".into());
    let (first, end) = seeds.split_once("..").expect("a range");
    (first.parse().expect("a number")..end.parse().expect("a number")).try_for_each(simulate)
}

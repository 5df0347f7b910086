//! Knowledge on its way between projects: choosing it in one, and taking it into another.

use cleo_core::decisions::adopt;
use cleo_core::memory::keeping;
use cleo_core::prelude::*;
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::journal::Entity;
use cleo_model::memory::{Learning, Memory, MemoryType, Pattern, SmallDecision};
use cleo_model::nexus::ProjectName;
use cleo_model::search::{RecordId, SearchKind};
use cleo_model::{Keyword, MemoryId, any_memory};

/// One line of a bundle.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Parcel {
    pub origin: Origin,
    #[serde(flatten)]
    pub knowledge: Knowledge,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    pub project: ProjectName,
    pub project_id: Uid,
    pub id: String,
}

/// An ADR travels as its text alone, so there is no approval that could carry over.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Knowledge {
    Adr {
        uid: Uid,
        title: String,
        content: String,
    },
    Memory(Box<Memory>),
}

results! {
    pub struct Arrivals {
        pub items: Vec<Arrived>,
        pub added: usize,
        pub unchanged: usize,
    }

    pub struct Arrived {
        /// In the project that took it in.
        pub id: String,
        pub title: String,
        pub origin: Origin,
        /// False if the project had it already.
        pub added: bool,
        /// An ADR that waits for a person here.
        pub proposed: bool,
    }
}

pub(super) const KINDS: &[SearchKind] = &[
    SearchKind::Decision,
    SearchKind::SmallDecision,
    SearchKind::Pattern,
    SearchKind::Learning,
];

/// The records that are named, and all of the kinds that are: accepted ADRs, and current memories that are not private.
pub(super) fn choose(
    db: &Reader,
    project: &ProjectName,
    ids: &[String],
    kinds: &[SearchKind],
) -> Result<Vec<Parcel>> {
    limits::count("ids", ids.len())?;
    if ids.is_empty() && kinds.is_empty() {
        return Err(Code::InvalidInput
            .because("nothing is chosen")
            .fix("give ids like ADR-004 and L002, or a kind: adr, decision, pattern or learning"));
    }
    let mut chosen = ids
        .iter()
        .map(|id| named(db, id))
        .collect::<Result<Vec<_>>>()?;
    for kind in kinds {
        chosen.extend(all_of(db, *kind)?);
    }

    let project_id = db.project_id()?.unwrap_or_default();
    let mut seen = std::collections::HashSet::new();
    chosen.retain(|(id, _)| seen.insert(id.clone()));
    let parcel = |(id, knowledge)| Parcel {
        origin: Origin {
            project: project.clone(),
            project_id,
            id,
        },
        knowledge,
    };
    Ok(chosen.into_iter().map(parcel).collect())
}

fn of_decision(decision: Decision) -> (String, Knowledge) {
    let Decision {
        id,
        uid,
        title,
        content,
        ..
    } = decision;
    (
        id.to_string(),
        Knowledge::Adr {
            uid,
            title,
            content,
        },
    )
}

fn of_memory(memory: Memory) -> (String, Knowledge) {
    (memory.id().to_string(), Knowledge::Memory(memory.into()))
}

pub(super) fn check_may_leave(memory: &Memory) -> Result<()> {
    match memory.is_private() {
        true => Err(Code::ValidationError
            .because(format!(
                "{} is private, so it stays in its clone",
                memory.id()
            ))
            .fix("to pass it on, save it again without --private")),
        false => Ok(()),
    }
}

fn named(db: &Reader, text: &str) -> Result<(String, Knowledge)> {
    let ids = KINDS.iter().filter_map(|kind| RecordId::parse(*kind, text));
    let [id] = ids.collect::<Vec<_>>()[..] else {
        return Err(Code::InvalidInput
            .because(format!(
                "\"{text:.60}\" is not the id of a decision, a pattern or a learning"
            ))
            .fix("write it like ADR-004, D001, P001 or L001"));
    };
    let status = if id.kind == SearchKind::Decision {
        let decision = db.decision(id.typed())?;
        match decision.status {
            DecisionStatus::Accepted | DecisionStatus::Proposed => {
                return Ok(of_decision(decision));
            }
            status => status.to_string(),
        }
    } else {
        let memory = db.memory(id.to_string().parse()?)?;
        check_may_leave(&memory)?;
        match memory.is_current() {
            true => return Ok(of_memory(memory)),
            false => memory.status().to_string(),
        }
    };
    Err(Code::ValidationError
        .because(format!(
            "{id} is {status}, and would pass for current in another project"
        ))
        .fix("choose what holds in its place"))
}

fn all_of(db: &Reader, kind: SearchKind) -> Result<Vec<(String, Knowledge)>> {
    if kind == SearchKind::Decision {
        let all = db.all_decisions()?.into_iter();
        let accepted = all.filter(|decision| decision.status == DecisionStatus::Accepted);
        return Ok(accepted.map(of_decision).collect());
    }
    let memory_type = MemoryType::exactly(kind.as_str()).ok_or_else(|| {
        Code::InvalidInput
            .because(format!("a {kind} cannot be transferred"))
            .fix("choose adr, decision, pattern or learning")
    })?;
    let memories = db.memories(&[memory_type])?.into_iter();
    let shared = memories.filter(|memory| memory.is_current() && !memory.is_private());
    Ok(shared.map(of_memory).collect())
}

pub(super) fn take_in(cx: &Mutation, parcels: &[Parcel]) -> Result<Arrivals> {
    let items = parcels.iter().map(|parcel| {
        take(cx, parcel)
            .map_err(|error| error.within(parcel.origin.project.with(&parcel.origin.id)))
    });
    let items = items.collect::<Result<Vec<_>>>()?;
    let added = items.iter().filter(|item| item.added).count();
    Ok(Arrivals {
        added,
        unchanged: items.len() - added,
        items,
    })
}

fn take(cx: &Mutation, Parcel { origin, knowledge }: &Parcel) -> Result<Arrived> {
    let from = origin.project.with(clipped(&origin.id, 20)).to_string();
    let (entity, id, title, added) = match knowledge {
        Knowledge::Adr {
            uid,
            title,
            content,
        } => {
            let (id, added) = match cx.db.decision_by_uid(*uid)? {
                Some(known) => (known.id, false),
                None => (adopt::as_proposal(cx, *uid, title, content, &from)?, true),
            };
            (Entity::Decision, id.to_string(), title.as_str(), added)
        }
        Knowledge::Memory(memory) => {
            let (id, added) = take_memory(cx, memory, &from)?;
            let entity = match id {
                MemoryId::Decision(_) => Entity::SmallDecision,
                MemoryId::Pattern(_) => Entity::Pattern,
                MemoryId::Learning(_) => Entity::Learning,
            };
            (entity, id.to_string(), memory.text(), added)
        }
    };
    if added {
        cx.log(
            entity,
            &id,
            Event::KnowledgeTransferred,
            json!({"origin": origin}),
        )?;
    }
    Ok(Arrived {
        id,
        title: title.to_owned(),
        origin: origin.clone(),
        added,
        proposed: added && entity == Entity::Decision,
    })
}

/// Its tasks and paths stay behind, and so does its rank as a standing rule.
fn take_memory(cx: &Mutation, theirs: &Memory, from: &str) -> Result<(MemoryId, bool)> {
    let (db, kind) = (cx.db, theirs.id().memory_type());
    let same_words = db.memories_saying(kind, theirs.text())?.pop();
    if let Some(known) = db.memory_by_uid(kind, theirs.uid())?.or(same_words) {
        return Ok((known.id(), false));
    }

    let mut memory = keeping::checked(theirs.clone())?;
    let grounds = match &mut memory {
        Memory::Decision(one) => {
            one.id = db.next_id::<SmallDecision, _>()?;
            (one.context_epic_id, one.context_task_id) = (None, None);
            &mut one.rationale
        }
        Memory::Pattern(one) => {
            one.id = db.next_id::<Pattern, _>()?;
            one.examples.clear();
            &mut one.context
        }
        Memory::Learning(one) => {
            one.id = db.next_id::<Learning, _>()?;
            &mut one.source
        }
    };
    *grounds += &format!(" (from {from})");
    any_memory!(&mut memory, record => {
        (record.standing, record.superseded_by_id) = (false, None);
        record.paths.clear();
        record.cites.0.clear();
        record.updated_at = cx.now();
    });
    keeping::create(cx, &memory, Event::RecordImported)?;
    Ok((memory.id(), true))
}

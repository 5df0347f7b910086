//! Reconciling: a person says what becomes of each item that an ended decision flagged.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use cleo_model::approval::{Action, Role};
use cleo_model::cascade::{Flag, ItemKind, Resolution};
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::nexus::Anywhere;
use cleo_model::pipeline::PipelineStatus;

use super::accept::concerning;
use super::cascade::{self, Item};
use super::resolve::{resolve_spec, resolve_task, resume_pipelines};
use super::view::{DecisionView, view};
use super::{carried, projection, sync, text};
use crate::prelude::*;
use crate::remote::reconcile as elsewhere;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&RECONCILE, &FLAGGED];

pub const RECONCILE: Operation<Reconcile, Outcome> =
    Operation::mutate("pipeline.decision.reconcile", Tier::Lifecycle, reconcile)
        .help("A person's act: keep, rework or drop what rested on an ended decision")
        .example(r#"{"decisionId":"ADR-001","drop":["T004"],"keepAll":true}"#);

pub const FLAGGED: Operation<Flagged, StillFlagged> =
    Operation::query("pipeline.decision.flagged", Tier::Rare, flagged)
        .help("What still has to be reconciled after a decision ended")
        .example(r#"{"decisionId":"ADR-001"}"#);

params! {
    pub struct Reconcile {
        /// Also another project's, like platform:ADR-004.
        pub decision_id: Anywhere<DecisionId>,
        /// Keep every flagged item that no list names.
        #[serde(default)]
        pub keep_all: bool,
        #[serde(default)]
        pub keep: Vec<ItemId>,
        /// A task starts over; a specification goes back to DRAFT.
        #[serde(default)]
        pub rework: Vec<ItemId>,
        /// An open task is cancelled; a specification is retired.
        #[serde(default)]
        pub drop: Vec<ItemId>,
        /// Where there are several: the one that the items move under.
        pub successor_id: Option<Anywhere<DecisionId>>,
    }

    pub struct Flagged {
        pub decision_id: Anywhere<DecisionId>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    #[serde(untagged)]
    pub enum Outcome {
        Here(Box<Reconciled>),
        Elsewhere(elsewhere::Reconciled),
    }

    pub struct Reconciled {
        #[serde(flatten)]
        pub decision: DecisionView,
        pub resolved: Vec<Flag>,
        /// How many items are still flagged.
        pub remaining: usize,
        /// The epics whose pipeline runs again.
        pub resumed: Vec<TaskId>,
    }

    pub struct StillFlagged {
        /// True also without items, while the paths that it governed are paused.
        pub awaits_reconciling: bool,
        #[serde(flatten)]
        pub page: Page<FlaggedItem>,
    }

    pub struct FlaggedItem {
        pub id: ItemId,
        pub kind: ItemKind,
        pub status: String,
        pub title: String,
    }
}

fn flagged(cx: &Query, args: Flagged) -> Result<StillFlagged> {
    let (items, awaits_reconciling): (Vec<_>, _) = match &args.decision_id {
        Anywhere::Here(id) => {
            let flags = cx.db.open_flags_of(*id)?;
            let items = flags.iter().map(|flag| flag.item_id);
            (items.collect(), cx.db.decision(*id)?.awaits_reconciling)
        }
        Anywhere::There(remote) => {
            let tasks = elsewhere::flagged_by(cx.db, remote)?;
            let items = tasks.iter().map(|task| ItemId::Task(task.id));
            (items.collect(), !tasks.is_empty())
        }
    };
    let page = Page::cut(items, window(args.limit, args.offset)?).convert(|items| {
        let item = |id: ItemId| {
            Item::load(cx.db, id).map(
                |Item {
                     id,
                     kind,
                     status,
                     title,
                     ..
                 }| FlaggedItem {
                    id,
                    kind,
                    status,
                    title,
                },
            )
        };
        items.into_iter().map(item).collect()
    })?;
    Ok(StillFlagged {
        awaits_reconciling,
        page,
    })
}

fn reconcile(cx: &Mutation, args: Reconcile) -> Result<Outcome> {
    Ok(match &args.decision_id {
        Anywhere::Here(id) => Outcome::Here(reconcile_here(cx, *id, &args)?.into()),
        Anywhere::There(remote) => Outcome::Elsewhere(elsewhere::reconcile(cx, remote, &args)?),
    })
}

fn reconcile_here(cx: &Mutation, id: DecisionId, args: &Reconcile) -> Result<Reconciled> {
    let mut decision = text::stored_or_filed(cx, id)?;
    let stated = text::in_file(cx, &decision).and_then(|document| document.status);
    if decision.status == DecisionStatus::Accepted && stated == Some(DecisionStatus::Superseded) {
        let (uid, ends) = (decision.uid, sync::take_in_checkout(cx)?);
        decision = cx.db.decision_by_uid(uid)?.unwrap_or(decision);
        carried::end_as_stated(cx, &mut decision, &ends)?;
    }
    check_has_ended(&decision)?;
    let flags = cx.db.open_flags_of(decision.id)?;
    let flagged = flags.iter().map(|flag| flag.item_id).collect();
    let chosen = choices(args, flagged, decision.awaits_reconciling)?;
    if !decision.awaits_reconciling {
        cx.warn(format!(
            "nothing waits to be reconciled with {}",
            decision.id
        ));
        return Ok(Reconciled {
            decision: view(cx.db, decision.id)?,
            resolved: Vec::new(),
            remaining: 0,
            resumed: Vec::new(),
        });
    }
    refuse_orphans(cx.db, &chosen)?;
    let successors = successors(cx.db, &decision, args.successor_id.as_ref())?;
    let remaining = flags.len() - chosen.len();
    let approval = cx.approval(act(
        cx.db,
        args,
        &decision,
        &chosen,
        &successors,
        remaining,
    )?)?;

    let mut resolved = Vec::new();
    for mut flag in flags {
        let Some(&resolution) = chosen.get(&flag.item_id) else {
            continue;
        };
        (flag.resolution, flag.resolved_at) = (Some(resolution), Some(cx.now()));
        cx.save(
            &flag,
            Event::ItemReconciled,
            json!({"approval": approval.record().id}),
        )?;
        match flag.item_id {
            ItemId::Spec(id) => resolve_spec(cx, id, resolution, &successors)?,
            ItemId::Task(id) => {
                resolve_task(cx, id, resolution, &decision, &successors, &approval)?
            }
        }
        resolved.push(flag);
    }
    let resumed = resume_pipelines(cx, &decision)?;
    if remaining > 0 && !cx.db.pipelines(Some(PipelineStatus::Suspended))?.is_empty() {
        cx.warn("all work in an epic stays paused until the epic and its specifications are reconciled too");
    }

    decision.awaits_reconciling = remaining > 0;
    cx.save(
        &decision,
        Event::DecisionReconciled,
        json!({"approval": approval.record().id, "remaining": remaining}),
    )?;
    projection::publish(cx, &approval)?;
    Ok(Reconciled {
        decision: view(cx.db, decision.id)?,
        resolved,
        remaining,
        resumed,
    })
}

fn check_has_ended(decision: &Decision) -> Result<()> {
    if decision.status.has_ended() {
        return Ok(());
    }
    Err(Code::LifecycleTransitionInvalid
        .because(format!(
            "{} is {}, so it has flagged nothing",
            decision.name(),
            decision.status
        ))
        .fix("name the decision that was superseded or deprecated; `cleo inbox` lists them"))
}

fn named(args: &Reconcile) -> impl Iterator<Item = (ItemId, Resolution)> {
    let lists = [
        (&args.keep, Resolution::Keep),
        (&args.rework, Resolution::Rework),
        (&args.drop, Resolution::Drop),
    ];
    lists
        .into_iter()
        .flat_map(|(items, resolution)| items.iter().map(move |item| (*item, resolution)))
}

pub(crate) fn choices(
    args: &Reconcile,
    flagged: HashSet<ItemId>,
    awaits_reconciling: bool,
) -> Result<BTreeMap<ItemId, Resolution>> {
    let id = &args.decision_id;
    let mut chosen = BTreeMap::new();
    for (item, resolution) in named(args) {
        if !flagged.contains(&item) {
            return Err(Code::NotFound
                .because(format!("{item} is not flagged by {id}"))
                .fix(format!("`cleo reconcile {id}` lists what is")));
        }
        if let Some(other) = chosen
            .insert(item, resolution)
            .filter(|other| *other != resolution)
        {
            return Err(Code::InvalidInput
                .because(format!("{item} is given as both {other} and {resolution}"))
                .fix("name it once"));
        }
    }

    if args.keep_all {
        for item in flagged {
            chosen.entry(item).or_insert(Resolution::Keep);
        }
    } else if chosen.is_empty() && awaits_reconciling {
        return Err(Code::InvalidInput
            .because(format!(
                "nothing says what becomes of the {} that {id} flagged",
                counted(flagged.len(), "item")
            ))
            .fix("give keepAll, or name items under keep, rework and drop"));
    }
    Ok(chosen)
}

pub(crate) fn refuse_orphans(db: &Reader, chosen: &BTreeMap<ItemId, Resolution>) -> Result<()> {
    let is_dropped = |task| chosen.get(&ItemId::Task(task)) == Some(&Resolution::Drop);
    let tasks = chosen.keys().filter_map(|item| item.task());
    let mut children =
        db.child_cards(&tasks.filter(|task| is_dropped(*task)).collect::<Vec<_>>())?;
    children.retain(|child| !child.status.is_terminal() && !is_dropped(child.id));
    if children.is_empty() {
        return Ok(());
    }
    Err(Code::HasChildren
        .because(format!(
            "{} would stay open under a task that is dropped",
            joined(children.iter().map(|child| child.id))
        ))
        .fix("drop them too, or keep their parent"))
}

fn successors(
    db: &Reader,
    decision: &Decision,
    wanted: Option<&Anywhere<DecisionId>>,
) -> Result<Vec<Decision>> {
    let mut successors = cascade::successors(db, decision.id)?;
    let all = joined(successors.iter().map(|successor| successor.id));
    successors.retain(|successor| wanted.is_none_or(|wanted| wanted.here() == Some(successor.id)));
    match wanted {
        Some(wanted) if successors.is_empty() => Err(Code::ValidationError
            .because(format!(
                "{wanted} does not hold in the place of {}",
                decision.id
            ))
            .fix(format!("leave it out, or name one of: {all}"))),
        _ => Ok(successors),
    }
}

pub(crate) fn command(args: &Reconcile) -> String {
    let mut words = vec![format!("cleo reconcile {}", args.decision_id)];
    words.extend(named(args).map(|(item, resolution)| format!("--{resolution} {item}")));
    words.extend(
        args.successor_id
            .iter()
            .map(|successor| format!("--under {successor}")),
    );
    words.extend(args.keep_all.then(|| "--keep-all".to_owned()));
    words.join(" ")
}

fn act(
    db: &Reader,
    args: &Reconcile,
    decision: &Decision,
    chosen: &BTreeMap<ItemId, Resolution>,
    successors: &[Decision],
    remaining: usize,
) -> Result<Act> {
    let act = Act::new(
        Action::Reconcile,
        decision.id,
        format!("Reconcile what rests on {}", decision.name()),
        command(args),
    );
    let mut act = concerning(
        act,
        if remaining == 0 {
            Role::Reconciled
        } else {
            Role::Concerned
        },
        decision,
    );
    if !decision.is_approved() {
        let (id, status, file) = (decision.id, decision.status, &decision.file);
        act = act.showing([format!(
            "Only {file} says that {id} is {status}. This accepts that, and its rules end."
        )]);
    }
    for (id, resolution) in chosen {
        let item = Item::load(db, *id)?;
        act = act
            .on(resolution.role(), item.uid, None)
            .showing([format!("  {resolution:<7} {}", item.line())]);
    }
    act = act.showing(freed_by_dropping(db, chosen)?);
    for successor in successors {
        act = concerning(act, Role::Concerned, successor).showing([format!(
            "What is kept or reworked moves under {}.",
            successor.name()
        )]);
    }
    let paths = (remaining == 0 && !decision.governs.is_empty())
        .then(|| format!("Work on {} may go on.", decision.governs.join(", ")));
    Ok(act.showing(paths).showing(
        (remaining > 0)
            .then(|| format!("Still flagged after this: {}.", counted(remaining, "item"))),
    ))
}

/// A cancelled task keeps nothing waiting.
fn freed_by_dropping(db: &Reader, chosen: &BTreeMap<ItemId, Resolution>) -> Result<Option<String>> {
    let dropped = chosen.iter().filter(|(_, it)| **it == Resolution::Drop);
    let mut dropped = db.cards(&Vec::from_iter(dropped.filter_map(|(item, _)| item.task())))?;
    dropped.retain(|card| !card.status.is_terminal());
    let dropped = BTreeSet::from_iter(dropped.iter().map(|card| card.id));

    let edges = db.dependencies_on(&Vec::from_iter(dropped.iter().copied()))?;
    let dependants = BTreeSet::from_iter(edges.into_iter().map(|(dependant, _)| dependant));
    let mut freed = db.cards(&Vec::from_iter(&dependants - &dropped))?;
    freed.retain(|card| !card.status.is_terminal());
    let ids = joined(BTreeSet::from_iter(freed.iter().map(|card| card.id)));
    Ok((!freed.is_empty()).then(|| format!("No longer waiting for what is dropped: {ids}.")))
}

//! `cleo share`: founding the shared log, or a new epoch of it. Nothing else does.

use cleo_model::approval::Action;
use cleo_model::decision::Decision;
use cleo_model::journal::Entity;
use cleo_model::memory::{Learning, Pattern, SmallDecision};
use cleo_model::paths::FOLDER;
use cleo_model::sharing::{CommitId, Membership, Place};
use cleo_model::task::Task;
use cleo_store::{Changeset, FOLLOWING, Record};

use super::commits::{self, Founding, Header, Part};
use super::folder::{Contact, Folder};
use super::remote::{Draft, Remote};
use super::{allowing, bound_text, exchange, git, joining, reserving};
use crate::approval::command_line;
use crate::calling::uid_of;
use crate::prelude::*;
use crate::project::{Config, Project, RECORDS_FILE, Share as Named};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SHARE];

pub const SHARE: Operation<Share, Shared> = Operation::mutate("admin.share", Tier::Rare, share)
    .help("A person's act: share the log with every clone, through a git remote")
    .example(r#"{"remote":"origin"}"#);

params! {
    pub struct Share {
        /// The name of a git remote; `origin`, or the one in use, unless given.
        pub remote: Option<String>,
        /// Keep the log on this branch, for a host that allows no other refs.
        pub branch: Option<String>,
        /// Replace the log's history with a snapshot.
        #[serde(default)]
        pub new_epoch: bool,
        /// Records whose words the new epoch leaves out.
        #[serde(default)]
        pub blank: Vec<String>,
    }
}

results! {
    pub struct Shared {
        pub remote: String,
        #[serde(rename = "ref")]
        pub reference: String,
        pub url: String,
        /// The log's first commit, which the config pins. A dry run makes none.
        pub founding: Option<String>,
        /// False if the log was there already.
        pub founded: bool,
    }
}

/// What stands at the place.
#[derive(Clone)]
struct Found {
    url: String,
    tip: Option<CommitId>,
    /// The first commit, if it founds a log, and that log's project.
    founding: Option<(CommitId, Uid)>,
    /// It leads through the store's position.
    has_position: bool,
}

fn with_remote<T>(
    project: &Project,
    place: &Place,
    work: impl FnOnce(&dyn Remote) -> Result<T>,
) -> Result<T> {
    let patience = exchange::patience(true)?;
    let _lock = Folder::of(project).lock(patience)?;
    work(&*git::connect(project, place, patience)?)
}

fn look(project: &Project, place: &Place, position: Option<&CommitId>) -> Result<Found> {
    with_remote(project, place, |remote| {
        let tip = remote.fetch()?;
        let history = tip
            .as_ref()
            .map(|tip| remote.history(tip, None))
            .transpose()?;
        let history = history.flatten().unwrap_or_default();
        let header = history
            .first()
            .map(|first| Header::of(remote, first))
            .transpose()?;
        Ok(Found {
            url: remote.url()?,
            founding: history
                .first()
                .cloned()
                .zip(header.flatten().map(|it| it.project)),
            has_position: position.is_none_or(|position| history.contains(position)),
            tip,
        })
    })
}

fn share(cx: &Mutation, args: Share) -> Result<Shared> {
    if !super::can_share(cx.project) {
        return Err(Code::ConfigError
            .because("the store is on a server, which every clone shares already")
            .fix("to share through git instead, a person first runs `cleo store move sqlite`"));
    }
    let own = cx.db.membership()?;
    let moved = own
        .as_ref()
        .and_then(|own| joining::other_place(cx.project, own));
    let in_use = moved.or_else(|| joining::place(cx.project, own.as_ref()).ok());
    let place = match (&in_use, args.remote.as_deref(), args.branch.as_deref()) {
        (Some(place), None, None) => place.clone(),
        (_, remote, branch) => {
            let remote = remote.or(in_use.as_ref().map(|place| place.remote.as_str()));
            Place::new(remote.unwrap_or("origin"), branch)?
        }
    };
    let found = {
        let (project, place) = (cx.project.clone(), place.clone());
        let position = own.as_ref().and_then(|own| own.position.clone());
        cx.unlocked("the log".into(), move || {
            look(&project, &place, position.as_ref())
        })?
    };
    let standing = check_replaceable(cx, &place, &found)?;
    let standing = standing.filter(|_| !args.new_epoch && args.blank.is_empty());

    let (founding, founded) = match (standing, &own) {
        (Some(first), Some(own))
            if first == own.founding && found.has_position && own.place == place =>
        {
            (Some(first), false)
        }
        (Some(first), own) if own.as_ref().is_none_or(|own| !own.knows(&first)) => {
            trust(cx, &place, &found, first.clone())?;
            (Some(first), false)
        }
        _ => (found_anew(cx, &args, &place, &found)?, true),
    };
    founding
        .iter()
        .for_each(|it| name_in_config(cx, &place, it));
    Ok(Shared {
        reference: place.reference(),
        remote: place.remote,
        url: found.url,
        founding: founding.map(|it| it.to_string()),
        founded,
    })
}

/// Gives the founding of this project's log, if that is what stands there.
fn check_replaceable(cx: &Query, place: &Place, found: &Found) -> Result<Option<CommitId>> {
    let holds = match &found.founding {
        Some((first, project)) if *project == cx.project.config.project_id => {
            return Ok(Some(first.clone()));
        }
        Some(_) => "another project's log",
        None if found.tip.is_some() && place.branch.is_some() => {
            "commits that are no log of cleo's"
        }
        None => return Ok(None),
    };
    Err(Code::ValidationError
        .because(format!(
            "{place} holds {holds}, which sharing would destroy"
        ))
        .fix("name a new branch with --branch, like cleo-log"))
}

fn name_in_config(cx: &Mutation, place: &Place, founding: &CommitId) {
    let earlier = cx.project.config.share.as_ref();
    let named = Named {
        remote: place.remote.clone(),
        branch: place.branch.clone(),
        founding: founding.clone(),
        allow_commands: earlier
            .map(|it| it.allow_commands.clone())
            .unwrap_or_default(),
    };
    if earlier != Some(&named) {
        let config = Config {
            share: Some(named),
            ..cx.project.config.clone()
        };
        cx.write_file(&format!("{FOLDER}/config.toml"), config.text());
    }
}

fn act(args: &Share, place: &Place, found: &Found, headline: &str) -> Act {
    let mut words = vec!["share", &place.remote];
    words.extend(place.branch.iter().flat_map(|branch| ["--branch", branch]));
    words.extend(args.new_epoch.then_some("--new-epoch"));
    words.extend(args.blank.iter().flat_map(|id| ["--blank", id]));
    let headline = format!("{headline} {}", place.remote);
    Act::new(Action::Share, "share", headline, command_line(words)).showing([
        format!("  where   {}, as {}", found.url, place.reference()),
        "  who     everyone who can read that repository; in a public one, anybody".into(),
        "  leaves  tasks, notes, decisions, research, evidence, memories, handoffs, approvals and the policy, from now on as they are written, with the name of the account that wrote them".into(),
        "  stays   checks' output, this machine's paths, saved context, private memories, and what looks like a credential".into(),
    ])
}

/// A log of this project that the config does not vouch for.
fn trust(cx: &Mutation, place: &Place, found: &Found, first: CommitId) -> Result<()> {
    let args = Share {
        remote: None,
        branch: None,
        new_epoch: false,
        blank: Vec::new(),
    };
    let act = act(&args, place, found, "Join the log that is shared through")
        .detail(first.to_string())
        .showing([format!(
            "It was founded elsewhere, as {first:.12}. Its policy and approvers replace this clone's."
        )]);
    cx.approval(act)?;
    let own = cx.db.membership()?;
    if own.is_none() {
        allowing::allow_all_stored(cx)?;
    }
    cx.admit()?;
    cx.db.seal_as(&Changeset::new(cx.now(), FOLLOWING))?;
    let settled = own
        .as_ref()
        .map_or(cx.db.log_head()?.seq, |own| own.settled);
    let mut membership = Membership::new(place.clone(), first, settled);
    own.iter().for_each(|own| membership.inherit(own));
    cx.db.set_membership(Some(&membership))
}

fn found_anew(
    cx: &Mutation,
    args: &Share,
    place: &Place,
    found: &Found,
) -> Result<Option<CommitId>> {
    let (db, own) = (cx.db, cx.db.membership()?);
    if own.as_ref().is_some_and(|own| own.outgrown.is_some()) {
        return Err(Code::ConfigError
            .because(
                "the log holds fields of a newer cleo, which an epoch from this one would drop",
            )
            .fix("upgrade cleo"));
    }
    let blanked = args.blank.iter().map(|id| blankable(db, id));
    let mut blanked = blanked.collect::<Result<Vec<_>>>()?;
    blanked.iter().try_for_each(|record| db.blank(*record))?;
    // A clone may have slept through the epochs that blanked those.
    blanked.extend(own.iter().flat_map(|own| &own.blanked));
    let leaving_whole = bound_text::check_stored(db)?;
    if own.is_none() {
        allowing::allow_all_stored(cx)?;
        joining::tie_claims(db, db.leased_tasks()?)?;
    }
    reserving::cover_private(db)?;
    cx.admit_unchecked();
    db.seal_as(&Changeset::new(cx.now(), FOLLOWING))?;
    let (settled, snapshot) = (db.log_head()?.seq, db.snapshot()?);
    let line = snapshot.set.to_line().into_bytes();

    let earlier = earlier_epochs(cx, own, found);
    let replaces = found.tip.as_ref().map(|_| {
        "It replaces the log that stands there. Other clones follow, and bring in the records that this one lacks; a person must repeat the approvals that it lacks.".into()
    });
    let blanks = (!args.blank.is_empty()).then(|| {
        format!("The words of {} are taken out of every clone's records. Each clone's own history and backups keep them, and the host may, so change any secret.", joined(&args.blank))
    });
    let held_back = snapshot.held_back.iter().take(20);
    let act = act(args, place, found, "Share this project through")
        .detail(Founding::detail(&earlier, &blanked, &line))
        .showing([format!("  now     {}", contents(&snapshot.set))])
        .showing(
            held_back
                .map(|record| format!("  something like a credential is held back from {record}")),
        )
        .showing(
            leaving_whole
                .iter()
                .map(|it| format!("  something like a credential LEAVES with {it}")),
        )
        .showing(replaces)
        .showing(blanks)
        .showing(["What is pushed cannot be called back.".into()]);
    let approval = cx.approval(act)?;
    if cx.is_dry_run() {
        return Ok(None);
    }

    let founding = Founding {
        earlier: earlier.clone(),
        blanked: blanked.clone(),
        statement: approval.record().statement.clone(),
        signature: approval.record().signature.clone(),
    };
    let mut draft = Draft::founding(cx.project.config.project_id, &founding);
    draft.add(Part::Snapshot, &line)?;
    let first = {
        let (project, place, tip) = (cx.project.clone(), place.clone(), found.tip.clone());
        cx.unlocked("the founding".into(), move || {
            push(&project, &place, &draft, tip)
        })?
    };

    db.set_membership(Some(&Membership {
        earlier,
        blanked,
        position: Some(first.clone()),
        until_snapshot: commits::until_next_snapshot(&line),
        ..Membership::new(place.clone(), first.clone(), settled)
    }))?;
    let details = json!({"place": place.to_string(), "founding": first});
    cx.log(
        Entity::Project,
        cx.project.config.project_id,
        Event::ProjectShared,
        details,
    )?;
    if cx.project.root.join(RECORDS_FILE).exists() {
        cx.warn(format!(
            "{RECORDS_FILE} is no longer read or written, and can be deleted"
        ));
    }
    Ok(Some(first))
}

fn earlier_epochs(cx: &Query, own: Option<Membership>, found: &Found) -> Vec<CommitId> {
    let own = own
        .into_iter()
        .flat_map(|own| own.earlier.into_iter().chain([own.founding]));
    let named = cx.project.config.share.iter().map(|it| it.founding.clone());
    let there = found.founding.iter().map(|(first, _)| first.clone());
    let mut earlier = Vec::new();
    for founding in own.chain(named).chain(there) {
        if !earlier.contains(&founding) {
            earlier.push(founding);
        }
    }
    earlier
}

fn push(
    project: &Project,
    place: &Place,
    draft: &Draft,
    tip: Option<CommitId>,
) -> Result<CommitId> {
    with_remote(project, place, |remote| {
        let first = remote.push(draft, tip.as_ref())?.ok_or_else(|| {
            Code::ConcurrentModification
                .because(format!("{place} changed meanwhile"))
                .fix("run `cleo share` again")
        })?;
        let mut contact = Contact::default();
        contact.note_push();
        (contact.tried_at, contact.tried_for) = (Some(Timestamp::now()), Some(first.clone()));
        Folder::of(project).save(&contact);
        Ok(first)
    })
}

fn blankable(db: &Reader, id: &str) -> Result<Uid> {
    if id.parse::<DecisionId>().is_ok() && id.parse::<TaskId>().is_err() {
        return Err(Code::ValidationError
            .because(format!(
                "{id} is a decision, whose text is what a person approved"
            ))
            .fix("edit its file, have that taken in or amended, and then start the new epoch"));
    }
    uid_of(db, id)?.ok_or_else(|| {
        Code::NotFound
            .because(format!("there is no {id:.80}"))
            .fix("name a task, a specification, a document, a session or a memory by its id")
    })
}

fn contents(snapshot: &Changeset) -> String {
    let numbers = snapshot.new_numbers();
    let count = |kinds: &[&str]| {
        kinds
            .iter()
            .filter_map(|it| numbers.get(it))
            .map(Vec::len)
            .sum()
    };
    let memories = count(&[SmallDecision::TABLE, Pattern::TABLE, Learning::TABLE]);
    joined([
        counted(count(&[Task::TABLE]), "task"),
        counted(count(&[Decision::TABLE]), "decision"),
        format!(
            "{memories} {}",
            if memories == 1 { "memory" } else { "memories" }
        ),
    ])
}

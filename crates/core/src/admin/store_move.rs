//! Moving the store to a server, to another one, or back into the clone. It is a person's act.
//!
//! The source stays locked throughout. The target commits first; then the source records that it
//! was left behind; the config changes last. Cut short, the move leaves the source as it was.

use std::path::{Path, PathBuf};

use cleo_model::approval::Action;
use cleo_model::journal::{Entity, Head};
use cleo_store::{JournalFilter, Progress, ServerAddress, Store};

use crate::approval::command_line;
use crate::calling::{Call, Cleo, Reply};
use crate::prelude::*;
use crate::project::{Config, FOLDER, Layout, Location, Project, URL_VARIABLE, snapshots};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&MOVE];

pub const MOVE: Operation<Move, Moved> =
    Operation::mutate("admin.store.move", Tier::Rare, |cx, args| {
        carry(cx, &args, &|_, _| {})
    })
    .help("A person's act: move the store to a PostgreSQL server or back, keeping the source")
    .example(r#"{"to":"postgres://cleo@localhost/team"}"#);

/// Names the clone's own file as the target.
const SQLITE: &str = "sqlite";

params! {
    pub struct Move {
        /// A postgres:// address, or `sqlite` for the clone's own file.
        pub to: String,
    }
}

results! {
    pub struct Moved {
        pub from: String,
        pub to: String,
        pub journal_entries: i64,
        /// The same at both ends.
        pub head: String,
        /// A copy of the older store that stood at the target.
        pub kept: Option<PathBuf>,
    }
}

/// The details of the journal's entry.
#[derive(Serialize, Deserialize)]
struct Departure {
    from: String,
    to: String,
    /// The source's head before the move began.
    after_seq: i64,
    after_hash: String,
}

/// Reports its progress, and also works where the target has been named as the store too early.
pub fn move_store(cleo: &Cleo, args: Move, call: Call, progress: Progress) -> Reply<Moved> {
    match at_earlier_store(cleo, &args) {
        Ok(earlier) => {
            let source = earlier.as_ref().unwrap_or(cleo);
            source.mutate(call, &|cx| carry(cx, &args, progress))
        }
        Err(error) => Err(error).into(),
    }
}

/// If the environment or the config already names the target, the store that it hides.
fn at_earlier_store(cleo: &Cleo, args: &Move) -> Result<Option<Cleo>> {
    let (layout, project) = (Layout::around(cleo.start())?, Project::find(cleo.start())?);
    let target = target(&layout, &args.to)?.to_string();
    if project.location.to_string() != target {
        return Ok(None);
    }
    let location = match Location::configured(&layout, &project.config)? {
        configured if configured.to_string() != target => configured,
        _ => Location::File(layout.store_file()),
    };
    if matches!(&location, Location::File(file) if !file.exists()) {
        return Ok(None);
    }
    let project = Project {
        location,
        ..project
    };
    let store = project.open_store()?;
    let is_live = project.read(&store)?.moved_to()?.is_none();
    Ok(is_live.then(|| Cleo::on(project, store, cleo.caller.clone())))
}

fn target(layout: &Layout, to: &str) -> Result<Location> {
    if to == SQLITE {
        return Ok(Location::File(layout.store_file()));
    }
    let address: ServerAddress = to.parse().map_err(|error: Error| {
        let fix = error.fix.unwrap_or_default();
        Code::InvalidInput
            .because(error.message)
            .fix(format!("{fix}; `{SQLITE}` names the clone's own file"))
    })?;
    // The variable may hold the password of the very server that is named without one.
    Ok(match Location::from_environment()? {
        Some(named) if address.password().is_none() && named.to_string() == address.to_string() => {
            named
        }
        _ => Location::Server(address.with_files_in(&layout.root)),
    })
}

fn carry(cx: &Mutation, args: &Move, progress: Progress) -> Result<Moved> {
    let layout = Layout::around(&cx.project.root)?;
    let target = Project {
        location: target(&layout, &args.to)?,
        ..cx.project.clone()
    };
    let (from, to) = (cx.db.address(), target.location.to_string());
    if from == to {
        return Err(Code::ValidationError
            .because(format!("the store is {to} already"))
            .fix("name another place; `cleo status` shows the store in use"));
    }
    let database_url = target.store_file().is_none().then(|| to.clone());

    // Before any connection, so that an agent's request reaches the inbox and no server.
    let ends_sharing = cx.db.is_shared().then(|| {
        "  the sharing through git ends, and the checks that other clones wrote may run".to_owned()
    });
    cx.approval(act(&from, &to, database_url.as_deref()).showing(ends_sharing))?;
    let Head { seq, hash } = cx.db.head_at_start().clone();
    let departure = Departure {
        from: from.clone(),
        to: to.clone(),
        after_seq: seq,
        after_hash: hash,
    };
    let project_id = cx.project.config.project_id;
    cx.log(Entity::Project, project_id, Event::StoreMoved, departure)?;

    // Clones on one server have no log to exchange.
    cx.db.set_membership(None)?;
    let kept = fill(cx, &target, &layout.store_file(), progress)?;
    cx.db.set_moved_to(Some(&to))?;

    let config = Config {
        database_url,
        share: None,
        ..cx.project.config.clone()
    };
    cx.write_file(&format!("{FOLDER}/config.toml"), config.text());
    if let Some(warning) = what_is_left_to_do(&target.location)? {
        cx.warn(warning);
    }
    let head = cx.db.head()?;
    Ok(Moved {
        from,
        to,
        journal_entries: head.seq,
        head: head.hash,
        kept,
    })
}

/// For the next command to reach the new store.
fn what_is_left_to_do(target: &Location) -> Result<Option<String>> {
    Ok(match (Location::from_environment()?, target) {
        (Some(named), _) if named.to_string() != target.to_string() => Some(format!(
            "{URL_VARIABLE} names another store, and wins over the config; unset it"
        )),
        (None, Location::Server(address)) if address.password().is_some() => Some(
            "the password was not saved; from now on give it in PGPASSWORD or ~/.pgpass".into(),
        ),
        _ => None,
    })
}

/// It shows no counts, since a busy team would change them before the person has answered.
fn act(from: &str, to: &str, database_url: Option<&str>) -> Act {
    let command = command_line(["store", "move", database_url.unwrap_or(SQLITE)]);
    let headline = format!("Move the store to {to}");
    Act::new(Action::MoveStore, "move", headline, command)
        .detail(to)
        .showing([
            "  every record and the whole journal are copied, while other writers wait".to_owned(),
            format!("  {from} is kept, and takes no more writes"),
            format!("  {FOLDER}/config.toml will name the new store"),
        ])
}

/// Copies the store into the target and commits there. Gives the copy of what it replaced.
fn fill(
    cx: &Mutation,
    target: &Project,
    clones_file: &Path,
    progress: Progress,
) -> Result<Option<PathBuf>> {
    if let Some(file) = target.store_file().filter(|file| !file.exists())
        && (cx.prepared.dry_run || Store::create_file(file, cx.db, progress)?)
    {
        return Ok(None);
    }
    let store = target.open_store()?;
    // First without its lock, which we would wait for in vain if this is the source by another name.
    check_replaceable(cx, &store.read()?)?;
    let db = store.write(&|_| Ok(()))?;
    check_replaceable(cx, &db)?;
    if cx.prepared.dry_run {
        return Ok(None);
    }

    let kept = match db.project_id()? {
        Some(_) => Some(snapshots::keep_replaced(&db, clones_file)?),
        None => None,
    };
    db.replace_with(cx.db, progress)?;
    db.commit().map_err(|error| {
        error.fix("the project is still in its old store; run the same command again")
    })?;
    Ok(kept)
}

/// Nothing may be lost: the target is empty, or holds only what the source holds too.
fn check_replaceable(cx: &Mutation, target: &Reader) -> Result<()> {
    let Some(project) = target.project_id()? else {
        return Ok(());
    };
    let (place, head) = (target.address(), target.head()?);
    if &head == cx.db.head_at_start() && target.moved_to()?.is_none() {
        return Err(Code::ValidationError
            .because(format!(
                "{place} is this very store, or an exact copy of it"
            ))
            .fix(format!(
                "to use that address, set database_url in {FOLDER}/config.toml"
            )));
    }
    let is_older = |head: Head| cx.db.has_passed(&head);
    if is_older(head)? || head_before_last_move(target)?.map_or(Ok(false), is_older)? {
        return Ok(());
    }
    let what = match project == cx.project.config.project_id {
        true => "other history of this project",
        false => "another project",
    };
    Err(Code::ValidationError
        .because(format!(
            "{place} holds {what}, which the move would destroy"
        ))
        .fix("nothing was changed; choose another database, or put that store aside first"))
}

/// A move that was cut short leaves a target whose last entries the source never committed.
fn head_before_last_move(db: &Reader) -> Result<Option<Head>> {
    let newest = db.journal(&JournalFilter::default(), Window::first(1))?;
    let mut moves = newest
        .items
        .iter()
        .filter(|entry| entry.event_type == Event::StoreMoved.to_string());
    let departure = moves.find_map(|entry| serde_json::from_str::<Departure>(&entry.details).ok());
    Ok(departure.map(|departure| Head {
        seq: departure.after_seq,
        hash: departure.after_hash,
    }))
}

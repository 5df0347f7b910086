//! Moving knowledge: into a bundle, out of one, or straight from one project into another.

use std::path::{Path, PathBuf};

use cleo_core::calling::{Call, Cleo, Kind, OneOrMany, Outside};
use cleo_core::prelude::*;
use cleo_core::project::{Caller, Project};
use cleo_core::system::files;
use cleo_formats::jsonl;
use cleo_model::nexus::{ProjectName, Registration};
use cleo_model::search::SearchKind;

use super::bundle::{self, Arrivals, Origin, Parcel};
use super::visit::{self, visit};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&EXPORT, &IMPORT, &TRANSFER];

/// A mutation, since it writes a file.
pub const EXPORT: Operation<Export, Exported> =
    Operation::mutate("nexus.export", Tier::Rare, export)
        .help("Write chosen decisions, patterns and learnings as a bundle, each with its origin")
        .example(r#"{"path":"knowledge.jsonl","ids":["ADR-004","L002"]}"#);

pub const IMPORT: Operation<Import, Arrivals> =
    Operation::mutate("nexus.import", Tier::Rare, import)
        .help("Take in a bundle; an ADR arrives as a proposal, and nothing arrives twice")
        .example(r#"{"path":"knowledge.jsonl"}"#);

pub const TRANSFER: Operation<Transfer, Transferred> =
    Operation::global("nexus.transfer", Kind::Mutate, Tier::Rare, transfer)
        .help("Copy knowledge into this project, or into one that is registered as writable")
        .example(r#"{"from":"platform","ids":["ADR-004","L002"]}"#);

params! {
    pub struct Export {
        pub path: PathBuf,
        #[serde(default)]
        pub ids: OneOrMany<String>,
        /// All that is current of these kinds: adr, decision, pattern, learning. Without ids, of all four.
        #[serde(default, alias = "kinds")]
        pub kind: OneOrMany<SearchKind>,
    }

    pub struct Import {
        pub path: PathBuf,
    }

    pub struct Transfer {
        /// This project unless given.
        pub from: Option<ProjectName>,
        /// This project unless given.
        pub to: Option<ProjectName>,
        #[serde(default)]
        pub ids: OneOrMany<String>,
        /// All that is current of these kinds: adr, decision, pattern, learning.
        #[serde(default, alias = "kinds")]
        pub kind: OneOrMany<SearchKind>,
    }
}

results! {
    pub struct Exported {
        pub path: PathBuf,
        pub total: usize,
        pub records: Vec<Origin>,
    }

    pub struct Transferred {
        pub from: ProjectName,
        pub to: ProjectName,
        #[serde(flatten)]
        pub arrivals: Arrivals,
    }
}

fn export(cx: &Mutation, args: Export) -> Result<Exported> {
    let (path, ids) = (args.path, args.ids.0);
    let kinds = match args.kind.0.as_slice() {
        [] if ids.is_empty() => bundle::KINDS,
        kinds => kinds,
    };
    let parcels = bundle::choose(cx.db, &visit::name_of(cx.project)?, &ids, kinds)?;
    if path.exists() && read(&path).is_err() {
        return Err(Code::FileError
            .because(format!("{} exists, and is no bundle", path.display()))
            .fix("name another file, or remove that one first"));
    }

    if !cx.is_dry_run() {
        let lines = parcels.iter().map(|parcel| format!("{}\n", json!(parcel)));
        files::write(&path, lines.collect::<String>().as_bytes())?;
    }
    Ok(Exported {
        path,
        total: parcels.len(),
        records: parcels.into_iter().map(|parcel| parcel.origin).collect(),
    })
}

fn read(path: &Path) -> Result<Vec<Parcel>> {
    let mut parcels = Vec::new();
    jsonl::each_line(path, |line| {
        parcels.push(line.parse().map_err(|cause| {
            Code::InvalidInput
                .because(format!(
                    "{}:{}: {}",
                    path.display(),
                    line.number,
                    clipped(&cause, 300)
                ))
                .fix("name a file that `cleo nexus export` wrote; nothing was imported")
        })?);
        Ok(())
    })?;
    Ok(parcels)
}

fn import(cx: &Mutation, args: Import) -> Result<Arrivals> {
    let parcels = read(&args.path)?;
    if parcels.is_empty() {
        cx.warn(format!("{} holds nothing", args.path.display()));
    }
    bundle::take_in(cx, &parcels)
}

/// One end of a transfer. The caller's own project need not be registered.
enum End {
    Own(Project),
    Other(Registration),
}

impl End {
    fn named(cx: &Outside, name: Option<&ProjectName>) -> Result<Self> {
        let own = Project::find(cx.start);
        let Some(other) = name.map(visit::named).transpose()? else {
            return own.map(Self::Own);
        };
        Ok(match own {
            Ok(own) if own.config.project_id == other.project_id => Self::Own(own),
            _ => Self::Other(other),
        })
    }

    fn identity(&self) -> Result<(Uid, ProjectName)> {
        Ok(match self {
            Self::Own(project) => (project.config.project_id, visit::name_of(project)?),
            Self::Other(other) => (other.project_id, other.name.clone()),
        })
    }

    fn read<T>(&self, read: impl FnOnce(&Reader) -> Result<T>) -> Result<T> {
        match self {
            Self::Own(project) => read(&project.read(&project.open_store()?)?),
            Self::Other(other) => visit(other, read),
        }
    }

    fn for_writing(self, caller: &Caller) -> Result<Cleo> {
        let (project, session) = match self {
            Self::Own(project) => (project, caller.session),
            Self::Other(other) if other.writable => {
                // Fails on a store that writing would upgrade.
                visit(&other, |_| Ok(()))?;
                (visit::project_of(&other)?, None)
            }
            Self::Other(Registration { name, root, .. }) => {
                return Err(Code::NexusPermissionDenied
                    .because(format!("{name} is registered as read-only"))
                    .fix(format!(
                        "run the transfer in {root}, or run `cleo nexus register {name} --writable` there"
                    )));
            }
        };
        let store = project.open_store()?;
        Ok(Cleo::on(
            project,
            store,
            Caller {
                session,
                ..caller.clone()
            },
        ))
    }
}

fn transfer(cx: &Outside, args: Transfer) -> Result<Transferred> {
    let source = End::named(cx, args.from.as_ref())?;
    let target = End::named(cx, args.to.as_ref())?;
    let ((source_id, from), (target_id, to)) = (source.identity()?, target.identity()?);
    if source_id == target_id {
        return Err(Code::InvalidInput
            .because(format!("the transfer would be from {from} to itself"))
            .fix("name another project with --from or --to"));
    }
    let target = target.for_writing(cx.caller)?;
    let parcels = source.read(|db| bundle::choose(db, &from, &args.ids.0, &args.kind.0))?;

    let call = Call {
        dry_run: cx.dry_run,
        ..Call::default()
    };
    let reply = target.mutate(call, &|cx| bundle::take_in(cx, &parcels));
    reply
        .warnings
        .into_iter()
        .for_each(|warning| cx.warn(warning));
    Ok(Transferred {
        from,
        to,
        arrivals: reply.outcome?,
    })
}

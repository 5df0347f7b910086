//! The global pattern library: patterns that projects have shared, for any project to take.

use cleo_core::calling::{Kind, Outside};
use cleo_core::prelude::*;
use cleo_model::memory::{Memory, MemoryStatus, Pattern, PatternType};
use cleo_model::nexus::{Contribution, Remote};
use cleo_model::{PatternId, terms};
use cleo_store::Registry;

use super::bundle::{self, Arrivals, Knowledge, Origin, Parcel};
use super::visit::{self, registry_file};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&LIST, &EXPORT, &IMPORT];

pub const LIST: Operation<List, Page<Shared>> =
    Operation::global("nexus.patterns.list", Kind::Query, Tier::Rare, list)
        .help("The global pattern library; what most projects have seen comes first");

pub const EXPORT: Operation<Export, Shared> =
    Operation::mutate("nexus.patterns.export", Tier::Rare, export)
        .help("Share one of this project's patterns in the global library")
        .example(r#"{"patternId":"P001"}"#);

pub const IMPORT: Operation<Import, Arrivals> =
    Operation::mutate("nexus.patterns.import", Tier::Rare, import)
        .help("Take a pattern from the global library into this project")
        .example(r#"{"id":"G-3fa94c0e"}"#);

params! {
    pub struct List {
        /// Only patterns that have all these words.
        pub query: Option<String>,
        #[serde(rename = "type")]
        pub kind: Option<PatternType>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }

    pub struct Export {
        #[serde(alias = "id")]
        pub pattern_id: PatternId,
    }

    pub struct Import {
        /// As the library lists it.
        #[serde(alias = "patternId")]
        pub id: String,
    }
}

results! {
    pub struct Shared {
        /// Follows from its words, so it is the same in every library.
        pub id: String,
        #[serde(rename = "type")]
        pub kind: PatternType,
        pub pattern: String,
        pub context: String,
        pub mitigation: Option<String>,
        /// Summed over its origins.
        pub frequency: u64,
        pub origins: Vec<Remote<PatternId>>,
    }
}

fn id_of(copy: &Contribution) -> String {
    format!("G-{:.8}", copy.gist)
}

fn library(registry: &Registry) -> Result<Vec<Shared>> {
    let shared = |copies: &[Contribution]| {
        let first = copies.first()?;
        let Pattern {
            kind,
            pattern,
            context,
            ..
        } = first.pattern.clone();
        let origin = |copy: &Contribution| copy.project_name.with(copy.pattern.id);
        Some(Shared {
            id: id_of(first),
            kind,
            pattern,
            context,
            mitigation: copies
                .iter()
                .find_map(|copy| copy.pattern.mitigation.clone()),
            frequency: copies
                .iter()
                .map(|copy| u64::from(copy.pattern.frequency))
                .sum(),
            origins: copies.iter().map(origin).collect(),
        })
    };
    let copies = registry.contributions()?;
    Ok(copies
        .chunk_by(|a, b| a.gist == b.gist)
        .filter_map(shared)
        .collect())
}

fn list(_: &Outside, args: List) -> Result<Page<Shared>> {
    let window = window(args.limit, args.offset)?;
    let wanted = terms::of_query(&limits::text("query", &args.query.unwrap_or_default())?);

    let mut all = Registry::read(&registry_file()?, library)?;
    all.retain(|one| {
        let mitigation = one.mitigation.as_deref().unwrap_or_default();
        let words = terms::of(&format!("{} {} {mitigation}", one.pattern, one.context));
        args.kind.is_none_or(|kind| kind == one.kind)
            && wanted.iter().all(|word| words.contains(word))
    });
    all.sort_by_key(|one| std::cmp::Reverse((one.origins.len(), one.frequency)));
    Ok(Page::cut(all, window))
}

fn export(cx: &Mutation, args: Export) -> Result<Shared> {
    let id = args.pattern_id;
    let memory = cx.db.memory(id.into())?;
    super::bundle::check_may_leave(&memory)?;
    let pattern = match memory {
        Memory::Pattern(pattern) if pattern.status() == MemoryStatus::Current => pattern,
        other => {
            return Err(Code::ValidationError
                .because(format!("{id} is {}", other.status()))
                .fix("share what holds in its place"));
        }
    };
    let copy = Contribution {
        gist: pattern.gist(),
        project_id: cx.project.config.project_id,
        project_name: visit::name_of(cx.project)?,
        pattern,
        shared_at: cx.now(),
    };

    Registry::change(&registry_file()?, cx.is_dry_run(), |registry| {
        // A copy that came from the library would count its origin's cases twice.
        let is_echo = |known: &Contribution| {
            known.pattern.uid == copy.pattern.uid && known.project_id != copy.project_id
        };
        if !registry.contributions()?.iter().any(is_echo) {
            registry.contribute(&copy)?;
        }
        let shared = library(registry)?
            .into_iter()
            .find(|one| one.id == id_of(&copy));
        shared.ok_or_else(|| absent(&id_of(&copy)))
    })
}

fn absent(id: &str) -> Error {
    Code::NotFound
        .because(format!("the library has no pattern \"{id:.60}\""))
        .fix("`cleo nexus patterns list` shows those that it has")
}

fn import(cx: &Mutation, args: Import) -> Result<Arrivals> {
    let copies = Registry::read(&registry_file()?, |registry| registry.contributions())?;
    let mut copies = copies.into_iter();
    let copy = copies.find(|copy| id_of(copy).eq_ignore_ascii_case(args.id.trim()));
    let copy = copy.ok_or_else(|| absent(&args.id))?;

    let parcel = Parcel {
        origin: Origin {
            project: copy.project_name,
            project_id: copy.project_id,
            id: copy.pattern.id.to_string(),
        },
        knowledge: Knowledge::Memory(Box::new(copy.pattern.into())),
    };
    bundle::take_in(cx, &[parcel])
}

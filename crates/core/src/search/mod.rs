//! One search over every kind of record, by words and by meaning.

mod doubting;
pub mod evaluate;
mod rank;
#[cfg(feature = "semantic")]
pub mod semantic;
mod snippet;

use cleo_model::Keyword;
use cleo_model::search::{RecordId, SearchKind};

pub(crate) use rank::holding_today;
pub use rank::{Closeness, Ranked, Ranking, Wanted, rank};

use crate::calling::OneOrMany;
use crate::prelude::*;

pub const OPERATIONS: crate::calling::Domain = &[&[&SEARCH, &DECISIONS]];

pub const SEARCH: Operation<Search, Page<FoundRecord>> =
    Operation::query("memory.search", Tier::Everyday, search)
        .help(
            "Search decisions, specifications, research, tasks and memories; stale ones are marked",
        )
        .example(r#"{"query":"which database do we use"}"#);

pub const DECISIONS: Operation<DecisionSearch, Page<FoundRecord>> =
    Operation::query("memory.decision.search", Tier::Lifecycle, decisions)
        .help("Search small decisions and ADRs together")
        .example(r#"{"query":"retries"}"#);

params! {
    pub struct Search {
        pub query: String,
        /// Only records of these kinds.
        #[serde(default, alias = "kinds")]
        pub kind: OneOrMany<SearchKind>,
        /// The first day, like 2030-01-31.
        #[serde(alias = "dateFrom")]
        pub since: Option<String>,
        /// The last day.
        #[serde(alias = "dateTo")]
        pub until: Option<String>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }

    pub struct DecisionSearch {
        pub query: String,
        /// The first day, like 2030-01-31.
        pub since: Option<String>,
        /// The last day.
        pub until: Option<String>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct FoundRecord {
        pub id: RecordId,
        pub uid: Uid,
        pub kind: SearchKind,
        pub title: String,
        pub status: String,
        /// Superseded, deprecated, cancelled or retracted: it is history.
        pub stale: bool,
        /// What holds in its place today.
        pub superseded_by: Vec<RecordId>,
        /// Why a memory may no longer hold.
        pub doubts: Vec<String>,
        pub date: String,
        /// Its file, or who wrote it; for a specification, its decision.
        pub source: Option<String>,
        pub snippet: String,
        /// From 0 to 1.
        pub score: f64,
    }
}

fn search(cx: &Query, args: Search) -> Result<Page<FoundRecord>> {
    let window = window(args.limit, args.offset)?;
    let query = limits::prose("query", &args.query)?;
    let kinds = match args.kind.0.as_slice() {
        [] => SearchKind::ALL,
        kinds => kinds,
    };
    let wanted = Wanted {
        days: days(args.since, args.until)?,
        ..Wanted::of(kinds, &query)
    };

    let Ranking { mut hits, terms } = rank_in_project(cx, &wanted)?;
    doubting::rank_down(cx, &mut hits)?;
    let found = |hit: Ranked| {
        Ok(FoundRecord {
            doubts: doubting::doubts(cx, hit.id)?,
            ..describe(cx.db, hit, &terms)?
        })
    };
    Page::cut(hits, window).convert(|hits| hits.into_iter().map(found).collect())
}

fn decisions(cx: &Query, args: DecisionSearch) -> Result<Page<FoundRecord>> {
    let both = Search {
        query: args.query,
        kind: OneOrMany(vec![SearchKind::Decision, SearchKind::SmallDecision]),
        since: args.since,
        until: args.until,
        limit: args.limit,
        offset: args.offset,
    };
    search(cx, both)
}

/// By words, and by meaning too where that is turned on and works.
pub(crate) fn rank_in_project(cx: &Query, wanted: &Wanted) -> Result<Ranking> {
    rank(cx.db, wanted, &closeness(cx, wanted))
}

#[cfg(feature = "semantic")]
use semantic::closeness;
#[cfg(feature = "semantic")]
pub(crate) use semantic::{decisions_close_to, offer};

#[cfg(not(feature = "semantic"))]
pub(crate) fn offer(_: &crate::project::Project) -> Option<String> {
    None
}

#[cfg(not(feature = "semantic"))]
pub(crate) fn decisions_close_to(_: &Mutation, _: &str) -> Result<Closeness> {
    Ok(Closeness::new())
}

#[cfg(not(feature = "semantic"))]
fn closeness(_: &Query, _: &Wanted) -> Closeness {
    Closeness::new()
}

/// `terms` are those of the hit's [`Ranking`].
pub fn describe(db: &Reader, hit: Ranked, terms: &[(String, f64)]) -> Result<FoundRecord> {
    let heading = db.heading(hit.id)?.ok_or_else(|| {
        Code::ChecksumMismatch
            .because(format!(
                "the search index holds {}, but the store does not",
                hit.id
            ))
            .fix("`cleo doctor --fix` rebuilds the index")
    })?;
    let [title, _, body] = db.texts_of(hit.id)?;
    Ok(FoundRecord {
        id: hit.id,
        uid: heading.uid,
        kind: hit.id.kind,
        title,
        status: heading.status,
        stale: hit.is_stale,
        superseded_by: hit.successors,
        doubts: Vec::new(),
        date: heading.date,
        source: heading.source,
        snippet: snippet::of(&body, terms),
        score: hit.score,
    })
}

fn days(since: Option<String>, until: Option<String>) -> Result<Option<[String; 2]>> {
    if since.is_none() && until.is_none() {
        return Ok(None);
    }
    let first = since.map_or(Ok("0000-01-01".into()), |text| day("since", &text))?;
    let last = until.map_or(Ok("9999-12-31".into()), |text| day("until", &text))?;
    if first > last {
        return Err(Code::InvalidInput
            .because(format!("since ({first}) is after until ({last})"))
            .fix("swap them"));
    }
    Ok(Some([first, last]))
}

fn day(field: &str, text: &str) -> Result<String> {
    let text = text.trim();
    let instant = (text.parse()).or_else(|_| format!("{text}T00:00:00Z").parse());
    instant.map(Timestamp::date).map_err(|_| {
        Code::InvalidInput
            .because(format!("{field} \"{text:.60}\" is not a day"))
            .fix("write it like 2030-01-31")
    })
}

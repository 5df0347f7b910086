//! One ranking over every registered project.

use std::collections::BTreeMap;

use cleo_core::calling::{Kind, OneOrMany, Outside};
use cleo_core::prelude::*;
use cleo_core::search::{Closeness, FoundRecord, Ranked, Ranking, Wanted, describe, rank};
use cleo_model::Keyword;
use cleo_model::nexus::ProjectName;
use cleo_model::search::SearchKind;

use super::visit;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&FIND];

pub const FIND: Operation<Find, Page<Found>> =
    Operation::global("nexus.find", Kind::Query, Tier::Rare, find)
        .help("Search all registered projects at once; one that cannot be read is a warning")
        .example(r#"{"query":"which database do we use"}"#);

params! {
    pub struct Find {
        pub query: String,
        /// Only records of these kinds.
        #[serde(default, alias = "kinds")]
        pub kind: OneOrMany<SearchKind>,
        /// Only these projects.
        #[serde(default, alias = "projects")]
        pub project: OneOrMany<ProjectName>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct Found {
        pub project: ProjectName,
        /// Like platform:ADR-004.
        pub reference: String,
        #[serde(flatten)]
        pub record: FoundRecord,
    }
}

/// The hits of one project that made it into the page, each with its place there.
struct Share {
    terms: Vec<(String, f64)>,
    hits: Vec<(usize, Ranked)>,
}

fn find(cx: &Outside, args: Find) -> Result<Page<Found>> {
    let window = window(args.limit, args.offset)?;
    let query = limits::prose("query", &args.query)?;
    let kinds = match args.kind.0.as_slice() {
        [] => SearchKind::ALL,
        kinds => kinds,
    };
    let mut projects = visit::chosen(cx, &args.project.0)?;

    // By words alone: only some projects have vectors, and their scores would not compare.
    let rankings = visit::survey(cx, &projects, |project, db| {
        let mut ranking = rank(db, &Wanted::of(kinds, &query), &Closeness::new())?;
        let private = db.private_memories()?;
        (ranking.hits).retain(|hit| private.is_empty() || !private.contains(&hit.id.to_string()));
        Ok((project.name.clone(), ranking))
    });
    let (mut all, mut total, mut shares) = (Vec::new(), 0, BTreeMap::new());
    let most = window.offset as usize + window.limit as usize;
    for (name, Ranking { hits, terms }) in rankings {
        total += hits.len();
        all.extend(hits.into_iter().take(most).map(|hit| (name.clone(), hit)));
        shares.insert(
            name,
            Share {
                terms,
                hits: Vec::new(),
            },
        );
    }
    all.sort_by(|(_, a), (_, b)| {
        b.score
            .total_cmp(&a.score)
            .then(a.is_stale.cmp(&b.is_stale))
    });
    for (place, (name, hit)) in window.of(all).enumerate() {
        shares
            .entry(name)
            .and_modify(|share| share.hits.push((place, hit)));
    }

    // A snippet costs more than a score, so only the page gets them, on a second visit.
    shares.retain(|_, share| !share.hits.is_empty());
    projects.retain(|project| shares.contains_key(&project.name));
    let described = visit::survey(cx, &projects, |project, db| {
        let Share { terms, hits } = &shares[&project.name];
        let found = |(place, hit): &(usize, Ranked)| {
            let found = Found {
                project: project.name.clone(),
                reference: project.name.with(hit.id).to_string(),
                record: describe(
                    db,
                    Ranked {
                        successors: hit.successors.clone(),
                        ..*hit
                    },
                    terms,
                )?,
            };
            Ok((*place, found))
        };
        hits.iter().map(found).collect::<Result<Vec<_>>>()
    });
    let in_order = BTreeMap::from_iter(described.into_iter().flatten());
    Ok(Page::new(in_order.into_values().collect(), total, window))
}

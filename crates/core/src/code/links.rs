//! The decisions that a file cites, that name it, or that are likely to bear on it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use cleo_code::citations::{Catalogue, Citable};
use cleo_code::index::{self, Bearing};
use cleo_model::decision::{DecisionMarks, DecisionStatus, DecisionStub};
use cleo_model::paths;
use cleo_model::{Numbered, keyword};

use super::{BYTES_SEARCHED, Records, start_of};
use crate::prelude::*;

const MOST_LIKELY: usize = 3;
const MOST_NEIGHBOURS: usize = 12;
const NEIGHBOUR_BYTES: u64 = 8 << 10;
const MOST_NAMES_LISTED: usize = 2_000;

keyword! {
    Tie, "kind of link" {
        Cites = "cites",
        Named = "named",
        Likely = "likely",
    }
}

impl Tie {
    /// Said of the decision.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Cites => "the file cites it",
            Self::Named => "it names this path",
            Self::Likely => "a guess, from words, neighbours and history",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Link {
    pub id: DecisionId,
    pub file: String,
    pub status: DecisionStatus,
    pub tie: Tie,
    /// Worth telling unasked: cited either way, or a guess far ahead of the rest.
    pub is_confident: bool,
    score: f32,
}

pub(super) fn catalogue<'a>(
    stubs: &'a [DecisionStub],
    marks: &'a [DecisionMarks],
) -> Catalogue<'a> {
    let own_ids = marks
        .iter()
        .map(|marks| (marks.id, marks.own_id.as_deref()));
    let own_ids: HashMap<_, _> = own_ids.collect();
    Catalogue::new(stubs.iter().map(|stub| Citable {
        file: &stub.file,
        number: Some(stub.id.number()),
        own_id: own_ids.get(&stub.id).copied().flatten(),
    }))
}

/// Best first, with at most three guesses. Paths are from the project root, and need not exist.
/// The decisions that are `known` to bear on them are left out.
pub fn of_paths(cx: &Query, paths: &[String], known: &[DecisionId]) -> Result<Vec<Link>> {
    Ok(best_beside(all_of(cx, paths)?, known))
}

/// Best first. A decision may be among them once for each path.
pub fn all_of(cx: &Query, paths: &[String]) -> Result<Vec<Link>> {
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let (stubs, marks) = (cx.db.decision_stubs()?, cx.db.decision_marks()?);
    let mut index = super::index::on_disk(cx, &stubs)?;
    let citable = catalogue(&stubs, &marks);
    let root = &cx.project.root;

    let mut links = Vec::new();
    let files = stubs.iter().map(|stub| stub.file.as_str());
    let records = Records::new(files.filter(|file| paths.iter().any(|path| path == file)));
    let is_code = |path: &&String| records.is_code(path) && !paths::is_under(path, "..");
    for path in paths.iter().filter(is_code).filter(|_| !stubs.is_empty()) {
        let text = start_of(root, path, BYTES_SEARCHED);
        let nearby = neighbours(root, path).into_iter();
        let nearby =
            nearby.map(|near| places(&citable, &near, &start_of(root, &near, NEIGHBOUR_BYTES)));
        let bearings = index.bearings(path, &text, &Vec::from_iter(nearby));
        links.extend(ranked(&stubs, &places(&citable, path, &text), &bearings));
    }

    // Many decisions may name one folder, so those must earn their place among the guesses.
    links.sort_by(|a, b| {
        let by_kind = (b.tie == Tie::Cites).cmp(&(a.tie == Tie::Cites));
        by_kind
            .then(b.score.total_cmp(&a.score))
            .then(b.id.cmp(&a.id))
    });
    Ok(links)
}

/// Each decision that is not `known` once, with at most three guesses.
pub fn best_beside(mut links: Vec<Link>, known: &[DecisionId]) -> Vec<Link> {
    // Of several paths, one may have a cited link where another has only a guess.
    let cited = links.iter().filter(|link| link.tie != Tie::Likely);
    let cited: HashSet<_> = cited.map(|link| link.id).collect();
    links.retain(|link| link.tie != Tie::Likely || !cited.contains(&link.id));
    let (mut seen, mut guesses) = (HashSet::<_>::from_iter(known.iter().copied()), 0);
    links.retain(|link| seen.insert(link.id));
    links.retain(|link| {
        guesses += usize::from(link.tie == Tie::Likely);
        guesses <= MOST_LIKELY
    });
    links
}

pub(super) fn places(citable: &Catalogue, path: &str, text: &str) -> Vec<usize> {
    let cited = citable.cited_in(path, text).into_iter();
    cited.map(|(place, _)| place).collect()
}

/// Of the decisions that no longer hold, only those that the file itself cites are of interest.
pub(super) fn ranked(stubs: &[DecisionStub], cited: &[usize], bearings: &[Bearing]) -> Vec<Link> {
    let is_live = |stub: &DecisionStub| {
        matches!(
            stub.status,
            DecisionStatus::Accepted | DecisionStatus::Proposed
        )
    };
    let mut found = Vec::new();
    for (place, (stub, bearing)) in stubs.iter().zip(bearings).enumerate() {
        let tie = match () {
            () if cited.contains(&place) => Tie::Cites,
            () if !is_live(stub) => continue,
            () if bearing.is_named => Tie::Named,
            () if index::is_worth_listing(bearing.score) => Tie::Likely,
            () => continue,
        };
        found.push((stub, tie, bearing.score));
    }
    found.sort_by(|a, b| b.2.total_cmp(&a.2));

    let next_best = found.get(1).map_or(0.0, |(.., score)| *score);
    let links = found
        .into_iter()
        .enumerate()
        .map(|(rank, (stub, tie, score))| Link {
            id: stub.id,
            file: stub.file.clone(),
            status: stub.status,
            is_confident: tie != Tie::Likely
                || rank == 0
                    && stub.status == DecisionStatus::Accepted
                    && index::is_confident(score, next_best),
            tie,
            score,
        });
    links.collect()
}

/// The files of its folder whose names are nearest to its own.
fn neighbours(root: &Path, path: &str) -> Vec<String> {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let entries = std::fs::read_dir(root.join(folder))
        .into_iter()
        .flatten()
        .flatten();
    let files = entries
        .take(MOST_NAMES_LISTED)
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    let names = files.filter_map(|entry| entry.file_name().into_string().ok());
    let mut names: Vec<_> = names.filter(|other| other != name).collect();
    names.sort();

    let own = names.partition_point(|other| other.as_str() < name);
    let first = own
        .saturating_sub(MOST_NEIGHBOURS / 2)
        .min(names.len().saturating_sub(MOST_NEIGHBOURS));
    let nearest = names[first..].iter().take(MOST_NEIGHBOURS);
    nearest.map(|name| format!("{folder}{name}")).collect()
}

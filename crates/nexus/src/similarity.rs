//! Which projects are alike, and in what.

use std::collections::{BTreeMap, HashMap};

use cleo_core::calling::{Kind, Outside};
use cleo_core::prelude::*;
use cleo_model::decision::{Decision, DecisionStatus};
use cleo_model::manifest::ManifestEntry;
use cleo_model::nexus::ProjectName;
use cleo_model::task::Task;
use cleo_model::{Keyword, keyword, terms};

use super::visit;

const MOST_SHARED_SHOWN: usize = 8;

/// Every log of decisions has these.
const EMPTY_WORDS: &str = "use using adr architecture architectural decision record";

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SIMILARITY];

pub const SIMILARITY: Operation<Compare, Page<Pair>> =
    Operation::global("nexus.similarity", Kind::Query, Tier::Rare, similarity).help(
        "Pairs of projects that are alike by topics, labels and decisions, with what they share",
    );

keyword! {
    Aspect, "aspect" {
        Topics = "topics",
        Labels = "labels",
        Decisions = "decisions",
    }
}

params! {
    pub struct Compare {
        /// Only the pairs that have this project.
        pub project: Option<ProjectName>,
        pub limit: Option<u32>,
        pub offset: Option<u32>,
    }
}

results! {
    pub struct Pair {
        pub project: ProjectName,
        pub other: ProjectName,
        /// From 0 to 1: the mean over the aspects that both have.
        pub score: f64,
        pub grounds: Vec<Ground>,
    }

    pub struct Ground {
        pub aspect: Aspect,
        pub score: f64,
        /// The weightiest first.
        pub shared: Vec<String>,
    }
}

/// For each term: a word that it stands for, and its weight.
type Bag = BTreeMap<String, (String, f64)>;

struct Profile {
    name: ProjectName,
    bags: BTreeMap<Aspect, Bag>,
}

fn similarity(cx: &Outside, args: Compare) -> Result<Page<Pair>> {
    let window = window(args.limit, args.offset)?;
    let projects = visit::chosen(cx, &[])?;
    if let Some(name) = &args.project {
        visit::pick(&projects, name)?;
    }
    let mut profiles = visit::survey(cx, &projects, |project, db| {
        Ok(Profile {
            name: project.name.clone(),
            bags: bags(db)?,
        })
    });
    weigh(&mut profiles);

    let mut pairs = Vec::new();
    for one in &profiles {
        let is_wanted = |other: &&Profile| match &args.project {
            Some(name) => one.name == *name && other.name != *name,
            None => one.name < other.name,
        };
        pairs.extend(
            profiles
                .iter()
                .filter(is_wanted)
                .filter_map(|other| compare(one, other)),
        );
    }
    pairs.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(Page::cut(pairs, window))
}

fn bags(db: &Reader) -> Result<BTreeMap<Aspect, Bag>> {
    let mut bags = BTreeMap::<_, Bag>::new();
    let mut count = |aspect, term: String, word: &str| {
        let bag = bags.entry(aspect).or_default();
        bag.entry(term)
            .or_insert_with(|| (word.to_lowercase(), 0.0))
            .1 += 1.0;
    };
    let whole = |text: &str| terms::of(text).join(" ");

    db.each(|entry: ManifestEntry| {
        (entry.topics.iter()).for_each(|topic| count(Aspect::Topics, whole(topic), topic));
        Ok(())
    })?;
    db.each(|task: Task| {
        (task.labels.iter()).for_each(|label| count(Aspect::Labels, whole(label), label));
        Ok(())
    })?;
    let empty = terms::of(EMPTY_WORDS);
    db.each(|decision: Decision| {
        let mut telling = terms::of_query(&decision.title);
        telling.retain(|term| decision.status == DecisionStatus::Accepted && !empty.contains(term));
        let words = decision.title.split(|sign: char| !sign.is_alphanumeric());
        for word in words.filter(|word| telling.contains(&whole(word))) {
            count(Aspect::Decisions, whole(word), word);
        }
        Ok(())
    })?;
    Ok(bags)
}

/// From counts to TF-IDF weights, with each bag of length 1.
fn weigh(profiles: &mut [Profile]) {
    let mut projects_with = HashMap::<_, f64>::new();
    for (aspect, bag) in profiles.iter().flat_map(|profile| &profile.bags) {
        for term in bag.keys() {
            *projects_with.entry((*aspect, term.clone())).or_default() += 1.0;
        }
    }
    let projects = profiles.len() as f64;
    for (aspect, bag) in profiles.iter_mut().flat_map(|profile| &mut profile.bags) {
        for (term, (_, weight)) in bag.iter_mut() {
            let rarity = (projects / projects_with[&(*aspect, term.clone())]).ln_1p();
            *weight = (1.0 + weight.ln()) * rarity;
        }
        let length = bag
            .values()
            .map(|(_, weight)| weight * weight)
            .sum::<f64>()
            .sqrt();
        bag.values_mut().for_each(|(_, weight)| *weight /= length);
    }
}

fn compare(one: &Profile, other: &Profile) -> Option<Pair> {
    let rounded = |score: f64| (score * 1e3).round() / 1e3;
    let ground = |aspect: &Aspect| {
        let (ours, theirs) = (one.bags.get(aspect)?, other.bags.get(aspect)?);
        let mut shared: Vec<_> = (ours.iter())
            .filter_map(|(term, (word, weight))| Some((word, weight * theirs.get(term)?.1)))
            .collect();
        shared.sort_by(|a, b| b.1.total_cmp(&a.1));
        let words = shared.iter().take(MOST_SHARED_SHOWN);
        Some(Ground {
            aspect: *aspect,
            score: rounded(shared.iter().map(|(_, weight)| weight).sum()),
            shared: words.map(|(word, _)| (*word).clone()).collect(),
        })
    };
    let mut grounds: Vec<_> = Aspect::ALL.iter().filter_map(ground).collect();
    let score = grounds.iter().map(|ground| ground.score).sum::<f64>() / grounds.len() as f64;

    grounds.retain(|ground| !ground.shared.is_empty());
    (!grounds.is_empty()).then(|| Pair {
        project: one.name.clone(),
        other: other.name.clone(),
        score: rounded(score),
        grounds,
    })
}

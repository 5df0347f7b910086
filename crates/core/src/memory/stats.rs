//! Aggregates over patterns and learnings. All but `history` count only the current ones.

use std::collections::BTreeMap;

use cleo_model::memory::{Degree, Learning, MemoryStatus, Pattern, PatternType};

use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&PATTERNS, &LEARNINGS];

pub const PATTERNS: Operation<Nothing, PatternStats> =
    Operation::query("memory.pattern.stats", Tier::Rare, patterns)
        .help("How many patterns there are, by type and impact, and the most frequent");

pub const LEARNINGS: Operation<Nothing, LearningStats> =
    Operation::query("memory.learning.stats", Tier::Rare, learnings)
        .help("How many learnings there are, how sure they are, and who saved them");

params! {
    pub struct Nothing {}
}

results! {
    #[derive(Default)]
    pub struct PatternStats {
        pub total: usize,
        /// Replaced or retracted.
        pub history: usize,
        /// The sum of the frequencies.
        pub occurrences: u64,
        pub by_type: BTreeMap<PatternType, usize>,
        pub by_impact: BTreeMap<Degree, usize>,
        pub most_frequent: Option<Pattern>,
    }

    #[derive(Default)]
    pub struct LearningStats {
        pub total: usize,
        /// Replaced or retracted.
        pub history: usize,
        pub actionable: usize,
        pub standing: usize,
        pub average_confidence: Option<f64>,
        pub by_author: BTreeMap<String, usize>,
    }
}

fn patterns(cx: &Query, _: Nothing) -> Result<PatternStats> {
    let mut stats = PatternStats::default();
    cx.db.each(|pattern: Pattern| {
        if pattern.status() != MemoryStatus::Current {
            stats.history += 1;
            return Ok(());
        }
        stats.total += 1;
        stats.occurrences += u64::from(pattern.frequency);
        *stats.by_type.entry(pattern.kind).or_default() += 1;
        if let Some(impact) = pattern.impact {
            *stats.by_impact.entry(impact).or_default() += 1;
        }
        let rivals = stats.most_frequent.take().into_iter().chain([pattern]);
        stats.most_frequent = rivals.max_by_key(|pattern| (pattern.frequency, pattern.id));
        Ok(())
    })?;
    Ok(stats)
}

fn learnings(cx: &Query, _: Nothing) -> Result<LearningStats> {
    let (mut stats, mut confidence) = (LearningStats::default(), 0.0);
    cx.db.each(|learning: Learning| {
        if learning.status() != MemoryStatus::Current {
            stats.history += 1;
            return Ok(());
        }
        stats.total += 1;
        stats.actionable += usize::from(learning.actionable);
        stats.standing += usize::from(learning.standing);
        confidence += learning.confidence;
        *stats.by_author.entry(learning.author).or_default() += 1;
        Ok(())
    })?;
    stats.average_confidence =
        (stats.total > 0).then(|| (confidence / stats.total as f64 * 100.0).round() / 100.0);
    Ok(stats)
}

//! What the one search needs to know of records of any kind, without loading them.

use std::collections::{HashMap, HashSet};

use cleo_model::search::RecordId;
use cleo_model::{Keyword, Result, Uid};

use super::{SearchKind, TextDigest, id_at, ranges, with_record_type};
use crate::column::{get, params};
use crate::record::Record;
use crate::transaction::Reader;

/// A record as a list of hits shows it.
pub struct Heading {
    pub uid: Uid,
    pub status: String,
    pub date: String,
    /// Its file, or who wrote it.
    pub source: Option<String>,
}

/// A record that no longer holds.
#[derive(Default)]
pub struct Stale {
    pub is_retracted: bool,
    /// Those that replaced it directly.
    pub successors: Vec<RecordId>,
}

/// SQL over the table of one kind.
struct Columns {
    status: &'static str,
    date: &'static str,
    source: &'static str,
}

fn table(kind: SearchKind) -> &'static str {
    with_record_type!(kind, T => T::TABLE)
}

fn columns(kind: SearchKind) -> Columns {
    const OF_A_MEMORY: &str = "CASE WHEN retracted_at IS NOT NULL THEN 'retracted'
        WHEN superseded_by_id IS NOT NULL THEN 'superseded' ELSE 'current' END";

    let (status, date, source) = match kind {
        SearchKind::Decision => ("status", "COALESCE(date, created_at)", "file_path"),
        SearchKind::Task => ("status", "created_at", "created_by"),
        SearchKind::Spec => ("status", "created_at", "decision_id"),
        SearchKind::Research => (
            "status",
            "date",
            "COALESCE(NULLIF(file_path, ''), created_by)",
        ),
        SearchKind::SmallDecision | SearchKind::Learning => (OF_A_MEMORY, "created_at", "author"),
        SearchKind::Pattern => (OF_A_MEMORY, "extracted_at", "author"),
    };
    Columns {
        status,
        date,
        source,
    }
}

/// The number of each stale record, the id of a successor, and whether it was retracted.
fn stale_sql(kind: SearchKind) -> Option<String> {
    Some(match kind {
        SearchKind::Decision => "SELECT number, new_id, 0 FROM decisions
             LEFT JOIN decision_supersessions ON old_id = id AND in_effect = 1
             WHERE status IN ('superseded', 'deprecated')"
            .into(),
        SearchKind::Task => "SELECT number, link.task_id, 0 FROM tasks
             LEFT JOIN task_relations AS link ON other_id = id AND link.type = 'supersedes'
             WHERE status IN ('superseded', 'cancelled')"
            .into(),
        SearchKind::Spec => "SELECT number, CAST(NULL AS TEXT), 0 FROM specifications
             WHERE status IN ('SUPERSEDED', 'DEPRECATED')"
            .into(),
        SearchKind::Research => return None,
        SearchKind::SmallDecision | SearchKind::Pattern | SearchKind::Learning => format!(
            "SELECT number, superseded_by_id, retracted_at IS NOT NULL FROM {}
             WHERE superseded_by_id IS NOT NULL OR retracted_at IS NOT NULL",
            table(kind)
        ),
    })
}

impl Reader<'_> {
    pub fn heading(&self, id: RecordId) -> Result<Option<Heading>> {
        let Columns {
            status,
            date,
            source,
        } = columns(id.kind);
        let sql = format!(
            "SELECT uid, {status}, substr({date}, 1, 10), {source} FROM {} WHERE number = ?1",
            table(id.kind)
        );
        let mut headings = self.rows(&sql, params![id.number], |row| {
            Ok(Heading {
                uid: get(row, 0)?,
                status: get(row, 1)?,
                date: get(row, 2)?,
                source: get(row, 3)?,
            })
        })?;
        Ok(headings.pop())
    }

    /// Those dated from the first day to the last, both written `2030-01-31`.
    pub fn dated(&self, kinds: &[SearchKind], days: [String; 2]) -> Result<HashSet<RecordId>> {
        let mut ids = HashSet::new();
        for &kind in kinds {
            let sql = format!(
                "SELECT number FROM {} WHERE substr({}, 1, 10) BETWEEN ?1 AND ?2",
                table(kind),
                columns(kind).date
            );
            let numbers = self.column(&sql, params![days[0], days[1]])?;
            ids.extend(numbers.into_iter().map(|number| RecordId { kind, number }));
        }
        Ok(ids)
    }

    pub fn stale_records(&self, kinds: &[SearchKind]) -> Result<HashMap<RecordId, Stale>> {
        let mut stale = HashMap::<_, Stale>::new();
        for &kind in kinds {
            let Some(sql) = stale_sql(kind) else { continue };
            self.engine.query(&sql, &[], &mut |row| {
                let number = get(row, 0)?;
                let record = stale.entry(RecordId { kind, number }).or_default();
                record.is_retracted = get(row, 2)?;
                if let Some(id) = get::<Option<String>>(row, 1)? {
                    let mut kinds = SearchKind::ALL.iter();
                    let successor = kinds.find_map(|kind| RecordId::parse(*kind, &id));
                    record.successors.extend(successor);
                }
                Ok(())
            })?;
        }
        Ok(stale)
    }

    /// Every indexed record of these kinds, in no set order.
    pub fn text_digests(&self, kinds: &[SearchKind]) -> Result<Vec<(RecordId, TextDigest)>> {
        self.catch_up_index()?;
        let mut digests = Vec::new();
        for range in ranges(kinds) {
            self.engine.query(
                "SELECT document, digest FROM search_documents WHERE document BETWEEN ?1 AND ?2",
                params![*range.start(), *range.end()],
                &mut |row| {
                    digests.push((id_at(get(row, 0)?)?, get(row, 1)?));
                    Ok(())
                },
            )?;
        }
        Ok(digests)
    }
}

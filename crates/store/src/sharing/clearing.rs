//! Taking records out for a new epoch: all of them, to make room for the log's, or the words of a few.

use cleo_model::{Result, Uid};
use serde_json::Value as Json;

use super::Shared;
use super::leaving::each_text;
use crate::column::params;
use crate::engine::Value;
use crate::meta::Setting;
use crate::record::Record;
use crate::table::Table;
use crate::tables::TABLES;
use crate::transaction::Writer;

const BLANKED: &str = "[blanked]";

/// They stay in the clone, and mean nothing without the shared records that they were made for.
const DEPENDENT: [&str; 3] = ["tries", "grounding_bundles", "merge_bases"];

const OWN: &str = "uid = ?1";
const OF_TASK: &str = "task_id IN (SELECT id FROM tasks WHERE uid = ?1)";

/// A table, the rows that belong to a record, and the columns with what somebody wrote.
const WORDS: &[(&str, &str, &str)] = &[
    (
        "tasks",
        OWN,
        "title description reason acceptance_json checks_json review_json",
    ),
    ("task_notes", OF_TASK, "text"),
    ("ledger_entries", OF_TASK, "body_json"),
    ("execution_records", OF_TASK, "body_json"),
    ("evidence_bundles", OF_TASK, "checks_json"),
    ("remarks", "subject_uid = ?1", "text"),
    ("originals", OWN, "fields_json"),
    (
        "document_manifest",
        OWN,
        "title key_findings_json consensus_json",
    ),
    ("specifications", OWN, "title content"),
    ("sessions", OWN, "note next_action handoff_json"),
    (
        "brain_decisions",
        OWN,
        "decision rationale alternatives_json repeats_json",
    ),
    (
        "brain_patterns",
        OWN,
        "pattern context anti_pattern mitigation repeats_json",
    ),
    (
        "brain_learnings",
        OWN,
        "insight source application repeats_json",
    ),
];

/// Where cleo quotes other records.
const QUOTES: &[(&str, &str)] = &[
    ("sessions", "handoff_json"),
    ("approval_requests", "summary"),
    ("refused_entries", "reason content"),
    ("decision_evidence", "reference_title"),
    ("lifecycle_evidence", "reference_title"),
];

impl Writer<'_> {
    pub fn clear_shared_tables(&self) -> Result<()> {
        let is_cleared = |table: &&Table| {
            Shared::of(table.name).is_some() && table.name != Setting::TABLE
                || DEPENDENT.contains(&table.name)
        };
        for table in TABLES.iter().rev().filter(is_cleared) {
            for row in self.rows_where(table, "TRUE", &[])?.iter().rev() {
                self.write_row(table, Some(row), None)?;
            }
        }
        Ok(())
    }

    /// The record keeps its id, its status and its links.
    pub fn blank(&self, record: Uid) -> Result<()> {
        let mut quotable = Vec::new();
        for (table, rows, columns) in WORDS {
            self.edit_texts(
                table,
                rows,
                params![record],
                columns,
                &mut |text, is_nested| {
                    // Within JSON, single words are keywords, ids and times, which must stay readable.
                    let is_prose = text.contains(char::is_whitespace) && !text.contains(" -> ");
                    if !text.is_empty() && (is_prose || !is_nested) {
                        quotable.push(std::mem::replace(text, BLANKED.into()));
                    }
                },
            )?;
        }
        quotable.retain(|text| text.len() > BLANKED.len());
        for (table, columns) in QUOTES {
            self.edit_texts(table, "TRUE", &[], columns, &mut |text, _| {
                for quote in &quotable {
                    *text = text.replace(quote, BLANKED);
                }
            })?;
        }
        Ok(())
    }

    /// `edit` is also told whether the text lies within a JSON object.
    fn edit_texts(
        &self,
        table: &str,
        condition: &str,
        params: &[Value],
        columns: &str,
        edit: &mut dyn FnMut(&mut String, bool),
    ) -> Result<()> {
        let table = Table::named(table)?;
        for before in self.rows_where(table, condition, params)? {
            let mut after = before.clone();
            for column in columns.split_whitespace() {
                let Some(Value::Text(text)) = table.place_of(column).map(|place| &mut after[place])
                else {
                    continue;
                };
                match serde_json::from_str(text)
                    .ok()
                    .filter(|_| column.ends_with("_json"))
                {
                    Some::<Json>(mut json) => {
                        let is_nested = !json[0].is_string();
                        each_text(&mut json, &mut |text| edit(text, is_nested));
                        *text = json.to_string().into();
                    }
                    None => edit(text.to_mut(), false),
                }
            }
            self.write_row(table, Some(&before), Some(&after))?;
        }
        Ok(())
    }
}

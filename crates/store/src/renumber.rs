//! Giving a record another short id, wherever the store names it.

use cleo_model::{Result, Uid};

use crate::column::params;
use crate::engine::Value;
use crate::record::Record;
use crate::table::Table;
use crate::transaction::{Reader, Writer};

/// The columns that hold a short id: the table of that id, then the table and column that hold it.
/// An empty first table stands for any.
const REFERENCES: &[(&str, &str, &str)] = &[
    ("tasks", "tasks", "parent_id"),
    ("tasks", "task_dependencies", "task_id"),
    ("tasks", "task_dependencies", "depends_on_id"),
    ("tasks", "task_relations", "task_id"),
    ("tasks", "task_relations", "other_id"),
    ("tasks", "task_notes", "task_id"),
    ("tasks", "task_decisions", "task_id"),
    ("tasks", "remote_links", "task_id"),
    ("tasks", "decisions", "epic_id"),
    ("tasks", "document_manifest", "epic_id"),
    ("tasks", "document_manifest", "task_id"),
    ("tasks", "specifications", "epic_id"),
    ("tasks", "review_flags", "item_id"),
    ("tasks", "lifecycle_pipelines", "epic_id"),
    ("tasks", "ledger_entries", "task_id"),
    ("tasks", "execution_records", "task_id"),
    ("tasks", "grounding_bundles", "task_id"),
    ("tasks", "evidence_bundles", "task_id"),
    ("tasks", "sessions", "epic_id"),
    ("tasks", "tries", "task_id"),
    ("tasks", "token_usage", "task_id"),
    ("tasks", "compliance", "source_id"),
    ("tasks", "brain_decisions", "context_epic_id"),
    ("tasks", "brain_decisions", "context_task_id"),
    ("tasks", "brain_memory_links", "task_id"),
    ("decisions", "decisions", "supersedes_id"),
    ("decisions", "decisions", "superseded_by_id"),
    ("decisions", "decision_supersessions", "old_id"),
    ("decisions", "decision_supersessions", "new_id"),
    ("decisions", "decision_evidence", "decision_id"),
    ("decisions", "task_decisions", "decision_id"),
    ("decisions", "specifications", "decision_id"),
    ("decisions", "review_flags", "decision_id"),
    ("document_manifest", "decisions", "consensus_manifest_id"),
    ("document_manifest", "specifications", "manifest_id"),
    ("specifications", "tasks", "spec_id"),
    ("specifications", "review_flags", "item_id"),
    ("sessions", "session_contexts", "session_id"),
    ("sessions", "token_usage", "session_id"),
    ("", "decision_evidence", "reference_id"),
    ("", "lifecycle_evidence", "reference_id"),
    ("", "brain_decisions", "superseded_by_id"),
    ("", "brain_patterns", "superseded_by_id"),
    ("", "brain_learnings", "superseded_by_id"),
    ("", "brain_memory_links", "memory_id"),
];

/// The JSON lists that may hold short ids.
const LISTS: &[(&str, &str)] = &[
    ("lifecycle_stages", "artifacts_json"),
    ("document_manifest", "linked_tasks_json"),
    ("brain_patterns", "examples_json"),
];

impl Reader<'_> {
    pub fn id_of<T: Record>(&self, uid: Uid) -> Result<Option<String>> {
        self.value(
            &format!("SELECT id FROM {} WHERE uid = ?1", T::TABLE),
            params![uid],
        )
    }

    /// The uid and the number of every record of a numbered table.
    pub fn numbers<T: Record>(&self) -> Result<Vec<(Uid, u32)>> {
        self.pairs(&format!("SELECT uid, number FROM {}", T::TABLE), &[])
    }
}

impl Writer<'_> {
    /// `to` must be free.
    pub fn renumber<T: Record>(&self, from: &str, to: &str) -> Result<T> {
        let mut fields = self.get::<T>(from)?.fields();
        fields.insert("id".into(), to.into());
        let record = T::from_fields(&fields)?;

        self.capture.borrow_mut().is_renumbering = true;
        let moved = self.move_to(&record, from, to);
        self.capture.borrow_mut().is_renumbering = false;
        moved?;
        // A request spells out a command, which would now act on another record.
        self.delete_requests(from, None)?;
        Ok(record)
    }

    /// Foreign keys forbid changing an id in place, so a copy takes over from the row.
    fn move_to<T: Record>(&self, copy: &T, from: &str, to: &str) -> Result<()> {
        let (own, old_id) = (T::TABLE, from.to_owned());
        let no_uid = |_: &str| Uid::nil().to_string();
        self.rewrite(own, "uid", "id = ?1", params![old_id], &no_uid)?;
        self.insert(copy)?;

        let references = REFERENCES.iter();
        for (_, table, column) in references.filter(|(of, ..)| of.is_empty() || *of == own) {
            let names_it = format!("{column} = ?1");
            self.rewrite(table, column, &names_it, params![old_id], &|_| to.into())?;
        }
        let (old_item, new_item) = (format!("\"{from}\""), format!("\"{to}\""));
        for (table, column) in LISTS {
            let (lists_it, pattern) = (format!("{column} LIKE ?1"), format!("%{old_item}%"));
            let replaced = |list: &str| list.replace(&old_item, &new_item);
            self.rewrite(table, column, &lists_it, params![pattern], &replaced)?;
        }
        self.delete_where::<T>("id = ?1", params![old_id]).map(drop)
    }

    /// Changes one column's text in the rows that meet the condition.
    fn rewrite(
        &self,
        table: &str,
        column: &str,
        condition: &str,
        params: &[Value],
        change: &dyn Fn(&str) -> String,
    ) -> Result<()> {
        let table = Table::named(table)?;
        for before in self.rows_where(table, condition, params)? {
            let mut after = before.clone();
            if let Some(Value::Text(text)) = table.place_of(column).map(|place| &mut after[place]) {
                *text = change(text).into();
            }
            self.write_row(table, Some(&before), Some(&after))?;
        }
        Ok(())
    }
}

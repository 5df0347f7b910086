//! Tasks as issues.

use std::collections::HashMap;

use cleo_model::origin::Fields;
use serde_json::{Value, json};

use super::{Extra, edge_word, kind_word, link_of, priority_number, standing, status_word};
use crate::trackers::row::{self, text};
use crate::trackers::{EPHEMERAL, ForeignTask, words};

/// `task.fields` are those that were kept from beads. Each stands while it still fits the task.
pub fn issue(task: &ForeignTask) -> Fields {
    let kept = |key: &str, fits: &dyn Fn(&str) -> bool| {
        let value = task.fields.get(key)?;
        fits(&text(value)?).then(|| value.clone())
    };
    let status_of = |word: &str| standing(word, task, &task.fields);
    let status = kept("status", &|word| status_of(word).0 == task.status)
        .or_else(|| {
            (status_of("open") == (task.status, task.reason.clone())).then(|| "open".into())
        })
        .unwrap_or(status_word(task.status).into());
    let not_before = task.not_before.map(|date| date.0);
    let until = kept("defer_until", &|at| row::time(&at.into()) == not_before);
    let kind = kept("issue_type", &|word| words::kind(word) == task.kind);
    let priority = kept("priority", &|word| {
        words::priority(word) == Some(task.priority)
    });
    let criteria = kept("acceptance_criteria", &|text| {
        row::items(text) == task.acceptance
    });

    let (plain_status, plain_reason) = status_of(status.as_str().unwrap_or_default());
    let extra = Extra {
        id: task.wanted_id,
        uid: task.uid,
        kind: Some(task.kind).filter(|kind| words::kind(kind_word(*kind)) != *kind),
        status: Some(task.status).filter(|status| *status != plain_status),
        reason: (task.reason.clone()).filter(|_| task.reason != plain_reason),
        size: task.size,
        files: task.files.clone(),
        checks: task.checks.clone(),
        governed: task.governed,
        assignee: (task.holder() != task.assignee.as_ref())
            .then(|| task.assignee.clone().unwrap_or_default()),
    };
    let (ephemeral, labels): (Vec<_>, Vec<_>) =
        task.labels.iter().partition(|label| *label == EPHEMERAL);
    // beads wants a time of closing on every closed issue.
    let closed_at = task.completed_at.or(task.updated_at);

    let own = [
        ("id", json!(task.old_id)),
        ("title", json!(task.title)),
        ("description", json!(task.description)),
        (
            "acceptance_criteria",
            criteria.unwrap_or(row::as_list(&task.acceptance).into()),
        ),
        ("status", status.clone()),
        (
            "priority",
            priority.unwrap_or(priority_number(task.priority)),
        ),
        ("issue_type", kind.unwrap_or(kind_word(task.kind).into())),
        ("assignee", json!(task.holder())),
        ("defer_until", until.unwrap_or(json!(not_before))),
        ("created_at", json!(task.created_at)),
        ("created_by", json!(task.created_by)),
        ("updated_at", json!(task.updated_at)),
        ("started_at", json!(task.started_at)),
        ("closed_at", json!(closed_at.filter(|_| status == "closed"))),
        ("ephemeral", json!(ephemeral.first().map(|_| true))),
        ("labels", json!(labels)),
        ("dependencies", edges(task)),
        ("comments", comments(task)),
        ("cleo", json!((extra != Extra::default()).then_some(extra))),
    ];

    let is_empty = |value: &Value| value.is_null() || value == "" || *value == json!([]);
    let mut issue: Fields = (own.into_iter())
        .filter(|(_, value)| !is_empty(value))
        .map(|(key, value)| (key.to_owned(), value))
        .collect();
    for (key, value) in &task.fields {
        if !matches!(
            key.as_str(),
            "dependencies" | "acceptance_criteria" | "defer_until"
        ) {
            issue.entry(key).or_insert_with(|| value.clone());
        }
    }
    issue
}

fn edges(task: &ForeignTask) -> Value {
    let kept = task.fields.get("dependencies").and_then(Value::as_array);
    let kept: HashMap<_, _> = (kept.into_iter().flatten())
        .filter_map(|edge| Some((link_of(edge)?, edge)))
        .collect();
    let edge = |link| match kept.get(link) {
        Some(&edge) => edge.clone(),
        None => json!({
            "issue_id": task.old_id,
            "depends_on_id": link.to,
            "type": edge_word(link.kind),
            "created_at": task.created_at,
        }),
    };
    task.links.iter().map(edge).collect()
}

fn comments(task: &ForeignTask) -> Value {
    let comments = task.notes.iter().map(|note| {
        json!({
            "issue_id": task.old_id,
            "author": note.author,
            "text": note.text,
            "created_at": note.created_at,
        })
    });
    comments.collect()
}

use serde_json::json;

use super::*;
use crate::samples::at;

const TASK: Layout = Layout {
    groups: &[&["status", "claimedBy"]],
    sets: &["labels"],
    is_final: |part| part["status"] == "done",
};

fn first() -> Version {
    let fields = json!({"title": "Schema", "priority": "low", "status": "ready", "labels": ["db"]});
    Version {
        fields: serde_json::from_value(fields).unwrap(),
        edits: Edits::new(),
    }
}

fn edited(version: &Version, store: &str, second: i64, changes: Value) -> Version {
    let mut fields = version.fields.clone();
    fields.extend(serde_json::from_value::<Fields>(changes).unwrap());
    fields.insert(UPDATED_AT.into(), json!(at(second)));
    TASK.stamped(fields, Some(&TASK.base_of(Uid::nil(), version)), store)
}

/// Both stores must arrive at the same fields.
fn merged(one: &Version, other: &Version) -> (Fields, Vec<Conflict>) {
    let (here, conflicts) = TASK.merge(one, other, "a");
    assert_eq!(here.fields, TASK.merge(other, one, "b").0.fields);
    (here.fields, conflicts)
}

#[test]
fn edits_of_different_fields_both_stand() {
    let ours = edited(&first(), "a", 1, json!({"title": "Tables"}));
    let theirs = edited(&first(), "b", 2, json!({"priority": "high"}));
    let (fields, conflicts) = merged(&ours, &theirs);
    assert_eq!([&fields["title"], &fields["priority"]], ["Tables", "high"]);
    assert!(conflicts.is_empty());
}

#[test]
fn labels_merge_one_by_one() {
    let ours = edited(&first(), "a", 1, json!({"labels": ["db", "urgent"]}));
    let theirs = edited(&first(), "b", 2, json!({"labels": ["sql"]}));
    let (fields, conflicts) = merged(&ours, &theirs);
    assert_eq!(fields["labels"], json!(["sql", "urgent"]));
    assert!(conflicts.is_empty());
}

#[test]
fn the_later_edit_of_one_field_stands_and_both_are_reported() {
    let ours = edited(&first(), "a", 1, json!({"title": "Tables"}));
    let theirs = edited(&first(), "b", 2, json!({"title": "Indexes"}));
    let (fields, conflicts) = merged(&ours, &theirs);
    assert_eq!(fields["title"], "Indexes");
    assert_eq!(
        json!(conflicts),
        json!([{"field": "title", "kept": "Indexes", "dropped": "Tables"}])
    );
}

#[test]
fn a_finished_status_stands_over_a_later_claim() {
    let done = edited(&first(), "a", 1, json!({"status": "done"}));
    let claimed = edited(
        &first(),
        "b",
        2,
        json!({"status": "in_progress", "claimedBy": "bob"}),
    );
    let (fields, _) = merged(&done, &claimed);
    assert_eq!(fields["status"], "done");
    assert_eq!(fields.get("claimedBy"), None);
}

#[test]
fn an_edit_that_has_seen_another_wins_whatever_its_clock_says() {
    let done = edited(&first(), "a", 100, json!({"status": "done"}));
    let reopened = edited(&done, "b", 5, json!({"status": "ready"}));
    for (older, newer) in [(&first(), &done), (&done, &reopened)] {
        let (fields, conflicts) = merged(older, newer);
        assert_eq!(fields["status"], newer.fields["status"]);
        assert!(conflicts.is_empty());
    }
}

#[test]
fn a_file_that_was_edited_by_hand_is_taken_in() {
    let mut file = first();
    file.fields["title"] = json!("By hand");
    let (taken, _) = TASK.merge(&first(), &file, "a");
    assert_eq!(merged(&taken, &first()).0["title"], "By hand");
}

#[test]
fn stores_agree_once_each_has_heard_from_all() {
    let (mut random, names) = (fastrand::Rng::with_seed(23), ["a", "b", "c"]);
    for round in 0..200 {
        let mut stores = names.map(|_| first());
        let hear = |stores: &mut [Version; 3], here: usize, there: usize| {
            stores[here] = TASK.merge(&stores[here], &stores[there], names[here]).0;
        };
        for _ in 0..12 {
            let (here, word) = (random.usize(..3), ["x", "y", "done"][random.usize(..3)]);
            let change = [
                json!({"title": word}),
                json!({"status": word}),
                json!({"labels": [word]}),
            ];
            match change.into_iter().nth(random.usize(..5)) {
                Some(change) => {
                    stores[here] = edited(&stores[here], names[here], random.i64(0..100), change)
                }
                None => hear(&mut stores, here, random.usize(..3)),
            }
        }
        for (here, there) in [(0, 1), (0, 2), (1, 0), (2, 0)] {
            hear(&mut stores, here, there);
        }
        for other in &stores[1..] {
            assert_eq!(stores[0].fields, other.fields, "round {round}");
        }
    }
}

#[test]
fn the_older_record_keeps_a_number_that_two_were_given() {
    for (claims, expected) in [
        (vec![(1, 1), (2, 2)], vec![1, 2]),
        (vec![(2, 1), (1, 1), (3, 2)], vec![1, 3, 2]),
        // The second was renumbered elsewhere.
        (vec![(1, 1), (2, 7), (2, 1)], vec![1, 7]),
    ] {
        let given = numbers(
            claims
                .iter()
                .map(|(age, number)| (Uid::from_u128(*age), *number)),
        );
        assert_eq!(Vec::from_iter(given.into_values()), expected, "{claims:?}");
    }
}

//! Whatever is written, the kept order is that of the whole board.

use std::collections::HashSet;

use cleo_model::board::{Board, Rank, Restraints};
use cleo_model::task::{Priority, Task, TaskStatus, TaskType};
use cleo_model::{Date, Keyword, Numbered, Result, TaskId, Timestamp, Uid};
use fastrand::Rng;
use serde_json::json;

use crate::{Record, Store, Writer};

const DAY: i64 = 86_400_000;

fn any<T: Keyword>(rng: &mut Rng) -> T {
    T::ALL[rng.usize(..T::ALL.len())]
}

fn add(db: &Writer, rng: &mut Rng, number: u32) -> Result<()> {
    let created = Timestamp::from_millis(db.now().millis() - rng.i64(0..40) * DAY);
    let fields = json!({
        "id": TaskId::from_number(number), "uid": Uid::now_v7(), "title": "Work", "type": "task",
        "status": "ready", "priority": any::<Priority>(rng), "governed": false, "profile": "standard",
        "version": 1, "createdBy": "test", "createdAt": created, "updatedAt": created, "description": "",
    });
    db.insert(&Task::from_fields(
        &serde_json::from_value(fields).unwrap(),
    )?)
}

/// Parents and dependencies have lower numbers, so there is no cycle.
fn change(db: &Writer, rng: &mut Rng, tasks: u32) -> Result<()> {
    let mut task = db.task(TaskId::from_number(rng.u32(2..=tasks)))?;
    let earlier = TaskId::from_number(rng.u32(1..task.id.number()));
    match rng.u8(..12) {
        0 | 1 => return db.add_dependency(task.id, earlier),
        2 | 3 => {
            let mut own = db.dependencies_of(&[task.id])?.into_iter();
            return own.try_for_each(|(task, on)| db.remove_dependency(task, on));
        }
        4 => task.parent = rng.bool().then_some(earlier),
        5 => task.status = any(rng),
        6 | 7 => task.status = TaskStatus::Done,
        8 => task.status = TaskStatus::Ready,
        9 => task.priority = any(rng),
        10 => task.kind = any::<TaskType>(rng),
        _ => {
            let date = Timestamp::from_millis((db.now().millis() / DAY + rng.i64(-3..3)) * DAY);
            task.not_before = rng.bool().then_some(Date(date));
        }
    }
    db.update(&task)
}

fn check(db: &Writer, context: &str) -> Result<()> {
    let cards = db.with_ancestors(db.unsettled_cards()?)?;
    let whole = Board::new(
        cards,
        db.all_dependencies()?,
        Restraints::default(),
        db.now(),
    );
    let facts = |rank: &Rank| (rank.id, rank.score, rank.unblocks);
    let expected = whole.ranked();

    let timed = db.timed_candidates()?.into_iter().map(|it| it.card);
    let held = HashSet::from_iter(timed.filter(|it| !whole.is_ready(it)).map(|it| it.id));
    assert_eq!(
        db.count_candidates()? - held.len(),
        expected.len(),
        "{context}"
    );
    assert_eq!(db.count_misranked()?, 0, "{context}");

    for most in [1, 5, usize::MAX] {
        let mut ranks = db.best_candidates(most, &held)?;
        ranks.sort_by_key(Rank::order);
        let [kept, whole] =
            [&ranks, &expected].map(|all| Vec::from_iter(all.iter().take(most).map(facts)));
        assert_eq!(kept, whole, "{context}, the best {most}");
    }
    Ok(())
}

#[test]
fn the_kept_order_is_that_of_the_whole_board() -> Result<()> {
    let store = Store::in_memory()?;
    for seed in 0..12 {
        let (db, mut rng) = (store.write(&|_| Ok(()))?, Rng::with_seed(seed));
        // Every third project begins as a chain that is longer than counts for a rank.
        let mut tasks = if seed % 3 == 0 { 70 } else { 15 };
        for number in 1..=tasks {
            add(&db, &mut rng, number)?;
            if seed % 3 == 0 && number > 1 {
                db.add_dependency(TaskId::from_number(number), TaskId::from_number(number - 1))?;
            }
        }
        for step in 0..120 {
            check(&db, &format!("seed {seed}, step {step}"))?;
            if rng.u8(..6) == 0 {
                tasks += 1;
                add(&db, &mut rng, tasks)?;
            }
            (0..rng.u8(1..4)).try_for_each(|_| change(&db, &mut rng, tasks))?;
        }
    }
    Ok(())
}

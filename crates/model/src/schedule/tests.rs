use super::*;
use crate::Numbered;
use crate::samples::{strings, task};

fn tasks(count: u32) -> Vec<Task> {
    (1..=count).map(task).collect()
}

/// In each pair, the first waits for the second.
fn schedule<'a>(tasks: &'a [Task], waits: &[(u32, u32)]) -> Schedule<'a> {
    let id = TaskId::from_number;
    Schedule::new(
        tasks,
        &Vec::from_iter(waits.iter().map(|(task, on)| (id(*task), id(*on)))),
    )
}

fn numbers(tasks: Vec<&Task>) -> Vec<u32> {
    tasks.iter().map(|task| task.id.number()).collect()
}

fn waves(schedule: &Schedule) -> Vec<Vec<u32>> {
    schedule.waves().into_iter().map(numbers).collect()
}

#[test]
fn sizes_count_1_2_4_and_8_and_no_size_counts_2() {
    let sizes = ["s", "m", "l", "xl", "none"];
    let weights = sizes.map(|size| {
        weight(&Task {
            size: size.parse().ok(),
            ..task(1)
        })
    });
    assert_eq!(weights, [1, 2, 4, 8, 2]);
}

#[test]
fn the_critical_path_is_the_heaviest_chain_and_not_the_longest() {
    let mut tasks = tasks(5);
    tasks[3].size = Some(Size::ExtraLarge);
    let schedule = schedule(&tasks, &[(2, 1), (3, 2), (5, 4)]);
    assert_eq!(numbers(schedule.critical_path()), [4, 5]);
    assert_eq!([0, 3].map(|at| schedule.remaining(tasks[at].id)), [6, 10]);
}

#[test]
fn children_wait_with_their_epic_and_are_waited_for_with_it() {
    let mut tasks = tasks(5);
    tasks[1].kind = TaskType::Epic;
    (tasks[2].parent, tasks[3].parent) = (Some(tasks[1].id), Some(tasks[1].id));
    let schedule = schedule(&tasks, &[(2, 1), (5, 2), (1, 99)]);
    assert_eq!(waves(&schedule), [vec![1], vec![3, 4], vec![5]]);
}

#[test]
fn each_task_is_in_the_first_wave_after_all_that_it_waits_for() {
    let (mut random, tasks) = (fastrand::Rng::with_seed(23), tasks(12));
    for _ in 0..200 {
        let wait = |_| {
            let task = random.u32(2..=12);
            (task, random.u32(1..task))
        };
        let waits = Vec::from_iter((0..15).map(wait));
        let waves = waves(&schedule(&tasks, &waits));
        let wave_of = |task| waves.iter().position(|wave| wave.contains(&task)).unwrap();
        for task in 1..=12 {
            let awaited = waits.iter().filter(|wait| wait.0 == task);
            let earliest = awaited.map(|wait| wave_of(wait.1) + 1).max();
            assert_eq!(wave_of(task), earliest.unwrap_or(0), "{task} in {waits:?}");
        }
    }
}

#[test]
fn a_bottleneck_counts_all_that_wait_further_down() {
    let tasks = tasks(6);
    let found = schedule(&tasks, &[(2, 1), (3, 1), (4, 3), (6, 5)]).bottlenecks();
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| (it.task_id.number(), it.waiting))),
        [(1, 3)]
    );
}

#[test]
fn a_shared_path_is_reported_unless_a_dependency_keeps_the_tasks_apart() {
    let mut tasks = tasks(3);
    (tasks[0].files, tasks[2].files) = (strings(&["src/db"]), strings(&["src/db/pool.rs"]));
    assert_eq!(
        schedule(&tasks, &[]).overlaps()[0].tasks,
        [tasks[0].id, tasks[2].id]
    );
    assert!(schedule(&tasks, &[(2, 1), (3, 2)]).overlaps().is_empty());
}

#[test]
fn files_overlap_if_any_path_could_fit_both() {
    for (one, other, expected) in [
        ("src/a.rs", "./src/a.rs", true),
        ("src", "src/a.rs", true),
        ("src/*.rs", "src/a.rs", true),
        ("src/db/**", "src/**/*.rs", true),
        ("src/db", "**/*.sql", true),
        ("src/a.rs", "src/b.rs", false),
        ("src/db", "src/dbx", false),
        ("src/**/*.sql", "src/**/*.rs", false),
    ] {
        let (some, others) = (strings(&[one]), strings(&[other]));
        assert_eq!(files_overlap(&some, &others), expected, "{one} and {other}");
        assert_eq!(files_overlap(&others, &some), expected, "{other} and {one}");
    }
}

#[test]
fn tasks_whose_globs_overlap_in_part_are_listed_as_taking_turns() {
    let mut tasks = tasks(3);
    for (task, glob) in tasks
        .iter_mut()
        .zip(["src/db/**", "src/**/*.rs", "docs/**"])
    {
        task.files = strings(&[glob]);
    }
    let overlaps = schedule(&tasks, &[]).overlaps().into_iter();
    let sharing = Vec::from_iter(overlaps.map(|overlap| overlap.tasks));
    assert_eq!(sharing, [[tasks[0].id, tasks[1].id]]);
}

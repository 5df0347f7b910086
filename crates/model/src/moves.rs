//! The moves between task statuses, as a table. A move that is not listed is refused.

use crate::task::{Task, TaskStatus};

/// Who makes a move. Nobody becomes the engine or a person by saying so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mover {
    Anyone,
    Engine,
    Person,
    PersonOrEngine,
}

pub fn mover(task: &Task, to: TaskStatus) -> Option<Mover> {
    use Mover::*;
    use TaskStatus::*;
    const PLAIN: bool = false;
    const GOVERNED: bool = true;

    let from = task.status;
    let open = !from.is_terminal();
    Some(match (task.needs_proof(), from, to) {
        _ if from == to => return None,

        (PLAIN, Ready, InProgress) => Anyone,
        (PLAIN, Ready | InProgress, Done) => Anyone,
        (PLAIN, Done | Aborted, Ready) => Anyone,
        (PLAIN, Cancelled, Ready) => Person,

        (GOVERNED, Draft, Sized) => PersonOrEngine,
        (GOVERNED, Sized, Ready) => PersonOrEngine,
        (GOVERNED, Ready, InProgress) => Anyone,
        (GOVERNED, InProgress, VerificationPending) => Anyone,
        (GOVERNED, VerificationPending, Verified) => Engine,
        (GOVERNED, Verified, ApprovalPending) => Engine,
        (GOVERNED, ApprovalPending, Done) => Person,
        (GOVERNED, Aborted, Draft) => PersonOrEngine,
        // Its evidence was invalidated.
        (GOVERNED, Verified | ApprovalPending, VerificationPending) => Engine,

        // A reviewer sent it back.
        (GOVERNED, VerificationPending, InProgress) => Engine,

        // Its claim was given back.
        (_, InProgress | VerificationPending, Ready) => Anyone,
        (_, _, Blocked) if open => Anyone,
        (_, Blocked, _) if task.blocked_from == Some(to) => Anyone,
        (_, _, Aborted) if open => PersonOrEngine,

        (PLAIN, _, Failed | Cancelled) if open => Anyone,
        (GOVERNED, _, Failed | Cancelled) if open => PersonOrEngine,
        (PLAIN, _, Superseded) => Anyone,
        (GOVERNED, _, Superseded) => PersonOrEngine,

        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::Mover::*;
    use super::*;
    use crate::task::TaskStatus::*;
    use crate::task::TaskType;
    use crate::{Keyword, samples};

    fn task(governed: bool, status: TaskStatus) -> Task {
        Task {
            governed,
            status,
            ..samples::task(1)
        }
    }

    fn ways_out(task: &Task) -> Vec<TaskStatus> {
        let all = TaskStatus::ALL.iter().copied();
        all.filter(|to| mover(task, *to).is_some()).collect()
    }

    #[test]
    fn each_governed_move_has_its_mover() {
        for (from, to, who) in [
            (Draft, Sized, PersonOrEngine),
            (Sized, Ready, PersonOrEngine),
            (Ready, InProgress, Anyone),
            (InProgress, VerificationPending, Anyone),
            (VerificationPending, Verified, Engine),
            (Verified, ApprovalPending, Engine),
            (ApprovalPending, Done, Person),
            (Aborted, Draft, PersonOrEngine),
            (Verified, Blocked, Anyone),
            (Ready, Aborted, PersonOrEngine),
            (InProgress, Failed, PersonOrEngine),
            (Draft, Cancelled, PersonOrEngine),
            (Done, Superseded, PersonOrEngine),
        ] {
            assert_eq!(mover(&task(true, from), to), Some(who), "{from} to {to}");
        }
    }

    #[test]
    fn a_governed_task_skips_no_step() {
        let path = [
            Draft,
            Sized,
            Ready,
            InProgress,
            VerificationPending,
            Verified,
            ApprovalPending,
            Done,
        ];
        for (place, from) in path.into_iter().enumerate() {
            for to in path.into_iter().skip(place + 2) {
                assert_eq!(mover(&task(true, from), to), None, "{from} to {to}");
            }
        }
    }

    #[test]
    fn a_plain_task_needs_a_person_only_to_undo_a_cancellation() {
        for (from, to, who) in [
            (Ready, InProgress, Some(Anyone)),
            (Ready, Done, Some(Anyone)),
            (InProgress, Done, Some(Anyone)),
            (InProgress, Ready, Some(Anyone)),
            (Done, Ready, Some(Anyone)),
            (Cancelled, Ready, Some(Person)),
            (InProgress, VerificationPending, None),
            (Ready, Ready, None),
        ] {
            assert_eq!(mover(&task(false, from), to), who, "{from} to {to}");
        }
    }

    #[test]
    fn a_governed_task_that_has_ended_can_only_be_superseded() {
        for status in [Done, Failed, Cancelled] {
            assert_eq!(ways_out(&task(true, status)), [Superseded], "{status}");
        }
        assert_eq!(ways_out(&task(true, Superseded)), []);
    }

    #[test]
    fn a_blocked_task_goes_back_to_where_it_was_or_is_given_up() {
        let mut blocked = task(true, Sized);
        blocked.enter(Blocked, None, samples::at(1));
        assert_eq!(
            ways_out(&blocked),
            [Sized, Aborted, Failed, Superseded, Cancelled]
        );
    }

    #[test]
    fn a_governed_epic_has_no_path_of_proof() {
        let epic = Task {
            kind: TaskType::Epic,
            ..task(true, Ready)
        };
        assert_eq!(ways_out(&epic), ways_out(&task(false, Ready)));
    }
}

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

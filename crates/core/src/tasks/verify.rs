//! Proving a governed task: the engine runs its checks, and binds the evidence to what they ran on.

use cleo_model::approval::{Action, Role};
use cleo_model::evidence::{Coverage, CoveredBy, EvidenceBundle, EvidenceStatus};
use cleo_model::ledger::ArtifactType;
use cleo_model::task::{Task, TaskStatus, TaskType, Workspace};

use super::abort::{self, Trigger};
use super::change_check;
use super::checks::{self, Trial};
use super::finish::{Moved, finishable, moved};
use super::moves::Move;
use super::workspace::{self, Look};
use crate::approval::command_line;
use crate::prelude::*;
use crate::project::Project;
use crate::system::git;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&COLLECT];

pub const COLLECT: Operation<Collect, Moved> =
    Operation::mutate("tasks.evidence.collect", Tier::Everyday, collect)
        .help("Run a governed task's checks; if they pass, it waits for a person's approval")
        .example(r#"{"taskId":"T002"}"#);

params! {
    pub struct Collect {
        pub task_id: TaskId,
        /// Checks that a person vouches for, by name. A person's act.
        #[serde(default)]
        pub attest: Vec<String>,
    }
}

fn collect(cx: &Mutation, args: Collect) -> Result<Moved> {
    let mut task = cx.db.task(args.task_id)?;
    if !task.needs_proof() {
        let plain = Code::LifecycleTransitionInvalid
            .because(format!(
                "{} is not governed, so it needs no verifying",
                task.id
            ))
            .fix(format!(
                "`cleo done {}` runs its checks and completes it",
                task.id
            ));
        Move::to(TaskStatus::VerificationPending)
            .unless([plain])
            .check(cx, &task)?;
    }
    let evidence = prove(cx, &mut task, &args.attest)?;
    moved(cx.db, task, Some(evidence))
}

/// Takes a governed task as far as the engine can: to where it waits for a person.
pub(super) fn prove(cx: &Mutation, task: &mut Task, attest: &[String]) -> Result<EvidenceBundle> {
    let hand_off = |task: &Task| {
        cx.hand_off(
            format!("{} is verified, and waits for a person", task.name()),
            format!("cleo approve {}", task.id),
        )
    };
    let mut unmet = finishable(cx, task)?;
    unmet.extend(workspace::needs_git(cx, task));

    if task.status == TaskStatus::ApprovalPending
        && unmet.is_empty()
        && let Ok(bundle) = fresh_evidence(cx, task)?
    {
        hand_off(task);
        return Ok(bundle);
    }
    match task.status {
        TaskStatus::VerificationPending => Move::by_engine(TaskStatus::Verified)
            .unless(unmet)
            .check(cx, task)?,
        TaskStatus::ApprovalPending => Move::by_engine(TaskStatus::VerificationPending)
            .unless(unmet)
            .check(cx, task)?,
        _ => Move::to(TaskStatus::VerificationPending)
            .unless(unmet)
            .make(cx, task)?,
    }
    abort::enforce_anti_stall(cx, task)?;

    let bundle = gather(cx, task, attest)?;
    Move::by_engine(TaskStatus::ApprovalPending)
        .linking(ArtifactType::EvidenceBundle.link(bundle.uid))
        .make(cx, task)?;
    super::send_back::answer(cx, task)?;
    hand_off(task);
    Ok(bundle)
}

/// Measures the change, runs the checks, and moves the task to verified or fails on record.
fn gather(cx: &Mutation, task: &mut Task, attest: &[String]) -> Result<EvidenceBundle> {
    let start = task.workspace.clone().ok_or_else(|| {
        Code::LifecycleTransitionInvalid
            .because(format!("{} has no worktree", task.id))
            .fix(format!("cleo start {}", task.id))
    })?;
    let look = workspace::look(cx, &start)?;
    if look.place != cx.project.root {
        cx.warn(format!(
            "{} was started in {}, so its checks ran there",
            task.id,
            look.place.display()
        ));
    }
    let changed = look.changed_since(&start);
    let reach = cx
        .db
        .policy()?
        .boundaries
        .measure(&changed, task.kind == TaskType::Discovery);
    if !reach.violations.is_empty() {
        return abort::enforce(cx, task, Trigger::Boundary(reach));
    }

    Move::by_engine(TaskStatus::Verified)
        .unless(change_check::objections(cx, task, &look.place)?)
        .check(cx, task)?;

    let trial = Trial::of(cx, task, &attested(cx, task, attest, &look)?)?;
    let (running, place) = (trial.clone(), look.place.clone());
    let (coverage, after) = cx.unlocked(
        format!("{} {}", trial.key(), git::hash_of(&look.tree.files)),
        move || {
            let coverage = running.run_in(&place);
            Ok((coverage, git::worktree(&place)?.files))
        },
    )?;

    // Checks may leave new files, but code that changed under them was not what they tested.
    let altered = git::difference(&look.tree.files, &after).into_keys();
    let altered: Vec<_> = altered
        .filter(|path| look.tree.has(path) && !trial.makes(path))
        .collect();
    let moved_underfoot = (!altered.is_empty()).then(|| {
        Code::DigestMismatch
            .because(format!("{} changed while the checks ran", joined(&altered)))
            .fix("verify again; have git ignore files that the checks write")
    });

    let mut evidence = EvidenceBundle {
        tree_hash: Some(git::hash_of(&after)),
        changed_files: changed,
        ..bundle(cx, task, coverage)
    };
    if moved_underfoot.is_some() {
        evidence.status = EvidenceStatus::Collected;
    }
    let mut verifying = Move::by_engine(TaskStatus::Verified)
        .unless(checks::shortfalls(task, &evidence.checks))
        .unless(moved_underfoot)
        .linking(ArtifactType::EvidenceBundle.link(evidence.uid))
        .linking(ArtifactType::BoundaryRegistry.link(&reach.registry_hash))
        .noting(reach.summary());
    verifying.commands = checks::commands_run(&evidence.checks);
    verifying.git = Some(look.git_state(&start));
    evidence.reach = Some(reach);
    cx.create(&evidence, Event::EvidenceCollected, ())?;

    task.workspace = Some(Workspace {
        path: look.place.to_string_lossy().into_owned(),
        branch: look.tree.branch,
        ..start
    });
    verifying.make(cx, task)?;
    Ok(evidence)
}

pub(super) fn bundle(cx: &Query, task: &Task, checks: Vec<Coverage>) -> EvidenceBundle {
    let is_covered = checks.iter().all(|check| check.covered_by.is_some());
    EvidenceBundle {
        uid: Uid::now_v7(),
        task_id: task.id,
        status: if is_covered {
            EvidenceStatus::Validated
        } else {
            EvidenceStatus::Collected
        },
        signal: None,
        task_hash: task.content_hash(),
        tree_hash: None,
        changed_files: Vec::new(),
        reach: None,
        checks,
        created_at: cx.now(),
    }
}

/// The checks that a person vouches for, now or earlier, on this very content.
fn attested(cx: &Mutation, task: &Task, names: &[String], look: &Look) -> Result<Vec<String>> {
    let tree_hash = git::hash_of(&look.tree.files);
    if !names.is_empty() {
        let checks = checks::named(cx.db, task, names)?;
        let words = ["verify".to_owned(), task.id.to_string()]
            .into_iter()
            .chain(
                names
                    .iter()
                    .flat_map(|name| ["--attest".into(), name.clone()]),
            );
        let act = Act::new(
            Action::AttestCheck,
            task.id,
            format!("Attest that {} passes these checks", task.name()),
            command_line(words),
        )
        .on(Role::Concerned, task.uid, Some(task.content_hash()))
        .detail(format!("{} on {tree_hash}", names.join(", ")))
        .showing(checks.iter().map(|check| format!("  {}", check.describe())));
        cx.approval(act)?;
    }

    let is_same = |bundle: &EvidenceBundle| {
        bundle.tree_hash.as_ref() == Some(&tree_hash) && bundle.task_hash == task.content_hash()
    };
    let earlier = match cx.db.latest_evidence(task.id)?.filter(is_same) {
        Some(bundle) if !cx.db.is_imported_proof(&bundle.uid.to_string())? => bundle.checks,
        _ => Vec::new(),
    };
    let earlier = earlier
        .into_iter()
        .filter(|check| check.covered_by == Some(CoveredBy::Attestation))
        .map(|check| check.name);
    Ok(earlier.chain(names.iter().cloned()).collect())
}

/// The evidence of a task that waits for approval. If it is stale, it is invalidated on record,
/// the task goes back to be verified, and the signal comes in its place.
pub(super) fn fresh_evidence(
    cx: &Mutation,
    task: &mut Task,
) -> Result<Result<EvidenceBundle, String>> {
    let mut bundle = evidence_of(cx.db, task)?;

    let (start, here, hash) = (
        task.workspace.clone(),
        cx.project.clone(),
        bundle.tree_hash.clone(),
    );
    // The tree is looked at again after the person has answered, since that may take hours.
    let key = format!("fresh {} {}", bundle.uid, cx.prepared.consent.is_some());
    let signal = match signal_in_store(cx.db, task, &bundle)? {
        None => cx.unlocked(key, move || {
            signal_in_tree(start.as_ref(), &here, hash.as_deref())
        })?,
        signal => signal,
    };
    let Some(signal) = signal else {
        return Ok(Ok(bundle));
    };

    invalidate(cx, task, &mut bundle, &signal)?;
    Ok(Err(signal))
}

pub(super) fn evidence_of(db: &Reader, task: &Task) -> Result<EvidenceBundle> {
    db.latest_evidence(task.id)?.ok_or_else(|| {
        Code::ChecksumMismatch
            .because(format!("{} has no evidence", task.id))
            .fix("run `cleo audit verify`")
    })
}

/// The task must then be verified again.
pub(super) fn invalidate(
    cx: &Mutation,
    task: &mut Task,
    bundle: &mut EvidenceBundle,
    signal: &str,
) -> Result<()> {
    (bundle.status, bundle.signal) = (EvidenceStatus::Invalidated, Some(signal.to_owned()));
    cx.save(
        bundle,
        Event::EvidenceInvalidated,
        json!({"signal": signal}),
    )?;

    // It goes back to its agent. One that a runner started has ended, so the next may take it at once.
    let is_run = (cx.db.tries_of(task.id)?.last())
        .is_some_and(|last| Some(&last.agent) == task.claimed_by.as_ref());
    let lease = task.lease.unwrap_or(cx.db.policy()?.lease);
    task.lease_expires_at = Some(if is_run {
        cx.now()
    } else {
        cx.now().plus(lease)
    });
    Move::by_engine(TaskStatus::VerificationPending)
        .linking(ArtifactType::EvidenceBundle.link(bundle.uid))
        .noting(format!("The evidence was invalidated: {signal}."))
        .make(cx, task)
}

/// Why the evidence no longer counts, without recording anything.
pub(super) fn staleness_now(
    cx: &Query,
    task: &Task,
    bundle: &EvidenceBundle,
) -> Result<Option<String>> {
    match signal_in_store(cx.db, task, bundle)? {
        None => Ok(signal_in_tree(
            task.workspace.as_ref(),
            cx.project,
            bundle.tree_hash.as_deref(),
        )
        .unwrap_or_else(|error| Some(format!("its worktree cannot be read: {}", error.message)))),
        signal => Ok(signal),
    }
}

fn signal_in_store(db: &Reader, task: &Task, bundle: &EvidenceBundle) -> Result<Option<String>> {
    if db.is_imported_proof(&bundle.uid.to_string())? {
        return Ok(Some(
            "it came from a file, and its checks have not run here".into(),
        ));
    }
    if bundle.status != EvidenceStatus::Validated || bundle.task_hash != task.content_hash() {
        return Ok(Some(
            "the task's text, files or checks changed after they were verified".into(),
        ));
    }
    for check in checks::required(db, task)? {
        let coverage = bundle
            .checks
            .iter()
            .find(|coverage| coverage.name == check.name);
        let holds = match coverage.map(|coverage| (coverage.covered_by, &coverage.run)) {
            Some((Some(CoveredBy::Exception), _)) => checks::is_waived(db, task, &check.name)?,
            Some((Some(_), run)) => run.as_ref().is_none_or(|run| run.command == check.command),
            _ => false,
        };
        if !holds {
            return Ok(Some(format!(
                "the check \"{}\" is new, changed or no longer waived",
                check.name
            )));
        }
    }
    Ok(None)
}

fn signal_in_tree(
    start: Option<&Workspace>,
    here: &Project,
    tree_hash: Option<&str>,
) -> Result<Option<String>> {
    let holds = match start.zip(tree_hash) {
        Some((start, hash)) => workspace::still_holds(start, here, hash)?,
        None => false,
    };
    // Nothing here shows that the evidence is stale, so it must not be invalidated for everyone.
    if let Some(start) = start.filter(|start| start.is_elsewhere() && !holds) {
        let branch = start.branch.as_deref().unwrap_or("HEAD");
        let branch = branch.trim_start_matches("refs/heads/");
        return Err(Code::DigestMismatch
            .because(format!(
                "the task was verified in another clone, and neither this checkout nor the branch {branch:.80} has the content that was checked"
            ))
            .fix("have that work committed and pushed, and run `git fetch`; or `cleo send-back` returns it"));
    }
    Ok((!holds)
        .then(|| "the content of its worktree or branch changed after the checks ran".into()))
}

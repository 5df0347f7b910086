//! The project's rules. Changing one is a person's act.

use cleo_model::approval::{Action, Level};
use cleo_model::journal::{Audited, Entity};
use cleo_model::policy::{Key, Policy};

use crate::admit::policy::locks_out;
use crate::approval::command_line;
use crate::calling::Nothing;
use crate::decisions::merged;
use crate::prelude::*;
use crate::system::origin;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&SHOW, &SET];

pub const SHOW: Operation<Nothing, Policy> =
    Operation::query("admin.policy.show", Tier::Rare, show).help("The project's rules");

pub const SET: Operation<Set, Policy> = Operation::mutate("admin.policy.set", Tier::Rare, set)
    .help("A person's act: change one of the project's rules")
    .example(r#"{"key":"approval","value":"signed"}"#);

params! {
    pub struct Set {
        pub key: String,
        pub value: String,
    }
}

/// The policy's JSON as it is stored, so that a later release's new keys do not change its state.
pub(super) struct Stored(pub String);

impl Audited for Stored {
    const ENTITY: Entity = Entity::Policy;

    fn label(&self) -> String {
        Self::ENTITY.to_string()
    }

    fn key(&self) -> String {
        self.label()
    }

    fn state(&self) -> String {
        self.0.clone()
    }
}

pub(crate) fn store(cx: &Mutation, policy: &Policy, details: impl Serialize) -> Result<()> {
    cx.db.set_policy(policy)?;
    journal(cx, details)
}

pub(crate) fn journal(cx: &Mutation, details: impl Serialize) -> Result<()> {
    cx.journal(
        &Stored(cx.db.policy_text()?.unwrap_or_default()),
        Event::PolicySet,
        details,
    )
}

fn show(cx: &Query, _: Nothing) -> Result<Policy> {
    cx.db.policy()
}

fn set(cx: &Mutation, args: Set) -> Result<Policy> {
    let (key, value) = (limits::line("key", &args.key)?, args.value);
    let before = cx.db.policy()?;
    let mut policy = before.clone();
    policy.set(&key, &value)?;
    if policy.approval != Level::Merged {
        policy.merged_into = None;
    } else if key.parse::<Key>().is_ok_and(|key| key == Key::Approval) {
        // Otherwise an agent could point `origin` at a repository of its own.
        policy.merged_into = Some(origin::place(&cx.project.root).ok_or_else(|| {
            Code::ConfigError
                .because("this clone has no remote named origin, so nothing can be merged")
                .fix("add it with `git remote add origin URL`")
        })?);
    }
    if policy == before {
        return Ok(policy);
    }
    if locks_out(&policy, cx.db.approvers()?.len()) {
        return Err(Code::SigningKeyMissing
            .because("no approver is listed, so nobody could approve anything under that policy")
            .fix("list one first: cleo approver add NAME KEY.pub"));
    }

    let only_in = |a: &Policy, b: &Policy, when: &str| {
        let others = b.settings();
        let own = a
            .settings()
            .into_iter()
            .filter(|setting| !others.contains(setting));
        own.map(|(key, value)| format!("  {when}  {key} = {value}"))
            .collect::<Vec<_>>()
    };
    let newly_trusted =
        (policy.merged_into.as_ref()).filter(|_| policy.merged_into != before.merged_into);
    let act = Act::new(
        Action::SetPolicy,
        &key,
        format!("Set the policy {key} to {value}"),
        command_line(["policy", "set", &key, &value]),
    )
    .detail(format!("{key}={value}"))
    .showing(only_in(&before, &policy, "now  "))
    .showing(only_in(&policy, &before, "after"))
    .showing(newly_trusted.map(|place| {
        format!("Whoever can change the default branch of {place} can then approve decisions.")
    }));
    let approval = cx.approval(act)?;
    store(
        cx,
        &policy,
        json!({"key": key, "value": value, "approval": approval.record().id}),
    )?;
    if newly_trusted.is_some() {
        cx.admit()?;
        merged::approve(cx)?;
    }
    Ok(policy)
}

//! Whose signatures count. The store decides; the committed list is for clones and CI.

use std::path::Path;

use cleo_model::approval::{Action, Approver};

use super::approver_notes;
use crate::admit::policy::locks_out;
use crate::approval::command_line;
use crate::calling::Nothing;
use crate::prelude::*;
use crate::system::git;
use crate::system::signing::{Key, NAMESPACE};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&LIST, &ADD, &REMOVE];

pub const LIST: Operation<Nothing, Page<Approver>> =
    Operation::query("admin.approver.list", Tier::Rare, list)
        .help("The people whose signatures count");

pub const ADD: Operation<Add, Approver> =
    Operation::mutate("admin.approver.add", Tier::Rare, add_named)
        .help("A person's act, signed once there is an approver: list an SSH key")
        .example(r#"{"name":"me","publicKey":"ssh-ed25519 AAAA…"}"#);

pub const REMOVE: Operation<Remove, Page<Approver>> =
    Operation::mutate("admin.approver.remove", Tier::Rare, remove)
        .help("A signed act: take an approver's keys off the list")
        .example(r#"{"name":"me"}"#);

/// In git's allowed-signers format.
pub const LIST_FILE: &str = ".cleo/allowed_signers";

params! {
    pub struct Add {
        pub name: String,
        /// The line in the `.pub` file.
        pub public_key: String,
    }

    pub struct Remove {
        /// A name, or one key's fingerprint.
        pub name: String,
    }
}

/// A name and a key that are fit to be listed.
#[derive(Clone, Debug)]
pub struct Candidate {
    name: String,
    key: Key,
}

impl Candidate {
    pub fn new(name: &str, public_key: &str) -> Result<Self> {
        let candidate = Self::listed(name, public_key)?;
        candidate.key.require_verifiable()?;
        Ok(candidate)
    }

    /// A key that cannot sign stays listed, or the project would seem to ask for no signature.
    pub(super) fn listed(name: &str, public_key: &str) -> Result<Self> {
        let name = limits::line("name", name)?;
        // The rest have a meaning in the allowed-signers format.
        if !name
            .chars()
            .all(|sign| sign.is_alphanumeric() || " @._+-'".contains(sign))
        {
            return Err(Code::InvalidInput
                .because(format!("\"{name}\" cannot be an approver's name"))
                .fix("use letters, digits, spaces and @ . _ + - ', as in an e-mail address"));
        }
        Ok(Self {
            name,
            key: Key::parse(public_key)?,
        })
    }

    pub fn fingerprint(&self) -> &str {
        &self.key.fingerprint
    }

    /// As the statement that lists it spells it.
    pub(super) fn as_signed(&self) -> String {
        format!("{} {}", self.name, self.key.openssh)
    }

    /// A name, perhaps quoted, then any options, then the key.
    fn from_line(line: &str) -> Option<Self> {
        let (name, rest) = match line.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => line.split_once(char::is_whitespace)?,
        };
        let words: Vec<_> = rest.split_whitespace().collect();
        words
            .windows(2)
            .find_map(|pair| Self::listed(name, &pair.join(" ")).ok())
    }
}

/// The list as last committed, with warnings. An edit that is not committed lists nobody.
pub(crate) fn committed(root: &Path) -> (Vec<Candidate>, Vec<String>) {
    let Ok(on_disk) = cleo_formats::text::read(&root.join(LIST_FILE)).map(|read| read.text) else {
        return Default::default();
    };
    let mut warnings = Vec::new();
    let text = match git::is_repository(root) {
        true => {
            cleo_formats::text::decode(
                git::committed_text(root, LIST_FILE)
                    .unwrap_or_default()
                    .as_bytes(),
            )
            .text
        }
        false => on_disk.clone(),
    };
    if text != on_disk {
        warnings.push(format!("{LIST_FILE}: what is not committed was ignored; a person lists a key with `cleo approver add`"));
    }

    let (candidates, bad_lines) = parse_list(&text);
    (candidates, [warnings, bad_lines].concat())
}

/// With a warning for each line that lists nobody.
pub fn parse_list(text: &str) -> (Vec<Candidate>, Vec<String>) {
    let (mut candidates, mut warnings) = (Vec::new(), Vec::new());
    for (line, number) in text
        .lines()
        .map(str::trim)
        .zip(1..)
        .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
    {
        match Candidate::from_line(line) {
            Some(candidate) => candidates.push(candidate),
            None => warnings.push(format!("{LIST_FILE}, line {number}: this is not a name and an SSH public key, so it lists nobody")),
        }
    }
    (candidates, warnings)
}

fn list(cx: &Query, _: Nothing) -> Result<Page<Approver>> {
    Ok(Page::whole(cx.db.approvers()?))
}

fn add_named(cx: &Mutation, args: Add) -> Result<Approver> {
    add(cx, &Candidate::new(&args.name, &args.public_key)?)
}

pub(crate) fn add(cx: &Mutation, candidate: &Candidate) -> Result<Approver> {
    let Candidate { name, key } = candidate;
    let approver = match cx
        .db
        .approver(&key.fingerprint)?
        .filter(|known| known.removed_at.is_none())
    {
        Some(listed) if listed.name == *name => listed,
        Some(listed) => {
            return Err(Code::IdCollision
                .because(format!("that key is already listed, for {}", listed.name))
                .fix("give each approver a key of their own"));
        }
        None => {
            let command = command_line(["approver", "add", name, &key.openssh]);
            let act = Act::new(
                Action::AddApprover,
                name,
                format!("List {name} as an approver"),
                command,
            )
            .detail(candidate.as_signed())
            .showing([
                format!("  key  {}", key.fingerprint),
                "Whoever holds this key can approve anything in this project.".into(),
            ]);
            approver_notes::publish(cx, &cx.approval(act)?)?;
            enlist(cx, candidate, cx.now())?
        }
    };
    write_list(cx)?;
    Ok(approver)
}

/// Without asking anybody: for the approvers that a new store is founded with.
pub(crate) fn enlist(cx: &Mutation, candidate: &Candidate, at: Timestamp) -> Result<Approver> {
    let approver = Approver {
        name: candidate.name.clone(),
        public_key: candidate.key.openssh.clone(),
        fingerprint: candidate.key.fingerprint.clone(),
        added_at: at,
        removed_at: None,
    };
    match cx.db.approver(&approver.fingerprint)? {
        Some(_) => cx.save(&approver, Event::ApproverAdded, ())?,
        None => cx.create(&approver, Event::ApproverAdded, ())?,
    }
    Ok(approver)
}

fn remove(cx: &Mutation, args: Remove) -> Result<Page<Approver>> {
    let name = &args.name;
    let listed = cx.db.approvers()?.into_iter();
    let (leaving, staying): (Vec<_>, Vec<_>) =
        listed.partition(|approver| approver.name == *name || approver.fingerprint == *name);
    if leaving.is_empty() {
        return Err(Code::NotFound
            .because(format!("{name:.80} is not an approver"))
            .fix("`cleo approver list` shows who is"));
    }
    if locks_out(&cx.db.policy()?, staying.len()) {
        return Err(Code::ValidationError
            .because("the policy demands signatures, and this would leave nobody to give one")
            .fix("list another approver first"));
    }

    let keys: Vec<_> = leaving
        .iter()
        .map(|approver| approver.fingerprint.as_str())
        .collect();
    let act = Act::new(
        Action::RemoveApprover,
        name,
        format!("Take {name} off the approvers"),
        command_line(["approver", "remove", name]),
    )
    .detail(keys.join(" "))
    .showing(keys.iter().map(|key| format!("  key  {key}")))
    .showing(["In new clones, what only this key signed will need ratifying again.".into()]);
    approver_notes::publish(cx, &cx.approval(act)?)?;
    for approver in leaving {
        cx.save(
            &Approver {
                removed_at: Some(cx.now()),
                ..approver
            },
            Event::ApproverRemoved,
            (),
        )?;
    }
    write_list(cx)?;
    Ok(Page::whole(staying))
}

pub(super) fn write_list(cx: &Mutation) -> Result<()> {
    let line = |approver: &Approver| {
        let quote = if approver.name.contains(' ') {
            "\""
        } else {
            ""
        };
        format!(
            "{quote}{}{quote} namespaces=\"{NAMESPACE}\" {}\n",
            approver.name, approver.public_key
        )
    };
    cx.write_file(
        LIST_FILE,
        cx.db.approvers()?.iter().map(line).collect::<String>(),
    );
    Ok(())
}

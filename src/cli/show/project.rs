//! The project as a whole.

use cleo_core::admin::backup::BackedUp;
use cleo_core::admin::doctor::Diagnosis;
use cleo_core::admin::help::Described;
use cleo_core::admin::inbox::InboxItem;
use cleo_core::admin::init::Initialised;
use cleo_core::admin::journal::EntryView;
use cleo_core::admin::rebuild::Rebuilt;
use cleo_core::admin::restore::Restored;
use cleo_core::admin::status::Status;
use cleo_core::admin::verify::Verified;
use cleo_core::approval::command_line;
use cleo_core::calling::{Page, Parameter};
use cleo_model::approval::Approver;
use cleo_model::policy::Policy;
use cleo_model::prose::{beginning, clipped, counted};

use super::{Lines, ago, decision, more, page, pipeline};

pub fn initialised(project: &Initialised) -> Lines {
    let verb = if project.created { "Made" } else { "Found" };
    let store = match project.on_server {
        true => format!("the store is {}", project.store),
        false => "git ignores the store in it".to_owned(),
    };
    let mut lines = Lines::one(format!(
        "{verb} the cleo project in {}. Commit .cleo/; {store}.",
        project.root
    ));
    lines.field("approvers", project.approvers.join(", "));
    lines.append(decision::synced(&project.decisions));
    lines.field_if("shared", project.sharing.as_ref());
    lines.add_if(project.share_offer.as_ref());
    lines.add_if(project.search_offer.as_ref());
    let reach = &project.reach;
    let reached = reach.governed + reach.cited;
    lines.add_if((reach.files > 0).then(|| {
        format!(
            "The log reaches {reached} of {} files of code ({}%): {} governed, {} by citations.",
            reach.files,
            reached * 100 / reach.files,
            reach.governed,
            reach.cited
        )
    }));
    lines.next(if reach.cited > 0 {
        "cleo adr list, then cleo inbox; `cleo adr govern --all` turns the citations into globs"
    } else if project.decisions.total > 0 {
        "cleo adr list, then cleo inbox"
    } else {
        "cleo add TITLE, or cleo adr new TITLE"
    });
    lines
}

pub fn status(status: &Status) -> Lines {
    fn tally<K: std::fmt::Display>(counts: impl Iterator<Item = (K, usize)>) -> String {
        let parts: Vec<_> = counts
            .filter(|(_, count)| *count > 0)
            .map(|(status, count)| format!("{count} {status}"))
            .collect();
        if parts.is_empty() {
            "none".into()
        } else {
            parts.join(", ")
        }
    }
    let mut lines = Lines::one(&status.root);
    lines.field("store", &status.store);
    lines.field_if("shared", status.sharing.as_ref());
    lines.field(
        "decisions",
        tally(
            status
                .decisions
                .iter()
                .map(|(status, count)| (status, *count)),
        ),
    );
    lines.field(
        "tasks",
        tally(
            status
                .tasks
                .iter()
                .map(|(status, count)| (status, *count as usize)),
        ),
    );
    if status.pipelines.total > 0 {
        lines.blank();
        lines.table("", status.pipelines.items.iter().map(pipeline::row));
        lines.add_if(
            status
                .pipelines
                .next_offset
                .map(|_| format!("… {} in all: cleo pipeline list", status.pipelines.total)),
        );
        lines.blank();
    }
    match status.waiting_for_a_person {
        0 if status.tasks.values().all(|count| *count == 0) => lines.next("cleo add TITLE"),
        0 => lines.next("cleo next"),
        count => lines.next(format!(
            "cleo inbox ({} for a person)",
            counted(count, "item")
        )),
    }
    lines
}

pub fn inbox(inbox: &Page<InboxItem>) -> Lines {
    let mut lines = Lines::new();
    for InboxItem {
        waiting: item,
        diff,
        waits_for,
        is_revised,
    } in &inbox.items
    {
        lines.blank();
        lines.add(format!("{}  {}", item.id, clipped(&item.title, 200)));
        let by = item
            .by
            .as_ref()
            .map(|by| format!(", from {by}"))
            .unwrap_or_default();
        let holds_up = item
            .holds_up
            .as_ref()
            .map(|what| format!("; holds up {what}"))
            .unwrap_or_default();
        lines.add(format!("  {}{by}{holds_up}", ago(item.since)));
        lines.add_if(is_revised.then_some("  revised since changes were requested"));
        lines.add_if(waits_for.as_ref().map(|what| format!("  not yet: {what}")));
        lines.indented(
            "    ",
            &beginning(diff.as_deref().unwrap_or_default(), 2_000),
        );
        lines.add(format!("  {}", item.command));
    }
    lines.add_if((inbox.total == 0).then_some("Nothing waits for a person."));
    lines.add_if(more(inbox));
    lines
}

pub fn journal(entries: &Page<EntryView>) -> Lines {
    page(entries, "No entry matches.", |entry| {
        let details = if entry
            .details
            .as_object()
            .is_some_and(|details| details.is_empty())
        {
            String::new()
        } else {
            entry.details.to_string()
        };
        [
            entry.seq.to_string(),
            format!("{:.19}", entry.created_at),
            entry.agent.clone().unwrap_or_default(),
            entry.event_type.clone(),
            clipped(&entry.entity_id, 24),
            clipped(&details, 80),
        ]
    })
}

pub fn verified(verified: &Verified) -> Lines {
    let mut lines = Lines::one(format!(
        "Verified: {} journal entries, {} and {}.",
        verified.entries,
        counted(verified.records, "record"),
        counted(verified.signatures, "signature")
    ));
    lines.field("head", &verified.head);
    lines.field(
        "log",
        format!("entry {}, {}", verified.log_entries, verified.log_head),
    );
    lines.field(
        "signed",
        verified
            .signed_through
            .map_or("no signature pins this journal".into(), |seq| {
                format!("a signature pins entries 1 to {seq}")
            }),
    );
    lines
}

pub fn policy(policy: &Policy) -> Lines {
    let mut lines = Lines::new();
    lines.table(
        "",
        policy
            .settings()
            .into_iter()
            .map(|(key, value)| [key, value]),
    );
    lines
}

pub fn approvers(approvers: &Page<Approver>) -> Lines {
    page(
        approvers,
        "Nobody is listed. A person lists a key with `cleo approver add NAME FILE.pub`.",
        |approver| {
            [
                approver.name.clone(),
                approver.fingerprint.clone(),
                format!("since {}", approver.added_at.date()),
            ]
        },
    )
}

pub fn approver_added(approver: &Approver) -> Lines {
    let mut lines = Lines::one(format!(
        "{} is an approver, with the key {}.",
        approver.name, approver.fingerprint
    ));
    lines.next("commit .cleo/allowed_signers, so that clones can verify signatures");
    lines
}

pub fn backed_up(backup: &BackedUp) -> Lines {
    let mut lines = Lines::one(format!(
        "Backed up {}, {} and {} journal entries{}.",
        counted(backup.decisions, "decision"),
        counted(backup.tasks, "task"),
        backup.journal_entries,
        if backup.replaced {
            ", over an earlier backup"
        } else {
            ""
        }
    ));
    lines.field("file", backup.path.display());
    lines.field(
        "to restore",
        command_line(["restore", &backup.path.to_string_lossy()]),
    );
    lines
}

/// Of a healthy project; faults are an error.
pub fn diagnosis(diagnosis: &Diagnosis) -> Lines {
    let mut lines = Lines::new();
    for check in &diagnosis.fixed {
        lines.add(format!("Fixed the {check}."));
    }
    lines.add(match diagnosis.findings.is_empty() {
        true => "All clear: the store, its journal and index, the ADR files, git and the hooks.",
        false => "No faults, but there is advice.",
    });
    for finding in &diagnosis.findings {
        lines.indented("  ", &finding.to_string());
    }
    lines
}

pub fn rebuilt(rebuilt: &Rebuilt) -> Lines {
    let entries = rebuilt.log_entries;
    let mut lines = Lines::one(match rebuilt.differences.is_empty() {
        true => format!(
            "Made the tables again from the log, up to entry {entries}. They did not differ."
        ),
        false => format!("Made the tables again from the log, up to entry {entries}. That undid:"),
    });
    for difference in &rebuilt.differences {
        lines.indented("  ", difference);
    }
    lines.field_if("kept", rebuilt.kept.as_ref().map(|kept| kept.display()));
    lines
}

pub fn restored(restored: &Restored) -> Lines {
    let mut lines = Lines::one(format!(
        "Restored {} journal entries from {}.",
        restored.journal_entries,
        restored.from.display()
    ));
    lines.field_if("kept", restored.kept.as_ref().map(|kept| kept.display()));
    lines.next("cleo adr sync, to take in files that are newer than the copy");
    lines
}

pub fn operations(operations: &Page<Described>) -> Lines {
    let [
        Described {
            name,
            help,
            usage: Some(usage),
            ..
        },
    ] = operations.items.as_slice()
    else {
        return page(operations, "", |operation| {
            [
                operation.name.into(),
                operation.kind.to_string(),
                operation.help.into(),
            ]
        });
    };
    let mut lines = Lines::one(format!("{name}: {help}"));
    let parameters = Parameter::all_in(&usage.params)
        .into_iter()
        .map(|parameter| {
            let mark = if parameter.is_required { "" } else { "?" };
            [
                format!("{}{mark}", parameter.name),
                clipped(&parameter.help, 200),
            ]
        });
    lines.table("  ", parameters);
    lines.add(format!("Example: cleo call {name} '{}'", usage.example));
    lines
}

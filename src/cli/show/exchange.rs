//! What an import, an export or a sync did.

use cleo_core::admin::activity::Happening;
use cleo_core::calling::Page;
use cleo_core::interchange::report::{Counts, Exported, Imported, MOST_REMARKS};
use cleo_core::interchange::sync::Synced;
use cleo_model::prose::{clipped, counted, joined};
use serde_json::Value;

use crate::cli::lines::Lines;

/// `ledgerEntries` is `ledger entries`.
fn in_words(kind: &str) -> String {
    let spaced = |sign: char| {
        sign.is_uppercase()
            .then_some(' ')
            .into_iter()
            .chain(sign.to_lowercase())
    };
    kind.chars().flat_map(spaced).collect()
}

fn table(lines: &mut Lines, imported: &Imported, shows: impl Fn(&Counts) -> bool) {
    let mut kinds: Vec<_> = imported
        .kinds
        .iter()
        .filter(|(_, counts)| shows(counts))
        .collect();
    kinds.sort_by_key(|(kind, _)| *kind != "tasks");
    let row = |(kind, counts): (&String, &Counts)| {
        let Counts {
            added,
            updated,
            unchanged,
            skipped,
            dangling,
        } = *counts;
        let numbers = [
            (added, "added"),
            (updated, "updated"),
            (unchanged, "unchanged"),
            (skipped, "skipped"),
            (dangling, "dangling"),
        ];
        let told = numbers.iter().filter(|(count, _)| *count > 0);
        [
            in_words(kind),
            joined(told.map(|(count, word)| format!("{count} {word}"))),
        ]
    };
    lines.table("  ", kinds.into_iter().map(row));
}

fn clashes(lines: &mut Lines, imported: &Imported) {
    if !imported.renumbered.is_empty() {
        lines.add("Renumbered, since an older record has the id:");
        let moved = imported.renumbered.iter().take(MOST_REMARKS);
        lines.table(
            "  ",
            moved.map(|moved| {
                [
                    format!("{} → {}", moved.from, moved.to),
                    moved.title.clone(),
                ]
            }),
        );
        let more = imported.renumbered.len().saturating_sub(MOST_REMARKS);
        lines.add_if((more > 0).then(|| format!("  and {more} more; --json lists them all")));
    }
    let shown = |value: &Value| match value {
        Value::Null => "nothing".to_owned(),
        value => clipped(&value.to_string(), 400),
    };
    for clash in &imported.conflicts {
        lines.add(format!(
            "Conflict in the {} of {}, which two stores edited:",
            clash.conflict.field, clash.id
        ));
        lines.field("kept", shown(&clash.conflict.kept));
        lines.field("dropped", shown(&clash.conflict.dropped));
    }
}

pub fn imported(imported: &Imported) -> Lines {
    let mut lines = Lines::one(match imported.changes_something() {
        true => format!("Imported from {}.", imported.from),
        false => format!("Nothing new from {}.", imported.from),
    });
    table(&mut lines, imported, |counts| *counts != Counts::default());
    clashes(&mut lines, imported);
    if imported.counts.added > 0 {
        lines.next("`cleo next` lists the work that is ready");
    }
    lines
}

pub fn exported(exported: &Exported) -> Lines {
    let records = counted(exported.records, "record");
    let mut lines = Lines::one(format!("Wrote {records} to {}.", exported.path.display()));
    lines.table(
        "  ",
        exported
            .kinds
            .iter()
            .map(|(kind, count)| [in_words(kind), count.to_string()]),
    );
    lines
}

pub fn synced(synced: &Synced) -> Lines {
    let Synced {
        file,
        imported,
        written,
        records,
        exchange,
        share_offer,
    } = synced;
    if let Some(exchange) = exchange {
        let (received, sent) = (counted(exchange.received, "change"), exchange.sent);
        let mut lines = Lines::one(format!("Received {received}, and sent {sent}."));
        lines.field_if("shared", exchange.sharing.as_ref());
        return lines;
    }
    let mut lines = Lines::new();
    let is_news = |counts: &Counts| {
        *counts
            != Counts {
                unchanged: counts.unchanged,
                ..Counts::default()
            }
    };
    if imported.kinds.values().any(is_news) {
        lines.add(format!("From {file}:"));
        table(&mut lines, imported, is_news);
    }
    clashes(&mut lines, imported);
    lines.add_if(share_offer.as_ref());
    if *written {
        lines.add(format!("Wrote {} to {file}.", counted(*records, "record")));
        lines.next("git add .cleo && git commit");
    } else {
        lines.add(format!("{file} is up to date."));
    }
    lines
}

pub fn log(page: &Page<Happening>) -> Lines {
    if page.items.is_empty() {
        return Lines::one("Nothing happened in that time.");
    }
    let row = |happening: &Happening| {
        [
            format!("{:.16}Z", happening.at),
            match (
                happening.by.as_deref().unwrap_or_default(),
                &happening.clone,
            ) {
                (by, Some(clone)) => format!("{by} ({clone})").trim_start().to_owned(),
                (by, None) => by.to_owned(),
            },
            happening.id.clone(),
            happening.what.clone(),
            happening.text.clone(),
        ]
    };
    let mut lines = Lines::new();
    lines.table("", page.items.iter().map(row));
    let (shown, total) = (page.items.len(), page.total);
    lines.add_if(
        (shown < total)
            .then(|| format!("{shown} of {total}; --limit and --offset show the others")),
    );
    lines
}

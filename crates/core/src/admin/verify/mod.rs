//! `cleo audit verify`: the chains, the signatures, the tables against the log, and the evidence rules.

mod chain;
pub mod rules;
mod states;

use cleo_store::{Replay, Store};

use crate::admin::init::from_files_alone;
use crate::calling::{Call, Cleo, Reply};
use crate::decisions::proofs;
use crate::prelude::*;

use crate::calling::Nothing;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&VERIFY];

pub const VERIFY: Operation<Nothing, Verified> =
    Operation::query("admin.audit.verify", Tier::Rare, verify_store)
        .help("Check the signatures, every record against the log, and the evidence rules")
        .seeing(Sight::Record);

results! {
    pub struct Verified {
        pub entries: usize,
        pub head: String,
        pub log_entries: i64,
        /// It covers all that the store holds, the journal too.
        pub log_head: String,
        pub records: usize,
        pub signatures: usize,
        /// No entry up to this one can be rewritten without a signature failing.
        pub signed_through: Option<i64>,
    }
}

/// In a clone that never had a store, verifies the decisions from the committed files alone.
pub fn verify(cleo: &Cleo) -> Reply<Verified> {
    match from_files_alone(cleo) {
        Ok(None) => cleo.run(&VERIFY, Nothing {}, Call::default()),
        Ok(Some((scratch, doubts))) => {
            let mut reply = scratch.run(&VERIFY, Nothing {}, Call::default());
            reply.warnings = doubts;
            reply.warnings.push(
                "this clone has no store, so only the decisions in its files were verified".into(),
            );
            reply
        }
        Err(error) => Err(error).into(),
    }
}

fn verify_store(cx: &Query, _: Nothing) -> Result<Verified> {
    let (scratch, mut named_heads) = (Store::scratch()?, chain::named_heads(cx.db)?);
    let replay = Replay::of(cx.db, &scratch, &mut |entry, replay| {
        if let Some(place) = named_heads.get_mut(&entry.hash) {
            *place = Some(replay.tables()?.head()?.seq);
        }
        match entry.is_opening() {
            // Only its journal vouches for what a store held before it had a log.
            true => states::check(replay.tables()?),
            false => Ok(()),
        }
    })
    .map_err(|error| match error.fix {
        Some(_) => error,
        None => unlike_the_log(error.message),
    })?;
    let difference = replay.differences_from(cx.db)?.into_iter().next();
    let journal = chain::replay(cx.db, named_heads).map_err(|error| match difference {
        Some(_) => Error {
            code: error.code,
            ..unlike_the_log(error.message)
        },
        None => error,
    })?;
    let decisions = cx.db.all_decisions()?;
    let rules = rules::check_recorded(&decisions, &journal.recorded)
        .and_then(|()| rules::check(cx.db, &decisions));
    if let Some(cause) = difference.or(replay.surprise().map(str::to_owned)) {
        // Lost evidence has its own exit code, unless a record's state was changed too.
        return Err(match rules {
            Err(rule) if states::check(cx.db).is_ok() => Error {
                code: rule.code,
                ..unlike_the_log(format!("{cause}, and so {}", rule.message))
            },
            _ => unlike_the_log(cause),
        });
    }
    rules?;
    proofs::verify_files(cx, &decisions)?;
    let log_head = cx.db.log_head()?;
    Ok(Verified {
        entries: journal.entries,
        head: cx.db.head()?.hash,
        log_entries: log_head.seq,
        log_head: log_head.hash,
        records: cx.db.count_logged_rows()? - journal.entries,
        signatures: journal.signatures,
        signed_through: journal.signed_through,
    })
}

/// The tables or the log differ, which a rebuild may mend.
fn unlike_the_log(cause: String) -> Error {
    Code::ChecksumMismatch.because(cause).fix("the store was changed outside cleo; `cleo doctor --rebuild` makes it again from its log, or a person can bring back a snapshot with `cleo restore`")
}

fn tampered(code: Code, cause: String) -> Error {
    code.because(cause).fix("the store was changed outside cleo; a person can bring back a snapshot with `cleo restore`")
}

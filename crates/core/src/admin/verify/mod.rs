//! `cleo audit verify`: the chain, the signatures, the records' states and the evidence rules.

mod chain;
pub mod rules;

use crate::admin::init::from_files_alone;
use crate::calling::{Call, Cleo, Reply};
use crate::decisions::proofs;
use crate::prelude::*;

use crate::calling::Nothing;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&VERIFY];

pub const VERIFY: Operation<Nothing, Verified> =
    Operation::query("admin.audit.verify", Tier::Rare, verify_store)
        .help("Check the journal's chain, the signatures, the statuses and the evidence rules");

results! {
    pub struct Verified {
        pub entries: usize,
        pub head: String,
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
    let replayed = chain::replay(cx.db)?;
    let verified = Verified {
        entries: replayed.entries,
        head: cx.db.head()?.hash,
        records: replayed.states.len(),
        signatures: replayed.signatures,
        signed_through: replayed.signed_through,
    };
    chain::compare_states(cx.db, replayed.states)?;

    let decisions = cx.db.all_decisions()?;
    rules::check_recorded(&decisions, &replayed.recorded)?;
    rules::check(cx.db, &decisions)?;
    proofs::verify_files(cx, &decisions)?;
    Ok(verified)
}

fn tampered(code: Code, cause: String) -> Error {
    code.because(cause).fix("the store was changed outside cleo; a person can bring back a snapshot with `cleo restore`")
}

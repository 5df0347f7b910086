//! Leaving a remark on a record.

use cleo_model::journal::Audited;
use cleo_model::remark::{Remark, RemarkKind};

use crate::prelude::*;

/// By the caller, to nobody in particular.
pub(crate) fn new(cx: &Query, subject_uid: Uid, kind: RemarkKind, text: String) -> Remark {
    Remark {
        uid: Uid::now_v7(),
        subject_uid,
        kind,
        text,
        author: cx.caller_name(),
        recipient: None,
        reviewed: None,
        created_at: cx.now(),
    }
}

pub(crate) fn add<T: Audited>(cx: &Mutation, subject: &T, remark: &Remark) -> Result<()> {
    cx.db.insert(remark)?;
    let details = json!({"kind": remark.kind, "text": clipped(&remark.text, 200)});
    cx.log(T::ENTITY, subject.label(), Event::RemarkAdded, details)
}

pub(crate) fn note<T: Audited>(cx: &Mutation, subject: &T, uid: Uid, text: &str) -> Result<Remark> {
    let note = new(cx, uid, RemarkKind::Note, limits::prose("note", text)?);
    add(cx, subject, &note).map(|()| note)
}

/// Why something is returned to its author.
pub(crate) fn reason(given: Option<&str>) -> Result<String> {
    let reason = limits::prose("reason", given.unwrap_or_default());
    reason.map_err(|error| error.fix("say what must change, with --reason"))
}

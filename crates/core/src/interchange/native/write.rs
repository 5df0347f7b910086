//! The store's records as the lines of an export.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufWriter, Seek, Write};

use cleo_model::origin::Fields;
use cleo_store::Shared;
use serde_json::Value;

use super::arrival::Carried;
use super::ids::Ids;
use super::kinds::{Identity, KINDS, Kind, Order, REPEAT, Scope, Taking};
use super::spool::{Place, Spool};
use super::{file, merging};
use crate::prelude::*;
use crate::system::files;

/// Gives each stored record of the kind as an export has it, but for its stamps.
pub(super) fn each_line(
    db: &Reader,
    kind: &Kind,
    ids: &Ids,
    scope: Scope,
    mut each: impl FnMut(Identity, Fields) -> Result<()>,
) -> Result<()> {
    let mut repeats = HashMap::<Identity, u32>::new();
    let terms = kind.terms(scope)?;
    let private = match terms {
        Some(_) => db.private_memories()?,
        None => Default::default(),
    };
    let is_private = |fields: &Fields| {
        let mut ids = ["id", "memoryId"]
            .iter()
            .filter_map(|name| fields.get(*name)?.as_str());
        ids.any(|id| private.contains(id))
    };
    (kind.each)(db, &mut |fields| {
        if is_private(&fields) {
            return Ok(());
        }
        let mut fields = ids.outward(kind, fields);
        if kind.key.is_empty() {
            // Such a record is known by its content, which must be the content that other clones see.
            if let Some(terms) = terms {
                terms.withhold(&mut fields);
            }
            let seen = repeats.entry(kind.identity(&fields)).or_default();
            if *seen > 0 {
                fields.insert(REPEAT.into(), (*seen).into());
            }
            *seen += 1;
        }
        each(kind.identity(&fields), fields)
    })
}

/// Counts the lines by kind. A carried line stands in for the store's own.
pub(crate) fn write(
    cx: &Mutation,
    scope: Scope,
    carried: &Carried,
    out: &mut dyn Write,
) -> Result<BTreeMap<String, usize>> {
    let ids = Ids::of_store(cx.db)?;
    let (mut counts, mut version) = (BTreeMap::new(), file::FIRST_VERSION);

    // The first line names the version, which is known only after the last.
    let mut body = BufWriter::new(files::scratch_file(&cx.project.root)?);
    for kind in KINDS.iter().filter(|kind| kind.scope <= scope) {
        let (spool, lines) = sorted(cx, kind, &ids, scope, carried)?;
        let terms = kind.terms(scope)?;
        let newer = Shared::of(kind.table).map_or_else(Vec::new, Shared::newer_fields);
        for (line, done) in lines.iter().zip(0..) {
            (cx.caller.progress)(
                &format!("writing {}", kind.plural),
                done,
                lines.len() as u64,
            );
            let mut fields = spool.fields(line.place)?;
            if let (Taking::Merged(merging), false) = (&kind.taking, line.is_carried) {
                fields = merging::as_line(merging::stamped(cx, merging, fields)?);
            }
            if let Some(terms) = terms {
                terms.withhold(&mut fields);
                merging::withhold_stamps(terms, &mut fields);
            }
            if (newer.iter().filter_map(|name| fields.get(name))).any(|value| *value != false) {
                version = file::VERSION;
            }
            fields.shift_insert(0, "record".into(), kind.name.into());
            put(&mut body, &Value::Object(fields))?;
        }
        counts.extend((!lines.is_empty()).then(|| (kind.plural.to_owned(), lines.len())));
    }

    let [first, last] = file::frame(version);
    put(out, &first)?;
    (body.rewind())
        .and_then(|()| std::io::copy(body.get_mut(), out))
        .map_err(unwritable)?;
    put(out, &last)?;
    Ok(counts)
}

struct Sorted {
    key: Box<str>,
    place: Place,
    is_carried: bool,
}

fn sorted(
    cx: &Query,
    kind: &Kind,
    ids: &Ids,
    scope: Scope,
    carried: &Carried,
) -> Result<(Spool, Vec<Sorted>)> {
    let (mut spool, mut lines) = (Spool::new(cx)?, Vec::new());
    let mut add = |fields: &Fields, is_carried| {
        let key = match kind.order {
            Order::ByKey => kind.sort_key(fields, kind.key),
            Order::AsStored(first) => kind.sort_key(fields, first),
        };
        let place = spool.push_fields(fields)?;
        lines.push(Sorted {
            key: key.into(),
            place,
            is_carried,
        });
        Ok(())
    };

    let mut standing_in = carried.of(kind);
    each_line(
        cx.db,
        kind,
        ids,
        scope,
        |identity, fields| match standing_in.remove(&identity) {
            Some((_, theirs)) => add(theirs, true),
            None => add(&fields, false),
        },
    )?;
    let mut rest: Vec<_> = standing_in.into_values().collect();
    rest.sort_by_key(|(line, _)| *line);
    rest.iter().try_for_each(|(_, fields)| add(fields, true))?;

    spool.finish()?;
    lines.sort_by(|a, b| a.key.cmp(&b.key));
    Ok((spool, lines))
}

fn put(out: &mut dyn Write, line: &Value) -> Result<()> {
    writeln!(out, "{line}").map_err(unwritable)
}

fn unwritable(cause: std::io::Error) -> Error {
    Code::FileError
        .because(format!("cannot write the export: {cause}"))
        .fix("free some space, or name another place")
}

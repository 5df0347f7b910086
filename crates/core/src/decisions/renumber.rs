//! Giving a file the number that its decision has here, after two files took the same.

use std::collections::BTreeMap;

use cleo_formats::adr;
use cleo_formats::text::decode;
use cleo_model::decision::Decision;
use cleo_model::{Numbered, paths};

use super::{intake, text};
use crate::prelude::*;
use crate::system::{files, git};

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[&RENUMBER];

pub const RENUMBER: Operation<Renumber, Renumbered> = Operation::mutate(
    "admin.adr.renumber",
    Tier::Rare,
    renumber,
)
.help("Give a decision's file the number of its id: in its name, its heading and the links to it")
.example(r#"{"decisionId":"ADR-008"}"#);

params! {
    pub struct Renumber {
        pub decision_id: DecisionId,
    }
}

results! {
    pub struct Renumbered {
        pub id: DecisionId,
        pub from: String,
        pub file: String,
        /// The files whose links to it were changed.
        pub relinked: Vec<String>,
    }
}

fn renumber(cx: &Mutation, args: Renumber) -> Result<Renumbered> {
    let mut decision = cx.db.decision(args.decision_id)?;
    let (id, from) = (decision.id, decision.file.clone());
    let named = adr::number_in(&from).zip(adr::renumbered_name(&from, id.number()));
    let (old, file) = named.ok_or_else(|| {
        Code::InvalidInput
            .because(format!("the name of {from} holds no number"))
            .fix("change the id in its text by hand, and run `cleo adr sync`")
    })?;
    if old == id.number() || cx.project.root.join(&file).exists() {
        return Err(Code::InvalidInput
            .because(format!("{file} has the number of {id} already"))
            .fix("`cleo lint` names the decisions whose files repeat a number"));
    }

    let content = adr::renumbered(&from, &cx.read_file(&from)?, old, id.number());
    let content = String::from_utf8(content).map_err(|_| {
        Code::InvalidInput
            .because(format!("{from} is not UTF-8 text"))
            .fix("save it as UTF-8")
    })?;
    let relinked = relink(cx, &decision)?;
    decision.file.clone_from(&file);
    if let Some(document) = text::source(cx, &decision).read(&content) {
        intake::renew_marks(cx, &mut decision, &document)?;
    }
    cx.write_sole_copy(&file, content);
    cx.remove_file(&from);
    cx.save(
        &decision,
        Event::DecisionEdited,
        json!({"file": file, "movedFrom": from}),
    )?;
    Ok(Renumbered {
        id,
        from,
        file,
        relinked,
    })
}

/// In the other decisions, in the documents beside it, such as an index, and in those that git tracks.
fn relink(cx: &Mutation, moved: &Decision) -> Result<Vec<String>> {
    let mut held = BTreeMap::<_, Vec<_>>::new();
    for decision in cx.db.all_decisions()? {
        held.entry(decision.file.clone())
            .or_default()
            .push(decision);
    }
    let folder = moved.file.rsplit_once('/').unwrap_or_default().0;
    let root = &cx.project.root;
    let beside = files::names_in(&root.join(folder)).into_iter();
    let mut documents =
        Vec::from_iter(beside.map(|name| paths::normalised(&format!("./{folder}/{name}"))));
    if git::is_repository(root) {
        documents.extend(git::tracked(root, ".")?);
    }
    for file in documents {
        if adr::Markup::of(&file).is_some() && !root.join(&file).is_symlink() {
            held.entry(file).or_default();
        }
    }
    held.remove(&moved.file);

    let mut relinked = Vec::new();
    for (file, decisions) in held {
        let Ok(before) = cx.read_file(&file) else {
            continue;
        };
        let after = adr::relinked(&file, &before, &moved.file, moved.id.number());
        if after == before {
            continue;
        }
        let new_text = decode(&after).text;
        let read = |decision: Decision| {
            let mut document = text::source(cx, &decision).read(&new_text)?;
            document.anchor(&cx.project.root, &decision.file);
            Some((decision, document))
        };
        let decisions: Vec<_> = decisions.into_iter().filter_map(read).collect();
        if decisions
            .iter()
            .any(|(decision, document)| text::has_drifted(cx.db, decision, document))
        {
            cx.warn(format!(
                "{file} still links to {}, since a person approved its text as it is",
                moved.file
            ));
            continue;
        }
        for (mut decision, document) in decisions {
            if document.front_matter_error.is_none() {
                text::take_in(cx, &mut decision, &document)?;
            }
        }
        cx.write_file(&file, after);
        relinked.push(file);
    }
    Ok(relinked)
}

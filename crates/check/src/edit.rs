//! An edit that is about to be made. It starts no git, so it is quick enough for a hook.

use cleo_core::code::Records;
use cleo_core::decisions::{proofs, waive};
use cleo_core::prelude::*;
use cleo_core::system::contents::{Change, Content};
use cleo_formats::{adr, text};

use super::rulings::{self, Ruling};
use super::{Finding, rules};

/// The violations that it would add. Paused paths are not its concern.
pub fn in_edit(cx: &Query, changes: &[Change]) -> Result<Vec<Finding>> {
    let root = &cx.project.root;
    let paths = Vec::from_iter(changes.iter().map(|change| change.path.as_str()));
    let mut rulings = rulings::in_store(cx.db, Some(&paths))?;
    let mut changes = Vec::from_iter(changes);
    if rules::added(root, &rulings, &changes, None)?.is_empty() {
        return Ok(Vec::new());
    }

    // Few edits get this far, so only now is it worth asking what excuses one.
    let stubs = cx.db.decision_stubs()?;
    let files = Vec::from_iter(stubs.iter().map(|stub| stub.file.as_str()));
    let records = Records::new(files.iter().copied());
    changes.retain(|change| records.is_code(&change.path) && !adds_to_a_log(change, &files));
    waive_as_filed(cx, &mut rulings);
    rules::added(root, &rulings, &changes, None)
}

/// A successor has to name what its predecessor forbids.
fn adds_to_a_log(change: &Change, decision_files: &[&str]) -> bool {
    let folder = std::path::Path::new(&change.path).parent();
    let is_beside = |file: &&str| std::path::Path::new(file).parent() == folder;
    change.before == Content::Absent
        && adr::Markup::of(&change.path).is_some()
        && decision_files.iter().any(is_beside)
}

/// The store lacks a waiver that was typed in another clone. One that is forged fails every later check.
fn waive_as_filed(cx: &Query, rulings: &mut [Ruling]) {
    let root = &cx.project.root;
    let read = |ruling: &Ruling| {
        let text = text::read(&root.join(&ruling.file)).ok()?.text;
        Some((ruling.file.clone(), adr::parse(&ruling.file, &text)))
    };
    let with_rules = rulings.iter().filter(|ruling| !ruling.checks.is_empty());
    let documents = Vec::from_iter(with_rules.filter_map(read));
    let by_file = documents.iter().map(|(file, it)| (file.as_str(), it));
    let claims = proofs::gather(cx, root, by_file);
    for ruling in rulings {
        let statements = claims.iter().flat_map(|claim| &claim.statement);
        let waivers = statements.filter_map(|statement| waive::given_in(statement, ruling.uid));
        let waivers = Vec::from_iter(waivers);
        ruling.waive(&waivers);
    }
}

//! The decisions that files cite, and code that cites one that has ended or does not exist.

use std::collections::BTreeSet;

use cleo_code::citations::{Catalogue, Citable};
use cleo_core::code::{self, BYTES_SEARCHED};
use cleo_core::prelude::*;
use cleo_model::Numbered;
use cleo_model::decision::DecisionStatus;

use super::checkout::{Checkout, Filed};
use super::{Finding, Kind, Review};

/// What these hold was written for another project, or made up for a test.
const FOREIGN_FOLDERS: [&str; 12] = [
    "vendor",
    "vendored",
    "third_party",
    "third-party",
    "thirdparty",
    "3rdparty",
    "external",
    "node_modules",
    "fixtures",
    "__fixtures__",
    "testdata",
    "test-data",
];

/// The names of the decisions that the files cite, and a finding for each ended one that is cited
/// without a successor of it, and for each that does not exist.
pub(super) fn in_files(review: &Review, paths: &[&str]) -> Result<(Vec<String>, Vec<Finding>)> {
    let checkout = &review.after;
    let catalogue = Catalogue::new(checkout.decisions.iter().map(|filed| Citable {
        file: &filed.file,
        number: filed.id.map(DecisionId::number),
        own_id: filed.own_id.as_deref(),
    }));

    let (mut names, mut findings) = (BTreeSet::new(), Vec::new());
    for path in paths
        .iter()
        .filter(|path| !checkout.decisions.is_empty() && !code::is_prose(path))
    {
        let text = code::start_of(review.root, path, BYTES_SEARCHED);
        findings.extend(missing(review, &catalogue, path, &text)?);
        let cited = catalogue.cited_in(path, &text).into_iter();
        let cited: Vec<_> = cited
            .map(|(place, line)| (&checkout.decisions[place], line))
            .collect();
        names.extend(cited.iter().map(|(filed, _)| &filed.name));

        for (ended, line) in cited.iter().filter(|(filed, _)| filed.status.has_ended()) {
            let successors = successors(checkout, ended);
            if cited
                .iter()
                .any(|(other, _)| successors.iter().any(|new| new.uid == other.uid))
            {
                continue;
            }
            let live = joined(
                successors
                    .iter()
                    .filter(|new| !new.status.has_ended())
                    .map(|new| &new.name),
            );
            let (by, fix) = match live.is_empty() {
                true => (
                    live,
                    "see whether the code is still right, and drop the citation".to_owned(),
                ),
                false => (
                    format!(" by {live}"),
                    format!("bring the code in line with {live}, and cite that"),
                ),
            };
            let cause = format!("it cites {}, which is {}{by}", ended.name, ended.status);
            findings.push(Finding {
                line: Some(*line),
                decision_id: ended.id,
                ..Kind::CitesEnded.broken(Some(path), cause, fix)
            });
        }
    }
    Ok((names.into_iter().cloned().collect(), findings))
}

fn missing(review: &Review, catalogue: &Catalogue, path: &str, text: &str) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    if path.split('/').any(|part| FOREIGN_FOLDERS.contains(&part)) {
        return Ok(findings);
    }
    for (number, line) in catalogue.missing_in(path, text) {
        // Its file may be on another branch.
        let id = DecisionId::from_number(number);
        if review.cx.db.decisions_among(&[id])?.is_empty() {
            let cause = format!("it cites {id}, which is not in the log");
            let fix = "correct the number, or add the decision's file; if it is another project's, cite it by its web address";
            findings.push(Finding {
                line: Some(line),
                ..Kind::CitesMissing.broken(Some(path), cause, fix.into())
            });
        }
    }
    Ok(findings)
}

/// With theirs, and so on.
fn successors<'a>(checkout: &'a Checkout, ended: &'a Filed) -> Vec<&'a Filed> {
    let (mut found, mut waiting) = (Vec::<&Filed>::new(), vec![ended]);
    while let Some(old) = waiting.pop() {
        for new in old.successors.iter().filter_map(|file| checkout.at(file)) {
            let was_accepted = new.status == DecisionStatus::Accepted || new.status.has_ended();
            if was_accepted
                && new.uid != ended.uid
                && found.iter().all(|known| known.uid != new.uid)
            {
                found.push(new);
                waiting.extend(new.status.has_ended().then_some(new));
            }
        }
    }
    found
}

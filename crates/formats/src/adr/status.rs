//! The words for each status, and what several statements in one file add up to.

use cleo_model::decision::DecisionStatus::{
    self, Accepted, Deprecated, Proposed, Rejected, Superseded,
};

use super::language;
use super::statement::{Place, Statement};

/// The status that up to three lower-case words name.
pub fn of_word(word: &str) -> Option<DecisionStatus> {
    language::status(word).map(|(status, _)| status)
}

/// How late in a decision's life a status comes.
pub fn stage(status: DecisionStatus) -> u8 {
    match status {
        Proposed => 0,
        Accepted => 1,
        Deprecated => 2,
        Superseded => 3,
        Rejected => 4,
    }
}

pub fn is_retired(status: DecisionStatus) -> bool {
    matches!(status, Superseded | Deprecated)
}

/// How the doubt about a record without a status starts.
pub const NONE_STATED: &str = "it states no status";
const FIX: &str = "write one of proposed, accepted, rejected, superseded or deprecated";

/// The statement in a place that holds now: the latest by date, else by stage.
pub fn current_in(statements: &[Statement], place: Place) -> Option<&Statement> {
    let readable = statements.iter().filter_map(|statement| {
        let status = statement.phrase.status?;
        (statement.place == place).then_some((statement, status))
    });
    let all_dated = readable.clone().all(|(s, _)| s.phrase.date.is_some());
    let latest = readable.max_by_key(|(statement, status)| {
        let date = statement.phrase.date.filter(|_| all_dated);
        (date, stage(*status))
    });
    latest.map(|(statement, _)| statement)
}

/// The file's status. A notice of retirement outweighs an older "accepted" that was left standing.
pub fn settle(statements: &[Statement], doubts: &mut Vec<String>) -> Option<DecisionStatus> {
    let said_in = |places: &[Place]| {
        let current = places.iter().filter_map(|p| current_in(statements, *p));
        let mut said: Vec<_> = current.filter_map(|s| s.phrase.status).collect();
        said.sort_by_key(|status| stage(*status));
        said.dedup();
        said
    };
    let mut said = said_in(&[Place::Key, Place::Attribute, Place::Label, Place::Section]);
    let hinted = said_in(&[Place::SuccessorKey, Place::SuccessorLabel]).into_iter();
    let hinted = hinted.chain(said_in(&[Place::Notice, Place::TitleTag]));
    let is_stated = !said.is_empty();
    said.extend(hinted.filter(|hint| !is_stated || is_retired(*hint)));
    said.sort_by_key(|status| stage(*status));
    said.dedup();

    let spelled: Vec<_> = said.iter().map(ToString::to_string).collect();
    let spelled = spelled.join(" and ");
    match *said.as_slice() {
        [] => {
            doubts.push(unreadable(statements));
            None
        }
        [status] | [Deprecated, status @ Superseded] | [Superseded, status @ Rejected] => {
            Some(status)
        }
        [.., last] if is_retired(last) => {
            doubts.push(format!(
                "it says both {spelled}, and is read as {last}; make its status lines agree"
            ));
            Some(last)
        }
        _ => {
            doubts.push(format!(
                "it says both {spelled}; make its status lines agree"
            ));
            None
        }
    }
}

/// What stands in the place of the status.
pub fn written(statements: &[Statement]) -> Option<&str> {
    let written = statements.iter().filter(|s| s.place.holds_status());
    written
        .map(|s| s.text.as_str())
        .find(|text| !text.is_empty())
}

fn unreadable(statements: &[Statement]) -> String {
    match written(statements) {
        Some(text) => format!(
            "the status \"{text:.80}\" is not one cleo knows; {FIX}, or map it under [statuses] in .cleo/config.toml"
        ),
        None => format!("{NONE_STATED}; add a Status line and {FIX}"),
    }
}

//! What a rule has against a change.

use std::fmt::Display;

use crate::prelude::*;

/// The part of a record that must stay as it was.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Status,
    Parent,
    Kind,
    /// A task's specification; a specification's decision and epic.
    Source,
    Profile,
    Governed,
    Checks,
    /// All that a content hash covers, but for the checks.
    Text,
}

pub enum Bar {
    /// It takes a person, for this reason.
    Person(String),
    /// Nobody may do it.
    Rule(Error),
}

pub struct Objection {
    pub part: Part,
    pub bar: Bar,
}

impl Part {
    pub(super) fn takes_a_person(self, why: impl Into<String>) -> Objection {
        Objection {
            part: self,
            bar: Bar::Person(why.into()),
        }
    }

    pub(super) fn breaks(self, rule: Error) -> Objection {
        Objection {
            part: self,
            bar: Bar::Rule(rule),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Status => "status",
            Self::Parent => "parent",
            Self::Kind => "type",
            Self::Source => "source",
            Self::Profile => "profile",
            Self::Governed => "governance",
            Self::Checks => "checks",
            Self::Text => "text",
        }
    }
}

impl Objection {
    /// For an import's report of what it held back.
    pub fn why(&self) -> String {
        match &self.bar {
            Bar::Person(why) => format!("{why}, so only a person here can change that"),
            Bar::Rule(error) => error.to_string(),
        }
    }

    pub fn refusal(self, record: impl Display) -> Error {
        match self.bar {
            Bar::Person(why) => only_a_person(format!(
                "change the {} of {record}, since {why}",
                self.part.name()
            )),
            Bar::Rule(error) => error,
        }
    }
}

pub(super) fn only_a_person(may: impl Display) -> Error {
    Code::HandoffRequired
        .because(format!("only a person may {may}"))
        .fix("nothing was changed; ask a person to do it")
}

/// The record before and after a change. None of those that the rules read is ever deleted.
pub(super) fn sides<T>(
    change: &cleo_store::Changed<T>,
    name: impl Fn(&T) -> String,
) -> Result<(Option<&T>, &T)> {
    let gone = || {
        let name = change.before.as_ref().map(name).unwrap_or_default();
        Code::ValidationError
            .because(format!("{name} cannot be deleted"))
            .fix("end it by its status, which keeps it on record")
    };
    let after = change.after.as_ref().ok_or_else(gone)?;
    Ok((change.before.as_ref(), after))
}

//! Typed values to and from columns.

use std::fmt::Display;

use cleo_model::{Code, Error, Keyword, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::engine::{Row, Value};

/// What a stored value stands for, where the value does not show it.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Plain,
    Flag,
    Real,
    Json,
}

pub trait Column: Sized {
    const SHAPE: Shape = Shape::Plain;

    fn to_value(&self) -> Value<'_>;
    fn from_value(value: Value) -> Result<Self>;
}

macro_rules! params {
    ($($param:expr),* $(,)?) => {
        &[$($crate::column::Column::to_value(&$param)),*]
    };
}
pub(crate) use params;

pub fn get<T: Column>(row: &dyn Row, column: usize) -> Result<T> {
    T::from_value(row.value(column)?)
}

pub fn unreadable(cause: impl Display) -> Error {
    Code::ChecksumMismatch
        .because(format!(
            "the store holds a value that cleo did not write: {cause}"
        ))
        .fix("a person can bring back a snapshot with `cleo restore`")
}

/// For values that are read by the ten thousand, where `from_str_radix` takes several times as long.
#[inline]
pub fn number_in(digits: &[u8], radix: u8) -> Option<u64> {
    const VALUES: [u8; 256] = {
        let (mut values, mut value) = ([u8::MAX; 256], 0);
        while value < 16 {
            values[b"0123456789abcdef"[value as usize] as usize] = value;
            value += 1;
        }
        values
    };
    let (mut number, mut highest) = (0_u64, 0);
    for digit in digits {
        let value = VALUES[usize::from(*digit)];
        highest = highest.max(value);
        number = number.wrapping_mul(radix.into()).wrapping_add(value.into());
    }
    let fits = (1..16).contains(&digits.len());
    (fits && highest < radix).then_some(number)
}

pub fn from_text<T>(value: Value, read: impl FnOnce(&str) -> Option<T>) -> Result<T> {
    match &value {
        Value::Text(text) => read(text).ok_or_else(|| unreadable(format!("\"{text:.80}\""))),
        other => Err(unreadable(format!("{other:?}"))),
    }
}

impl Column for String {
    fn to_value(&self) -> Value<'_> {
        Value::Text(self.into())
    }

    fn from_value(value: Value) -> Result<Self> {
        from_text(value, |text| Some(text.to_owned()))
    }
}

impl<T: Column> Column for Option<T> {
    const SHAPE: Shape = T::SHAPE;

    fn to_value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::to_value)
    }

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Null => Ok(None),
            value => T::from_value(value).map(Some),
        }
    }
}

impl Column for i64 {
    fn to_value(&self) -> Value<'_> {
        Value::Integer(*self)
    }

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Integer(integer) => Ok(integer),
            other => Err(unreadable(format!("{other:?}"))),
        }
    }
}

impl Column for u32 {
    fn to_value(&self) -> Value<'_> {
        Value::Integer(i64::from(*self))
    }

    fn from_value(value: Value) -> Result<Self> {
        Self::try_from(i64::from_value(value)?).map_err(unreadable)
    }
}

impl Column for bool {
    const SHAPE: Shape = Shape::Flag;

    fn to_value(&self) -> Value<'_> {
        Value::Integer(i64::from(*self))
    }

    fn from_value(value: Value) -> Result<Self> {
        Ok(i64::from_value(value)? != 0)
    }
}

impl Column for f64 {
    const SHAPE: Shape = Shape::Real;

    fn to_value(&self) -> Value<'_> {
        Value::Real(*self)
    }

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Real(real) => Ok(real),
            other => Err(unreadable(format!("{other:?}"))),
        }
    }
}

pub fn to_json(value: &impl Serialize) -> Value<'static> {
    // Only a map with keys that are not text could fail, and no record has one.
    Value::Text(serde_json::to_string(value).unwrap_or_default().into())
}

pub fn from_json<T: DeserializeOwned>(value: Value) -> Result<T> {
    from_text(value, |text| serde_json::from_str(text).ok())
}

impl<T: Serialize + DeserializeOwned> Column for Vec<T> {
    const SHAPE: Shape = Shape::Json;

    fn to_value(&self) -> Value<'_> {
        to_json(self)
    }

    fn from_value(value: Value) -> Result<Self> {
        from_json(value)
    }
}

/// Null when there are none, so that an index can hold only the decisions that have some.
impl Column for model::rule::Rules {
    const SHAPE: Shape = Shape::Json;

    fn to_value(&self) -> Value<'_> {
        match self.0.is_empty() {
            true => Value::Null,
            false => to_json(self),
        }
    }

    fn from_value(value: Value) -> Result<Self> {
        Ok(Self(Option::from_value(value)?.unwrap_or_default()))
    }
}

/// None is NULL, as in the rows from before there were any.
impl Column for model::citation::Citations {
    const SHAPE: Shape = Shape::Json;

    fn to_value(&self) -> Value<'_> {
        match self.is_empty() {
            true => Value::Null,
            false => to_json(self),
        }
    }

    fn from_value(value: Value) -> Result<Self> {
        Ok(Self(Option::from_value(value)?.unwrap_or_default()))
    }
}

/// Makes types columns, stored as `text`, as `keywords` or as `json`.
macro_rules! columns {
    (text: $($name:ty),+ $(,)?) => { columns!(Plain, displayed, parsed; $($name),+); };
    (keywords: $($name:ty),+ $(,)?) => { columns!(Plain, to_keyword, from_keyword; $($name),+); };
    (json: $($name:ty),+ $(,)?) => { columns!(Json, to_json, from_json; $($name),+); };
    ($shape:ident, $to:ident, $from:ident; $($name:ty),+) => {$(
        impl $crate::column::Column for $name {
            const SHAPE: $crate::column::Shape = $crate::column::Shape::$shape;

            fn to_value(&self) -> $crate::engine::Value<'_> {
                $crate::column::$to(self)
            }

            fn from_value(value: $crate::engine::Value) -> cleo_model::Result<Self> {
                $crate::column::$from(value)
            }
        }
    )+};
}
pub(crate) use columns;

pub fn displayed(value: &impl Display) -> Value<'static> {
    Value::Text(value.to_string().into())
}

pub fn parsed<T: std::str::FromStr>(value: Value) -> Result<T> {
    from_text(value, |text| text.parse().ok())
}

pub fn to_keyword(word: &impl Keyword) -> Value<'static> {
    Value::Text(word.as_str().into())
}

pub fn from_keyword<T: Keyword>(value: Value) -> Result<T> {
    from_text(value, T::exactly)
}

use cleo_model as model;

columns! {
    text:
    model::Date,
    model::DecisionId,
    model::ItemId,
    model::LearningId,
    model::ManifestId,
    model::MemoryId,
    model::PatternId,
    model::SmallDecisionId,
    model::SessionId,
    model::Span,
    model::SpecId,
    model::TaskId,
    model::Timestamp,
    model::Uid,
    model::sharing::CloneId,
}

columns! {
    keywords:
    model::approval::Action,
    model::approval::Channel,
    model::approval::Level,
    model::cascade::ItemKind,
    model::cascade::Resolution,
    model::decision::Bearing,
    model::decision::DecisionStatus,
    model::decision::Dialect,
    model::decision::EvidenceType,
    model::evidence::EvidenceStatus,
    model::gate::Enforcement,
    model::gate::GateStatus,
    model::journal::Entity,
    model::journal::Event,
    model::manifest::ManifestStatus,
    model::memory::DecisionType,
    model::memory::Degree,
    model::memory::LinkType,
    model::memory::MemoryType,
    model::memory::Outcome,
    model::memory::PatternType,
    model::pipeline::PipelineStatus,
    model::pipeline::Profile,
    model::pipeline::Stage,
    model::pipeline::StageEvidenceType,
    model::pipeline::StageStatus,
    model::spec::SpecStatus,
    model::task::Priority,
    model::task::Protocol,
    model::task::RelationType,
    model::task::Size,
    model::task::TaskProfile,
    model::task::TaskStatus,
    model::task::TaskType,
}

columns! {
    json:
    model::boundary::Reach,
    model::consensus::Consensus,
    model::decision::Consequences,
    model::ledger::ExecutionRecord,
    model::ledger::LedgerEntry,
    model::policy::Policy,
    model::rule::Scope,
    model::session::Handoff,
    model::sharing::Membership,
    model::task::Review,
    model::task::Workspace,
}

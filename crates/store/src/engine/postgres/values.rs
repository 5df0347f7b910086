//! The shared SQL's parameters and values, as PostgreSQL spells and types them.

use bytes::BytesMut;
use cleo_model::Result;
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};

use crate::column::unreadable;
use crate::engine::{Row, Value};

type Converted<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// `?1` becomes `$1`, except within a quoted text.
pub fn with_dollars(sql: &str) -> String {
    let mut is_quoted = false;
    let respelled = sql.chars().map(|sign| {
        is_quoted ^= sign == '\'';
        if sign == '?' && !is_quoted { '$' } else { sign }
    });
    respelled.collect()
}

/// With their types, so that a statement needs no preparing first.
pub fn typed(params: &[Value]) -> Vec<(Value<'static>, Type)> {
    let typed = params.iter().map(|value| match value {
        Value::Null => (Value::Null, Type::UNKNOWN),
        Value::Integer(integer) => (Value::Integer(*integer), Type::INT8),
        Value::Real(real) => (Value::Real(*real), Type::FLOAT8),
        Value::Text(text) => (Value::Text(text.to_string().into()), Type::TEXT),
    });
    typed.collect()
}

impl ToSql for Value<'_> {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Converted<IsNull> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(integer) => integer.to_sql(kind, out),
            Self::Real(real) => real.to_sql(kind, out),
            Self::Text(text) => text.to_sql(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl<'a> FromSql<'a> for Value<'a> {
    fn from_sql(kind: &Type, raw: &'a [u8]) -> Converted<Self> {
        Ok(match *kind {
            Type::TEXT => Self::Text(str::from_utf8(raw)?.into()),
            Type::INT8 => Self::Integer(i64::from_sql(kind, raw)?),
            Type::INT4 => Self::Integer(i32::from_sql(kind, raw)?.into()),
            Type::BOOL => Self::Integer(bool::from_sql(kind, raw)?.into()),
            Type::FLOAT8 => Self::Real(f64::from_sql(kind, raw)?),
            _ => return Err(format!("{kind} must be cast to TEXT, BIGINT or FLOAT8").into()),
        })
    }

    fn from_sql_null(_: &Type) -> Converted<Self> {
        Ok(Self::Null)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

impl Row for tokio_postgres::Row {
    fn value(&self, column: usize) -> Result<Value<'_>> {
        self.try_get(column)
            .map_err(|cause| unreadable(super::faults::told(&cause)))
    }

    fn names(&self) -> Vec<String> {
        let columns = self.columns().iter();
        columns.map(|column| column.name().to_owned()).collect()
    }
}

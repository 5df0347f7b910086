//! A record's table and columns, declared once for reading and writing.

use cleo_model::Result;
use cleo_model::origin::Fields;

use crate::engine::{Row, Value};

pub trait Record: Sized {
    const TABLE: &'static str;
    const COLUMNS: &'static [&'static str];
    /// It has a number or a derived column.
    const DERIVES: bool;
    const IS_NUMBERED: bool = false;

    #[doc(hidden)]
    fn read(row: &dyn Row) -> Result<Self>;
    #[doc(hidden)]
    fn values(&self) -> Vec<Value<'_>>;

    /// As JSON, under its columns' names in camelCase, without what is null or an empty list.
    fn fields(&self) -> Fields;
    fn from_fields(fields: &Fields) -> Result<Self>;

    /// The number of its short id, which is stored beside the id for order and counting.
    fn number(&self) -> Option<u32> {
        None
    }

    /// A column that is worked out from the others on every write, with its value.
    #[doc(hidden)]
    fn derived(&self) -> Option<(&'static str, Value<'static>)> {
        None
    }
}

/// A record that its table's key identifies, and that can therefore be updated.
pub trait Keyed: Record {}

/// `record!(Type, "table", { field, field as "column", … })`; add `numbered` before the braces
/// for a type with a short `id`.
macro_rules! record {
    ($name:ty, $table:literal, $($numbered:ident)? { $($field:ident $(as $column:literal)?),+ $(,)? } $(, derived $derived_column:literal = $derive:path)?) => {
        impl $crate::record::Record for $name {
            const TABLE: &'static str = $table;
            const COLUMNS: &'static [&'static str] = &[$($crate::record::record!(@column $field $($column)?)),+];
            const DERIVES: bool = !stringify!($($numbered)? $($derived_column)?).is_empty();

            fn read(row: &dyn $crate::engine::Row) -> cleo_model::Result<Self> {
                let mut columns = 0..;
                Ok(Self {
                    $($field: $crate::column::get(row, columns.next().unwrap_or_default())?),+
                })
            }

            fn values(&self) -> Vec<$crate::engine::Value<'_>> {
                vec![$($crate::column::Column::to_value(&self.$field)),+]
            }

            fn fields(&self) -> cleo_model::origin::Fields {
                let mut fields = cleo_model::origin::Fields::new();
                $($crate::fields::put(&mut fields, $crate::record::record!(@column $field $($column)?), &self.$field);)+
                fields
            }

            fn from_fields(fields: &cleo_model::origin::Fields) -> cleo_model::Result<Self> {
                Ok(Self {
                    $($field: $crate::fields::take(fields, $crate::record::record!(@column $field $($column)?))?),+
                })
            }

            $($crate::record::record!(@$numbered);)?

            $(fn derived(&self) -> Option<(&'static str, $crate::engine::Value<'static>)> {
                let derived = $derive(self);
                Some(($derived_column, $crate::column::Column::to_value(&derived).into_owned()))
            })?
        }
    };
    (@column $field:ident) => { stringify!($field) };
    (@column $field:ident $column:literal) => { $column };
    (@numbered) => {
        const IS_NUMBERED: bool = true;

        fn number(&self) -> Option<u32> {
            Some(cleo_model::Numbered::number(self.id))
        }
    };
}
pub(crate) use record;

pub(crate) fn select_sql<T: Record>(rest: &str) -> String {
    format!("SELECT {} FROM {} {rest}", T::COLUMNS.join(", "), T::TABLE)
}

pub(crate) fn insert_sql(table: &str, columns: &[&str]) -> String {
    let places: Vec<_> = (1..=columns.len())
        .map(|place| format!("?{place}"))
        .collect();
    format!(
        "INSERT INTO {table} ({}) VALUES ({})",
        columns.join(", "),
        places.join(", ")
    )
}

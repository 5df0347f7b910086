//! Enums that are spelled as one word in JSON, SQL and on the command line.

use crate::{Code, Result};

pub trait Keyword: Copy + 'static {
    /// What a message calls a value of this type.
    const NOUN: &'static str;
    const ALL: &'static [Self];

    /// The spelling that is written, then those that are also read.
    fn spellings(self) -> &'static [&'static str];

    fn as_str(self) -> &'static str {
        self.spellings()[0]
    }

    /// Reads the written spelling alone, quickly.
    fn exactly(text: &str) -> Option<Self>;

    /// Reads any spelling, in any letter case, with `-` and `_` alike.
    fn parse(text: &str) -> Result<Self> {
        let fold = |byte: u8| match byte {
            b'-' | b' ' => b'_',
            other => other.to_ascii_lowercase(),
        };
        let matches = |word: &&str| word.bytes().map(fold).eq(text.trim().bytes().map(fold));

        let mut values = Self::ALL.iter().copied();
        values
            .find(|value| value.spellings().iter().any(matches))
            .ok_or_else(|| {
                let known: Vec<_> = Self::ALL.iter().map(|value| value.as_str()).collect();
                Code::InvalidInput
                    .because(format!("unknown {} \"{text:.60}\"", Self::NOUN))
                    .fix(format!("use one of: {}", known.join(", ")))
            })
    }
}

/// Gives a type with `Display` and `FromStr` the JSON form of a string.
#[macro_export]
macro_rules! json_as_text {
    ($name:ident, $schema:tt) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(
                &self,
                out: S,
            ) -> ::std::result::Result<S::Ok, S::Error> {
                out.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(
                input: D,
            ) -> ::std::result::Result<Self, D::Error> {
                String::deserialize(input)?
                    .parse()
                    .map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($schema)
            }
        }
    };
}

/// Declares a [`Keyword`] enum: each variant with its spellings, the written one first.
#[macro_export]
macro_rules! keyword {
    (
        $(#[$meta:meta])*
        $name:ident, $noun:literal {
            $($(#[$variant_meta:meta])* $variant:ident = $word:literal $(| $alias:literal)*),+ $(,)?
        }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        $(#[$meta])*
        pub enum $name {
            $($(#[$variant_meta])* $variant),+
        }

        impl $crate::Keyword for $name {
            const NOUN: &'static str = $noun;
            const ALL: &'static [Self] = &[$(Self::$variant),+];

            fn spellings(self) -> &'static [&'static str] {
                match self {
                    $(Self::$variant => &[$word $(, $alias)*]),+
                }
            }

            fn exactly(text: &str) -> Option<Self> {
                match text {
                    $($word => Some(Self::$variant),)+
                    _ => None,
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad($crate::Keyword::as_str(*self))
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                <Self as $crate::Keyword>::parse(text)
            }
        }

        $crate::json_as_text!($name, { "type": "string", "enum": [$($word),+] });
    };
}

//! How decisions bear on source files: citations, likely links and rules. Nothing here opens a file.

pub mod citations;
pub mod index;
pub mod named;
pub mod rules;
pub mod suggest;
#[cfg_attr(not(feature = "syntax"), path = "no_syntax.rs")]
mod syntax;
mod table;
pub mod violations;
mod words;

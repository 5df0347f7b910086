//! Architecture decision records: the dialects that teams use, and cleo's own form.
//!
//! `markup` gives any file as markdown, and `parts` each record in it; a `view` leads edits back.
//! Reading then goes `log` → `document` → `survey` (where a file speaks of its status) → `phrase`
//! (what it says there) → `status` (what that adds up to). `restate` edits the same statements,
//! and they are what `body` leaves out, so a change of status cannot change the signed text.

mod amends;
mod answer;
mod body;
mod date;
mod document;
mod draft;
mod field;
mod folders;
mod front_matter;
mod gist;
mod language;
mod log;
mod markdown;
mod markup;
mod name;
mod numbers;
mod own;
mod own_id;
mod parts;
mod phrase;
mod reference;
mod renumber;
mod restate;
mod scope;
mod sections;
mod skip;
mod source;
mod statement;
mod status;
mod survey;
mod title;
mod token;
mod view;

pub use amends::{Other, amendments};
pub use document::{Document, parse};
pub use draft::{draft, without_hints};
pub use folders::{Search, find_folders, numbers_in, search};
pub use gist::gist;
pub use language::StatusWords;
pub use log::{Log, Record, Skipped, read_log, read_logs};
pub use markdown::first_paragraph;
pub use markup::Markup;
pub use name::{file_name, number_in, slug};
pub use own::{
    ApprovalNote, Header, Own, parse_note, render, render_as, render_note, update_header,
    update_header_in,
};
pub use own_id::OwnId;
pub use parts::decided;
pub use renumber::{relinked, renumbered, renumbered_name};
pub use restate::{SuccessorLink, restate};
pub use sections::{Sections, sections};
pub use source::Source;
pub use status::NONE_STATED;

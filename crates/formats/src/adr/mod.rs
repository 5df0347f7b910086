//! Architecture decision records as markdown: the dialects that teams use, and cleo's own form.
//!
//! Reading goes `log` → `document` → `survey` (where a file speaks of its status) → `phrase`
//! (what it says there) → `status` (what that adds up to). `restate` edits the same statements,
//! and they are what `body` leaves out, so a change of status cannot change the signed text.

mod body;
mod date;
mod document;
mod draft;
mod field;
mod folders;
mod front_matter;
mod gist;
mod log;
mod markdown;
mod name;
mod own;
mod phrase;
mod reference;
mod restate;
mod scope;
mod sections;
mod skip;
mod statement;
mod status;
mod survey;
mod title;
mod token;

pub use document::{Document, parse};
pub use draft::{draft, without_hints};
pub use folders::find_folders;
pub use gist::gist;
pub use log::{Log, Record, Skipped, read_log};
pub use markdown::first_paragraph;
pub use name::{file_name, number_in, slug};
pub use own::{ApprovalNote, Header, Own, parse_note, render, render_note, update_header};
pub use restate::{SuccessorLink, restate};
pub use sections::{Sections, sections};

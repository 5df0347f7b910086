//! The review desk: pages made from operations' results. It holds no rule and no SQL.

mod assets;
mod authority;
mod desk;
mod edit;
mod forms;
mod gate;
mod layout;
mod markdown;
mod outcome;
mod pages;
mod parts;
pub mod publish;
mod repository;
mod review;
mod server;
mod site;
mod visit;

pub use authority::Authority;
use desk::{Routes, form, page};
pub use server::Server;

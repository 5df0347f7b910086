//! The pages on which a person judges and decides.

mod confirm;
mod decision;
mod deed;
mod imported;
mod inbox;
pub mod log;
mod offer;
mod reconcile;
pub mod ruling;
pub mod votes;
mod work;

use super::{Routes, form, page};

pub fn routes() -> Routes {
    Routes::new()
        .route("/", page(inbox::page))
        .route("/decisions", page(log::page))
        .route("/decisions/{id}", page(decision::page))
        .route("/reconcile/{id}", page(reconcile::page))
        .route("/ratify", page(imported::ratify))
        .route("/settle", page(imported::settle))
        .route("/approve/{id}", page(work::page))
        .route("/confirm", page(confirm::page))
        .route("/act", form(confirm::submit))
        .route("/dismiss", form(inbox::dismiss))
}

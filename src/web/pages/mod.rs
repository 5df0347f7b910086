//! The pages on which nothing is approved: pictures, lists and single records.

mod agents;
mod board;
pub mod chains;
mod documents;
mod epics;
mod graph;
mod journal;
mod layers;
mod memory;
pub mod pieces;
pub mod search;
pub mod task;
mod waves;

use super::{Routes, page};

pub fn routes() -> Routes {
    Routes::new()
        .route("/graph", page(chains::all))
        .route("/graph/{id}", page(chains::around))
        .route("/epics", page(epics::all))
        .route("/epics/{id}", page(epics::one))
        .route("/board", page(board::board))
        .route("/tasks/{id}", page(task::task))
        .route("/agents", page(agents::agents))
        .route("/search", page(search::search))
        .route("/memory", page(memory::all))
        .route("/memories/{id}", page(memory::one))
        .route("/research", page(documents::all_research))
        .route("/research/{id}", page(documents::research))
        .route("/specs", page(documents::all_specs))
        .route("/specs/{id}", page(documents::spec))
        .route("/journal", page(journal::journal))
}

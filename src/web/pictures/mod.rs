//! The pages that only show: pictures, lists and single records.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}

//! What a memory rests on: making its citations, and checking them against this checkout.

mod checking;
mod making;

pub use checking::doubts;
pub(crate) use checking::{followed, is_missing, look_ahead, look_for, new_name, renewed};
pub(crate) use making::{make, validate};

//! `cleo migrate`: the files of the first CLEO.

use crate::prelude::*;

pub(super) const OPERATIONS: &[&dyn AnyOperation] = &[];

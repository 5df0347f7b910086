//! Fuzzes the property that `CLEO_PROPERTY` names, guided by coverage. `scripts/fuzz` builds and runs it.

#![no_main]

#[path = "../tests/formats/properties.rs"]
mod properties;

use std::path::PathBuf;
use std::sync::LazyLock;

static SUBJECT: LazyLock<(properties::Property, PathBuf)> = LazyLock::new(|| {
    let variable = |name| std::env::var(name).expect(name);
    let property = properties::named(&variable("CLEO_PROPERTY"));
    (property, variable("CLEO_SCRATCH").into())
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (holds, root) = &*SUBJECT;
    holds(root, bytes);
});

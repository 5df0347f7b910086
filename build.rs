//! Compresses the vendored scripts, each behind its licence, for `src/web/assets.rs`.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

const VENDOR: &str = "src/web/assets/vendor";
const LEVEL: u8 = 6;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={VENDOR}");
    for name in ["highlight", "mermaid"] {
        let read = |ending| fs::read_to_string(format!("{VENDOR}/{name}.{ending}"));
        let script = format!("/*!\n{}*/\n{}", read("LICENSE")?, read("min.js")?);
        fs::write(
            Path::new(&env::var("OUT_DIR")?).join(format!("{name}.min.js")),
            miniz_oxide::deflate::compress_to_vec(script.as_bytes(), LEVEL),
        )?;
    }
    Ok(())
}

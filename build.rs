//! On Linux, links the binary so that a start takes few page faults, which are much of a quick command's time.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// What the everyday commands run, as `scripts/hot-functions` found it.
const HOT_FUNCTIONS: &str = include_str!("hot-functions.txt");

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name, value| env::var(name).is_ok_and(|own| own == value);
    if !is("CARGO_CFG_TARGET_OS", "linux") || !is("CARGO_CFG_TARGET_ENV", "gnu") {
        return;
    }
    println!("cargo::rustc-link-arg-bins=-no-pie");

    if is("PROFILE", "release")
        && let Some(out) = env::var_os("OUT_DIR").map(PathBuf::from)
    {
        let script = out.join("hot.ld");
        let argument = format!("-T{}", script.display());
        if fs::write(&script, linker_script()).is_ok() && linker_takes(&argument, &out) {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
}

/// Puts those functions side by side. A pattern that matches nothing does no harm.
fn linker_script() -> String {
    let rules: String = HOT_FUNCTIONS
        .lines()
        .map(|name| format!("*(.text.{name} .text.unlikely.{name})\n"))
        .collect();
    format!("SECTIONS {{ .text.hot : {{\n{rules}}} }} INSERT BEFORE .text;\n")
}

/// Not every linker reads such a script: mold and gold do not.
fn linker_takes(argument: &str, out: &Path) -> bool {
    let source = out.join("probe.rs");
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");

    let mut rustc = Command::new(variable("RUSTC").unwrap_or("rustc".into()));
    rustc.arg(&source).arg("--out-dir").arg(out);
    rustc.args(variable("TARGET").map(|target| format!("--target={target}")));
    rustc.args(variable("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(flags.iter().flat_map(|flags| flags.split('\x1f')));
    rustc.arg(format!("-Clink-arg={argument}"));
    fs::write(&source, "fn main() {}").is_ok()
        && rustc.output().is_ok_and(|ran| ran.status.success())
}

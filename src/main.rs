//! The `cleo` binary. It turns a request into a call of an operation, and shows the result.

mod cli;
mod extensions;
mod mcp;
mod web;

fn main() -> std::process::ExitCode {
    extensions::install();
    cli::main(std::env::args_os().collect()).into()
}

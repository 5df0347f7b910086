//! The `cleo` binary. It turns a request into a call of an operation, and shows the result.

mod cli;
mod mcp;
mod web;

fn main() -> std::process::ExitCode {
    cli::main(std::env::args_os().collect()).into()
}

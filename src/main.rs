//! The `cleo` binary. It turns a request into a call of an operation, and shows the result.

mod cli;
mod extensions;
mod mcp;
mod web;

// With musl's own allocator, the static build takes twice as long for large jobs.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    extensions::install();
    cli::main(std::env::args_os().collect()).into()
}

//! Rollcall reads an AWS Organization and says whether its StackSet rollouts really reached every account.
//!
//! `docs/architecture.md` says how these modules fit together.

mod assess;
mod auth;
mod aws;
mod cli;
mod collect;
mod config;
mod demo;
mod fleet;
mod model;
mod notify;
mod store;
mod web;

// A pass makes millions of short-lived strings on several threads, which the system's allocator is slow to return.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}

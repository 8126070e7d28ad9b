//! mcpvouch checks that an MCP server's results match the output schemas that it declares.
//!
//! `docs/architecture.md` says how the data moves through the modules.

mod cli;
mod client;
mod contract;
mod demo_server;
mod error;
mod exit;
mod expect;
mod files;
mod finding;
mod flags;
mod generate;
mod json;
mod locate;
mod outcome;
mod report;
mod rules;
mod runner;
mod schema;
mod secrets;
mod starter;
mod suite;
mod threads;
mod tool;

use std::process::ExitCode;

fn main() -> ExitCode {
    let exit = std::thread::scope(|scope| threads::join(threads::spawn(scope, cli::main)));
    ExitCode::from(exit as u8)
}

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

//! mcpvouch checks that an MCP server's results match the output schemas that it declares.
//!
//! The command line is the public interface. This library is for `main.rs`, the tests and the
//! benchmarks, and promises nothing. `docs/architecture.md` says how the data moves through it.

mod base;
mod baseline;
pub mod cli;
mod client;
mod config;
mod contract;
mod demo;
mod expect;
mod generate;
mod infer;
mod judge;
pub mod locate;
mod model;
mod report;
mod rules;
mod run;
mod sandbox;
mod schema;
mod upstream;

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

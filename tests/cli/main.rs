//! mcpvouch from outside: the built binary against real processes and sockets.

mod check;
mod connecting;
mod contract;
mod examples;
mod faults;
mod harm;
mod http;
mod ignores;
mod lanes;
mod layers;
mod locations;
mod matchers;
mod portability;
mod protocol;
mod released;
mod reports;
mod rules;
mod scenarios;
mod schema;
mod secrets;
mod shards;
mod snapshots;
mod suites;
mod support;
mod unions;

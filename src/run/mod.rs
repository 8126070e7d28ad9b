//! Decides what to call, and in which order. `suite_run` and `explore` plan the calls, and `executor` makes them.

pub mod baseline;
mod executor;
mod explore;
mod first_suite;
mod listing;
pub mod openapi_search;
mod plan;
mod rehearsal;
mod shards;
mod stop;
mod suite_run;

pub use explore::{GeneratedCall, explore};
pub use first_suite::FirstSuite;
pub use listing::list_and_judge;
pub use plan::Plan;
pub use rehearsal::rehearse;
pub use shards::ShardChoice;
pub use stop::Stop;
pub use suite_run::{Pace, run_suite};

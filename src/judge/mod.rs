//! From exchanges and declarations to findings, and from findings to problems and a verdict.
//! It knows no connection.

mod call;
mod collector;
mod judged;
mod known;
mod merge;
mod policy_sink;
mod problems;
mod provenance;
mod server;
mod since;
mod verdict;

pub use call::CallJudge;
pub use collector::Collector;
pub use judged::{Judged, Usage};
pub use known::KnownOfServer;
pub use merge::merge;
pub use policy_sink::{Batch, Origin};
pub use problems::{by_rank, problems};
pub use provenance::{Fault, Inquiry, Provenance, Symptoms};
pub use server::{Caller, ServerInfo, ServerRun};

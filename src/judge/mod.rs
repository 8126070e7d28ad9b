//! From exchanges and declarations to findings, and from findings to a verdict. It knows no connection.

mod abridge;
mod call;
mod collector;
mod doubt;
mod intake;
mod merge;
mod server;
mod since;
mod verdict;

pub use call::{Judged, Terms, Usage};
pub use collector::Collector;
pub use intake::{Batch, Origin};
pub use merge::merge;
pub use server::{Account, Caller, Visit};

//! What the other modules hand to each other: tools, exchanges, findings, the policy and the records.

mod endpoint;
mod exchange;
mod failure;
mod finding;
mod outcome;
mod policy;
mod record;
mod tool;

pub use self::{endpoint::*, exchange::*, failure::*, finding::*, outcome::*, policy::*, record::*, tool::*};

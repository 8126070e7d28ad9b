//! What the other modules hand to each other: tools, exchanges, findings, the policy and the records.

mod change;
mod endpoint;
mod exchange;
mod failure;
mod finding;
mod list;
mod outcome;
mod policy;
mod record;
mod revision;
mod tool;
mod upstream;

pub use self::change::*;
pub use self::endpoint::*;
pub use self::exchange::*;
pub use self::failure::*;
pub use self::finding::*;
pub use self::list::*;
pub use self::outcome::*;
pub use self::policy::*;
pub use self::record::*;
pub use self::revision::*;
pub use self::tool::*;
pub use self::upstream::*;

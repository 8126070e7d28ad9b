//! What the other modules hand to each other: tools, exchanges, findings, the policy and the records.

mod endpoint;
mod exchange;
mod failure;
mod finding;
mod handshake;
mod hindrance;
mod http_exchange;
mod list;
mod mending;
mod outcome;
mod placeholder;
mod policy;
mod record;
mod reply_edit;
mod revision;
mod tool;
mod traffic;

pub use self::endpoint::*;
pub use self::exchange::*;
pub use self::failure::*;
pub use self::finding::*;
pub use self::handshake::*;
pub use self::hindrance::*;
pub use self::http_exchange::*;
pub use self::list::*;
pub use self::mending::*;
pub use self::outcome::*;
pub use self::placeholder::*;
pub use self::policy::*;
pub use self::record::*;
pub use self::reply_edit::*;
pub use self::revision::*;
pub use self::tool::*;
pub use self::traffic::*;

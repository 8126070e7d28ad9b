//! What every other module may use, and that knows nothing of MCP.

mod digest;
mod error;
mod exit;
pub mod files;
pub mod flags;
pub mod json;
pub mod secrets;
mod text;
pub mod threads;
mod wildcards;

pub use self::digest::*;
pub use self::error::*;
pub use self::exit::*;
pub use self::text::*;
pub use self::wildcards::*;

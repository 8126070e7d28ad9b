//! MCP over rmcp. rmcp runs the life cycle; a tap beneath it keeps each reply as it was sent.

mod call;
mod handshake;
mod http;
mod lines;
mod listing;
mod own_secrets;
mod pipe;
mod process;
mod reply_ids;
mod session;
mod tap;
mod wire;

pub use process::Orphans;
pub use session::Session;

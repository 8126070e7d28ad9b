//! What every other module may use, and that knows nothing of MCP.

pub mod error;
pub mod exit;
pub mod files;
pub mod flags;
pub mod json;
pub mod secrets;
pub mod text;
pub mod threads;

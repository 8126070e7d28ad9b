//! Starts a server in Linux namespaces of its own, where no change to a file lasts and every connection
//! ends at a socket of mcpvouch's. `docs/sandbox.md` says what the server sees.
//!
//! This module knows nothing of HTTP or MCP: `client` starts processes in it, and `upstream` serves its network.

mod home;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "absent.rs")]
mod platform;
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
mod types;

use std::sync::OnceLock;

pub use home::Homes;
pub use platform::{Lane, Running, Sandbox, run_if_stage};
pub use types::{Network, OwnFile, Program};

/// Whether a sandbox can be made here, or else one line that says why not. The first call makes a whole one.
pub fn availability() -> Result<(), String> {
    static PROBED: OnceLock<Result<(), String>> = OnceLock::new();
    PROBED.get_or_init(platform::probe).clone()
}

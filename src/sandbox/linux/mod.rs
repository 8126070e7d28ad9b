//! The sandbox on Linux. mcpvouch executes itself three times for each start, which takes neither `fork`
//! nor unsafe code:
//!
//! ```text
//! mcpvouch ─> outer ─> init ─> parent ─> the server
//! ```
//!
//! `inside` holds those stages. `start.rs` instructs them, and `lane.rs` carries files from one start to the next.

mod channel;
mod files;
mod inside;
mod lane;
mod network;
mod orders;
mod probe;
mod running;
mod start;
mod step;

pub use inside::run_if_stage;
pub use lane::{Lane, Sandbox};
pub use probe::probe;
pub use running::Running;

//! The code that a tool runs, the line in it that produces a key, and the changed line behind a fault.
//!
//! It starts where the tool is registered or dispatched (`entrances`), and takes in what is called
//! from there (`code`, `callees`). `flow` follows a value back to its sources, and `blame` ranks the
//! changed lines.

pub mod blame;
mod callees;
pub mod code;
pub mod edit;
pub mod entrances;
mod flow;
mod statements;

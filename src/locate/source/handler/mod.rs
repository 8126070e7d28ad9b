//! The code that a tool runs, the line in it that produces a key, and the changed line behind a fault.
//!
//! It starts where the tool is registered or dispatched (`entrances`), and takes in what is called
//! from there (`code`, `callees`). `flow` follows a value back to its sources, and `blame` ranks the
//! changed lines. `suspects` goes by words instead, among all `changed_lines`.

pub mod blame;
mod callees;
pub mod changed_lines;
pub mod code;
pub mod edit;
pub mod entrances;
mod flow;
mod statements;
pub mod suspects;

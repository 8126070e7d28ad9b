//! A baseline of calls: what each tool asked of its API and gave back, and how a later call differs from that.

mod call;
pub mod capture;
pub mod clock;
mod compare;
mod features;
mod folder;
mod known;
mod link;
mod machine;
pub mod marks;
pub mod noise;
mod python;
pub mod redact;
mod stored;
#[cfg(test)]
mod tests;
mod times;
pub mod variants;
pub mod view;

pub use call::{Call, Calls, Reply, ReplySource, Request};
pub use compare::{Difference, Kind, Part, Weight, differences, distance};
pub use features::Features;
pub use folder::{Folder, Kept};
pub use known::{Conditions, Known, Warning};
pub use link::Link;
pub use machine::Machine;

//! Makes a baseline's calls: to compare them with what it has kept, or to write it anew.

mod accept;
mod background;
mod candidates;
mod conditions;
mod confirm;
mod gate;
mod make;
mod outdated;
mod pass;
mod settle;

pub use accept::accept;
pub use gate::{enter_known, replay, will_replay};

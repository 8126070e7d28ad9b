//! HAR 1.2: written while recording, and read for a replay.
//!
//! `recorder` collects the traffic, `masker` and `write` make entries of it, `merge` adds what the earlier file keeps,
//! and `draft` saves them. `recording` answers from the entries that `entry` and `body` have read.

mod body;
mod captured;
mod coding;
mod draft;
mod entry;
mod format;
mod index;
mod masker;
mod matching;
mod merge;
mod recorded_request;
mod recorder;
mod recording;
mod repeats;
mod write;

pub use draft::{Draft, Trial};
pub use format::{CallContext, MAX_BYTES};
pub use recorded_request::{CallNote, CallOutcome, RecordedRequest};
pub use recorder::Recorder;
pub use recording::{Progress, Recording, Replay};

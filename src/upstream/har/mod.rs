//! HAR 1.2: written while recording, and read for a replay.

mod entry;
mod format;
mod matching;
mod recorded_request;
mod recorder;
mod recording;
mod write;

pub use format::{CallContext, MAX_BYTES};
pub use recorded_request::{CallNote, RecordedRequest};
pub use recorder::Recorder;
pub use recording::{Progress, Recording, Replay};

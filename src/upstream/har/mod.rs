//! HAR 1.2: written while recording, and read for a replay.

mod entry;
mod format;
mod likeness;
mod recording;
mod redact;
mod take;
mod tape;
mod write;

pub use format::{Asker, MAX_BYTES};
pub use recording::{Progress, Recording};
pub use take::{CallNote, Take};
pub use tape::Tape;

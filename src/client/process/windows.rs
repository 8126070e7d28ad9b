//! Job objects, which end every descendant when they are closed.

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};

pub fn grouped(mut command: CommandWrap) -> CommandWrap {
    command.wrap(KillOnDrop).wrap(JobObject);
    command
}

/// Windows has no signal that asks.
pub fn ask_to_end(child: &mut dyn ChildWrapper) {
    let _ = child.start_kill();
}

/// No descendant can leave its job, so there is nothing to adopt.
pub struct Orphans;

impl Orphans {
    pub fn adopt() -> Self {
        Self
    }
}

//! What became of a server's requests over a whole run, where the stand-in was to answer them.

use std::collections::BTreeSet;

#[derive(Clone, Default)]
pub struct Traffic {
    /// Files say that it has an API, and no sandbox holds its requests.
    pub can_escape: bool,
    pub was_called: bool,
    /// A request to its API has ended at the stand-in.
    pub was_reached: bool,
    /// The requests that went on to a real host, each as its method, host and path. Downloads are left out.
    pub passed_reads: BTreeSet<String>,
    pub passed_writes: BTreeSet<String>,
    /// Each `HOST:PORT` that the sandbox kept it from.
    pub refused: BTreeSet<String>,
}

impl Traffic {
    /// Whether its requests, if it has made any, went past the stand-in.
    pub fn may_have_escaped(&self) -> bool {
        self.can_escape && !self.was_reached
    }
}

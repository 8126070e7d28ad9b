//! A failure of the set-up is one line, which names the step.

use std::fmt::Display;
use std::io;

pub type Result<T = ()> = std::result::Result<T, String>;

pub trait Step<T> {
    /// `action` completes "cannot".
    fn step(self, action: impl Display) -> Result<T>;
}

impl<T, E: Into<io::Error>> Step<T> for std::result::Result<T, E> {
    fn step(self, action: impl Display) -> Result<T> {
        self.map_err(|error| format!("cannot {action}: {}", error.into()))
    }
}

//! The log that `MCPVOUCH_LOG` switches on. Each line is masked and made inert as it is written.

use std::io::{self, Write};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::base::{Error, Result, secrets};
use crate::report;

const VARIABLE: &str = "MCPVOUCH_LOG";

pub fn start() -> Result<()> {
    let Some(text) = std::env::var(VARIABLE).ok().filter(|text| !text.is_empty()) else { return Ok(()) };
    let level: LevelFilter = text.parse().map_err(|_| {
        Error::new(format!("{VARIABLE} is `{text}`, which is no level")).help("set it to `info`, `debug` or `trace`")
    })?;
    // The libraries' own events may hold what was never made known as a secret.
    let own_events = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let lines = tracing_subscriber::fmt::layer().without_time().with_target(false).with_writer(|| SafeStderr);
    tracing_subscriber::registry().with(lines).with(own_events).init();
    Ok(())
}

struct SafeStderr;

impl Write for SafeStderr {
    /// An event comes whole, so no secret is split between two writes.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = report::inert(&secrets::mask(&String::from_utf8_lossy(event)));
        io::stderr().write_all(text.as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

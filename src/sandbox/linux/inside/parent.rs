//! The last stage gives up its privileges, starts the server, and reports how it ended. `init` cannot be its
//! parent: many servers take a parent with the ID 1 to mean that their client has died.

use std::io::{self, Write as _};
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt as _;
use std::process::Child;

use super::{handover, privileges};
use crate::sandbox::platform::channel::{Channel, exactly};
use crate::sandbox::platform::step::{Result, Step as _};
use crate::sandbox::types::Program;

pub fn run(mut control: Channel) -> io::Result<()> {
    let (program, descriptors) = control.receive::<Option<Program>>()?;
    let server = match start(program, descriptors) {
        Ok(server) => server,
        Err(reason) => return control.answer(Err(reason)),
    };
    handover::step_back()?;
    control.answer(Ok(Vec::new()))?;
    let Some(mut server) = server else { return Ok(()) };
    control.0.write_all(&server.wait()?.into_raw().to_ne_bytes())
}

fn start(program: Option<Program>, descriptors: Vec<OwnedFd>) -> Result<Option<Child>> {
    let [stdin] = exactly(descriptors)?;
    privileges::give_up().step("give up privileges")?;
    let Some(program) = program else { return Ok(None) };
    // The words are those of a start with no sandbox.
    program.command(stdin.into()).spawn().map(Some).map_err(|error| error.to_string())
}

//! What a stage does so that the server gets its three streams and nothing else, and alone holds them.

use std::fs::File;
use std::io;
use std::os::fd::RawFd;

use nix::sys::signal::SigSet;

const STDERR: RawFd = 2;

/// A descriptor that mcpvouch's own parent left open leads out of the sandbox.
pub fn close_inherited() -> io::Result<()> {
    let mut inherited: Vec<RawFd> = Vec::new();
    for entry in std::fs::read_dir("/proc/self/fd")? {
        inherited.extend(entry?.file_name().to_str().and_then(|name| name.parse::<RawFd>().ok()));
    }
    for descriptor in inherited.into_iter().filter(|descriptor| *descriptor > STDERR) {
        // One of them was the listing's, and is closed already.
        let _ = nix::unistd::close(descriptor);
    }
    Ok(())
}

/// Follows the start of the next process, which would inherit the blocked signals. They are meant for the server.
pub fn step_back() -> io::Result<()> {
    SigSet::all().thread_block()?;
    let nothing = File::options().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&nothing)?;
    rustix::stdio::dup2_stdout(&nothing)?;
    Ok(rustix::stdio::dup2_stderr(&nothing)?)
}

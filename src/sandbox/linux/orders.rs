//! How a stage is started, and what mcpvouch tells it.

use std::ffi::OsString;
use std::os::unix::process::CommandExt as _;
use std::process::Command;

use serde::{Deserialize, Serialize};

/// The first argument of every stage. The second is its name.
pub const HIDDEN_COMMAND: &str = "__sandbox";
pub const OUTER: &str = "outer";
pub const INIT: &str = "init";
pub const PARENT: &str = "parent";

/// For `outer`. It comes with the namespaces of the start whose files were kept, if there is one.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// The machine's root needs no user namespace, and is spared its limits.
    pub is_root: bool,
}

/// For `init`. It comes with the lifeline, and the content of each own file follows it.
#[derive(Serialize, Deserialize)]
pub struct Layout {
    pub is_root: bool,
    pub cwd: OsString,
    /// Folders that the server is likely to write to.
    pub named_folders: Vec<OsString>,
    pub own_files: Vec<OsString>,
    /// Loopback ports that are the server's even before it listens on them.
    pub own_ports: Vec<u16>,
}

/// Over the lifeline: a TCP socket of the sandbox's network is wanted.
#[derive(Serialize, Deserialize)]
pub struct SocketWanted {
    pub is_ipv6: bool,
}

pub fn stage(name: &str) -> Command {
    // This link holds even if the program's file has been replaced, or is out of the sandbox's view.
    let mut command = Command::new("/proc/self/exe");
    command.arg0("mcpvouch").args([HIDDEN_COMMAND, name]);
    command
}

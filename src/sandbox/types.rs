//! What goes into a sandbox, and what comes out of it.

use std::ffi::OsString;
use std::net::{TcpListener, UdpSocket};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

/// What to start. It inherits mcpvouch's environment.
#[derive(Serialize, Deserialize)]
pub struct Program {
    pub path: OsString,
    pub arguments: Vec<String>,
    pub cwd: OsString,
    pub added_variables: Vec<(String, String)>,
    pub removed_variables: Vec<String>,
}

impl Program {
    pub fn command(self, stdin: Stdio) -> Command {
        let mut command = Command::new(self.path);
        // Run by git, as a hook is. With these, the server's own `git` would work on the commit being made.
        if std::env::var_os("GIT_EXEC_PATH").is_some() {
            for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
                command.env_remove(name);
            }
        }
        command.args(self.arguments).current_dir(self.cwd).stdin(stdin).envs(self.added_variables);
        for name in self.removed_variables {
            command.env_remove(name);
        }
        command
    }
}

/// A file that the server sees in place of the machine's, or that the machine lacks.
#[derive(Clone)]
pub struct OwnFile {
    /// Absolute, with no link among its folders.
    pub path: PathBuf,
    pub content: Vec<u8>,
}

/// The sockets at which the traffic of one start arrives.
pub struct Network {
    /// DNS queries, for any name server.
    pub queries: UdpSocket,
    /// The local address of an accepted connection is the one that the server dialled.
    pub connections: TcpListener,
}

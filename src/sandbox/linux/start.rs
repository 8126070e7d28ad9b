//! One sandbox, as mcpvouch sees it: it instructs each stage in turn.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::net::Shutdown;
use std::os::fd::{AsFd as _, BorrowedFd, OwnedFd};
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use rustix::thread::CapabilitySet;

use super::channel::{Channel, exactly};
use super::orders::{self, Entry, Layout, SocketWanted};
use super::step::{Result, Step as _};
use crate::sandbox::types::{Network, OwnFile, Program};

const INSTRUCT: &str = "instruct the sandbox";

/// What a sandbox is made from.
pub struct Parts<'a> {
    /// With none, the sandbox is set up and nothing runs in it.
    pub program: Option<&'a Program>,
    pub own_files: &'a [OwnFile],
    pub own_ports: &'a [u16],
    /// Those of an earlier [`Start`], to see the files that were kept there.
    pub namespaces: &'a [OwnedFd],
}

/// Its descriptors keep its files in memory, also after its processes have ended. Nothing else does.
pub struct Start {
    /// `init` exits when this closes, and the kernel then ends every process in the sandbox.
    lifeline: Mutex<Channel>,
    /// The folder of what the server has changed.
    pub changes: OwnedFd,
    /// The folder for changes that later starts are to see.
    pub store: OwnedFd,
    /// Where the store is mounted.
    pub namespaces: Vec<OwnedFd>,
}

pub struct Started<Child> {
    pub child: Child,
    pub start: Start,
    pub network: Network,
    /// The program's wait status will come by it.
    pub control: Channel,
    pub stdin: io::PipeWriter,
}

impl Start {
    /// `spawn` decides on stdout and stderr, which the program inherits.
    pub fn make<Child>(parts: &Parts<'_>, spawn: impl FnOnce(Command) -> io::Result<Child>) -> Result<Started<Child>> {
        let is_root = is_root();
        let (control, their_control) = Channel::pair()?;
        let mut command = orders::stage(orders::OUTER);
        command.stdin(their_control);
        let child = spawn(command).step("execute mcpvouch again")?;

        let joined: Vec<BorrowedFd<'_>> = parts.namespaces.iter().map(OwnedFd::as_fd).collect();
        control.send(&Entry { is_root }, &joined).step(INSTRUCT)?;
        let namespaces = control.await_answer()?;

        let (lifeline, their_lifeline) = Channel::pair()?;
        control.send(&layout(parts, is_root), &[their_lifeline.as_fd()]).step(INSTRUCT)?;
        for file in parts.own_files {
            control.send_bytes(&file.content, &[]).step(INSTRUCT)?;
        }
        let [queries, connections, changes, store] = exactly(control.await_answer()?)?;

        let (their_stdin, stdin) = io::pipe().step("make a pipe")?;
        control.send(&parts.program, &[their_stdin.as_fd()]).step(INSTRUCT)?;
        control.await_answer()?;

        let start = Self { lifeline: Mutex::new(lifeline), changes, store, namespaces };
        let network = Network { queries: queries.into(), connections: connections.into() };
        Ok(Started { child, start, network, control, stdin })
    }

    /// A socket belongs to the network in which it was made, whoever holds it.
    pub fn socket(&self, is_ipv6: bool) -> Result<OwnedFd> {
        let lifeline = self.lifeline.lock().unwrap_or_else(PoisonError::into_inner);
        lifeline.send(&SocketWanted { is_ipv6 }, &[]).step(INSTRUCT)?;
        let [socket] = exactly(lifeline.await_answer()?)?;
        Ok(socket)
    }

    pub fn end(&self) {
        let _ = self.lifeline.lock().unwrap_or_else(PoisonError::into_inner).0.shutdown(Shutdown::Both);
    }
}

/// Root in a container, or in someone's user namespace, is as good as an ordinary user.
pub fn is_root() -> bool {
    const EVERY_USER: [&str; 3] = ["0", "0", "4294967295"];
    let needed = CapabilitySet::SYS_ADMIN | CapabilitySet::NET_ADMIN;
    rustix::process::geteuid().is_root()
        && rustix::thread::capabilities(None).is_ok_and(|held| held.effective.contains(needed))
        && std::fs::read_to_string("/proc/self/uid_map").map_or(true, |map| map.split_whitespace().eq(EVERY_USER))
}

fn layout(parts: &Parts<'_>, is_root: bool) -> Layout {
    let cwd = parts.program.map_or(Path::new("."), |program| Path::new(&program.cwd));
    let cwd = cwd.canonicalize().unwrap_or_else(|_| "/".into());
    Layout {
        is_root,
        named_folders: parts.program.map(|program| named_folders(program, &cwd)).unwrap_or_default(),
        cwd: cwd.into(),
        own_files: parts.own_files.iter().map(|file| file.path.clone().into()).collect(),
        own_ports: parts.own_ports.to_vec(),
    }
}

/// The folders for temporary files, and the nearest one to each path in a variable or an argument.
fn named_folders(program: &Program, cwd: &Path) -> Vec<OsString> {
    let mut words: Vec<OsString> = vec!["/tmp".into(), "/var/tmp".into()];
    words.extend(std::env::vars_os().map(|(_, value)| value));
    words.extend(program.added_variables.iter().map(|(_, value)| value.into()));
    words.extend(program.arguments.iter().map(|word| word.split_once('=').map_or(&**word, |flag| flag.1).into()));
    let mut folders = BTreeSet::new();
    for path in words.iter().map(Path::new).filter(|path| path.is_absolute() || path.starts_with("..")) {
        if let Some(folder) = cwd.join(path).ancestors().find(|folder| folder.is_dir()) {
            folders.extend(folder.canonicalize());
        }
    }
    folders.into_iter().map(OsString::from).collect()
}

//! Process groups, and on Linux the descendants that leave theirs.

use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, waitpid};
use nix::unistd::{Pid, getpid};
use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessGroup};

pub fn grouped(mut command: CommandWrap) -> CommandWrap {
    command.wrap(ProcessGroup::leader());
    command
}

pub fn ask_to_end(child: &mut dyn ChildWrapper) {
    let _ = child.signal(Signal::SIGTERM as i32);
}

/// While it lives, descendants whose parent dies become our children. Dropping it ends them.
pub struct Orphans {
    /// Children from before we ran a server, such as those of the shell that became us.
    inherited: Vec<Pid>,
}

impl Orphans {
    pub fn adopt() -> Self {
        #[cfg(target_os = "linux")]
        let _ = nix::sys::prctl::set_child_subreaper(true);
        Self { inherited: children() }
    }
}

impl Drop for Orphans {
    fn drop(&mut self) {
        // Each round hands us the children of the one before.
        for _ in 0..100 {
            let mut orphans = children();
            orphans.retain(|pid| !self.inherited.contains(pid) && kill(*pid, Signal::SIGKILL).is_ok());
            if orphans.is_empty() {
                return;
            }
            orphans.into_iter().for_each(|pid| _ = waitpid(pid, None));
        }
    }
}

fn children() -> Vec<Pid> {
    if waitpid(None, Some(WaitPidFlag::WNOHANG)).is_err() {
        return Vec::new();
    }
    let own = getpid().to_string();
    let child = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // After the name in brackets come the state and the parent.
        let parent = stat.rsplit(|byte| *byte == b')').next()?.split(|byte| *byte == b' ').nth(2)?;
        (parent == own.as_bytes()).then(|| Pid::from_raw(pid))
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child).collect()
}

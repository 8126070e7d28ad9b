//! The two kinds of mount that the sandbox makes.

use std::ffi::CString;
use std::io;
use std::os::fd::{AsRawFd as _, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::StatVfsMountFlags;
use rustix::mount::MountFlags;

pub fn mount(kind: &str, target: &Path, flags: MountFlags, options: &str) -> io::Result<()> {
    Ok(rustix::mount::mount(kind, target, kind, flags | MountFlags::NOSUID, CString::new(options)?.as_c_str())?)
}

/// A device can still be written to, but not its owner or mode.
pub fn bind_read_only(source: &Path, target: &Path) -> io::Result<()> {
    rustix::mount::mount_bind(source, target)?;
    // In a user namespace, a mount must keep the restrictions that it came with.
    let present = rustix::fs::statvfs(target)?.f_flag;
    let mut flags = MountFlags::BIND | MountFlags::RDONLY | MountFlags::NOSUID;
    flags.set(MountFlags::NODEV, present.contains(StatVfsMountFlags::NODEV));
    flags.set(MountFlags::NOEXEC, present.contains(StatVfsMountFlags::NOEXEC));
    Ok(rustix::mount::mount_remount(target, flags, "")?)
}

/// A path to an open folder, wherever that is mounted and whatever its name holds.
pub fn path_of(folder: &OwnedFd) -> PathBuf {
    format!("/proc/self/fd/{}", folder.as_raw_fd()).into()
}

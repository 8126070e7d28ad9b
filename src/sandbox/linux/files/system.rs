//! The sandbox's own /proc, /sys and /dev.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::{fs, io};

use rustix::mount::MountFlags;

use super::mounting::{bind_read_only, mount};
use super::workspace::in_root;
use crate::sandbox::platform::step::{Result, Step as _};

pub const FOLDERS: [&str; 3] = ["/proc", "/sys", "/dev"];
/// The one part of them that holds ordinary files.
pub const SHARED_MEMORY: &str = "/dev/shm";
/// Through these, root could change the machine with no capability at all.
const PROC_CONTROLS: [&str; 8] = ["sys", "sysrq-trigger", "irq", "bus", "fs", "acpi", "scsi", "driver"];
const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "fd/0"),
    ("/dev/stdout", "fd/1"),
    ("/dev/stderr", "fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
];

pub fn mount_all() -> Result {
    mount_proc().step("mount /proc")?;
    // A container may hide a part of it, and then no new one is allowed. Programs do without.
    let _ = mount("sysfs", &in_root("/sys"), MountFlags::RDONLY | MountFlags::NODEV | MountFlags::NOEXEC, "");
    mount_dev().step("mount /dev")
}

fn mount_proc() -> io::Result<()> {
    let proc = in_root("/proc");
    mount("proc", &proc, MountFlags::NODEV | MountFlags::NOEXEC, "")?;
    for control in PROC_CONTROLS.map(|name| proc.join(name)) {
        if control.exists() {
            bind_read_only(&control, &control)?;
        }
    }
    Ok(())
}

fn mount_dev() -> io::Result<()> {
    mount("tmpfs", &in_root("/dev"), MountFlags::NOEXEC, "size=1m,mode=755")?;
    for device in DEVICES {
        fs::write(in_root(device), "")?;
        bind_read_only(Path::new(device), &in_root(device))?;
    }
    for (link, target) in DEVICE_LINKS {
        symlink(target, in_root(link))?;
    }
    fs::create_dir(in_root(SHARED_MEMORY))?;
    fs::create_dir(in_root("/dev/pts"))?;
    mount("devpts", &in_root("/dev/pts"), MountFlags::NOEXEC, "newinstance,ptmxmode=0666,mode=0620")
}

//! The folders in memory from which the sandbox's root is built. They are mounted over /dev/pts, which every
//! machine has and where nobody keeps a file, and only the sandbox's namespaces see them.

use std::fs;
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::path::{Path, PathBuf};

use nix::sched::{CloneFlags, unshare};
use rustix::mount::{MountFlags, MountPropagationFlags};

use super::mounting::mount;
use crate::sandbox::platform::step::{Result, Step as _};

/// What one start may write. `docs/sandbox.md` states it.
const SIZE_LIMIT: &str = "size=4g";

/// All starts share it.
const STORE: &str = "/dev/pts";
/// A copy of [`CHANGES`] as it was at the first handshake.
pub const KEPT: &str = "/dev/pts/kept";
/// Each start has its own.
const SCRATCH: &str = "/dev/pts/start";
pub const ROOT: &str = "/dev/pts/start/root";
/// The upper layer of each overlay.
pub const CHANGES: &str = "/dev/pts/start/changes";
/// The work folder of each overlay.
pub const WORK: &str = "/dev/pts/start/work";
/// The lower layer of each folder that is rebuilt.
pub const REBUILT: &str = "/dev/pts/start/rebuilt";

/// Moves into a new mount namespace, and mounts the store there.
pub fn make_store() -> Result {
    unshare(CloneFlags::CLONE_NEWNS).step("make a mount namespace")?;
    // Until this is done, a mount could spread to the machine.
    let private = MountPropagationFlags::PRIVATE | MountPropagationFlags::REC;
    rustix::mount::mount_change("/", private).step("make the mounts private")?;
    in_memory(STORE, &[KEPT, SCRATCH])
}

pub fn make_scratch() -> Result {
    in_memory(SCRATCH, &[ROOT, CHANGES, WORK, REBUILT])
}

fn in_memory(place: &str, folders: &[&str]) -> Result {
    mount("tmpfs", place.as_ref(), MountFlags::empty(), &format!("{SIZE_LIMIT},mode=700")).step("mount a tmpfs")?;
    for folder in folders {
        fs::create_dir(folder).step("make a folder in memory")?;
    }
    Ok(())
}

/// The folder in `layers` that belongs to the overlay of `folder`. Its name is the same at each start.
pub fn layer(layers: &str, folder: &Path) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    folder.as_os_str().hash(&mut hasher);
    Path::new(layers).join(format!("{:016x}", hasher.finish()))
}

/// Where a path of the machine lies in the new root.
pub fn in_root(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    Path::new(ROOT).join(path.strip_prefix("/").unwrap_or(path))
}

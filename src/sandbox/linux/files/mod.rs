//! The sandbox's files: the machine's, under overlays whose changes lie in memory.

mod copy;
mod keep;
mod mount_table;
mod mounting;
mod system;
mod view;
mod workspace;

use std::fs::File;
use std::os::fd::OwnedFd;

use rustix::mount::UnmountFlags;

use super::orders::Layout;
use super::step::{Result, Step as _};
use crate::sandbox::types::OwnFile;
use view::View;

pub use keep::keep;
pub use workspace::make_store;

/// Builds the new root and moves into it. Returns the folder of changes, and the store.
pub fn set_up(layout: &Layout, own_files: &[OwnFile]) -> Result<(OwnedFd, OwnedFd)> {
    workspace::make_scratch()?;
    let view = View::new(layout, own_files)?;
    view.show("/".as_ref())?;
    system::mount_all()?;
    view.show_if_possible(system::SHARED_MEMORY.as_ref())?;
    let open = |folder| File::open(folder).map(OwnedFd::from).step("open the folder of changes");
    let folders = (open(workspace::CHANGES)?, open(workspace::KEPT)?);
    change_root().step("change the root folder")?;
    Ok(folders)
}

/// The old root comes to lie on top of the new one, and is then taken off.
fn change_root() -> rustix::io::Result<()> {
    rustix::process::chdir(workspace::ROOT)?;
    rustix::process::pivot_root(".", ".")?;
    rustix::mount::unmount(".", UnmountFlags::DETACH)?;
    rustix::process::chdir("/")
}

//! Shows the machine's folders in the new root, each under an overlay. A read-only mount would not do: it lets
//! a program use the sockets and FIFOs in it, and an overlay gives it dead ones.

use std::collections::BTreeSet;
use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt as _, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::mount::MountFlags;

use super::mount_table::MountTable;
use super::mounting::{bind_read_only, mount, path_of};
use super::workspace::{CHANGES, KEPT, REBUILT, WORK, in_root, layer};
use super::{copy, system};
use crate::sandbox::platform::orders::Layout;
use crate::sandbox::platform::step::{Result, Step as _};
use crate::sandbox::types::OwnFile;

/// A file that no overlay can cover is copied up to this size, and read-only beyond it.
const MAX_COPY_BYTES: u64 = 256 << 10;
const MAX_COPY_BYTES_UNDER_CWD: u64 = 64 << 20;

pub struct View<'a> {
    is_root: bool,
    cwd: &'a Path,
    /// `cwd` is among them.
    named_folders: Vec<&'a Path>,
    own_files: &'a [OwnFile],
    mounts: MountTable,
}

impl<'a> View<'a> {
    pub fn new(layout: &'a Layout, own_files: &'a [OwnFile]) -> Result<Self> {
        Ok(Self {
            is_root: layout.is_root,
            cwd: layout.cwd.as_ref(),
            named_folders: layout.named_folders.iter().chain([&layout.cwd]).map(Path::new).collect(),
            own_files,
            mounts: MountTable::read().step("list the mounts")?,
        })
    }

    /// An overlay does not show the mounts below its folder, so each of those gets its own.
    pub fn show(&self, folder: &Path) -> Result {
        let uncovered = self.cover(folder).step(format_args!("put an overlay on {}", folder.display()))?;
        for path in uncovered {
            self.show_if_possible(&path)?;
        }
        Ok(())
    }

    /// Some file systems take no overlay, such as the FAT of /boot/efi. They stay empty, unless they are needed.
    pub fn show_if_possible(&self, path: &Path) -> Result {
        let shown = match self.machines(path) {
            Some(metadata) if metadata.is_dir() => self.show(path),
            Some(metadata) if metadata.is_file() && !self.is_copied(path, &metadata) => {
                // A mount that could not be made read-only must not stay.
                if bind_read_only(path, &in_root(path)).is_err() {
                    let _ = rustix::mount::unmount(in_root(path), rustix::mount::UnmountFlags::DETACH);
                }
                Ok(())
            }
            _ => Ok(()),
        };
        let is_needed = self.cwd.starts_with(path) || self.own_files.iter().any(|own| own.path.starts_with(path));
        if is_needed { shown } else { Ok(()) }
    }

    /// What the machine has at `path`, if the server is to see that.
    fn machines(&self, path: &Path) -> Option<Metadata> {
        let is_replaced = system::FOLDERS.iter().any(|folder| path == Path::new(folder))
            || self.own_files.iter().any(|own| own.path == path);
        if is_replaced || self.mounts.is_automatic(path) && !self.cwd.starts_with(path) {
            return None;
        }
        fs::symlink_metadata(path).ok()
    }

    fn is_copied(&self, path: &Path, metadata: &Metadata) -> bool {
        let limit = if path.starts_with(self.cwd) { MAX_COPY_BYTES_UNDER_CWD } else { MAX_COPY_BYTES };
        metadata.is_file() && metadata.len() <= limit
    }

    /// Mounts one overlay, and returns the paths in it that it does not show.
    fn cover(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let mounts_below = self.mounts.nearest_below(folder);
        let upper = self.make_upper(folder)?;
        // In a user namespace the kernel refuses an overlay that would reveal what a mount hides.
        if !self.is_root && !mounts_below.is_empty() {
            let rebuilt = layer(REBUILT, folder);
            let uncovered = self.rebuild(folder, &rebuilt)?;
            self.mount_overlay(folder, &rebuilt, &upper)?;
            return Ok(uncovered);
        }
        for path in &mounts_below {
            if let Some(metadata) = self.machines(path).filter(|metadata| self.is_copied(path, metadata)) {
                copy_file(path, &metadata, &make_way(folder, &upper, path)?)?;
            }
        }
        self.mount_overlay(folder, folder, &upper)?;
        Ok(mounts_below)
    }

    fn make_upper(&self, folder: &Path) -> io::Result<PathBuf> {
        let upper = layer(CHANGES, folder);
        copy::empty_folder(folder, &upper)?;
        for own in self.own_files.iter().filter(|own| own.path.starts_with(folder)) {
            let target = make_way(folder, &upper, &own.path)?;
            fs::write(&target, &own.content)?;
            fs::set_permissions(&target, Permissions::from_mode(0o644))?;
        }
        // A write copies the folders above it to this layer. In a user namespace that fails for a folder of
        // someone else's, unless it is here already.
        if !self.is_root {
            for named in self.named_folders.iter().filter(|named| named.starts_with(folder)) {
                make_folders(folder, &upper, named)?;
            }
        }
        Ok(upper)
    }

    /// Fills `rebuilt` with the entries of `folder`, and returns those for which it holds only a place.
    fn rebuild(&self, folder: &Path, rebuilt: &Path) -> io::Result<Vec<PathBuf>> {
        fs::create_dir(rebuilt)?;
        let listed = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut names: BTreeSet<_> = listed.map(|entry| entry.file_name()).collect();
        // One may be allowed to pass through a folder, and not to list it.
        for named in &self.named_folders {
            names.extend(named.strip_prefix(folder).ok().and_then(|rest| rest.iter().next()).map(ToOwned::to_owned));
        }
        let mut uncovered = Vec::new();
        for name in names {
            let (path, target) = (folder.join(&name), rebuilt.join(&name));
            let Ok(metadata) = fs::symlink_metadata(&path) else { continue };
            if metadata.is_symlink() {
                let Ok(destination) = fs::read_link(&path) else { continue };
                symlink(destination, target)?;
            } else if metadata.is_dir() {
                copy::empty_folder(&path, &target)?;
                uncovered.push(path);
            } else if self.is_copied(&path, &metadata) {
                copy_file(&path, &metadata, &target)?;
            } else if metadata.is_file() {
                fs::write(target, "")?;
                uncovered.push(path);
            }
        }
        Ok(uncovered)
    }

    fn mount_overlay(&self, folder: &Path, lower: &Path, upper: &Path) -> io::Result<()> {
        let (kept, work) = (layer(KEPT, folder), layer(WORK, folder));
        fs::create_dir(&work)?;
        // Its own name may hold a comma or a colon.
        let lower = rustix::fs::open(lower, OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
        let kept = if kept.exists() { format!("{}:", kept.display()) } else { String::new() };
        let features = if self.is_root { "redirect_dir=on,index=off,metacopy=off" } else { "userxattr" };
        let options = format!(
            "lowerdir={kept}{},upperdir={},workdir={},{features}",
            path_of(&lower).display(),
            upper.display(),
            work.display()
        );
        mount("overlay", &in_root(folder), MountFlags::NODEV, &options)
    }
}

/// Makes the folders from `folder` down to `inner` in the layer that stands for `folder`, and returns the last.
fn make_folders(folder: &Path, layer: &Path, inner: &Path) -> io::Result<PathBuf> {
    let (mut source, mut target) = (folder.to_owned(), layer.to_owned());
    for name in inner.strip_prefix(folder).map_err(io::Error::other)? {
        source.push(name);
        target.push(name);
        if !target.exists() {
            copy::empty_folder(&source, &target)?;
        }
    }
    Ok(target)
}

/// Returns the place of `file` in the layer, with the folders above it made.
fn make_way(folder: &Path, layer: &Path, file: &Path) -> io::Result<PathBuf> {
    let parent = make_folders(folder, layer, file.parent().unwrap_or(folder))?;
    Ok(parent.join(file.file_name().unwrap_or_default()))
}

/// A file that cannot be read is there all the same, and cannot be read.
fn copy_file(source: &Path, metadata: &Metadata, target: &Path) -> io::Result<()> {
    if copy::content(source, target).is_err() {
        fs::write(target, "")?;
    }
    copy::attributes(source, metadata, target)
}

//! Copies the upper layers of a start, to be lower layers of later ones. It runs in mcpvouch itself.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileTypeExt as _, MetadataExt as _, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, FileType, Mode, XattrFlags};

use super::copy;
use super::mounting::path_of;

/// How an overlay marks a folder that was replaced or renamed.
const FOLDER_MARKS: [&str; 3] = ["user.overlay.opaque", "trusted.overlay.opaque", "trusted.overlay.redirect"];
/// More than this is no process ID, but a list of dependencies such as `uv.lock`.
const MAX_LOCK_BYTES: u64 = 100;

pub fn keep(changes: &OwnedFd, store: &OwnedFd) -> io::Result<()> {
    Keeper::default().entries(&path_of(changes), &path_of(store))
}

#[derive(Default)]
struct Keeper {
    /// The copy of each file that has several names, by its inode. Package managers link whole trees.
    linked: HashMap<u64, PathBuf>,
}

impl Keeper {
    fn entries(&mut self, source: &Path, target: &Path) -> io::Result<()> {
        for entry in fs::read_dir(source)? {
            let name = entry?.file_name();
            unless_out_of_reach(self.entry(&source.join(&name), &target.join(&name)))?;
        }
        Ok(())
    }

    fn entry(&mut self, source: &Path, target: &Path) -> io::Result<()> {
        let metadata = fs::symlink_metadata(source)?;
        if is_lock(source, &metadata) {
            return Ok(());
        }
        if metadata.is_dir() {
            fs::create_dir(target)?;
            copy_marks(source, target)?;
            unless_out_of_reach(self.entries(source, target))?;
        } else if metadata.is_symlink() {
            symlink(fs::read_link(source)?, target)?;
        } else if metadata.is_file() {
            if let Some(first) = self.linked.get(&metadata.ino()) {
                return fs::hard_link(first, target);
            }
            copy::content(source, target)?;
            if metadata.nlink() > 1 {
                self.linked.insert(metadata.ino(), target.to_owned());
            }
        } else if metadata.file_type().is_char_device() {
            // The device 0:0 stands for a file that was removed.
            return Ok(rustix::fs::mknodat(CWD, target, FileType::CharacterDevice, Mode::empty(), 0)?);
        } else {
            // A socket that is left over would keep the next start from listening there.
            return Ok(());
        }
        copy::attributes(source, &metadata, target)
    }
}

/// The next start gets the same process IDs, so it would take the first one's lock for a live one.
fn is_lock(path: &Path, metadata: &Metadata) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_small = metadata.is_dir() || metadata.len() <= MAX_LOCK_BYTES;
    let is_removal = metadata.file_type().is_char_device();
    matches!(name.rsplit('.').next(), Some("pid" | "lock")) && is_small && !is_removal
}

fn copy_marks(source: &Path, target: &Path) -> io::Result<()> {
    let mut value = [0; 4096];
    for mark in FOLDER_MARKS {
        if let Ok(length) = rustix::fs::lgetxattr(source, mark, &mut value[..]) {
            rustix::fs::lsetxattr(target, mark, &value[..length], XattrFlags::empty())?;
        }
    }
    Ok(())
}

/// The server runs on, and may have removed a file since its folder was listed.
fn unless_out_of_reach(outcome: io::Result<()>) -> io::Result<()> {
    match outcome {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => Ok(()),
        other => other,
    }
}

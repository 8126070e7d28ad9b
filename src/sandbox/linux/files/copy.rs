//! Copies of files and folders that a program cannot tell from the originals.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Read as _};
use std::os::unix::fs::{MetadataExt as _, PermissionsExt as _, lchown};
use std::path::Path;

use rustix::fs::{Access, AtFlags, CWD, SeekFrom, Timespec, Timestamps, seek};
use rustix::io::Errno;

const OWNER_BITS: [(Access, u32); 3] = [(Access::READ_OK, 0o400), (Access::WRITE_OK, 0o200), (Access::EXEC_OK, 0o100)];

/// Holes stay holes: a database may map far more than it has written.
pub fn content(source: &Path, target: &Path) -> io::Result<()> {
    let source = File::open(source)?;
    let mut target = File::create_new(target)?;
    let mut end = 0;
    loop {
        let start = match seek(&source, SeekFrom::Data(end)) {
            Ok(start) => start,
            Err(Errno::NXIO) => return target.set_len(source.metadata()?.len()),
            Err(error) => return Err(error.into()),
        };
        end = seek(&source, SeekFrom::Hole(start))?;
        seek(&source, SeekFrom::Start(start))?;
        seek(&target, SeekFrom::Start(start))?;
        io::copy(&mut (&source).take(end - start), &mut target)?;
    }
}

/// Gives `target` the owner, mode and times of `source`. Build tools go by the times.
pub fn attributes(source: &Path, metadata: &Metadata, target: &Path) -> io::Result<()> {
    let is_owner_kept = lchown(target, Some(metadata.uid()), Some(metadata.gid())).is_ok();
    if !metadata.is_symlink() {
        let mut mode = metadata.mode();
        // An ordinary user owns the copy, and is to have the rights that they have to the original.
        if !is_owner_kept {
            for (access, bit) in OWNER_BITS {
                mode = if rustix::fs::access(source, access).is_ok() { mode | bit } else { mode & !bit };
            }
        }
        fs::set_permissions(target, Permissions::from_mode(mode))?;
    }
    let times = Timestamps {
        last_access: Timespec { tv_sec: metadata.atime(), tv_nsec: metadata.atime_nsec() as _ },
        last_modification: Timespec { tv_sec: metadata.mtime(), tv_nsec: metadata.mtime_nsec() as _ },
    };
    Ok(rustix::fs::utimensat(CWD, target, &times, AtFlags::SYMLINK_NOFOLLOW)?)
}

/// Makes `target` as an empty folder that looks like `source`, if there is such a one.
pub fn empty_folder(source: &Path, target: &Path) -> io::Result<()> {
    fs::create_dir(target)?;
    match fs::symlink_metadata(source) {
        Ok(metadata) => attributes(source, &metadata, target),
        Err(_) => fs::set_permissions(target, Permissions::from_mode(0o755)),
    }
}

//! Where the machine has something mounted.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt as _;
use std::path::{Path, PathBuf};

const MOUNT_POINT_FIELD: usize = 4;

/// Each mount point, with the kind of its topmost file system. A folder comes right before what lies in it.
pub struct MountTable(BTreeMap<PathBuf, Vec<u8>>);

impl MountTable {
    pub fn read() -> io::Result<Self> {
        Ok(Self::parse(&std::fs::read("/proc/self/mountinfo")?))
    }

    fn parse(text: &[u8]) -> Self {
        let mut mounts = BTreeMap::new();
        for line in text.split(|byte| *byte == b'\n') {
            let mut fields = line.split(|byte| *byte == b' ');
            let Some(point) = fields.nth(MOUNT_POINT_FIELD) else { continue };
            let kind = fields.skip_while(|field| *field != b"-").nth(1).unwrap_or_default();
            mounts.insert(unescape(point), kind.to_vec());
        }
        Self(mounts)
    }

    /// The mount points below `folder` that have no other between them and it.
    pub fn nearest_below(&self, folder: &Path) -> Vec<PathBuf> {
        let mut nearest: Vec<PathBuf> = Vec::new();
        for point in self.0.keys().filter(|point| point.starts_with(folder) && *point != folder) {
            if !nearest.last().is_some_and(|last| point.starts_with(last)) {
                nearest.push(point.clone());
            }
        }
        nearest
    }

    /// Whether a look into it would make the machine mount something.
    pub fn is_automatic(&self, path: &Path) -> bool {
        self.0.get(path).is_some_and(|kind| kind == b"autofs")
    }
}

/// The kernel writes white space and backslashes in octal, as `\040`.
fn unescape(mut field: &[u8]) -> PathBuf {
    let mut bytes = Vec::new();
    loop {
        field = match field {
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', rest @ ..] => {
                bytes.push((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'));
                rest
            }
            [byte, rest @ ..] => {
                bytes.push(*byte);
                rest
            }
            [] => return OsString::from_vec(bytes).into(),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_nearest_mounts_below_a_folder_are_listed() {
        let table = MountTable::parse(
            b"1 0 8:1 / / rw - ext4 a rw\n2 1 0:2 / /a/b\\040c rw shared:1 - tmpfs t rw\n\
              3 2 0:3 / /a/b\\040c/d rw - autofs t rw\n4 1 0:4 / /a-b rw - tmpfs t rw\n",
        );
        assert_eq!(table.nearest_below("/".as_ref()), ["/a/b c", "/a-b"].map(PathBuf::from));
        assert_eq!(table.nearest_below("/a".as_ref()), [PathBuf::from("/a/b c")]);
        assert!(table.is_automatic("/a/b c/d".as_ref()) && !table.is_automatic("/a/b c".as_ref()));
    }
}

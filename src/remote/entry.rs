//! A file or folder on a host.

use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub path: PathBuf,
    pub is_folder: bool,
    pub bytes: u64,
    /// Seconds since 1970.
    pub modified: i64,
    /// A stamp that differs whenever the content may.
    pub version: String,
    /// The device and the inode, which are the same under every name.
    pub identity: String,
}

impl Entry {
    /// The same entry, with `folder` before its path.
    pub fn under(self, folder: &Path) -> Self {
        Self { path: folder.join(self.path), ..self }
    }
}

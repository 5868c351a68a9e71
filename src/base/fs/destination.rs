//! Tells a file, which is replaced, from a stream, which is written into.

use std::io;
use std::path::{Path, PathBuf};

use rustix::io::Errno;

use super::folder_of;

/// Linux's own limit on a chain of links.
const MAX_LINKS: usize = 40;

/// What the name of an output leads to.
#[derive(Debug)]
pub enum Destination {
    /// `-`, or any name of descriptor 1.
    StandardOutput,
    StandardError,
    /// Another open descriptor, a pipe or a device.
    Stream(PathBuf),
    /// A plain file, which may not exist yet. The path is no link, so replacing it leaves the links to it intact.
    File(PathBuf),
}

impl Destination {
    pub fn of(path: &Path) -> io::Result<Self> {
        if path.as_os_str() == "-" {
            return Ok(Self::StandardOutput);
        }
        // Links are followed one at a time, since on Linux a descriptor is itself a link to the file that it has open.
        let own_descriptors = Path::new("/dev/fd").canonicalize().ok();
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            let Ok(folder) = folder_of(&path).canonicalize() else { return Ok(Self::File(path)) };
            if own_descriptors.as_ref() == Some(&folder) {
                return Ok(match path.file_name().and_then(|name| name.to_str()) {
                    Some("1") => Self::StandardOutput,
                    Some("2") => Self::StandardError,
                    _ => Self::Stream(path),
                });
            } else if folder.starts_with("/proc") && folder.ends_with("fd") {
                return Ok(Self::Stream(path));
            }
            match path.read_link() {
                Ok(target) => path = folder.join(target),
                Err(_) if path.is_dir() => return Err(Errno::ISDIR.into()),
                Err(_) if path.exists() && !path.is_file() => return Ok(Self::Stream(path)),
                Err(_) => return Ok(Self::File(path)),
            }
        }
        Err(Errno::LOOP.into())
    }

    /// A path whose metadata is that of what would be written to.
    pub fn path(&self) -> &Path {
        match self {
            Self::StandardOutput => Path::new("/dev/fd/1"),
            Self::StandardError => Path::new("/dev/fd/2"),
            Self::Stream(path) | Self::File(path) => path,
        }
    }
}

//! Writes a file so that it appears whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use rustix::io::Errno;
use tempfile::TempPath;

/// Hidden, so that the walk skips what a killed process has left.
const TEMPORARY_PREFIX: &str = ".warpglass-";
/// How a file system says that it has no such kind of sync.
const UNSUPPORTED: [Errno; 5] = [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOSYS, Errno::NOTTY, Errno::INVAL];

/// Replaces the file at `path` with `bytes` in one step.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.write_all(bytes)?;
    file.commit()
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A file that is being written beside its place. Dropping it leaves nothing, and what was there stays.
pub struct AtomicFile {
    out: BufWriter<File>,
    /// The file so far, and where it goes. `None` for a pipe or a device, which must not be replaced.
    pending: Option<(TempPath, PathBuf)>,
}

impl AtomicFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let old = path.metadata().ok();
        let (file, pending) = if old.as_ref().is_some_and(|old| !old.is_file()) {
            (File::options().write(true).open(path)?, None)
        } else if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
            return Err(io::Error::other("the file is read-only"));
        } else {
            // A link stays a link: the file behind it is replaced.
            let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
            let open = |path: &Path| File::options().write(true).create_new(true).open(path);
            let (file, temporary) =
                tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder_of(&target), open)?.into_parts();
            if let Some(old) = old {
                // Not every file system has permissions.
                let _ = file.set_permissions(old.permissions());
            }
            (file, Some((temporary, target)))
        };
        Ok(Self { out: BufWriter::with_capacity(1 << 16, file), pending })
    }

    /// Brings what was written to the disk. Some file systems report a full disk only here.
    pub fn sync(&mut self) -> io::Result<()> {
        self.out.flush()?;
        if self.pending.is_none() {
            return Ok(());
        }
        let file = self.out.get_ref();
        // On macOS `sync_all` is F_FULLFSYNC, which an SMB share lacks.
        match file.sync_all() {
            Err(error) if is_unsupported(&error) => match rustix::fs::fsync(file).map_err(io::Error::from) {
                Err(error) if is_unsupported(&error) => Ok(()),
                other => other,
            },
            other => other,
        }
    }

    /// Puts the file in its place.
    pub fn commit(mut self) -> io::Result<()> {
        self.sync()?;
        let Some((temporary, target)) = self.pending else { return Ok(()) };
        temporary.persist(target).map_err(|failure| failure.error)
    }
}

fn is_unsupported(error: &io::Error) -> bool {
    Errno::from_io_error(error).is_some_and(|code| UNSUPPORTED.contains(&code))
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.out.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

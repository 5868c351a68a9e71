//! Lets the windows and processes of one machine take turns at reading and replacing a file.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

/// A holder needs milliseconds, unless it has been stopped.
const TIMEOUT: Duration = Duration::from_secs(10);
const RETRY_INTERVAL: Duration = Duration::from_millis(2);

/// An advisory lock that ends when it is dropped or its process dies. It is on a folder, because an atomic write
/// replaces the file, and a lock file would be left behind.
pub struct FolderLock(File);

impl FolderLock {
    /// `None` if another holds it.
    pub fn try_acquire(folder: &Path) -> io::Result<Option<Self>> {
        let file = File::open(folder)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            // Some network file systems have no locks, and must be writable all the same.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Some(Self(file))),
        }
    }

    pub fn acquire(folder: &Path) -> io::Result<Self> {
        let began = Instant::now();
        while began.elapsed() < TIMEOUT {
            if let Some(lock) = Self::try_acquire(folder)? {
                return Ok(lock);
            }
            std::thread::sleep(RETRY_INTERVAL);
        }
        Err(io::Error::other("another program keeps its folder locked"))
    }
}

impl Drop for FolderLock {
    /// Closing is not enough while a child process that is starting has a copy of the descriptor.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

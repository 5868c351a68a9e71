//! Temporary files and folders, which hold copies of the user's profiles.
//!
//! All lie in one folder that only the user can enter. It goes with its last file, or when a signal ends the process.
//! A process holds a lock on a file in it, by which [`sweep`] tells the folder of a killed process.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError, Weak};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use tempfile::TempDir;

const PREFIX: &str = "warpglass-";
const LOCK: &str = "warpglass.lock";
const BLOCK_BYTES: u64 = 256 * 1024;

static ROOT: Mutex<Weak<Root>> = Mutex::new(Weak::new());

fn current_root() -> MutexGuard<'static, Weak<Root>> {
    ROOT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A temporary file could not be written. It travels inside an [`io::Error`], so that callers can tell it from a
/// failure to read. The message continues a sentence that starts with the name of what was being copied.
#[derive(Debug, thiserror::Error)]
#[error(
    "it cannot be unpacked in {}: {}. Make room there, or set TMPDIR to another folder",
    std::env::temp_dir().display(),
    self.0
)]
pub struct WriteError(pub io::Error);

impl From<WriteError> for io::Error {
    fn from(error: WriteError) -> Self {
        Self::other(error)
    }
}

struct Root {
    folder: TempDir,
    _lock: File,
}

impl Root {
    fn new() -> io::Result<Self> {
        let folder = private_folder_in(&std::env::temp_dir())?;
        // The lock is taken before the file has its name, or a sweep could come between the two.
        let unnamed = folder.path().join("new");
        let lock = create(&unnamed)?;
        if lock.try_lock().is_ok() {
            fs::rename(unnamed, folder.path().join(LOCK))?;
        }
        Ok(Self { folder, _lock: lock })
    }
}

/// A file or a folder that is removed with this value.
pub struct Temporary {
    path: PathBuf,
    owners: Option<(TempDir, Arc<Root>)>,
}

impl Temporary {
    pub fn folder() -> io::Result<Self> {
        static WATCH: Once = Once::new();
        WATCH.call_once(remove_on_signals);
        let mut current = current_root();
        let root = current.upgrade().map_or_else(|| Root::new().map(Arc::new), Ok).map_err(WriteError)?;
        *current = Arc::downgrade(&root);
        let folder = private_folder_in(root.folder.path()).map_err(WriteError)?;
        Ok(Self { path: folder.path().to_owned(), owners: Some((folder, root)) })
    }

    /// A file of this name that holds `content`.
    pub fn file(name: impl AsRef<Path>, content: impl Read) -> io::Result<Self> {
        let mut temporary = Self::folder()?;
        temporary.path.push(name);
        fill(&mut create(&temporary.path).map_err(WriteError)?, content)?;
        Ok(temporary)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        // A signal must not end the process halfway through the removal.
        let _current = current_root();
        self.owners = None;
    }
}

fn private_folder_in(parent: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(PREFIX).permissions(Permissions::from_mode(0o700)).tempdir_in(parent)
}

/// A new file that only the user can read.
pub fn create(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create_new(true).mode(0o600).open(path)
}

/// Copies all of `content`, and returns its length.
pub fn fill(file: &mut File, mut content: impl Read) -> io::Result<u64> {
    let mut block = Vec::new();
    let mut length = 0;
    while content.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)? > 0 {
        file.write_all(&block).map_err(WriteError)?;
        length += block.len() as u64;
        block.clear();
    }
    Ok(length)
}

fn remove_on_signals() {
    // A signal that `nohup` or a shell has turned off must stay off. Children inherit that, so one that survives the
    // signal tells what only unsafe code could ask directly.
    let is_fatal = |signal: &i32| {
        let status = Command::new("/bin/sh").args(["-c", &format!("kill -{signal} $$")]).env_clear().output();
        !status.is_ok_and(|output| output.status.success())
    };
    let Ok(mut signals) = Signals::new([SIGHUP, SIGINT, SIGTERM].into_iter().filter(is_fatal)) else { return };
    std::thread::spawn(move || {
        for signal in signals.forever() {
            let current = current_root();
            if let Some(root) = current.upgrade() {
                // Under another name, no other thread can add files to it.
                let folder = root.folder.path();
                let renamed = root.folder.path().with_extension("removed");
                let _ = fs::remove_dir_all(if fs::rename(folder, &renamed).is_ok() { &renamed } else { folder });
            }
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}

/// Removes what killed processes have left.
pub fn sweep() {
    for entry in std::env::temp_dir().read_dir().into_iter().flatten().flatten() {
        let is_candidate = entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && entry.file_type().is_ok_and(|kind| kind.is_dir());
        let lock = entry.path().join(LOCK);
        if is_candidate
            && lock.symlink_metadata().is_ok_and(|facts| facts.is_file())
            && File::options().read(true).write(true).open(lock).is_ok_and(|lock| lock.try_lock().is_ok())
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

//! Recovery copies of unsaved notes. Each is a workspace with one more field, in a private folder of its own.
//!
//! The window that has the notes holds a lock on that folder. So a copy without a lock is one whose window has died.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::storage::checked_bytes;
use super::{Error, Run, Workspace, read};
use crate::base::fs::{FolderLock, entries_within, folder_of, write};

const FILE_NAME: &str = "Unsaved notes.warpglass";

/// What a tab needs, beside its notes, to go on where it was.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RecoveryInfo {
    pub title: String,
    /// The workspace that the tab saves to.
    pub workspace: Option<String>,
    /// What that workspace held when the tab last read or wrote it, which is the base of the next merge.
    pub saved_runs: Vec<Option<Run>>,
    pub saved_pairs: Vec<[String; 2]>,
}

#[derive(Serialize, Deserialize)]
struct Contents {
    #[serde(flatten)]
    workspace: Workspace,
    recovery: RecoveryInfo,
}

/// Dropping it leaves the file for the next start.
pub struct RecoveryCopy {
    /// Absolute, and without links.
    path: PathBuf,
    _lock: FolderLock,
}

/// A copy that a window has left behind.
pub struct Recovered {
    pub copy: RecoveryCopy,
    pub info: RecoveryInfo,
    pub annotation_count: usize,
}

impl RecoveryCopy {
    /// Makes a place for a copy in `folder`.
    pub fn new(folder: &Path) -> Result<Self, Error> {
        let create = || -> io::Result<Self> {
            fs::create_dir_all(folder)?;
            let mut builder = tempfile::Builder::new();
            let own = builder.prefix("tab-").permissions(Permissions::from_mode(0o700)).tempdir_in(folder)?.keep();
            Ok(Self { path: own.canonicalize()?.join(FILE_NAME), _lock: FolderLock::acquire(&own)? })
        };
        create().map_err(|error| Error::Write(folder.to_owned(), error))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, workspace: Workspace, recovery: RecoveryInfo) -> Result<(), Error> {
        let bytes = checked_bytes(&Contents { workspace, recovery }).map_err(|cause| cause.about(&self.path))?;
        write(&self.path, &bytes).map_err(|error| Error::Write(self.path.clone(), error))
    }

    /// A copy that cannot be removed is offered again, which loses nothing.
    pub fn remove(self) {
        let _ = fs::remove_dir_all(folder_of(&self.path));
    }
}

impl Recovered {
    /// Takes over the copies in `folder` that no window has. One that cannot be read, as a newer version wrote it,
    /// stays.
    pub fn all_in(folder: &Path) -> Vec<Self> {
        entries_within(folder, 1).filter_map(|own| Self::take_over(&own)).collect()
    }

    fn take_over(folder: &Path) -> Option<Self> {
        let path = folder.canonicalize().ok()?.join(FILE_NAME);
        let copy = RecoveryCopy { _lock: FolderLock::try_acquire(folder).ok()??, path };
        let annotation_count = read(&copy.path).ok()?.runs.iter().map(|run| run.annotations.len()).sum();
        let contents: Contents = serde_json::from_slice(&fs::read(&copy.path).ok()?).ok()?;
        Some(Self { copy, info: contents.recovery, annotation_count })
    }
}

//! A zip archive opens as the folder that it was made from, and a stream as a file.

use std::fs::{DirBuilder, File};
use std::io::{BufReader, Read};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};

use zip::ZipArchive;
use zip::result::ZipError;

use super::stream;
use crate::base::fs::MAX_DEPTH;
use crate::base::fs::temporary::{self, Temporary, WriteError};
use crate::base::limits::{self, Exceeded};
use crate::base::{Metered, Progress};
use crate::import::error::{Cause, Result};

/// The files of an archive, or the copy of a stream. They are removed with this value.
pub struct Unpacked {
    /// What the user called it.
    name: PathBuf,
    stored: Temporary,
}

impl Unpacked {
    /// `None` if `path` can be read where it is.
    pub fn open(path: &Path, progress: &Progress) -> Result<Option<Self>> {
        let copy = stream::copy(path, progress)?;
        let file = copy.as_ref().map_or(path, Temporary::path);
        let stored = if is_zip(file) { Some(Self::unzip(file, progress)?) } else { copy };
        Ok(stored.map(|stored| Self { name: path.to_owned(), stored }))
    }

    fn unzip(path: &Path, progress: &Progress) -> Result<Temporary> {
        let mut archive = ZipArchive::new(BufReader::new(File::open(path)?)).map_err(explain)?;
        Exceeded::Files.check(archive.len(), limits::FILES)?;
        let mut bytes = 0u64;
        for index in 0..archive.len() {
            bytes = bytes.saturating_add(archive.by_index_raw(index).map_err(explain)?.size());
        }
        limits::check_unpacking(path.metadata()?.len(), bytes)?;
        let folder = Temporary::folder()?;
        progress.begin(format!("Unpacking {}", path.file_name().unwrap_or_default().display()), bytes);
        for index in 0..archive.len() {
            let entry = archive.by_index(index).map_err(explain)?;
            // Links are not made, so nothing can be written through one.
            if entry.is_file() {
                let (mut file, stated) = (create(folder.path(), entry.enclosed_name(), index)?, entry.size());
                match temporary::fill(&mut file, Metered::new(entry.take(stated + 1), progress)).map_err(Cause::from) {
                    Ok(length) if length == stated => {}
                    Ok(_) => return Err(damaged("a file is not as long as its entry says")),
                    Err(Cause::Io(error)) => return Err(explain(error.into())),
                    Err(other) => return Err(other),
                }
            }
        }
        Ok(folder)
    }

    pub fn is_archive(&self) -> bool {
        self.path().is_dir()
    }

    pub fn path(&self) -> &Path {
        self.stored.path()
    }

    /// Turns the path of an unpacked file into what the user would call it: `run.zip/rank-0.json`.
    pub fn rename(&self, path: &mut PathBuf) {
        if let Ok(inside) = path.strip_prefix(self.path()) {
            *path = self.name.iter().chain(inside).collect();
        }
    }
}

fn is_zip(path: &Path) -> bool {
    let mut magic = [0; 4];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *b"PK\x03\x04"
}

/// A name that leads out of the folder or too deep into it, is taken, or is none here, gives way to a harmless one.
fn create(folder: &Path, name: Option<PathBuf>, index: usize) -> Result<File> {
    let is_plain = |name: &PathBuf| {
        let stays_inside = name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        stays_inside && name.components().count() <= MAX_DEPTH + 1
    };
    let by_name = name.filter(is_plain).and_then(|name| {
        let path = folder.join(name);
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(path.parent()?)
            .and_then(|()| temporary::create(&path))
            .ok()
    });
    Ok(by_name.map_or_else(|| temporary::create(&folder.join(format!("entry-{index}"))).map_err(WriteError), Ok)?)
}

fn damaged(why: impl std::fmt::Display) -> Cause {
    Cause::Damaged(format!("the zip archive is damaged or cut short ({why})"))
}

fn explain(error: ZipError) -> Cause {
    match error {
        ZipError::Io(error) if error.raw_os_error().is_some() => Cause::Io(error),
        ZipError::Io(_) | ZipError::InvalidArchive(_) => damaged(error),
        _ => Cause::Damaged(format!("the zip archive cannot be read ({error}): unpack it first")),
    }
}

//! A zip archive opens as the folder that it was made from.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Component, Path, PathBuf};

use tempfile::TempDir;
use zip::ZipArchive;
use zip::result::ZipError;

use super::error::{Cause, Result};
use super::input::Metered;
use super::temporary;
use crate::base::fs::MAX_DEPTH;
use crate::model::Progress;
use crate::model::limits::{self, Exceeded};

/// The files of an archive, in a temporary folder that goes when this does.
pub struct Unpacked {
    archive: PathBuf,
    folder: TempDir,
}

impl Unpacked {
    /// `None` if `path` is no zip archive.
    pub fn open(path: &Path, progress: &Progress) -> Result<Option<Self>> {
        if !is_zip(path) {
            return Ok(None);
        }
        let mut archive = ZipArchive::new(BufReader::new(File::open(path)?)).map_err(explain)?;
        Exceeded::Files.check(archive.len(), limits::FILES)?;
        let mut bytes = 0u64;
        for index in 0..archive.len() {
            bytes = bytes.saturating_add(archive.by_index_raw(index).map_err(explain)?.size());
        }
        limits::check_unpacking(path.metadata()?.len(), bytes)?;
        let folder = temporary::folder()?;
        progress.begin(format!("Unpacking {}", path.file_name().unwrap_or_default().display()), bytes);
        for index in 0..archive.len() {
            let entry = archive.by_index(index).map_err(explain)?;
            // Links are not made, so nothing can be written through one.
            if entry.is_file() {
                let (mut file, stated) = (create(folder.path(), entry.enclosed_name(), index)?, entry.size());
                match temporary::fill(&mut file, Metered::new(entry.take(stated + 1), progress)) {
                    Ok(length) if length == stated => {}
                    Ok(_) => return Err(damaged("a file is not as long as its entry says")),
                    Err(Cause::Io(error)) => return Err(explain(error.into())),
                    Err(other) => return Err(other),
                }
            }
        }
        Ok(Some(Self { archive: path.to_owned(), folder }))
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Turns the path of an unpacked file into what the user would call it: `run.zip/rank-0.json`.
    pub fn rename(&self, path: &mut PathBuf) {
        if let Ok(inside) = path.strip_prefix(self.folder()) {
            *path = self.archive.iter().chain(inside).collect();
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
        fs::create_dir_all(path.parent()?).and_then(|()| File::create_new(&path)).ok()
    });
    by_name.map_or_else(|| File::create_new(folder.join(format!("entry-{index}"))).map_err(Cause::Temporary), Ok)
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

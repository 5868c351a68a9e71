//! Lists the files under a folder. Everything that reads, fingerprints, watches or protects a folder sees this list.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// How many levels of folders are entered below the one that was named.
pub const MAX_DEPTH: usize = 64;

/// A folder or link whose content is not in the list.
#[derive(Debug)]
pub struct Skipped {
    pub path: PathBuf,
    pub because: SkippedBecause,
}

#[derive(Debug, thiserror::Error)]
pub enum SkippedBecause {
    #[error("it lies deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    #[error("it cannot be read ({})", .0.kind())]
    Unreadable(io::Error),
}

/// The plain files under `folder` at any depth, with `rank2` before `rank10` and hidden names left out.
/// Links are followed, and a folder that several of them lead to is entered once.
pub fn walk(folder: &Path) -> impl Iterator<Item = Result<PathBuf, Skipped>> + use<> {
    let mut entered = HashSet::new();
    let is_new = move |entry: &DirEntry| {
        !entry.file_type().is_dir() || entry.metadata().map_or(true, |it| entered.insert((it.dev(), it.ino())))
    };
    entries(folder, MAX_DEPTH + 1, is_new).filter_map(|entry| match entry {
        Ok(entry) if entry.file_type().is_file() => Some(Ok(entry.into_path())),
        Ok(entry) if entry.file_type().is_dir() && entry.depth() > MAX_DEPTH => {
            Some(Err(Skipped { path: entry.into_path(), because: SkippedBecause::TooDeep }))
        }
        Ok(_) => None,
        Err(error) => {
            let path = error.path()?.to_owned();
            // The only error without an I/O cause is a link back to a folder that is being listed anyway.
            let because = SkippedBecause::Unreadable(error.into_io_error()?);
            (!is_hidden(&path)).then_some(Err(Skipped { path, because }))
        }
    })
}

/// The readable plain files directly in `folder`, in the order of [`walk`].
pub fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder, 1, |_| true).flatten().filter(|entry| entry.file_type().is_file()).map(DirEntry::into_path)
}

fn entries<F: FnMut(&DirEntry) -> bool>(
    folder: &Path,
    depth: usize,
    mut is_wanted: F,
) -> impl Iterator<Item = walkdir::Result<DirEntry>> + use<F> {
    let walk = WalkDir::new(folder).follow_links(true).max_depth(depth).sort_by(natural_order);
    walk.into_iter().filter_entry(move |entry| (entry.depth() == 0 || !is_hidden(entry.path())) && is_wanted(entry))
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Orders names so that a longer run of digits is the greater.
fn natural_order(a: &DirEntry, b: &DirEntry) -> Ordering {
    fn key(entry: &DirEntry) -> impl Iterator<Item = (usize, &[u8])> {
        let runs = entry.file_name().as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run))
    }
    key(a).cmp(key(b))
}

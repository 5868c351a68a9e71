//! Finds this machine's copy of a source file that a profile or a dump names by its path on another.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use crate::base::fs;
use crate::import::parse::delimited::decode;

/// No source file is this long; the limit keeps a wrong path from filling the memory.
const MAX_BYTES: u64 = 16 << 20;
/// Keeps the search short when the folder is a whole disk.
const MAX_FILES: usize = 200_000;

/// The file under `folder` whose path ends most like the `recorded` one, which may be a Windows path. Of equally
/// good ones, it is the least deep.
pub fn locate(folder: &Path, recorded: &str) -> Option<PathBuf> {
    let names: Vec<&str> = recorded.rsplit(['/', '\\']).filter(|name| !matches!(*name, "" | "." | "..")).collect();
    let likeness = |path: &Path| path.iter().rev().zip(&names).take_while(|(ours, theirs)| ours == *theirs).count();
    // The walk goes into the depth first, and may give up before it comes back to the files at the top.
    let files = fs::files_in(folder).chain(fs::walk(folder).take(MAX_FILES).flatten());
    files.filter(|path| likeness(path) > 0).min_by_key(|path| (Reverse(likeness(path)), path.components().count()))
}

/// `None` for what is no plain file of a sensible size.
pub fn read(path: &Path) -> Option<String> {
    // The files of /proc claim to be empty, and reading some of them never ends.
    path.metadata().ok().filter(|file| file.is_file() && (1..=MAX_BYTES).contains(&file.len()))?;
    Some(decode(&std::fs::read(path).ok()?))
}

/// The text of the file that [`locate`] finds.
pub fn find(folder: &Path, recorded: &str) -> Option<String> {
    read(&locate(folder, recorded)?)
}

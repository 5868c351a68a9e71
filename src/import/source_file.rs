//! Finds this machine's copy of a source file that a profile or a dump names by its path on another.

use std::collections::VecDeque;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use super::text::decode;

/// No source file is this long; the limit keeps a wrong path from filling the memory.
const MOST_BYTES: u64 = 16 << 20;
/// Keeps the search short when the folder is a whole disk.
const MOST_FOLDERS: usize = 5000;

/// The file under `folder` whose path ends most like the `recorded` one, which may be a Windows path. Of equally
/// good ones, it is the least deep.
pub fn locate(folder: &Path, recorded: &str) -> Option<PathBuf> {
    let names: Vec<&str> = recorded.rsplit(['/', '\\']).filter(|name| !matches!(*name, "" | "." | "..")).collect();
    let likeness = |path: &Path| path.iter().rev().zip(&names).take_while(|(ours, theirs)| ours == *theirs).count();
    let (mut best, mut folders) = (None::<(usize, PathBuf)>, VecDeque::from([folder.to_owned()]));
    for _ in 0..MOST_FOLDERS {
        let Some(folder) = folders.pop_front() else { break };
        let mut entries: Vec<DirEntry> = folder.read_dir().into_iter().flatten().flatten().collect();
        entries.sort_by_cached_key(DirEntry::file_name);
        for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push_back(path);
            } else if likeness(&path) > best.as_ref().map_or(0, |best| best.0) {
                best = Some((likeness(&path), path));
            }
        }
    }
    best.map(|best| best.1)
}

/// `None` for what is no plain file of a sensible size.
pub fn read(path: &Path) -> Option<String> {
    // The files of /proc claim to be empty, and reading some of them never ends.
    path.metadata().ok().filter(|file| file.is_file() && (1..=MOST_BYTES).contains(&file.len()))?;
    Some(decode(&std::fs::read(path).ok()?))
}

/// The text of the file that [`locate`] finds.
pub fn find(folder: &Path, recorded: &str) -> Option<String> {
    read(&locate(folder, recorded)?)
}

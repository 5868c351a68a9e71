//! Tells a trace from others without reading all of it. The recipe is part of the format, and can never change.

use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use flate2::Crc;

use super::{Fingerprint, has_extension};
use crate::import::split_part;
use crate::model::Progress;
use crate::remote::Location;

const BLOCK_BYTES: u64 = 1 << 16;
const BLOCKS: u64 = 256;
const FOLDER_DEPTH: usize = 4;
/// A folder with more has no fingerprint.
const MOST_ENTRIES: usize = 50_000;

/// One for each name of a run, where one could be taken.
pub type Fingerprints = Vec<Option<Fingerprint>>;

/// Of a plain file or a folder.
pub fn fingerprint(path: &Path, progress: &Progress) -> io::Result<Fingerprint> {
    let (mut crc, mut bytes, folder) = (Crc::new(), 0u64, path.is_dir());
    if folder {
        for (name, _) in files_in(path, u64::MAX)? {
            progress.check().map_err(io::Error::other)?;
            crc.update(name.as_os_str().as_bytes());
            crc.update(&[0]);
            bytes = bytes.saturating_add(sample(&path.join(name), &mut crc)?);
        }
    } else {
        bytes = sample(path, &mut crc)?;
    }
    Ok(Fingerprint { folder, bytes, crc32: crc.sum() })
}

/// That of a name on a host is taken from its copy on this machine.
pub fn fingerprints(names: &[PathBuf], copies: &[PathBuf], progress: &Progress) -> Fingerprints {
    let of = |(name, copy): (&PathBuf, &PathBuf)| match Location::parse(name).ok()? {
        None => fingerprint(&split_part(name).0, progress).ok(),
        // The copy of a report is an export, which differs each time that it is made.
        Some(_) if name.extension().is_some_and(|extension| extension == "nsys-rep") => None,
        Some(_) => fingerprint(&split_part(copy).0, progress).ok(),
    };
    names.iter().zip(copies).map(of).collect()
}

/// Whether `path` has this fingerprint. Nothing is read of what has another size.
pub(super) fn matches(path: &Path, wanted: Fingerprint, progress: &Progress) -> bool {
    let bytes = match path.metadata() {
        Ok(facts) if facts.is_dir() != wanted.folder => None,
        Ok(facts) if facts.is_dir() => files_in(path, wanted.bytes).ok().map(|all| all.iter().map(|file| file.1).sum()),
        facts => facts.ok().map(|facts| facts.len()),
    };
    bytes == Some(wanted.bytes) && fingerprint(path, progress).is_ok_and(|found| found == wanted)
}

/// Adds all of a small file to `crc`, and evenly spread blocks of a large one. Returns the file's size.
fn sample(path: &Path, crc: &mut Crc) -> io::Result<u64> {
    let facts = path.metadata()?;
    if !facts.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    let (file, size, mut block) = (File::open(path)?, facts.len(), vec![0; BLOCK_BYTES as usize]);
    let start_of = |number: u64| match size <= BLOCKS * BLOCK_BYTES {
        true => number * BLOCK_BYTES,
        false => (u128::from(number) * u128::from(size - BLOCK_BYTES) / u128::from(BLOCKS - 1)) as u64,
    };
    for start in (0..BLOCKS).map(start_of).take_while(|&start| start < size) {
        let block = &mut block[..BLOCK_BYTES.min(size - start) as usize];
        file.read_exact_at(block, start)?;
        crc.update(block);
    }
    Ok(size)
}

/// The paths from `folder` and the sizes of the files that count, in order. Gives up past `most_bytes`.
fn files_in(folder: &Path, most_bytes: u64) -> io::Result<Vec<(PathBuf, u64)>> {
    let too_much = || io::Error::other("the folder holds too much");
    let (mut files, mut queue, mut entries, mut room) = (Vec::new(), vec![PathBuf::new()], 0, most_bytes);
    while let Some(inner) = queue.pop() {
        for entry in folder.join(&inner).read_dir()? {
            let entry = entry?;
            let name = inner.join(entry.file_name());
            entries += 1;
            if entries > MOST_ENTRIES {
                return Err(too_much());
            } else if entry.file_name().as_bytes().starts_with(b".") {
                continue;
            }
            if let Some(facts) = entry.path().metadata().ok().filter(|facts| facts.is_file() && !has_extension(&name)) {
                room = room.checked_sub(facts.len()).ok_or_else(too_much)?;
                files.push((name, facts.len()));
            } else if entry.file_type()?.is_dir() && inner.components().count() < FOLDER_DEPTH {
                queue.push(name);
            }
        }
    }
    files.sort_by(|a, b| a.0.as_os_str().as_bytes().cmp(b.0.as_os_str().as_bytes()));
    Ok(files)
}

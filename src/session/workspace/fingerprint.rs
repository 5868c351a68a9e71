//! Tells a trace from others by samples of it. The recipe is part of the format, and can never change.

use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use flate2::Crc;

use super::checksum::whole_crc32;
use super::{Fingerprint, has_extension};
use crate::base::fs::{entries_within, folder_of};
use crate::base::{Progress, cache};
use crate::import::split_recording_name;
use crate::model::Trace;
use crate::remote::Location;

const BLOCK_BYTES: u64 = 1 << 16;
const BLOCKS: u64 = 256;
const FOLDER_DEPTH: usize = 4;
/// A folder with more has no fingerprint.
const MAX_FILES: usize = 50_000;

/// A fingerprint for each name of a run, where one could be taken.
pub type Fingerprints = Vec<Option<Fingerprint>>;

/// The fingerprint of a plain file or a folder, without the checksum of the whole.
pub fn fingerprint(path: &Path, progress: &Progress) -> io::Result<Fingerprint> {
    let mut crc = Crc::new();
    let mut bytes = 0u64;
    let folder = path.is_dir();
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
    Ok(Fingerprint { folder, bytes, crc32: crc.sum(), whole_crc32: None })
}

/// The fingerprints of the names that `trace` was read from. That of a name on a host is taken from its copy on this
/// machine.
pub fn fingerprints(names: &[PathBuf], copies: &[PathBuf], trace: &Trace, progress: &Progress) -> Fingerprints {
    let of = |(name, copy): (&PathBuf, &PathBuf)| {
        let (path, _) = match Location::parse(name).ok()? {
            None => split_recording_name(name),
            // The copy of a report is an export, which differs each time that it is made.
            Some(_) if name.extension().is_some_and(|extension| extension == "nsys-rep") => return None,
            Some(_) => split_recording_name(copy),
        };
        let sampled = fingerprint(&path, progress).ok()?;
        let whole =
            cache::part(trace.cache.as_ref(), &format!("{name:?} {sampled:?}"), || whole_crc32(&path, trace, progress));
        Some(Fingerprint { whole_crc32: whole.ok(), ..sampled })
    };
    names.iter().zip(copies).map(of).collect()
}

/// Whether `path` has the samples of this fingerprint. Nothing is read of what has another size.
pub(super) fn matches(path: &Path, wanted: Fingerprint, progress: &Progress) -> bool {
    let bytes = match path.metadata() {
        Ok(facts) if facts.is_dir() != wanted.folder => None,
        Ok(facts) if facts.is_dir() => files_in(path, wanted.bytes).ok().map(|all| all.iter().map(|file| file.1).sum()),
        facts => facts.ok().map(|facts| facts.len()),
    };
    bytes == Some(wanted.bytes) && fingerprint(path, progress).is_ok_and(|found| found.agrees_with(wanted))
}

/// Adds all of a small file to `crc`, and evenly spread blocks of a large one. Returns the file's size.
fn sample(path: &Path, crc: &mut Crc) -> io::Result<u64> {
    let facts = path.metadata()?;
    if !facts.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    let file = File::open(path)?;
    let size = facts.len();
    let mut block = vec![0; BLOCK_BYTES as usize];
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

/// The paths from `folder` and the sizes of the files that count, in order. Gives up past `max_bytes`.
fn files_in(folder: &Path, max_bytes: u64) -> io::Result<Vec<(PathBuf, u64)>> {
    let too_much = || io::Error::other("the folder holds too much");
    let folder = folder.canonicalize()?;
    let mut files = Vec::new();
    let mut room = max_bytes;
    for path in entries_within(&folder, FOLDER_DEPTH + 1).filter(|path| !has_extension(path)) {
        let Some(facts) = path.metadata().ok().filter(|facts| facts.is_file()) else { continue };
        // The recipe follows a link to a file, but none to a folder.
        if folder_of(&path).canonicalize()? != folder_of(&path) {
            continue;
        }
        if files.len() == MAX_FILES {
            return Err(too_much());
        }
        room = room.checked_sub(facts.len()).ok_or_else(too_much)?;
        files.push((path.strip_prefix(&folder).map_err(io::Error::other)?.to_owned(), facts.len()));
    }
    files.sort_by(|a, b| a.0.as_os_str().as_bytes().cmp(b.0.as_os_str().as_bytes()));
    Ok(files)
}

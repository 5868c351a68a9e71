//! One value in one file: its arrays as they are in memory, then the rest of it, then a trailer that vouches for both.
//!
//! A file is written whole, renamed into place and never changed. It is not synced, as the checksum shows what a crash has lost.
#![allow(unsafe_code, reason = "maps our own cache file")]

use std::cell::RefCell;
use std::fs::{File, Permissions};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use crc32fast::Hasher;
use memmap2::Mmap;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempPath;

use super::folder::KEY_DIGITS;
use super::{Folder, Key, shared};
use crate::base::fs::most_bytes;
use crate::base::{Progress, memory};

pub(super) const ALIGNMENT: usize = 8;
/// So much is summed and then written, while the processor still has it at hand. Linux can map that as one huge page.
const WRITE_BYTES: usize = 2 << 20;
const CHECK_BYTES: usize = 4 << 20;
const PRIVATE: u32 = 0o600;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Trailer {
    /// Says of what, and by which build, the value was worked out.
    state: [u8; KEY_DIGITS],
    /// Where the arrays end.
    rest: u64,
}

// Serde passes no context to the values that it visits, so the file in hand is the thread's.
thread_local! {
    static WRITER: RefCell<Option<Writer>> = const { RefCell::new(None) };
    static MAPPING: RefCell<Option<Arc<Mmap>>> = const { RefCell::new(None) };
}

struct Writer {
    out: BufWriter<File>,
    draft: TempPath,
    checksum: Hasher,
    length: u64,
    limit: u64,
    /// The length at which the disk is full.
    room: u64,
    progress: Progress,
}

impl Writer {
    /// Returns where the bytes start.
    fn append(&mut self, bytes: &[u8]) -> io::Result<u64> {
        let start = self.length.next_multiple_of(ALIGNMENT as u64);
        let padding = &[0; ALIGNMENT][..(start - self.length) as usize];
        self.length = start + bytes.len() as u64;
        let needed = self.length + size_of::<u32>() as u64;
        if start == 0 && needed <= self.limit && self.begin_with_scratch_file(bytes).is_some() {
            return Ok(start);
        } else if needed > self.limit.min(self.room) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        #[cfg(target_os = "linux")]
        if bytes.len() > WRITE_BYTES {
            // Taking the blocks at once saves a third of the time. A disk that cannot do that still takes the bytes.
            _ = rustix::fs::fallocate(
                self.out.get_ref(),
                rustix::fs::FallocateFlags::empty(),
                start,
                bytes.len() as u64,
            );
        }
        for chunk in [padding].into_iter().chain(bytes.chunks(WRITE_BYTES)) {
            self.progress.advance(chunk.len() as u64)?;
            self.checksum.update(chunk);
            self.out.write_all(chunk)?;
        }
        Ok(start)
    }

    /// An array that is on the disk already need not be written again. Only Linux can give a name to an open file.
    fn begin_with_scratch_file(&mut self, bytes: &[u8]) -> Option<()> {
        let mut file = memory::scratch_file_of(bytes).filter(|_| cfg!(target_os = "linux"))?;
        // If it is longer, an earlier attempt has added to it.
        file.seek(SeekFrom::End(0)).ok().filter(|&length| length == bytes.len() as u64)?;
        file.set_permissions(Permissions::from_mode(PRIVATE)).ok()?;
        let room = most_bytes(&file).ok()?;
        // Not in parallel: a task that this thread took up meanwhile could want its writer.
        let (mut checksum, path) = (Hasher::new(), self.draft.with_file_name(Key::unique().file_name()));
        for chunk in bytes.chunks(CHECK_BYTES) {
            self.progress.advance(chunk.len() as u64).ok()?;
            checksum.update(chunk);
        }
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{AtFlags, CWD, linkat};
            let open_file = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file));
            linkat(CWD, open_file, CWD, &path, AtFlags::SYMLINK_FOLLOW).ok()?;
        }
        self.draft = TempPath::try_from_path(path).ok()?;
        (self.out, self.checksum, self.room) = (BufWriter::new(file), checksum, room);
        Some(())
    }
}

/// Adds an array to the file that this thread is writing, and returns where it starts.
pub(super) fn append(bytes: &[u8]) -> io::Result<u64> {
    WRITER.with_borrow_mut(|writer| writer.as_mut().ok_or(io::ErrorKind::Unsupported)?.append(bytes))
}

/// The file that this thread is reading.
pub(super) fn mapping() -> Option<Arc<Mmap>> {
    MAPPING.with_borrow(Clone::clone)
}

/// Writes a file of at most `limit` bytes. Returns the value as it is mapped from that, and the file's length.
pub(super) fn write<T: Serialize + DeserializeOwned>(
    folder: &Folder,
    [name, state]: [&Key; 2],
    value: &T,
    limit: u64,
    progress: &Progress,
) -> io::Result<(T, u64)> {
    folder.create()?;
    // With a name like any other, what a killed process leaves is trimmed like any other.
    let draft = folder.path(&Key::unique());
    let file = File::options().read(true).write(true).create_new(true).mode(PRIVATE).open(&draft)?;
    let draft = TempPath::try_from_path(draft)?;
    let (room, out) = (most_bytes(&file)?, BufWriter::with_capacity(1 << 16, file));
    WRITER.set(Some(Writer {
        out,
        draft,
        checksum: Hasher::new(),
        length: 0,
        limit,
        room,
        progress: progress.clone(),
    }));
    let rest = shared::within_file(|| postcard::to_stdvec(value));
    let mut writer = WRITER.take().ok_or(io::ErrorKind::Unsupported)?;
    let rest = writer.append(&rest.map_err(io::Error::other)?)?;
    let state = state.file_name().as_bytes().try_into().map_err(io::Error::other)?;
    writer.append(bytemuck::bytes_of(&Trailer { state, rest }))?;
    writer.out.write_all(&writer.checksum.finalize().to_le_bytes())?;
    let file = writer.out.into_inner()?;
    let mapping = map(&file)?;
    let (length, value) = (mapping.len() as u64, decode(mapping).ok_or(io::ErrorKind::InvalidData)?);
    // A rename over a file makes ext4 write all of the new one out first.
    let _ = std::fs::remove_file(folder.path(name));
    writer.draft.persist(folder.path(name))?;
    folder.trim();
    Ok((value, length))
}

/// The value and the file's length. `None` if the file is missing, of another `state`, cut or corrupted.
pub(super) fn read<T: DeserializeOwned>(
    folder: &Folder,
    [name, state]: [&Key; 2],
    progress: &Progress,
) -> Option<(T, u64)> {
    let file = folder.open(name).ok()?;
    // What another user could have written is not taken for values in memory.
    file.metadata().ok().filter(|facts| facts.is_file() && facts.uid() == rustix::process::geteuid().as_raw())?;
    let mapping = map(&file).ok()?;
    let (summed, stated) = mapping.split_last_chunk()?;
    if trailer(&mapping)?.state != state.file_name().as_bytes() {
        return None;
    }
    if checksum(summed, progress)?.finalize().to_le_bytes() != *stated {
        return None;
    }
    let length = mapping.len() as u64;
    Some((decode(mapping)?, length))
}

/// `None` if the job is cancelled.
fn checksum(bytes: &[u8], progress: &Progress) -> Option<Hasher> {
    let sum = |chunk: &[u8]| {
        progress.check().ok()?;
        let mut sum = Hasher::new();
        sum.update(chunk);
        Some(sum)
    };
    let join = |mut first: Hasher, second: Hasher| {
        first.combine(&second);
        Some(first)
    };
    bytes.par_chunks(CHECK_BYTES).map(sum).try_reduce(Hasher::new, join)
}

fn map(file: &File) -> io::Result<Arc<Mmap>> {
    // SAFETY: the file is private to the user, and Warpglass replaces or removes it but never writes into it.
    unsafe { Mmap::map(file) }.map(Arc::new)
}

fn trailer(file: &[u8]) -> Option<Trailer> {
    let start = file.len().checked_sub(size_of::<Trailer>() + size_of::<u32>())?;
    Some(bytemuck::pod_read_unaligned(&file[start..][..size_of::<Trailer>()]))
}

fn decode<T: DeserializeOwned>(mapping: Arc<Mmap>) -> Option<T> {
    let rest = mapping.get(trailer(&mapping)?.rest as usize..)?;
    MAPPING.set(Some(Arc::clone(&mapping)));
    let value = shared::within_file(|| postcard::from_bytes(rest));
    MAPPING.set(None);
    value.ok()
}

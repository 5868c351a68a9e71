//! The program's allocator. A large block that would take the heap past its limit is a mapping of a scratch file, which
//! the system can write out and drop. So a run, and all that is worked out from it, may be larger than memory.
#![allow(unsafe_code, reason = "maps our own files in the cache's folder, as an allocator, which is an unsafe trait")]
#![cfg_attr(test, allow(dead_code, reason = "that build has no allocator of its own"))]

use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use memmap2::{MmapOptions, MmapRaw};

use super::heap::ask_for_huge_pages;
use crate::base::fs::{create_private_folder, failure_reason, most_bytes};
use crate::base::lock;

/// Smaller blocks are neither counted nor spilled. All that this module allocates itself is smaller.
const LARGE_BYTES: usize = 128 << 10;
/// From this size on a block keeps its file open, so that it can grow without a copy. File descriptors are few.
const GROWING_BYTES: usize = 32 << 20;
/// The alignment that every mapping has.
pub(super) const PAGE_BYTES: usize = 4096;

/// The large blocks on the heap, and what they may come to.
static HEAP_BYTES: AtomicUsize = AtomicUsize::new(0);
static HEAP_LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);
static FOLDER: Mutex<Option<PathBuf>> = Mutex::new(None);
/// By address.
static SPILLED: Mutex<BTreeMap<usize, Scratch>> = Mutex::new(BTreeMap::new());

// With a filter, cargo builds the library as a test too, and links it with its own copy for the tests.
#[cfg(not(test))]
#[global_allocator]
static ALLOCATOR: Spilling = Spilling;

/// From now on, what would take the heap past `heap_bytes` goes to files in `folder`.
pub(super) fn configure(folder: PathBuf, heap_bytes: u64) {
    *lock(&FOLDER) = Some(folder);
    HEAP_LIMIT.store(heap_bytes as usize, Relaxed);
}

/// The large blocks that are on the heap.
pub(super) fn heap_bytes() -> u64 {
    HEAP_BYTES.load(Relaxed) as u64
}

pub(super) fn folder() -> Option<PathBuf> {
    lock(&FOLDER).clone()
}

/// How much more the scratch files can take.
pub(super) fn disk_bytes() -> io::Result<u64> {
    let file = unnamed_file()?;
    reserve(&file, 0, PAGE_BYTES)?;
    most_bytes(&file)
}

/// Whether the block that begins here is in a scratch file.
pub(super) fn is_spilled(block: *const u8) -> bool {
    lock(&SPILLED).contains_key(&block.addr())
}

/// The scratch file that holds these bytes and no others. The caller may add to it, and give it a name.
pub fn scratch_file_of(block: &[u8]) -> Option<File> {
    let spilled = lock(&SPILLED);
    spilled.get(&block.as_ptr().addr()).filter(|scratch| scratch.length == block.len())?.file.as_ref()?.try_clone().ok()
}

/// No other process can open it, and it goes with this one, however that ends.
fn unnamed_file() -> io::Result<File> {
    let folder = folder().ok_or(io::ErrorKind::NotFound)?;
    create_private_folder(&folder)?;
    tempfile::tempfile_in(folder)
}

/// Takes the disk's blocks now, as a write to a mapping that finds the disk full kills the process.
fn reserve(file: &File, from: usize, to: usize) -> io::Result<()> {
    if to as u64 > most_bytes(file)? {
        return Err(io::ErrorKind::StorageFull.into());
    }
    // APFS writes to new blocks whatever was set aside, and would set the whole length aside at each growth.
    if cfg!(target_os = "macos") {
        return file.set_len(to as u64);
    }
    Ok(rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), from as u64, (to - from) as u64)?)
}

struct Scratch {
    mapping: MmapRaw,
    /// Of the file, which can be less than is mapped.
    length: usize,
    file: Option<File>,
}

impl Scratch {
    /// Maps `file`, which has `length` bytes, after it has grown to `bytes`. What is added is zero.
    fn of(file: File, length: usize, bytes: usize) -> io::Result<Self> {
        reserve(&file, length, bytes)?;
        let mapping = MmapOptions::new().len(bytes).map_raw(&file)?;
        Ok(Self { mapping, length: bytes, file: (bytes >= GROWING_BYTES).then_some(file) })
    }

    fn hand_out(self) -> *mut u8 {
        let block = self.mapping.as_mut_ptr();
        lock(&SPILLED).insert(block.addr(), self);
        block
    }

    fn take_back(block: *mut u8) -> Option<Self> {
        lock(&SPILLED).remove(&block.addr())
    }
}

/// A block may take half of what is left, so that the largest go first and the many passing ones always find room.
fn fits_heap(bytes: usize) -> bool {
    bytes <= HEAP_LIMIT.load(Relaxed).saturating_sub(HEAP_BYTES.load(Relaxed)) / 2
}

/// Each of the heap and the disk is tried where the other cannot take a block.
fn large_block(layout: Layout, on_heap: impl FnOnce() -> *mut u8) -> *mut u8 {
    let on_disk = || match layout.align() {
        ..=PAGE_BYTES => Scratch::of(unnamed_file()?, 0, layout.size()).map(Scratch::hand_out),
        _ => Err(io::ErrorKind::Unsupported.into()),
    };
    if !fits_heap(layout.size())
        && let Ok(block) = on_disk()
    {
        return block;
    }
    let block = on_heap();
    if !block.is_null() {
        HEAP_BYTES.fetch_add(layout.size(), Relaxed);
        ask_for_huge_pages(block, layout.size());
        return block;
    }
    on_disk().unwrap_or_else(|error| {
        // The caller is about to end the process, and knows no cause.
        let (folder, why) = (folder().unwrap_or_default(), failure_reason(&error));
        _ = writeln!(
            io::stderr(),
            "warpglass: memory has run out, and the cache, {}, cannot take more: {why}",
            folder.display()
        );
        block
    })
}

/// A large block that has the new size without a copy by this module, if there can be one.
///
/// # Safety
/// As for [`GlobalAlloc::realloc`].
unsafe fn resized(block: *mut u8, layout: Layout, bytes: usize) -> Option<*mut u8> {
    let Some(mut old) = Scratch::take_back(block) else {
        if bytes > layout.size() && !fits_heap(bytes) && disk_bytes().is_ok_and(|spare| spare >= bytes as u64) {
            return None;
        }
        // SAFETY: a block that is not spilled came from the system's allocator.
        let moved = unsafe { System.realloc(block, layout, bytes) };
        if moved.is_null() {
            return None;
        }
        HEAP_BYTES.fetch_add(bytes.wrapping_sub(layout.size()), Relaxed);
        ask_for_huge_pages(moved, bytes);
        return Some(moved);
    };
    let length = old.length;
    if bytes <= length {
        // A block that shrinks is mostly done with growing.
        if old.file.take().is_some_and(|file| file.set_len(bytes as u64).is_ok()) {
            old.length = bytes;
        }
        return Some(old.hand_out());
    }
    let grown = old.file.as_ref().and_then(|file| Scratch::of(file.try_clone().ok()?, length, bytes).ok());
    if grown.is_none() {
        old.hand_out();
    }
    grown.map(Scratch::hand_out)
}

struct Spilling;

// SAFETY: a block is the system allocator's, or a whole mapping that is aligned to a page, starts out zero, and lasts until it
// is given back. Nothing else changes it: its file has no name, unless the cache has taken it over and only adds to it. Nothing here panics.
unsafe impl GlobalAlloc for Spilling {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        let on_heap = || unsafe { System.alloc(layout) };
        if layout.size() < LARGE_BYTES { on_heap() } else { large_block(layout, on_heap) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        let on_heap = || unsafe { System.alloc_zeroed(layout) };
        if layout.size() < LARGE_BYTES { on_heap() } else { large_block(layout, on_heap) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if layout.size() >= LARGE_BYTES {
            if Scratch::take_back(block).is_some() {
                return;
            }
            HEAP_BYTES.fetch_sub(layout.size(), Relaxed);
        }
        // SAFETY: a block that is not spilled came from the system's allocator.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: the caller promises that the block is ours, and that the new size makes a layout. A small block is always
        // the system's. What is copied lies within both blocks.
        unsafe {
            if layout.size().max(bytes) < LARGE_BYTES {
                return System.realloc(block, layout, bytes);
            } else if layout.size().min(bytes) >= LARGE_BYTES
                && let Some(resized) = resized(block, layout, bytes)
            {
                return resized;
            }
            let copy = self.alloc(Layout::from_size_align_unchecked(bytes, layout.align()));
            if !copy.is_null() {
                copy.copy_from_nonoverlapping(block, layout.size().min(bytes));
                self.dealloc(block, layout);
            }
            copy
        }
    }
}

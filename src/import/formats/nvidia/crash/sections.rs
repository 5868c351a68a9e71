//! A core dump's sections, read one at a time so that the GPU's memory is never touched.
//!
//! A dump is a little-endian ELF64 core file. Its tables form a tree: a section's `sh_link` is its parent table and its
//! `sh_info` the row in that. Rows grow with new drivers, so they are stepped through by `sh_entsize`. The list of
//! sections comes last. It is read here and not by an ELF library, so that a part of it can still be used.

use std::cell::Cell;
use std::fs::File;
use std::os::unix::fs::FileExt;

use crate::base::{Progress, units};
use crate::import::error::{Cause, Result};

const HEADER_BYTES: u64 = 64;
const STRING_TABLE: u32 = 3;

/// A section's type, less 0x80000000.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Registers = 5,
    /// A module's code, with the addresses that it had in the run.
    Image = 7,
    Backtrace = 8,
    Devices = 9,
    Contexts = 10,
    Multiprocessors = 11,
    Grids = 12,
    Blocks = 13,
    Warps = 14,
    Lanes = 15,
    Modules = 16,
    Predicates = 17,
    Arguments = 18,
    UniformRegisters = 19,
    Metadata = 22,
}

/// A core file (type 4) for a CUDA GPU (machine 190).
pub fn is_dump(head: &[u8]) -> bool {
    head.starts_with(b"\x7fELF\x02\x01") && head.get(16..20) == Some(&[4, 0, 190, 0])
}

/// Packed fields. One that lies past the end, as in an older driver's shorter row, is 0.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [u8]);

impl Fields<'_> {
    fn bytes<const N: usize>(self, at: usize) -> [u8; N] {
        self.0.get(at..).and_then(<[u8]>::first_chunk).copied().unwrap_or([0; N])
    }

    pub fn u16(self, at: usize) -> u16 {
        u16::from_le_bytes(self.bytes(at))
    }

    pub fn u32(self, at: usize) -> u32 {
        u32::from_le_bytes(self.bytes(at))
    }

    pub fn u64(self, at: usize) -> u64 {
        u64::from_le_bytes(self.bytes(at))
    }

    pub fn triple(self, at: usize) -> [u32; 3] {
        [at, at + 4, at + 8].map(|at| self.u32(at))
    }
}

/// A row of a table, as its children name it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Parent {
    table: u32,
    row: u32,
}

impl Parent {
    /// The parent of the table of devices.
    pub const ROOT: Self = Self { table: 0, row: 0 };
}

#[derive(Clone, Copy)]
pub struct Section {
    parent: Parent,
    section_type: u32,
    index: u32,
    row_bytes: u32,
    pub offset: u64,
    pub size: u64,
}

#[derive(Default)]
pub struct Table {
    index: u32,
    row_bytes: usize,
    pub bytes: Vec<u8>,
}

impl Table {
    pub fn rows(&self) -> impl Iterator<Item = (Parent, Fields<'_>)> {
        // No row is shorter than an address; a table that claims so is damaged and has none.
        let rows = (self.row_bytes >= 8).then(|| self.bytes.chunks_exact(self.row_bytes));
        rows.into_iter().flatten().zip(0..).map(|(fields, row)| (Parent { table: self.index, row }, Fields(fields)))
    }

    pub fn words(&self) -> Vec<u32> {
        self.bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    }
}

pub struct Sections<'a> {
    pub file: &'a File,
    progress: &'a Progress,
    length: u64,
    /// Sorted by parent and type.
    list: Vec<Section>,
    strings: Vec<u8>,
    /// Sections do not overlap, so no more can be read than the file holds.
    unread_bytes: Cell<u64>,
    /// Sections that lie, or are listed, past the end of the file.
    pub lost: Cell<u64>,
}

impl<'a> Sections<'a> {
    pub fn open(file: &'a File, head: &[u8], progress: &'a Progress) -> Result<Self> {
        let (length, head) = (file.metadata()?.len(), Fields(head));
        let start = head.u64(40);
        let budget = length.saturating_sub(start) / HEADER_BYTES;
        if start == 0 || budget < 2 {
            return Err(cut_short(length, start));
        }
        let mut first = [0; HEADER_BYTES as usize];
        file.read_exact_at(&mut first, start)?;
        // A count that does not fit the file's header stands in the first section's.
        let count = if head.u16(60) == 0 { Fields(&first).u64(32) } else { head.u16(60).into() };
        let (unread_bytes, lost) = (Cell::new(length), Cell::new(count.saturating_sub(budget)));
        let mut list = read_list(file, start, count.min(budget), progress)?;
        // The names of devices are in the first table of strings, and those of sections in the second.
        let strings = list.iter().find(|section| section.section_type == STRING_TABLE).copied();
        list.sort_by_key(|section| (section.parent, section.section_type));
        let mut sections = Self { file, progress, length, list, strings: Vec::new(), unread_bytes, lost };
        sections.strings = sections.read(strings.as_ref())?.bytes;
        progress.begin("Reading warps", 0);
        Ok(sections)
    }

    pub fn find(&self, parent: Parent, kind: Kind) -> Option<&Section> {
        let key = (parent, 0x8000_0000 + kind as u32);
        let position = self.list.binary_search_by_key(&key, |section| (section.parent, section.section_type));
        position.ok().map(|position| &self.list[position])
    }

    /// Empty if the dump has no such section.
    pub fn table(&self, parent: Parent, kind: Kind) -> Result<Table> {
        self.read(self.find(parent, kind))
    }

    pub fn is_whole(&self, section: &Section) -> bool {
        section.offset.checked_add(section.size).is_some_and(|end| end <= self.length)
    }

    fn read(&self, section: Option<&Section>) -> Result<Table> {
        self.progress.check()?;
        let Some(section) = section.filter(|section| section.size > 0) else { return Ok(Table::default()) };
        if !self.is_whole(section) {
            self.lost.set(self.lost.get().saturating_add(1));
            return Ok(Table::default());
        }
        let left = self.unread_bytes.get().checked_sub(section.size);
        self.unread_bytes.set(left.ok_or_else(|| Cause::Damaged("the dump is damaged: its sections overlap".into()))?);
        let mut bytes = vec![0; section.size as usize];
        self.file.read_exact_at(&mut bytes, section.offset)?;
        Ok(Table { index: section.index, row_bytes: section.row_bytes as usize, bytes })
    }

    pub fn string(&self, offset: u64) -> Option<String> {
        let text = self.strings.get(usize::try_from(offset).ok()?..)?.split(|&byte| byte == 0).next()?;
        (!text.is_empty()).then(|| String::from_utf8_lossy(text).into_owned())
    }
}

/// The sections that are not empty. A full GPU's dump has over a million.
fn read_list(file: &File, start: u64, count: u64, progress: &Progress) -> Result<Vec<Section>> {
    const BATCH: u64 = 4096;
    progress.begin("Reading the list of sections", count);
    let (mut list, mut headers) = (Vec::new(), Vec::new());
    for first in (0..count).step_by(BATCH as usize) {
        headers.resize((BATCH.min(count - first) * HEADER_BYTES) as usize, 0);
        file.read_exact_at(&mut headers, start + first * HEADER_BYTES)?;
        let sections = headers.chunks(HEADER_BYTES as usize).map(Fields).zip(first..).map(|(header, index)| Section {
            parent: Parent { table: header.u32(40), row: header.u32(44) },
            section_type: header.u32(4),
            index: index as u32,
            row_bytes: header.u32(56),
            offset: header.u64(24),
            size: header.u64(32),
        });
        list.extend(sections.filter(|section| section.size > 0 && section.index > 0));
        progress.advance(BATCH)?;
    }
    Ok(list)
}

fn cut_short(length: u64, list_start: u64) -> Cause {
    let size = match list_start {
        0 => format!("it ends after {}", units::bytes(length as f64)),
        _ => format!("it has {} of at least {} bytes", units::count(length), units::count(list_start.max(length))),
    };
    Cause::Damaged(format!(
        "this CUDA core dump is cut short: {size}. The list of its sections comes last, and without it nothing can be \
         found. The program may have ended, or the disk filled up, while it was written; \
         CUDA_COREDUMP_GENERATION_FLAGS=skip_global_memory makes a dump small"
    ))
}

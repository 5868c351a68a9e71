//! Walks a table's b-tree in the file itself, which spares a call into SQLite for every value.
//!
//! The layout is SQLite's documented and frozen file format. Integers are big-endian. Pages count from 1.
//! A page starts with its type, at byte 3 has its count of cells, and after its header the offset of each cell.
//! - An inner page (type 5, 12-byte header ending in the last child): a cell starts with a child's page number.
//! - A leaf (type 13, 8-byte header): a cell is the record's length and the row id as varints, then the record.
//!   What does not fit goes on in a chain of pages, each of which starts with the number of the next.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::record::varint;
use crate::base::units;
use crate::import::error::{Cause, Result};

const INNER: u8 = 5;
const LEAF: u8 = 13;
/// SQLite itself reads no deeper tree.
const MAX_DEPTH: usize = 20;
/// Leaves that lie within this many bytes are read at once, with whatever lies between them.
const READ_BYTES: usize = 64 * 1024;

pub struct Pages {
    file: File,
    pub page_bytes: usize,
    /// A page less the bytes that extensions reserve at its end.
    usable: usize,
    count: u64,
    pub is_utf8: bool,
}

fn damaged(page: u32) -> Cause {
    Cause::Damaged(format!("the database is damaged: its page {page} makes no sense"))
}

#[inline(always)]
fn number(bytes: &[u8], at: usize, size: usize) -> Option<usize> {
    Some(bytes.get(at..at + size)?.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
}

impl Pages {
    /// Refuses a file that is shorter than its header says, which SQLite would only notice on reaching the gap.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let (length, mut header) = (file.metadata()?.len(), [0u8; 100]);
        if file.read_exact_at(&mut header, 0).is_err() {
            return Err(Cause::Damaged("the database is truncated: it ends inside its header".to_owned()));
        }
        let field = |at, size| number(&header, at, size).unwrap_or(0);
        let page_bytes = if field(16, 2) == 1 { 65_536 } else { field(16, 2) };
        let usable = page_bytes.saturating_sub(field(20, 1));
        if !page_bytes.is_power_of_two() || usable < 480 {
            return Err(damaged(1));
        }
        let (expected, is_count_valid) = (page_bytes as u64 * field(28, 4) as u64, field(24, 4) == field(92, 4));
        if is_count_valid && length < expected {
            return Err(Cause::Damaged(format!(
                "the database is truncated: it has {} of its {} bytes. Copy it again, once the profiler has finished",
                units::count(length),
                units::count(expected)
            )));
        }
        Ok(Self { file, page_bytes, usable, count: length / page_bytes as u64, is_utf8: field(56, 4) <= 1 })
    }

    /// A table's leaves in the order of its rows; `None` if its rows are not stored by row id.
    pub fn leaves(&self, root: u32) -> Result<Option<Vec<u32>>> {
        let (mut level, mut page) = (vec![root], vec![0; self.page_bytes]);
        for depth in 0..MAX_DEPTH {
            // All leaves lie at one depth, so the first page of a level tells what the level is.
            self.read(level[0], &mut page)?;
            match page[0] {
                LEAF => return Ok(Some(level)),
                INNER => {}
                _ if depth == 0 => return Ok(None),
                _ => return Err(damaged(level[0])),
            }
            let mut below = Vec::new();
            for &inner in &level {
                self.read(inner, &mut page)?;
                push_children(&page, &mut below)
                    .filter(|()| below.len() as u64 <= self.count)
                    .ok_or_else(|| damaged(inner))?;
            }
            level = below;
        }
        Err(damaged(root))
    }

    /// Gives `visit` the id and the record of each row in `leaves`, and `after_read` the count of rows now and then.
    /// `visit` returns `None` for a record that it cannot make sense of.
    pub fn rows(
        &self,
        mut leaves: &[u32],
        mut visit: impl FnMut(i64, &[u8]) -> Option<()>,
        mut after_read: impl FnMut(u64) -> Result<()>,
    ) -> Result<()> {
        let (mut buffer, mut spilled) = (Vec::new(), Vec::new());
        let (mut last_row, mut chain_pages_left) = (None, self.count);
        while let Some(&first) = leaves.first() {
            let near = first..=first.saturating_add((READ_BYTES / self.page_bytes) as u32);
            let (together, rest) = leaves.split_at(leaves.iter().take_while(|&leaf| near.contains(leaf)).count());
            let last = together.iter().copied().max().unwrap_or(first);
            buffer.resize((last - first + 1) as usize * self.page_bytes, 0);
            self.read(first, &mut buffer)?;
            let mut rows = 0;
            for &leaf in together {
                let page = &buffer[(leaf - first) as usize * self.page_bytes..][..self.usable];
                let (LEAF, Some(count)) = (page[0], number(page, 3, 2)) else { return Err(damaged(leaf)) };
                for index in 0..count {
                    let cell = self.cell(page, index).filter(|cell| last_row.replace(cell.row) < Some(cell.row));
                    let cell = cell.ok_or_else(|| damaged(leaf))?;
                    let record = match cell.chain {
                        None => cell.local,
                        Some(next) => {
                            cell.local.clone_into(&mut spilled);
                            self.follow(next, cell.length, &mut spilled, &mut chain_pages_left)?;
                            &spilled
                        }
                    };
                    visit(cell.row, record).ok_or_else(|| damaged(leaf))?;
                }
                rows += count as u64;
            }
            after_read(rows)?;
            leaves = rest;
        }
        Ok(())
    }

    #[inline(always)]
    fn cell<'a>(&self, page: &'a [u8], index: usize) -> Option<LeafCell<'a>> {
        let mut rest = page.get(number(page, 8 + 2 * index, 2)?..)?;
        let (length, row) = (usize::try_from(varint(&mut rest)?).ok()?, varint(&mut rest)? as i64);
        let max_local = self.usable - 35;
        if length <= max_local {
            return Some(LeafCell { row, length, local: rest.get(..length)?, chain: None });
        }
        let least_local = (self.usable - 12) * 32 / 255 - 23;
        let filling_the_chain = least_local + (length - least_local) % (self.usable - 4);
        let local = if filling_the_chain <= max_local { filling_the_chain } else { least_local };
        Some(LeafCell { row, length, local: rest.get(..local)?, chain: Some(number(rest, local, 4)? as u32) })
    }

    /// Adds a chain's pages to `record` until it is `length` long. No honest file has more such pages than pages.
    fn follow(&self, mut next: u32, length: usize, record: &mut Vec<u8>, pages_left: &mut u64) -> Result<()> {
        let mut page = vec![0; self.usable];
        while record.len() < length {
            *pages_left = pages_left.checked_sub(1).ok_or_else(|| damaged(next))?;
            self.read(next, &mut page)?;
            record.extend_from_slice(&page[4..][..(self.usable - 4).min(length - record.len())]);
            next = number(&page, 0, 4).unwrap_or(0) as u32;
        }
        Ok(())
    }

    /// Page 1 holds the header and the schema, so it is no table's.
    fn read(&self, first: u32, pages: &mut [u8]) -> Result<()> {
        if first < 2 || u64::from(first) - 1 + pages.len().div_ceil(self.page_bytes) as u64 > self.count {
            return Err(damaged(first));
        }
        Ok(self.file.read_exact_at(pages, (u64::from(first) - 1) * self.page_bytes as u64)?)
    }
}

struct LeafCell<'a> {
    row: i64,
    /// Of the whole record.
    length: usize,
    local: &'a [u8],
    chain: Option<u32>,
}

fn push_children(page: &[u8], children: &mut Vec<u32>) -> Option<()> {
    if page[0] != INNER {
        return None;
    }
    for index in 0..number(page, 3, 2)? {
        children.push(number(page, number(page, 12 + 2 * index, 2)?, 4)? as u32);
    }
    children.push(number(page, 8, 4)? as u32);
    Some(())
}

//! Decodes a row as SQLite stores it: the length of a header, a type for each column, all varints, then the values.
//!
//! Types: 0 null; 1 to 6 integers of 1, 2, 3, 4, 6 and 8 bytes; 7 a float; 8 and 9 the integers 0 and 1; from 12 on,
//! a blob (even) or text (odd) of `(type - 12) / 2` bytes. A row that is older than a column ends before it.

use rusqlite::types::ValueRef;

use super::Cell;
use crate::base::intern::BytePool;

/// Where a wanted column's value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Missing,
    /// The table's `INTEGER PRIMARY KEY`, which the record does not repeat.
    RowId,
    Column(usize),
}

/// Seven bits from each byte, high bits first, while its top bit is set; a ninth byte gives all eight.
#[inline(always)]
pub fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let first = *bytes.split_off_first()?;
    if first < 0x80 {
        return Some(first.into());
    }
    let mut value = u64::from(first & 0x7f);
    for _ in 1..8 {
        let byte = *bytes.split_off_first()?;
        value = value << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
    }
    Some(value << 8 | u64::from(*bytes.split_off_first()?))
}

/// Reads the wanted columns of a table's rows.
pub struct Decoder<const N: usize> {
    origins: [Origin; N],
    /// The columns from this one on are those that rows [have in common](Stored::push_common).
    first_common: usize,
    headers: BytePool,
    /// One for each of the headers but the empty one. A table has few.
    layouts: Vec<Layout<N>>,
    /// The position of the last row's.
    last: usize,
    /// How many layouts have been dropped.
    dropped: u64,
}

/// Where the values are in the records with one header.
struct Layout<const N: usize> {
    header: Box<[u8]>,
    /// Tells it from the decoder's other layouts, past and present.
    serial: u64,
    fields: [Field; N],
    /// A shorter record is damaged.
    length: usize,
    /// Where to read eight bytes, and which of them belong to the common columns.
    common: Option<Vec<(usize, u64)>>,
}

/// Where a value is in its record.
#[derive(Clone, Copy, Default)]
struct Field {
    kind: u64,
    end: usize,
}

/// A row as it lies in the file.
#[derive(Clone, Copy)]
pub struct Stored<'a, const N: usize> {
    layout: &'a Layout<N>,
    id: i64,
    record: &'a [u8],
}

/// A type that SQLite reserves.
const ROW_ID: u64 = 10;
const MAX_LAYOUTS: usize = 4096;
/// Longer rows are not held against each other.
const MAX_COMPARED_BYTES: usize = 1024;

impl<const N: usize> Decoder<N> {
    pub fn new(origins: [Origin; N], first_common: usize) -> Self {
        Self { origins, first_common, headers: BytePool::default(), layouts: Vec::new(), last: 0, dropped: 0 }
    }

    /// `None` if the record is damaged.
    #[inline(always)]
    pub fn decode<'a>(&'a mut self, id: i64, record: &'a [u8]) -> Option<Stored<'a, N>> {
        if self.layouts.get(self.last).is_none_or(|layout| !record.starts_with(&layout.header)) {
            self.last = self.find_layout(record)?;
        }
        let layout = &self.layouts[self.last];
        (layout.length <= record.len()).then_some(Stored { layout, id, record })
    }

    fn find_layout(&mut self, record: &[u8]) -> Option<usize> {
        let mut after_length = record;
        let length = usize::try_from(varint(&mut after_length)?).ok()?;
        let types = record.get(record.len() - after_length.len()..length)?;
        if let Some(number) = self.headers.find(&record[..length]) {
            return Some(number as usize - 1);
        }
        let fields = self.fields(types, length)?;
        if self.layouts.len() == MAX_LAYOUTS {
            self.dropped += std::mem::take(&mut self.layouts).len() as u64;
            self.headers = BytePool::default();
        }
        let (header, serial) = (record[..length].into(), self.dropped + self.layouts.len() as u64);
        self.headers.intern(&record[..length]);
        let length = fields.iter().map(|field| field.end).fold(length, usize::max);
        self.layouts.push(Layout {
            header,
            serial,
            fields,
            length,
            common: words(&fields[self.first_common..], length),
        });
        Some(self.layouts.len() - 1)
    }

    /// The values begin at `end`.
    fn fields(&self, mut types: &[u8], mut end: usize) -> Option<[Field; N]> {
        let needed = self.origins.iter().map(|origin| if let Origin::Column(index) = origin { index + 1 } else { 0 });
        let mut columns = vec![Field::default(); needed.max().unwrap_or(0)];
        for column in &mut columns {
            let kind = if types.is_empty() { 0 } else { varint(&mut types)? };
            end = end.saturating_add(size(kind));
            *column = Field { kind: if kind == ROW_ID { 0 } else { kind }, end };
        }
        Some(self.origins.map(|origin| match origin {
            Origin::Missing => Field::default(),
            Origin::RowId => Field { kind: ROW_ID, end: 0 },
            Origin::Column(index) => columns[index],
        }))
    }
}

/// See [`Layout::common`].
fn words(fields: &[Field], length: usize) -> Option<Vec<(usize, u64)>> {
    if !(8..=MAX_COMPARED_BYTES).contains(&length) || fields.iter().any(|field| field.kind == ROW_ID) {
        return None;
    }
    let mut mask = vec![0; length];
    for field in fields {
        mask[field.end - size(field.kind)..field.end].fill(0xff);
    }
    let (mut words, mut next) = (Vec::new(), 0);
    while let Some(skipped) = mask[next..].iter().position(|&byte| byte != 0) {
        let at = (next + skipped).min(length - 8);
        words.push((at, word(&mask, at)));
        next = at + 8;
    }
    Some(words)
}

#[inline(always)]
fn word(bytes: &[u8], at: usize) -> u64 {
    bytemuck::pod_read_unaligned(&bytes[at..at + 8])
}

impl<'a, const N: usize> Stored<'a, N> {
    #[inline(always)]
    pub fn cell(self, column: usize) -> Cell<'a> {
        let Field { kind, end } = self.layout.fields[column];
        Cell(match kind {
            1..=6 => ValueRef::Integer(integer(&self.record[..end], kind)),
            8 | 9 => ValueRef::Integer(kind as i64 - 8),
            0 => ValueRef::Null,
            _ => other_value(&self.record[..end], kind, self.id),
        })
    }

    /// Gives words that are equal for two rows of one decoder only if their common columns are. False if it has none.
    #[inline(always)]
    pub fn push_common(self, mut push: impl FnMut(u64)) -> bool {
        let Some(common) = &self.layout.common else { return false };
        push(self.layout.serial);
        for &(at, mask) in common {
            push(word(self.record, at) & mask);
        }
        true
    }
}

#[inline(always)]
fn size(kind: u64) -> usize {
    const FIXED: [u8; 12] = [0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0];
    if kind < 12 { FIXED[kind as usize].into() } else { ((kind - 12) / 2) as usize }
}

/// The integer that `bytes` ends with. Eight bytes are read whatever its size, which takes no branch.
#[inline(always)]
fn integer(bytes: &[u8], kind: u64) -> i64 {
    let eight = match bytes.last_chunk() {
        Some(&eight) => i64::from_be_bytes(eight),
        None => bytes.iter().fold(0, |sum, &byte| sum << 8 | i64::from(byte)),
    };
    let others = 64 - 8 * size(kind);
    eight << others >> others
}

/// The value that `bytes` ends with.
fn other_value(bytes: &[u8], kind: u64, row: i64) -> ValueRef<'_> {
    match kind {
        7 => ValueRef::Real(f64::from_bits(integer(bytes, kind) as u64)),
        ROW_ID => ValueRef::Integer(row),
        ..12 => ValueRef::Null,
        _ if kind.is_multiple_of(2) => ValueRef::Blob(&bytes[bytes.len() - size(kind)..]),
        _ => ValueRef::Text(&bytes[bytes.len() - size(kind)..]),
    }
}

//! Decodes a row as SQLite stores it: the length of a header, a type for each column, all varints, then the values.
//!
//! Types: 0 null; 1 to 6 integers of 1, 2, 3, 4, 6 and 8 bytes; 7 a float; 8 and 9 the integers 0 and 1; from 12 on,
//! a blob (even) or text (odd) of `(type - 12) / 2` bytes. A row that is older than a column ends before it.

use rusqlite::types::ValueRef;

use super::Cell;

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
    /// The header that `fields` was worked out from. Most rows have the same as the row before.
    header: Vec<u8>,
    /// Each column of the table, up to the last that is wanted.
    columns: Vec<Field>,
    fields: [Field; N],
}

/// Where a value is in its record.
#[derive(Clone, Copy, Default)]
struct Field {
    kind: u64,
    end: usize,
}

/// A type that SQLite reserves.
const ROW_ID: u64 = 10;

impl<const N: usize> Decoder<N> {
    pub fn new(origins: [Origin; N]) -> Self {
        let needed = origins.iter().map(|origin| if let Origin::Column(index) = origin { index + 1 } else { 0 }).max();
        let columns = vec![Field::default(); needed.unwrap_or(0)];
        Self { origins, header: Vec::new(), columns, fields: [Field::default(); N] }
    }

    /// `None` if the record is damaged.
    #[inline(always)]
    pub fn decode<'a>(&mut self, row: i64, record: &'a [u8], cells: &mut [Cell<'a>; N]) -> Option<()> {
        if self.header.is_empty() || !record.starts_with(&self.header) {
            self.read_header(record)?;
        }
        for (cell, &Field { kind, end }) in cells.iter_mut().zip(&self.fields) {
            let up_to = record.get(..end)?;
            cell.0 = match kind {
                1..=6 => ValueRef::Integer(integer(up_to, kind)),
                8 | 9 => ValueRef::Integer(kind as i64 - 8),
                0 => ValueRef::Null,
                _ => other_value(up_to, kind, row),
            };
        }
        Some(())
    }

    fn read_header(&mut self, record: &[u8]) -> Option<()> {
        self.header.clear();
        let mut after_length = record;
        let length = usize::try_from(varint(&mut after_length)?).ok()?;
        let (mut types, mut end) = (record.get(record.len() - after_length.len()..length)?, length);
        for column in &mut self.columns {
            let kind = if types.is_empty() { 0 } else { varint(&mut types)? };
            end = end.saturating_add(size(kind));
            *column = Field { kind: if kind == ROW_ID { 0 } else { kind }, end };
        }
        for (field, origin) in self.fields.iter_mut().zip(&self.origins) {
            *field = match *origin {
                Origin::Missing => Field::default(),
                Origin::RowId => Field { kind: ROW_ID, end: 0 },
                Origin::Column(index) => self.columns[index],
            };
        }
        self.header.extend_from_slice(&record[..length]);
        Some(())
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

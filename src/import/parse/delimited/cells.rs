//! Cuts a row into cells.
//!
//! Unlike a strict CSV reader this allows spaces around a quoted cell, and does not let a stray quote in a program's
//! output swallow the rows below it.

use std::borrow::Cow;

use crate::base::limits;

/// What may stand between cells, the likeliest first.
pub const SEPARATORS: [u8; 4] = *b",;\t|";

/// The cells of one line, unquoted and trimmed. `separator` is an ASCII character.
pub fn split(line: &str, separator: u8) -> Vec<Cow<'_, str>> {
    first_row(line, separator).cells
}

pub(super) struct Cut<'a> {
    pub cells: Vec<Cow<'a, str>>,
    /// The bytes that the row takes, with its line end.
    pub length: usize,
    /// A quote was opened and never closed.
    pub is_open: bool,
}

pub(super) fn first_row(text: &str, separator: u8) -> Cut<'_> {
    let mut cut = Cut { cells: Vec::new(), length: 0, is_open: false };
    loop {
        let rest = &text[cut.length..];
        let (cell, length) = quoted_cell(rest, separator).unwrap_or_else(|| {
            let length = memchr::memchr2(separator, b'\n', rest.as_bytes()).unwrap_or(rest.len());
            let cell = rest[..length].trim();
            cut.is_open |= cell.strip_prefix('"').is_some_and(|after| !after.contains('"'));
            (Cow::Borrowed(cell), length)
        });
        // One cell past the limit stands for all further ones.
        match cut.cells.get_mut(limits::COLUMNS) {
            None => cut.cells.push(cell),
            Some(surplus) if surplus.is_empty() => *surplus = cell,
            Some(_) => {}
        }
        let ending = rest.as_bytes().get(length);
        cut.length += length + usize::from(ending.is_some());
        if ending != Some(&separator) {
            return cut;
        }
    }
}

/// The cell at the start of `text` and the bytes that it takes, if it is properly quoted.
fn quoted_cell(text: &str, separator: u8) -> Option<(Cow<'_, str>, usize)> {
    let inside = text.trim_start_matches(' ').strip_prefix('"')?;
    let mut end = 0;
    loop {
        end += memchr::memchr(b'"', &inside.as_bytes()[end..])?;
        if !inside[end + 1..].starts_with('"') {
            break;
        }
        end += 2;
    }
    let after = inside[end + 1..].trim_start_matches(' ');
    if after.bytes().next().is_some_and(|byte| byte != separator && byte != b'\n') {
        return None;
    }
    let cell = inside[..end].trim();
    let cell = if cell.contains('"') { Cow::Owned(cell.replace("\"\"", "\"")) } else { Cow::Borrowed(cell) };
    Some((cell, text.len() - after.len()))
}

//! Finds the events and the document's other members in a stretch of text.
//!
//! The scan keeps no state between two items: an object is an event, a key starts a member of the document, and the
//! brackets and commas between them are skipped. So it can start at any event, on any thread, and a damaged item
//! cannot mislead it about the next.

use std::ops::Range;

use super::chunk::Chunk;
use super::entry::{Entry, is_event_key};
use super::faults::Fault;
use crate::import::parse::json::{Cursor, Parsed, Repair, Stop, Strictness, Within, leading_key};

const EVENTS: &str = "traceEvents";
/// Keys that only the document has.
const DOCUMENT_KEYS: [&str; 8] = [
    EVENTS,
    "schemaVersion",
    "baseTimeNanoseconds",
    "distributedInfo",
    "deviceProperties",
    "displayTimeUnit",
    "traceName",
    "otherData",
];
pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// What follows a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    More,
    End,
}

pub struct Scanner<'a> {
    pub text: &'a str,
    /// Where `text` starts in the unpacked file.
    pub offset: u64,
    pub tail: Tail,
}

impl<'a> Scanner<'a> {
    /// Reads the items that start in `range` into `chunk`, and returns where it stopped: past the range if the last
    /// item ends there, inside it if one needs more text.
    pub fn scan(&self, range: Range<usize>, chunk: &mut Chunk<'_>) -> usize {
        let mut entry = Entry::default();
        let mut at = range.start;
        while at < range.end {
            match self.text.as_bytes()[at] {
                b' ' | b'\n' | b'\r' | b'\t' => at += 1,
                mark @ (b',' | b'[' | b']' | b'}') => (at, chunk.last_mark) = (at + 1, Some(mark)),
                _ => match self.item(at, &mut entry, chunk) {
                    Some(end) => (at, chunk.last_mark) = (end, Some(b',')),
                    None => break,
                },
            }
        }
        at
    }

    fn byte(&self, at: usize) -> u64 {
        self.offset + at as u64
    }

    /// Reads one item and returns its end; `None` if that takes more text.
    fn item(&self, at: usize, entry: &mut Entry<'a>, chunk: &mut Chunk<'_>) -> Option<usize> {
        entry.byte = self.byte(at);
        let read = match self.text.as_bytes()[at] {
            b'{' if chunk.context.document_start == Some(entry.byte) => Ok(at + 1),
            // Files that were joined hold several documents.
            b'{' if starts_with_document_key(&self.text[at + 1..]) => Ok(at + 1),
            b'{' => self.event(at, entry, chunk),
            b'"' => self.member(at, chunk),
            _ if self.text[at..].starts_with(BYTE_ORDER_MARK) => {
                chunk.faults.add(Fault::ByteOrderMark, entry.byte);
                Ok(at + BYTE_ORDER_MARK.len())
            }
            _ => Err(Stop::Broken),
        };
        match read {
            Ok(end) => Some(end),
            Err(Stop::Short) if self.tail == Tail::More => None,
            Err(stop) => self.recover(at, stop, entry, chunk),
        }
    }

    fn event(&self, at: usize, entry: &mut Entry<'a>, chunk: &mut Chunk<'_>) -> Parsed<usize> {
        let mut cursor = Cursor::new(self.text, at, Strictness::Strict);
        entry.parse(&mut cursor)?;
        let end = cursor.at;
        match cursor.peek() {
            Ok(b'{') => cursor.repairs.insert(Repair::Comma),
            // A name such as `a"}b` only looks like the end.
            Ok(next) if !matches!(next, b',' | b']' | b'}') && entry.time.is_missing() => return Err(Stop::Broken),
            Err(stop) if self.tail == Tail::More => return Err(stop),
            _ => {}
        }
        chunk.faults.add_repairs(cursor.repairs, entry.byte);
        chunk.take(entry);
        Ok(end)
    }

    fn member(&self, at: usize, chunk: &mut Chunk<'_>) -> Parsed<usize> {
        let mut cursor = Cursor::new(self.text, at, Strictness::Strict);
        match cursor.key()?.raw {
            EVENTS => {}
            // What is left of an event that lost its start.
            "ph" | "ts" | "args" => return Err(Stop::Broken),
            key => {
                let value = cursor.value(Within::Object)?;
                // In what is left of a damaged event, a value can reach into the next event.
                match cursor.peek() {
                    Ok(b',' | b'}') if !is_event_at(value.raw, 0) => {}
                    Err(Stop::Short) if self.tail == Tail::End => {}
                    other => return Err(other.err().unwrap_or(Stop::Broken)),
                }
                chunk.header.take(key, value);
            }
        }
        chunk.faults.add_repairs(cursor.repairs, self.byte(at));
        Ok(cursor.at)
    }

    /// Repairs the item at `at`, or leaves out everything up to the next.
    fn recover(&self, at: usize, stop: Stop, entry: &mut Entry<'a>, chunk: &mut Chunk<'_>) -> Option<usize> {
        let next = self.next_item(at + 1, entry)?;
        let mut cursor = Cursor::new(&self.text[..next], at, Strictness::Guessing);
        if entry.parse(&mut cursor).is_ok() && entry.is_surely_event() {
            chunk.faults.add_repairs(cursor.repairs, entry.byte);
            chunk.take(entry);
            return Some(cursor.at);
        }
        let is_cut = next == self.text.len() && stop == Stop::Short;
        chunk.faults.add(if is_cut { Fault::CutShort } else { Fault::Unreadable }, entry.byte);
        // The document's closing brackets are no part of the damage.
        let damaged = self.text[at..next].trim_end_matches([']', '}', ' ', '\n', '\r', '\t']);
        Some(at + damaged.len().max(1))
    }

    /// Where the next event or member of the document starts, or the text ends for good.
    fn next_item(&self, from: usize, entry: &mut Entry<'a>) -> Option<usize> {
        for at in memchr::memchr2_iter(b'{', b'"', &self.text.as_bytes()[from..]).map(|found| from + found) {
            let rest = &self.text[at..];
            let Some(inside) = rest.strip_prefix('{') else {
                if starts_with_document_key(rest) {
                    return Some(at);
                }
                continue;
            };
            // This also finds an event that is damaged itself.
            let follows_comma = || self.text.as_bytes()[from - 1..at].trim_ascii_end().ends_with(b",");
            if leading_key(inside).is_some_and(is_event_key) && follows_comma() {
                return Some(at);
            }
            match entry.parse(&mut Cursor::new(self.text, at, Strictness::Strict)) {
                Ok(()) if entry.is_surely_event() => return Some(at),
                Err(Stop::Short) if self.tail == Tail::More => return None,
                _ => {}
            }
        }
        (self.tail == Tail::End).then_some(self.text.len())
    }
}

fn starts_with_document_key(text: &str) -> bool {
    leading_key(text).is_some_and(|key| DOCUMENT_KEYS.contains(&key))
}

/// Whether a whole event starts at `at`.
pub fn is_event_at(text: &str, at: usize) -> bool {
    let mut entry = Entry::default();
    entry.parse(&mut Cursor::new(text, at, Strictness::Strict)).is_ok() && entry.is_surely_event()
}

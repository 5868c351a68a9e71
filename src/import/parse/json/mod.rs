//! JSON as profilers write it, read in place and without a tree.
//!
//! No library does this job. Profilers leave quotes, backslashes and control characters unescaped, write `nan` and
//! surplus commas, and are killed in the middle of a file; a library stops at the first such fault, and cannot go on
//! at the next record. A [`Cursor`] also starts at any offset and tells a cut from damage, which lets all cores read
//! one file. Formats that are written correctly use `serde_json`.

mod cursor;
mod repair;
mod text;
mod token;

pub use cursor::{Cursor, Parsed, Stop, Strictness, Within, leading_key};
pub use repair::{Repair, Repairs};
pub use text::{TextReader, decode};
pub use token::{Form, Member, Token, find};

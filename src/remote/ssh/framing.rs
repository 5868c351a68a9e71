//! Tells the shell's own messages from the data and the noise around them.
//!
//! A mark is the byte 0x1e, the connection's random token, a space, and text up to a newline. It can come anywhere.

use memchr::{memchr, memmem, memrchr};

const START: u8 = 0x1e;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Output,
    Errors,
}

pub enum Piece {
    Bytes(Stream, Vec<u8>),
    Mark(String),
    /// Standard output has ended.
    Closed,
}

pub struct Splitter {
    stream: Stream,
    prefix: Vec<u8>,
    /// What may be the start of a mark.
    held: Vec<u8>,
}

impl Splitter {
    pub fn new(stream: Stream, token: &str) -> Self {
        Self { stream, prefix: [&[START], token.as_bytes(), b" "].concat(), held: Vec::new() }
    }

    pub fn split(&mut self, bytes: &[u8]) -> Vec<Piece> {
        self.held.extend_from_slice(bytes);
        let mut pieces = Vec::new();
        loop {
            let start = memmem::find(&self.held, &self.prefix)
                .or_else(|| memrchr(START, &self.held).filter(|&at| self.prefix.starts_with(&self.held[at..])))
                .unwrap_or(self.held.len());
            if start > 0 {
                let rest = self.held.split_off(start);
                pieces.push(Piece::Bytes(self.stream, std::mem::replace(&mut self.held, rest)));
            }
            let Some(end) = memchr(b'\n', &self.held) else { return pieces };
            pieces.push(Piece::Mark(String::from_utf8_lossy(&self.held[self.prefix.len()..end]).into_owned()));
            self.held.drain(..=end);
        }
    }
}

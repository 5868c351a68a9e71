//! Turns a stream of bytes into text: UTF-8, or what a byte-order mark says. The mark itself stays in the text.

use std::io::{self, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

/// Stands in the text for each byte that is not UTF-8. U+FFFD is three bytes long, and would move all later offsets.
pub const SUBSTITUTE: u8 = 0x1a;
/// No smaller than an input's own buffer, so that reads bypass that.
const READ_BYTES: usize = 256 * 1024;
/// The decoder touches every page of its output in each call, and each invalid byte takes a call.
const OUTPUT_BYTES: usize = 16 * 1024;

pub struct TextReader<R> {
    reader: R,
    decoder: Decoder,
    bytes: Vec<u8>,
}

impl<R: Read> TextReader<R> {
    /// `head` is the start of what `reader` holds.
    pub fn new(reader: R, head: &[u8]) -> Self {
        Self { reader, decoder: decoder_for(head), bytes: vec![0; READ_BYTES] }
    }

    /// Appends the text of the next `wanted` bytes, and says whether more may follow. What came before an error is
    /// appended too. It must not be called again after the end or an error.
    pub fn append_to(&mut self, text: &mut String, mut wanted: usize) -> io::Result<bool> {
        while wanted > 0 {
            match self.reader.read(&mut self.bytes[..wanted.min(READ_BYTES)]) {
                Ok(count @ 1..) => {
                    append(&mut self.decoder, &self.bytes[..count], text, false);
                    wanted -= count;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                end => {
                    append(&mut self.decoder, &[], text, true);
                    return end.map(|_| false);
                }
            }
        }
        Ok(true)
    }
}

/// The text that a [`TextReader`] would make of a file of these bytes.
pub fn decode(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    append(&mut decoder_for(bytes), bytes, &mut text, true);
    text
}

fn decoder_for(head: &[u8]) -> Decoder {
    Encoding::for_bom(head).map_or(UTF_8, |(encoding, _)| encoding).new_decoder_without_bom_handling()
}

fn append(decoder: &mut Decoder, mut bytes: &[u8], text: &mut String, is_last: bool) {
    let mut output = String::with_capacity(OUTPUT_BYTES);
    loop {
        let (result, read) = decoder.decode_to_string_without_replacement(bytes, &mut output, is_last);
        text.push_str(&output);
        output.clear();
        bytes = &bytes[read..];
        match result {
            DecoderResult::InputEmpty => return,
            DecoderResult::OutputFull => {}
            DecoderResult::Malformed(count, _) => text.extend((0..count).map(|_| char::from(SUBSTITUTE))),
        }
    }
}

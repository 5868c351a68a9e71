//! Streams a file through all cores.
//!
//! The text is cut where an event seems to start, and each chunk is scanned on that guess. The guess is right if the
//! scan of the chunk before it stopped exactly there. If not, the chunk is scanned again from the true place, so the
//! result is always that of one scan from start to end.

use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Mutex, PoisonError};

use super::chunk::Chunk;
use super::scan::{Scanner, Tail, is_event_at};
use crate::base::limits;
use crate::import::parse::json::TextReader;

/// How many braces are tried as the start of a chunk's last whole event.
const CUT_ATTEMPTS: usize = 256;

struct ChunkText {
    /// Up to `cut` the chunk's own text, then some of the next one's, to look ahead in.
    text: String,
    cut: usize,
    offset: u64,
    tail: Tail,
}

impl ChunkText {
    fn scan(&self, from: usize, chunk: &mut Chunk<'_>) -> usize {
        Scanner { text: &self.text, offset: self.offset, tail: self.tail }.scan(from..self.cut, chunk)
    }
}

/// A chunk, what a scan from its start found, and where that stopped.
type Guess<'c> = (ChunkText, Chunk<'c>, usize);

/// How the file ended.
pub struct Ending {
    /// The length of the unpacked text.
    pub length: u64,
    pub error: Option<io::Error>,
}

struct Cutter<R> {
    reader: TextReader<R>,
    chunk_bytes: usize,
    /// What was read after the last cut.
    rest: String,
    ending: Ending,
    is_finished: bool,
}

impl<R: Read> Cutter<R> {
    fn next(&mut self) -> Option<ChunkText> {
        if self.is_finished {
            return None;
        }
        let offset = self.ending.length - self.rest.len() as u64;
        // The decoder may still hold three bytes of a character that the last chunk's end split.
        let mut text = String::with_capacity(self.rest.len() + self.chunk_bytes + 3);
        text.push_str(&self.rest);
        let has_more = self.reader.append_to(&mut text, self.chunk_bytes);
        self.is_finished = !matches!(has_more, Ok(true));
        self.ending = Ending { length: offset + text.len() as u64, error: has_more.err() };
        if self.is_finished {
            return Some(ChunkText { cut: text.len(), text, offset, tail: Tail::End });
        }
        let mut braces = memchr::memrchr_iter(b'{', text.as_bytes()).take(CUT_ATTEMPTS);
        let cut = braces.find(|&at| at > 0 && is_event_at(&text, at)).unwrap_or(text.len());
        text[cut..].clone_into(&mut self.rest);
        Some(ChunkText { text, cut, offset, tail: Tail::More })
    }
}

/// Reads all of `reader` into `whole`. The threads are its own, as they block on the file and on each other.
pub fn read<'c>(reader: TextReader<impl Read + Send>, chunk_bytes: usize, whole: &mut Chunk<'c>) -> Ending {
    let ending = Ending { length: 0, error: None };
    let cutter = Mutex::new(Cutter { reader, chunk_bytes, rest: String::new(), ending, is_finished: false });
    let (threads, blank) = (rayon::current_num_threads(), whole.fork());
    std::thread::scope(|scope| {
        let (queue, in_order) = mpsc::sync_channel::<Receiver<Guess<'c>>>(2 * threads);
        for queue in vec![queue; threads] {
            let (cutter, blank) = (&cutter, &blank);
            scope.spawn(move || while guess_next(cutter, &queue, blank).is_some() {});
        }
        let mut joiner = Joiner::default();
        for guess in in_order.iter().flat_map(|slot| slot.recv()) {
            joiner.add(guess, whole);
        }
    });
    cutter.into_inner().unwrap_or_else(PoisonError::into_inner).ending
}

/// Takes the next chunk, books its place in the queue, and scans it.
fn guess_next<'c>(
    cutter: &Mutex<Cutter<impl Read>>,
    queue: &SyncSender<Receiver<Guess<'c>>>,
    blank: &Chunk<'c>,
) -> Option<()> {
    let (result, slot) = mpsc::channel();
    let source = {
        let mut cutter = cutter.lock().ok()?;
        let source = cutter.next()?;
        queue.send(slot).ok()?;
        source
    };
    let mut chunk = blank.fork();
    let stop = source.scan(0, &mut chunk);
    result.send((source, chunk, stop)).ok()
}

/// Takes the guesses in the file's order, and makes up for those that were wrong.
#[derive(Default)]
struct Joiner {
    /// The start of an item that has not ended yet, up to the last cut.
    unfinished: String,
    /// Its length when it was last tried. Waiting for twice as much keeps the time for a huge item linear.
    tried: usize,
    /// How much text after the last cut has been read already.
    overrun: usize,
}

impl Joiner {
    fn add<'c>(&mut self, (mut source, guess, mut stop): Guess<'c>, whole: &mut Chunk<'c>) {
        if !self.unfinished.is_empty() {
            source.offset -= self.unfinished.len() as u64;
            source.cut += self.unfinished.len();
            self.unfinished.push_str(&source.text);
            source.text = std::mem::take(&mut self.unfinished);
            if source.cut > limits::JSON_ITEM_BYTES {
                source.tail = Tail::End;
            } else if source.tail == Tail::More && source.cut < 2 * self.tried {
                source.text.truncate(source.cut);
                self.unfinished = source.text;
                return;
            }
            stop = source.scan(0, whole);
        } else if self.overrun > 0 {
            stop = source.scan(self.overrun, whole);
        } else {
            whole.absorb(guess);
        }
        self.overrun = stop.saturating_sub(source.cut);
        self.unfinished = source.text[stop.min(source.cut)..source.cut].to_owned();
        self.tried = self.unfinished.len();
    }
}

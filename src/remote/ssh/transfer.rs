//! Moves a file's bytes over a connection, and makes sure that they are all there.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use super::session::Session;
use crate::base::Progress;
use crate::base::fs::AtomicFile;
use crate::remote::error::{Cause, Result};
use crate::remote::{Entry, shell};

/// Asks for a file, whose path is absolute. [`receive`] takes the answers in the same order.
pub fn request(session: &mut Session, file: &Entry) {
    session.request(&format!("wg_send {} {}", shell::word(&file.path), shell::word(&file.version)));
}

/// Makes `target` only if all of `file` arrives. Progress advances by its unpacked bytes.
pub fn receive(session: &mut Session, file: &Entry, target: &Path, progress: &Progress) -> Result<()> {
    check_vacant(target)?;
    let mut sink = Sink { file: AtomicFile::create_private(target)?, left: file.bytes, progress };
    let outcome = unpack(session, &mut sink, progress);
    progress.check()?;
    match outcome {
        Err(Cause::Io(error)) if error.raw_os_error().is_some() => Err(Cause::Io(error)),
        Err(Cause::Io(error)) if error.kind() == io::ErrorKind::FileTooLarge => Err(Cause::StillWritten),
        Err(Cause::Io(error)) => Err(Cause::Garbled(error)),
        Ok(()) if sink.left > 0 => Err(Cause::StillWritten),
        other => other,
    }?;
    Ok(sink.file.commit()?)
}

/// A Mac's disk takes `a` and `A` for one name, where a host's does not.
pub fn check_vacant(target: &Path) -> Result<()> {
    if target.symlink_metadata().is_ok() { Err(Cause::NameClash) } else { Ok(()) }
}

fn unpack(session: &mut Session, sink: &mut Sink<'_>, progress: &Progress) -> Result<()> {
    if session.packer.starts_with("zstd") {
        let mut decoder = zstd::stream::write::Decoder::new(sink)?;
        session.reply(&mut decoder, progress)?;
        Ok(decoder.flush()?)
    } else if session.packer.starts_with("gzip") {
        let mut decoder = flate2::write::GzDecoder::new(sink);
        session.reply(&mut decoder, progress)?;
        Ok(decoder.try_finish()?)
    } else {
        session.reply(sink, progress)
    }
}

pub fn upload(session: &mut Session, source: &Path, target: &Path, progress: &Progress) -> Result<()> {
    let file = File::open(source)?;
    let left = file.metadata()?.len();
    progress.begin(format!("Sending the report to {}", session.host), left);
    // If writing fails, the rest of the file must not be taken for requests.
    session.request(&format!("head -c {left} <&3 >{} || exit", shell::word(target)));
    session.write(Upload { file, left, progress: progress.clone() });
    session.reply(&mut io::sink(), progress)
}

struct Sink<'a> {
    file: AtomicFile,
    left: u64,
    progress: &'a Progress,
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.left = self.left.checked_sub(bytes.len() as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        self.progress.advance(bytes.len() as u64).map_err(io::Error::other)?;
        self.file.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Exactly `left` bytes, or an error.
struct Upload {
    file: File,
    left: u64,
    progress: Progress,
}

impl Read for Upload {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (&self.file).take(self.left).read(buffer)?;
        if count == 0 && self.left > 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.left -= count as u64;
        self.progress.advance(count as u64).map_err(io::Error::other)?;
        Ok(count)
    }
}

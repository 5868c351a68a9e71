//! `profilerapitrace_N.trc`: calls to the driver. There is no magic number, and no document: real files show this.
//!
//! A header of 284 bytes, with the length of a name as a u32 at 20, is followed by little-endian records of 84 bytes:
//! start and end in nanoseconds as u64 at 0 and 8, the thread as a u32 at 36, the result as a u32 at 40,
//! and the function's name, ended by a zero byte, at 44.

use crate::base::Nanos;
use crate::import::error::Result;
use crate::import::io::input::Input;
use crate::model::{Builder, Detail, DetailId, DiagnosticId, Kind, Record};

const HEADER_BYTES: usize = 284;
const RECORD_BYTES: usize = 84;
const NAME_AT: usize = 44;

struct Call<'a> {
    name: &'a str,
    start: Nanos,
    end: Nanos,
    thread: u32,
    result: u32,
}

impl<'a> Call<'a> {
    fn parse(record: &'a [u8]) -> Option<Self> {
        let time = |at: usize| Some(Nanos(i64::from_le_bytes(*record.get(at..)?.first_chunk()?)));
        let word = |at: usize| Some(u32::from_le_bytes(*record.get(at..)?.first_chunk()?));
        let name = str::from_utf8(record.get(NAME_AT..RECORD_BYTES)?.split(|&byte| byte == 0).next()?).ok()?;
        let is_function = (name.starts_with("cu") || name.starts_with("cl"))
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        is_function.then_some(Self { name, start: time(0)?, end: time(8)?, thread: word(36)?, result: word(40)? })
    }
}

pub fn is_trace(head: &[u8]) -> bool {
    let name_bytes = (RECORD_BYTES - NAME_AT) as u32;
    head.get(20..24) == Some(&name_bytes.to_le_bytes()) && head.get(HEADER_BYTES..).and_then(Call::parse).is_some()
}

pub fn read(input: &Input, builder: &mut Builder) -> Result<()> {
    builder.source.profiler = "Compute Visual Profiler".to_owned();
    let bytes = input.bytes()?;
    for (index, record) in bytes.get(HEADER_BYTES..).unwrap_or_default().chunks(RECORD_BYTES).enumerate() {
        let Some(call) = Call::parse(record) else {
            let at = (HEADER_BYTES + index * RECORD_BYTES) as u64;
            builder.warn_many(DiagnosticId::MalformedRecord, "A damaged or cut record was left out", 1, Some(at));
            continue;
        };
        // The process stays 0, which is that of the session's GPU work.
        let (name, place) = (builder.name(call.name), builder.thread(0, call.thread.into()));
        let detail = match call.result {
            0 => DetailId::NONE,
            code => builder.detail(Detail::Failed { code: code.into() }),
        };
        builder.push(Record { detail, ..Record::new(Kind::Api, name, place) }, call.start, call.end);
    }
    Ok(())
}

//! nvprof's SQLite databases, and the Visual Profiler sessions that wrap them.
//!
//! Times are nanoseconds since the Unix epoch, with 0 for "not recorded". One file is one process.

mod binary;
mod counters;
mod devices;
mod directives;
mod gpu;
mod host;
mod log;
mod markers;
mod samples;
mod session;
mod unified_memory;

pub use self::log::signatures;
use super::cupti::{Strings, activity};
use crate::base::Nanos;
use crate::import::error::Result;
use crate::import::format::{FileGrouping, Format};
use crate::import::io::input::Input;
use crate::import::parse::sqlite::{Cell, Database};
use crate::model::{Builder, Timing};

pub const DATABASE: Format = Format {
    id: "nvprof",
    name: "nvprof database",
    extensions: &["nvvp", "nvprof"],
    shared_extensions: &["prof", "sql", "sqlite"],
    grouping: FileGrouping::Separate,
    recognises: |input| input.has_table(|table| table == "StringTable") && input.has_table(is_activity),
    read: read_database,
};

pub const SESSION: Format = Format {
    id: "nvvp-session",
    name: "Visual Profiler session",
    extensions: &["nvvp"],
    shared_extensions: &[],
    grouping: FileGrouping::Separate,
    recognises: |input| input.head_contains("<session version=") && !input.head_contains("<!DOCTYPE cvp"),
    read: session::read,
};

pub const BINARY: Format = Format {
    id: "nvprof-binary",
    name: "nvprof profile of CUDA 5",
    extensions: &["nvprof"],
    shared_extensions: &["prof"],
    grouping: FileGrouping::Separate,
    recognises: binary::is_binary,
    read: binary::read,
};

pub const LOG: Format = Format {
    id: "nvprof-log",
    name: "nvprof text or CSV log",
    extensions: &[],
    shared_extensions: &["txt", "log", "csv"],
    grouping: FileGrouping::Separate,
    recognises: log::is_log,
    read: log::read,
};

/// What the readers of the tables share.
struct Profile<'a> {
    database: &'a Database,
    strings: Strings,
    /// GPU rows name no process, so theirs is found once.
    pid: u64,
}

impl<'a> Profile<'a> {
    fn open(database: &'a Database) -> Result<Self> {
        let strings = Strings::read(database, "StringTable", "_id_")?;
        let mut pid = None;
        for table in [activity!("RUNTIME"), activity!("DRIVER")] {
            pid = pid.or(database.first(table, ["processId"], |[pid]| u64::from(pid.id()))?);
        }
        database.each(activity!("NAME"), ["objectKind", "objectId"], |[kind, object]| {
            pid = pid.or((kind.id() == 1).then(|| words::<1>(object)[0].into()));
        })?;
        Ok(Self { database, strings, pid: pid.unwrap_or(0) })
    }
}

fn is_activity(table: &str) -> bool {
    table.starts_with(activity!(""))
}

fn read_database(input: &Input, builder: &mut Builder) -> Result<()> {
    let database = input.database()?;
    database.begin_reading(format!("Reading {}", input.file_name()), is_activity)?;
    let profile = Profile::open(database)?;
    builder.source.profiler = "nvprof".to_owned();
    if let Some(version) = database.first("Version", ["version"], |[version]| version.id())? {
        builder.source.properties.push(("Database version".to_owned(), version.to_string()));
    }
    if counters::are_in(database)? && !database.has_rows(activity!("CONCURRENT_KERNEL"))? {
        builder.source.timing = Timing::CounterRun;
    }
    devices::read(&profile, builder)?;
    gpu::read(&profile, builder)?;
    host::read(&profile, builder)?;
    markers::read(&profile, builder)?;
    samples::read(&profile, builder)?;
    directives::read(&profile, builder)?;
    unified_memory::read(&profile, builder)?;
    let mut runs = counters::Runs::default();
    runs.read(&profile, builder)?;
    counters::derive_quantities(&mut builder.counters);
    Ok(())
}

fn recorded(time: Cell<'_>) -> Option<Nanos> {
    time.time().filter(|time| time.0 != 0)
}

/// The little-endian words of a blob; those past its end are 0.
fn words<const N: usize>(blob: Cell<'_>) -> [u32; N] {
    let (words, _) = blob.blob().as_chunks();
    std::array::from_fn(|index| words.get(index).copied().map_or(0, u32::from_le_bytes))
}

/// The first eight bytes of a blob as a little-endian number.
fn long_word(blob: Cell<'_>) -> u64 {
    let [low, high] = words(blob);
    u64::from(high) << 32 | u64::from(low)
}

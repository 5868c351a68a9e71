//! An open database, and how its cells store times and numbers.

use crate::base::Nanos;
use crate::import::error::Result;
use crate::import::formats::nvidia::cupti::{Strings, activity};
use crate::import::parse::sqlite::{Cell, Database};

/// What the readers of the tables share.
pub struct Profile<'a> {
    pub database: &'a Database,
    pub strings: Strings,
    /// GPU rows name no process, so theirs is found once.
    pub pid: u64,
}

impl<'a> Profile<'a> {
    pub fn open(database: &'a Database) -> Result<Self> {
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

pub fn recorded(time: Cell<'_>) -> Option<Nanos> {
    time.time().filter(|time| time.0 != 0)
}

/// The little-endian words of a blob; those past its end are 0.
pub fn words<const N: usize>(blob: Cell<'_>) -> [u32; N] {
    let (words, _) = blob.blob().as_chunks();
    std::array::from_fn(|index| words.get(index).copied().map_or(0, u32::from_le_bytes))
}

/// The first eight bytes of a blob as a little-endian number.
pub fn long_word(blob: Cell<'_>) -> u64 {
    let [low, high] = words(blob);
    u64::from(high) << 32 | u64::from(low)
}

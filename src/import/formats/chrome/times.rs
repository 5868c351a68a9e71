//! Tells the times of a recording from those that a broken clock gave, and notices events that are out of order.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::faults::{Fault, Faults, Tally};
use crate::base::{Nanos, Span};
use crate::model::PlaceId;

const MINUTE: i64 = 60_000_000_000;
const DAY: i64 = 24 * 60 * MINUTE;
/// No recording pauses for this long, and no event lasts as long.
pub const YEAR: Nanos = Nanos(365 * DAY);
/// Times are counted in buckets of about a minute.
const BUCKET_BITS: u32 = 36;

#[derive(Clone, Copy, Debug)]
struct Bucket {
    starts: Span,
    tally: Tally,
}

impl Bucket {
    fn absorb(&mut self, other: Self) {
        self.starts = self.starts.hull(other.starts);
        self.tally.absorb(other.tally);
    }
}

/// Where on the clock a file's events start.
#[derive(Debug, Default)]
pub struct Starts(BTreeMap<(i64, i64), Bucket>);

impl Starts {
    pub fn add(&mut self, time: Nanos, byte: u64) {
        let mut tally = Tally::default();
        tally.add(byte);
        self.merge((time.0 >> BUCKET_BITS, time.0.signum()), Bucket { starts: Span::new(time, time), tally });
    }

    fn merge(&mut self, key: (i64, i64), bucket: Bucket) {
        self.0.entry(key).and_modify(|own| own.absorb(bucket)).or_insert(bucket);
    }

    pub fn absorb(&mut self, other: Self) {
        for (key, bucket) in other.0 {
            self.merge(key, bucket);
        }
    }

    /// From the first to the last start that belongs to the recording. The others are counted in `faults`.
    ///
    /// The recording is the largest group of positive times without a year's pause. Zero and what is below it belong
    /// to it only if they are near: that is what profilers write for a time that they do not know.
    pub fn recording(&self, faults: &mut Faults) -> Option<Span> {
        let buckets: Vec<Bucket> = self.0.values().copied().collect();
        let (doubtful, positive) = buckets.split_at(buckets.partition_point(|bucket| bucket.starts.end.0 <= 0));
        let trusted = if positive.is_empty() { doubtful } else { positive };
        let groups = trusted.chunk_by(|a, b| b.starts.start - a.starts.end < YEAR);
        let largest = groups.max_by_key(|group| group.iter().map(|bucket| bucket.tally.count).sum::<u64>())?;
        let mut recording = largest.iter().map(|bucket| bucket.starts).reduce(Span::hull)?;
        let near = Nanos(recording.duration().0.saturating_mul(100).clamp(MINUTE, DAY));
        for bucket in doubtful.iter().rev() {
            if recording.start - bucket.starts.end <= near {
                recording = recording.hull(bucket.starts);
            }
        }
        for bucket in buckets.iter().filter(|bucket| recording.hull(bucket.starts) != recording) {
            faults.add_tally(Fault::ImpossibleTime, bucket.tally);
        }
        Some(recording)
    }
}

/// The order in which each stream's work was written.
#[derive(Debug, Default)]
pub struct Order {
    streams: HashMap<PlaceId, Stream>,
    events: u64,
    steps_back: Tally,
}

#[derive(Clone, Copy, Debug)]
struct Stream {
    first: Nanos,
    first_byte: u64,
    last: Nanos,
}

impl Order {
    pub fn add(&mut self, place: PlaceId, time: Nanos, byte: u64) {
        if time > Nanos::ZERO {
            self.events += 1;
            self.append(place, Stream { first: time, first_byte: byte, last: time });
        }
    }

    fn append(&mut self, place: PlaceId, later: Stream) {
        let stream = self.streams.entry(place).or_insert(Stream { last: later.first, ..later });
        if later.first < stream.last {
            self.steps_back.add(later.first_byte);
        }
        stream.last = later.last;
    }

    pub fn absorb(&mut self, later: Self, place: impl Fn(PlaceId) -> PlaceId) {
        self.events += later.events;
        self.steps_back.absorb(later.steps_back);
        for (old, stream) in later.streams {
            self.append(place(old), stream);
        }
    }

    /// Profilers write their buffers as they fill, so a rare step back is no fault.
    pub fn report(&self, faults: &mut Faults) {
        if self.steps_back.count > 1 && self.steps_back.count * 20 > self.events {
            faults.add_tally(Fault::Unsorted, self.steps_back);
        }
    }
}

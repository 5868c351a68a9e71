//! What one pass over a builder's events tells. A pass is dear, as it may have to read them from the disk.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::base::{Nanos, Span};
use crate::model::{Builder, Event, Kind, NameId, PlaceId};

pub const BLOCK: usize = 2048;
/// A bit that no [`Kind`] has: for a call with a correlation number.
const NUMBERED_CALL: u32 = 1 << 31;

/// Sets of kinds have a bit for each.
#[derive(Debug)]
pub struct Census {
    pub span: Option<Span>,
    pub durations: Nanos,
    /// The least and the greatest correlation number.
    pub correlations: Option<(u32, u32)>,
    pub kinds: u32,
    /// From the earliest start to the latest in each [`BLOCK`] of events.
    pub starts_of_blocks: Vec<Span>,
    of_names: Vec<u32>,
    of_places: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Sums {
    span: Span,
    latest_start: Nanos,
    durations: Nanos,
    /// One less than the least, so that the 0 for none wraps around.
    below_correlations: u32,
    greatest_correlation: u32,
}

impl Sums {
    const NONE: Self = Self {
        span: Span { start: Nanos::MAX, end: Nanos(i64::MIN) },
        latest_start: Nanos(i64::MIN),
        durations: Nanos::ZERO,
        below_correlations: u32::MAX,
        greatest_correlation: 0,
    };

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self {
            span: self.span.hull(other.span),
            latest_start: self.latest_start.max(other.latest_start),
            durations: self.durations + other.durations,
            below_correlations: self.below_correlations.min(other.below_correlations),
            greatest_correlation: self.greatest_correlation.max(other.greatest_correlation),
        }
    }
}

impl Census {
    pub fn of(file: &Builder) -> Self {
        let empty_sets = |count: usize| (0..count).map(|_| AtomicU32::new(0)).collect::<Vec<_>>();
        let (names, places) = (empty_sets(file.names.ids().len()), empty_sets(file.places.values.len()));
        let add = |set: &AtomicU32, bits: u32| {
            if set.load(Relaxed) & bits != bits {
                set.fetch_or(bits, Relaxed);
            }
        };
        let of_block = |events: &[Event]| {
            let mut sums = Sums::NONE;
            for event in events {
                let is_numbered_call = event.correlation != 0 && matches!(event.kind, Kind::Api | Kind::InnerApi);
                add(&names[event.name.index()], event.kind.bit());
                add(&places[event.place.index()], event.kind.bit() | if is_numbered_call { NUMBERED_CALL } else { 0 });
                sums = sums.and(Sums {
                    span: event.span(),
                    latest_start: event.start,
                    durations: event.duration,
                    below_correlations: event.correlation.wrapping_sub(1),
                    greatest_correlation: event.correlation,
                });
            }
            sums
        };
        let blocks: Vec<Sums> = file.events.par_chunks(BLOCK).map(of_block).collect();
        let sums = blocks.iter().copied().fold(Sums::NONE, Sums::and);
        let [of_names, of_places] =
            [names, places].map(|sets| Vec::from_iter(sets.into_iter().map(AtomicU32::into_inner)));
        Self {
            span: (!file.events.is_empty()).then_some(sums.span),
            durations: sums.durations,
            correlations: sums.below_correlations.checked_add(1).map(|least| (least, sums.greatest_correlation)),
            kinds: of_names.iter().fold(0, |all, kinds| all | kinds),
            starts_of_blocks: blocks.iter().map(|block| Span::new(block.span.start, block.latest_start)).collect(),
            of_names,
            of_places,
        }
    }

    /// The names that events of this kind have, in order.
    pub fn names(&self, kind: Kind) -> impl Iterator<Item = NameId> {
        (0..).zip(&self.of_names).filter(move |(_, kinds)| *kinds & kind.bit() != 0).map(|(name, _)| NameId(name))
    }

    pub fn has_gpu_work(&self, place: PlaceId) -> bool {
        Kind::GPU_WORK.iter().any(|kind| self.of_places[place.index()] & kind.bit() != 0)
    }

    /// Whether a call with a correlation number was made there.
    pub fn has_numbered_calls(&self, place: PlaceId) -> bool {
        self.of_places[place.index()] & NUMBERED_CALL != 0
    }
}

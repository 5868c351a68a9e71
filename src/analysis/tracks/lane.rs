//! Lanes: rows of events that are in order and do not overlap, each with its zoom index.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use super::Packer;
use crate::base::cache::Array;
use crate::base::zoom_index::{Cell, Exactness};
use crate::base::zoom_index::{Spans, ZoomIndex};
use crate::base::{Cancelled, Nanos, Progress, Span};
use crate::model::{EventId, Trace};

/// Tells a lane from every other one in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LaneId(u64);

impl LaneId {
    fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Lane {
    #[serde(skip, default = "LaneId::next")]
    pub id: LaneId,
    items: Items,
    index: ZoomIndex,
}

#[derive(Debug, Serialize, Deserialize)]
struct Items {
    events: Array<EventId>,
    placement: Placement,
}

/// Where the events of a lane are shown.
#[derive(Debug, Serialize, Deserialize)]
enum Placement {
    OwnTimes,
    /// Each event starts no earlier than the one before it ends.
    Trimmed,
    Moved(Array<Span>),
}

struct Shown<'a>(&'a Items, &'a Trace);

impl Spans for Shown<'_> {
    fn count(&self) -> usize {
        self.0.events.len()
    }

    #[inline(always)]
    fn span(&self, index: usize) -> Span {
        let Self(Items { events, placement }, trace) = self;
        match placement {
            Placement::Moved(spans) => spans[index],
            Placement::Trimmed if index > 0 => {
                let event = &trace[events[index]];
                Span::new(event.start.max(trace[events[index - 1]].end()), event.end())
            }
            Placement::OwnTimes | Placement::Trimmed => trace[events[index]].span(),
        }
    }
}

/// For a reader that takes every span in turn.
struct InOrder<'a>(Shown<'a>);

impl Spans for InOrder<'_> {
    fn count(&self) -> usize {
        self.0.count()
    }

    #[inline(always)]
    fn span(&self, index: usize) -> Span {
        let Shown(items, trace) = self.0;
        trace.fetch_ahead(&items.events, index, |id| id);
        self.0.span(index)
    }
}

impl Lane {
    /// Packs events, given by rising id, into as few lanes as hold them all. Nested events go one lane down.
    pub fn pack(trace: &Trace, events: Vec<EventId>, progress: &Progress) -> Result<Vec<Self>, Cancelled> {
        Self::pack_by(Packer::lane_for, trace, events, progress)
    }

    /// The same for the events of a thread, none of which is put above one that holds it.
    pub fn pack_stack(trace: &Trace, events: Vec<EventId>, progress: &Progress) -> Result<Vec<Self>, Cancelled> {
        Self::pack_by(Packer::lane_in_stack, trace, events, progress)
    }

    fn pack_by(
        lane_for: impl Fn(&mut Packer<Vec<EventId>>, Span) -> (usize, &mut Vec<EventId>),
        trace: &Trace,
        events: Vec<EventId>,
        progress: &Progress,
    ) -> Result<Vec<Self>, Cancelled> {
        if Self::fit_in_one(trace, &events) {
            progress.check()?;
            return Ok(vec![Self::of(trace, events)]);
        }
        let mut packer = Packer::default();
        for id in trace.fetching(&events, |id| id) {
            progress.check()?;
            lane_for(&mut packer, trace[id].span()).1.push(id);
        }
        packer.lanes.into_iter().map(|events| progress.check().map(|()| Self::of(trace, events))).collect()
    }

    /// Whether none of these events, which are given by rising id, overlaps the next.
    pub(super) fn fit_in_one(trace: &Trace, events: &[EventId]) -> bool {
        trace.fetching(events, |id| id).is_sorted_by(|&a, &b| trace[a].end() <= trace[b].start)
    }

    /// The events must [fit in one](Self::fit_in_one).
    pub(super) fn of(trace: &Trace, events: Vec<EventId>) -> Self {
        Self::new(trace, events, Placement::OwnTimes)
    }

    /// Packs events that are shown at other times than their own.
    pub fn pack_moved(
        trace: &Trace,
        mut events: Vec<(Span, EventId)>,
        progress: &Progress,
    ) -> Result<Vec<Self>, Cancelled> {
        events.sort_unstable_by_key(|&(span, id)| (span.start, Reverse(span.end), id));
        let mut packer = Packer::<(Vec<EventId>, Vec<Span>)>::default();
        for (span, id) in events {
            progress.check()?;
            let (_, (ids, spans)) = packer.lane_for(span);
            ids.push(id);
            spans.push(span);
        }
        let lane = |(events, spans): (_, Vec<Span>)| Self::new(trace, events, Placement::Moved(spans.into()));
        Ok(packer.lanes.into_iter().map(lane).collect())
    }

    /// One lane that covers the same time as all these events, which are given by rising id. Where they overlap, it
    /// shows the one that began first.
    pub fn union(trace: &Trace, all: impl Iterator<Item = EventId>, progress: &Progress) -> Result<Self, Cancelled> {
        let mut events = Vec::new();
        let mut reach = Nanos::ZERO;
        for id in all {
            progress.check()?;
            if trace[id].end() > reach || trace[id].start >= reach {
                events.push(id);
                reach = trace[id].end();
            }
        }
        Ok(Self::new(trace, events, Placement::Trimmed))
    }

    fn new(trace: &Trace, events: Vec<EventId>, placement: Placement) -> Self {
        let items = Items { events: events.into(), placement };
        Self { id: LaneId::next(), index: ZoomIndex::new(&InOrder(Shown(&items, trace))), items }
    }

    /// A lane of the events that pass `test`, if there are any.
    pub fn subset(&self, trace: &Trace, test: impl Fn(EventId) -> bool) -> Option<Self> {
        let passing = || self.events().iter().enumerate().filter(|(_, id)| test(**id));
        let events: Vec<EventId> = passing().map(|(_, &id)| id).collect();
        let placement = match &self.items.placement {
            Placement::OwnTimes => Placement::OwnTimes,
            Placement::Trimmed => Placement::Trimmed,
            Placement::Moved(spans) => Placement::Moved(passing().map(|(index, _)| spans[index]).collect()),
        };
        (!events.is_empty()).then(|| Self::new(trace, events, placement))
    }

    pub fn events(&self) -> &[EventId] {
        &self.items.events
    }

    /// Whether events are shown at other times than their own.
    pub fn is_moved(&self) -> bool {
        matches!(self.items.placement, Placement::Moved(_))
    }

    /// The time in all its events.
    pub fn total(&self) -> Nanos {
        self.index.total()
    }

    /// From its first start to its last end.
    pub fn extent(&self) -> Option<Span> {
        self.index.extent()
    }

    /// How much of `range` its events cover.
    pub fn covered(&self, trace: &Trace, range: Span) -> Nanos {
        self.index.covered(&Shown(&self.items, trace), range)
    }

    pub fn span(&self, trace: &Trace, index: usize) -> Span {
        Shown(&self.items, trace).span(index)
    }

    pub fn touching(&self, trace: &Trace, range: Span) -> Range<usize> {
        self.index.touching(&Shown(&self.items, trace), range)
    }

    /// See [`ZoomIndex::rough_count`].
    pub fn rough_count(&self, trace: &Trace, range: Span) -> usize {
        self.index.rough_count(&Shown(&self.items, trace), range)
    }

    /// See [`ZoomIndex::for_each_cell`].
    pub fn for_each_cell(&self, trace: &Trace, edges: &[Nanos], exactness: Exactness, visit: impl FnMut(Cell)) {
        self.index.for_each_cell(&Shown(&self.items, trace), edges, exactness, visit);
    }

    /// Where an event is in a lane that is not moved.
    pub fn position(&self, event: EventId) -> Option<usize> {
        if self.is_moved() { None } else { self.events().binary_search(&event).ok() }
    }

    /// The last event that starts at or before `time`, and the one after it.
    pub fn around(&self, trace: &Trace, time: Nanos) -> impl Iterator<Item = usize> + use<> {
        let after = self.touching(trace, Span::new(time, time + Nanos(1))).end;
        after.saturating_sub(1)..self.events().len().min(after + 1)
    }
}

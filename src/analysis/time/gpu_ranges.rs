//! Ranges on the GPU: each host range, from the first to the last GPU work that it owns.
//!
//! The host runs ahead of the GPU, so a range's own times say little about when its work ran or how long it took.

use std::collections::BTreeMap;

use bytemuck::NoUninit;
use serde::{Deserialize, Serialize};

use crate::analysis::owners::autograd::AutogradThreads;
use crate::analysis::owners::{self, cross_thread};
use crate::analysis::run::{OfRun, Run};
use crate::base::Cancelled;
use crate::base::Progress;
use crate::base::cache::Array;
use crate::base::range_tree::{Combine, RangeTree};
use crate::base::zoom_index::gallop;
use crate::base::{Nanos, Span, sort};
use crate::model::{DeviceId, EventId, Kind, PlaceId, Trace};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(C)]
pub struct GpuRange {
    pub range: EventId,
    pub device: DeviceId,
    pub span: Span,
    /// Kernels, copies, memsets and graphs.
    pub operations: u64,
}

/// Sorted by range, then device. A range that launched nothing has no entry.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GpuRanges {
    entries: Array<GpuRange>,
    /// For every [`STRIDE`]th event, the first entry of it or of a later one. A search of all entries for each of a
    /// million ranges would spend seconds on cache misses.
    shortcuts: Array<u32>,
}

const STRIDE: usize = 32;

#[derive(Clone, Copy)]
struct Extent(Span);

impl Combine for Extent {
    const NEUTRAL: Self = Self(Span { start: Nanos::MAX, end: Nanos::ZERO });

    fn combine(self, other: Self) -> Self {
        Self(self.0.hull(other.0))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Launch {
    /// See [`owners::origin`].
    origin: EventId,
    work: EventId,
}

/// What one thread, and the autograd threads that it waits for, launched on one GPU, in the order of the calls.
struct LaunchedWork {
    device: DeviceId,
    work: Vec<Launch>,
    extents: RangeTree<Extent>,
    /// How much of the work was launched before the last range began.
    passed: usize,
}

impl OfRun for GpuRanges {
    fn of_run(run: &Arc<Run>, progress: &Progress) -> Result<Self, Cancelled> {
        run.cached("", progress, || Self::find(run, progress))
    }
}

impl GpuRanges {
    fn find(run: &Arc<Run>, progress: &Progress) -> Result<Self, Cancelled> {
        let trace = &run.trace;
        if !trace.has_kind(Kind::Range) {
            return Ok(Self::default());
        }
        let ranges = trace.select(|event| event.kind == Kind::Range);
        let mut threads = launched_by_thread(run, &*run.get(progress)?, progress)?;
        let mut opened = cross_thread::with_threads(trace, &ranges).into_iter().peekable();
        let mut entries = Vec::new();
        for range in ranges {
            progress.check()?;
            let thread = opened.next_if(|pair| pair.0 == range).map_or(trace[range].place, |pair| pair.1);
            let launched = threads.get_mut(&thread).into_iter().flatten();
            entries.extend(launched.filter_map(|launched| launched.inside(trace, range)));
        }
        let mut shortcuts = Vec::new();
        for (position, entry) in entries.iter().enumerate() {
            shortcuts.resize(entry.range.index() / STRIDE + 1, position as u32);
        }
        Ok(Self { entries: entries.into(), shortcuts: shortcuts.into() })
    }

    pub fn all(&self) -> &[GpuRange] {
        &self.entries
    }

    /// A range's entries, one for each GPU that it launched work on.
    pub fn of_range(&self, range: EventId) -> &[GpuRange] {
        let near = self.shortcuts.get(range.index() / STRIDE).map_or(&[][..], |&at| &self.entries[at as usize..]);
        let from = &near[near.iter().take_while(|entry| entry.range < range).count()..];
        &from[..from.iter().take_while(|entry| entry.range == range).count()]
    }

    /// From a range's first work on any GPU to the end of its last.
    pub fn span(&self, range: EventId) -> Option<Span> {
        self.of_range(range).iter().map(|entry| entry.span).reduce(Span::hull)
    }

    /// Every range that launched work, with its [`span`](Self::span) and its count of operations.
    pub fn spans(&self) -> impl Iterator<Item = GpuRange> {
        self.entries.chunk_by(|a, b| a.range == b.range).filter_map(|entries| {
            let join = |a: GpuRange, b: GpuRange| GpuRange {
                span: a.span.hull(b.span),
                operations: a.operations + b.operations,
                ..a
            };
            entries.iter().copied().reduce(join)
        })
    }

    /// For each range name, how much of its ranges on the GPU lies in `range`.
    pub fn time_by_name(&self, trace: &Trace, range: Span) -> foldhash::HashMap<crate::model::NameId, Nanos> {
        let mut times = foldhash::HashMap::default();
        for entry in self.spans() {
            *times.entry(trace[entry.range].name).or_default() += entry.span.overlap(range);
        }
        times
    }
}

fn launched_by_thread(
    run: &Run,
    autograd: &AutogradThreads,
    progress: &Progress,
) -> Result<BTreeMap<PlaceId, Vec<LaunchedWork>>, Cancelled> {
    let trace = &*run.trace;
    let mut lists = BTreeMap::<(PlaceId, DeviceId), Vec<Launch>>::new();
    for (work, event) in trace.iter().filter(|(_, event)| event.kind.is_gpu_work() && !run.leaves_out(event)) {
        progress.check()?;
        if let Some(device) = trace.device_of(event)
            && let Some(origin) = owners::origin(trace, work)
        {
            let thread = trace[origin].place;
            for thread in [thread].into_iter().chain(autograd.waiting_at(thread, trace[origin].start)) {
                lists.entry((thread, device)).or_default().push(Launch { origin, work });
            }
        }
    }
    let mut threads = BTreeMap::<PlaceId, Vec<LaunchedWork>>::new();
    for ((thread, device), mut work) in lists {
        progress.check()?;
        sort::nearly_sorted(&mut work, |&launch| launch);
        let extents = RangeTree::new(work.len(), |index| Extent(trace[work[index].work].span()));
        threads.entry(thread).or_default().push(LaunchedWork { device, work, extents, passed: 0 });
    }
    Ok(threads)
}

impl LaunchedWork {
    /// Ranges must come in the order of their starts.
    fn inside(&mut self, trace: &Trace, range: EventId) -> Option<GpuRange> {
        let call = |launch: &Launch| trace[launch.origin].span();
        let span = trace[range].span();
        self.passed = gallop(&self.work, self.passed, |work| call(work).start < span.start);
        let inside = self.passed..gallop(&self.work, self.passed, |work| {
            call(work).start < span.end || call(work).end <= span.end
        });
        let operations = inside.len() as u64;
        let Extent(span) = self.extents.combined(inside, |index| Extent(trace[self.work[index].work].span()));
        (operations > 0).then_some(GpuRange { range, device: self.device, span, operations })
    }
}

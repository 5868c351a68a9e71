//! How much of the time the GPUs had work.

use std::collections::BTreeMap;

use super::coverage::Coverage;
use crate::analysis::run::{OfScope, Scope};
use crate::base::Cancelled;
use crate::base::{Nanos, Span};
use crate::model::{Device, Kind, SourceId, Trace};

/// The figures of one GPU, or of all taken together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// From the first GPU activity to the end of the last; `None` without any.
    pub active: Option<Span>,
    /// The part of `active` between profiling cycles, of which nothing is known.
    pub unrecorded: Nanos,
    /// The union of kernels, copies, memsets and graphs.
    pub busy: Nanos,
    /// The union of kernels.
    pub computing: Nanos,
    /// The union of copies.
    pub copying: Nanos,
    /// The time in which a copy and a kernel both ran.
    pub overlapped: Nanos,
}

impl Usage {
    pub fn active_time(&self) -> Option<Nanos> {
        self.active.map(|active| active.duration() - self.unrecorded)
    }

    /// Busy time over active time.
    pub fn busy_share(&self) -> Option<f64> {
        self.active_time().map(|active| self.busy.share_of(active))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Utilisation {
    /// A moment counts as busy if any GPU was.
    pub all: Usage,
    /// In the order of the trace's devices.
    pub devices: Vec<Usage>,
    /// The part of the trace that was looked at.
    pub range: Span,
}

impl Utilisation {
    /// Events that reach out of `range` count with their part inside it.
    pub fn of(trace: &Trace, range: Span) -> Self {
        let range = trace.loaded.map_or(range, |loaded| range.clamped(loaded.span));
        let mut all = Meter::default();
        let mut devices = vec![Meter::default(); trace.devices.len()];
        let has_cycles = trace.sources.iter().any(|source| source.cycle.is_some());
        for (_, event) in trace.touching(range).filter(|(_, event)| event.kind.is_gpu_work()) {
            let span = event.span().clamped(range);
            let file = has_cycles.then(|| trace[trace[event.place].process].source);
            all.add(event.kind, span, file);
            if let Some(device) = trace.device_of(event) {
                devices[device.index()].add(event.kind, span, file);
            }
        }
        Self { all: all.usage(), devices: devices.iter().map(Meter::usage).collect(), range: range.clamped(trace.span) }
    }

    /// The GPUs that did work; all that the files list if none did.
    pub fn used_devices<'a>(&self, trace: &'a Trace) -> impl Iterator<Item = &'a Device> {
        let devices = trace.devices.iter().zip(&self.devices);
        devices.filter(|(_, usage)| usage.active.is_some() || self.all.active.is_none()).map(|(device, _)| device)
    }

    /// Visual Profiler's compute utilisation: the union of kernels over the whole trace.
    pub fn compute_share(&self, usage: &Usage) -> f64 {
        usage.computing.share_of(self.range.duration() - self.all.unrecorded)
    }
}

/// Measures unions without storing them.
#[derive(Clone, Default)]
struct Meter {
    active: Option<Span>,
    /// The active time of each file, in a run with profiling cycles.
    files: BTreeMap<SourceId, Span>,
    work: Union,
    kernels: Union,
    copies: Union,
    kernels_or_copies: Union,
}

impl Meter {
    fn add(&mut self, kind: Kind, span: Span, file: Option<SourceId>) {
        if let Some(file) = file {
            self.files.entry(file).and_modify(|active| *active = active.hull(span)).or_insert(span);
        }
        self.active = Some(self.active.map_or(span, |active| active.hull(span)));
        self.work.add(span);
        match kind {
            Kind::Kernel => self.kernels.add(span),
            Kind::Memcpy => self.copies.add(span),
            _ => return,
        }
        self.kernels_or_copies.add(span);
    }

    fn usage(&self) -> Usage {
        let (computing, copying) = (self.kernels.total, self.copies.total);
        let overlapped = computing + copying - self.kernels_or_copies.total;
        let mut files: Vec<Span> = self.files.values().copied().collect();
        files.sort();
        let unrecorded = match self.active {
            Some(active) if !files.is_empty() => active.duration() - Coverage::new(files).total(),
            _ => Nanos::ZERO,
        };
        Usage { active: self.active, unrecorded, busy: self.work.total, computing, copying, overlapped }
    }
}

/// The length of the union of spans that are added in order of start.
#[derive(Clone, Default)]
pub struct Union {
    pub total: Nanos,
    reach: Nanos,
}

impl Union {
    pub fn add(&mut self, span: Span) {
        self.total += span.overlap(Span::new(self.reach, Nanos::MAX));
        self.reach = self.reach.max(span.end);
    }
}

impl OfScope for Utilisation {
    fn of_scope(scope: &Scope) -> Result<Self, Cancelled> {
        Ok(Self::of(scope.trace(), scope.range))
    }
}

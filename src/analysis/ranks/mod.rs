//! Where each rank's GPU time went: computing, communicating, both at once, or nothing.
//!
//! The terms are those of Holistic Trace Analysis, so that the figures can be held against its own.

pub mod collectives;

use std::collections::BTreeMap;

use super::run::{OfScope, Scope};
use super::time::utilisation::Union;
use super::time::work::{WorkClass, WorkClasses};
use crate::base::{Cancelled, Nanos, Span};
use crate::model::{ProcessId, Site, SourceId, Trace};

/// A process that gave a GPU work, with all its profiling cycles. All times are unions, over all its GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rank {
    /// The process of its first cycle; each cycle is a process of the trace.
    pub process: ProcessId,
    pub number: u32,
    /// From its first GPU work to the end of its last.
    pub active: Span,
    /// The part of `active` between its cycles, of which nothing is known.
    pub unrecorded: Nanos,
    /// Kernels, copies, memsets and graphs.
    pub busy: Nanos,
    /// See [`WorkClass::is_compute`].
    pub compute: Nanos,
    /// NCCL and RCCL kernels, which includes their waiting for other ranks.
    pub communication: Nanos,
    /// The part of `communication` during which it also computed.
    pub overlap: Nanos,
}

impl Rank {
    pub fn active_time(&self) -> Nanos {
        self.active.duration() - self.unrecorded
    }

    pub fn idle(&self) -> Nanos {
        self.active_time() - self.busy
    }

    /// Communication that no computing hid.
    pub fn exposed(&self) -> Nanos {
        self.communication - self.overlap
    }

    /// The time with only copies and memsets.
    pub fn transfers(&self) -> Nanos {
        self.busy - self.compute - self.exposed()
    }

    /// `None` without communication.
    pub fn overlap_share(&self) -> Option<f64> {
        (self.communication > Nanos::ZERO).then(|| self.overlap.share_of(self.communication))
    }
}

/// Whether a table of ranks has something to say: the run has several, or is one of several.
pub(super) fn has_ranks(trace: &Trace, classes: &WorkClasses) -> bool {
    let mut on_gpus =
        trace.places.iter().filter(|place| matches!(place.site, Site::Stream(..))).map(|place| place.process);
    let Some(first) = on_gpus.next() else { return false };
    let is_another_rank = |other: ProcessId| {
        let is_cycle = trace[trace[other].source].cycle.is_some();
        other != first && (!is_cycle || trace.rank_of(other).number != trace.rank_of(first).number)
    };
    let states_rank = (0..trace.sources.len() as u32).any(|file| trace.rank_of_file(SourceId(file)).stated.is_some());
    trace.has_timeline() && (on_gpus.any(is_another_rank) || states_rank || classes.has_communication())
}

/// By number. Events that reach out of the scope count with their part inside it.
pub struct Ranks(pub Vec<Rank>);

impl OfScope for Ranks {
    fn of_scope(scope: &Scope) -> Result<Self, Cancelled> {
        let (trace, classes) = (scope.trace(), scope.of_run::<WorkClasses>()?);
        let numbers: Vec<Option<u32>> = trace.places.iter().map(|place| trace.rank_of(place.process).number).collect();
        let mut by_rank = BTreeMap::<u32, Unions>::new();
        for (_, event) in trace.touching(scope.range) {
            scope.progress.check()?;
            if let Some((class, number)) = classes.of(event).zip(numbers[event.place.index()]) {
                let span = event.span().clamped(scope.range);
                by_rank.entry(number).or_default().add(trace[event.place].process, class, span);
            }
        }
        Ok(Self(by_rank.into_iter().filter_map(|(number, unions)| unions.rank(number)).collect()))
    }
}

#[derive(Default)]
struct Unions {
    /// The active time of each cycle, in time order.
    cycles: Vec<(ProcessId, Span)>,
    busy: Union,
    kernels_and_graphs: Union,
    compute: Union,
    communication: Union,
}

impl Unions {
    fn add(&mut self, process: ProcessId, class: WorkClass, span: Span) {
        match self.cycles.iter_mut().rfind(|(cycle, _)| *cycle == process) {
            Some((_, active)) => *active = active.hull(span),
            None => self.cycles.push((process, span)),
        }
        self.busy.add(span);
        if class.is_compute() {
            self.compute.add(span);
        }
        if class == WorkClass::CommunicationKernel {
            self.communication.add(span);
        }
        if class.is_kernel_or_graph() {
            self.kernels_and_graphs.add(span);
        }
    }

    fn rank(&self, number: u32) -> Option<Rank> {
        let (process, mut active) = *self.cycles.first()?;
        let mut recorded = Union::default();
        for &(_, cycle) in &self.cycles {
            active = active.hull(cycle);
            recorded.add(cycle);
        }
        let unrecorded = active.duration() - recorded.total;
        let (compute, communication) = (self.compute.total, self.communication.total);
        let overlap = compute + communication - self.kernels_and_graphs.total;
        Some(Rank { process, number, active, unrecorded, busy: self.busy.total, compute, communication, overlap })
    }
}

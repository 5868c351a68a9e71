//! Where each rank's GPU time went: computing, communicating, both at once, or nothing.
//!
//! The terms are those of Holistic Trace Analysis, so that the figures can be held against its own.

pub mod collectives;

use std::collections::BTreeMap;

use super::time::utilisation::Union;
use crate::base::{Nanos, Span};
use crate::model::{Kind, ProcessId, Site, Trace};

/// A process that gave a GPU work, with all its profiling cycles. All times are unions, over all its GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rank {
    /// Each cycle is a process of the trace. This is the first.
    pub process: ProcessId,
    pub number: u32,
    /// From its first GPU work to the end of its last.
    pub active: Span,
    /// The part of `active` between its cycles, of which nothing is known.
    pub unrecorded: Nanos,
    /// Kernels, copies, memsets and graphs.
    pub busy: Nanos,
    /// Kernels that do not communicate, and graphs traced as a whole.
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

/// Whether a kernel of this name is NCCL's or RCCL's, or one of MSCCL's that stand in for them.
pub fn is_communication(kernel: &str) -> bool {
    let name = kernel.strip_prefix("void ").unwrap_or(kernel);
    ["nccl", "rccl", "msccl"].iter().any(|library| name.starts_with(library))
}

/// Whether a table of ranks has something to say: the run has several, or is one of several.
pub fn has_ranks(trace: &Trace) -> bool {
    let mut on_gpus =
        trace.places.iter().filter(|place| matches!(place.site, Site::Stream(..))).map(|place| place.process);
    let Some(first) = on_gpus.next().filter(|_| trace.has_timeline()) else { return false };
    on_gpus.any(|other| {
        other != first && (trace[trace[other].source].cycle.is_none() || trace.rank_of(other) != trace.rank_of(first))
    }) || trace.sources.iter().any(|source| source.rank.is_some())
        || trace.names.ids().any(|name| is_communication(&trace[name]))
}

/// By number. Events that reach out of `range` count with their part inside it.
pub fn ranks(trace: &Trace, range: Span) -> Vec<Rank> {
    let mut communicates: Vec<Option<bool>> = vec![None; trace.names.ids().len()];
    let numbers: Vec<Option<u32>> = trace.places.iter().map(|place| trace.rank_of(place.process)).collect();
    let mut meters = BTreeMap::<u32, Meter>::new();
    for (_, event) in trace.touching(range).filter(|(_, event)| event.kind.is_gpu_work()) {
        let activity = match event.kind {
            Kind::Memcpy | Kind::Memset => Activity::Transfer,
            _ if *communicates[event.name.index()].get_or_insert_with(|| is_communication(&trace[event.name])) => {
                Activity::Communication
            }
            _ => Activity::Compute,
        };
        if let Some(number) = numbers[event.place.index()] {
            meters.entry(number).or_default().add(trace[event.place].process, activity, event.span().clamped(range));
        }
    }
    meters.into_iter().filter_map(|(number, meter)| meter.rank(number)).collect()
}

#[derive(Clone, Copy)]
enum Activity {
    Compute,
    Communication,
    Transfer,
}

#[derive(Default)]
struct Meter {
    /// The active time of each cycle, in time order.
    cycles: Vec<(ProcessId, Span)>,
    busy: Union,
    kernels: Union,
    compute: Union,
    communication: Union,
}

impl Meter {
    fn add(&mut self, process: ProcessId, activity: Activity, span: Span) {
        match self.cycles.iter_mut().rfind(|(cycle, _)| *cycle == process) {
            Some((_, active)) => *active = active.hull(span),
            None => self.cycles.push((process, span)),
        }
        self.busy.add(span);
        match activity {
            Activity::Compute => self.compute.add(span),
            Activity::Communication => self.communication.add(span),
            Activity::Transfer => return,
        }
        self.kernels.add(span);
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
        let overlap = compute + communication - self.kernels.total;
        Some(Rank { process, number, active, unrecorded, busy: self.busy.total, compute, communication, overlap })
    }
}

//! GPU time that says the same however the work was launched or traced.

use std::sync::Arc;

use foldhash::HashMap;

use super::ComparedSteps;
use crate::analysis::run::{OfRun, Run, Scope};
use crate::base::{Cancelled, Nanos, Progress, Span};
use crate::model::{EventId, Kind, Site, Trace};

/// A dependent launch starts before the kernel ahead of it on its stream ends, and waits for that one.
pub(super) struct DependentLaunches {
    /// Each such kernel with its wait, in order.
    waits: Vec<(EventId, Nanos)>,
}

impl OfRun for DependentLaunches {
    fn of_run(run: &Arc<Run>, progress: &Progress) -> Result<Self, Cancelled> {
        let (trace, mut waits) = (&*run.trace, Vec::new());
        let mut ends = vec![Nanos::ZERO; trace.places.len()];
        for (id, event) in trace.iter().filter(|(_, event)| event.kind == Kind::Kernel && !run.leaves_out(event)) {
            progress.check()?;
            let end = &mut ends[event.place.index()];
            if event.start < *end && *end < event.end() && matches!(trace[event.place].site, Site::Stream(..)) {
                waits.push((id, *end - event.start));
            }
            *end = event.end().max(*end);
        }
        Ok(Self { waits })
    }
}

impl DependentLaunches {
    pub fn is_empty(&self) -> bool {
        self.waits.is_empty()
    }

    /// An event's span without its wait.
    #[inline]
    pub fn own_span(&self, trace: &Trace, id: EventId) -> Span {
        let wait = self.waits.binary_search_by_key(&id, |wait| wait.0).map_or(Nanos::ZERO, |at| self.waits[at].1);
        Span::new(trace[id].start + wait, trace[id].end())
    }
}

/// What a run's GPU time would gain if its graphs had been traced as wholes, which hold the pauses between their nodes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GraphPauses {
    pub in_all: Nanos,
    pub in_steps: Nanos,
}

impl GraphPauses {
    pub fn of(scope: &Scope, steps: Option<&ComparedSteps>) -> Result<Self, Cancelled> {
        let (trace, dependent) = (scope.trace(), scope.of_run::<DependentLaunches>()?);
        // For each call that launched several things: the first, how far they reach, and the pauses so far.
        let mut graphs = HashMap::<EventId, (EventId, Nanos, Nanos)>::default();
        for (id, event) in scope.touching().filter(|(_, event)| event.kind.is_gpu_work()) {
            scope.progress.check()?;
            let Some(call) = trace.cause(event).filter(|&call| trace.effects(call).len() > 1) else { continue };
            let span = dependent.own_span(trace, id);
            let (_, reach, pauses) = graphs.entry(call).or_insert((id, span.start, Nanos::ZERO));
            *pauses += (span.start - *reach).max(Nanos::ZERO);
            *reach = span.end.max(*reach);
        }
        let mut sums = Self::default();
        for (first, _, pauses) in graphs.into_values() {
            sums.in_all += pauses;
            if steps.is_some_and(|steps| steps.holds(trace, &trace[first])) {
                sums.in_steps += pauses;
            }
        }
        Ok(sums)
    }
}

//! Walks the dependency graph back from the last GPU work, taking at each point the edge that was ready last.

use fixedbitset::FixedBitSet;

use super::{Segment, SegmentKind};
use crate::analysis::execution::dependencies::{Dependencies, Edge, EdgeKind, NodeKind, Point};
use crate::analysis::execution::{Execution, GpuProcess};
use crate::base::{Nanos, Span};
use crate::model::{Event, EventId, Kind, Trace};

/// The walk brings in the events that lie so far before it.
const EVENTS_AHEAD: usize = 256;

struct Walk<'a, V> {
    trace: &'a Trace,
    graph: &'a Dependencies,
    /// What is left of the time that the path covers, in order.
    parts: &'a [Span],
    /// The segment that may still grow.
    open: Option<Segment>,
    visit: V,
    now: Nanos,
}

/// Visits the path within the parts of the process, from its end.
pub(super) fn back(
    execution: &Execution<'_>,
    graph: &Dependencies,
    gpu_process: &GpuProcess,
    visit: impl FnMut(Segment),
) {
    let trace = execution.trace;
    let is_own = |event: &Event| trace[event.place].process == gpu_process.process;
    let is_candidate = |&id: &EventId| is_own(&trace[id]) && trace[id].span().touches(execution.range);
    // Work that the scope does not hold can end later than the last that it does.
    let at_the_end =
        trace.touching(Span::new(execution.span(gpu_process.last_to_end).end - Nanos(1), execution.range.end));
    let own = at_the_end.map(|(id, _)| id).filter(|&id| graph.kind(id) == Some(NodeKind::Work)).filter(is_candidate);
    let Some((now, last)) = own.map(|id| (execution.span(id).end, id)).max() else { return };
    let mut walk = Walk { trace, graph, parts: &gpu_process.parts, open: None, visit, now };
    // A file whose times contradict each other can give a circle.
    let mut visited = FixedBitSet::with_capacity(2 * graph.slots());
    let bit = |point: Point| 2 * graph.slot(point.event) + usize::from(point.is_end);
    let mut here = Point::end(last);
    while walk.now > gpu_process.active.start && execution.progress.check().is_ok() {
        visited.insert(bit(here));
        if let Some(earlier) = here.event.index().checked_sub(EVENTS_AHEAD) {
            trace.prefetch(earlier..earlier + 2);
        }
        let mut latest: Option<(Nanos, Edge)> = None;
        graph.for_each_edge_to(trace, here, |edge| {
            if !visited.contains(bit(edge.from))
                && let Some(ready) = walk.ready(here, edge)
                && latest.is_none_or(|latest| latest.0 <= ready.0)
            {
                latest = Some(ready);
            }
        });
        let Some((time, edge)) = latest else {
            walk.back_to(gpu_process.active.start, walk.leading_to(here));
            break;
        };
        here = walk.cross(here, edge, time);
    }
    if let Some(first) = walk.open {
        (walk.visit)(first);
    }
}

impl<V: FnMut(Segment)> Walk<'_, V> {
    /// Since when an edge let `here` go on; `None` for one that held nothing up.
    #[inline(always)]
    fn ready(&self, here: Point, edge: Edge) -> Option<(Nanos, Edge)> {
        let time = match edge.kind {
            EdgeKind::Arrival => return None,
            // The last rank's arrival. If the clocks disagree so much that it lies outside, the path stays on this rank.
            EdgeKind::Release => Some(self.trace[edge.from.event].start).filter(|&arrival| arrival <= self.now)?,
            EdgeKind::HostWait | EdgeKind::LaunchQueue if self.now <= self.trace[here.event].start => return None,
            _ => edge.from.time(self.trace),
        };
        Some((time.min(self.now), edge))
    }

    /// Gives the time since the edge was ready to whatever took it, and returns the point at its other end.
    fn cross(&mut self, here: Point, edge: Edge, ready: Nanos) -> Point {
        let trace = self.trace;
        if edge.kind == EdgeKind::HandOver {
            self.back_to(self.woken_at(here.event).max(ready), self.leading_to(here));
            self.back_to(ready, SegmentKind::Host(trace[edge.from.event].place));
        } else if ready < self.now {
            self.back_to(ready, self.leading_to(here));
        }
        if edge.kind == EdgeKind::Release { Point::start(edge.from.event) } else { edge.from }
    }

    /// What the time just before a point goes to.
    fn leading_to(&self, Point { event, is_end }: Point) -> SegmentKind {
        let trace = self.trace;
        if self.graph.kind(event) != Some(NodeKind::Work) {
            return SegmentKind::Host(trace[event].place);
        }
        if is_end {
            return SegmentKind::Work(event);
        }
        // Until a blocking copy starts, its call is at work.
        let call = self.graph.launch(trace, event).filter(|&call| self.graph.kind(call) == Some(NodeKind::Blocking));
        let running = call.filter(|&call| trace[call].end() >= trace[event].start);
        running.map_or(SegmentKind::Queued(event), |call| SegmentKind::Host(trace[call].place))
    }

    /// When the thread of a call took over: at the start of the outermost event around it.
    fn woken_at(&self, call: EventId) -> Nanos {
        let around = self.trace.ancestors(call).take_while(|&id| self.trace[id].kind != Kind::Os);
        self.trace[around.last().unwrap_or(call)].start
    }

    /// Gives the time from `start` until now to `kind`.
    #[inline]
    fn back_to(&mut self, start: Nanos, kind: SegmentKind) {
        while start < self.now
            && let [earlier @ .., part] = self.parts
        {
            let span = Span::new(start.max(part.start), self.now.min(part.end));
            match &mut self.open {
                _ if span.start >= span.end => {}
                Some(last) if last.kind == kind && last.span.start == span.end => last.span.start = span.start,
                open => {
                    if let Some(finished) = open.replace(Segment { span, kind }) {
                        (self.visit)(finished);
                    }
                }
            }
            if start >= part.start {
                break;
            }
            self.parts = earlier;
        }
        self.now = self.now.min(start);
    }
}

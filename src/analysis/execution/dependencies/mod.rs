//! The dependency graph: what each call and each piece of GPU work had to wait for.
//!
//! The critical path walks it, and a prediction replays it. Its nodes are events, in a list that is indexed by their
//! ids. Program order, stream order and launches need no entry of their own, so a node takes 5 bytes.

mod build;
mod hand_over;
mod predecessors;
mod streams;

use predecessors::Predecessors;

use crate::base::{Nanos, Span};
use crate::model::{EventId, Trace};

/// A launch's own call lies at most this far below the outermost one.
const MAX_CALL_DEPTH: usize = 8;

/// The start or the end of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Point {
    pub event: EventId,
    pub is_end: bool,
}

impl Point {
    pub fn start(event: EventId) -> Self {
        Self { event, is_end: false }
    }

    pub fn end(event: EventId) -> Self {
        Self { event, is_end: true }
    }

    /// When it was recorded.
    #[inline]
    pub fn time(self, trace: &Trace) -> Nanos {
        if self.is_end { trace[self.event].end() } else { trace[self.event].start }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    /// A kernel, copy, memset or graph.
    Work,
    /// A call that only queues kernels, memsets, copies within the GPU or events, and so could be part of a graph.
    Launch,
    /// A call that launches a graph, or a copy to or from the host, and returns at once.
    Submit,
    /// A call that holds its thread until GPU work has finished, or until other ranks have come.
    Blocking,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum EdgeKind {
    /// From a node's start to its end.
    Duration,
    ProgramOrder,
    Launch,
    StreamOrder,
    DefaultStream,
    /// A stream waits for an event of another.
    StreamWait,
    /// A call waits for GPU work.
    HostWait,
    /// A thread goes on where another has stopped.
    HandOver,
    /// A launch waits for room in the queue.
    LaunchQueue,
    /// The last rank's collective cannot end before each other rank has begun it.
    Arrival,
    /// The other ranks leave a collective with the last.
    Release,
}

impl EdgeKind {
    fn leads_to_end(self) -> bool {
        matches!(self, Self::Duration | Self::HostWait | Self::LaunchQueue | Self::Arrival | Self::Release)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub from: Point,
    pub kind: EdgeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It needs no edge that held nothing up in the recording.
    CriticalPath,
    Replay,
}

/// Whether the file states an edge, or the times suggest it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Basis {
    Stated,
    Inferred,
}

pub struct Dependencies {
    /// The time range that was asked for. The graph also holds what launched the work in it.
    pub range: Span,
    /// How many edges the file does not state.
    pub inferred_edges: usize,
    purpose: Purpose,
    /// The index of the first event that can be a node.
    first: usize,
    kinds: Vec<Option<NodeKind>>,
    predecessors: Predecessors,
}

impl Dependencies {
    /// The length of a list with an entry for each [`slot`](Self::slot).
    pub fn slots(&self) -> usize {
        self.kinds.len()
    }

    /// A node's position in such a list.
    #[inline]
    pub fn slot(&self, node: EventId) -> usize {
        node.index().wrapping_sub(self.first)
    }

    /// `None` for an event that is no node.
    #[inline]
    pub fn kind(&self, id: EventId) -> Option<NodeKind> {
        *self.kinds.get(self.slot(id))?
    }

    /// By start.
    pub fn nodes(&self) -> impl Iterator<Item = (EventId, NodeKind)> {
        (self.first..).zip(&self.kinds).filter_map(|(index, &kind)| Some((EventId::from_index(index), kind?)))
    }

    /// By start.
    pub fn work(&self) -> impl Iterator<Item = EventId> {
        self.nodes().filter(|node| node.1 == NodeKind::Work).map(|node| node.0)
    }

    /// The node that launched some work.
    #[inline]
    pub fn launch(&self, trace: &Trace, work: EventId) -> Option<EventId> {
        trace.ancestors(work).take(MAX_CALL_DEPTH).find(|&call| self.kind(call).is_some())
    }

    /// Replaces the content of `edges` with those that lead to a point of a node.
    #[inline]
    pub fn edges_to(&self, trace: &Trace, to: Point, edges: &mut Vec<Edge>) {
        edges.clear();
        self.for_each_edge_to(trace, to, |edge| edges.push(edge));
    }

    #[inline(always)]
    pub fn for_each_edge_to(&self, trace: &Trace, to: Point, mut visit: impl FnMut(Edge)) {
        let (id, slot) = (to.event, self.slot(to.event));
        if to.is_end {
            visit(Edge { from: Point::start(id), kind: EdgeKind::Duration });
        } else if self.kind(id) == Some(NodeKind::Work) {
            if let Some(event) = self.launch(trace, id) {
                let is_end = self.kind(event) != Some(NodeKind::Blocking) || self.launches_as_it_ends(trace, event, id);
                visit(Edge { from: Point { event, is_end }, kind: EdgeKind::Launch });
            }
            if let Some(event) = self.previous(id) {
                // Work that runs wholly beside the work ahead, as a graph's branches do, cannot have waited for its end.
                let is_end = trace[event].end() <= trace[id].end();
                visit(Edge { from: Point { event, is_end }, kind: EdgeKind::StreamOrder });
            }
        } else if let Some(previous) = self.previous(id) {
            visit(Edge { from: Point::end(previous), kind: EdgeKind::ProgramOrder });
        }
        for (from, kind) in self.predecessors.edges(slot) {
            if kind.leads_to_end() == to.is_end {
                visit(Edge { from: Point { event: from, is_end: kind != EdgeKind::Arrival }, kind });
            }
        }
    }

    /// The node before it on its thread or stream.
    #[inline]
    fn previous(&self, node: EventId) -> Option<EventId> {
        self.predecessors.previous(self.slot(node))
    }

    /// Whether a blocking call launches work after its wait, as a collective on the host uploads its result.
    fn launches_as_it_ends(&self, trace: &Trace, call: EventId, work: EventId) -> bool {
        let (span, start) = (trace[call].span(), trace[work].start);
        let mut edges = self.predecessors.edges(self.slot(call));
        span.end - start < start - span.start && edges.all(|(from, _)| from != work)
    }

    #[inline]
    fn add_node(&mut self, id: EventId, kind: NodeKind, previous: Option<EventId>) {
        let slot = self.slot(id);
        self.kinds[slot] = Some(kind);
        self.predecessors.set_previous(slot, previous);
    }

    fn add_edge(&mut self, from: EventId, to: EventId, kind: EdgeKind, basis: Basis) {
        self.predecessors.add_edge(self.slot(to), from, kind);
        self.inferred_edges += usize::from(basis == Basis::Inferred);
    }
}

//! Builds the graph in the order of the calls, so that an error in the GPU's clock cannot turn an edge around.

use std::sync::Arc;

use foldhash::HashMap;

use super::hand_over::HandOvers;
use super::streams::Streams;
use super::{Basis, Dependencies, EdgeKind, NodeKind, Predecessors, Purpose};
use crate::analysis::execution::start_up::Calls;
use crate::analysis::owners::autograd::AutogradThreads;
use crate::analysis::ranks::collectives::Collectives;
use crate::analysis::run::Run;
use crate::analysis::time::work::WorkClasses;
use crate::base::{Cancelled, Nanos, Progress, Span};
use crate::model::{
    AWAITED_RECORD, AWAITED_STREAM, Detail, Direction, Event, EventId, Kind, Memory, PlaceId, ProcessId, Role, Site,
    Trace, Wait,
};

/// The driver takes a smaller upload from pageable memory into its own buffer, and returns.
const STAGED_BYTES: u64 = 64 * 1024;
/// A copy may seem to end this long after the call that waited for it.
const COPY_TOLERANCE: Nanos = Nanos(5_000);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verb {
    RecordEvent,
    StreamWaitEvent,
    WaitForStream,
    WaitForEvent,
    WaitForDevice,
    Other,
}

impl Verb {
    fn of(name: &str, role: Role) -> Self {
        match role {
            Role::Synchronise if name.contains("Stream") || name.contains("Finish") => Self::WaitForStream,
            Role::Synchronise if name.contains("Event") || name.contains("signal") => Self::WaitForEvent,
            Role::Synchronise => Self::WaitForDevice,
            Role::Free if !name.starts_with("cl") && !name.starts_with("hsa") => Self::WaitForDevice,
            Role::Other if name.contains("EventRecord") => Self::RecordEvent,
            Role::Other if name.contains("StreamWaitEvent") => Self::StreamWaitEvent,
            _ => Self::Other,
        }
    }
}

#[derive(Clone, Default)]
struct Thread {
    /// Its latest outermost call, node or not.
    open: Option<EventId>,
    last_node: Option<EventId>,
    last_stream: Option<PlaceId>,
    /// What its next launch waits for, after a stream wait of which the file has only the call.
    awaited: Vec<EventId>,
}

struct Builder<'a> {
    trace: &'a Trace,
    graph: Dependencies,
    calls: &'a Calls,
    verbs: Vec<Verb>,
    threads: Vec<Thread>,
    streams: Streams<'a>,
    hand_overs: HandOvers<'a>,
    /// The calls that record events, by their correlation numbers.
    records: HashMap<(ProcessId, u32), EventId>,
}

impl Dependencies {
    pub fn of(run: &Arc<Run>, range: Span, purpose: Purpose, progress: &Progress) -> Result<Self, Cancelled> {
        let trace = &*run.trace;
        let (calls, autograd) = (run.get::<Calls>(progress)?, run.get::<AutogradThreads>(progress)?);
        let (classes, collectives) = (run.get::<WorkClasses>(progress)?, run.get::<Collectives>(progress)?);
        let end = trace.count_before(range.end);
        let first = first_needed(trace, range).min(end);
        let (kinds, predecessors) = (vec![None; end - first], Predecessors::new(end - first));
        let mut builder = Builder {
            trace,
            graph: Self { range, inferred_edges: 0, purpose, first, kinds, predecessors },
            calls: &calls,
            verbs: trace.names.ids().map(|name| Verb::of(&trace[name], calls.roles[name.index()])).collect(),
            threads: vec![Thread::default(); trace.places.len()],
            streams: Streams::new(trace),
            hand_overs: HandOvers::new(trace, &autograd),
            records: HashMap::default(),
        };
        let events = || (first..end).map(EventId::from_index).map(|id| (id, &trace[id]));
        let mut launched_earlier = Vec::new();
        for (id, work) in events().filter(|(_, event)| event.kind.is_gpu_work()) {
            progress.check()?;
            builder.streams.order(&mut builder.graph, id);
            launched_earlier.extend(work.parent.filter(|call| call.index() < first).map(|_| id));
        }
        for id in launched_earlier {
            builder.streams.launch(&mut builder.graph, id, None, &[]);
        }
        let caused = trace.caused();
        let mut caused = &caused[caused.partition_point(|&id| trace[id].parent < Some(EventId::from_index(first)))..];
        let first_cause = |caused: &[EventId]| trace[*caused.first()?].parent;
        let mut next_cause = first_cause(caused);
        for (id, event) in events() {
            progress.check()?;
            let mut effects = &[][..];
            if next_cause == Some(id) {
                trace.fetch_ahead(caused, 0, |id| id);
                (effects, caused) =
                    caused.split_at(caused.iter().take_while(|&&it| trace[it].parent == Some(id)).count());
                next_cause = first_cause(caused);
            }
            if event.kind.is_gpu_work() {
                if trace.cause(event).is_none_or(|call| call.index() >= end) {
                    builder.streams.launch(&mut builder.graph, id, None, &[]);
                }
            } else if matches!(trace[event.place].site, Site::Thread(_)) {
                builder.host_event(id, effects, classes.is_host_collective(trace, event));
            }
        }
        let Builder { mut graph, streams, hand_overs, .. } = builder;
        streams.finish(&mut graph);
        hand_overs.finish(&mut graph, &collectives);
        graph.join_ranks(&collectives);
        Ok(graph)
    }

    fn join_ranks(&mut self, collectives: &Collectives) {
        for collective in &collectives.all {
            let last = collective.last();
            for &other in &collective.events[1..] {
                if self.kind(last).is_some() && self.kind(other).is_some() {
                    self.add_edge(other, last, EdgeKind::Arrival, Basis::Stated);
                    self.add_edge(last, other, EdgeKind::Release, Basis::Stated);
                }
            }
        }
    }
}

/// The index of the first call or work that touches the range, or that launched work which does.
fn first_needed(trace: &Trace, range: Span) -> usize {
    let mut first = trace.count_before(range.start);
    if first > 0 {
        for (id, event) in trace.touching(range) {
            if event.kind.is_gpu_work() || event.kind == Kind::Api {
                let calls = trace.ancestors(id).take_while(|&it| matches!(trace[it].kind, Kind::Api | Kind::InnerApi));
                first = calls.fold(first.min(id.index()), |first, call| first.min(call.index()));
            }
        }
    }
    first
}

impl Builder<'_> {
    #[inline]
    fn host_event(&mut self, id: EventId, effects: &[EventId], is_collective: bool) {
        let (trace, event) = (self.trace, &self.trace[id]);
        self.hand_overs.see(id);
        if event.kind != Kind::Api && effects.is_empty() && !is_collective {
            return;
        }
        let thread = &mut self.threads[event.place.index()];
        let holds_it = |open: &EventId| trace[*open].end() >= event.end() && trace[*open].end() > event.start;
        let call = thread.open.filter(holds_it).unwrap_or(id);
        thread.open = Some(call);
        if is_collective {
            self.make_node(call, NodeKind::Blocking);
        }
        let mut record = None;
        let mut last_work = None;
        for &effect in effects {
            if self.graph.kind(effect) == Some(NodeKind::Work) {
                self.launch(call, effect);
                last_work = Some(effect);
            } else if let Detail::Wait(wait) = trace[trace[effect].detail] {
                record = Some((wait, &trace[effect]));
            }
        }
        if let Some(work) = last_work {
            self.streams.enqueue(&mut self.graph, call, work);
        }
        let verb = self.verbs[event.name.index()];
        if verb == Verb::RecordEvent {
            self.records.insert((trace[event.place].process, event.correlation), id);
        }
        // A call in another, such as the driver's in the runtime's, repeats it.
        let is_repeat = call != id && record.is_none() && self.verbs[trace[call].name.index()] == verb;
        match verb {
            _ if is_repeat || self.calls.roles[event.name.index()] == Role::Poll => {}
            Verb::StreamWaitEvent => self.stream_waits(call, record),
            Verb::WaitForStream | Verb::WaitForEvent | Verb::WaitForDevice => self.host_waits(call, verb, record),
            Verb::RecordEvent | Verb::Other => {}
        }
    }

    /// A call that is a node already keeps the kind that holds its thread most.
    #[inline]
    fn make_node(&mut self, call: EventId, kind: NodeKind) {
        match self.graph.kind(call) {
            None => {
                let previous = self.threads[self.trace[call].place.index()].last_node.replace(call);
                self.graph.add_node(call, kind, previous);
                self.hand_overs.add_call(&mut self.graph, call, previous);
            }
            Some(known) if (known as u8) < kind as u8 => {
                let slot = self.graph.slot(call);
                self.graph.kinds[slot] = Some(kind);
            }
            Some(_) => {}
        }
    }

    #[inline]
    fn launch(&mut self, call: EventId, work: EventId) {
        let trace = self.trace;
        let is_host_copy = trace[work].kind == Kind::Memcpy
            && trace.transfer(&trace[work]).is_none_or(|copy| copy.direction != Direction::DeviceToDevice);
        if is_host_copy && self.waits_for_copy(&trace[call], &trace[work]) {
            self.make_node(call, NodeKind::Blocking);
            self.graph.add_edge(work, call, EdgeKind::HostWait, Basis::Stated);
        } else if is_host_copy || self.calls.launches_graph[trace[call].name.index()] {
            self.make_node(call, NodeKind::Submit);
        } else {
            self.make_node(call, NodeKind::Launch);
        }
        if matches!(trace[work].kind, Kind::Kernel | Kind::Graph) {
            self.hand_overs.launches_kernels(trace[call].place);
        }
        let thread = &mut self.threads[trace[call].place.index()];
        thread.last_stream = Some(trace[work].place);
        self.streams.launch(&mut self.graph, work, Some(call), &thread.awaited);
        thread.awaited.clear();
    }

    fn waits_for_copy(&self, call: &Event, copy: &Event) -> bool {
        let transfer = self.trace.transfer(copy).copied().unwrap_or_default();
        let is_pinned = [transfer.from, transfer.to].contains(&Memory::Pinned);
        let may_block = match self.calls.roles[call.name.index()] {
            Role::Copy => true,
            Role::AsyncCopy => !is_pinned,
            _ => false,
        };
        if transfer.direction == Direction::HostToDevice {
            // The call returns once the last part is staged, which is a little before the copy ends.
            let is_staged = !is_pinned && transfer.bytes.is_some_and(|bytes| bytes <= STAGED_BYTES);
            may_block && !is_staged && copy.start < call.end()
        } else {
            may_block && copy.end() <= call.end() + COPY_TOLERANCE
        }
    }

    /// The work before the event that a wait's record names.
    fn before_event(&self, record: &Event) -> Option<Vec<EventId>> {
        let trace = self.trace;
        let number = |label| trace.field(record, label)?.unsigned();
        let process = trace[record.place].process;
        let recorded = self.records.get(&(process, number(AWAITED_RECORD)? as u32))?;
        Some(self.streams.ahead_on_number(record.place, number(AWAITED_STREAM)?, *recorded))
    }

    fn stream_waits(&mut self, call: EventId, record: Option<(Wait, &Event)>) {
        let (trace, thread) = (self.trace, self.trace[call].place);
        let all_earlier = || self.streams.tails(trace[thread].process).collect::<Vec<_>>();
        match record.map(|it| it.1).filter(|record| matches!(trace[record.place].site, Site::Stream(..))) {
            Some(record) => {
                let (awaited, basis) = match self.before_event(record) {
                    Some(awaited) => (awaited, Basis::Stated),
                    None => (all_earlier(), Basis::Inferred),
                };
                self.streams.wait(record.place, call, awaited, basis);
            }
            None => self.threads[thread.index()].awaited = all_earlier(),
        }
    }

    fn host_waits(&mut self, call: EventId, verb: Verb, record: Option<(Wait, &Event)>) {
        let (trace, event) = (self.trace, &self.trace[call]);
        let process = trace[event.place].process;
        let stated = match (verb, record) {
            (Verb::WaitForDevice, _) => {
                let device = record.and_then(|(_, record)| trace.device_of(record));
                let is_on_it = |&work: &EventId| device.is_none() || trace.device_of(&trace[work]) == device;
                Some(self.streams.tails(process).filter(is_on_it).collect())
            }
            (_, Some((Wait::Stream, record))) if matches!(trace[record.place].site, Site::Stream(..)) => {
                Some(self.streams.ahead(record.place, call).collect())
            }
            (_, Some((Wait::Event(_), record))) => self.before_event(record),
            _ => None,
        };
        let basis = if stated.is_some() { Basis::Stated } else { Basis::Inferred };
        let mut awaited: Vec<EventId> = stated.unwrap_or_else(|| {
            if verb == Verb::WaitForEvent {
                return Vec::from_iter(self.streams.last_to_end(process, event.end()));
            }
            let ended = self.streams.tails(process).filter(|&work| trace[work].end() <= event.end());
            let own = self.threads[event.place.index()].last_stream.and_then(|stream| self.streams.tail(stream));
            ended.max_by_key(|&work| trace[work].end()).into_iter().chain(own).collect()
        });
        awaited.dedup();
        self.make_node(call, NodeKind::Blocking);
        for work in awaited.into_iter().filter(|&work| basis.allows(trace[work].end(), event.end())) {
            self.graph.add_edge(work, call, EdgeKind::HostWait, basis);
        }
    }
}

//! What each stream has been given so far, and the edges between GPU work that follow from that.

use foldhash::HashMap;

use super::{Basis, Dependencies, EdgeKind, NodeKind, Purpose};
use crate::analysis::execution::Dialect;
use crate::base::Nanos;
use crate::model::{EventId, PlaceId, ProcessId, Site, Trace};

/// Work that starts later than this after all that it is known to wait for was waiting for another stream.
const LAUNCH_LATENCY: Nanos = Nanos(10_000);
/// A wait for all streams covers so many, those that were used last. Some programs make a stream for each launch.
const MAX_STREAMS: usize = 32;
/// A stream passes on so many of the waits since its last launch.
const MAX_WAITS: usize = 64;
/// How many launches a stream takes before a further one blocks.
const QUEUE_DEPTH: usize = 1024;
/// Launches with large arguments fill the queue sooner, but not before this many.
const MIN_FULL_QUEUE: usize = 256;
/// A launch that takes less than this has not waited for room.
const BLOCKED_LAUNCH: Nanos = Nanos(30_000);
/// Profilers convert the GPU's clock to the host's with an error.
const CLOCK_TOLERANCE: Nanos = Nanos(100_000);

impl Basis {
    /// Whether what happened at `then` can have waited for what ended at `end`.
    pub(super) fn allows(self, end: Nanos, then: Nanos) -> bool {
        end <= then + if self == Self::Stated { CLOCK_TOLERANCE } else { Nanos::ZERO }
    }
}

#[derive(Clone, Default)]
struct Stream {
    /// Of its work so far by start, that which ends last, and the latest that ran wholly beside that.
    ordered: [Option<EventId>; 2],
    /// Each call with the last work that it queued. Work without a call stands for its call.
    launches: Vec<(EventId, EventId)>,
    /// How many of the launches had finished when the latest returned.
    finished: usize,
    /// Each call that made it wait, with work of another stream.
    waits: Vec<(EventId, EventId, Basis)>,
    /// How many of the waits have become edges.
    served: usize,
    /// Its edges from and to the default stream, while the recording agrees with all of them.
    default_edges: Vec<[EventId; 2]>,
    is_non_blocking: bool,
}

pub struct Streams<'a> {
    trace: &'a Trace,
    /// One for each place.
    streams: Vec<Stream>,
    /// For each process, its streams, the one that was used last at the end.
    recent: Vec<Vec<PlaceId>>,
    by_number: HashMap<(ProcessId, u64), Vec<PlaceId>>,
    is_default: Vec<bool>,
    /// For each process, whether one of its streams is.
    has_default: Vec<bool>,
}

impl<'a> Streams<'a> {
    pub fn new(trace: &'a Trace) -> Self {
        // PyTorch's streams never wait for the default stream.
        let has_legacy_stream = Dialect::of(trace) != Dialect::PyTorch;
        let (mut by_number, mut is_default) = (HashMap::<_, Vec<_>>::default(), vec![false; trace.places.len()]);
        let mut has_default = vec![false; trace.processes.len()];
        for (index, place) in trace.places.iter().enumerate() {
            if let Site::Stream(_, number) = place.site {
                by_number.entry((place.process, number)).or_default().push(PlaceId::from_index(index));
                is_default[index] =
                    has_legacy_stream && (number == 0 || place.name.as_deref() == Some("Default stream"));
                has_default[place.process.index()] |= is_default[index];
            }
        }
        let (streams, recent) = (vec![Stream::default(); trace.places.len()], vec![Vec::new(); trace.processes.len()]);
        Self { trace, streams, recent, by_number, is_default, has_default }
    }

    /// Makes work a node. Call it for all work, by start, before any launch.
    #[inline]
    pub fn order(&mut self, graph: &mut Dependencies, work: EventId) {
        let (trace, event) = (self.trace, &self.trace[work]);
        let [last, beside] = &mut self.streams[event.place.index()].ordered;
        graph.add_node(work, NodeKind::Work, *last);
        if let Some(branch) = beside.take().filter(|&branch| trace[branch].end() <= event.start) {
            graph.add_edge(branch, work, EdgeKind::StreamOrder, Basis::Stated);
        }
        if last.is_some_and(|last| trace[last].end() > event.end()) {
            *beside = Some(work);
        } else {
            *last = Some(work);
        }
    }

    pub fn tail(&self, stream: PlaceId) -> Option<EventId> {
        self.streams[stream.index()].launches.last().map(|launch| launch.1)
    }

    /// The last work of each of a process's streams.
    pub fn tails(&self, process: ProcessId) -> impl Iterator<Item = EventId> {
        self.recent[process.index()].iter().filter_map(|&stream| self.tail(stream))
    }

    /// What has to finish before a stream gets to the place that it had been filled to at `call`.
    pub fn ahead(&self, stream: PlaceId, call: EventId) -> impl Iterator<Item = EventId> {
        let Stream { launches, waits, .. } = &self.streams[stream.index()];
        let last = launches[..launches.partition_point(|launch| launch.0 <= call)].last();
        let earlier = waits[..waits.partition_point(|wait| wait.0 <= call)].iter().rev();
        let since = earlier.take_while(move |wait| last.is_none_or(|launch| launch.0 < wait.0));
        last.map(|launch| launch.1).into_iter().chain(since.take(MAX_WAITS).map(|wait| wait.1))
    }

    /// The same for the stream with a number, in the process of `near` and if possible on its GPU.
    pub fn ahead_on_number(&self, near: PlaceId, number: u64, call: EventId) -> Vec<EventId> {
        let (trace, near) = (self.trace, &self.trace[near]);
        let namesakes = self.by_number.get(&(near.process, number)).into_iter().flatten();
        let stream = namesakes.max_by_key(|&&stream| trace[stream].site.device() == near.site.device());
        stream.into_iter().flat_map(|&stream| self.ahead(stream, call)).collect()
    }

    /// Of a process's work so far, that which ended last by `time`.
    pub fn last_to_end(&self, process: ProcessId, time: Nanos) -> Option<EventId> {
        let end = |work: EventId| self.trace[work].end();
        let on_stream = |stream: &PlaceId| {
            let Stream { launches, finished, .. } = &self.streams[stream.index()];
            // The search stays among the unfinished launches where it can, as there may be millions before them.
            let known = if launches[..*finished].last().is_some_and(|it| end(it.1) <= time) { *finished } else { 0 };
            let count = known + launches[known..].partition_point(|launch| end(launch.1) <= time);
            launches[..count].last().map(|launch| launch.1).filter(|&work| end(work) <= time)
        };
        self.recent[process.index()].iter().filter_map(on_stream).max_by_key(|&work| end(work))
    }

    pub fn wait(&mut self, stream: PlaceId, call: EventId, awaited: Vec<EventId>, basis: Basis) {
        let others = awaited.into_iter().filter(|&work| self.trace[work].place != stream);
        self.streams[stream.index()].waits.extend(others.map(|work| (call, work, basis)));
    }

    /// Gives work its edges from other streams. `guessed` is what its thread may have made it wait for.
    pub fn launch(&mut self, graph: &mut Dependencies, work: EventId, call: Option<EventId>, guessed: &[EventId]) {
        let (trace, event) = (self.trace, &self.trace[work]);
        let (place, process) = (event.place, trace[event.place].process);
        let known = call.into_iter().chain(graph.previous(work));
        let mut ready = known.map(|id| trace[id].end()).max();
        let stream = &mut self.streams[place.index()];
        let served = std::mem::replace(&mut stream.served, stream.waits.len());
        let stated = stream.waits[served..].iter().map(|wait| (wait.1, wait.2));
        for (other, basis) in stated.chain(guessed.iter().map(|&other| (other, Basis::Inferred))) {
            if trace[other].place != place && basis.allows(trace[other].end(), event.start) {
                graph.add_edge(other, work, EdgeKind::StreamWait, basis);
                ready = ready.max(Some(trace[other].end()));
            }
        }
        let is_alone = self.recent[process.index()] == [place];
        if !is_alone {
            if self.is_default[place.index()] || (self.has_default[process.index()] && !stream.is_non_blocking) {
                ready = ready.max(self.meet_default_stream(work));
            }
            if ready.is_none_or(|ready| event.start - ready > LAUNCH_LATENCY)
                && let Some(other) = self.last_to_end(process, event.start)
                && ready < Some(trace[other].end())
            {
                graph.add_edge(other, work, EdgeKind::StreamWait, Basis::Inferred);
            }
        }
        let launches = &mut self.streams[place.index()].launches;
        match launches.last_mut() {
            Some(last) if Some(last.0) == call && trace[last.1].end() > event.end() => {}
            Some(last) if Some(last.0) == call => last.1 = work,
            _ => launches.push((call.or(event.parent).unwrap_or(work), work)),
        }
        let recent = &mut self.recent[process.index()];
        if recent.last() != Some(&place) {
            if let Some(old) =
                recent.iter().position(|&other| other == place).or((recent.len() == MAX_STREAMS).then_some(0))
            {
                recent.remove(old);
            }
            recent.push(place);
        }
    }

    /// Files do not say which streams are non-blocking, so a stream counts as that if it ever runs beside the default
    /// stream. Returns when the work that this waits for had ended.
    fn meet_default_stream(&mut self, work: EventId) -> Option<Nanos> {
        let (trace, event) = (self.trace, &self.trace[work]);
        let is_default = self.is_default[event.place.index()];
        let mut ready = None;
        let used_since = self.recent[trace[event.place].process.index()].iter().rev();
        for &other in used_since.take_while(|&&other| other != event.place) {
            if self.is_default[other.index()] == is_default || trace[other].site.device() != trace.device_of(event) {
                continue;
            }
            let Some(&(_, tail)) = self.streams[other.index()].launches.last() else { continue };
            let stream = &mut self.streams[if is_default { other } else { event.place }.index()];
            stream.is_non_blocking |= trace[tail].end() > event.start;
            if !stream.is_non_blocking {
                stream.default_edges.push([tail, work]);
                ready = ready.max(Some(trace[tail].end()));
            }
        }
        ready
    }

    /// Lets the call that has just launched `work` wait for room in the queue.
    #[inline]
    pub fn enqueue(&mut self, graph: &mut Dependencies, call: EventId, work: EventId) {
        let (trace, event) = (self.trace, &self.trace[call]);
        let Stream { launches, finished, .. } = &mut self.streams[trace[work].place.index()];
        let ahead = &launches[..launches.len().saturating_sub(1)];
        while ahead.get(*finished).is_some_and(|launch| trace[launch.1].end() <= event.end()) {
            *finished += 1;
        }
        let Some(&(_, last_finished)) = ahead[..*finished].last() else { return };
        let was_blocked = ahead.len() - *finished >= MIN_FULL_QUEUE
            && event.duration >= BLOCKED_LAUNCH
            && trace[last_finished].end() > event.start;
        if was_blocked {
            graph.add_edge(last_finished, call, EdgeKind::LaunchQueue, Basis::Inferred);
        } else if let Some(position) = ahead.len().checked_sub(QUEUE_DEPTH) {
            let position = position.min(*finished - 1);
            if graph.purpose == Purpose::Replay || trace[ahead[position].1].end() >= event.start {
                graph.add_edge(ahead[position].1, call, EdgeKind::LaunchQueue, Basis::Stated);
            }
        }
    }

    pub fn finish(self, graph: &mut Dependencies) {
        let blocking = self.streams.into_iter().filter(|stream| !stream.is_non_blocking);
        for [from, to] in blocking.flat_map(|stream| stream.default_edges) {
            graph.add_edge(from, to, EdgeKind::DefaultStream, Basis::Stated);
        }
    }
}

//! A whole run, immutable once built.

use std::convert::Infallible;
use std::ops::{Index, Range};
use std::path::PathBuf;
use std::sync::OnceLock;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::names::domains;
use super::secrets::{is_command_line, is_environment};
use super::{
    Allocations, ArgumentPolicy, Counters, Detail, DetailId, Device, DeviceId, Diagnostic, Event, EventId, Flows, Kind,
    Launch, Memory, NameId, Names, Place, PlaceId, Process, ProcessId, Samples, Series, Source, SourceId, Timing,
    Total, Transfer, Value, fields,
};
use crate::base::cache::{self, Array, Entry};
use crate::base::intern::Strings;
use crate::base::{Nanos, Span, prefetch, sort};

pub(super) const BLOCK: usize = 1024;

fn is_shown((label, value): (&str, Value<'_>), policy: ArgumentPolicy) -> bool {
    !is_environment(label, value) && (policy == ArgumentPolicy::Show || !is_command_line(label, value))
}

/// Index it with any of its ids: `trace[event.place]`, `&trace[event.name]`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Trace {
    pub sources: Vec<Source>,
    /// What the events' times are good for.
    pub timing: Timing,
    /// From the earliest event, which is at zero, to the end of the last.
    pub span: Span,
    /// Zero on the clock that the run's files share; for most, in nanoseconds since the Unix epoch.
    pub origin: Nanos,
    /// Where what is worked out from it can be kept, if it is in the cache.
    #[serde(skip)]
    pub cache: Option<Entry>,
    /// Sorted by start; of equal starts, the longer first.
    pub(super) events: Array<Event>,
    /// The latest end in each [`BLOCK`] of events. A search by time skips the blocks that end before it, so a range
    /// that lasts the whole run costs only its own block.
    pub(super) block_ends: Vec<Nanos>,
    pub totals: Vec<Total>,
    pub names: Names,
    pub processes: Vec<Process>,
    pub devices: Vec<Device>,
    pub places: Vec<Place>,
    pub series: Vec<Series>,
    pub counters: Counters,
    pub samples: Samples,
    pub allocations: Allocations,
    pub flows: Flows,
    pub diagnostics: Vec<Diagnostic>,
    /// The calls that launched a kernel or a graph of which the file has no record, by start.
    pub lost_launches: Vec<EventId>,
    /// A bit for each [`Kind`] that has an event.
    pub(super) kinds: u32,
    /// The names that each kind of GPU work has. Two mangled names can give one twice.
    pub work_names: Vec<(Kind, NameId)>,
    pub(super) details: Vec<Detail>,
    pub(super) fields: Strings,
    pub(super) short_names: foldhash::HashMap<NameId, String>,
    pub(super) domains: foldhash::HashMap<NameId, NameId>,
    /// GPU events that have a call, sorted by it.
    #[serde(skip)]
    pub(super) caused: OnceLock<Array<EventId>>,
}

impl Trace {
    /// Whether there is something with real start times to draw.
    pub fn has_timeline(&self) -> bool {
        self.timing != Timing::Untimed && (!self.events.is_empty() || !self.series.is_empty())
    }

    /// Whether it holds allocations and no events, as a memory snapshot does.
    pub fn has_only_memory(&self) -> bool {
        self.events.is_empty() && !self.allocations.heaps.is_empty()
    }

    /// The number of events.
    pub fn len(&self) -> usize {
        self.events.len()
    }

    /// Whether the run has no events. It may still have totals or counters.
    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// Every event, by start; of equal starts, the longer first.
    pub fn events(&self) -> impl DoubleEndedIterator<Item = &Event> + ExactSizeIterator + Clone {
        self.events.iter()
    }

    /// The number of events that start before `time`, which is the index of the first that does not.
    pub fn count_before(&self, time: Nanos) -> usize {
        self.events.partition_point(|event| event.start < time)
    }

    /// The events that start in `range`, by start.
    pub fn starting_in(&self, range: Span) -> impl Iterator<Item = (EventId, &Event)> {
        let indices = self.count_before(range.start)..self.count_before(range.end);
        indices.map(|index| (EventId::from_index(index), &self.events[index]))
    }

    /// Every event with its id, by start.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (EventId, &Event)> + ExactSizeIterator {
        self.events.iter().enumerate().map(|(index, event)| (EventId::from_index(index), event))
    }

    /// Starts to bring the events with these indices in from memory.
    #[inline]
    pub fn prefetch(&self, indices: Range<usize>) {
        self.events[indices].iter().for_each(prefetch);
    }

    /// The items of a list, while the events of those a little further on are brought in from memory.
    #[inline]
    pub fn fetching<T: Copy>(&self, list: &[T], event_of: impl Fn(T) -> EventId) -> impl Iterator<Item = T> {
        list.iter().enumerate().map(move |(position, &item)| {
            self.fetch_ahead(list, position, &event_of);
            item
        })
    }

    #[inline(always)]
    pub fn fetch_ahead<T: Copy>(&self, list: &[T], position: usize, event_of: impl Fn(T) -> EventId) {
        const AHEAD: usize = 24;
        if let Some(&later) = list.get(position + AHEAD) {
            prefetch(&self[event_of(later)]);
        }
    }

    /// The events that touch `range`, by start.
    pub fn touching(&self, range: Span) -> impl Iterator<Item = (EventId, &Event)> {
        let end = self.count_before(range.end);
        let inside = self.count_before(range.start).min(end);
        let mut next = 0usize;
        std::iter::from_fn(move || {
            if next < inside {
                next = self.next_reaching(range, next..inside);
            }
            let (index, event) = (next, self.events[..end].get(next)?);
            next += 1;
            Some((EventId::from_index(index), event))
        })
    }

    /// The first of some events before `range` that reaches into it, or else the end of them.
    fn next_reaching(&self, range: Span, Range { start: mut next, end }: Range<usize>) -> usize {
        while next < end {
            if next.is_multiple_of(BLOCK) && self.block_ends[next / BLOCK] < range.start {
                next += BLOCK;
            } else if self.events[next].span().touches(range) {
                return next;
            } else {
                next += 1;
            }
        }
        end
    }

    /// The ids of the events that pass `test`, by start.
    pub fn select(&self, test: impl Fn(&Event) -> bool + Sync) -> Vec<EventId> {
        const CHUNK: usize = 1 << 16;
        let passing = |(number, events): (usize, &[Event])| {
            let passing = (number * CHUNK..).zip(events).filter(|(_, event)| test(event));
            passing.map(|(index, _)| EventId::from_index(index)).collect::<Vec<_>>()
        };
        self.events.par_chunks(CHUNK).enumerate().map(passing).collect::<Vec<_>>().concat()
    }

    /// A kernel's name, shortened to what tells it from the others, or a Python frame's without its folders; any
    /// other name as it is.
    pub fn short_name(&self, name: NameId) -> &str {
        self.short_names.get(&name).map_or_else(|| &self[name], String::as_str)
    }

    /// Each name that has a [short one](Self::short_name), with that, in no order.
    pub fn shortened_names(&self) -> impl Iterator<Item = (&str, &str)> {
        self.short_names.iter().map(|(&name, short)| (&self[name], short.as_str()))
    }

    /// The domain of the ranges and marks with this name. Equal text in two domains has two ids.
    pub fn domain(&self, name: NameId) -> Option<&str> {
        self.domains.get(&name).map(|&domain| &self[domain])
    }

    /// Whether ranges with this name are a known library's own, such as CCCL's or NCCL's.
    pub fn is_library_range(&self, name: NameId) -> bool {
        self.domain(name).is_some_and(domains::is_library)
    }

    /// Whether any event is of this kind. It costs no pass over the events.
    pub fn has_kind(&self, kind: Kind) -> bool {
        self.kinds & kind.bit() != 0
    }

    /// Whether any call can have [failed](Detail::Failed). It costs no pass over the events.
    pub fn has_failures(&self) -> bool {
        self.details.iter().any(|detail| matches!(detail, Detail::Failed { .. }))
    }

    /// Whether any event [is an operator](Self::is_operator).
    pub fn has_operators(&self) -> bool {
        self.has_kind(Kind::Operator) || self.details.contains(&Detail::Operator)
    }

    /// Whether an event is a framework's operator, or a range that stands for one.
    pub fn is_operator(&self, event: &Event) -> bool {
        event.kind == Kind::Operator || (event.kind == Kind::Range && matches!(self[event.detail], Detail::Operator))
    }

    /// Changes the path of every file and folder that the run names, as from a copy's to the original's.
    pub fn rename_files(&mut self, rename: impl Fn(&mut PathBuf)) {
        for source in &mut self.sources {
            let container = source.recordings.as_mut().map(|recordings| &mut recordings.file);
            let others = source.companions.iter_mut().chain(&mut source.duplicates);
            for path in [&mut source.path].into_iter().chain(container).chain(others) {
                rename(path);
            }
        }
        for path in self.diagnostics.iter_mut().filter_map(|diagnostic| diagnostic.file.as_mut()) {
            rename(path);
        }
    }

    pub fn launch(&self, event: &Event) -> Option<&Launch> {
        self[event.detail].launch()
    }

    pub fn communication(&self, event: &Event) -> Option<&super::Communication> {
        if let Detail::Communication(communication, _) = &self[event.detail] { Some(communication) } else { None }
    }

    pub fn transfer(&self, event: &Event) -> Option<&Transfer> {
        if let Detail::Transfer(transfer) = &self[event.detail] { Some(transfer) } else { None }
    }

    /// Whether the event is a page fault, or managed memory that moves without having been asked to.
    pub fn is_paging_on_demand(&self, event: &Event) -> bool {
        let is_migration = match event.kind {
            Kind::PageFault => return true,
            Kind::Migration => true,
            // A copy that the program asked for has a call.
            Kind::Memcpy => event.parent.is_none() && self.transfer(event).is_some_and(|it| it.from == Memory::Managed),
            _ => false,
        };
        is_migration && !self.field(event, "Cause").is_some_and(|cause| cause.to_string().starts_with("Prefetch"))
    }

    /// An event's further facts, less any environment or command line.
    pub fn fields(&self, event: &Event) -> impl Iterator<Item = (&str, Value<'_>)> + use<'_> {
        self.fields_with(event, ArgumentPolicy::Hide)
    }

    pub fn fields_with(
        &self,
        event: &Event,
        policy: ArgumentPolicy,
    ) -> impl Iterator<Item = (&str, Value<'_>)> + use<'_> {
        fields::unpack(self.fields.get(event.fields.0)).filter(move |&field| is_shown(field, policy))
    }

    pub fn field(&self, event: &Event, label: &str) -> Option<Value<'_>> {
        let mut all = fields::unpack(self.fields.get(event.fields.0));
        all.find(|&field| field.0 == label && is_shown(field, ArgumentPolicy::Hide)).map(|field| field.1)
    }

    pub fn device_of(&self, event: &Event) -> Option<DeviceId> {
        self[event.place].site.device()
    }

    /// The call that caused an event on a GPU.
    pub fn cause(&self, event: &Event) -> Option<EventId> {
        self.device_of(event).and(event.parent)
    }

    /// What a call caused on GPUs, by start: one kernel, or all nodes of a graph.
    pub fn effects(&self, call: EventId) -> &[EventId] {
        let caused = self.caused();
        let from = caused.partition_point(|&id| self[id].parent < Some(call));
        let count = caused[from..].partition_point(|&id| self[id].parent == Some(call));
        &caused[from..from + count]
    }

    /// Every GPU event that has a call, in the order of the calls. Built at the first use.
    pub fn caused(&self) -> &[EventId] {
        self.caused.get_or_init(|| self.find_caused())
    }

    /// Makes [`caused`](Self::caused) ready, by way of the cache.
    pub fn prepare_caused(&self) {
        if self.caused.get().is_none() {
            let Ok(caused) = cache::part(self.cache.as_ref(), "caused", || Ok::<_, Infallible>(self.find_caused()));
            _ = self.caused.set(caused);
        }
    }

    /// This is not done in parallel: a thread that stole a task asking for the list would wait for itself.
    fn find_caused(&self) -> Array<EventId> {
        let mut pairs: Vec<_> = self.iter().filter_map(|(id, event)| Some((self.cause(event)?, id))).collect();
        sort::nearly_sorted_on_this_thread(&mut pairs, |pair| pair.0);
        pairs.iter().map(|pair| pair.1).collect()
    }

    /// The events that enclose an event, innermost first: for GPU work its call, then what is around that on the
    /// thread.
    pub fn ancestors(&self, id: EventId) -> impl Iterator<Item = EventId> {
        std::iter::successors(self[id].parent, |&id| self[id].parent)
    }

    /// How long GPU work waited between the return of its call and its start.
    pub fn queue_wait(&self, event: &Event) -> Option<Nanos> {
        if !event.kind.is_gpu_work() {
            return None;
        }
        let call = self.cause(event)?;
        Some((event.start - self[call].end()).max(Nanos::ZERO))
    }
}

/// See [`Trace::block_ends`].
pub(super) fn block_ends(events: &[Event]) -> Vec<Nanos> {
    events.par_chunks(BLOCK).map(|block| block.iter().map(Event::end).max().unwrap_or_default()).collect()
}

macro_rules! index_by {
    ($($id:ty => $table:ident: $output:ty),*) => {$(
        impl Index<$id> for Trace {
            type Output = $output;

            fn index(&self, id: $id) -> &$output {
                &self.$table[id.index()]
            }
        }
    )*};
}

index_by!(
    EventId => events: Event,
    PlaceId => places: Place,
    ProcessId => processes: Process,
    DeviceId => devices: Device,
    SourceId => sources: Source
);

impl Index<NameId> for Trace {
    type Output = str;

    fn index(&self, id: NameId) -> &str {
        &self.names[id]
    }
}

impl Index<DetailId> for Trace {
    type Output = Detail;

    fn index(&self, id: DetailId) -> &Detail {
        &self.details[id.0 as usize]
    }
}

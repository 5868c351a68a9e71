//! Sets each event's parent: the event around it on its thread, or the call that caused it on a GPU.

use rayon::prelude::*;

use super::census::Census;
use crate::base::Nanos;
use crate::model::trace::BLOCK;
use crate::model::{Event, EventId, Kind, Place, PlaceId, Process, ProcessId, Site};

/// At most so many of the latest calls are at hand.
const RECENT_CALLS: usize = 1 << 17;

/// A call's process and correlation number.
type Number = (ProcessId, u32);

/// Takes the events by start, outer events first, and without parents.
pub struct Linker<'a> {
    places: &'a mut [Place],
    /// For each process.
    has_calls: Vec<bool>,
    /// For each place.
    stacks: Vec<Vec<Open>>,
    recent: RecentCalls,
    unlinked: Vec<EventId>,
    count: usize,
    block_ends: Vec<Nanos>,
}

impl<'a> Linker<'a> {
    pub fn new(events: usize, places: &'a mut [Place], processes: &[Process], census: &Census) -> Self {
        let has_calls = callers(places, processes.len(), census);
        adopt_gpu_places(places, processes, &has_calls);
        let (stacks, recent) = (places.iter().map(|_| Vec::new()).collect(), RecentCalls::new(events));
        let block_ends = vec![Nanos::ZERO; events.div_ceil(BLOCK)];
        Self { places, has_calls, stacks, recent, unlinked: Vec::new(), count: 0, block_ends }
    }

    #[inline(always)]
    pub fn add(&mut self, event: &mut Event) {
        let (id, place) = (EventId::from_index(self.count), &self.places[event.place.index()]);
        let latest_end = &mut self.block_ends[self.count / BLOCK];
        *latest_end = event.end().max(*latest_end);
        self.count += 1;
        let number = (place.process, event.correlation);
        match place.site {
            Site::Thread(_) => {
                let holders_number = nest(&mut self.stacks[event.place.index()], id, event);
                if ![0, holders_number].contains(&call_number(event)) {
                    self.recent.insert(number, id);
                }
            }
            Site::Stream(..) | Site::Device(_) if event.correlation != 0 => {
                event.parent = self.recent.get(number);
                if event.parent.is_none() && self.has_calls[place.process.index()] {
                    self.unlinked.push(id);
                }
            }
            _ => {}
        }
    }

    /// Returns the latest end in each [`BLOCK`] of the events.
    pub fn finish(self, events: &mut [Event]) -> Vec<Nanos> {
        number_threads(events, self.places);
        link_to_distant_calls(events, self.places, &self.unlinked);
        self.block_ends
    }
}

/// A thread that is known only by a handle, too large to be the system's id, is named by its turn in its process.
fn number_threads(events: &[Event], places: &mut [Place]) {
    const LARGEST_THREAD_ID: u64 = 1 << 22;
    let is_nameless =
        |place: &Place| place.name.is_none() && matches!(place.site, Site::Thread(tid) if tid > LARGEST_THREAD_ID);
    let mut nameless: Vec<bool> = places.iter().map(is_nameless).collect();
    let mut left = nameless.iter().filter(|&&is| is).count();
    let mut turns = foldhash::HashMap::<ProcessId, u32>::default();
    for event in events {
        if left == 0 {
            break;
        }
        if std::mem::take(&mut nameless[event.place.index()]) {
            let place = &mut places[event.place.index()];
            place.name =
                Some(format!("Thread {}", turns.entry(place.process).and_modify(|turn| *turn += 1).or_insert(1)));
            left -= 1;
        }
    }
}

/// An event that may hold later ones of its thread.
struct Open {
    id: EventId,
    end: Nanos,
    call_number: u32,
}

/// 0 for what is no call.
fn call_number(event: &Event) -> u32 {
    if matches!(event.kind, Kind::Api | Kind::InnerApi) { event.correlation } else { 0 }
}

/// Returns the [`call_number`] of the event around it.
#[inline(always)]
fn nest(stack: &mut Vec<Open>, id: EventId, event: &mut Event) -> u32 {
    let holders = stack.iter().rposition(|open| open.end >= event.end()).map_or(0, |at| at + 1);
    let holder = stack[..holders].last();
    event.parent = holder.map(|holder| holder.id);
    let holders_number = holder.map_or(0, |holder| holder.call_number);
    // Overhead cuts across the program's own nesting, so it neither holds events nor closes them.
    if event.kind == Kind::Overhead {
        while stack.pop_if(|open| open.end < event.start).is_some() {}
    } else {
        stack.truncate(holders);
        stack.push(Open { id, end: event.end(), call_number: call_number(event) });
    }
    holders_number
}

/// For each process, whether it made calls with correlation numbers.
fn callers(places: &[Place], processes: usize, census: &Census) -> Vec<bool> {
    let mut has_calls = vec![false; processes];
    for (index, place) in places.iter().enumerate().filter(|(_, place)| matches!(place.site, Site::Thread(_))) {
        has_calls[place.process.index()] |= census.has_numbered_calls(PlaceId::from_index(index));
    }
    has_calls
}

/// Some formats name no process for GPU work. If just one process of the file made calls, the work is its.
fn adopt_gpu_places(places: &mut [Place], processes: &[Process], has_calls: &[bool]) {
    let mut callers: foldhash::HashMap<_, Option<ProcessId>> = foldhash::HashMap::default();
    for (index, process) in processes.iter().enumerate().filter(|(index, _)| has_calls[*index]) {
        callers.entry(process.source).and_modify(|sole| *sole = None).or_insert(Some(ProcessId(index as u32)));
    }
    for place in places.iter_mut().filter(|place| place.site.device().is_some()) {
        let process = &processes[place.process.index()];
        if let (0, Some(&Some(caller))) = (process.pid, callers.get(&process.source)) {
            place.process = caller;
        }
    }
}

/// The last call with each number, until one that falls on the same slot has come.
struct RecentCalls(Vec<Option<(Number, EventId)>>);

impl RecentCalls {
    fn new(events: usize) -> Self {
        Self(vec![None; events.min(RECENT_CALLS).next_power_of_two()])
    }

    /// Processes count alike, so each begins at a slot of its own.
    fn slot(&self, (process, correlation): Number) -> usize {
        process.0.wrapping_mul(0x9e37_79b9).wrapping_add(correlation) as usize & (self.0.len() - 1)
    }

    fn insert(&mut self, number: Number, call: EventId) {
        let slot = self.slot(number);
        self.0[slot] = Some((number, call));
    }

    fn get(&self, number: Number) -> Option<EventId> {
        self.0[self.slot(number)].filter(|call| call.0 == number).map(|call| call.1)
    }
}

/// For work whose call came long before it, or by the file's clocks after it. Where a number was used more than once, the
/// last call before the work is its cause.
fn link_to_distant_calls(events: &mut [Event], places: &[Place], unlinked: &[EventId]) {
    if unlinked.is_empty() {
        return;
    }
    let number = |event: &Event| (places[event.place.index()].process, event.correlation);
    let mut may_be_wanted = vec![false; RECENT_CALLS];
    for work in unlinked {
        may_be_wanted[events[work.index()].correlation as usize % RECENT_CALLS] = true;
    }
    let is_wanted = |event: &Event| {
        may_be_wanted[event.correlation as usize % RECENT_CALLS]
            && ![0, event.parent.map_or(0, |parent| call_number(&events[parent.index()]))].contains(&call_number(event))
            && matches!(places[event.place.index()].site, Site::Thread(_))
    };
    let wanted = events.par_iter().enumerate().filter(|(_, event)| is_wanted(event));
    let mut calls: Vec<(Number, EventId)> =
        wanted.map(|(index, call)| (number(call), EventId::from_index(index))).collect();
    calls.par_sort_unstable();
    for &work in unlinked {
        let number = number(&events[work.index()]);
        let after = calls.partition_point(|&call| call < (number, work));
        let with_number = |index: usize| calls.get(index).filter(|call| call.0 == number);
        let cause = after.checked_sub(1).and_then(with_number).or_else(|| with_number(after));
        events[work.index()].parent = cause.map(|call| call.1);
    }
}

//! Finds the calls that paid for something once and for all.
//!
//! Runtimes create contexts and load code inside whichever call first needs them, so the name says nothing: a first
//! `cudaMalloc` of 150 ms is start-up, not an allocation.

use foldhash::{HashMap, HashSet};

use super::{Role, Threads};
use crate::base::Nanos;
use crate::model::{EventId, Kind, NameId, Trace};

/// A shorter call is never taken for start-up on account of its length.
const NOTICEABLE: Nanos = Nanos(100_000);
/// How many times longer than usual a first use must take.
const FIRST_USE_FACTOR: i64 = 10;
/// A later call can still start a second GPU or a library. It must be this long, and this far from usual.
const LATE_START: Nanos = Nanos(20_000_000);
const LATE_START_FACTOR: i64 = 100;
/// Stands for the usual length of a call that was made too rarely to have one.
const ORDINARY_CALL: Nanos = Nanos(20_000);

pub(super) fn calls(trace: &Trace, threads: &Threads, roles: &[Role]) -> HashSet<EventId> {
    let usual = usual_durations(trace, threads);
    let first_launches = first_launches(trace);
    let mut found = HashSet::default();
    for thread in threads.all() {
        let mut seen = HashSet::<NameId>::default();
        for &id in &thread.calls {
            let call = &trace[id];
            let is_first = seen.insert(call.name);
            let exceeds = |factor: i64| call.duration.0 / factor >= usual[&call.name].0;
            let is_slow_first = || {
                call.duration >= NOTICEABLE && exceeds(FIRST_USE_FACTOR) && (is_first || first_launches.contains(&id))
            };
            let is_start_up = match roles[call.name.index()] {
                Role::Prepare => true,
                Role::Synchronise | Role::Copy | Role::AsyncCopy => false,
                Role::Launch => is_slow_first(),
                _ => is_slow_first() || (call.duration >= LATE_START && exceeds(LATE_START_FACTOR)),
            };
            found.extend(is_start_up.then_some(id));
        }
    }
    found
}

/// The lower median of each call.
fn usual_durations(trace: &Trace, threads: &Threads) -> HashMap<NameId, Nanos> {
    let mut durations = HashMap::<NameId, Vec<Nanos>>::default();
    for &id in threads.all().iter().flat_map(|thread| &thread.calls) {
        durations.entry(trace[id].name).or_default().push(trace[id].duration);
    }
    let median = |mut list: Vec<Nanos>| {
        let count = list.len();
        let median = *list.select_nth_unstable((count - 1) / 2).1;
        if count < 3 { median.min(ORDINARY_CALL) } else { median }
    };
    durations.into_iter().map(|(name, list)| (name, median(list))).collect()
}

/// The call that first launched each kernel or graph on each GPU, in which lazy loading happens.
fn first_launches(trace: &Trace) -> HashSet<EventId> {
    let mut seen = HashSet::default();
    let launched = trace.events().filter(|event| matches!(event.kind, Kind::Kernel | Kind::Graph));
    let first = launched.filter(|event| {
        let place = &trace[event.place];
        seen.insert((event.name, place.process, place.site.device()))
    });
    first.filter_map(|event| trace.cause(event)).collect()
}

//! Finds the calls that paid for something once and for all.
//!
//! Runtimes create contexts and load code inside whichever call first needs them, so the name says nothing: a first
//! `cudaMalloc` of 150 ms is start-up, not an allocation.

use foldhash::{HashMap, HashSet};

use super::{Role, Threads};
use crate::analysis::run::Scope;
use crate::base::Nanos;
use crate::base::{Cancelled, Progress};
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

pub(super) fn calls(scope: &Scope, threads: &Threads, roles: &[Role]) -> Result<HashSet<EventId>, Cancelled> {
    let (trace, progress) = (scope.trace(), &scope.progress);
    let usual = usual_durations(trace, threads, progress)?;
    let first_launches = first_launches(trace, progress);
    let mut found = HashSet::default();
    for thread in threads.all() {
        let mut seen = HashSet::<NameId>::default();
        for &id in &thread.calls {
            progress.check()?;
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
            if is_start_up {
                found.insert(id);
            }
        }
    }
    Ok(found)
}

/// The lower median of each call.
fn usual_durations(trace: &Trace, threads: &Threads, progress: &Progress) -> Result<HashMap<NameId, Nanos>, Cancelled> {
    let mut durations = HashMap::<NameId, Vec<Nanos>>::default();
    for &id in threads.all().iter().flat_map(|thread| &thread.calls) {
        progress.check()?;
        durations.entry(trace[id].name).or_default().push(trace[id].duration);
    }
    let median = |mut list: Vec<Nanos>| {
        let count = list.len();
        let median = *list.select_nth_unstable((count - 1) / 2).1;
        if count < 3 { median.min(ORDINARY_CALL) } else { median }
    };
    Ok(durations.into_iter().map(|(name, list)| (name, median(list))).collect())
}

/// The call that first launched each kernel or graph on each GPU, in which lazy loading happens.
fn first_launches(trace: &Trace, progress: &Progress) -> HashSet<EventId> {
    let mut seen = HashSet::default();
    let launched =
        progress.until_cancelled(trace.events()).filter(|event| matches!(event.kind, Kind::Kernel | Kind::Graph));
    let first = launched.filter(|event| {
        let place = &trace[event.place];
        seen.insert((event.name, place.process, place.site.device()))
    });
    first.filter_map(|event| trace.cause(event)).collect()
}

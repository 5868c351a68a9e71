//! Finds the calls that paid for something once and for all.
//!
//! Runtimes create contexts and load code inside whichever call first needs them, so the name says nothing: a first
//! `cudaMalloc` of 150 ms is start-up, not an allocation.

use std::sync::Arc;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::analysis::run::{OfRun, Run};
use crate::base::dense::DenseMap;
use crate::base::{Cancelled, Nanos, Progress};
use crate::model::{DeviceId, Event, EventId, Kind, NameId, PlaceId, ProcessId, Role, Trace};

/// A shorter call is never taken for start-up on account of its length.
const NOTICEABLE: Nanos = Nanos(100_000);
/// How many times longer than usual a first use must take.
const FIRST_USE_FACTOR: i64 = 10;
/// A later call can still start a second GPU or a library. It must be this long, and this far from usual.
const LATE_START: Nanos = Nanos(20_000_000);
const LATE_START_FACTOR: i64 = 100;
/// Stands for the usual length of a call that was made too rarely to have one.
const ORDINARY_CALL: Nanos = Nanos(20_000);

#[derive(Serialize, Deserialize)]
pub(super) struct Calls {
    /// The role of each name.
    pub roles: Vec<Role>,
    /// For each name, whether it is that of a call that launches a graph.
    pub launches_graph: Vec<bool>,
    /// Whether the file has any record of a copy. If not, the GPU may be copying during any call for one.
    pub has_copies: bool,
    pub start_up: HashSet<EventId>,
}

impl OfRun for Calls {
    fn of_run(run: &Arc<Run>, progress: &Progress) -> Result<Self, Cancelled> {
        run.cached("", progress, || Self::find(&run.trace, progress))
    }
}

impl Calls {
    fn find(trace: &Trace, progress: &Progress) -> Result<Self, Cancelled> {
        let roles: Vec<Role> = trace.names.ids().map(|name| Role::of(&trace[name])).collect();
        let mut pass = Pass::default();
        for (id, event) in trace.iter() {
            progress.check()?;
            match event.kind {
                Kind::Api => pass.add_call(id, event, roles[event.name.index()]),
                Kind::Kernel | Kind::Graph => pass.add_launch(trace, event),
                _ => {}
            }
        }
        let mut start_up = HashSet::default();
        for (id, is_first) in progress.until_cancelled(pass.candidates) {
            let (call, role) = (&trace[id], roles[trace[id].name.index()]);
            let mut exceeds =
                |factor: i64| call.duration.0 / factor >= pass.calls.get_or_default(call.name.index()).usual().0;
            if role == Role::Prepare
                || ((is_first || pass.first_launches.contains(&id)) && exceeds(FIRST_USE_FACTOR))
                || (role != Role::Launch && call.duration >= LATE_START && exceeds(LATE_START_FACTOR))
            {
                start_up.insert(id);
            }
        }
        let launches_graph = |name: NameId| roles[name.index()] == Role::Launch && trace[name].contains("Graph");
        let launches_graph = trace.names.ids().map(launches_graph).collect();
        let has_copies = trace.has_kind(Kind::Memcpy);
        Ok(Self { roles, launches_graph, has_copies, start_up })
    }
}

#[inline]
pub(super) fn may_be_start_up(call: &Event, role: Role) -> bool {
    role == Role::Prepare || call.duration >= NOTICEABLE
}

#[derive(Default)]
struct Pass {
    /// By name.
    calls: DenseMap<CallsOfName>,
    seen_calls: HashSet<(PlaceId, NameId)>,
    /// The calls that can be start-up, each with whether it is its thread's first of that name.
    candidates: Vec<(EventId, bool)>,
    /// For each name of a kernel or graph, where it last ran. That spares most the hashing.
    last_gpus: DenseMap<Option<Gpu>>,
    seen_launches: HashSet<(NameId, Gpu)>,
    /// The call that first launched each kernel or graph on each GPU, in which lazy loading happens.
    first_launches: HashSet<EventId>,
}

type Gpu = (ProcessId, Option<DeviceId>);

#[derive(Default)]
struct CallsOfName {
    last_thread: Option<PlaceId>,
    durations: Vec<Nanos>,
    usual: Option<Nanos>,
}

impl CallsOfName {
    /// The lower median.
    fn usual(&mut self) -> Nanos {
        *self.usual.get_or_insert_with(|| {
            let count = self.durations.len();
            let median = *self.durations.select_nth_unstable((count - 1) / 2).1;
            if count < 3 { median.min(ORDINARY_CALL) } else { median }
        })
    }
}

impl Pass {
    #[inline]
    fn add_call(&mut self, id: EventId, call: &Event, role: Role) {
        if matches!(role, Role::Synchronise | Role::Copy | Role::AsyncCopy) {
            return;
        }
        let calls = self.calls.get_or_default(call.name.index());
        calls.durations.push(call.duration);
        let is_first = calls.last_thread.replace(call.place) != Some(call.place)
            && self.seen_calls.insert((call.place, call.name));
        if may_be_start_up(call, role) {
            self.candidates.push((id, is_first));
        }
    }

    #[inline]
    fn add_launch(&mut self, trace: &Trace, work: &Event) {
        let gpu = (trace[work.place].process, trace.device_of(work));
        if self.last_gpus.get_or_default(work.name.index()).replace(gpu) != Some(gpu)
            && self.seen_launches.insert((work.name, gpu))
        {
            self.first_launches.extend(trace.cause(work));
        }
    }
}

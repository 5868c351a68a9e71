//! The points where ranks meet, and who came last to each.
//!
//! All ranks leave a collective together, so the one that spends least time in it came last. That needs no common
//! clock. Where no collective was recorded, a range that ranks enter apart and leave together stands in for one.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::is_communication;
use crate::analysis::execution::Execution;
use crate::base::{Nanos, Span};
use crate::model::{Event, EventId, Kind, NameId};

/// Ranks left a range together if their exits lie this many times closer than their entries.
const CONVERGENCE: i64 = 4;
const HOST_COLLECTIVES: [&str; 6] =
    ["gloo:", "MPI_Allreduce", "MPI_Barrier", "MPI_Allgather", "MPI_Alltoall", "MPI_Reduce_scatter"];

pub struct Collective {
    /// The collective on each rank.
    pub events: Vec<EventId>,
    /// The index of the rank that arrived last.
    pub late: usize,
    /// From the arrival of the last but one to its own.
    pub delay: Span,
    /// Whether it is a range that only behaves like a collective.
    pub is_stand_in: bool,
}

impl Execution<'_> {
    pub fn collectives(&self) -> Vec<Collective> {
        if self.rank_count() < 2 || !self.has_real_times() { Vec::new() } else { find(self) }
    }

    /// The send and receive kernels that all ranks leave together, as they do those of an all-to-all.
    pub fn exchanges(&self) -> Vec<Collective> {
        let is_exchange: Vec<bool> = self.trace.names.ids().map(|id| is_send_or_receive(&self.trace[id])).collect();
        let kernels = instances(self, &|event| event.kind == Kind::Kernel && is_exchange[event.name.index()]);
        kernels.into_iter().flat_map(|instances| converging(self, instances)).collect()
    }
}

fn find(execution: &Execution<'_>) -> Vec<Collective> {
    let trace = execution.trace;
    let on_gpu = |name: &str| is_communication(name) && !is_send_or_receive(name);
    let on_host = |name: &str| HOST_COLLECTIVES.iter().any(|collective| name.starts_with(collective));
    let is_collective: Vec<[bool; 2]> = trace.names.ids().map(|id| [on_gpu(&trace[id]), on_host(&trace[id])]).collect();
    let kernels = |event: &Event| event.kind == Kind::Kernel && is_collective[event.name.index()][0];
    let calls = |event: &Event| trace.device_of(event).is_none() && is_collective[event.name.index()][1];
    for is_wanted in [&kernels as &dyn Fn(&Event) -> bool, &calls] {
        let instances = instances(execution, is_wanted).into_iter().flatten();
        let collectives: Vec<Collective> = instances.filter_map(|events| collective(execution, events)).collect();
        if !collectives.is_empty() {
            return collectives;
        }
    }
    let of_range = |instances| -> Vec<Collective> {
        converging(execution, instances)
            .into_iter()
            .map(|collective| Collective { is_stand_in: true, ..collective })
            .collect()
    };
    let candidates = instances(execution, &|event| event.kind == Kind::Range).into_iter().map(of_range);
    let repeated = candidates.filter(|collectives| collectives.len() > 1);
    repeated
        .max_by_key(|collectives| collectives.iter().map(|collective| collective.delay.duration()).sum::<Nanos>())
        .unwrap_or_default()
}

/// These can be between pairs, and then their order does not match across ranks.
fn is_send_or_receive(name: &str) -> bool {
    is_communication(name) && name.contains("SendRecv")
}

/// The instances that ranks enter apart and leave together.
fn converging(execution: &Execution<'_>, instances: Vec<Vec<EventId>>) -> Vec<Collective> {
    let converges = |events: &Vec<EventId>| {
        let spread = |time: fn(&Event) -> Nanos| {
            let times = || events.iter().map(|&id| time(&execution.trace[id]));
            times().max().unwrap_or_default() - times().min().unwrap_or_default()
        };
        spread(Event::end).0 < spread(|event| event.start).0 / CONVERGENCE
    };
    instances.into_iter().filter(converges).filter_map(|events| collective(execution, events)).collect()
}

/// For each name that all ranks have equally often: its first instance on every rank, its second, and so on.
fn instances(execution: &Execution<'_>, is_wanted: &dyn Fn(&Event) -> bool) -> Vec<Vec<Vec<EventId>>> {
    let (trace, ranks) = (execution.trace, execution.rank_count());
    let positions: HashMap<_, usize> =
        execution.gpu_processes.iter().map(|gpu_process| (gpu_process.process, gpu_process.rank_index)).collect();
    let mut names = BTreeMap::<NameId, BTreeMap<usize, Vec<EventId>>>::new();
    for (id, event) in trace.touching(execution.range).filter(|(_, event)| is_wanted(event)) {
        if let Some(&position) = positions.get(&trace[event.place].process) {
            names.entry(execution.threads.group(event)).or_default().entry(position).or_default().push(id);
        }
    }
    let transpose = |lists: BTreeMap<usize, Vec<EventId>>| {
        let count = lists.get(&0)?.len();
        let is_shared = lists.len() == ranks && lists.values().all(|list| list.len() == count);
        is_shared.then(|| (0..count).map(|index| lists.values().map(|list| list[index]).collect()).collect())
    };
    names.into_values().filter_map(transpose).collect()
}

fn collective(execution: &Execution<'_>, events: Vec<EventId>) -> Option<Collective> {
    let mut stays: Vec<(Nanos, usize)> = events.iter().map(|&id| execution.trace[id].duration).zip(0..).collect();
    stays.sort_unstable();
    let [(shortest, late), (next, _), ..] = stays[..] else { return None };
    let last = &execution.trace[events[late]];
    let gpu_process =
        execution.cycles(late).find(|gpu_process| gpu_process.process == execution.trace[last.place].process)?;
    let delay = Span::new(last.start - (next - shortest), last.start).clamped(gpu_process.active);
    Some(Collective { events, late, delay, is_stand_in: false })
}

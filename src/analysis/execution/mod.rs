//! How host and GPU worked together: the groundwork that findings, the overview and the critical path share.

pub mod breakdown;
mod calls;
pub mod critical_path;
mod gaps;
mod idle;
mod start_up;
mod threads;

use foldhash::HashSet;

pub use calls::{Dialect, Role};
pub use gaps::Gap;
pub use idle::{Activity, Piece};
pub use threads::{Sweep, Thread, ThreadState, Threads};

use super::time::coverage::Coverage;
use crate::base::{Nanos, Span};
use crate::model::{Direction, Event, EventId, Kind, Memory, ProcessId, Timing, Trace};

/// A process that gave work to GPUs. Its GPUs count as one: it is idle when none of them has any of its work.
pub struct GpuProcess {
    pub process: ProcessId,
    /// Counts the ranks from 0, in the order of the workers. The profiling cycles of a rank are workers that share it.
    pub rank_index: usize,
    /// Kernels, copies, memsets and graphs, by start.
    pub work: Vec<EventId>,
    /// From its first work to the end of its last.
    pub active: Span,
    pub busy: Coverage,
    /// Kernels, and graphs traced as a whole.
    pub computing: Coverage,
    /// Page faults and migrations that are no copies, by start.
    pub paging: Vec<EventId>,
}

pub struct Execution<'a> {
    pub trace: &'a Trace,
    pub range: Span,
    pub gpu_processes: Vec<GpuProcess>,
    pub threads: Threads,
    pub dialect: Dialect,
    /// By name.
    roles: Vec<Role>,
    start_up: HashSet<EventId>,
}

impl<'a> Execution<'a> {
    /// Events that reach out of `range` count with their part inside it.
    pub fn of(trace: &'a Trace, range: Span) -> Self {
        let (gpu_processes, threads) = rayon::join(|| gpu_processes(trace, range), || Threads::of(trace, range));
        let roles: Vec<Role> = trace.names.ids().map(|name| Role::of(&trace[name])).collect();
        let start_up = start_up::calls(trace, &threads, &roles);
        Self { trace, range, gpu_processes, threads, dialect: Dialect::of(trace), roles, start_up }
    }

    /// Whether the gaps between events are the program's own.
    pub fn has_real_times(&self) -> bool {
        self.trace.timing == Timing::Real
    }

    /// From the first GPU activity to the end of the last.
    pub fn active(&self) -> Option<Span> {
        self.gpu_processes.iter().map(|gpu_process| gpu_process.active).reduce(Span::hull)
    }

    /// The length of [`active`](Self::active), less the time between profiling cycles.
    pub fn active_time(&self) -> Nanos {
        if self.gpu_processes.len() > self.rank_count() {
            let mut spans: Vec<Span> = self.gpu_processes.iter().map(|gpu_process| gpu_process.active).collect();
            spans.sort();
            return Coverage::new(spans).total();
        }
        self.active().unwrap_or_default().duration()
    }

    pub fn rank_count(&self) -> usize {
        self.gpu_processes.iter().map(|gpu_process| gpu_process.rank_index + 1).max().unwrap_or(0)
    }

    /// The workers of a rank: one for each of its profiling cycles.
    pub fn cycles(&self, rank_index: usize) -> impl Iterator<Item = &GpuProcess> {
        self.gpu_processes.iter().filter(move |gpu_process| gpu_process.rank_index == rank_index)
    }

    /// The part of an event that is inside the window.
    pub fn span(&self, id: EventId) -> Span {
        self.trace[id].span().clamped(self.range)
    }

    pub fn role(&self, call: EventId) -> Role {
        self.roles[self.trace[call].name.index()]
    }

    /// Whether a call did something once and for all, such as creating a context or loading a module.
    pub fn is_start_up(&self, call: EventId) -> bool {
        self.start_up.contains(&call)
    }

    /// The threads of a worker that made calls.
    pub fn callers(&self, gpu_process: &GpuProcess) -> impl Iterator<Item = &Thread> {
        self.threads.callers(gpu_process.process)
    }

    /// A worker's events of one kind.
    pub fn work(&self, gpu_process: &GpuProcess, kind: Kind) -> impl Iterator<Item = (EventId, &'a Event)> {
        let trace = self.trace;
        gpu_process.work.iter().map(move |&id| (id, &trace[id])).filter(move |(_, event)| event.kind == kind)
    }

    /// Whether the call holds its thread until GPU work has finished.
    pub fn waits_for_gpu(&self, call: EventId) -> bool {
        let trace = self.trace;
        let effects = || trace.effects(call).iter().map(|&id| &trace[id]).filter(|event| event.kind == Kind::Memcpy);
        match self.role(call) {
            Role::Synchronise | Role::Free => true,
            Role::Copy => effects()
                .filter_map(|copy| trace.transfer(copy))
                .any(|copy| copy.direction != Direction::DeviceToDevice),
            // A download into pageable memory is never asynchronous, and OpenCL has a flag that files do not show.
            Role::AsyncCopy => effects().any(|copy| {
                let to_pinned = trace.transfer(copy).is_some_and(|copy| copy.to == Memory::Pinned);
                !to_pinned && copy.end() <= trace[call].end()
            }),
            _ => false,
        }
    }

    /// The parts of a call, start-up and the profiler's time aside, in which the worker's GPUs stood still.
    pub fn idle_during(&self, gpu_process: &GpuProcess, call: EventId) -> Nanos {
        if self.is_start_up(call) {
            return Nanos::ZERO;
        }
        let span = self.trace[call].span().clamped(gpu_process.active);
        let overhead = self.threads.overhead_within(self.trace[call].place, span);
        (span.duration() - gpu_process.busy.within(span) - overhead).max(Nanos::ZERO)
    }
}

fn gpu_processes(trace: &Trace, range: Span) -> Vec<GpuProcess> {
    let mut lists = vec![(Vec::new(), Vec::new()); trace.processes.len()];
    for (id, event) in trace.touching(range) {
        let (work, paging) = &mut lists[trace[event.place].process.index()];
        match event.kind {
            Kind::PageFault | Kind::Migration => paging.push(id),
            kind if kind.is_gpu_work() => work.push(id),
            _ => {}
        }
    }
    let gpu_process = |(work, paging): (Vec<EventId>, Vec<EventId>)| {
        let union = |wanted: fn(Kind) -> bool| {
            let events = work.iter().map(|&id| &trace[id]).filter(|event| wanted(event.kind));
            Coverage::new(events.map(|event| event.span().clamped(range)))
        };
        let (busy, computing) =
            rayon::join(|| union(|_| true), || union(|kind| matches!(kind, Kind::Kernel | Kind::Graph)));
        let active = busy.spans().first()?.hull(*busy.spans().last()?);
        Some(GpuProcess {
            process: trace[trace[*work.first()?].place].process,
            rank_index: 0,
            work,
            active,
            busy,
            computing,
            paging,
        })
    };
    let mut gpu_processes: Vec<GpuProcess> =
        lists.into_iter().filter(|(work, _)| !work.is_empty()).filter_map(gpu_process).collect();
    let mut indexes = foldhash::HashMap::default();
    for gpu_process in &mut gpu_processes {
        let next = indexes.len();
        gpu_process.rank_index = *indexes.entry(trace.rank_of(gpu_process.process)).or_insert(next);
    }
    gpu_processes
}

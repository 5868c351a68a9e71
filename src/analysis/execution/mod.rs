//! How host and GPU worked together: the index that findings, the overview and the critical path share.

pub mod breakdown;
pub mod critical_path;
mod culprit;
pub mod dependencies;
mod dialect;
mod enclosing;
mod gaps;
mod gpu_process;
mod idle;
mod overhead;
mod shares;
mod start_up;
mod sweep;
mod threads;

use std::ops::Deref;
use std::sync::Arc;

pub use crate::model::Role;
pub use culprit::{Culprit, clipped};
pub use dialect::Dialect;
pub use gaps::Gap;
pub use gpu_process::GpuProcess;
pub use idle::{Activity, IdleInterval};
pub use shares::share_out;
pub use sweep::{Sweep, ThreadState};
pub use threads::{Thread, Threads};

use super::owners::Owners;
use super::owners::autograd::AutogradThreads;
use super::ranks::collectives::Collectives;
use super::run::{OfScope, Scope};
use super::steps::Steps;
use super::time::spans;
use super::time::work::WorkClasses;
use crate::base::{Cancelled, Nanos, Progress, Span};
use crate::model::{Direction, Event, EventId, Kind, Memory, Timing, Trace};
use start_up::Calls;

/// What is looked up while explaining a scope. It takes about 10 bytes for each event, so the scope does not keep it.
pub struct ExecutionIndex {
    pub gpu_processes: Vec<GpuProcess>,
    pub threads: Threads,
    pub dialect: Dialect,
    pub classes: Arc<WorkClasses>,
    pub collectives: Arc<Collectives>,
    pub owners: Arc<Owners>,
    pub steps: Arc<Steps>,
    /// Whether the scope is the steady steps.
    pub is_steady: bool,
    pub autograd: Arc<AutogradThreads>,
    pub operator_work: Arc<super::operator_work::OperatorWork>,
    calls: Arc<Calls>,
}

impl ExecutionIndex {
    /// Works out the roles of the run's calls, and which of them are start-up.
    pub fn prepare_calls(scope: &Scope) -> Result<(), Cancelled> {
        scope.of_run::<Calls>().map(drop)
    }
}

impl OfScope for ExecutionIndex {
    fn of_scope(scope: &Scope) -> Result<Self, Cancelled> {
        let (classes, steps) = (scope.of_run::<WorkClasses>()?, scope.of_run::<Steps>()?);
        let owners = scope.of_run::<Owners>()?;
        let (gpu_processes, (threads, calls)) = rayon::join(
            || GpuProcess::all(scope, &classes, &steps),
            || rayon::join(|| Threads::of(scope, &owners, &steps), || scope.of_run::<Calls>()),
        );
        Ok(Self {
            gpu_processes: gpu_processes?,
            threads: threads?,
            dialect: Dialect::of(scope.trace()),
            classes,
            collectives: scope.of_run()?,
            owners,
            steps,
            is_steady: scope.is_steady(),
            autograd: scope.of_run()?,
            operator_work: scope.of_run()?,
            calls: calls?,
        })
    }
}

/// One job's use of a scope's [`ExecutionIndex`]. Events that reach out of the scope count with their part inside it.
///
/// Its iterators end early when the job is cancelled, so check `progress` before handing on what was made of them.
pub struct Execution<'a> {
    pub trace: &'a Trace,
    pub range: Span,
    pub progress: &'a Progress,
    index: Arc<ExecutionIndex>,
}

impl Deref for Execution<'_> {
    type Target = ExecutionIndex;

    fn deref(&self) -> &ExecutionIndex {
        &self.index
    }
}

impl<'a> Execution<'a> {
    pub fn of(scope: &'a Scope) -> Result<Self, Cancelled> {
        Ok(Self { trace: scope.trace(), range: scope.range, progress: &scope.progress, index: scope.share()? })
    }

    /// A list of events, for as long as the job is not cancelled.
    pub fn each(&self, events: &[EventId]) -> impl Iterator<Item = EventId> {
        self.progress.until_cancelled(self.trace.fetching(events, |id| id))
    }

    /// Whether the gaps between events are the program's own.
    pub fn has_real_times(&self) -> bool {
        self.trace.timing == Timing::Real
    }

    /// The time that the processes have to account for. The profiling cycles of a rank add up, and of ranks, which run
    /// side by side, the longest counts.
    pub fn active_time(&self) -> Nanos {
        let mut ranks = vec![Nanos::ZERO; self.rank_count()];
        for gpu_process in &self.gpu_processes {
            ranks[gpu_process.rank_index] += spans::total(&gpu_process.parts);
        }
        ranks.into_iter().max().unwrap_or_default()
    }

    pub fn rank_count(&self) -> usize {
        self.gpu_processes.iter().map(|gpu_process| gpu_process.rank_index + 1).max().unwrap_or(0)
    }

    /// The processes of a rank: one for each of its profiling cycles.
    pub fn cycles(&self, rank_index: usize) -> impl Iterator<Item = &GpuProcess> {
        self.gpu_processes.iter().filter(move |gpu_process| gpu_process.rank_index == rank_index)
    }

    /// The part of an event that is inside the scope.
    pub fn span(&self, id: EventId) -> Span {
        self.trace[id].span().clamped(self.range)
    }

    #[inline]
    pub fn role(&self, call: EventId) -> Role {
        self.calls.roles[self.trace[call].name.index()]
    }

    pub fn launches_graph(&self, call: EventId) -> bool {
        self.calls.launches_graph[self.trace[call].name.index()]
    }

    /// Whether a call did something once and for all, such as creating a context or loading a module.
    #[inline]
    pub fn is_start_up(&self, call: EventId) -> bool {
        start_up::may_be_start_up(&self.trace[call], self.role(call)) && self.calls.start_up.contains(&call)
    }

    /// The threads of a process that made calls.
    pub fn callers(&self, gpu_process: &GpuProcess) -> impl Iterator<Item = &Thread> {
        self.threads.callers(gpu_process.process)
    }

    /// A process's events of one kind.
    pub fn work(&self, gpu_process: &GpuProcess, kind: Kind) -> impl Iterator<Item = (EventId, &'a Event)> {
        let trace = self.trace;
        let list = if kind == Kind::Memcpy { &gpu_process.copies } else { &gpu_process.work };
        self.each(list).map(move |id| (id, &trace[id])).filter(move |(_, event)| event.kind == kind)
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
}

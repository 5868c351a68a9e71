//! Where a process's wall time goes: kernels, copies, and idle time by cause.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::execution::{Activity, Execution, Sweep, Worker};
use crate::model::{Nanos, ProcessId, Span, units};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    /// Kernels and graphs.
    Kernels,
    /// Copies and memsets while no kernel ran.
    Copies,
    Idle(Activity),
}

impl Use {
    /// The word for it in JSON.
    pub fn key(self) -> String {
        match self {
            Self::Kernels => "kernels".to_owned(),
            Self::Copies => "copies".to_owned(),
            Self::Idle(activity) => format!("idle_{}", activity.key()),
        }
    }

    pub fn label(self) -> String {
        match self {
            Self::Kernels => "Kernels".to_owned(),
            Self::Copies => "Copies and memsets alone".to_owned(),
            Self::Idle(Activity::OtherCall) => "Idle: other API calls".to_owned(),
            Self::Idle(activity) => format!("Idle: {}", activity.label().to_lowercase()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overview {
    pub process: ProcessId,
    pub label: String,
    pub active: Span,
    /// They add up to the active time. Kernels and copies come first, then idle time, largest first.
    pub parts: Vec<(Use, Nanos)>,
    /// The time before the first GPU work.
    pub before: Nanos,
    /// How much of `before` was start-up or the profiler's, on the thread that had most.
    pub start_up: Nanos,
    /// The time after the last GPU work.
    pub after: Nanos,
}

impl Overview {
    /// One for each process that gave work to a GPU; none if the file's gaps are not the program's own.
    pub fn of(execution: &Execution<'_>) -> Vec<Self> {
        let workers = execution.workers.iter().filter(|_| execution.has_real_times());
        workers.map(|worker| Self::of_worker(execution, worker)).collect()
    }

    /// A sentence on the time outside the active time.
    pub fn surroundings(&self) -> String {
        let start_up = Some(self.start_up).filter(|&time| time > Nanos::ZERO).map(units::time);
        let start_up = start_up.map(|time| format!(" ({time} of it start-up and profiler overhead)"));
        let (before, after) = (units::time(self.before), units::time(self.after));
        format!("{before} pass before the first GPU work{}, and {after} after the last.", start_up.unwrap_or_default())
    }

    fn of_worker(execution: &Execution<'_>, worker: &Worker) -> Self {
        let mut idle = BTreeMap::<Activity, Nanos>::new();
        execution
            .for_each_idle_piece(worker, |piece| *idle.entry(piece.activity).or_default() += piece.span.duration());
        let mut idle: Vec<_> = idle.into_iter().map(|(activity, time)| (Use::Idle(activity), time)).collect();
        idle.sort_by_key(|part| Reverse(part.1));
        let (busy, computing) = (worker.busy.total(), worker.computing.total());
        let parts = [(Use::Kernels, computing), (Use::Copies, busy - computing)].into_iter().chain(idle);

        let whole = execution.window.clamped(execution.trace.span);
        let before = Span::new(whole.start, worker.active.start);
        let mut label = execution.trace.rank_label(worker.process);
        if let Some(cycle) = execution.trace[execution.trace[worker.process].source].cycle {
            label += &format!(", cycle {}", cycle.number);
        }
        Self {
            process: worker.process,
            label,
            active: worker.active,
            parts: parts.filter(|part| part.1 > Nanos::ZERO).collect(),
            before: before.duration(),
            start_up: start_up_within(execution, worker, before),
            after: whole.end - worker.active.end,
        }
    }
}

fn start_up_within(execution: &Execution<'_>, worker: &Worker, span: Span) -> Nanos {
    let mut sweep = Sweep::new(execution.trace, &execution.threads);
    let of_thread = |place| {
        let mut time = Nanos::ZERO;
        sweep.visit(place, span, |part, doing| {
            if matches!(execution.activity(doing), Activity::StartUp | Activity::Profiler) {
                time += part.duration();
            }
        });
        time
    };
    execution.callers(worker).map(|thread| thread.place).map(of_thread).max().unwrap_or_default()
}

//! Where a process's wall time goes: kernels, copies, and idle time by cause.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Activity, Execution, GpuProcess, Sweep};
use crate::base::{Nanos, Span, units};
use crate::model::ProcessId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TimeCategory {
    /// Kernels and graphs.
    Kernels,
    /// Copies and memsets while no kernel ran.
    Copies,
    Idle(Activity),
}

impl TimeCategory {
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
pub struct TimeBreakdown {
    pub process: ProcessId,
    pub label: String,
    pub active: Span,
    /// They add up to the active time. Kernels and copies come first, then idle time, largest first.
    pub parts: Vec<(TimeCategory, Nanos)>,
    /// The time before the first GPU work.
    pub before: Nanos,
    /// How much of `before` was start-up or the profiler's, on the thread that had most.
    pub start_up: Nanos,
    /// The time after the last GPU work.
    pub after: Nanos,
}

impl TimeBreakdown {
    /// One for each process that gave work to a GPU; none if the file's gaps are not the program's own.
    pub(in crate::analysis) fn of(execution: &Execution<'_>) -> Vec<Self> {
        if !execution.has_real_times() {
            return Vec::new();
        }
        execution.gpu_processes.iter().map(|gpu_process| Self::of_process(execution, gpu_process)).collect()
    }

    /// A sentence on the time outside the active time.
    pub fn surroundings(&self) -> String {
        let start_up = Some(self.start_up).filter(|&time| time > Nanos::ZERO).map(units::time);
        let start_up = start_up.map(|time| format!(" ({time} of it start-up and profiler overhead)"));
        let (before, after) = (units::time(self.before), units::time(self.after));
        format!("{before} pass before the first GPU work{}, and {after} after the last.", start_up.unwrap_or_default())
    }

    fn of_process(execution: &Execution<'_>, gpu_process: &GpuProcess) -> Self {
        let mut idle = BTreeMap::<Activity, Nanos>::new();
        execution.for_each_idle_interval(gpu_process, |interval| {
            *idle.entry(interval.activity).or_default() += interval.span.duration()
        });
        let mut idle: Vec<_> = idle.into_iter().map(|(activity, time)| (TimeCategory::Idle(activity), time)).collect();
        idle.sort_by_key(|part| Reverse(part.1));
        let (busy, kernels) = (gpu_process.busy.total(), gpu_process.kernels_and_graphs.total());
        let parts = [(TimeCategory::Kernels, kernels), (TimeCategory::Copies, busy - kernels)].into_iter().chain(idle);

        let whole = execution.range.clamped(execution.trace.span);
        let before = Span::new(whole.start, gpu_process.active.start);
        let mut label = execution.trace.rank_label(gpu_process.process);
        if let Some(cycle) = execution.trace[execution.trace[gpu_process.process].source].cycle {
            label += &format!(", cycle {}", cycle.number);
        }
        Self {
            process: gpu_process.process,
            label,
            active: gpu_process.active,
            parts: parts.filter(|part| part.1 > Nanos::ZERO).collect(),
            before: before.duration(),
            start_up: start_up_within(execution, gpu_process, before),
            after: whole.end - gpu_process.active.end,
        }
    }
}

fn start_up_within(execution: &Execution<'_>, gpu_process: &GpuProcess, span: Span) -> Nanos {
    let mut sweep = Sweep::new(execution.trace, &execution.threads, execution.progress);
    let of_thread = |place| {
        let mut time = Nanos::ZERO;
        sweep.visit(place, span, |part, state| {
            if matches!(execution.activity(state), Activity::StartUp | Activity::Profiler) {
                time += part.duration();
            }
        });
        time
    };
    execution.callers(gpu_process).map(|thread| thread.place).map(of_thread).max().unwrap_or_default()
}

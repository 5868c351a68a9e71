//! Where the time goes. Each nanosecond is in exactly one term: work that ran, or idle time by its cause.

mod times;

use std::cmp::Reverse;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Activity, Execution, GpuProcess, Sweep};
use crate::analysis::kernels::class::{KernelClass, KernelClasses};
use crate::analysis::owners::Line;
use crate::analysis::run::{OfScope, Scope};
use crate::analysis::steps::Step;
use crate::analysis::time::spans::{self, Cutter};
use crate::base::intern::Keyed;
use crate::base::{Cancelled, Nanos, Span, units};
use crate::model::{NameId, ProcessId};
pub use times::{TimeCategory, Times};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimeBreakdown {
    /// One for each process that gave work to a GPU; none if the file's gaps are not the program's own.
    pub processes: Vec<ProcessBreakdown>,
}

/// It accounts for the process's steady steps in a scope of those, and else for the time from its first work to its last.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProcessBreakdown {
    pub process: ProcessId,
    pub label: String,
    /// From the first moment that is accounted for to the last.
    pub active: Span,
    pub times: Times,
    /// The busy time by the name of the work, the largest first.
    pub work: Vec<(NameId, Nanos)>,
    /// The rest of the time by its cause, the largest first.
    pub idle: Vec<IdleCause>,
    /// The steps that lie wholly in the time, in order.
    pub steps: Vec<(Step, Times)>,
    /// How many steady steps the time is; 0 in any other scope.
    pub steady_steps: usize,
    /// The time in which copies or memsets ran and no kernel did.
    pub copies_alone: Nanos,
    /// The time before `active`.
    pub before: Nanos,
    /// How much of `before` was start-up or the profiler's, on the thread that had most.
    pub start_up: Nanos,
    /// The time after `active`.
    pub after: Nanos,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdleCause {
    pub activity: Activity,
    /// Such as `in reload_config` or `before aten::mm`. Two runs of one program have the same phrases.
    pub place: String,
    pub line: Option<Line>,
    pub time: Nanos,
}

impl OfScope for TimeBreakdown {
    fn of_scope(scope: &Scope) -> Result<Self, Cancelled> {
        let (execution, classes) = (Execution::of(scope)?, scope.of_run::<KernelClasses>()?);
        if !execution.has_real_times() {
            return Ok(Self::default());
        }
        let processes = execution.gpu_processes.par_iter().map(|it| ProcessBreakdown::of(&execution, &classes, it));
        Ok(Self { processes: processes.collect() })
    }
}

impl ProcessBreakdown {
    /// A sentence on the time that is not accounted for.
    pub fn surroundings(&self) -> String {
        let start_up = Some(self.start_up).filter(|&time| time > Nanos::ZERO).map(units::time);
        let start_up = start_up.map(|time| format!(" ({time} of it start-up and profiler overhead)"));
        let (before, after) = (units::time(self.before), units::time(self.after));
        let what = if self.steady_steps > 0 { "steady step" } else { "GPU work" };
        format!("{before} pass before the first {what}{}, and {after} after the last.", start_up.unwrap_or_default())
    }

    fn of(execution: &Execution<'_>, classes: &KernelClasses, gpu_process: &GpuProcess) -> Self {
        let trace = execution.trace;
        let pieces = Pieces::of(gpu_process, execution.steps.of_process(gpu_process.process));
        let ((mut times, work), (idle_times, idle)) =
            rayon::join(|| busy(execution, classes, gpu_process, &pieces), || idle(execution, gpu_process, &pieces));
        let mut total = Times::default();
        for (times, idle_times) in times.iter_mut().zip(idle_times) {
            times.include(&idle_times);
            total.include(times);
        }
        let whole = if execution.is_steady { trace.span } else { execution.range.clamped(trace.span) };
        let before = Span::new(whole.start.min(gpu_process.active.start), gpu_process.active.start);
        let mut label = trace.rank_label(gpu_process.process);
        if let Some(cycle) = trace[trace[gpu_process.process].source].cycle {
            label += &format!(", cycle {}", cycle.number);
        }
        Self {
            process: gpu_process.process,
            label,
            active: gpu_process.active,
            times: total,
            work,
            idle,
            steps: pieces.steps.into_iter().zip(times).filter_map(|(step, times)| Some((step?, times))).collect(),
            steady_steps: gpu_process.steady_steps,
            copies_alone: gpu_process.copies_alone.total(),
            before: before.duration(),
            start_up: start_up_within(execution, gpu_process, before),
            after: (whole.end - gpu_process.active.end).max(Nanos::ZERO),
        }
    }
}

/// A process's time, cut into its whole steps and what lies outside them.
struct Pieces {
    spans: Vec<Span>,
    steps: Vec<Option<Step>>,
}

impl Pieces {
    fn of(gpu_process: &GpuProcess, steps: &[Step]) -> Self {
        let (mut pieces, mut parts) = (Vec::new(), Cutter(&gpu_process.parts));
        for step in steps {
            parts.cut(step.span, |part, is_inside| {
                if is_inside && part == step.span {
                    pieces.push((part, Some(*step)));
                }
            });
        }
        let in_steps: Vec<Span> = pieces.iter().map(|piece| piece.0).collect();
        pieces.extend(spans::difference(&gpu_process.parts, &in_steps).into_iter().map(|span| (span, None)));
        pieces.sort_by_key(|piece| piece.0);
        let (spans, steps) = pieces.into_iter().unzip();
        Self { spans, steps }
    }
}

fn busy(
    execution: &Execution<'_>,
    classes: &KernelClasses,
    gpu_process: &GpuProcess,
    pieces: &Pieces,
) -> (Vec<Times>, Vec<(NameId, Nanos)>) {
    let trace = execution.trace;
    let (mut times, mut names) = (vec![Times::default(); pieces.spans.len()], Keyed::default());
    execution.for_each_share(gpu_process, pieces.spans.iter().copied(), |piece, id, time| {
        times[piece].add(TimeCategory::Busy(classes.of(trace, id).unwrap_or(KernelClass::Other)), time);
        names.value(trace[id].name, || (trace[id].name, Nanos::ZERO)).1 += time;
    });
    let mut names: Vec<_> = names.values;
    names.sort_by_key(|&(name, time)| (Reverse(time), name));
    (times, names)
}

fn idle(execution: &Execution<'_>, gpu_process: &GpuProcess, pieces: &Pieces) -> (Vec<Times>, Vec<IdleCause>) {
    let mut times = vec![Times::default(); pieces.spans.len()];
    // A line is known by its address, as each is stored once.
    let mut causes = Keyed::default();
    let mut first = 0;
    execution.for_each_idle_interval(gpu_process, |interval| {
        while pieces.spans.get(first).is_some_and(|piece| piece.end <= interval.span.start) {
            first += 1;
        }
        let touched = pieces.spans[first..].iter().take_while(|piece| piece.start < interval.span.end);
        for (piece, times) in touched.zip(&mut times[first..]) {
            times.add(TimeCategory::Idle(interval.activity), piece.overlap(interval.span));
        }
        let (activity, culprit, line) = (interval.activity, execution.culprit(&interval), execution.line(&interval));
        let key = (activity, culprit, line.map(std::ptr::from_ref));
        causes.value(key, || ((activity, culprit, line), Nanos::ZERO)).1 += interval.span.duration();
    });
    let mut list = Vec::new();
    for ((activity, culprit, line), time) in causes.values {
        list.push(IdleCause { activity, place: execution.phrase(culprit), line: line.cloned(), time });
    }
    list.sort_by_cached_key(|it| {
        (Reverse(it.time), it.activity, it.place.clone(), it.line.as_ref().map(Line::to_string))
    });
    (times, list)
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

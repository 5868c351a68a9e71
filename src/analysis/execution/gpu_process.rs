//! Each process's GPU work in a scope, and the time that it has to account for.

use crate::analysis::run::Scope;
use crate::analysis::steps::{Phase, Steps};
use crate::analysis::time::coverage::Coverage;
use crate::analysis::time::spans;
use crate::analysis::time::work::{WorkClass, WorkClasses};
use crate::base::{Cancelled, Nanos, Span};
use crate::model::{Event, EventId, Kind, ProcessId, Trace};

/// A process that gave work to GPUs. Its GPUs count as one: it is idle when none of them has any of its work.
pub struct GpuProcess {
    pub process: ProcessId,
    /// Counts the ranks from 0, in the order of the processes. The profiling cycles of a rank share it.
    pub rank_index: usize,
    /// Kernels, copies, memsets and graphs, by start.
    pub work: Vec<EventId>,
    /// Those of them that are copies, and those that are [communication](WorkClass::CommunicationKernel).
    pub copies: Vec<EventId>,
    pub communication: Vec<EventId>,
    /// The duration of the shortest kernel, if it has kernels.
    pub shortest_kernel: Option<Nanos>,
    /// For each gap between its work, the work before it that ends last, and the position of the work that ends it.
    pub(super) gaps: Vec<(EventId, u32)>,
    /// Of its work, that which ends last.
    pub(super) last_to_end: EventId,
    /// The time to account for, in order: its steady steps in a scope of those, else from its first work to its last.
    pub parts: Vec<Span>,
    /// From the first of the parts to the last.
    pub active: Span,
    /// How many steady steps the parts are; 0 in any other scope.
    pub steady_steps: usize,
    pub busy: Coverage,
    /// The part of that in which no [kernel or graph](WorkClass::is_kernel_or_graph) ran.
    pub copies_alone: Coverage,
    /// From the first kernel or graph to the last.
    pub kernel_span: Option<Span>,
    /// Page faults and migrations that are no copies, by start.
    pub paging: Vec<EventId>,
    /// When it may have had work that `work` lacks, in order.
    pub(super) unrecorded: Vec<Span>,
}

#[derive(Clone, Default)]
struct Lists {
    work: Vec<EventId>,
    copies: Vec<EventId>,
    communication: Vec<EventId>,
    shortest_kernel: Option<Nanos>,
    gaps: Vec<(EventId, u32)>,
    reach: Option<(Nanos, EventId)>,
    busy: Vec<Span>,
    kernels_and_graphs: Vec<Span>,
    paging: Vec<EventId>,
    left_out: Vec<Span>,
}

impl Lists {
    #[inline(always)]
    fn add_work(&mut self, id: EventId, event: &Event, class: WorkClass, range: Span) {
        if let Some((reach, last)) = self.reach
            && reach < event.start
        {
            self.gaps.push((last, self.work.len() as u32));
        }
        self.reach = self.reach.max(Some((event.end(), id)));
        self.work.push(id);
        match class {
            WorkClass::Copy => self.copies.push(id),
            WorkClass::CommunicationKernel => self.communication.push(id),
            _ => {}
        }
        if class.is_kernel() {
            self.shortest_kernel = Some(self.shortest_kernel.unwrap_or(Nanos::MAX).min(event.duration));
        }
        let span = event.span().clamped(range);
        spans::extend(&mut self.busy, span);
        if class.is_kernel_or_graph() {
            spans::extend(&mut self.kernels_and_graphs, span);
        }
    }
}

impl GpuProcess {
    /// Whether some of the span lies in its parts.
    pub fn holds(&self, span: Span) -> bool {
        spans::touches(&self.parts, span)
    }

    /// For how much of `range` a kernel or graph ran.
    pub fn kernel_time(&self, range: Span) -> Nanos {
        self.busy.within(range) - self.copies_alone.within(range)
    }

    pub(super) fn all(scope: &Scope, classes: &WorkClasses, steps: &Steps) -> Result<Vec<Self>, Cancelled> {
        let trace = scope.trace();
        let mut all = vec![Lists::default(); trace.processes.len()];
        for (id, event) in trace.touching(scope.range) {
            scope.progress.check()?;
            let process = || trace[event.place].process.index();
            match classes.of(event) {
                None if matches!(event.kind, Kind::PageFault | Kind::Migration) && scope.holds(event) => {
                    all[process()].paging.push(id);
                }
                Some(_) if scope.run.leaves_out(event) => all[process()].left_out.push(event.span()),
                Some(class) if scope.holds(event) => all[process()].add_work(id, event, class, scope.range),
                _ => {}
            }
        }
        let mut gpu_processes = Vec::new();
        let mut rank_indexes = foldhash::HashMap::default();
        for lists in all {
            let Lists { mut work, copies, communication, shortest_kernel, mut gaps, paging, left_out, .. } = lists;
            let Some((_, last_to_end)) = lists.reach else { continue };
            let process = trace[trace[last_to_end].place].process;
            work.shrink_to_fit();
            gaps.shrink_to_fit();
            let in_scope = |union: Vec<Span>| match scope.is_steady() {
                true => spans::intersection(&union, scope.parts(Some(process))),
                false => union,
            };
            let (busy, kernels) = (Coverage::of_set(in_scope(lists.busy)), in_scope(lists.kernels_and_graphs));
            let copies_alone = Coverage::of_set(spans::difference(busy.spans(), &kernels));
            scope.progress.check()?;
            let Some(worked) = hull(busy.spans()) else { continue };
            let steady_steps = if scope.is_steady() { steady_steps(steps, process) } else { 0 };
            let in_scope = scope.parts(Some(process));
            let parts = if steady_steps > 0 { in_scope.to_vec() } else { spans::intersection(&[worked], in_scope) };
            let mut unrecorded = left_out;
            unrecorded.extend(after_lost_launches(trace, process, &work));
            unrecorded.extend(trace.unread_gpu_time(trace[process].source));
            let next = rank_indexes.len();
            gpu_processes.push(Self {
                process,
                rank_index: *rank_indexes.entry(trace.rank_of(process).number).or_insert(next),
                work,
                copies,
                communication,
                shortest_kernel,
                gaps,
                last_to_end,
                active: hull(&parts).unwrap_or(worked),
                parts,
                steady_steps,
                busy,
                copies_alone,
                kernel_span: hull(&kernels),
                paging,
                unrecorded: spans::union(unrecorded),
            });
        }
        Ok(gpu_processes)
    }
}

fn hull(spans: &[Span]) -> Option<Span> {
    Some(spans.first()?.hull(*spans.last()?))
}

fn steady_steps(steps: &Steps, process: ProcessId) -> usize {
    steps.of_process(process).iter().filter(|step| step.phase == Phase::Steady).count()
}

/// Lost work ran after its call, and after the work that was launched before it, and before that launched next.
fn after_lost_launches(trace: &Trace, process: ProcessId, work: &[EventId]) -> Vec<Span> {
    let is_own = |call: &&EventId| trace[trace[**call].place].process == process;
    let mut lost = trace.lost_launches.iter().filter(is_own).peekable();
    let (mut found, mut reach) = (Vec::new(), trace.span.start);
    for &id in work {
        let Some(&&first) = lost.peek() else { break };
        if let Some(call) = trace.cause(&trace[id]).filter(|&call| first < call) {
            while lost.next_if(|&&other| other < call).is_some() {}
            found.push(Span::new(trace[first].start.max(reach), trace[id].start));
        }
        reach = reach.max(trace[id].end());
    }
    found
}

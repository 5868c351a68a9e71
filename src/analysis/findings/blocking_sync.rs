//! `blocking-sync`: waits that keep the host from launching ahead, so that the GPU later runs dry.

use foldhash::HashMap;

use super::context::{RuleContext, Tally};
use super::ledger::Ledger;
use super::{Evidence, Finding, Rule};
use crate::analysis::execution::{Dialect, Execution, GpuProcess, Role, Thread};
use crate::analysis::time::work::WorkClass;
use crate::base::zoom_index::gallop;
use crate::base::{Nanos, Span, units};
use crate::model::{EventId, PlaceId};

/// A call that overlaps kernels for less than this did not wait for them.
const SHORTEST_WAIT: Nanos = Nanos(5_000);

struct Wait {
    call: EventId,
    /// How long kernels ran during the call.
    waited: Nanos,
    /// From the call to the thread's next wait or its last launch.
    reach: Span,
    /// How long the GPU waited for this thread within `reach`, up to `waited`: without the wait, the host would be that
    /// much further ahead, and no more.
    cost: Nanos,
}

/// The waits of a process's threads, and what they cost.
pub struct Waits {
    /// With how many of each thread's waits have begun.
    threads: HashMap<PlaceId, (Vec<Wait>, usize)>,
    idle: Vec<Span>,
}

impl Waits {
    pub fn of(execution: &Execution<'_>, gpu_process: &GpuProcess) -> Self {
        let of_thread = |thread: &Thread| (thread.place, (waits(execution, gpu_process, thread), 0));
        Self { threads: execution.callers(gpu_process).map(of_thread).collect(), idle: Vec::new() }
    }

    /// Takes each time in which the GPU waited for a thread, in order.
    pub fn charge(&mut self, execution: &Execution<'_>, thread: PlaceId, late: Span) {
        let thread = execution.autograd.waiting_for(thread).unwrap_or(thread);
        let Some((waits, begun)) = self.threads.get_mut(&thread) else { return };
        *begun = gallop(waits, *begun, |wait| wait.reach.start <= late.start);
        let Some(wait) = waits[..*begun].last_mut() else { return };
        let time = wait.reach.overlap(late).min(wait.waited - wait.cost);
        if time > Nanos::ZERO {
            wait.cost += time;
            self.idle.push(Span::new(late.start, late.start + time));
        }
    }
}

pub fn check(context: &RuleContext<'_>, ledger: &mut Ledger) -> Option<Finding> {
    let (trace, Waits { threads, idle }) = (context.trace, &context.waits);
    let claim = ledger.claim(idle.clone())?;
    let mut waits: Vec<&Wait> = threads.values().flat_map(|it| &it.0).filter(|wait| wait.cost > Nanos::ZERO).collect();
    waits.sort_by_key(|wait| wait.call);
    let (mut evidence, mut costs) = (Evidence::default(), Tally::default());
    for wait in &waits {
        let call = &trace[wait.call];
        costs.add(call.name, wait.cost);
        evidence.consider_focus(wait.cost, Span::new(call.start, call.end() + wait.cost));
        evidence.events.push(wait.call);
    }
    let (name, _) = costs.largest()?;
    let chiefly = if waits.iter().all(|wait| trace[wait.call].name == name) { "" } else { "chiefly " };
    let advice = match context.execution.dialect {
        Dialect::PyTorch => {
            "Avoid item(), cpu(), printing a tensor and synchronize() inside the step. Keep results on the GPU, and \
             read them a step later or every few steps."
        }
        Dialect::OpenCl => "A queue keeps its commands in order by itself. Wait only for a result, and on its event.",
        Dialect::Cuda | Dialect::Hip => {
            "A stream keeps its work in order by itself. Wait only where the host needs a result: copy that to \
             pinned memory asynchronously, launch the next step, then wait on an event."
        }
    };
    Some(Finding {
        rule: Rule::BlockingSync,
        subject: trace[name].to_owned(),
        title: "The host waits instead of launching ahead".to_owned(),
        message: format!(
            "The host blocks for {} in {} ({chiefly}{}{}). Afterwards the GPU idles for {}, waiting for new work.{}",
            units::time(waits.iter().map(|wait| trace[wait.call].duration).sum()),
            units::counted(waits.len(), "call"),
            &trace[name],
            context.location(waits.iter().map(|wait| wait.call)),
            units::time(claim.whole),
            claim.remark(),
        ),
        advice: advice.to_owned(),
        saving: claim.saving,
        evidence,
    })
}

/// The thread's waits for kernels, except those after which it launches no more.
fn waits(execution: &Execution<'_>, gpu_process: &GpuProcess, thread: &Thread) -> Vec<Wait> {
    let trace = execution.trace;
    let computes = |&work: &EventId| execution.classes.of(&trace[work]).is_some_and(WorkClass::is_kernel_or_graph);
    let mut calls = thread.events.iter().copied().rev().filter(|&id| execution.threads.call(id) == Some(id));
    let last_launch =
        calls.find_map(|call| Some((call, trace[trace.effects(call).iter().copied().find(computes)?].start)));
    let Some((last_launch, end)) = last_launch else { return Vec::new() };
    let mut waits: Vec<Wait> = Vec::new();
    for call in execution.each(&thread.calls).take_while(|&call| call < last_launch) {
        let span = trace[call].span();
        let may_block = matches!(execution.role(call), Role::Synchronise | Role::Copy | Role::AsyncCopy);
        if !may_block || span.duration() < SHORTEST_WAIT {
            continue;
        }
        let waited = gpu_process.kernel_time(span);
        if waited >= SHORTEST_WAIT && execution.waits_for_gpu(call) {
            if let Some(previous) = waits.last_mut() {
                previous.reach.end = span.start;
            }
            waits.push(Wait { call, waited, reach: Span::new(span.start, end), cost: Nanos::ZERO });
        }
    }
    waits
}

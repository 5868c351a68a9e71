//! `blocking-sync`: waits that keep the host from launching ahead, so that the GPU later runs dry.

use super::context::{RuleContext, Tally};
use super::{Evidence, Finding, Rule};
use crate::analysis::execution::{Activity, Dialect, Role, Thread};
use crate::analysis::time::work::WorkClass;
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
    /// How long the GPU waited for this thread within `reach`.
    gpu_idle: Nanos,
}

pub fn check(context: &RuleContext<'_>) -> Vec<Finding> {
    let trace = context.trace;
    let mut threads: foldhash::HashMap<PlaceId, Vec<Wait>> =
        context.execution.callers(context.gpu_process).map(|thread| (thread.place, waits(context, thread))).collect();
    if threads.values().all(Vec::is_empty) {
        return Vec::new();
    }
    context.execution.for_each_idle_interval(context.gpu_process, |interval| {
        // Start-up happens once, however far ahead the host is.
        if matches!(interval.activity, Activity::StartUp | Activity::Profiler) {
            return;
        }
        let thread = trace.cause(&trace[interval.next]).and_then(|call| threads.get_mut(&trace[call].place));
        let Some(waits) = thread else { return };
        let begun = waits.partition_point(|wait| wait.reach.start <= interval.span.start);
        if let Some(wait) = waits[..begun].last_mut() {
            wait.gpu_idle += wait.reach.overlap(interval.span);
        }
    });
    let mut waits: Vec<Wait> = threads.into_values().flatten().filter(|wait| wait.gpu_idle > Nanos::ZERO).collect();
    waits.sort_by_key(|wait| wait.call);
    finding(context, &waits).into_iter().collect()
}

/// The thread's waits for kernels, except those after which it launches no more.
fn waits(context: &RuleContext<'_>, thread: &Thread) -> Vec<Wait> {
    let (trace, execution) = (context.trace, context.execution);
    let computes = |&work: &EventId| execution.classes.of(&trace[work]).is_some_and(WorkClass::is_kernel_or_graph);
    let last_launch = thread.calls.iter().enumerate().rev().find_map(|(position, &call)| {
        trace.effects(call).iter().copied().find(computes).map(|work| (position, trace[work].start))
    });
    let Some((launches_until, end)) = last_launch else { return Vec::new() };
    let mut waits: Vec<Wait> = Vec::new();
    for call in execution.each(&thread.calls[..launches_until]) {
        if !matches!(execution.role(call), Role::Synchronise | Role::Copy | Role::AsyncCopy) {
            continue;
        }
        let span = trace[call].span();
        let waited = if span.duration() < SHORTEST_WAIT {
            Nanos::ZERO
        } else {
            context.gpu_process.kernels_and_graphs.within(span)
        };
        if waited >= SHORTEST_WAIT && execution.waits_for_gpu(call) {
            if let Some(previous) = waits.last_mut() {
                previous.reach.end = span.start;
            }
            waits.push(Wait { call, waited, reach: Span::new(span.start, end), gpu_idle: Nanos::ZERO });
        }
    }
    waits
}

fn finding(context: &RuleContext<'_>, waits: &[Wait]) -> Option<Finding> {
    let trace = context.trace;
    let (mut evidence, mut savings) = (Evidence::default(), Tally::default());
    for wait in waits {
        // Without the wait the host would be that much further ahead, and no more.
        let (call, saving) = (&trace[wait.call], wait.waited.min(wait.gpu_idle));
        savings.add(call.name, saving);
        evidence.consider_focus(saving, Span::new(call.start, call.end() + saving));
        evidence.events.push(wait.call);
    }
    let (name, _) = savings.largest()?;
    let chiefly = if waits.iter().all(|wait| trace[wait.call].name == name) { "" } else { "chiefly " };
    let advice = match context.execution.dialect {
        Dialect::PyTorch => {
            "Avoid item(), cpu(), printing a tensor and synchronize() inside the step. Add up on the GPU, and read \
             the result every few steps."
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
            "The host blocks for {} in {} ({chiefly}{}{}). Afterwards the GPU idles for {}, waiting for new work.",
            units::time(waits.iter().map(|wait| trace[wait.call].duration).sum()),
            units::counted(waits.len(), "call"),
            &trace[name],
            context.location(waits.iter().map(|wait| wait.call)),
            units::time(waits.iter().map(|wait| wait.gpu_idle).sum()),
        ),
        advice: advice.to_owned(),
        saving: savings.total(),
        evidence,
    })
}

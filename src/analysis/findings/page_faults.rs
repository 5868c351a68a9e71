//! `page-faults`: managed memory that moves on demand, while kernels or the host wait for it.

use super::context::{RuleContext, Tally};
use super::{Evidence, Finding, Rule};
use crate::analysis::execution::Dialect;
use crate::analysis::time::coverage::Coverage;
use crate::base::{Nanos, units};
use crate::model::{Event, EventId, Kind, Memory, Trace};

pub fn check(context: &RuleContext<'_>) -> Vec<Finding> {
    let trace = context.trace;
    let candidates =
        context.execution.each(&context.gpu_process.paging).chain(context.execution.each(&context.gpu_process.work));
    let mut events: Vec<EventId> = candidates.filter(|&id| is_on_demand(trace, &trace[id])).collect();
    events.sort();
    let stalls = Coverage::new(events.iter().map(|&id| context.execution.span(id)));
    if stalls.total() == Nanos::ZERO {
        return Vec::new();
    }
    let mut evidence = Evidence::default();
    for &span in stalls.spans() {
        evidence.consider_focus(span.duration(), span);
    }
    let mut stalled = Tally::default();
    for (_, kernel) in context.execution.work(context.gpu_process, Kind::Kernel) {
        let time = stalls.within(kernel.span());
        if time > Nanos::ZERO {
            stalled.add(kernel.name, time);
            evidence.consider_focus(time, kernel.span());
        }
    }
    let kernel = stalled.largest().map(|largest| largest.0);
    let mut message = format!("{} take {}.", inventory(trace, &events), units::time(stalls.total()));
    message.extend(kernel.map(|kernel| format!(" They hold up {} most.", context.label(kernel))));
    let prefix = if context.execution.dialect == Dialect::Hip { "hip" } else { "cuda" };
    evidence.events = events;
    vec![Finding {
        rule: Rule::PageFaults,
        subject: kernel.map_or("Managed memory", |kernel| &trace[kernel]).to_owned(),
        title: "Managed memory moves on page faults".to_owned(),
        message,
        advice: format!(
            "Move the data ahead of its use with {prefix}MemPrefetchAsync, initialise it on the GPU, or say where it \
             belongs with {prefix}MemAdvise."
        ),
        saving: stalls.total(),
        evidence,
    }]
}

fn is_on_demand(trace: &Trace, event: &Event) -> bool {
    let is_migration = match event.kind {
        Kind::PageFault => return true,
        Kind::Migration => true,
        // A copy that the program asked for has a call.
        Kind::Memcpy => event.parent.is_none() && trace.transfer(event).is_some_and(|it| it.from == Memory::Managed),
        _ => false,
    };
    is_migration && !trace.field(event, "Cause").is_some_and(|cause| cause.to_string().starts_with("Prefetch"))
}

/// Such as `54 groups of GPU page faults, 37 CPU page faults and migrations of 16.8 MB`.
fn inventory(trace: &Trace, events: &[EventId]) -> String {
    let events = || events.iter().map(|&id| &trace[id]);
    let faults = || events().filter(|event| event.kind == Kind::PageFault && trace[event.name].contains("fault"));
    let on_gpu = faults().filter(|fault| trace.device_of(fault).is_some()).count();
    let on_cpu = faults().count() - on_gpu;
    let bytes = events().filter_map(|event| trace.transfer(event)?.bytes).fold(0, u64::saturating_add);
    let parts = [
        (on_gpu > 0).then(|| format!("{} of GPU page faults", units::counted(on_gpu, "group"))),
        (on_cpu > 0).then(|| units::counted(on_cpu, "CPU page fault")),
        (bytes > 0).then(|| format!("{} of migrations", units::bytes(bytes as f64))),
    ];
    match &parts.into_iter().flatten().collect::<Vec<_>>()[..] {
        [] => "Migrations".to_owned(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

//! `page-faults`: managed memory that moves on demand, while kernels or the host wait for it.

use std::sync::Arc;

use super::context::{RuleContext, Tally};
use super::ledger::Ledger;
use super::{Evidence, Finding, Rule};
use crate::analysis::execution::Dialect;
use crate::analysis::time::coverage::Coverage;
use crate::analysis::time::spans;
use crate::base::{Nanos, Span, units};
use crate::model::{Direction, Event, EventId, Kind, Trace};

/// Faults of the host that are further apart than this have other work between them.
const LONGEST_HOST_FAULT: Nanos = Nanos(2_000_000);

pub fn check(context: &RuleContext<'_>, ledger: &mut Ledger) -> Option<Finding> {
    let trace = context.trace;
    let candidates =
        context.execution.each(&context.gpu_process.paging).chain(context.execution.each(&context.gpu_process.copies));
    let mut events: Vec<EventId> = candidates.filter(|&id| trace.is_paging_on_demand(&trace[id])).collect();
    events.sort();
    let stalls = Coverage::new(events.iter().map(|&id| context.execution.span(id)));
    let on_host = between_host_faults(context, &events);
    let claim = ledger.claim([stalls.spans(), &on_host].concat())?;
    let mut evidence = Evidence::default();
    for &span in stalls.spans().iter().chain(&on_host) {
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
    let host_time = spans::total(&on_host);
    if host_time >= context.min_saving {
        let time = units::time(host_time);
        message += &format!(" The GPU idles another {time} while the host faults its way through managed memory.");
    }
    let is_on_host = host_time > stalls.total();
    let prefix = if context.execution.dialect == Dialect::Hip { "hip" } else { "cuda" };
    let advice = if is_on_host {
        format!("Move the data to the host with {prefix}MemPrefetchAsync before it is touched, or use it on the GPU.")
    } else {
        format!(
            "Move the data ahead of its use with {prefix}MemPrefetchAsync, initialise it on the GPU, or say where it \
             belongs with {prefix}MemAdvise."
        )
    };
    evidence.events = events;
    evidence.stalls.push((context.gpu_process.process, Arc::new(spans::union([stalls.spans(), &on_host].concat()))));
    Some(Finding {
        rule: Rule::PageFaults,
        subject: kernel.map_or("Managed memory", |kernel| &trace[kernel]).to_owned(),
        title: format!("Managed memory moves on page faults{}", if is_on_host { " of the host" } else { "" }),
        message,
        advice,
        saving: claim.saving,
        evidence,
    })
}

/// The host's faults take no time of their own in a file. They show as idle time from one of them, or from a migration
/// to the host, to the next.
fn between_host_faults(context: &RuleContext<'_>, events: &[EventId]) -> Vec<Span> {
    let trace = context.trace;
    let is_hosts = |event: &&Event| match trace.transfer(event) {
        Some(transfer) => transfer.direction == Direction::DeviceToHost,
        None => trace.device_of(event).is_none(),
    };
    let faults: Vec<&Event> = events.iter().map(|&id| &trace[id]).filter(is_hosts).collect();
    let pauses = faults.windows(2).map(|pair| Span::new(pair[0].end(), pair[1].start));
    context.idle_within(pauses.filter(|pause| pause.duration() < LONGEST_HOST_FAULT).collect())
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

//! `tiny-kernels`: kernels so short that launching them costs more than running them.

use super::context::{RuleContext, Tally};
use super::ledger::Ledger;
use super::{Evidence, Finding, Rule};
use crate::analysis::execution::Dialect;
use crate::analysis::time::spans;
use crate::base::{Nanos, Span, units};
use crate::model::{Event, EventId, Kind, NameId};

const TINY: Nanos = Nanos(10_000);
const MIN_KERNELS: usize = 20;
/// A longer gap is more than the cost of one launch.
const LONGEST_LAUNCH: Nanos = Nanos(100_000);
/// Where the gaps of tiny kernels are a third of all that are shorter than this, the rest have the same cause: the host
/// launches more slowly than the GPU works.
const LONGEST_SLOW_LAUNCH: Nanos = Nanos(1_000_000);
const OPERATORS_NAMED: usize = 3;

#[derive(Default)]
struct Launches {
    evidence: Evidence,
    costs: Tally<NameId>,
    /// The gap before each tiny kernel.
    spans: Vec<Span>,
    gaps: Nanos,
    /// The short gaps before other kernels that were launched late.
    other_gaps: Vec<Span>,
    /// The gaps of both kinds, by the operator that launched the kernel.
    operators: Tally<NameId>,
    other_operators: Tally<NameId>,
}

pub fn check(context: &RuleContext<'_>, ledger: &mut Ledger) -> Option<Finding> {
    if context.gpu_process.shortest_kernel? >= TINY {
        return None;
    }
    let trace = context.trace;
    let Launches { evidence, costs, mut spans, gaps, mut other_gaps, mut operators, other_operators } =
        launches(context);
    let (name, cost) = costs.largest().filter(|_| evidence.events.len() >= MIN_KERNELS)?;
    let mut message = format!(
        "{} launches of under 10 µs, {} {}, run for {} and leave {} of gaps between them.",
        units::count(evidence.events.len() as u64),
        if cost + cost > costs.total() { "mostly" } else { "such as" },
        context.label(name),
        units::time(evidence.events.iter().map(|&id| trace[id].duration).sum()),
        units::time(gaps)
    );
    spans::subtract(&mut other_gaps, &context.idle.stalls);
    let other_time = spans::total(&other_gaps);
    if other_time >= context.min_saving && other_time <= gaps + gaps {
        message += &format!(" The host is late with other kernels by another {}.", units::time(other_time));
        spans.extend(other_gaps);
        for (name, time) in other_operators.iter() {
            operators.add(name, time);
        }
    }
    let mut spans = spans::union(spans);
    spans::subtract(&mut spans, &context.idle.stalls);
    let claim = ledger.claim(spans)?;
    let example = |(name, time): (NameId, Nanos)| format!("{} ({})", context.label(name), units::time(time));
    let examples: Vec<String> = operators.ranked().into_iter().take(OPERATORS_NAMED).map(example).collect();
    if !examples.is_empty() {
        message += &format!(" The GPU waits longest for {}.", examples.join(", "));
    }
    let advice = match context.execution.dialect {
        Dialect::Cuda => "Fuse them into one kernel with a larger grid, or capture the sequence in a CUDA graph.",
        Dialect::Hip => "Fuse them into one kernel with a larger grid, or capture the sequence in a HIP graph.",
        Dialect::OpenCl => "Fuse them into one kernel with a larger range.",
        Dialect::PyTorch => "Fuse them with torch.compile, replay them as a CUDA graph, or use larger batches.",
    };
    Some(Finding {
        rule: Rule::TinyKernels,
        subject: trace[name].to_owned(),
        title: "Many tiny kernels".to_owned(),
        message: message + &claim.remark(),
        advice: advice.to_owned(),
        saving: claim.saving,
        evidence,
    })
}

fn launches(context: &RuleContext<'_>) -> Launches {
    let (trace, execution) = (context.trace, context.execution);
    let is_tiny = |event: &Event| event.kind == Kind::Kernel && event.duration < TINY;
    let mut found = Launches::default();
    // For each stream, its latest work if that was tiny.
    let mut latest_tiny: Vec<Option<EventId>> = vec![None; trace.places.len()];
    let mut reach = context.gpu_process.active.start;
    // The unbroken run of such kernels so far, and what it costs.
    let mut burst: Option<(Span, Nanos)> = None;
    for id in execution.each(&context.gpu_process.work) {
        let (work, idle_since) = (&trace[id], reach);
        reach = reach.max(work.end());
        let previous = std::mem::replace(&mut latest_tiny[work.place.index()], is_tiny(work).then_some(id));
        let (gap, call) = ((work.start - idle_since).max(Nanos::ZERO), trace.cause(work));
        let is_launched_late = call.is_some_and(|call| trace[call].end() > idle_since);
        // What a graph launches has had its remedy, and what runs beside other work costs nothing.
        let is_exempt = call.is_some_and(|call| execution.launches_graph(call)) || work.end() <= idle_since;
        let counts = is_tiny(work) && (previous.is_some() || is_launched_late) && gap <= LONGEST_LAUNCH;
        let is_slow_launch = work.kind == Kind::Kernel && is_launched_late && gap < LONGEST_SLOW_LAUNCH;
        if is_exempt || !counts {
            burst = None;
        }
        if is_exempt || !(counts || is_slow_launch) {
            continue;
        }
        if let Some(operator) = execution.owners.called_operator(trace, id).filter(|_| gap > Nanos::ZERO) {
            let operators = if counts { &mut found.operators } else { &mut found.other_operators };
            operators.add(execution.threads.group(&trace[operator]), gap);
        }
        if !counts {
            found.other_gaps.push(Span::new(work.start - gap, work.start));
            continue;
        }
        let lost = Span::new(work.start - gap, work.start);
        found.spans.push(lost);
        found.gaps += gap;
        found.costs.add(work.name, lost.duration());
        let (span, cost) = burst.unwrap_or((work.span(), Nanos::ZERO));
        let (span, cost) = (span.hull(work.span()), cost + lost.duration());
        burst = Some((span, cost));
        found.evidence.consider_focus(cost, span);
        // The first of a row saves nothing, but is one of them.
        if let Some(previous) = previous
            && found.evidence.events.last() != Some(&previous)
        {
            found.evidence.events.push(previous);
        }
        found.evidence.events.push(id);
    }
    found.evidence.sort();
    found
}

//! `tiny-kernels`: kernels so short that launching them costs more than running them.

use super::context::{RuleContext, Tally};
use super::kernels::EMPTY_KERNEL;
use super::{Evidence, Finding, Rule};
use crate::analysis::execution::Dialect;
use crate::base::{Nanos, Span, units};
use crate::model::{Event, EventId, Kind};

const TINY: Nanos = Nanos(10_000);
const MIN_KERNELS: usize = 20;
/// A longer gap has another cause than the cost of one launch.
const LONGEST_LAUNCH: Nanos = Nanos(100_000);

pub fn check(context: &RuleContext<'_>) -> Vec<Finding> {
    let trace = context.trace;
    let is_tiny = |event: &Event| event.kind == Kind::Kernel && event.duration < TINY;
    let (mut evidence, mut savings) = (Evidence::default(), Tally::default());
    let mut gaps = Nanos::ZERO;
    // For each stream, its latest work if that was tiny.
    let mut latest_tiny: Vec<Option<EventId>> = vec![None; trace.places.len()];
    let mut reach = context.gpu_process.active.start;
    // The unbroken run of such kernels so far, and what it costs.
    let mut burst: Option<(Span, Nanos)> = None;
    for id in context.execution.each(&context.gpu_process.work) {
        let (work, idle_since) = (&trace[id], reach);
        reach = reach.max(work.end());
        let previous = std::mem::replace(&mut latest_tiny[work.place.index()], is_tiny(work).then_some(id));
        let (gap, call) = ((work.start - idle_since).max(Nanos::ZERO), trace.cause(work).map(|call| &trace[call]));
        let is_launched_late = call.is_some_and(|call| call.end() > idle_since);
        // What a graph launches has had its remedy, and what runs beside other work costs nothing.
        let is_exempt = || call.is_some_and(|call| trace[call.name].contains("Graph")) || work.end() <= idle_since;
        if !is_tiny(work) || !(previous.is_some() || is_launched_late) || gap > LONGEST_LAUNCH || is_exempt() {
            burst = None;
            continue;
        }
        let saving = gap + (work.end() - idle_since.max(work.start)).min(EMPTY_KERNEL);
        gaps += gap;
        savings.add(work.name, saving);
        let (span, cost) = burst.map_or((work.span(), saving), |(span, cost)| (span.hull(work.span()), cost + saving));
        burst = Some((span, cost));
        evidence.consider_focus(cost, span);
        // The first of a row saves nothing, but is one of them.
        if let Some(previous) = previous
            && evidence.events.last() != Some(&previous)
        {
            evidence.events.push(previous);
        }
        evidence.events.push(id);
    }
    evidence.sort();
    let (count, running) = (evidence.events.len(), evidence.events.iter().map(|&id| trace[id].duration).sum());
    if count < MIN_KERNELS {
        return Vec::new();
    }
    let Some((name, saving)) = savings.largest() else { return Vec::new() };
    let chiefly = if saving + saving > savings.total() { "mostly" } else { "such as" };
    let advice = match context.execution.dialect {
        Dialect::Cuda => "Fuse them into one kernel with a larger grid, or capture the sequence in a CUDA graph.",
        Dialect::Hip => "Fuse them into one kernel with a larger grid, or capture the sequence in a HIP graph.",
        Dialect::OpenCl => "Fuse them into one kernel with a larger range.",
        Dialect::PyTorch => {
            "Fuse them with torch.compile or a fused optimiser, replay the step as a CUDA graph, or use larger batches."
        }
    };
    vec![Finding {
        rule: Rule::TinyKernels,
        subject: trace[name].to_owned(),
        title: "Many tiny kernels".to_owned(),
        message: format!(
            "{} launches of under 10 µs, {chiefly} {}, run for {} and leave {} of gaps between them.",
            units::count(count as u64),
            context.label(name),
            units::time(running),
            units::time(gaps)
        ),
        advice: advice.to_owned(),
        saving: savings.total(),
        evidence,
    }]
}

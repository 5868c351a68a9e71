//! The step that both runs repeat, by which runs of unequal length are put on one scale.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Settings, both};
use crate::analysis::time::gpu_ranges::GpuRanges;
use crate::analysis::time::steps::{self, Repeating};
use crate::base::{Nanos, Span};
use crate::model::{Event, ProcessId, Trace};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum StepChoice {
    #[default]
    Automatic,
    /// Compare the runs as wholes.
    None,
    Named(String),
}

/// One run's steps.
#[derive(Clone, Debug)]
pub struct Steps {
    pub name: String,
    /// How many lie in the compared window, over all processes. One that its edge cuts counts in part.
    pub count: f64,
    /// The mean time from one step's first GPU work to the next one's.
    pub length: Nanos,
    /// When each step began on the host, and on the GPU; both in order.
    pub(super) host_starts: Vec<Nanos>,
    pub(super) gpu_starts: Vec<Nanos>,
    /// From the first step to the end of the last, on host and GPU.
    pub(super) span: Span,
    /// The positions of the events that start while the host is in its steps.
    calls: Range<usize>,
}

impl Steps {
    /// A step's part of a time spent over all steps.
    pub fn each(&self, time: Nanos) -> Nanos {
        Nanos((time.as_f64() / self.count).round() as i64)
    }

    /// The part of an event that belongs to the steps. GPU work belongs where its call does.
    pub(super) fn part_of(&self, event: &Event) -> Option<Span> {
        match event.parent.filter(|_| event.kind.is_gpu_work()) {
            Some(call) => self.calls.contains(&call.index()).then(|| event.span()),
            None => event.span().touches(self.span).then(|| event.span().clamped(self.span)),
        }
    }

    fn of(trace: &Trace, gpu_ranges: &GpuRanges, repeating: &Repeating, range: Span) -> Option<Self> {
        let is_on_gpu = repeating.ranges.iter().any(|&range| gpu_ranges.span(range).is_some());
        let mut processes = BTreeMap::<ProcessId, Vec<Span>>::new();
        let mut on_host = Vec::new();
        for &id in &repeating.ranges {
            if let Some(span) = if is_on_gpu { gpu_ranges.span(id) } else { Some(trace[id].span()) } {
                processes.entry(trace[trace[id].place].process).or_default().push(span);
                on_host.push(trace[id].span());
            }
        }
        let host = on_host.iter().copied().reduce(Span::hull)?;
        let span = processes.values().flatten().copied().fold(host, Span::hull);
        let mut timed: Vec<Span> = processes.into_values().flat_map(start_to_start).collect();
        timed.sort();
        let inside = |step: &Span| match step.duration() {
            Nanos::ZERO => f64::from(step.touches(range)),
            length => step.overlap(range).share_of(length),
        };
        let count: f64 = timed.iter().map(inside).sum();
        let time: Nanos = timed.iter().map(|step| step.overlap(range)).sum();
        (count >= 1.0).then(|| Self {
            name: repeating.name.clone(),
            count,
            length: Nanos((time.as_f64() / count).round() as i64),
            host_starts: on_host.iter().map(|step| step.start).collect(),
            gpu_starts: timed.iter().map(|step| step.start).collect(),
            span,
            calls: trace.count_before(host.start)..trace.count_before(host.end),
        })
    }
}

/// Steps can overlap on the GPU, so each but the last ends where the next begins.
fn start_to_start(mut steps: Vec<Span>) -> Vec<Span> {
    steps.sort();
    for next in 1..steps.len() {
        steps[next - 1].end = steps[next].start;
    }
    steps
}

/// The steps of both runs, and the names of all ranges that repeat in both.
pub(super) fn choose(
    traces: [&Trace; 2],
    gpu_ranges: &[std::sync::Arc<GpuRanges>; 2],
    settings: &Settings,
) -> (Option<[Steps; 2]>, Vec<String>) {
    if !traces.iter().all(|trace| trace.has_timeline()) {
        return (None, Vec::new());
    }
    let candidates = both(|side| steps::candidates(traces[side], &gpu_ranges[side]));
    let shared = shared(&candidates);
    let chosen = match &settings.step {
        StepChoice::None => None,
        StepChoice::Named(name) => shared.iter().find(|pair| pair[0].name == *name).copied(),
        StepChoice::Automatic => {
            let holds_the_work = |pair: &[&Repeating; 2]| {
                (0..2).all(|side| launches_most_work(traces[side], &gpu_ranges[side], pair[side]))
            };
            let is_step = |side: usize, one: &Repeating| {
                steps::sounds_like_step(&one.name) && fills_its_loop(traces[side], &gpu_ranges[side], one)
            };
            let named_so = |side: usize| candidates[side].iter().find(|one| is_step(side, one));
            (shared.iter().copied().find(|pair| is_step(0, pair[0]) && is_step(1, pair[1])))
                .or_else(|| Some([named_so(0)?, named_so(1)?]))
                .or_else(|| shared.first().copied().filter(holds_the_work))
        }
    };
    let steps = chosen.and_then(|pair| {
        let [a, b] = both(|side| Steps::of(traces[side], &gpu_ranges[side], pair[side], settings.ranges[side]));
        Some([a?, b?])
    });
    (steps, shared.iter().map(|pair| pair[0].name.clone()).collect())
}

/// The ranges that repeat in both runs, the likeliest step first.
fn shared([a, b]: &[Vec<Repeating>; 2]) -> Vec<[&Repeating; 2]> {
    let ranks: foldhash::HashMap<&str, usize> = b.iter().enumerate().map(|(rank, one)| (&*one.name, rank)).collect();
    let in_both = a.iter().enumerate().filter_map(|(rank, one)| Some((rank, *ranks.get(&*one.name)?)));
    let mut ranks: Vec<(usize, usize)> = in_both.collect();
    ranks.sort_by_key(|&(in_a, in_b)| (in_a + in_b, &a[in_a].name));
    ranks.into_iter().map(|(in_a, in_b)| [&a[in_a], &b[in_b]]).collect()
}

/// Steps follow closely on each other, on the host or on the GPU. `batch_norm` only has the name of one.
fn fills_its_loop(trace: &Trace, gpu_ranges: &GpuRanges, repeating: &Repeating) -> bool {
    let is_mostly_covered = |spans: Vec<Span>| {
        let covered: Nanos = spans.iter().map(|span| span.duration()).sum();
        spans.into_iter().reduce(Span::hull).is_some_and(|whole| covered.0 >= whole.duration().0 / 2)
    };
    is_mostly_covered(repeating.ranges.iter().map(|&range| trace[range].span()).collect())
        || is_mostly_covered(repeating.ranges.iter().filter_map(|&range| gpu_ranges.span(range)).collect())
        || launches_most_work(trace, gpu_ranges, repeating)
}

/// A helper that is merely called twice is no step: dividing by its count would hide most of the run.
fn launches_most_work(trace: &Trace, gpu_ranges: &GpuRanges, repeating: &Repeating) -> bool {
    let on_gpus = repeating.ranges.iter().flat_map(|&range| gpu_ranges.of_range(range));
    let launched: usize = on_gpus.map(|entry| entry.operations as usize).sum();
    launched > 0 && launched * 2 >= trace.events().filter(|event| event.kind.is_gpu_work()).count()
}

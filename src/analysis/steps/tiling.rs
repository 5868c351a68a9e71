//! Times a process's steps so that they tile the loop: each ends where the next begins.

use rayon::prelude::*;

use super::launches::{self, Launch, Repeat, busiest_stream};
use super::step::{Phase, Step};
use crate::analysis::run::Run;
use crate::analysis::time::coverage::Coverage;
use crate::analysis::time::summary::Stats;
use crate::base::{Nanos, Span, sort};
use crate::model::{Event, EventId, ProcessId, Trace};

/// All steps are steady so far. Repeats without launches keep the host's times.
pub fn steps(run: &Run, process: ProcessId, launches: &[Launch], repeats: &[Repeat]) -> Vec<Step> {
    let trace = &*run.trace;
    let (busy, on_gpu) = rayon::join(|| busy_time(run, launches), || edges_on_gpu(trace, launches, repeats));
    let mut steps = Vec::with_capacity(repeats.len());
    for (position, repeat) in repeats.iter().enumerate() {
        let next_start = repeats.get(position + 1).map_or(repeat.on_host.end, |next| next.on_host.start);
        let launched = Span::new(repeat.on_host.start, next_start.max(repeat.on_host.start));
        let span = on_gpu.as_ref().map_or(launched, |edges| Span::new(edges[position], edges[position + 1]));
        steps.push(Step {
            process,
            number: position as u32 + 1,
            span,
            launched,
            busy: busy.within(span),
            phase: Phase::Steady,
            is_left_out: false,
            range: repeat.range,
        });
    }
    steps
}

fn busy_time(run: &Run, launches: &[Launch]) -> Coverage {
    let mut work: Vec<EventId> = launches.iter().map(|launch| launch.work).collect();
    sort::nearly_sorted(&mut work, |&id| id);
    Coverage::new(
        run.trace
            .fetching(&work, |id| id)
            .map(|id| &run.trace[id])
            .filter(|work| !run.leaves_out(work))
            .map(Event::span),
    )
}

/// The start of each step, and the end of the last.
fn edges_on_gpu(trace: &Trace, launches: &[Launch], repeats: &[Repeat]) -> Option<Vec<Nanos>> {
    let (first, last) = repeats.first().zip(repeats.last())?;
    let main_stream = busiest_stream(trace, &launches[first.launches.start..last.launches.end])?;
    // The extent of its work, and when that takes the main stream.
    let of_repeat = |repeat: &Repeat| {
        let work = launches::work(trace, &launches[repeat.launches.clone()]);
        let times = work.map(|it| (it.span(), if it.place == main_stream { it.start } else { Nanos::MAX }));
        let (extent, on_main_stream) = times.reduce(|a, b| (a.0.hull(b.0), a.1.min(b.1)))?;
        Some((extent, if on_main_stream == Nanos::MAX { extent.start } else { on_main_stream }))
    };
    let (extents, on_main_stream): (Vec<Span>, Vec<Nanos>) =
        repeats.par_iter().map(of_repeat).collect::<Option<_>>()?;

    let mut edges = vec![first_start(trace, launches, repeats, &extents)];
    for (position, extent) in extents.iter().enumerate() {
        // Work on a side stream can outlast its step, so a step ends at the latest when the next takes the main stream.
        let taken_over = on_main_stream.get(position + 1).copied().unwrap_or(Nanos::MAX);
        edges.push(extent.end.min(taken_over).max(edges[position]));
    }
    Some(edges)
}

/// No step ends before the first, so it starts with its range, or with the pause that the others start with.
fn first_start(trace: &Trace, launches: &[Launch], repeats: &[Repeat], extents: &[Span]) -> Nanos {
    let usual = |time: &dyn Fn(usize) -> Nanos| {
        let mut times: Vec<Nanos> = (1..extents.len()).map(|at| time(at).max(Nanos::ZERO)).collect();
        Stats::of(&mut times).median.unwrap_or_default()
    };
    let (first, mut start) = (&repeats[0], extents[0].start - usual(&|at| extents[at].start - extents[at - 1].end));
    if first.range.is_some() {
        // What the host does of each step while the GPU works on the one before is start-up, as the first cannot hide it.
        start = start.min(first.on_host.start + usual(&|at| extents[at - 1].end - repeats[at].on_host.start));
    }
    let earlier_work = launches[..first.launches.start].iter().map(|launch| trace[launch.work].end());
    start.max(earlier_work.max().unwrap_or_default()).min(extents[0].start)
}

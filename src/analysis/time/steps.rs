//! Steps: the instances of a range that repeats, timed on the GPU.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::coverage::Coverage;
use super::gpu_ranges::GpuRanges;
use crate::analysis::run::{OfRun, Run};
use crate::base::Cancelled;
use crate::base::Progress;
use crate::base::{Nanos, Span};
use crate::model::{EventId, Kind, ProcessId, Trace};
use std::sync::Arc;

/// A range that repeats. Names that differ only in a final number, as `ProfilerStep#12` does, are one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repeating {
    pub name: String,
    /// By start. An instance inside another one is left out.
    pub ranges: Vec<EventId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub range: EventId,
    pub process: ProcessId,
    /// Counts from 1 in each process.
    pub number: u32,
    /// From the step's first GPU work to the next step's, as projected steps can overlap. The last one ends with
    /// its own work. If no step launched GPU work, these are the host's times.
    pub span: Span,
    /// How much of `span` the process kept a GPU busy.
    pub busy: Nanos,
}

impl Step {
    pub fn idle(&self) -> Nanos {
        self.span.duration() - self.busy
    }

    /// In a run that was loaded in part, only such a step has its true times.
    pub fn is_loaded(&self, trace: &Trace) -> bool {
        trace.loaded.is_none_or(|loaded| loaded.holds(self.span))
    }
}

/// The name that all instances share.
pub fn family(name: &str) -> &str {
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let bare = stem.trim_end_matches([' ', '#', '_', '-', ':', '=']);
    if stem.len() < name.len() && !bare.is_empty() && (bare.len() < stem.len() || sounds_like_step(bare)) {
        bare
    } else {
        name
    }
}

/// Whether programs give such names to their steps.
pub fn sounds_like_step(name: &str) -> bool {
    let name = name.to_lowercase();
    ["step", "iter", "batch", "frame", "epoch"].iter().any(|word| name.contains(word))
}

/// The ranges that repeat within a process, the likeliest to be the program's step first.
///
/// That is the one that launches the most GPU work, with a name like "step" counting double; of equals, the outer.
pub fn candidates(trace: &Trace, gpu_ranges: &GpuRanges) -> Vec<Repeating> {
    #[derive(Default)]
    struct Family {
        ranges: Vec<EventId>,
        /// For each process, how many instances it has and when its latest ends.
        processes: BTreeMap<ProcessId, (u32, Nanos)>,
    }
    let mut families = foldhash::HashMap::<&str, Family>::default();
    for (id, range) in trace.iter().filter(|(_, event)| event.kind == Kind::Range) {
        let family = families.entry(family(&trace[range.name])).or_default();
        let (count, end) = family.processes.entry(trace[range.place].process).or_default();
        if *count == 0 || range.end() > *end {
            (*count, *end) = (*count + 1, range.end());
            family.ranges.push(id);
        }
    }
    let repeats = families.into_iter().filter(|(_, family)| family.processes.values().any(|process| process.0 > 1));
    let mut found: Vec<_> =
        repeats.map(|(name, family)| Repeating { name: name.to_owned(), ranges: family.ranges }).collect();
    found.sort_by_cached_key(|found| {
        let weight = if sounds_like_step(&found.name) { 2 } else { 1 };
        let on_gpus = found.ranges.iter().flat_map(|&range| gpu_ranges.of_range(range));
        let on_gpu: Nanos = on_gpus.map(|entry| entry.span.duration()).sum();
        let on_host: Nanos = found.ranges.iter().map(|&range| trace[range].duration).sum();
        (Reverse((i128::from(on_gpu.0) * weight, i128::from(on_host.0) * weight)), found.ranges[0])
    });
    found
}

/// The steps of each process in turn. Where some instances launch GPU work, those that launch none are no steps.
pub fn steps(trace: &Trace, gpu_ranges: &GpuRanges, repeating: &Repeating) -> Vec<Step> {
    let on_gpu = repeating.ranges.iter().any(|&range| gpu_ranges.span(range).is_some());
    let mut processes = BTreeMap::<ProcessId, Vec<(Span, EventId)>>::new();
    for &range in &repeating.ranges {
        let span = if on_gpu { gpu_ranges.span(range) } else { Some(trace[range].span()) };
        processes.entry(trace[trace[range].place].process).or_default().extend(span.map(|span| (span, range)));
    }
    let mut work = BTreeMap::<ProcessId, Vec<Span>>::new();
    for event in trace.events().filter(|event| event.kind.is_gpu_work()) {
        work.entry(trace[event.place].process).or_default().push(event.span());
    }
    let mut steps = Vec::new();
    for (process, mut instances) in processes {
        instances.sort();
        let busy = Coverage::new(work.remove(&process).unwrap_or_default());
        steps.extend(instances.iter().enumerate().map(|(index, &(own, range))| {
            let span = Span::new(own.start, instances.get(index + 1).map_or(own.end, |next| next.0.start));
            Step { range, process, number: index as u32 + 1, span, busy: busy.within(span) }
        }));
    }
    steps
}

/// The ranges that repeat in a run.
pub struct Loops {
    /// The likeliest to be the program's step first.
    pub candidates: Vec<Repeating>,
}

impl Loops {
    /// The range that is the program's step, if one is.
    pub fn step(&self) -> Option<&Repeating> {
        self.candidates.first()
    }
}

impl OfRun for Loops {
    fn of_run(run: &Arc<Run>, progress: &Progress) -> Result<Self, Cancelled> {
        let gpu_ranges = run.get::<GpuRanges>(progress)?;
        Ok(Self { candidates: if run.trace.has_timeline() { candidates(&run.trace, &gpu_ranges) } else { Vec::new() } })
    }
}

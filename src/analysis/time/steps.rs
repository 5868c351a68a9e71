//! Steps: which repeating range is the program's step, and when each of its instances ran on the GPU.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::gpu_ranges::GpuRanges;
use crate::analysis::run::{OfRun, Run};
use crate::base::memo::Memo;
use crate::base::{Cancelled, Nanos, Progress, Span};
use crate::model::{EventId, Kind, NameId, ProcessId, Trace};

/// A range that repeats. Names that differ only in a final number, as `ProfilerStep#12` does, are one.
pub struct Repeating {
    pub name: String,
    /// By start. An instance inside another one is left out.
    pub ranges: Vec<EventId>,
    /// Whether it is named like a step and its instances fill their loop. `batch_norm` only has the name.
    pub is_named_step: bool,
    /// Whether it launches at least half of the GPU operations. A helper that is merely called twice does not.
    launches_most_work: bool,
    steps: Memo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub range: EventId,
    pub process: ProcessId,
    /// Counts from 1 in each process.
    pub number: u32,
    /// From the step's first GPU work to the next step's, as steps can overlap on the GPU. The last one ends with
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

/// For each of the names that shares its [`family`] with another, the first name of that family.
pub fn first_of_families(trace: &Trace, names: HashSet<NameId>) -> HashMap<NameId, NameId> {
    let mut names: Vec<(&str, NameId)> = names.into_iter().map(|name| (family(&trace[name]), name)).collect();
    names.sort_unstable();
    let families = names.chunk_by(|a, b| a.0 == b.0).filter(|members| members.len() > 1);
    families.flat_map(|members| members.iter().map(|member| (member.1, members[0].1))).collect()
}

/// Whether programs give such names to their steps.
pub fn sounds_like_step(name: &str) -> bool {
    let name = name.to_lowercase();
    ["step", "iter", "batch", "frame", "epoch"].iter().any(|word| name.contains(word))
}

/// The ranges that repeat within a process of the run.
pub struct Loops {
    /// The step first. Then by their time on the GPU, with a name like "step" counting double; of equals, the outer.
    pub candidates: Vec<Repeating>,
}

impl Loops {
    /// The range that is the program's step, if one is.
    pub fn step(&self) -> Option<&Repeating> {
        self.common_step(self).map(|[step, _]| step)
    }

    pub fn named(&self, name: &str) -> Option<&Repeating> {
        self.candidates.iter().find(|range| range.name == name)
    }

    /// The step of this run and of another. A range that both have goes first, so that one run's epochs are not held
    /// against the other's iterations.
    pub fn common_step<'a>(&'a self, other: &'a Self) -> Option<[&'a Repeating; 2]> {
        let shared = self.shared_with(other);
        if let Some(pair) = shared.iter().find(|pair| pair.iter().all(|range| range.is_named_step)) {
            return Some(*pair);
        }
        // Profilers call the same step by different names.
        if let [Some(a), Some(b)] = [self, other].map(|run| run.candidates.iter().find(|range| range.is_named_step)) {
            return Some([a, b]);
        }
        shared.first().copied().filter(|pair| pair.iter().all(|range| range.launches_most_work))
    }

    /// The ranges that repeat in both runs, the likeliest step first.
    pub fn shared_with<'a>(&'a self, other: &'a Self) -> Vec<[&'a Repeating; 2]> {
        let (a, b) = (&self.candidates, &other.candidates);
        let in_b: HashMap<&str, usize> = b.iter().enumerate().map(|(index, range)| (&*range.name, index)).collect();
        let mut pairs: Vec<(usize, usize)> =
            a.iter().enumerate().filter_map(|(index, range)| Some((index, *in_b.get(&*range.name)?))).collect();
        pairs.sort_by_key(|&(in_a, in_b)| (in_a + in_b, &a[in_a].name));
        pairs.into_iter().map(|(in_a, in_b)| [&a[in_a], &b[in_b]]).collect()
    }
}

impl OfRun for Loops {
    fn of_run(run: &Arc<Run>, progress: &Progress) -> Result<Self, Cancelled> {
        if !run.trace.has_timeline() {
            return Ok(Self { candidates: Vec::new() });
        }
        let gpu_ranges = run.get::<GpuRanges>(progress)?;
        let mut loops = Self { candidates: candidates(&run.trace, &gpu_ranges, progress)? };
        let step = loops.step().and_then(|step| loops.candidates.iter().position(|range| range.name == step.name));
        if let Some(position) = step {
            loops.candidates[..=position].rotate_right(1);
        }
        Ok(loops)
    }
}

#[derive(Default)]
struct Family {
    ranges: Vec<EventId>,
    /// For each process, how many instances it has and when its latest ends.
    processes: BTreeMap<ProcessId, (u32, Nanos)>,
}

/// The summed durations of some spans, and the span that holds them all.
#[derive(Default)]
struct Occupied {
    time: Nanos,
    hull: Option<Span>,
}

impl Occupied {
    fn add(&mut self, span: Span) {
        self.time += span.duration();
        self.hull = Some(self.hull.map_or(span, |hull| hull.hull(span)));
    }

    fn is_mostly_filled(&self) -> bool {
        self.hull.is_some_and(|hull| self.time.0 >= hull.duration().0 / 2)
    }
}

fn candidates(trace: &Trace, gpu_ranges: &GpuRanges, progress: &Progress) -> Result<Vec<Repeating>, Cancelled> {
    let mut families = HashMap::<&str, Family>::default();
    let mut all_operations = 0u64;
    for (id, event) in trace.iter() {
        progress.check()?;
        if event.kind.is_gpu_work() {
            all_operations += 1;
        } else if event.kind == Kind::Range {
            let family = families.entry(family(&trace[event.name])).or_default();
            let (count, end) = family.processes.entry(trace[event.place].process).or_default();
            if *count == 0 || event.end() > *end {
                *count += 1;
                *end = event.end();
                family.ranges.push(id);
            }
        }
    }
    families.retain(|_, family| family.processes.values().any(|&(count, _)| count > 1));

    let mut found = Vec::new();
    for (name, Family { ranges, .. }) in families {
        let (mut on_host, mut on_gpu) = (Occupied::default(), Occupied::default());
        let mut time_on_all_gpus = Nanos::ZERO;
        let mut operations = 0u64;
        for &range in &ranges {
            progress.check()?;
            on_host.add(trace[range].span());
            if let Some(span) = gpu_ranges.span(range) {
                on_gpu.add(span);
            }
            for entry in gpu_ranges.of_range(range) {
                time_on_all_gpus += entry.span.duration();
                operations += u64::from(entry.operations);
            }
        }
        let launches_most_work = operations > 0 && operations * 2 >= all_operations;
        let fills_loop = on_host.is_mostly_filled() || on_gpu.is_mostly_filled() || launches_most_work;
        let has_step_name = sounds_like_step(name);
        let weight = if has_step_name { 2 } else { 1 };
        let order = (Reverse([time_on_all_gpus, on_host.time].map(|time| i128::from(time.0) * weight)), ranges[0]);
        let is_named_step = has_step_name && fills_loop;
        let name = name.to_owned();
        found.push((order, Repeating { name, ranges, is_named_step, launches_most_work, steps: Memo::default() }));
    }
    found.sort_unstable_by_key(|(order, _)| *order);
    Ok(found.into_iter().map(|(_, range)| range).collect())
}

impl Repeating {
    /// The steps of each process in turn, over the whole of `run`, which must be the range's own. Where some instances
    /// launch GPU work, those that launch none are no steps.
    pub fn steps(&self, run: &Arc<Run>, progress: &Progress) -> Result<Arc<Vec<Step>>, Cancelled> {
        self.steps.get(progress, || {
            let (trace, gpu_ranges) = (&run.trace, run.get::<GpuRanges>(progress)?);
            let is_on_gpu = self.ranges.iter().any(|&range| gpu_ranges.span(range).is_some());
            let mut steps = Vec::new();
            for &range in &self.ranges {
                progress.check()?;
                if let Some(span) = if is_on_gpu { gpu_ranges.span(range) } else { Some(trace[range].span()) } {
                    let process = trace[trace[range].place].process;
                    steps.push(Step { range, process, number: 1, span, busy: Nanos::ZERO });
                }
            }
            steps.sort_unstable_by_key(|step| (step.process, step.span, step.range));
            for next in 1..steps.len() {
                if steps[next - 1].process == steps[next].process {
                    steps[next - 1].span.end = steps[next].span.start;
                    steps[next].number = steps[next - 1].number + 1;
                }
            }
            add_busy_time(trace, &mut steps, progress)?;
            Ok(steps)
        })
    }
}

/// One pass over the GPU work suffices, as both it and each process's steps are sorted by start.
fn add_busy_time(trace: &Trace, steps: &mut [Step], progress: &Progress) -> Result<(), Cancelled> {
    let first_step = |index| steps.partition_point(|step| step.process.index() < index);
    let mut current_steps: Vec<usize> = (0..trace.processes.len()).map(first_step).collect();
    let mut busy_until = vec![Nanos::ZERO; trace.processes.len()];
    for work in trace.events().filter(|event| event.kind.is_gpu_work()) {
        progress.check()?;
        let process = trace[work.place].process;
        let uncounted = Span::new(work.start.max(busy_until[process.index()]), work.end());
        if uncounted.start >= uncounted.end {
            continue;
        }
        busy_until[process.index()] = uncounted.end;
        let current = &mut current_steps[process.index()];
        while let Some(step) = steps.get_mut(*current).filter(|step| step.process == process) {
            step.busy += step.span.overlap(uncounted);
            if step.span.end > uncounted.end {
                break;
            }
            *current += 1;
        }
    }
    Ok(())
}

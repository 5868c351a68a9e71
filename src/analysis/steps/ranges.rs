//! The ranges that repeat, and which of them is the program's step.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use crate::analysis::names::family::{family, is_vllm_step, sounds_like_step, without_numbers};
use crate::analysis::run::{OfRun, Run};
use crate::analysis::time::gpu_ranges::GpuRanges;
use crate::base::{Cancelled, Nanos, Progress, Span};
use crate::model::{Event, EventId, Kind, NameId, ProcessId, Trace};

/// A range that repeats. Names that differ only in their numbers are one.
pub struct Repeating {
    pub name: String,
    /// By start. An instance that runs inside or beside another one of its process is left out.
    pub ranges: Vec<EventId>,
    /// Whether it is named like a step and its instances fill their loop. `batch_norm` only has the name.
    pub is_named_step: bool,
    /// The share of the GPU operations that it launches.
    pub(super) share_of_work: f64,
    /// False for a range that a library or a framework makes, or that marks a model's layers. Only the user can make it
    /// the step.
    may_be_step: bool,
}

/// How the ranges begin that PyTorch adds by itself.
const FRAMEWORK_RANGES: [&str; 10] = [
    "## Call CompiledFxGraph",
    "Torch-Compiled Region",
    "CompiledFunction",
    "Optimizer.",
    "enumerate(DataLoader)",
    "DistributedDataParallel.",
    "FullyShardedDataParallel.",
    "FSDP::",
    "nccl:",
    "gloo:",
];

fn may_be_step(trace: &Trace, range: &Event) -> bool {
    let name = &trace[range.name];
    let is_layer = ["layer", "block"].iter().any(|word| name.to_lowercase().contains(word)) && !sounds_like_step(name);
    let is_frameworks = trace.is_operator(range) || FRAMEWORK_RANGES.iter().any(|start| name.starts_with(start));
    !is_layer && !is_frameworks && !trace.is_library_range(range.name)
}

/// What the names of a loop's ranges share. `step[DECODE bs=8]` and `step[EXTEND bs=1]` are steps of one loop.
fn loop_name(name: &str) -> Cow<'_, str> {
    match name.split_once('[') {
        Some((stem, _)) if sounds_like_step(stem) => without_numbers(stem.trim_end()),
        _ if is_vllm_step(name) => "execute".into(),
        _ => without_numbers(name),
    }
}

/// The ranges that repeat within a process of the run.
pub struct Loops {
    /// The step first. Then by their time on the GPU, with a name like "step" counting double; of equals, the outer.
    pub candidates: Vec<Repeating>,
    /// Those that are named like a step but come only once. Another run's loop can show that they are one.
    lone: Vec<Repeating>,
}

impl Loops {
    /// The range that is the program's step, if one is.
    pub fn step(&self) -> Option<&Repeating> {
        self.common_step(self).map(|[step, _]| step)
    }

    /// By its own name, or by that of one of its instances.
    pub fn named(&self, name: &str) -> Option<&Repeating> {
        let find = |name: &str| self.candidates.iter().chain(&self.lone).find(|range| range.name == name);
        find(name).or_else(|| find(&loop_name(name)))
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
        // A helper that is merely called twice launches little.
        shared.into_iter().find(|pair| pair.iter().all(|range| range.may_be_step && range.share_of_work >= 0.5))
    }

    /// The name of one run's step, if the other recorded a single step of that name.
    pub fn step_with_lone<'a>(&'a self, other: &'a Self) -> Option<&'a str> {
        [(self, other), (other, self)].into_iter().find_map(|(looping, once)| {
            let name = &looping.step()?.name;
            once.lone.iter().any(|range| range.name == *name).then_some(name.as_str())
        })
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
        if !run.trace.has_timeline() || !run.trace.has_kind(Kind::Range) {
            return Ok(Self { candidates: Vec::new(), lone: Vec::new() });
        }
        let gpu_ranges = run.get::<GpuRanges>(progress)?;
        let mut loops = find(run, &gpu_ranges, progress)?;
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
    /// For each process, how many instances it has, and the latest.
    processes: BTreeMap<ProcessId, (u32, Span)>,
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

fn find(run: &Run, gpu_ranges: &GpuRanges, progress: &Progress) -> Result<Loops, Cancelled> {
    let trace = &*run.trace;
    let mut families: Vec<(Cow<'_, str>, Family)> = Vec::new();
    let mut by_loop_name = HashMap::<(Cow<'_, str>, bool), usize>::default();
    let mut by_name = HashMap::<NameId, usize>::default();
    let mut all_operations = 0u64;
    for (id, event) in trace.iter() {
        progress.check()?;
        if event.kind.is_gpu_work() {
            all_operations += u64::from(!run.leaves_out(event));
        } else if event.kind == Kind::Range {
            let position = *by_name.entry(event.name).or_insert_with(|| {
                let key = (loop_name(&trace[event.name]), trace.is_library_range(event.name));
                *by_loop_name.entry(key).or_insert_with_key(|(name, _)| {
                    families.push((name.clone(), Family::default()));
                    families.len() - 1
                })
            });
            let family = &mut families[position].1;
            let (count, latest) = family.processes.entry(trace[event.place].process).or_default();
            let is_later = event.end() > latest.end && event.start.0 >= latest.start.0.midpoint(latest.end.0);
            if *count == 0 || is_later {
                *count += 1;
                *latest = event.span();
                family.ranges.push(id);
            }
        }
    }

    let (mut found, mut lone) = (Vec::new(), Vec::new());
    for (name, Family { ranges, processes }) in families {
        let repeats = processes.values().any(|&(count, _)| count > 1);
        if !repeats && !sounds_like_step(&trace[trace[ranges[0]].name]) {
            continue;
        }
        let (mut on_host, mut on_gpu) = (Occupied::default(), Occupied::default());
        let mut time_on_all_gpus = Nanos::ZERO;
        let mut operations = 0u64;
        for range in trace.fetching(&ranges, |id| id) {
            progress.check()?;
            on_host.add(trace[range].span());
            if let Some(span) = gpu_ranges.span(range) {
                on_gpu.add(span);
            }
            for entry in gpu_ranges.of_range(range) {
                time_on_all_gpus += entry.span.duration();
                operations += entry.operations;
            }
        }
        let share_of_work = operations as f64 / all_operations.max(1) as f64;
        let may_be_step = may_be_step(trace, &trace[ranges[0]]);
        let fills_loop = on_host.is_mostly_filled() || on_gpu.is_mostly_filled() || share_of_work >= 0.5;
        let has_step_name = may_be_step && sounds_like_step(&trace[trace[ranges[0]].name]);
        let weight = if has_step_name { 2 } else { 1 };
        let order = (Reverse([time_on_all_gpus, on_host.time].map(|time| i128::from(time.0) * weight)), ranges[0]);
        let is_named_step = has_step_name && fills_loop;
        // Numbers that never change are part of the name.
        let first = family(&trace[trace[ranges[0]].name]);
        let is_constant = trace.fetching(&ranges, |id| id).all(|range| trace[range].name == trace[ranges[0]].name);
        let name = if repeats && is_constant && !first.contains('[') && !is_vllm_step(first) {
            first.to_owned()
        } else {
            name.into_owned()
        };
        let range = Repeating { name, ranges, is_named_step, share_of_work, may_be_step };
        if repeats {
            found.push((order, range));
        } else if is_named_step && share_of_work >= 0.5 {
            lone.push(range);
        }
    }
    found.sort_unstable_by_key(|(order, _)| *order);
    let mut found: Vec<Repeating> = found.into_iter().map(|(_, range)| range).collect();
    // An epoch is the step only where nothing finer is marked, so it goes behind the first such range.
    let is_epoch = |range: &Repeating| range.name.to_lowercase().contains("epoch") && !range.name.contains("step");
    if let Some(finer) = found.iter().position(|it| it.is_named_step && !is_epoch(it) && it.share_of_work >= 0.5) {
        found[..=finer].sort_by_key(is_epoch);
    }
    Ok(Loops { candidates: found, lone })
}

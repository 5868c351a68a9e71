//! Kernel launches grouped by shape, for the rules that judge a kernel by its shape or its counters.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::context::{RuleContext, part_of};
use super::{Evidence, Finding, Rule};
use crate::analysis::execution::{Execution, GpuProcess};
use crate::analysis::kernels::counter_join::{CounterJoin, Joined};
use crate::analysis::kernels::measured::Spread;
use crate::base::intern::Keyed;
use crate::base::{Nanos, Span, units};
use crate::model::{DetailId, DeviceId, Event, EventId, Kind, NameId, Quantity, SubjectId, Topic, Trace};

/// What even an empty kernel takes on the GPU.
const EMPTY_KERNEL: Nanos = Nanos(2_000);

/// The launches of one kernel with one grid and block on one GPU.
pub struct LaunchGroup {
    pub name: NameId,
    pub device: Option<DeviceId>,
    pub launches: Vec<EventId>,
    pub time: Nanos,
    /// What findings about products have claimed of its time.
    pub claimed: Nanos,
    /// The time in which no other kernel ran on that GPU.
    pub alone: Nanos,
    subjects: Vec<SubjectId>,
    position: usize,
}

/// What a rule holds against a shape.
pub struct KernelProblem {
    /// The share that a fix would save, of the time that this makes of the shape's unclaimed time.
    pub share: f64,
    pub at_stake: fn(&LaunchGroup, Nanos) -> Nanos,
    /// A sentence.
    pub reading: String,
    pub advice: String,
}

/// One GPU's kernels so far.
#[derive(Default)]
struct Overlap {
    /// When the last of them ends, and that one's group.
    reach: Nanos,
    last: usize,
    /// Up to when that one has company.
    shared_until: Nanos,
}

fn key(trace: &Trace, kernel: &Event) -> (NameId, DetailId, Option<DeviceId>) {
    (kernel.name, kernel.detail, trace.device_of(kernel))
}

impl LaunchGroup {
    pub fn all(execution: &Execution<'_>, gpu_process: &GpuProcess, join: &CounterJoin) -> Vec<Self> {
        let (trace, mut shapes, mut gpus) = (execution.trace, Keyed::default(), Keyed::default());
        for (id, kernel) in execution.work(gpu_process, Kind::Kernel) {
            let (key @ (name, _, device), span, position) =
                (key(trace, kernel), execution.span(id), shapes.values.len());
            let shape = shapes.value(key, || {
                let (launches, time, claimed, alone, subjects) = Default::default();
                Self { name, device, launches, time, claimed, alone, subjects, position }
            });
            match if join.matched > 0 { join.counters_of(trace, id) } else { None } {
                None => {}
                Some(Joined::SeparateRun(_)) if !shape.subjects.is_empty() => {}
                Some(joined) => shape.subjects.extend(joined.subjects()),
            }
            shape.launches.push(id);
            shape.time += span.duration();
            let (gpu, position) = (gpus.value(device, Overlap::default), shape.position);
            shape.alone += span.overlap(Span::new(gpu.reach, Nanos::MAX));
            shapes.values[gpu.last].alone += -span.overlap(Span::new(gpu.shared_until, gpu.reach));
            gpu.shared_until = gpu.shared_until.max(span.end.min(gpu.reach));
            if span.end > gpu.reach {
                (gpu.reach, gpu.last) = (span.end, position);
            }
        }
        shapes.values
    }

    /// Its share of the time that no earlier finding has claimed. The first call costs a pass over the work, so rules ask
    /// only for a kernel that they fault.
    pub fn unclaimed(&self, context: &RuleContext<'_>) -> Nanos {
        context.shares_of_shapes.get_or_init(|| shares(context))[self.position] - self.claimed
    }

    /// Some of its time, less what no better code could save.
    pub fn improvable(&self, time: Nanos) -> Nanos {
        (time - Nanos(EMPTY_KERNEL.0.saturating_mul(self.launches.len() as i64))).max(Nanos::ZERO)
    }

    /// What the profiler's own rule on a topic found, for a file without the counters behind it.
    pub fn profilers_verdict(&self, trace: &Trace, topic: Topic, advice: &str) -> Option<KernelProblem> {
        let notes = self.subjects.iter().filter_map(|&id| trace.counters.notes(id));
        let results = notes.flat_map(|notes| &notes.advice).filter(|result| result.topic == Some(topic));
        let speedups = results.filter_map(|result| result.speedup);
        let share = speedups.sum::<f64>() / 100.0 / self.subjects.len() as f64;
        (share > 0.0).then(|| KernelProblem {
            share,
            at_stake: Self::improvable,
            reading: format!("The profiler's own rule puts the gain at {}.", units::percent(share.min(1.0))),
            advice: advice_for(&trace[self.name], advice),
        })
    }

    /// The mean over the measured launches, of the values that rest on no counter with a caveat.
    pub fn quantity(&self, trace: &Trace, quantity: Quantity) -> Option<f64> {
        let values = self.subjects.iter().filter_map(|&id| trace.counters.sound_quantity(id, quantity));
        Spread::of(values).map(|spread| spread.mean)
    }
}

/// Each shape's share of the time that no finding about the timeline has claimed.
fn shares(context: &RuleContext<'_>) -> Vec<Nanos> {
    let (trace, mut shares) = (context.trace, vec![Nanos::ZERO; context.shapes.len()]);
    let keyed = context.shapes.iter().map(|shape| (key(trace, &trace[shape.launches[0]]), shape.position));
    let positions: HashMap<_, usize> = keyed.collect();
    context.execution.for_each_share(context.gpu_process, context.ledger.free(), |_, id, time| {
        if let Some(&position) = positions.get(&key(trace, &trace[id])) {
            shares[position] += time;
        }
    });
    shares
}

/// One finding for each kernel that `judge` faults in any shape. The worst shape gives the words.
pub fn findings(
    context: &RuleContext<'_>,
    rule: Rule,
    heading: &str,
    judge: impl Fn(&LaunchGroup) -> Option<KernelProblem>,
) -> Vec<Finding> {
    let trace = context.trace;
    let mut kernels = BTreeMap::<NameId, Vec<(&LaunchGroup, KernelProblem)>>::new();
    for (shape, problem) in context.shapes.iter().filter_map(|shape| Some((shape, judge(shape)?))) {
        kernels.entry(shape.name).or_default().push((shape, problem));
    }
    let finding = |(name, mut problems): (NameId, Vec<(&LaunchGroup, KernelProblem)>)| {
        let saving_of = |(shape, problem): &(&LaunchGroup, KernelProblem), time: Nanos| {
            part_of((problem.at_stake)(shape, time), problem.share)
        };
        if problems.iter().map(|it| saving_of(it, it.0.time)).sum::<Nanos>() < context.min_saving {
            return None;
        }
        // A shape that runs beside other kernels, or too briefly to fill the GPU, has no fault of occupancy.
        if rule == Rule::LowOccupancy {
            problems.retain(|(shape, problem)| (problem.at_stake)(shape, shape.unclaimed(context)) > Nanos::ZERO);
        }
        let saving: Nanos = problems.iter().map(|it| saving_of(it, it.0.unclaimed(context))).sum();
        if saving < context.min_saving {
            return None;
        }
        let (_, worst) = problems.iter().max_by_key(|it| saving_of(it, it.0.unclaimed(context)))?;
        let mut evidence = Evidence::default();
        for id in problems.iter().flat_map(|(shape, _)| context.execution.each(&shape.launches)) {
            evidence.consider_focus(trace[id].duration, trace[id].span());
            evidence.events.push(id);
        }
        let (short, time) = (context.label(name), units::time(problems.iter().map(|(shape, _)| shape.time).sum()));
        let launches = match evidence.events.len() {
            1 => "Its one launch takes".to_owned(),
            count => format!("{} launches take", units::count(count as u64)),
        };
        Some(Finding {
            rule,
            subject: trace[name].to_owned(),
            title: format!("{heading} in {short}"),
            message: format!("{} {launches} {time}.", worst.reading),
            advice: worst.advice.clone(),
            saving,
            evidence,
        })
    };
    kernels.into_iter().filter_map(finding).collect()
}

/// Where several rules fault one kernel, each later finding wins its share of the time that the larger ones leave.
pub fn compound(context: &RuleContext<'_>, findings: &mut [Finding]) {
    let mut times = HashMap::<&str, (Nanos, Nanos)>::default();
    for shape in context.shapes.iter().filter(|_| findings.len() > 1) {
        let (whole, left) = times.entry(&context.trace[shape.name]).or_default();
        *whole += shape.unclaimed(context);
        *left += shape.unclaimed(context);
    }
    // Partly empty warps come first, as mending them also mends the occupancy that they cost.
    findings.sort_by_key(|finding| (finding.rule != Rule::PartialWarps, std::cmp::Reverse(finding.saving)));
    for finding in findings {
        let Some((whole, left)) = times.get_mut(finding.subject.as_str()) else { continue };
        if left < whole {
            finding.saving = part_of(*left, finding.saving.share_of(*whole));
        }
        *left = *left - finding.saving;
    }
}

/// Whether a kernel comes from a tuned library, whose use of registers and memory its user cannot change.
pub fn is_library(name: &str) -> bool {
    const MARKS: &str = "cutlass cublas cudnn xmma nvjet flash fmha Cijk_ miopen MIOpen cufft at::native cub:: thrust:: \
        Eigen:: mshadow:: cusparse cusolver rocblas triton_ vllm:: sglang deep_gemm aiter ck:: ck_tile marlin \
        tensorrt_llm transformer_engine gemv2 gemmk1 gemmSN magma_ caffe2:: tensorflow:: onnxruntime:: rocprim::";
    const FAMILIES: [&str; 9] =
        ["sgemm_", "maxwell_", "volta_", "turing_", "ampere_", "hopper_", "sm80_", "sm90_", "sm100_"];
    MARKS.split(' ').any(|mark| name.contains(mark)) || FAMILIES.iter().any(|family| name.starts_with(family))
}

/// `advice`, unless the kernel is not the user's to change.
pub fn advice_for(name: &str, advice: &str) -> String {
    let for_library = "The kernel is a library's, so change what it is given: contiguous, aligned data in the layout \
                       that the library prefers, or another of its algorithms.";
    if is_library(name) { for_library } else { advice }.to_owned()
}

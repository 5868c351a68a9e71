//! `low-occupancy`: kernels that leave most of the GPU empty, by their grid or by what each block takes.

use super::context::RuleContext;
use super::kernels::{self, KernelProblem, LaunchGroup, is_library};
use super::{Finding, Rule};
use crate::analysis::kernels::limiter::BUSY_PERCENT;
use crate::analysis::kernels::occupancy::{Occupancy, Resource};
use crate::analysis::kernels::terms::Terms;
use crate::analysis::time::work::is_communication;
use crate::base::{Nanos, units};
use crate::model::{Launch, Quantity};

/// Under this occupancy, in percent, a kernel counts as low.
const LOW_PERCENT: f64 = 25.0;
/// Beyond this, more warps seldom make a kernel faster.
const AMPLE_PERCENT: f64 = 50.0;
/// No launch gets shorter than this, however well it is spread.
const SHORTEST_LAUNCH: Nanos = Nanos(10_000);

pub fn check(context: &RuleContext<'_>) -> Vec<Finding> {
    kernels::findings(context, Rule::LowOccupancy, "Low occupancy", |shape| judge(context, shape))
}

fn judge(context: &RuleContext<'_>, shape: &LaunchGroup) -> Option<KernelProblem> {
    let (trace, first) = (context.trace, &context.trace[*shape.launches.first()?]);
    let shares = [Quantity::ComputeShare, Quantity::MemoryShare].map(|share| shape.quantity(trace, share));
    let is_near_peak = shares.into_iter().flatten().any(|share| share >= BUSY_PERCENT);
    let name = &trace[shape.name];
    if is_near_peak || is_communication(name) {
        return None;
    }
    let launch = trace.launch(first)?;
    let multiprocessors = trace[shape.device?].multiprocessors;
    if is_persistent(launch, multiprocessors, Occupancy::of_event(trace, first)) {
        return None;
    }
    // Libraries trade occupancy for registers on purpose, so only their grids are judged.
    let occupancy = if is_library(name) { None } else { Occupancy::of_event(trace, first) };
    let achieved = if is_library(name) { None } else { shape.quantity(trace, Quantity::AchievedOccupancy) };
    let (used, mut reading, advice) = (occupancy.and_then(|occupancy| few_warps(launch, &occupancy)))
        .or_else(|| few_blocks(launch, multiprocessors?, name))
        .or_else(|| measured_low(achieved?))?;
    reading.extend(achieved.map(|achieved| format!(" Achieved occupancy is {}.", units::percent(achieved / 100.0))));
    let terms = Terms::of(Some(&trace[shape.device?]));
    let [reading, advice] = [reading.trim_start(), &advice].map(|sentence| terms.say(sentence));
    Some(KernelProblem { share: 1.0 - used, at_stake, reading, advice })
}

fn at_stake(shape: &LaunchGroup, unclaimed: Nanos) -> Nanos {
    let launching = Nanos(SHORTEST_LAUNCH.0.saturating_mul(shape.launches.len() as i64));
    (shape.alone.min(unclaimed) - launching).max(Nanos::ZERO)
}

/// Whether the grid was sized to the GPU: one block for each multiprocessor, or as many as its registers and shared
/// memory have room for.
fn is_persistent(launch: &Launch, multiprocessors: Option<u32>, occupancy: Option<Occupancy>) -> bool {
    let fills_its_room = |occupancy: Occupancy| {
        let is_by_design = matches!(occupancy.limiter(), Some(Resource::Registers | Resource::SharedMemory));
        is_by_design && occupancy.waves().is_some_and(|waves| (0.9..=1.0).contains(&waves))
    };
    let has_one_each = multiprocessors.map(u64::from) == Some(launch.blocks()) && launch.threads_per_block() >= 128;
    has_one_each || occupancy.is_some_and(fills_its_room)
}

/// How much of what would be ample a launch uses, what was seen, and the advice.
type Verdict = (f64, String, String);

fn grid_text(launch: &Launch) -> String {
    let blocks = units::counted(launch.blocks() as usize, "block");
    match launch.threads_per_block() {
        0 => blocks,
        threads => format!("{blocks} of {}", units::counted(threads as usize, "thread")),
    }
}

fn few_warps(launch: &Launch, occupancy: &Occupancy) -> Option<Verdict> {
    let (theoretical, waves) = (occupancy.percent(), occupancy.waves().unwrap_or(1.0).min(1.0));
    let reached = occupancy.filled_percent().unwrap_or(theoretical);
    if reached >= LOW_PERCENT {
        return None;
    }
    let percent = units::percent(reached / 100.0);
    if let Some(multiprocessors) = occupancy.multiprocessors
        && waves < 1.0
    {
        let threads = u64::from(multiprocessors)
            * u64::from(occupancy.architecture.warps)
            * u64::from(occupancy.architecture.threads_per_warp)
            / 2;
        let reading = format!(
            "A grid of {} fills {percent} of the warp slots of {}.",
            grid_text(launch),
            units::counted(multiprocessors as usize, "SM")
        );
        let advice = format!(
            "Spread the work over about {} threads or more, in blocks of 128 to 256, or run other kernels beside \
             it on another stream.",
            units::count(threads)
        );
        return Some((reached / AMPLE_PERCENT, reading, advice));
    }
    let (cause, advice) = match occupancy.limiter()? {
        Resource::Registers => (
            format!("{} registers per thread", occupancy.registers_per_thread),
            "Cap the registers with __launch_bounds__, or split the kernel.",
        ),
        Resource::SharedMemory => (
            format!("{} of shared memory per block", units::binary_bytes(occupancy.shared_bytes_per_block.into())),
            "Use less shared memory per block, or give each block more threads for the same amount.",
        ),
        _ => (
            format!("blocks of only {}", units::counted(occupancy.threads_per_block as usize, "thread")),
            "Use blocks of 128 to 256 threads.",
        ),
    };
    Some((reached / AMPLE_PERCENT, format!("With {cause}, occupancy cannot exceed {percent}."), advice.to_owned()))
}

fn few_blocks(launch: &Launch, multiprocessors: u32, name: &str) -> Option<Verdict> {
    let used = launch.blocks() as f64 / f64::from(multiprocessors);
    let advice = if is_library(name) {
        "The problem is too small for this GPU. Batch several into one call, or run others beside it on more streams."
    } else {
        "Split the work into more blocks, or run other kernels beside it on another stream."
    };
    (used > 0.0 && used <= 0.5).then(|| {
        let empty = u64::from(multiprocessors) - launch.blocks();
        let reading = format!("A grid of {} leaves {empty} of {multiprocessors} SMs empty.", grid_text(launch));
        (used, reading, advice.to_owned())
    })
}

fn measured_low(achieved: f64) -> Option<Verdict> {
    let advice = "Check that the grid is large enough, and that blocks and warps get equal amounts of work.";
    (achieved < LOW_PERCENT).then(|| (achieved / AMPLE_PERCENT, String::new(), advice.to_owned()))
}

//! `partial-warps`: blocks whose size leaves lanes of their last warp empty.

use super::context::RuleContext;
use super::kernels::{self, KernelProblem, LaunchGroup, is_library};
use super::{Finding, Rule};
use crate::analysis::execution::Dialect;
use crate::analysis::time::work::is_communication;
use crate::base::units;

/// Under this share of lanes in use, a kernel is reported.
const POOR_SHARE: f64 = 0.8;
/// With fewer blocks, the grid is at fault and not the block.
const MIN_BLOCKS: u64 = 32;

pub fn check(context: &RuleContext<'_>) -> Vec<Finding> {
    kernels::findings(context, Rule::PartialWarps, "Partly empty warps", |shape| {
        let (trace, name) = (context.trace, &context.trace[shape.name]);
        let launch = trace.launch(&trace[*shape.launches.first()?])?;
        let (threads, warp, used) = (launch.threads_per_block(), warp_size(context, shape), lanes_used(context, shape));
        if used >= POOR_SHARE || launch.blocks() < MIN_BLOCKS || is_library(name) || is_communication(name) {
            return None;
        }
        Some(KernelProblem {
            share: 1.0 - used,
            at_stake: LaunchGroup::improvable,
            reading: format!(
                "Blocks of {} leave {} of the lanes of their {} empty.",
                units::counted(threads as usize, "thread"),
                units::percent(1.0 - used),
                if threads < warp { "warp" } else { "warps" }
            ),
            advice: format!("Make the block's size a multiple of {warp} threads, such as 128 or 256."),
        })
    })
}

/// The share of the lanes of a block's warps that hold a thread; 1 if the block's size is not known.
pub fn lanes_used(context: &RuleContext<'_>, shape: &LaunchGroup) -> f64 {
    let launch = shape.launches.first().and_then(|&id| context.trace.launch(&context.trace[id]));
    let warp = warp_size(context, shape);
    match launch.map_or(0, |launch| launch.threads_per_block()) {
        0 => 1.0,
        threads => threads as f64 / (threads.div_ceil(warp) as f64 * warp as f64),
    }
}

fn warp_size(context: &RuleContext<'_>, shape: &LaunchGroup) -> u64 {
    let stated = shape.device.and_then(|device| context.trace[device].threads_per_warp).filter(|&size| size > 0);
    stated.map_or(if context.execution.dialect == Dialect::Hip { 64 } else { 32 }, u64::from)
}

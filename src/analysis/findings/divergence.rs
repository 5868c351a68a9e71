//! `divergence`: kernels in which many of a warp's threads sit out each instruction.

use super::context::{RuleContext, part_of};
use super::kernels::{self, KernelProblem, advice_for};
use super::{Finding, Rule};
use crate::base::units;
use crate::model::Quantity;

/// Under this share of active threads, in percent, a kernel is reported.
const POOR_PERCENT: f64 = 75.0;
const SMALLEST_WARP: u64 = 32;

pub fn check(context: &RuleContext<'_>) -> Vec<Finding> {
    let trace = context.trace;
    kernels::findings(context, Rule::Divergence, "Divergent threads", |shape| {
        let active = shape.quantity(trace, Quantity::WarpEfficiency)?;
        let mut reading = format!("On average {} of a warp's threads are active", units::percent(active / 100.0));
        let branches = shape.quantity(trace, Quantity::DivergentBranches).filter(|&percent| percent >= 1.0);
        reading
            .extend(branches.map(|percent| format!(", and {} of branches diverge", units::percent(percent / 100.0))));
        let threads = trace.launch(&trace[*shape.launches.first()?]).map_or(0, |launch| launch.threads_per_block());
        let advice = if (1..SMALLEST_WARP).contains(&threads) {
            "A block has fewer threads than a warp. Make its size a multiple of the warp's."
        } else {
            "Let a warp's threads take the same branch and loop equally long: sort or group the work by case, or \
             branch on the warp's number, not the thread's."
        };
        (active > 0.0 && active < POOR_PERCENT).then(|| KernelProblem {
            saving: part_of(shape.improvable(), 1.0 - active / 100.0),
            reading: reading + ".",
            advice: advice_for(&trace[shape.name], advice),
        })
    })
}

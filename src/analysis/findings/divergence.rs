//! `divergence`: kernels in which many of a warp's threads sit out each instruction.

use super::context::RuleContext;
use super::kernels::{self, KernelProblem, LaunchGroup, advice_for};
use super::{Finding, Rule, partial_warps};
use crate::base::units;
use crate::model::{Quantity, Topic};

/// Under this share of active threads, in percent, a kernel is reported.
const POOR_PERCENT: f64 = 75.0;
const ADVICE: &str = "Let a warp's threads take the same branch and loop equally long: sort or group the work by case, \
                      or branch on the warp's number, not the thread's.";

pub fn check(context: &RuleContext<'_>) -> Vec<Finding> {
    let trace = context.trace;
    kernels::findings(context, Rule::Divergence, "Divergent threads", |shape| {
        // Lanes that hold no thread are the concern of `partial-warps`.
        let lanes_used = partial_warps::lanes_used(context, shape);
        let Some(active) = shape.quantity(trace, Quantity::WarpEfficiency) else {
            return shape.profilers_verdict(trace, Topic::Divergence, ADVICE).filter(|_| lanes_used >= 1.0);
        };
        let active = active / lanes_used;
        let mut reading = format!("On average {} of a warp's threads are active", units::percent(active / 100.0));
        let branches = shape.quantity(trace, Quantity::DivergentBranches).filter(|&percent| percent >= 1.0);
        reading
            .extend(branches.map(|percent| format!(", and {} of branches diverge", units::percent(percent / 100.0))));
        (active > 0.0 && active < POOR_PERCENT).then(|| KernelProblem {
            share: 1.0 - active / 100.0,
            at_stake: LaunchGroup::improvable,
            reading: reading + ".",
            advice: advice_for(&trace[shape.name], ADVICE),
        })
    })
}

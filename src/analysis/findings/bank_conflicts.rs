//! `bank-conflicts`: kernels whose threads queue for the same bank of shared memory.

use super::context::RuleContext;
use super::kernels::{self, KernelProblem, LaunchGroup, advice_for};
use super::{Finding, Rule};
use crate::base::units;
use crate::model::{Level, Quantity, Topic};

/// From this share of shared-memory transactions, in percent, conflicts are reported.
const MANY_PERCENT: f64 = 10.0;

const ADVICE: &str = "Pad each row of the shared array by one element, or swizzle its index, so that a warp's threads \
                      fall in different banks.";

pub fn check(context: &RuleContext<'_>) -> Vec<Finding> {
    let trace = context.trace;
    kernels::findings(context, Rule::BankConflicts, "Bank conflicts", |shape| {
        let Some(conflicts) = shape.quantity(trace, Quantity::BankConflicts) else {
            return shape.profilers_verdict(trace, Topic::BankConflicts, ADVICE);
        };
        if conflicts < MANY_PERCENT {
            return None;
        }
        // Conflicts can only cost the part of the time in which shared memory was at work.
        let load =
            [Level::Shared, Level::L1].into_iter().find_map(|at| shape.quantity(trace, Quantity::LevelShare(at)));
        Some(KernelProblem {
            share: conflicts / 100.0 * load.unwrap_or(100.0) / 100.0,
            at_stake: LaunchGroup::improvable,
            reading: format!(
                "Conflicts cause {} of its shared-memory transactions.",
                units::percent(conflicts / 100.0)
            ),
            advice: advice_for(&trace[shape.name], ADVICE),
        })
    })
}

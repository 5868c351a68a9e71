//! `uncoalesced`: kernels that use little of the memory that they make the GPU move.

use super::context::RuleContext;
use super::kernels::{self, KernelProblem, LaunchGroup, advice_for};
use super::{Finding, Rule};
use crate::analysis::kernels::limiter::BUSY_PERCENT;
use crate::model::{Level, Quantity, Topic, Trace};

/// Under this efficiency, in percent, accesses count as uncoalesced.
const POOR_PERCENT: f64 = 50.0;

const ADVICE: &str = "Let neighbouring threads touch neighbouring addresses: index the fastest-varying dimension with \
                      the thread's x, store arrays of fields and not of structures, or transpose through shared memory.";

pub fn check(context: &RuleContext<'_>) -> Vec<Finding> {
    kernels::findings(context, Rule::Uncoalesced, "Uncoalesced accesses", |shape| judge(context.trace, shape))
}

fn judge(trace: &Trace, shape: &LaunchGroup) -> Option<KernelProblem> {
    let quantity = |quantity| shape.quantity(trace, quantity);
    if quantity(Quantity::LoadEfficiency).or(quantity(Quantity::StoreEfficiency)).is_none() {
        return shape.profilers_verdict(trace, Topic::UncoalescedAccess, ADVICE);
    }
    let shares = quantity(Quantity::ComputeShare).zip(quantity(Quantity::MemoryShare));
    if shares.is_some_and(|(compute, memory)| compute >= BUSY_PERCENT && memory < BUSY_PERCENT) {
        return None;
    }
    // A reduction's one store a block is as uncoalesced as can be, and costs nothing.
    let read_share = [Level::L1, Level::L2, Level::Device].into_iter().find_map(|level| {
        let (read, written) = (quantity(Quantity::BytesRead(level))?, quantity(Quantity::BytesWritten(level))?);
        (read + written > 0.0).then(|| read / (read + written))
    });
    let read_share = read_share.unwrap_or(0.5);
    let ways =
        [("loads", Quantity::LoadEfficiency, read_share), ("stores", Quantity::StoreEfficiency, 1.0 - read_share)];
    let (mut wasted, mut readings) = (0.0, Vec::new());
    for (way, efficiency, share) in ways {
        // A kernel that makes no such access has an efficiency of zero.
        if let Some(percent) = quantity(efficiency).filter(|&percent| percent > 0.0 && percent < POOR_PERCENT) {
            wasted += share * (1.0 - percent / 100.0);
            readings.push(format!("{way} use {:.1}", percent / 100.0 * 32.0));
        }
    }
    (!readings.is_empty()).then(|| KernelProblem {
        share: wasted,
        at_stake: LaunchGroup::improvable,
        reading: format!("Of every 32 bytes moved, {}.", readings.join(" and ")),
        advice: advice_for(&trace[shape.name], ADVICE),
    })
}

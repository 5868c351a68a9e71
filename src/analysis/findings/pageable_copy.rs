//! `pageable-copy`: copies that the driver has to stage, because the host's buffer is not pinned.

use super::context::{HostCopy, RuleContext, SMALL_COPY_BYTES, copies_text};
use super::{Finding, Rule};
use crate::analysis::execution::Dialect;
use crate::base::{Nanos, units};
use crate::model::Memory;

pub fn check(context: &RuleContext<'_>) -> Vec<Finding> {
    let is_large = |copy: &HostCopy<'_>| copy.transfer.bytes.is_some_and(|bytes| bytes >= SMALL_COPY_BYTES);
    let is_pageable = |copy: &HostCopy<'_>| [copy.transfer.from, copy.transfer.to].contains(&Memory::Pageable);
    let copies: Vec<HostCopy<'_>> = context.host_copies().filter(is_large).filter(is_pageable).collect();
    let Some(first) = copies.first() else { return Vec::new() };
    let cost = context.cost_of(&copies);
    let if_pinned = Nanos((cost.bytes as f64 / link_rate(context, first) * 1e9) as i64);
    let rate = units::throughput(cost.bytes, cost.duration).map_or_else(String::new, |rate| format!(" ({rate})"));
    let mut message = format!(
        "Moving {} through pageable memory takes {}{rate}: {}{}.",
        units::bytes(cost.bytes as f64),
        units::time(cost.duration),
        copies_text(copies.len()),
        context.location_of_copies(&copies),
    );
    if cost.idle_in_calls >= context.min_saving {
        message += &format!(" The GPU idles another {} during the calls.", units::time(cost.idle_in_calls));
    }
    let advice = match context.execution.dialect {
        Dialect::Cuda => "Allocate the host buffers once with cudaMallocHost, or pin them with cudaHostRegister.",
        Dialect::Hip => "Allocate the host buffers once with hipHostMalloc, or pin them with hipHostRegister.",
        Dialect::OpenCl => "Create the host buffers with CL_MEM_ALLOC_HOST_PTR and map them.",
        Dialect::PyTorch => {
            "Give the DataLoader pin_memory=True, or call pin_memory(), and copy with non_blocking=True."
        }
    };
    vec![Finding {
        rule: Rule::PageableCopy,
        subject: context.dominant_copy(&copies),
        title: "Copies use pageable memory".to_owned(),
        message,
        advice: advice.to_owned(),
        saving: (cost.duration - if_pinned).clamp(Nanos::ZERO, cost.exposed) + cost.idle_in_calls,
        evidence: cost.evidence,
    }]
}

/// The most bytes a second that pinned copies could reach: 16 lanes of the PCI Express of the GPU's generation.
fn link_rate(context: &RuleContext<'_>, copy: &HostCopy<'_>) -> f64 {
    match context.trace.device_of(copy.event).and_then(|device| context.trace[device].compute_capability) {
        Some((..=2, _)) => 6.5e9,
        Some((3..=7, _)) => 13e9,
        Some((8, _)) => 26e9,
        _ => 55e9,
    }
}

//! `no-tensor-cores` and `misaligned-shape`: products and convolutions that their type or their sizes hold back.

use std::collections::BTreeMap;

use super::context::{RuleContext, part_of};
use super::{Evidence, Finding, Rule};
use crate::analysis::operator_work::formulas::Family;
use crate::analysis::operator_work::peaks::Rate;
use crate::analysis::operator_work::tally::{Tally, flop_rate};
use crate::analysis::operator_work::{Call, OperatorWork};
use crate::base::{Nanos, units};
use crate::model::{EventId, Kind};

/// The share of the peak that the best products reach.
const ATTAINABLE: f64 = 0.8;
/// Below this share of the FP32 peak, something else than arithmetic takes the time.
const MIN_FP32_SHARE: f64 = 0.2;
/// Above this share of the peak, a library has coped with the sizes.
const MAX_MISALIGNED_SHARE: f64 = 0.5;
/// A shorter product is too small to fill the GPU, whatever its sizes.
const MIN_MISALIGNED_TIME: Nanos = Nanos(20_000);

#[derive(Default)]
struct Found {
    saving: Nanos,
    calls: Vec<EventId>,
    evidence: Evidence,
}

/// What these claim of a kernel's time is left to no other rule.
pub fn check(context: &mut RuleContext<'_>) -> Vec<Finding> {
    let (trace, work) = (context.trace, &*context.execution.operator_work);
    let mut found = BTreeMap::<Rule, Found>::new();
    let mut claims = vec![Nanos::ZERO; context.shapes.len()];
    for (shape, claimed) in context.shapes.iter().zip(&mut claims).filter(|_| !work.is_empty()) {
        for &id in &shape.launches {
            let Some(call) = work.charged_with(id) else { continue };
            let Some((rule, share)) = judge(work, call) else { continue };
            let improvable = shape.improvable(shape.unclaimed(context)).share_of(shape.time);
            let saving = part_of(context.execution.span(id).duration(), share * improvable);
            *claimed += saving;
            let found = found.entry(rule).or_default();
            found.saving += saving;
            found.calls.push(call.id);
            found.evidence.events.push(id);
            found.evidence.consider_focus(saving, trace[id].span());
        }
    }
    for (shape, claimed) in context.shapes.iter_mut().zip(claims) {
        shape.claimed = claimed;
    }
    let large = found.into_iter().filter(|(_, found)| found.saving >= context.min_saving);
    large.filter_map(|(rule, found)| describe(context, work, rule, found)).collect()
}

/// The rule that a call breaks, and the share of its time that a fix could win.
fn judge(work: &OperatorWork, call: &Call) -> Option<(Rule, f64)> {
    let [compute, memory] = work.least_times(call);
    let (compute, memory, time) = (compute?, memory.unwrap_or(0.0), call.time.as_f64());
    if compute <= memory || !matches!(call.work.family, Family::Product | Family::Convolution) {
        return None;
    }
    match call.rate? {
        Rate::Fp32 if compute / time >= MIN_FP32_SHARE => {
            let speedup = tensor_rate(work, call)?.1 / work.peaks(call.device).get(Rate::Fp32)?;
            Some((Rule::NoTensorCores, 1.0 - (time / speedup).max(memory / ATTAINABLE) / time))
        }
        Rate::Fp32 | Rate::Fp64 => None,
        _ => {
            let is_slow = compute / time < MAX_MISALIGNED_SHARE && call.time >= MIN_MISALIGNED_TIME;
            (is_slow && call.work.misaligned.is_some())
                .then(|| (Rule::MisalignedShape, 1.0 - compute / ATTAINABLE / time))
        }
    }
}

/// The most precise type that the GPU's tensor cores compute faster than FP32, with its peak.
fn tensor_rate(work: &OperatorWork, call: &Call) -> Option<(Rate, f64)> {
    let peaks = work.peaks(call.device);
    let mut rates = [Rate::Tf32, Rate::Bf16, Rate::Fp16].into_iter().filter_map(|rate| Some((rate, peaks.get(rate)?)));
    rates.find(|rate| Some(rate.1) > peaks.get(Rate::Fp32))
}

fn describe(context: &RuleContext<'_>, work: &OperatorWork, rule: Rule, mut found: Found) -> Option<Finding> {
    let trace = context.trace;
    found.calls.sort_unstable();
    found.calls.dedup();
    let calls = || found.calls.iter().filter_map(|&id| work.call(id));
    let (tally, worst) = (Tally::of(work, calls()), calls().max_by_key(|call| call.time)?);
    let kernel_time: Nanos = context.execution.work(context.gpu_process, Kind::Kernel).map(|it| it.1.duration).sum();
    let name = &trace[trace[worst.id].name];
    let tensors = trace.arguments(&trace[worst.id]).into_iter().filter(|argument| argument.sizes.len() > 1);
    let shapes: Vec<String> = tensors.map(|tensor| format!("{:?}", tensor.sizes)).collect();
    let seen = format!(
        "{}, such as {name} of {}, take {} ({} of the kernel time) at {}",
        units::counted(found.calls.len(), "call"),
        shapes.join(" × "),
        units::time(tally.time),
        units::percent(tally.time.share_of(kernel_time).min(1.0)),
        flop_rate(tally.flops_per_second()?)
    );
    let (title, message, advice) = if rule == Rule::NoTensorCores {
        let (rate, peak) = tensor_rate(work, worst)?;
        let advice = match rate {
            Rate::Tf32 => {
                "Allow TF32 with torch.set_float32_matmul_precision(\"high\"), or run the model under \
                           torch.autocast in bfloat16. Both round more coarsely, so check the results."
            }
            _ => "Run the model under torch.autocast, in 16 bits. That rounds more coarsely, so check the results.",
        };
        let message = format!("{seen} in FP32. In {} this GPU peaks at {}.", rate.label(), flop_rate(peak));
        (format!("{name} runs in FP32, without tensor cores"), message, advice.to_owned())
    } else {
        let (length, multiple) = worst.work.misaligned?;
        let share = units::percent(tally.peak_share()?);
        let message = format!("{seen}, {share} of the peak. Rows of {length} elements are no multiple of {multiple}.");
        let padded = length.checked_next_multiple_of(multiple)?;
        let advice = format!(
            "Pad the size, such as the vocabulary or the hidden width, from {length} to {padded}. A multiple of 64 is best."
        );
        (format!("Misaligned shape in {name}"), message, advice)
    };
    Some(Finding {
        rule,
        subject: name.to_owned(),
        title,
        message,
        advice,
        saving: found.saving,
        evidence: found.evidence,
    })
}

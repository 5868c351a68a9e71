//! `exposed-communication`: collectives during which the GPU computes nothing.

use std::collections::BTreeMap;

use super::context::{RuleContext, Tally};
use super::ledger::Ledger;
use super::{Evidence, Finding, Rule};
use crate::analysis::execution::Dialect;
use crate::analysis::ranks::collectives;
use crate::analysis::time::coverage::Coverage;
use crate::analysis::time::spans::{difference, intersection, total, union};
use crate::analysis::time::work::{WorkClass, function_name};
use crate::analysis::what_if::Factor;
use crate::base::{Nanos, Span, units};
use crate::model::{CollectiveKind, DeviceId, EventId, NameId};

/// One GPU's communication in the scope, without its waiting for ranks that are known to have come later.
struct Exposure {
    kernels: Vec<EventId>,
    communicating: Nanos,
    exposed: Vec<Span>,
    /// The computing that hides no communication yet.
    room: Nanos,
}

/// Each GPU is judged alone, and the one that loses most is reported.
pub fn check(context: &RuleContext<'_>, ledger: &mut Ledger) -> Option<Finding> {
    let (trace, execution) = (context.trace, context.execution);
    let mut gpus = BTreeMap::<_, Vec<EventId>>::new();
    for id in execution.each(&context.gpu_process.communication) {
        gpus.entry(trace.device_of(&trace[id])).or_default().push(id);
    }
    let exposures = gpus.into_iter().map(|(gpu, kernels)| Exposure::of(context, gpu, kernels));
    let exposure = exposures.max_by_key(|it| total(&it.exposed).min(it.room))?;
    if exposure.room < context.min_saving {
        return None;
    }
    let saving = ledger.claim(exposure.exposed.clone())?.saving.min(exposure.room);

    let exposed = Coverage::new(exposure.exposed);
    let (mut evidence, mut names) = (Evidence::default(), Tally::default());
    let (mut bus_bytes, mut bus_time, mut has_waiting) = (0.0, Nanos::ZERO, false);
    let mut transfers = Nanos::ZERO;
    for id in execution.each(&exposure.kernels) {
        let span = execution.collectives.transfer(trace, id);
        let time = exposed.within(span);
        names.add(trace[id].name, time);
        evidence.consider_focus(time, span);
        if time > Nanos::ZERO {
            evidence.events.push(id);
            transfers += span.duration();
        }
        has_waiting |= span != trace[id].span();
        if let Some(bytes) = collectives::stated(trace, id).bus_bytes() {
            bus_bytes += bytes;
            bus_time += span.duration();
        }
    }
    let (name, _) = names.largest()?;
    evidence.factor = Some(Factor::new(1.0 - saving.share_of(transfers)));
    let communicating = units::time(exposure.communicating);
    let part = if exposed.total() < exposure.communicating {
        format!("{} of the {communicating}", units::time(exposed.total()))
    } else {
        format!("the {communicating}")
    };
    let mut message = format!("No kernel computes during {part} of communication, above all {}.", context.label(name));
    if has_waiting {
        message += " Waiting for the other open ranks is left out.";
    } else if execution.rank_count() == 1 {
        message += " That includes waiting for other ranks.";
    }
    if bus_time + bus_time > exposure.communicating {
        let bandwidth = units::bytes(bus_bytes * 1e9 / bus_time.as_f64());
        message += &format!(" The bus bandwidth is {bandwidth}/s.");
    }
    Some(Finding {
        rule: Rule::ExposedCommunication,
        subject: trace[name].to_owned(),
        title: "Communication is not hidden".to_owned(),
        message,
        advice: advice(context, name).to_owned(),
        saving,
        evidence,
    })
}

impl Exposure {
    fn of(context: &RuleContext<'_>, gpu: Option<DeviceId>, kernels: Vec<EventId>) -> Self {
        let (trace, execution) = (context.trace, context.execution);
        let in_scope = |spans: Vec<Span>| intersection(&union(spans), &context.gpu_process.parts);
        let work = execution.each(&context.gpu_process.work).map(|id| &trace[id]);
        let computing = work.filter(|event| {
            trace.device_of(event) == gpu && execution.classes.of(event).is_some_and(WorkClass::is_compute)
        });
        let computing = in_scope(computing.map(|event| event.span()).collect());
        let communicating = in_scope(kernels.iter().map(|&id| execution.collectives.transfer(trace, id)).collect());
        let (exposed, room) = (difference(&communicating, &computing), total(&difference(&computing, &communicating)));
        Self { kernels, communicating: total(&communicating), exposed, room }
    }
}

fn advice(context: &RuleContext<'_>, kernel: NameId) -> &'static str {
    let (trace, execution) = (context.trace, context.execution);
    let trains = || execution.each(&context.gpu_process.work).any(|id| execution.owners.is_backward(trace, id));
    match CollectiveKind::named(&function_name(&trace[kernel])) {
        Some(CollectiveKind::SendReceive | CollectiveKind::AllToAll) => {
            "Start each exchange early, on a stream of its own, and compute what does not need it meanwhile: another \
             chunk or micro-batch. Or send less."
        }
        _ if execution.dialect != Dialect::PyTorch => {
            "Run collectives on a stream of their own, start them as soon as their data is ready, or send less."
        }
        _ if trains() => {
            "Start each collective as soon as its data is ready and wait for it late (async_op=True, smaller buckets, \
             prefetched all-gathers), or send less: half-precision gradients, gradient accumulation."
        }
        _ => {
            "Where each layer needs the result at once, as in tensor parallelism, split the model over fewer GPUs, \
             overlap two micro-batches, or fuse the collective with the kernel after it."
        }
    }
}

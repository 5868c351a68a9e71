//! `exposed-communication`: collectives during which the GPU computes nothing.

use super::context::{RuleContext, Tally};
use super::{Evidence, Finding, Rule};
use crate::analysis::execution::Dialect;
use crate::analysis::time::coverage::Coverage;
use crate::analysis::time::work::WorkClass;
use crate::base::{Nanos, units};
use crate::model::EventId;

pub fn check(context: &RuleContext<'_>) -> Vec<Finding> {
    let (trace, execution) = (context.trace, context.execution);
    let of_class = |is_wanted: fn(WorkClass) -> bool| {
        let work = execution.each(&context.gpu_process.work);
        work.filter(move |&id| execution.classes.of(&trace[id]).is_some_and(is_wanted))
    };
    let collectives: Vec<EventId> = of_class(|class| class == WorkClass::CommunicationKernel).collect();
    if collectives.is_empty() {
        return Vec::new();
    }
    let computing = Coverage::new(of_class(WorkClass::is_compute).map(|id| execution.span(id)));
    let communicating = Coverage::new(collectives.iter().map(|&id| execution.span(id)));
    let hidden: Nanos = communicating.spans().iter().map(|&span| computing.within(span)).sum();
    let exposed = communicating.total() - hidden;

    let (mut evidence, mut names) = (Evidence::default(), Tally::default());
    for id in execution.each(&collectives) {
        let span = execution.span(id);
        let time = span.duration() - computing.within(span);
        names.add(trace[id].name, time);
        evidence.consider_focus(time, span);
        if time > Nanos::ZERO {
            evidence.events.push(id);
        }
    }
    let Some((name, _)) = names.largest() else { return Vec::new() };
    let advice = match execution.dialect {
        Dialect::PyTorch => {
            "Start each collective as soon as its data is ready and wait for it late (async_op=True, smaller buckets, \
             prefetched all-gathers), or send less: half-precision gradients, gradient accumulation."
        }
        _ => "Run collectives on a stream of their own, start them as soon as their data is ready, or send less.",
    };
    vec![Finding {
        rule: Rule::ExposedCommunication,
        subject: trace[name].to_owned(),
        title: "Communication is not hidden".to_owned(),
        message: format!(
            "No kernel computes during {} of the {} of communication, above all {}. That includes waiting for other \
             ranks.",
            units::time(exposed),
            units::time(communicating.total()),
            context.label(name)
        ),
        advice: advice.to_owned(),
        saving: exposed.min(computing.total() - hidden),
        evidence,
    }]
}

//! `exposed-communication`: collectives during which the GPU computes nothing.

use super::context::{RuleContext, Tally};
use super::{Evidence, Finding, Rule};
use crate::analysis::execution::Dialect;
use crate::analysis::ranks::is_communication;
use crate::analysis::time::coverage::Coverage;
use crate::base::{Nanos, units};
use crate::model::{EventId, Kind};

pub fn check(context: &RuleContext<'_>) -> Vec<Finding> {
    let (trace, execution) = (context.trace, context.execution);
    let shapes = context.shapes.iter().filter(|shape| is_communication(&trace[shape.name]));
    let mut collectives: Vec<EventId> = shapes.flat_map(|shape| &shape.launches).copied().collect();
    if collectives.is_empty() {
        return Vec::new();
    }
    collectives.sort();
    let computes = |id: &&EventId| {
        matches!(trace[**id].kind, Kind::Kernel | Kind::Graph) && collectives.binary_search(id).is_err()
    };
    let computing = Coverage::new(context.gpu_process.work.iter().filter(computes).map(|&id| execution.span(id)));
    let communicating = Coverage::new(collectives.iter().map(|&id| execution.span(id)));
    let hidden: Nanos = communicating.spans().iter().map(|&span| computing.within(span)).sum();
    let exposed = communicating.total() - hidden;

    let (mut evidence, mut names) = (Evidence::default(), Tally::default());
    for &id in &collectives {
        let span = execution.span(id);
        let time = span.duration() - computing.within(span);
        names.add(trace[id].name, time);
        evidence.weigh(time, span);
        evidence.events.extend((time > Nanos::ZERO).then_some(id));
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

//! The figures that reach beyond a time range, and so cannot always be given for a run that was loaded in part.

use super::compare::StepChoice;
use super::time::gpu_ranges::GpuRanges;
use super::time::steps::{self, Repeating, Step};
use crate::base::{Span, units};
use crate::model::{EventId, Kind, Trace};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("Only part of the run fits in memory, and {0}")]
pub struct NotLoaded(String);

/// An operator or a range that starts in `range` counts whole.
pub fn check_operators(trace: &Trace, range: Span) -> Result<(), NotLoaded> {
    let Some(loaded) = trace.loaded else { return Ok(()) };
    let is_call = |id: &EventId| matches!(trace[*id].kind, Kind::Operator | Kind::Range);
    for (id, event) in trace.iter().filter(|(id, event)| (range.start..range.end).contains(&event.start) && is_call(id))
    {
        // Whether it counts as part of its namesake around it depends on all else in that.
        let namesake = trace.ancestors(id).find(is_call).filter(|&outer| trace[outer].name == event.name);
        if !loaded.holds(trace[namesake.unwrap_or(id)].span()) {
            let (name, start) = (&trace[event.name], units::exact_time(event.start));
            return Err(NotLoaded(format!(
                "“{name}” at {start} reaches beyond it. For the operators, choose a time range without that moment"
            )));
        }
    }
    Ok(())
}

/// Steps are numbered from the start of the run.
pub fn check_numbering(trace: &Trace) -> Result<(), NotLoaded> {
    match trace.loaded {
        Some(loaded) if !loaded.has_all_ranges => {
            Err(NotLoaded("it has too many ranges to number its steps".to_owned()))
        }
        _ => Ok(()),
    }
}

/// A step that touches the time range counts whole.
pub fn check_steps(trace: &Trace, repeating: &Repeating, touching: &[Step]) -> Result<(), NotLoaded> {
    match touching.iter().find(|step| !step.is_loaded(trace)) {
        Some(step) => Err(NotLoaded(format!(
            "step {} of “{}” reaches beyond it. For the steps, choose a shorter time range",
            step.number, repeating.name
        ))),
        None => Ok(()),
    }
}

/// The same for the steps by which a comparison divides its figures.
pub fn check_compared_steps(trace: &Trace, range: Span, choice: &StepChoice) -> Result<(), NotLoaded> {
    match choice {
        StepChoice::None => Ok(()),
        StepChoice::Named(name) => check_chosen_steps(trace, range, |all| Ok(all.iter().find(|it| it.name == *name))),
        // A range with another name is a step only if it launches most of the whole run's work.
        StepChoice::Automatic => {
            check_chosen_steps(trace, range, |all| match all.iter().find(|it| steps::sounds_like_step(&it.name)) {
                None if !all.is_empty() => Err(NotLoaded("it does not tell which range is a step".to_owned())),
                named => Ok(named),
            })
        }
    }
}

fn check_chosen_steps(
    trace: &Trace,
    range: Span,
    choose: impl Fn(&[Repeating]) -> Result<Option<&Repeating>, NotLoaded>,
) -> Result<(), NotLoaded> {
    if trace.loaded.is_none() {
        return Ok(());
    }
    check_numbering(trace)?;
    let gpu_ranges = GpuRanges::of(trace);
    let candidates = steps::candidates(trace, &gpu_ranges);
    let Some(repeating) = choose(&candidates)? else { return Ok(()) };
    let mut steps = steps::steps(trace, &gpu_ranges, repeating);
    steps.retain(|step| step.span.touches(range));
    check_steps(trace, repeating, &steps)
}

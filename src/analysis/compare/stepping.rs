//! The step that both runs repeat, and the steady steps of each that are compared.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::both;
use crate::analysis::run::{Choices, Run, Scope};
use crate::analysis::steps::{Loops, Phase, Source, Step, Steps};
use crate::analysis::time::coverage::Coverage;
use crate::base::{Cancelled, Nanos, Span};
use crate::model::{Event, Kind, Trace};

/// Inferred loops are checked against each other once one has this many times the other's steps.
const OTHER_PERIOD: f64 = 1.5;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum StepChoice {
    #[default]
    Automatic,
    /// Compare the runs as wholes.
    None,
    Named(String),
}

/// One run's steady steps that lie wholly in the compared range.
#[derive(Clone, Debug)]
pub struct ComparedSteps {
    pub name: String,
    /// Whether they were found in the GPU's work, with neither a range nor the user to vouch for them.
    pub is_inferred: bool,
    /// The steps of each process in turn. There is at least one.
    pub list: Vec<Step>,
    pub mean: Nanos,
    /// The step of median length in the first process, whose steps a timeline shows.
    pub median: Step,
    /// The lengths of the steps in the range that do other work, but for those that the user left out.
    pub(super) others: Vec<Nanos>,
    /// When each step of any phase began on the host, and on the GPU; both in order.
    pub(super) host_starts: Vec<Nanos>,
    pub(super) gpu_starts: Vec<Nanos>,
    /// By process.
    times: Vec<Option<StepTime>>,
}

/// When a process was in the steps.
#[derive(Clone, Debug)]
struct StepTime {
    on_host: Coverage,
    on_gpu: Coverage,
    on_either: Coverage,
}

impl StepTime {
    fn of(steps: &[Step]) -> Self {
        let union = |mut spans: Vec<Span>| {
            spans.sort();
            Coverage::new(spans)
        };
        Self {
            on_host: union(steps.iter().map(|step| step.launched).collect()),
            on_gpu: union(steps.iter().map(|step| step.span).collect()),
            on_either: union(steps.iter().flat_map(|step| [step.launched, step.span]).collect()),
        }
    }
}

impl ComparedSteps {
    /// Over all processes.
    pub fn count(&self) -> usize {
        self.list.len()
    }

    /// A step's part of a time spent over all steps.
    pub fn each(&self, time: Nanos) -> Nanos {
        Nanos((time.as_f64() / self.count() as f64).round() as i64)
    }

    pub(super) fn by_process(&self) -> impl Iterator<Item = &[Step]> {
        self.list.chunk_by(|a, b| a.process == b.process)
    }

    /// Whether the event starts in one of the steps, by the GPU's clock if it is there and else by the host's.
    #[inline]
    pub(super) fn holds(&self, trace: &Trace, event: &Event) -> bool {
        self.stretch_around(trace, event).is_some()
    }

    /// The unbroken run of steps in which an event that they [hold](Self::holds) starts.
    pub(super) fn stretch_around(&self, trace: &Trace, event: &Event) -> Option<Span> {
        let time = self.time_of(trace, event)?;
        let spans = if trace.device_of(event).is_some() { time.on_gpu.spans() } else { time.on_host.spans() };
        spans
            .get(spans.partition_point(|span| span.end <= event.start))
            .copied()
            .filter(|span| span.start <= event.start)
    }

    /// How much of a host event goes by in the steps. One that starts outside them counts if it outlasts a step, as a
    /// range around the loop does.
    #[inline]
    pub(super) fn host_time(&self, trace: &Trace, event: &Event) -> Nanos {
        match self.time_of(trace, event) {
            Some(time) if event.duration > self.mean || self.holds(trace, event) => time.on_either.within(event.span()),
            _ => Nanos::ZERO,
        }
    }

    #[inline]
    fn time_of(&self, trace: &Trace, event: &Event) -> Option<&StepTime> {
        self.times.get(trace[event.place].process.index())?.as_ref()
    }

    /// `None` if no steady step lies wholly in the range.
    fn of(steps: &Steps, range: Span, is_inferred: bool) -> Option<Self> {
        let of_phase = |phase: Phase| {
            let is_in_range = move |step: &&Step| step.span.clamped(range) == step.span;
            steps.list.iter().filter(is_in_range).filter(move |step| step.phase == phase && !step.is_left_out)
        };
        let list: Vec<Step> = of_phase(Phase::Steady).copied().collect();
        let median = median(list.chunk_by(|a, b| a.process == b.process).next()?);
        let starts = |start: fn(&Step) -> Nanos| {
            let mut starts: Vec<Nanos> = steps.list.iter().map(start).collect();
            starts.sort();
            starts
        };
        // The list is in the order of the processes.
        let mut times = Vec::new();
        for steps in list.chunk_by(|a, b| a.process == b.process) {
            times.resize(steps[0].process.index(), None);
            times.push(Some(StepTime::of(steps)));
        }
        Some(Self {
            name: steps.name().to_owned(),
            is_inferred,
            mean: Nanos(list.iter().map(|step| step.span.duration()).sum::<Nanos>().0 / list.len() as i64),
            median,
            others: of_phase(Phase::Other).map(|step| step.span.duration()).collect(),
            host_starts: starts(|step| step.launched.start),
            gpu_starts: starts(|step| step.span.start),
            times,
            list,
        })
    }
}

/// Of at least one step. The next longer stands in for the last, after which a timeline has nothing to show.
fn median(steps: &[Step]) -> Step {
    let mut by_length = steps.to_vec();
    by_length.sort_by_key(|step| step.span.duration());
    let middle = (steps.len() - 1) / 2;
    let is_last = steps.len() > 3 && steps.last() == by_length.get(middle);
    by_length[middle + usize::from(is_last)]
}

/// The compared steps of both runs, and for each run the scope of all its steady steps.
pub(super) struct Chosen {
    pub steps: [ComparedSteps; 2],
    pub scopes: [Scope; 2],
}

/// The names of the ranges that repeat in both runs.
pub(super) fn shared_names(scopes: &[Scope; 2]) -> Result<Vec<String>, Cancelled> {
    let [a, b] = both(|side| scopes[side].of_run::<Loops>())?;
    Ok(a.shared_with(&b).iter().map(|pair| pair[0].name.clone()).collect())
}

/// `None` if the runs have no step in common.
pub(super) fn choose(scopes: &[Scope; 2], choice: &StepChoice) -> Result<Option<Chosen>, Cancelled> {
    let named = match choice {
        StepChoice::None => return Ok(None),
        StepChoice::Named(name) => return with_steps(scopes, [name.as_str(); 2], false),
        StepChoice::Automatic => scopes.iter().filter_map(|scope| scope.run.choices.step_range.as_deref()),
    };
    for name in named {
        if let Some(chosen) = with_steps(scopes, [name; 2], false)? {
            return Ok(Some(chosen));
        }
    }
    let own = both(|side| scopes[side].of_run::<Steps>())?;
    let [a, b] = both(|side| scopes[side].of_run::<Loops>())?;
    // A run's own step may have been preferred to a range that marks only a part of it.
    let are_ranges = own.iter().any(|steps| matches!(steps.source, Some(Source::Range(_))));
    if let Some(pair) = a.common_step(&b).filter(|_| are_ranges) {
        return with_steps(scopes, pair.map(|range| &*range.name), false);
    }
    // A range that comes once may also be the whole loop.
    if let Some(name) = a.step_with_lone(&b)
        && let Some(chosen) = with_steps(scopes, [name; 2], false)?
        && have_one_period(&chosen)?
    {
        return Ok(Some(chosen));
    }
    if own.iter().any(|steps| steps.source.is_none()) {
        return Ok(None);
    }
    match with_steps(scopes, [Source::Kernels.key(); 2], true)? {
        Some(chosen) if have_one_period(&chosen)? => Ok(Some(chosen)),
        _ => Ok(None),
    }
}

fn with_steps(scopes: &[Scope; 2], names: [&str; 2], is_inferred: bool) -> Result<Option<Chosen>, Cancelled> {
    let found = both(|side| {
        let (scope, name) = (&scopes[side], names[side]);
        let Some(run) = stepped_by(scope, name)? else { return Ok(None) };
        let steps = ComparedSteps::of(&*run.get::<Steps>(&scope.progress)?, scope.range, is_inferred);
        Ok(steps.zip(Some(Steps::scope(&run, &scope.progress)?)))
    })?;
    let [Some(a), Some(b)] = found else { return Ok(None) };
    Ok(Some(Chosen { steps: [a.0, b.0], scopes: [a.1, b.1] }))
}

/// The scope's run if it has these steps already, else a copy of it that has; `None` if nothing has the name.
fn stepped_by(scope: &Scope, name: &str) -> Result<Option<Arc<Run>>, Cancelled> {
    let source = match scope.of_run::<Loops>()?.named(name) {
        Some(range) => Source::Range(range.name.clone()),
        None if name == Source::Kernels.key() => Source::Kernels,
        None => return Ok(None),
    };
    if scope.of_run::<Steps>()?.source == Some(source) {
        return Ok(Some(Arc::clone(&scope.run)));
    }
    Ok(Some(scope.run.with_choices(Choices { step_range: Some(name.to_owned()), ..scope.run.choices.clone() })))
}

/// False if one run's step is several of the other's: it launches their kernels several times as often, and has as
/// many times fewer steps.
fn have_one_period(chosen: &Chosen) -> Result<bool, Cancelled> {
    let counts = chosen.steps.each_ref().map(|steps| steps.count() as f64);
    let more_steps = (counts[1] / counts[0]).ln();
    if more_steps.abs() < OTHER_PERIOD.ln() {
        return Ok(true);
    }
    let [a, b] = both(|side| {
        let scope = &chosen.scopes[side];
        let (trace, mut launches) = (scope.trace(), HashMap::default());
        for (_, event) in scope.touching() {
            scope.progress.check()?;
            if event.kind == Kind::Kernel && chosen.steps[side].holds(trace, event) {
                let (count, time) = launches.entry(event.name).or_insert((0.0, 0.0));
                *count += 1.0 / counts[side];
                *time += event.duration.as_f64();
            }
        }
        Ok(launches.into_iter().map(|(name, sums)| (&trace[name], sums)).collect::<BTreeMap<&str, (f64, f64)>>())
    })?;
    // Each kernel that both runs have counts by its time.
    let (mut weighted, mut weights) = (0.0, 0.0);
    for (name, in_a) in &a {
        let Some(in_b) = b.get(name) else { continue };
        weighted += (in_b.0.ln() - in_a.0.ln()) * (in_a.1 + in_b.1);
        weights += in_a.1 + in_b.1;
    }
    let more_launches = if weights > 0.0 { weighted / weights } else { 0.0 };
    Ok(more_launches.abs() < OTHER_PERIOD.ln() || (more_launches + more_steps).abs() >= more_launches.abs())
}

//! Each repeat of the program's loop, timed on the GPU.

use std::sync::Arc;

use super::fields::{self, RunField};
use super::{Built, Choice, Input, Options, TableOption, TableSpec};
use crate::analysis::event_facts;
use crate::analysis::loaded;
use crate::analysis::run::{Run, Scope};
use crate::analysis::time::steps::{self, Loops, Step};
use crate::analysis::time::summary::Stats;
use crate::base::{Nanos, Span, units};
use crate::model::{Kind, Trace};
use crate::table::{Audience, Rows, Target, Unit};

pub static SPEC: TableSpec = TableSpec {
    id: "steps",
    title: "Steps",
    about: "Time, GPU busy and idle for each repeat of the program's loop",
    when_empty: "No step lies here. Mark each step of the program with a range, such as NVTX's, or choose one that repeats.",
    examples: &["run.sqlite", "run.sqlite --step iteration --csv"],
    terminal_rows: 100,
    options: &[&STEP],
    applies: |trace, contents| trace.has_timeline() && contents.kinds.contains(&Kind::Range),
    build,
};

pub static STEP: TableOption = TableOption {
    key: "step",
    title: "A step is",
    help: "The repeating range that is the step",
    input: Input::Menu(|scope, _| {
        let (loops, mut choices) = (scope.of_run::<Loops>()?, Vec::new());
        if loops.step().is_none() {
            choices.push(Choice::new("", "no range"));
        }
        for range in &loops.candidates {
            choices.push(Choice::new(
                &range.name,
                format!("{} ({}×)", range.name, units::count(range.ranges.len() as u64)),
            ));
        }
        Ok(choices)
    }),
};

pub type StepsTable = Rows<Arc<Run>, Step>;

fn build(scope: &Scope, options: &Options) -> Built {
    let loops = scope.of_run::<Loops>()?;
    loaded::check_numbering(scope.trace())?;
    let repeating = match options.get(&STEP) {
        Some(name) => loops.named(name),
        None => loops.step(),
    };
    let steps = match repeating {
        None => Vec::new(),
        Some(repeating) if scope.range == Span::ALL => {
            let all = repeating.steps(&scope.run, &scope.progress)?;
            all.iter().copied().filter(|step| step.is_loaded(scope.trace())).collect()
        }
        Some(repeating) => loaded::steps_touching(scope, repeating)?,
    };
    let median = Stats::of(&mut steps.iter().map(|step| step.span.duration()).collect::<Vec<Nanos>>()).median;
    let caption =
        median.map(|median| format!("{} · median {}", units::counted(steps.len(), "step"), units::time(median)));
    let mut shown = vec!["title", "duration_ns", "busy_ns", "idle_ns", "busy_share", "host_ns"];
    if steps.iter().any(|step| step.process != steps[0].process) {
        shown.extend(["rank", "pid"]);
    }
    let table = StepsTable::new(Arc::clone(&scope.run), steps, columns())
        .showing(shown)
        .with_fact("source", repeating.map(|_| "range"))
        .with_fact("median_ns", median)
        .with_caption(caption)
        .with_target(|_, step| Some(Target::Span(step.span, Some(step.range))))
        .with_events(|_, step, id| step.range == id);
    Ok(Arc::new(table))
}

/// As the timeline has it, with a number of its own if the program gave it none.
pub fn title(trace: &Trace, step: &Step) -> String {
    let title = event_facts::title(trace, &trace[step.range]);
    if steps::family(&title) == title { format!("{title} #{}", step.number) } else { title }
}

fn columns() -> Vec<RunField<Step>> {
    type F = RunField<Step>;
    let mut columns = Vec::from(fields::of_process(|_, step: &Step| step.process));
    columns.extend([
        F::new("event_id", "Event", Unit::Id, |_, step| step.range.index().into()),
        F::new("name", "Name", Unit::Text, |run, step| steps::family(&run.trace[run.trace[step.range].name]).into()),
        F::new("step", "Number", Unit::Id, |_, step| step.number.into()),
        F::new("start_ns", "Start", Unit::Timestamp, |_, step| step.span.start.into()),
        F::new("duration_ns", "Time", Unit::Duration, |_, step| step.span.duration().into())
            .help("From the step's first GPU work to the next step's"),
        F::new("busy_ns", "Busy", Unit::Duration, |_, step| step.busy.into()),
        F::new("title", "Step", Unit::Text, |run, step| title(&run.trace, step).into())
            .sort_key(|_, step| step.number.into())
            .searched()
            .only_for(Audience::People),
        F::new("idle_ns", "Idle", Unit::Duration, |_, step| step.idle().into()).only_for(Audience::People),
        F::new("busy_share", "GPU busy", Unit::Share, |_, step| step.busy.share_of(step.span.duration()).into())
            .only_for(Audience::People),
        F::new("host_ns", "On host", Unit::Duration, |run, step| run.trace[step.range].duration.into())
            .help("The range's own time. The host runs ahead, so it can be far shorter")
            .only_for(Audience::People),
    ]);
    columns
}

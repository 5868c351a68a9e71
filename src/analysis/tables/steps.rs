//! Each repeat of the program's loop, timed on the GPU.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::fields::{self, RunField};
use super::{Built, Choice, InReport, InWindow, Input, Options, TableOption, TableSpec};
use crate::analysis::event_facts;
use crate::analysis::names::family::{family, without_numbers};
use crate::analysis::operator_work::OperatorWork;
use crate::analysis::operator_work::tally::{Tally, flop_count};
use crate::analysis::run::{Run, Scope};
use crate::analysis::steps::{Loops, Phase, Source, Step, Steps};
use crate::analysis::time::spans;
use crate::analysis::time::summary::Stats;
use crate::base::{Nanos, Span, units};
use crate::model::{EventId, Kind, Trace};
use crate::table::{Audience, Rows, Target, Unit};

pub static SPEC: TableSpec = TableSpec {
    id: "steps",
    title: "Steps",
    about: "Time, GPU busy and idle for each repeat of the program's loop",
    when_empty: "No step lies here: the GPU's work does not repeat, and no range marks a loop. Mark each step of the program with a range, such as NVTX's, or choose one that repeats.",
    examples: &["run.sqlite", "run.sqlite --step iteration --leave-out-steps 1-3 --csv"],
    terminal_rows: 100,
    in_window: InWindow::OwnPage,
    in_report: InReport::Folded,
    options: &[&STEP],
    applies: |trace, contents| {
        trace.has_timeline() && contents.kinds.iter().any(|&kind| kind == Kind::Range || kind.is_gpu_work())
    },
    build,
};

pub static STEP: TableOption = TableOption {
    key: "step",
    title: "A step is",
    help: "The repeating range that is the step, or `kernels` for the loop in the GPU's work",
    input: Input::Menu(|scope, _| {
        let loops = scope.of_run::<Loops>()?;
        let mut choices = vec![Choice::new("", "found automatically")];
        if loops.named(Source::Kernels.key()).is_none() {
            choices.push(Choice::new(Source::Kernels.key(), "a repeat of the GPU's work"));
        }
        for range in &loops.candidates {
            let label = format!("{} ({}×)", range.name, units::count(range.ranges.len() as u64));
            choices.push(Choice::new(&range.name, label));
        }
        Ok(choices)
    }),
};

pub type StepsTable = Rows<Arc<Run>, Step>;

fn build(scope: &Scope, options: &Options) -> Built {
    let other = match options.get(&STEP) {
        Some(name) if !name.is_empty() && Some(name) != scope.run.choices.step_range.as_deref() => {
            Steps::named(&scope.run, name, &scope.progress)?
        }
        _ => None,
    };
    let all = match other {
        Some(steps) => Arc::new(steps),
        None => scope.of_run::<Steps>()?,
    };
    let is_in_scope =
        |step: &Step| scope.range == Span::ALL || spans::touches(scope.parts(Some(step.process)), step.span);
    let steps: Vec<Step> = all.list.iter().copied().filter(is_in_scope).collect();
    let steady = steps.iter().filter(|step| step.phase == Phase::Steady);
    let median = Stats::of(&mut steady.map(|step| step.span.duration()).collect::<Vec<Nanos>>()).median;
    let caption = all.source.as_ref().map(|_| caption(scope, &all, &steps, median));
    let mut shown = vec!["title", "phase", "duration_ns", "busy_ns", "idle_ns", "busy_share", "host_ns"];
    // The program may count its steps otherwise than the flag that leaves them out.
    if steps.first().is_some_and(|step| !title(scope.trace(), step).ends_with(&step.number.to_string())) {
        shown.push("step");
    }
    if steps.iter().any(|step| step.process != steps[0].process) {
        shown.extend(["rank", "pid"]);
    }
    if !scope.of_run::<OperatorWork>()?.is_empty() {
        shown.push("flop_utilisation");
    }
    let table = StepsTable::new(Arc::clone(&scope.run), steps, columns())
        .showing(shown)
        .with_fact("source", all.source.as_ref().map(Source::key))
        .with_fact("median_ns", median)
        .with_fact("start_up_ns", all.source.as_ref().map(|_| all.start_up))
        .with_fact("teardown_ns", all.source.as_ref().map(|_| all.teardown))
        .with_caption(caption)
        .with_target(|_, step| Some(Target::Span(step.span, step.range)))
        .with_events(|_, step, id| step.range == Some(id));
    Ok(Arc::new(table))
}

fn caption(scope: &Scope, all: &Steps, steps: &[Step], median: Option<Nanos>) -> String {
    let (mut parts, run) = (Vec::new(), scope.trace().span.duration());
    if all.start_up.share_of(run) > 0.5 {
        parts.push(format!("Start-up takes {} of {}", units::time(all.start_up), units::time(run)));
    }
    parts.push(match &all.source {
        Some(Source::Range(name)) => format!("{} of “{name}”", units::counted(steps.len(), "step")),
        _ => format!("{} found in the GPU's work", units::counted(steps.len(), "step")),
    });
    let processes = steps.iter().map(|step| step.process).collect::<BTreeSet<_>>().len();
    parts.extend((processes > 1).then(|| format!("{processes} processes together")));
    parts.extend(median.map(|median| format!("steady median {}", units::time(median))));
    parts.join(" · ")
}

/// As the timeline has it, with a number of its own if the program gave it none.
pub fn title(trace: &Trace, step: &Step) -> String {
    let Some(range) = step.range else { return format!("Step {}", step.number) };
    let title = event_facts::title(trace, &trace[range]);
    let has_own_number = family(&title) != title && !without_numbers(&title).contains('#');
    if has_own_number { title } else { format!("{title} #{}", step.number) }
}

/// The number in its [`title`], which may be the program's own.
pub fn shown_number(trace: &Trace, step: &Step) -> String {
    let title = title(trace, step);
    let digits = &title[title.trim_end_matches(|letter: char| letter.is_ascii_digit()).len()..];
    if digits.is_empty() { step.number.to_string() } else { digits.to_owned() }
}

fn columns() -> Vec<RunField<Step>> {
    type F = RunField<Step>;
    let mut columns = Vec::from(fields::of_process(|_, step: &Step| step.process));
    columns.extend([
        F::new("event_id", "Event", Unit::Id, |_, step| step.range.map(EventId::index).into()),
        F::new("name", "Name", Unit::Text, |run, step| {
            step.range.map(|range| family(&run.trace[run.trace[range].name])).into()
        }),
        F::new("step", "Number", Unit::Id, |_, step| step.number.into()),
        F::new("start_ns", "Start", Unit::Timestamp, |_, step| step.span.start.into()),
        F::new("duration_ns", "Time", Unit::Duration, |_, step| step.span.duration().into())
            .help("From the end of the previous step's GPU work to the end of its own"),
        F::new("busy_ns", "Busy", Unit::Duration, |_, step| step.busy.into()),
        F::new("phase", "Phase", Unit::Text, |_, step| step.phase.key().into())
            .label(|_, step| Some(if step.is_left_out { "left out" } else { step.phase.key() }.into())),
        F::new("title", "Step", Unit::Text, |run, step| title(&run.trace, step).into())
            .sort_key(|_, step| step.number.into())
            .searched()
            .only_for(Audience::People),
        F::new("idle_ns", "Idle", Unit::Duration, |_, step| step.idle().into()).only_for(Audience::People),
        F::new("busy_share", "GPU busy", Unit::Share, |_, step| step.busy.share_of(step.span.duration()).into())
            .only_for(Audience::People),
        F::new("host_ns", "On host", Unit::Duration, |run, step| {
            step.range.map_or(step.launched.duration(), |range| run.trace[range].duration).into()
        })
        .help("The time of its range, or of its launches. The host runs ahead, so it can be far shorter")
        .only_for(Audience::People),
        F::new("flops", "Work", Unit::Count, |run, step| work(run, step).flops().into())
            .label(|run, step| Some(flop_count(work(run, step).flops()? as f64).into()))
            .sparse(),
        F::new("flop_utilisation", "MFU", Unit::Share, |run, step| {
            work(run, step).utilisation(step.span.duration()).into()
        })
        .help("Model FLOP utilisation: the share of the step that the known FLOPs would take at the peak")
        .sparse(),
    ]);
    columns
}

fn work(run: &Run, step: &Step) -> Tally {
    run.peek::<OperatorWork>().map(|work| Tally::of_step(&work, step)).unwrap_or_default()
}
